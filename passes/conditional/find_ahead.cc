// Finds what every branch computes from the same outer values, by numbering
// values across the branches. Positions in the operand tuples and in the
// results, and the order of commutative operands, make no difference.

#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/conditional/finder.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/control_flow/conditional_edits.h"

namespace hoist {
namespace {

using Numbers = absl::InlinedVector<int, 2>;

// Branch 0 gives out the numbers, and each other branch in turn adds its own
// instruction to the values that all branches so far compute.
class ValueNumbering {
 public:
  explicit ValueNumbering(Finder& finder) : finder_(finder) {
    for (int b = 0; b < finder.conditional().callee_count(); ++b) Number(b);
  }

  // Operands first. One is common if it has an instruction for each branch.
  const std::vector<GroupNode>& values() const { return values_; }

 private:
  using Key = std::tuple<Opcode, Shape, const Attributes*, int, Numbers>;

  void Number(int branch) {
    const Instr conditional = finder_.conditional();
    absl::flat_hash_map<Instr, int> number_of;
    for (Instr instr : conditional.callee(branch).instructions()) {
      int number = -1;
      if (const Instr outer = OuterValue(conditional, branch, instr)) {
        number = NumberOuter(branch, instr, outer);
      } else if (!instr.is(Opcode::kTuple)) {
        Numbers operands;
        for (Instr operand : instr.operands()) {
          const auto found = number_of.find(operand);
          if (found == number_of.end()) break;
          operands.push_back(found->second);
        }
        if (operands.size() < instr.operand_count()) continue;
        number = NumberComputed(branch, instr, operands);
      }
      if (number >= 0) number_of[instr] = number;
    }
  }

  int NumberOuter(int branch, Instr instr, Instr outer) {
    if (instr.shape() != outer.shape() || instr.has_control_edges() ||
        (instr.sharding() && instr.sharding() != outer.sharding())) {
      return -1;
    }
    if (branch == 0 &&
        outer_numbers_.try_emplace(outer, values_.size()).second) {
      values_.push_back({.instrs = {instr},
                         .role = GroupNode::kOuter,
                         .outer = outer,
                         .why = "every branch gets it from outside"});
    }
    const auto found = outer_numbers_.find(outer);
    return found == outer_numbers_.end() ? -1 : found->second;
  }

  int NumberComputed(int branch, Instr instr, const Numbers& operands) {
    Numbers sorted = operands;
    if (HasTrait(instr.opcode(), kCommutative)) absl::c_sort(sorted);
    const int index =
        instr.is(Opcode::kGetTupleElement) ? instr.tuple_index() : 0;
    Numbers& candidates =
        numbers_[{instr.opcode(), instr.shape().WithoutLayout(),
                  &instr.attributes(), index, sorted}];
    if (branch == 0) {
      candidates.push_back(static_cast<int>(values_.size()));
      values_.push_back({.instrs = {instr}, .operands = operands});
      return candidates.back();
    }
    for (int number : candidates) {
      GroupNode& value = values_[number];
      if (value.instrs.size() == branch &&
          finder_.legality()
              .WhyNotAlike(value.instr(), instr, value.operands != operands)
              .empty()) {
        value.instrs.push_back(instr);
        return number;
      }
    }
    return -1;
  }

  Finder& finder_;
  std::vector<GroupNode> values_;
  absl::flat_hash_map<Instr, int> outer_numbers_;
  absl::flat_hash_map<Key, Numbers> numbers_;
};

void GrowAhead(Finder& finder, const std::vector<GroupNode>& values,
               Group& group) {
  std::vector<int> node_of(values.size(), -1);
  for (int number = 0; number < values.size(); ++number) {
    GroupNode value = values[number];
    if (value.role == GroupNode::kOuter) continue;
    if (value.instrs.size() < finder.conditional().callee_count()) continue;
    bool operands_move = true;
    for (int& operand : value.operands) {
      if (node_of[operand] < 0 && values[operand].role == GroupNode::kOuter) {
        node_of[operand] = static_cast<int>(group.nodes.size());
        group.nodes.push_back(values[operand]);
      }
      operand = node_of[operand];
      operands_move &= group.nodes[operand].role != GroupNode::kStays;
    }
    node_of[number] = static_cast<int>(group.nodes.size());
    group.nodes.push_back(std::move(value));
    finder.Admit(group, node_of[number],
                 operands_move ? "" : "one of its operands stays");
  }
}

}  // namespace

std::vector<Group> FindAhead(Finder& finder) {
  const ValueNumbering numbering(finder);
  Group group = finder.Grow(Direction::kAhead, [&](Group& growing) {
    GrowAhead(finder, numbering.values(), growing);
  });
  std::vector<Group> groups;
  if (!group.nodes.empty()) groups.push_back(std::move(group));
  return groups;
}

}  // namespace hoist
