// Internal: the text of Shardy's xla.sdy.sharding attribute, taken apart into
// one sharding a leaf and put together again.

#ifndef HOIST_HLO_SHARDY_H_
#define HOIST_HLO_SHARDY_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// The leaves ("<@mesh, [{}]>") of "#sdy.sharding<...>" or of
// "#sdy.sharding_per_value<[...]>". Nothing if the text is neither.
std::vector<std::string> SplitShardyLeaves(absl::string_view attribute);

// Parameters take the first form, and other instructions the second.
std::string JoinShardyLeaves(absl::Span<const std::string> leaves,
                             bool for_parameter);

// A sharding of `leaf` that leaves every dimension to propagation, over the
// same mesh as `sibling`.
std::string OpenShardyLeaf(Shape leaf, absl::string_view sibling);

}  // namespace hoist

#endif  // HOIST_HLO_SHARDY_H_
