// Internal: which instruction the rewriter looks at next. A computation is
// swept once, operands first; after that only what an edit touched comes back.

#ifndef HOIST_PASSES_REWRITE_WORKLIST_H_
#define HOIST_PASSES_REWRITE_WORKLIST_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"

namespace hoist {

class Worklist {
 public:
  explicit Worklist(const Module& module)
      : module_(module), marks_(module), queues_(module) {}

  bool WasSwept(Computation computation) const {
    return queues_[computation].swept;
  }
  bool HasWork(Computation computation) const;
  // Queues every instruction.
  void Sweep(Computation computation);

  // Before all else: the last pushed is the first out.
  void PushNext(Instr instr);
  // After the sweep, in the order of the first visits. Users up to `reach`
  // steps away follow, since their patterns may look through `instr`.
  void PushLater(Instr instr, int reach);

  // None if the computation is settled.
  Instr Pop(Computation computation);

 private:
  enum class Status : uint8_t { kUnseen, kQueued, kIdle };
  struct Mark {
    uint32_t rank = 0;  // When it was first visited.
    Status status = Status::kUnseen;
    uint8_t reach = 0;
  };
  struct Queues {
    bool swept = false;
    std::vector<Instr> stack;
    std::vector<std::pair<uint32_t, InstrId>> heap;
    // What is dear to visit waits for the heap to drain, or an instruction
    // with n neighbours would be visited n times.
    std::vector<Instr> wide;
  };

  Instr Take(Computation computation);

  const Module& module_;
  InstrMap<Mark> marks_;
  ComputationMap<Queues> queues_;
  uint32_t visits_ = 0;
};

}  // namespace hoist

#endif  // HOIST_PASSES_REWRITE_WORKLIST_H_
