// What running something costs: the work that it does, and an estimate of time.

#ifndef HOIST_COST_MODEL_COST_H_
#define HOIST_COST_MODEL_COST_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace hoist {

// The part of a chip that an instruction waits for.
enum class Bound : uint8_t { kMatrix, kVector, kMemory, kLinks, kHost };
inline constexpr int kBoundCount = 5;

// "matrix unit", "vector unit", "memory", "links", "host".
absl::string_view BoundName(Bound bound);

// Real numbers, since branches are weighed by their odds.
struct Cost {
  double flops = 0;
  double transcendentals = 0;
  double bytes_accessed = 0;
  double bytes_sent = 0;  // To other chips.
  // Flops on the matrix unit, as 16-bit ones and with its padding; and the
  // rest, which run on the vector unit.
  double matrix_work = 0;
  double vector_work = 0;

  // Zero without a chip.
  double seconds = 0;
  // The same, by what bounds each instruction.
  std::array<double, kBoundCount> seconds_by_bound = {};

  // Whether the figures leave something out, and so are too low: an op whose
  // work is not known counts only its operands' and result's bytes, and a loop
  // whose trips are not known counts one.
  bool has_unknown_work = false;
  bool has_unknown_trips = false;

  bool is_known() const { return !has_unknown_work && !has_unknown_trips; }
  Bound bound() const;  // The one with the most seconds.

  // Adds the cost of running `other` so many times.
  void Add(const Cost& other, double times = 1);
};

// "1.25 ms".
std::string FormatSeconds(double seconds);

// "about 1.25 ms, an estimate; bound by matrix unit 71%, memory 29%".
std::string DescribeTime(const Cost& cost);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_COST_H_
