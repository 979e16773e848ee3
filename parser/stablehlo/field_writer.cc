#include "hoist/parser/stablehlo/field_writer.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/semantics/factors.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_attributes.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/parser/stablehlo/dense.h"
#include "hoist/parser/stablehlo/tokens.h"
#include "hoist/parser/stablehlo/types.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

using Ints = absl::Span<const int64_t>;

std::string ListText(Ints ints) {
  return absl::StrCat("[", absl::StrJoin(ints, ", "), "]");
}

std::string ArrayText(Ints ints, bool is_brief) {
  if (is_brief) return ListText(ints);
  return absl::StrCat("array<i64", ints.empty() ? "" : ": ",
                      absl::StrJoin(ints, ", "), ">");
}

std::string TableText(Ints ints, int64_t row_size) {
  Literal table = Literal::Zeros(Shape::Array(
      ElementType::kS64,
      {row_size == 0 ? 0 : std::ssize(ints) / row_size, row_size}));
  absl::c_copy(ints, table.mutable_data<int64_t>());
  std::string text;
  AppendDense(table, text);
  text += " : ";
  AppendType(table.shape(), text);
  return text;
}

std::string GroupsText(const Attributes& attributes) {
  const IntLists groups = ReplicaGroupsOf(attributes).Expand();
  size_t width = 0;
  for (const std::vector<int64_t>& group : groups)
    width = std::max(width, group.size());
  std::vector<int64_t> ids;
  for (const std::vector<int64_t>& group : groups) {
    ids.insert(ids.end(), group.begin(), group.end());
    ids.insert(ids.end(), width - group.size(), -1);
  }
  return TableText(ids, static_cast<int64_t>(width));
}

std::string ColumnsText(Ints table, const Field& field, bool is_brief) {
  constexpr int kReversal = 6;
  std::vector<int64_t> ints;
  for (size_t i = field.column; i < table.size();
       i += ColumnCountOf(field.attr)) {
    ints.push_back(table[i]);
    if (field.codec == Codec::kPadColumns) ints.push_back(table[i + 1]);
  }
  if (field.codec == Codec::kPadColumns) return TableText(ints, 2);
  if (field.column != kReversal) return ArrayText(ints, is_brief);
  std::string text = "array<i1";
  for (const int64_t flag : ints)
    absl::StrAppend(&text, text.back() == '1' ? ": " : ", ",
                    flag != 0 ? "true" : "false");
  return text + ">";
}

std::string LabelsText(absl::string_view letters, int64_t first, int64_t second,
                       Ints spatial) {
  std::vector<std::string> labels(spatial.size() + 2);
  labels[first] = letters[0];
  labels[second] = letters[1];
  for (size_t i = 0; i < spatial.size(); ++i)
    labels[spatial[i]] = absl::StrCat(i);
  return absl::StrCat("[", absl::StrJoin(labels, ", "), "]");
}

std::string ConvolutionText(const ConvolutionDims& dims) {
  return absl::StrCat(
      "#stablehlo.conv<",
      LabelsText("bf", dims.input_batch, dims.input_feature,
                 dims.input_spatial),
      "x",
      LabelsText("io", dims.kernel_input_feature, dims.kernel_output_feature,
                 dims.kernel_spatial),
      "->",
      LabelsText("bf", dims.output_batch, dims.output_feature,
                 dims.output_spatial),
      ">");
}

std::string PrecisionText(absl::string_view words, const Field& field,
                          bool is_brief) {
  std::vector<std::string> each =
      absl::StrSplit(absl::AsciiStrToUpper(words), ',', absl::SkipEmpty());
  each.resize(2, "DEFAULT");
  for (std::string& word : each) {
    if (!is_brief)
      word = absl::StrCat("#", field.detail, "<precision ", word, ">");
  }
  return absl::StrCat("[", absl::StrJoin(each, ", "), "]");
}

std::string AlgorithmText(Instr dot, bool is_brief) {
  const DotAlgorithm& algorithm = *std::ranges::find(
      kDotAlgorithms, dot.attributes().text(Attr::kDotAlgorithm),
      &DotAlgorithm::name);
  const auto input = [&](int i) {
    const absl::string_view own = MlirNameOf(dot.operand(i).shape().type());
    return algorithm.inputs != "f8"      ? algorithm.inputs
           : absl::StartsWith(own, "f8") ? own
                                         : "f8E4M3FN";
  };
  return absl::StrCat(is_brief ? "" : "#stablehlo.dot_algorithm",
                      "<lhs_precision_type = ", input(0),
                      ", rhs_precision_type = ", input(1),
                      ", accumulation_type = ", algorithm.accumulator,
                      ", lhs_component_count = 1, rhs_component_count = 1, "
                      "num_primitive_operations = ",
                      algorithm.operations, ", allow_imprecise_accumulation = ",
                      algorithm.is_imprecise ? "true>" : "false>");
}

// From `{tolerance={atol=1,rtol=0,ulps=2}}` or `{mode=highest}`.
std::string AccuracyText(absl::string_view hlo) {
  std::string text = "#stablehlo.result_accuracy<";
  for (const absl::string_view key : {"atol", "rtol", "ulps"}) {
    const size_t at = hlo.find(key);
    if (at == absl::string_view::npos) continue;
    Cursor in(hlo.substr(at));
    in.EatKey(key);
    absl::StrAppend(&text, key, " = ");
    key == "ulps" ? absl::StrAppend(&text, in.Int())
                  : AppendFloat(ElementType::kF64,
                                std::bit_cast<uint64_t>(in.Real()), text);
    text += ", ";
  }
  const absl::string_view mode =
      absl::StrContains(hlo, "tolerance")                        ? "TOLERANCE"
      : absl::StrContains(absl::AsciiStrToLower(hlo), "highest") ? "HIGHEST"
                                                                 : "DEFAULT";
  return absl::StrCat(text, "mode = #stablehlo.result_accuracy_mode<", mode,
                      ">>");
}

std::string ChannelText(Instr instr) {
  const int type = !instr.attributes().flag(Attr::kIsHostTransfer) ? 1
                   : instr.is(Opcode::kSend)                       ? 2
                                                                   : 3;
  return absl::StrCat(
      "#stablehlo.channel_handle<handle = ",
      // To StableHLO, 0 is no channel.
      instr.attributes().has(Attr::kChannelId)
          ? std::max<int64_t>(instr.attributes().integer(Attr::kChannelId), 1)
          : 0,
      ", type = ", type, ">");
}

std::string AliasesText(const Attributes& attributes) {
  std::vector<std::string> each;
  for (const OperandAlias& alias : OperandAliasesOf(attributes)) {
    each.push_back(absl::StrCat(
        "#stablehlo.output_operand_alias<output_tuple_indices = ",
        ListText(alias.output), ", operand_index = ", alias.operand,
        ", operand_tuple_indices = ", ListText(alias.operand_index), ">"));
  }
  return absl::StrCat("[", absl::StrJoin(each, ", "), "]");
}

std::string WordText(const Attributes& attributes, const Field& field,
                     bool is_brief) {
  const std::string word = absl::AsciiStrToUpper(absl::StripPrefix(
      attributes.text(field.attr), LowerCasePrefixOf(field.attr)));
  return is_brief ? word
                  : absl::StrCat("#stablehlo<", field.detail, " ",
                                 word.empty() ? "NO_TRANSPOSE" : word, ">");
}

bool IsSpelledAsAnOp(absl::string_view key) {
  return key == kGroupKey || key == kDirectionKey || key == kSendPairsKey ||
         absl::StartsWith(key, "composite.");
}

}  // namespace

std::optional<std::string> FieldText(Instr instr, const Field& field,
                                     bool is_brief) {
  const Attributes& attributes = instr.attributes();
  if (!field.is_required && !attributes.has(field.attr)) return std::nullopt;
  switch (field.codec) {
    case Codec::kInts:
      if (instr.is(Opcode::kMap))
        return ArrayText(TransposedIota({instr.shape().rank()}, {}), is_brief);
      return ArrayText(attributes.ints(field.attr), is_brief);
    case Codec::kInt:
    case Codec::kDimension:
      // Only the counts of a convolution's groups may be missing.
      return absl::StrCat(attributes.integer(field.attr, 1),
                          is_brief ? "" : " : i64");
    case Codec::kInt32:
      return absl::StrCat(attributes.integer(field.attr), " : i32");
    case Codec::kBool:
      return attributes.has(field.attr) &&
                     attributes.text(field.attr) != "false"
                 ? "true"
                 : "false";
    case Codec::kUnit:
      return "";
    case Codec::kFloat: {
      std::string text;
      AppendFloat(ElementType::kF32,
                  EncodeFloat(ElementType::kF32, attributes.real(field.attr)),
                  text);
      return text + " : f32";
    }
    case Codec::kString:
      return Quoted(attributes.text(field.attr));
    case Codec::kWord:
      return WordText(attributes, field, is_brief);
    case Codec::kPrecision:
      return PrecisionText(attributes.text(field.attr), field, is_brief);
    case Codec::kAlgorithm:
      return AlgorithmText(instr, is_brief);
    case Codec::kAccuracy:
      return AccuracyText(attributes.text(field.attr));
    case Codec::kChannel:
      return ChannelText(instr);
    case Codec::kGroups:
      return GroupsText(attributes);
    case Codec::kPairs:
      return TableText(attributes.ints(field.attr), 2);
    case Codec::kLabels:
      return ConvolutionText(ConvolutionDimsOf(attributes));
    case Codec::kColumn:
    case Codec::kPadColumns:
      return ColumnsText(attributes.ints(field.attr), field, is_brief);
    case Codec::kAliases:
      return AliasesText(attributes);
  }
  return std::nullopt;
}

NamedAttributes PropertiesOf(Instr instr) {
  NamedAttributes properties;
  const FieldGroup* group = GroupOf(instr.opcode());
  std::vector<std::string> grouped;
  for (const Field& field : FieldsOf(instr.opcode())) {
    const bool is_grouped = group != nullptr && field.detail == group->prefix;
    const std::optional<std::string> text =
        FieldText(instr, field, /*is_brief=*/is_grouped);
    if (!text || (is_grouped && *text == "[]")) continue;
    if (is_grouped) {
      grouped.push_back(absl::StrCat(field.name, " = ", *text));
    } else {
      properties.emplace_back(field.name, *text);
    }
  }
  if (group != nullptr)
    properties.emplace_back(
        group->name,
        absl::StrCat(group->prefix, "<", absl::StrJoin(grouped, ", "), ">"));
  return properties;
}

std::string FrontendText(const FrontendAttributes& frontend) {
  std::string text = "{";
  for (const auto& [key, value] : frontend) {
    if (key.empty()) continue;
    if (text.size() > 1) text += ", ";
    AppendKey(key, text);
    absl::StrAppend(&text, " = ", Quoted(value));
  }
  return text + "}";
}

void AddAnnotations(Output& out, Instr instr, NamedAttributes& attributes) {
  const Attributes& own = instr.attributes();
  attributes.insert(attributes.end(), own.named().begin(), own.named().end());
  FrontendAttributes frontend;
  for (const auto& [key, value] : own.frontend()) {
    if (key == kShardingRuleAttribute) {
      attributes.emplace_back("sdy.sharding_rule",
                              AsAttribute(out, instr, value));
    } else if (!IsSpelledAsAnOp(key)) {
      frontend.emplace_back(key, value);
    }
  }
  if (!frontend.empty())
    attributes.emplace_back("mhlo.frontend_attributes", FrontendText(frontend));
  if (own.has(Attr::kBackendConfig) && !instr.is(Opcode::kCustomCall))
    attributes.emplace_back("mhlo.backend_config",
                            Quoted(own.text(Attr::kBackendConfig)));
}

void AddSharding(Sharding sharding, bool is_of_op,
                 NamedAttributes& attributes) {
  if (const Sharding shardy = sharding.in_shardy()) {
    std::vector<std::string> leaves;
    for (int64_t i = 0; i < shardy.leaf_count(); ++i)
      leaves.push_back(ShardyText(*shardy.leaf(i).on_mesh()));
    attributes.emplace_back(
        "sdy.sharding", is_of_op || leaves.size() != 1
                            ? absl::StrCat("#sdy.sharding_per_value<[",
                                           absl::StrJoin(leaves, ", "), "]>")
                            : absl::StrCat("#sdy.sharding", leaves[0]));
  } else if (sharding && (is_of_op || !sharding.is_open())) {
    attributes.emplace_back("mhlo.sharding", Quoted(sharding.text()));
  }
}

std::string LayoutText(Shape shape) {
  const Ints order = shape.is_array() ? shape.minor_to_major() : Ints();
  return absl::StrCat("dense<", order.empty() ? "" : ListText(order),
                      "> : tensor<", order.size(), "xindex>");
}

std::string AsAttribute(Output& out, Instr instr, absl::string_view text) {
  Cursor in(text);
  ReadAttributeText(in);
  if (!in.ok() || !in.AtEnd() || absl::StrContains(text, '\n'))
    out.Refuse(instr, absl::StrCat("the attribute ", Quoted(text)));
  return std::string(text);
}

}  // namespace hoist::stablehlo
