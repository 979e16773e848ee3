#include "hoist/hlo/literal.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <string_view>
#include <utility>

#include "hoist/support/random.h"

namespace hoist {
namespace {

static_assert(std::endian::native == std::endian::little);

void AppendLeaves(const Literal& literal, std::vector<Literal>& leaves) {
  if (!literal.shape().is_tuple()) return leaves.push_back(literal);
  for (const Literal& element : literal.elements())
    AppendLeaves(element, leaves);
}

uint64_t Load(const char* bytes, int64_t i, int width) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes + i * width, width);
  return bits;
}

void Store(char* bytes, int64_t i, int width, uint64_t bits) {
  std::memcpy(bytes + i * width, &bits, width);
}

int64_t SaturateToInteger(ElementType type, double value) {
  if (std::isnan(value)) return 0;
  const bool is_signed = IsSignedInteger(type);
  const int value_bits = BitWidth(type) - (is_signed ? 1 : 0);
  const double limit = std::ldexp(1.0, value_bits);
  if (value >= limit)
    return value_bits == 0
               ? 0
               : static_cast<int64_t>(~uint64_t{0} >> (64 - value_bits));
  if (is_signed) return static_cast<int64_t>(std::max(value, -limit));
  return static_cast<int64_t>(static_cast<uint64_t>(std::max(value, 0.0)));
}

}  // namespace

Literal Literal::Uninitialized(Shape shape) {
  Literal literal;
  literal.shape_ = shape;
  if (shape.is_tuple()) {
    auto elements = std::make_shared<std::vector<Literal>>();
    for (const Shape element : shape.elements())
      elements->push_back(Uninitialized(element));
    literal.contents_ = std::move(elements);
  } else if (shape.is_array()) {
    // In units that align any element type, in one allocation with the count.
    struct alignas(16) Unit {
      char bytes[16];
    };
    literal.contents_ = std::make_shared_for_overwrite<Unit[]>(
        literal.byte_count() / sizeof(Unit) + 1);
  }
  return literal;
}

Literal Literal::Zeros(Shape shape) {
  if (shape.is_tuple()) {
    std::vector<Literal> elements;
    for (const Shape element : shape.elements())
      elements.push_back(Zeros(element));
    return Tuple(std::move(elements));
  }
  Literal literal = Uninitialized(shape);
  std::fill_n(literal.mutable_bytes(), literal.byte_count(), 0);
  return literal;
}

Literal Literal::Tuple(std::vector<Literal> elements) {
  std::vector<Shape> shapes;
  shapes.reserve(elements.size());
  for (const Literal& element : elements) shapes.push_back(element.shape());
  Literal tuple;
  tuple.shape_ = Shape::Tuple(shapes);
  tuple.contents_ = std::make_shared<std::vector<Literal>>(std::move(elements));
  return tuple;
}

Literal Literal::FromInt(ElementType type, int64_t value) {
  Literal literal = Uninitialized(Shape::Scalar(type));
  literal.SetInt(0, value);
  return literal;
}

Literal Literal::FromDouble(ElementType type, double value) {
  Literal literal = Uninitialized(Shape::Scalar(type));
  literal.SetDouble(0, value);
  return literal;
}

absl::Span<const Literal> Literal::elements() const {
  if (!shape_.is_tuple()) return {};
  return *static_cast<const std::vector<Literal>*>(contents_.get());
}

std::vector<Literal> Literal::Leaves() const {
  std::vector<Literal> leaves;
  AppendLeaves(*this, leaves);
  return leaves;
}

Literal Literal::FromLeaves(Shape shape, absl::Span<const Literal> leaves) {
  if (!shape.is_tuple()) return leaves.front();
  std::vector<Literal> elements;
  elements.reserve(shape.tuple_size());
  for (int i = 0; i < shape.tuple_size(); ++i) {
    elements.push_back(
        FromLeaves(shape.element(i), leaves.subspan(shape.first_leaf_of(i))));
  }
  return Tuple(std::move(elements));
}

Literal Literal::WithShape(Shape shape) const {
  Literal literal = *this;
  literal.shape_ = shape;
  if (shape.is_static() || shape.dims() != shape_.dims())
    literal.dynamic_sizes_ = nullptr;
  return literal;
}

size_t Literal::byte_count() const {
  return element_count() * ByteWidth(type());
}

char* Literal::mutable_bytes() {
  if (is_shared()) {
    Literal own = Uninitialized(shape_);
    std::copy_n(bytes(), byte_count(), static_cast<char*>(own.contents_.get()));
    contents_ = std::move(own.contents_);
  }
  return static_cast<char*>(contents_.get());
}

uint64_t Literal::GetBits(int64_t i) const {
  return Load(bytes(), i, ByteWidth(type()));
}

void Literal::SetBits(int64_t i, uint64_t bits) {
  if (IsInteger(type())) bits = WrapInteger(type(), static_cast<int64_t>(bits));
  Store(mutable_bytes(), i, ByteWidth(type()), bits);
}

int64_t Literal::GetInt(int64_t i) const {
  return WrapInteger(type(), static_cast<int64_t>(GetBits(i)));
}

double Literal::GetDouble(int64_t i) const {
  const ElementType part = ComponentType(type());
  if (IsFloat(part))
    return DecodeFloat(
        part, Load(bytes(), IsComplex(type()) ? 2 * i : i, ByteWidth(part)));
  return part == ElementType::kU64 ? static_cast<double>(GetBits(i))
                                   : static_cast<double>(GetInt(i));
}

double Literal::GetImaginary(int64_t i) const {
  const ElementType part = ComponentType(type());
  return IsComplex(type())
             ? DecodeFloat(part, Load(bytes(), 2 * i + 1, ByteWidth(part)))
             : 0;
}

void Literal::SetInt(int64_t i, int64_t value) {
  if (IsInteger(type())) return SetBits(i, value);
  SetDouble(i, static_cast<double>(value));
}

void Literal::SetDouble(int64_t i, double value) {
  if (IsComplex(type())) return SetComplex(i, value, 0);
  if (IsFloat(type())) return SetBits(i, EncodeFloat(type(), value));
  SetBits(i, IsInteger(type()) ? SaturateToInteger(type(), value)
                               : static_cast<int64_t>(value != 0));
}

void Literal::SetComplex(int64_t i, double real, double imaginary) {
  if (!IsComplex(type())) return SetDouble(i, real);
  const ElementType part = ComponentType(type());
  Store(mutable_bytes(), 2 * i, ByteWidth(part), EncodeFloat(part, real));
  Store(mutable_bytes(), 2 * i + 1, ByteWidth(part),
        EncodeFloat(part, imaginary));
}

int64_t Literal::dynamic_size(int64_t dimension) const {
  return dynamic_sizes_ ? (*dynamic_sizes_)[dimension] : shape_.dim(dimension);
}

void Literal::set_dynamic_size(int64_t dimension, int64_t size) {
  if (size == dynamic_size(dimension)) return;
  std::vector<int64_t> sizes(shape_.rank());
  for (int i = 0; i < shape_.rank(); ++i)
    sizes[i] = i == dimension ? size : dynamic_size(i);
  dynamic_sizes_ =
      std::make_shared<const std::vector<int64_t>>(std::move(sizes));
}

bool Literal::IsSplat() const {
  if (element_count() == 0) return false;
  // Equal to itself shifted by one element.
  const size_t width = ByteWidth(type());
  return std::memcmp(bytes(), bytes() + width, byte_count() - width) == 0;
}

bool Literal::operator==(const Literal& other) const {
  if (!shape_ || !other.shape_) return shape_ == other.shape_;
  if (!SameIgnoringLayout(shape_, other.shape_)) return false;
  if (shape_.is_tuple()) return elements() == other.elements();
  for (int i = 0; i < shape_.rank(); ++i) {
    if (dynamic_size(i) != other.dynamic_size(i)) return false;
  }
  return bytes() == other.bytes() ||
         std::equal(bytes(), bytes() + byte_count(), other.bytes());
}

size_t Literal::Hash() const {
  if (!shape_) return 0;
  size_t hash = MixBits(shape_.WithoutLayout().identity());
  for (const Literal& element : elements())
    hash = MixBits(hash + element.Hash());
  return hash ^ std::hash<std::string_view>()({bytes(), byte_count()});
}

}  // namespace hoist
