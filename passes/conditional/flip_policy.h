// Internal: the policy that one conditional's entry in a search config stands
// for. It weighs no benefit: each group that moves anything scores 1.

#ifndef HOIST_PASSES_CONDITIONAL_FLIP_POLICY_H_
#define HOIST_PASSES_CONDITIONAL_FLIP_POLICY_H_

#include <bitset>
#include <cstddef>

#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/policy.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {

// Borrows `flips`, and serves one conditional.
class FlipPolicy : public MotionPolicy {
 public:
  explicit FlipPolicy(absl::Span<const Flips> flips) : pending_(flips) {
    TakeNextFlips();
  }

  void BeginGroup() override { flipped_in_group_.reset(); }
  Answer MayMove(const Group& group, Instr instr) override;
  GroupVerdict Weigh(const Group& group) override;

  // How many questions counted down, or would have, after the last flip that
  // the config has: each is a place where one more flip could go.
  int questions_left_over() const { return left_over_; }

 private:
  void TakeNextFlips();
  void Count(size_t opcode);

  absl::Span<const Flips> pending_;
  int countdown_ = 0;
  int flips_left_ = 0;
  int stride_ = 0;
  int left_over_ = 0;
  std::bitset<kOpcodeCount> stays_;
  std::bitset<kOpcodeCount> flipped_in_group_;
};

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_FLIP_POLICY_H_
