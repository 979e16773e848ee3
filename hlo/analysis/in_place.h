// Which instructions must write over an operand, and which may.

#ifndef HOIST_HLO_ANALYSIS_IN_PLACE_H_
#define HOIST_HLO_ANALYSIS_IN_PLACE_H_

#include <cstdint>
#include <vector>

#include "hoist/hlo/module.h"

namespace hoist {

// The element of a tuple that holds one of its leaves.
int ElementHolding(Shape tuple, int64_t leaf);

// A leaf of the result that lies in the buffer of a leaf of an operand.
struct Overwrite {
  int32_t leaf = 0;
  int32_t operand = 0;
  int32_t operand_leaf = 0;
};

// What every back end does in place: dynamic-update-slice, scatter, the
// collectives that take their output as an operand, output_to_operand_aliasing,
// a fusion or async start around one of these, and an all-reduce-start on a
// value that nothing else reads. No leaf of the result comes twice. Loops are
// not listed here: see dataflow.h.
std::vector<Overwrite> OverwritesOf(Instr instr);

// Whether the result may lie where an operand of the same size does.
enum class Sharing : uint8_t {
  kNever,
  // Each element is read before the one in its place is written, on any back
  // end: elementwise ops, and fusions that use the operand only so.
  kElementwise,
  // So it is if the back end chooses: a reshape that moves nothing, an
  // all-reduce of one array, a sharding annotation.
  kByChoice,
};

// Replaces `sharing` with an answer for each operand, which holds for every
// leaf of the result that has the operand's size.
void FindSharing(Instr instr, std::vector<Sharing>& sharing);

// The operand slots that lead from an update inside a fusion, through earlier
// updates and views, back to the parameter that it writes over.
using UpdatePath = std::vector<Use>;

// The updates of a fusion that works in place whose target the fusion also
// reads elsewhere than where it is about to write, so that it could see its own
// writes.
std::vector<UpdatePath> UnsafeUpdatesIn(Instr fusion);

}  // namespace hoist

#endif  // HOIST_HLO_ANALYSIS_IN_PLACE_H_
