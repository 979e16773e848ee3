// A computation that is being generated, and the values that it has so far.

#ifndef HOIST_TESTS_RANDOM_SCOPE_H_
#define HOIST_TESTS_RANDOM_SCOPE_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/module.h"
#include "hoist/support/random.h"

namespace hoist {

template <typename T>
T OneOf(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.Below(static_cast<int64_t>(choices.size()))];
}

Shape RandomArrayShape(Random& random);
// A function of the shape alone, since XLA wants a loop or a conditional to
// agree with its callees.
Sharding UsualSharding(Shape shape);

class Scope {
 public:
  Scope(Editor& editor, Computation computation, Random& random, bool sharded)
      : builder_(editor, computation), random_(random), sharded_(sharded) {}

  Builder& build() { return builder_; }
  Editor& editor() { return builder_.editor(); }
  Random& random() { return random_; }
  const std::vector<Instr>& values() const { return values_; }

  // Offers a value, and the elements of a tuple, to later ops.
  Instr Keep(Instr value);
  // Gives the value the usual sharding, if the module is sharded.
  Instr Pin(Instr value);

  // Recent values and unused ones are likelier, so that little is dead.
  Instr AnyArray();
  Instr AnyNumbers();  // Not pred.
  // An old value of this shape, or one made from old values.
  Instr ValueOf(Shape shape);
  // A constant or a broadcast one, often a value that algebra treats specially.
  Instr Constant(Shape shape, Random& random);
  Instr Index() { return ValueOf(Shape::Scalar(ElementType::kS32)); }

  // add or maximum, on two scalars.
  Computation Combiner(ElementType type, Random& random);

 private:
  Instr Adapt(Instr source, Shape shape);

  Builder builder_;
  Random& random_;
  bool sharded_;
  std::vector<Instr> values_;
};

}  // namespace hoist

#endif  // HOIST_TESTS_RANDOM_SCOPE_H_
