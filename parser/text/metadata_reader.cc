#include "hoist/parser/text/metadata_reader.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/limits.h"
#include "hoist/parser/text/cursor.h"

namespace hoist::text {
namespace {

constexpr absl::string_view kStringFields[] = {
    "op_name",         "source_file",       "op_type",
    "scheduling_name", "deduplicated_name", "metadata_payload"};
constexpr absl::string_view kIntegerFields[] = {
    "source_line", "stack_frame_id", "source_end_line", "source_column",
    "source_end_column"};

// As written, once its escapes are known to be good.
absl::string_view ReadCheckedString(Cursor& in) {
  const absl::string_view raw = in.RawString();
  if (absl::StrContains(raw, '\\')) {
    in.MoveTo(raw.data());
    in.String();
  }
  return raw;
}

void ReadOriginTree(Cursor& in, int depth, std::string& out) {
  if (in.Peek() == '(' && depth < kMaxTupleDepth) {
    out += '(';
    in.List('(', ')', [&] {
      if (out.back() != '(') out += ", ";
      ReadOriginTree(in, depth + 1, out);
    });
    out += ')';
    return;
  }
  in.Expect('{');
  out += '{';
  if (in.Peek() == '"') absl::StrAppend(&out, ReadCheckedString(in));
  if (in.Peek() == '{') {
    absl::StrAppend(&out, " {", absl::StrJoin(in.Ints(), ","), "}");
  }
  in.Expect('}');
  out += '}';
}

}  // namespace

absl::string_view ReadMetadataFields(Cursor& in, std::string& out) {
  absl::string_view unknown;
  absl::string_view separator;
  in.Expect('{');
  while (in.ok() && !in.Eat('}')) {
    const absl::string_view key = in.Name();
    in.Expect('=');
    const char* start = in.Next();
    if (std::ranges::find(kStringFields, key) != std::end(kStringFields)) {
      ReadCheckedString(in);
    } else if (std::ranges::find(kIntegerFields, key) !=
               std::end(kIntegerFields)) {
      in.IntIn(std::numeric_limits<int32_t>::min(),
               std::numeric_limits<int32_t>::max(), key);
    } else if (key == "profile_type") {
      in.Ints();
    } else {
      in.RawValue();
      unknown = key;
    }
    absl::StrAppend(&out, separator, key, "=", in.Since(start));
    separator = " ";
    in.Eat(',');
  }
  return unknown;
}

std::string ReadOrigin(Cursor& in) {
  std::string out = "{";
  in.Expect('{');
  if (in.Peek() == '[') {
    absl::StrAppend(&out, in.RawValue());  // [synthetic_call]
  } else if (in.Peek() != '}') {
    ReadOriginTree(in, 0, out);
  }
  in.Expect('}');
  return out + "}";
}

std::string ReadStatistics(Cursor& in) {
  std::string out = "{";
  in.List('{', '}', [&] {
    const absl::string_view key = in.Name();
    in.Expect('=');
    const char* start = in.Next();
    in.Real();
    absl::StrAppend(&out, out.size() > 1 ? "," : "", key, "=", in.Since(start));
  });
  return out + "}";
}

std::string ReadStringOrJson(Cursor& in) {
  return in.Peek() == '{' ? std::string(in.RawBraces()) : in.String();
}

FrontendAttributes ReadFrontendAttributes(Cursor& in) {
  FrontendAttributes all;
  in.List('{', '}', [&] {
    std::string key = in.Peek() == '"' ? in.String() : std::string(in.Name());
    in.Expect('=');
    all.emplace_back(std::move(key), ReadStringOrJson(in));
  });
  return all;
}

}  // namespace hoist::text
