// Reads and writes a chip as a text proto, whose schema is chip.proto.

#ifndef HOIST_COST_MODEL_CHIP_FILE_CHIP_FILE_H_
#define HOIST_COST_MODEL_CHIP_FILE_CHIP_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/cost_model/chip.h"

namespace hoist {

// Errors are located in `source_name`.
absl::StatusOr<Chip> ParseChip(absl::string_view text,
                               absl::string_view source_name);
absl::StatusOr<Chip> ReadChipFile(const std::string& path);

// Text that ParseChip reads as the same chip.
std::string PrintChip(const Chip& chip);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_CHIP_FILE_CHIP_FILE_H_
