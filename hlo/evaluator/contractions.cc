// Dots and convolutions. Products are summed in order of the contracted index,
// from zero: in float for f32 and narrower, and otherwise in a wide type.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/evaluator/window.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// out[0, columns) += row[0, depth) times a matrix whose rows are `stride`
// apart.
template <typename T>
void AddRowProduct(const void* row_bytes, const void* matrix_bytes,
                   int64_t depth, int64_t columns, int64_t stride,
                   void* out_bytes) {
  const T* __restrict row = static_cast<const T*>(row_bytes);
  const T* __restrict matrix = static_cast<const T*>(matrix_bytes);
  T* __restrict out = static_cast<T*>(out_bytes);
  int64_t k = 0;
  for (; k + 4 <= depth; k += 4) {
    const T* m = matrix + k * stride;
    for (int64_t j = 0; j < columns; ++j) {
      out[j] = out[j] + row[k] * m[j] + row[k + 1] * m[stride + j] +
               row[k + 2] * m[2 * stride + j] + row[k + 3] * m[3 * stride + j];
    }
  }
  for (; k < depth; ++k) {
    for (int64_t j = 0; j < columns; ++j)
      out[j] += row[k] * matrix[k * stride + j];
  }
}

// Two operands and a result in the type in which products are summed.
class Accumulation {
 public:
  Accumulation(const Literal& lhs, DimSpan lhs_order, const Literal& rhs,
               DimSpan rhs_order, Shape result) {
    const auto any = [&](auto test) {
      return test(lhs.type()) || test(rhs.type()) || test(result.type());
    };
    ElementType type = ElementType::kU64;
    add_ = AddRowProduct<uint64_t>;
    if (any(IsComplex)) {
      type = ElementType::kC128;
      add_ = AddRowProduct<Complex>;
    } else if (any([](ElementType t) { return t == ElementType::kF64; })) {
      type = ElementType::kF64;
      add_ = AddRowProduct<double>;
    } else if (any(IsFloat)) {
      type = ElementType::kF32;
      add_ = AddRowProduct<float>;
    }
    width_ = ByteWidth(type);
    lhs_ = Converted(Transposed(lhs, lhs_order), type);
    rhs_ = Converted(Transposed(rhs, rhs_order), type);
    sums_ = Literal::Zeros(Shape::Array(type, result.dims()));
    out_ = sums_.mutable_bytes();
  }

  // The first three are offsets in elements.
  void Add(int64_t row, int64_t matrix, int64_t out, int64_t depth,
           int64_t columns, int64_t stride) {
    add_(lhs_.bytes() + row * width_, rhs_.bytes() + matrix * width_, depth,
         columns, stride, out_ + out * width_);
  }
  Literal Result(ElementType type) const { return Converted(sums_, type); }

 private:
  void (*add_)(const void*, const void*, int64_t, int64_t, int64_t, void*);
  int width_;
  Literal lhs_;
  Literal rhs_;
  Literal sums_;
  char* out_;
};

// A dot seen as [batch, rows, depth] times [groups, batch, depth, columns].
struct DotLayout {
  explicit DotLayout(const KernelCall& call) {
    const Shape lhs = call.operands[0].shape();
    const Shape rhs = call.operands[1].shape();
    const DimSpan lhs_batch = call.ints(Attr::kLhsBatchDims);
    const DimSpan lhs_summed = call.ints(Attr::kLhsContractingDims);
    const DimSpan rhs_summed = call.ints(Attr::kRhsContractingDims);
    const Dims rhs_outer =
        Joined(call.ints(Attr::kRhsGroupDims), call.ints(Attr::kRhsBatchDims));
    const Dims rhs_free = OtherDims(rhs.rank(), rhs_outer, rhs_summed);
    lhs_free = OtherDims(lhs.rank(), lhs_batch, lhs_summed);
    lhs_order = Joined(lhs_batch, lhs_free, lhs_summed);
    rhs_order = Joined(rhs_outer, rhs_summed, rhs_free);
    batch = Product(Pick(lhs.dims(), lhs_batch));
    rows = Product(Pick(lhs.dims(), lhs_free));
    depth = Product(Pick(lhs.dims(), lhs_summed));
    columns = Product(Pick(rhs.dims(), rhs_free));
  }

  Dims lhs_free, lhs_order, rhs_order;
  int64_t batch, rows, depth, columns;
};

// Each element times the scale of the block in which it lies.
absl::StatusOr<Literal> Scaled(const Literal& array, const Literal& scale) {
  const DimSpan dims = array.shape().dims();
  Dims blocks;
  Dims strides;
  if (scale.shape().rank() > 0) {
    const Dims dense = RowMajorStrides(scale.shape().dims());
    for (size_t i = 0; i < dims.size(); ++i) {
      const int64_t count =
          dense.size() == dims.size() ? scale.shape().dim(i) : 0;
      if (count == 0 || dims[i] % count != 0) {
        return absl::InvalidArgumentError(
            "a scale does not divide its operand into blocks");
      }
      blocks.insert(blocks.end(), {count, dims[i] / count});
      strides.insert(strides.end(), {dense[i], 0});
    }
  } else {
    blocks = {array.element_count()};
    strides = {0};
  }
  const std::vector<double> factors = Widened<double>(
      ReadStrided(scale, 0, strides, Shape::Array(scale.type(), blocks)));
  std::vector<double> values = Widened<double>(array);
  for (size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
  return Narrowed(values, Shape::Array(ElementType::kF32, dims));
}

// The group that holds `position`, given the sizes of all; -1 if none does.
int64_t GroupOf(int64_t position, DimSpan sizes) {
  for (size_t group = 0; group < sizes.size(); ++group) {
    position -= std::max<int64_t>(sizes[group], 0);
    if (position < 0) return group;
  }
  return -1;
}

}  // namespace

Literal Dot(const KernelCall& call) {
  const DotLayout dot(call);
  Accumulation sums(call.operands[0], dot.lhs_order, call.operands[1],
                    dot.rhs_order, call.shape);
  for (int64_t row = 0; row < dot.batch * dot.rows; ++row) {
    sums.Add(row * dot.depth, row / dot.rows * dot.depth * dot.columns,
             row * dot.columns, dot.depth, dot.columns, dot.columns);
  }
  return sums.Result(call.shape.type());
}

absl::StatusOr<Literal> ScaledDot(const KernelCall& call) {
  if (call.operands[0].element_count() == 0) return Literal::Zeros(call.shape);
  for (const int side : {0, 1}) {
    HOIST_ASSIGN_OR_RETURN(
        call.operands[side],
        Scaled(call.operands[side], call.operands[side + 2]));
  }
  return Dot(call);
}

// A group picks the right operand's slice if the ragged dimension is free, and
// the result's if it is contracted. What lies in no group adds nothing.
absl::StatusOr<Literal> RaggedDot(const KernelCall& call) {
  const DotLayout dot(call);
  const Shape lhs = call.operands[0].shape();
  if (lhs.element_count() == 0 || call.operands[2].element_count() == 0) {
    return Literal::Zeros(call.shape);
  }
  const int64_t ragged = call.ints(Attr::kLhsRaggedDims)[0];
  const DimSpan summed = call.ints(Attr::kLhsContractingDims);
  const bool is_summed = absl::c_linear_search(summed, ragged);
  const bool is_free = absl::c_linear_search(dot.lhs_free, ragged);

  // Sizes may differ along the dimensions of its kind that precede the ragged
  // one.
  const Shape sizes_shape = call.operands[2].shape();
  const std::vector<int64_t> sizes = IndicesOf(call.operands[2]);
  const int64_t group_count = sizes_shape.dims().back();
  Dims leading = Joined(call.ints(Attr::kLhsBatchDims),
                        is_summed ? summed : DimSpan(dot.lhs_free));
  leading.erase(absl::c_find(leading, ragged), leading.end());
  if (sizes_shape.rank() == 1) leading.clear();
  if (DimSpan(Joined(Pick(lhs.dims(), leading), {group_count})) !=
      sizes_shape.dims()) {
    return absl::InvalidArgumentError(
        "the group sizes do not suit the left operand");
  }
  const Dims sizes_strides = RowMajorStrides(sizes_shape.dims());

  Accumulation sums(call.operands[0], dot.lhs_order, call.operands[1],
                    dot.rhs_order, call.shape);
  const Dims dims = Pick(lhs.dims(), dot.lhs_order);
  Dims index(dims.size());
  Dims original(dims.size());
  for (int64_t element = 0; element < lhs.element_count();
       ++element, NextIndex(dims, index)) {
    for (size_t i = 0; i < dims.size(); ++i)
      original[dot.lhs_order[i]] = index[i];
    const int64_t first = OffsetOf(Pick(original, leading), sizes_strides);
    const int64_t group =
        GroupOf(original[ragged], DimSpan(sizes).subspan(first, group_count));
    if (group < 0) continue;
    const int64_t row = element / dot.depth;
    const int64_t matrix = (is_free ? group * dot.batch : 0) + row / dot.rows;
    const int64_t out_row =
        (is_summed ? group * dot.batch * dot.rows : 0) + row;
    sums.Add(element, (matrix * dot.depth + element % dot.depth) * dot.columns,
             out_row * dot.columns, 1, dot.columns, dot.columns);
  }
  return sums.Result(call.shape.type());
}

absl::StatusOr<Literal> Convolution(const KernelCall& call) {
  if (call.attributes().has(Attr::kSparsityConfig)) {
    return absl::UnimplementedError("a sparse convolution has no value here");
  }
  const Shape input = call.operands[0].shape();
  const Shape kernel = call.operands[1].shape();
  if (input.element_count() == 0 || kernel.element_count() == 0)
    return Literal::Zeros(call.shape);
  const ConvolutionDims d = ConvolutionDimsOf(call.attributes());
  Accumulation sums(call.operands[0],
                    Joined({d.input_batch}, d.input_spatial, {d.input_feature}),
                    call.operands[1],
                    Joined(d.kernel_spatial,
                           {d.kernel_input_feature, d.kernel_output_feature}),
                    call.shape);
  const std::vector<WindowDim> window = WindowOf(call.attributes());
  const Dims taps = Pick(kernel.dims(), d.kernel_spatial);
  const Dims extent = Pick(input.dims(), d.input_spatial);
  const Dims places = Pick(call.shape.dims(), d.output_spatial);
  const int64_t pixels = Product(extent);
  const int64_t batch = call.shape.dim(d.output_batch);
  const int64_t features = input.dim(d.input_feature);
  const int64_t depth = kernel.dim(d.kernel_input_feature);
  const int64_t outputs = kernel.dim(d.kernel_output_feature);
  const int64_t feature_groups =
      call.attributes().integer(Attr::kFeatureGroupCount, 1);
  const int64_t batch_groups =
      call.attributes().integer(Attr::kBatchGroupCount, 1);
  const int64_t groups = std::max(feature_groups, batch_groups);
  const int64_t columns = outputs / groups;
  const int64_t group_step =
      batch_groups > 1 ? batch * pixels * features : depth;

  std::vector<int64_t> elements;
  Dims tap(window.size());
  do {
    ElementsUnderTap(window, tap, extent, places, elements);
    int64_t weights = 0;
    for (size_t i = 0; i < tap.size(); ++i) {
      weights = weights * taps[i] +
                (window[i].reversed ? taps[i] - 1 - tap[i] : tap[i]);
    }
    for (int64_t b = 0; b < batch; ++b) {
      for (size_t place = 0; place < elements.size(); ++place) {
        if (elements[place] == kPaddingElement) continue;
        for (int64_t g = 0; g < groups; ++g) {
          sums.Add((b * pixels + elements[place]) * features + g * group_step,
                   weights * depth * outputs + g * columns,
                   (b * elements.size() + place) * outputs + g * columns, depth,
                   columns, outputs);
        }
      }
    }
  } while (NextIndex(taps, tap));
  return Untransposed(
      sums.Result(call.shape.type()),
      Joined({d.output_batch}, d.output_spatial, {d.output_feature}),
      call.shape);
}

}  // namespace hoist::internal
