// Internal: the rows and cells of delimited text, quoted as in RFC 4180.

#ifndef HOIST_CSV_H_
#define HOIST_CSV_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hoist {

struct CsvCell {
  std::string text;   // Without quotes, or spaces around it.
  size_t offset = 0;  // Where it begins in the file.
};

// Reads the row at `offset` and moves past it. If a quote is not closed just
// before a delimiter or a line's end, returns false with that cell last.
bool ReadCsvRow(absl::string_view text, char delimiter, size_t& offset,
                std::vector<CsvCell>& cells);

// Quoted if it has to be, among commas.
std::string CsvSpelling(absl::string_view cell);

}  // namespace hoist

#endif  // HOIST_CSV_H_
