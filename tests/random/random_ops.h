// Random ops without effects or control flow.

#ifndef HOIST_TESTS_RANDOM_RANDOM_OPS_H_
#define HOIST_TESTS_RANDOM_RANDOM_OPS_H_

#include "hoist/hlo/module.h"
#include "hoist/support/random.h"
#include "hoist/tests/random/scope.h"

namespace hoist {

// Adds one op on the scope's values.
Instr AddRandomOp(Scope& scope);

// Adds a few ops that keep the array's shape. Equal `recipe`s give equal ops,
// so that branches can end alike.
Instr AddRandomTail(Scope& scope, Instr value, Random recipe);

}  // namespace hoist

#endif  // HOIST_TESTS_RANDOM_RANDOM_OPS_H_
