// Shapes and literals.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "google/protobuf/arena.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/parser/proto/codecs.h"
#include "hoist/parser/proto/shape.pb.h"
#include "hoist/parser/proto/wire_fields.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/status_macros.h"

namespace hoist::wire {
namespace {

absl::StatusOr<ElementType> DecodeType(int number) {
  HOIST_REQUIRE(PrimitiveType_IsValid(number), "element type ", number,
                " is newer than this version of Hoist");
  return static_cast<ElementType>(number);
}

absl::StatusOr<Layout> DecodeLayout(const LayoutProto& proto, int rank,
                                    Decoder& decoder) {
  for (const int level : proto.dim_level_types()) {
    HOIST_REQUIRE(level == DIM_DENSE, "sparse layouts are not supported");
  }
  Layout layout =
      proto.minor_to_major().empty()
          ? Layout::Default(rank)
          : Layout{.minor_to_major = ToInts(proto.minor_to_major())};
  HOIST_REQUIRE(layout.minor_to_major.size() == rank, "expected a layout of ",
                rank, " dimensions, found ", layout.minor_to_major);
  HOIST_RETURN_IF_ERROR(
      internal::RequireDistinctDims("a layout", layout.minor_to_major, rank));
  for (const TileProto& tile : proto.tiles()) {
    layout.tiles.push_back(ToInts(tile.dimensions()));
  }
  if (proto.tail_padding_alignment_in_elements() != 0) {
    layout.tail_padding_alignment = proto.tail_padding_alignment_in_elements();
  }
  HOIST_ASSIGN_OR_RETURN(layout.index_type,
                         DecodeType(proto.index_primitive_type()));
  HOIST_ASSIGN_OR_RETURN(layout.pointer_type,
                         DecodeType(proto.pointer_primitive_type()));
  layout.element_size_in_bits = proto.element_size_in_bits();
  HOIST_REQUIRE(layout.element_size_in_bits >= 0,
                "expected no negative element size, found ",
                layout.element_size_in_bits);
  layout.memory_space = proto.memory_space();
  for (const SplitConfigProto& split : proto.split_configs()) {
    layout.splits.push_back({split.dimension(), ToInts(split.split_indices())});
  }
  if (proto.has_physical_shape()) {
    HOIST_ASSIGN_OR_RETURN(layout.physical_shape,
                           DecodeShape(proto.physical_shape(), decoder));
  }
  layout.dynamic_prefix_bytes = proto.dynamic_shape_metadata_prefix_bytes();
  return layout;
}

// Settles the commonest arrays without spelling them.
bool IsPlainlyWellFormed(Shape shape) {
  return shape.is_array() && shape.is_static() && shape.byte_size() > 0 &&
         shape.byte_size() <= kMaxArrayBytes &&
         shape.layout() ==
             Layout{.minor_to_major = shape.layout().minor_to_major};
}

absl::StatusOr<Shape> DecodeArray(const ShapeProto& proto, ElementType type,
                                  Decoder& decoder) {
  const int rank = proto.dimensions_size();
  HOIST_REQUIRE(rank <= kMaxRank, "expected at most ", kMaxRank,
                " dimensions, found ", rank);
  std::vector<bool> dynamic(proto.is_dynamic_dimension().begin(),
                            proto.is_dynamic_dimension().end());
  dynamic.resize(rank);
  for (int i = 0; i < rank; ++i) {
    const int64_t size = proto.dimensions(i);
    HOIST_REQUIRE(size >= 0 || (size == kUnboundedSize && dynamic[i]),
                  "expected no negative size, found ", size);
  }
  HOIST_ASSIGN_OR_RETURN(const Layout layout,
                         DecodeLayout(proto.layout(), rank, decoder));
  const Shape shape =
      Shape::Array(type, ToInts(proto.dimensions()), dynamic, &layout);
  if (IsPlainlyWellFormed(shape)) return shape;
  const absl::StatusOr<Shape> read = ParseShape(shape.text());
  HOIST_REQUIRE(read.ok() && *read == shape, "the shape ", shape,
                " is malformed or beyond the limits");
  return shape;
}

void EncodeLayout(const Layout& layout, LayoutProto* proto) {
  Append(layout.minor_to_major, proto->mutable_minor_to_major());
  for (const std::vector<int64_t>& tile : layout.tiles) {
    Append(tile, proto->add_tiles()->mutable_dimensions());
  }
  proto->set_tail_padding_alignment_in_elements(layout.tail_padding_alignment);
  proto->set_index_primitive_type(
      static_cast<PrimitiveType>(layout.index_type));
  proto->set_pointer_primitive_type(
      static_cast<PrimitiveType>(layout.pointer_type));
  proto->set_element_size_in_bits(layout.element_size_in_bits);
  proto->set_memory_space(layout.memory_space);
  for (const Layout::Split& split : layout.splits) {
    SplitConfigProto* config = proto->add_split_configs();
    config->set_dimension(split.dimension);
    Append(split.indices, config->mutable_split_indices());
  }
  if (layout.physical_shape) {
    EncodeShape(layout.physical_shape, proto->mutable_physical_shape());
  }
  proto->set_dynamic_shape_metadata_prefix_bytes(layout.dynamic_prefix_bytes);
}

// Some types are lists of numbers; the rest are little-endian bytes.
absl::string_view NumberBytes(const LiteralProto& proto, ElementType type) {
  const auto view = [](const auto& list) {
    if (list.empty()) return absl::string_view();
    return absl::string_view(reinterpret_cast<const char*>(list.data()),
                             list.size() * sizeof(list[0]));
  };
  switch (type) {
    case ElementType::kPred:
      return view(proto.preds());
    case ElementType::kS32:
      return view(proto.s32s());
    case ElementType::kS64:
      return view(proto.s64s());
    case ElementType::kU32:
      return view(proto.u32s());
    case ElementType::kU64:
      return view(proto.u64s());
    case ElementType::kF32:
      return view(proto.f32s());
    case ElementType::kF64:
      return view(proto.f64s());
    case ElementType::kC64:
      return view(proto.c64s());
    case ElementType::kC128:
      return view(proto.c128s());
    default:
      return {};
  }
}

// Null if the type is not a list of numbers.
char* ResizeNumbers(LiteralProto* proto, ElementType type, size_t bytes) {
  const auto resize = [bytes](auto* list) -> char* {
    if (bytes == 0) return nullptr;
    list->Resize(static_cast<int>(bytes / sizeof(list->Get(0))), {});
    return reinterpret_cast<char*>(list->mutable_data());
  };
  switch (type) {
    case ElementType::kPred:
      return resize(proto->mutable_preds());
    case ElementType::kS32:
      return resize(proto->mutable_s32s());
    case ElementType::kS64:
      return resize(proto->mutable_s64s());
    case ElementType::kU32:
      return resize(proto->mutable_u32s());
    case ElementType::kU64:
      return resize(proto->mutable_u64s());
    case ElementType::kF32:
      return resize(proto->mutable_f32s());
    case ElementType::kF64:
      return resize(proto->mutable_f64s());
    case ElementType::kC64:
      return resize(proto->mutable_c64s());
    case ElementType::kC128:
      return resize(proto->mutable_c128s());
    default:
      return nullptr;
  }
}

const google::protobuf::FieldDescriptor* BytesField(ElementType type) {
  return LiteralProto::descriptor()->FindFieldByName(
      absl::StrCat(ElementTypeName(type), "s"));
}

// Copies elements between row-major order and the order of `shape`'s layout.
void Reorder(Shape shape, bool to_row_major, const char* from, char* to) {
  const size_t width = ByteWidth(shape.type());
  const int64_t count = shape.element_count();
  const absl::Span<const int64_t> order = shape.minor_to_major();
  if (count == 0) return;
  if (std::is_sorted(order.rbegin(), order.rend())) {
    std::memcpy(to, from, count * width);
    return;
  }
  std::vector<int64_t> strides(shape.rank(), 1);
  for (int i = shape.rank() - 2; i >= 0; --i) {
    strides[i] = strides[i + 1] * shape.dim(i + 1);
  }
  std::vector<int64_t> index(shape.rank());
  int64_t logical = 0;
  for (int64_t physical = 0; physical < count; ++physical) {
    std::memcpy(to + (to_row_major ? logical : physical) * width,
                from + (to_row_major ? physical : logical) * width, width);
    for (const int64_t dim : order) {
      logical += strides[dim];
      if (++index[dim] < shape.dim(dim)) break;
      logical -= strides[dim] * shape.dim(dim);
      index[dim] = 0;
    }
  }
}

absl::StatusOr<Literal> DecodeValues(const LiteralProto& proto, Shape shape) {
  HOIST_REQUIRE(shape.is_array() && !internal::IsUnbounded(shape),
                "a literal cannot have the shape ", shape);
  const ElementType type = shape.type();
  std::string scratch;
  absl::string_view bytes = NumberBytes(proto, type);
  if (const auto* field = BytesField(type); !field->is_repeated()) {
    bytes = proto.GetReflection()->GetStringReference(proto, field, &scratch);
  }
  HOIST_REQUIRE(
      internal::Wide{shape.element_count()} * ByteWidth(type) == bytes.size(),
      "expected ", shape.element_count(), " values for ", shape, ", found ",
      bytes.size() / ByteWidth(type));
  Literal literal = Literal::Uninitialized(shape.WithDefaultLayout());
  Reorder(shape, /*to_row_major=*/true, bytes.data(), literal.mutable_bytes());
  if (BitWidth(type) < 8) {
    char* narrow = literal.mutable_bytes();
    for (size_t i = 0; i < bytes.size(); ++i) {
      narrow[i] = static_cast<char>(
          IsInteger(type) ? WrapInteger(type, narrow[i])
                          : narrow[i] & ((1 << BitWidth(type)) - 1));
    }
  }
  for (int i = 0; i < std::min(proto.dynamic_sizes_size(), shape.rank()); ++i) {
    const int64_t size = proto.dynamic_sizes(i);
    if (!shape.is_dynamic(i)) continue;
    HOIST_REQUIRE(size >= 0 && size <= shape.dim(i),
                  "expected dynamic sizes within ", shape, ", found ", size);
    literal.set_dynamic_size(i, size);
  }
  return literal;
}

void EncodeValues(const Literal& literal, Shape shape, LiteralProto* proto) {
  const ElementType type = shape.type();
  for (int i = 0; i < shape.rank() && !shape.is_static(); ++i) {
    proto->add_dynamic_sizes(static_cast<int32_t>(literal.dynamic_size(i)));
  }
  const size_t size = literal.byte_count();
  if (char* list = ResizeNumbers(proto, type, size)) {
    return Reorder(shape, /*to_row_major=*/false, literal.bytes(), list);
  }
  if (size == 0) return;
  std::string bytes(size, '\0');
  Reorder(shape, /*to_row_major=*/false, literal.bytes(), bytes.data());
  if (BitWidth(type) < 8) {
    for (char& byte : bytes) {
      byte = static_cast<char>(byte & ((1 << BitWidth(type)) - 1));
    }
  }
  proto->GetReflection()->SetString(proto, BytesField(type), std::move(bytes));
}

absl::StatusOr<Shape> DecodeNewShape(absl::string_view bytes, Decoder& decoder,
                                     int depth);

absl::StatusOr<Shape> DecodeNestedShape(absl::string_view bytes,
                                        Decoder& decoder, int depth) {
  if (const Shape* known = decoder.shapes.Find(bytes)) return *known;
  const int64_t unknown_count = decoder.unknown_count;
  HOIST_ASSIGN_OR_RETURN(const Shape shape,
                         DecodeNewShape(bytes, decoder, depth));
  if (decoder.unknown_count == unknown_count)
    decoder.shapes.InsertCopy(bytes, shape);
  return shape;
}

absl::StatusOr<Shape> DecodeNewShape(absl::string_view bytes, Decoder& decoder,
                                     int depth) {
  const std::optional<Separated> parts =
      Separate(bytes, ShapeProto::kTupleShapesFieldNumber);
  if (!parts || depth == kMaxMessageDepth) return Damaged();
  const std::string rest = parts->rest();
  // Enough for a usual array, which then allocates nothing.
  alignas(std::max_align_t) char room[1024];
  google::protobuf::Arena arena(room, sizeof(room));
  ShapeProto& proto = *ShapeProto::default_instance().New(&arena);
  if (!Parse(rest, proto)) return Damaged();
  if (MayHaveUnknownFields(rest, ShapeProto::descriptor()))
    ++decoder.unknown_count;
  HOIST_ASSIGN_OR_RETURN(const ElementType type,
                         DecodeType(proto.element_type()));
  HOIST_REQUIRE(type != ElementType::kInvalid, "a shape is missing");
  if (type == ElementType::kToken) return Shape::Token();
  if (type == ElementType::kOpaque) return Shape::Opaque();
  if (type != ElementType::kTuple && type != ElementType::kBuffer) {
    return DecodeArray(proto, type, decoder);
  }
  std::vector<Shape> elements;
  for (const absl::string_view element : parts->chosen) {
    HOIST_ASSIGN_OR_RETURN(elements.emplace_back(),
                           DecodeNestedShape(element, decoder, depth + 1));
  }
  if (type == ElementType::kTuple) return internal::TupleOf(elements);
  HOIST_REQUIRE(elements.size() == 1 && elements[0].is_array(),
                "expected a buffer to hold one array");
  return Shape::Buffer(elements[0]);
}

}  // namespace

absl::StatusOr<Shape> DecodeShape(absl::string_view bytes, Decoder& decoder) {
  return DecodeNestedShape(bytes, decoder, 0);
}

absl::StatusOr<Shape> DecodeShape(const ShapeProto& proto, Decoder& decoder) {
  return DecodeShape(proto.SerializeAsString(), decoder);
}

void EncodeShape(Shape shape, ShapeProto* proto) {
  proto->set_element_type(static_cast<PrimitiveType>(shape.type()));
  for (const Shape element : shape.elements()) {
    EncodeShape(element, proto->add_tuple_shapes());
  }
  if (!shape.is_array()) return;
  Append(shape.dims(), proto->mutable_dimensions());
  for (int i = 0; i < shape.rank(); ++i) {
    proto->add_is_dynamic_dimension(shape.is_dynamic(i));
  }
  EncodeLayout(shape.layout(), proto->mutable_layout());
}

absl::StatusOr<Literal> DecodeLiteral(const LiteralProto& proto,
                                      Decoder& decoder) {
  HOIST_ASSIGN_OR_RETURN(const Shape shape,
                         DecodeShape(proto.shape(), decoder));
  if (shape.is_token()) return Literal::Zeros(shape);
  if (!shape.is_tuple()) return DecodeValues(proto, shape);
  std::vector<Literal> elements;
  for (const LiteralProto& element : proto.tuple_literals()) {
    HOIST_ASSIGN_OR_RETURN(elements.emplace_back(),
                           DecodeLiteral(element, decoder));
  }
  Literal tuple = Literal::Tuple(std::move(elements));
  HOIST_REQUIRE(SameIgnoringLayout(tuple.shape(), shape), "expected values of ",
                shape, ", found ", tuple.shape());
  return tuple;
}

void EncodeLiteral(const Literal& literal, Shape shape, LiteralProto* proto) {
  if (!SameIgnoringLayout(shape, literal.shape())) shape = literal.shape();
  // XLA's literals are neither tiled nor packed.
  std::vector<Shape> leaves = shape.Leaves();
  for (Shape& leaf : leaves) {
    if (!leaf.is_array()) continue;
    leaf = leaf.WithLayout({.minor_to_major = ToInts(leaf.minor_to_major())});
  }
  EncodeShape(shape.WithLeaves(leaves), proto->mutable_shape());
  if (shape.is_array()) return EncodeValues(literal, shape, proto);
  for (int i = 0; shape.is_tuple() && i < shape.tuple_size(); ++i) {
    EncodeLiteral(literal.elements()[i], shape.element(i),
                  proto->add_tuple_literals());
  }
}

}  // namespace hoist::wire
