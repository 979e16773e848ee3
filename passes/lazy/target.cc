#include "hoist/passes/lazy/target.h"

namespace hoist {

OptionInfo TargetOption() {
  return {.name = "target",
          .type = OptionInfo::kChoice,
          .default_value = "auto",
          .summary =
              "What the module will run on; `auto` is the chip of "
              "`--platform`, or else `cpu`.",
          .choices = {"auto", "cpu", "gpu", "tpu"}};
}

Target TargetOf(const PassContext& context) {
  const Chip* chip = context.environment().chip;
  absl::string_view name = context.options().text("target");
  const absl::string_view given = chip == nullptr       ? ""
                                  : chip->tiled         ? "tpu"
                                  : chip->name == "gpu" ? "gpu"
                                                        : "cpu";
  if (name == "auto") name = given.empty() ? "cpu" : given;
  if (name != given) chip = FindChip(name).value_or(&DefaultChip());
  if (name == "cpu") return {chip, 0.5e-6, false, 1 << 11};
  return name == "gpu" ? Target{chip, 30e-6, true, 1 << 20}
                       : Target{chip, 1e-6, true, 1 << 14};
}

double FusedSeconds(CostModel& costs, Instr instr) {
  if (instr.is(Opcode::kTuple) || instr.is(Opcode::kGetTupleElement) ||
      instr.operand_count() == 0)
    return 0;
  return FusesIntoUsers(instr) ? costs.ComputeSeconds(costs.WorkOf(instr))
                               : costs.Of(instr).seconds;
}

}  // namespace hoist
