// Internal: writes a job's module in the form that the flags ask for.

#ifndef HOIST_TOOLS_OPT_MODULE_OUTPUT_H_
#define HOIST_TOOLS_OPT_MODULE_OUTPUT_H_

#include "absl/status/status.h"
#include "hoist/support/file.h"
#include "hoist/tools/job/job.h"

namespace hoist {

absl::Status WriteModule(Job& job, OutputFile& output);

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_MODULE_OUTPUT_H_
