#include "hoist/tools/job/job.h"

namespace hoist {

void Job::AddTime(absl::string_view phase, double milliseconds) {
  for (auto& [name, total] : times) {
    if (name == phase) {
      total += milliseconds;
      return;
    }
  }
  times.emplace_back(phase, milliseconds);
}

}  // namespace hoist
