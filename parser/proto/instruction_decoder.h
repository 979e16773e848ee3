// Internal: reads serialized HloInstructionProtos, decoding each distinct part
// once.

#ifndef HOIST_PARSER_PROTO_INSTRUCTION_DECODER_H_
#define HOIST_PARSER_PROTO_INSTRUCTION_DECODER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/proto/codecs.h"
#include "hoist/parser/proto/instruction.pb.h"
#include "hoist/parser/proto/wire_fields.h"
#include "hoist/parser/text/text_map.h"

namespace hoist::wire {

// Whether text can hold it as a name.
bool IsSpellable(absl::string_view name);
// The nearest name that it can hold.
std::string Spellable(absl::string_view name);

// What makes an instruction this one, and ties it to others.
struct Identity {
  absl::string_view name;
  int64_t id = 0;
  int64_t parameter_number = 0;
  int64_t tuple_index = 0;
  std::vector<int64_t> operands;
  std::vector<int64_t> predecessors;
  std::vector<int64_t> callees;
};

class InstructionDecoder {
 public:
  InstructionDecoder(Module& module, Decoder& decoder)
      : editor_(module), decoder_(decoder) {}

  // Starts on an instruction, whose bytes must outlive this.
  absl::Status Take(absl::string_view bytes);
  const Identity& identity() const { return identity_; }
  // Sets the opcode, shape, attributes, metadata and sharding of a spec that
  // has its operands.
  absl::Status Describe(InstrSpec& spec);

 private:
  struct Operation {
    Opcode opcode = Opcode::kUnknown;
    const Attributes* attributes = nullptr;
  };
  // The fields that are messages, and have a table to themselves.
  struct Parts {
    Field shape;
    Field metadata;
    Field sharding;
    Field origin;
    Field statistics;
  };

  absl::StatusOr<Operation> OperationOf(absl::Span<const Instr> operands);
  absl::StatusOr<Operation> DecodeOperation(absl::Span<const Instr> operands);
  absl::StatusOr<const Metadata*> MetadataOf(Shape shape);
  absl::StatusOr<Sharding> ShardingOf();
  // False if it has fields that the schema lacks, which are then counted.
  bool IsAllKnown(absl::string_view fields);

  Editor editor_;
  Decoder& decoder_;

  absl::string_view bytes_;
  Identity identity_;
  Parts parts_;
  absl::string_view opcode_;
  // All other fields.
  std::vector<absl::string_view> attributes_;

  // By their bytes, unless those have fields that the schema lacks.
  text::TextMap<Operation> operations_;
  text::TextMap<const Metadata*> metadata_;
  text::TextMap<Sharding> shardings_;

  // Kept for their room.
  HloInstructionProto proto_;
  std::string key_ = std::string(kLongestRemembered, 0);
  std::string fields_;
  std::string rest_;
  std::deque<std::string> rewritten_;
};

}  // namespace hoist::wire

#endif  // HOIST_PARSER_PROTO_INSTRUCTION_DECODER_H_
