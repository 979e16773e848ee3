// internal::AdviseFromFit.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/fit/every_layer.h"
#include "hoist/passes/fit/fit.h"
#include "hoist/passes/fit/savings.h"
#include "hoist/report/advice.h"
#include "hoist/report/checkpoint_site.h"
#include "hoist/report/memory_account.h"

namespace hoist::internal {
namespace {

// Pricing a plan takes as long as the report, so it must promise something.
constexpr int64_t kLeastTemporariesDivisor = 20;
constexpr size_t kDeedsNamed = 3;

Advice AdviceFrom(absl::string_view kind, const Fitted& fitted) {
  return {
      .kind = kind,
      .bytes_saved = fitted.given.total_bytes - fitted.best.total_bytes,
      .added_seconds = fitted.best.cost.seconds - fitted.given.cost.seconds};
}

std::string AddedFlops(const Fitted& fitted) {
  const double before = std::max(fitted.given.cost.flops, 1.0);
  return absl::StrFormat(
      "%.0f%% more flops",
      std::max(0.0, 100 * (fitted.best.cost.flops / before - 1)));
}

std::optional<Advice> AdviceToCheckpoint(const Module& module,
                                         const MemoryAccount& account,
                                         const Fitted& fitted) {
  Advice advice = AdviceFrom("checkpoint", fitted);
  absl::flat_hash_set<absl::string_view> lines;
  for (const fit::Saving& saving : fitted.best.savings) {
    if (saving.method == fit::Saving::kRecomputed) lines.insert(saving.source);
  }
  std::vector<int32_t> residuals;
  absl::flat_hash_set<InstrId> listed;
  for (const int32_t b : account.spaces[0].live_at_peak) {
    const MemoryAccount::Buffer& buffer = account.buffers[b];
    if (buffer.planned.kind != BufferKind::kTemporary ||
        (account.has_lines && !lines.contains(buffer.origin.source)))
      continue;
    residuals.push_back(b);
    if (listed.insert(buffer.planned.defined_by).second)
      advice.instructions.push_back(buffer.planned.defined_by);
  }
  if (lines.empty() || residuals.empty() || advice.bytes_saved <= 0)
    return std::nullopt;
  const CheckpointSite site = SiteOf(module, account, residuals);
  advice.source = site.source;
  advice.text =
      absl::StrCat("Checkpoint ", site.words, ", for ", AddedFlops(fitted),
                   " (in JAX, jax.checkpoint; here, --passes=fit).");
  return advice;
}

Advice AdviceToFit(const Fitted& fitted, int64_t total_bytes) {
  Advice advice = AdviceFrom("fit", fitted);
  advice.bytes_saved = total_bytes - fitted.best.total_bytes;
  std::vector<std::string> deeds;
  for (const fit::Saving& saving :
       absl::MakeSpan(fitted.best.savings).subspan(0, kDeedsNamed))
    deeds.push_back(absl::StrCat(saving.source, ": ", fit::DeedOf(saving)));
  advice.text = absl::StrCat("Let --passes=fit rewrite the step, for ",
                             AddedFlops(fitted),
                             " (in JAX, hoist.jax.jit with memory_limit). ",
                             absl::StrJoin(deeds, "; "), ".");
  return advice;
}

}  // namespace

// A step that `fit` cannot handle gets the other advice.
void AdviseFromFit(const Module& module, const Module& as_written,
                   const MemoryAccount& account, const MemoryOptions& options,
                   std::vector<Advice>& advice) {
  const MemoryTotals& totals = account.spaces[0].arena.totals;
  if (options.chip == nullptr || as_written.is_scheduled() ||
      totals.temp_bytes <= totals.total_bytes / kLeastTemporariesDivisor)
    return;
  const Target target = Target::Of(options.chip);
  const FitOptions fitting = {.threads = options.threads};
  const absl::StatusOr<Fitted> layers =
      RecomputeEveryLayer(as_written, target, fitting);
  if (!layers.ok()) return;
  if (std::optional<Advice> checkpoint =
          AdviceToCheckpoint(module, account, *layers)) {
    // It is the same remedy, with a rougher figure.
    std::erase_if(advice,
                  [](const Advice& one) { return one.kind == "recompute"; });
    advice.push_back(*std::move(checkpoint));
  }

  // The search is for a gap that nothing simpler closes, and that it might.
  const int64_t missing = totals.total_bytes - options.chip->usable_bytes();
  if (missing <= 0 || missing >= totals.temp_bytes ||
      absl::c_any_of(advice, [&](const Advice& one) {
        return one.bytes_saved >= missing;
      }))
    return;
  const absl::StatusOr<Fitted> fitted =
      Fit(as_written, target, options.chip->usable_bytes(), fitting);
  if (fitted.ok() && fitted->best.limit <= options.chip->usable_bytes() &&
      !fitted->best.savings.empty())
    advice.push_back(AdviceToFit(*fitted, totals.total_bytes));
}

}  // namespace hoist::internal
