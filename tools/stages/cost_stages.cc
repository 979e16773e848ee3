#include "hoist/tools/stages/cost_stages.h"

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"
#include "hoist/tools/report/cost/cost_report.h"

namespace hoist {
namespace {

absl::StatusOr<std::string> PrintCost(Job& job) {
  HOIST_RETURN_IF_ERROR(CheckBranchOdds(job.module()));
  const CostReport report = MakeCostReport(job.module(), job.environment.chip);
  return job.flags.json ? CostReportJson(report) : CostReportText(report);
}

}  // namespace

std::vector<Stage> CostStages() {
  return {{.name = "cost",
           .summary =
               "Flops and bytes, the dearest instructions and what bounds "
               "each. With --platform, an estimate of the time.",
           .run = PrintCost}};
}

}  // namespace hoist
