// Internal: grows the groups of one conditional. It refuses what is illegal,
// puts the rest to the policy, and changes nothing.

#ifndef HOIST_PASSES_CONDITIONAL_FINDER_H_
#define HOIST_PASSES_CONDITIONAL_FINDER_H_

#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {

// What the four ways of growing a group share.
class Finder {
 public:
  Finder(Instr conditional, Legality& legality, MotionPolicy& policy);

  Instr conditional() const { return conditional_; }
  Legality& legality() const { return legality_; }
  bool extended() const { return extended_; }

  // Call after the conditional has been edited.
  void Refresh();

  // Calls `grow` on an empty group and has the policy weigh it, again and again
  // while the policy names members to leave.
  Group Grow(Direction direction, absl::FunctionRef<void(Group&)> grow);

  // Makes the node a member with this role, unless it may never move, there is
  // an `obstacle`, or the policy says no. Returns whether it did.
  bool Admit(Group& group, int node, absl::string_view obstacle = "",
             GroupNode::Role role = GroupNode::kMoves);

 private:
  Instr conditional_;
  Legality& legality_;
  MotionPolicy& policy_;
  bool extended_;
  int questions_ = 0;
  absl::flat_hash_set<Instr> left_;
};

// Each returns the groups that it considered, refused ones included.
std::vector<Group> FindOut(Finder& finder);
std::vector<Group> FindAhead(Finder& finder);
std::vector<Group> FindUsersIn(Finder& finder);
std::vector<Group> FindOperandsIn(Finder& finder);

// The converts that end every branch at one position, as an accepted group that
// no policy has seen; or nothing.
std::vector<Group> FindTrailingConverts(Finder& finder);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_FINDER_H_
