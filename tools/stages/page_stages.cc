#include "hoist/tools/stages/page_stages.h"

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"
#include "hoist/tools/report/memory_report.h"
#include "hoist/tools/report/page/dot_graph.h"
#include "hoist/tools/report/page/html_page.h"
#include "hoist/tools/stages/planned_job.h"

namespace hoist {
namespace {

absl::StatusOr<std::string> HtmlStage(Job& job) {
  HOIST_ASSIGN_OR_RETURN(const MemoryReport report, ReportOnJob(job));
  PageOptions options = {.chip = job.environment.chip};
  for (const Job::Remark& remark : job.remarks) {
    options.remarks.push_back({remark.pass, remark.at, remark.text});
  }
  return HtmlPage(job.module(), report, options);
}

absl::StatusOr<std::string> DotStage(Job& job) {
  return DotGraph(job.module());
}

}  // namespace

std::vector<Stage> PageStages() {
  return {{.name = "html",
           .summary = "One self-contained page: memory, cost and the graph.",
           .run = HtmlStage,
           .has_json = false,
           .plans_memory = true},
          {.name = "dot",
           .summary = "Graphviz input.",
           .run = DotStage,
           .has_json = false}};
}

}  // namespace hoist
