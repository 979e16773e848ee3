#include "hoist/hlo/evaluator/wide.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <vector>

#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"

namespace hoist::internal {
namespace {

using enum ElementType;

template <typename From, typename To>
void Cast(const void* from, int64_t count, void* to) {
  const From* __restrict in = static_cast<const From*>(from);
  To* __restrict out = static_cast<To*>(to);
  for (int64_t i = 0; i < count; ++i) out[i] = static_cast<To>(in[i]);
}

uint16_t RoundToBfloat(float value) {
  const uint32_t bits = std::bit_cast<uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

int64_t Saturate(double value, ElementType type) {
  if (type == kPred) return value != 0;
  if (std::isnan(value)) return 0;
  const bool is_signed = IsSignedInteger(type);
  const int bits = BitWidth(type) - (is_signed ? 1 : 0);
  const uint64_t highest = bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits);
  const double limit = std::ldexp(1.0, bits);
  if (value >= limit) return static_cast<int64_t>(highest);
  if (!is_signed) return value <= 0 ? 0 : static_cast<uint64_t>(value);
  return value <= -limit ? static_cast<int64_t>(~highest)
                         : static_cast<int64_t>(value);
}

template <typename Wide>
void ConvertThrough(ElementType from_type, const char* from, int64_t count,
                    ElementType to_type, char* to) {
  Block<Wide> block;
  for (int64_t done = 0; done < count; done += kBlockSize) {
    const int64_t n = std::min(kBlockSize, count - done);
    Widen(from_type, from + done * ByteWidth(from_type), n, block.values);
    Narrow(block.values, n, to_type, to + done * ByteWidth(to_type));
  }
}

int64_t AsIndex(int64_t value, ElementType type) {
  constexpr int64_t kFar = int64_t{1} << 61;
  return type == kU64 && value < 0 ? kFar : std::clamp(value, -kFar, kFar);
}

}  // namespace

void Widen(ElementType type, const char* from, int64_t count, int64_t* to) {
  switch (type) {
    case kS1:
    case kS2:
    case kS4:
    case kS8:
      return Cast<int8_t, int64_t>(from, count, to);
    case kS16:
      return Cast<int16_t, int64_t>(from, count, to);
    case kU16:
      return Cast<uint16_t, int64_t>(from, count, to);
    case kS32:
      return Cast<int32_t, int64_t>(from, count, to);
    case kU32:
      return Cast<uint32_t, int64_t>(from, count, to);
    case kS64:
    case kU64:
      return Cast<int64_t, int64_t>(from, count, to);
    default:
      return Cast<uint8_t, int64_t>(from, count, to);
  }
}

void Narrow(const int64_t* from, int64_t count, ElementType type, char* to) {
  switch (type) {
    case kPred:
      return Cast<int64_t, bool>(from, count, to);
    case kS8:
    case kU8:
      return Cast<int64_t, uint8_t>(from, count, to);
    case kS16:
    case kU16:
      return Cast<int64_t, uint16_t>(from, count, to);
    case kS32:
    case kU32:
      return Cast<int64_t, uint32_t>(from, count, to);
    case kS64:
    case kU64:
      return Cast<int64_t, int64_t>(from, count, to);
    default:
      for (int64_t i = 0; i < count; ++i) {
        to[i] = static_cast<char>(WrapInteger(type, from[i]));
      }
  }
}

void Widen(ElementType type, const char* from, int64_t count, double* to) {
  const auto* halves = reinterpret_cast<const uint16_t*>(from);
  switch (type) {
    case kF32:
      return Cast<float, double>(from, count, to);
    case kF64:
      return Cast<double, double>(from, count, to);
    case kU64:
      return Cast<uint64_t, double>(from, count, to);
    case kBF16:
      for (int64_t i = 0; i < count; ++i) {
        to[i] = std::bit_cast<float>(uint32_t{halves[i]} << 16);
      }
      return;
    case kF16:
      for (int64_t i = 0; i < count; ++i) to[i] = DecodeFloat(type, halves[i]);
      return;
    case kC64:
    case kC128:
      for (int64_t i = 0; i < count; ++i) {
        Widen(ComponentType(type), from + i * ByteWidth(type), 1, to + i);
      }
      return;
    default:
      break;
  }
  if (IsFloat(type)) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = DecodeFloat(type, static_cast<uint8_t>(from[i]));
    }
    return;
  }
  Block<int64_t> block;
  for (int64_t done = 0; done < count; done += kBlockSize) {
    const int64_t n = std::min(kBlockSize, count - done);
    Widen(type, from + done * ByteWidth(type), n, block.values);
    Cast<int64_t, double>(block.values, n, to + done);
  }
}

void Narrow(const double* from, int64_t count, ElementType type, char* to) {
  auto* halves = reinterpret_cast<uint16_t*>(to);
  switch (type) {
    case kF32:
      return Cast<double, float>(from, count, to);
    case kF64:
      return Cast<double, double>(from, count, to);
    case kC64:
      return Cast<double, std::complex<float>>(from, count, to);
    case kC128:
      return Cast<double, Complex>(from, count, to);
    case kBF16:
      for (int64_t i = 0; i < count; ++i) {
        halves[i] = RoundToBfloat(static_cast<float>(from[i]));
      }
      return;
    case kF16:
      for (int64_t i = 0; i < count; ++i)
        halves[i] = EncodeFloat(type, from[i]);
      return;
    default:
      break;
  }
  if (IsFloat(type)) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = static_cast<char>(EncodeFloat(type, from[i]));
    }
    return;
  }
  const int width = ByteWidth(type);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t value = Saturate(from[i], type);
    Narrow(&value, 1, type, to + i * width);
  }
}

void Widen(ElementType type, const char* from, int64_t count, Complex* to) {
  if (IsComplex(type)) {
    return Widen(ComponentType(type), from, 2 * count,
                 reinterpret_cast<double*>(to));
  }
  ConvertThrough<double>(type, from, count, kC128, reinterpret_cast<char*>(to));
}

void Narrow(const Complex* from, int64_t count, ElementType type, char* to) {
  if (IsComplex(type)) {
    return Narrow(reinterpret_cast<const double*>(from), 2 * count,
                  ComponentType(type), to);
  }
  ConvertThrough<double>(kC128, reinterpret_cast<const char*>(from), count,
                         type, to);
}

void ConvertElements(ElementType from_type, const char* from, int64_t count,
                     ElementType to_type, char* to) {
  if (count == 0) return;
  if (from_type == to_type) {
    std::memmove(to, from, count * ByteWidth(to_type));
  } else if (IsIntegral(from_type) && IsIntegral(to_type)) {
    ConvertThrough<int64_t>(from_type, from, count, to_type, to);
  } else if (IsComplex(from_type) && IsComplex(to_type)) {
    ConvertThrough<Complex>(from_type, from, count, to_type, to);
  } else if (from_type == kS64 && to_type == kF32) {
    // Going through a double would round twice.
    Cast<int64_t, float>(from, count, to);
  } else if (from_type == kU64 && to_type == kF32) {
    Cast<uint64_t, float>(from, count, to);
  } else {
    ConvertThrough<double>(from_type, from, count, to_type, to);
  }
}

Literal Converted(const Literal& array, ElementType type) {
  if (array.type() == type) return array;
  Literal result = Literal::Uninitialized(array.shape().WithType(type));
  ConvertElements(array.type(), array.bytes(), array.element_count(), type,
                  result.mutable_bytes());
  return result;
}

std::vector<double> WidenedParts(const Literal& array) {
  std::vector<double> parts(array.element_count() *
                            (IsComplex(array.type()) ? 2 : 1));
  Widen(ComponentType(array.type()), array.bytes(), parts.size(), parts.data());
  return parts;
}

std::vector<int64_t> IndicesOf(const Literal& array) {
  std::vector<int64_t> indices = Widened<int64_t>(array);
  for (int64_t& index : indices) index = AsIndex(index, array.type());
  return indices;
}

int64_t IndexAt(const Literal& array, int64_t i) {
  return AsIndex(array.GetInt(i), array.type());
}

}  // namespace hoist::internal
