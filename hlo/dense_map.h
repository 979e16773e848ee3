// Facts about instructions or computations, in an array indexed by id.

#ifndef HOIST_HLO_DENSE_MAP_H_
#define HOIST_HLO_DENSE_MAP_H_

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "hoist/hlo/module.h"

namespace hoist {

// As large as the module: make one a pass, not one a computation. It grows to
// hold what is added later, which moves its values.
template <typename Key, typename Value>
class DenseMap {
  static_assert(!std::is_same_v<Value, bool>, "use uint8_t");

 public:
  explicit DenseMap(const Module& module, Value initial = Value())
      : initial_(std::move(initial)),
        values_(std::is_same_v<Key, Instr> ? module.instruction_limit()
                                           : module.computation_limit(),
                initial_) {}

  Value& operator[](Key key) {
    if (key.index() >= values_.size()) [[unlikely]] {
      values_.resize(size_t{key.index()} + 1, initial_);
    }
    return values_[key.index()];
  }
  const Value& operator[](Key key) const {
    return key.index() < values_.size() ? values_[key.index()] : initial_;
  }

 private:
  Value initial_;
  std::vector<Value> values_;
};

template <typename Value>
using InstrMap = DenseMap<Instr, Value>;
template <typename Value>
using ComputationMap = DenseMap<Computation, Value>;

}  // namespace hoist

#endif  // HOIST_HLO_DENSE_MAP_H_
