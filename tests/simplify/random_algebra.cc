#include "hoist/tests/simplify/random_algebra.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "hoist/hlo/attributes.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/random.h"

namespace hoist {
namespace {

using Dims = std::vector<int64_t>;
using ElementType::kBF16, ElementType::kF16, ElementType::kF32,
    ElementType::kF64, ElementType::kF8E4M3FN, ElementType::kPred,
    ElementType::kS32, ElementType::kS64, ElementType::kS8, ElementType::kU64,
    ElementType::kU8;
using enum Opcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNumbers[] = {0,  -0.0, 1,   -1,         2,         0.5, 3,
                               -7, 257,  0.1, -kInfinity, kInfinity, NAN, 1e30};
constexpr ElementType kTypes[] = {kF32, kF32, kBF16, kF16, kF64,      kS32,
                                  kS32, kS8,  kU8,   kU64, kF8E4M3FN, kPred};

void SetAwkward(Literal& literal, int64_t i, Random& random) {
  const double number = kNumbers[random.Below(std::size(kNumbers))];
  if (IsFloat(literal.type()) || !(std::abs(number) < 1000)) {
    literal.SetDouble(i, number);
  } else {
    literal.SetInt(i, static_cast<int64_t>(number));
  }
}

class Generator {
 public:
  explicit Generator(uint64_t seed)
      : random_(seed),
        editor_(module_),
        build_(editor_, editor_.AddComputation("main")) {}

  Module Make(Ops ops) {
    editor_.SetEntry(build_.parent());
    Dims dims(Below(4));
    for (int64_t& dim : dims) dim = 1 + Below(ops == Ops::kViews ? 9 : 4);
    values_ = {Parameter(Shape::Array(kTypes[Below(std::size(kTypes))], dims))};
    for (int step = 2 + Below(8); step > 0; --step) {
      const Instr x = Below(6) == 0 ? Any() : values_.back();
      if (x.shape().element_count() > 2000) break;
      const int kind = ops == Ops::kViews         ? 0
                       : ops == Ops::kMovement    ? Below(2)
                       : ops == Ops::kElementwise ? 2
                                                  : Below(4);
      values_.push_back(kind == 0   ? View(x)
                        : kind == 1 ? Movement(x)
                        : kind == 2 ? Elementwise(x)
                                    : Reduction(x));
    }
    editor_.SetRoot(Below(3) == 0 ? build_.Tuple({values_.back(), Any()})
                                  : values_.back());
    return std::move(module_);
  }

 private:
  int Below(int64_t limit) { return static_cast<int>(random_.Below(limit)); }
  Instr Any() { return values_[Below(values_.size())]; }
  Instr Parameter(Shape shape) {
    return build_.Parameter(parameters_++, shape);
  }

  Instr Scalar(ElementType type) {
    if (last_scalar_ && last_scalar_.shape().type() == type && Below(2) == 0) {
      return last_scalar_;
    }
    Literal literal = Literal::Zeros(Shape::Scalar(type));
    SetAwkward(literal, 0, random_);
    return last_scalar_ = Below(5) == 0 ? Parameter(literal.shape())
                                        : build_.Constant(literal);
  }

  Instr Like(Shape shape) {
    for (int attempt = Below(2) * 4; attempt > 0; --attempt) {
      if (const Instr old = Any(); old.shape() == shape) return old;
    }
    if (Below(8) == 0 && shape.rank() > 0 && shape.type() != kPred) {
      return build_.Op(
          kIota, shape, {},
          Attributes().SetInteger(Attr::kIotaDimension, Below(shape.rank())));
    }
    if (Below(5) == 0) return Parameter(shape);
    const Instr scalar = Scalar(shape.type());
    return shape.is_scalar() ? scalar : build_.Broadcast(scalar, shape.dims());
  }

  std::vector<Instr> Starts(int count) {
    if (starts_.size() == count && Below(2) == 0) return starts_;
    const ElementType type = std::vector{kS32, kS32, kS8, kU8, kS64}[Below(5)];
    starts_.clear();
    while (starts_.size() < count) {
      starts_.push_back(Below(3) == 0 ? build_.IntConstant(type, Below(9) - 2)
                                      : Parameter(Shape::Scalar(type)));
    }
    return starts_;
  }

  Dims Part(Shape shape) {
    Dims sizes;
    for (const int64_t dim : shape.dims()) {
      sizes.push_back(dim == 0 || Below(3) == 0 ? dim : 1 + Below(dim));
    }
    return sizes;
  }

  Instr Slice(Instr x) {
    std::vector<SliceDim> slice;
    for (const int64_t dim : x.shape().dims()) {
      const int64_t start = dim == 0 || Below(2) == 0 ? 0 : Below(dim);
      slice.push_back({start,
                       dim == 0 ? 0 : dim - Below(dim - start) * Below(2),
                       Below(4) == 0 ? 2 + Below(2) : 1});
    }
    return build_.Slice(x, slice);
  }

  Instr View(Instr x) {
    const Shape shape = x.shape();
    Dims dims(shape.dims().begin(), shape.dims().end());
    Dims order(shape.rank());
    std::iota(order.begin(), order.end(), 0);
    const int place = Below(shape.rank() + 1);
    switch (shape.rank() == 0 ? 3 + Below(2) : Below(5)) {
      case 0:
        return Slice(x);
      case 1:
        return build_.DynamicSlice(x, Starts(shape.rank()), Part(shape));
      case 2:
        for (int i = 1; i < order.size(); ++i) {
          std::swap(order[i], order[Below(i + 1)]);
        }
        return build_.Transpose(x, order);
      case 3:
        dims.insert(dims.begin() + place, 1 + Below(3));
        for (int64_t& dim : order) dim += dim >= place ? 1 : 0;
        return build_.Broadcast(x, dims, order);
      default:
        dims.insert(dims.begin() + place, 1);
        if (Below(2) == 0) std::erase(dims, 1);
        return build_.Reshape(x, dims);
    }
  }

  Instr Pad(Instr x) {
    std::vector<PadDim> padding;
    Dims dims;
    for (const int64_t dim : x.shape().dims()) {
      PadDim pad{Below(4) - 1, Below(3) - 1, Below(6) == 0 ? 1 : 0};
      if (dim + pad.low + pad.high < 0) pad = {};
      padding.push_back(pad);
      dims.push_back(dim + pad.low + pad.high +
                     std::max<int64_t>(dim - 1, 0) * pad.interior);
    }
    Attributes attributes;
    SetPadding(attributes, padding);
    return build_.Op(kPad, Shape::Array(x.shape().type(), dims),
                     {x, Scalar(x.shape().type())}, attributes);
  }

  Instr Concatenate(Instr x, int dim) {
    Dims dims(x.shape().dims().begin(), x.shape().dims().end());
    std::vector<Instr> pieces = {x, Like(x.shape())};
    if (Below(2) == 0) {
      std::vector<SliceDim> slice;
      for (const int64_t size : dims) slice.push_back({0, size, 1});
      const int cut = Below(dims[dim] + 1);
      slice[dim].limit = cut;
      pieces[0] = build_.Slice(x, slice);
      slice[dim] = {Below(4) == 0 ? 0 : cut, dims[dim], 1};
      pieces[1] = build_.Slice(x, slice);
    }
    dims[dim] = pieces[0].shape().dim(dim) + pieces[1].shape().dim(dim);
    return build_.Op(kConcatenate, Shape::Array(x.shape().type(), dims), pieces,
                     Attributes().SetInts(Attr::kDimensions, {dim}));
  }

  Instr Movement(Instr x) {
    const Shape shape = x.shape();
    if (shape.rank() == 0) return View(x);
    const int dim = Below(shape.rank());
    switch (Below(5)) {
      case 0:
        return Pad(x);
      case 1:
        return Concatenate(x, dim);
      case 2:
        return build_.Op(kReverse, shape, {x},
                         Attributes().SetInts(Attr::kDimensions, {dim}));
      case 3: {
        Dims dims(shape.dims().begin(), shape.dims().end());
        if (dim > 0) dims[dim - 1] *= std::exchange(dims[dim], 1);
        if (Below(2) == 0) std::reverse(dims.begin(), dims.end());
        return build_.Reshape(x, dims);
      }
      default: {
        const Dims window = Part(shape);
        const Instr update =
            Below(2) == 0 ? build_.DynamicSlice(x, Starts(shape.rank()), window)
                          : Like(Shape::Array(shape.type(), window));
        std::vector<Instr> operands = Starts(shape.rank());
        operands.insert(operands.begin(), {x, update});
        return build_.Op(kDynamicUpdateSlice, shape, operands);
      }
    }
  }

  Opcode BinaryFor(ElementType type) {
    std::vector<Opcode> opcodes = {kMaximum, kMinimum};
    if (type != kPred) {
      opcodes.insert(opcodes.end(), {kAdd, kAdd, kSubtract, kMultiply,
                                     kMultiply, kDivide, kRemainder, kPower});
    }
    if (!IsFloat(type)) opcodes.insert(opcodes.end(), {kAnd, kOr, kXor});
    return opcodes[Below(opcodes.size())];
  }

  Instr Elementwise(Instr x) {
    const Shape shape = x.shape();
    const ElementType type = shape.type();
    Instr y = Like(shape);
    if (Below(4) == 0) std::swap(x, y);
    switch (Below(10)) {
      case 0:
      case 1:
        return build_.Convert(x, Below(2) == 0
                                     ? Any().shape().type()
                                     : kTypes[Below(std::size(kTypes))]);
      case 2:
        return build_.Compare(
            std::vector{"EQ", "NE", "LT", "GE", "GT", "LE"}[Below(6)], x, y);
      case 3:
        return build_.Select(Like(shape.WithType(kPred)), x, y);
      case 4:
        return build_.Clamp(y, x, Like(shape));
      case 5:
      case 6:
        if (IsFloat(type)) {
          return build_.Unary(
              std::vector{kNegate, kNegate, kAbs, kFloor, kSqrt}[Below(5)], x);
        }
        return build_.Unary(IsSignedInteger(type)
                                ? std::vector{kNegate, kAbs, kNot}[Below(3)]
                                : kNot,
                            x);
      default:
        return build_.Binary(BinaryFor(type), x, y);
    }
  }

  Computation Combiner(ElementType type) {
    Builder body(editor_, editor_.AddComputation("combine"));
    const Instr a = body.Parameter(0, Shape::Scalar(type));
    const Instr b = body.Parameter(1, Shape::Scalar(type));
    editor_.SetRoot(body.Binary(
        type == kPred ? kOr : std::vector{kAdd, kMaximum}[Below(2)], a, b));
    return body.parent();
  }

  Instr Window(Instr x) {
    std::vector<WindowDim> window;
    Dims dims;
    for (const int64_t dim : x.shape().dims()) {
      window.push_back({.size = 2, .padding_low = 1, .padding_high = Below(2)});
      dims.push_back(dim + window.back().padding_high);
    }
    Attributes attributes;
    SetWindow(attributes, window);
    const ElementType type = x.shape().type();
    return build_.Op(kReduceWindow, Shape::Array(type, dims), {x, Scalar(type)},
                     attributes, {Combiner(type)});
  }

  Instr Reduction(Instr x) {
    const ElementType type = x.shape().type();
    if (Below(4) == 0) return Window(x);
    Dims reduced;
    Dims reduced_sizes;
    Dims kept;
    for (int i = 0; i < x.shape().rank(); ++i) {
      const bool is_reduced = Below(2) == 0;
      if (is_reduced) reduced.push_back(i);
      (is_reduced ? reduced_sizes : kept).push_back(x.shape().dim(i));
    }
    if (type == kPred || Below(2) == 0) {
      return build_.Op(kReduce, Shape::Array(type, kept), {x, Scalar(type)},
                       Attributes().SetInts(Attr::kDimensions, reduced),
                       {Combiner(type)});
    }
    Dims leading(reduced.size());
    std::iota(leading.begin(), leading.end(), 0);
    reduced_sizes.push_back(2);
    kept.push_back(2);
    return build_.Op(kDot, Shape::Array(type, kept),
                     {x, Like(Shape::Array(type, reduced_sizes))},
                     Attributes()
                         .SetInts(Attr::kLhsContractingDims, reduced)
                         .SetInts(Attr::kRhsContractingDims, leading));
  }

  Random random_;
  Module module_;
  Editor editor_;
  Builder build_;
  int parameters_ = 0;
  std::vector<Instr> values_;
  std::vector<Instr> starts_;
  Instr last_scalar_;
};

}  // namespace

Module RandomAlgebra(uint64_t seed, Ops ops) {
  return Generator(seed).Make(ops);
}

std::vector<Literal> AwkwardArguments(const Module& module, uint64_t seed) {
  Random random(seed);
  std::vector<Literal> arguments;
  for (const Instr parameter : module.entry().parameters()) {
    Literal& value = arguments.emplace_back(Literal::Zeros(parameter.shape()));
    for (int64_t i = 0; i < value.element_count(); ++i) {
      if (random.OneIn(2)) {
        SetAwkward(value, i, random);
      } else {
        value.SetInt(i, random.Below(12));
      }
    }
  }
  return arguments;
}

}  // namespace hoist
