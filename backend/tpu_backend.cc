#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/backend/backend.h"
#include "hoist/backend/executable.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/analysis/placement.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/passes/pass.h"
#include "hoist/passes/pipeline.h"
#include "hoist/passes/registry.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

bool Always(const Module& /*module*/) { return true; }
bool IsFresh(const Module& module) { return !module.is_scheduled(); }

// As a module with a schedule written by hand may have.
bool HasClashingLayouts(const Module& module) {
  return module.is_scheduled() &&
         !Verify(module, {.level = VerifyLevel::kStrict}).ok();
}

struct Step {
  absl::string_view passes;
  bool (*applies_to)(const Module&);
};

// PlanMemory follows these: copy insertion, the schedule, rematerialization
// under a memory limit, and buffer assignment.
// clang-format off
constexpr Step kPipeline[] = {
    {"optimize{target=tpu for-xla=false}", IsFresh},
    {"split-shrinking-bitcasts",           Always},
    // After inlining, which lets them see the whole cluster.
    {"hoist-replica-invariant-writes",     IsFresh},
    {"extract-host-head-tail",             IsFresh},
    // Before fusion, which weighs padded sizes and absorbs the copies.
    {"layout-assignment",                  IsFresh},
    {"layout-assignment{keep=true}",       HasClashingLayouts},
    {"fusion",                             IsFresh},
    {"reshapes-to-bitcasts",               IsFresh},
    {"dce",                                IsFresh},
};
// clang-format on

absl::Status RunPasses(Module& module, const PassRegistry& registry,
                       const PassEnvironment& environment) {
  for (const Step& step : kPipeline) {
    if (!step.applies_to(module)) continue;
    HOIST_ASSIGN_OR_RETURN(const Pipeline pipeline,
                           Pipeline::Parse(step.passes, registry));
    HOIST_RETURN_IF_ERROR(pipeline.Run(module, environment).status());
  }
  return absl::OkStatus();
}

// The default verifier lets these through, but no buffer can hold both ends.
absl::Status CheckBitcasts(const Module& module) {
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (!instr.is(Opcode::kBitcast) || instr.removed()) continue;
    const Shape from = instr.operand(0).shape();
    if (from.byte_size() != instr.shape().byte_size() &&
        PaddedByteSize(from) != PaddedByteSize(instr.shape())) {
      return ErrorAt(instr,
                     absl::StrCat("cannot compile a bitcast between sizes: ",
                                  from.text(), " to ", instr.shape().text()));
    }
  }
  return absl::OkStatus();
}

class TpuBackend final : public Backend {
 public:
  explicit TpuBackend(Chip chip) : chip_(std::move(chip)) {}

  const Chip& chip() const override { return chip_; }

  absl::StatusOr<Executable> Compile(
      Module module, const CompileOptions& options) const override {
    PassEnvironment environment = options.environment;
    environment.chip = &chip_;
    HOIST_RETURN_IF_ERROR(RunPasses(
        module,
        options.registry != nullptr ? *options.registry : BuiltinPasses(),
        environment));
    HOIST_RETURN_IF_ERROR(CheckBitcasts(module));
    MemoryOptions memory = MemoryOptionsFor(environment);
    memory.per_device = AwaitsPartitioning(module);
    HOIST_ASSIGN_OR_RETURN(BufferPlan plan,
                           PlanMemory(module, memory, options.statistics));
    return Executable::Of(chip_, std::move(module), std::move(plan));
  }

 private:
  Chip chip_;
};

}  // namespace

std::unique_ptr<Backend> MakeTpuBackend(Chip chip) {
  return std::make_unique<TpuBackend>(std::move(chip));
}

}  // namespace hoist
