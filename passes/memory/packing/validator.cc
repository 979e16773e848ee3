#include "hoist/passes/memory/packing/validator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"

namespace hoist {

absl::Status ValidatePacking(absl::Span<const PackingItem> items,
                             absl::Span<const int64_t> offsets,
                             int64_t capacity, int64_t alignment) {
  if (offsets.size() != items.size() || alignment < 1) {
    return absl::InvalidArgumentError(
        "expected an offset for each buffer and an alignment of at least 1");
  }
  std::vector<std::tuple<int64_t, bool, size_t>> events;  // Ends sort first.
  for (size_t i = 0; i < items.size(); ++i) {
    const PackingItem& item = items[i];
    if (item.size <= 0 || item.start >= item.end) continue;
    if (offsets[i] < 0 || offsets[i] > capacity ||
        item.size > capacity - offsets[i] || offsets[i] % alignment != 0) {
      return absl::FailedPreconditionError(
          absl::StrCat("buffer ", i, " at offset ", offsets[i],
                       " is misaligned or not within ", capacity, " bytes"));
    }
    events.emplace_back(item.start, true, i);
    events.emplace_back(item.end, false, i);
  }
  std::sort(events.begin(), events.end());
  std::map<int64_t, size_t> alive;  // By the offset just past each.
  for (const auto& [time, starts, i] : events) {
    const int64_t top = offsets[i] + items[i].size;
    if (!starts) {
      alive.erase(top);
      continue;
    }
    const auto above = alive.upper_bound(offsets[i]);
    if (above != alive.end() && offsets[above->second] < top) {
      return absl::FailedPreconditionError(absl::StrCat(
          "buffers ", above->second, " and ", i, " overlap at time ", time));
    }
    alive.emplace_hint(above, top, i);
  }
  return absl::OkStatus();
}

}  // namespace hoist
