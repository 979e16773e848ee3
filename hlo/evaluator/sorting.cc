// Sort and top-k. Both are always stable.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// A merge sort of every row at once. Each round asks the comparator about the
// heads of all pairs of runs together, which spreads its cost over them. Unlike
// the standard sorts, it is safe with a comparator that is no order.
class RowSorter {
 public:
  RowSorter(ScalarFunction& less, const std::vector<Literal>& arrays,
            int64_t length)
      : less_(less),
        length_(length),
        order_(arrays[0].element_count()),
        merged_(order_.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    for (size_t i = 0; i < less.inputs().size(); ++i) {
      keys_.push_back(Converted(arrays[i / 2], less.inputs()[i]));
      scratch_.push_back(
          Literal::Uninitialized(Shape::Array(less.inputs()[i], {kBlockSize})));
      heads_.push_back(scratch_.back().mutable_bytes());
    }
  }

  // The number of the element that belongs at each place.
  std::vector<int64_t> Sort() && {
    for (int64_t run = 1; run < length_; run *= 2) {
      for (int64_t row = 0; row < order_.size(); row += length_) {
        const int64_t end = row + length_;
        for (int64_t left = row; left < end; left += 2 * run) {
          const int64_t middle = std::min(left + run, end);
          merges_.push_back(
              {left, middle, middle, std::min(middle + run, end)});
          if (merges_.size() == kBlockSize) FinishMerges();
        }
      }
      FinishMerges();
      order_.swap(merged_);
    }
    return std::move(order_);
  }

 private:
  struct Merge {
    int64_t left, middle, right, end;
    int64_t next() const { return left + right - middle; }
  };

  void FinishMerges() {
    char right_first[kBlockSize] = {};
    char* out = right_first;
    while (true) {
      std::erase_if(merges_, [&](Merge merge) { return CopyRest(merge); });
      if (merges_.empty()) return;
      for (size_t i = 0; i < keys_.size(); ++i) {
        const int width = ByteWidth(keys_[i].type());
        for (size_t m = 0; m < merges_.size(); ++m) {
          const int64_t head =
              order_[i % 2 == 0 ? merges_[m].right : merges_[m].left];
          std::memcpy(heads_[i] + m * width, keys_[i].bytes() + head * width,
                      width);
        }
      }
      less_.Apply(heads_.data(), &out, merges_.size());
      for (size_t m = 0; m < merges_.size(); ++m) {
        Merge& merge = merges_[m];
        const int64_t place = merge.next();
        merged_[place] =
            order_[right_first[m] != 0 ? merge.right++ : merge.left++];
      }
    }
  }

  // Ends a merge, if one of its runs is used up.
  bool CopyRest(Merge merge) {
    if (merge.left < merge.middle && merge.right < merge.end) return false;
    const auto from = order_.begin();
    std::copy(from + merge.right, from + merge.end,
              std::copy(from + merge.left, from + merge.middle,
                        merged_.begin() + merge.next()));
    return true;
  }

  ScalarFunction& less_;
  int64_t length_;
  std::vector<int64_t> order_;
  std::vector<int64_t> merged_;
  std::vector<Merge> merges_;
  std::vector<Literal> keys_;  // By parameter of the comparator.
  std::vector<Literal> scratch_;
  std::vector<char*> heads_;
};

Literal Taken(const Literal& array, const std::vector<int64_t>& elements,
              DimSpan dims) {
  Literal result = Literal::Uninitialized(Shape::Array(array.type(), dims));
  const int width = ByteWidth(array.type());
  char* out = result.mutable_bytes();
  for (size_t i = 0; i < elements.size(); ++i) {
    std::memcpy(out + i * width, array.bytes() + elements[i] * width, width);
  }
  return result;
}

std::vector<int64_t> OrderKeys(const Literal& array) {
  std::vector<int64_t> keys;
  if (IsIntegral(array.type())) {
    keys = Widened<int64_t>(array);
    if (array.type() == ElementType::kU64) {
      for (int64_t& key : keys) key ^= std::numeric_limits<int64_t>::min();
    }
  } else {
    for (const double value : Widened<double>(array))
      keys.push_back(TotalOrderKey(value));
  }
  return keys;
}

}  // namespace

absl::StatusOr<Literal> Sort(const KernelCall& call) {
  ScalarFunction& less = call.callees.FunctionOf(call.instr.callee(), false);
  HOIST_RETURN_IF_ERROR(less.status());
  const Shape shape = call.operands[0].shape();
  const DimSpan along = call.instr.dimensions();
  std::vector<Literal> arrays(call.operands.begin(), call.operands.end());
  if (shape.element_count() <= 1)
    return OneOrTuple(std::move(arrays), call.shape);
  const Dims order = Joined(OtherDims(shape.rank(), along), along);
  for (Literal& array : arrays) array = Transposed(array, order);
  const std::vector<int64_t> sorted =
      RowSorter(less, arrays, shape.dim(along[0])).Sort();
  HOIST_RETURN_IF_ERROR(less.status());
  for (Literal& array : arrays) {
    array =
        Untransposed(Taken(array, sorted, array.shape().dims()), order, shape);
  }
  return OneOrTuple(std::move(arrays), call.shape);
}

Literal TopK(const Literal& array, Shape shape, bool largest) {
  const DimSpan dims = shape.element(0).dims();
  if (Product(dims) == 0) return Literal::Zeros(shape);
  const int64_t length = array.shape().dims().back();
  const std::vector<int64_t> keys = OrderKeys(array);
  std::vector<int64_t> chosen;
  std::vector<int64_t> row(length);
  for (int64_t first = 0; first < keys.size(); first += length) {
    std::iota(row.begin(), row.end(), first);
    const auto end = row.begin() + dims.back();
    std::partial_sort(row.begin(), end, row.end(), [&](int64_t a, int64_t b) {
      return keys[a] == keys[b] ? a < b : (keys[a] > keys[b]) == largest;
    });
    chosen.insert(chosen.end(), row.begin(), end);
  }
  Literal values = Taken(array, chosen, dims);
  for (int64_t& element : chosen) element %= length;
  return Literal::Tuple(
      {std::move(values), Narrowed(chosen, shape.element(1))});
}

}  // namespace hoist::internal
