// Ops that only move elements.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

Dims MajorToMinor(Shape shape) {
  const DimSpan order = shape.minor_to_major();
  return Dims(order.rbegin(), order.rend());
}

// Regroups the bits of elements narrower than a byte, lowest first.
Literal Repacked(const Literal& array, Shape shape) {
  const int from_bits = BitWidth(array.type());
  const int to_bits = BitWidth(shape.type());
  const int from_width = ByteWidth(array.type());
  const int to_width = ByteWidth(shape.type());
  Literal result = Literal::Zeros(shape);
  char* out = result.mutable_bytes();
  for (int64_t bit = 0; bit < shape.element_count() * to_bits; ++bit) {
    const int from = bit % from_bits;
    const int to = bit % to_bits;
    const char byte = array.bytes()[bit / from_bits * from_width + from / 8];
    out[bit / to_bits * to_width + to / 8] |= ((byte >> (from % 8)) & 1)
                                              << (to % 8);
  }
  if (to_bits < 8 && IsSignedInteger(shape.type())) {
    for (int64_t i = 0; i < shape.element_count(); ++i) {
      out[i] = static_cast<char>(WrapInteger(shape.type(), out[i]));
    }
  }
  return result;
}

// The same bits in row-major order, or the first of them, as another array.
absl::StatusOr<Literal> Reinterpreted(const Literal& array, Shape shape) {
  const auto bits_of = [](ElementType type) {
    return type == ElementType::kPred ? 8 : BitWidth(type);
  };
  const int from_bits = bits_of(array.type());
  const int to_bits = bits_of(shape.type());
  if (array.element_count() * from_bits < shape.element_count() * to_bits) {
    return absl::UnimplementedError(
        "it has no value, since the result is larger than the operand");
  }
  if (array.type() == shape.type()) return array.WithShape(shape);
  if (shape.type() == ElementType::kPred) {
    HOIST_ASSIGN_OR_RETURN(
        const Literal bytes,
        Reinterpreted(array, shape.WithType(ElementType::kU8)));
    return Converted(bytes, ElementType::kPred);
  }
  if (from_bits >= 8 && to_bits >= 8) return array.WithShape(shape);
  return Repacked(array.type() == ElementType::kPred
                      ? Converted(array, ElementType::kU8)
                      : array,
                  shape);
}

}  // namespace

Literal Iota(const KernelCall& call) {
  const int64_t dimension = call.attributes().integer(Attr::kIotaDimension);
  if (call.shape.element_count() == 0 || call.shape.rank() == 0) {
    return Literal::Zeros(call.shape);
  }
  const int64_t size = call.shape.dim(dimension);
  Literal line =
      Literal::Uninitialized(Shape::Array(ElementType::kS64, {size}));
  int64_t* values = line.mutable_data<int64_t>();
  std::iota(values, values + size, 0);
  Dims strides(call.shape.rank());
  strides[dimension] = 1;
  return ReadStrided(Converted(line, call.shape.type()), 0, strides,
                     call.shape);
}

Literal Broadcast(const KernelCall& call) {
  const DimSpan dims = call.operands[0].shape().dims();
  const Dims dense = RowMajorStrides(dims);
  Dims strides(call.shape.rank());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != 1) strides[call.instr.dimensions()[i]] += dense[i];
  }
  return ReadStrided(call.operands[0], 0, strides, call.shape);
}

Literal Slice(const KernelCall& call) {
  const std::vector<SliceDim> slice = SliceOf(call.attributes());
  Dims strides = RowMajorStrides(call.operands[0].shape().dims());
  int64_t offset = 0;
  for (size_t i = 0; i < slice.size(); ++i) {
    offset += slice[i].start * strides[i];
    if (call.shape.dim(i) > 1) strides[i] *= slice[i].stride;
  }
  return ReadStrided(call.operands[0], offset, strides, call.shape);
}

Literal Reverse(const KernelCall& call) {
  Dims strides = RowMajorStrides(call.shape.dims());
  int64_t offset = 0;
  for (const int64_t dimension : call.instr.dimensions()) {
    offset += (call.shape.dim(dimension) - 1) * strides[dimension];
    strides[dimension] = -strides[dimension];
  }
  return ReadStrided(call.operands[0], offset, strides, call.shape);
}

Literal Pad(const KernelCall& call) {
  const ElementType type = call.shape.type();
  const Literal source = Converted(call.operands[0], type);
  Literal result = Filled(Converted(call.operands[1], type), call.shape);
  const std::vector<PadDim> padding = PaddingOf(call.attributes());
  const Dims from_strides = RowMajorStrides(source.shape().dims());
  Dims to_strides = RowMajorStrides(call.shape.dims());
  Dims sizes(padding.size());
  int64_t from = 0;
  int64_t to = 0;
  for (size_t i = 0; i < padding.size(); ++i) {
    // Element j lands at low + j * step; negative padding cuts some off.
    const int64_t low = padding[i].low;
    const int64_t step = SaturatingAdd(padding[i].interior, 1);
    const int64_t first = low < 0 ? -(low + 1) / step + 1 : 0;
    if (first >= source.shape().dim(i)) return result;
    const int64_t place = low + first * step;
    if (place >= call.shape.dim(i)) return result;
    sizes[i] = std::min(source.shape().dim(i) - first,
                        CeilDivide(call.shape.dim(i) - place, step));
    from += first * from_strides[i];
    to += place * to_strides[i];
    if (sizes[i] > 1) to_strides[i] *= step;
  }
  StridedCopy(sizes, from_strides, to_strides, ByteWidth(type))
      .Run(source.bytes(), from, result.mutable_bytes(), to);
  return result;
}

Dims ClampedStart(absl::Span<const Literal> indices, DimSpan dims,
                  DimSpan sizes) {
  // The older form has all indices in one vector.
  const bool is_vector = indices.size() == 1 && indices[0].shape().rank() == 1;
  Dims start(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t index =
        is_vector ? IndexAt(indices[0], i) : IndexAt(indices[i], 0);
    start[i] = std::max<int64_t>(0, std::min(index, dims[i] - sizes[i]));
  }
  return start;
}

Literal DynamicSlice(const KernelCall& call) {
  const DimSpan dims = call.operands[0].shape().dims();
  const Dims start =
      ClampedStart(call.operands.subspan(1), dims, call.shape.dims());
  const Dims strides = RowMajorStrides(dims);
  return ReadStrided(call.operands[0], OffsetOf(start, strides), strides,
                     call.shape);
}

Literal DynamicUpdateSlice(const KernelCall& call) {
  // In place if nothing else holds the operand.
  Literal result = std::move(call.operands[0]);
  if (result.type() != call.shape.type())
    result = Converted(result, call.shape.type());
  const Literal update = Converted(call.operands[1], result.type());
  Paste(update,
        ClampedStart(call.operands.subspan(2), result.shape().dims(),
                     update.shape().dims()),
        result);
  return result;
}

Literal Concatenated(absl::Span<const Literal> parts, int64_t dimension,
                     ElementType type) {
  Dims dims = Joined(parts[0].shape().dims(), {});
  dims[dimension] = 0;
  for (const Literal& part : parts)
    dims[dimension] += part.shape().dim(dimension);
  Literal result = Literal::Uninitialized(Shape::Array(type, dims));
  Dims start(dims.size());
  for (const Literal& part : parts) {
    Paste(Converted(part, type), start, result);
    start[dimension] += part.shape().dim(dimension);
  }
  return result;
}

// Tiles are left out of it: a bitcast that is right under tiling moves the same
// elements as it would between the untiled layouts.
absl::StatusOr<Literal> Bitcast(const KernelCall& call) {
  const Shape from = call.instr.operand(0).shape();
  if (!from.is_array() || !call.shape.is_array()) return call.operands[0];
  HOIST_ASSIGN_OR_RETURN(
      const Literal bytes,
      Reinterpreted(Transposed(call.operands[0], MajorToMinor(from)),
                    call.shape));
  return Untransposed(bytes, MajorToMinor(call.instr.shape()), call.shape);
}

absl::StatusOr<Literal> BitcastConvert(const KernelCall& call) {
  return Reinterpreted(call.operands[0], call.shape);
}

}  // namespace hoist::internal
