#include "hoist/cost_model/cost.h"

#include <algorithm>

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

}  // namespace hoist
