#include "hoist/parser/text/literal_reader.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/shape_reader.h"

namespace hoist::text {
namespace {

static_assert(std::endian::native == std::endian::little);

// XLA's parser takes the "-0" of a constant for an integer, which has no sign.
// A printed value is read by no such parser, and means what it says.
enum class Source : uint8_t { kConstant, kPrintedValue };

// Reads the elements of one array into consecutive bytes.
class ElementReader {
 public:
  ElementReader(Cursor& in, ElementType type, Source source, char* out)
      : in_(in),
        source_(source),
        type_(ComponentType(type)),
        is_complex_(IsComplex(type)),
        is_float_(IsFloat(type_)),
        is_signed_(IsSignedInteger(type_)),
        bits_(BitWidth(type_)),
        width_(ByteWidth(type_)),
        out_(out) {}

  // As in XLA, commas between elements are optional.
  void ReadArray(absl::Span<const int64_t> dims) {
    if (dims.empty()) return ReadElement();
    const char* start = in_.Next();
    in_.Expect('{');
    const absl::Span<const int64_t> inner = dims.subspan(1);
    int64_t count = 0;
    for (; in_.ok() && in_.Peek() != '}'; ++count) {
      if (count == dims.front() && !in_.AtEnd()) {
        in_.Fail(absl::StrCat("expected '}': this dimension has only ", count,
                              " elements"));
        return;
      }
      if (inner.empty()) {
        ReadElement();
      } else {
        ReadArray(inner);
      }
      in_.Eat(',');
    }
    in_.Expect('}');
    if (count != dims.front()) {
      in_.FailAt(start, absl::StrCat("expected ", dims.front(),
                                     " elements here, found ", count));
    }
  }

 private:
  void ReadElement() {
    if (!is_complex_) return Store(is_float_ ? ReadFloat() : ReadInteger());
    in_.Expect('(');
    Store(ReadFloat());
    in_.Expect(',');
    Store(ReadFloat());
    in_.Expect(')');
  }

  void Store(uint64_t bits) {
    if (!in_.ok()) return;
    if (width_ == 4) {
      std::memcpy(out_, &bits, 4);
    } else {
      std::memcpy(out_, &bits, width_);
    }
    out_ += width_;
  }

  void FailRange(const char* start) {
    in_.FailAt(start, absl::StrCat(in_.Since(start).substr(0, 40),
                                   " is not a value of type ",
                                   ElementTypeName(type_)));
  }

  uint64_t ReadInteger() {
    const char* start = in_.Next();
    if (type_ == ElementType::kPred && IsNameStart(in_.Current())) {
      return in_.Bool() ? 1 : 0;
    }
    uint64_t value = 0;
    bool fits = true;
    if (type_ == ElementType::kU64 && IsDigit(in_.Current())) {
      const auto [stop, error] = std::from_chars(start, in_.end(), value);
      in_.MoveTo(stop);
      fits = error == std::errc();
    } else {
      const int64_t number = in_.Int();
      value = type_ == ElementType::kPred ? number != 0 : number;
      fits = bits_ == 64 || type_ == ElementType::kPred ||
             (is_signed_ ? number >> (bits_ - 1) == number >> 63
                         : number >> bits_ == 0);
    }
    if (!fits || IsNameChar(in_.Current())) {
      in_.MoveTo(start);
      in_.Word();
      FailRange(start);
    }
    return value;
  }

  uint64_t ReadFloat() {
    const char* start = in_.Next();
    const double value = in_.Real();
    if (std::isnan(value)) return NanBits(start);
    if (value == 0 && source_ == Source::kConstant &&
        in_.Since(start) == "-0") {
      return EncodeFloat(type_, 0.0);
    }
    if (type_ == ElementType::kF64) return std::bit_cast<uint64_t>(value);
    if (type_ == ElementType::kF32 &&
        std::abs(value) <= std::numeric_limits<float>::max()) {
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    }
    const uint64_t bits = EncodeFloat(type_, value);
    if (std::isfinite(value) && !std::isfinite(DecodeFloat(type_, bits)) &&
        value != 0) {
      FailRange(start);
    }
    return bits;
  }

  // "nan", "-nan" or "nan(0x1)", which the cursor has just passed.
  uint64_t NanBits(const char* start) {
    const absl::string_view written = in_.Since(start);
    const double nan = std::copysign(std::numeric_limits<double>::quiet_NaN(),
                                     written.front() == '-' ? -1.0 : 1.0);
    const uint64_t quiet = EncodeFloat(type_, nan);
    const size_t open = written.find("(0x");
    if (written.back() != ')') return quiet;
    uint64_t payload = 0;
    if (open != absl::string_view::npos) {
      std::from_chars(start + open + 3, in_.at(), payload, 16);
    }
    const FloatFormat& format = FloatFormatOf(type_);
    const uint64_t mask = (uint64_t{1} << format.mantissa_bits) - 1;
    if (payload == 0 || payload > mask) FailRange(start);
    if (format.specials != FloatFormat::Specials::kIeee) return quiet;
    return (quiet & ~mask) | payload;
  }

  Cursor& in_;
  const Source source_;
  const ElementType type_;
  const bool is_complex_;
  const bool is_float_;
  const bool is_signed_;
  const int bits_;
  const int width_;
  char* out_;
};

bool EatElision(Cursor& in) {
  const char* start = in.Next();
  if (in.Eat('{') && in.Peek() == '.' && in.Eat("...") && in.Eat('}')) {
    return true;
  }
  in.MoveTo(start);
  return false;
}

Literal ReadArrayValues(Cursor& in, Shape shape, Source source) {
  if (!shape.is_array() ||
      std::ranges::count(shape.dims(), kUnboundedSize) != 0) {
    in.Fail(absl::StrCat("a constant cannot have the shape ", shape.text()));
  } else if (shape.element_count() > in.remaining() + 1) {
    // So a declared shape allocates nothing that the text does not fill.
    in.Fail(absl::StrCat("the text is too short to hold the ",
                         shape.element_count(), " elements of ", shape.text()));
  }
  if (!in.ok()) return {};
  Literal literal = Literal::Uninitialized(shape);
  ElementReader(in, shape.type(), source, literal.mutable_bytes())
      .ReadArray(shape.dims());
  return in.ok() ? literal : Literal();
}

Literal ImpliedZeros(Cursor& in, Shape shape, int64_t& spare_bytes) {
  spare_bytes -= shape.element_count() * ByteWidth(shape.type());
  if (spare_bytes >= 0) return Literal::Zeros(shape);
  spare_bytes = 0;
  in.Fail(absl::StrCat(
      "values that are not written out take more than the limit of ",
      kMaxImpliedBytes, " bytes"));
  return {};
}

// "s32[<=4](2) {1, 2}": the sizes now, and only that many values.
Literal ReadDynamicValues(Cursor& in, Shape shape, int64_t& spare_bytes) {
  const char* start = in.Next();
  const std::vector<int64_t> sizes = in.Ints('(', ')');
  bool fits = sizes.size() == shape.rank();
  for (int d = 0; fits && d < shape.rank(); ++d) {
    fits = sizes[d] >= (shape.is_dynamic(d) ? 0 : shape.dim(d)) &&
           sizes[d] >= 0 && sizes[d] <= shape.dim(d);
  }
  if (!fits) in.FailAt(start, "these sizes do not fit the shape");
  if (!in.ok()) return {};
  const Literal dense = ReadArrayValues(in, Shape::Array(shape.type(), sizes),
                                        Source::kPrintedValue);
  if (!in.ok()) return {};
  Literal padded = ImpliedZeros(in, shape, spare_bytes);
  if (!in.ok()) return {};
  const int width = ByteWidth(shape.type());
  for (int64_t i = 0; i < dense.element_count(); ++i) {
    int64_t place = 0;
    int64_t stride = 1;
    int64_t rest = i;
    for (int d = shape.rank() - 1; d >= 0; --d) {
      place += rest % sizes[d] * stride;
      rest /= sizes[d];
      stride *= shape.dim(d);
    }
    std::memcpy(padded.mutable_bytes() + place * width,
                dense.bytes() + i * width, width);
  }
  for (int d = 0; d < shape.rank(); ++d) {
    if (shape.is_dynamic(d)) padded.set_dynamic_size(d, sizes[d]);
  }
  return padded;
}

Literal ReadNestedLiteral(Cursor& in, ShapeReader& shapes, int depth,
                          int64_t& spare_bytes) {
  if (in.Peek() == '(') {
    if (depth == kMaxTupleDepth) {
      in.Fail(absl::StrCat("tuples nest deeper than the limit of ", depth));
      return {};
    }
    std::vector<Literal> elements;
    in.List('(', ')', [&] {
      elements.push_back(ReadNestedLiteral(in, shapes, depth + 1, spare_bytes));
    });
    return in.ok() ? Literal::Tuple(std::move(elements)) : Literal();
  }
  if (in.EatWord("token")) {
    in.Eat("[]");
    in.EatWord("token");
    return Literal::Zeros(Shape::Token());
  }
  const Shape shape = shapes.ReadBeforeValues();
  if (!shape.is_static() && in.Peek() == '(') {
    return ReadDynamicValues(in, shape, spare_bytes);
  }
  return ReadArrayValues(in, shape, Source::kPrintedValue);
}

}  // namespace

Literal ReadValues(Cursor& in, Shape shape, int64_t& spare_bytes) {
  if (EatElision(in)) return {};
  if (shape.rank() > 0 && shape.element_count() > 0 && shape.is_static() &&
      IsNameChar(in.Peek())) {
    Literal literal = ImpliedZeros(in, shape, spare_bytes);
    if (!in.ok()) return {};
    ElementReader(in, shape.type(), Source::kConstant, literal.mutable_bytes())
        .ReadArray({});
    return in.ok() ? literal : Literal();
  }
  if (!shape.is_tuple()) return ReadArrayValues(in, shape, Source::kConstant);
  std::vector<Literal> elements;
  bool whole = true;
  in.Expect('(');
  for (const Shape element : shape.elements()) {
    if (!elements.empty()) in.Expect(',');
    whole &= static_cast<bool>(
        elements.emplace_back(ReadValues(in, element, spare_bytes)).shape());
  }
  in.Expect(')');
  return whole && in.ok() ? Literal::Tuple(std::move(elements)) : Literal();
}

Literal ReadLiteral(Cursor& in, ShapeReader& shapes, int64_t spare_bytes) {
  return ReadNestedLiteral(in, shapes, 0, spare_bytes);
}

}  // namespace hoist::text
