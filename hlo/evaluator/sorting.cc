// Sort and top-k. Both are always stable.

#include <algorithm>
#include <array>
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

// Rows are halved down to runs this short, which are sorted by insertion. XLA's
// evaluator then gives the same result even if the comparator is no order.
constexpr int64_t kLongestInsertionSort = 8;

// Each task below works on a stretch of the order, one comparison at a time:
// until it is done, it asks whether one element goes before another.

// Inserts each element among those before it, by binary search.
class Insertion {
 public:
  Insertion(int64_t* first, int64_t* end)
      : first_(first), end_(end), next_(first + 1), low_(first), high_(next_) {}

  bool done() const { return next_ >= end_; }
  std::array<int64_t, 2> question() const { return {*next_, *middle()}; }
  void Answer(bool before) {
    if (before) {
      high_ = middle();
    } else {
      low_ = middle() + 1;
    }
    if (low_ < high_) return;
    std::rotate(low_, next_, next_ + 1);
    low_ = first_;
    high_ = ++next_;
  }

 private:
  int64_t* middle() const { return low_ + (high_ - low_) / 2; }

  int64_t *first_, *end_, *next_, *low_, *high_;
};

// Merges two sorted halves, of which the first is set aside in `spare`.
class Merge {
 public:
  Merge(int64_t* first, int64_t* end, int64_t* spare)
      : out_(first),
        right_(first + (end - first) / 2),
        end_(end),
        left_(spare) {
    std::copy(first, right_, spare);
  }

  bool done() const { return out_ == right_; }
  std::array<int64_t, 2> question() const { return {*right_, *left_}; }
  void Answer(bool before) {
    *out_++ = before ? *right_++ : *left_++;
    if (right_ == end_) out_ = std::copy_n(left_, right_ - out_, out_);
  }

 private:
  int64_t *out_, *right_, *end_, *left_;
};

// A merge sort of every row at once. The comparator gets the questions of many
// tasks together, which spreads its cost over them. Unlike the standard sorts,
// it is safe with a comparator that is no order.
class RowSorter {
 public:
  RowSorter(ScalarFunction& less, const std::vector<Literal>& arrays,
            int64_t length)
      : less_(less),
        length_(length),
        order_(arrays[0].element_count()),
        spare_(order_.size()) {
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
    int deepest = 0;
    while (length_ > kLongestInsertionSort << deepest) ++deepest;
    for (int depth = deepest; depth >= 0; --depth) {
      for (int64_t row = 0; row < order_.size(); row += length_)
        SortRuns(row, length_, depth);
      Finish(insertions_);
      Finish(merges_);
    }
    return std::move(order_);
  }

 private:
  // Starts on the runs that `depth` halvings of this one give.
  void SortRuns(int64_t start, int64_t size, int depth) {
    int64_t* const first = order_.data() + start;
    if (size <= kLongestInsertionSort) {
      if (depth == 0) Start(insertions_, {first, first + size});
    } else if (depth == 0) {
      Start(merges_, {first, first + size, spare_.data() + start});
    } else {
      SortRuns(start, size / 2, depth - 1);
      SortRuns(start + size / 2, size - size / 2, depth - 1);
    }
  }

  template <typename Task>
  void Start(std::vector<Task>& tasks, Task task) {
    tasks.push_back(task);
    if (tasks.size() == kBlockSize) Finish(tasks);
  }

  template <typename Task>
  void Finish(std::vector<Task>& tasks) {
    char answers[kBlockSize] = {};
    char* out = answers;
    while (true) {
      std::erase_if(tasks, [](const Task& task) { return task.done(); });
      if (tasks.empty()) return;
      for (size_t i = 0; i < keys_.size(); ++i) {
        const int width = ByteWidth(keys_[i].type());
        for (size_t t = 0; t < tasks.size(); ++t) {
          std::memcpy(heads_[i] + t * width,
                      keys_[i].bytes() + tasks[t].question()[i % 2] * width,
                      width);
        }
      }
      less_.Apply(heads_.data(), &out, tasks.size());
      for (size_t t = 0; t < tasks.size(); ++t)
        tasks[t].Answer(answers[t] != 0);
    }
  }

  ScalarFunction& less_;
  int64_t length_;
  std::vector<int64_t> order_;
  std::vector<int64_t> spare_;
  std::vector<Insertion> insertions_;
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
