#include "hoist/python/native/jobs.h"

#include <exception>
#include <memory>

#include "absl/strings/str_cat.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/support/diagnostic.h"
#include "hoist/tools/opt/command_line.h"
#include "hoist/tools/opt/run_job.h"
#include "hoist/tools/opt/stages.h"

namespace hoist::python {
namespace {

void Replace(OwnedModule& owner, Module module) {
  owner.rollbacks.push_back(
      {module.instruction_limit(), module.computation_limit()});
  owner.module = std::move(module);
}

// The job works on a copy. For the time of a Python pass, that copy stands in
// the user's own module, so that the handles which the user holds go on
// working.
PassInfo Wrap(const PythonPass& pass, const ModuleHandle& owner,
              std::exception_ptr& raised) {
  const auto run = [&](Module& module,
                       PassContext& /*context*/) -> absl::StatusOr<bool> {
    std::swap(owner->module, module);
    bool changed = false;
    try {
      changed = pass.second();
    } catch (...) {
      // It must not unwind through the library.
      raised = std::current_exception();
    }
    std::swap(owner->module, module);
    if (raised) return absl::AbortedError("a Python pass raised");
    const absl::Status status = Verify(module);
    if (!status.ok())
      return absl::InvalidArgumentError(
          absl::StrCat("the pass ", pass.first,
                       " left the module invalid: ", status.message()));
    return changed;
  };
  return {.name = pass.first, .run = run};
}

}  // namespace

JobResult RunJob(const ModuleHandle& owner,
                 const std::vector<std::string>& flags,
                 const std::vector<PythonPass>& passes) {
  std::exception_ptr raised;
  PassRegistry registry = BuiltinPasses();
  for (const PythonPass& pass : passes)
    RaiseIfError(registry.Add(Wrap(pass, owner, raised)));
  std::vector<const char*> arguments = {"-"};
  for (const std::string& flag : flags) arguments.push_back(flag.c_str());
  const std::vector<Stage> stages = AllStages();
  const CommandLine line =
      ValueOrRaise(ReadCommandLine(arguments, registry, stages));
  if (line.answer) return {.output = *line.answer};

  JobResult result;
  Console console("hoist", &result.messages);
  Job job = {line.flags, registry, console, {Module()}};
  const auto copy = [&](const LoadOptions& /*options*/) {
    return LoadedModule{.module = owner->module,
                        .buffer_assignment = owner->buffer_assignment};
  };
  absl::StatusOr<std::string> output = PrepareJob(job, copy, 0, *line.stage);
  if (output.ok() && line.stage->run) output = line.stage->run(job);

  if (output.ok() && !line.stage->run) {
    Replace(*owner, std::move(job.module()));
    if (job.changed) owner->buffer_assignment.clear();
  } else if (!passes.empty()) {
    Replace(*owner, owner->module);  // What the passes made is gone.
  }
  if (raised) std::rethrow_exception(raised);
  RaiseIfError(WithSourceLine(output.status(), owner->source));
  result.changed = job.changed;
  result.output = *std::move(output);
  return result;
}

}  // namespace hoist::python
