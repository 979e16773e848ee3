#include "hoist/parser/stablehlo/dense.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"

namespace hoist::stablehlo {
namespace {

// MLIR's own choice.
constexpr int64_t kMostElementsInDecimal = 100;

constexpr uint8_t kNotHex = 16;
constexpr std::array<uint8_t, 256> kNibbles = [] {
  std::array<uint8_t, 256> table{};
  table.fill(kNotHex);
  for (int i = 0; i < 16; ++i)
    table["0123456789abcdef"[i]] = table["0123456789ABCDEF"[i]] = i;
  return table;
}();

uint64_t MaskOf(ElementType type) {
  return ~uint64_t{0} >> (64 - BitWidth(type));
}

// Without its sign.
uint64_t ReadMagnitude(Cursor& in) {
  const int base = in.Eat("0x") ? 16 : 10;
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(in.at(), in.end(), value, base);
  if (error != std::errc()) in.FailExpecting("an integer of up to 64 bits");
  in.MoveTo(stop);
  return value;
}

int64_t ReadInteger(Cursor& in, ElementType type) {
  const char* start = in.Next();
  if (type == ElementType::kPred && !text::IsDigit(in.Current()))
    return in.Bool() ? 1 : 0;
  const bool is_negative = in.Eat('-');
  const uint64_t size = ReadMagnitude(in);
  // As in MLIR, a signless type also takes what would fit it unsigned.
  const uint64_t most = !is_negative            ? MaskOf(type)
                        : IsSignedInteger(type) ? MaskOf(type) / 2 + 1
                                                : 0;
  if (size > most)
    in.FailAt(start, absl::StrCat("this number does not fit in ",
                                  ElementTypeName(type)));
  return static_cast<int64_t>(is_negative ? -size : size);
}

void ReadElement(Cursor& in, Literal& array, int64_t i) {
  const ElementType type = array.type();
  if (IsFloat(type)) return array.SetBits(i, ReadFloatBits(in, type));
  if (!IsComplex(type)) return array.SetInt(i, ReadInteger(in, type));
  const int width = ByteWidth(type) / 2;
  for (int part = 0; part < 2; ++part) {
    in.Expect(part == 0 ? '(' : ',');
    const uint64_t bits = ReadFloatBits(in, ComponentType(type));
    std::memcpy(array.mutable_bytes() + (2 * i + part) * width, &bits, width);
  }
  in.Expect(')');
}

void ReadLists(Cursor& in, int dimension, Literal& array, int64_t& next) {
  const Shape shape = array.shape();
  if (dimension == shape.rank()) return ReadElement(in, array, next++);
  const char* start = in.Next();
  int64_t count = 0;
  in.List('[', ']', [&] {
    if (count++ < shape.dim(dimension))
      ReadLists(in, dimension + 1, array, next);
  });
  if (count != shape.dim(dimension))
    in.FailAt(start, absl::StrCat("expected ", shape.dim(dimension),
                                  " entries in this list"));
}

void AppendElement(const Literal& array, int64_t i, std::string& out) {
  const ElementType type = array.type();
  if (type == ElementType::kPred) {
    out += array.GetInt(i) != 0 ? "true" : "false";
  } else if (IsFloat(type)) {
    AppendFloat(type, array.GetBits(i), out);
  } else if (IsComplex(type)) {
    const int width = ByteWidth(type) / 2;
    for (int part = 0; part < 2; ++part) {
      uint64_t bits = 0;
      std::memcpy(&bits, array.bytes() + (2 * i + part) * width, width);
      out += part == 0 ? '(' : ',';
      AppendFloat(ComponentType(type), bits, out);
    }
    out += ')';
  } else if (IsUnsignedInteger(type)) {
    absl::StrAppend(&out, static_cast<uint64_t>(array.GetInt(i)));
  } else {
    absl::StrAppend(&out, array.GetInt(i));
  }
}

void AppendLists(const Literal& array, int dimension, int64_t& next,
                 std::string& out) {
  if (dimension == array.shape().rank())
    return AppendElement(array, next++, out);
  out += '[';
  for (int64_t i = 0; i < array.shape().dim(dimension); ++i) {
    if (i > 0) out += ", ";
    AppendLists(array, dimension + 1, next, out);
  }
  out += ']';
}

void AppendBytes(const Literal& array, std::string& out) {
  const uint8_t mask = BitWidth(array.type()) < 8 ? MaskOf(array.type()) : 0xff;
  out += "\"0x";
  const size_t start = out.size();
  out.resize(start + 2 * array.byte_count());
  char* digits = out.data() + start;
  for (const uint8_t byte :
       absl::MakeConstSpan(array.data<uint8_t>(), array.byte_count())) {
    *digits++ = "0123456789ABCDEF"[(byte & mask) >> 4];
    *digits++ = "0123456789ABCDEF"[byte & mask & 15];
  }
  out += '"';
}

// False unless all of them are hexadecimal digits.
bool Decode(absl::string_view digits, char* bytes) {
  uint8_t seen = 0;
  for (size_t i = 0; i < digits.size() / 2; ++i) {
    const uint8_t high = kNibbles[static_cast<uint8_t>(digits[2 * i])];
    const uint8_t low = kNibbles[static_cast<uint8_t>(digits[2 * i + 1])];
    seen |= high | low;
    bytes[i] = static_cast<char>(high << 4 | low);
  }
  return seen < kNotHex;
}

// MLIR leaves the spare bits of a narrow element's byte undefined.
void CleanNarrowElements(Literal& array) {
  const ElementType type = array.type();
  if (BitWidth(type) >= 8) return;
  for (char& byte : absl::MakeSpan(array.mutable_bytes(), array.byte_count()))
    byte = static_cast<char>(IsInteger(type) ? WrapInteger(type, byte)
                                             : byte & MaskOf(type));
}

}  // namespace

uint64_t ReadFloatBits(Cursor& in, ElementType type) {
  const char* start = in.Next();
  if (!absl::StartsWith(Cursor::Between(start, in.end()), "0x"))
    return EncodeFloat(type, in.Real());
  const uint64_t bits = ReadMagnitude(in);
  if (bits > MaskOf(type))
    in.FailAt(start, absl::StrCat("these are more bits than ",
                                  ElementTypeName(type), " has"));
  return bits & MaskOf(type);
}

void AppendFloat(ElementType type, uint64_t bits, std::string& out) {
  const double value = DecodeFloat(type, bits);
  char text[32];
  char* end =
      type == ElementType::kF64
          ? std::to_chars(text, std::end(text), value,
                          std::chars_format::scientific)
                .ptr
          : std::to_chars(text, std::end(text), static_cast<float>(value),
                          std::chars_format::scientific)
                .ptr;
  // MLIR reads a double, and then rounds again.
  double read = 0;
  std::from_chars(text, end, read);
  if (!std::isfinite(value) || EncodeFloat(type, read) != bits) {
    absl::StrAppendFormat(&out, "0x%X", bits);
    return;
  }
  char* exponent = std::find(text, end, 'e');
  out.append(text, exponent);
  if (std::find(text, exponent, '.') == exponent) out += ".0";
  out.append(exponent, end);
}

Literal ReadDenseBytes(Cursor& in, Shape shape, size_t skipped_bytes) {
  const char* start = in.Next();
  absl::string_view digits = in.RawString();
  if (!absl::ConsumePrefix(&digits, "\"0x") || digits.size() % 2 == 0 ||
      digits.size() < 2 * skipped_bytes) {
    in.FailAt(start,
              "expected \"0x\" and two hexadecimal digits for each byte");
    return {};
  }
  digits =
      digits.substr(2 * skipped_bytes, digits.size() - 2 * skipped_bytes - 1);
  const int64_t count = shape.element_count();
  const int64_t bytes = std::ssize(digits) / 2;
  const int64_t width = ByteWidth(shape.type());
  // Older MLIR packs eight booleans into a byte.
  const bool is_packed = shape.type() == ElementType::kPred && bytes != count &&
                         bytes == (count + 7) / 8;
  if (!is_packed && bytes != width && bytes != count * width) {
    in.FailAt(start, absl::StrCat("expected ", count * width, " bytes, found ",
                                  bytes));
    return {};
  }
  Literal array = Literal::Uninitialized(is_packed || bytes == count * width
                                             ? shape
                                             : Shape::Scalar(shape.type()));
  char* data = array.mutable_bytes();
  if (!Decode(digits, data))
    in.FailAt(start, "expected only hexadecimal digits in this string");
  for (int64_t i = is_packed ? count : 0; i-- > 0;)
    data[i] = static_cast<char>(data[i / 8] >> (i % 8));
  CleanNarrowElements(array);
  return in.ok() ? array : Literal();
}

Literal ReadDense(Cursor& in, Shape shape) {
  if (!shape.is_array() || !shape.is_static())
    in.Fail("a constant must be a tensor of a static shape");
  if (!in.Eat("dense<")) in.FailExpecting("dense<...>");
  if (!in.ok()) return {};
  Literal array;
  if (in.Peek() == '"') {
    array = ReadDenseBytes(in, shape);
  } else if (in.Current() == '>' && shape.element_count() == 0) {
    array = Literal::Zeros(shape);
  } else if (in.Current() != '[') {
    array = Literal::Zeros(Shape::Scalar(shape.type()));
    ReadElement(in, array, 0);
  } else if (shape.element_count() > in.remaining()) {
    in.Fail(absl::StrCat("expected ", shape.element_count(),
                         " values in this list"));
  } else {
    array = Literal::Zeros(shape);
    int64_t next = 0;
    ReadLists(in, 0, array, next);
  }
  in.Expect('>');
  return in.ok() ? array : Literal();
}

void AppendDense(const Literal& array, std::string& out) {
  out += "dense<";
  if (array.IsSplat()) {
    AppendElement(array, 0, out);
  } else if (array.element_count() > kMostElementsInDecimal &&
             // Versions of MLIR disagree on the bytes of booleans.
             array.type() != ElementType::kPred) {
    AppendBytes(array, out);
  } else if (array.element_count() > 0) {
    int64_t next = 0;
    AppendLists(array, 0, next, out);
  }
  out += '>';
}

}  // namespace hoist::stablehlo
