#include "hoist/cost_model/tiling.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist {
namespace {

// A vector register is 8 rows of 128 words, each of 32 bits.
constexpr int64_t kRows = 8;
constexpr int64_t kLanes = 128;

// How many elements share a word. Narrower types than a byte take a byte.
int64_t Packing(ElementType type) { return std::max(1, 4 / ByteWidth(type)); }

int64_t PowerOfTwoWithin(int64_t size, int64_t low, int64_t high) {
  return static_cast<int64_t>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp(size, low, high))));
}

int64_t VectorTile(Shape array) {
  return PowerOfTwoWithin(array.element_count(), kLanes * Packing(array.type()),
                          kRows * kLanes);
}

int64_t TileRows(Shape array, absl::Span<const int64_t> minor_to_major) {
  return PowerOfTwoWithin(array.dim(minor_to_major[1]), Packing(array.type()),
                          kRows);
}

bool NeedsTiles(Shape leaf) {
  if (!leaf.is_array() || !leaf.layout().tiles.empty()) return false;
  const int64_t space = leaf.memory_space();
  return space == kDefaultMemorySpace || space == kVectorMemorySpace ||
         space == kHostMemorySpace;
}

Shape TileArray(Shape array) {
  Layout layout = array.layout();
  const int64_t packing = Packing(array.type());
  if (array.rank() >= 2) {
    layout.tiles.push_back({TileRows(array, layout.minor_to_major), kLanes});
  } else {
    layout.tiles.push_back({VectorTile(array)});
    if (array.rank() == 1 && packing > 1) layout.tiles.push_back({kLanes});
  }
  if (array.rank() >= 1 && packing > 1) layout.tiles.push_back({packing, 1});
  return array.WithLayout(layout);
}

}  // namespace

Shape WithTpuTiles(Shape shape) {
  if (!shape.is_tuple()) return NeedsTiles(shape) ? TileArray(shape) : shape;
  std::vector<Shape> leaves = shape.Leaves();
  for (Shape& leaf : leaves) leaf = WithTpuTiles(leaf);
  return shape.WithLeaves(leaves);
}

int64_t TpuBytesInOrder(Shape array, absl::Span<const int64_t> minor_to_major) {
  int64_t elements = 1;
  if (array.rank() < 2) {
    elements = RoundUp(array.element_count(), VectorTile(array));
  } else {
    for (int i = 0; i < array.rank(); ++i) {
      int64_t size = array.dim(minor_to_major[i]);
      if (size == kUnboundedSize) size = 1;
      if (i == 0) size = RoundUp(size, kLanes);
      if (i == 1) size = RoundUp(size, TileRows(array, minor_to_major));
      elements = SaturatingMultiply(elements, size);
    }
  }
  const int64_t bits = array.layout().element_size_in_bits;
  return bits > 0 ? SaturatingMultiply(elements, bits) / 8
                  : SaturatingMultiply(elements, ByteWidth(array.type()));
}

int64_t BytesOnChip(Shape shape, const Chip& chip) {
  if (shape.is_tuple()) {
    int64_t bytes = 0;
    for (Shape element : shape.elements()) {
      bytes = SaturatingAdd(bytes, BytesOnChip(element, chip));
    }
    return bytes;
  }
  return chip.tiled && NeedsTiles(shape)
             ? TpuBytesInOrder(shape, shape.minor_to_major())
             : PaddedByteSize(shape);
}

}  // namespace hoist
