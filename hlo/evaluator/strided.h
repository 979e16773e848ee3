// Internal. One strided copy, of which all data movement is made.

#ifndef HOIST_HLO_EVALUATOR_STRIDED_H_
#define HOIST_HLO_EVALUATOR_STRIDED_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

using Dims = absl::InlinedVector<int64_t, 6>;
using DimSpan = absl::Span<const int64_t>;

// In elements. All zero for an array without elements.
Dims RowMajorStrides(DimSpan dims);
int64_t Product(DimSpan dims);
// values[which[0]], values[which[1]], ...
Dims Pick(DimSpan values, DimSpan which);
// The dimensions below `rank` that neither list names, ascending.
Dims OtherDims(int rank, DimSpan some, DimSpan more = {});
Dims Joined(DimSpan first, DimSpan second, DimSpan third = {});
int64_t OffsetOf(DimSpan index, DimSpan strides);
// Steps in row-major order. After the last index, returns false and zeros.
bool NextIndex(DimSpan dims, Dims& index);

// Copies a box of elements between two arrays. Planned once, it may run often.
class StridedCopy {
 public:
  StridedCopy(DimSpan dims, DimSpan from_strides, DimSpan to_strides,
              int width);

  // The offsets, in elements, are those of the box's first corner.
  void Run(const char* from, int64_t from_offset, char* to,
           int64_t to_offset) const;

 private:
  struct Axis {
    int64_t size;
    int64_t from_step;  // In bytes.
    int64_t to_step;
  };

  void RunFrom(size_t axis, const char* from, char* to) const;

  absl::InlinedVector<Axis, 6> axes_;  // Empty if there is nothing to copy.
  int width_;
};

// An array of `shape` whose element at index i is source[offset + i . strides].
Literal ReadStrided(const Literal& source, int64_t offset, DimSpan strides,
                    Shape shape);
Literal Filled(const Literal& scalar, Shape shape);
// Dimension i of the result is dimension order[i] of the array.
Literal Transposed(const Literal& array, DimSpan order);
// Undoes Transposed(..., order); only the bytes of `array` count.
Literal Untransposed(const Literal& array, DimSpan order, Shape shape);
Literal Sliced(const Literal& array, DimSpan start, DimSpan sizes);
// Writes all of `part` into `whole`, from `start` on.
void Paste(const Literal& part, DimSpan start, Literal& whole);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_STRIDED_H_
