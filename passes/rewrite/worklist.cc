#include "hoist/passes/rewrite/worklist.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {
namespace {

constexpr int kManyNeighbours = 32;

bool IsWide(Instr instr) {
  return instr.operand_count() > kManyNeighbours ||
         instr.use_count() > kManyNeighbours ||
         HasTrait(instr.opcode(), kControlFlow);
}

}  // namespace

bool Worklist::HasWork(Computation computation) const {
  const Queues& queues = queues_[computation];
  return !queues.stack.empty() || !queues.heap.empty() || !queues.wide.empty();
}

void Worklist::Sweep(Computation computation) {
  Queues& queues = queues_[computation];
  queues.swept = true;
  queues.stack = computation.instructions();
  std::reverse(queues.stack.begin(), queues.stack.end());
}

void Worklist::PushNext(Instr instr) {
  if (!WasSwept(instr.parent())) return;
  marks_[instr].status = Status::kQueued;
  queues_[instr.parent()].stack.push_back(instr);
}

void Worklist::PushLater(Instr instr, int reach) {
  Mark& mark = marks_[instr];
  if (mark.status == Status::kUnseen) return;  // The sweep will come to it.
  mark.reach = std::max(mark.reach, static_cast<uint8_t>(reach));
  if (mark.status == Status::kQueued) return;
  mark.status = Status::kQueued;
  Queues& queues = queues_[instr.parent()];
  if (IsWide(instr)) {
    queues.wide.push_back(instr);
    return;
  }
  queues.heap.emplace_back(mark.rank, instr.id());
  std::push_heap(queues.heap.begin(), queues.heap.end(), std::greater<>());
}

Instr Worklist::Take(Computation computation) {
  Queues& queues = queues_[computation];
  if (queues.stack.empty() && queues.heap.empty()) {
    queues.stack.assign(queues.wide.rbegin(), queues.wide.rend());
    queues.wide.clear();
  }
  if (!queues.stack.empty()) {
    const Instr next = queues.stack.back();
    queues.stack.pop_back();
    return next;
  }
  if (queues.heap.empty()) {
    queues = {.swept = true};  // Gives the memory back.
    return {};
  }
  std::pop_heap(queues.heap.begin(), queues.heap.end(), std::greater<>());
  const InstrId next = queues.heap.back().second;
  queues.heap.pop_back();
  return module_.Get(next);
}

Instr Worklist::Pop(Computation computation) {
  while (const Instr instr = Take(computation)) {
    if (instr.removed()) continue;
    Mark& mark = marks_[instr];
    if (mark.rank == 0) mark.rank = ++visits_;
    mark.status = Status::kIdle;
    const int reach = std::exchange(mark.reach, 0);
    if (reach > 0) {
      for (const Instr user : instr.users()) PushLater(user, reach - 1);
    }
    return instr;
  }
  return {};
}

}  // namespace hoist
