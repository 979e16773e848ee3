// Internal: the methods, put together.

#ifndef HOIST_PASSES_FIT_RECIPES_H_
#define HOIST_PASSES_FIT_RECIPES_H_

#include <cstdint>
#include <map>
#include <memory>

#include "absl/status/statusor.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/fit/prices.h"
#include "hoist/passes/fit/savings.h"

namespace hoist::fit {

// One way to combine the methods.
struct Recipe {
  // How much is made again is a place on a ladder. On rung 0 nothing is. From
  // there, each rung doubles the depth of the products that are, starting from
  // so few terms that only elementwise work is. The steps between two rungs
  // move a part of the layers.
  static constexpr int kRungs = 12;
  static constexpr int kStepsPerRung = 6;
  static constexpr int kLastStep = kRungs * kStepsPerRung;

  auto operator<=>(const Recipe&) const = default;

  int step = 0;
  int stretch = 1;  // Segments are cut as if each ran in so many pieces.
  // The bytes down to which work is split over time; 0 for not at all.
  int64_t grain = 0;
  bool spreads = false;
  bool checkpoints = false;
  // No barriers between layers, so that the whole step can be split into
  // microbatches.
  bool is_whole = false;
};

struct Rewritten {
  Module module;
  Savings savings;
};

// Applies recipes to copies of a module.
class Rewriter {
 public:
  // The module must have no schedule, and the target must outlive this.
  static absl::StatusOr<std::unique_ptr<Rewriter>> For(Module module,
                                                       const Target& target);

  absl::StatusOr<Rewritten> Make(const Recipe& recipe);

  // The bytes that the largest strand of the whole step writes.
  absl::StatusOr<int64_t> LargestStrand(const Recipe& whole);

  bool has_pairs() const { return has_pairs_; }
  bool is_split() const { return prices_.placement().is_split(); }

 private:
  Rewriter(Rewritten base, const Target& target);

  Rates RatesAt(int step) const;
  absl::StatusOr<const Rewritten*> WithLoopsDone(const Recipe& recipe);

  const Target& target_;
  const Rewritten base_;
  const Prices prices_;
  const bool has_pairs_;
  const bool has_scans_;
  std::map<Recipe, Rewritten> with_loops_done_;
};

}  // namespace hoist::fit

#endif  // HOIST_PASSES_FIT_RECIPES_H_
