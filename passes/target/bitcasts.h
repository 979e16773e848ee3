// Finds the reshapes and transposes that leave every byte where it is.

#ifndef HOIST_PASSES_TARGET_BITCASTS_H_
#define HOIST_PASSES_TARGET_BITCASTS_H_

#include "hoist/hlo/module.h"

namespace hoist {

// Turns those that were not fused into bitcasts, which take no time and no
// memory. The layouts must be final. Returns whether there were any.
bool ReshapesToBitcasts(Module& module);

}  // namespace hoist

#endif  // HOIST_PASSES_TARGET_BITCASTS_H_
