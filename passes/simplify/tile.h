// Tile algebra. A Tile is a view of an array, with an offset, a size and a
// stride for each of the array's dimensions, each of them constant or symbolic.
// A view of a view is again one Tile on the original array.

#ifndef HOIST_PASSES_SIMPLIFY_TILE_H_
#define HOIST_PASSES_SIMPLIFY_TILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace hoist {

// A constant, or a node of an IndexArithmetic.
class Index {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): a number is an index.
  Index(int64_t constant = 0) : constant_(constant) {}

  bool is_constant() const { return node_ < 0; }
  int64_t constant() const { return constant_; }
  int node() const { return node_; }
  bool operator==(const Index&) const = default;

 private:
  friend class IndexArithmetic;

  int64_t constant_;
  int node_ = -1;
};

// The symbols of some tiles, and the sums and products made of them. Constants
// are folded, and no node is made for adding 0 or multiplying by 0 or 1.
class IndexArithmetic {
 public:
  struct Node {
    enum class Kind : uint8_t { kSymbol, kAdd, kMultiply };
    Kind kind = Kind::kSymbol;
    Index left;
    Index right;  // A constant operand is this one.
    std::string name;
  };

  Index Symbol(absl::string_view name = "");
  Index Add(Index a, Index b);
  Index Multiply(Index a, Index b);

  const Node& NodeOf(Index symbolic) const { return nodes_[symbolic.node()]; }
  // Sums and products made so far.
  int operation_count() const;
  // Such as "(j + (a * k))".
  std::string ToString(Index index) const;

 private:
  Index Make(Node node);

  std::vector<Node> nodes_;
};

// Positions offset, offset + stride, ..., `size` of them. A stride of 0 repeats
// one element.
struct TileRange {
  Index offset = 0;
  Index size = 1;
  Index stride = 1;
  bool operator==(const TileRange&) const = default;
};

// Functions that take a list want one entry for each dimension of the view,
// unless they say otherwise. Nothing is checked against the sizes.
class Tile {
 public:
  // The whole of an array of these sizes.
  static Tile Space(absl::Span<const Index> sizes);

  // A tile of this tile: offset o1 + s1 * o2, stride s1 * s2.
  Tile Slice(IndexArithmetic& arithmetic,
             absl::Span<const TileRange> ranges) const;
  // One element: a view without dimensions.
  Tile Point(IndexArithmetic& arithmetic,
             absl::Span<const Index> position) const;
  // Dimension i of the result is dimension permutation[i] of this view.
  Tile Transpose(absl::Span<const int64_t> permutation) const;
  // Keeps the listed dimensions; the others stay at their first position.
  Tile KeepDims(absl::Span<const int64_t> kept) const;
  // Dimension i becomes dimension mapping[i] of a view of these sizes, along
  // whose other dimensions the elements repeat.
  Tile Broadcast(absl::Span<const Index> sizes,
                 absl::Span<const int64_t> mapping) const;

  int rank() const { return static_cast<int>(dims_.size()); }
  // The array's dimension that a dimension of the view walks; none if it only
  // repeats.
  std::optional<int> SourceOf(int dim) const;
  // In the array's positions.
  TileRange RangeOf(int dim) const;
  // For each dimension of the array; a dropped one has size 1.
  absl::Span<const TileRange> source_ranges() const { return ranges_; }

 private:
  struct Dim {
    int source = -1;
    Index repeats = 1;  // Its size, if it has no source.
  };

  std::vector<TileRange> ranges_;
  std::vector<Dim> dims_;
};

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_TILE_H_
