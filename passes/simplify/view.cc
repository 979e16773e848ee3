#include "hoist/passes/simplify/view.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/numeric/int128.h"
#include "absl/types/span.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/rewrite/integer_range.h"
#include "hoist/passes/simplify/tile.h"

namespace hoist {
namespace {

std::vector<Index> SizesOf(Shape shape) {
  return {shape.dims().begin(), shape.dims().end()};
}

// The positions of the dimensions whose size is not 1.
std::vector<int64_t> LongDims(absl::Span<const int64_t> sizes) {
  std::vector<int64_t> dims;
  for (int i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != 1) dims.push_back(i);
  }
  return dims;
}

bool DifferInUnitDimsOnly(absl::Span<const int64_t> a,
                          absl::Span<const int64_t> b) {
  const auto is_long = [](int64_t size) { return size != 1; };
  const int64_t* x = a.begin();
  const int64_t* y = b.begin();
  for (;; ++x, ++y) {
    x = std::find_if(x, a.end(), is_long);
    y = std::find_if(y, b.end(), is_long);
    if (x == a.end() || y == b.end()) return x == a.end() && y == b.end();
    if (*x != *y) return false;
  }
}

// The stride that matters: one element has none.
int64_t StrideOf(const TileRange& range) {
  return range.size == 1 ? 1 : range.stride.constant();
}

// From its first position to its last.
int64_t SpanOf(const TileRange& range) {
  return (range.size.constant() - 1) * StrideOf(range) + 1;
}

// Completes `targets`, in which the unit dimensions are -1, with unit
// dimensions of `result`, so that it ascends. False if there are too few.
bool PlaceUnitDims(std::vector<int64_t>& targets, Shape result) {
  int64_t next = 0;
  for (int64_t& target : targets) {
    if (target < 0) {
      while (next < result.rank() && result.dim(next) != 1) ++next;
      target = next;
    }
    if (target < next || target >= result.rank()) return false;
    next = target + 1;
  }
  return true;
}

// Where each dimension of `result` comes from, if it has the rank of `targets`.
std::vector<int64_t> PermutationTo(absl::Span<const int64_t> targets,
                                   Shape result) {
  std::vector<int64_t> permutation(targets.size());
  int64_t unit = 0;
  for (int i = 0; i < targets.size(); ++i) {
    if (targets[i] >= 0) {
      permutation[targets[i]] = i;
      continue;
    }
    while (result.dim(unit) != 1) ++unit;
    permutation[unit++] = i;
  }
  return permutation;
}

}  // namespace

bool IsViewStep(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kBroadcast:
      for (int i = 0; i < instr.dimensions().size(); ++i) {
        if (instr.operand(0).shape().dim(i) !=
            instr.shape().dim(instr.dimensions()[i])) {
          return false;
        }
      }
      break;
    case Opcode::kDynamicSlice:
      // The old form has all starts in one vector.
      if (instr.operand_count() != instr.shape().rank() + 1 ||
          (instr.operand_count() > 1 &&
           !instr.operand(1).shape().is_scalar())) {
        return false;
      }
      break;
    case Opcode::kReshape:
      if (!DifferInUnitDimsOnly(instr.shape().dims(),
                                instr.operand(0).shape().dims())) {
        return false;
      }
      break;
    case Opcode::kSlice:
    case Opcode::kTranspose:
      break;
    default:
      return false;
  }
  return instr.shape().element_count() > 0;
}

View::View(absl::Span<const Instr> chain)
    : source_(chain.back().operand(0)),
      shape_(chain.front().shape()),
      tile_(Tile::Space(SizesOf(source_.shape()))) {
  for (auto step = chain.rbegin(); step != chain.rend(); ++step) Apply(*step);
}

void View::Apply(Instr step) {
  if (step.is(Opcode::kTranspose)) {
    tile_ = tile_.Transpose(step.dimensions());
  } else if (step.is(Opcode::kBroadcast)) {
    tile_ = tile_.Broadcast(SizesOf(step.shape()), step.dimensions());
  } else if (step.is(Opcode::kReshape)) {
    ApplyReshape(step);
  } else if (step.is(Opcode::kDynamicSlice)) {
    ApplyDynamicSlice(step);
  } else {
    std::vector<TileRange> ranges;
    for (const SliceDim& dim : SliceOf(step.attributes())) {
      const int64_t size =
          step.shape().dim(static_cast<int64_t>(ranges.size()));
      ranges.push_back({dim.start, size, size == 1 ? 1 : dim.stride});
    }
    tile_ = tile_.Slice(arithmetic_, ranges);
  }
}

void View::ApplyReshape(Instr step) {
  tile_ = tile_.KeepDims(LongDims(step.operand(0).shape().dims()))
              .Broadcast(SizesOf(step.shape()), LongDims(step.shape().dims()));
}

// Each start is clamped to its own step's range before anything is added to it.
void View::ApplyDynamicSlice(Instr step) {
  std::vector<TileRange> ranges;
  for (int i = 0; i < step.shape().rank(); ++i) {
    const Instr start = step.operand(i + 1);
    const int64_t size = step.shape().dim(i);
    const int64_t limit = step.operand(0).shape().dim(i) - size;
    const IntegerRange known = RangeOf(start);
    const absl::int128 low = std::clamp<absl::int128>(known.low, 0, limit);
    Index offset = static_cast<int64_t>(low);
    if (low != std::clamp<absl::int128>(known.high, 0, limit)) {
      offset = arithmetic_.Symbol();
      starts_.push_back({offset, start, limit});
    }
    ranges.push_back({.offset = offset, .size = size});
  }
  tile_ = tile_.Slice(arithmetic_, ranges);
}

bool View::HasDynamicOffset() const {
  const absl::Span<const TileRange> ranges = tile_.source_ranges();
  return std::any_of(ranges.begin(), ranges.end(), [](const TileRange& range) {
    return !range.offset.is_constant();
  });
}

// A dynamic slice takes care of offsets and sizes, but has no strides.
bool View::NeedsStaticSlice() const {
  const bool is_dynamic = HasDynamicOffset();
  const absl::Span<const TileRange> ranges = tile_.source_ranges();
  for (int i = 0; i < ranges.size(); ++i) {
    if (is_dynamic ? StrideOf(ranges[i]) != 1
                   : ranges[i].size != source_.shape().dim(i)) {
      return true;
    }
  }
  return false;
}

View::Arrangement View::Arrange() const {
  // The result dimension that each long dimension of the picked array becomes.
  std::vector<int64_t> targets(source_.shape().rank(), -1);
  bool repeats = false;
  for (const int64_t dim : LongDims(shape_.dims())) {
    const std::optional<int> source = tile_.SourceOf(static_cast<int>(dim));
    if (source) targets[*source] = dim;
    repeats = repeats || !source;
  }
  std::vector<int64_t> long_targets = targets;
  std::erase(long_targets, -1);
  const bool in_order =
      std::is_sorted(long_targets.begin(), long_targets.end());

  Arrangement arrangement;
  if (in_order && !repeats) {
    bool is_same = targets.size() == shape_.rank();
    for (int i = 0; is_same && i < targets.size(); ++i) {
      is_same = tile_.source_ranges()[i].size == shape_.dim(i);
    }
    if (!is_same) {
      arrangement.reshape.emplace(shape_.dims().begin(), shape_.dims().end());
    }
    return arrangement;
  }
  if (std::vector<int64_t> mapping = targets;
      in_order && PlaceUnitDims(mapping, shape_)) {
    arrangement.broadcast = mapping;
    return arrangement;
  }
  // A broadcast adds unit dimensions by itself; a transpose needs them all.
  const size_t rank = repeats ? long_targets.size() : shape_.rank();
  if (targets.size() != rank) {
    targets = long_targets;
    targets.resize(rank, -1);
    arrangement.reshape.emplace();
    for (const int64_t target : targets) {
      arrangement.reshape->push_back(target < 0 ? 1 : shape_.dim(target));
    }
  }
  if (!repeats) {
    arrangement.transpose = PermutationTo(targets, shape_);
    return arrangement;
  }
  if (!in_order) {
    std::vector<int64_t>& order = arrangement.transpose.emplace(rank);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return targets[a] < targets[b]; });
    std::sort(targets.begin(), targets.end());
  }
  arrangement.broadcast = targets;
  return arrangement;
}

std::vector<Opcode> View::Steps() const {
  std::vector<Opcode> steps;
  const Arrangement arrangement = Arrange();
  if (HasDynamicOffset()) steps.push_back(Opcode::kDynamicSlice);
  if (NeedsStaticSlice()) steps.push_back(Opcode::kSlice);
  if (arrangement.reshape) steps.push_back(Opcode::kReshape);
  if (arrangement.transpose) steps.push_back(Opcode::kTranspose);
  if (arrangement.broadcast) steps.push_back(Opcode::kBroadcast);
  return steps;
}

const View::Start* View::StartOf(Index index) const {
  const auto found =
      std::find_if(starts_.begin(), starts_.end(),
                   [&](const Start& start) { return start.symbol == index; });
  return found == starts_.end() ? nullptr : &*found;
}

// All starts of a dynamic slice have one type, and every sum must fit in it.
ElementType View::ChooseIndexType() const {
  const absl::Span<const int64_t> dims = source_.shape().dims();
  const int64_t largest = *std::max_element(dims.begin(), dims.end());
  const ElementType first = starts_.front().operand.shape().type();
  for (const ElementType type : {first, ElementType::kS32}) {
    if (largest <= RangeOfType(type).high) return type;
  }
  return ElementType::kS64;
}

Instr View::BuildIndex(Builder& builder, Index index, ElementType type) const {
  if (index.is_constant()) return builder.IntConstant(type, index.constant());
  if (const Start* start = StartOf(index)) {
    Instr value = start->operand;
    const ElementType own = value.shape().type();
    if (!IntegerRange{0, start->limit}.Contains(RangeOf(value))) {
      const auto high = static_cast<int64_t>(
          std::min<absl::int128>(start->limit, RangeOfType(own).high));
      const Instr low = builder.IntConstant(own, 0);
      value = builder.Clamp(low, value, builder.IntConstant(own, high));
    }
    return own == type ? value : builder.Convert(value, type);
  }
  const IndexArithmetic::Node& node = arithmetic_.NodeOf(index);
  const Instr left = BuildIndex(builder, node.left, type);
  return builder.Binary(node.kind == IndexArithmetic::Node::Kind::kAdd
                            ? Opcode::kAdd
                            : Opcode::kMultiply,
                        left, BuildIndex(builder, node.right, type));
}

Instr View::BuildDynamicSlice(Builder& builder) const {
  const ElementType type = ChooseIndexType();
  std::vector<Instr> starts;
  std::vector<int64_t> sizes;
  for (const TileRange& range : tile_.source_ranges()) {
    const int64_t room =
        source_.shape().dim(static_cast<int64_t>(sizes.size())) - SpanOf(range);
    sizes.push_back(SpanOf(range));
    // The new slice's own clamp does, if it clamps to the same range.
    const Start* start = StartOf(range.offset);
    const bool is_as_it_was = start != nullptr && start->limit == room &&
                              start->operand.shape().type() == type;
    starts.push_back(is_as_it_was ? start->operand
                                  : BuildIndex(builder, range.offset, type));
  }
  return builder.DynamicSlice(source_, starts, sizes);
}

Instr View::BuildStaticSlice(Builder& builder, Instr operand) const {
  std::vector<SliceDim> slice;
  for (const TileRange& range : tile_.source_ranges()) {
    const int64_t start = operand == source_ ? range.offset.constant() : 0;
    slice.push_back({start, start + SpanOf(range), StrideOf(range)});
  }
  return builder.Slice(operand, slice);
}

Instr View::Build(Builder builder) const {
  // Slices cannot change a layout.
  const auto keep_layout = [&](Instr slice) {
    builder.editor().SetShape(
        slice, slice.shape().WithLayout(source_.shape().layout()));
    return slice;
  };
  Instr value = source_;
  if (HasDynamicOffset()) value = keep_layout(BuildDynamicSlice(builder));
  if (NeedsStaticSlice()) value = keep_layout(BuildStaticSlice(builder, value));
  const Arrangement steps = Arrange();
  if (steps.reshape) value = builder.Reshape(value, *steps.reshape);
  if (steps.transpose) value = builder.Transpose(value, *steps.transpose);
  if (steps.broadcast) {
    value = builder.Broadcast(value, shape_.dims(), *steps.broadcast);
  }
  return value;
}

}  // namespace hoist
