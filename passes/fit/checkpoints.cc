#include "hoist/passes/fit/checkpoints.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hoist/hlo/builder.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/fit/pairs.h"
#include "hoist/passes/fit/stacks.h"
#include "hoist/passes/loop/loop_state.h"
#include "hoist/passes/pieces/positions.h"

namespace hoist::fit {
namespace {

Instr By(Builder& builder, Opcode opcode, Instr number, int64_t constant) {
  return builder.Binary(opcode, number,
                        builder.IntConstant(number.shape().type(), constant));
}

class Checkpointer {
 public:
  Checkpointer(Editor& editor, const Pair& pair)
      : editor_(editor),
        pair_(pair),
        first_(pair.first),
        second_(pair.second) {}

  void Run(const Prices& prices, Restraints& restraints, Savings& savings) {
    if (!FindState() || !MayRunAgain(first_.loop(), restraints) ||
        !MayRunAgain(second_.loop(), restraints))
      return;
    int64_t state = 0;
    int64_t row = 0;
    for (const Instr reader : carried_) state += prices.BytesOf(reader);
    for (const Handover& handover : pair_.handovers)
      row += prices.BytesOf(handover.row);
    const int64_t trips = first_.trips();
    int64_t least = trips * row * 3 / 4;
    for (int64_t divisor = 2; divisor * divisor <= trips; ++divisor) {
      for (const int64_t stride : {divisor, trips / divisor}) {
        if (const int64_t bytes = (trips / stride + 1) * state + stride * row;
            trips % divisor == 0 && bytes < least) {
          least = bytes;
          stride_ = stride;
        }
      }
    }
    if (stride_ == 0) return;
    savings.push_back(SavingAt(Saving::kCheckpointed, first_.loop(),
                               trips * row - least, stride_));
    Rebuild();
  }

 private:
  // The slots of the first loop that one trip hands to the next, and those that
  // never change.
  bool FindState() {
    for (const Instr reader : first_.body().parameter(0).users()) {
      if (!reader.shape().is_array() || !reader.shape().is_static() ||
          first_.ReaderOf(reader.tuple_index()) != reader)
        return false;
      if (!first_.FillerOf(reader.tuple_index()))
        (IsInvariant(first_.loop(), reader.tuple_index()) ? given_ : carried_)
            .push_back(reader);
    }
    return true;
  }

  // Trip t writes its state to row ceil(t / k), so that the last to write row r
  // is trip r * k.
  Instr SaveState(Instr reader) {
    Builder inside(editor_, first_.body(), reader);
    Builder outside(editor_, first_.loop().parent(), reader);
    const Instr trip =
        first_.GoesBackwards(pair_.written)
            ? inside.Binary(Opcode::kSubtract,
                            inside.IntConstant(pair_.written.shape().type(),
                                               first_.trips() - 1),
                            pair_.written)
            : pair_.written;
    const Instr slot = first_.AddSlot(
        editor_, Zeros(outside, reader.shape().type(),
                       RowsOf(reader.shape(), first_.trips() / stride_ + 1)));
    return first_.FillSlot(
        inside, slot, inside.Reshape(reader, RowsOf(reader.shape(), 1)),
        By(inside, Opcode::kDivide, By(inside, Opcode::kAdd, trip, stride_ - 1),
           stride_));
  }

  // Gives a short stack for each handover.
  std::vector<Instr> RunFirstAgain(const Scan& blocks) {
    Builder around(editor_, blocks.body(), first_.loop());
    const Instr block =
        first_.GoesBackwards(pair_.written) == second_.GoesBackwards(pair_.read)
            ? blocks.ReaderOf(0)
            : Scaled(around, blocks.ReaderOf(0), -1, blocks.trips() - 1);
    const Scan again = Scan::New(around, stride_);
    Renaming known;
    std::vector<Instr> wanted = {pair_.written};
    for (const Instr reader : given_)
      known[reader] = again.Invariant(
          editor_,
          blocks.Invariant(editor_,
                           InitialValue(first_.loop(), reader.tuple_index())));
    for (const Instr reader : carried_) {
      const Instr saved = around.DynamicSliceAlong(
          blocks.AddSlot(editor_, SaveState(reader)), 0, block, 1);
      known[reader] =
          again.AddSlot(editor_, around.Reshape(saved, reader.shape().dims()));
      wanted.push_back(NextValue(first_.loop(), reader.tuple_index()));
    }
    for (const Handover& handover : pair_.handovers)
      wanted.push_back(handover.row);
    CopyBody(editor_, first_, again, wanted, known);
    Builder inside(editor_, again.body(), first_.loop());
    for (const Instr reader : carried_)
      again.SetNext(inside, known[reader],
                    known[NextValue(first_.loop(), reader.tuple_index())]);
    std::vector<Instr> stacks;
    for (const Handover& handover : pair_.handovers) {
      const Instr slot = again.AddSlot(
          editor_,
          Zeros(around, handover.row.shape().type(),
                WithDimension(handover.row.shape(), 0, stride_).dims()));
      stacks.push_back(again.FillSlot(
          inside, slot, known[handover.row],
          By(inside, Opcode::kRemainder, known[pair_.written], stride_)));
    }
    return stacks;
  }

  void Rebuild() {
    Builder outside(editor_, second_.loop());
    const Scan blocks = Scan::New(outside, first_.trips() / stride_);
    const std::vector<Instr> stacks = RunFirstAgain(blocks);
    Builder around(editor_, blocks.body(), second_.loop());
    const Scan inner = Scan::New(around, stride_);
    Builder inside(editor_, inner.body(), second_.loop());

    absl::flat_hash_set<int> handed_over;
    for (const Handover& handover : pair_.handovers)
      handed_over.insert(handover.slices[0].operand(0).tuple_index());
    Renaming known;
    std::vector<Instr> outer(second_.slot_count());
    std::vector<Instr> readers(second_.slot_count());
    std::vector<Instr> wanted;
    for (int slot = 0; slot < second_.slot_count(); ++slot) {
      if (handed_over.contains(slot)) continue;
      outer[slot] = blocks.AddSlot(editor_, InitialValue(second_.loop(), slot));
      readers[slot] = inner.AddSlot(editor_, outer[slot]);
      wanted.push_back(NextValue(second_.loop(), slot));
    }
    for (const Instr reader : second_.body().parameter(0).users())
      known[reader] = readers[reader.tuple_index()];
    CopyBody(editor_, second_, inner, {pair_.read}, known);
    for (size_t i = 0; i < stacks.size(); ++i) {
      const Instr row = inside.DynamicSliceAlong(
          inner.AddSlot(editor_, stacks[i]), 0,
          By(inside, Opcode::kRemainder, known[pair_.read], stride_), 1);
      for (const Instr slice : pair_.handovers[i].slices) known[slice] = row;
    }
    CopyBody(editor_, second_, inner, wanted, known);

    std::vector<Instr> results(second_.slot_count());
    for (int slot = 0; slot < second_.slot_count(); ++slot) {
      if (handed_over.contains(slot)) continue;
      results[slot] =
          IsInvariant(second_.loop(), slot)
              ? InitialValue(second_.loop(), slot)
              : blocks.SetNext(
                    around, outer[slot],
                    inner.SetNext(inside, readers[slot],
                                  known[NextValue(second_.loop(), slot)]));
    }
    for (const Instr result : second_.loop().users()) {
      const int slot = result.tuple_index();
      editor_.ReplaceAllUses(result, results[slot]
                                         ? results[slot]
                                         : InitialValue(second_.loop(), slot));
      editor_.Remove(result);
    }
    // Even if it holds a region, which counts as an effect.
    editor_.Remove(second_.loop());
  }

  Editor& editor_;
  const Pair& pair_;
  const Scan& first_;
  const Scan& second_;
  std::vector<Instr> carried_;  // Readers of slots in the first body.
  std::vector<Instr> given_;
  int64_t stride_ = 0;
};

}  // namespace

void CheckpointLongLoops(Module& module, const Prices& prices,
                         Savings& savings) {
  Editor editor(module);
  Restraints restraints(module);
  for (const Pair& pair : PairsOf(module))
    Checkpointer(editor, pair).Run(prices, restraints, savings);
}

}  // namespace hoist::fit
