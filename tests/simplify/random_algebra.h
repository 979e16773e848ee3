// Random straight-line modules in which each op tends to read the one before,
// with the constants and inputs on which identities break.

#ifndef HOIST_TESTS_SIMPLIFY_RANDOM_ALGEBRA_H_
#define HOIST_TESTS_SIMPLIFY_RANDOM_ALGEBRA_H_

#include <cstdint>
#include <vector>

#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist {

enum class Ops : uint8_t { kViews, kMovement, kElementwise, kAll };

Module RandomAlgebra(uint64_t seed, Ops ops);

// Zeros of both signs, infinities, NaNs, and the ends of each integer type.
std::vector<Literal> AwkwardArguments(const Module& module, uint64_t seed);

}  // namespace hoist

#endif  // HOIST_TESTS_SIMPLIFY_RANDOM_ALGEBRA_H_
