#include "hoist/parser/io/choice.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/support/diagnostic.h"

namespace hoist::io {

absl::Status ChoiceError(absl::string_view path, absl::string_view wanted,
                         int64_t matches, std::vector<Choice> choices) {
  constexpr size_t kMaxListed = 100;
  std::ranges::stable_sort(choices, std::greater(), &Choice::bytes);
  std::string message =
      wanted.empty() ? absl::StrCat("this holds ", choices.size(), " modules")
      : matches == 0
          ? absl::StrCat("no module here is named '", wanted, "'")
          : absl::StrCat(matches, " modules here are named '", wanted, "'");
  message += "; choose one with --module=NAME:";
  for (size_t i = 0; i < std::min(choices.size(), kMaxListed); ++i) {
    absl::StrAppend(&message, "\n  ", choices[i].label, "  (", choices[i].bytes,
                    " bytes)");
  }
  if (choices.size() > kMaxListed) {
    absl::StrAppend(&message, "\n  and ", choices.size() - kMaxListed,
                    " smaller ones");
  }
  return LocatedError(path, {}, message);
}

}  // namespace hoist::io
