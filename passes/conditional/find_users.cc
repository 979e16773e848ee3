// Grows groups forwards from the conditional, through instructions that nothing
// else feeds.

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/finder.h"
#include "hoist/passes/conditional/group.h"

namespace hoist {
namespace {

// Counts down each user's missing operands, so that 10,000 groups that all
// reach one wide instruction do not each look at all its operands.
class UserGrower {
 public:
  explicit UserGrower(Finder& finder)
      : finder_(finder), conditional_(finder.conditional()) {}

  bool IsTaken(Instr instr) const { return taken_.contains(instr); }

  Group Grow(absl::Span<const Instr> starts) {
    Group group = finder_.Grow(Direction::kUsersIn, [&](Group& growing) {
      Forget();
      Run(starts, growing);
    });
    if (group.verdict.accepted) {
      for (int member : group.members) {
        taken_.insert(group.nodes[member].instr());
      }
      counted_.clear();
    }
    return group;
  }

 private:
  // Undoes the last growth, unless it was accepted.
  void Forget() {
    for (Instr user : counted_) ++missing_[user];
    counted_.clear();
    node_of_ = {};
    queue_.clear();
  }

  bool ComesAlong(Instr operand) const {
    if (finder_.extended()) return IsFreeToCopy(operand);
    return operand.is(Opcode::kConstant) && !operand.pinned() &&
           !operand.has_control_edges();
  }

  int& Missing(Instr user) {
    const auto [entry, is_new] = missing_.try_emplace(user, 0);
    if (is_new) {
      for (Instr operand : user.operands()) {
        if (operand != conditional_ && !ComesAlong(operand)) ++entry->second;
      }
    }
    return entry->second;
  }

  void Reach(Instr user, Group& group) {
    const auto [entry, is_new] = node_of_.try_emplace(user, group.nodes.size());
    if (is_new) {
      group.nodes.push_back(
          {.instrs = {user}, .why = "something else feeds it too"});
    }
    if (Missing(user) == 0) queue_.push_back(entry->second);
  }

  void Run(absl::Span<const Instr> starts, Group& group) {
    for (Instr start : starts) Reach(start, group);
    for (int next = 0; next < queue_.size(); ++next) {
      const int node = queue_[next];
      const Instr instr = group.nodes[node].instr();
      const bool carries = instr.is(Opcode::kGetTupleElement) &&
                           instr.operand(0) == conditional_;
      if (!finder_.Admit(group, node, "",
                         carries ? GroupNode::kCarries : GroupNode::kMoves)) {
        continue;
      }
      for (Instr operand : instr.operands()) {
        const auto found = node_of_.find(operand);
        group.nodes[node].operands.push_back(
            found == node_of_.end() ? -1 : found->second);
      }
      for (const Use& use : instr.uses()) {
        --Missing(use.user);
        counted_.push_back(use.user);
        Reach(use.user, group);
      }
    }
  }

  Finder& finder_;
  Instr conditional_;
  absl::flat_hash_set<Instr> taken_;
  absl::flat_hash_map<Instr, int> missing_;
  std::vector<Instr> counted_;
  absl::flat_hash_map<Instr, int> node_of_;
  std::vector<int> queue_;
};

}  // namespace

std::vector<Group> FindUsersIn(Finder& finder) {
  const std::vector<Instr> users = finder.conditional().users();
  UserGrower grower(finder);
  std::vector<Group> groups;
  if (finder.extended()) {
    if (!users.empty()) groups.push_back(grower.Grow(users));
    return groups;
  }
  for (Instr user : users) {
    if (!grower.IsTaken(user)) groups.push_back(grower.Grow({user}));
  }
  return groups;
}

}  // namespace hoist
