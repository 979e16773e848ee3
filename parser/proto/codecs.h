// Internal: each kind of value, from its proto and back. Decoding checks what
// the text parser would, so that whatever is read can be printed.

#ifndef HOIST_PARSER_PROTO_CODECS_H_
#define HOIST_PARSER_PROTO_CODECS_H_

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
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
#include "hoist/parser/text/text_map.h"

namespace google::protobuf {
class Descriptor;
class Message;
}  // namespace google::protobuf

namespace hoist {
struct ModuleConfig;
class FrontendAttributesProto;
class HloInstructionProto;
class HloModuleProto;
class LiteralProto;
class OpShardingProto;
class OriginalValueProto;
class PayloadProto;
class ShapeProto;
class StatisticsVizProto;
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

// The binary parser's own limit, which is above kMaxTupleDepth.
inline constexpr int kMaxMessageDepth = 100;

inline constexpr size_t kMaxProtoBytes = std::numeric_limits<int32_t>::max();
inline constexpr absl::string_view kTooLarge =
    "the module is larger than the 2 GiB that a proto can hold";
// Longer attributes are constants, which seldom come again.
inline constexpr size_t kLongestRemembered = 4096;

// What one module's decoders share.
struct Decoder {
  std::vector<absl::string_view> payloads;
  // Grows with each shape that has a field which the schema lacks.
  int64_t unknown_count = 0;
  text::TextMap<Shape> shapes;                           // By their bytes.
  absl::flat_hash_map<std::string, Sharding> shardings;  // By their text.
};

// unknown_fields.cc. Copies the fields that the schema lacks, at any depth but
// for those below field `skipped`, to the same places in `to()`. Fails on one
// inside a repeated field, since passes may renumber those.
absl::Status CopyUnknownFields(const Message& from, int skipped,
                               absl::FunctionRef<Message*()> to);
bool HasUnknownFields(const Message& message);
// Far quicker, and true of whatever the above is true of.
bool MayHaveUnknownFields(absl::string_view message,
                          const google::protobuf::Descriptor* type);

// shape_codec.cc
absl::StatusOr<Shape> DecodeShape(absl::string_view bytes, Decoder& decoder);
absl::StatusOr<Shape> DecodeShape(const ShapeProto& proto, Decoder& decoder);
void EncodeShape(Shape shape, ShapeProto* proto);
absl::StatusOr<Literal> DecodeLiteral(const LiteralProto& proto,
                                      Decoder& decoder);
// Elements go in the order that `shape`'s layout gives.
void EncodeLiteral(const Literal& literal, Shape shape, LiteralProto* proto);

// metadata_codec.cc. The strings are those of Metadata.
// From a serialized OpMetadata; `rest` gets what has no text form.
absl::Status DecodeMetadataFields(absl::string_view bytes,
                                  const Decoder& decoder, std::string& fields,
                                  std::string& rest);
absl::Status EncodeMetadataFields(absl::string_view fields, std::string& bytes);
absl::StatusOr<std::string> DecodeOrigin(const OriginalValueProto& proto,
                                         Shape shape);
absl::StatusOr<std::string> DecodeStatistics(const StatisticsVizProto& proto);
// Appends fields of an instruction.
absl::Status EncodeMetadata(const Metadata& metadata, std::string& bytes);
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

// header_decoder.cc, on an HloModuleProto without its computations. `proto`
// gets all but the signature, and must outlive the decoder.
absl::Status DecodeHeader(absl::string_view bytes, HloModuleProto& proto,
                          Decoder& decoder, ModuleConfig& config);

// module_reader.cc and module_writer.cc, on a serialized HloModuleProto. Both
// tell each instruction's wire id.
using IdVisitor = absl::FunctionRef<void(Instr, int64_t)>;
// Whether there are instructions where an HloModuleProto has them.
bool LooksLikeModule(absl::string_view bytes);
absl::StatusOr<Module> DecodeModule(absl::string_view bytes, IdVisitor visit);
// Appends to `bytes`, and also tells each instruction's name.
absl::Status EncodeModule(
    const Module& module, bool metadata, std::string& bytes,
    absl::FunctionRef<void(Instr, int64_t, absl::string_view)> visit);

}  // namespace hoist::wire

#endif  // HOIST_PARSER_PROTO_CODECS_H_
