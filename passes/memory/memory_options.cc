#include "hoist/passes/memory/memory_options.h"

#include "hoist/cost_model/chip.h"
#include "hoist/passes/pass.h"

namespace hoist {

MemoryOptions MemoryOptionsFor(const PassEnvironment& environment) {
  MemoryOptions options = {.threads = environment.threads,
                           .memory_limit = environment.memory_limit};
  if (environment.chip != nullptr) {
    options.padded = environment.chip->tiled;
    options.alignment = environment.chip->alignment;
  }
  return options;
}

}  // namespace hoist
