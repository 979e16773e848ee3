// Gives conditionals the form that code motion can work on.

#ifndef HOIST_PASSES_CONDITIONAL_CANONICALIZER_H_
#define HOIST_PASSES_CONDITIONAL_CANONICALIZER_H_

#include "hoist/hlo/module.h"

namespace hoist {

// Makes each conditional return a tuple whose only users are
// get-tuple-elements. Returns whether the module changed. One that is scheduled
// and fused is left alone.
bool CanonicalizeConditionals(Module& module);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_CANONICALIZER_H_
