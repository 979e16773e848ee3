#include "hoist/passes/finish/gpu/products.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/semantics/place.h"

namespace hoist {
namespace {

using Dims = std::vector<int64_t>;

Dims DimsOf(Instr instr, Attr key) {
  const absl::Span<const int64_t> dims = instr.attributes().ints(key);
  return {dims.begin(), dims.end()};
}

Dims Joined(Dims first, absl::Span<const int64_t> second,
            absl::Span<const int64_t> third = {}) {
  first.insert(first.end(), second.begin(), second.end());
  first.insert(first.end(), third.begin(), third.end());
  return first;
}

Dims Counting(int64_t first, size_t count) {
  Dims dims(count);
  std::iota(dims.begin(), dims.end(), first);
  return dims;
}

Dims Shifted(Dims dims) {
  for (int64_t& dim : dims) ++dim;
  return dims;
}

bool IsPlain(Instr instr) {
  return !instr.pinned() && !instr.has_control_edges() && !instr.sharding() &&
         !HasPlaceOfItsOwn(instr) && instr.shape().is_static() &&
         std::ranges::all_of(instr.operands().ToVector(), [](Instr operand) {
           return operand.shape().is_static();
         });
}

Instr Zero(Builder& build, ElementType type) {
  return build.Convert(build.IntConstant(ElementType::kS32, 0), type);
}

// Where each group ends: the sizes, summed by a triangle of ones.
Instr GroupEnds(Builder& build, Instr sizes) {
  const ElementType type = sizes.shape().type();
  const Dims square(2, sizes.shape().dim(0));
  const Instr triangle = build.Compare("GE", build.Iota(type, square, 0),
                                       build.Iota(type, square, 1));
  return build.Op(Opcode::kDot, sizes.shape(),
                  {build.Convert(triangle, type), sizes},
                  Attributes()
                      .SetInts(Attr::kLhsContractingDims, {1})
                      .SetInts(Attr::kRhsContractingDims, {0}));
}

// A copy of the array for each group, with zeros outside that group.
Instr MaskedByGroup(Builder& build, Instr array, int64_t ragged, Instr sizes) {
  const Dims dims = Joined({sizes.shape().dim(0)}, array.shape().dims());
  const Instr ends = GroupEnds(build, sizes);
  const Instr starts = build.Binary(Opcode::kSubtract, ends, sizes);
  const Instr row = build.Iota(sizes.shape().type(), dims, ragged + 1);
  const Instr inside =
      build.Binary(Opcode::kAnd,
                   build.Compare("GE", row, build.Broadcast(starts, dims, {0})),
                   build.Compare("LT", row, build.Broadcast(ends, dims, {0})));
  return build.Select(
      inside, build.Broadcast(array, dims, Counting(1, array.shape().rank())),
      build.Broadcast(Zero(build, array.shape().type()), dims));
}

bool ExpandRaggedDot(Editor& editor, Instr dot) {
  const Dims ragged = DimsOf(dot, Attr::kLhsRaggedDims);
  const Dims group = DimsOf(dot, Attr::kRhsGroupDims);
  const Dims left = DimsOf(dot, Attr::kLhsContractingDims);
  const Dims right = DimsOf(dot, Attr::kRhsContractingDims);
  const Instr sizes = dot.operand(2);
  if (!IsPlain(dot) || ragged.size() != 1 || sizes.shape().rank() != 1 ||
      !DimsOf(dot, Attr::kLhsBatchDims).empty()) {
    return false;
  }
  const size_t contracted = std::ranges::find(left, ragged[0]) - left.begin();
  if (group.size() != (contracted < left.size() ? 0 : 1)) return false;

  Builder build(editor, dot);
  Attributes attributes = dot.attributes();
  attributes.Erase(Attr::kLhsRaggedDims).Erase(Attr::kRhsGroupDims);
  const Instr lhs = MaskedByGroup(build, dot.operand(0), ragged[0], sizes);
  Instr rhs = dot.operand(1);
  if (group.empty()) {
    rhs = MaskedByGroup(build, rhs, right[contracted], sizes);
    attributes.SetInts(Attr::kLhsBatchDims, {0})
        .SetInts(Attr::kRhsBatchDims, {0})
        .SetInts(Attr::kLhsContractingDims, Shifted(left))
        .SetInts(Attr::kRhsContractingDims, Shifted(right));
  } else {
    attributes.SetInts(Attr::kLhsContractingDims, Joined({0}, Shifted(left)))
        .SetInts(Attr::kRhsContractingDims, Joined(group, right));
  }
  editor.ReplaceAllUses(
      dot, build.Op(Opcode::kDot, dot.shape(), {lhs, rhs}, attributes));
  editor.Remove(dot);
  return true;
}

// One operand of a dot, with its dimensions by role.
struct Side {
  static Side Of(Instr dot, int operand) {
    Side side = {
        .array = dot.operand(operand),
        .batch = DimsOf(
            dot, operand == 0 ? Attr::kLhsBatchDims : Attr::kRhsBatchDims),
        .contracted = DimsOf(dot, operand == 0 ? Attr::kLhsContractingDims
                                               : Attr::kRhsContractingDims)};
    side.free = Counting(0, side.array.shape().rank());
    for (const int64_t dim : Joined(side.batch, side.contracted))
      std::erase(side.free, dim);
    return side;
  }

  // The same, of the array that a transpose reads.
  Side BeforeTranspose() const {
    if (!array.is(Opcode::kTranspose) || !IsPlain(array)) return *this;
    Side source = *this;
    source.array = array.operand(0);
    for (Dims* dims : {&source.batch, &source.free, &source.contracted}) {
      for (int64_t& dim : *dims) dim = array.dimensions()[dim];
    }
    return source;
  }

  bool IsVector() const {
    return std::ranges::all_of(
        free, [&](int64_t dim) { return array.shape().dim(dim) == 1; });
  }

  bool LiesAsMatrices() const {
    const Shape shape = array.shape();
    const auto lies_in = [&](Dims order) {
      std::erase_if(order, [&](int64_t dim) { return shape.dim(dim) == 1; });
      return std::ranges::is_sorted(order);
    };
    Dims depth = contracted;
    std::ranges::sort(depth);
    return std::ranges::is_sorted(free) &&
           (lies_in(Joined(batch, free, depth)) ||
            lies_in(Joined(batch, depth, free)));
  }

  Side Transposed(Builder& build, bool is_left) const {
    const auto first = static_cast<int64_t>(batch.size());
    return {.array = build.Transpose(array,
                                     is_left ? Joined(batch, free, contracted)
                                             : Joined(batch, contracted, free)),
            .batch = Counting(0, batch.size()),
            .free = Counting(first + (is_left ? 0 : std::ssize(contracted)),
                             free.size()),
            .contracted = Counting(first + (is_left ? std::ssize(free) : 0),
                                   contracted.size())};
  }

  Instr array;
  Dims batch;
  Dims free;
  Dims contracted;
};

void SetSides(Editor& editor, Instr dot, const Side& left, const Side& right) {
  Attributes attributes = dot.attributes();
  attributes.SetInts(Attr::kLhsBatchDims, left.batch)
      .SetInts(Attr::kLhsContractingDims, left.contracted)
      .SetInts(Attr::kRhsBatchDims, right.batch)
      .SetInts(Attr::kRhsContractingDims, right.contracted);
  editor.SetAttributes(dot, attributes);
  editor.SetOperands(dot, {left.array, right.array});
}

// A kernel writes the transpose of its product by exchanging its operands.
bool AbsorbTransposeOfResult(Editor& editor, Instr dot) {
  const Instr user = dot.sole_user();
  if (!user || dot.is_root() || !user.is(Opcode::kTranspose) ||
      !IsPlain(user) || dot.attributes().has(Attr::kOperandPrecision) ||
      dot.operand(0).shape().type() != dot.operand(1).shape().type()) {
    return false;
  }
  const Side left = Side::Of(dot, 0);
  const Side right = Side::Of(dot, 1);
  const int64_t batch = std::ssize(left.batch);
  if (user.dimensions() !=
      Joined(Counting(0, batch),
             Counting(batch + std::ssize(left.free), right.free.size()),
             Counting(batch, left.free.size()))) {
    return false;
  }
  SetSides(editor, dot, right, left);
  editor.SetShape(dot, user.shape());
  editor.ReplaceAllUses(user, dot);
  editor.Remove(user);
  return true;
}

bool ArrangeOperands(Editor& editor, Instr dot) {
  std::array<Side, 2> sides = {Side::Of(dot, 0), Side::Of(dot, 1)};
  // A product with a vector runs as a reduction, which reads in any order.
  const bool reduces = sides[0].IsVector() || sides[1].IsVector();
  Builder build(editor, dot);
  for (int i = 0; i < 2; ++i) {
    const Side source = sides[i].BeforeTranspose();
    if (source.LiesAsMatrices() ||
        (reduces && std::ranges::is_sorted(source.free))) {
      sides[i] = source;
    } else if (!reduces && !sides[i].LiesAsMatrices()) {
      sides[i] = source.Transposed(build, /*is_left=*/i == 0);
    }
  }
  if (sides[0].array == dot.operand(0) && sides[1].array == dot.operand(1))
    return false;
  SetSides(editor, dot, sides[0], sides[1]);
  return true;
}

bool EvenOutPadding(Editor& editor, Instr convolution) {
  const Instr input = convolution.operand(0);
  const ConvolutionDims dims = ConvolutionDimsOf(convolution.attributes());
  std::vector<WindowDim> window = WindowOf(convolution.attributes());
  std::vector<PadDim> padding(input.shape().rank());
  bool is_uneven = false;
  for (size_t i = 0; i < window.size(); ++i) {
    WindowDim& dim = window[i];
    const int64_t even = std::min(dim.padding_low, dim.padding_high);
    // A gradient of a strided convolution has a routine of its own.
    if (dim.base_dilation != 1 || even < 0) return false;
    PadDim& pad = padding[dims.input_spatial[i]];
    pad.low = std::exchange(dim.padding_low, even) - even;
    pad.high = std::exchange(dim.padding_high, even) - even;
    is_uneven |= pad.low != pad.high;
  }
  if (!is_uneven) return false;
  Builder build(editor, convolution);
  editor.SetOperand(
      convolution, 0,
      build.Pad(input, Zero(build, input.shape().type()), padding));
  Attributes attributes = convolution.attributes();
  SetWindow(attributes, window);
  editor.SetAttributes(convolution, attributes);
  return true;
}

std::vector<Instr> AllOnChip(const Module& module, Opcode opcode) {
  std::vector<Instr> found;
  for (const Computation computation : ChipComputations(module)) {
    for (const Instr instr : computation.instructions()) {
      if (instr.is(opcode)) found.push_back(instr);
    }
  }
  return found;
}

}  // namespace

bool ExpandProducts(Module& module) {
  Editor editor(module);
  bool changed = false;
  for (const Instr dot : AllOnChip(module, Opcode::kRaggedDot))
    changed |= ExpandRaggedDot(editor, dot);
  for (const Instr convolution : AllOnChip(module, Opcode::kConvolution))
    changed |= IsPlain(convolution) && EvenOutPadding(editor, convolution);
  return changed;
}

bool ArrangeProductOperands(Module& module) {
  Editor editor(module);
  bool changed = false;
  for (const Instr dot : AllOnChip(module, Opcode::kDot)) {
    if (!IsPlain(dot) || dot.operand_count() != 2) continue;
    changed |= AbsorbTransposeOfResult(editor, dot);
    changed |= ArrangeOperands(editor, dot);
  }
  return changed;
}

}  // namespace hoist
