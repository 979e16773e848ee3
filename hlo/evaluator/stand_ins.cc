#include "hoist/hlo/evaluator/stand_ins.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/seeded_values.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/random.h"

namespace hoist::internal {
namespace {

uint64_t Combine(uint64_t hash, uint64_t value) {
  return MixBits(hash + 0x9e3779b97f4a7c15) ^ value;
}

bool IsTopK(Shape from, Shape to) {
  if (!from.is_array() || from.rank() == 0 || !from.is_static() ||
      IsComplex(from.type()) || !to.is_tuple() || to.tuple_size() != 2 ||
      to.element(0).rank() != from.rank()) {
    return false;
  }
  Dims dims = Joined(from.dims(), {});
  dims.back() = std::min(dims.back(), to.element(0).dims().back());
  return SameIgnoringLayout(
      to, Shape::Tuple({Shape::Array(from.type(), dims),
                        Shape::Array(ElementType::kS32, dims)}));
}

// A number in (-1, 1) that every float of the operands moves a little.
double Blend(absl::Span<const Literal> operands) {
  Random weights(0);
  double sum = 0;
  double count = 1;
  for (const Literal& operand : operands) {
    for (const Literal& leaf : operand.Leaves()) {
      if (!IsFloat(ComponentType(leaf.type()))) continue;
      for (const double value : Widened<double>(WithoutPadding(leaf))) {
        const double weight = 2 * weights.Fraction() - 1;
        if (!std::isnan(value)) sum += weight * std::tanh(value);
        ++count;
      }
    }
  }
  return std::tanh(sum / std::sqrt(count));
}

}  // namespace

uint64_t HashText(uint64_t hash, absl::string_view text) {
  for (const char c : text) hash = Combine(hash, static_cast<uint8_t>(c));
  return Combine(hash, text.size());
}

uint64_t HashValue(uint64_t hash, const Literal& value, bool with_floats) {
  if (value.shape().is_tuple()) {
    for (const Literal& element : value.elements())
      hash = HashValue(hash, element, with_floats);
    return hash;
  }
  if (!value.shape().is_array()) return hash;
  const Literal array = WithoutPadding(value);
  hash = Combine(hash, static_cast<uint64_t>(array.type()));
  for (const int64_t size : array.shape().dims()) hash = Combine(hash, size);
  if (IsIntegral(array.type())) {
    for (const int64_t element : Widened<int64_t>(array))
      hash = Combine(hash, element);
  } else if (with_floats) {
    for (const double part : WidenedParts(array)) {
      hash =
          Combine(hash, std::isnan(part) ? 1 : std::bit_cast<uint64_t>(part));
    }
  }
  return hash;
}

std::optional<Literal> KnownCustomCall(Instr instr,
                                       absl::Span<const Literal> operands) {
  const CustomCall kind = CustomCallOf(instr);
  const Shape shape = instr.shape();
  if (IsAnnotation(kind) || kind == CustomCall::kMemoryMove) {
    if (operands.size() == 1 && SameIgnoringLayout(operands[0].shape(), shape))
      return operands[0];
    if (shape == Shape::Tuple({})) return Literal::Tuple({});
    Literal all = Literal::Tuple({operands.begin(), operands.end()});
    if (SameIgnoringLayout(all.shape(), shape)) return all;
  }
  if (kind == CustomCall::kTopK && operands.size() == 1 &&
      IsTopK(operands[0].shape(), shape)) {
    return TopK(operands[0], shape, /*largest=*/true);
  }
  if (kind == CustomCall::kAllocate && operands.empty())
    return Literal::Zeros(shape);
  return std::nullopt;
}

Literal StandIn(Instr instr, absl::Span<const Literal> operands,
                const EvalOptions& options) {
  uint64_t hash = HashText(options.seed, instr.shape().WithoutLayout().text());
  if (!instr.is(Opcode::kConstant)) {
    for (const Attr key : {Attr::kCustomCallTarget, Attr::kBackendConfig,
                           Attr::kUnknownOpcode}) {
      hash = HashText(hash, instr.attributes().text(key));
    }
    if (const Literal* literal = instr.attributes().literal())
      hash = HashValue(hash, *literal);
  }
  for (const Literal& operand : operands)
    hash = HashValue(hash, operand, !options.smooth_stand_ins);
  Literal value = SeededLiteral(instr.shape(), hash);
  if (!options.smooth_stand_ins || operands.empty()) return value;

  const double shift = Blend(operands);
  std::vector<Literal> leaves = value.Leaves();
  for (Literal& leaf : leaves) {
    if (!IsFloat(leaf.type())) continue;
    std::vector<double> values = Widened<double>(leaf);
    for (double& element : values) element += shift;
    leaf = Narrowed(values, leaf.shape());
  }
  return Literal::FromLeaves(instr.shape(), leaves);
}

Literal Draw(Instr rng, absl::Span<const Literal> operands, uint64_t seed) {
  const Shape shape = rng.shape();
  Random random(HashText(seed, shape.WithoutLayout().text()));
  Literal result = Literal::Uninitialized(shape);
  const bool normal =
      rng.attributes().text(Attr::kDistribution) == "rng_normal";
  if (!normal && IsIntegral(shape.type())) {
    const uint64_t low = operands[0].GetInt(0);
    const uint64_t range = operands[1].GetInt(0) - low;
    for (int64_t i = 0; i < shape.element_count(); ++i) {
      result.SetInt(i, low + (range == 0 ? 0 : random.Next() % range));
    }
    return result;
  }
  const double first = operands[0].GetDouble(0);
  const double second = operands[1].GetDouble(0);
  for (int64_t i = 0; i < shape.element_count(); ++i) {
    const double fraction = random.Fraction();
    if (normal) {
      const double angle = 2 * std::numbers::pi * random.Fraction();
      result.SetDouble(i, first + second *
                                      std::sqrt(-2 * std::log1p(-fraction)) *
                                      std::cos(angle));
    } else {
      result.SetDouble(i, first + (second - first) * fraction);
      // Rounding must not reach the upper bound.
      if (result.GetDouble(i) == second) result.SetDouble(i, first);
    }
  }
  return result;
}

}  // namespace hoist::internal
