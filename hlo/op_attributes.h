// The attributes that have structure, decoded from and encoded into Attributes.

#ifndef HOIST_HLO_OP_ATTRIBUTES_H_
#define HOIST_HLO_OP_ATTRIBUTES_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/shape.h"

namespace hoist {

struct WindowDim {
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding_low = 0;
  int64_t padding_high = 0;
  int64_t base_dilation = 1;    // lhs_dilate
  int64_t window_dilation = 1;  // rhs_dilate
  bool reversed = false;
};
std::vector<WindowDim> WindowOf(const Attributes& attributes);
void SetWindow(Attributes& attributes, absl::Span<const WindowDim> window);

struct SliceDim {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t stride = 1;
};
std::vector<SliceDim> SliceOf(const Attributes& attributes);
void SetSlice(Attributes& attributes, absl::Span<const SliceDim> slice);

struct PadDim {
  int64_t low = 0;
  int64_t high = 0;
  int64_t interior = 0;
};
std::vector<PadDim> PaddingOf(const Attributes& attributes);
void SetPadding(Attributes& attributes, absl::Span<const PadDim> padding);

// dim_labels=b01f_01io->b01f
struct ConvolutionDims {
  int64_t input_batch = 0;
  int64_t input_feature = 0;
  int64_t kernel_input_feature = 0;
  int64_t kernel_output_feature = 0;
  int64_t output_batch = 0;
  int64_t output_feature = 0;
  std::vector<int64_t> input_spatial;
  std::vector<int64_t> kernel_spatial;
  std::vector<int64_t> output_spatial;
};
ConvolutionDims ConvolutionDimsOf(const Attributes& attributes);
void SetConvolutionDims(Attributes& attributes, const ConvolutionDims& dims);

// One entry of output_to_operand_aliasing.
struct OperandAlias {
  ShapeIndex output;
  int64_t operand = 0;
  ShapeIndex operand_index;
};
std::vector<OperandAlias> OperandAliasesOf(const Attributes& attributes);
void SetOperandAliases(Attributes& attributes,
                       absl::Span<const OperandAlias> aliases);

using IntLists = std::vector<std::vector<int64_t>>;
IntLists IntListsOf(const Attributes& attributes, Attr key);
void SetIntLists(Attributes& attributes, Attr key, const IntLists& lists);

}  // namespace hoist

#endif  // HOIST_HLO_OP_ATTRIBUTES_H_
