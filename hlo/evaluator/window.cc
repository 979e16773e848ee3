#include "hoist/hlo/evaluator/window.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/op_attributes.h"

namespace hoist::internal {

void ElementsUnderTap(absl::Span<const WindowDim> window, DimSpan tap,
                      DimSpan dims, DimSpan places,
                      std::vector<int64_t>& elements) {
  elements.resize(Product(places));
  if (elements.empty()) return;
  elements[0] = 0;
  int64_t count = 1;
  Dims line;
  for (size_t d = 0; d < window.size(); ++d) {
    const WindowDim& w = window[d];
    line.resize(places[d]);
    for (int64_t place = 0; place < places[d]; ++place) {
      const int64_t at =
          place * w.stride + tap[d] * w.window_dilation - w.padding_low;
      const bool inside = at >= 0 && at % w.base_dilation == 0 &&
                          at / w.base_dilation < dims[d];
      line[place] = inside ? at / w.base_dilation : kPaddingElement;
    }
    // Each entry so far grows into a line, last first so that none is lost.
    for (int64_t i = count; i-- > 0;) {
      const int64_t outer = elements[i];
      for (int64_t place = 0; place < places[d]; ++place) {
        elements[i * places[d] + place] = outer < 0 || line[place] < 0
                                              ? kPaddingElement
                                              : outer * dims[d] + line[place];
      }
    }
    count *= places[d];
  }
}

Dims WindowSizes(absl::Span<const WindowDim> window) {
  Dims sizes;
  for (const WindowDim& dimension : window) sizes.push_back(dimension.size);
  return sizes;
}

}  // namespace hoist::internal
