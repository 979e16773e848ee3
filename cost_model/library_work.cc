#include "hoist/cost_model/library_work.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "hoist/cost_model/matrix_product.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/gradient_kernels.h"

namespace hoist {
namespace {

// Nobody has verified a custom call's shapes, so each of these checks what it
// needs, and gives no flops otherwise.
using Flops = std::optional<double>;

Shape ResultOf(Instr call) { return call.shape().first_leaf(); }

double Elements(Shape shape) {
  return static_cast<double>(shape.element_count());
}

absl::string_view ConfigOf(Instr call) {
  return call.attributes().text(Attr::kBackendConfig);
}

// What follows the key in the config; empty if it is not there.
absl::string_view After(absl::string_view text, absl::string_view key) {
  const size_t at = text.find(key);
  return at == absl::string_view::npos ? "" : text.substr(at + key.size());
}

// Those in the first list of the text, however they are quoted.
std::vector<int64_t> NumbersInList(absl::string_view text) {
  text = After(text, "[");
  std::vector<int64_t> numbers;
  for (const absl::string_view word :
       absl::StrSplit(text.substr(0, text.find(']')), absl::ByAnyChar("\\\", "),
                      absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(word, &numbers.emplace_back())) return {};
  }
  return numbers;
}

Flops OfProduct(Instr call) {
  const Shape left = call.operand(0).shape();
  const std::vector<int64_t> contracted =
      NumbersInList(After(ConfigOf(call), "lhs_contracting_dimensions"));
  if (contracted.empty()) return std::nullopt;
  double flops = 2 * Elements(ResultOf(call));
  for (const int64_t dim : contracted) {
    if (dim < 0 || dim >= left.rank()) return std::nullopt;
    flops *= static_cast<double>(left.dim(dim));
  }
  return flops;
}

// The labels are those of the forward convolution, whose work a gradient has.
Flops OfConvolution(Instr call) {
  if (!call.attributes().has(Attr::kDimLabels)) return std::nullopt;
  Shape output = ResultOf(call);
  Shape kernel = call.operand(1).shape();
  if (GradientOfKernel(call) == KernelGradient::kOfInput) {
    output = call.operand(0).shape();
  } else if (GradientOfKernel(call) == KernelGradient::kOfFilter) {
    std::swap(output, kernel);
  }
  const int64_t features =
      ConvolutionDimsOf(call.attributes()).kernel_output_feature;
  if (features >= kernel.rank() || kernel.dim(features) == 0)
    return std::nullopt;
  return 2 * Elements(output) * Elements(kernel) /
         static_cast<double>(kernel.dim(features));
}

// Two products go forwards. Backwards, one is run again and each has two
// gradients.
Flops OfAttention(Instr call, double keys, bool backwards) {
  return (backwards ? 5 : 2) * 2 * Elements(call.operand(0).shape()) * keys;
}

Flops OfFusedAttention(Instr call) {
  const absl::string_view config = ConfigOf(call);
  const std::vector<int64_t> scores = NumbersInList(
      After(After(config, "intermediate_tensor_shape"), "dimensions"));
  if (scores.empty()) return std::nullopt;
  const absl::string_view mask = After(config, "mask_type");
  const double share =
      absl::StrContains(mask.substr(0, mask.find(',')), "CAUSAL") ? 0.5 : 1;
  return OfAttention(call, share * static_cast<double>(scores.back()),
                     GradientOfKernel(call) != KernelGradient::kNone);
}

// Its code is not read. One that starts from queries, keys and values, each as
// [batch, length, heads, width], and is named for attention, is taken for that.
Flops OfTritonKernel(Instr call) {
  const size_t at = ConfigOf(call).rfind("name = \"");
  if (call.operand_count() < 3 || at == absl::string_view::npos)
    return std::nullopt;
  absl::string_view name = After(ConfigOf(call).substr(at), "\"");
  name = name.substr(0, name.find('"'));
  const Shape queries = call.operand(0).shape();
  const Shape keys = call.operand(1).shape();
  if ((!absl::StrContains(name, "mha") &&
       !absl::StrContains(name, "attention")) ||
      queries.rank() != 4 || keys.rank() != 4 ||
      queries.dim(3) != keys.dim(3)) {
    return std::nullopt;
  }
  return OfAttention(
      call, static_cast<double>(keys.dim(1)),
      absl::StrContains(name, "backward") || absl::StrContains(name, "bwd"));
}

Flops FlopsOf(Instr call) {
  if (call.operand_count() < 2 || !call.shape().is_static())
    return std::nullopt;
  for (const Shape shape : {call.operand(0).shape(), call.operand(1).shape()}) {
    if (!shape.is_array() || !shape.is_static()) return std::nullopt;
  }
  switch (CustomCallOf(call)) {
    case CustomCall::kLibraryProduct:
      return OfProduct(call);
    case CustomCall::kLibraryConvolution:
      return OfConvolution(call);
    case CustomCall::kFusedAttention:
      return OfFusedAttention(call);
    case CustomCall::kTritonKernel:
      return OfTritonKernel(call);
    default:
      return std::nullopt;
  }
}

}  // namespace

Cost LibraryWork(Instr call, const Chip* chip) {
  const Flops flops = FlopsOf(call);
  if (!flops || *flops < 0) return {.has_unknown_work = true};
  return {
      .flops = *flops,
      .matrix_work = chip != nullptr ? *flops * MatrixPasses(call, *chip) : 0};
}

}  // namespace hoist
