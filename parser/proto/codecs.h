// Internal: each kind of value, from its proto and back. Decoding checks what
// the text parser would, so that whatever is read can be printed.

#ifndef HOIST_CODECS_H_
#define HOIST_CODECS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/metadata.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace hoist {
class FrontendAttributesProto;
class HloInstructionProto;
class HloModuleProto;
class LiteralProto;
class OpMetadataProto;
class OpShardingProto;
class PayloadProto;
class ShapeProto;
}  // namespace hoist

namespace hoist::wire {

using google::protobuf::Message;

template <typename Repeated>
std::vector<int64_t> ToInts(const Repeated& field) {
  return {field.begin(), field.end()};
}
template <typename Range, typename Repeated>
void Append(const Range& values, Repeated* field) {
  field->Add(values.begin(), values.end());
}

// What one module's decoders share.
struct Decoder {
  std::vector<absl::string_view> payloads;
  absl::flat_hash_set<Shape> good_shapes;
  absl::flat_hash_map<std::string, Sharding> shardings;  // By their text.
};

// unknown_fields.cc. Copies the fields that the schema lacks, at any depth but
// for those below field `skipped`, to the same places in `to()`. Fails on one
// inside a repeated field, since passes may renumber those.
absl::Status CopyUnknownFields(const Message& from, int skipped,
                               absl::FunctionRef<Message*()> to);
bool HasUnknownFields(const Message& message);

// shape_codec.cc
absl::StatusOr<Shape> DecodeShape(const ShapeProto& proto, Decoder& decoder);
void EncodeShape(Shape shape, ShapeProto* proto);
absl::StatusOr<Literal> DecodeLiteral(const LiteralProto& proto,
                                      Decoder& decoder);
// Elements go in the order that `shape`'s layout gives.
void EncodeLiteral(const Literal& literal, Shape shape, LiteralProto* proto);

// metadata_codec.cc. The strings are those of Metadata.
absl::StatusOr<std::string> DecodeMetadataFields(const OpMetadataProto& proto,
                                                 const Decoder& decoder);
absl::Status EncodeMetadataFields(absl::string_view fields,
                                  OpMetadataProto* proto);
absl::StatusOr<const Metadata*> DecodeMetadata(const HloInstructionProto& proto,
                                               Shape shape,
                                               const Decoder& decoder,
                                               Editor& editor);
absl::Status EncodeMetadata(const Metadata& metadata,
                            HloInstructionProto* proto);
absl::StatusOr<absl::string_view> DecodePayload(const PayloadProto& proto,
                                                const Decoder& decoder);
FrontendAttributes DecodeFrontend(const FrontendAttributesProto& proto);
void EncodeFrontend(const FrontendAttributes& attributes,
                    FrontendAttributesProto* proto);
// The shortest text that reads back as the same number.
std::string RealText(double value);

// sharding_codec.cc
absl::StatusOr<Sharding> DecodeSharding(const OpShardingProto& proto,
                                        Decoder& decoder);
absl::Status EncodeSharding(Sharding sharding, OpShardingProto* proto);
absl::Status DecodeReplicaGroups(const HloInstructionProto& proto,
                                 Attributes& attributes);
absl::Status EncodeReplicaGroups(const Attributes& attributes,
                                 HloInstructionProto* proto);

// attribute_codec.cc
absl::StatusOr<Attributes> DecodeAttributes(const HloInstructionProto& proto,
                                            Opcode opcode,
                                            absl::Span<const Instr> operands,
                                            Decoder& decoder);
absl::Status EncodeAttributes(Instr instr, HloInstructionProto* proto);

// structure_codec.cc: the attributes that take more than one field.
absl::Status DecodeStructured(Attr key, const HloInstructionProto& proto,
                              absl::Span<const Instr> operands,
                              Decoder& decoder, Attributes& out);
absl::Status EncodeStructured(Attr key, Instr instr,
                              HloInstructionProto* proto);

// module_reader.cc and module_writer.cc. Both tell each instruction's wire id.
using IdVisitor = absl::FunctionRef<void(Instr, int64_t)>;
absl::StatusOr<Module> DecodeModule(const HloModuleProto& proto,
                                    IdVisitor visit);
absl::Status EncodeModule(const Module& module, bool metadata,
                          HloModuleProto* proto, IdVisitor visit);

}  // namespace hoist::wire

#endif  // HOIST_CODECS_H_
