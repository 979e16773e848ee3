// Bitwise logic, comparisons, selects and bounds.

#include <cmath>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/integer_range.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/rewrite/splat.h"
#include "hoist/passes/simplify/rules.h"

namespace hoist {
namespace {

bool IsPred(Instr instr) { return instr.shape().type() == ElementType::kPred; }

// Without NaNs, so every two values are ordered.
bool IsDiscrete(Instr instr) {
  return IsPred(instr) || IsInteger(instr.shape().type());
}

bool IsAllOnes(Instr instr) {
  return IntSplatOf(instr) ==
         (IsPred(instr) ? 1 : WrapInteger(instr.shape().type(), -1));
}

Instr Bitwise(RuleContext& context, Instr instr) {
  if (!IsDiscrete(instr)) return {};
  const Instr x = instr.operand(0);
  const Instr mask = instr.operand(1);
  const bool is_and = instr.is(Opcode::kAnd);
  if (IsSplatOf(mask, 0)) return is_and ? mask : x;
  if (instr.is(Opcode::kXor)) {
    if (x == mask) return Splat(context.build(), 0, instr.shape());
    return IsAllOnes(mask) ? context.build().Unary(Opcode::kNot, x) : Instr();
  }
  if (IsAllOnes(mask)) return is_and ? x : mask;
  return x == mask ? x : Instr();
}

// Equality can be negated even with NaNs about; order cannot.
Instr NotOfCompare(RuleContext& context, Instr negation) {
  const Instr compare = negation.operand(0);
  if (compare.use_count() != 1 || !context.Is(compare, Opcode::kCompare)) {
    return {};
  }
  constexpr absl::string_view kOpposites[] = {"EQ", "NE", "LT",
                                              "GE", "GT", "LE"};
  const int known = IsDiscrete(compare.operand(0)) ? 6 : 2;
  for (int i = 0; i < known; ++i) {
    if (compare.attributes().text(Attr::kDirection) != kOpposites[i]) continue;
    Attributes attributes = compare.attributes();
    attributes.SetText(Attr::kDirection, kOpposites[i ^ 1]);
    return context.build().Op(Opcode::kCompare, compare.shape(),
                              compare.operands().ToVector(), attributes);
  }
  return {};
}

Instr DecidedCompare(RuleContext& context, Instr compare) {
  const Instr left = compare.operand(0);
  const Instr right = compare.operand(1);
  if (!IsDiscrete(left)) return {};
  const std::optional<bool> outcome =
      left == right ? DecideComparison(compare, {0, 0}, {0, 0})
                    : DecideComparison(compare, RangeOf(left), RangeOf(right));
  if (!outcome) return {};
  return Splat(context.build(), *outcome ? 1 : 0, compare.shape());
}

// p != 0 is p, also when p was first made a number, as JAX does for `cond`.
Instr CompareOfFlag(RuleContext& context, Instr compare) {
  Instr flag = compare.operand(0);
  if (BitWidth(flag.shape().type()) >= 8 &&
      context.Is(flag, Opcode::kConvert)) {
    flag = flag.operand(0);
  }
  const absl::string_view direction =
      compare.attributes().text(Attr::kDirection);
  const std::optional<int64_t> other = IntSplatOf(compare.operand(1));
  if (!IsPred(flag) || (direction != "EQ" && direction != "NE") || !other ||
      *other < 0 || *other > 1) {
    return {};
  }
  if ((direction == "EQ") == (other == 1)) return flag;
  return context.build().Unary(Opcode::kNot, flag);
}

Instr Select(RuleContext& context, Instr select) {
  const Instr condition = select.operand(0);
  const Instr on_true = select.operand(1);
  const Instr on_false = select.operand(2);
  if (on_true == on_false || IsSplatOf(condition, 1)) return on_true;
  if (IsSplatOf(condition, 0)) return on_false;
  Builder builder = context.build();
  if (context.Is(condition, Opcode::kNot)) {
    return builder.Select(condition.operand(0), on_false, on_true);
  }
  // An inner select on the same condition has been decided by the outer.
  if (context.Is(on_true, Opcode::kSelect) && on_true.operand(0) == condition) {
    return builder.Select(condition, on_true.operand(1), on_false);
  }
  if (context.Is(on_false, Opcode::kSelect) &&
      on_false.operand(0) == condition) {
    return builder.Select(condition, on_true, on_false.operand(2));
  }
  if (!IsPred(select) || condition.shape().rank() != select.shape().rank()) {
    return {};
  }
  if (IsSplatOf(on_false, 0)) {
    return builder.Binary(Opcode::kAnd, condition, on_true);
  }
  if (IsSplatOf(on_true, 1)) {
    return builder.Binary(Opcode::kOr, condition, on_false);
  }
  return {};
}

// Whether `bound` can never win a maximum, or a minimum, against `value`.
bool NeverBinds(Instr bound, Instr value, bool is_lower) {
  if (const std::optional<double> number = FloatSplatOf(bound)) {
    return std::isinf(*number) && std::signbit(*number) == is_lower;
  }
  if (!IsDiscrete(value)) return false;
  return is_lower ? RangeOf(bound).high <= RangeOf(value).low
                  : RangeOf(bound).low >= RangeOf(value).high;
}

Instr Extremum(RuleContext& context, Instr instr) {
  if (IsComplex(instr.shape().type())) return {};
  const bool is_max = instr.is(Opcode::kMaximum);
  const Instr a = instr.operand(0);
  const Instr b = instr.operand(1);
  if (a == b || NeverBinds(b, a, is_max)) return a;
  if (NeverBinds(a, b, is_max)) return b;
  // A bound that has been applied once.
  if (context.Is(a, instr.opcode()) && a.operand(1) == b) return a;
  return {};
}

// min(max(x, low), high) is a clamp, and so is the reverse if low <= high.
Instr BoundsToClamp(RuleContext& context, Instr outer) {
  const bool is_max = outer.is(Opcode::kMaximum);
  const Instr inner = outer.operand(0);
  if (!IsInteger(outer.shape().type()) || inner.use_count() != 1 ||
      !context.Is(inner, is_max ? Opcode::kMinimum : Opcode::kMaximum)) {
    return {};
  }
  const Instr low = (is_max ? outer : inner).operand(1);
  const Instr high = (is_max ? inner : outer).operand(1);
  if (RangeOf(low).high > RangeOf(high).low) return {};
  return context.build().Clamp(low, inner.operand(0), high);
}

Instr NeedlessClamp(RuleContext& context, Instr clamp) {
  const Instr low = clamp.operand(0);
  const Instr value = clamp.operand(1);
  const Instr high = clamp.operand(2);
  const bool is_within =
      (NeverBinds(low, value, true) && NeverBinds(high, value, false)) ||
      (IsDiscrete(value) && context.Is(value, Opcode::kClamp) &&
       value.operand(0) == low && value.operand(2) == high);
  return is_within ? value : Instr();
}

}  // namespace

void AddLogicRules(RuleSet& rules) {
  rules.Add({Opcode::kAnd, Opcode::kOr, Opcode::kXor}, Bitwise);
  rules.Add({Opcode::kNot}, NotOfCompare);
  rules.Add({Opcode::kCompare}, DecidedCompare);
  rules.Add({Opcode::kCompare}, CompareOfFlag);
  rules.Add({Opcode::kSelect}, Select);
  rules.Add({Opcode::kMaximum, Opcode::kMinimum}, Extremum);
  rules.Add({Opcode::kMaximum, Opcode::kMinimum}, BoundsToClamp);
  rules.Add({Opcode::kClamp}, NeedlessClamp);
}

}  // namespace hoist
