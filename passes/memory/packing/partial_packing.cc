#include "hoist/passes/memory/packing/partial_packing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {
namespace {

// What sorting and choosing cost for each open block.
constexpr int64_t kStepsPerBlock = 20;

bool Meet(const Block& a, const Block& b) {
  return a.begin < b.end && b.begin < a.end;
}

bool SameLife(const Block& a, const Block& b) {
  return a.begin == b.begin && a.end == b.end;
}

}  // namespace

PartialPacking::PartialPacking(const Problem& problem, int64_t capacity,
                               int64_t& steps)
    : blocks_(problem.blocks),
      capacity_(capacity),
      steps_(steps),
      by_begin_(blocks_.size()),
      ground_(blocks_.size()),
      least_(blocks_.size()),
      placed_(blocks_.size()),
      level_(problem.load.size()),
      load_(problem.load.size()) {
  std::iota(by_begin_.begin(), by_begin_.end(), 0);
  std::stable_sort(by_begin_.begin(), by_begin_.end(),
                   [&](int32_t a, int32_t b) {
                     return blocks_[a].begin < blocks_[b].begin;
                   });
}

std::vector<PartialPacking::Part> PartialPacking::Split(Part part) const {
  std::vector<Part> parts;
  int32_t reach = 0;
  for (int32_t i = part.first; i < part.last; ++i) {
    if (placed_[by_begin_[i]] != 0) continue;
    const Block& block = blocks_[by_begin_[i]];
    if (block.begin >= reach) parts.push_back({i, i});
    parts.back().last = i + 1;
    reach = std::max(reach, block.end);
  }
  return parts;
}

bool PartialPacking::Examine(Part part) {
  open_.clear();
  end_ = 0;
  for (int32_t i = part.first; i < part.last; ++i) {
    const int32_t b = by_begin_[i];
    if (placed_[b] != 0) continue;
    if (open_.empty()) begin_ = blocks_[b].begin;
    end_ = std::max(end_, blocks_[b].end);
    open_.push_back(b);
  }
  steps_ -= kStepsPerBlock * std::ssize(open_) + (part.last - part.first);
  culprits_.clear();
  for (const int32_t b : open_) {
    if (!is_supported(b) && !FindSupport(b)) return false;
  }
  std::sort(open_.begin(), open_.end(), [&](int32_t a, int32_t b) {
    return std::pair(least_[a], a) > std::pair(least_[b], b);
  });
  return SectionsFit();
}

// A block that may not lie on its ground must lie on an open block. If none can
// reach into the space that it was denied, it could drop back there, and that
// has been ruled out.
bool PartialPacking::FindSupport(int32_t b) {
  const Block& block = blocks_[b];
  int64_t lowest_bottom = std::numeric_limits<int64_t>::max();
  int64_t lowest_top = lowest_bottom;
  for (const int32_t other : open_) {
    if (blocks_[other].begin >= block.end) break;
    if (other == b || blocks_[other].end <= block.begin) continue;
    lowest_bottom = std::min(lowest_bottom, least_[other]);
    lowest_top = std::min(lowest_top, least_[other] + blocks_[other].size);
  }
  steps_ -= std::ssize(open_);
  if (lowest_bottom >= ground_[b] + block.size) return false;
  if (lowest_top > least_[b]) Set(least_[b], lowest_top);
  return least_[b] <= capacity_;
}

// In each section and for each offset, the blocks that must lie at or above
// that offset have to fit there.
bool PartialPacking::SectionsFit() {
  std::fill(load_.begin() + begin_, load_.begin() + end_, 0);
  for (size_t i = 0; i < open_.size(); ++i) {
    const Block block = blocks_[open_[i]];
    const int64_t least = least_[open_[i]];
    const int64_t room = capacity_ - least;
    steps_ -= block.end - block.begin;
    for (int32_t s = block.begin; s < block.end; ++s) {
      level_[s] = least;
      load_[s] += block.size;
      if (load_[s] <= room) continue;
      for (size_t j = 0; j <= i; ++j) {
        if (Meet(blocks_[open_[j]], {s, s + 1})) culprits_.push_back(open_[j]);
      }
      return false;
    }
  }
  return true;
}

int PartialPacking::Snugness(int32_t b) const {
  const Block& block = blocks_[b];
  const auto against = [&](int32_t s) {
    if (s < begin_ || s >= end_) return 1;
    if (level_[s] == least_[b]) return 0;
    return level_[s] == least_[b] + block.size ? 2 : 1;
  };
  return against(block.begin - 1) + against(block.end);
}

void PartialPacking::Place(int32_t b) {
  const Block& block = blocks_[b];
  const int64_t top = least_[b] + block.size;
  Set(placed_[b], 1);
  for (const int32_t other : open_) {
    if (other == b || !Meet(block, blocks_[other]) || ground_[other] >= top) {
      continue;
    }
    // Two blocks of one life could swap places, so one that was ruled out here
    // is ruled out just on top too.
    const bool swaps = !is_supported(other) && SameLife(block, blocks_[other]);
    const int64_t least = swaps ? top + 1 : top;
    Set(ground_[other], top);
    if (least_[other] < least) Set(least_[other], least);
  }
}

void PartialPacking::RuleOut(Part part, int32_t b) {
  for (int32_t i = part.first; i < part.last; ++i) {
    const int32_t twin = by_begin_[i];
    if (placed_[twin] == 0 && SameLife(blocks_[twin], blocks_[b]) &&
        blocks_[twin].size == blocks_[b].size && is_supported(twin)) {
      Set(least_[twin], ground_[twin] + 1);
    }
  }
}

void PartialPacking::Set(int64_t& cell, int64_t value) {
  trail_.emplace_back(&cell, cell);
  cell = value;
}

void PartialPacking::UndoTo(size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    *trail_.back().first = trail_.back().second;
  }
}

Solution PartialPacking::ToSolution() const {
  Solution solution{.offsets = least_};
  for (size_t b = 0; b < blocks_.size(); ++b) {
    solution.height = std::max(solution.height, least_[b] + blocks_[b].size);
  }
  return solution;
}

}  // namespace hoist::packing
