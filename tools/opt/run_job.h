// Internal: takes one module from its file to the output.

#ifndef HOIST_TOOLS_OPT_RUN_JOB_H_
#define HOIST_TOOLS_OPT_RUN_JOB_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/support/file.h"
#include "hoist/tools/job/job.h"

namespace hoist {

using Loader =
    absl::FunctionRef<absl::StatusOr<LoadedModule>(const LoadOptions&)>;

// Returns the summary, if there is one, to show once the output is safe.
// `number` counts the parts of a split file.
absl::StatusOr<std::string> PrepareJob(Job& job, Loader load, int number,
                                       const Stage& stage);

// PrepareJob, which loads, verifies and transforms, and then the output.
absl::StatusOr<std::string> RunJob(Job& job, Loader load, int number,
                                   const Stage& stage, OutputFile& output);

// The most memory that this process has held; 0 if the system does not say.
int64_t PeakKib();

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_RUN_JOB_H_
