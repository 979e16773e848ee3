#include "hoist/tests/random/random_ops.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "hoist/hlo/layout.h"

namespace hoist {
namespace {

using enum Opcode;
using Dims = std::vector<int64_t>;

constexpr int64_t kMaxElements = 64;

Dims DimsOf(Instr value) {
  return {value.shape().dims().begin(), value.shape().dims().end()};
}

// An array of rank 1 or more that an op may make a few times larger.
Instr SmallArray(Scope& scope) {
  const Instr value = scope.AnyNumbers();
  const bool suits = value.shape().rank() > 0 && value.shape().rank() < 4 &&
                     value.shape().element_count() <= kMaxElements;
  return suits ? value
               : scope.ValueOf(Shape::Array(value.shape().type(), {2, 4}));
}

Opcode UnaryFor(ElementType type, Random& random) {
  if (IsFloat(type))
    return OneOf(random, {kNegate, kAbs, kTanh, kExponential, kFloor, kSine,
                          kSign, kCopy, kSqrt});
  return IsSignedInteger(type) ? OneOf(random, {kNegate, kAbs, kNot, kCopy})
                               : OneOf(random, {kNot, kCopy});
}

Opcode BinaryFor(ElementType type, Random& random) {
  if (type == ElementType::kPred) return OneOf(random, {kAnd, kOr, kXor});
  if (IsInteger(type) && random.OneIn(3))
    return OneOf(random,
                 {kAnd, kOr, kXor, kRemainder, kShiftLeft, kShiftRightLogical});
  return OneOf(random, {kAdd, kAdd, kAdd, kMultiply, kMultiply, kSubtract,
                        kDivide, kMaximum, kMinimum});
}

Instr Unary(Scope& scope) {
  const Instr value = scope.AnyArray();
  return scope.build().Unary(UnaryFor(value.shape().type(), scope.random()),
                             value);
}

Instr Binary(Scope& scope) {
  Random& random = scope.random();
  Instr left = scope.AnyArray();
  Instr right = random.OneIn(3) ? scope.Constant(left.shape(), random)
                                : scope.ValueOf(left.shape());
  if (random.OneIn(2)) std::swap(left, right);
  return scope.build().Binary(BinaryFor(left.shape().type(), random), left,
                              right);
}

Instr Convert(Scope& scope) {
  const Instr value = scope.AnyArray();
  return scope.build().Convert(value, RandomArrayShape(scope.random()).type());
}

Instr Compare(Scope& scope) {
  const Instr left = scope.AnyNumbers();
  const Instr right = scope.ValueOf(left.shape());
  return scope.build().Compare(
      OneOf(scope.random(), {"EQ", "NE", "LT", "LE", "GT", "GE"}), left, right);
}

Instr Select(Scope& scope) {
  const Instr on_true = scope.AnyArray();
  const Instr on_false = scope.ValueOf(on_true.shape());
  const Instr condition =
      scope.random().OneIn(2)
          ? scope.ValueOf(on_true.shape().WithType(ElementType::kPred))
          : scope.build().Broadcast(
                scope.ValueOf(Shape::Scalar(ElementType::kPred)),
                on_true.shape().dims());
  return scope.build().Select(condition, on_true, on_false);
}

Instr Reshape(Scope& scope) {
  const Instr value = SmallArray(scope);
  Dims dims = DimsOf(value);
  switch (scope.random().Below(4)) {
    case 0:
      dims.insert(
          dims.begin() + scope.random().Between(0, value.shape().rank()), 1);
      break;
    case 1:
      std::erase(dims, 1);
      break;
    case 2:
      std::reverse(dims.begin(), dims.end());
      break;
    default:
      dims = {value.shape().element_count()};
  }
  return scope.build().Reshape(value, dims);
}

Instr Transpose(Scope& scope) {
  const Instr value = SmallArray(scope);
  Dims permutation(value.shape().rank());
  std::iota(permutation.begin(), permutation.end(), 0);
  for (int i = value.shape().rank(); i > 1; --i)
    std::swap(permutation[i - 1], permutation[scope.random().Below(i)]);
  return scope.build().Transpose(value, permutation);
}

Instr Broadcast(Scope& scope) {
  const Instr value = SmallArray(scope);
  const int64_t added = scope.random().Between(0, value.shape().rank());
  Dims dims = DimsOf(value);
  dims.insert(dims.begin() + added, scope.random().Between(1, 3));
  Dims mapping;
  for (int64_t i = 0; i < value.shape().rank(); ++i)
    mapping.push_back(i < added ? i : i + 1);
  return scope.build().Broadcast(value, dims, mapping);
}

Dims SmallerDims(Instr value, Random& random) {
  Dims sizes = DimsOf(value);
  for (int64_t& size : sizes)
    size = random.OneIn(3) ? size : random.Between(1, size);
  return sizes;
}

std::vector<Instr> Starts(Scope& scope, int rank) {
  std::vector<Instr> starts(rank);
  for (Instr& start : starts) {
    start = scope.random().OneIn(2)
                ? scope.Index()
                : scope.build().IntConstant(ElementType::kS32,
                                            scope.random().Between(-1, 6));
  }
  return starts;
}

// Chains are what compose-slices is for.
Instr Slices(Scope& scope) {
  Random& random = scope.random();
  Instr value = SmallArray(scope);
  do {
    const Dims sizes = SmallerDims(value, random);
    if (random.OneIn(2)) {
      value = scope.build().DynamicSlice(
          value, Starts(scope, value.shape().rank()), sizes);
      continue;
    }
    std::vector<SliceDim> slice;
    for (int i = 0; i < value.shape().rank(); ++i) {
      const int64_t start = random.Between(0, value.shape().dim(i) - sizes[i]);
      slice.push_back({start, start + sizes[i], OneOf(random, {1, 1, 2})});
    }
    value = scope.build().Slice(value, slice);
  } while (random.OneIn(2));
  return value;
}

Instr Update(Scope& scope) {
  const Instr target = SmallArray(scope);
  const int rank = target.shape().rank();
  const Dims sizes = SmallerDims(target, scope.random());
  const Instr update =
      scope.random().OneIn(3)
          ? scope.build().DynamicSlice(target, Starts(scope, rank), sizes)
          : scope.ValueOf(Shape::Array(target.shape().type(), sizes));
  std::vector<Instr> operands = Starts(scope, rank);
  operands.insert(operands.begin(), {target, update});
  return scope.build().Op(kDynamicUpdateSlice, target.shape(), operands);
}

Instr Pad(Scope& scope) {
  Random& random = scope.random();
  const Instr value = SmallArray(scope);
  Dims dims = DimsOf(value);
  std::vector<PadDim> padding;
  for (int64_t& size : dims) {
    const PadDim pad = {random.Between(size > 1 ? -1 : 0, 1),
                        random.Between(0, 1), random.OneIn(6) ? 1 : 0};
    size += pad.low + pad.high + (size - 1) * pad.interior;
    padding.push_back(pad);
  }
  Attributes attributes;
  SetPadding(attributes, padding);
  const ElementType type = value.shape().type();
  return scope.build().Op(kPad, Shape::Array(type, dims),
                          {value, scope.Constant(Shape::Scalar(type), random)},
                          attributes);
}

Instr Concatenate(Scope& scope) {
  const Instr first = SmallArray(scope);
  const int64_t dim = scope.random().Below(first.shape().rank());
  Dims dims = DimsOf(first);
  dims[dim] *= 2;
  return scope.build().Op(kConcatenate,
                          Shape::Array(first.shape().type(), dims),
                          {first, scope.ValueOf(first.shape())},
                          Attributes().SetInts(Attr::kDimensions, {dim}));
}

Instr Reverse(Scope& scope) {
  const Instr value = SmallArray(scope);
  return scope.build().Op(
      kReverse, value.shape(), {value},
      Attributes().SetInts(Attr::kDimensions,
                           {scope.random().Below(value.shape().rank())}));
}

Instr Iota(Scope& scope) {
  const Shape shape = SmallArray(scope).shape();
  return scope.build().Op(
      kIota, shape, {},
      Attributes().SetInteger(Attr::kIotaDimension,
                              scope.random().Below(shape.rank())));
}

Instr Reduce(Scope& scope) {
  const Instr value = SmallArray(scope);
  const ElementType type = value.shape().type();
  Dims kept;
  Dims reduced;
  for (int i = 0; i < value.shape().rank(); ++i) {
    scope.random().OneIn(3) ? kept.push_back(value.shape().dim(i))
                            : reduced.push_back(i);
  }
  // XLA may apply the initial value any number of times, so it is the identity.
  const Computation combiner = scope.Combiner(type, scope.random());
  const Instr identity = scope.build().FloatConstant(
      type,
      combiner.root().is(kAdd) ? 0 : -std::numeric_limits<double>::infinity());
  return scope.build().Op(kReduce, Shape::Array(type, kept), {value, identity},
                          Attributes().SetInts(Attr::kDimensions, reduced),
                          {combiner});
}

Instr Dot(Scope& scope) {
  const int64_t rows = OneOf(scope.random(), {1, 2, 4});
  const int64_t columns = OneOf(scope.random(), {2, 4});
  const Instr left = scope.ValueOf(Shape::Array(ElementType::kF32, {rows, 4}));
  const Instr right =
      scope.ValueOf(Shape::Array(ElementType::kF32, {4, columns}));
  return scope.build().Op(
      kDot, Shape::Array(ElementType::kF32, {rows, columns}), {left, right},
      Attributes()
          .SetInts(Attr::kLhsContractingDims, {1})
          .SetInts(Attr::kRhsContractingDims, {0}));
}

Instr Scatter(Scope& scope) {
  const Instr target = scope.ValueOf(Shape::Array(ElementType::kF32, {8}));
  const Instr indices = scope.ValueOf(Shape::Array(ElementType::kS32, {4}));
  const Instr updates = scope.ValueOf(Shape::Array(ElementType::kF32, {4}));
  return scope.build().Op(kScatter, target.shape(), {target, indices, updates},
                          Attributes()
                              .SetInts(Attr::kInsertedWindowDims, {0})
                              .SetInts(Attr::kScatterDimsToOperandDims, {0})
                              .SetInteger(Attr::kIndexVectorDim, 1),
                          {scope.Combiner(ElementType::kF32, scope.random())});
}

Instr Relayout(Scope& scope) {
  const Instr value = SmallArray(scope);
  Layout layout = value.shape().layout();
  std::reverse(layout.minor_to_major.begin(), layout.minor_to_major.end());
  return scope.build().Op(kCopy, value.shape().WithLayout(layout), {value});
}

Instr Tuple(Scope& scope) {
  std::vector<Instr> elements(scope.random().Between(1, 3));
  for (Instr& element : elements) element = scope.AnyArray();
  if (scope.random().OneIn(4))
    elements.push_back(scope.build().Tuple(elements));
  const Instr tuple = scope.build().Tuple(elements);
  return scope.random().OneIn(4) ? scope.build().Unary(kOptBarrier, tuple)
                                 : tuple;
}

}  // namespace

Instr AddRandomOp(Scope& scope) {
  const auto add =
      OneOf(scope.random(),
            {Unary,  Unary,   Unary,     Binary,      Binary,  Binary,
             Binary, Binary,  Binary,    Convert,     Convert, Compare,
             Select, Reshape, Transpose, Broadcast,   Slices,  Slices,
             Update, Update,  Pad,       Concatenate, Reverse, Iota,
             Reduce, Dot,     Scatter,   Relayout,    Tuple});
  return scope.Keep(add(scope));
}

Instr AddRandomTail(Scope& scope, Instr value, Random recipe) {
  Builder& build = scope.build();
  const Shape shape = value.shape();
  do {
    switch (recipe.Below(6)) {
      case 0:
        value = build.Unary(UnaryFor(shape.type(), recipe), value);
        break;
      case 1:
        value = build.Op(kReshape, shape,
                         {build.Reshape(value, {1, shape.element_count()})});
        break;
      case 2:
        value =
            build.Convert(build.Convert(value, RandomArrayShape(recipe).type()),
                          shape.type());
        break;
      case 3: {
        const Instr constant = scope.Constant(shape, recipe);
        value = build.Binary(BinaryFor(shape.type(), recipe), value, constant);
        break;
      }
      default: {
        Instr other = scope.ValueOf(shape);
        if (scope.random().OneIn(6)) std::swap(value, other);
        value = build.Binary(BinaryFor(shape.type(), recipe), value, other);
      }
    }
    if (recipe.OneIn(2)) scope.Pin(value);
  } while (!recipe.OneIn(3));
  return value;
}

}  // namespace hoist
