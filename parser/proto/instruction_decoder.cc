#include "hoist/parser/proto/instruction_decoder.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/metadata.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/parser/proto/annotation.pb.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/support/status_macros.h"

namespace hoist::wire {
namespace {

using Proto = HloInstructionProto;

// What is left of an instruction whose opcode says nothing to us.
HloInstructionProto WithoutCommonFields(HloInstructionProto proto) {
  proto.clear_name();
  proto.clear_opcode();
  proto.clear_shape();
  proto.clear_metadata();
  proto.clear_id();
  proto.clear_operand_ids();
  proto.clear_control_predecessor_ids();
  proto.clear_called_computation_ids();
  proto.clear_sharding();
  proto.clear_backend_config();
  proto.clear_backend_config_payload();
  proto.clear_frontend_attributes();
  proto.clear_parameter_replication();
  proto.clear_original_value();
  proto.clear_statistics_viz();
  return proto;
}

absl::Status KeepUnknown(const HloInstructionProto& proto, Opcode opcode,
                         Attributes& attributes) {
  std::optional<HloInstructionProto> rest;
  if (opcode == Opcode::kUnknown) {
    HOIST_REQUIRE(IsSpellable(proto.opcode()), "expected an opcode, found \"",
                  absl::CEscape(proto.opcode()), "\"");
    attributes.SetText(Attr::kUnknownOpcode, proto.opcode());
    rest = WithoutCommonFields(proto);
  } else {
    HOIST_RETURN_IF_ERROR(
        CopyUnknownFields(proto, HloInstructionProto::kMetadataFieldNumber,
                          [&] { return rest ? &*rest : &rest.emplace(); }));
  }
  // Even if empty: only a proto says how such an opcode's callees are passed.
  if (rest)
    attributes.SetText(Attr::kUnknownProtoFields, rest->SerializeAsString());
  return absl::OkStatus();
}

}  // namespace

bool IsSpellable(absl::string_view name) {
  const char* end = name.data() + name.size();
  return !name.empty() && name.size() <= kMaxNameLength / 2 &&
         text::IsNameStart(name[0]) && text::EndOfWord(name.data(), end) == end;
}

std::string Spellable(absl::string_view name) {
  std::string spelled(name.substr(0, kMaxNameLength / 2));
  for (char& c : spelled) {
    if (!text::IsNameChar(c)) c = '_';
  }
  const bool starts_well = !spelled.empty() && text::IsNameStart(spelled[0]);
  return absl::StrCat(starts_well ? "" : "_", spelled);
}

absl::Status InstructionDecoder::Take(absl::string_view bytes) {
  bytes_ = bytes;
  identity_.name = opcode_ = {};
  identity_.id = identity_.parameter_number = identity_.tuple_index = 0;
  identity_.operands.clear();
  identity_.predecessors.clear();
  identity_.callees.clear();
  attributes_.clear();
  parts_ = {};
  bool is_whole = true;
  bool repeats = false;
  FieldReader reader(bytes);
  for (Field field; reader.Next(field);) {
    const auto keep = [&](Field& part) {
      repeats |= part.tag != 0;
      part = field;
    };
    switch (field.tag) {
      case BytesTag(Proto::kNameFieldNumber):
        identity_.name = field.bytes;
        break;
      case BytesTag(Proto::kOpcodeFieldNumber):
        opcode_ = field.bytes;
        break;
      case IntTag(Proto::kIdFieldNumber):
        identity_.id = field.value;
        break;
      case IntTag(Proto::kParameterNumberFieldNumber):
        identity_.parameter_number = field.value;
        break;
      case IntTag(Proto::kTupleIndexFieldNumber):
        identity_.tuple_index = field.value;
        break;
      case IntTag(Proto::kOperandIdsFieldNumber):
      case BytesTag(Proto::kOperandIdsFieldNumber):
        is_whole &= AppendInts(field, identity_.operands);
        break;
      case IntTag(Proto::kControlPredecessorIdsFieldNumber):
      case BytesTag(Proto::kControlPredecessorIdsFieldNumber):
        is_whole &= AppendInts(field, identity_.predecessors);
        break;
      case IntTag(Proto::kCalledComputationIdsFieldNumber):
      case BytesTag(Proto::kCalledComputationIdsFieldNumber):
        is_whole &= AppendInts(field, identity_.callees);
        break;
      case BytesTag(Proto::kShapeFieldNumber):
        keep(parts_.shape);
        break;
      case BytesTag(Proto::kMetadataFieldNumber):
        keep(parts_.metadata);
        break;
      case BytesTag(Proto::kShardingFieldNumber):
        keep(parts_.sharding);
        break;
      case BytesTag(Proto::kOriginalValueFieldNumber):
        keep(parts_.origin);
        break;
      case BytesTag(Proto::kStatisticsVizFieldNumber):
        keep(parts_.statistics);
        break;
      // XLA writes it even when it is empty.
      case BytesTag(Proto::kFrontendAttributesFieldNumber):
        if (field.bytes.empty()) break;
        [[fallthrough]];
      default:
        attributes_.push_back(field.whole);
    }
  }
  if (!reader.ok() || !is_whole) return Damaged();
  if (!repeats) return absl::OkStatus();
  // A message may come in pieces, which protobuf merges.
  if (!Parse(bytes, proto_)) return Damaged();
  return Take(rewritten_.emplace_back(proto_.SerializeAsString()));
}

bool InstructionDecoder::IsAllKnown(absl::string_view fields) {
  if (!MayHaveUnknownFields(fields, Proto::descriptor())) return true;
  ++decoder_.unknown_count;
  return false;
}

absl::StatusOr<InstructionDecoder::Operation>
InstructionDecoder::DecodeOperation(absl::Span<const Instr> operands) {
  const Opcode opcode = OpcodeNamed(opcode_).value_or(Opcode::kUnknown);
  proto_.Clear();
  for (const absl::string_view field : attributes_) {
    IsAllKnown(field);
    if (!Merge(field, proto_)) return Damaged();
  }
  HOIST_ASSIGN_OR_RETURN(const Attributes attributes,
                         DecodeAttributes(proto_, opcode, operands, decoder_));
  return Operation{opcode, editor_.Intern(attributes)};
}

absl::StatusOr<InstructionDecoder::Operation> InstructionDecoder::OperationOf(
    absl::Span<const Instr> operands) {
  size_t size = sizeof(ElementType) + sizeof(size_t) + opcode_.size();
  for (const absl::string_view field : attributes_) size += field.size();
  if (size > kLongestRemembered) return DecodeOperation(operands);
  // A comparison's default depends on this type.
  const ElementType type = opcode_ == "compare" && !operands.empty()
                               ? operands[0].shape().type()
                               : ElementType::kInvalid;
  const size_t opcode_size = opcode_.size();
  char* end = key_.data();
  const auto add = [&](const void* bytes, size_t count) {
    end = std::copy_n(static_cast<const char*>(bytes), count, end);
  };
  add(&type, sizeof(type));
  add(&opcode_size, sizeof(opcode_size));
  add(opcode_.data(), opcode_size);
  for (const absl::string_view field : attributes_)
    add(field.data(), field.size());
  const absl::string_view key(key_.data(), size);
  if (const Operation* known = operations_.Find(key)) return *known;
  const int64_t unknown_count = decoder_.unknown_count;
  HOIST_ASSIGN_OR_RETURN(const Operation operation, DecodeOperation(operands));
  // How those sizes are grouped depends on the operands' shapes.
  if (decoder_.unknown_count == unknown_count &&
      !operation.attributes->has(Attr::kPermuteSliceSizes))
    operations_.InsertCopy(key, operation);
  return operation;
}

absl::StatusOr<const Metadata*> InstructionDecoder::MetadataOf(Shape shape) {
  const absl::string_view bytes = parts_.metadata.bytes;
  const bool is_all = parts_.origin.tag == 0 && parts_.statistics.bytes.empty();
  if (is_all && bytes.empty()) return nullptr;
  if (const auto* known = is_all ? metadata_.Find(bytes) : nullptr)
    return *known;
  HOIST_RETURN_IF_ERROR(DecodeMetadataFields(bytes, decoder_, fields_, rest_));
  std::string origin;
  std::string statistics;
  if (!is_all) {
    IsAllKnown(parts_.origin.whole);
    IsAllKnown(parts_.statistics.whole);
    if (!Parse(parts_.origin.whole, proto_) ||
        !Merge(parts_.statistics.whole, proto_))
      return Damaged();
    if (proto_.has_original_value()) {
      HOIST_ASSIGN_OR_RETURN(origin,
                             DecodeOrigin(proto_.original_value(), shape));
    }
    HOIST_ASSIGN_OR_RETURN(statistics,
                           DecodeStatistics(proto_.statistics_viz()));
  }
  const Metadata* metadata =
      editor_.Intern(Metadata{fields_, origin, statistics, rest_});
  if (is_all) metadata_.Insert(bytes, metadata);
  return metadata;
}

absl::StatusOr<Sharding> InstructionDecoder::ShardingOf() {
  const absl::string_view field = parts_.sharding.whole;
  if (field.empty()) return Sharding();
  if (const Sharding* known = shardings_.Find(field)) return *known;
  if (!Parse(field, proto_)) return Damaged();
  HOIST_ASSIGN_OR_RETURN(const Sharding sharding,
                         DecodeSharding(proto_.sharding(), decoder_));
  if (IsAllKnown(field)) shardings_.Insert(field, sharding);
  return sharding;
}

absl::Status InstructionDecoder::Describe(InstrSpec& spec) {
  const int64_t unknown_count = decoder_.unknown_count;
  HOIST_ASSIGN_OR_RETURN(spec.shape, DecodeShape(parts_.shape.bytes, decoder_));
  HOIST_ASSIGN_OR_RETURN(const Operation operation, OperationOf(spec.operands));
  spec.opcode = operation.opcode;
  spec.attributes = operation.attributes;
  if (const Literal* literal = spec.attributes->literal();
      literal != nullptr && spec.opcode == Opcode::kConstant) {
    HOIST_REQUIRE(SameIgnoringLayout(literal->shape(), spec.shape),
                  "expected a value of ", spec.shape, ", found ",
                  literal->shape());
  }
  HOIST_ASSIGN_OR_RETURN(spec.metadata, MetadataOf(spec.shape));
  HOIST_ASSIGN_OR_RETURN(spec.sharding, ShardingOf());
  if (spec.opcode != Opcode::kUnknown &&
      decoder_.unknown_count == unknown_count)
    return absl::OkStatus();
  if (!Parse(bytes_, proto_)) return Damaged();
  Attributes attributes = *spec.attributes;
  HOIST_RETURN_IF_ERROR(KeepUnknown(proto_, spec.opcode, attributes));
  spec.attributes = editor_.Intern(attributes);
  return absl::OkStatus();
}

}  // namespace hoist::wire
