// Gives each call, loop and conditional computations of its own, as buffer
// assignment needs: an instruction then stands for one buffer.

#ifndef HOIST_PASSES_SIMPLIFY_FLATTEN_CALL_GRAPH_H_
#define HOIST_PASSES_SIMPLIFY_FLATTEN_CALL_GRAPH_H_

#include "absl/status/statusor.h"
#include "hoist/hlo/module.h"

namespace hoist {

// Returns whether it changed the module. Reducers stay shared. Fails, and
// changes nothing, if shared calls nest so that the copies would be too many.
absl::StatusOr<bool> FlattenCallGraph(Module& module);

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_FLATTEN_CALL_GRAPH_H_
