// Internal. Which elements a window covers, for convolution and the pooling
// ops.

#ifndef HOIST_HLO_EVALUATOR_WINDOW_H_
#define HOIST_HLO_EVALUATOR_WINDOW_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/op_attributes.h"

namespace hoist::internal {

inline constexpr int64_t kPaddingElement = -1;

// For each place of the window, in row-major order, the number of the element
// of an array of `dims` that lies under the window's `tap`, or kPaddingElement.
// `places` says how many places there are in each dimension.
void ElementsUnderTap(absl::Span<const WindowDim> window, DimSpan tap,
                      DimSpan dims, DimSpan places,
                      std::vector<int64_t>& elements);

Dims WindowSizes(absl::Span<const WindowDim> window);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_WINDOW_H_
