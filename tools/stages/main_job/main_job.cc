#include "hoist/tools/stages/main_job/main_job.h"

namespace hoist {

absl::StatusOr<std::string> RunMainJob(Job& /*job*/) {
  return absl::UnimplementedError("no back end");
}
absl::Status LoadSavedExecutable(Job& /*job*/) {
  return absl::UnimplementedError("no back end");
}
absl::Status SaveExecutable(Job& /*job*/) {
  return absl::UnimplementedError("no back end");
}

}  // namespace hoist
