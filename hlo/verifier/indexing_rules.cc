// Shape rules of the ops that take their indices from operands.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// A scalar for each dimension from operand `first` on, or one vector of them.
absl::Status RequireStarts(const ShapeQuery& op, int first) {
  const int rank = op.operands[0].rank();
  const absl::Span<const Shape> starts = op.operands.subspan(first);
  const bool is_vector = starts.size() == 1 && starts[0].rank() == 1;
  const int64_t count =
      is_vector ? starts[0].dim(0) : static_cast<int64_t>(starts.size());
  HOIST_REQUIRE(count == rank, "expected ", rank, " start indices, found ",
                count);
  for (const Shape start : starts) {
    HOIST_REQUIRE(IsInteger(start.type()) && (is_vector || start.rank() == 0),
                  "expected integer scalars as start indices, found ", start);
    HOIST_REQUIRE(start.type() == starts[0].type(),
                  "expected start indices of one type, found ", starts[0],
                  " and ", start);
  }
  return absl::OkStatus();
}

absl::Status RequireWithin(Ints sizes, Shape operand, const char* what) {
  bool fits = sizes.size() == operand.rank();
  for (int i = 0; fits && i < operand.rank(); ++i) {
    fits = sizes[i] >= 0 &&
           (sizes[i] <= operand.dim(i) || operand.dim(i) == kUnboundedSize);
  }
  HOIST_REQUIRE(fits, "expected ", what, " that fit inside ", operand,
                ", found ", sizes);
  return absl::OkStatus();
}

// Gather and scatter have the same attributes under different names.
struct IndexingKeys {
  Attr window;            // Of the gathered result, or of the updates.
  Attr collapsed;         // Of the operand.
  Attr index_map;         // Of the operand.
  Attr operand_batching;  // Of the operand.
  Attr index_batching;    // Of the indices.
};
constexpr IndexingKeys kGatherKeys = {
    Attr::kOffsetDims, Attr::kCollapsedSliceDims, Attr::kStartIndexMap,
    Attr::kOperandBatchingDims, Attr::kStartIndicesBatchingDims};
constexpr IndexingKeys kScatterKeys = {
    Attr::kUpdateWindowDims, Attr::kInsertedWindowDims,
    Attr::kScatterDimsToOperandDims, Attr::kInputBatchingDims,
    Attr::kScatterIndicesBatchingDims};

// Where one dimension of the gathered result, or of the updates, comes from.
struct DimSource {
  bool in_window;
  int64_t dim;  // Of the operand if in the window, otherwise of the indices.
};

absl::Status RequireBatching(const ShapeQuery& op, const IndexingKeys& keys,
                             Shape operand, Shape indices) {
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims(op, {keys.index_batching}, indices.rank()));
  const Ints of_operand = op.attributes->ints(keys.operand_batching);
  const Ints of_indices = op.attributes->ints(keys.index_batching);
  HOIST_REQUIRE(
      of_operand.size() == of_indices.size() &&
          !Contains(of_indices, op.attributes->integer(Attr::kIndexVectorDim)),
      "expected batching dimensions in pairs, apart from index_vector_dim, "
      "found ",
      of_operand, " and ", of_indices);
  for (size_t i = 0; i < of_operand.size(); ++i) {
    HOIST_REQUIRE(
        SizesFit(operand.dim(of_operand[i]), indices.dim(of_indices[i])),
        "expected batching dimension ", of_operand[i], " of ", operand,
        " to match dimension ", of_indices[i], " of ", indices);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DimSource>> DimSources(const ShapeQuery& op,
                                                  const IndexingKeys& keys,
                                                  Shape operand,
                                                  Shape indices) {
  const Attributes& attributes = *op.attributes;
  HOIST_REQUIRE(IsInteger(indices.type()), "expected integer indices, found ",
                indices);
  const int64_t vector_dim = attributes.integer(Attr::kIndexVectorDim);
  HOIST_REQUIRE(vector_dim >= 0 && vector_dim <= indices.rank(),
                "expected index_vector_dim from 0 to ", indices.rank(),
                ", found ", vector_dim);
  const bool implicit = vector_dim == indices.rank();
  const Ints index_map = attributes.ints(keys.index_map);
  const int64_t index_size = implicit ? 1 : indices.dim(vector_dim);
  HOIST_REQUIRE(SizesFit(static_cast<int64_t>(index_map.size()), index_size),
                "expected ", InfoOf(keys.index_map).name, " to have ",
                index_size, " entries, found ", index_map);
  HOIST_RETURN_IF_ERROR(
      RequireDistinctDims(op, {keys.index_map}, operand.rank()));
  HOIST_RETURN_IF_ERROR(RequireDistinctDims(
      op, {keys.collapsed, keys.operand_batching}, operand.rank()));
  HOIST_RETURN_IF_ERROR(RequireSorted(op, keys.window));
  HOIST_RETURN_IF_ERROR(RequireSorted(op, keys.collapsed));
  HOIST_RETURN_IF_ERROR(RequireBatching(op, keys, operand, indices));

  std::vector<int64_t> kept;
  for (int i = 0; i < operand.rank(); ++i) {
    if (!Contains(attributes.ints(keys.collapsed), i) &&
        !Contains(attributes.ints(keys.operand_batching), i)) {
      kept.push_back(i);
    }
  }
  const Ints window = attributes.ints(keys.window);
  HOIST_REQUIRE(window.size() == kept.size(), "expected ",
                InfoOf(keys.window).name, " to have ", kept.size(),
                " entries, found ", window);
  const int rank =
      static_cast<int>(window.size()) + indices.rank() - (implicit ? 0 : 1);
  HOIST_RETURN_IF_ERROR(RequireDistinctDims(op, {keys.window}, rank));

  std::vector<DimSource> sources;
  size_t next_kept = 0;
  int64_t next_index = 0;
  for (int i = 0; i < rank; ++i) {
    if (Contains(window, i)) {
      sources.push_back({true, kept[next_kept++]});
      continue;
    }
    if (next_index == vector_dim) ++next_index;
    sources.push_back({false, next_index++});
  }
  return sources;
}

absl::Status RequireUpdates(Shape updates, absl::Span<const DimSource> sources,
                            Shape operand, Shape indices) {
  HOIST_REQUIRE(updates.rank() == sources.size(), "expected updates of rank ",
                sources.size(), ", found ", updates);
  for (int i = 0; i < updates.rank(); ++i) {
    const auto [in_window, dim] = sources[i];
    const int64_t size = (in_window ? operand : indices).dim(dim);
    HOIST_REQUIRE(
        SizesFit(updates.dim(i), size) || (in_window && updates.dim(i) < size),
        "expected dimension ", i, " of the updates to be ",
        in_window ? "at most " : "", size, ", found ", updates);
  }
  return absl::OkStatus();
}

}  // namespace

ShapeOr DynamicSliceShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  HOIST_RETURN_IF_ERROR(RequireStarts(op, 1));
  const Shape operand = op.operands[0];
  const Ints sizes = op.attributes->ints(Attr::kDynamicSliceSizes);
  HOIST_RETURN_IF_ERROR(RequireWithin(sizes, operand, "dynamic_slice_sizes"));
  DimsBuilder dims;
  for (int i = 0; i < operand.rank(); ++i) {
    dims.Add(sizes[i], operand.is_dynamic(i) && sizes[i] == operand.dim(i) &&
                           sizes[i] > 1);
  }
  return dims.Build(operand.type());
}

ShapeOr DynamicUpdateSliceShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 2));
  HOIST_RETURN_IF_ERROR(RequireStarts(op, 2));
  const Shape operand = op.operands[0];
  const Shape update = op.operands[1];
  HOIST_REQUIRE(TypesMix(operand.type(), update.type()),
                "expected an update of type ", operand.type(), ", found ",
                update);
  std::vector<int64_t> sizes(update.dims().begin(), update.dims().end());
  for (int64_t& size : sizes) size = std::max<int64_t>(size, 0);  // Unbounded.
  HOIST_RETURN_IF_ERROR(RequireWithin(sizes, operand, "update dimensions"));
  return operand;
}

ShapeOr GatherShape(const ShapeQuery& op) {
  const Shape operand = op.operands[0];
  const Shape indices = op.operands[1];
  HOIST_ASSIGN_OR_RETURN(const std::vector<DimSource> sources,
                         DimSources(op, kGatherKeys, operand, indices));
  const Ints sizes = op.attributes->ints(Attr::kSliceSizes);
  HOIST_RETURN_IF_ERROR(RequireWithin(sizes, operand, "slice_sizes"));
  for (const Attr key : {kGatherKeys.collapsed, kGatherKeys.operand_batching}) {
    for (const int64_t dim : op.attributes->ints(key)) {
      HOIST_REQUIRE(sizes[dim] <= 1, "expected a slice size of 0 or 1 for ",
                    InfoOf(key).name, ", found ", sizes[dim], " in dimension ",
                    dim);
    }
  }
  DimsBuilder dims;
  for (const auto [in_window, dim] : sources) {
    if (in_window) {
      dims.Add(sizes[dim],
               operand.is_dynamic(dim) && sizes[dim] == operand.dim(dim));
    } else {
      dims.AddFrom(indices, dim);
    }
  }
  return dims.Build(operand.type());
}

ShapeOr ScatterShape(const ShapeQuery& op) {
  HOIST_REQUIRE(op.operands.size() >= 3 && op.operands.size() % 2 == 1,
                "expected N arrays, their indices and N updates, found ",
                op.operands.size(), " operands");
  const size_t count = op.operands.size() / 2;
  const absl::Span<const Shape> arrays = op.operands.first(count);
  const Shape indices = op.operands[count];
  const absl::Span<const Shape> updates = op.operands.last(count);
  HOIST_ASSIGN_OR_RETURN(const std::vector<DimSource> sources,
                         DimSources(op, kScatterKeys, arrays[0], indices));
  HOIST_RETURN_IF_ERROR(
      RequireUpdates(updates[0], sources, arrays[0], indices));
  std::vector<Shape> initial;
  for (size_t i = 0; i < count; ++i) {
    for (const absl::Span<const Shape> group : {arrays, updates}) {
      HOIST_REQUIRE(DimsFit(group[i].dims(), group[0].dims()),
                    "expected the same dimensions, found ", group[0], " and ",
                    group[i]);
    }
    initial.push_back(Shape::Scalar(arrays[i].type()));
  }
  HOIST_RETURN_IF_ERROR(
      ReducerResults(op.callees[0], updates, initial).status());
  return OneOrTuple(arrays);
}

}  // namespace hoist::internal
