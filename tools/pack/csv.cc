#include "hoist/tools/pack/csv.h"

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"

namespace hoist {
namespace {

// From just after the opening quote to just after the closing one.
bool ReadQuoted(absl::string_view text, size_t& offset, std::string& cell) {
  for (; offset < text.size(); ++offset) {
    if (text[offset] == '"' &&
        (++offset == text.size() || text[offset] != '"')) {
      return true;
    }
    cell += text[offset];
  }
  return false;
}

}  // namespace

bool ReadCsvRow(absl::string_view text, char delimiter, size_t& offset,
                std::vector<CsvCell>& cells) {
  const auto at = [&](char c) {
    return offset < text.size() && text[offset] == c;
  };
  const auto at_cell_end = [&] {
    return offset == text.size() || at(delimiter) || at('\n') || at('\r');
  };
  const auto skip_spaces = [&] {
    while (!at_cell_end() && (at(' ') || at('\t'))) ++offset;
  };
  cells.clear();
  for (;; ++offset) {
    skip_spaces();
    CsvCell& cell = cells.emplace_back(CsvCell{.offset = offset});
    if (at('"')) {
      if (!ReadQuoted(text, ++offset, cell.text)) return false;
      skip_spaces();
      if (!at_cell_end()) return false;
    }
    while (!at_cell_end()) cell.text += text[offset++];
    absl::StripAsciiWhitespace(&cell.text);
    if (!at(delimiter)) break;
  }
  if (at('\r')) ++offset;
  if (at('\n')) ++offset;
  return true;
}

std::string CsvSpelling(absl::string_view cell) {
  if (cell.find_first_of(",\"\r\n#") == absl::string_view::npos) {
    return std::string(cell);
  }
  return absl::StrCat("\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}), "\"");
}

}  // namespace hoist
