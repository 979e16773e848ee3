// Both proofs on real modules.

#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/arena_runner.h"
#include "hoist/hlo/buffers/lowering.h"
#include "hoist/hlo/buffers/plan_validator.h"
#include "hoist/hlo/evaluator/difference.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

absl::StatusOr<Module> ValidModuleAt(const std::string& path) {
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  HOIST_ASSIGN_OR_RETURN(Module module, ParseModule(text));
  HOIST_RETURN_IF_ERROR(Verify(module));
  return module;
}

// The last line of the file is the result.
absl::StatusOr<DeviceArguments> ArgumentsAt(const std::string& path) {
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::vector<Literal> values;
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    HOIST_ASSIGN_OR_RETURN(values.emplace_back(), ParseLiteral(line));
  }
  values.pop_back();
  return DeviceArguments{values};
}

// Unavailable if the evaluator itself cannot run the module.
absl::Status RunsAlikeInAnArena(const std::string& values_path) {
  absl::StatusOr<Module> module = ValidModuleAt(
      absl::StrCat(absl::StripSuffix(values_path, "values"), "hlo"));
  const absl::StatusOr<DeviceArguments> arguments = ArgumentsAt(values_path);
  if (!module.ok() || !arguments.ok())
    return absl::UnavailableError("unreadable");
  const absl::StatusOr<RunResult> expected =
      EvaluateOnDevices(*module, *arguments);
  if (!expected.ok())
    return absl::UnavailableError(expected.status().message());
  HOIST_ASSIGN_OR_RETURN(const BufferPlan plan, PlanMemory(*module));
  HOIST_ASSIGN_OR_RETURN(const RunResult actual,
                         RunInArena(*module, plan, *arguments));
  const std::optional<std::string> difference =
      RunDifference(*expected, actual);
  return difference ? absl::DataLossError(*difference) : absl::OkStatus();
}

TEST(CorpusTest, TheArenaGivesTheEvaluatorsValues) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> paths = CorpusFiles(".", ".values");
  int64_t run = 0;
  for (const std::string& path : paths) {
    const absl::Status status = RunsAlikeInAnArena(path);
    if (absl::IsUnavailable(status)) {
      std::cout << "not evaluated: " << path << ": " << status.message()
                << "\n";
      continue;
    }
    EXPECT_OK(status) << path;
    ++run;
  }
  std::cout << run << " of " << paths.size() << " modules ran\n";
  EXPECT_GT(100 * run, 99 * paths.size());
}

TEST(CorpusTest, EveryPlanIsValidAndLowers) {
  SKIP_WITHOUT_CORPUS();
  int64_t planned = 0;
  for (const std::string& path : CorpusFiles(".", ".hlo")) {
    absl::StatusOr<Module> module = ValidModuleAt(path);
    if (!module.ok()) continue;
    const absl::StatusOr<BufferPlan> plan = PlanMemory(*module);
    // Two writers of one b(...) buffer cannot both have it, and it has no copy.
    if (absl::StrContains(plan.status().message(), "pinned buffer")) {
      EXPECT_TRUE(absl::StrContains(PrintModule(*module), "b(")) << path;
      continue;
    }
    EXPECT_OK(plan) << path;
    if (!plan.ok()) continue;
    EXPECT_OK(ValidatePlan(*module, *plan)) << path;
    EXPECT_OK(LowerToBuffers(*module, *plan)) << path;
    ++planned;
  }
  std::cout << planned << " modules planned\n";
  EXPECT_GT(planned, 1000);
}

}  // namespace
}  // namespace hoist
