#include "hoist/passes/conditional/finder.h"

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {
namespace {

// Each round takes linear time, and after the first they seldom find more.
constexpr int kMaxTrimmings = 3;

bool MovesSomething(const Group& group) {
  if (group.direction == Direction::kUsersIn) {
    return absl::c_any_of(group.nodes, [](const GroupNode& node) {
      return node.role == GroupNode::kMoves;
    });
  }
  return absl::c_any_of(group.nodes, [](const GroupNode& node) {
    return node.role == GroupNode::kMoves && !node.instr().is(Opcode::kTuple);
  });
}

}  // namespace

Finder::Finder(Instr conditional, Legality& legality, MotionPolicy& policy)
    : conditional_(conditional),
      legality_(legality),
      policy_(policy),
      extended_(policy.reach() == Reach::kExtended) {
  Refresh();
}

void Finder::Refresh() {
  legality_.BeginConditional(conditional_);
  policy_.BeginConditional(conditional_);
}

Group Finder::Grow(Direction direction, absl::FunctionRef<void(Group&)> grow) {
  const int first_question = questions_;
  if (!left_.empty()) left_ = {};
  GroupVerdict verdict;
  for (int round = 0;; ++round) {
    questions_ = first_question;
    Group group{.direction = direction};
    policy_.BeginGroup();
    grow(group);
    if (!MovesSomething(group)) {
      group.verdict = {.why = "there is nothing to move"};
      return group;
    }
    if (round < kMaxTrimmings) {
      verdict = policy_.Weigh(group);
      if (verdict.accepted && !verdict.leave.empty()) {
        left_.insert(verdict.leave.begin(), verdict.leave.end());
        continue;
      }
    }
    group.verdict = verdict;
    return group;
  }
}

bool Finder::Admit(Group& group, int node, absl::string_view obstacle,
                   GroupNode::Role role) {
  GroupNode& candidate = group.nodes[node];
  candidate.why = legality_.WhyNever(candidate.instr(), group.direction);
  if (!candidate.why.empty()) return false;
  for (int b = 1; b < candidate.instrs.size() && obstacle.empty(); ++b) {
    obstacle = legality_.WhyNever(candidate.instrs[b], group.direction);
  }
  if (obstacle.empty() && left_.contains(candidate.instr())) {
    obstacle = "the group is better without it";
  }
  candidate.why = obstacle;
  if (!obstacle.empty()) return false;

  const Answer answer = policy_.MayMove(group, candidate.instr());
  candidate.question = questions_++;
  candidate.why = answer.why;
  if (!answer.may_move) return false;
  candidate.role = role;
  group.members.push_back(node);
  return true;
}

}  // namespace hoist
