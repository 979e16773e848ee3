// Builds a module from an HloModuleProto.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "google/protobuf/arena.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/parser/proto/codecs.h"
#include "hoist/parser/proto/instruction.pb.h"
#include "hoist/parser/proto/instruction_decoder.h"
#include "hoist/parser/proto/module.pb.h"
#include "hoist/parser/proto/wire_fields.h"
#include "hoist/parser/text/text_map.h"
#include "hoist/support/status_macros.h"

namespace hoist::wire {
namespace {

// Newer XLA keeps a computation's id in the high half of an instruction's, and
// refers to an instruction by either the whole or the low half.
constexpr int64_t kLocalIdMask = 0xffffffff;

absl::Status About(absl::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  return internal::Refusal({Spellable(name), ": ", status.message()});
}

// An HloComputationProto, with its instructions unread.
struct ComputationParts {
  absl::string_view name;
  absl::string_view thread;
  int64_t id = 0;
  int64_t root_id = 0;
  std::vector<absl::string_view> instructions;
  std::string unknown_fields;
};

std::optional<ComputationParts> PartsOf(absl::string_view bytes) {
  using Proto = HloComputationProto;
  ComputationParts parts;
  FieldReader reader(bytes);
  for (Field field; reader.Next(field);) {
    switch (field.tag) {
      case BytesTag(Proto::kInstructionsFieldNumber):
        parts.instructions.push_back(field.bytes);
        break;
      case BytesTag(Proto::kNameFieldNumber):
        parts.name = field.bytes;
        break;
      case BytesTag(Proto::kExecutionThreadFieldNumber):
        parts.thread = field.bytes;
        break;
      case IntTag(Proto::kIdFieldNumber):
        parts.id = field.value;
        break;
      case IntTag(Proto::kRootIdFieldNumber):
        parts.root_id = field.value;
        break;
      // The instructions say these again.
      case BytesTag(Proto::kProgramShapeFieldNumber):
      case IntTag(Proto::kIsFusionComputationFieldNumber):
        break;
      default:
        FieldWriter(parts.unknown_fields).Whole(field.whole);
    }
  }
  if (!reader.ok()) return std::nullopt;
  return parts;
}

class ModuleReader {
 public:
  ModuleReader(Module& module, IdVisitor visit)
      : module_(module),
        editor_(module),
        visit_(visit),
        instruction_(module, decoder_) {}

  absl::Status Read(absl::string_view bytes);

 private:
  absl::Status ReadComputation(const ComputationParts& parts);
  absl::Status ReadInstruction(absl::string_view bytes, Computation parent);
  absl::Status ReadSchedule(int64_t id, Computation computation);
  // Sets the spec's name, made spellable and told from those before.
  void Name(absl::string_view name, InstrSpec& spec);
  Instr Find(int64_t id) const;  // None if there is none so far.
  absl::Status Find(absl::Span<const int64_t> ids,
                    std::vector<Instr>& found) const;

  Module& module_;
  Editor editor_;
  IdVisitor visit_;
  google::protobuf::Arena arena_;
  // Without its computations and its signature.
  HloModuleProto& proto_ = *HloModuleProto::default_instance().New(&arena_);
  Decoder decoder_;
  InstructionDecoder instruction_;
  absl::flat_hash_map<int64_t, Computation> computations_;
  absl::flat_hash_map<int64_t, const HloScheduleProto::InstructionSequence*>
      sequences_;

  // Of the computation being read. An instruction's id is mostly its place, and
  // otherwise it is among the strays.
  std::vector<Instr> by_place_;
  absl::flat_hash_map<int64_t, Instr> strays_;
  text::TextMap<bool> names_;

  // Kept for their room.
  std::vector<Instr> operands_;
  std::vector<Instr> predecessors_;
  std::vector<Computation> callees_;
  std::deque<std::string> spelled_;
};

absl::Status ModuleReader::Read(absl::string_view bytes) {
  const std::optional<Separated> module =
      Separate(bytes, HloModuleProto::kComputationsFieldNumber);
  if (!module) return Damaged();
  HOIST_RETURN_IF_ERROR(
      DecodeHeader(module->rest(), proto_, decoder_, module_.mutable_config()));
  for (const auto& entry : proto_.schedule().sequences())
    sequences_[entry.key()] = &entry.value();

  std::vector<ComputationParts> computations;
  size_t count = 0;
  for (const absl::string_view computation : module->chosen) {
    std::optional<ComputationParts> parts = PartsOf(computation);
    if (!parts) return Damaged();
    InstrSpec named;
    Name(parts->name, named);
    const Computation added =
        editor_.AddComputation(named.name, named.exact_name);
    if (!named.exact_name) names_.Insert(added.name(), true);
    HOIST_REQUIRE(computations_.emplace(parts->id, added).second,
                  "two computations have the id ", parts->id);
    count += parts->instructions.size();
    computations.push_back(*std::move(parts));
  }
  const auto entry = computations_.find(proto_.entry_computation_id());
  HOIST_REQUIRE(entry != computations_.end(),
                "no computation has the entry's id, ",
                int64_t{proto_.entry_computation_id()});
  editor_.SetEntry(entry->second);
  editor_.Reserve(count, count * 3 / 2);
  for (const ComputationParts& parts : computations)
    HOIST_RETURN_IF_ERROR(About(parts.name, ReadComputation(parts)));
  return absl::OkStatus();
}

absl::Status ModuleReader::ReadComputation(const ComputationParts& parts) {
  const Computation computation = computations_[parts.id];
  HOIST_REQUIRE(parts.thread.size() <= kMaxNameLength,
                "its thread's name is longer than the limit of ",
                kMaxNameLength);
  editor_.SetExecutionThread(computation, parts.thread);
  by_place_.assign(parts.instructions.size(), Instr());
  strays_.clear();
  names_.Clear(parts.instructions.size());
  for (const absl::string_view instruction : parts.instructions) {
    const absl::Status status = ReadInstruction(instruction, computation);
    if (!status.ok()) return About(instruction_.identity().name, status);
  }
  HOIST_RETURN_IF_ERROR(Find({parts.root_id}, operands_));
  editor_.SetRoot(operands_[0]);
  for (int i = 0; i < computation.parameter_count(); ++i) {
    HOIST_REQUIRE(computation.parameter(i), "expected parameters 0 to ",
                  computation.parameter_count() - 1, ", found no parameter ",
                  i);
  }
  if (!parts.unknown_fields.empty())
    editor_.SetAttributes(computation,
                          {.unknown_proto_fields = parts.unknown_fields});
  return ReadSchedule(parts.id, computation);
}

void ModuleReader::Name(absl::string_view name, InstrSpec& spec) {
  spec.name = IsSpellable(name)
                  ? name
                  : absl::string_view(spelled_.emplace_back(Spellable(name)));
  spec.exact_name = names_.Insert(spec.name, true);
}

absl::Status ModuleReader::ReadInstruction(absl::string_view bytes,
                                           Computation parent) {
  HOIST_RETURN_IF_ERROR(instruction_.Take(bytes));
  const Identity& own = instruction_.identity();
  HOIST_RETURN_IF_ERROR(Find(own.operands, operands_));
  HOIST_RETURN_IF_ERROR(Find(own.predecessors, predecessors_));
  InstrSpec spec = {.operands = operands_};
  HOIST_RETURN_IF_ERROR(instruction_.Describe(spec));
  const Opcode opcode = spec.opcode;
  const int arity = InfoOf(opcode).arity;
  HOIST_REQUIRE(arity == kVariadic || arity == operands_.size(), "expected ",
                arity, " operands, found ", operands_.size());

  callees_.clear();
  for (const int64_t id : own.callees) {
    const auto callee = computations_.find(id);
    HOIST_REQUIRE(callee != computations_.end(), "no computation has the id ",
                  id);
    callees_.push_back(callee->second);
  }
  // In older protos each step of an async chain repeats what its start calls.
  if (opcode == Opcode::kAsyncUpdate || opcode == Opcode::kAsyncDone)
    callees_.clear();
  HOIST_RETURN_IF_ERROR(internal::RequireCalleeCount(opcode, callees_.size()));
  spec.callees = callees_;

  int64_t number = opcode == Opcode::kGetTupleElement ? own.tuple_index : 0;
  int64_t limit = kMaxTupleLeaves;
  if (opcode == Opcode::kParameter) {
    number = own.parameter_number;
    limit = std::min<int64_t>(kMaxParameters, std::ssize(by_place_));
  }
  HOIST_REQUIRE(number >= 0 && number < limit, "expected a number below ",
                limit, ", found ", number);
  HOIST_REQUIRE(opcode != Opcode::kParameter ||
                    number >= parent.parameter_count() ||
                    !parent.parameter(number),
                "expected one parameter numbered ", number, ", found two");
  spec.number = static_cast<int>(number);

  Name(own.name, spec);
  spec.name_is_as_read = true;
  const Instr instr = editor_.Add(parent, spec);
  if (!spec.exact_name) names_.Insert(instr.name(), true);
  for (const Instr before : predecessors_)
    editor_.AddControlEdge(before, instr);
  const int64_t local_id = own.id & kLocalIdMask;
  Instr& slot =
      local_id < by_place_.size() ? by_place_[local_id] : strays_[local_id];
  HOIST_REQUIRE(!slot, "two instructions have the id ", own.id);
  slot = instr;
  visit_(instr, own.id);
  return absl::OkStatus();
}

absl::Status ModuleReader::ReadSchedule(int64_t id, Computation computation) {
  const auto found = sequences_.find(id);
  if (found == sequences_.end()) return absl::OkStatus();
  std::vector<Instr> order;
  HOIST_RETURN_IF_ERROR(Find(found->second->instruction_ids(), order));
  HOIST_REQUIRE(order.size() == computation.instruction_count(),
                "expected a schedule of ", computation.instruction_count(),
                " instructions, found ", order.size());
  // Its instructions are the last that were added.
  const size_t first = module_.instruction_limit() - order.size();
  std::vector<uint8_t> placed(order.size());
  for (const Instr instr : order) {
    const auto require = [&](Instr input) {
      HOIST_REQUIRE(placed[input.index() - first] != 0, "the schedule has ",
                    instr.name(), " before ", input.name(), ", which it needs");
      return absl::OkStatus();
    };
    for (const Instr input : instr.operands())
      HOIST_RETURN_IF_ERROR(require(input));
    for (const Instr input : instr.control_predecessors())
      HOIST_RETURN_IF_ERROR(require(input));
    HOIST_REQUIRE(std::exchange(placed[instr.index() - first], 1) == 0,
                  "the schedule has ", instr.name(), " twice");
  }
  editor_.SetOrder(computation, order);
  return absl::OkStatus();
}

Instr ModuleReader::Find(int64_t id) const {
  const int64_t local_id = id & kLocalIdMask;
  if (local_id < by_place_.size()) return by_place_[local_id];
  const auto stray = strays_.find(local_id);
  return stray != strays_.end() ? stray->second : Instr();
}

absl::Status ModuleReader::Find(absl::Span<const int64_t> ids,
                                std::vector<Instr>& found) const {
  found.clear();
  for (const int64_t id : ids) {
    HOIST_REQUIRE(found.emplace_back(Find(id)),
                  "no earlier instruction of the computation has the id ", id);
  }
  return absl::OkStatus();
}

}  // namespace

bool LooksLikeModule(absl::string_view bytes) {
  bool has_instructions = false;
  FieldReader reader(bytes);
  for (Field field; reader.Next(field);) {
    if (has_instructions ||
        field.tag != BytesTag(HloModuleProto::kComputationsFieldNumber))
      continue;
    FieldReader computation(field.bytes);
    for (Field inner; !has_instructions && computation.Next(inner);) {
      has_instructions =
          inner.tag == BytesTag(HloComputationProto::kInstructionsFieldNumber);
    }
  }
  return reader.ok() && has_instructions;
}

absl::StatusOr<Module> DecodeModule(absl::string_view bytes, IdVisitor visit) {
  Module module;
  HOIST_RETURN_IF_ERROR(ModuleReader(module, visit).Read(bytes));
  CompleteReading(module);
  return module;
}

}  // namespace hoist::wire
