// Shape rules of dots and convolutions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// A contraction accumulates in whatever type it declares.
absl::StatusOr<ElementType> ResultType(const ShapeQuery& op) {
  if (!op.declared) {
    return WiderType(op.operands[0].type(), op.operands[1].type());
  }
  HOIST_RETURN_IF_ERROR(RequireDeclaredArray(op));
  return op.declared.type();
}

absl::Status RequirePaired(const ShapeQuery& op, Attr lhs_key, Attr rhs_key) {
  const Ints lhs = op.attributes->ints(lhs_key);
  const Ints rhs = op.attributes->ints(rhs_key);
  bool paired = lhs.size() == rhs.size();
  for (size_t i = 0; paired && i < lhs.size(); ++i) {
    paired = SizesFit(op.operands[0].dim(lhs[i]), op.operands[1].dim(rhs[i]));
  }
  HOIST_REQUIRE(paired, "expected dimensions of the same sizes, found ",
                InfoOf(lhs_key).name, "=", lhs, " of ", op.operands[0], " and ",
                InfoOf(rhs_key).name, "=", rhs, " of ", op.operands[1]);
  return absl::OkStatus();
}

// Adds the batch dimensions, then the free ones of each side.
ShapeOr Contracted(const ShapeQuery& op, DimsBuilder dims) {
  const Attributes& attributes = *op.attributes;
  const Shape lhs = op.operands[0];
  const Shape rhs = op.operands[1];
  HOIST_RETURN_IF_ERROR(RequireDistinctDims(
      op, {Attr::kLhsBatchDims, Attr::kLhsContractingDims}, lhs.rank()));
  HOIST_RETURN_IF_ERROR(RequireDistinctDims(
      op, {Attr::kRhsBatchDims, Attr::kRhsContractingDims, Attr::kRhsGroupDims},
      rhs.rank()));
  HOIST_RETURN_IF_ERROR(
      RequirePaired(op, Attr::kLhsBatchDims, Attr::kRhsBatchDims));
  HOIST_RETURN_IF_ERROR(
      RequirePaired(op, Attr::kLhsContractingDims, Attr::kRhsContractingDims));
  for (const int64_t dim : attributes.ints(Attr::kLhsBatchDims)) {
    dims.AddFrom(lhs, dim);
  }
  for (int i = 0; i < lhs.rank(); ++i) {
    if (!Contains(attributes.ints(Attr::kLhsBatchDims), i) &&
        !Contains(attributes.ints(Attr::kLhsContractingDims), i)) {
      dims.AddFrom(lhs, i);
    }
  }
  for (int i = 0; i < rhs.rank(); ++i) {
    if (!Contains(attributes.ints(Attr::kRhsBatchDims), i) &&
        !Contains(attributes.ints(Attr::kRhsContractingDims), i) &&
        !Contains(attributes.ints(Attr::kRhsGroupDims), i)) {
      dims.AddFrom(rhs, i);
    }
  }
  HOIST_ASSIGN_OR_RETURN(const ElementType type, ResultType(op));
  return dims.Build(type);
}

absl::Status RequireLabels(const char* side, int64_t first, int64_t second,
                           std::vector<int64_t> spatial, int rank) {
  spatial.insert(spatial.end(), {first, second});
  HOIST_REQUIRE(spatial.size() == rank, "expected dim_labels to name the ",
                rank, " dimensions of the ", side, ", found ", spatial.size());
  return RequireDistinctDims("dim_labels", spatial, rank);
}

// With 1:N sparsity the kernel holds one of every N input features.
int64_t KernelSparsity(const Attributes& attributes) {
  absl::string_view text = attributes.text(Attr::kSparsityConfig);
  constexpr absl::string_view kPrefix = "rhs={sparsity=1x";
  const size_t start = text.find(kPrefix);
  if (start == absl::string_view::npos) return 1;
  text.remove_prefix(start + kPrefix.size());
  int32_t block = 1;
  const bool read =
      absl::SimpleAtoi(text.substr(0, text.find_first_of(" }")), &block);
  return read && block > 0 ? block : 1;
}

absl::Status RequireGroups(const ShapeQuery& op,
                           const ConvolutionDims& labels) {
  const int64_t feature_groups =
      op.attributes->integer(Attr::kFeatureGroupCount, 1);
  const int64_t batch_groups =
      op.attributes->integer(Attr::kBatchGroupCount, 1);
  HOIST_REQUIRE(std::min(feature_groups, batch_groups) == 1,
                "expected positive group counts, at most one of them above 1, "
                "found feature_group_count=",
                feature_groups, " and batch_group_count=", batch_groups);
  const auto divides = [](int64_t groups, int64_t size) {
    return size == kUnboundedSize || size % groups == 0;
  };
  const Shape input = op.operands[0];
  const Shape kernel = op.operands[1];
  const int64_t features = input.dim(labels.input_feature);
  const int64_t per_group = kernel.dim(labels.kernel_input_feature);
  HOIST_REQUIRE(features == kUnboundedSize || per_group == kUnboundedSize ||
                    (divides(feature_groups, features) &&
                     features / feature_groups ==
                         Wide{per_group} * KernelSparsity(*op.attributes)),
                "expected the input to have ", feature_groups, " times ",
                per_group, " features, for the kernel ", kernel, ", found ",
                input);
  const int64_t groups = std::max(feature_groups, batch_groups);
  HOIST_REQUIRE(divides(groups, kernel.dim(labels.kernel_output_feature)),
                "expected the kernel's output features to be a multiple of ",
                groups, ", found ", kernel);
  HOIST_REQUIRE(divides(batch_groups, input.dim(labels.input_batch)),
                "expected the batch to be a multiple of ", batch_groups,
                ", found ", input);
  return absl::OkStatus();
}

}  // namespace

ShapeOr DotShape(const ShapeQuery& op) { return Contracted(op, {}); }

ShapeOr RaggedDotShape(const ShapeQuery& op) {
  const Attributes& attributes = *op.attributes;
  const Shape sizes = op.operands[2];
  HOIST_REQUIRE(IsInteger(sizes.type()) && sizes.rank() > 0,
                "expected an array of integer group sizes, found ", sizes);
  const Ints ragged = attributes.ints(Attr::kLhsRaggedDims);
  HOIST_REQUIRE(
      ragged.size() == 1 && ragged[0] >= 0 && ragged[0] < op.operands[0].rank(),
      "expected lhs_ragged_dims to name one dimension of ", op.operands[0],
      ", found ", ragged);
  const bool contracting =
      Contains(attributes.ints(Attr::kLhsContractingDims), ragged[0]);
  const bool batch = Contains(attributes.ints(Attr::kLhsBatchDims), ragged[0]);
  const Ints group = attributes.ints(Attr::kRhsGroupDims);
  const int expected = contracting || batch ? 0 : 1;
  HOIST_REQUIRE(group.size() == expected, "expected ", expected,
                " rhs_group_dims for this ragged dimension, found ", group);
  DimsBuilder dims;
  if (contracting) dims.AddFrom(sizes, sizes.rank() - 1);
  HOIST_ASSIGN_OR_RETURN(const Shape shape, Contracted(op, std::move(dims)));
  HOIST_REQUIRE(group.empty() ||
                    SizesFit(op.operands[1].dim(group[0]), sizes.dims().back()),
                "expected a size for each of the ",
                op.operands[1].dim(group[0]), " groups, found ", sizes);
  return shape;
}

// Operands 2 and 3 scale blocks of operands 0 and 1.
ShapeOr ScaledDotShape(const ShapeQuery& op) {
  for (const int side : {0, 1}) {
    const Shape operand = op.operands[side];
    const Shape scale = op.operands[side + 2];
    if (scale.element_count() == 1) continue;
    bool divides = scale.rank() == operand.rank();
    for (int i = 0; divides && i < operand.rank(); ++i) {
      divides = SizesFit(operand.dim(i), scale.dim(i)) ||
                (scale.dim(i) > 0 && operand.dim(i) % scale.dim(i) == 0);
    }
    HOIST_REQUIRE(divides, "expected a scale whose dimensions divide those of ",
                  operand, ", found ", scale);
  }
  return Contracted(op, {});
}

ShapeOr ConvolutionShape(const ShapeQuery& op) {
  const Shape input = op.operands[0];
  const Shape kernel = op.operands[1];
  const int rank = input.rank();
  HOIST_REQUIRE(kernel.rank() == rank, "expected a kernel of rank ", rank,
                ", found ", kernel);
  const ConvolutionDims labels = ConvolutionDimsOf(*op.attributes);
  HOIST_RETURN_IF_ERROR(RequireLabels("input", labels.input_batch,
                                      labels.input_feature,
                                      labels.input_spatial, rank));
  HOIST_RETURN_IF_ERROR(RequireLabels("kernel", labels.kernel_input_feature,
                                      labels.kernel_output_feature,
                                      labels.kernel_spatial, rank));
  HOIST_RETURN_IF_ERROR(RequireLabels("output", labels.output_batch,
                                      labels.output_feature,
                                      labels.output_spatial, rank));
  HOIST_RETURN_IF_ERROR(RequireGroups(op, labels));

  std::vector<int64_t> base;
  for (const int64_t dim : labels.input_spatial) base.push_back(input.dim(dim));
  HOIST_ASSIGN_OR_RETURN(const std::vector<int64_t> places,
                         WindowPlaces(op, base));
  const std::vector<WindowDim> window = WindowOf(*op.attributes);
  DimsBuilder dims(input);
  for (size_t i = 0; i < base.size(); ++i) {
    const int64_t size = kernel.dim(labels.kernel_spatial[i]);
    HOIST_REQUIRE(SizesFit(window[i].size, size), "expected window size ", size,
                  " in dimension ", i, ", as the kernel ", kernel,
                  " has, found ", window[i].size);
    dims.Set(labels.output_spatial[i], places[i],
             input.is_dynamic(labels.input_spatial[i]));
  }
  int64_t batch = input.dim(labels.input_batch);
  if (batch != kUnboundedSize) {
    batch /= op.attributes->integer(Attr::kBatchGroupCount, 1);
  }
  dims.Set(labels.output_batch, batch, input.is_dynamic(labels.input_batch));
  dims.Set(labels.output_feature, kernel.dim(labels.kernel_output_feature),
           kernel.is_dynamic(labels.kernel_output_feature));
  HOIST_ASSIGN_OR_RETURN(const ElementType type, ResultType(op));
  return dims.Build(type);
}

}  // namespace hoist::internal
