#include "hoist/passes/simplify/tile.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace hoist {

Index IndexArithmetic::Make(Node node) {
  Index index;
  index.node_ = static_cast<int>(nodes_.size());
  nodes_.push_back(std::move(node));
  return index;
}

Index IndexArithmetic::Symbol(absl::string_view name) {
  return Make({.name = std::string(name)});
}

// Constants wrap. Only the stride of a range of one element can be that large,
// and it is never used.
Index IndexArithmetic::Add(Index a, Index b) {
  if (a.is_constant()) std::swap(a, b);
  if (b == 0) return a;
  if (a.is_constant()) {
    return static_cast<int64_t>(static_cast<uint64_t>(a.constant()) +
                                b.constant());
  }
  return Make({.kind = Node::Kind::kAdd, .left = a, .right = b});
}

Index IndexArithmetic::Multiply(Index a, Index b) {
  if (a.is_constant()) std::swap(a, b);
  if (b == 0) return 0;
  if (b == 1) return a;
  if (a.is_constant()) {
    return static_cast<int64_t>(static_cast<uint64_t>(a.constant()) *
                                b.constant());
  }
  return Make({.kind = Node::Kind::kMultiply, .left = a, .right = b});
}

int IndexArithmetic::operation_count() const {
  return static_cast<int>(std::count_if(
      nodes_.begin(), nodes_.end(),
      [](const Node& node) { return node.kind != Node::Kind::kSymbol; }));
}

std::string IndexArithmetic::ToString(Index index) const {
  if (index.is_constant()) return absl::StrCat(index.constant());
  const Node& node = NodeOf(index);
  if (node.kind == Node::Kind::kSymbol) return node.name;
  return absl::StrCat("(", ToString(node.left),
                      node.kind == Node::Kind::kAdd ? " + " : " * ",
                      ToString(node.right), ")");
}

Tile Tile::Space(absl::Span<const Index> sizes) {
  Tile tile;
  tile.dims_.reserve(sizes.size());
  tile.ranges_.reserve(sizes.size());
  for (const Index size : sizes) {
    tile.dims_.push_back({.source = tile.rank()});
    tile.ranges_.push_back({.size = size});
  }
  return tile;
}

Tile Tile::Slice(IndexArithmetic& arithmetic,
                 absl::Span<const TileRange> ranges) const {
  Tile tile = *this;
  for (int i = 0; i < rank(); ++i) {
    const TileRange& inner = ranges[i];
    if (dims_[i].source < 0) {
      tile.dims_[i].repeats = inner.size;
      continue;
    }
    TileRange& outer = tile.ranges_[dims_[i].source];
    outer.offset = arithmetic.Add(
        outer.offset, arithmetic.Multiply(outer.stride, inner.offset));
    outer.size = inner.size;
    outer.stride = arithmetic.Multiply(outer.stride, inner.stride);
  }
  return tile;
}

Tile Tile::Point(IndexArithmetic& arithmetic,
                 absl::Span<const Index> position) const {
  std::vector<TileRange> ranges;
  ranges.reserve(position.size());
  for (const Index offset : position) ranges.push_back({.offset = offset});
  return Slice(arithmetic, ranges).KeepDims({});
}

Tile Tile::Transpose(absl::Span<const int64_t> permutation) const {
  return KeepDims(permutation);
}

Tile Tile::KeepDims(absl::Span<const int64_t> kept) const {
  Tile tile;
  tile.ranges_.reserve(ranges_.size());
  tile.dims_.reserve(kept.size());
  for (const TileRange& range : ranges_) {
    tile.ranges_.push_back({.offset = range.offset});
  }
  for (const int64_t i : kept) {
    const Dim& dim = tile.dims_.emplace_back(dims_[i]);
    if (dim.source >= 0) tile.ranges_[dim.source] = ranges_[dim.source];
  }
  return tile;
}

Tile Tile::Broadcast(absl::Span<const Index> sizes,
                     absl::Span<const int64_t> mapping) const {
  Tile tile;
  tile.ranges_ = ranges_;
  tile.dims_.reserve(sizes.size());
  for (const Index size : sizes) tile.dims_.push_back({.repeats = size});
  for (int i = 0; i < rank(); ++i) tile.dims_[mapping[i]] = dims_[i];
  return tile;
}

std::optional<int> Tile::SourceOf(int dim) const {
  if (dims_[dim].source < 0) return std::nullopt;
  return dims_[dim].source;
}

TileRange Tile::RangeOf(int dim) const {
  if (dims_[dim].source < 0) return {.size = dims_[dim].repeats, .stride = 0};
  return ranges_[dims_[dim].source];
}

}  // namespace hoist
