// Internal: picks a file in an --xla_dump_to folder, where a module is written
// at several stages: module_0002.jit_f.before_optimizations.txt.

#ifndef HOIST_PARSER_IO_DUMP_FOLDER_H_
#define HOIST_PARSER_IO_DUMP_FOLDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist::io {

// `wanted` is empty, or some of the parts between the dots of a file's name.
// Where it fits several stages of one module, the earliest is taken, and a note
// in `warnings` says so.
absl::StatusOr<std::string> ChooseDumpFile(const std::string& folder,
                                           absl::string_view wanted,
                                           std::vector<std::string>* warnings);

}  // namespace hoist::io

#endif  // HOIST_PARSER_IO_DUMP_FOLDER_H_
