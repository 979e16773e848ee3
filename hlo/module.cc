#include "hoist/hlo/module.h"

#include <algorithm>

#include "hoist/hlo/module_config.h"
#include "hoist/hlo/module_details.h"

namespace hoist {
namespace {

using internal::kNone;

std::vector<Instr> Handles(const Module* module,
                           absl::Span<const uint32_t> indices) {
  std::vector<Instr> handles;
  handles.reserve(indices.size());
  for (const uint32_t index : indices)
    handles.push_back(index == kNone ? Instr() : Instr(module, InstrId{index}));
  return handles;
}

// Edges are linked newest first, so reversed they are mostly sorted already.
std::vector<Instr> SortedUsers(const Module* module,
                               const std::vector<internal::Edge>& edges,
                               uint32_t first, uint32_t count) {
  std::vector<Instr> users(count);
  for (uint32_t edge = first; edge != kNone; edge = edges[edge].next)
    users[--count] = Instr(module, InstrId{edges[edge].user});
  if (!std::is_sorted(users.begin(), users.end()))
    std::sort(users.begin(), users.end());
  return users;
}

}  // namespace

bool Instr::is_elementwise() const {
  if (!HasTrait(opcode(), kElementwise) || !shape().is_array()) return false;
  return !is(Opcode::kBitcastConvert) ||
         (operand_count() == 1 && operand(0).shape().rank() == shape().rank());
}

SourcePosition Instr::position() const {
  const std::vector<SourcePosition>& positions =
      module_->details_->state.positions;
  return index_ < positions.size() ? positions[index_] : SourcePosition();
}

Instr Instr::made_from() const {
  const Module::Details::State& state = module_->details_->state;
  const uint32_t place = index_ - state.first_made;
  return place >= state.made_from.size() || state.made_from[place] == kNone
             ? Instr()
             : Instr(module_, InstrId{state.made_from[place]});
}

std::vector<Computation> Instr::callees() const {
  std::vector<Computation> all(callee_count());
  for (int i = 0; i < callee_count(); ++i) all[i] = callee(i);
  return all;
}

std::vector<Use> Instr::uses() const {
  size_t count = use_count();
  std::vector<Use> all(count);
  for (uint32_t edge = record().first_use; edge != kNone;
       edge = module_->edges_[edge].next) {
    const Instr user(module_, InstrId{module_->edges_[edge].user});
    all[--count] = {user, static_cast<int>(edge - user.record().first_edge)};
  }
  const auto before = [](const Use& a, const Use& b) {
    return a.user == b.user ? a.operand < b.operand : a.user < b.user;
  };
  if (!std::is_sorted(all.begin(), all.end(), before))
    std::sort(all.begin(), all.end(), before);
  return all;
}

std::vector<Instr> Instr::users() const {
  std::vector<Instr> all = SortedUsers(module_, module_->edges_,
                                       record().first_use, record().use_count);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

std::vector<Instr> Instr::latest_users(int most) const {
  std::vector<Instr> users;
  for (uint32_t edge = record().first_use;
       edge != internal::kNone && users.size() < most;
       edge = module_->edges_[edge].next)
    users.push_back(module_->Get(InstrId{module_->edges_[edge].user}));
  return users;
}

Instr Instr::sole_user() const {
  uint32_t edge = record().first_use;
  if (edge == kNone) return {};
  const uint32_t user = module_->edges_[edge].user;
  for (; edge != kNone; edge = module_->edges_[edge].next) {
    if (module_->edges_[edge].user != user) return {};
  }
  return {module_, InstrId{user}};
}

std::vector<Instr> Instr::control_predecessors() const {
  if (!has_control_edges()) return {};
  return Handles(module_,
                 module_->details_->ControlEdgesOf(index_).predecessors);
}

std::vector<Instr> Instr::control_successors() const {
  if (!has_control_edges()) return {};
  return Handles(module_, module_->details_->ControlEdgesOf(index_).successors);
}

std::vector<Instr> Operands::ToVector() const {
  std::vector<Instr> all(user_.operand_count());
  for (int i = 0; i < user_.operand_count(); ++i) all[i] = user_.operand(i);
  return all;
}

absl::string_view Computation::execution_thread() const {
  return record().execution_thread == kNone
             ? absl::string_view()
             : module_->NameAt(record().execution_thread);
}

const FunctionAttributes& Computation::attributes() const {
  static const auto* const kNothing = new FunctionAttributes;
  const auto& functions = module_->details_->state.functions;
  const auto found = functions.find(index_);
  return found == functions.end() ? *kNothing : *found->second;
}

bool Computation::is_fusion_body() const {
  const uint32_t edge = record().first_caller;
  return edge != kNone &&
         module_->instructions_[module_->edges_[edge].user].opcode ==
             Opcode::kFusion;
}

std::vector<Instr> Computation::parameters() const {
  return Handles(module_,
                 {module_->parameter_pool_.data() + record().parameters.start,
                  record().parameters.size});
}

std::vector<Instr> Computation::instructions() const {
  const std::lock_guard lock(module_->details_->order_mutex);
  if (record().order_is_stale) module_->RepairOrder(index_);
  return Handles(module_, {module_->order_pool_.data() + record().order.start,
                           record().order.size});
}

std::vector<Instr> Computation::callers() const {
  return SortedUsers(module_, module_->edges_, record().first_caller,
                     record().caller_count);
}

Module::Module(absl::string_view name)
    : config_(std::make_shared<ModuleConfig>()),
      details_(std::make_unique<Details>()) {
  config_->name = std::string(name);
}

Module::Module(const Module& other) { *this = other; }

Module& Module::operator=(const Module& other) {
  if (this == &other) return *this;
  if (details_ == nullptr) {
    details_ = std::make_unique<Details>(other.details_->state);
  } else {
    details_->state = other.details_->state;
    details_->free_name_bytes = 0;
  }
  instructions_ = other.instructions_;
  edges_ = other.edges_;
  parameter_pool_ = other.parameter_pool_;
  name_chunks_ = other.name_chunks_;
  entry_ = other.entry_;
  instruction_count_ = other.instruction_count_;
  config_ = other.config_;
  const std::lock_guard lock(other.details_->order_mutex);
  computations_ = other.computations_;
  order_pool_ = other.order_pool_;
  return *this;
}

Module::Module(Module&& other) noexcept = default;
Module& Module::operator=(Module&& other) noexcept = default;
Module::~Module() = default;

absl::string_view Module::name() const { return config_->name; }

bool Module::is_scheduled() const { return config_->is_scheduled; }

ModuleConfig& Module::mutable_config() {
  if (config_.use_count() > 1)
    config_ = std::make_shared<ModuleConfig>(*config_);
  return *config_;
}

Computation Module::entry() const {
  return entry_ == kNone ? Computation() : Get(ComputationId{entry_});
}

Instr Module::FindInstruction(absl::string_view name) const {
  for (uint32_t i = 0; i < instruction_limit(); ++i) {
    const Instr instr = Get(InstrId{i});
    if (!instr.removed() && instr.name() == name) return instr;
  }
  return {};
}

Computation Module::FindComputation(absl::string_view name) const {
  for (uint32_t i = 0; i < computation_limit(); ++i) {
    const Computation computation = Get(ComputationId{i});
    if (!computation.removed() && computation.name() == name)
      return computation;
  }
  return {};
}

}  // namespace hoist
