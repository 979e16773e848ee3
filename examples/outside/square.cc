// Uses Hoist as a library: parses a module, registers a pass of its own, runs a
// pipeline, plans memory for a chip and prints.

#include <cstdio>
#include <string>
#include <utility>

#include "hoist/hoist.h"

namespace {

constexpr char kModule[] = R"(
HloModule example
ENTRY main {
  x = s32[128] parameter(0)
  two = s32[] constant(2)
  twos = s32[128] broadcast(two), dimensions={}
  ROOT y = s32[128] power(x, twos)
})";

// power(x, broadcast(2)) becomes multiply(x, x), for integers.
absl::StatusOr<bool> SquareByMultiplying(hoist::Module& module,
                                         hoist::PassContext& /*context*/) {
  namespace m = hoist::m;
  using hoist::Opcode;
  hoist::Editor editor(module);
  bool changed = false;
  for (const hoist::Computation computation : module.computations()) {
    for (const hoist::Instr instr : computation.instructions()) {
      hoist::Instr x;
      hoist::Instr exponent;
      if (!hoist::Match(instr,
                        m::Op(Opcode::kPower,
                              {m::Any(&x), m::Op(Opcode::kBroadcast,
                                                 {m::Constant(&exponent)})})))
        continue;
      const hoist::Literal* value = exponent.literal();
      if (instr.pinned() || value == nullptr ||
          *value != hoist::Literal::FromInt(hoist::ElementType::kS32, 2))
        continue;
      editor.ReplaceAllUses(
          instr, hoist::Builder(editor, instr).Binary(Opcode::kMultiply, x, x));
      changed = true;
    }
  }
  return changed;
}

absl::Status Run() {
  HOIST_ASSIGN_OR_RETURN(hoist::Module module, hoist::ParseModule(kModule));
  HOIST_RETURN_IF_ERROR(hoist::Verify(module));

  hoist::PassRegistry passes = hoist::BuiltinPasses();
  HOIST_RETURN_IF_ERROR(passes.Add({.name = "square",
                                    .summary = "Squares by multiplying.",
                                    .run = SquareByMultiplying}));
  HOIST_ASSIGN_OR_RETURN(const hoist::Pipeline pipeline,
                         hoist::Pipeline::Parse("square,simplify", passes));
  HOIST_RETURN_IF_ERROR(pipeline.Run(module).status());

  HOIST_ASSIGN_OR_RETURN(const hoist::BufferPlan plan,
                         hoist::PlanMemory(module));
  std::printf("%s\ntotal bytes: %s\n", hoist::PrintModule(module).c_str(),
              std::to_string(plan.totals.total_bytes).c_str());
  return absl::OkStatus();
}

}  // namespace

int main() {
  const absl::Status status = Run();
  if (!status.ok())
    std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
