// Internal: finds the modules in a file that holds other text too.

#ifndef HOIST_PARSER_IO_LOG_TEXT_H_
#define HOIST_PARSER_IO_LOG_TEXT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace hoist::io {

struct FoundModule {
  std::string name;  // Empty without an HloModule line.
  size_t line = 1;   // Of the file, where it starts.
  std::string text;  // Without the log's prefix on each line.
};

// Lines end in "\n". Whatever might still be part of a module is left in it, so
// that damage gives a parse error and never a smaller module.
std::vector<FoundModule> FindModules(absl::string_view text);

}  // namespace hoist::io

#endif  // HOIST_PARSER_IO_LOG_TEXT_H_
