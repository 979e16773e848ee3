#include "hoist/tools/stages/planned_job.h"

#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/analysis/placement.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/arena_runner.h"
#include "hoist/hlo/buffers/plan_validator.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"
#include "hoist/tools/report/assignment_proto.h"
#include "hoist/tools/report/memory_account.h"
#include "hoist/tools/report/memory_report.h"

namespace hoist {
namespace {

MemoryOptions OptionsOf(Job& job) {
  MemoryOptions options = MemoryOptionsFor(job.environment);
  options.per_device = job.chip && AwaitsPartitioning(job.module());
  return options;
}

// The run is held to what the module did before planning added its copies.
absl::Status Prove(Job& job, const Observation& before) {
  // The proofs need room for whole arrays, not for one device's shards.
  MemoryOptions options = OptionsOf(job);
  BufferPlan plan = *job.plan;
  if (std::exchange(options.per_device, false)) {
    HOIST_ASSIGN_OR_RETURN(plan, AssignBuffers(job.module(), options));
  }
  absl::Status status = ValidatePlan(job.module(), plan, options.padded);
  if (status.ok()) status = CheckPlanByRunning(before, job.module(), plan);
  if (absl::IsUnavailable(status)) {
    job.console.Warn(absl::StrCat("the buffer plan was validated but not run: ",
                                  status.message()));
  } else if (!status.ok()) {
    return absl::InternalError(
        absl::StrCat("the buffer plan is wrong: ", status.message()));
  }
  return absl::OkStatus();
}

}  // namespace

void RecordPlanTimes(Job& job, const PlanTimings& timings) {
  job.AddTime("copy-insertion", timings.copy_insertion);
  job.AddTime("schedule", timings.schedule);
  if (job.flags.memory_limit > 0)
    job.AddTime("rematerialization", timings.rematerialization);
  job.AddTime("assign", timings.assign);
}

absl::Status PlanJob(Job& job) {
  if (job.plan) return absl::OkStatus();
  Observation before;
  if (job.flags.check) {
    ObserveOptions observing;
    observing.run.seed = job.flags.seed;
    before = Observe(job.module(), observing);
  }
  PlanStatistics statistics;
  HOIST_ASSIGN_OR_RETURN(job.plan,
                         PlanMemory(job.module(), OptionsOf(job), &statistics));
  RecordPlanTimes(job, statistics.timings);
  if (statistics.recomputed_instructions > 0) {
    job.console.Print(absl::StrCat(
        "recomputed ", statistics.recomputed_instructions,
        " instructions to fit, which adds ", statistics.added_flops, " flops"));
  }
  return job.flags.check ? Prove(job, before) : absl::OkStatus();
}

absl::StatusOr<MemoryReport> ReportOnJob(Job& job) {
  std::optional<MemoryAccount> xla;
  if (!job.input.buffer_assignment.empty()) {
    absl::StatusOr<MemoryAccount> read =
        ReadAssignment(job.module(), job.input.buffer_assignment, job.changed);
    if (read.ok()) {
      xla = *std::move(read);
    } else {
      job.console.Warn(read.status().message());
    }
  }
  HOIST_RETURN_IF_ERROR(PlanJob(job));
  const Stopwatch watch;
  MemoryReport report = ReportMemory(job.module(), *job.plan, OptionsOf(job));
  report.xla = std::move(xla);
  job.AddTime("report", watch.milliseconds());
  return report;
}

}  // namespace hoist
