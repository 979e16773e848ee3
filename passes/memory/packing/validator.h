// Checks a packing, sharing no code with the packer.

#ifndef HOIST_VALIDATOR_H_
#define HOIST_VALIDATOR_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"

namespace hoist {

// OK if every item lies, aligned, within [0, capacity) and apart from those
// alive with it. Otherwise names the first that does not, by its index.
absl::Status ValidatePacking(absl::Span<const PackingItem> items,
                             absl::Span<const int64_t> offsets,
                             int64_t capacity, int64_t alignment = 1);

}  // namespace hoist

#endif  // HOIST_VALIDATOR_H_
