#include "hoist/cost_model/cost.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"

namespace hoist {

absl::string_view BoundName(Bound bound) {
  constexpr absl::string_view kNames[kBoundCount] = {
      "matrix unit", "vector unit", "memory", "links", "host"};
  return kNames[static_cast<int>(bound)];
}

Bound Cost::bound() const {
  return static_cast<Bound>(
      std::max_element(seconds_by_bound.begin(), seconds_by_bound.end()) -
      seconds_by_bound.begin());
}

void Cost::Add(const Cost& other, double times) {
  if (times == 0) return;
  flops += times * other.flops;
  transcendentals += times * other.transcendentals;
  bytes_accessed += times * other.bytes_accessed;
  bytes_sent += times * other.bytes_sent;
  matrix_work += times * other.matrix_work;
  vector_work += times * other.vector_work;
  seconds += times * other.seconds;
  for (int i = 0; i < kBoundCount; ++i) {
    seconds_by_bound[i] += times * other.seconds_by_bound[i];
  }
  has_unknown_work |= other.has_unknown_work;
  has_unknown_trips |= other.has_unknown_trips;
}

std::string FormatSeconds(double seconds) {
  if (seconds >= 1e6) return absl::StrFormat("%.2e s", seconds);
  if (seconds >= 1 || seconds == 0) return absl::StrFormat("%.2f s", seconds);
  if (seconds >= 1e-3) return absl::StrFormat("%.2f ms", seconds * 1e3);
  if (seconds >= 1e-6) return absl::StrFormat("%.2f us", seconds * 1e6);
  return absl::StrFormat("%.2f ns", seconds * 1e9);
}

std::string DescribeTime(const Cost& cost) {
  std::vector<int> bounds;
  for (int i = 0; i < kBoundCount; ++i) {
    if (cost.seconds_by_bound[i] > cost.seconds * 0.005) bounds.push_back(i);
  }
  std::stable_sort(bounds.begin(), bounds.end(), [&](int a, int b) {
    return cost.seconds_by_bound[a] > cost.seconds_by_bound[b];
  });
  std::string text = absl::StrFormat("%s %s, an estimate",
                                     cost.is_known() ? "about" : "at least",
                                     FormatSeconds(cost.seconds));
  for (int i : bounds) {
    absl::StrAppendFormat(&text, "%s %s %.0f%%",
                          i == bounds.front() ? "; bound by" : ",",
                          BoundName(static_cast<Bound>(i)),
                          100 * cost.seconds_by_bound[i] / cost.seconds);
  }
  return text;
}

}  // namespace hoist
