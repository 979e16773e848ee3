#include "hoist/driver/driver.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "hoist/backend/executable_file.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/driver/arguments.h"
#include "hoist/driver/dumper.h"
#include "hoist/driver/job.h"
#include "hoist/driver/planning.h"
#include "hoist/driver/recorder.h"
#include "hoist/driver/stages.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/builtin/verify_each.h"
#include "hoist/passes/check/value_checker.h"
#include "hoist/passes/partition/partition_passes.h"
#include "hoist/passes/partition/resize_mesh.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/support/stopwatch.h"

namespace hoist {
namespace {

// An executable keeps the figures that it was compiled with, which a later
// release may have corrected.
absl::Status ChooseChip(Job& job) {
  const std::optional<Chip>& asked = job.request.chip;
  std::optional<Chip>& chip = job.response.subject.chip;
  if (!chip || !job.plan()) {
    chip = asked;
  } else if (asked && *asked != *chip) {
    const absl::StatusOr<const Chip*> builtin = FindChip(chip->name);
    if (!builtin.ok() || **builtin != *asked) {
      return LocatedError(
          job.module().config().source_name, {},
          absl::StrCat("this executable was compiled for ", chip->name,
                       ", not for the chip that was asked for"));
    }
  }
  job.environment.chip = chip ? &*chip : nullptr;
  return absl::OkStatus();
}

// Returns whether passes may run. XLA's verifier lets through a few modules
// that mean nothing, and those are only written back.
absl::StatusOr<bool> VerifyInput(Job& job) {
  const Request& request = job.request;
  const bool only_writes = request.stage == Stage::kHlo &&
                           !job.environment.chip && request.memory_limit == 0 &&
                           request.mesh.empty();
  const bool has_passes = !request.passes.value_or("").empty();
  const bool skipped = request.verify == VerifyLevel::kNone;
  if (skipped && only_writes && !has_passes) return true;

  std::vector<std::string> warnings;
  const VerifyLevel level = skipped ? VerifyLevel::kDefault : request.verify;
  const Stopwatch watch;
  const absl::Status status =
      Verify(job.module(),
             {.level = level, .warnings = skipped ? nullptr : &warnings});
  job.response.AddTime("verify", watch.milliseconds());
  for (const std::string& warning : warnings)
    job.listener.Warning(warning, /*is_located=*/true);
  if (status.ok()) return true;
  if (only_writes &&
      Verify(job.module(), {.level = level, .will_run = false}).ok()) {
    if (has_passes)
      job.Warn(absl::StrCat(
          "no pass ran, since the module has no meaning: ",
          absl::StrReplaceAll(status.message(), {{": error: ", ": "}})));
    return false;
  }
  if (skipped)
    job.Warn(
        "--verify=none only reads and writes an invalid module: passes and "
        "stages need a valid one");
  return status;
}

absl::Status ApplyMesh(Job& job) {
  if (job.request.mesh.empty()) return absl::OkStatus();
  HOIST_ASSIGN_OR_RETURN(const std::vector<AxisSize> sizes,
                         ParseAxisSizes(job.request.mesh));
  job.response.changed = true;
  job.plan().reset();
  return ResizeMesh(job.module(), sizes);
}

absl::Status Transform(Job& job) {
  const Request& request = job.request;
  if (!request.branch_odds.empty())
    HOIST_RETURN_IF_ERROR(SetBranchOdds(job.module(), request.branch_odds));
  if (job.environment.chip || request.passes)
    HOIST_RETURN_IF_ERROR(CheckBranchOdds(job.module()));

  const auto run = [&](absl::string_view passes) {
    HOIST_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           Pipeline::Parse(passes, job.registry));
    return pipeline.Run(job.module(), job.environment).status();
  };
  // An executable that is over the limit is planned again.
  if (job.plan() && request.memory_limit > 0 &&
      job.plan()->arenas.front().totals.total_bytes > request.memory_limit)
    job.plan().reset();
  if (job.environment.chip && !request.passes && !job.plan() &&
      request.stage != Stage::kFitCurve) {
    // What this leaves over the limit, the back end sees to in its own order.
    if (request.memory_limit > 0 && !job.module().is_scheduled())
      HOIST_RETURN_IF_ERROR(run("fit{split=false margin=0 required=false}"));
    return RunBackend(job);
  }
  HOIST_RETURN_IF_ERROR(run(request.passes.value_or("")));
  const bool limit_was_met = std::any_of(
      job.response.times.begin(), job.response.times.end(),
      [](const auto& time) {
        return time.first == "rematerialization" || time.first == "fit";
      });
  const StageInfo& stage = InfoOf(request.stage);
  const bool must_meet_limit =
      request.memory_limit > 0 && !stage.plans_memory &&
      request.stage != Stage::kFitCurve && !limit_was_met;
  if (job.response.changed) job.plan().reset();
  // An executable is taken as it was saved.
  if (stage.measures && !job.plan() && AwaitsPartitioning(job.module())) {
    HOIST_RETURN_IF_ERROR(run(kPartitionPass));
    job.listener.Note(
        AwaitsPartitioning(job.module())
            ? "the module was not partitioned: sizes and times are global"
            : absl::StrCat("partitioned: sizes and times are those of each of ",
                           job.module().config().num_partitions, " devices"));
  }
  if (must_meet_limit) HOIST_RETURN_IF_ERROR(run("rematerialization"));
  if (job.response.changed) job.plan().reset();
  return absl::OkStatus();
}

absl::Status TransformObserved(Job& job) {
  const Request& request = job.request;
  HOIST_ASSIGN_OR_RETURN(const ObserveOptions observing, CheckOptionsOf(job));
  ValueChecker checker([&](absl::string_view text) { job.Warn(text); },
                       observing);
  VerifyEach verifier;
  Dumper dumper(request);
  Recorder recorder(job);
  // After a pass they are heard last to first: the clock stops, and the module
  // is dumped before anything can fail and verified before it is run.
  std::vector<PassObserver*>& observers = job.environment.observers;
  if (request.check) observers.push_back(&checker);
  if (request.check || request.verify_each) observers.push_back(&verifier);
  observers.insert(observers.end(), {&dumper, &recorder});

  HOIST_RETURN_IF_ERROR(dumper.Dump(job.module(), "before_optimizations"));
  const absl::Status status = Transform(job);
  observers.clear();
  HOIST_RETURN_IF_ERROR(status);
  HOIST_RETURN_IF_ERROR(checker.Conclude());
  return dumper.Dump(job.module(), "after_optimizations");
}

absl::Status VerifyOutput(Job& job) {
  if (!job.response.changed || job.request.verify == VerifyLevel::kNone)
    return absl::OkStatus();
  const Stopwatch watch;
  const absl::Status status =
      Verify(job.module(), {.level = job.request.verify});
  job.response.AddTime("verify-output", watch.milliseconds());
  if (status.ok()) return status;
  return absl::InternalError(
      absl::StrCat("a pass left the module invalid (--verify-each names it): ",
                   status.message()));
}

absl::Status RunJob(Job& job) {
  HOIST_ASSIGN_OR_RETURN(const bool has_meaning, PrepareJob(job));
  if (!has_meaning) return absl::OkStatus();
  HOIST_ASSIGN_OR_RETURN(job.response.output, MakeStage(job));
  // The assignment that came in describes the module only while it is
  // unchanged.
  if (job.response.changed)
    job.response.subject.loaded.buffer_assignment.clear();
  return absl::OkStatus();
}

}  // namespace

Job MakeJob(const Request& request, Subject subject, Listener& listener) {
  return {.request = request,
          .registry =
              request.registry != nullptr ? *request.registry : BuiltinPasses(),
          .listener = listener,
          .response = {std::move(subject)},
          .environment = {.threads = request.threads,
                          .memory_limit = request.memory_limit,
                          .disabled_passes = request.disabled_passes}};
}

absl::StatusOr<bool> PrepareJob(Job& job) {
  HOIST_RETURN_IF_ERROR(CheckRequest(job.request));
  HOIST_RETURN_IF_ERROR(ChooseChip(job));
  job.instructions_before = job.module().instruction_count();
  HOIST_ASSIGN_OR_RETURN(const bool has_meaning, VerifyInput(job));
  if (!has_meaning) return false;
  HOIST_RETURN_IF_ERROR(ApplyMesh(job));
  if (InfoOf(job.request.stage).measures) job.given = job.module();
  HOIST_RETURN_IF_ERROR(TransformObserved(job));
  HOIST_RETURN_IF_ERROR(VerifyOutput(job));
  return true;
}

absl::Status ShowingSource(const absl::Status& status, const Job& job) {
  const LoadedModule& loaded = job.response.subject.loaded;
  return WithSourceLine(
      status, loaded.reread_source ? loaded.reread_source() : loaded.source);
}

absl::StatusOr<Subject> LoadSubject(const std::string& path,
                                    const LoadOptions& options) {
  if (options.format || !absl::EndsWithIgnoreCase(path, kExecutableExtension)) {
    HOIST_ASSIGN_OR_RETURN(LoadedModule loaded, LoadModule(path, options));
    return Subject{std::move(loaded)};
  }
  HOIST_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  HOIST_ASSIGN_OR_RETURN(Executable executable, ParseExecutable(bytes, path));
  return Subject{{std::move(executable.module)},
                 std::move(executable.chip),
                 std::move(executable.plan)};
}

void Response::AddTime(absl::string_view phase, double milliseconds) {
  for (auto& [name, total] : times) {
    if (name == phase) {
      total += milliseconds;
      return;
    }
  }
  times.emplace_back(phase, milliseconds);
}

absl::StatusOr<Response> Run(const Request& request, Subject subject,
                             Listener* listener) {
  Listener nobody;
  Job job = MakeJob(request, std::move(subject),
                    listener != nullptr ? *listener : nobody);
  const absl::Status status = RunJob(job);
  if (!status.ok()) return ShowingSource(status, job);
  return std::move(job.response);
}

}  // namespace hoist
