#include "hoist/hlo/analysis/loop_config.h"

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"

namespace hoist {
namespace {

using google::protobuf::Struct;
using google::protobuf::Value;

// Protobuf's JSON has each name in two spellings.
std::string Plain(absl::string_view name) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(name, {{"_", ""}}));
}

// A count of 0 may be left out, and a 64-bit one is written as a string.
std::optional<int64_t> TripCountIn(const Struct& known) {
  const auto n = known.fields().find("n");
  if (n == known.fields().end()) return 0;
  const std::string digits =
      n->second.has_number_value()
          ? absl::StrFormat("%.17g", n->second.number_value())
          : n->second.string_value();
  int64_t count = 0;
  if (!absl::SimpleAtoi(digits, &count) || count < 0) return std::nullopt;
  return count;
}

bool SaysNothing(const Value& value) {
  return value.has_null_value() ||
         (value.has_list_value() && value.list_value().values().empty());
}

}  // namespace

LoopConfig LoopConfigOf(Instr loop) {
  const absl::string_view text = loop.attributes().text(Attr::kBackendConfig);
  if (text.empty()) return {};
  Struct json;
  if (!google::protobuf::util::JsonStringToMessage(std::string(text), &json)
           .ok())
    return {.names_slots = true};
  LoopConfig config;
  for (const auto& field : json.fields()) {
    const std::string name = Plain(field.first);
    if (name == "knowntripcount" && field.second.has_struct_value()) {
      config.known_trip_count = TripCountIn(field.second.struct_value());
    } else if (absl::StrContains(name, "variable") ||
               absl::StrContains(name, "tupleind")) {
      config.names_slots |= !SaysNothing(field.second);
    }
  }
  return config;
}

}  // namespace hoist
