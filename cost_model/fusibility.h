// Internal: what a back end is likely to fuse, for passes that run before one.

#ifndef HOIST_COST_MODEL_FUSIBILITY_H_
#define HOIST_COST_MODEL_FUSIBILITY_H_

#include "hoist/hlo/module.h"

namespace hoist {

// Whether a back end can compute it inside its users, without storing it.
bool FusesIntoUsers(Instr producer);
// Whether it can compute its operands on the fly.
bool FusesOperands(Instr consumer);

}  // namespace hoist

#endif  // HOIST_COST_MODEL_FUSIBILITY_H_
