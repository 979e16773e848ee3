#include "hoist/passes/lazy/exclusive_work.h"

#include <algorithm>

#include "hoist/hlo/analysis/placement.h"

namespace hoist {

void ExclusiveWork::AddUse(Instr value, Outcomes outcomes) {
  std::vector<Member> pending = {{value, outcomes}};
  while (!pending.empty()) {
    const Member use = pending.back();
    pending.pop_back();
    Tally& tally = tallies_[use.instr];
    tally.needed_by |= use.needed_by;
    if (++tally.uses < use.instr.use_count() || tally.needed_by == all_ ||
        budget_ == 0 || !MayRunLazily(effects_, use.instr))
      continue;
    --budget_;
    tally.is_member = true;
    members_.push_back({use.instr, tally.needed_by});
    for (const Instr operand : use.instr.operands())
      pending.push_back({operand, tally.needed_by});
  }
}

std::vector<Instr> ExclusiveWork::Inputs() const {
  std::vector<Instr> inputs;
  for (const Member& member : members_) {
    for (const Instr operand : member.instr.operands()) {
      if (!tallies_.find(operand)->second.is_member) inputs.push_back(operand);
    }
  }
  std::sort(inputs.begin(), inputs.end());
  inputs.erase(std::unique(inputs.begin(), inputs.end()), inputs.end());
  return inputs;
}

bool MayRunLazily(Effects& effects, Instr instr) {
  if (instr.is_root() || instr.has_control_edges() || !effects.IsPure(instr) ||
      RunsOnHost(instr) || IsClusterCall(instr) ||
      HasTrait(instr.opcode(), kBeginsAsync | kEndsAsync) ||
      instr.shape().is_token()) {
    return false;
  }
  switch (instr.opcode()) {
    case Opcode::kAddDependency:
    case Opcode::kAsyncUpdate:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
    case Opcode::kParameter:
      return false;
    case Opcode::kGetTupleElement:
      // Alone, it would have the whole tuple passed in. It goes only with the
      // instruction that makes the tuple, which is decided after it.
      return !instr.operand(0).is(Opcode::kParameter);
    case Opcode::kCustomCall:
    case Opcode::kCall:
      // Shardy finds its manual computations by the ops around them.
      return std::none_of(instr.attributes().frontend().begin(),
                          instr.attributes().frontend().end(),
                          [](const auto& attribute) {
                            return attribute.first.starts_with("xla.sdy.") &&
                                   attribute.first != "xla.sdy.sharding";
                          }) &&
             instr.attributes().frontend("inlineable").value_or("") !=
                 "false" &&
             instr.attributes().text(Attr::kCustomCallTarget).find("Shape") ==
                 absl::string_view::npos;
    default:
      return true;
  }
}

bool IsFreeToRepeat(Instr instr) {
  constexpr int64_t kSmallConstantBytes = 1024;
  if (instr.pinned() || instr.has_control_edges()) return false;
  if (instr.is(Opcode::kConstant))
    return instr.literal() != nullptr &&
           instr.shape().byte_size() <= kSmallConstantBytes;
  return instr.is(Opcode::kIota) || instr.is(Opcode::kBroadcast) ||
         instr.is(Opcode::kReshape) || instr.is(Opcode::kTranspose);
}

}  // namespace hoist
