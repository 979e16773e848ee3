// Finds the quickest rewrite that we know under which a step fits its devices.
// docs/fit.md describes it.

#ifndef HOIST_PASSES_FIT_FIT_H_
#define HOIST_PASSES_FIT_FIT_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/cost_model/cost.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/estimate/estimate.h"
#include "hoist/passes/fit/savings.h"

namespace hoist {

// One way to run a step, and what it needs of each device by our estimate.
struct FitPlan {
  // Global and unfused, for XLA's compiler to take from the start.
  Module module;
  int64_t total_bytes = 0;
  int64_t temporary_bytes = 0;
  // The least under which it counts as fitting: the total, and the margin.
  int64_t limit = 0;
  Cost cost;
  // One row for each method and source line, the largest first.
  fit::Savings savings;
  // No sum is in another order. Otherwise values agree within rounding.
  bool is_exact = true;
};

struct FitOptions {
  static constexpr double kDefaultMargin = 0.1;

  // The share by which XLA's temporaries may exceed our estimate.
  double margin = kDefaultMargin;
  bool is_exact = false;  // Split nothing over time.
  int threads = 0;
  // By default, EstimateOn the target.
  std::function<absl::StatusOr<Estimate>(Module)> estimate;
};

// Without a chip, a GPU: the one whose compiler our estimate has been held
// against.
Target TargetToFit(const Chip* chip);

struct Fitted {
  FitPlan given;
  // The quickest plan that fits, or if none does the smallest. It is `given`,
  // with the module untouched, if that fits.
  FitPlan best;
};

// The module must have passed the verifier. Only one without a schedule is
// rewritten.
absl::StatusOr<Fitted> Fit(const Module& module, const Target& target,
                           int64_t limit, const FitOptions& options = {});

// The module as it is, and then each plan that is smaller than all quicker
// ones. They have no modules.
absl::StatusOr<std::vector<FitPlan>> FitCurve(const Module& module,
                                              const Target& target,
                                              const FitOptions& options = {});

}  // namespace hoist

#endif  // HOIST_PASSES_FIT_FIT_H_
