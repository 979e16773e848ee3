#include "hoist/hlo/analysis/effects.h"

#include <vector>

#include "hoist/hlo/module_config.h"

namespace hoist {

uint8_t Effects::Of(Instr instr) {
  uint8_t bits = 0;
  if (instr.pinned() || HasTrait(instr.opcode(), kEffect) ||
      (instr.is(Opcode::kCustomCall) &&
       instr.attributes().flag(Attr::kCustomCallHasSideEffect))) {
    bits |= kActs;
  }
  if (HasTrait(instr.opcode(), kCollective)) {
    bits |= kCommunicates;
    // Only when partitions all run this one program do they all drop it alike.
    const bool crosses_programs = instr.attributes().has(Attr::kChannelId) &&
                                  instr.module().config().num_partitions <= 1;
    if (crosses_programs || instr.attributes().flag(Attr::kConstrainLayout) ||
        HasTrait(instr.opcode(), kBeginsAsync | kEndsAsync)) {
      bits |= kAwaited;
    }
  }
  for (int i = 0; i < instr.callee_count(); ++i) bits |= Of(instr.callee(i));

  // The later steps of an async chain do what its start does.
  if (instr.is(Opcode::kAsyncDone) || instr.is(Opcode::kAsyncUpdate)) {
    Instr start = instr;
    while ((start.is(Opcode::kAsyncDone) || start.is(Opcode::kAsyncUpdate)) &&
           start.operand_count() > 0)
      start = start.operand(0);
    bits |= start.is(Opcode::kAsyncStart) ? Of(start) : uint8_t{kActs};
  }
  return bits;
}

uint8_t Effects::Of(Computation body) {
  if (summaries_[body] == 0) {
    uint8_t bits = summaries_[body] = kKnown;
    for (const Instr instr : body.instructions()) bits |= Of(instr);
    summaries_[body] = bits;
  }
  return summaries_[body] & ~kKnown;
}

bool Effects::IsRemovable(Instr instr) {
  return !instr.is(Opcode::kParameter) && !instr.is_root() &&
         (Of(instr) & (kActs | kAwaited)) == 0;
}

bool RemoveIfDead(Editor& editor, Effects& effects, Instr instr) {
  const auto is_dead = [&](Instr candidate) {
    return !candidate.removed() && candidate.use_count() == 0 &&
           effects.IsRemovable(candidate);
  };
  if (!is_dead(instr)) return false;
  std::vector<Instr> pending = {instr};
  while (!pending.empty()) {
    const Instr next = pending.back();
    pending.pop_back();
    if (!is_dead(next)) continue;
    for (const Instr operand : next.operands()) pending.push_back(operand);
    const std::vector<Computation> callees = next.callees();
    editor.Remove(next);
    for (const Computation callee : callees) RemoveIfUncalled(editor, callee);
  }
  return true;
}

void RemoveIfUncalled(Editor& editor, Computation computation) {
  if (computation.removed() || computation.is_entry() ||
      computation.caller_count() > 0)
    return;
  std::vector<Computation> callees;
  for (const Instr instr : computation.instructions()) {
    for (int i = 0; i < instr.callee_count(); ++i)
      callees.push_back(instr.callee(i));
  }
  editor.RemoveComputation(computation);
  for (const Computation callee : callees) RemoveIfUncalled(editor, callee);
}

}  // namespace hoist
