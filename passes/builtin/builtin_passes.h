// Every pass and pipeline that Hoist comes with.

#ifndef HOIST_PASSES_BUILTIN_BUILTIN_PASSES_H_
#define HOIST_PASSES_BUILTIN_BUILTIN_PASSES_H_

#include "hoist/passes/registry.h"

namespace hoist {

const PassRegistry& BuiltinPasses();

}  // namespace hoist

#endif  // HOIST_PASSES_BUILTIN_BUILTIN_PASSES_H_
