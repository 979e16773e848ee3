#include "hoist/passes/memory/memory_passes.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/passes/memory/rematerialization.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/plan/copy_insertion.h"
#include "hoist/passes/plan/scheduler.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

constexpr int kMaxEffort = 10000;

absl::Status CheckEffort(absl::string_view text) {
  int effort = 0;
  if (absl::SimpleAtoi(text, &effort) && effort >= 0 && effort <= kMaxEffort) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the effort must be from 0 to ", kMaxEffort));
}

absl::StatusOr<bool> RunCopyInsertion(Module& module, PassContext& context) {
  HOIST_ASSIGN_OR_RETURN(const CopyInsertionResult result,
                         InsertCopies(module));
  context.Count("copies", result.copies);
  return result.changed;
}

absl::StatusOr<bool> RunScheduler(Module& module, PassContext& context) {
  MemoryOptions options = MemoryOptionsFor(context.environment());
  options.effort = static_cast<int>(context.options().integer("effort"));
  return ScheduleModule(module, options);
}

absl::StatusOr<bool> RunRematerialization(Module& module,
                                          PassContext& context) {
  MemoryOptions options = MemoryOptionsFor(context.environment());
  if (const int64_t limit = context.options().integer("limit"); limit > 0)
    options.memory_limit = limit;
  if (options.memory_limit == 0) {
    context.Warn(
        "there is no limit to meet: give --memory-limit or {limit=SIZE}");
    return false;
  }
  const bool for_xla = context.options().flag("guard") && !IsFinished(module);
  HOIST_ASSIGN_OR_RETURN(const RematerializationResult result,
                         Rematerialize(module, options, for_xla));
  if (!result.changed) return false;
  context.Count("recomputed instructions", result.added_instructions);
  context.Note(absl::StrFormat(
      "%s instead of %s, for %d more instructions and %.1f%% more flops",
      FormatByteSize(result.bytes_after), FormatByteSize(result.bytes_before),
      result.added_instructions,
      100 * result.added_flops / std::max(1.0, result.original_flops)));
  return true;
}

}  // namespace

std::vector<PassInfo> MemoryPasses() {
  return {
      {.name = "copy-insertion",
       .summary = "Adds the copies that loop state, branch results, in-place "
                  "updates, donated parameters and outputs need, and control "
                  "edges where an order saves one.",
       .run = RunCopyInsertion},
      {.name = "hlo-memory-scheduler",
       .summary = "Orders instructions so that few bytes are live at once, and "
                  "marks the module as scheduled. Keeps the order that came in "
                  "unless another is better.",
       .run = RunScheduler,
       .options =
           {{.name = "effort",
             .type = OptionInfo::kInt,
             .default_value = std::to_string(MemoryOptions::kDefaultEffort),
             .summary =
                 "Scales the search; 0 runs only the quickest heuristics.",
             .validate = CheckEffort}}},
      {.name = "rematerialization",
       .summary = "Recomputes what is cheapest per byte until the module fits "
                  "the memory limit, or fails.",
       .run = RunRematerialization,
       .options =
           {{.name = "limit",
             .type = OptionInfo::kBytes,
             .default_value = "0",
             .summary = "The most total bytes; 0 takes --memory-limit."},
            {.name = "guard",
             .type = OptionInfo::kBool,
             .default_value = "true",
             .summary =
                 "Guard each recomputation from XLA's CSE with an opt-barrier, "
                 "unless the module is scheduled and fused."}}},
  };
}

}  // namespace hoist
