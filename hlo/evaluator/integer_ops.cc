// Elementwise ops on pred and the integers. Nothing traps: arithmetic wraps,
// x / 0 has all bits set, x % 0 is x, and a wide shift moves every bit out.

#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/numeric/int128.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/opcode.h"

namespace hoist::internal {
namespace {

struct IntegerFormat {
  explicit IntegerFormat(ElementType type)
      : bits(BitWidth(type)),
        is_signed(IsSignedInteger(type)),
        mask(~uint64_t{0} >> (64 - bits)) {}

  bool Less(int64_t x, int64_t y) const {
    return is_signed ? x < y
                     : static_cast<uint64_t>(x) < static_cast<uint64_t>(y);
  }
  int64_t Max(int64_t x, int64_t y) const { return Less(x, y) ? y : x; }
  int64_t Min(int64_t x, int64_t y) const { return Less(y, x) ? y : x; }

  int64_t Divide(int64_t x, int64_t y) const {
    if (y == 0) return -1;
    if (!is_signed) return static_cast<uint64_t>(x) / static_cast<uint64_t>(y);
    return y == -1 ? -static_cast<uint64_t>(x) : x / y;
  }

  int64_t Remainder(int64_t x, int64_t y) const {
    if (y == 0) return x;
    if (!is_signed) return static_cast<uint64_t>(x) % static_cast<uint64_t>(y);
    return y == -1 ? 0 : x % y;
  }

  int64_t Power(int64_t base, int64_t exponent) const {
    if (is_signed && exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1;
    uint64_t square = base;
    for (uint64_t left = exponent; left != 0; left >>= 1, square *= square) {
      if ((left & 1) != 0) result *= square;
    }
    return result;
  }

  int64_t HighProduct(int64_t x, int64_t y) const {
    const absl::uint128 product =
        is_signed ? absl::uint128(x) * absl::uint128(y)
                  : absl::uint128(static_cast<uint64_t>(x)) *
                        static_cast<uint64_t>(y);
    return absl::Uint128Low64(product >> bits);
  }

  // The top bit is the sign, whatever the type says.
  int64_t ShiftInSign(uint64_t x, uint64_t by) const {
    const int64_t extended =
        static_cast<int64_t>(x << (64 - bits)) >> (64 - bits);
    return extended >> std::min<uint64_t>(by, 63);
  }

  int bits;
  bool is_signed;
  uint64_t mask;
};

bool ComputeUnary(Opcode opcode, IntegerFormat format, int64_t* a, int64_t n) {
  switch (opcode) {
    case Opcode::kAbs:
      return Transform(a, n,
                       [=](uint64_t x) { return format.Less(x, 0) ? -x : x; });
    case Opcode::kNegate:
      return Transform(a, n, [](uint64_t x) { return -x; });
    case Opcode::kNot:
      return Transform(a, n, [=](uint64_t x) { return ~x & format.mask; });
    case Opcode::kSign:
      return Transform(
          a, n, [=](int64_t x) { return format.Less(x, 0) ? -1 : x != 0; });
    case Opcode::kCountLeadingZeros:
      return Transform(a, n, [=](uint64_t x) {
        return std::countl_zero(x & format.mask) - (64 - format.bits);
      });
    case Opcode::kPopcnt:
      return Transform(
          a, n, [=](uint64_t x) { return std::popcount(x & format.mask); });
    default:
      return false;
  }
}

bool ComputeBinary(const ElementOp& op, IntegerFormat format, int64_t* a,
                   const int64_t* b, int64_t n) {
  const uint64_t bits = format.bits;
  switch (op.opcode) {
    case Opcode::kAdd:
      return Transform(a, b, n, [](uint64_t x, uint64_t y) { return x + y; });
    case Opcode::kSubtract:
      return Transform(a, b, n, [](uint64_t x, uint64_t y) { return x - y; });
    case Opcode::kMultiply:
      return Transform(a, b, n, [](uint64_t x, uint64_t y) { return x * y; });
    case Opcode::kAnd:
      return Transform(a, b, n, [](int64_t x, int64_t y) { return x & y; });
    case Opcode::kOr:
      return Transform(a, b, n, [](int64_t x, int64_t y) { return x | y; });
    case Opcode::kXor:
      return Transform(a, b, n, [](int64_t x, int64_t y) { return x ^ y; });
    case Opcode::kMaximum:
      return Transform(a, b, n,
                       [=](int64_t x, int64_t y) { return format.Max(x, y); });
    case Opcode::kMinimum:
      return Transform(a, b, n,
                       [=](int64_t x, int64_t y) { return format.Min(x, y); });
    case Opcode::kDivide:
      return Transform(
          a, b, n, [=](int64_t x, int64_t y) { return format.Divide(x, y); });
    case Opcode::kRemainder:
      return Transform(a, b, n, [=](int64_t x, int64_t y) {
        return format.Remainder(x, y);
      });
    case Opcode::kPower:
      return Transform(
          a, b, n, [=](int64_t x, int64_t y) { return format.Power(x, y); });
    case Opcode::kMulhi:
      return Transform(a, b, n, [=](int64_t x, int64_t y) {
        return format.HighProduct(x, y);
      });
    case Opcode::kShiftLeft:
      return Transform(a, b, n, [=](uint64_t x, uint64_t by) {
        return by >= bits ? 0 : x << by;
      });
    case Opcode::kShiftRightLogical:
      return Transform(a, b, n, [=](uint64_t x, uint64_t by) {
        return by >= bits ? 0 : (x & format.mask) >> by;
      });
    case Opcode::kShiftRightArithmetic:
      return Transform(a, b, n, [=](uint64_t x, uint64_t by) {
        return format.ShiftInSign(x, by);
      });
    case Opcode::kCompare:
      return Transform(
          a, b, n, [=, holds_for = op.holds_for](int64_t x, int64_t y) {
            const int outcome = x == y              ? ElementOp::kEqual
                                : format.Less(x, y) ? ElementOp::kLess
                                                    : ElementOp::kGreater;
            return (outcome & holds_for) != 0;
          });
    default:
      return false;
  }
}

}  // namespace

bool ComputeBlock(const ElementOp& op, int64_t* a, const int64_t* b,
                  const int64_t* c, int64_t count) {
  const IntegerFormat format(op.inputs[0]);
  if (op.arity == 1) return ComputeUnary(op.opcode, format, a, count);
  if (op.arity == 2) return ComputeBinary(op, format, a, b, count);
  for (int64_t i = 0; i < count; ++i) {
    a[i] = format.Min(format.Max(a[i], b[i]), c[i]);
  }
  return op.opcode == Opcode::kClamp;
}

}  // namespace hoist::internal
