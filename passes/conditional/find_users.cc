// Grows groups forwards from the conditional, through instructions that nothing
// else feeds.

#include <utility>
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

// Remembers the first operand that each user is waiting for, so that 10,000
// groups or conditionals that all reach one wide instruction do not each look
// at all its operands.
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
      joined_.clear();
      advanced_.clear();
    } else {
      Forget();
    }
    return group;
  }

 private:
  // Undoes the last growth, unless it was accepted.
  void Forget() {
    for (Instr member : joined_) taken_.erase(member);
    joined_.clear();
    for (; !advanced_.empty(); advanced_.pop_back()) {
      waiting_at_[advanced_.back().first] = advanced_.back().second;
    }
    node_of_ = {};
    queue_.clear();
  }

  bool ComesAlong(Instr operand) const {
    if (finder_.extended()) return IsFreeToCopy(operand);
    return operand.is(Opcode::kConstant) && !operand.pinned() &&
           !operand.has_control_edges();
  }

  bool HasAllOperands(Instr user) {
    int& slot = waiting_at_[user];
    advanced_.emplace_back(user, slot);
    for (; slot < user.operand_count(); ++slot) {
      const Instr operand = user.operand(slot);
      if (operand != conditional_ && !IsTaken(operand) && !ComesAlong(operand))
        return false;
    }
    return true;
  }

  void Reach(Instr user, Group& group) {
    const auto [entry, is_new] = node_of_.try_emplace(user, group.nodes.size());
    if (is_new) {
      group.nodes.push_back(
          {.instrs = {user}, .why = "something else feeds it too"});
    }
    if (HasAllOperands(user)) queue_.push_back(entry->second);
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
      taken_.insert(instr);
      joined_.push_back(instr);
      for (Instr user : instr.users()) Reach(user, group);
    }
  }

  Finder& finder_;
  Instr conditional_;
  absl::flat_hash_set<Instr> taken_;  // By this group or an accepted one.
  absl::flat_hash_map<Instr, int> waiting_at_;
  // What this group has changed in those two.
  std::vector<Instr> joined_;
  std::vector<std::pair<Instr, int>> advanced_;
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
