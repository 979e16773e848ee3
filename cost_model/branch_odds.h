// How often each branch of a conditional runs. The odds are a frontend
// attribute of the conditional, so that they follow it through passes and
// files:
//
//   frontend_attributes={hoist.branch_odds="1:99"}

#ifndef HOIST_COST_MODEL_BRANCH_ODDS_H_
#define HOIST_COST_MODEL_BRANCH_ODDS_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline constexpr absl::string_view kBranchOddsAttribute = "hoist.branch_odds";

// One for each branch, adding up to 1. Equal unless the attribute gives a
// weight to each branch.
std::vector<double> BranchOdds(Instr conditional);

// Sets the attribute from "cond.1=1:99,switch.2=1:1:2". Fails, changing
// nothing, on a name that is no conditional's or on weights that do not suit
// it.
absl::Status SetBranchOdds(Module& module, absl::string_view list);

// Fails, naming the conditional, if an attribute cannot be read.
absl::Status CheckBranchOdds(const Module& module);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_BRANCH_ODDS_H_
