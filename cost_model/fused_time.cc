#include "hoist/cost_model/fused_time.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "hoist/cost_model/branch_odds.h"
#include "hoist/cost_model/cost_model.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/op_rules.h"

namespace hoist {
namespace {

// No back end computes a value this many times over rather than store it.
constexpr int kMaxFusedUses = 32;

double BytesCopied(Instr root, CostModel& model) {
  if (!root.is(Opcode::kTuple)) {
    return IsPassedThrough(root) ? model.BytesOf(root.shape()) : 0;
  }
  double bytes = 0;
  for (Instr result : root.operands()) {
    if (IsPassedThrough(result)) bytes += model.BytesOf(result.shape());
  }
  return bytes;
}

double CopySeconds(Instr conditional, CostModel& model) {
  const std::vector<double> odds = BranchOdds(conditional);
  double bytes = 0;
  for (int b = 0; b < odds.size(); ++b) {
    bytes += odds[b] * BytesCopied(conditional.callee(b).root(), model);
  }
  return model.MemorySeconds(2 * bytes);
}

// Without its callees, if they run on whole arrays.
double OwnSeconds(Instr instr, CostModel& model, InstrMap<uint8_t>& is_fused) {
  if (instr.is(Opcode::kConditional)) return CopySeconds(instr, model);
  if (RunsItsCallees(instr)) return 0;
  if (IsFree(instr) || !FusesOperands(instr)) return FusedSeconds(model, instr);
  is_fused[instr] = FusesIntoUsers(instr) && FeedsOnlyFusions(instr);
  double bytes = is_fused[instr] ? 0 : model.BytesWritten(instr);
  for (int i = 0; i < instr.operand_count(); ++i) {
    if (!is_fused[instr.operand(i)]) bytes += model.BytesRead(instr, i);
  }
  // A sum, not a roofline: the parts of a fusion are counted one by one.
  return model.ComputeSeconds(model.WorkOf(instr)) + model.MemorySeconds(bytes);
}

}  // namespace

bool FeedsOnlyFusions(Instr value) {
  return !value.is_root() && value.use_count() <= kMaxFusedUses &&
         absl::c_all_of(value.uses(),
                        [](const Use& use) { return FusesOperands(use.user); });
}

bool IsPassedThrough(Instr result) {
  if (result.is(Opcode::kConstant)) return true;
  while (result.is(Opcode::kGetTupleElement)) result = result.operand(0);
  return result.is(Opcode::kParameter);
}

double FusedSeconds(CostModel& model, Instr instr) {
  return FusesIntoUsers(instr) ? model.ComputeSeconds(model.WorkOf(instr))
                               : model.Of(instr).seconds;
}

double FusedSeconds(const Module& module, CostModel& model) {
  const ComputationMap<double> runs = RunCounts(module);
  InstrMap<uint8_t> is_fused(module);
  double total = 0;
  for (Computation computation : module.computations()) {
    if (runs[computation] == 0) continue;
    double seconds = 0;
    for (Instr instr : computation.instructions()) {
      seconds += OwnSeconds(instr, model, is_fused);
    }
    total += runs[computation] * seconds;
  }
  return total;
}

}  // namespace hoist
