// Internal: hlo-opt's flags, and the questions that need no module.

#ifndef HOIST_TOOLS_OPT_COMMAND_LINE_H_
#define HOIST_TOOLS_OPT_COMMAND_LINE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/passes/registry.h"
#include "hoist/tools/job/flags.h"
#include "hoist/tools/job/job.h"

namespace hoist {

struct CommandLine {
  Flags flags;
  // What --help, --version or a --list flag asked for. There is no job then.
  std::optional<std::string> answer;
  const Stage* stage = nullptr;
  std::vector<std::string> warnings;
};

absl::StatusOr<CommandLine> ReadCommandLine(
    absl::Span<const char* const> arguments, const PassRegistry& registry,
    absl::Span<const Stage> stages);

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_COMMAND_LINE_H_
