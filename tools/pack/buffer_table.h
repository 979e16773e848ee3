// Internal: hlo-pack's CSV files, as people and spreadsheets save them.

#ifndef HOIST_BUFFER_TABLE_H_
#define HOIST_BUFFER_TABLE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/passes/memory/packing/packer.h"

namespace hoist {

struct BufferTable {
  std::vector<std::string> ids;
  std::vector<PackingItem> items;
  // Columns of the user's own, which are written back: names, then cells by
  // row.
  std::vector<std::string> other_columns;
  std::vector<std::string> other_cells;
};

// Errors are LocatedErrors in `file`.
absl::StatusOr<BufferTable> ParseBufferTable(absl::string_view text,
                                             absl::string_view file);

std::string PrintBufferTable(const BufferTable& table,
                             absl::Span<const int64_t> offsets);

}  // namespace hoist

#endif  // HOIST_BUFFER_TABLE_H_
