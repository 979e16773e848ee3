// Which kernel runs an op, and what it costs.

#include "hoist/hlo/evaluator/kernels.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/window.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist::internal {
namespace {

absl::StatusOr<Literal> Elementwise(const KernelCall& call) {
  const ElementOp op = ElementOp::Of(call.instr);
  const int64_t count = call.shape.element_count();
  const char* operands[3] = {};
  Literal result;
  for (int i = 0; i < op.arity; ++i) {
    Literal& operand = call.operands[i];
    if (operand.element_count() != count) {
      if (operand.element_count() != 1) {
        return absl::InvalidArgumentError("its operands differ in size");
      }
      operand = Filled(operand, call.shape);
    }
    operands[i] = operand.bytes();
    // An operand that nothing else holds takes the result.
    if (!result.shape() && operand.shape() == call.shape &&
        !operand.is_shared()) {
      result = std::move(operand);
    }
  }
  if (!result.shape()) result = Literal::Uninitialized(call.shape);
  if (!op.Run(operands, result.mutable_bytes(), count)) {
    return absl::UnimplementedError(
        absl::StrCat(OpcodeName(op.opcode), " has no value for ",
                     ElementTypeName(op.inputs[0])));
  }
  return result;
}

int64_t ElementsOf(Shape shape) {
  if (!shape.is_tuple()) return shape.element_count();
  int64_t count = 0;
  for (const Shape element : shape.elements())
    count = SaturatingAdd(count, ElementsOf(element));
  return count;
}

// Without the fixed charge.
int64_t VariableWorkOf(Instr instr) {
  const auto times = SaturatingMultiply;
  const auto input = [&](int i) { return instr.operand(i).shape(); };
  const auto calls = [&](int64_t count) {
    return times(count, 2 * instr.callee().instruction_count());
  };
  const auto taps = [&] {
    return Product(WindowSizes(WindowOf(instr.attributes())));
  };
  const auto logarithm = [](uint64_t n) { return 1 + std::bit_width(n); };
  const int64_t out = ElementsOf(instr.shape());
  switch (instr.opcode()) {
    case Opcode::kDot:
    case Opcode::kRaggedDot:
    case Opcode::kScaledDot: {
      const int64_t depth = Product(Pick(
          input(0).dims(), instr.attributes().ints(Attr::kLhsContractingDims)));
      return times(out, depth / 4 + 1);
    }
    case Opcode::kConvolution: {
      const int64_t features = input(1).dim(
          ConvolutionDimsOf(instr.attributes()).kernel_input_feature);
      return times(times(out, taps()), features / 4 + 2);
    }
    case Opcode::kReduceWindow:
      return calls(times(out, taps()));
    case Opcode::kSelectAndScatter:
      return SaturatingAdd(
          out, calls(times(times(input(1).element_count(), taps()), 4)));
    case Opcode::kMap:
    case Opcode::kReduce:
      return calls(instr.operand_count() > 0
                       ? std::max(out, input(0).element_count())
                       : out);
    case Opcode::kScatter:
      return SaturatingAdd(
          out, calls(input(instr.operand_count() - 1).element_count()));
    case Opcode::kSort:
      return calls(times(input(0).element_count(), logarithm(out)));
    case Opcode::kFft:
    case Opcode::kTopK: {
      const int64_t size = std::max(out, input(0).element_count());
      return times(size, 8 * logarithm(size));
    }
    case Opcode::kCholesky:
    case Opcode::kTriangularSolve:
      return times(out, input(0).dims().back());
    case Opcode::kDynamicUpdateSlice:
      return SaturatingAdd(input(1).element_count(), out / 16);
    default:
      return times(out, HasTrait(instr.opcode(), kTranscendental) ? 16 : 2);
  }
}

}  // namespace

int64_t WorkOf(Instr instr) {
  constexpr int64_t kFixedCharge = 100;
  const int64_t fixed = kFixedCharge + 10 * int64_t{instr.operand_count()};
  switch (instr.opcode()) {
    case Opcode::kParameter:
    case Opcode::kTuple:
    case Opcode::kGetTupleElement:
    case Opcode::kReshape:
    case Opcode::kCopy:
    case Opcode::kOptBarrier:
    case Opcode::kCall:
    case Opcode::kFusion:
    case Opcode::kConditional:
    case Opcode::kWhile:
      return fixed;
    default:
      return instr.literal() != nullptr
                 ? fixed
                 : SaturatingAdd(fixed, VariableWorkOf(instr));
  }
}

Literal OneOrTuple(std::vector<Literal> arrays, Shape shape) {
  return shape.is_tuple() ? Literal::Tuple(std::move(arrays))
                          : std::move(arrays[0]);
}

absl::StatusOr<Literal> RunStaticKernel(const KernelCall& call) {
  if (call.shape.is_array() && call.shape.element_count() == 0)
    return Literal::Zeros(call.shape);
  switch (call.instr.opcode()) {
    case Opcode::kIota:
      return Iota(call);
    case Opcode::kBitcast:
      return Bitcast(call);
    case Opcode::kBitcastConvert:
      return BitcastConvert(call);
    case Opcode::kBroadcast:
      return Broadcast(call);
    case Opcode::kConcatenate:
      return Concatenated(call.operands, call.instr.dimensions()[0],
                          call.shape.type());
    case Opcode::kDynamicSlice:
      return DynamicSlice(call);
    case Opcode::kDynamicUpdateSlice:
      return DynamicUpdateSlice(call);
    case Opcode::kGather:
      return Gather(call);
    case Opcode::kPad:
      return Pad(call);
    case Opcode::kReshape: {
      const ElementType type = call.operands[0].type();
      if (call.operands[0].element_count() != call.shape.element_count()) {
        return absl::InvalidArgumentError("operand and result differ in size");
      }
      return call.operands[0].WithShape(
          type == call.shape.type() ? call.shape : call.shape.WithType(type));
    }
    case Opcode::kReverse:
      return Reverse(call);
    case Opcode::kSlice:
      return Slice(call);
    case Opcode::kTranspose:
      return Transposed(call.operands[0], call.instr.dimensions());
    case Opcode::kMap:
      return Map(call);
    case Opcode::kReduce:
      return Reduce(call);
    case Opcode::kReduceWindow:
      return ReduceWindow(call);
    case Opcode::kScan:
      return Scan(call);
    case Opcode::kScatter:
      return Scatter(call);
    case Opcode::kSelectAndScatter:
      return SelectAndScatter(call);
    case Opcode::kSort:
      return Sort(call);
    case Opcode::kBatchNormGrad:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining:
      return BatchNorm(call);
    case Opcode::kCholesky:
      return Cholesky(call);
    case Opcode::kConvolution:
      return Convolution(call);
    case Opcode::kDot:
      return Dot(call);
    case Opcode::kFft:
      return Fft(call);
    case Opcode::kRaggedDot:
      return RaggedDot(call);
    case Opcode::kScaledDot:
      return ScaledDot(call);
    case Opcode::kTopK:
      return TopK(call.operands[0], call.shape,
                  call.attributes().flag(Attr::kLargest));
    case Opcode::kTriangularSolve:
      return TriangularSolve(call);
    case Opcode::kRngBitGenerator:
      return RandomBits(call);
    case Opcode::kSelect:
      if (!call.operands[0].shape().is_scalar()) break;
      return std::move(call.operands[call.operands[0].bytes()[0] != 0 ? 1 : 2]);
    default:
      break;
  }
  if (HasTrait(call.instr.opcode(), kElementwise) && call.shape.is_array())
    return Elementwise(call);
  return absl::UnimplementedError(absl::StrCat(OpcodeName(call.instr.opcode()),
                                               " has no value for this shape"));
}

}  // namespace hoist::internal
