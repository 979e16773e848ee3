// Internal: telling the user which modules there are to choose from.

#ifndef HOIST_PARSER_IO_CHOICE_H_
#define HOIST_PARSER_IO_CHOICE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace hoist::io {

struct Choice {
  std::string label;  // What --module takes.
  int64_t bytes = 0;
};

// Lists the choices, largest first. `wanted` is what --module said, if
// anything, and `matches` how many modules answer to it.
absl::Status ChoiceError(absl::string_view path, absl::string_view wanted,
                         int64_t matches, std::vector<Choice> choices);

}  // namespace hoist::io

#endif  // HOIST_PARSER_IO_CHOICE_H_
