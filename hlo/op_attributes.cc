#include "hoist/hlo/op_attributes.h"

namespace hoist {
namespace {

// Lists are stored one after another, each behind its length.
void AppendList(absl::Span<const int64_t> list, std::vector<int64_t>& ints) {
  ints.push_back(static_cast<int64_t>(list.size()));
  ints.insert(ints.end(), list.begin(), list.end());
}

}  // namespace

IntLists IntListsOf(const Attributes& attributes, Attr key) {
  IntLists lists;
  lists.reserve(4);
  for (absl::Span<const int64_t> ints = attributes.ints(key); !ints.empty();) {
    const absl::Span<const int64_t> list = ints.subspan(1, ints.front());
    lists.emplace_back(list.begin(), list.end());
    ints.remove_prefix(list.size() + 1);
  }
  return lists;
}

void SetIntLists(Attributes& attributes, Attr key, const IntLists& lists) {
  std::vector<int64_t> ints;
  for (const std::vector<int64_t>& list : lists) AppendList(list, ints);
  attributes.SetInts(key, ints);
}

std::vector<WindowDim> WindowOf(const Attributes& attributes) {
  const absl::Span<const int64_t> ints = attributes.ints(Attr::kWindow);
  std::vector<WindowDim> window;
  for (size_t i = 0; i + 7 <= ints.size(); i += 7) {
    window.push_back({ints[i], ints[i + 1], ints[i + 2], ints[i + 3],
                      ints[i + 4], ints[i + 5], ints[i + 6] != 0});
  }
  return window;
}

void SetWindow(Attributes& attributes, absl::Span<const WindowDim> window) {
  std::vector<int64_t> ints;
  for (const WindowDim& dim : window) {
    ints.insert(ints.end(),
                {dim.size, dim.stride, dim.padding_low, dim.padding_high,
                 dim.base_dilation, dim.window_dilation, dim.reversed ? 1 : 0});
  }
  attributes.SetInts(Attr::kWindow, ints);
}

std::vector<SliceDim> SliceOf(const Attributes& attributes) {
  const absl::Span<const int64_t> ints = attributes.ints(Attr::kSlice);
  std::vector<SliceDim> slice(ints.size() / 3);
  for (size_t i = 0; i < slice.size(); ++i)
    slice[i] = {ints[3 * i], ints[3 * i + 1], ints[3 * i + 2]};
  return slice;
}

void SetSlice(Attributes& attributes, absl::Span<const SliceDim> slice) {
  std::vector<int64_t> ints;
  for (const SliceDim& dim : slice)
    ints.insert(ints.end(), {dim.start, dim.limit, dim.stride});
  attributes.SetInts(Attr::kSlice, ints);
}

std::vector<PadDim> PaddingOf(const Attributes& attributes) {
  const absl::Span<const int64_t> ints = attributes.ints(Attr::kPadding);
  std::vector<PadDim> padding(ints.size() / 3);
  for (size_t i = 0; i < padding.size(); ++i)
    padding[i] = {ints[3 * i], ints[3 * i + 1], ints[3 * i + 2]};
  return padding;
}

void SetPadding(Attributes& attributes, absl::Span<const PadDim> padding) {
  std::vector<int64_t> ints;
  for (const PadDim& dim : padding)
    ints.insert(ints.end(), {dim.low, dim.high, dim.interior});
  attributes.SetInts(Attr::kPadding, ints);
}

ConvolutionDims ConvolutionDimsOf(const Attributes& attributes) {
  const IntLists lists = IntListsOf(attributes, Attr::kDimLabels);
  if (lists.size() != 4 || lists[0].size() != 6) return {};
  const std::vector<int64_t>& named = lists[0];
  return {named[0], named[1], named[2], named[3], named[4],
          named[5], lists[1], lists[2], lists[3]};
}

void SetConvolutionDims(Attributes& attributes, const ConvolutionDims& dims) {
  SetIntLists(
      attributes, Attr::kDimLabels,
      {{dims.input_batch, dims.input_feature, dims.kernel_input_feature,
        dims.kernel_output_feature, dims.output_batch, dims.output_feature},
       dims.input_spatial,
       dims.kernel_spatial,
       dims.output_spatial});
}

std::vector<OperandAlias> OperandAliasesOf(const Attributes& attributes) {
  const IntLists lists = IntListsOf(attributes, Attr::kOutputToOperandAliasing);
  std::vector<OperandAlias> aliases;
  for (size_t i = 0; i + 3 <= lists.size(); i += 3)
    aliases.push_back({lists[i], lists[i + 1].front(), lists[i + 2]});
  return aliases;
}

void SetOperandAliases(Attributes& attributes,
                       absl::Span<const OperandAlias> aliases) {
  std::vector<int64_t> ints;
  for (const OperandAlias& alias : aliases) {
    AppendList(alias.output, ints);
    AppendList({alias.operand}, ints);
    AppendList(alias.operand_index, ints);
  }
  attributes.SetInts(Attr::kOutputToOperandAliasing, ints);
}

}  // namespace hoist
