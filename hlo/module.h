// The IR. A module keeps instructions and computations as fixed records in flat
// arrays, so that reading one allocates almost nothing, an analysis is an array
// indexed by id, and a snapshot is a few memcpys. Instr and Computation are
// light, read-only handles; every change goes through an Editor.
//
// Any number of threads may read a module that nobody is editing, and copies of
// one module may be edited on different threads.

#ifndef HOIST_HLO_MODULE_H_
#define HOIST_HLO_MODULE_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/metadata.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/records.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"
#include "hoist/support/diagnostic.h"

namespace hoist {

// Dense within a module, the same in its copies, and never reused.
enum class InstrId : uint32_t {};
enum class ComputationId : uint32_t {};

class Computation;
class Module;
class Operands;
struct ModuleConfig;  // module_config.h
struct Use;

// Valid while its Module object lives and is not moved from. Functions that
// return a vector give a copy, which is safe to walk while editing.
class Instr {
 public:
  Instr() = default;
  Instr(const Module* module, InstrId id)
      : module_(module), index_(static_cast<uint32_t>(id)) {}

  explicit operator bool() const { return module_ != nullptr; }
  // Compare only handles into one module. The order is that of creation, which
  // for what was read from text is the order of the text.
  friend bool operator==(Instr a, Instr b) { return a.index_ == b.index_; }
  friend bool operator<(Instr a, Instr b) { return a.index_ < b.index_; }
  template <typename H>
  friend H AbslHashValue(H state, Instr instr) {
    return H::combine(std::move(state), instr.index_);
  }

  InstrId id() const { return InstrId{index_}; }
  uint32_t index() const { return index_; }
  const Module& module() const { return *module_; }
  // A removed instruction keeps its name, opcode and shape, and has no edges.
  bool removed() const { return (record().flags & internal::kRemoved) != 0; }

  Opcode opcode() const { return record().opcode; }
  bool is(Opcode opcode) const { return record().opcode == opcode; }
  bool is_elementwise() const;
  absl::string_view name() const;
  // Such names are plain words, and differ within a computation.
  bool has_name_as_read() const {
    return (record().flags & internal::kNameIsAsRead) != 0;
  }
  Shape shape() const { return record().shape; }
  Computation parent() const;
  bool is_root() const;
  SourcePosition position() const;
  // The earlier instruction that it is a copy of, or was built in place of,
  // which may since have been removed. None for what was read or made afresh.
  Instr made_from() const;

  int operand_count() const { return static_cast<int>(record().operand_count); }
  Instr operand(int64_t i) const;
  Operands operands() const;

  // A while calls its body, then its condition; a conditional its true branch
  // first. Only the start of an async chain has a callee.
  int callee_count() const { return record().callee_count; }
  Computation callee(int64_t i = 0) const;
  std::vector<Computation> callees() const;

  // Operand slots that read this. Being the root is not a use.
  int use_count() const { return static_cast<int>(record().use_count); }
  std::vector<Use> uses() const;     // By user, then slot.
  std::vector<Instr> users() const;  // Distinct, in order of creation.
  // Those of the latest uses, in a time that does not grow with their number.
  std::vector<Instr> latest_users(int most) const;
  Instr sole_user() const;  // None unless there is exactly one.

  bool has_control_edges() const {
    return (record().flags & internal::kHasControlEdges) != 0;
  }
  std::vector<Instr> control_predecessors() const;
  std::vector<Instr> control_successors() const;

  const Attributes& attributes() const { return *record().attributes; }
  const Metadata& metadata() const { return *record().metadata; }
  Sharding sharding() const { return record().sharding; }
  int tuple_index() const { return static_cast<int>(record().number); }
  int parameter_number() const { return static_cast<int>(record().number); }
  absl::Span<const int64_t> dimensions() const {
    return attributes().ints(Attr::kDimensions);
  }
  // Null unless this is a constant whose values are known.
  const Literal* literal() const {
    return is(Opcode::kConstant) ? attributes().literal() : nullptr;
  }
  // Holds syntax that we do not know: never merge, move or remove it.
  bool pinned() const { return (record().flags & internal::kPinned) != 0; }

 private:
  const internal::InstrRecord& record() const;

  const Module* module_ = nullptr;
  uint32_t index_ = internal::kNone;
};

struct Use {
  Instr user;
  int operand = 0;
};

// An instruction's operands as they are now, without copying them.
class Operands {
 public:
  class Iterator {
   public:
    using iterator_category = std::input_iterator_tag;
    using value_type = Instr;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Instr;

    Iterator(Instr user, int slot) : user_(user), slot_(slot) {}
    Instr operator*() const { return user_.operand(slot_); }
    Iterator& operator++() {
      ++slot_;
      return *this;
    }
    bool operator==(const Iterator& other) const {
      return slot_ == other.slot_;
    }

   private:
    Instr user_;
    int slot_;
  };

  explicit Operands(Instr user) : user_(user) {}
  Iterator begin() const { return {user_, 0}; }
  Iterator end() const { return {user_, user_.operand_count()}; }
  std::vector<Instr> ToVector() const;

 private:
  Instr user_;
};

class Computation {
 public:
  Computation() = default;
  Computation(const Module* module, ComputationId id)
      : module_(module), index_(static_cast<uint32_t>(id)) {}

  explicit operator bool() const { return module_ != nullptr; }
  friend bool operator==(Computation a, Computation b) {
    return a.index_ == b.index_;
  }
  friend bool operator<(Computation a, Computation b) {
    return a.index_ < b.index_;
  }
  template <typename H>
  friend H AbslHashValue(H state, Computation computation) {
    return H::combine(std::move(state), computation.index_);
  }

  ComputationId id() const { return ComputationId{index_}; }
  uint32_t index() const { return index_; }
  const Module& module() const { return *module_; }
  bool removed() const { return record().removed; }

  absl::string_view name() const;
  absl::string_view execution_thread() const;  // Empty for the main one.
  const FunctionAttributes& attributes() const;
  bool is_entry() const;
  bool is_fusion_body() const;
  Instr root() const;  // None until it is set.

  // One more than the highest parameter number. The verifier refuses gaps.
  int parameter_count() const {
    return static_cast<int>(record().parameters.size);
  }
  Instr parameter(int64_t number) const;
  std::vector<Instr> parameters() const;

  int instruction_count() const {
    return static_cast<int>(record().instruction_count);
  }
  // Operands and control predecessors come before their users. In a scheduled
  // module this is the schedule. Edits disturb the order as little as they can:
  // a new instruction lands just before its first user. Takes linear time, so
  // do not call it once an edit.
  std::vector<Instr> instructions() const;

  // One for each callee slot that names this, in order of creation.
  int caller_count() const { return static_cast<int>(record().caller_count); }
  std::vector<Instr> callers() const;

 private:
  const internal::ComputationRecord& record() const;

  const Module* module_ = nullptr;
  uint32_t index_ = internal::kNone;
};

class Module {
 public:
  explicit Module(absl::string_view name = "module");
  // A copy is a snapshot, and assigning it back rolls back: handles to what the
  // snapshot holds stay good.
  Module(const Module& other);
  Module& operator=(const Module& other);
  Module(Module&& other) noexcept;
  Module& operator=(Module&& other) noexcept;
  ~Module();

  absl::string_view name() const;
  bool is_scheduled() const;
  const ModuleConfig& config() const { return *config_; }
  ModuleConfig& mutable_config();

  Computation entry() const;  // None until it is set.
  // Callees before their callers, and otherwise in order of creation.
  std::vector<Computation> computations() const;
  int64_t instruction_count() const { return instruction_count_; }

  Instr Get(InstrId id) const { return {this, id}; }
  Computation Get(ComputationId id) const { return {this, id}; }
  // Every index() is below these, the removed ones' too.
  uint32_t instruction_limit() const {
    return static_cast<uint32_t>(instructions_.size());
  }
  uint32_t computation_limit() const {
    return static_cast<uint32_t>(computations_.size());
  }

  // In linear time. None if nothing has the name.
  Instr FindInstruction(absl::string_view name) const;
  Computation FindComputation(absl::string_view name) const;

 private:
  friend class Computation;
  friend class Editor;
  friend class Instr;
  struct Details;

  absl::string_view NameAt(uint32_t reference) const;
  void RepairOrder(uint32_t computation) const;

  std::vector<internal::InstrRecord> instructions_;
  std::vector<internal::Edge> edges_;
  std::vector<uint32_t> parameter_pool_;
  std::vector<const char*> name_chunks_;
  // Orders are repaired on first use after an edit, under a lock.
  mutable std::vector<internal::ComputationRecord> computations_;
  mutable std::vector<uint32_t> order_pool_;
  uint32_t entry_ = internal::kNone;
  int64_t instruction_count_ = 0;
  std::shared_ptr<ModuleConfig> config_;
  std::unique_ptr<Details> details_;
};

inline absl::string_view Module::NameAt(uint32_t reference) const {
  return internal::DecodeName(
      name_chunks_[reference >> internal::kNameChunkBits], reference);
}

inline const internal::InstrRecord& Instr::record() const {
  return module_->instructions_[index_];
}
inline absl::string_view Instr::name() const {
  return module_->NameAt(record().name);
}
inline Computation Instr::parent() const {
  return {module_, ComputationId{record().parent}};
}
inline bool Instr::is_root() const {
  return module_->computations_[record().parent].root == index_;
}
inline Instr Instr::operand(int64_t i) const {
  return {module_, InstrId{module_->edges_[record().first_edge + i].target}};
}
inline Operands Instr::operands() const { return Operands(*this); }
inline Computation Instr::callee(int64_t i) const {
  const internal::InstrRecord& self = record();
  return {
      module_,
      ComputationId{
          module_->edges_[self.first_edge + self.operand_count + i].target}};
}

inline const internal::ComputationRecord& Computation::record() const {
  return module_->computations_[index_];
}
inline absl::string_view Computation::name() const {
  return module_->NameAt(record().name);
}
inline bool Computation::is_entry() const { return module_->entry_ == index_; }
inline Instr Computation::root() const {
  const uint32_t root = record().root;
  return root == internal::kNone ? Instr() : Instr(module_, InstrId{root});
}
inline Instr Computation::parameter(int64_t number) const {
  const uint32_t index =
      module_->parameter_pool_[record().parameters.start + number];
  return index == internal::kNone ? Instr() : Instr(module_, InstrId{index});
}

}  // namespace hoist

#endif  // HOIST_HLO_MODULE_H_
