// Internal: what the stages that show a memory plan do first.

#ifndef HOIST_TOOLS_STAGES_PLANNED_JOB_H_
#define HOIST_TOOLS_STAGES_PLANNED_JOB_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/tools/job/job.h"
#include "hoist/tools/report/memory_report.h"

namespace hoist {

// For --timing.
void RecordPlanTimes(Job& job, const PlanTimings& timings);

// Sets job.plan unless the back end has. Under --check, proves the plan.
absl::Status PlanJob(Job& job);

// Plans, and reports on that plan and on any of XLA's that the input carried.
absl::StatusOr<MemoryReport> ReportOnJob(Job& job);

}  // namespace hoist

#endif  // HOIST_TOOLS_STAGES_PLANNED_JOB_H_
