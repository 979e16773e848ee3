// An op's dimensions as factors, as in an einsum: a product is
// (i,k),(k,j)->(i,j) and a reshape ((ij),k)->(i,(jk)). What asks how an op
// treats a dimension asks here, and needs to know no opcode.

#ifndef HOIST_HLO_SEMANTICS_FACTORS_H_
#define HOIST_HLO_SEMANTICS_FACTORS_H_

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/module.h"

namespace hoist {

// What it takes to compute an op piece by piece along a factor.
enum class FactorKind : uint8_t {
  // Nothing: a piece of the results needs the same piece of the operands.
  kPassesThrough,
  // The pieces give partial results, which the op's reducer, or a sum,
  // combines.
  kReduced,
  // A piece needs elements from other places along it, as a window, a pad, a
  // slice or a reversal does. Its dimensions may differ in size. If no result
  // has it, as with the window of a kernel's gradient, the pieces are also
  // summed.
  kNeighbours,
  // It cannot be cut.
  kWhole,
};

struct Factor {
  int64_t size = 1;
  FactorKind kind = FactorKind::kPassesThrough;
};

class Factors {
 public:
  // Names an array: an operand, or a leaf of the result.
  struct Side {
    bool is_result;
    int index;
  };
  static Side Operand(int index) { return {false, index}; }
  static Side Result(int leaf = 0) { return {true, leaf}; }

  // False for an op that only hands values on or runs callees on them, where
  // dataflow tells what goes where.
  explicit operator bool() const { return !first_dims_.empty(); }

  absl::Span<const Factor> all() const { return factors_; }
  const Factor& operator[](int factor) const { return factors_[factor]; }

  // The factors of a dimension, the most major first. One of size 1 may have
  // none.
  absl::InlinedVector<int, 2> Of(Side side, int64_t dimension) const;
  // The dimension that holds the factor, or -1.
  int64_t DimensionOf(Side side, int factor) const;
  // The dimension of `to` that is all of this one of `from`, element for
  // element, and nothing else; or -1.
  int64_t Follow(Side from, int64_t dimension, Side to) const;

  // "(i,k),(k,j)->(i,j) reduced={k}", for messages and tests.
  std::string ToString() const;

 private:
  friend class FactorBuilder;

  // That a dimension has a factor. Those of one dimension are in order.
  struct Link {
    int32_t dimension;  // Counted through all arrays.
    int32_t factor;
  };

  int ArrayOf(Side side) const {
    return side.index + (side.is_result ? operand_count_ : 0);
  }
  absl::Span<const Link> LinksIn(int32_t first, int32_t end) const;

  int operand_count_ = 0;
  absl::InlinedVector<int32_t, 8> first_dims_;  // By array, then the end.
  absl::InlinedVector<Factor, 8> factors_;
  absl::InlinedVector<Link, 24> links_;  // By dimension.
};

// The frontend attribute in which a custom call gives its own factors.
inline constexpr absl::string_view kShardingRuleAttribute =
    "xla.sdy.sharding_rule";

// A custom call that a callback of its author's partitions. Its factors only
// say how shardings spread: those of different arrays may have to be cut
// together.
bool PartitionsItself(Instr instr);

// The instruction must have passed the verifier. A dynamic dimension counts as
// its bound, and an unbounded one as 1.
Factors FactorsOf(Instr instr);

}  // namespace hoist

#endif  // HOIST_HLO_SEMANTICS_FACTORS_H_
