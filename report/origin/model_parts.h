// The model's own parts, as its modules and named scopes put them in op names.

#ifndef HOIST_REPORT_ORIGIN_MODEL_PARTS_H_
#define HOIST_REPORT_ORIGIN_MODEL_PARTS_H_

#include <string>
#include <vector>

#include "absl/types/span.h"

namespace hoist {

// For each op name, the part that it is in, or "". What JAX's transformations
// add is left out, and parts that differ only in a number become one:
//
//   jit(step)/transpose(jvp(Bert))/layer/3/attention/mul
//     -> Bert/layer/*/attention
std::vector<std::string> ModelPartsOf(absl::Span<const std::string> op_names);

}  // namespace hoist

#endif  // HOIST_REPORT_ORIGIN_MODEL_PARTS_H_
