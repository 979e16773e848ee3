// Grows groups backwards from the branch operands, through instructions that
// feed nothing else, noting which branches need each.

#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/finder.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/control_flow/conditional_edits.h"

namespace hoist {
namespace {

using Branches = absl::InlinedVector<int, 2>;

constexpr absl::string_view kSecondUser = "it has a second user";

// An operand of the conditional, and the branches that get it.
struct Start {
  Instr operand;
  Branches branches;
};

std::vector<Start> StartsOf(Instr conditional) {
  std::vector<Start> starts;
  absl::flat_hash_map<Instr, int> place;
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Instr operand = conditional.operand(b + 1);
    const auto [entry, is_new] = place.try_emplace(operand, starts.size());
    if (is_new) starts.push_back({operand, {}});
    starts[entry->second].branches.push_back(b);
  }
  return starts;
}

void Unite(Branches& into, const Branches& more) {
  if (more.empty() || into == more) return;
  if (into.empty() || into.back() < more.front()) {
    into.insert(into.end(), more.begin(), more.end());
    return;
  }
  Branches both;
  absl::c_set_union(into, more, std::back_inserter(both));
  into = std::move(both);
}

class OperandGrower {
 public:
  OperandGrower(Finder& finder, Group& group)
      : finder_(finder), conditional_(finder.conditional()), group_(group) {}

  void Run(absl::Span<const Start> starts) {
    for (const Start& start : starts) {
      for (int branch : start.branches) Read(start.operand, {branch});
    }
    // A tuple that a member reads too is no mere carrier.
    for (const Start& start : starts) {
      is_start_[node_of_[start.operand]] =
          start.operand.sole_user() == conditional_;
    }
    for (int next = 0; next < queue_.size(); ++next) Consider(queue_[next]);
  }

 private:
  int Read(Instr instr, const Branches& branches) {
    const auto [entry, is_new] =
        node_of_.try_emplace(instr, group_.nodes.size());
    const int node = entry->second;
    if (is_new) {
      group_.nodes.push_back({.instrs = {instr}, .why = kSecondUser});
      reads_.push_back(0);
      is_start_.push_back(false);
    }
    Unite(group_.nodes[node].branches, branches);
    const bool waits_for_all = finder_.extended() && !IsFreeToCopy(instr);
    if (++reads_[node] == (waits_for_all ? instr.use_count() : 1)) {
      queue_.push_back(node);
    }
    return node;
  }

  absl::string_view Obstacle(Instr instr) const {
    if (finder_.extended()) return "";
    if (instr.is(Opcode::kGetTupleElement)) return "it is a get-tuple-element";
    return instr.sole_user() ? "" : kSecondUser;
  }

  // For each element of an operand tuple, the branches that read it.
  std::vector<Branches> ReadersByElement(const GroupNode& tuple) const {
    std::vector<Branches> readers(tuple.instr().operand_count());
    for (int branch : tuple.branches) {
      const std::vector<bool> read = ElementsRead(conditional_.callee(branch));
      for (int i = 0; i < read.size(); ++i) {
        if (read[i]) readers[i].push_back(branch);
      }
    }
    return readers;
  }

  void Consider(int node) {
    const Instr instr = group_.nodes[node].instr();
    const bool carries = is_start_[node] && instr.is(Opcode::kTuple);
    if (!finder_.Admit(group_, node, Obstacle(instr),
                       carries ? GroupNode::kCarries : GroupNode::kMoves)) {
      return;
    }
    const Branches branches = group_.nodes[node].branches;
    const std::vector<Branches> by_element =
        carries ? ReadersByElement(group_.nodes[node])
                : std::vector<Branches>();
    for (int i = 0; i < instr.operand_count(); ++i) {
      const int operand =
          Read(instr.operand(i), carries ? by_element[i] : branches);
      group_.nodes[node].operands.push_back(operand);
    }
  }

  Finder& finder_;
  Instr conditional_;
  Group& group_;
  absl::flat_hash_map<Instr, int> node_of_;
  std::vector<int> reads_;  // By the conditional and by members, of each node.
  std::vector<bool> is_start_;
  std::vector<int> queue_;
};

}  // namespace

std::vector<Group> FindOperandsIn(Finder& finder) {
  const std::vector<Start> starts = StartsOf(finder.conditional());
  std::vector<Group> groups;
  const auto grow_from = [&](absl::Span<const Start> some) {
    groups.push_back(finder.Grow(Direction::kOperandsIn, [&](Group& group) {
      OperandGrower(finder, group).Run(some);
    }));
  };
  if (finder.extended()) {
    grow_from(starts);
  } else {
    for (const Start& start : starts) grow_from({start});
  }
  return groups;
}

}  // namespace hoist
