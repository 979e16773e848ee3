// The arithmetic of each op. Flops follow XLA's way of counting, so that the
// two can be compared; where that leaves work out, vector_work still has it.

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "hoist/cost_model/cost.h"
#include "hoist/cost_model/cost_model.h"
#include "hoist/cost_model/library_work.h"
#include "hoist/cost_model/matrix_product.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

// Of the first array, for the ops that take or give several alike.
double Elements(Shape shape) {
  return static_cast<double>(shape.first_leaf().element_count());
}
double Elements(Instr instr) { return Elements(instr.shape()); }

double AllElements(Shape shape) {
  if (!shape.is_tuple()) return Elements(shape);
  double elements = 0;
  for (Shape element : shape.elements()) elements += AllElements(element);
  return elements;
}

double LastDimension(Shape shape) {
  return shape.rank() == 0
             ? 1
             : std::max<double>(1, static_cast<double>(shape.dims().back()));
}

double WindowElements(Instr instr) {
  double elements = 1;
  for (const WindowDim& dim : WindowOf(instr.attributes())) {
    elements *= static_cast<double>(dim.size);
  }
  return elements;
}

Cost Flops(double flops) { return {.flops = flops, .vector_work = flops}; }

// The arithmetic of running a computation so many times.
Cost Times(const Cost& callee, double times) {
  times = std::max(times, 0.0);
  return {.flops = callee.flops * times,
          .transcendentals = callee.transcendentals * times,
          .matrix_work = callee.matrix_work * times,
          .vector_work = callee.vector_work * times,
          .has_unknown_work = callee.has_unknown_work,
          .has_unknown_trips = callee.has_unknown_trips};
}

Cost FftWork(Instr fft) {
  double stages = 1;
  for (int64_t length : fft.attributes().ints(Attr::kFftLength)) {
    stages *= std::floor(std::log2(std::max(1.0, static_cast<double>(length))));
  }
  // A complex multiply-add is eight flops.
  return Flops(8 * stages * Elements(fft.operand(0)));
}

// One pass over the operand for each bit of k.
Cost TopKWork(Instr top) {
  const Shape values = top.shape().first_leaf();
  return {.vector_work = Elements(top.operand(0)) *
                         (1 + std::log2(LastDimension(values)))};
}

Cost CustomCallWork(Instr call, const Chip* chip) {
  const CustomCall kind = CustomCallOf(call);
  if (IsKernel(kind)) return LibraryWork(call, chip);
  if (kind == CustomCall::kTopK && call.operand_count() > 0)
    return TopKWork(call);
  return {.has_unknown_work = kind == CustomCall::kUnknown ||

                              kind == CustomCall::kTopK};
}

Cost SortWork(Instr sort) {
  const double elements = Elements(sort);
  return Flops(elements * std::ceil(std::log2(std::max(1.0, elements))));
}

}  // namespace

Cost CostModel::WorkOf(Instr instr) {
  const Opcode opcode = instr.opcode();
  if (RuleOf(opcode).yield != Yield::kComputes) return {};
  if (HasTrait(opcode, kTranscendental)) {
    return {.transcendentals = Elements(instr)};
  }
  if (HasTrait(opcode, kElementwise)) return Flops(Elements(instr));
  switch (opcode) {
    case Opcode::kDot:
    case Opcode::kRaggedDot:
    case Opcode::kScaledDot:
    case Opcode::kConvolution:
      return MatrixProductWork(instr, chip_);
    case Opcode::kFusion: {
      const Cost body = Of(instr.callee());
      Cost work = Times(body, 1);
      work.bytes_sent = body.bytes_sent;
      return work;
    }
    case Opcode::kMap:
      return Times(Of(instr.callee()), Elements(instr));
    case Opcode::kReduce:
      return Times(Of(instr.callee()),
                   Elements(instr.operand(0)) - Elements(instr));
    case Opcode::kReduceWindow:
      return Times(Of(instr.callee()),
                   Elements(instr) * (WindowElements(instr) - 1));
    case Opcode::kScatter:
      return Times(Of(instr.callee()),
                   Elements(instr.operand(instr.operand_count() - 1)));
    case Opcode::kSelectAndScatter: {
      const double sources = Elements(instr.operand(1));
      Cost work =
          Times(Of(instr.callee(0)), sources * (WindowElements(instr) - 1));
      work.Add(Times(Of(instr.callee(1)), sources));
      return work;
    }
    case Opcode::kScan: {
      const Shape input =
          instr.operand_count() > 0 ? instr.operand(0).shape() : Shape();
      const bool has_length = input && !instr.dimensions().empty() &&
                              instr.dimensions()[0] < input.rank();
      return Times(Of(instr.callee()),
                   has_length
                       ? static_cast<double>(input.dim(instr.dimensions()[0]))
                       : 1);
    }
    case Opcode::kSort:
      return SortWork(instr);
    case Opcode::kTopK:
      return TopKWork(instr);
    case Opcode::kFft:
      return FftWork(instr);
    case Opcode::kCholesky:
      return Flops(
          std::floor(Elements(instr) * LastDimension(instr.shape()) / 3));
    case Opcode::kTriangularSolve:
      return Flops(2 * Elements(instr) *
                   LastDimension(instr.operand(0).shape()));
    // Per element: to normalize, then also to take a mean and a variance, and
    // to take the three gradients.
    case Opcode::kBatchNormInference:
      return Flops(4 * Elements(instr));
    case Opcode::kBatchNormTraining:
      return Flops(7 * Elements(instr));
    case Opcode::kBatchNormGrad:
      return Flops(10 * Elements(instr));
    case Opcode::kRng:
    case Opcode::kRngBitGenerator:
      return {.transcendentals = AllElements(instr.shape())};
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
      return Flops(AllElements(instr.shape()));
    case Opcode::kReduceScatter:
      return {.vector_work = Elements(instr.operand(0))};
    case Opcode::kCustomCall:
      return CustomCallWork(instr, chip_);
    default:
      return {.has_unknown_work = !RunsItsCallees(instr)};
  }
}

}  // namespace hoist
