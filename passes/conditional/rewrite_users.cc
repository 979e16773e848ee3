// The move that gives every branch a copy of the conditional's users.

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/sharding.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/passes/conditional/policy.h"
#include "hoist/passes/conditional/rewriter.h"
#include "hoist/passes/control_flow/conditional_edits.h"
#include "hoist/passes/control_flow/sink.h"
#include "hoist/passes/rewrite/splat.h"

namespace hoist {
namespace {

using CopyMap = absl::flat_hash_map<Instr, Instr>;

class UsersRewriter {
 public:
  UsersRewriter(Editor& editor, Instr conditional,
                absl::Span<const Instr> members)
      : editor_(editor), conditional_(conditional) {
    for (Instr member : members) {
      if (!IsReader(member)) movers_.push_back(member);
    }
    mover_set_.insert(movers_.begin(), movers_.end());
  }

  void Run(Reach reach) {
    OpenResults(editor_, conditional_);
    old_slots_ = SlotsOf(conditional_);
    const std::vector<bool> consumed = ConsumedResults(reach);

    std::vector<Instr> needed;
    for (Instr mover : movers_) {
      if (IsReadBeyond(mover, mover_set_)) needed.push_back(mover);
    }
    const std::vector<Instr> readers =
        AddResults(editor_, conditional_, CopyIntoBranches(needed));
    for (int i = 0; i < needed.size(); ++i) {
      editor_.ReplaceAllUses(needed[i], readers[i]);
    }
    RemoveOriginals(editor_, movers_);

    std::vector<int> kept;
    for (int i = 0; i < conditional_.shape().tuple_size(); ++i) {
      if (i >= consumed.size() || !consumed[i]) kept.push_back(i);
    }
    KeepResults(editor_, conditional_, kept);
  }

 private:
  bool IsReader(Instr instr) const {
    return instr.is(Opcode::kGetTupleElement) &&
           instr.operand(0) == conditional_;
  }

  std::vector<bool> ConsumedResults(Reach reach) const {
    std::vector<int> readers(old_slots_.size(), 0);
    std::vector<bool> consumed(old_slots_.size(), false);
    for (Instr reader : conditional_.users()) {
      const int index = reader.tuple_index();
      consumed[index] = ++readers[index] == 1 && reader.use_count() > 0 &&
                        !reader.has_control_edges() &&
                        !IsReadBeyond(reader, mover_set_) &&
                        (reach == Reach::kExtended || reader.sole_user());
    }
    return consumed;
  }

  Instr ResultIn(Computation branch, Instr reader) {
    const Instr result = branch.root().operand(reader.tuple_index());
    InheritSharding(editor_, result, SlotOf(reader));
    InheritSharding(editor_, result, old_slots_[reader.tuple_index()]);
    return result;
  }

  CopyMap CopyInto(Computation branch) {
    CopyMap copies;
    copies.reserve(movers_.size());
    std::vector<Instr> operands;
    for (Instr mover : movers_) {
      operands.clear();
      CopyMap constants;
      for (Instr operand : mover.operands()) {
        if (IsReader(operand)) {
          operands.push_back(ResultIn(branch, operand));
        } else if (mover_set_.contains(operand)) {
          operands.push_back(copies[operand]);
        } else {
          Instr& copy = constants[operand];
          if (!copy) copy = CloneConstant(editor_, operand, branch);
          operands.push_back(copy);
        }
      }
      copies[mover] = editor_.Clone(mover, branch, operands);
    }
    return copies;
  }

  // An elementwise op is best sharded as its operands are.
  absl::flat_hash_map<Instr, Sharding> GuessShardings() const {
    absl::flat_hash_map<Instr, Sharding> guesses;
    if (!conditional_.sharding()) return guesses;
    for (Instr mover : movers_) {
      if (!mover.is_elementwise() || !mover.shape().is_array()) continue;
      for (Instr operand : mover.operands()) {
        if (operand.shape().dims() != mover.shape().dims()) continue;
        Sharding guess = operand.sharding();
        if (!guess) {
          guess = IsReader(operand) ? old_slots_[operand.tuple_index()].sharding
                                    : guesses[operand];
        }
        if (guess) guesses[mover] = guess;
      }
    }
    return guesses;
  }

  std::vector<NewResult> CopyIntoBranches(absl::Span<const Instr> needed) {
    std::vector<NewResult> results;
    auto guesses = GuessShardings();
    for (Instr mover : needed) results.push_back({.fallback = guesses[mover]});
    for (Computation branch : conditional_.callees()) {
      CopyMap copies = CopyInto(branch);
      for (int i = 0; i < needed.size(); ++i) {
        results[i].values.push_back(copies[needed[i]]);
      }
    }
    return results;
  }

  Editor& editor_;
  Instr conditional_;
  std::vector<Instr> movers_;
  absl::flat_hash_set<Instr> mover_set_;
  std::vector<Slot> old_slots_;
};

}  // namespace

void MoveUsersIn(Editor& editor, Instr conditional,
                 absl::Span<const Instr> members, Reach reach) {
  UsersRewriter(editor, conditional, members).Run(reach);
}

}  // namespace hoist
