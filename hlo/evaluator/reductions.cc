// Ops that apply a computation to elements. A reduction starts from its initial
// value and takes elements in row-major order, rounding at every step, so its
// value does not depend on how the reducer is written.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/scalar_function.h"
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

// The state of a reduce or reduce-window: an array of accumulators an input.
struct Reduction {
  Reduction(const KernelCall& call, ScalarFunction& reducer)
      : count(call.operands.size() / 2), in(2 * count) {
    for (size_t i = 0; i < count; ++i) {
      inputs.push_back(
          Converted(call.operands[i], reducer.inputs()[count + i]));
      results.push_back(
          Filled(Converted(call.operands[count + i], reducer.inputs()[i]),
                 FirstArrayOf(call.shape)));
      out.push_back(results.back().mutable_bytes());
      in[i] = out.back();
    }
  }

  size_t count;
  std::vector<Literal> inputs;
  std::vector<Literal> results;
  std::vector<const char*> in;
  std::vector<char*> out;
};

void CopyElement(const char* from, int64_t from_index, char* to,
                 int64_t to_index, int width) {
  if (width == 4) {
    std::memcpy(to + to_index * 4, from + from_index * 4, 4);
  } else {
    std::memcpy(to + to_index * width, from + from_index * width, width);
  }
}

// Folds each row of the input into one accumulator, if the reducer is one op.
bool FoldRows(const ElementOp* op, Reduction& state, DimSpan order,
              int64_t rows) {
  if (op == nullptr || op->inputs[1] != op->result) return false;
  const Literal input = Transposed(state.inputs[0], order);
  const int64_t length = input.element_count() / rows;
  for (int64_t row = 0; row < rows; ++row) {
    if (!op->Fold(state.out[0] + row * op->result_width,
                  input.bytes() + row * length * op->result_width, length)) {
      return false;
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<Literal> Map(const KernelCall& call) {
  ScalarFunction& function =
      call.callees.FunctionOf(call.instr.callee(), false);
  HOIST_RETURN_IF_ERROR(function.status());
  std::vector<const char*> in;
  for (size_t i = 0; i < call.operands.size(); ++i) {
    call.operands[i] = Converted(call.operands[i], function.inputs()[i]);
    in.push_back(call.operands[i].bytes());
  }
  Literal result =
      Literal::Uninitialized(call.shape.WithType(function.outputs()[0]));
  char* out = result.mutable_bytes();
  function.Apply(in.data(), &out, result.element_count());
  HOIST_RETURN_IF_ERROR(function.status());
  return result;
}

absl::StatusOr<Literal> Reduce(const KernelCall& call) {
  ScalarFunction& reducer = call.callees.FunctionOf(call.instr.callee(), true);
  HOIST_RETURN_IF_ERROR(reducer.status());
  Reduction state(call, reducer);
  const Shape input = call.operands[0].shape();
  const Dims kept = OtherDims(input.rank(), call.instr.dimensions());
  const Dims reduced = OtherDims(input.rank(), kept);
  const int64_t lanes = state.results[0].element_count();
  constexpr int64_t kFewLanes = 8;
  if (input.element_count() > 0 &&
      !(lanes < kFewLanes &&
        FoldRows(reducer.sole_op(), state, Joined(kept, reduced), lanes))) {
    for (Literal& array : state.inputs)
      array = Transposed(array, Joined(reduced, kept));
    for (int64_t first = 0; first < input.element_count(); first += lanes) {
      for (size_t i = 0; i < state.count; ++i) {
        const Literal& array = state.inputs[i];
        state.in[state.count + i] =
            array.bytes() + first * ByteWidth(array.type());
      }
      reducer.Apply(state.in.data(), state.out.data(), lanes);
    }
  }
  HOIST_RETURN_IF_ERROR(reducer.status());
  return OneOrTuple(std::move(state.results), call.shape);
}

// Padding and the holes of a dilated base are skipped, not read as the initial
// value; the two agree when that is the reducer's identity.
absl::StatusOr<Literal> ReduceWindow(const KernelCall& call) {
  ScalarFunction& reducer = call.callees.FunctionOf(call.instr.callee(), true);
  HOIST_RETURN_IF_ERROR(reducer.status());
  Reduction state(call, reducer);
  const size_t count = state.count;
  const DimSpan places = FirstArrayOf(call.shape).dims();
  const std::vector<WindowDim> window = WindowOf(call.attributes());
  const Dims sizes = WindowSizes(window);
  if (Product(places) == 0)
    return OneOrTuple(std::move(state.results), call.shape);

  // The places that have an element under a tap are packed side by side.
  std::vector<Literal> scratch;
  std::vector<char*> packed;
  for (const ElementType type : reducer.inputs()) {
    scratch.push_back(Literal::Uninitialized(Shape::Array(type, places)));
    packed.push_back(scratch.back().mutable_bytes());
  }
  std::vector<int64_t> elements;
  std::vector<int64_t> active;
  Dims tap(window.size());
  do {
    ElementsUnderTap(window, tap, call.operands[0].shape().dims(), places,
                     elements);
    active.clear();
    for (size_t place = 0; place < elements.size(); ++place) {
      if (elements[place] != kPaddingElement) active.push_back(place);
    }
    for (size_t i = 0; i < count; ++i) {
      const int width = ByteWidth(reducer.inputs()[i]);
      const int input_width = ByteWidth(state.inputs[i].type());
      for (size_t j = 0; j < active.size(); ++j) {
        CopyElement(state.out[i], active[j], packed[i], j, width);
        CopyElement(state.inputs[i].bytes(), elements[active[j]],
                    packed[count + i], j, input_width);
      }
    }
    reducer.Apply(packed.data(), packed.data(), active.size());
    for (size_t i = 0; i < count; ++i) {
      const int width = ByteWidth(reducer.inputs()[i]);
      for (size_t j = 0; j < active.size(); ++j) {
        CopyElement(packed[i], j, state.out[i], active[j], width);
      }
    }
  } while (NextIndex(sizes, tap));
  HOIST_RETURN_IF_ERROR(reducer.status());
  return OneOrTuple(std::move(state.results), call.shape);
}

absl::StatusOr<Literal> SelectAndScatter(const KernelCall& call) {
  ScalarFunction& select = call.callees.FunctionOf(call.instr.callee(0), false);
  ScalarFunction& scatter = call.callees.FunctionOf(call.instr.callee(1), true);
  HOIST_RETURN_IF_ERROR(select.status());
  HOIST_RETURN_IF_ERROR(scatter.status());
  const Literal held = Converted(call.operands[0], select.inputs()[0]);
  const Literal offered = Converted(call.operands[0], select.inputs()[1]);
  const Literal source = Converted(call.operands[1], scatter.inputs()[1]);
  Literal result =
      Filled(Converted(call.operands[2], scatter.inputs()[0]), call.shape);
  if (source.element_count() == 0) return result;
  const auto at = [](const Literal& array, int64_t i) {
    return array.bytes() + i * ByteWidth(array.type());
  };

  const std::vector<WindowDim> window = WindowOf(call.attributes());
  const Dims sizes = WindowSizes(window);
  std::vector<int64_t> chosen(source.element_count(), kPaddingElement);
  std::vector<int64_t> elements;
  Dims tap(window.size());
  do {
    ElementsUnderTap(window, tap, call.shape.dims(), source.shape().dims(),
                     elements);
    for (size_t place = 0; place < chosen.size(); ++place) {
      if (elements[place] == kPaddingElement) continue;
      char stays = 0;
      if (chosen[place] != kPaddingElement) {
        const char* in[] = {at(held, chosen[place]),
                            at(offered, elements[place])};
        char* out = &stays;
        select.Apply(in, &out, 1);
      }
      if (stays == 0) chosen[place] = elements[place];
    }
  } while (NextIndex(sizes, tap));

  char* bytes = result.mutable_bytes();
  for (size_t place = 0; place < chosen.size(); ++place) {
    if (chosen[place] == kPaddingElement) continue;
    char* out = bytes + chosen[place] * ByteWidth(result.type());
    const char* in[] = {out, at(source, place)};
    scatter.Apply(in, &out, 1);
  }
  HOIST_RETURN_IF_ERROR(select.status());
  HOIST_RETURN_IF_ERROR(scatter.status());
  return result;
}

// The body takes a slice of each input and the carries, and gives a slice of
// each output and the next carries.
absl::StatusOr<Literal> Scan(const KernelCall& call) {
  const int64_t dimension = call.instr.dimensions()[0];
  const size_t carry_count = call.attributes().integer(Attr::kNumCarries);
  const size_t input_count = call.operands.size() - carry_count;
  std::vector<Literal> results = Literal::Zeros(call.shape).Leaves();
  const size_t output_count = results.size() - carry_count;
  if (input_count + output_count == 0 || call.shape.depth() > 1) {
    return absl::UnimplementedError("only a scan over arrays has a value");
  }
  const int64_t length =
      (input_count > 0 ? call.operands[0] : results[0]).shape().dim(dimension);
  const auto step_dims = [&](const Literal& array) {
    Dims dims = Joined(array.shape().dims(), {});
    dims[dimension] = 1;
    return dims;
  };
  for (size_t i = 0; i < carry_count; ++i) {
    results[output_count + i] = call.operands[input_count + i];
  }
  for (int64_t step = 0; step < length; ++step) {
    const auto start_in = [&](const Literal& array) {
      Dims start(array.shape().rank());
      start[dimension] =
          call.attributes().flag(Attr::kIsReverse) ? length - 1 - step : step;
      return start;
    };
    std::vector<Literal> arguments;
    for (const Literal& input : call.operands.first(input_count)) {
      const Dims dims = Pick(input.shape().dims(),
                             OtherDims(input.shape().rank(), {dimension}));
      arguments.push_back(Sliced(input, start_in(input), step_dims(input))
                              .WithShape(Shape::Array(input.type(), dims)));
    }
    arguments.insert(arguments.end(), results.begin() + output_count,
                     results.end());
    HOIST_ASSIGN_OR_RETURN(
        const Literal next,
        call.callees.Call(call.instr.callee(), std::move(arguments)));
    const std::vector<Literal> leaves = next.Leaves();
    for (size_t i = 0; i < output_count; ++i) {
      const ElementType type = results[i].type();
      Paste(Converted(leaves[i], type)
                .WithShape(Shape::Array(type, step_dims(results[i]))),
            start_in(results[i]), results[i]);
    }
    for (size_t i = output_count; i < results.size(); ++i)
      results[i] = leaves[i];
  }
  return OneOrTuple(std::move(results), call.shape);
}

}  // namespace hoist::internal
