#include "hoist/hlo/editor.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "hoist/hlo/module_details.h"
#include "hoist/support/pages.h"

namespace hoist {
namespace {

using internal::kNone;

void Grow(std::vector<uint32_t>& pool, internal::PoolList& list,
          uint32_t size) {
  if (size == list.capacity + 1 && list.start + list.capacity == pool.size()) {
    pool.push_back(kNone);
    ++list.capacity;
  } else if (size > list.capacity) {
    // A list at the pool's end grows in place, as a reader's always does.
    const bool is_last =
        list.capacity == 0 || list.start + list.capacity == pool.size();
    const auto start =
        static_cast<uint32_t>(pool.size() - (is_last ? list.capacity : 0));
    list.capacity = is_last ? size : 2 * size;
    pool.resize(start + list.capacity, kNone);
    if (!is_last)
      std::copy_n(pool.begin() + list.start, list.size, pool.begin() + start);
    list.start = start;
  }
  list.size = size;
}

// Maps the next stretch of reserved room. Page faults are a fifth of parsing.
template <typename T>
void MapAhead(std::vector<T>& items, size_t count) {
  MapPagesNow(items.data() + items.size(),
              std::min(count, items.capacity() - items.size()) * sizeof(T));
}

bool IsUnknown(Opcode opcode, const Attributes& attributes) {
  return opcode == Opcode::kUnknown || attributes.has_unknown_syntax();
}

void SetBit(uint8_t& flags, internal::InstrFlags bit, bool value) {
  flags = value ? flags | bit : flags & ~bit;
}

bool HaveSameTuples(Shape a, Shape b) {
  if (!a.is_tuple() || !b.is_tuple()) return a.is_tuple() == b.is_tuple();
  return SameIgnoringLayout(a, b);
}

}  // namespace

internal::InstrRecord& Editor::RecordOf(Instr instr) {
  return module_.instructions_[instr.index()];
}

void Editor::MarkStale(Instr instr) {
  module_.computations_[RecordOf(instr).parent].order_is_stale = true;
}

void Editor::Reserve(size_t instructions, size_t operands) {
  module_.instructions_.reserve(instructions);
  module_.order_pool_.reserve(instructions);
  module_.details_->state.positions.reserve(instructions);
  module_.edges_.reserve(operands);
}

const Attributes* Editor::Intern(const Attributes& attributes) {
  return module_.details_->state.tables->Intern(&attributes);
}

const Metadata* Editor::Intern(const Metadata& metadata) {
  return module_.details_->state.tables->Intern(&metadata);
}

void Editor::Link(uint32_t edge, uint32_t& first, uint32_t& count) {
  module_.edges_[edge].previous = kNone;
  module_.edges_[edge].next = first;
  if (first != kNone) module_.edges_[first].previous = edge;
  first = edge;
  ++count;
}

void Editor::Unlink(uint32_t edge, uint32_t& first, uint32_t& count) {
  const internal::Edge& link = module_.edges_[edge];
  (link.previous == kNone ? first : module_.edges_[link.previous].next) =
      link.next;
  if (link.next != kNone) module_.edges_[link.next].previous = link.previous;
  --count;
}

uint32_t Editor::AddEdges(uint32_t user, absl::Span<const Instr> operands,
                          absl::Span<const Computation> callees) {
  const auto first = static_cast<uint32_t>(module_.edges_.size());
  uint32_t edge = first;
  for (const Instr operand : operands) {
    module_.edges_.push_back({operand.index(), user});
    internal::InstrRecord& target = RecordOf(operand);
    Link(edge++, target.first_use, target.use_count);
  }
  for (const Computation callee : callees) {
    module_.edges_.push_back({callee.index(), user});
    internal::ComputationRecord& target = module_.computations_[callee.index()];
    Link(edge++, target.first_caller, target.caller_count);
  }
  internal::InstrRecord& record = module_.instructions_[user];
  record.operand_count = operands.size();
  record.callee_count = callees.size();
  return record.first_edge = first;
}

void Editor::DropEdges(Instr user) {
  internal::InstrRecord& record = RecordOf(user);
  const uint32_t first = record.first_edge;
  const uint32_t operand_count = std::exchange(record.operand_count, 0);
  const uint32_t end =
      first + operand_count + std::exchange(record.callee_count, 0);
  for (uint32_t edge = first; edge < end; ++edge) {
    const uint32_t target = module_.edges_[edge].target;
    if (edge < first + operand_count) {
      Unlink(edge, module_.instructions_[target].first_use,
             module_.instructions_[target].use_count);
      if (listener_ != nullptr)
        listener_->Released(module_.Get(InstrId{target}));
    } else {
      Unlink(edge, module_.computations_[target].first_caller,
             module_.computations_[target].caller_count);
    }
  }
}

void Editor::SetParameterSlot(uint32_t computation, uint32_t number,
                              uint32_t instr) {
  internal::PoolList& list = module_.computations_[computation].parameters;
  if (number >= list.size) Grow(module_.parameter_pool_, list, number + 1);
  module_.parameter_pool_[list.start + number] = instr;
}

void Editor::ClearParameterSlot(Instr parameter) {
  internal::PoolList& list =
      module_.computations_[RecordOf(parameter).parent].parameters;
  uint32_t* const slots = module_.parameter_pool_.data() + list.start;
  const uint32_t number = RecordOf(parameter).number;
  // While parameters are renumbered, another may have taken the slot already.
  if (number < list.size && slots[number] == parameter.index())
    slots[number] = kNone;
  while (list.size > 0 && slots[list.size - 1] == kNone) --list.size;
}

Computation Editor::AddComputation(absl::string_view name, bool exact_name) {
  module_.computations_.push_back({.name = StoreName(name, exact_name)});
  return module_.Get(ComputationId{module_.computation_limit() - 1});
}

void Editor::RemoveComputation(Computation computation) {
  internal::ComputationRecord& record =
      module_.computations_[computation.index()];
  for (uint32_t i = 0; i < record.order.size; ++i) {
    const Instr instr =
        module_.Get(InstrId{module_.order_pool_[record.order.start + i]});
    Editor(module_).DropEdges(instr);
    if (instr.has_control_edges())
      module_.details_->ControlEdgesOf(instr.index()) = {};
    RecordOf(instr).flags = internal::kRemoved;
  }
  module_.instruction_count_ -= record.instruction_count;
  record = {.name = record.name,
            .first_caller = record.first_caller,
            .caller_count = record.caller_count,
            .removed = true};
}

void Editor::SetEntry(Computation computation) {
  module_.entry_ = computation.index();
}

void Editor::SetRoot(Instr root) {
  const uint32_t old = std::exchange(
      module_.computations_[RecordOf(root).parent].root, root.index());
  if (listener_ == nullptr || old == root.index()) return;
  if (old != kNone) listener_->Released(module_.Get(InstrId{old}));
  listener_->Changed(root);
}

void Editor::SetName(Computation computation, absl::string_view exact_name) {
  module_.computations_[computation.index()].name = StoreName(exact_name, true);
}

void Editor::SetExecutionThread(Computation computation,
                                absl::string_view thread) {
  module_.computations_[computation.index()].execution_thread =
      thread.empty() || thread == "main" ? kNone : StoreName(thread, true);
}

void Editor::SetAttributes(Computation computation,
                           FunctionAttributes attributes) {
  auto& functions = module_.details_->state.functions;
  if (attributes == FunctionAttributes()) {
    functions.erase(computation.index());
  } else {
    functions[computation.index()] =
        std::make_shared<const FunctionAttributes>(std::move(attributes));
  }
}

void Editor::SetOrder(Computation computation, absl::Span<const Instr> order) {
  internal::ComputationRecord& record =
      module_.computations_[computation.index()];
  // A list of the wrong length would lose instructions.
  if (order.size() != record.instruction_count) return;
  record.order.size = 0;
  for (const Instr instr : order)
    module_.order_pool_[record.order.start + record.order.size++] =
        instr.index();
  record.order_is_stale = false;
}

Instr Editor::Add(Computation parent, const InstrSpec& spec) {
  Module::Details::State& state = module_.details_->state;
  const uint32_t index = module_.instruction_limit();
  if (constexpr uint32_t kStretch = 2048; index % kStretch == 0 && index > 0) {
    MapAhead(module_.instructions_, kStretch);
    MapAhead(module_.edges_, 2 * kStretch);
    MapAhead(state.positions, kStretch);
  }
  const Attributes* attributes = state.tables->Intern(spec.attributes);
  module_.instructions_.push_back({
      .opcode = spec.opcode,
      .flags = static_cast<uint8_t>(
          (IsUnknown(spec.opcode, *attributes) ? internal::kPinned : 0) |
          (spec.name_is_as_read ? internal::kNameIsAsRead : 0)),
      .parent = parent.index(),
      .first_use = kNone,
      .name = StoreName(spec.name.empty() ? OpcodeName(spec.opcode) : spec.name,
                        spec.exact_name),
      .number = static_cast<uint32_t>(spec.number),
      .shape = spec.shape,
      .sharding = spec.sharding,
      .attributes = attributes,
      .metadata = state.tables->Intern(spec.metadata),
  });
  AddEdges(index, spec.operands, spec.callees);
  if (spec.position.line != 0) {
    if (state.positions.size() < index) state.positions.resize(index);
    state.positions.push_back(spec.position);
  }

  if (spec.made_from) {
    if (state.made_from.empty()) state.first_made = index;
    state.made_from.resize(index - state.first_made, kNone);
    state.made_from.push_back(spec.made_from.index());
  }

  internal::ComputationRecord& owner = module_.computations_[parent.index()];
  Grow(module_.order_pool_, owner.order, owner.order.size + 1);
  module_.order_pool_[owner.order.start + owner.order.size - 1] = index;
  ++owner.instruction_count;
  ++module_.instruction_count_;
  if (spec.opcode == Opcode::kParameter)
    SetParameterSlot(parent.index(), spec.number, index);

  const Instr added = module_.Get(InstrId{index});
  if (listener_ != nullptr) listener_->Added(added);
  return added;
}

void Editor::Remove(Instr instr) {
  if (instr.removed()) return;
  if (instr.has_control_edges()) {
    const std::vector<Instr> predecessors = instr.control_predecessors();
    for (const Instr after : instr.control_successors()) {
      RemoveControlEdge(instr, after);
      for (const Instr before : predecessors) AddControlEdge(before, after);
    }
    for (const Instr before : predecessors) RemoveControlEdge(before, instr);
  }
  if (instr.is(Opcode::kParameter)) ClearParameterSlot(instr);
  RecordOf(instr).flags |= internal::kRemoved;
  MarkStale(instr);
  --module_.computations_[RecordOf(instr).parent].instruction_count;
  --module_.instruction_count_;
  DropEdges(instr);
}

void Editor::ReplaceAllUses(Instr original, Instr replacement) {
  if (original == replacement) return;
  for (uint32_t edge = RecordOf(original).first_use; edge != kNone;) {
    const internal::Edge link = module_.edges_[edge];
    if (link.user != replacement.index()) {
      const uint32_t slot = edge - module_.instructions_[link.user].first_edge;
      SetOperand(module_.Get(InstrId{link.user}), static_cast<int>(slot),
                 replacement);
    }
    edge = link.next;
  }
  if (original.is_root()) SetRoot(replacement);
}

void Editor::SetOperand(Instr user, int slot, Instr operand) {
  const uint32_t edge = RecordOf(user).first_edge + slot;
  const Instr old = module_.Get(
      InstrId{std::exchange(module_.edges_[edge].target, operand.index())});
  if (old == operand) return;
  Unlink(edge, RecordOf(old).first_use, RecordOf(old).use_count);
  Link(edge, RecordOf(operand).first_use, RecordOf(operand).use_count);
  MarkStale(user);
  if (listener_ == nullptr) return;
  listener_->Released(old);
  listener_->Changed(user);
}

void Editor::SetOperands(Instr user, absl::Span<const Instr> operands) {
  if (operands.size() == user.operand_count()) {
    for (int i = 0; i < user.operand_count(); ++i)
      SetOperand(user, i, operands[i]);
    return;
  }
  const std::vector<Computation> callees = user.callees();
  DropEdges(user);
  AddEdges(user.index(), operands, callees);
  MarkStale(user);
  if (listener_ != nullptr) listener_->Changed(user);
}

void Editor::SetCallee(Instr caller, int slot, Computation callee) {
  const uint32_t edge =
      RecordOf(caller).first_edge + RecordOf(caller).operand_count + slot;
  internal::ComputationRecord& old = module_.computations_[std::exchange(
      module_.edges_[edge].target, callee.index())];
  Unlink(edge, old.first_caller, old.caller_count);
  internal::ComputationRecord& target = module_.computations_[callee.index()];
  Link(edge, target.first_caller, target.caller_count);
  if (listener_ != nullptr) listener_->Changed(caller);
}

void Editor::SetCallees(Instr caller, absl::Span<const Computation> callees) {
  const std::vector<Instr> operands = caller.operands().ToVector();
  Editor(module_).DropEdges(caller);
  AddEdges(caller.index(), operands, callees);
  if (listener_ != nullptr) listener_->Changed(caller);
}

void Editor::SetOpcode(Instr instr, Opcode opcode) {
  RecordOf(instr).opcode = opcode;
  if (listener_ != nullptr) listener_->Changed(instr);
}

void Editor::SetShape(Instr instr, Shape shape) {
  const Shape old = std::exchange(RecordOf(instr).shape, shape);
  if (old == shape) return;
  if (!instr.metadata().origin.empty() && !HaveSameTuples(old, shape)) {
    Metadata metadata = instr.metadata();
    metadata.origin = {};
    SetMetadata(instr, metadata);
  }
  if (listener_ != nullptr) listener_->Changed(instr);
}

void Editor::SetNumber(Instr instr, int number) {
  if (instr.is(Opcode::kParameter)) {
    ClearParameterSlot(instr);
    SetParameterSlot(RecordOf(instr).parent, number, instr.index());
  }
  RecordOf(instr).number = number;
  if (listener_ != nullptr) listener_->Changed(instr);
}

void Editor::SetAttributes(Instr instr, const Attributes& attributes) {
  internal::InstrRecord& record = RecordOf(instr);
  record.attributes = Intern(attributes);
  SetBit(record.flags, internal::kPinned, IsUnknown(record.opcode, attributes));
  if (listener_ != nullptr) listener_->Changed(instr);
}

void Editor::SetMetadata(Instr instr, const Metadata& metadata) {
  RecordOf(instr).metadata = Intern(metadata);
}

void Editor::SetSharding(Instr instr, Sharding sharding) {
  RecordOf(instr).sharding = sharding;
}

void Editor::SetName(Instr instr, absl::string_view exact_name) {
  RecordOf(instr).name = StoreName(exact_name, true);
  SetBit(RecordOf(instr).flags, internal::kNameIsAsRead, false);
}

void Editor::AddControlEdge(Instr before, Instr after) {
  if (before == after) return;
  Module::Details& details = *module_.details_;
  std::vector<uint32_t>& places = details.state.control_places;
  places.resize(module_.instruction_limit(), kNone);
  for (const Instr end : {before, after}) {
    if (places[end.index()] != kNone) continue;
    places[end.index()] = details.state.control_edges.size();
    details.state.control_edges.emplace_back();
  }
  auto& predecessors = details.ControlEdgesOf(after.index()).predecessors;
  auto& successors = details.ControlEdgesOf(before.index()).successors;
  const bool known =
      predecessors.size() < successors.size()
          ? std::count(predecessors.begin(), predecessors.end(),
                       before.index()) > 0
          : std::count(successors.begin(), successors.end(), after.index()) > 0;
  if (known) return;
  predecessors.push_back(before.index());
  successors.push_back(after.index());
  RecordOf(before).flags |= internal::kHasControlEdges;
  RecordOf(after).flags |= internal::kHasControlEdges;
  MarkStale(after);
}

void Editor::RemoveControlEdge(Instr before, Instr after) {
  if (!before.has_control_edges() || !after.has_control_edges()) return;
  const auto drop = [](auto& list, Instr end) {
    list.erase(std::remove(list.begin(), list.end(), end.index()), list.end());
  };
  Module::Details& details = *module_.details_;
  drop(details.ControlEdgesOf(after.index()).predecessors, before);
  drop(details.ControlEdgesOf(before.index()).successors, after);
  for (const Instr end : {before, after}) {
    const auto& [predecessors, successors] =
        details.ControlEdgesOf(end.index());
    SetBit(RecordOf(end).flags, internal::kHasControlEdges,
           !predecessors.empty() || !successors.empty());
  }
}

}  // namespace hoist
