#include "hoist/hlo/evaluator/program.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist::internal {
namespace {

bool RunsEarly(Instr instr) {
  return instr.is(Opcode::kGetTupleElement) && !instr.has_control_edges();
}

// Taking a tuple apart at once lets it die, so that its elements have one owner
// and can be updated in place.
void AppendWithElements(Instr instr, std::vector<Instr>& order) {
  order.push_back(instr);
  if (!instr.shape().is_tuple()) return;
  for (const Instr user : instr.users()) {
    if (RunsEarly(user)) AppendWithElements(user, order);
  }
}

}  // namespace

int64_t LiteralBytes(Shape shape) {
  if (shape.is_array())
    return SaturatingMultiply(shape.element_count(), ByteWidth(shape.type()));
  int64_t bytes = 0;
  for (const Shape element : shape.elements())
    bytes = SaturatingAdd(bytes, LiteralBytes(element));
  return bytes;
}

bool HasNoLiteral(Shape shape) {
  if (shape.is_tuple()) return absl::c_any_of(shape.elements(), HasNoLiteral);
  return shape.type() == ElementType::kBuffer ||
         (!shape.is_static() &&
          absl::c_linear_search(shape.dims(), kUnboundedSize));
}

Program::Program(Computation body) {
  std::vector<Instr> order;
  order.reserve(body.instruction_count());
  for (const Instr instr : body.instructions()) {
    if (!RunsEarly(instr)) AppendWithElements(instr, order);
  }
  absl::flat_hash_map<uint32_t, uint32_t> step_of(order.size());
  steps.reserve(order.size());
  reads.reserve(2 * order.size());
  for (const Instr instr : order) {
    step_of[instr.index()] = steps.size();
    // A parameter's bytes were charged by the caller, and a known constant's
    // are the module's.
    const bool is_free =
        instr.is(Opcode::kParameter) || instr.literal() != nullptr;
    Step step = {
        instr,         static_cast<uint32_t>(reads.size()),      0, false,
        WorkOf(instr), is_free ? 0 : LiteralBytes(instr.shape())};
    if (!without_literal && HasNoLiteral(instr.shape()))
      without_literal = instr;
    for (const Instr operand : instr.operands())
      reads.push_back({step_of[operand.index()], false});
    if (instr.has_control_edges()) {
      has_control_edges = true;
      for (const Instr predecessor : instr.control_predecessors()) {
        reads.push_back({step_of[predecessor.index()], false});
        ++step.predecessor_count;
      }
    }
    steps.push_back(step);
  }
  root = step_of[body.root().index()];
  steps[root].is_read = true;
  for (size_t i = steps.size(); i-- > 0;) {
    for (int slot = steps[i].instr.operand_count(); slot-- > 0;) {
      Read& read = reads[steps[i].first_read + slot];
      read.is_last = !steps[read.step].is_read;
      steps[read.step].is_read = true;
    }
  }
}

}  // namespace hoist::internal
