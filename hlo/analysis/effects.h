// What an instruction does besides computing its value, callees included.

#ifndef HOIST_HLO_ANALYSIS_EFFECTS_H_
#define HOIST_HLO_ANALYSIS_EFFECTS_H_

#include <cstdint>

#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Looks into each computation once, when first asked. The answers stay safe
// while a pass edits, as long as it puts no effect into a computation that had
// none. One thread at a time.
class Effects {
 public:
  explicit Effects(const Module& module) : summaries_(module) {}

  // It talks to the outside, draws random numbers, or holds unknown syntax.
  bool HasEffect(Instr instr) { return (Of(instr) & kActs) != 0; }
  bool HasEffect(Computation body) { return (Of(body) & kActs) != 0; }
  // It runs a collective, which every device must reach alike.
  bool Communicates(Instr instr) { return (Of(instr) & kCommunicates) != 0; }
  bool Communicates(Computation body) {
    return (Of(body) & kCommunicates) != 0;
  }
  // Neither, so it may run more often, less often or elsewhere.
  bool IsPure(Instr instr) { return Of(instr) == 0; }
  bool IsPure(Computation body) { return Of(body) == 0; }

  // Whether it may go once nothing reads it. Parameters and roots may not, nor
  // may a collective that another program could be waiting for.
  bool IsRemovable(Instr instr);

 private:
  enum Bits : uint8_t {
    kActs = 1,
    kCommunicates = 2,
    kAwaited = 4,
    kKnown = 8
  };

  uint8_t Of(Instr instr);
  uint8_t Of(Computation body);

  ComputationMap<uint8_t> summaries_;
};

// Removes `instr` if nothing reads it and it is removable, then likewise its
// operands, and computations that lose their last caller. Says if it did.
bool RemoveIfDead(Editor& editor, Effects& effects, Instr instr);

// Removes `computation` if nothing calls it, then likewise its callees.
void RemoveIfUncalled(Editor& editor, Computation computation);

}  // namespace hoist

#endif  // HOIST_HLO_ANALYSIS_EFFECTS_H_
