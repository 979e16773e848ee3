#include "hoist/hlo/verifier/rule_support.h"

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

bool Fits(Shape a, Shape b, bool mix_floats) {
  if (SameIgnoringLayout(a, b)) return true;
  if (a.is_array() && b.is_array()) {
    return (mix_floats ? TypesMix(a.type(), b.type()) : a.type() == b.type()) &&
           DimsFit(a.dims(), b.dims());
  }
  if (a.type() != b.type() || a.tuple_size() != b.tuple_size()) return false;
  for (int i = 0; i < a.tuple_size(); ++i) {
    // Runs of one shape are common, and may be deep.
    if (i > 0 && a.element(i) == a.element(i - 1) &&
        b.element(i) == b.element(i - 1)) {
      continue;
    }
    if (!Fits(a.element(i), b.element(i), mix_floats)) return false;
  }
  return true;
}

absl::Status MarkDims(absl::string_view what, Ints dims, int64_t rank,
                      std::bitset<kMaxRank + 1>& seen) {
  for (int64_t dim : dims) {
    HOIST_REQUIRE(dim >= 0 && dim < rank && dim <= kMaxRank, "expected ", what,
                  " to name dimensions below ", rank, ", found ", dims);
    HOIST_REQUIRE(!seen[dim], "expected distinct dimensions, found ", dim,
                  " again in ", what, "=", dims);
    seen[dim] = true;
  }
  return absl::OkStatus();
}

Wide Dilated(int64_t size, int64_t dilation) {
  return size == 0 ? 0 : (Wide{size} - 1) * dilation + 1;
}

}  // namespace

bool DimsFit(Ints a, Ints b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), SizesFit);
}

bool TypesMix(ElementType a, ElementType b) {
  return a == b || (IsFloat(a) && IsFloat(b));
}

ElementType WiderType(ElementType a, ElementType b) {
  const auto capacity = [](ElementType type) {
    const ElementType part = ComponentType(type);
    const FloatFormat format =
        IsFloat(part) ? FloatFormatOf(part) : FloatFormat{};
    return std::tuple(IsComplex(type), format.exponent_bits,
                      format.mantissa_bits, BitWidth(type),
                      IsSignedInteger(type));
  };
  return a != b && capacity(b) > capacity(a) ? b : a;
}

bool Compatible(Shape a, Shape b) { return Fits(a, b, false); }
bool Mixable(Shape a, Shape b) { return Fits(a, b, true); }

bool IsUnbounded(Shape array) { return Contains(array.dims(), kUnboundedSize); }

bool IsScalarOf(Shape shape, ElementType type) {
  return shape.is_scalar() && shape.type() == type;
}

bool Contains(Ints list, int64_t value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

DimsBuilder::DimsBuilder(Shape array) {
  for (int i = 0; i < array.rank(); ++i) AddFrom(array, i);
}

void DimsBuilder::Add(Wide size, bool dynamic) {
  dims_.push_back(0);
  dynamic_.push_back(false);
  Set(static_cast<int64_t>(dims_.size()) - 1, size, dynamic);
}

void DimsBuilder::AddFrom(Shape array, int64_t dimension) {
  Add(array.dim(dimension), array.is_dynamic(dimension));
}

void DimsBuilder::Set(int64_t dimension, Wide size) {
  Set(dimension, size, dynamic_[dimension]);
}

void DimsBuilder::Set(int64_t dimension, Wide size, bool dynamic) {
  overflowed_ |= size > kLargest || size < kUnboundedSize;
  dims_[dimension] = static_cast<int64_t>(size);
  dynamic_[dimension] = dynamic || size == kUnboundedSize;
}

ShapeOr DimsBuilder::Build(ElementType type) const {
  HOIST_REQUIRE(!overflowed_, "a dimension of the result overflows 64 bits");
  HOIST_REQUIRE(dims_.size() <= kMaxRank, "expected a result of at most ",
                kMaxRank, " dimensions, found ", dims_.size());
  for (int64_t size : dims_) {
    HOIST_REQUIRE(size >= 0 || size == kUnboundedSize,
                  "expected no negative size in the result, found ", dims_);
  }
  Shape shape;
  if (std::find(dynamic_.begin(), dynamic_.end(), true) == dynamic_.end()) {
    shape = Shape::Array(type, dims_);
  } else {
    const Layout layout = Layout::Default(static_cast<int>(dims_.size()));
    shape = Shape::Array(type, dims_, dynamic_, &layout);
  }
  HOIST_REQUIRE(shape.byte_size() <= kMaxArrayBytes, "the result ", shape,
                " is larger than the limit of ", kMaxArrayBytes, " bytes");
  return shape;
}

ShapeOr Retyped(Shape array, ElementType type) {
  return array.type() == type ? array : array.WithType(type);
}

ShapeOr TupleOf(absl::Span<const Shape> elements) {
  Wide leaves = 0;
  for (Shape element : elements) {
    HOIST_REQUIRE(element.depth() < kMaxTupleDepth,
                  "tuples nest deeper than the limit of ", kMaxTupleDepth);
    leaves += element.leaf_count();
  }
  HOIST_REQUIRE(leaves <= kMaxTupleLeaves,
                "the tuple has more leaves than the limit of ",
                kMaxTupleLeaves);
  return Shape::Tuple(elements);
}

ShapeOr OneOrTuple(absl::Span<const Shape> elements) {
  return elements.size() == 1 ? elements[0] : TupleOf(elements);
}

absl::Status RequireArrays(const ShapeQuery& op) {
  for (size_t i = 0; i < op.operands.size(); ++i) {
    HOIST_REQUIRE(op.operands[i].is_array(), "expected operand ", i,
                  " to be an array, found ", op.operands[i]);
  }
  return absl::OkStatus();
}

absl::Status RequireOperands(const ShapeQuery& op, int64_t least) {
  HOIST_REQUIRE(op.operands.size() >= least, "expected ", least,
                " or more operands, found ", op.operands.size());
  return absl::OkStatus();
}

absl::Status RequireCalleeCount(Opcode opcode, size_t count) {
  if (opcode == Opcode::kConditional || opcode == Opcode::kCustomCall ||
      opcode == Opcode::kUnknown) {
    HOIST_REQUIRE(count <= kMaxCallees, "more callees than the limit of ",
                  kMaxCallees);
    return absl::OkStatus();
  }
  int expected = 0;
  for (const Attr key : InfoOf(opcode).required) {
    expected += InfoOf(key).kind == AttrKind::kCallee ? 1 : 0;
  }
  HOIST_REQUIRE(count == expected, "expected ", expected,
                " called computations, found ", count);
  return absl::OkStatus();
}

absl::Status RequireDeclared(const ShapeQuery& op) {
  HOIST_REQUIRE(op.declared, "the shape of a ", OpcodeName(op.opcode),
                " cannot be inferred: write it before the opcode");
  return absl::OkStatus();
}

absl::Status RequireDeclaredArray(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  HOIST_REQUIRE(op.declared.is_array(), "expected an array result, found ",
                op.declared);
  return absl::OkStatus();
}

absl::Status RequireToken(const ShapeQuery& op, int64_t operand) {
  HOIST_REQUIRE(op.operands[operand].is_token(), "expected operand ", operand,
                " to be a token, found ", op.operands[operand]);
  return absl::OkStatus();
}

absl::Status RequireDistinctDims(const ShapeQuery& op,
                                 std::initializer_list<Attr> keys,
                                 int64_t rank) {
  std::bitset<kMaxRank + 1> seen;
  for (Attr key : keys) {
    HOIST_RETURN_IF_ERROR(
        MarkDims(InfoOf(key).name, op.attributes->ints(key), rank, seen));
  }
  return absl::OkStatus();
}

absl::Status RequireDistinctDims(absl::string_view what, Ints dims,
                                 int64_t rank) {
  std::bitset<kMaxRank + 1> seen;
  return MarkDims(what, dims, rank, seen);
}

absl::Status RequireSorted(const ShapeQuery& op, Attr key) {
  const Ints dims = op.attributes->ints(key);
  HOIST_REQUIRE(std::is_sorted(dims.begin(), dims.end()), "expected ",
                InfoOf(key).name, " to be sorted, found ", dims);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> SoleDimension(const ShapeQuery& op, int64_t rank) {
  const Ints dims = op.attributes->ints(Attr::kDimensions);
  HOIST_REQUIRE(dims.size() == 1 && dims[0] >= 0 && dims[0] < rank,
                "expected one dimension below ", rank,
                ", found dimensions=", dims);
  return dims[0];
}

absl::Status RequireParameters(Computation callee,
                               absl::Span<const Shape> arguments,
                               bool (*fits)(Shape, Shape)) {
  HOIST_REQUIRE(callee.parameter_count() == arguments.size(), "expected ",
                callee.name(), " to have ", arguments.size(),
                " parameters, found ", callee.parameter_count());
  for (int i = 0; i < callee.parameter_count(); ++i) {
    const Shape parameter = callee.parameter(i).shape();
    HOIST_REQUIRE(parameter == arguments[i] || fits(parameter, arguments[i]),
                  "expected parameter ", i, " of ", callee.name(), " to be ",
                  arguments[i], ", found ", parameter);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Shape>> ReducerResults(
    Computation reducer, absl::Span<const Shape> inputs,
    absl::Span<const Shape> initial) {
  const Shape root = reducer.root().shape();
  std::vector<Shape> results = {root};
  if (root.is_tuple()) {
    results.assign(root.elements().begin(), root.elements().end());
  }
  HOIST_REQUIRE(results.size() == inputs.size(), "expected ", reducer.name(),
                " to give ", inputs.size(), " scalars, found ", root);
  std::vector<Shape> arguments = results;
  for (size_t i = 0; i < inputs.size(); ++i) {
    HOIST_REQUIRE(results[i].is_scalar(), "expected ", reducer.name(),
                  " to give scalars, found ", root);
    HOIST_REQUIRE(Mixable(results[i], initial[i]), "expected initial value ", i,
                  " to be ", results[i], ", as ", reducer.name(),
                  " gives, found ", initial[i]);
    HOIST_REQUIRE(TypesMix(results[i].type(), inputs[i].type()),
                  "expected input ", i, " to have elements of type ",
                  results[i].type(), ", as ", reducer.name(), " gives, found ",
                  inputs[i]);
    arguments.push_back(Shape::Scalar(inputs[i].type()));
  }
  HOIST_RETURN_IF_ERROR(RequireParameters(reducer, arguments, Mixable));
  return results;
}

absl::StatusOr<std::vector<int64_t>> WindowPlaces(const ShapeQuery& op,
                                                  Ints base) {
  const std::vector<WindowDim> window = WindowOf(*op.attributes);
  HOIST_REQUIRE(window.size() == base.size(), "expected a window of ",
                base.size(), " dimensions, found ", window.size());
  std::vector<int64_t> places;
  for (size_t i = 0; i < base.size(); ++i) {
    const WindowDim& dim = window[i];
    HOIST_REQUIRE(dim.size > 0 && dim.stride > 0 && dim.base_dilation > 0 &&
                      dim.window_dilation > 0,
                  "expected a positive size, stride and dilations in window "
                  "dimension ",
                  i, ", found size=", dim.size, " stride=", dim.stride,
                  " lhs_dilate=", dim.base_dilation,
                  " rhs_dilate=", dim.window_dilation);
    if (base[i] == kUnboundedSize) {
      places.push_back(kUnboundedSize);
      continue;
    }
    const Wide dilated = Dilated(base[i], dim.base_dilation);
    const Wide span = Dilated(dim.size, dim.window_dilation);
    // So that whoever walks the window can do it in 64 bits.
    const auto small = [](Wide value) {
      return value <= kMaxArrayBytes && value >= -kMaxArrayBytes;
    };
    HOIST_REQUIRE(small(dilated) && small(span) && small(dim.padding_low) &&
                      small(dim.padding_high),
                  "window dimension ", i, " spans more than the limit of ",
                  kMaxArrayBytes, " elements");
    const Wide padded = dilated + dim.padding_low + dim.padding_high;
    places.push_back(
        span > padded ? 0
                      : static_cast<int64_t>((padded - span) / dim.stride + 1));
  }
  return places;
}

}  // namespace hoist::internal
