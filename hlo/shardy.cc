#include "hoist/hlo/shardy.h"

#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

constexpr absl::string_view kSingle = "#sdy.sharding";
constexpr absl::string_view kPerValue = "#sdy.sharding_per_value<[";

// The text up to the first comma that is outside all brackets and quotes.
absl::string_view FirstItem(absl::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted) {
      if (c == '\\') ++i;
      quoted = c != '"';
    } else if (c == '"') {
      quoted = true;
    } else if (c == '<' || c == '[' || c == '{') {
      ++depth;
    } else if (c == '>' || c == ']' || c == '}') {
      --depth;
    } else if (c == ',' && depth == 0) {
      return text.substr(0, i);
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> SplitShardyLeaves(absl::string_view attribute) {
  std::vector<std::string> leaves;
  if (absl::ConsumePrefix(&attribute, kPerValue)) {
    if (!absl::ConsumeSuffix(&attribute, "]>")) return leaves;
    while (!attribute.empty()) {
      const absl::string_view item = FirstItem(attribute);
      leaves.emplace_back(absl::StripAsciiWhitespace(item));
      attribute.remove_prefix(item.size());
      absl::ConsumePrefix(&attribute, ",");
    }
  } else if (absl::ConsumePrefix(&attribute, kSingle) &&
             absl::StartsWith(attribute, "<")) {
    leaves.emplace_back(attribute);
  }
  return leaves;
}

std::string JoinShardyLeaves(absl::Span<const std::string> leaves,
                             bool for_parameter) {
  if (for_parameter && leaves.size() == 1) {
    return absl::StrCat(kSingle, leaves[0]);
  }
  return absl::StrCat(kPerValue, absl::StrJoin(leaves, ", "), "]>");
}

std::string OpenShardyLeaf(Shape leaf, absl::string_view sibling) {
  absl::ConsumePrefix(&sibling, "<");
  const std::vector<absl::string_view> dims(leaf.is_array() ? leaf.rank() : 0,
                                            "{?}");
  return absl::StrCat("<", FirstItem(sibling), ", [", absl::StrJoin(dims, ", "),
                      "]>");
}

}  // namespace hoist
