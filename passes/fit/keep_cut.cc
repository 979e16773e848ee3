#include "hoist/passes/fit/keep_cut.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <numeric>
#include <vector>

#include "absl/types/span.h"
#include "hoist/passes/plan/min_cut.h"

namespace hoist::fit {
namespace {

// The cheapest cuts under which no run of several items has a load above
// `most`. Gives their cost, and for each end of a run where it starts.
int64_t CutUnder(absl::Span<const int64_t> sums,
                 absl::Span<const int64_t> crossing, int64_t most,
                 std::vector<int32_t>& starts) {
  const auto count = static_cast<int32_t>(crossing.size());
  std::vector<int64_t> costs(count + 1);
  // Starts that are in reach, the cheapest first.
  std::deque<int32_t> open = {0};
  starts.assign(count + 1, 0);
  for (int32_t end = 1; end <= count; ++end) {
    while (open.size() > 1 && sums[end] - sums[open.front()] > most)
      open.pop_front();
    starts[end] = open.front();
    costs[end] = costs[open.front()] + (end < count ? crossing[end] : 0);
    while (!open.empty() && costs[open.back()] >= costs[end]) open.pop_back();
    open.push_back(end);
  }
  return costs[count];
}

}  // namespace

// Each candidate has two vertices, which are on the source's side if it must be
// there and if it is remade.
std::vector<Fate> ChooseFates(absl::Span<const Candidate> candidates) {
  int64_t forbidding = 1;
  for (const Candidate& candidate : candidates)
    forbidding += candidate.is_needed ? candidate.bytes : 0;
  memory::MinCut cut;
  for (const Candidate& candidate : candidates) {
    const int32_t wanted = cut.AddVertex();
    const int32_t remade = cut.AddVertex();
    if (candidate.is_needed) cut.AddSourceSideCost(wanted, -forbidding);
    cut.AddSourceSideCost(
        remade, std::min(candidate.price.value_or(forbidding), forbidding));
    cut.AddEdge(wanted, remade,
                candidate.may_be_kept || candidate.is_needed ? candidate.bytes
                                                             : forbidding);
    for (const int32_t input : candidate.inputs)
      cut.AddEdge(remade, 2 * input, memory::MinCut::kInfinite);
  }
  // Layered graphs take a few passes. Past this, all is kept.
  int64_t budget = 4096 * (std::ssize(candidates) + 1);
  const bool is_solved = cut.Solve(budget);

  std::vector<Fate> fates(candidates.size(), Fate::kUnused);
  for (auto i = static_cast<int32_t>(candidates.size()); i-- > 0;) {
    if (!candidates[i].is_needed && fates[i] == Fate::kUnused) continue;
    fates[i] = is_solved && candidates[i].price && cut.OnSourceSide(2 * i + 1)
                   ? Fate::kRemade
                   : Fate::kKept;
    for (const int32_t input : candidates[i].inputs) {
      if (fates[i] == Fate::kRemade) fates[input] = Fate::kKept;
    }
  }
  return fates;
}

std::vector<int32_t> ChooseRuns(absl::Span<const int64_t> loads,
                                absl::Span<const int64_t> crossing) {
  std::vector<int64_t> sums(loads.size() + 1);
  std::partial_sum(loads.begin(), loads.end(), sums.begin() + 1);
  std::vector<int32_t> best;
  std::vector<int32_t> starts;
  int64_t least = std::numeric_limits<int64_t>::max();
  for (int64_t most = sums.back(); most > sums.back() / 4096 || best.empty();
       most = most * 4 / 5) {
    int64_t cost = CutUnder(sums, crossing, most, starts);
    int64_t largest = 0;
    for (auto end = static_cast<int32_t>(loads.size()); end > 0;
         end = starts[end])
      largest = std::max(largest, sums[end] - sums[starts[end]]);
    cost += 2 * largest;
    // Smaller runs only cost more cuts.
    if (cost - 2 * largest > least) break;
    if (cost < least) {
      least = cost;
      best = starts;
    }
  }
  std::vector<int32_t> runs(loads.size());
  for (auto end = static_cast<int32_t>(loads.size()); best[end] > 0;
       end = best[end])
    runs[best[end]] = 1;
  std::partial_sum(runs.begin(), runs.end(), runs.begin());
  return runs;
}

}  // namespace hoist::fit
