#include "hoist/parser/text/value_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/literal_reader.h"
#include "hoist/parser/text/metadata_reader.h"
#include "hoist/parser/text/shape_reader.h"
#include "hoist/parser/text/sharding_reader.h"

namespace hoist::text {
namespace {

// The "x" of "3x3" and the "_" of "0_1" have no spaces around them.
bool EatJoiner(Cursor& in, char joiner) {
  return in.Current() == joiner && in.Eat(joiner);
}

std::vector<PadDim> ReadPadding(Cursor& in) {
  std::vector<PadDim> padding;
  if (!IsDigit(in.Peek()) && in.Peek() != '-') return {};  // Of a scalar.
  do {
    PadDim& dim = padding.emplace_back();
    dim.low = in.Int();
    in.Expect('_');
    dim.high = in.Int();
    if (EatJoiner(in, '_')) dim.interior = in.Int();
  } while (EatJoiner(in, 'x'));
  return padding;
}

void ReadWindowField(Cursor& in, absl::string_view field, WindowDim& dim) {
  if (field == "size") {
    dim.size = in.Int();
  } else if (field == "stride") {
    dim.stride = in.Int();
  } else if (field == "pad") {
    dim.padding_low = in.Int();
    in.Expect('_');
    dim.padding_high = in.Int();
  } else if (field == "lhs_dilate") {
    dim.base_dilation = in.Int();
  } else if (field == "rhs_dilate") {
    dim.window_dilation = in.Int();
  } else if (field == "rhs_reversal") {
    dim.reversed = in.Int() != 0;
  } else {
    in.FailAt(field.data(),
              "expected size, stride, pad, lhs_dilate, rhs_dilate or "
              "rhs_reversal");
  }
}

std::vector<WindowDim> ReadWindow(Cursor& in) {
  const char* start = in.Next();
  std::vector<WindowDim> window;
  bool has_size = false;
  in.Expect('{');
  while (in.ok() && !in.Eat('}')) {
    const absl::string_view field = in.Name();
    in.Expect('=');
    if (!in.ok()) break;
    has_size |= field == "size";
    const size_t expected = window.size();
    size_t count = 0;
    do {
      if (count == window.size()) window.emplace_back();
      ReadWindowField(in, field, window[count++]);
    } while (EatJoiner(in, 'x'));
    if (expected != 0 && count != expected) {
      in.FailAt(field.data(), absl::StrCat("expected ", expected,
                                           " dimensions here, found ", count));
    }
  }
  if (!window.empty() && !has_size) in.FailAt(start, "a window needs size=");
  return window;
}

// One of "b01f", "01io". A "?" stands for a dimension without a part to play.
void ReadLabels(Cursor& in, absl::string_view letters, int64_t& first,
                int64_t& second, std::vector<int64_t>& spatial) {
  const char* start = in.at();
  const char* p = start;
  while (p < in.end() && (absl::ascii_isalnum(*p) || *p == '?')) ++p;
  in.MoveTo(p);
  const absl::string_view labels = Cursor::Between(start, p);
  const auto place = [&](char label) {
    return static_cast<int64_t>(labels.find(label));
  };
  first = place(letters[0]);
  second = place(letters[1]);
  for (char digit = '0'; digit <= '9' && place(digit) >= 0; ++digit) {
    spatial.push_back(place(digit));
  }
  if (first < 0 || second < 0 || labels.size() > kMaxRank ||
      2 + spatial.size() + std::ranges::count(labels, '?') != labels.size()) {
    in.FailAt(start, absl::StrCat("expected the labels '", letters,
                                  "' and 0, 1, ..., each once"));
  }
}

ConvolutionDims ReadDimLabels(Cursor& in) {
  const char* start = in.Next();
  ConvolutionDims dims;
  ReadLabels(in, "bf", dims.input_batch, dims.input_feature,
             dims.input_spatial);
  in.Expect('_');
  ReadLabels(in, "io", dims.kernel_input_feature, dims.kernel_output_feature,
             dims.kernel_spatial);
  in.Expect("->");
  ReadLabels(in, "bf", dims.output_batch, dims.output_feature,
             dims.output_spatial);
  if (dims.input_spatial.size() != dims.kernel_spatial.size() ||
      dims.input_spatial.size() != dims.output_spatial.size()) {
    in.FailAt(start, "all three must have as many spatial dimensions");
  }
  return dims;
}

std::vector<SliceDim> ReadSlice(Cursor& in) {
  std::vector<SliceDim> slice;
  in.List('{', '}', [&] {
    SliceDim& dim = slice.emplace_back();
    in.Expect('[');
    dim.start = in.Int();
    in.Expect(':');
    dim.limit = in.Int();
    if (in.Eat(':')) dim.stride = in.Int();
    in.Expect(']');
  });
  return slice;
}

std::vector<OperandAlias> ReadAliasing(Cursor& in) {
  std::vector<OperandAlias> aliases;
  in.List('{', '}', [&] {
    OperandAlias& alias = aliases.emplace_back();
    alias.output = in.Ints();
    in.Expect(':');
    in.Expect('(');
    alias.operand = in.Int();
    in.Expect(',');
    alias.operand_index = in.Ints();
    in.Expect(')');
  });
  return aliases;
}

std::vector<int64_t> ReadPairs(Cursor& in) {
  std::vector<int64_t> flat;
  in.List('{', '}', [&] {
    in.Expect('{');
    flat.push_back(in.Int());
    in.Expect(',');
    flat.push_back(in.Int());
    in.Expect('}');
  });
  return flat;
}

// As the table spells it, with its "*" if it is the default; or "".
absl::string_view ReadListedWord(Cursor& in, Attr key) {
  const absl::string_view word = in.Word();
  if (word.empty()) in.FailExpecting("a word");
  for (const absl::string_view listed :
       absl::StrSplit(InfoOf(key).words, ' ')) {
    if (absl::EqualsIgnoreCase(word, absl::StripPrefix(listed, "*"))) {
      return listed;
    }
  }
  return {};
}

bool ReadWords(Cursor& in, Attr key, Attributes& attributes) {
  std::vector<absl::string_view> words;
  bool all_default = true;
  bool all_known = true;
  const auto read_one = [&] {
    absl::string_view word = ReadListedWord(in, key);
    all_known &= !word.empty();
    all_default &= absl::ConsumePrefix(&word, "*");
    words.push_back(word);
  };
  if (InfoOf(key).kind == AttrKind::kWords) {
    in.List('{', '}', read_one);
  } else {
    read_one();
  }
  if (all_known && !all_default) {
    attributes.SetText(key, absl::StrJoin(words, ","));
  }
  return all_known;
}

std::string ReadDomain(Cursor& in) {
  const char* start = in.Next();
  Sharding entry;
  Sharding exit;
  std::string kind;
  in.List('{', '}', [&] {
    if (in.EatKey("kind")) {
      kind = in.String();
    } else if (in.EatKey("entry")) {
      entry = ReadSharding(in);
    } else if (in.EatKey("exit")) {
      exit = ReadSharding(in);
    } else {
      in.FailExpecting("kind=, entry= or exit=");
    }
  });
  if (kind != "sharding" || !entry || !exit) {
    in.FailAt(start, "a domain needs kind=\"sharding\", entry= and exit=");
    return "";
  }
  return absl::StrCat("{kind=\"sharding\", entry=", entry.text(),
                      ", exit=", exit.text(), "}");
}

// "" for the default.
std::string ReadResultAccuracy(Cursor& in) {
  std::string out;
  in.Expect('{');
  if (in.EatKey("mode")) {
    const std::string mode = absl::AsciiStrToLower(in.Name());
    if (mode != "default") out = absl::StrCat("{mode=", mode, "}");
  } else if (in.EatKey("tolerance")) {
    absl::string_view values[] = {"0", "0", "0"};
    in.List('{', '}', [&] {
      const int which = in.EatKey("atol")   ? 0
                        : in.EatKey("rtol") ? 1
                        : in.EatKey("ulps") ? 2
                                            : -1;
      if (which < 0) return in.FailExpecting("atol=, rtol= or ulps=");
      const char* start = in.Next();
      in.Real();
      values[which] = in.Since(start);
    });
    out = absl::StrCat("{tolerance={atol=", values[0], ",rtol=", values[1],
                       ",ulps=", values[2], "}}");
  } else {
    in.FailExpecting("mode= or tolerance=");
  }
  in.Expect('}');
  return out;
}

void ReadText(Cursor& in, Attr key, Attributes& attributes) {
  const std::string text =
      key == Attr::kDomain                    ? ReadDomain(in)
      : key == Attr::kResultAccuracy          ? ReadResultAccuracy(in)
      : key == Attr::kBackendConfig           ? ReadStringOrJson(in)
      : InfoOf(key).kind == AttrKind::kBraced ? std::string(in.RawBraces())
                                              : in.String();
  const bool is_default = key == Attr::kAsyncExecutionThread
                              ? text == "main" || text.empty()
                              : text.empty() && key != Attr::kCustomCallTarget;
  if (!is_default) attributes.SetText(key, text);
}

void ReadInteger(Cursor& in, Attr key, Attributes& attributes) {
  const int64_t value = in.Int();
  const bool is_count =
      key == Attr::kFeatureGroupCount || key == Attr::kBatchGroupCount;
  if (is_count && value == 1) return;
  if (key == Attr::kInferredDimension && value == -1) return;
  attributes.SetInteger(key, value);
}

}  // namespace

bool ReadAttributeValue(Cursor& in, ShapeReader& shapes, Attr key,
                        Attributes& attributes) {
  switch (InfoOf(key).kind) {
    case AttrKind::kInt:
      ReadInteger(in, key, attributes);
      break;
    case AttrKind::kBool:
      attributes.SetFlag(key, in.Bool());
      break;
    case AttrKind::kFloat:
      attributes.SetReal(key, static_cast<float>(in.Real()));
      break;
    case AttrKind::kInts:
      attributes.SetInts(key, in.Ints());
      break;
    case AttrKind::kBools: {
      std::vector<int64_t> flags;
      in.List('{', '}', [&] { flags.push_back(in.Bool() ? 1 : 0); });
      attributes.SetInts(key, flags);
      break;
    }
    case AttrKind::kIntPairs:
      attributes.SetInts(key, ReadPairs(in));
      break;
    case AttrKind::kIntLists: {
      IntLists lists;
      in.List('{', '}', [&] { lists.push_back(in.Ints()); });
      SetIntLists(attributes, key, lists);
      break;
    }
    case AttrKind::kWord:
    case AttrKind::kWords:
      return ReadWords(in, key, attributes);
    case AttrKind::kString:
    case AttrKind::kBraced:
      ReadText(in, key, attributes);
      break;
    case AttrKind::kShape:
      attributes.SetShapes(key, {shapes.Read()});
      break;
    case AttrKind::kShapes: {
      std::vector<Shape> list;
      in.List('{', '}', [&] { list.push_back(shapes.Read()); });
      attributes.SetShapes(key, list);
      break;
    }
    case AttrKind::kLiteral:
      attributes.SetLiteral(ReadLiteral(in, shapes, /*spare_bytes=*/0));
      break;
    case AttrKind::kWindow:
      SetWindow(attributes, ReadWindow(in));
      break;
    case AttrKind::kDimLabels:
      SetConvolutionDims(attributes, ReadDimLabels(in));
      break;
    case AttrKind::kSlice:
      SetSlice(attributes, ReadSlice(in));
      break;
    case AttrKind::kPadding:
      SetPadding(attributes, ReadPadding(in));
      break;
    case AttrKind::kAliasing:
      SetOperandAliases(attributes, ReadAliasing(in));
      break;
    case AttrKind::kReplicaGroups:
      SetReplicaGroups(attributes, ReadReplicaGroups(in));
      break;
    case AttrKind::kNumber:
    case AttrKind::kCallee:
    case AttrKind::kCallees:
      return false;
  }
  return true;
}

}  // namespace hoist::text
