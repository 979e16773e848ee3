#include "hoist/hlo/tuple_edits.h"

#include <optional>
#include <string>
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
#include "hoist/hlo/shardy.h"

namespace hoist {
namespace {

// Nothing unless the attribute names every leaf.
std::vector<std::string> ShardyLeavesOf(Instr value) {
  const std::optional<absl::string_view> text =
      value.attributes().frontend(kShardyAttribute);
  if (!text) return {};
  std::vector<std::string> leaves = SplitShardyLeaves(*text);
  if (leaves.size() != value.shape().leaf_count()) leaves.clear();
  return leaves;
}

void SetShardyLeaves(Editor& editor, Instr value,
                     absl::Span<const std::string> leaves) {
  const bool had = value.attributes().frontend(kShardyAttribute).has_value();
  const bool is_parameter = value.is(Opcode::kParameter);
  if (!had && (leaves.empty() || (is_parameter && value.shape().is_tuple()))) {
    return;
  }
  Attributes attributes = value.attributes();
  if (leaves.empty()) {
    attributes.EraseFrontend(kShardyAttribute);
  } else {
    attributes.SetFrontend(kShardyAttribute,
                           JoinShardyLeaves(leaves, is_parameter));
  }
  editor.SetAttributes(value, attributes);
}

bool LacksShardy(const Slot& slot) {
  return slot.shardy.size() < slot.shape.leaf_count();
}

// Open leaves borrow their mesh from another slot, or from the old leaves.
std::vector<std::string> MergeShardy(absl::Span<const Slot> slots,
                                     absl::Span<const std::string> old) {
  const auto known = absl::c_find_if(
      slots, [](const Slot& slot) { return !slot.shardy.empty(); });
  if (old.empty() &&
      (known == slots.end() || absl::c_any_of(slots, LacksShardy)))
    return {};
  const std::string& sibling = known == slots.end() ? old[0] : known->shardy[0];
  std::vector<std::string> leaves;
  for (const Slot& slot : slots) {
    leaves.insert(leaves.end(), slot.shardy.begin(), slot.shardy.end());
    if (!slot.shardy.empty()) continue;
    for (Shape leaf : slot.shape.Leaves()) {
      leaves.push_back(OpenShardyLeaf(leaf, sibling));
    }
  }
  return leaves;
}

std::vector<Sharding> LeavesOf(Sharding sharding) {
  if (!sharding) return {};
  if (sharding.is_tuple()) return sharding.spec().leaves;
  return {sharding};
}

bool IsOpen(Sharding sharding) {
  return !sharding || sharding == Sharding::Unknown();
}

// What stands for an open leaf where {unknown} may not. Inside a manual region,
// or on a single device, a new value is placed like its siblings.
Sharding Filler(absl::Span<const Sharding> old_leaves) {
  if (old_leaves.empty()) return Sharding::Replicated();
  const Sharding first = old_leaves[0];
  const bool fits_any_shape = first.kind() == ShardingKind::kManual ||
                              first.kind() == ShardingKind::kMaximal;
  return fits_any_shape && absl::c_count(old_leaves, first) == old_leaves.size()
             ? first
             : Sharding::Replicated();
}

Sharding MergeShardings(Instr tuple, Shape shape,
                        absl::Span<const Slot> slots) {
  std::vector<Sharding> elements;
  elements.reserve(slots.size());
  for (const Slot& slot : slots) elements.push_back(slot.sharding);
  if (!tuple.sharding() && absl::c_all_of(elements, IsOpen)) return {};

  const std::vector<Sharding> old = LeavesOf(tuple.sharding());
  if (slots.empty()) return Sharding::Tuple({Filler(old)});
  std::vector<Sharding> leaves = LeavesOf(ShardingOfTuple(shape, elements));
  leaves.resize(ShardingLeafCount(shape), Sharding::Unknown());
  if (absl::c_any_of(leaves, IsOpen)) {
    // The values keep their own, and propagation does the rest.
    if (old.empty()) return {};
    if (!tuple.is(Opcode::kTuple) && !tuple.is(Opcode::kParameter) &&
        absl::c_none_of(old, IsOpen)) {
      absl::c_replace_if(leaves, IsOpen, Filler(old));
    }
  }
  return Sharding::Tuple(leaves);
}

bool Contradicts(const Slot& a, const Slot& b) {
  return (!IsOpen(a.sharding) && a.sharding != b.sharding) ||
         (!a.shardy.empty() && a.shardy != b.shardy);
}

}  // namespace

Slot SlotOf(Instr value) {
  return {value.shape(), value.sharding(), ShardyLeavesOf(value)};
}

std::vector<Slot> SlotsOf(Instr tuple) {
  const Shape shape = tuple.shape();
  const std::vector<std::string> shardy = ShardyLeavesOf(tuple);
  std::vector<Slot> slots(shape.tuple_size());
  for (int i = 0; i < shape.tuple_size(); ++i) {
    Slot& slot = slots[i];
    slot.shape = shape.element(i);
    slot.sharding = tuple.sharding().ElementOf(shape, i);
    if (shardy.empty()) continue;
    const auto first = shardy.begin() + shape.first_leaf_of(i);
    slot.shardy.assign(first, first + slot.shape.leaf_count());
  }
  return slots;
}

void SetSlot(Editor& editor, Instr value, const Slot& slot) {
  editor.SetShape(value, slot.shape);
  editor.SetSharding(value, slot.sharding);
  SetShardyLeaves(editor, value, slot.shardy);
}

void InheritSharding(Editor& editor, Instr value, const Slot& slot) {
  if (!value.shape().is_array() || value.pinned() ||
      value.is(Opcode::kParameter)) {
    return;
  }
  if (IsOpen(value.sharding()) && !IsOpen(slot.sharding)) {
    editor.SetSharding(value, slot.sharding);
  }
  if (!value.attributes().frontend(kShardyAttribute)) {
    SetShardyLeaves(editor, value, slot.shardy);
  }
}

void SetSlots(Editor& editor, Instr tuple, absl::Span<const Slot> slots) {
  std::vector<Shape> shapes;
  shapes.reserve(slots.size());
  for (const Slot& slot : slots) shapes.push_back(slot.shape);
  const Shape shape = Shape::Tuple(shapes);
  SetSlot(editor, tuple,
          {shape, MergeShardings(tuple, shape, slots),
           MergeShardy(slots, ShardyLeavesOf(tuple))});
}

void SetTupleElements(Editor& editor, Instr tuple,
                      absl::Span<const Instr> elements) {
  std::vector<Slot> old;
  absl::flat_hash_map<Instr, int> old_index;
  if (tuple.sharding() || tuple.attributes().frontend(kShardyAttribute)) {
    old = SlotsOf(tuple);
    for (int i = 0; i < tuple.operand_count(); ++i) {
      old_index.try_emplace(tuple.operand(i), i);
    }
  }
  std::vector<Slot> slots;
  slots.reserve(elements.size());
  for (int i = 0; i < elements.size(); ++i) {
    Slot& slot = slots.emplace_back(SlotOf(elements[i]));
    const auto found = old_index.find(elements[i]);
    if (found == old_index.end()) continue;
    const bool in_place = i < old.size() && tuple.operand(i) == elements[i];
    const Slot& given = old[in_place ? i : found->second];
    if (!SameIgnoringLayout(given.shape, slot.shape)) continue;
    if (given.sharding) slot.sharding = given.sharding;
    if (!given.shardy.empty()) slot.shardy = given.shardy;
  }
  editor.SetOperands(tuple, elements);
  SetSlots(editor, tuple, slots);
}

bool IsOnlyReadByElement(Instr tuple) {
  return !tuple.is_root() && absl::c_all_of(tuple.uses(), [](const Use& use) {
    return use.user.is(Opcode::kGetTupleElement);
  });
}

void RenumberReaders(Editor& editor, Instr tuple,
                     absl::Span<const int> new_index) {
  for (Instr reader : tuple.users()) {
    if (!reader.is(Opcode::kGetTupleElement)) continue;
    const int index = new_index[reader.tuple_index()];
    if (index < 0) {
      editor.Remove(reader);
    } else if (index != reader.tuple_index()) {
      editor.SetNumber(reader, index);
    }
  }
}

void ForwardReader(Editor& editor, Instr reader, Instr value) {
  const Slot slot = SlotOf(reader);
  InheritSharding(editor, value, slot);
  if (reader.has_control_edges() || Contradicts(slot, SlotOf(value))) {
    editor.SetOperand(reader, 0,
                      Builder(editor, reader.parent()).Tuple({value}));
    editor.SetNumber(reader, 0);
    return;
  }
  editor.ReplaceAllUses(reader, value);
  editor.Remove(reader);
}

Instr ReadOnlyByElement(Editor& editor, Instr tuple) {
  if (IsOnlyReadByElement(tuple)) return {};
  const std::vector<Use> uses = tuple.uses();
  const std::vector<Slot> slots = SlotsOf(tuple);
  Builder builder(editor, tuple.parent());
  std::vector<Instr> elements;
  elements.reserve(slots.size());
  for (int i = 0; i < slots.size(); ++i) {
    elements.push_back(builder.GetTupleElement(tuple, i));
    SetShardyLeaves(editor, elements.back(), slots[i].shardy);
  }
  const Instr rebuilt = builder.Tuple(elements);
  SetSlot(editor, rebuilt, SlotOf(tuple));
  for (const Use& use : uses) {
    if (use.user.is(Opcode::kGetTupleElement)) continue;
    editor.SetOperand(use.user, use.operand, rebuilt);
  }
  if (tuple.is_root()) editor.SetRoot(rebuilt);
  return rebuilt;
}

}  // namespace hoist
