// How the partitioner sees a sharding. Every mesh of a module, named or implied
// by tiles, cuts up one range of places, so an axis is just a digit of a
// place's number. Sub-axes then need no case of their own, meshes need not
// match, and nothing here takes longer for more devices.

#ifndef HOIST_PASSES_PARTITION_TILING_H_
#define HOIST_PASSES_PARTITION_TILING_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hoist/hlo/shape.h"

namespace hoist::partition {

// One digit of a device's place: place / stride % size.
struct Axis {
  bool operator==(const Axis&) const = default;

  int32_t stride = 1;
  int32_t size = 1;
};

// The most major first. None has size 1, and neighbours that make one axis
// together are joined, so that equal lists mean the same.
using AxisList = absl::InlinedVector<Axis, 2>;
using AxisSpan = absl::Span<const Axis>;

void Append(AxisList& axes, Axis axis);
void Append(AxisList& axes, AxisSpan more);

// How many pieces they make, and which of those a place holds.
int64_t CountOf(AxisSpan axes);
int64_t PieceAt(AxisSpan axes, int64_t place);
// The place that holds `piece`, and is like `place` along all other axes.
int64_t PlaceWith(AxisSpan axes, int64_t piece, int64_t place);

// Whether the axis could not split an array that `others` split already.
bool Clashes(Axis axis, AxisSpan others);
// The longest major part of `axes` that does not clash.
AxisList ClearOf(AxisSpan axes, AxisSpan others);
// The longest major part that both have.
AxisList CommonStart(AxisSpan a, AxisSpan b);
bool StartsWith(AxisSpan axes, AxisSpan start);
// What follows the first `count` pieces' worth, which must be a major part.
AxisList After(AxisSpan axes, int64_t count);
// The longest major part whose count divides `size`.
AxisList Dividing(AxisSpan axes, int64_t size);

// Which axes split each dimension of an array. Along the others it is repeated.
struct Tiling {
  bool operator==(const Tiling&) const = default;

  static Tiling Whole(Shape shape);
  bool is_whole() const;
  // Those of all dimensions, and the unreduced ones.
  AxisList AllAxes() const;

  absl::InlinedVector<AxisList, 4> dims;
  // Each device along these holds a term. By falling stride.
  AxisList unreduced;
};

// Adds an axis to a list in which order means nothing.
void Insert(AxisList& set, Axis axis);

// What each device holds. The last pieces of a dimension that the count does
// not divide end in padding, which may hold anything.
Shape PieceOf(Shape shape, const Tiling& tiling);

}  // namespace hoist::partition

#endif  // HOIST_PASSES_PARTITION_TILING_H_
