// Internal: reads a command line. Abseil's flags are global and exit by
// themselves, which suits neither a main that is a library call nor our exit
// statuses.

#ifndef HOIST_TOOLS_CLI_FLAG_SET_H_
#define HOIST_TOOLS_CLI_FLAG_SET_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace hoist {

// Takes --name=value, --name value, and either with one dash.
class FlagSet {
 public:
  using Reader = std::function<absl::Status(absl::string_view)>;

  // `usage` is the name and a word for its value: "threads=N", or just "json".
  void Add(absl::string_view usage, absl::string_view help, Reader read);
  void AddSwitch(absl::string_view name, absl::string_view help, bool& value);
  void AddText(absl::string_view usage, absl::string_view help,
               std::string& value);
  void AddNumber(absl::string_view usage, absl::string_view help,
                 int64_t lowest, int64_t highest, int64_t& value);
  // Unknown flags with this prefix are no error: their names go to `names`.
  void Ignore(absl::string_view prefix, std::vector<std::string>& names);

  // Returns the arguments that are not flags.
  absl::StatusOr<std::vector<std::string>> Parse(
      absl::Span<const char* const> arguments) const;
  std::string Help() const;

 private:
  struct Flag {
    absl::string_view name;
    absl::string_view usage;
    absl::string_view help;
    Reader read;
  };

  absl::Status Unknown(absl::string_view name) const;

  std::vector<Flag> flags_;
  absl::string_view ignored_prefix_;
  std::vector<std::string>* ignored_ = nullptr;
};

}  // namespace hoist

#endif  // HOIST_TOOLS_CLI_FLAG_SET_H_
