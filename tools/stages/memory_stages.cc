#include "hoist/tools/stages/memory_stages.h"

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/buffers/lowering.h"
#include "hoist/support/json_writer.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"
#include "hoist/tools/report/assignment_proto.h"
#include "hoist/tools/report/memory_report.h"
#include "hoist/tools/stages/planned_job.h"

namespace hoist {
namespace {

absl::StatusOr<std::string> BufferAssignmentStage(Job& job) {
  HOIST_ASSIGN_OR_RETURN(const MemoryReport report, ReportOnJob(job));
  return job.flags.json ? MemoryReportJson(job.module(), report)
                        : MemoryReportText(job.module(), report);
}

absl::StatusOr<std::string> BuffersStage(Job& job) {
  HOIST_RETURN_IF_ERROR(PlanJob(job));
  HOIST_ASSIGN_OR_RETURN(const BufferProgram program,
                         LowerToBuffers(job.module(), *job.plan));
  const std::string text = PrintBufferProgram(program);
  if (!job.flags.json) return text;
  JsonWriter json;
  json.BeginObject().Key("name").String(job.module().name());
  return json.Key("program").String(text).EndObject().Take();
}

}  // namespace

std::vector<Stage> MemoryStages() {
  return {
      {.name = "buffer-assignment",
       .summary = "The memory plan: totals, what is live at the peak, advice, "
                  "and each buffer's place and life.",
       .run = BufferAssignmentStage,
       .plans_memory = true},
      {.name = "buffers",
       .summary =
           "The program with explicit alloc, dealloc, copy and out-parameters.",
       .run = BuffersStage,
       .plans_memory = true}};
}

std::string SerializePlan(Job& job) {
  return WriteAssignment(job.module(), *job.plan);
}

}  // namespace hoist
