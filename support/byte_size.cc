#include "hoist/support/byte_size.h"

#include <cmath>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace hoist {
namespace {

constexpr absl::string_view kBinaryUnits[] = {"B",   "KiB", "MiB", "GiB",
                                              "TiB", "PiB", "EiB"};
constexpr absl::string_view kDecimalUnits[] = {"",   "KB", "MB", "GB",
                                               "TB", "PB", "EB"};

// 0 if it is no unit. A lone letter is binary, as for ulimit and the JVM.
double BytesPer(absl::string_view unit) {
  for (size_t i = 0; i < std::size(kBinaryUnits); ++i) {
    const absl::string_view binary = kBinaryUnits[i];
    if (absl::EqualsIgnoreCase(unit, kDecimalUnits[i]))
      return std::pow(1000.0, i);
    if (absl::StartsWithIgnoreCase(binary, unit)) return std::pow(1024.0, i);
  }
  return 0;
}

}  // namespace

absl::StatusOr<int64_t> ParseByteSize(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (int64_t bytes = 0; absl::SimpleAtoi(text, &bytes) && bytes >= 0)
    return bytes;
  const absl::string_view number =
      text.substr(0, text.find_last_of("0123456789.") + 1);
  const double unit =
      BytesPer(absl::StripAsciiWhitespace(text.substr(number.size())));
  double count = 0;
  if (unit == 0 || !absl::SimpleAtod(number, &count) ||
      !(count >= 0 && count * unit < 0x1p63)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "'", text, "' is not a size such as 16GiB, 1.5GB or 1048576"));
  }
  return static_cast<int64_t>(count * unit);
}

std::string FormatByteSize(int64_t bytes) {
  auto count = static_cast<double>(bytes);
  int unit = 0;
  for (; std::abs(count) >= 1024; ++unit) count /= 1024;
  return absl::StrFormat("%.*f %s", unit == 0 ? 0 : 2, count,
                         kBinaryUnits[unit]);
}

}  // namespace hoist
