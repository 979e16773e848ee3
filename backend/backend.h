// A back end turns a module into an executable for one chip.

#ifndef HOIST_BACKEND_BACKEND_H_
#define HOIST_BACKEND_BACKEND_H_

#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "hoist/backend/executable.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/registry.h"

namespace hoist {

struct CompileOptions {
  // Where the pipeline's passes are looked up; by default BuiltinPasses().
  const PassRegistry* registry = nullptr;
  // Threads, the memory limit, disabled passes and observers. Its chip is
  // ignored.
  PassEnvironment environment;
  // If set, receives what memory planning did.
  PlanStatistics* statistics = nullptr;
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Chip& chip() const = 0;

  // The module must have passed the verifier. It need not fit the chip, but
  // missing a memory limit is a kResourceExhausted error.
  virtual absl::StatusOr<Executable> Compile(
      Module module, const CompileOptions& options) const = 0;
};

// Does all that the chip's compiler does short of machine code. A module that
// has a schedule is taken as compiled, and keeps its layouts, fusions and
// order.
std::unique_ptr<Backend> MakeBackend(Chip chip);

// Another name for MakeBackend.
inline std::unique_ptr<Backend> MakeTpuBackend(Chip chip) {
  return MakeBackend(std::move(chip));
}

}  // namespace hoist

#endif  // HOIST_BACKEND_BACKEND_H_
