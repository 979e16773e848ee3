#include "hoist/parser/text/shape_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/fixed_array.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/support/diagnostic.h"

namespace hoist::text {
namespace {

// Longer spellings are rare, and are read each time.
constexpr size_t kMaxRememberedBytes = 128;
constexpr int64_t kMaxLayoutNumber = int64_t{1} << 40;

std::vector<absl::string_view> TypeNames() {
  std::vector<absl::string_view> names;
  for (int i = 1; i < kElementTypeLimit; ++i) {
    names.push_back(ElementTypeName(static_cast<ElementType>(i)));
  }
  return names;
}

// Dimensions of size 0 do not excuse the others, whose products are strides.
bool IsTooLarge(ElementType type, absl::Span<const int64_t> sizes) {
  int64_t bytes = std::max(ByteWidth(type), 1);
  for (const int64_t size : sizes) {
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(size, 1), &bytes)) {
      return true;
    }
  }
  return bytes > kMaxArrayBytes;
}

}  // namespace

bool IsPermutation(const std::vector<int64_t>& values, int64_t size) {
  if (values.size() != size) return false;
  absl::FixedArray<bool> seen(size, false);
  for (const int64_t value : values) {
    if (value < 0 || value >= size || seen[value]) return false;
    seen[value] = true;
  }
  return true;
}

bool Resembles(Shape a, Shape b) {
  if (SameIgnoringLayout(a, b)) return true;
  if (a.type() != b.type() || a.rank() != b.rank()) return false;
  for (int i = 0; i < a.rank(); ++i) {
    if (a.dim(i) != b.dim(i) && a.dim(i) != kUnboundedSize &&
        b.dim(i) != kUnboundedSize) {
      return false;
    }
  }
  return std::equal(a.elements().begin(), a.elements().end(),
                    b.elements().begin(), b.elements().end(), Resembles);
}

bool ShapeReader::AtShape() {
  if (in_.Peek() == '(') return true;
  const char* start = in_.at();
  const absl::string_view word = in_.Word();
  const char next = in_.Current() == '[' ? '[' : in_.Peek();
  in_.MoveTo(start);
  return !word.empty() && (next == '[' || (next == '(' && word == "b"));
}

Shape ShapeReader::ReadIfAny() {
  const char* start = in_.Next();
  if (const char* stop = in_.Current() != '(' ? GuessArrayEnd() : nullptr) {
    if (const Shape* known = known_.Find(Cursor::Between(start, stop))) {
      in_.MoveTo(stop);
      return *known;
    }
  }
  return AtShape() ? Read() : Shape();
}

Shape ShapeReader::ReadBeforeValues() {
  return ReadLeaf(0, /*values_follow=*/true);
}

// Where "f32[2,3]{1,0}" would end. Null unless that is plain to see.
const char* ShapeReader::GuessArrayEnd() const {
  const char* p = in_.at();
  const char* limit = p + std::min(in_.remaining(), kMaxRememberedBytes);
  p = FindFirstOf<']'>(p, limit);
  if (limit - p < 3) return nullptr;
  if (*++p != '{') {
    const bool layout_may_follow =
        *p == ' ' && p[1] == '{' && (p + 2 == limit || p[2] != '\n');
    return layout_may_follow ? nullptr : p;
  }
  p = FindFirstOf<'}'>(p, limit);
  return p < limit ? p + 1 : nullptr;
}

Shape ShapeReader::ReadNested(int depth) {
  if (depth > kMaxTupleDepth) {
    in_.Fail(
        absl::StrCat("shapes nest deeper than the limit of ", kMaxTupleDepth));
    return Shape::Token();
  }
  if (in_.Peek() == '(') return ReadTuple(depth);
  const char* start = in_.at();
  const char* stop = GuessArrayEnd();
  if (stop == nullptr) return ReadLeaf(depth, /*values_follow=*/false);
  const absl::string_view spelling = Cursor::Between(start, stop);
  if (const Shape* known = known_.Find(spelling)) {
    in_.MoveTo(stop);
    return *known;
  }
  const Shape shape = ReadLeaf(depth, /*values_follow=*/false);
  if (in_.at() == stop && in_.ok()) known_.InsertCopy(spelling, shape);
  return shape;
}

Shape ShapeReader::ReadTuple(int depth) {
  const char* start = in_.at();
  const size_t first = elements_.size();
  int64_t leaves = 0;
  in_.List('(', ')', [&] {
    const Shape element = ReadNested(depth + 1);
    leaves += element.leaf_count();
    elements_.push_back(element);
  });
  if (leaves > kMaxTupleLeaves || depth == kMaxTupleDepth) {
    in_.FailAt(start, absl::StrCat("this tuple is past the limits of ",
                                   kMaxTupleLeaves, " leaves and ",
                                   kMaxTupleDepth, " levels"));
  }
  const Shape tuple =
      in_.ok() ? Shape::Tuple(absl::MakeConstSpan(elements_).subspan(first))
               : Shape::Token();
  elements_.resize(first);
  return tuple;
}

Shape ShapeReader::ReadLeaf(int depth, bool values_follow) {
  const char* start = in_.Next();
  if (in_.EatWord("b")) {
    in_.Expect('(');
    const Shape contents = ReadNested(depth + 1);
    in_.Expect(')');
    if (!contents.is_array()) in_.FailAt(start, "a buffer holds an array");
    return in_.ok() ? Shape::Buffer(contents) : Shape::Token();
  }
  const Dimensions dims = ReadDimensions();
  const int rank = static_cast<int>(dims.sizes.size());
  if (dims.type == ElementType::kToken || dims.type == ElementType::kOpaque) {
    if (rank != 0) in_.FailAt(start, "this type has no dimensions");
    return dims.type == ElementType::kToken ? Shape::Token() : Shape::Opaque();
  }
  if (IsTooLarge(dims.type, dims.sizes)) {
    in_.FailAt(start, absl::StrCat("this array is larger than the limit of ",
                                   kMaxArrayBytes, " bytes"));
  }
  const Layout layout =
      AtLayout(values_follow) ? ReadLayout(rank, depth) : Layout::Default(rank);
  if (!in_.ok()) return Shape::Token();
  return Shape::Array(dims.type, dims.sizes, dims.dynamic, &layout);
}

ElementType ShapeReader::ReadType() {
  const absl::string_view word = in_.PeekWord();
  const std::optional<ElementType> type = ElementTypeNamed(word);
  if (type && type != ElementType::kTuple && type != ElementType::kBuffer &&
      type != ElementType::kInvalid) {
    in_.Word();
    return *type;
  }
  if (AtShape() && !word.empty()) {
    in_.Fail(absl::StrCat("unknown element type '", word.substr(0, 40), "'",
                          DidYouMean(word, TypeNames())));
  }
  in_.FailExpecting("a shape");
  return ElementType::kPred;
}

ShapeReader::Dimensions ShapeReader::ReadDimensions() {
  Dimensions dims;
  dims.type = ReadType();
  in_.List('[', ']', [&] {
    if (dims.sizes.size() == kMaxRank) {
      in_.Fail(absl::StrCat("the rank is above the limit of ", kMaxRank));
    }
    const bool unbounded = in_.Eat('?');
    const bool dynamic = unbounded || in_.Eat("<=");
    dims.sizes.push_back(unbounded
                             ? kUnboundedSize
                             : in_.IntIn(0, kMaxArrayBytes, "a dimension"));
    if (!dynamic) return;
    dims.dynamic.resize(dims.sizes.size());
    dims.dynamic.back() = true;
  });
  if (!dims.dynamic.empty()) dims.dynamic.resize(dims.sizes.size());
  return dims;
}

// The brace may instead open a computation's body or a literal's values.
bool ShapeReader::AtLayout(bool values_follow) {
  const char* start = in_.at();
  bool found = false;
  if (values_follow) {
    if (in_.Current() == '{') {
      in_.RawBraces();
      found = !in_.AtEnd() && in_.Current() != ',' && in_.Current() != ')';
    }
  } else if (in_.Eat('{')) {
    const char first = in_.Peek();
    found = IsDigit(first) || first == ':' || (first == '}' && *start == '{');
  }
  in_.MoveTo(start);
  return found;
}

Layout ShapeReader::ReadLayout(int rank, int depth) {
  const char* start = in_.Next();
  Layout layout;
  layout.minor_to_major.reserve(rank);
  in_.Expect('{');
  if (IsDigit(in_.Peek())) {
    do {
      layout.minor_to_major.push_back(in_.Int());
    } while (in_.Eat(','));
  }
  if (in_.Eat(':')) {
    while (in_.ok() && in_.Peek() != '}') ReadLayoutPart(layout, depth);
  }
  in_.Expect('}');
  if (!IsPermutation(layout.minor_to_major, rank)) {
    in_.FailAt(start, absl::StrCat("this layout must list each of the ", rank,
                                   " dimensions once"));
  }
  return layout;
}

void ShapeReader::ReadLayoutPart(Layout& layout, int depth) {
  const auto number = [&](int64_t low) {
    const int64_t value = in_.IntIn(low, kMaxLayoutNumber, "this number");
    in_.Expect(')');
    return value;
  };
  const auto index_type = [&] {
    const ElementType type = ReadType();
    if (!IsInteger(type)) in_.Fail("an index type must be an integer type");
    in_.Expect(')');
    return type;
  };
  if (in_.Eat("T")) {
    do {
      std::vector<int64_t>& tile = layout.tiles.emplace_back();
      in_.List('(', ')', [&] {
        tile.push_back(in_.Eat('*')
                           ? kCombineDimension
                           : in_.IntIn(1, kMaxLayoutNumber, "a tile's size"));
      });
    } while (in_.Peek() == '(');
  } else if (in_.Eat("SC")) {
    do {
      Layout::Split& split = layout.splits.emplace_back();
      in_.Expect('(');
      split.dimension = in_.IntIn(0, kMaxRank, "a split's dimension");
      split.indices = in_.Ints(':', ')');
    } while (in_.Peek() == '(');
  } else if (in_.Eat("S(")) {
    layout.memory_space = number(0);
  } else if (in_.Eat("E(")) {
    layout.element_size_in_bits = number(0);
  } else if (in_.Eat("L(")) {
    layout.tail_padding_alignment = number(1);
  } else if (in_.Eat("M(")) {
    layout.dynamic_prefix_bytes = number(0);
  } else if (in_.Eat("#(")) {
    layout.index_type = index_type();
  } else if (in_.Eat("*(")) {
    layout.pointer_type = index_type();
  } else if (in_.Eat("P(")) {
    layout.physical_shape = ReadNested(depth + 1);
    in_.Expect(')');
  } else if (in_.Eat("D(")) {
    // Sparse arrays left XLA; old dumps still mark dense dimensions so.
    in_.ListUntil(')', [&] {
      if (!in_.EatWord("D")) in_.Fail("sparse layouts are not supported");
    });
  } else {
    in_.FailExpecting("a part of a layout, such as T(8,128) or S(1)");
  }
}

}  // namespace hoist::text
