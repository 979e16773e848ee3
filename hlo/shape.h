// A Shape is a pointer to an immutable node that is interned for the whole
// process, so it is free to copy, equal shapes are the same pointer, and a
// literal or a shape rule needs no module. A dump has a few hundred of them.

#ifndef HOIST_HLO_SHAPE_H_
#define HOIST_HLO_SHAPE_H_

#include <atomic>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"

namespace hoist {

struct Layout;  // layout.h
namespace internal {
struct ShapeNode;
}  // namespace internal

// The path to an element inside nested tuples.
using ShapeIndex = std::vector<int64_t>;

// The size of a dimension written "?".
inline constexpr int64_t kUnboundedSize = std::numeric_limits<int64_t>::min();

class Shape {
 public:
  // No shape: only operator bool and == may be used.
  Shape() = default;

  // With the default layout, in which the last dimension is the most minor.
  static Shape Array(ElementType type, absl::Span<const int64_t> dims);
  static Shape Scalar(ElementType type);
  // `dynamic` is empty or has a flag for each dimension. A null layout is none.
  static Shape Array(ElementType type, absl::Span<const int64_t> dims,
                     const std::vector<bool>& dynamic, const Layout* layout);
  static Shape Tuple(absl::Span<const Shape> elements);
  static Shape Token();
  static Shape Opaque();
  static Shape Buffer(
      Shape contents);  // b(f32[8]); element(0) is the contents.

  explicit operator bool() const { return node_ != nullptr; }
  // Layouts count. Never order by shapes' addresses: they differ between runs.
  friend bool operator==(Shape a, Shape b) { return a.node_ == b.node_; }
  template <typename H>
  friend H AbslHashValue(H state, Shape shape) {
    return H::combine(std::move(state), shape.node_);
  }
  // For tables of one's own; differs between runs.
  uintptr_t identity() const { return reinterpret_cast<uintptr_t>(node_); }

  ElementType type() const;
  bool is_array() const;
  bool is_tuple() const { return type() == ElementType::kTuple; }
  bool is_token() const { return type() == ElementType::kToken; }
  bool is_scalar() const { return is_array() && rank() == 0; }

  // A dynamic dimension's size is its bound, or kUnboundedSize.
  absl::Span<const int64_t> dims() const;
  int64_t dim(int64_t i) const;
  int rank() const;
  bool is_dynamic(int64_t i) const;
  const std::vector<bool>& dynamic_dims() const;  // Empty if none is.
  bool is_static() const;                         // Of every leaf.

  // Counts saturate at INT64_MAX, and take an unbounded dimension as 1.
  int64_t element_count() const;  // 0 unless an array.
  // Dense bytes of all leaves together: E(n) counts, tile padding does not.
  int64_t byte_size() const;

  absl::Span<const Shape> elements() const;
  Shape element(int64_t i) const;
  int tuple_size() const;
  // Leaves are whatever is not a tuple, left to right. () has none.
  int64_t leaf_count() const;
  // Itself, or the first thing in it that has no elements.
  Shape first_leaf() const;
  int64_t first_leaf_of(int64_t element) const;
  int depth() const;  // Of tuple nesting; 0 for a leaf.
  std::vector<Shape> Leaves() const;
  std::vector<ShapeIndex> LeafIndices() const;
  // No shape if the index leads nowhere.
  Shape At(absl::Span<const int64_t> index) const;
  // The number of the first leaf at or below a valid index.
  int64_t FirstLeafAt(absl::Span<const int64_t> index) const;

  bool has_layout() const;
  // For an array without a layout these describe the default one.
  const Layout& layout() const;
  absl::Span<const int64_t> minor_to_major() const;
  int64_t memory_space() const;

  Shape WithoutLayout() const;
  Shape WithDefaultLayout() const;
  Shape WithLayout(const Layout& layout) const;
  // Keeps the dimension order and memory space; tiles and E(n) stay only if the
  // width does.
  Shape WithType(ElementType type) const;
  // The same tuples around other leaves.
  Shape WithLeaves(absl::Span<const Shape> leaves) const;

  // As XLA prints it. Made once, on first use.
  absl::string_view text() const;
  std::string ToString() const { return std::string(text()); }

 private:
  friend struct internal::ShapeNode;
  explicit Shape(const internal::ShapeNode* node) : node_(node) {}

  const internal::ShapeNode* node_ = nullptr;
};

// Equal but for layouts.
inline bool SameIgnoringLayout(Shape a, Shape b) {
  return a.WithoutLayout() == b.WithoutLayout();
}

namespace internal {

struct ShapeNode {
  static Shape Intern(ElementType type, absl::Span<const int64_t> dims,
                      const std::vector<bool>& dynamic, const Layout* layout,
                      absl::Span<const Shape> elements);

  ElementType type = ElementType::kInvalid;
  bool is_array = false;
  bool is_static = true;
  bool has_layout = false;
  int depth = 0;
  Shape without_layout;
  int64_t element_count = 0;
  int64_t byte_size = 0;
  int64_t leaf_count = 1;
  std::vector<int64_t> dims;
  std::vector<Shape> elements;
  std::vector<int64_t> first_leaves;
  std::vector<bool> dynamic;
  const Layout* layout = nullptr;
  mutable std::atomic<const std::string*> text = nullptr;
};

}  // namespace internal

inline ElementType Shape::type() const { return node_->type; }
inline bool Shape::is_array() const { return node_->is_array; }
inline absl::Span<const int64_t> Shape::dims() const { return node_->dims; }
inline int64_t Shape::dim(int64_t i) const { return node_->dims[i]; }
inline int Shape::rank() const { return static_cast<int>(node_->dims.size()); }
inline bool Shape::is_dynamic(int64_t i) const {
  return !node_->dynamic.empty() && node_->dynamic[i];
}
inline const std::vector<bool>& Shape::dynamic_dims() const {
  return node_->dynamic;
}
inline bool Shape::is_static() const { return node_->is_static; }
inline int64_t Shape::element_count() const { return node_->element_count; }
inline int64_t Shape::byte_size() const { return node_->byte_size; }
inline absl::Span<const Shape> Shape::elements() const {
  return node_->elements;
}
inline Shape Shape::element(int64_t i) const { return node_->elements[i]; }
inline int Shape::tuple_size() const {
  return static_cast<int>(node_->elements.size());
}
inline Shape Shape::first_leaf() const {
  return is_tuple() && tuple_size() > 0 ? element(0).first_leaf() : *this;
}
inline int64_t Shape::leaf_count() const { return node_->leaf_count; }
inline int64_t Shape::first_leaf_of(int64_t element) const {
  return node_->first_leaves[element];
}
inline int Shape::depth() const { return node_->depth; }
inline bool Shape::has_layout() const { return node_->has_layout; }
inline const Layout& Shape::layout() const { return *node_->layout; }
inline Shape Shape::WithoutLayout() const { return node_->without_layout; }

}  // namespace hoist

#endif  // HOIST_HLO_SHAPE_H_
