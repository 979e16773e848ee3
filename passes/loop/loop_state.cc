#include "hoist/passes/loop/loop_state.h"

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/analysis/loop_config.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"
#include "hoist/hlo/tuple_edits.h"

namespace hoist {
namespace {

bool IsUntied(Instr instr) {
  return !instr.pinned() && !instr.has_control_edges();
}

bool HasFreeReaders(Instr tuple) {
  const std::vector<Instr> users = tuple.users();
  return std::all_of(users.begin(), users.end(), [](Instr user) {
    return user.is(Opcode::kGetTupleElement) ? IsUntied(user) : !user.pinned();
  });
}

bool IsOpenParameter(Instr parameter, Shape state) {
  return IsUntied(parameter) && SameIgnoringLayout(parameter.shape(), state) &&
         !parameter.attributes().has(Attr::kParameterReplication) &&
         IsOnlyReadByElement(parameter) && HasFreeReaders(parameter);
}

// A new `tuple`, since others may read the old operand.
void SetInitialValues(Editor& editor, Instr loop,
                      absl::Span<const Instr> values,
                      absl::Span<const Slot> slots) {
  const Instr old = loop.operand(0);
  const Instr tuple = editor.Add(loop.parent(), {.opcode = Opcode::kTuple,
                                                 .shape = old.shape(),
                                                 .operands = values,
                                                 .metadata = &old.metadata(),
                                                 .sharding = old.sharding()});
  SetSlots(editor, tuple, slots);
  editor.SetOperand(loop, 0, tuple);
}

void AppendSlots(Editor& editor, Instr tuple, absl::Span<const Slot> added) {
  std::vector<Slot> slots = SlotsOf(tuple);
  slots.insert(slots.end(), added.begin(), added.end());
  SetSlots(editor, tuple, slots);
}

// The places where XLA wants one sharding, if they have any. SetSlots fills an
// open leaf differently for each, and may give one to a place that had none.
class SharedSharding {
 public:
  explicit SharedSharding(Instr loop)
      : places_{loop, BodyOf(loop).parameter(0), BodyOf(loop).root(),
                ConditionOf(loop).parameter(0)} {
    for (int i = 0; i < places_.size(); ++i) {
      had_one_[i] = static_cast<bool>(places_[i].sharding().in_hlo());
    }
  }

  void Restore(Editor& editor) const {
    Sharding shared;
    for (int i = 0; i < places_.size(); ++i) {
      if (had_one_[i] && !shared) shared = places_[i].sharding().in_hlo();
      editor.SetSharding(places_[i], places_[i].sharding().in_shardy().Or(
                                         had_one_[i] ? shared : Sharding()));
    }
  }

 private:
  std::array<Instr, 4> places_;
  std::array<bool, 4> had_one_{};
};

}  // namespace

bool HasOpenState(Instr loop) {
  const Shape state = loop.shape();
  const Instr root = BodyOf(loop).root();
  return state.is_tuple() && root.is(Opcode::kTuple) && IsUntied(root) &&
         root.use_count() == 0 && IsUntied(loop.operand(0)) &&
         SameIgnoringLayout(root.shape(), state) &&
         SameIgnoringLayout(loop.operand(0).shape(), state) &&
         IsOpenParameter(BodyOf(loop).parameter(0), state) &&
         IsOpenParameter(ConditionOf(loop).parameter(0), state) &&
         HasFreeReaders(loop);
}

bool CanReshapeState(Instr loop) { return !LoopConfigOf(loop).names_slots; }

Instr InitialValue(Instr loop, int slot) {
  const Instr operand = loop.operand(0);
  return operand.is(Opcode::kTuple) ? operand.operand(slot) : Instr();
}

Instr MakeInitialValue(Editor& editor, Instr loop, int slot) {
  if (const Instr value = InitialValue(loop, slot)) return value;
  return Builder(editor, loop.parent()).GetTupleElement(loop.operand(0), slot);
}

std::optional<int> SlotReadBy(Instr instr) {
  if (instr.is(Opcode::kGetTupleElement) &&
      instr.operand(0).is(Opcode::kParameter)) {
    return instr.tuple_index();
  }
  return std::nullopt;
}

bool FeedsWork(Instr reader) {
  if (reader.is_root() || reader.use_count() > 1) return true;
  if (reader.use_count() == 0) return false;
  const Use use = reader.uses().front();
  return !use.user.is(Opcode::kTuple) || !use.user.is_root() ||
         use.operand != reader.tuple_index();
}

void KeepSlots(Editor& editor, Instr loop, absl::Span<const int> kept) {
  const SharedSharding sharding(loop);
  std::vector<int> new_index(loop.shape().tuple_size(), -1);
  std::vector<Instr> initial;
  for (const int slot : kept) {
    new_index[slot] = static_cast<int>(initial.size());
    initial.push_back(MakeInitialValue(editor, loop, slot));
  }
  SetInitialValues(editor, loop, initial, Pick(SlotsOf(loop.operand(0)), kept));

  const Instr root = BodyOf(loop).root();
  const std::vector<Slot> root_slots = Pick(SlotsOf(root), kept);
  editor.SetOperands(root, Pick(root.operands().ToVector(), kept));
  SetSlots(editor, root, root_slots);

  for (const Instr tuple :
       {loop, BodyOf(loop).parameter(0), ConditionOf(loop).parameter(0)}) {
    // What reads a dropped slot goes, users first.
    std::vector<Instr> doomed;
    for (const Instr reader : tuple.users()) {
      if (new_index[reader.tuple_index()] < 0) doomed.push_back(reader);
    }
    while (!doomed.empty()) {
      const Instr instr = doomed.back();
      if (instr.use_count() > 0) {
        for (const Instr user : instr.users()) doomed.push_back(user);
        continue;
      }
      doomed.pop_back();
      const std::vector<Computation> callees = instr.callees();
      editor.Remove(instr);
      for (const Computation callee : callees) RemoveIfUncalled(editor, callee);
    }
    RenumberReaders(editor, tuple, new_index);
    SetSlots(editor, tuple, Pick(SlotsOf(tuple), kept));
  }
  sharding.Restore(editor);
}

std::vector<Instr> AddInvariantSlots(Editor& editor, Instr loop,
                                     absl::Span<const Instr> values) {
  const SharedSharding sharding(loop);
  ReadOnlyByElement(editor, loop);
  const int old_size = loop.shape().tuple_size();
  std::vector<Instr> initial;
  for (int i = 0; i < old_size; ++i) {
    initial.push_back(MakeInitialValue(editor, loop, i));
  }
  std::vector<Slot> added;
  for (const Instr value : values) {
    initial.push_back(value);
    added.push_back(SlotOf(value));
  }
  std::vector<Slot> initial_slots = SlotsOf(loop.operand(0));
  initial_slots.insert(initial_slots.end(), added.begin(), added.end());
  SetInitialValues(editor, loop, initial, initial_slots);

  const Computation body = BodyOf(loop);
  AppendSlots(editor, loop, added);
  AppendSlots(editor, body.parameter(0), added);
  AppendSlots(editor, ConditionOf(loop).parameter(0), added);
  std::vector<Instr> readers;
  for (int i = 0; i < added.size(); ++i) {
    readers.push_back(
        Builder(editor, body).GetTupleElement(body.parameter(0), old_size + i));
    SetSlot(editor, readers.back(), added[i]);
  }
  std::vector<Instr> next = body.root().operands().ToVector();
  next.insert(next.end(), readers.begin(), readers.end());
  editor.SetOperands(body.root(), next);
  AppendSlots(editor, body.root(), added);
  sharding.Restore(editor);
  return readers;
}

}  // namespace hoist
