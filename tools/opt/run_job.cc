#include "hoist/tools/opt/run_job.h"

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/cost_model/chip_file/chip_file.h"
#include "hoist/passes/builtin/verify_each.h"
#include "hoist/passes/check/value_checker.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/opt/module_output.h"
#include "hoist/tools/opt/observers.h"
#include "hoist/tools/stages/main_job.h"

namespace hoist {
namespace {

void ShowWarnings(Job& job, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) job.console.Print(warning);
}

absl::Status Load(Job& job, Loader load) {
  const Flags& flags = job.flags;
  if (flags.platform != nullptr) job.chip = *flags.platform;
  if (!flags.chip_file.empty()) {
    HOIST_ASSIGN_OR_RETURN(job.chip, ReadChipFile(flags.chip_file));
  }
  const int64_t kib_before = flags.timing ? PeakKib() : 0;
  const Stopwatch watch;
  if (!flags.format &&
      absl::EndsWithIgnoreCase(flags.input, kExecutableExtension)) {
    HOIST_RETURN_IF_ERROR(LoadSavedExecutable(job));
  } else {
    std::vector<std::string> warnings;
    HOIST_ASSIGN_OR_RETURN(job.input, load({.format = flags.format,
                                            .module_name = flags.module_name,
                                            .warnings = &warnings,
                                            .keep_source = false}));
    ShowWarnings(job, warnings);
  }
  job.AddTime("parse", watch.milliseconds());
  if (flags.timing) job.counters["parse_kib"] = PeakKib() - kib_before;
  job.instructions_before = job.module().instruction_count();
  return absl::OkStatus();
}

// Returns whether passes may run. XLA's verifier lets through a few modules
// that mean nothing, and those are only written back.
absl::StatusOr<bool> VerifyInput(Job& job, const Stage& stage) {
  const Flags& flags = job.flags;
  const bool only_writes =
      stage.name == "hlo" && !job.chip && flags.memory_limit == 0;
  const bool has_passes = !flags.passes.value_or("").empty();
  const bool skipped = flags.verify == VerifyLevel::kNone;
  if (skipped && only_writes && !has_passes) return true;

  std::vector<std::string> warnings;
  const VerifyLevel level = skipped ? VerifyLevel::kDefault : flags.verify;
  const Stopwatch watch;
  const absl::Status status =
      Verify(job.module(),
             {.level = level, .warnings = skipped ? nullptr : &warnings});
  job.AddTime("verify", watch.milliseconds());
  ShowWarnings(job, warnings);
  if (status.ok()) return true;
  if (only_writes &&
      Verify(job.module(), {.level = level, .will_run = false}).ok()) {
    if (has_passes)
      job.console.Warn(absl::StrCat(
          "no pass ran, since the module has no meaning: ",
          absl::StrReplaceAll(status.message(), {{": error: ", ": "}})));
    return false;
  }
  if (skipped)
    job.console.Warn(
        "--verify=none only reads and writes an invalid module: passes and "
        "stages need a valid one");
  return status;
}

// Returns the summary.
absl::StatusOr<std::string> Transform(Job& job, const Stage& stage) {
  const Flags& flags = job.flags;
  if (!flags.branch_odds.empty())
    HOIST_RETURN_IF_ERROR(SetBranchOdds(job.module(), flags.branch_odds));
  if (job.chip || flags.passes)
    HOIST_RETURN_IF_ERROR(CheckBranchOdds(job.module()));
  if (job.chip && !flags.passes && !job.plan) {
    job.changed = true;
    return RunMainJob(job);
  }
  const auto run = [&](absl::string_view passes) {
    HOIST_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           Pipeline::Parse(passes, job.registry));
    return pipeline.Run(job.module(), job.environment).status();
  };
  HOIST_RETURN_IF_ERROR(run(flags.passes.value_or("")));
  const bool limit_was_met = std::any_of(
      job.times.begin(), job.times.end(),
      [](const auto& time) { return time.first == "rematerialization"; });
  if (flags.memory_limit > 0 && !stage.plans_memory && !limit_was_met)
    HOIST_RETURN_IF_ERROR(run("rematerialization"));
  if (job.changed) job.plan.reset();
  return "";
}

absl::StatusOr<std::string> TransformObserved(Job& job, int number,
                                              const Stage& stage) {
  const Flags& flags = job.flags;
  ObserveOptions observing;
  observing.run.seed = flags.seed;
  ValueChecker checker([&](absl::string_view text) { job.console.Warn(text); },
                       observing);
  VerifyEach verifier;
  Dumper dumper(flags, number);
  Recorder recorder(job);
  // After a pass they are heard last to first: the clock stops, and the module
  // is dumped before anything can fail and verified before it is run.
  std::vector<PassObserver*>& observers = job.environment.observers;
  if (flags.check) observers.push_back(&checker);
  if (flags.check || flags.verify_each) observers.push_back(&verifier);
  observers.insert(observers.end(), {&dumper, &recorder});

  HOIST_RETURN_IF_ERROR(dumper.Dump(job.module(), "before_optimizations"));
  absl::StatusOr<std::string> summary = Transform(job, stage);
  observers.clear();
  if (summary.ok())
    HOIST_RETURN_IF_ERROR(dumper.Dump(job.module(), "after_optimizations"));
  return summary;
}

absl::Status VerifyOutput(Job& job) {
  if (!job.changed || job.flags.verify == VerifyLevel::kNone)
    return absl::OkStatus();
  const Stopwatch watch;
  const absl::Status status = Verify(job.module(), {.level = job.flags.verify});
  job.AddTime("verify-output", watch.milliseconds());
  if (status.ok()) return status;
  return absl::InternalError(
      absl::StrCat("a pass left the module invalid (--verify-each names it): ",
                   status.message()));
}

}  // namespace

int64_t PeakKib() {
  // Not getrusage, whose figure starts from that of the process that ran us.
  const std::string status = ReadFile("/proc/self/status").value_or("");
  const size_t row = status.find("VmHWM:");
  return row == std::string::npos
             ? 0
             : std::strtoll(&status[status.find(':', row) + 1], nullptr, 10);
}

absl::StatusOr<std::string> PrepareJob(Job& job, Loader load, int number,
                                       const Stage& stage) {
  const Flags& flags = job.flags;
  HOIST_RETURN_IF_ERROR(Load(job, load));
  job.environment = {.chip = job.chip ? &*job.chip : nullptr,
                     .threads = static_cast<int>(flags.threads),
                     .memory_limit = flags.memory_limit,
                     .disabled_passes = flags.disabled_passes};
  HOIST_ASSIGN_OR_RETURN(const bool has_meaning, VerifyInput(job, stage));
  if (!has_meaning) return "";
  HOIST_ASSIGN_OR_RETURN(std::string summary,
                         TransformObserved(job, number, stage));
  HOIST_RETURN_IF_ERROR(VerifyOutput(job));
  return summary;
}

absl::StatusOr<std::string> RunJob(Job& job, Loader load, int number,
                                   const Stage& stage, OutputFile& output) {
  const Flags& flags = job.flags;
  HOIST_ASSIGN_OR_RETURN(std::string summary,
                         PrepareJob(job, load, number, stage));
  std::string text;
  if (stage.run) {
    HOIST_ASSIGN_OR_RETURN(text, stage.run(job));
  }
  const Stopwatch watch;
  if (stage.run && !flags.emit_proto) {
    output.Write(text);
    if (!absl::EndsWith(text, "\n")) output.Write("\n");
  } else {
    HOIST_RETURN_IF_ERROR(WriteModule(job, output));
  }
  job.AddTime("print", watch.milliseconds());
  if (!flags.save_executable.empty())
    HOIST_RETURN_IF_ERROR(SaveExecutable(job));
  return summary;
}

}  // namespace hoist
