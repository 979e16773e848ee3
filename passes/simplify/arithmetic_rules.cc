// Identities of arithmetic. Those for floats hold bit for bit, signed zeros and
// infinities included, unless they ask for fast math. Complex numbers have
// almost none: even 1 * inf makes a NaN there.

#include <cmath>
#include <cstdint>
#include <optional>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/integer_range.h"
#include "hoist/passes/rewrite/rule.h"
#include "hoist/passes/rewrite/splat.h"
#include "hoist/passes/simplify/rules.h"

namespace hoist {
namespace {

bool HasIntegers(Instr instr) { return IsInteger(instr.shape().type()); }

// Of a type in which negating is exact.
bool HasSigns(Instr instr) {
  const ElementType type = instr.shape().type();
  return IsInteger(type) || (IsFloat(type) && FloatFormatOf(type).is_signed);
}

// x + -0 is x for every x, but -0 + 0 is 0. Subtracting is the other way round.
bool IsNeutralZero(RuleContext& context, Instr zero, bool negative) {
  if (!IsSplatOf(zero, 0)) return false;
  const std::optional<double> value = FloatSplatOf(zero);
  return !value || context.fast_math() || std::signbit(*value) == negative;
}

// Later rules need look on one side only.
Instr ConstantToTheRight(RuleContext& context, Instr instr) {
  const Instr left = instr.operand(0);
  const Instr right = instr.operand(1);
  const bool picks_a_zero =
      (instr.is(Opcode::kMaximum) || instr.is(Opcode::kMinimum)) &&
      !HasIntegers(instr);
  if (picks_a_zero || SplatOf(left) == nullptr || SplatOf(right) != nullptr) {
    return {};
  }
  return context.build().Binary(instr.opcode(), right, left);
}

Instr AddZero(RuleContext& context, Instr add) {
  return IsNeutralZero(context, add.operand(1), /*negative=*/true)
             ? add.operand(0)
             : Instr();
}

// x + -y is x - y, and x - -y is x + y: IEEE 754 defines them so.
Instr NegatedTerm(RuleContext& context, Instr sum) {
  if (!HasSigns(sum)) return {};
  const bool adds = sum.is(Opcode::kAdd);
  for (int side = 1; side >= (adds ? 0 : 1); --side) {
    if (!context.Is(sum.operand(side), Opcode::kNegate)) continue;
    return context.build().Binary(adds ? Opcode::kSubtract : Opcode::kAdd,
                                  sum.operand(1 - side),
                                  sum.operand(side).operand(0));
  }
  return {};
}

Instr Subtract(RuleContext& context, Instr subtract) {
  const Instr left = subtract.operand(0);
  const Instr right = subtract.operand(1);
  if (IsNeutralZero(context, right, /*negative=*/false)) return left;
  if (!HasIntegers(subtract)) return {};
  if (left == right) return Splat(context.build(), 0, subtract.shape());
  if (IsSplatOf(left, 0) && IsSignedInteger(left.shape().type())) {
    return context.build().Unary(Opcode::kNegate, right);
  }
  // (a + b) - b is a, even if the sum wraps.
  if (context.Is(left, Opcode::kAdd)) {
    if (left.operand(1) == right) return left.operand(0);
    if (left.operand(0) == right) return left.operand(1);
  }
  // As a sum it can join other constants.
  if (const std::optional<int64_t> amount = IntSplatOf(right)) {
    const auto negated =
        static_cast<int64_t>(uint64_t{0} - static_cast<uint64_t>(*amount));
    return context.build().Binary(
        Opcode::kAdd, left, Splat(context.build(), negated, left.shape()));
  }
  return {};
}

Instr MultiplyByUnit(RuleContext& context, Instr multiply) {
  const Instr factor = multiply.operand(1);
  if (IsSplatOf(factor, 1)) return multiply.operand(0);
  if (IsSplatOf(factor, 0) && HasIntegers(multiply)) return factor;
  if (IsSplatOf(factor, -1)) {
    return context.build().Unary(Opcode::kNegate, multiply.operand(0));
  }
  return {};
}

// The signs of a product or quotient of floats cancel without rounding.
Instr BothNegated(RuleContext& context, Instr instr) {
  if (!IsFloat(instr.shape().type()) || !HasSigns(instr) ||
      !context.Is(instr.operand(0), Opcode::kNegate) ||
      !context.Is(instr.operand(1), Opcode::kNegate)) {
    return {};
  }
  return context.build().Binary(instr.opcode(), instr.operand(0).operand(0),
                                instr.operand(1).operand(0));
}

// (x op c1) op c2 is x op (c1 op c2), which then folds. Integers wrap alike
// either way.
Instr JoinConstants(RuleContext& context, Instr outer) {
  const Instr inner = outer.operand(0);
  const ElementType type = outer.shape().type();
  if (!IsInteger(type) || !context.Is(inner, outer.opcode())) return {};
  const std::optional<int64_t> a = IntSplatOf(inner.operand(1));
  const std::optional<int64_t> b = IntSplatOf(outer.operand(1));
  if (!a || !b) return {};
  const auto x = static_cast<uint64_t>(*a);
  const auto y = static_cast<uint64_t>(*b);
  const auto joined =
      static_cast<int64_t>(outer.is(Opcode::kAdd) ? x + y : x * y);
  return context.build().Binary(outer.opcode(), inner.operand(0),
                                Splat(context.build(), joined, inner.shape()));
}

// Some hardware reads a subnormal constant as zero.
bool IsNormalIn(ElementType type, double value) {
  return std::isfinite(value) &&
         std::abs(value) >= std::ldexp(1.0, 1 - FloatFormatOf(type).bias);
}

// Dividing by a power of two is multiplying by its reciprocal, exactly.
Instr DivideByConstant(RuleContext& context, Instr divide) {
  if (IsSplatOf(divide.operand(1), 1)) return divide.operand(0);
  const std::optional<double> divisor = FloatSplatOf(divide.operand(1));
  const ElementType type = divide.shape().type();
  if (!divisor || BitWidth(type) < 16 || !IsNormalIn(type, *divisor)) return {};
  const Literal reciprocal = Literal::FromDouble(type, 1 / *divisor);
  int exponent = 0;
  const bool is_exact = std::abs(std::frexp(*divisor, &exponent)) == 0.5;
  if (!IsNormalIn(type, reciprocal.GetDouble(0)) ||
      !(is_exact || context.fast_math())) {
    return {};
  }
  return context.build().Binary(
      Opcode::kMultiply, divide.operand(0),
      Splat(context.build(), reciprocal, divide.operand(0).shape()));
}

Instr Remainder(RuleContext& context, Instr remainder) {
  const Instr value = remainder.operand(0);
  const std::optional<int64_t> bits = IntSplatOf(remainder.operand(1));
  if (!bits || !HasIntegers(remainder)) return {};
  const absl::int128 divisor = IntegerValue(value.shape().type(), *bits);
  if (divisor == 1) return Splat(context.build(), 0, remainder.shape());
  // What is already below the divisor is its own remainder.
  const bool is_reduced =
      IntegerRange{0, divisor - 1}.Contains(RangeOf(value)) ||
      (context.Is(value, Opcode::kRemainder) &&
       IntSplatOf(value.operand(1)) == bits);
  return is_reduced ? value : Instr();
}

Instr TrivialPower(RuleContext& context, Instr power) {
  if (IsSplatOf(power.operand(1), 1)) return power.operand(0);
  // Even a NaN to the power 0 is 1.
  if (IsSplatOf(power.operand(1), 0)) {
    return Splat(context.build(), 1, power.shape());
  }
  return {};
}

Instr ShiftByZero(RuleContext& /*context*/, Instr shift) {
  return IsSplatOf(shift.operand(1), 0) || IsSplatOf(shift.operand(0), 0)
             ? shift.operand(0)
             : Instr();
}

// Doing it twice restores every bit.
Instr Involution(RuleContext& context, Instr outer) {
  const Instr inner = outer.operand(0);
  const ElementType type = outer.shape().type();
  if (IsFloat(type) && !HasSigns(outer)) return {};
  return context.Is(inner, outer.opcode()) ? inner.operand(0) : Instr();
}

Instr Abs(RuleContext& context, Instr abs) {
  const Instr inner = abs.operand(0);
  if (IsComplex(inner.shape().type())) return {};
  if (context.Is(inner, Opcode::kAbs)) return inner;
  if (HasSigns(abs) && context.Is(inner, Opcode::kNegate)) {
    return context.build().Unary(Opcode::kAbs, inner.operand(0));
  }
  return HasIntegers(abs) && RangeOf(inner).low >= 0 ? inner : Instr();
}

// A whole number stays what it is.
Instr RoundAgain(RuleContext& context, Instr round) {
  const Instr inner = round.operand(0);
  const bool is_whole = inner.is(Opcode::kFloor) || inner.is(Opcode::kCeil) ||
                        inner.is(Opcode::kRoundNearestAfz) ||
                        inner.is(Opcode::kRoundNearestEven);
  return is_whole && context.SeesThrough(inner) ? inner : Instr();
}

Instr ComplexPart(RuleContext& context, Instr part) {
  const Instr inner = part.operand(0);
  const bool is_real = part.is(Opcode::kReal);
  if (!IsComplex(inner.shape().type())) return is_real ? inner : Instr();
  if (!context.Is(inner, Opcode::kComplex)) return {};
  return inner.operand(is_real ? 0 : 1);
}

Instr RejoinedParts(RuleContext& context, Instr complex) {
  const Instr real = complex.operand(0);
  const Instr imag = complex.operand(1);
  return context.Is(real, Opcode::kReal) && context.Is(imag, Opcode::kImag) &&
                 real.operand(0) == imag.operand(0)
             ? real.operand(0)
             : Instr();
}

}  // namespace

void AddArithmeticRules(RuleSet& rules) {
  rules.Add({Opcode::kAdd, Opcode::kAnd, Opcode::kMaximum, Opcode::kMinimum,
             Opcode::kMultiply, Opcode::kOr, Opcode::kXor},
            ConstantToTheRight);
  rules.Add({Opcode::kAdd}, AddZero);
  rules.Add({Opcode::kSubtract}, Subtract);
  rules.Add({Opcode::kAdd, Opcode::kSubtract}, NegatedTerm);
  rules.Add({Opcode::kMultiply}, MultiplyByUnit);
  rules.Add({Opcode::kMultiply, Opcode::kDivide}, BothNegated);
  rules.Add({Opcode::kAdd, Opcode::kMultiply}, JoinConstants);
  rules.Add({Opcode::kDivide}, DivideByConstant);
  rules.Add({Opcode::kRemainder}, Remainder);
  rules.Add({Opcode::kPower}, TrivialPower);
  rules.Add({Opcode::kShiftLeft, Opcode::kShiftRightArithmetic,
             Opcode::kShiftRightLogical},
            ShiftByZero);
  rules.Add({Opcode::kNegate, Opcode::kNot}, Involution);
  rules.Add({Opcode::kAbs}, Abs);
  rules.Add({Opcode::kCeil, Opcode::kFloor, Opcode::kRoundNearestAfz,
             Opcode::kRoundNearestEven},
            RoundAgain);
  rules.Add({Opcode::kReal, Opcode::kImag}, ComplexPart);
  rules.Add({Opcode::kComplex}, RejoinedParts);
}

}  // namespace hoist
