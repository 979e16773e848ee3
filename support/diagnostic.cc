#include "hoist/support/diagnostic.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace hoist {
namespace {

// The position, until the line has been shown; then the empty string.
constexpr absl::string_view kPositionPayload = "hoist/position";

// HloModule lines run to megabytes: show only this much either side.
constexpr size_t kContextBytes = 80;

bool ContinuesCharacter(char c) { return (c & 0xc0) == 0x80; }

absl::string_view LineOf(absl::string_view text, uint32_t line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == absl::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find('\n'));
}

std::string Excerpt(absl::string_view line, size_t column) {
  line = absl::StripTrailingAsciiWhitespace(line);
  column = std::min(column, line.size());
  size_t begin = column - std::min(column, kContextBytes);
  size_t end = std::min(line.size(), column + kContextBytes);
  while (begin < column && ContinuesCharacter(line[begin])) ++begin;
  while (end > column && end < line.size() && ContinuesCharacter(line[end]))
    --end;

  std::string shown = begin > 0 ? "..." : "";
  size_t indent = shown.size();
  for (size_t i = begin; i < end; ++i) {
    // Control characters would move the caret, or drive the terminal.
    shown += absl::ascii_iscntrl(line[i]) ? ' ' : line[i];
    if (i < column && !ContinuesCharacter(line[i])) ++indent;
  }
  return absl::StrCat(shown, end < line.size() ? "..." : "", "\n",
                      std::string(indent, ' '), "^");
}

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(a[i - 1]) == absl::ascii_tolower(b[j - 1]);
      row[j] = std::min(
          {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

SourcePosition PositionOf(absl::string_view text, size_t offset) {
  const absl::string_view before = text.substr(0, offset);
  const size_t line_start = before.rfind('\n') + 1;  // npos wraps to 0.
  return {
      static_cast<uint32_t>(std::count(before.begin(), before.end(), '\n') + 1),
      static_cast<uint32_t>(before.size() - line_start + 1)};
}

std::string FormatDiagnostic(absl::string_view file, SourcePosition position,
                             absl::string_view severity,
                             absl::string_view message) {
  std::string place(file);
  if (position.line > 0) absl::StrAppend(&place, ":", position.line);
  if (position.line > 0 && position.column > 0)
    absl::StrAppend(&place, ":", position.column);
  return absl::StrCat(place, place.empty() ? "" : ": ", severity, ": ",
                      message);
}

absl::Status LocatedError(absl::string_view file, SourcePosition position,
                          absl::string_view message) {
  absl::Status status = absl::InvalidArgumentError(
      FormatDiagnostic(file, position, "error", message));
  status.SetPayload(kPositionPayload,
                    absl::Cord(absl::StrCat(uint64_t{position.line} << 32 |
                                            position.column)));
  return status;
}

bool IsLocatedError(const absl::Status& status) {
  return status.GetPayload(kPositionPayload).has_value();
}

absl::Status WithSourceLine(const absl::Status& status,
                            absl::string_view text) {
  const auto payload = status.GetPayload(kPositionPayload);
  uint64_t packed = 0;
  if (!payload || !absl::SimpleAtoi(std::string(*payload), &packed))
    return status;
  const auto line = static_cast<uint32_t>(packed >> 32);
  const auto column = static_cast<uint32_t>(packed);
  if (line == 0 || text.empty()) return status;
  absl::Status shown(
      status.code(),
      absl::StrCat(status.message(), "\n",
                   Excerpt(LineOf(text, line), std::max(column, 1U) - 1)));
  shown.SetPayload(kPositionPayload, absl::Cord());
  return shown;
}

std::string DidYouMean(absl::string_view word,
                       absl::Span<const absl::string_view> candidates) {
  constexpr size_t kLongestTypo = 200;
  if (word.size() > kLongestTypo) return "";
  absl::string_view best;
  size_t best_distance = std::max<size_t>(1, word.size() / 3) + 1;
  for (absl::string_view candidate : candidates) {
    if (candidate.size() >= word.size() + best_distance || candidate.empty())
      continue;
    const size_t distance = EditDistance(word, candidate);
    if (distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best.empty() ? "" : absl::StrCat("; did you mean '", best, "'?");
}

}  // namespace hoist
