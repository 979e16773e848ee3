#include "hoist/passes/conditional/mover.h"

#include <cstdint>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/explanation.h"
#include "hoist/passes/conditional/finder.h"
#include "hoist/passes/conditional/flip_policy.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/conditional/policy.h"
#include "hoist/passes/conditional/rewriter.h"
#include "hoist/passes/conditional/search_config.h"
#include "hoist/passes/conditional/xla_policy.h"
#include "hoist/passes/control_flow/root_shardings.h"
#include "hoist/passes/control_flow/sink.h"
#include "hoist/passes/rewrite/schedule_policy.h"
#include "hoist/passes/simplify/simplify.h"

namespace hoist {
namespace {

std::vector<Instr> ConditionalsOf(const Module& module) {
  std::vector<Instr> conditionals;
  for (Computation computation : module.computations()) {
    for (Instr instr : computation.instructions()) {
      if (instr.is(Opcode::kConditional)) conditionals.push_back(instr);
    }
  }
  return conditionals;
}

std::string LeftAlone(absl::string_view why) {
  return absl::StrCat("left alone: ", why);
}

// One direction moves: the one whose accepted groups add up to more.
void ChooseDirection(std::vector<Group>& groups) {
  double outwards = 0;
  double inwards = 0;
  bool can_go_out = false;
  for (const Group& group : groups) {
    if (!group.verdict.accepted) continue;
    (IsInwards(group.direction) ? inwards : outwards) += group.verdict.score;
    can_go_out |= !IsInwards(group.direction);
  }
  const bool go_out = can_go_out && outwards >= inwards;
  for (Group& group : groups) {
    group.chosen =
        group.verdict.accepted &&
        (IsInwards(group.direction) ? !go_out && inwards > 0 : go_out);
  }
}

std::vector<Group> PlanClassic(Finder& finder) {
  std::vector<Group> groups = FindOut(finder);
  absl::c_move(FindUsersIn(finder), std::back_inserter(groups));
  absl::c_move(FindOperandsIn(finder), std::back_inserter(groups));
  ChooseDirection(groups);
  return groups;
}

}  // namespace

CodeMotionResult PrepareForMotion(Module& module) {
  std::vector<Instr> conditionals = ConditionalsOf(module);
  if (conditionals.empty()) return {};
  CodeMotionResult result;
  const bool is_finished = IsFinished(module);
  if (!is_finished) {
    result.changed =
        EliminateCommonSubexpressions(module, /*share_bodies=*/false);
    result.changed |= RemoveDeadCode(module);
    conditionals = ConditionalsOf(module);
  }
  std::vector<ConditionalReport>& reports = result.conditionals;
  reports.reserve(conditionals.size());
  int eligible = 0;
  Computation parent;
  absl::string_view parent_obstacle;
  for (Instr conditional : conditionals) {
    if (conditional.parent() != parent) {
      parent = conditional.parent();
      parent_obstacle =
          is_finished ? "the module is scheduled and fused, so its copies are "
                        "settled; start from the module before optimizations"
                      : WhyBodyIsFixed(parent);
    }
    const absl::string_view obstacle =
        parent_obstacle.empty() ? WhyNotEligible(conditional) : parent_obstacle;
    reports.push_back({.conditional = conditional,
                       .index = obstacle.empty() ? eligible++ : -1,
                       .summary = obstacle.empty() ? "" : LeftAlone(obstacle)});
  }
  return result;
}

Mover::Mover(Module& module, const CodeMotionOptions& options)
    : module_(module),
      options_(options),
      editor_(module),
      legality_(module, options.layout_sensitive),
      policy_(options.policy ? options.policy(module) : MakeXlaPolicy()) {}

void Mover::Move(const SearchConfig::Entry* entry, ConditionalReport& report) {
  const Instr conditional = module_.Get(report.conditional.id());
  moved_here_ = false;
  if (conditional.removed()) {
    report.summary = LeftAlone("it has moved with another conditional");
  } else if (const absl::string_view obstacle = WhyNotEligible(conditional);
             !obstacle.empty()) {
    report.summary = LeftAlone(obstacle);
  } else if (entry != nullptr && entry->empty()) {
    report.summary = LeftAlone("the search config says so");
  } else if (entry != nullptr) {
    FlipPolicy flips(*entry);
    MoveClassic(conditional, flips, /*pursue_full=*/false, report);
  } else if (policy_->reach() == Reach::kExtended) {
    MoveExtended(conditional, report);
  } else {
    MoveClassic(conditional, *policy_, options_.pursue_full && !options_.policy,
                report);
  }
  if (report.summary.empty()) report.summary = "found nothing to move";
}

std::vector<Group> Mover::Plan(Instr conditional, MotionPolicy& policy) {
  Finder finder(conditional, legality_, policy);
  return PlanClassic(finder);
}

void Mover::MoveClassic(Instr conditional, MotionPolicy& policy,
                        bool pursue_full, ConditionalReport& report) {
  Finder finder(conditional, legality_, policy);
  if (!Apply(conditional, PlanClassic(finder), Reach::kClassic, report) &&
      pursue_full) {
    Apply(conditional, FindTrailingConverts(finder), Reach::kClassic, report);
  }
}

// Outwards first, so that common work is found before anything moves in beside
// it.
void Mover::MoveExtended(Instr conditional, ConditionalReport& report) {
  Finder finder(conditional, legality_, *policy_);
  for (const auto find : {FindOut, FindAhead, FindUsersIn, FindOperandsIn}) {
    std::vector<Group> groups = find(finder);
    for (Group& group : groups) group.chosen = group.verdict.accepted;
    if (Apply(conditional, std::move(groups), Reach::kExtended, report)) {
      finder.Refresh();
    }
  }
}

bool Mover::Apply(Instr conditional, std::vector<Group> groups, Reach reach,
                  ConditionalReport& report) {
  if (options_.explain) report.explanation += ExplainGroups(groups);
  if (const Group* refused = FirstRefused(groups);
      refused != nullptr && report.summary.empty()) {
    report.summary = DescribeRefusal(*refused);
    report.details = DescribeMovers(*refused);
  }
  bool moved = false;
  for (const Direction direction :
       {Direction::kOut, Direction::kAhead, Direction::kUsersIn,
        Direction::kOperandsIn}) {
    // All groups of a direction move at once, so that each tuple changes once.
    Group* last = nullptr;
    std::vector<Instr> members;
    int64_t count = 0;
    for (Group& group : groups) {
      if (!group.chosen || group.direction != direction) continue;
      last = &group;
      count += group.MoveCount();
      for (int member : group.members) {
        members.push_back(group.nodes[member].instr());
      }
    }
    if (last == nullptr) continue;
    report.details = absl::StrCat(moved_here_ ? report.details + "; " : "",
                                  DescribeMovers(*last));
    if (direction == Direction::kOut) {
      MoveOut(editor_, conditional, std::move(*last));
    } else if (direction == Direction::kAhead) {
      MoveAhead(editor_, conditional, std::move(*last));
    } else if (direction == Direction::kUsersIn) {
      MoveUsersIn(editor_, conditional, members, reach);
    } else {
      SinkIntoBranches(editor_, conditional, members);
    }
    report.moves += count;
    report.summary = absl::StrCat(moved_here_ ? report.summary + ", " : "",
                                  DescribeMove(direction, count));
    moved = moved_here_ = changed_ = true;
  }
  return moved;
}

bool Mover::Finish() {
  if (changed_) {
    // The copies that a schedule comes with may no longer be enough.
    if (module_.is_scheduled() && !NeedsNoCopies(module_)) {
      module_.mutable_config().is_scheduled = false;
    }
    RemoveDeadCode(module_);
    SimplifyTuples(module_);
    RemoveDeadCode(module_);
    ShieldConflictingRoots(module_);
  }
  return changed_;
}

void MovePrepared(Module& module, const CodeMotionOptions& options,
                  const SearchConfig& config, CodeMotionResult& result) {
  if (result.conditionals.empty()) return;
  Mover mover(module, options);
  for (ConditionalReport& report : result.conditionals) {
    if (report.index >= 0) mover.Move(config.For(report.index), report);
  }
  result.moved = mover.Finish();
  result.changed |= result.moved;
}

CodeMotionResult MoveConditionalCode(Module& module,
                                     const CodeMotionOptions& options) {
  CodeMotionResult result = PrepareForMotion(module);
  MovePrepared(module, options, options.search_config, result);
  return result;
}

}  // namespace hoist
