#include "hoist/passes/memory/packing/problem.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"

namespace hoist::packing {
namespace {

absl::Status CheckItems(absl::Span<const PackingItem> items,
                        int64_t alignment) {
  if (alignment < 1) {
    return absl::InvalidArgumentError("the alignment must be at least 1");
  }
  if (items.size() > std::numeric_limits<int32_t>::max() / 4) {
    return absl::InvalidArgumentError("too many buffers to pack");
  }
  int64_t total = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].size < 0 || items[i].end < items[i].start) {
      return absl::InvalidArgumentError(absl::StrCat(
          "buffer ", i, " has a negative size or ends before it starts"));
    }
    total = SaturatingAdd(total, RoundUp(items[i].size, alignment));
  }
  if (total >= int64_t{1} << 62) {
    return absl::InvalidArgumentError(
        "the buffers' sizes add up to 2^62 bytes or more");
  }
  return absl::OkStatus();
}

// A section closes at the first end after a start.
void CutIntoSections(absl::Span<const PackingItem> items, Problem& problem) {
  std::vector<std::pair<int64_t, int32_t>> starts;
  std::vector<std::pair<int64_t, int32_t>> ends;
  for (int32_t b = 0; b < problem.block_count(); ++b) {
    const PackingItem& item = items[problem.item_of_block[b]];
    starts.emplace_back(item.start, b);
    ends.emplace_back(item.end, b);
  }
  std::sort(starts.begin(), starts.end());
  std::sort(ends.begin(), ends.end());
  size_t next = 0;
  int64_t load = 0;
  for (const auto& [time, ending] : ends) {
    const size_t first = next;
    for (; next < starts.size() && starts[next].first < time; ++next) {
      Block& block = problem.blocks[starts[next].second];
      block.begin = problem.section_count();
      load += block.size;
    }
    if (next != first) problem.load.push_back(load);
    problem.peak_load = std::max(problem.peak_load, load);
    problem.blocks[ending].end = problem.section_count();
    load -= problem.blocks[ending].size;
  }
}

}  // namespace

absl::StatusOr<Problem> ReduceProblem(absl::Span<const PackingItem> items,
                                      int64_t alignment) {
  HOIST_RETURN_IF_ERROR(CheckItems(items, alignment));
  Problem problem;
  int64_t divisor = 0;
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].size == 0 || items[i].start == items[i].end) continue;
    const int64_t size = RoundUp(items[i].size, alignment);
    divisor = std::gcd(divisor, size);
    problem.blocks.push_back({.size = size});
    problem.item_of_block.push_back(static_cast<int32_t>(i));
  }
  problem.unit = std::max<int64_t>(divisor, 1);
  for (Block& block : problem.blocks) block.size /= problem.unit;
  CutIntoSections(items, problem);
  return problem;
}

}  // namespace hoist::packing
