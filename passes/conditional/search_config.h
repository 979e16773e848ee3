// The flip-search config: a way to write down any set of decisions for the
// conditionals of one module, so that a tuner can walk the space of them.

#ifndef HOIST_PASSES_CONDITIONAL_SEARCH_CONFIG_H_
#define HOIST_PASSES_CONDITIONAL_SEARCH_CONFIG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist {

// Every opcode begins as "may move". After `start` questions the answer for the
// opcode asked about flips; then again after every `stride`, `max` times in
// all.
struct Flips {
  uint16_t start = 0;
  uint16_t max = 0;
  uint16_t stride = 0;
};

// The integer form: start | max << 16 | stride << 32.
constexpr int64_t MakeSearchConfig(uint16_t start, uint16_t max,
                                   uint16_t stride) {
  return int64_t{start} | int64_t{max} << 16 | int64_t{stride} << 32;
}

class SearchConfig {
 public:
  // Used one after the other. None at all leaves the conditional alone.
  using Entry = std::vector<Flips>;

  // Every conditional follows the policy.
  SearchConfig() = default;

  // The same flips for every conditional. As in XLA, 0 is no config.
  static absl::StatusOr<SearchConfig> FromInteger(int64_t config);
  // The integer form, or groups "index,start,max,stride" and "index,none"
  // joined by ";". An error names the bad field.
  static absl::StatusOr<SearchConfig> Parse(absl::string_view text);

  // `index` numbers the eligible conditionals in post order. Null if this one
  // follows the policy.
  const Entry* For(int index) const;
  void Set(int index, Entry entry) { entries_[index] = std::move(entry); }
  // The highest index that it lists, or -1.
  int last_index() const {
    return entries_.empty() ? -1 : entries_.rbegin()->first;
  }
  bool empty() const { return entries_.empty() && !for_all_; }

  // What Parse reads. Entries that Set put over an integer config are all that
  // is written of it.
  std::string ToString() const;

 private:
  std::optional<Entry> for_all_;
  std::map<int, Entry> entries_;
};

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_SEARCH_CONFIG_H_
