#include "hoist/driver/reporting.h"

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/driver/bounds.h"
#include "hoist/driver/driver.h"
#include "hoist/driver/planning.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/passes/partition/partition_passes.h"
#include "hoist/report/assignment_proto.h"
#include "hoist/report/communication/communication.h"
#include "hoist/report/cost/cost_report.h"
#include "hoist/report/diff/diff.h"
#include "hoist/report/diff/outline.h"
#include "hoist/report/memory_account.h"
#include "hoist/report/memory_report.h"
#include "hoist/report/page/html_page.h"
#include "hoist/support/status_macros.h"
#include "hoist/support/stopwatch.h"

namespace hoist {
namespace {

// Makes each report on a prepared job.
class Reporter {
 public:
  explicit Reporter(Job& job)
      : job_(job), loaded_(job.response.subject.loaded) {}

  absl::StatusOr<MemoryReport> Memory() {
    HOIST_RETURN_IF_ERROR(PlanJob(job_));
    const Stopwatch watch;
    const bool is_only_finished = job_.environment.chip != nullptr &&
                                  !job_.request.passes &&
                                  job_.request.memory_limit == 0;
    MemoryReport report = ReportMemory(
        job_.module(), *job_.plan(), MemoryOptionsFor(job_.environment),
        is_only_finished ? &AsWritten() : nullptr);
    report.xla = XlasPlan();
    job_.response.AddTime("report", watch.milliseconds());
    return report;
  }

  absl::StatusOr<CostReport> Costs(size_t most_rows) {
    HOIST_RETURN_IF_ERROR(CheckBranchOdds(job_.module()));
    CostReport report =
        MakeCostReport(job_.module(), job_.environment.chip, most_rows);
    AddMeasurements(*job_.given, loaded_.profile, report);
    return report;
  }

  absl::StatusOr<Communication> Collectives() {
    HOIST_RETURN_IF_ERROR(CheckBranchOdds(job_.module()));
    CommunicationOptions options = {job_.environment.chip, &AsWritten()};
    for (const PageOptions::Remark& remark : job_.remarks) {
      if (remark.pass == kPartitionPass)
        options.gathered_lines.push_back(remark.source);
    }
    return ReportCommunication(job_.module(), options);
  }

  absl::StatusOr<StepFigures> Figures() {
    HOIST_RETURN_IF_ERROR(PlanJob(job_));
    StepFigures figures = {
        OutlineOf(AsWritten()),
        AccountFor(job_.module(), *job_.plan(),
                   MemoryOptionsFor(job_.environment).padded),
        XlasPlan()};
    HOIST_ASSIGN_OR_RETURN(figures.cost, Costs(0));
    HOIST_ASSIGN_OR_RETURN(figures.communication, Collectives());
    return figures;
  }

 private:
  std::optional<MemoryAccount> XlasPlan() {
    if (loaded_.buffer_assignment.empty()) return std::nullopt;
    absl::StatusOr<MemoryAccount> read =
        ReadAssignment(*job_.given, loaded_.buffer_assignment);
    if (read.ok()) return *std::move(read);
    job_.Warn(read.status().message());
    return std::nullopt;
  }

  // XLA's passes drop the mesh's names and the constraints, but a dump folder
  // still has them in its first file.
  const Module& AsWritten() {
    if (!std::exchange(has_looked_, true) && !loaded_.path_as_written.empty()) {
      absl::StatusOr<LoadedModule> first = LoadModule(loaded_.path_as_written);
      const absl::Status status =
          first.ok() ? Verify(first->module) : first.status();
      if (status.ok()) {
        as_written_ = std::move(first->module);
      } else {
        job_.Warn(absl::StrCat("the module as it was written is left out: ",
                               status.message()));
      }
    }
    return as_written_ ? *as_written_ : *job_.given;
  }

  Job& job_;
  const LoadedModule& loaded_;
  bool has_looked_ = false;
  std::optional<Module> as_written_;
};

absl::StatusOr<StepFigures> BaselineOf(Job& job) {
  Request request = job.request;
  request.dump_folder.clear();
  request.dump_pass_pattern.clear();
  std::vector<std::string> warnings;
  LoadOptions options = {.module_name = request.baseline_module,
                         .warnings = &warnings,
                         .finished = WantsFinishedModule(request)};
  // Of several modules, the one of the same name; but a lone one is meant,
  // whatever it is called.
  if (options.module_name.empty() && request.baseline != "-")
    options.module_name = std::string(job.module().name());
  absl::StatusOr<Subject> subject = LoadSubject(request.baseline, options);
  if (!subject.ok() && request.baseline != "-") {
    options.module_name.clear();
    absl::StatusOr<Subject> lone = LoadSubject(request.baseline, options);
    if (lone.ok() && !request.baseline_module.empty()) {
      job.listener.Warning(
          absl::StrCat("the baseline has no module '", request.baseline_module,
                       "', so its only one, '", lone->module().name(),
                       "', is used"),
          /*is_located=*/false);
    }
    if (lone.ok() || request.baseline_module.empty()) subject = std::move(lone);
  }
  HOIST_RETURN_IF_ERROR(subject.status());
  for (const std::string& warning : warnings)
    job.listener.Warning(warning, /*is_located=*/true);
  Listener nobody;
  Job baseline = MakeJob(request, *std::move(subject), nobody);
  absl::Status status = PrepareJob(baseline).status();
  absl::StatusOr<StepFigures> figures =
      status.ok() ? Reporter(baseline).Figures() : status;
  if (!figures.ok()) return ShowingSource(figures.status(), baseline);
  return figures;
}

absl::StatusOr<Diff> DiffWithBaseline(Job& job, Reporter& reporter) {
  HOIST_ASSIGN_OR_RETURN(const StepFigures before, BaselineOf(job));
  HOIST_ASSIGN_OR_RETURN(const StepFigures after, reporter.Figures());
  return DiffOf(before, after);
}

}  // namespace

absl::StatusOr<std::string> BufferAssignmentStage(Job& job) {
  HOIST_ASSIGN_OR_RETURN(const MemoryReport report, Reporter(job).Memory());
  HOIST_RETURN_IF_ERROR(CheckBounds(job.request, report));
  return job.request.json ? MemoryReportJson(job.module(), report)
                          : MemoryReportText(job.module(), report);
}

absl::StatusOr<std::string> CostStage(Job& job) {
  constexpr size_t kRows = 20;
  HOIST_ASSIGN_OR_RETURN(const CostReport report, Reporter(job).Costs(kRows));
  HOIST_RETURN_IF_ERROR(CheckBounds(job.request, report));
  return job.request.json ? CostReportJson(report) : CostReportText(report);
}

absl::StatusOr<std::string> CommunicationStage(Job& job) {
  HOIST_ASSIGN_OR_RETURN(const Communication report,
                         Reporter(job).Collectives());
  return job.request.json ? CommunicationJson(report)
                          : CommunicationText(report);
}

absl::StatusOr<std::string> DiffStage(Job& job) {
  Reporter reporter(job);
  HOIST_ASSIGN_OR_RETURN(const Diff diff, DiffWithBaseline(job, reporter));
  if (job.request.max_growth)
    HOIST_RETURN_IF_ERROR(CheckGrowth(diff, *job.request.max_growth));
  return job.request.json ? DiffJson(diff) : DiffText(diff);
}

absl::StatusOr<std::string> HtmlStage(Job& job) {
  Reporter reporter(job);
  HOIST_ASSIGN_OR_RETURN(const MemoryReport report, reporter.Memory());
  PageOptions options = {.chip = job.environment.chip,
                         .remarks = job.remarks,
                         .given = &*job.given};
  HOIST_ASSIGN_OR_RETURN(options.cost,
                         reporter.Costs(PageOptions::kDearestOps));
  HOIST_ASSIGN_OR_RETURN(options.communication, reporter.Collectives());
  if (!job.request.baseline.empty()) {
    HOIST_ASSIGN_OR_RETURN(options.diff, DiffWithBaseline(job, reporter));
  }
  return HtmlPage(job.module(), report, options);
}

}  // namespace hoist
