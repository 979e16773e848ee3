#include "hoist/passes/rewrite/integer_range.h"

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

std::optional<absl::int128> ConstantOf(Instr instr) {
  const std::optional<int64_t> bits = IntSplatOf(instr);
  if (!bits) return std::nullopt;
  return IntegerValue(instr.shape().type(), *bits);
}

// It may lie outside the type, where the instruction wraps.
std::optional<IntegerRange> NominalRange(Instr instr) {
  if (const auto value = ConstantOf(instr)) return IntegerRange{*value, *value};
  if (instr.is(Opcode::kIota)) {
    const int64_t size =
        instr.shape().dim(instr.attributes().integer(Attr::kIotaDimension));
    if (size > 0) return IntegerRange{0, size - 1};
  }
  if (instr.is(Opcode::kClamp)) {
    const auto low = ConstantOf(instr.operand(0));
    const auto high = ConstantOf(instr.operand(2));
    if (low && high && *low <= *high) return IntegerRange{*low, *high};
  }
  if (instr.is(Opcode::kConvert)) {
    const ElementType from = instr.operand(0).shape().type();
    if (IsInteger(from) || from == ElementType::kPred) return RangeOfType(from);
  }
  return std::nullopt;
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

IntegerRange RangeOf(Instr instr) {
  const IntegerRange whole = RangeOfType(instr.shape().type());
  if (instr.pinned()) return whole;
  const std::optional<IntegerRange> range = NominalRange(instr);
  return range && whole.Contains(*range) ? *range : whole;
}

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
