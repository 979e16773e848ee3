// Runs a user's shell command on a file, within a time limit.

#ifndef HOIST_SUPPORT_COMMAND_H_
#define HOIST_SUPPORT_COMMAND_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist {

struct CommandResult {
  int exit_status = 0;  // 128 + the signal's number if one ended it.
  bool timed_out = false;
  std::string output;  // Standard output, cut at 1 MiB.
  std::string errors;  // Standard error, likewise.
};

// Runs `command` with /bin/sh. Each "{}" in it stands for `path`; without one,
// the path is the last argument. The path is passed as data, never as shell
// text. At the time limit the command and its children are killed.
absl::StatusOr<CommandResult> RunCommandOnFile(absl::string_view command,
                                               const std::string& path,
                                               double timeout_seconds);

}  // namespace hoist

#endif  // HOIST_SUPPORT_COMMAND_H_
