// Internal. Arithmetic happens in three wide types: int64_t, double and
// Complex. Elements are widened a block at a time and rounded once on the way
// back, so each op is compiled once and not once for each of thirty element
// types.

#ifndef HOIST_HLO_EVALUATOR_WIDE_H_
#define HOIST_HLO_EVALUATOR_WIDE_H_

#include <complex>
#include <cstdint>
#include <vector>

#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

using Complex = std::complex<double>;

// Elements a block: few enough that the wide copies stay in the fastest cache.
inline constexpr int64_t kBlockSize = 256;

// Room for a block, left uninitialized.
template <typename Wide>
union Block {
  Block() {}
  Wide values[kBlockSize];
};

// For pred and the integers. A u64 keeps its bits; narrowing wraps.
void Widen(ElementType type, const char* from, int64_t count, int64_t* to);
void Narrow(const int64_t* from, int64_t count, ElementType type, char* to);
// For any type. A complex number gives its real part; integers saturate.
void Widen(ElementType type, const char* from, int64_t count, double* to);
void Narrow(const double* from, int64_t count, ElementType type, char* to);
void Widen(ElementType type, const char* from, int64_t count, Complex* to);
void Narrow(const Complex* from, int64_t count, ElementType type, char* to);

inline bool IsIntegral(ElementType type) {
  return type == ElementType::kPred || IsInteger(type);
}

// What `convert` does.
void ConvertElements(ElementType from_type, const char* from, int64_t count,
                     ElementType to_type, char* to);
Literal Converted(const Literal& array, ElementType type);

template <typename Wide>
std::vector<Wide> Widened(const Literal& array) {
  std::vector<Wide> values(array.element_count());
  Widen(array.type(), array.bytes(), array.element_count(), values.data());
  return values;
}

// With both parts of each complex number.
std::vector<double> WidenedParts(const Literal& array);

template <typename Wide>
Literal Narrowed(const std::vector<Wide>& values, Shape shape) {
  Literal array = Literal::Uninitialized(shape);
  Narrow(values.data(), shape.element_count(), shape.type(),
         array.mutable_bytes());
  return array;
}

// An integer array as indices that are safe to add to: all beyond 2^61 either
// way count as that.
std::vector<int64_t> IndicesOf(const Literal& array);
int64_t IndexAt(const Literal& array, int64_t i);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_WIDE_H_
