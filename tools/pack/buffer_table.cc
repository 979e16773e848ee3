#include "hoist/tools/pack/buffer_table.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/pack/csv.h"

namespace hoist {
namespace {

enum Column : uint8_t { kId, kLower, kUpper, kSize };
constexpr absl::string_view kColumnNames[] = {"id", "lower", "upper", "size"};
constexpr char kDelimiters[] = {',', ';', '\t', '|'};

// How far down a title may push the header.
constexpr int kMaxTitleLines = 100;

std::string Quoted(absl::string_view text) {
  return absl::StrCat("'", absl::Utf8SafeCEscape(text.substr(0, 40)), "'");
}

// "8.192e3" as "8192", and "2e3" as "2000". "1.23E+11" is what a spreadsheet
// makes of a number that it has rounded, so that stays as it is, to be refused.
std::string WithoutExponent(absl::string_view text) {
  const size_t e = text.find_first_of("eE");
  uint32_t exponent = 0;
  if (e == absl::string_view::npos || e == 0 ||
      !absl::SimpleAtoi(text.substr(e + 1), &exponent) || exponent > 18) {
    return std::string(text);
  }
  const size_t point = text.substr(0, e).find('.');
  if (point == absl::string_view::npos) {
    return absl::StrCat(text.substr(0, e), std::string(exponent, '0'));
  }
  const absl::string_view fraction = text.substr(point + 1, e - point - 1);
  if (fraction.size() < exponent ||
      fraction.find_first_not_of('0', exponent) != absl::string_view::npos) {
    return std::string(text);
  }
  return absl::StrCat(text.substr(0, point), fraction.substr(0, exponent));
}

// A spreadsheet may add ".0" or ".00". Three zeros could be thousands.
std::optional<int64_t> WholeNumber(absl::string_view text) {
  for (const absl::string_view zeros : {".0", ".00", ",0", ",00"}) {
    if (absl::ConsumeSuffix(&text, zeros)) break;
  }
  int64_t number = 0;
  if (!absl::SimpleAtoi(WithoutExponent(text), &number)) return std::nullopt;
  return number;
}

class TableReader {
 public:
  TableReader(absl::string_view text, absl::string_view file)
      : text_(absl::StripPrefix(text, "\xEF\xBB\xBF")), file_(file) {}

  absl::StatusOr<BufferTable> Read() && {
    if (absl::StrContains(text_, '\0')) {
      return LocatedError(file_, {},
                          "this is not UTF-8 text; save it as CSV in UTF-8");
    }
    HOIST_RETURN_IF_ERROR(FindHeader());
    HOIST_RETURN_IF_ERROR(ReadHeader());
    while (offset_ < text_.size()) {
      if (text_[offset_] == '#') {
        offset_ = std::min(text_.find_first_of("\r\n", offset_), text_.size());
      }
      if (!ReadCsvRow(text_, delimiter_, offset_, cells_)) {
        return Error(cells_.back(),
                     "this cell's quote is not closed at its end");
      }
      while (!cells_.empty() && cells_.back().text.empty()) cells_.pop_back();
      if (!cells_.empty()) HOIST_RETURN_IF_ERROR(ReadBuffer());
    }
    return std::move(table_);
  }

 private:
  absl::Status Error(const CsvCell& cell, absl::string_view message) const {
    return WithSourceLine(
        LocatedError(file_, PositionOf(text_, cell.offset), message), text_);
  }

  int KnownNames() const {
    int count = 0;
    for (const absl::string_view name : kColumnNames) {
      count += std::any_of(cells_.begin(), cells_.end(), [&](const CsvCell& c) {
        return absl::EqualsIgnoreCase(c.text, name);
      });
    }
    return count;
  }

  // The first line that names at least two of the columns.
  absl::Status FindHeader() {
    size_t line = 0;
    for (int n = 0; n < kMaxTitleLines && line < text_.size(); ++n) {
      for (const char delimiter : kDelimiters) {
        offset_ = line;
        delimiter_ = delimiter;
        if (ReadCsvRow(text_, delimiter, offset_, cells_) &&
            KnownNames() >= 2) {
          return absl::OkStatus();
        }
      }
      line = std::min(text_.find_first_of("\r\n", line), text_.size()) + 1;
    }
    return LocatedError(file_, {1, 1},
                        "expected a header that names the columns "
                        "id,lower,upper,size");
  }

  absl::Status ReadHeader() {
    width_ = cells_.size();
    std::array<bool, 4> found = {};
    for (size_t i = 0; i < width_; ++i) {
      const std::string name = absl::AsciiStrToLower(cells_[i].text);
      const size_t column =
          std::find(std::begin(kColumnNames), std::end(kColumnNames), name) -
          std::begin(kColumnNames);
      if (column < found.size()) {
        if (std::exchange(found[column], true)) {
          return Error(cells_[i],
                       absl::StrCat("a second column ", Quoted(name)));
        }
        places_[column] = i;
      } else if (name == "alignment") {
        return Error(cells_[i],
                     "buffers cannot have alignments of their own; drop this "
                     "column and give --alignment");
      } else if (name != "offset" && !name.empty()) {
        other_places_.push_back(i);
        table_.other_columns.push_back(cells_[i].text);
      }
    }
    for (size_t column = 0; column < found.size(); ++column) {
      if (found[column]) continue;
      return Error(cells_[0], absl::StrCat("the header has no column ",
                                           Quoted(kColumnNames[column])));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> Number(Column column) const {
    const CsvCell& cell = cells_[places_[column]];
    if (const auto number = WholeNumber(cell.text)) return *number;
    return Error(cell,
                 absl::StrCat(kColumnNames[column], " is ", Quoted(cell.text),
                              "; expected a whole number below 2^63, in "
                              "plain digits with no separator or unit"));
  }

  absl::Status ReadBuffer() {
    if (cells_.size() > width_) {
      return Error(cells_[width_],
                   absl::StrCat("this row has ", cells_.size(),
                                " cells, but the header has ", width_));
    }
    cells_.resize(width_, {.offset = cells_.back().offset});
    PackingItem item;
    HOIST_ASSIGN_OR_RETURN(item.start, Number(kLower));
    HOIST_ASSIGN_OR_RETURN(item.end, Number(kUpper));
    HOIST_ASSIGN_OR_RETURN(item.size, Number(kSize));
    if (item.size < 0) return Error(cells_[places_[kSize]], "size is negative");
    if (item.end < item.start) {
      return Error(cells_[places_[kUpper]], "upper is less than lower");
    }
    const CsvCell& id = cells_[places_[kId]];
    if (id.text.empty()) return Error(id, "id is empty");
    if (const auto [first, is_new] = seen_.emplace(id.text, id.offset);
        !is_new) {
      return Error(id,
                   absl::StrCat("id ", Quoted(id.text), " is on line ",
                                PositionOf(text_, first->second).line, " too"));
    }
    if (table_.items.size() > 1 && item.size == sum_of_sizes_ &&
        (absl::EqualsIgnoreCase(id.text, "total") ||
         absl::EqualsIgnoreCase(id.text, "sum"))) {
      return Error(id,
                   "this row is the sum of those above; remove it, or rename "
                   "it if it is a buffer");
    }
    sum_of_sizes_ = SaturatingAdd(sum_of_sizes_, item.size);
    table_.ids.push_back(id.text);
    table_.items.push_back(item);
    for (const size_t i : other_places_) {
      table_.other_cells.push_back(cells_[i].text);
    }
    return absl::OkStatus();
  }

  const absl::string_view text_;
  const absl::string_view file_;
  size_t offset_ = 0;
  char delimiter_ = ',';
  size_t width_ = 0;
  std::array<size_t, 4> places_ = {};  // By Column.
  std::vector<size_t> other_places_;
  std::vector<CsvCell> cells_;
  absl::flat_hash_map<std::string, size_t> seen_;
  int64_t sum_of_sizes_ = 0;
  BufferTable table_;
};

}  // namespace

absl::StatusOr<BufferTable> ParseBufferTable(absl::string_view text,
                                             absl::string_view file) {
  return TableReader(text, file).Read();
}

std::string PrintBufferTable(const BufferTable& table,
                             absl::Span<const int64_t> offsets) {
  std::string text = "id,lower,upper,size,offset";
  for (const std::string& name : table.other_columns) {
    absl::StrAppend(&text, ",", CsvSpelling(name));
  }
  auto other = table.other_cells.begin();
  for (size_t i = 0; i < table.items.size(); ++i) {
    const PackingItem& item = table.items[i];
    absl::StrAppend(&text, "\n", CsvSpelling(table.ids[i]), ",", item.start,
                    ",", item.end, ",", item.size, ",", offsets[i]);
    for (size_t n = 0; n < table.other_columns.size(); ++n) {
      absl::StrAppend(&text, ",", CsvSpelling(*other++));
    }
  }
  return text + "\n";
}

}  // namespace hoist
