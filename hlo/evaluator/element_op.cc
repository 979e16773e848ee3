#include "hoist/hlo/evaluator/element_op.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist::internal {
namespace {

uint8_t OutcomesOf(absl::string_view direction) {
  if (direction == "EQ") return ElementOp::kEqual;
  if (direction == "LT") return ElementOp::kLess;
  if (direction == "GT") return ElementOp::kGreater;
  if (direction == "LE") return ElementOp::kLess | ElementOp::kEqual;
  if (direction == "GE") return ElementOp::kGreater | ElementOp::kEqual;
  return ElementOp::kLess | ElementOp::kGreater | ElementOp::kUnordered;
}

void Complete(ElementOp& op) {
  bool integral = IsIntegral(op.result);
  bool complex = IsComplex(op.result);
  op.result_width = ByteWidth(op.result);
  for (int i = 0; i < op.arity; ++i) {
    integral &= IsIntegral(op.inputs[i]);
    complex |= IsComplex(op.inputs[i]);
    op.input_widths[i] = ByteWidth(op.inputs[i]);
  }
  op.domain = integral  ? ElementOp::Domain::kInteger
              : complex ? ElementOp::Domain::kComplex
                        : ElementOp::Domain::kReal;
}

template <typename Wide>
bool RunWide(const ElementOp& op, const char* const* operands, char* out,
             int64_t count) {
  Block<Wide> blocks[3];
  for (int64_t done = 0; done < count; done += kBlockSize) {
    const int64_t n = std::min(kBlockSize, count - done);
    for (int i = 0; i < op.arity; ++i) {
      Widen(op.inputs[i], operands[i] + done * op.input_widths[i], n,
            blocks[i].values);
    }
    Wide* values = blocks[0].values;
    if (!ComputeBlock(op, values, blocks[1].values, blocks[2].values, n)) {
      return false;
    }
    if (std::is_same_v<Wide, double> && op.result == ElementType::kPred) {
      for (int64_t i = 0; i < n; ++i) out[done + i] = values[i] != Wide{0};
    } else {
      Narrow(values, n, op.result, out + done * op.result_width);
    }
  }
  return true;
}

// The commonest ops by far skip the widening. The results are the same.
bool RunF32(Opcode opcode, const char* const* operands, char* result,
            int64_t count) {
  const auto* a = reinterpret_cast<const float*>(operands[0]);
  const auto* b = reinterpret_cast<const float*>(operands[1]);
  auto* out = reinterpret_cast<float*>(result);
  switch (opcode) {
    case Opcode::kAdd:
      for (int64_t i = 0; i < count; ++i) out[i] = a[i] + b[i];
      return true;
    case Opcode::kSubtract:
      for (int64_t i = 0; i < count; ++i) out[i] = a[i] - b[i];
      return true;
    case Opcode::kMultiply:
      for (int64_t i = 0; i < count; ++i) out[i] = a[i] * b[i];
      return true;
    case Opcode::kDivide:
      for (int64_t i = 0; i < count; ++i) out[i] = a[i] / b[i];
      return true;
    default:
      return false;
  }
}

bool IsBinaryF32(const ElementOp& op) {
  return op.arity == 2 && op.result == ElementType::kF32 &&
         op.inputs[0] == op.result && op.inputs[1] == op.result;
}

void Select(const ElementOp& op, const char* const* operands, char* out,
            int64_t count) {
  const int width = op.result_width;
  const bool uniform = op.inputs[1] == op.result && op.inputs[2] == op.result;
  for (int64_t i = 0; i < count; ++i) {
    const int side = operands[0][i] != 0 ? 1 : 2;
    const char* from = operands[side] + i * op.input_widths[side];
    if (uniform && width == 4) {
      std::memmove(out + i * 4, from, 4);
    } else {
      ConvertElements(op.inputs[side], from, 1, op.result, out + i * width);
    }
  }
}

// A bitcast-convert between types of one width.
void Reinterpret(const ElementOp& op, const char* from, char* out,
                 int64_t count) {
  const int bits = BitWidth(op.result);
  if (bits >= 8) {
    std::memmove(out, from, count * op.result_width);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t low = from[i] & ((1 << bits) - 1);
    out[i] = static_cast<char>(
        IsSignedInteger(op.result) ? WrapInteger(op.result, low) : low);
  }
}

}  // namespace

ElementOp ElementOp::Of(Instr instr) {
  ElementOp op;
  op.opcode = instr.opcode();
  op.arity = instr.operand_count();
  op.result = instr.shape().type();
  for (int i = 0; i < op.arity; ++i) {
    op.inputs[i] = instr.operand(i).shape().type();
  }
  const Attributes& attributes = instr.attributes();
  if (op.opcode == Opcode::kCompare) {
    op.holds_for = OutcomesOf(attributes.text(Attr::kDirection));
    op.total_order = attributes.text(Attr::kComparisonType) == "TOTALORDER";
  } else if (op.opcode == Opcode::kReducePrecision) {
    op.exponent_bits =
        std::clamp<int64_t>(attributes.integer(Attr::kExponentBits), 1, 64);
    op.mantissa_bits =
        std::clamp<int64_t>(attributes.integer(Attr::kMantissaBits), 0, 64);
  }
  Complete(op);
  return op;
}

ElementOp ElementOp::Conversion(ElementType from, ElementType to) {
  ElementOp op;
  op.inputs[0] = from;
  op.result = to;
  Complete(op);
  return op;
}

bool ElementOp::Run(const char* const* operands, char* out,
                    int64_t count) const {
  if (count == 0) return true;
  switch (opcode) {
    case Opcode::kConvert:
    case Opcode::kCopy:
      ConvertElements(inputs[0], operands[0], count, result, out);
      return true;
    case Opcode::kBitcastConvert:
      if (input_widths[0] != result_width) return false;
      Reinterpret(*this, operands[0], out, count);
      return true;
    case Opcode::kSelect:
      Select(*this, operands, out, count);
      return true;
    default:
      break;
  }
  switch (domain) {
    case Domain::kInteger:
      return RunWide<int64_t>(*this, operands, out, count);
    case Domain::kReal:
      return (IsBinaryF32(*this) && RunF32(opcode, operands, out, count)) ||
             RunWide<double>(*this, operands, out, count);
    case Domain::kComplex:
      return RunWide<Complex>(*this, operands, out, count);
  }
  return false;
}

bool ElementOp::Fold(char* accumulator, const char* elements,
                     int64_t count) const {
  if (opcode == Opcode::kAdd && IsBinaryF32(*this)) {
    const auto* terms = reinterpret_cast<const float*>(elements);
    float sum = *reinterpret_cast<float*>(accumulator);
    for (int64_t i = 0; i < count; ++i) sum += terms[i];
    *reinterpret_cast<float*>(accumulator) = sum;
    return true;
  }
  for (int64_t i = 0; i < count; ++i) {
    const char* pair[] = {accumulator, elements + i * result_width};
    if (!Run(pair, accumulator, 1)) return false;
  }
  return true;
}

}  // namespace hoist::internal
