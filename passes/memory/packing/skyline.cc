#include "hoist/passes/memory/packing/skyline.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {
namespace {

constexpr int32_t kNoRank = std::numeric_limits<int32_t>::max();

// The blocks not yet placed, as points (begin, end) of a k-d tree in heap
// order, in which each node sums up the points that are left below it.
class WaitingBlocks {
 public:
  WaitingBlocks(const Problem& problem, absl::Span<const int32_t> order)
      : leaf_of_rank_(order.size()) {
    std::vector<Node> points;
    points.reserve(order.size());
    for (const int32_t b : order) {
      points.push_back({problem.blocks[b].begin, problem.blocks[b].end,
                        static_cast<int32_t>(points.size())});
    }
    while (first_leaf_ < points.size()) first_leaf_ *= 2;
    nodes_.resize(2 * first_leaf_);
    Build(1, points.data(), points.data() + points.size(), true);
  }

  // Removes the best block within [begin, end), and returns its rank.
  int32_t Take(int32_t begin, int32_t end) {
    int32_t best = kNoRank;
    Find(1, begin, end, best);
    if (best == kNoRank) return best;
    size_t node = leaf_of_rank_[best];
    nodes_[node] = Node();
    while ((node /= 2) > 0) SumUp(node);
    return best;
  }

 private:
  struct Node {
    int32_t latest_begin = -1;
    int32_t earliest_end = kNoRank;
    int32_t best_rank = kNoRank;
  };

  void Build(size_t node, Node* first, Node* last, bool by_begin) {
    if (first == last) return;
    if (node >= first_leaf_) {
      nodes_[node] = *first;
      leaf_of_rank_[first->best_rank] = static_cast<uint32_t>(node);
      return;
    }
    Node* middle = first + (last - first) / 2;
    std::nth_element(first, middle, last, [&](const Node& a, const Node& b) {
      return by_begin ? a.latest_begin < b.latest_begin
                      : a.earliest_end < b.earliest_end;
    });
    Build(2 * node, first, middle, !by_begin);
    Build(2 * node + 1, middle, last, !by_begin);
    SumUp(node);
  }

  void SumUp(size_t node) {
    const Node& a = nodes_[2 * node];
    const Node& b = nodes_[2 * node + 1];
    nodes_[node] = {std::max(a.latest_begin, b.latest_begin),
                    std::min(a.earliest_end, b.earliest_end),
                    std::min(a.best_rank, b.best_rank)};
  }

  void Find(size_t node, int32_t begin, int32_t end, int32_t& best) const {
    const Node& here = nodes_[node];
    if (here.best_rank >= best || here.latest_begin < begin ||
        here.earliest_end > end) {
      return;
    }
    const Node& favourite = nodes_[leaf_of_rank_[here.best_rank]];
    if (favourite.latest_begin >= begin && favourite.earliest_end <= end) {
      best = here.best_rank;
      return;
    }
    const size_t better =
        2 * node + (nodes_[2 * node].best_rank == here.best_rank ? 0 : 1);
    Find(better, begin, end, best);
    Find(better ^ 1, begin, end, best);
  }

  size_t first_leaf_ = 1;
  std::vector<Node> nodes_;
  std::vector<uint32_t> leaf_of_rank_;
};

// Level stretches of sections, each known by its first one.
class Skyline {
 public:
  struct Stretch {
    int32_t begin;
    int32_t end;
    int64_t height;
  };

  explicit Skyline(int32_t sections)
      : sections_(sections),
        end_(sections, 0),
        begin_(sections + 1, 0),
        height_(sections, 0) {
    Add({0, sections, 0});
  }

  // Removes the lowest stretch, joined with its neighbours of equal height.
  Stretch TakeLowest() {
    while (end_[queue_.top().second] == 0 ||
           height_[queue_.top().second] != queue_.top().first) {
      queue_.pop();
    }
    const auto [height, begin] = queue_.top();
    queue_.pop();
    // Ties go to the left, so there is no equal neighbour on that side.
    int32_t end = begin;
    while (end < sections_ && height_[end] == height) {
      end = std::exchange(end_[end], 0);
    }
    return {begin, end, height};
  }

  void Add(Stretch stretch) {
    if (stretch.begin == stretch.end) return;
    end_[stretch.begin] = stretch.end;
    begin_[stretch.end] = stretch.begin;
    height_[stretch.begin] = stretch.height;
    queue_.emplace(stretch.height, stretch.begin);
  }

  int64_t LowerNeighbour(Stretch stretch) const {
    int64_t height = std::numeric_limits<int64_t>::max();
    if (stretch.begin > 0) height = height_[begin_[stretch.begin]];
    if (stretch.end < sections_) {
      height = std::min(height, height_[stretch.end]);
    }
    return height;
  }

 private:
  using Entry = std::pair<int64_t, int32_t>;

  int32_t sections_;
  std::vector<int32_t> end_;    // By begin; 0 where no stretch begins.
  std::vector<int32_t> begin_;  // By end.
  std::vector<int64_t> height_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
};

}  // namespace

Solution PackOnSkyline(const Problem& problem,
                       absl::Span<const int32_t> order) {
  Solution solution{.offsets = std::vector<int64_t>(order.size())};
  WaitingBlocks waiting(problem, order);
  Skyline skyline(problem.section_count());
  for (size_t left = order.size(); left > 0;) {
    const Skyline::Stretch low = skyline.TakeLowest();
    const int32_t rank = waiting.Take(low.begin, low.end);
    if (rank == kNoRank) {
      skyline.Add({low.begin, low.end, skyline.LowerNeighbour(low)});
      continue;
    }
    const Block& block = problem.blocks[order[rank]];
    solution.offsets[order[rank]] = low.height;
    solution.height = std::max(solution.height, low.height + block.size);
    skyline.Add({low.begin, block.begin, low.height});
    skyline.Add({block.begin, block.end, low.height + block.size});
    skyline.Add({block.end, low.end, low.height});
    --left;
  }
  return solution;
}

}  // namespace hoist::packing
