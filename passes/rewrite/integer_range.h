// Internal: bounds on the elements of an integer array.

#ifndef HOIST_PASSES_REWRITE_INTEGER_RANGE_H_
#define HOIST_PASSES_REWRITE_INTEGER_RANGE_H_

#include <cstdint>
#include <optional>

#include "absl/numeric/int128.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct IntegerRange {
  absl::int128 low;
  absl::int128 high;  // Included.

  bool Contains(const IntegerRange& other) const {
    return low <= other.low && other.high <= high;
  }
};

// The number that Literal::GetInt's answer stands for.
absl::int128 IntegerValue(ElementType type, int64_t bits);

// Of pred or an integer type.
IntegerRange RangeOfType(ElementType type);
// From the instruction and what lies up to kRangeDepth operands below it.
inline constexpr int kRangeDepth = 5;
IntegerRange RangeOf(Instr instr);

// What an integer `compare` gives for all operands in these ranges, if that is
// one answer.
std::optional<bool> DecideComparison(Instr compare, const IntegerRange& left,
                                     const IntegerRange& right);

}  // namespace hoist

#endif  // HOIST_PASSES_REWRITE_INTEGER_RANGE_H_
