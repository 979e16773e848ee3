#include "hoist/tools/stages/main_job.h"

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/backend/backend.h"
#include "hoist/backend/executable.h"
#include "hoist/backend/executable_file.h"
#include "hoist/backend/summary.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"

namespace hoist {
namespace {

void RecordTimes(Job& job, const PlanTimings& timings) {
  job.AddTime("copy-insertion", timings.copy_insertion);
  job.AddTime("schedule", timings.schedule);
  if (job.flags.memory_limit > 0) {
    job.AddTime("rematerialization", timings.rematerialization);
  }
  job.AddTime("assign", timings.assign);
}

CompileHistory HistoryOf(const Job& job, const PlanStatistics& statistics) {
  CompileHistory history{job.instructions_before, job.counters};
  history.counters.erase("parse_kib");
  history.counters["copies"] += statistics.copies_added;
  history.counters["recomputed"] += statistics.recomputed_instructions;
  return history;
}

// --check has seen each pass, but not the planning that follows them.
absl::Status CheckPlan(Job& job, const Executable& executable) {
  const absl::Status status = CheckExecutable(executable);
  if (!absl::IsUnavailable(status)) return status;
  job.console.Warn(
      absl::StrCat("the buffer plan was not run: ", status.message()));
  return absl::OkStatus();
}

void Adopt(Job& job, Executable executable) {
  job.module() = std::move(executable.module);
  job.plan = std::move(executable.plan);
}

}  // namespace

absl::StatusOr<std::string> RunMainJob(Job& job) {
  PlanStatistics statistics;
  HOIST_ASSIGN_OR_RETURN(
      Executable executable,
      MakeTpuBackend(*job.chip)->Compile(std::move(job.module()),
                                         {.registry = &job.registry,
                                          .environment = job.environment,
                                          .statistics = &statistics}));
  RecordTimes(job, statistics.timings);
  if (job.flags.check) HOIST_RETURN_IF_ERROR(CheckPlan(job, executable));
  for (const std::string& warning : FitWarnings(executable)) {
    job.console.Warn(warning);
  }
  std::string summary = Summarize(executable, HistoryOf(job, statistics));
  Adopt(job, std::move(executable));
  return summary;
}

absl::Status LoadSavedExecutable(Job& job) {
  const std::string& path = job.flags.input;
  HOIST_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  HOIST_ASSIGN_OR_RETURN(Executable executable, ParseExecutable(bytes, path));
  if (job.chip && *job.chip != executable.chip) {
    return LocatedError(
        path, {},
        absl::StrCat("this executable was compiled for ", executable.chip.name,
                     ", not for the chip that was asked for"));
  }
  job.chip = executable.chip;
  Adopt(job, std::move(executable));
  return absl::OkStatus();
}

absl::Status SaveExecutable(Job& job) {
  if (!job.chip || !job.plan) {
    return absl::InvalidArgumentError(
        "--save-executable needs a finished module: give --platform or --chip, "
        "and no --passes");
  }
  HOIST_ASSIGN_OR_RETURN(
      const std::string bytes,
      SerializeExecutable(Executable::Of(*job.chip, job.module(), *job.plan)));
  return WriteFile(job.flags.save_executable, bytes);
}

}  // namespace hoist
