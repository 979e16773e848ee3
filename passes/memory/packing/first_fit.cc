#include "hoist/passes/memory/packing/first_fit.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {
namespace {

struct Range {
  int64_t low;
  int64_t high;
};
using Ranges = std::vector<Range>;  // Sorted, and none touching.

// Bounds the work for one block. A longer list gives up its narrowest gap.
constexpr size_t kMaxRanges = 128;

void CloseNarrowestGap(Ranges& ranges) {
  const auto gap = [&](size_t i) { return ranges[i + 1].low - ranges[i].high; };
  size_t narrowest = 0;
  for (size_t i = 1; i + 1 < ranges.size(); ++i) {
    if (gap(i) < gap(narrowest)) narrowest = i;
  }
  ranges[narrowest + 1].low = ranges[narrowest].low;
  ranges.erase(ranges.begin() + static_cast<ptrdiff_t>(narrowest));
}

void Insert(Ranges& ranges, Range range) {
  const auto first =
      std::partition_point(ranges.begin(), ranges.end(),
                           [&](const Range& r) { return r.high < range.low; });
  auto last = first;
  while (last != ranges.end() && last->low <= range.high) ++last;
  if (first == last) {
    ranges.insert(first, range);
    if (ranges.size() > kMaxRanges) CloseNarrowestGap(ranges);
    return;
  }
  *first = {std::min(first->low, range.low),
            std::max((last - 1)->high, range.high)};
  ranges.erase(first + 1, last);
}

class TakenSpace {
 public:
  explicit TakenSpace(int32_t sections) {
    while (leaves_ < sections) leaves_ *= 2;
    throughout_.resize(leaves_);
    somewhere_.resize(2 * static_cast<size_t>(leaves_));
  }

  int64_t Place(const Block& block) {
    inside_.clear();
    straddled_.clear();
    Split(1, 0, leaves_, block);
    const int64_t offset = LowestGap(block.size);
    const Range range = {offset, offset + block.size};
    for (const int32_t node : inside_) {
      Insert(somewhere_[node], range);
      if (node < leaves_) Insert(throughout_[node], range);
    }
    for (const int32_t node : straddled_) Insert(somewhere_[node], range);
    return offset;
  }

 private:
  struct Cursor {
    const Range* next;
    const Range* end;
  };

  void Split(int32_t node, int32_t begin, int32_t end, const Block& block) {
    if (block.begin <= begin && end <= block.end) {
      inside_.push_back(node);
      return;
    }
    straddled_.push_back(node);
    const int32_t middle = begin + (end - begin) / 2;
    if (block.begin < middle) Split(2 * node, begin, middle, block);
    if (block.end > middle) Split(2 * node + 1, middle, end, block);
  }

  void Watch(const Ranges& ranges) {
    if (ranges.empty()) return;
    cursors_.push_back({ranges.data(), ranges.data() + ranges.size()});
  }

  int64_t LowestGap(int64_t size) {
    cursors_.clear();
    for (const int32_t node : straddled_) Watch(throughout_[node]);
    for (const int32_t node : inside_) Watch(somewhere_[node]);
    int64_t offset = 0;
    for (int64_t before = -1; before != offset;) {
      before = offset;
      for (Cursor& c : cursors_) {
        for (; c.next != c.end && c.next->low < offset + size; ++c.next) {
          offset = std::max(offset, c.next->high);
        }
      }
    }
    return offset;
  }

  int32_t leaves_ = 1;
  // By node: what is taken for all of its time, and for any of it. Neither
  // repeats what an ancestor has throughout.
  std::vector<Ranges> throughout_;
  std::vector<Ranges> somewhere_;
  std::vector<int32_t> inside_;
  std::vector<int32_t> straddled_;
  std::vector<Cursor> cursors_;
};

}  // namespace

Solution PackFirstFit(const Problem& problem, absl::Span<const int32_t> order) {
  Solution solution{.offsets = std::vector<int64_t>(order.size())};
  TakenSpace space(problem.section_count());
  for (const int32_t b : order) {
    const Block& block = problem.blocks[b];
    solution.offsets[b] = space.Place(block);
    solution.height =
        std::max(solution.height, solution.offsets[b] + block.size);
  }
  return solution;
}

}  // namespace hoist::packing
