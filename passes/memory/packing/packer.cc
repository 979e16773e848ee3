#include "hoist/passes/memory/packing/packer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/first_fit.h"
#include "hoist/passes/memory/packing/problem.h"
#include "hoist/passes/memory/packing/skyline.h"
#include "hoist/support/status_macros.h"

namespace hoist {
using packing::Block;
absl::StatusOr<Packing> Pack(absl::Span<const PackingItem> items,
                             const PackingOptions& options) {
  HOIST_ASSIGN_OR_RETURN(const packing::Problem problem,
                         packing::ReduceProblem(items, options.alignment));
  Packing result{.offsets = std::vector<int64_t>(items.size())};
  if (problem.blocks.empty()) return result;
  std::vector<int32_t> order(problem.blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int32_t i, int32_t j) {
    const Block& a = problem.blocks[i];
    const Block& b = problem.blocks[j];
    return std::pair(a.end - a.begin, a.size) >
           std::pair(b.end - b.begin, b.size);
  });
  packing::Solution best = PackOnSkyline(problem, order);
  if (options.effort > 0 && best.height > problem.peak_load) {
    std::stable_sort(order.begin(), order.end(), [&](int32_t i, int32_t j) {
      return problem.blocks[i].size > problem.blocks[j].size;
    });
    packing::Solution other = PackFirstFit(problem, order);
    if (other.height < best.height) best = std::move(other);
  }
  for (size_t b = 0; b < order.size(); ++b) {
    result.offsets[problem.item_of_block[b]] = best.offsets[b] * problem.unit;
  }
  result.height = best.height * problem.unit;
  result.lower_bound = problem.peak_load * problem.unit;
  return result;
}

}  // namespace hoist
