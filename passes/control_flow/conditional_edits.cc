#include "hoist/passes/control_flow/conditional_edits.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/passes/control_flow/root_shardings.h"

namespace hoist {
namespace {

bool IsOrFeedsPinned(Instr value) {
  return value.pinned() || absl::c_any_of(value.uses(), [](const Use& use) {
           return use.user.pinned();
         });
}

// A clone would use the channel a second time.
bool HoldsChannelEnd(Computation branch) {
  return absl::c_any_of(branch.instructions(), [](Instr instr) {
    return instr.is(Opcode::kSend) || instr.is(Opcode::kRecv) || instr.pinned();
  });
}

Instr NewTuple(Editor& editor, Computation parent,
               absl::Span<const Instr> elements) {
  const Instr tuple =
      editor.Add(parent, {.opcode = Opcode::kTuple, .shape = Shape::Tuple({})});
  SetTupleElements(editor, tuple, elements);
  return tuple;
}

// Turns `value` into a tuple of its old self, which its users then read.
Instr WrapInPlace(Editor& editor, Instr value) {
  const Slot slot = SlotOf(value);
  const Instr reader = AddReader(editor, value, 0, slot);
  editor.ReplaceAllUses(value, reader);
  if (value.is(Opcode::kParameter)) {
    // XLA refuses frontend attributes on a branch's tuple parameter.
    Attributes moved;
    moved.SetFrontend(value.attributes().frontend());
    editor.SetAttributes(reader, moved);
    SetSlot(editor, reader, slot);
    editor.SetSharding(value, slot.sharding.in_hlo());
    Attributes rest = value.attributes();
    editor.SetAttributes(value, rest.SetFrontend(FrontendAttributes()));
  }
  SetSlots(editor, value, {slot});
  return reader;
}

// parameter_replication lists the leaves, so it cannot outlive them.
void SetParameterSlots(Editor& editor, Instr parameter,
                       absl::Span<const Slot> slots) {
  if (parameter.attributes().has(Attr::kParameterReplication)) {
    Attributes attributes = parameter.attributes();
    editor.SetAttributes(parameter,
                         attributes.Erase(Attr::kParameterReplication));
  }
  SetSlots(editor, parameter, slots);
}

// The slot of result `index`, by what the branches put there. Where they
// disagree, a conditional without a sharding leaves the choice to propagation.
Slot SlotFromBranches(Instr conditional, int index) {
  Slot slot = SlotOf(conditional.callee(0).root().operand(index));
  bool agree = true;
  for (int b = 1; b < conditional.callee_count(); ++b) {
    Slot other = SlotOf(conditional.callee(b).root().operand(index));
    FillIn(slot, other);
    agree &= !other.sharding || other.sharding == slot.sharding;
  }
  if (agree || conditional.sharding()) return slot;
  return {.shape = slot.shape};
}

void KeepReaders(Editor& editor, Instr tuple, absl::Span<const int> kept) {
  std::vector<int> new_index(tuple.shape().tuple_size(), -1);
  for (int i = 0; i < kept.size(); ++i) new_index[kept[i]] = i;
  RenumberReaders(editor, tuple, new_index);
}

// `given` is the tuple that the parameter gets, which is narrow already.
void NarrowParameter(Editor& editor, Instr parameter, Instr given,
                     absl::Span<const int> kept) {
  KeepReaders(editor, parameter, kept);
  const Shape wide = parameter.shape();
  std::vector<Slot> slots;
  for (int i = 0; i < kept.size(); ++i) {
    FillIn(
        slots.emplace_back(Slot{wide.element(kept[i]),
                                parameter.sharding().ElementOf(wide, kept[i])}),
        SlotOf(given.operand(i)));
  }
  SetParameterSlots(editor, parameter, slots);
}

// By position, since one value may stand in two slots with two shardings.
void KeepElements(Editor& editor, Instr tuple, absl::Span<const int> kept) {
  std::vector<Slot> slots = Pick(SlotsOf(tuple), kept);
  editor.SetOperands(tuple, Pick(tuple.operands().ToVector(), kept));
  for (int i = 0; i < slots.size(); ++i)
    FillIn(slots[i], SlotOf(tuple.operand(i)));
  SetSlots(editor, tuple, slots);
}

}  // namespace

absl::string_view WhyNotEditable(Instr conditional) {
  constexpr absl::string_view kPinned = "it touches unknown syntax";
  if (IsOrFeedsPinned(conditional)) return kPinned;
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Computation branch = conditional.callee(b);
    const Instr operand = conditional.operand(b + 1);
    if (IsOrFeedsPinned(branch.parameter(0)) || branch.root().pinned() ||
        (operand.is(Opcode::kTuple) && operand.pinned())) {
      return kPinned;
    }
    if (!SameIgnoringLayout(branch.root().shape(), conditional.shape()) ||
        !SameIgnoringLayout(branch.parameter(0).shape(), operand.shape())) {
      return "its branches differ from it in precision or in dynamic sizes";
    }
    if (branch.caller_count() > 1 && HoldsChannelEnd(branch)) {
      return "a shared branch holds something that cannot be cloned";
    }
  }
  return "";
}

Instr AddReader(Editor& editor, Instr tuple, int index, const Slot& slot) {
  const Instr reader =
      editor.Add(tuple.parent(), {.opcode = Opcode::kGetTupleElement,
                                  .shape = slot.shape,
                                  .operands = {tuple},
                                  .number = index});
  SetSlot(editor, reader, slot);
  if (slot.sharding.is_open()) editor.SetSharding(reader, {});
  return reader;
}

Computation UnshareBranch(Editor& editor, Instr conditional, int branch,
                          absl::Span<Instr> tracked) {
  const Computation original = conditional.callee(branch);
  if (original.caller_count() == 1) return original;
  const Computation clone = editor.CloneComputation(original);
  editor.SetCallee(conditional, branch, clone);
  if (tracked.empty()) return clone;
  const std::vector<Instr> from = original.instructions();
  const std::vector<Instr> to = clone.instructions();
  absl::flat_hash_map<Instr, Instr> clone_of;
  clone_of.reserve(from.size());
  for (int i = 0; i < from.size(); ++i) clone_of[from[i]] = to[i];
  for (Instr& instr : tracked) instr = clone_of[instr];
  return clone;
}

Instr WrapResult(Editor& editor, Instr conditional) {
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Computation branch = UnshareBranch(editor, conditional, b);
    editor.SetRoot(NewTuple(editor, branch, {branch.root()}));
  }
  const Instr reader = WrapInPlace(editor, conditional);
  AgreeOnResultShardings(editor, conditional);
  return reader;
}

void OpenResults(Editor& editor, Instr conditional) {
  if (!conditional.shape().is_tuple()) {
    WrapResult(editor, conditional);
    return;
  }
  ReadOnlyByElement(editor, conditional);
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Computation branch = UnshareBranch(editor, conditional, b);
    const Instr root = branch.root();
    if (!root.is(Opcode::kTuple)) {
      // Other users of the old root go on reading it.
      const std::vector<Slot> slots = SlotsOf(root);
      std::vector<Instr> readers;
      readers.reserve(slots.size());
      for (int i = 0; i < slots.size(); ++i) {
        readers.push_back(AddReader(editor, root, i, slots[i]));
      }
      editor.SetRoot(NewTuple(editor, branch, readers));
    } else if (root.use_count() > 0 || root.has_control_edges()) {
      editor.SetRoot(editor.Clone(root, branch, root.operands().ToVector()));
    }
  }
  AgreeOnResultShardings(editor, conditional);
}

std::vector<Instr> AddResults(Editor& editor, Instr conditional,
                              absl::Span<const NewResult> results) {
  if (results.empty()) return {};
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Instr root = conditional.callee(b).root();
    std::vector<Instr> elements = root.operands().ToVector();
    for (const NewResult& result : results) {
      elements.push_back(result.values[b]);
    }
    SetTupleElements(editor, root, elements);
  }
  std::vector<Slot> slots = SlotsOf(conditional);
  std::vector<Instr> readers;
  readers.reserve(results.size());
  for (const NewResult& result : results) {
    const int index = static_cast<int>(slots.size());
    Slot& slot = slots.emplace_back(SlotFromBranches(conditional, index));
    readers.push_back(AddReader(editor, conditional, index, slot));
    if (!slot.sharding && conditional.sharding()) {
      slot.sharding = result.fallback;
    }
  }
  SetSlots(editor, conditional, slots);
  AgreeOnResultShardings(editor, conditional);
  return readers;
}

void KeepResults(Editor& editor, Instr conditional,
                 absl::Span<const int> kept) {
  KeepReaders(editor, conditional, kept);
  std::vector<Slot> slots = Pick(SlotsOf(conditional), kept);
  for (int b = 0; b < conditional.callee_count(); ++b) {
    KeepElements(editor, conditional.callee(b).root(), kept);
  }
  // The results that kept it from having a sharding may all have gone.
  for (int i = 0; i < slots.size(); ++i)
    FillIn(slots[i], SlotFromBranches(conditional, i));
  SetSlots(editor, conditional, slots);
  AgreeOnResultShardings(editor, conditional);
}

void OpenOperand(Editor& editor, Instr conditional, int branch) {
  const Instr parameter =
      UnshareBranch(editor, conditional, branch).parameter(0);
  const Instr operand = conditional.operand(branch + 1);
  const Computation parent = conditional.parent();
  if (!operand.is(Opcode::kTuple) || operand.has_control_edges()) {
    editor.SetOperand(conditional, branch + 1,
                      NewTuple(editor, parent, {operand}));
    WrapInPlace(editor, parameter);
    return;
  }
  if (operand.use_count() > 1 || operand.is_root()) {
    editor.SetOperand(
        conditional, branch + 1,
        editor.Clone(operand, parent, operand.operands().ToVector()));
  }
  ReadOnlyByElement(editor, parameter);
}

std::vector<Instr> AddOperands(Editor& editor, Instr conditional, int branch,
                               absl::Span<const Instr> values) {
  const Instr tuple = conditional.operand(branch + 1);
  const Instr parameter = conditional.callee(branch).parameter(0);
  std::vector<Instr> elements = tuple.operands().ToVector();
  std::vector<Slot> slots = SlotsOf(parameter);
  absl::flat_hash_map<Instr, int> index_of;
  for (int i = 0; i < elements.size(); ++i) {
    index_of.try_emplace(elements[i], i);
  }
  std::vector<Instr> reader_at(elements.size());
  for (Instr reader : parameter.users()) {
    // One that waits for another instruction could close a cycle.
    if (!reader.has_control_edges()) reader_at[reader.tuple_index()] = reader;
  }
  std::vector<Instr> readers;
  readers.reserve(values.size());
  for (Instr value : values) {
    const auto [entry, is_new] = index_of.try_emplace(value, elements.size());
    const int index = entry->second;
    if (is_new) {
      elements.push_back(value);
      slots.push_back(SlotOf(value));
      reader_at.emplace_back();
    }
    if (!reader_at[index]) {
      reader_at[index] = AddReader(editor, parameter, index, slots[index]);
    }
    readers.push_back(reader_at[index]);
  }
  if (elements.size() > tuple.operand_count()) {
    SetTupleElements(editor, tuple, elements);
    SetParameterSlots(editor, parameter, slots);
  }
  return readers;
}

void KeepOperands(Editor& editor, Instr conditional, int branch,
                  absl::Span<const int> kept) {
  const Instr tuple = conditional.operand(branch + 1);
  KeepElements(editor, tuple, kept);
  NarrowParameter(editor, conditional.callee(branch).parameter(0), tuple, kept);
}

void PassOnlyElements(Editor& editor, Instr conditional, int branch,
                      absl::Span<const int> kept) {
  Builder builder(editor, conditional.parent());
  std::vector<Instr> elements;
  elements.reserve(kept.size());
  for (const int index : kept)
    elements.push_back(
        builder.GetTupleElement(conditional.operand(branch + 1), index));
  const Instr tuple = NewTuple(editor, conditional.parent(), elements);
  editor.SetOperand(conditional, branch + 1, tuple);
  NarrowParameter(editor,
                  UnshareBranch(editor, conditional, branch).parameter(0),
                  tuple, kept);
}

Instr OuterValue(Instr conditional, int branch, Instr inner) {
  const Instr operand = conditional.operand(branch + 1);
  if (inner.is(Opcode::kParameter)) return operand;
  if (inner.is(Opcode::kGetTupleElement) &&
      inner.operand(0).is(Opcode::kParameter) && operand.is(Opcode::kTuple)) {
    return operand.operand(inner.tuple_index());
  }
  return {};
}

std::vector<bool> ElementsRead(Computation branch) {
  const Instr parameter = branch.parameter(0);
  const bool by_element = IsOnlyReadByElement(parameter);
  std::vector<bool> read(parameter.shape().tuple_size(), !by_element);
  if (by_element) {
    for (const Use& use : parameter.uses()) read[use.user.tuple_index()] = true;
  }
  return read;
}

}  // namespace hoist
