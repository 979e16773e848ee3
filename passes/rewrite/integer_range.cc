#include "hoist/passes/rewrite/integer_range.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/splat.h"

namespace hoist {
namespace {

// Products of bounds this small cannot overflow.
bool IsNarrow(const IntegerRange& range) {
  return RangeOfType(ElementType::kS32).Contains(range);
}

IntegerRange RangeWithin(Instr instr, int depth);

// Of an op on two integers. Where it would wrap, the range leaves the type.
std::optional<IntegerRange> Combine(Opcode opcode, const IntegerRange& a,
                                    const IntegerRange& b) {
  switch (opcode) {
    case Opcode::kAdd:
      return IntegerRange{a.low + b.low, a.high + b.high};
    case Opcode::kMaximum:
      return IntegerRange{std::max(a.low, b.low), std::max(a.high, b.high)};
    case Opcode::kMinimum:
      return IntegerRange{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Opcode::kMultiply:
      if (a.low < 0 || b.low < 0 || !IsNarrow(a) || !IsNarrow(b)) break;
      return IntegerRange{a.low * b.low, a.high * b.high};
    case Opcode::kRemainder:
      if (b.low <= 0) break;
      return IntegerRange{a.low < 0 ? 1 - b.high : 0, b.high - 1};
    default:
      break;
  }
  return std::nullopt;
}

std::optional<IntegerRange> NominalRange(Instr instr, int depth) {
  if (const std::optional<int64_t> bits = IntSplatOf(instr)) {
    const absl::int128 value = IntegerValue(instr.shape().type(), *bits);
    return IntegerRange{value, value};
  }
  if (instr.is(Opcode::kIota)) {
    const int64_t size =
        instr.shape().dim(instr.attributes().integer(Attr::kIotaDimension));
    return IntegerRange{0, std::max<int64_t>(size - 1, 0)};
  }
  if (depth == 0) return std::nullopt;
  const auto operand = [&](int i) {
    return RangeWithin(instr.operand(i), depth - 1);
  };
  switch (instr.opcode()) {
    case Opcode::kAdd:
    case Opcode::kMaximum:
    case Opcode::kMinimum:
    case Opcode::kMultiply:
    case Opcode::kRemainder:
      return Combine(instr.opcode(), operand(0), operand(1));
    case Opcode::kClamp: {
      const IntegerRange low = operand(0);
      const IntegerRange high = operand(2);
      if (low.high > high.low) return std::nullopt;
      return IntegerRange{low.low, high.high};
    }
    case Opcode::kBroadcast:
    case Opcode::kConvert:
    case Opcode::kReshape: {
      const ElementType from = instr.operand(0).shape().type();
      if (!IsInteger(from) && from != ElementType::kPred) return std::nullopt;
      return operand(0);
    }
    default:
      return std::nullopt;
  }
}

IntegerRange RangeWithin(Instr instr, int depth) {
  const IntegerRange whole = RangeOfType(instr.shape().type());
  if (instr.pinned()) return whole;
  const std::optional<IntegerRange> range = NominalRange(instr, depth);
  return range && whole.Contains(*range) ? *range : whole;
}

std::optional<bool> IsBelow(const IntegerRange& a, const IntegerRange& b) {
  if (a.high < b.low) return true;
  if (a.low >= b.high) return false;
  return std::nullopt;
}

std::optional<bool> IsEqual(const IntegerRange& a, const IntegerRange& b) {
  if (a.high < b.low || b.high < a.low) return false;
  if (a.low == b.high && a.high == b.low) return true;
  return std::nullopt;
}

std::optional<bool> Not(std::optional<bool> answer) {
  return answer ? std::optional<bool>(!*answer) : std::nullopt;
}

}  // namespace

absl::int128 IntegerValue(ElementType type, int64_t bits) {
  if (IsSignedInteger(type)) return bits;
  return static_cast<uint64_t>(bits);
}

IntegerRange RangeOfType(ElementType type) {
  const absl::int128 count = absl::int128(1) << BitWidth(type);
  if (IsSignedInteger(type)) return {-count / 2, count / 2 - 1};
  return {0, count - 1};
}

IntegerRange RangeOf(Instr instr) { return RangeWithin(instr, kRangeDepth); }

std::optional<bool> DecideComparison(Instr compare, const IntegerRange& left,
                                     const IntegerRange& right) {
  const absl::string_view order =
      compare.attributes().text(Attr::kComparisonType);
  const bool is_signed = IsSignedInteger(compare.operand(0).shape().type());
  if (!order.empty() && (order == "SIGNED") != is_signed) return std::nullopt;
  const absl::string_view direction =
      compare.attributes().text(Attr::kDirection);
  if (direction == "LT") return IsBelow(left, right);
  if (direction == "GE") return Not(IsBelow(left, right));
  if (direction == "GT") return IsBelow(right, left);
  if (direction == "LE") return Not(IsBelow(right, left));
  return direction == "EQ" ? IsEqual(left, right) : Not(IsEqual(left, right));
}

}  // namespace hoist
