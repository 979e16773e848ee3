// How many times a while loop runs its body.

#ifndef HOIST_HLO_ANALYSIS_TRIP_COUNT_H_
#define HOIST_HLO_ANALYSIS_TRIP_COUNT_H_

#include <cstdint>
#include <optional>

#include "hoist/hlo/module.h"

namespace hoist {

// An integer in a loop's state that each trip moves by a constant, and that the
// condition compares with a constant.
struct LoopCounter {
  int index = 0;  // In the state tuple; -1 if the counter is the whole state.
  // As Literal::GetInt gives them.
  int64_t start = 0;
  int64_t step = 0;
  int64_t trips = 0;
};

// None if there is no such counter, or if it would wrap around before the
// condition fails. Looks through copies, fusions and calls, and at a bounded
// number of instructions.
std::optional<LoopCounter> FindLoopCounter(Instr loop);

// What the instructions prove. Rewrites rely on this one alone.
std::optional<int64_t> ProvenTripCount(Instr loop);

// What the instructions prove, or else what backend_config says under
// known_trip_count.
std::optional<int64_t> TripCount(Instr loop);

}  // namespace hoist

#endif  // HOIST_HLO_ANALYSIS_TRIP_COUNT_H_
