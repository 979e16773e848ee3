// The default policy. It exists to agree with XLA, quirks included: a list of
// opcodes that may move, and a tug of war over fusion between the two sides of
// the boundary. docs/conditional-code-motion.md has the rules.

#ifndef HOIST_PASSES_CONDITIONAL_XLA_POLICY_H_
#define HOIST_PASSES_CONDITIONAL_XLA_POLICY_H_

#include <memory>

#include "hoist/passes/conditional/policy.h"

namespace hoist {

std::unique_ptr<MotionPolicy> MakeXlaPolicy();

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_XLA_POLICY_H_
