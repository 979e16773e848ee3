#include "hoist/parser/stablehlo/field_reader.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/parser/stablehlo/dense.h"
#include "hoist/parser/stablehlo/words.h"
#include "hoist/parser/text/scan.h"

namespace hoist::stablehlo {
namespace {

// Of `WORD`, `#stablehlo<kind WORD>` or `#stablehlo.kind<WORD>`.
absl::string_view WordOf(absl::string_view value) {
  value = absl::StripTrailingAsciiWhitespace(absl::StripSuffix(value, ">"));
  return value.substr(value.find_last_of("< \t\n") + 1);
}

// Whether an attribute has such a word is for the verifier to say.
void ReadWord(Context& context, Attr attr, absl::string_view value,
              Attributes& attributes) {
  const absl::string_view word = WordOf(value);
  if (word.empty() || text::EndOfWord(word.data(), word.end()) != word.end())
    return context.in.FailAt(word.data(), "expected a word");
  if (const absl::string_view prefix = LowerCasePrefixOf(attr);
      !prefix.empty()) {
    attributes.SetText(attr, absl::StrCat(prefix, absl::AsciiStrToLower(word)));
  } else if (word != "NOTYPE") {
    attributes.SetText(attr, word);
  }
}

void RefuseTheRest(Context& context, WrittenList& fields) {
  for (const Written& each : fields.all()) {
    if (!each.is_taken)
      context.in.FailAt(each.name.data(),
                        absl::StrCat("unknown field ", each.name));
  }
}

std::string ReadPrecision(Context& context, absl::string_view value) {
  std::vector<std::string> words;
  for (const absl::string_view item : context.ArrayOf(value)) {
    const std::string& word =
        words.emplace_back(absl::AsciiStrToLower(WordOf(item)));
    if (word != "default" && word != "high" && word != "highest")
      context.in.FailAt(item.data(), "expected DEFAULT, HIGH or HIGHEST");
  }
  return std::ranges::count(words, "default") == words.size()
             ? ""
             : absl::StrJoin(words, ",");
}

absl::string_view ReadAlgorithm(Context& context, absl::string_view value) {
  WrittenList fields = context.StructOf(value);
  const auto type = [&](absl::string_view name) {
    const absl::string_view word = fields.Take(name).value_or("");
    return absl::StartsWith(word, "f8") ? "f8" : word;
  };
  const absl::string_view left = type("lhs_precision_type");
  const absl::string_view right = type("rhs_precision_type");
  const absl::string_view accumulator = type("accumulation_type");
  const absl::string_view operations =
      fields.Take("num_primitive_operations").value_or("");
  const bool is_imprecise =
      fields.Take("allow_imprecise_accumulation") == "true";
  for (const DotAlgorithm& known : kDotAlgorithms) {
    if (known.inputs == left && left == right &&
        known.accumulator == accumulator &&
        absl::StrCat(known.operations) == operations &&
        known.is_imprecise == is_imprecise)
      return known.name;
  }
  context.in.FailAt(value.data(), "XLA has no such algorithm for a product");
  return "";
}

// As XLA prints it; empty for the default.
std::string ReadAccuracy(Context& context, absl::string_view value) {
  WrittenList fields = context.StructOf(value);
  const auto number = [&](absl::string_view name) {
    double read = 0;
    if (const auto text = fields.Take(name))
      context.Reread(*text, [&] {
        read = DecodeFloat(ElementType::kF64,
                           ReadFloatBits(context.in, ElementType::kF64));
      });
    char digits[32];
    return std::string(digits,
                       std::to_chars(digits, std::end(digits), read).ptr);
  };
  const std::string absolute = number("atol");
  const std::string relative = number("rtol");
  const auto ulps = fields.Take("ulps");
  const absl::string_view mode =
      WordOf(fields.Take("mode").value_or("DEFAULT"));
  RefuseTheRest(context, fields);
  if (mode == "DEFAULT") return "";
  if (mode == "HIGHEST") return "{mode=highest}";
  if (mode != "TOLERANCE")
    context.in.FailAt(mode.data(), "expected DEFAULT, HIGHEST or TOLERANCE");
  return absl::StrCat("{tolerance={atol=", absolute, ",rtol=", relative,
                      ",ulps=", ulps ? context.IntOf(*ulps) : 0, "}}");
}

// One of the three lists in `[b, 0, f]x[0, i, o]->[b, 0, f]`.
void ReadLabels(Cursor& in, absl::string_view letters, int64_t& first,
                int64_t& second, std::vector<int64_t>& spatial) {
  const char* start = in.Next();
  // The two letters, then the numbers.
  std::vector<int64_t> places(2, -1);
  int64_t count = 0;
  in.List('[', ']', [&] {
    const int64_t label = in.Eat(letters[0]) ? 0
                          : in.Eat(letters[1])
                              ? 1
                              : 2 + in.IntIn(0, 9, "a spatial dimension");
    places.resize(std::max<size_t>(places.size(), label + 1), -1);
    places[label] = count++;
  });
  if (places.size() != count || std::ranges::min(places) < 0)
    in.FailAt(start, "expected each dimension's label once");
  first = places[0];
  second = places[1];
  spatial.assign(places.begin() + 2, places.end());
}

ConvolutionDims ReadConvolutionDims(Context& context, absl::string_view value) {
  ConvolutionDims dims;
  Cursor& in = context.in;
  context.Reread(value, [&] {
    const bool is_wrapped =
        in.Eat('#') && !ReadIdentifier(in).empty() && in.Eat('<');
    ReadLabels(in, "bf", dims.input_batch, dims.input_feature,
               dims.input_spatial);
    in.Expect('x');
    ReadLabels(in, "io", dims.kernel_input_feature, dims.kernel_output_feature,
               dims.kernel_spatial);
    in.Expect("->");
    ReadLabels(in, "bf", dims.output_batch, dims.output_feature,
               dims.output_spatial);
    if (is_wrapped) in.Expect('>');
  });
  if (dims.input_spatial.size() != dims.kernel_spatial.size() ||
      dims.input_spatial.size() != dims.output_spatial.size())
    in.FailAt(value.data(), "expected as many spatial dimensions in each list");
  return dims;
}

// Short groups are filled up with -1.
ReplicaGroups ReadGroups(Context& context, absl::string_view value) {
  if (absl::StartsWith(value, "#") || absl::StartsWith(value, "["))
    context.in.FailAt(value.data(),
                      "expected replica groups as a dense tensor of ids");
  int64_t row_size = 1;
  const std::vector<int64_t> ids = context.IntsOf(value, &row_size);
  ReplicaGroups groups;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (i % row_size == 0) groups.listed.emplace_back();
    if (ids[i] != -1) groups.listed.back().push_back(ids[i]);
  }
  return groups;
}

std::vector<OperandAlias> ReadAliases(Context& context,
                                      absl::string_view value) {
  std::vector<OperandAlias> aliases;
  for (const absl::string_view item : context.ArrayOf(value)) {
    WrittenList fields = context.StructOf(item);
    OperandAlias& alias = aliases.emplace_back();
    if (const auto text = fields.Take("output_tuple_indices"))
      alias.output = context.IntsOf(*text);
    if (const auto text = fields.Take("operand_index"))
      alias.operand = context.IntOf(*text);
    if (const auto text = fields.Take("operand_tuple_indices"))
      alias.operand_index = context.IntsOf(*text);
    RefuseTheRest(context, fields);
  }
  return aliases;
}

void ReadColumns(Context& context, const Field& field, absl::string_view value,
                 Attributes& attributes) {
  const std::vector<int64_t> read = context.IntsOf(value);
  const absl::Span<const int64_t> old = attributes.ints(field.attr);
  std::vector<int64_t> table(old.begin(), old.end());
  const size_t width = field.codec == Codec::kPadColumns ? 2 : 1;
  const size_t columns = ColumnCountOf(field.attr);
  if (read.size() != table.size() / columns * width) {
    return context.in.FailAt(
        value.data(),
        absl::StrCat("expected ", table.size() / columns * width,
                     " numbers in ", field.name, ", found ", read.size()));
  }
  for (size_t i = 0; i < read.size(); ++i)
    table[i / width * columns + field.column + i % width] = read[i];
  attributes.SetInts(field.attr, table);
}

void SetUnlessEmpty(Attributes& attributes, Attr attr, absl::string_view text) {
  if (!text.empty()) attributes.SetText(attr, text);
}

void ReadField(Context& context, const Field& field, absl::string_view value,
               Attributes& attributes) {
  const Attr attr = field.attr;
  switch (field.codec) {
    case Codec::kInts:
      attributes.SetInts(attr, context.IntsOf(value));
      break;
    case Codec::kInt:
    case Codec::kInt32:
    case Codec::kDimension: {
      const int64_t number = context.IntOf(value);
      if (number != 1 ||
          (attr != Attr::kFeatureGroupCount && attr != Attr::kBatchGroupCount))
        attributes.SetInteger(attr, number);
      break;
    }
    case Codec::kBool:
    case Codec::kUnit:
      if (InfoOf(attr).kind == AttrKind::kWord) {
        attributes.SetText(attr, context.BoolOf(value) ? "true" : "false");
      } else {
        attributes.SetFlag(attr, context.BoolOf(value));
      }
      break;
    case Codec::kFloat:
      context.Reread(value, [&] {
        attributes.SetReal(
            attr, DecodeFloat(ElementType::kF32,
                              ReadFloatBits(context.in, ElementType::kF32)));
        if (context.in.Eat(':')) ReadIdentifier(context.in);
      });
      break;
    case Codec::kString:
      SetUnlessEmpty(attributes, attr, context.StringOf(value));
      break;
    case Codec::kWord:
      ReadWord(context, attr, value, attributes);
      break;
    case Codec::kPrecision:
      SetUnlessEmpty(attributes, attr, ReadPrecision(context, value));
      break;
    case Codec::kAlgorithm:
      SetUnlessEmpty(attributes, attr, ReadAlgorithm(context, value));
      break;
    case Codec::kAccuracy:
      SetUnlessEmpty(attributes, attr, ReadAccuracy(context, value));
      break;
    case Codec::kChannel:
      if (const auto handle = context.StructOf(value).Take("handle");
          handle && context.IntOf(*handle) > 0)
        attributes.SetInteger(attr, context.IntOf(*handle));
      break;
    case Codec::kGroups:
      SetReplicaGroups(attributes, ReadGroups(context, value));
      break;
    case Codec::kPairs:
      attributes.SetInts(attr, context.IntsOf(value));
      if (attributes.ints(attr).size() % 2 != 0)
        context.in.FailAt(value.data(), "expected pairs");
      break;
    case Codec::kLabels:
      SetConvolutionDims(attributes, ReadConvolutionDims(context, value));
      break;
    case Codec::kColumn:
    case Codec::kPadColumns:
      ReadColumns(context, field, value, attributes);
      break;
    case Codec::kAliases:
      SetOperandAliases(attributes, ReadAliases(context, value));
      break;
  }
}

// The keys of an op's own syntax that stand for several fields.

void SplitPair(Context& context, WrittenList& written, absl::string_view key,
               absl::string_view left, absl::string_view right) {
  const std::optional<absl::string_view> value = written.Take(key);
  if (!value) return;
  context.Reread(*value, [&] {
    written.Add(left, ReadBracketedText(context.in));
    context.in.Expect('x');
    written.Add(right, ReadBracketedText(context.in));
  });
}

std::vector<SliceDim> ReadRanges(Context& context, absl::string_view value) {
  std::vector<SliceDim> slice;
  Cursor& in = context.in;
  context.Reread(value, [&] {
    in.List('[', ']', [&] {
      SliceDim& dim = slice.emplace_back(SliceDim{.start = in.Int()});
      in.Expect(':');
      dim.limit = in.Int();
      if (in.Eat(':')) dim.stride = in.Int();
    });
  });
  return slice;
}

void ReadShorthands(Context& context, Operation& op, int rank,
                    Attributes& attributes) {
  WrittenList& written = op.attributes;
  switch (op.row->opcode) {
    case Opcode::kDot:
      SplitPair(context, written, "batching_dims", "lhs_batching_dimensions",
                "rhs_batching_dimensions");
      SplitPair(context, written, "contracting_dims",
                "lhs_contracting_dimensions", "rhs_contracting_dimensions");
      break;
    case Opcode::kSlice:
      if (const auto ranges = written.Take("0"))
        return SetSlice(attributes, ReadRanges(context, *ranges));
      return SetSlice(attributes, std::vector<SliceDim>(rank));
    case Opcode::kPad:
      return SetPadding(attributes, std::vector<PadDim>(rank));
    case Opcode::kConvolution:
      if (const auto window = written.Take("window"))
        context.Reread(*window, [&] { context.ReadDictionary(written); });
      return SetWindow(attributes,
                       std::vector<WindowDim>(std::max(rank - 2, 0)));
    case Opcode::kReduceWindow:
    case Opcode::kSelectAndScatter:
      return SetWindow(attributes, std::vector<WindowDim>(rank));
    case Opcode::kReducePrecision:
      if (const auto format = written.Take("format")) {
        context.Reread(*format, [&] {
          context.in.Expect('e');
          attributes.SetInteger(Attr::kExponentBits, context.in.Int());
          context.in.Expect('m');
          attributes.SetInteger(Attr::kMantissaBits, context.in.Int());
        });
      }
      break;
    case Opcode::kGather:
    case Opcode::kScatter:
      attributes.SetInteger(Attr::kIndexVectorDim, 0);
      break;
    default:
      break;
  }
}

}  // namespace

void ReadFields(Context& context, Operation& op, int rank,
                Attributes& attributes) {
  const absl::Span<const Field> fields = FieldsOf(op.row->opcode);
  if (fields.empty()) return;
  ReadShorthands(context, op, rank, attributes);
  const FieldGroup* group = GroupOf(op.row->opcode);
  WrittenList grouped;
  if (const auto value =
          group != nullptr ? op.attributes.Take(group->name) : std::nullopt)
    grouped = context.StructOf(*value);
  for (const Field& field : fields) {
    std::optional<absl::string_view> value = grouped.Take(field.name);
    if (!value && !field.key.empty()) value = op.attributes.Take(field.key);
    if (!value) value = op.attributes.Take(field.name);
    if (value) ReadField(context, field, *value, attributes);
  }
  RefuseTheRest(context, grouped);
}

}  // namespace hoist::stablehlo
