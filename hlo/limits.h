// The largest input that the readers accept. Each is far above any real dump,
// and together they bound recursion and keep size arithmetic from overflowing.

#ifndef HOIST_HLO_LIMITS_H_
#define HOIST_HLO_LIMITS_H_

#include <cstdint>

namespace hoist {

inline constexpr int kMaxNameLength = 4096;
inline constexpr int kMaxRank = 256;
inline constexpr int kMaxTupleDepth = 64;
inline constexpr int64_t kMaxTupleLeaves = int64_t{1} << 22;
inline constexpr int64_t kMaxArrayBytes = int64_t{1} << 60;
inline constexpr int64_t kMaxParameters = int64_t{1} << 22;
inline constexpr int kMaxCallees = 65535;
inline constexpr int64_t kMaxDevices = int64_t{1} << 22;
// The verifier checks this one, so passes may recurse over the call graph.
inline constexpr int kMaxCallDepth = 1000;

}  // namespace hoist

#endif  // HOIST_HLO_LIMITS_H_
