#include "hoist/parser/text/read_context.h"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/diagnostic.h"

namespace hoist::text {
namespace {

constexpr size_t kMaxWarnings = 100;

const char* EndOfLine(const char* p, const char* end) {
  const void* found = p == end ? nullptr : std::memchr(p, '\n', end - p);
  return found == nullptr ? end : static_cast<const char*>(found);
}

}  // namespace

ReadContext::ReadContext(absl::string_view text, const ParseOptions& options,
                         Module& module)
    : in(text),
      shapes(in),
      editor(module),
      options_(options),
      line_start_(in.at()),
      line_end_(EndOfLine(in.at(), in.end())) {}

SourcePosition ReadContext::PositionAt(const char* where) {
  if (where < line_start_) {
    return PositionOf(in.text(), where - in.text().data());
  }
  while (where > line_end_) {
    line_start_ = line_end_ + 1;
    line_end_ = EndOfLine(line_start_, in.end());
    ++line_;
  }
  return {line_, static_cast<uint32_t>(where - line_start_ + 1)};
}

bool ReadContext::WantsWarning(const std::string& what) const {
  return options_.warnings != nullptr && in.ok() &&
         warned_.size() < kMaxWarnings && !warned_.contains(what);
}

void ReadContext::WarnUnknown(const char* where, const std::string& what,
                              absl::string_view hint) {
  if (!WantsWarning(what)) return;
  warned_.insert(what);
  options_.warnings->push_back(FormatDiagnostic(
      options_.source_name, PositionAt(where), "warning",
      absl::StrCat("unknown ", what, " is kept as written", hint)));
}

}  // namespace hoist::text
