// Evaluates instructions whose operands are known. A result is kept only if it
// is small or no larger than the constants that it replaces, and the work is
// capped for each instruction and for the run.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/rewrite/splat.h"
#include "hoist/passes/simplify/disputed_values.h"
#include "hoist/passes/simplify/rules.h"
#include "hoist/support/byte_size.h"

namespace hoist {
namespace {

constexpr int64_t kSmallElements = 64;
// Of broadcasts and iotas, which must be written out to be read.
constexpr int64_t kMaxGeneratedElements = int64_t{1} << 16;
constexpr int64_t kMaxElements = int64_t{1} << 22;
constexpr int64_t kWorkPerElement = 64;
constexpr int64_t kLeastWork = int64_t{1} << 16;

int64_t ElementsOf(Shape shape) {
  if (!shape.is_tuple()) return shape.element_count();
  int64_t count = 0;
  for (const Shape element : shape.elements()) {
    count = SaturatingAdd(count, ElementsOf(element));
  }
  return count;
}

// The constants that nothing else needs.
int64_t BytesFreed(Instr instr) {
  std::vector<Instr> operands = instr.operands().ToVector();
  std::sort(operands.begin(), operands.end());
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  int64_t bytes = 0;
  for (const Instr operand : operands) {
    if (operand.is(Opcode::kConstant) && operand.use_count() <= 8 &&
        operand.sole_user() == instr) {
      bytes += operand.shape().byte_size();
    }
  }
  return bytes;
}

// The elements read and written, if folding is allowed at all.
std::optional<int64_t> ElementsToFold(Instr instr) {
  const int64_t written = ElementsOf(instr.shape());
  int64_t touched = written;
  for (const Instr operand : instr.operands()) {
    const int64_t count = operand.shape().element_count();
    if (!operand.is(Opcode::kConstant) && count > kMaxGeneratedElements) {
      return std::nullopt;
    }
    // A slice reads no more than it writes.
    const bool is_sliced =
        operand.is(Opcode::kConstant) &&
        (instr.is(Opcode::kSlice) || instr.is(Opcode::kDynamicSlice));
    if (!is_sliced) touched = SaturatingAdd(touched, count);
  }
  if (touched > kMaxElements ||
      (written > kSmallElements &&
       instr.shape().byte_size() > BytesFreed(instr))) {
    return std::nullopt;
  }
  return touched;
}

absl::StatusOr<Literal> ValueOf(Instr known, const EvalOptions& options) {
  if (const Literal* literal = known.literal()) return *literal;
  if (known.is(Opcode::kIota)) return EvaluateInstruction(known, {}, options);
  return EvaluateInstruction(known, {*known.operand(0).literal()}, options);
}

Instr BuildConstant(Builder builder, const Literal& value, Shape shape) {
  if (shape.is_tuple()) {
    std::vector<Instr> elements;
    for (int i = 0; i < shape.tuple_size(); ++i) {
      elements.push_back(
          BuildConstant(builder, value.elements()[i], shape.element(i)));
    }
    return builder.Tuple(elements);
  }
  if (shape.element_count() > 1 && value.IsSplat()) {
    return Splat(builder, ScalarAt(value, 0), shape);
  }
  return builder.Constant(value.WithShape(shape));
}

Instr Fold(RuleContext& context, Instr instr) {
  for (const Instr operand : instr.operands()) {
    if (!IsConstantArray(operand)) return {};
  }
  // Each back end breaks the ties of an unstable sort in its own way.
  if (instr.is(Opcode::kSort) && !instr.attributes().flag(Attr::kIsStable)) {
    return {};
  }
  const std::optional<int64_t> elements = ElementsToFold(instr);
  if (!elements || !context.effects().IsPure(instr)) return {};
  const bool is_free =
      *elements <= 4 * kSmallElements && instr.callee_count() == 0;
  if (!is_free && !context.evaluation().Spend(
                      std::max(*elements, kLeastWork / kWorkPerElement))) {
    return {};
  }
  const EvalOptions options{
      .max_bytes = kMaxElements * 64,
      .max_work = kLeastWork + *elements * kWorkPerElement};
  std::vector<Literal> operands;
  for (const Instr operand : instr.operands()) {
    absl::StatusOr<Literal> value = ValueOf(operand, options);
    if (!value.ok()) return {};
    operands.push_back(*std::move(value));
  }
  const absl::StatusOr<Literal> value =
      EvaluateInstruction(instr, operands, options);
  if (!value.ok() || !SameIgnoringLayout(value->shape(), instr.shape()) ||
      (!context.fast_math() && BackEndsDisagree(instr, operands, *value))) {
    return {};
  }
  return BuildConstant(context.build(), *value, instr.shape());
}

}  // namespace

// Broadcasts and iotas are smaller as they are. What is left out besides
// depends on the layout, the device or the back end's algorithm, or is there to
// stay.
void AddConstantFoldingRules(RuleSet& rules) {
  rules.AddForElementwise(Fold);
  rules.Add({Opcode::kConcatenate, Opcode::kConvolution, Opcode::kDot,
             Opcode::kDynamicSlice, Opcode::kDynamicUpdateSlice,
             Opcode::kGather, Opcode::kMap, Opcode::kPad, Opcode::kReduce,
             Opcode::kReduceWindow, Opcode::kReshape, Opcode::kReverse,
             Opcode::kScatter, Opcode::kSelectAndScatter, Opcode::kSlice,
             Opcode::kSort, Opcode::kTopK, Opcode::kTranspose},
            Fold);
}

}  // namespace hoist
