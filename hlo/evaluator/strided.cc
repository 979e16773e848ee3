#include "hoist/hlo/evaluator/strided.h"

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/algorithm/container.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist::internal {
namespace {

template <int kWidth>
void CopyRow(const char* from, int64_t from_step, char* to, int64_t to_step,
             int64_t count) {
  if (from_step == 0 && to_step == kWidth) {
    char element[kWidth];
    std::memcpy(element, from, kWidth);
    for (int64_t i = 0; i < count; ++i)
      std::memcpy(to + i * kWidth, element, kWidth);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_step, from + i * from_step, kWidth);
  }
}

// Whether only dimensions of size 1 change places.
bool KeepsBytes(DimSpan dims, DimSpan order) {
  int64_t last = -1;
  for (const int64_t dimension : order) {
    if (dims[dimension] == 1) continue;
    if (dimension < last) return false;
    last = dimension;
  }
  return true;
}

}  // namespace

Dims RowMajorStrides(DimSpan dims) {
  Dims strides(dims.size());
  int64_t stride = absl::c_linear_search(dims, 0) ? 0 : 1;
  for (size_t i = dims.size(); i-- > 0;) {
    strides[i] = stride;
    stride *= dims[i];
  }
  return strides;
}

int64_t Product(DimSpan dims) {
  int64_t product = 1;
  for (const int64_t size : dims) product = SaturatingMultiply(product, size);
  return product;
}

Dims Pick(DimSpan values, DimSpan which) {
  Dims picked;
  for (const int64_t i : which) picked.push_back(values[i]);
  return picked;
}

Dims OtherDims(int rank, DimSpan some, DimSpan more) {
  Dims others;
  for (int64_t i = 0; i < rank; ++i) {
    if (!absl::c_linear_search(some, i) && !absl::c_linear_search(more, i)) {
      others.push_back(i);
    }
  }
  return others;
}

Dims Joined(DimSpan first, DimSpan second, DimSpan third) {
  Dims all;
  for (const DimSpan part : {first, second, third}) {
    for (const int64_t value : part) all.push_back(value);
  }
  return all;
}

int64_t OffsetOf(DimSpan index, DimSpan strides) {
  int64_t offset = 0;
  for (size_t i = 0; i < index.size(); ++i) offset += index[i] * strides[i];
  return offset;
}

bool NextIndex(DimSpan dims, Dims& index) {
  for (size_t i = dims.size(); i-- > 0;) {
    if (++index[i] < dims[i]) return true;
    index[i] = 0;
  }
  return false;
}

StridedCopy::StridedCopy(DimSpan dims, DimSpan from_strides, DimSpan to_strides,
                         int width)
    : width_(width) {
  if (absl::c_any_of(dims, [](int64_t size) { return size <= 0; })) return;
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] == 1) continue;
    const Axis axis = {dims[i], from_strides[i] * width, to_strides[i] * width};
    if (!axes_.empty() &&
        axes_.back().from_step == axis.from_step * axis.size &&
        axes_.back().to_step == axis.to_step * axis.size) {
      axes_.back() = {axes_.back().size * axis.size, axis.from_step,
                      axis.to_step};
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({1, width, width});
}

void StridedCopy::Run(const char* from, int64_t from_offset, char* to,
                      int64_t to_offset) const {
  if (axes_.empty()) return;
  RunFrom(0, from + from_offset * width_, to + to_offset * width_);
}

void StridedCopy::RunFrom(size_t axis, const char* from, char* to) const {
  const auto [size, from_step, to_step] = axes_[axis];
  if (axis + 1 < axes_.size()) {
    for (int64_t i = 0; i < size; ++i) {
      RunFrom(axis + 1, from + i * from_step, to + i * to_step);
    }
    return;
  }
  if (from_step == width_ && to_step == width_) {
    std::memcpy(to, from, size * width_);
    return;
  }
  switch (width_) {
    case 1:
      return CopyRow<1>(from, from_step, to, to_step, size);
    case 2:
      return CopyRow<2>(from, from_step, to, to_step, size);
    case 4:
      return CopyRow<4>(from, from_step, to, to_step, size);
    case 8:
      return CopyRow<8>(from, from_step, to, to_step, size);
    default:
      return CopyRow<16>(from, from_step, to, to_step, size);
  }
}

Literal ReadStrided(const Literal& source, int64_t offset, DimSpan strides,
                    Shape shape) {
  if (shape.type() != source.type()) shape = shape.WithType(source.type());
  Literal result = Literal::Uninitialized(shape);
  StridedCopy(shape.dims(), strides, RowMajorStrides(shape.dims()),
              ByteWidth(shape.type()))
      .Run(source.bytes(), offset, result.mutable_bytes(), 0);
  return result;
}

Literal Filled(const Literal& scalar, Shape shape) {
  return ReadStrided(scalar, 0, Dims(shape.rank()), shape);
}

Literal Transposed(const Literal& array, DimSpan order) {
  if (absl::c_is_sorted(order)) return array;
  const DimSpan dims = array.shape().dims();
  const Shape shape = Shape::Array(array.type(), Pick(dims, order));
  if (KeepsBytes(dims, order)) return array.WithShape(shape);
  return ReadStrided(array, 0, Pick(RowMajorStrides(dims), order), shape);
}

Literal Untransposed(const Literal& array, DimSpan order, Shape shape) {
  if (shape.type() != array.type()) shape = shape.WithType(array.type());
  if (KeepsBytes(shape.dims(), order)) return array.WithShape(shape);
  const Dims dense = RowMajorStrides(Pick(shape.dims(), order));
  Dims strides(order.size());
  for (size_t i = 0; i < order.size(); ++i) strides[order[i]] = dense[i];
  return ReadStrided(array, 0, strides, shape);
}

Literal Sliced(const Literal& array, DimSpan start, DimSpan sizes) {
  const Dims strides = RowMajorStrides(array.shape().dims());
  return ReadStrided(array, OffsetOf(start, strides), strides,
                     Shape::Array(array.type(), sizes));
}

void Paste(const Literal& part, DimSpan start, Literal& whole) {
  const DimSpan sizes = part.shape().dims();
  const Dims strides = RowMajorStrides(whole.shape().dims());
  StridedCopy(sizes, RowMajorStrides(sizes), strides, ByteWidth(whole.type()))
      .Run(part.bytes(), 0, whole.mutable_bytes(), OffsetOf(start, strides));
}

}  // namespace hoist::internal
