// Grows a group backwards from the roots of all branches at once.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/finder.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/control_flow/conditional_edits.h"

namespace hoist {
namespace {

// One instruction in each branch.
using Row = absl::InlinedVector<Instr, 2>;

// How far below a commutative op to look for the order that matches best.
constexpr int kLookAhead = 3;

Row RootsOf(Instr conditional) {
  Row roots;
  for (Computation branch : conditional.callees()) {
    roots.push_back(branch.root());
  }
  return roots;
}

Row OperandsAt(const Row& row, int slot) {
  Row operands;
  for (Instr instr : row) operands.push_back(instr.operand(slot));
  return operands;
}

absl::string_view WhyRowDiffers(Legality& legality, const Row& row) {
  for (int b = 1; b < row.size(); ++b) {
    const absl::string_view why = legality.WhyNotAlike(row[0], row[b]);
    if (!why.empty()) return why;
  }
  return "";
}

class OutGrower {
 public:
  OutGrower(Finder& finder, Group& group)
      : finder_(finder), conditional_(finder.conditional()), group_(group) {
    for (Computation branch : conditional_.callees()) {
      node_limit_ += int64_t{4} * branch.instruction_count();
    }
  }

  void Run() {
    queue_.push_back(NodeOf(RootsOf(conditional_)));
    for (int next = 0; next < queue_.size(); ++next) Consider(queue_[next]);
  }

 private:
  int NodeOf(const Row& row) {
    const auto [entry, is_new] = node_of_.try_emplace(row, group_.nodes.size());
    if (!is_new) return entry->second;
    GroupNode& node = group_.nodes.emplace_back();
    node.instrs = row;
    node.why = "something that stays reads it";
    reads_.push_back(0);
    if (finder_.extended() && (node.outer = CommonOuterValue(row))) {
      node.role = GroupNode::kOuter;
      node.why = "every branch gets it from outside";
    }
    return entry->second;
  }

  Instr CommonOuterValue(const Row& row) const {
    const Instr outer = OuterValue(conditional_, 0, row[0]);
    for (int b = 0; outer && b < row.size(); ++b) {
      if (OuterValue(conditional_, b, row[b]) != outer) return {};
      // Reading it directly would skip a change of layout or sharding.
      if (row[b].shape() != outer.shape() ||
          (row[b].sharding() && row[b].sharding() != outer.sharding())) {
        return {};
      }
    }
    return outer;
  }

  bool IsElementOfOuterValue(const Row& row) const {
    return absl::c_all_of(row,
                          [](Instr instr) {
                            return instr.is(Opcode::kGetTupleElement);
                          }) &&
           CommonOuterValue(OperandsAt(row, 0));
  }

  // Counts one more member's read of the node, and says if its turn has come.
  bool IsDue(int node) {
    const int reads = ++reads_[node];
    const GroupNode& operand = group_.nodes[node];
    if (!finder_.extended()) return reads == 1;
    if (operand.role == GroupNode::kOuter) return false;
    if (absl::c_all_of(operand.instrs, IsFreeToCopy) ||
        IsElementOfOuterValue(operand.instrs)) {
      return reads == 1;
    }
    return absl::c_all_of(operand.instrs, [reads](Instr instr) {
      return instr.use_count() == reads;
    });
  }

  // How much of the two expressions could move out together.
  int Likeness(Instr a, int branch, Instr b, int depth) {
    if (const Instr outer = OuterValue(conditional_, 0, a)) {
      const Instr other = OuterValue(conditional_, branch, b);
      return other == outer ? 2 : (other ? 1 : 0);
    }
    if (a.opcode() != b.opcode() || a.operand_count() != b.operand_count()) {
      return 0;
    }
    const int own = &a.attributes() == &b.attributes() ? 2 : 1;
    if (depth == 0 || a.operand_count() > 3) return own;
    const int straight = OperandLikeness(a, branch, b, false, depth);
    if (!HasTrait(a.opcode(), kCommutative)) return own + straight;
    return own + std::max(straight, OperandLikeness(a, branch, b, true, depth));
  }

  int OperandLikeness(Instr a, int branch, Instr b, bool swapped, int depth) {
    int total = 0;
    for (int i = 0; i < a.operand_count(); ++i) {
      total += Likeness(a.operand(i), branch, b.operand(swapped ? 1 - i : i),
                        depth - 1);
    }
    return total;
  }

  bool IsBetterSwapped(Instr a, int branch, Instr b) {
    return finder_.extended() && a.opcode() == b.opcode() &&
           HasTrait(a.opcode(), kCommutative) &&
           OperandLikeness(a, branch, b, true, kLookAhead) >
               OperandLikeness(a, branch, b, false, kLookAhead);
  }

  absl::string_view Obstacle(int node, const Row& row,
                             std::vector<bool>& swapped) {
    for (int b = 1; b < row.size(); ++b) {
      // One result's layout or sharding need not hold up the others.
      if (node == 0 && finder_.extended() && row[0].is(Opcode::kTuple) &&
          row[b].is(Opcode::kTuple)) {
        continue;
      }
      swapped[b] = IsBetterSwapped(row[0], b, row[b]);
      const absl::string_view why =
          finder_.legality().WhyNotAlike(row[0], row[b], swapped[b]);
      if (!why.empty()) return why;
    }
    if (node == 0) {
      const bool is_read =
          absl::c_any_of(row, [](Instr root) { return root.use_count() > 0; });
      return is_read ? "something else in its branch reads it" : "";
    }
    if (!finder_.extended() && !row[0].sole_user()) {
      return "it has a second user in branch 0";
    }
    // Branches that share values in different ways have many combinations.
    return group_.nodes.size() > node_limit_ + reads_by_root_
               ? "the group has outgrown its branches"
               : "";
  }

  void Consider(int node) {
    if (group_.nodes[node].role == GroupNode::kOuter) return;
    const Row row = group_.nodes[node].instrs;
    std::vector<bool> swapped(row.size());
    const bool carries = node == 0 && row[0].is(Opcode::kTuple);
    if (!finder_.Admit(group_, node, Obstacle(node, row, swapped),
                       carries ? GroupNode::kCarries : GroupNode::kMoves)) {
      return;
    }
    if (carries) reads_by_root_ = row[0].operand_count();
    for (int i = 0; i < row[0].operand_count(); ++i) {
      Row operands;
      for (int b = 0; b < row.size(); ++b) {
        operands.push_back(row[b].operand(swapped[b] ? 1 - i : i));
      }
      const int operand = NodeOf(operands);
      group_.nodes[node].operands.push_back(operand);
      if (IsDue(operand)) queue_.push_back(operand);
    }
  }

  Finder& finder_;
  Instr conditional_;
  Group& group_;
  int64_t node_limit_ = 0;
  int64_t reads_by_root_ = 0;
  absl::flat_hash_map<Row, int> node_of_;
  std::vector<int> reads_;  // By members, of each node.
  std::vector<int> queue_;
};

bool IsLoneConvert(Instr instr) {
  if (!instr.is(Opcode::kConvert) || instr.operand(0).is(Opcode::kConvert)) {
    return false;
  }
  int times_in_root = 0;
  for (const Use& use : instr.uses()) {
    if (use.user.is(Opcode::kConvert)) return false;
    if (use.user.is_root() && ++times_in_root > 1) return false;
  }
  return true;
}

class ConvertTest {
 public:
  explicit ConvertTest(Legality& legality) : legality_(legality) {}

  bool MayHoist(const Row& row) {
    return absl::c_all_of(row, [&](Instr i) { return Fits(i, row[0]); }) &&
           WhyRowDiffers(legality_, row).empty();
  }

 private:
  bool Fits(Instr instr, Instr first) {
    if (!instr.is(Opcode::kConvert) || !first.is(Opcode::kConvert) ||
        instr.shape() != first.shape() ||
        instr.operand(0).shape() != first.operand(0).shape()) {
      return false;
    }
    const auto [entry, is_new] = known_.try_emplace(instr, false);
    if (is_new) {
      entry->second = IsLoneConvert(instr) &&
                      legality_.WhyNever(instr, Direction::kOut).empty();
    }
    return entry->second;
  }

  Legality& legality_;
  absl::flat_hash_map<Instr, bool> known_;
};

}  // namespace

std::vector<Group> FindOut(Finder& finder) {
  std::vector<Group> groups;
  if (finder.extended() || finder.conditional().shape().is_tuple()) {
    groups.push_back(finder.Grow(Direction::kOut, [&](Group& group) {
      OutGrower(finder, group).Run();
    }));
  }
  return groups;
}

std::vector<Group> FindTrailingConverts(Finder& finder) {
  const Row roots = RootsOf(finder.conditional());
  if (!absl::c_all_of(roots, [](Instr root) {
        return root.is(Opcode::kTuple) && root.use_count() == 0 &&
               !root.has_control_edges() && root.parent().caller_count() == 1;
      })) {
    return {};
  }
  Group group{.nodes = {{.instrs = roots, .role = GroupNode::kCarries}},
              .members = {0},
              .verdict = {.accepted = true, .why = "pursue-full"},
              .chosen = true};
  ConvertTest test(finder.legality());
  for (int i = 0; i < roots[0].operand_count(); ++i) {
    Row row = OperandsAt(roots, i);
    const int node = static_cast<int>(group.nodes.size());
    group.nodes[0].operands.push_back(node);
    if (test.MayHoist(row)) {
      group.members.push_back(node);
      group.nodes.push_back({.instrs = row,
                             .role = GroupNode::kMoves,
                             .operands = {node + 1},
                             .why = "a convert ends every branch here"});
      row = OperandsAt(row, 0);
    }
    group.nodes.push_back({.instrs = row, .why = "it is no trailing convert"});
  }
  std::vector<Group> groups;
  if (group.members.size() > 1) groups.push_back(std::move(group));
  return groups;
}

}  // namespace hoist
