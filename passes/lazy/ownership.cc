#include "hoist/passes/lazy/ownership.h"

#include "hoist/hlo/module_config.h"

namespace hoist {
namespace {

// The instruction whose result holds `value`, and the leaf at which it starts.
std::pair<Instr, int64_t> SourceOf(Instr value) {
  int64_t leaf = 0;
  for (; value.is(Opcode::kGetTupleElement); value = value.operand(0))
    leaf += value.operand(0).shape().first_leaf_of(value.tuple_index());
  return {value, leaf};
}

}  // namespace

Ownership::Ownership(const Module& module) {
  const auto add = [&](int64_t parameter, const ShapeIndex& index) {
    donated_.insert(
        {parameter,
         module.entry().parameter(parameter).shape().FirstLeafAt(index)});
  };
  for (const InputOutputAlias& alias : module.config().aliases)
    add(alias.parameter, alias.parameter_index);
  for (const BufferDonor& donor : module.config().donors)
    add(donor.parameter, donor.parameter_index);
}

bool Ownership::IsState(Instr value) const {
  const auto [source, leaf] = SourceOf(value);
  if (!source.is(Opcode::kParameter)) return false;
  const Computation parent = source.parent();
  if (parent.is_entry())
    return donated_.contains({source.parameter_number(), leaf});
  if (parent.caller_count() != 1) return false;
  const Instr caller = parent.callers().front();
  return caller.is(Opcode::kWhile) && caller.callee(0) == parent;
}

bool Ownership::Owns(Instr value) const {
  const Instr source = SourceOf(value).first;
  return source.is(Opcode::kParameter) ? IsState(value)
                                       : !source.is(Opcode::kConstant);
}

}  // namespace hoist
