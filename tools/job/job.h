// Internal: one module on its way through hlo-opt, and the stages that print
// it.

#ifndef HOIST_TOOLS_JOB_JOB_H_
#define HOIST_TOOLS_JOB_JOB_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/registry.h"
#include "hoist/tools/cli/console.h"
#include "hoist/tools/job/flags.h"

namespace hoist {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(
               std::chrono::steady_clock::now() - start_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

struct Job {
  // What a pass said of one instruction, which may be gone by now.
  struct Remark {
    std::string pass;
    InstrId at;
    std::string text;
  };

  Module& module() { return input.module; }
  // For --timing. The times of one phase add up.
  void AddTime(absl::string_view phase, double milliseconds);

  const Flags& flags;
  const PassRegistry& registry;
  Console& console;

  LoadedModule input;
  // From --platform, --chip or an executable. environment.chip points here.
  std::optional<Chip> chip;
  PassEnvironment environment;
  // Set once the back end has finished the module, or a stage has planned it.
  std::optional<BufferPlan> plan;

  bool changed = false;  // By any pass.
  int64_t instructions_before = 0;
  std::map<std::string, int64_t> counters;
  std::vector<Remark> remarks;
  std::vector<std::pair<std::string, double>> times;
};

struct Stage {
  absl::string_view name;
  absl::string_view summary;
  // Gives what to print. The module has passed the verifier.
  std::function<absl::StatusOr<std::string>(Job&)> run;
  bool has_json = true;
  // It plans memory, and so sees to --memory-limit by itself.
  bool plans_memory = false;
};

}  // namespace hoist

#endif  // HOIST_TOOLS_JOB_JOB_H_
