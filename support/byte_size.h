// Byte counts: as people type and read them, and arithmetic that cannot wrap.

#ifndef HOIST_SUPPORT_BYTE_SIZE_H_
#define HOIST_SUPPORT_BYTE_SIZE_H_

#include <cstdint>
#include <limits>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist {

// Reads "1048576", "16GiB", "1.5 GB" and the like.
absl::StatusOr<int64_t> ParseByteSize(absl::string_view text);

// "512 B", "15.48 GiB".
std::string FormatByteSize(int64_t bytes);

// For counts, which are never negative: the result sticks at INT64_MAX.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum)
             ? std::numeric_limits<int64_t>::max()
             : sum;
}
inline int64_t SaturatingMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product)
             ? std::numeric_limits<int64_t>::max()
             : product;
}
inline int64_t CeilDivide(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor > 0 ? 1 : 0);
}
inline int64_t RoundUp(int64_t count, int64_t multiple) {
  return SaturatingMultiply(CeilDivide(count, multiple), multiple);
}

}  // namespace hoist

#endif  // HOIST_SUPPORT_BYTE_SIZE_H_
