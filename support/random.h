// Seeded random numbers that are the same on every platform, which neither the
// standard distributions nor Abseil's promise.

#ifndef HOIST_SUPPORT_RANDOM_H_
#define HOIST_SUPPORT_RANDOM_H_

#include <cstdint>

namespace hoist {

// The SplitMix64 finalizer: also a hash that does not change between runs.
inline uint64_t MixBits(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(uint64_t seed) : state_(MixBits(seed)) {}

  uint64_t Next() { return MixBits(state_ += 0x9e3779b97f4a7c15); }
  // In [0, bound), for a positive bound.
  int64_t Below(int64_t bound) {
    return static_cast<int64_t>(Next() % static_cast<uint64_t>(bound));
  }
  // In [low, high].
  int64_t Between(int64_t low, int64_t high) {
    return low + Below(high - low + 1);
  }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  // In [0, 1).
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

}  // namespace hoist

#endif  // HOIST_SUPPORT_RANDOM_H_
