// Internal: what a step does with buffers, as hlo/buffer_plan.h lays down. The
// planner has its own account of this. This second one is for the lowering and
// the two proofs, so that a mistake there is not repeated here.

#ifndef HOIST_STEP_RULES_H_
#define HOIST_STEP_RULES_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "hoist/hlo/module.h"

namespace hoist::plan_internal {

struct LeafRange {
  int64_t first = 0;
  int64_t count = 0;
  bool contains(int64_t leaf) const {
    return leaf >= first && leaf < first + count;
  }
};

// For an instruction that only renames leaves of its first operand, the first
// of those. A tuple, which renames all of its operands, is not one.
std::optional<int64_t> FirstForwardedLeaf(Instr instr);

// The leaves of an async start's result that are its operands over again.
LeafRange RepeatedOperands(Instr instr);

// For each leaf of a done's result, the leaf of its operand that it is.
std::vector<int64_t> LeavesOfDone(Instr done);

// The start whose operands must last until this done, if it is in plain sight.
Instr StartOf(Instr done);

// Which results of an instruction may lie exactly where which operands do.
class SharingRule {
 public:
  struct Pair {
    int64_t leaf = 0;
    int64_t operand = 0;
    int64_t operand_leaf = 0;
    friend bool operator<(const Pair& a, const Pair& b) {
      return std::tie(a.leaf, a.operand, a.operand_leaf) <
             std::tie(b.leaf, b.operand, b.operand_leaf);
    }
  };

  explicit SharingRule(Instr instr);

  // Those that the op updates in place, so that they have to.
  const std::vector<Pair>& required() const { return required_; }
  bool Allows(Pair pair) const;

 private:
  Instr instr_;
  std::vector<Pair> required_;  // Sorted.
};

}  // namespace hoist::plan_internal

#endif  // HOIST_STEP_RULES_H_
