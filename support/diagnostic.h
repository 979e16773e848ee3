// Errors that point into a user's file: "model.hlo:12:31: error: ...".

#ifndef HOIST_SUPPORT_DIAGNOSTIC_H_
#define HOIST_SUPPORT_DIAGNOSTIC_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace hoist {

// Both count from 1. Line 0 means that the place is not known.
struct SourcePosition {
  uint32_t line = 0;
  uint32_t column = 0;
};

SourcePosition PositionOf(absl::string_view text, size_t offset);

// "file:line:column: severity: message", leaving out what is not known.
std::string FormatDiagnostic(absl::string_view file, SourcePosition position,
                             absl::string_view severity,
                             absl::string_view message);

// An InvalidArgument status with that message, which remembers its position.
absl::Status LocatedError(absl::string_view file, SourcePosition position,
                          absl::string_view message);
bool IsLocatedError(const absl::Status& status);

// Appends the line of `text` that a LocatedError points at, and a caret.
// Any other status, or one that already shows its line, is returned as it is.
absl::Status WithSourceLine(const absl::Status& status, absl::string_view text);

// "; did you mean 'x'?" if a candidate is close to `word`, otherwise "".
std::string DidYouMean(absl::string_view word,
                       absl::Span<const absl::string_view> candidates);

}  // namespace hoist

#endif  // HOIST_SUPPORT_DIAGNOSTIC_H_
