// Gather and scatter, which walk the same windows in opposite directions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// The index vectors of a gather or scatter, as corners of operand windows.
class WindowStarts {
 public:
  WindowStarts(const KernelCall& call, const Literal& indices, Attr index_map,
               Attr operand_batching, Attr indices_batching)
      : values_(IndicesOf(indices)),
        index_map_(call.ints(index_map)),
        operand_batching_(call.ints(operand_batching)),
        start_(call.operands[0].shape().rank()) {
    const int64_t vector_dim = call.attributes().integer(Attr::kIndexVectorDim);
    const Shape shape = indices.shape();
    const Dims strides = RowMajorStrides(shape.dims());
    const Dims batch = OtherDims(shape.rank(), {vector_dim});
    batch_sizes_ = Pick(shape.dims(), batch);
    batch_strides_ = Pick(strides, batch);
    vector_stride_ = vector_dim < shape.rank() ? strides[vector_dim] : 0;
    for (const int64_t dimension : call.ints(indices_batching)) {
      batching_.push_back(dimension > vector_dim ? dimension - 1 : dimension);
    }
  }

  DimSpan batch_sizes() const { return batch_sizes_; }

  // Not clamped. Good until the next call.
  DimSpan At(DimSpan batch_index) {
    const int64_t first = OffsetOf(batch_index, batch_strides_);
    for (size_t i = 0; i < index_map_.size(); ++i) {
      start_[index_map_[i]] = values_[first + i * vector_stride_];
    }
    for (size_t i = 0; i < batching_.size(); ++i) {
      start_[operand_batching_[i]] = batch_index[batching_[i]];
    }
    return start_;
  }

 private:
  std::vector<int64_t> values_;
  DimSpan index_map_;
  DimSpan operand_batching_;
  Dims start_;
  Dims batch_sizes_;
  Dims batch_strides_;
  Dims batching_;
  int64_t vector_stride_ = 0;
};

// Combines one window of updates at a time into the results.
class WindowUpdater {
 public:
  WindowUpdater(ScalarFunction& combine, std::vector<Literal>& results,
                const std::vector<Literal>& updates, DimSpan window,
                DimSpan strides)
      : combine_(combine), updates_(updates), size_(Product(window)) {
    const Dims dense = RowMajorStrides(window);
    for (Literal& result : results) {
      const int width = ByteWidth(result.type());
      results_.push_back(result.mutable_bytes());
      reads_.emplace_back(window, strides, dense, width);
      writes_.emplace_back(window, dense, strides, width);
      scratch_.push_back(
          Literal::Uninitialized(Shape::Array(result.type(), {size_})));
      out_.push_back(scratch_.back().mutable_bytes());
      in_.push_back(out_.back());
    }
    in_.resize(2 * results.size());
  }

  void Update(int64_t offset, int64_t window_number) {
    const size_t count = results_.size();
    for (size_t i = 0; i < count; ++i) {
      reads_[i].Run(results_[i], offset, out_[i], 0);
      in_[count + i] = updates_[i].bytes() +
                       window_number * size_ * ByteWidth(updates_[i].type());
    }
    combine_.Apply(in_.data(), out_.data(), size_);
    for (size_t i = 0; i < count; ++i)
      writes_[i].Run(out_[i], 0, results_[i], offset);
  }

 private:
  ScalarFunction& combine_;
  const std::vector<Literal>& updates_;
  int64_t size_;
  std::vector<char*> results_;
  std::vector<StridedCopy> reads_;
  std::vector<StridedCopy> writes_;
  std::vector<Literal> scratch_;
  std::vector<const char*> in_;
  std::vector<char*> out_;
};

}  // namespace

Literal Gather(const KernelCall& call) {
  const Literal source = Converted(call.operands[0], call.shape.type());
  if (call.shape.element_count() == 0 || source.element_count() == 0) {
    return Literal::Zeros(call.shape);
  }
  WindowStarts starts(call, call.operands[1], Attr::kStartIndexMap,
                      Attr::kOperandBatchingDims,
                      Attr::kStartIndicesBatchingDims);
  const DimSpan dims = source.shape().dims();
  const DimSpan offset_dims = call.ints(Attr::kOffsetDims);
  const Dims kept = OtherDims(dims.size(), call.ints(Attr::kCollapsedSliceDims),
                              call.ints(Attr::kOperandBatchingDims));
  const Dims window = Pick(call.shape.dims(), offset_dims);
  Dims last_start(dims.size());
  for (size_t i = 0; i < dims.size(); ++i) last_start[i] = dims[i] - 1;
  for (size_t i = 0; i < kept.size(); ++i)
    last_start[kept[i]] = dims[kept[i]] - window[i];

  const Dims from_strides = RowMajorStrides(dims);
  const Dims to_strides = RowMajorStrides(call.shape.dims());
  const Dims batch_strides =
      Pick(to_strides, OtherDims(call.shape.rank(), offset_dims));
  const StridedCopy copy(window, Pick(from_strides, kept),
                         Pick(to_strides, offset_dims),
                         ByteWidth(source.type()));
  Literal result = Literal::Uninitialized(call.shape);
  char* out = result.mutable_bytes();
  Dims batch(batch_strides.size());
  do {
    const DimSpan start = starts.At(batch);
    int64_t from = 0;
    for (size_t i = 0; i < dims.size(); ++i) {
      from += std::clamp<int64_t>(start[i], 0, last_start[i]) * from_strides[i];
    }
    copy.Run(source.bytes(), from, out, OffsetOf(batch, batch_strides));
  } while (NextIndex(starts.batch_sizes(), batch));
  return result;
}

// Windows apply in row-major order of their indices. One that does not fit
// whole is skipped whole.
absl::StatusOr<Literal> Scatter(const KernelCall& call) {
  ScalarFunction& combine = call.callees.FunctionOf(call.instr.callee(), true);
  HOIST_RETURN_IF_ERROR(combine.status());
  const size_t count = call.operands.size() / 2;
  WindowStarts starts(call, call.operands[count],
                      Attr::kScatterDimsToOperandDims, Attr::kInputBatchingDims,
                      Attr::kScatterIndicesBatchingDims);
  const Shape update_shape = call.operands[count + 1].shape();
  const DimSpan dims = call.operands[0].shape().dims();
  const DimSpan window_dims = call.ints(Attr::kUpdateWindowDims);
  const Dims order =
      Joined(OtherDims(update_shape.rank(), window_dims), window_dims);
  std::vector<Literal> results;
  std::vector<Literal> updates;
  for (size_t i = 0; i < count; ++i) {
    results.push_back(
        Converted(std::exchange(call.operands[i], {}), combine.inputs()[i]));
    updates.push_back(Transposed(
        Converted(call.operands[count + 1 + i], combine.inputs()[count + i]),
        order));
  }
  if (update_shape.element_count() == 0)
    return OneOrTuple(std::move(results), call.shape);

  const Dims kept = OtherDims(dims.size(), call.ints(Attr::kInsertedWindowDims),
                              call.ints(Attr::kInputBatchingDims));
  Dims window(dims.size(), 1);
  for (size_t i = 0; i < kept.size(); ++i)
    window[kept[i]] = update_shape.dim(window_dims[i]);
  const Dims strides = RowMajorStrides(dims);
  WindowUpdater updater(combine, results, updates, window, strides);
  Dims batch(starts.batch_sizes().size());
  int64_t number = 0;
  do {
    const DimSpan start = starts.At(batch);
    bool fits = true;
    for (size_t i = 0; i < dims.size(); ++i) {
      fits &= start[i] >= 0 && start[i] + window[i] <= dims[i];
    }
    if (fits) updater.Update(OffsetOf(start, strides), number);
    ++number;
  } while (NextIndex(starts.batch_sizes(), batch));
  HOIST_RETURN_IF_ERROR(combine.status());
  return OneOrTuple(std::move(results), call.shape);
}

}  // namespace hoist::internal
