// Internal: the state of the exact search. Some blocks are down, the others
// must lie above them, and what follows from that can be worked out and undone.

#ifndef HOIST_PARTIAL_PACKING_H_
#define HOIST_PARTIAL_PACKING_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {

class PartialPacking {
 public:
  // Those still unplaced of a run of the blocks, in order of their beginnings.
  struct Part {
    int32_t first = 0;
    int32_t last = 0;
  };

  // Work is counted off `steps`.
  PartialPacking(const Problem& problem, int64_t capacity, int64_t& steps);

  Part whole() const { return {0, static_cast<int32_t>(blocks_.size())}; }
  // Parts that share no section, and so can be solved apart.
  std::vector<Part> Split(Part part) const;

  // Makes `part` the one that the members below speak of, and raises the least
  // offsets of its blocks as far as can be shown. False if it cannot fit.
  bool Examine(Part part);
  // The unplaced blocks, the highest least offset first.
  const std::vector<int32_t>& open() const { return open_; }
  // After a failed Examine: those that would not fit together.
  const std::vector<int32_t>& culprits() const { return culprits_; }

  int64_t least_offset(int32_t b) const { return least_[b]; }
  // Whether the block could be put down at its least offset.
  bool is_supported(int32_t b) const { return least_[b] == ground_[b]; }
  bool spans_part(int32_t b) const {
    return blocks_[b].begin == begin_ && blocks_[b].end == end_;
  }
  // From 0 to 4: how many of its ends would meet a step in the skyline, and how
  // many of those its top would be level with.
  int Snugness(int32_t b) const;

  // For a supported block that none of its neighbours could lie under.
  void Place(int32_t b);
  // Notes that neither `b` nor any twin of it can lie at its least offset.
  void RuleOut(Part part, int32_t b);

  size_t Mark() const { return trail_.size(); }
  void UndoTo(size_t mark);

  // Once every block is placed.
  Solution ToSolution() const;

 private:
  void Set(int64_t& cell, int64_t value);
  bool FindSupport(int32_t b);
  bool SectionsFit();

  const std::vector<Block>& blocks_;
  const int64_t capacity_;
  int64_t& steps_;
  std::vector<int32_t> by_begin_;

  // By block. The ground is the highest top of a placed block beside it.
  std::vector<int64_t> ground_;
  std::vector<int64_t> least_;
  std::vector<int64_t> placed_;
  std::vector<std::pair<int64_t*, int64_t>> trail_;

  // Of the part last examined.
  std::vector<int32_t> open_;
  std::vector<int32_t> culprits_;
  int32_t begin_ = 0;
  int32_t end_ = 0;
  // By section: the least offset of any open block, and the sum of their sizes.
  std::vector<int64_t> level_;
  std::vector<int64_t> load_;
};

}  // namespace hoist::packing

#endif  // HOIST_PARTIAL_PACKING_H_
