// Metadata, origins, statistics and frontend attributes: text in the IR.

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/metadata.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/parser/proto/annotation.pb.h"
#include "hoist/parser/proto/codecs.h"
#include "hoist/parser/proto/instruction.pb.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/fields.h"
#include "hoist/support/status_macros.h"

namespace hoist::wire {
namespace {

using google::protobuf::FieldDescriptor;

// The OpMetadata fields that are one string or number in text, in its order.
constexpr int kTextFields[] = {1, 2, 3, 4, 17, 18, 19, 12, 15, 16};
constexpr absl::string_view kSyntheticCall = "[synthetic_call]";

absl::Status EncodeInts(absl::string_view list,
                        absl::FunctionRef<void(int64_t)> add) {
  HOIST_ASSIGN_OR_RETURN(const auto items, text::SplitList(list));
  for (const absl::string_view item : items) {
    int64_t value = 0;
    HOIST_REQUIRE(absl::SimpleAtoi(item, &value), "expected a number, found ",
                  item);
    add(value);
  }
  return absl::OkStatus();
}

absl::Status EncodeField(const text::Field& field, OpMetadataProto* proto) {
  if (field.key == "profile_type") {
    return EncodeInts(field.value, [&](int64_t type) {
      proto->add_profile_type(static_cast<ProfileTypeProto>(type));
    });
  }
  const FieldDescriptor* place =
      OpMetadataProto::descriptor()->FindFieldByName(std::string(field.key));
  int32_t number = 0;
  if (place != nullptr && place->type() == FieldDescriptor::TYPE_INT32 &&
      absl::SimpleAtoi(field.value, &number)) {
    proto->GetReflection()->SetInt32(proto, place, number);
    return absl::OkStatus();
  }
  const bool payload = field.key == "metadata_payload";
  HOIST_REQUIRE(payload || (place != nullptr &&
                            place->type() == FieldDescriptor::TYPE_BYTES),
                "the metadata field ", field.key, " has no place in a proto");
  HOIST_ASSIGN_OR_RETURN(std::string value, text::Unquote(field.value));
  if (payload) {
    proto->mutable_metadata_payload()->set_value(std::move(value));
  } else {
    proto->GetReflection()->SetString(proto, place, std::move(value));
  }
  return absl::OkStatus();
}

// Elements come in the order of the shape's leaves, but some may be absent.
void AppendOrigin(const OriginalValueProto& proto, Shape shape,
                  ShapeIndex& index, int& next, std::string& out) {
  const bool here = next < proto.elements_size() &&
                    ToInts(proto.elements(next).shape_index()) == index;
  if (shape.is_tuple() &&
      !(here && proto.elements(next).has_original_array())) {
    next += here ? 1 : 0;
    out += '(';
    for (int i = 0; i < shape.tuple_size(); ++i) {
      if (i > 0) out += ", ";
      index.push_back(i);
      AppendOrigin(proto, shape.element(i), index, next, out);
      index.pop_back();
    }
    out += ')';
    return;
  }
  out += '{';
  if (here && proto.elements(next++).has_original_array()) {
    const OriginalArrayProto& array = proto.elements(next - 1).original_array();
    text::AppendQuoted(array.instruction_name(), out);
    if (!array.shape_index().empty()) {
      absl::StrAppend(&out, " {", absl::StrJoin(array.shape_index(), ","), "}");
    }
  }
  out += '}';
}

absl::StatusOr<std::string> DecodeOrigin(const OriginalValueProto& proto,
                                         Shape shape) {
  if (proto.is_synthetic_call()) return absl::StrCat("{", kSyntheticCall, "}");
  std::string out = "{";
  ShapeIndex index;
  int next = 0;
  AppendOrigin(proto, shape, index, next, out);
  HOIST_REQUIRE(next == proto.elements_size(),
                "expected an original value with the structure of ", shape);
  return out + "}";
}

absl::Status EncodeOrigin(absl::string_view tree, ShapeIndex& index,
                          OriginalValueProto* proto) {
  if (tree.empty()) return absl::OkStatus();
  if (tree == kSyntheticCall) {
    proto->set_is_synthetic_call(true);
    return absl::OkStatus();
  }
  if (tree.front() == '(') {
    HOIST_ASSIGN_OR_RETURN(const auto parts, text::SplitList(tree));
    for (size_t i = 0; i < parts.size(); ++i) {
      index.push_back(static_cast<int64_t>(i));
      HOIST_RETURN_IF_ERROR(EncodeOrigin(parts[i], index, proto));
      index.pop_back();
    }
    return absl::OkStatus();
  }
  HOIST_REQUIRE(tree.front() == '{', "the origin ", tree,
                " has no place in a proto");
  OriginalValueElementProto* element = proto->add_elements();
  Append(index, element->mutable_shape_index());
  const size_t quote = tree.rfind('"');
  if (quote == absl::string_view::npos) return absl::OkStatus();
  OriginalArrayProto* array = element->mutable_original_array();
  HOIST_ASSIGN_OR_RETURN(*array->mutable_instruction_name(),
                         text::Unquote(tree.substr(1, quote)));
  const absl::string_view path = absl::StripAsciiWhitespace(
      tree.substr(quote + 1, tree.size() - quote - 2));
  if (path.empty()) return absl::OkStatus();
  return EncodeInts(path, [&](int64_t i) { array->add_shape_index(i); });
}

absl::StatusOr<std::string> DecodeStatistics(const StatisticsVizProto& proto) {
  if (proto.statistics().empty()) return "";
  std::string out =
      absl::StrCat("{visualizing_index=", proto.stat_index_to_visualize());
  for (const StatisticProto& statistic : proto.statistics()) {
    const std::string& name = statistic.stat_name();
    HOIST_REQUIRE(!name.empty() && text::IsNameStart(name[0]) &&
                      std::all_of(name.begin(), name.end(), text::IsNameChar),
                  "expected a statistic's name to be a word, found \"",
                  absl::CEscape(name), "\"");
    absl::StrAppend(&out, ",", name, "=", RealText(statistic.stat_val()));
  }
  return out + "}";
}

absl::Status EncodeStatistics(absl::string_view statistics,
                              StatisticsVizProto* proto) {
  HOIST_ASSIGN_OR_RETURN(const auto fields, text::SplitFields(statistics));
  for (const auto& [key, text] : fields) {
    int64_t index = 0;
    if (key == "visualizing_index" && absl::SimpleAtoi(text, &index)) {
      proto->set_stat_index_to_visualize(index);
      continue;
    }
    double value = 0;
    HOIST_REQUIRE(absl::SimpleAtod(text, &value), "expected a number, found ",
                  text);
    StatisticProto* statistic = proto->add_statistics();
    statistic->set_stat_name(std::string(key));
    statistic->set_stat_val(value);
  }
  return absl::OkStatus();
}

}  // namespace

std::string RealText(double value) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof(buffer), value).ptr};
}

absl::StatusOr<std::string> DecodeMetadataFields(const OpMetadataProto& proto,
                                                 const Decoder& decoder) {
  std::string out;
  const auto start = [&out](const std::string& key) {
    absl::StrAppend(&out, out.empty() ? "" : " ", key, "=");
  };
  const auto* reflection = proto.GetReflection();
  for (const int number : kTextFields) {
    const FieldDescriptor* field =
        OpMetadataProto::descriptor()->FindFieldByNumber(number);
    if (!reflection->HasField(proto, field)) continue;
    start(std::string(field->name()));
    if (field->type() == FieldDescriptor::TYPE_INT32) {
      absl::StrAppend(&out, reflection->GetInt32(proto, field));
    } else {
      text::AppendQuoted(reflection->GetString(proto, field), out);
    }
  }
  if (!proto.profile_type().empty()) {
    start("profile_type");
    absl::StrAppend(&out, "{", absl::StrJoin(proto.profile_type(), ","), "}");
  }
  if (proto.has_metadata_payload()) {
    HOIST_ASSIGN_OR_RETURN(const absl::string_view payload,
                           DecodePayload(proto.metadata_payload(), decoder));
    start("metadata_payload");
    text::AppendQuoted(payload, out);
  }
  return out;
}

absl::StatusOr<absl::string_view> DecodePayload(const PayloadProto& proto,
                                                const Decoder& decoder) {
  if (proto.payload_source_case() != PayloadProto::kId)
    return absl::string_view(proto.value());
  HOIST_REQUIRE(proto.id() >= 0 && proto.id() < decoder.payloads.size(),
                "expected one of the module's ", decoder.payloads.size(),
                " payloads, found id ", int64_t{proto.id()});
  return decoder.payloads[proto.id()];
}

absl::Status EncodeMetadataFields(absl::string_view fields,
                                  OpMetadataProto* proto) {
  HOIST_ASSIGN_OR_RETURN(const auto split, text::SplitFields(fields));
  for (const text::Field& field : split) {
    HOIST_RETURN_IF_ERROR(EncodeField(field, proto));
  }
  return absl::OkStatus();
}

absl::StatusOr<const Metadata*> DecodeMetadata(const HloInstructionProto& proto,
                                               Shape shape,
                                               const Decoder& decoder,
                                               Editor& editor) {
  const OpMetadataProto& metadata = proto.metadata();
  HOIST_ASSIGN_OR_RETURN(const std::string fields,
                         DecodeMetadataFields(metadata, decoder));
  std::string origin;
  if (proto.has_original_value()) {
    HOIST_ASSIGN_OR_RETURN(origin, DecodeOrigin(proto.original_value(), shape));
  }
  HOIST_ASSIGN_OR_RETURN(const std::string statistics,
                         DecodeStatistics(proto.statistics_viz()));
  OpMetadataProto rest;
  rest.set_size_of_generated_code_in_bytes(
      metadata.size_of_generated_code_in_bytes());
  rest.set_size_of_memory_working_set_in_bytes(
      metadata.size_of_memory_working_set_in_bytes());
  HOIST_RETURN_IF_ERROR(
      CopyUnknownFields(metadata, OpMetadataProto::kProfileInfoFieldNumber,
                        [&] { return &rest; }));
  if (metadata.has_profile_info()) {
    *rest.mutable_profile_info() = metadata.profile_info();
  }
  const std::string rest_bytes = rest.SerializeAsString();
  return editor.Intern(Metadata{fields, origin, statistics, rest_bytes});
}

absl::Status EncodeMetadata(const Metadata& metadata,
                            HloInstructionProto* proto) {
  HOIST_REQUIRE(proto->mutable_metadata()->MergeFromString(
                    std::string(metadata.proto_fields)),
                "its kept metadata fields are damaged");
  HOIST_RETURN_IF_ERROR(
      EncodeMetadataFields(metadata.fields, proto->mutable_metadata()));
  if (metadata.origin.size() >= 2) {
    ShapeIndex index;
    HOIST_RETURN_IF_ERROR(
        EncodeOrigin(metadata.origin.substr(1, metadata.origin.size() - 2),
                     index, proto->mutable_original_value()));
  }
  if (metadata.statistics.empty()) return absl::OkStatus();
  return EncodeStatistics(metadata.statistics, proto->mutable_statistics_viz());
}

FrontendAttributes DecodeFrontend(const FrontendAttributesProto& proto) {
  FrontendAttributes all;
  for (const auto& entry : proto.map())
    all.emplace_back(entry.key(), entry.value());
  return Attributes().SetFrontend(std::move(all)).frontend();
}

void EncodeFrontend(const FrontendAttributes& attributes,
                    FrontendAttributesProto* proto) {
  for (const auto& [key, value] : attributes) {
    auto* entry = proto->add_map();
    entry->set_key(key);
    entry->set_value(value);
  }
}

}  // namespace hoist::wire
