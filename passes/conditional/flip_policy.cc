#include "hoist/passes/conditional/flip_policy.h"

#include <cstddef>

#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {

void FlipPolicy::TakeNextFlips() {
  for (; flips_left_ == 0 && !pending_.empty(); pending_.remove_prefix(1)) {
    countdown_ = pending_.front().start;
    flips_left_ = pending_.front().max;
    stride_ = pending_.front().stride;
  }
}

void FlipPolicy::Count(size_t opcode) {
  if (flips_left_ == 0) {
    ++left_over_;
  } else if (countdown_ > 0) {
    --countdown_;
  } else {
    stays_.flip(opcode);
    flipped_in_group_.set(opcode);
    --flips_left_;
    countdown_ = stride_;
    TakeNextFlips();
  }
}

Answer FlipPolicy::MayMove(const Group& /*group*/, Instr instr) {
  const auto opcode = static_cast<size_t>(instr.opcode());
  const bool stayed = stays_[opcode];
  if (!flipped_in_group_[opcode]) Count(opcode);
  if (stays_[opcode] != stayed) return {stayed, "the config flips this answer"};
  return {!stayed, stayed ? "the config flipped this opcode earlier" : ""};
}

GroupVerdict FlipPolicy::Weigh(const Group& /*group*/) {
  return {.accepted = true, .score = 1, .why = "the config decides"};
}

}  // namespace hoist
