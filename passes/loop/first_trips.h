// Internal: runs the scalar part of a loop's first trip, for conditions that
// trip_count.h has no formula for.

#ifndef HOIST_PASSES_LOOP_FIRST_TRIPS_H_
#define HOIST_PASSES_LOOP_FIRST_TRIPS_H_

#include <cstdint>
#include <optional>

#include "hoist/hlo/module.h"

namespace hoist {

// 0 or 1, if scalar constants show that the loop runs just that often.
std::optional<int64_t> EvaluateShortTripCount(Instr loop);

}  // namespace hoist

#endif  // HOIST_PASSES_LOOP_FIRST_TRIPS_H_
