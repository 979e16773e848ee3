// Internal: what --platform does.

#ifndef HOIST_TOOLS_STAGES_MAIN_JOB_H_
#define HOIST_TOOLS_STAGES_MAIN_JOB_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/tools/job/job.h"

namespace hoist {

// Runs the back end for job.chip, sets job.plan, and returns the summary.
absl::StatusOr<std::string> RunMainJob(Job& job);

inline constexpr absl::string_view kExecutableExtension = ".hoistx";
// Sets the job's module, chip and plan from the executable at flags.input.
absl::Status LoadSavedExecutable(Job& job);
// Writes the finished job to flags.save_executable.
absl::Status SaveExecutable(Job& job);

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_MAIN_JOB_H_
