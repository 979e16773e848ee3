// What --stage=buffer-assignment says, as data, as text and as JSON.

#ifndef HOIST_MEMORY_REPORT_H_
#define HOIST_MEMORY_REPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "hoist/cost_model/chip.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/report/advice.h"
#include "hoist/report/memory_account.h"

namespace hoist {

struct MemoryReport {
  MemoryAccount ours;
  std::vector<Advice> advice;
  // From ReadAssignment (assignment_proto.h), of the module as it was read.
  std::optional<MemoryAccount> xla;
  std::optional<Chip> chip;  // That the plan is for.
};

// `plan` is what PlanMemory(module, options) gave. If `module` was finished for
// a chip from `as_written`, the advice includes what `fit` finds in that.
MemoryReport ReportMemory(const Module& module, const BufferPlan& plan,
                          const MemoryOptions& options,
                          const Module* as_written = nullptr);

// "Fits tpu-v5e: it needs 9.00 GiB of 15.75 GiB, 6.75 GiB to spare.", for the
// default memory space of `ours` or `xla`. Empty without a chip.
std::string VerdictOf(const MemoryReport& report, const MemoryAccount& account);

// "main memory", "host memory".
std::string MemorySpaceName(int64_t memory_space);

std::string MemoryReportText(const Module& module, const MemoryReport& report);
std::string MemoryReportJson(const Module& module, const MemoryReport& report);

}  // namespace hoist

#endif  // HOIST_MEMORY_REPORT_H_
