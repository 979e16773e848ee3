#include "hoist/hlo/shape.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/shape_table.h"

namespace hoist {
namespace {

using internal::ShapeNode;

void AppendLeaves(Shape shape, std::vector<Shape>& leaves) {
  if (!shape.is_tuple()) return leaves.push_back(shape);
  for (const Shape element : shape.elements()) AppendLeaves(element, leaves);
}

void AppendLeafIndices(Shape shape, ShapeIndex& path,
                       std::vector<ShapeIndex>& indices) {
  if (!shape.is_tuple()) return indices.push_back(path);
  for (path.push_back(0); path.back() < shape.tuple_size(); ++path.back()) {
    AppendLeafIndices(shape.element(path.back()), path, indices);
  }
  path.pop_back();
}

std::string TupleText(Shape shape) {
  std::string text = "(";
  for (int i = 0; i < shape.tuple_size(); ++i) {
    if (i > 0) text += ", ";
    if (i > 0 && i % 5 == 0) absl::StrAppend(&text, "/*index=", i, "*/");
    absl::StrAppend(&text, shape.element(i).text());
  }
  return text + ")";
}

std::string TextOf(Shape shape) {
  if (shape.is_tuple()) return TupleText(shape);
  if (shape.type() == ElementType::kBuffer)
    return absl::StrCat("b(", shape.element(0).text(), ")");
  std::string text = absl::StrCat(ElementTypeName(shape.type()), "[");
  for (int i = 0; i < shape.rank(); ++i) {
    if (i > 0) text += ',';
    if (shape.dim(i) == kUnboundedSize) {
      text += '?';
    } else {
      absl::StrAppend(&text, shape.is_dynamic(i) ? "<=" : "", shape.dim(i));
    }
  }
  text += ']';
  if (shape.has_layout()) {
    const std::string layout = shape.layout().ToString();
    if (layout != "{}") text += layout;
  }
  return text;
}

}  // namespace

Shape Shape::Array(ElementType type, absl::Span<const int64_t> dims) {
  if (dims.empty()) return Scalar(type);
  return ShapeNode::Intern(type, dims, {}, internal::DefaultLayout(dims.size()),
                           {});
}

Shape Shape::Scalar(ElementType type) {
  static std::atomic<const ShapeNode*> scalars[kElementTypeLimit];
  std::atomic<const ShapeNode*>& slot =
      scalars[static_cast<int>(type) % kElementTypeLimit];
  if (const ShapeNode* known = slot.load(std::memory_order_acquire))
    return Shape(known);
  const Shape shape = ShapeNode::Intern(type, {}, {}, nullptr, {});
  slot.store(shape.node_, std::memory_order_release);
  return shape;
}

Shape Shape::Array(ElementType type, absl::Span<const int64_t> dims,
                   const std::vector<bool>& dynamic, const Layout* layout) {
  const Layout* shared = layout != nullptr && BitWidth(type) > 0
                             ? internal::InternLayout(*layout)
                             : nullptr;
  if (std::find(dynamic.begin(), dynamic.end(), true) == dynamic.end()) {
    return ShapeNode::Intern(type, dims, {}, shared, {});
  }
  return ShapeNode::Intern(type, dims, dynamic, shared, {});
}

Shape Shape::Tuple(absl::Span<const Shape> elements) {
  return ShapeNode::Intern(ElementType::kTuple, {}, {}, nullptr, elements);
}

Shape Shape::Token() { return Scalar(ElementType::kToken); }
Shape Shape::Opaque() { return Scalar(ElementType::kOpaque); }

Shape Shape::Buffer(Shape contents) {
  return ShapeNode::Intern(ElementType::kBuffer, {}, {}, nullptr, {contents});
}

std::vector<Shape> Shape::Leaves() const {
  std::vector<Shape> leaves;
  leaves.reserve(leaf_count());
  AppendLeaves(*this, leaves);
  return leaves;
}

std::vector<ShapeIndex> Shape::LeafIndices() const {
  ShapeIndex path;
  std::vector<ShapeIndex> indices;
  AppendLeafIndices(*this, path, indices);
  return indices;
}

Shape Shape::At(absl::Span<const int64_t> index) const {
  Shape shape = *this;
  for (const int64_t i : index) {
    if (!shape.is_tuple() || i < 0 || i >= shape.tuple_size()) return {};
    shape = shape.element(i);
  }
  return shape;
}

int64_t Shape::FirstLeafAt(absl::Span<const int64_t> index) const {
  Shape shape = *this;
  int64_t leaf = 0;
  for (const int64_t i : index) {
    leaf += shape.first_leaf_of(i);
    shape = shape.element(i);
  }
  return leaf;
}

absl::Span<const int64_t> Shape::minor_to_major() const {
  return layout().minor_to_major;
}

int64_t Shape::memory_space() const { return layout().memory_space; }

Shape Shape::WithDefaultLayout() const {
  if (is_array()) {
    const Layout* plain = internal::DefaultLayout(rank());
    if (has_layout() && node_->layout == plain) return *this;
    return ShapeNode::Intern(type(), dims(), dynamic_dims(), plain, {});
  }
  std::vector<Shape> parts = node_->elements;
  for (Shape& part : parts) part = part.WithDefaultLayout();
  return ShapeNode::Intern(type(), {}, {}, nullptr, parts);
}

Shape Shape::WithLayout(const Layout& layout) const {
  return is_array() ? Array(type(), dims(), dynamic_dims(), &layout) : *this;
}

Shape Shape::WithType(ElementType new_type) const {
  if (new_type == type() || !is_array()) return *this;
  const Layout* kept = has_layout() ? node_->layout : nullptr;
  if (kept != nullptr && BitWidth(new_type) != BitWidth(type()) &&
      (!kept->tiles.empty() || kept->element_size_in_bits != 0)) {
    kept = internal::InternLayout({.minor_to_major = kept->minor_to_major,
                                   .memory_space = kept->memory_space});
  }
  return ShapeNode::Intern(new_type, dims(), dynamic_dims(), kept, {});
}

Shape Shape::WithLeaves(absl::Span<const Shape> leaves) const {
  if (!is_tuple()) return leaves.front();
  std::vector<Shape> parts = node_->elements;
  for (size_t i = 0; i < parts.size(); ++i)
    parts[i] = parts[i].WithLeaves(leaves.subspan(node_->first_leaves[i]));
  return Tuple(parts);
}

absl::string_view Shape::text() const {
  const std::string* known = node_->text.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto made = std::make_unique<std::string>(TextOf(*this));
  // Another thread may have made the same text meanwhile.
  return node_->text.compare_exchange_strong(known, made.get())
             ? *made.release()
             : *known;
}

}  // namespace hoist
