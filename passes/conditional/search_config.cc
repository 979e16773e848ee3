#include "hoist/passes/conditional/search_config.h"

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

constexpr int64_t kMaxField = std::numeric_limits<uint16_t>::max();
constexpr std::array<absl::string_view, 4> kFieldNames = {"index", "start",
                                                          "max", "stride"};

absl::Status GroupError(absl::string_view group, absl::string_view message) {
  return absl::InvalidArgumentError(
      absl::StrCat("in the search config's group \"", group, "\", ", message));
}

absl::StatusOr<int> ReadField(absl::string_view group,
                              const std::vector<absl::string_view>& fields,
                              int place) {
  const absl::string_view name = kFieldNames[place];
  if (place >= fields.size()) {
    return GroupError(group,
                      absl::StrCat(name,
                                   " is missing: write "
                                   "index,start,max,stride or index,none"));
  }
  const int64_t limit =
      place == 0 ? std::numeric_limits<int>::max() : kMaxField;
  int64_t value = 0;
  if (!absl::SimpleAtoi(fields[place], &value) || value < 0 || value > limit) {
    return GroupError(
        group,
        absl::StrCat(name, " is \"", fields[place],
                     "\", and must be a whole number from 0 to ", limit));
  }
  return static_cast<int>(value);
}

absl::Status ReadGroup(absl::string_view group, SearchConfig& config) {
  const std::vector<absl::string_view> fields = absl::StrSplit(group, ',');
  HOIST_ASSIGN_OR_RETURN(const int index, ReadField(group, fields, 0));
  const bool is_none =
      fields.size() == 2 && absl::StripAsciiWhitespace(fields[1]) == "none";
  const SearchConfig::Entry* earlier = config.For(index);
  if (earlier != nullptr && earlier->empty() != is_none) {
    return GroupError(
        group, absl::StrCat("index ", index, " is given both flips and none"));
  }
  SearchConfig::Entry entry;
  if (!is_none) {
    HOIST_ASSIGN_OR_RETURN(const int start, ReadField(group, fields, 1));
    HOIST_ASSIGN_OR_RETURN(const int max, ReadField(group, fields, 2));
    HOIST_ASSIGN_OR_RETURN(const int stride, ReadField(group, fields, 3));
    if (fields.size() > kFieldNames.size()) {
      return GroupError(group,
                        "there is a field after stride: join groups "
                        "with \";\"");
    }
    if (earlier != nullptr) entry = *earlier;
    entry.push_back({static_cast<uint16_t>(start), static_cast<uint16_t>(max),
                     static_cast<uint16_t>(stride)});
  }
  config.Set(index, entry);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SearchConfig> SearchConfig::FromInteger(int64_t config) {
  if (config < 0) {
    return absl::InvalidArgumentError(
        absl::StrCat("the search config ", config, " is negative"));
  }
  if (config >> 32 > kMaxField) {
    return absl::InvalidArgumentError(
        absl::StrCat("in the search config ", config, ", stride is ",
                     config >> 32, ", and must be at most ", kMaxField));
  }
  SearchConfig parsed;
  if (config != 0) {
    parsed.for_all_ = Entry{{static_cast<uint16_t>(config),
                             static_cast<uint16_t>(config >> 16),
                             static_cast<uint16_t>(config >> 32)}};
  }
  return parsed;
}

absl::StatusOr<SearchConfig> SearchConfig::Parse(absl::string_view text) {
  if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) {
    return FromInteger(integer);
  }
  SearchConfig config;
  for (absl::string_view group :
       absl::StrSplit(text, ';', absl::SkipWhitespace())) {
    HOIST_RETURN_IF_ERROR(ReadGroup(group, config));
  }
  return config;
}

const SearchConfig::Entry* SearchConfig::For(int index) const {
  if (const auto found = entries_.find(index); found != entries_.end()) {
    return &found->second;
  }
  return for_all_ ? &*for_all_ : nullptr;
}

std::string SearchConfig::ToString() const {
  if (for_all_ && entries_.empty()) {
    const Flips& flips = for_all_->front();
    return absl::StrCat(MakeSearchConfig(flips.start, flips.max, flips.stride));
  }
  std::vector<std::string> groups;
  for (const auto& [index, entry] : entries_) {
    if (entry.empty()) groups.push_back(absl::StrCat(index, ",none"));
    for (const Flips& flips : entry) {
      groups.push_back(absl::StrCat(index, ",", flips.start, ",", flips.max,
                                    ",", flips.stride));
    }
  }
  return absl::StrJoin(groups, ";");
}

}  // namespace hoist
