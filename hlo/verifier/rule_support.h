// Internal: the comparisons and checks that shape rules share.

#ifndef HOIST_RULE_SUPPORT_H_
#define HOIST_RULE_SUPPORT_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/shape_inference.h"

namespace hoist::internal {

using ShapeOr = absl::StatusOr<Shape>;
using Ints = absl::Span<const int64_t>;
// Holds any sum or product of two attribute values.
using Wide = __int128;

// An unbounded size fits any other.
inline bool SizesFit(int64_t a, int64_t b) {
  return a == b || a == kUnboundedSize || b == kUnboundedSize;
}
bool DimsFit(Ints a, Ints b);
// Equal, or both floating point.
bool TypesMix(ElementType a, ElementType b);
// Of two types that mix, the one that holds more.
ElementType WiderType(ElementType a, ElementType b);

// Equal but for layouts and for which dimensions are dynamic.
bool Compatible(Shape a, Shape b);
// The same, but any floating-point type stands for any other.
bool Mixable(Shape a, Shape b);
bool IsUnbounded(Shape array);
bool IsScalarOf(Shape shape, ElementType type);
bool Contains(Ints list, int64_t value);

// Collects the dimensions of a result, and refuses what no array may have.
class DimsBuilder {
 public:
  DimsBuilder() = default;
  explicit DimsBuilder(Shape array);

  void Add(Wide size, bool dynamic = false);
  void AddFrom(Shape array, int64_t dimension);
  void Set(int64_t dimension, Wide size);
  void Set(int64_t dimension, Wide size, bool dynamic);
  // With the default layout.
  ShapeOr Build(ElementType type) const;

 private:
  std::vector<int64_t> dims_;
  std::vector<bool> dynamic_;
  bool overflowed_ = false;
};

// Another element type, with the same dimensions and their order in memory.
ShapeOr Retyped(Shape array, ElementType type);
ShapeOr TupleOf(absl::Span<const Shape> elements);
// What an op with a result for each operand gives.
ShapeOr OneOrTuple(absl::Span<const Shape> elements);

absl::Status RequireArrays(const ShapeQuery& op);
absl::Status RequireOperands(const ShapeQuery& op, int64_t least);
absl::Status RequireCalleeCount(Opcode opcode, size_t count);
absl::Status RequireDeclared(const ShapeQuery& op);
absl::Status RequireDeclaredArray(const ShapeQuery& op);
absl::Status RequireToken(const ShapeQuery& op, int64_t operand);

// The lists name dimensions below `rank`, and none twice between them.
absl::Status RequireDistinctDims(const ShapeQuery& op,
                                 std::initializer_list<Attr> keys,
                                 int64_t rank);
absl::Status RequireDistinctDims(absl::string_view what, Ints dims,
                                 int64_t rank);
absl::Status RequireSorted(const ShapeQuery& op, Attr key);
// The one entry of dimensions={}.
absl::StatusOr<int64_t> SoleDimension(const ShapeQuery& op, int64_t rank);

// The callee takes exactly these, by `fits`.
absl::Status RequireParameters(Computation callee,
                               absl::Span<const Shape> arguments,
                               bool (*fits)(Shape, Shape));
// Checks a computation that folds elements of `inputs` into accumulators that
// start as `initial`, and gives the accumulators' shapes.
absl::StatusOr<std::vector<Shape>> ReducerResults(
    Computation reducer, absl::Span<const Shape> inputs,
    absl::Span<const Shape> initial);

// How many places the op's window takes along each of `base`.
absl::StatusOr<std::vector<int64_t>> WindowPlaces(const ShapeQuery& op,
                                                  Ints base);

}  // namespace hoist::internal

#endif  // HOIST_RULE_SUPPORT_H_
