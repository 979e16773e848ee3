// Internal: the edits that Python may make. Editor trusts its caller; these
// check first, and raise.

#ifndef HOIST_PYTHON_NATIVE_EDITS_H_
#define HOIST_PYTHON_NATIVE_EDITS_H_

#include <optional>
#include <string>
#include <vector>

#include "hoist/python/native/handles.h"

namespace hoist::python {

// `attributes` is HLO text, such as "dimensions={0}, to_apply=add". Without a
// shape, it is inferred.
InstrHandle AddInstruction(const ComputationHandle& parent,
                           const std::string& opcode,
                           const std::vector<InstrHandle>& operands,
                           const std::optional<std::string>& shape,
                           const std::string& attributes);
InstrHandle AddConstant(const ComputationHandle& parent,
                        const std::string& literal);
void SetRoot(const ComputationHandle& parent, const InstrHandle& root);
void SetOperand(const InstrHandle& user, int slot, const InstrHandle& operand);
void ReplaceAllUses(const InstrHandle& original,
                    const InstrHandle& replacement);
void Remove(const InstrHandle& instr);
void SetFrontendAttribute(const InstrHandle& instr, const std::string& key,
                          const std::optional<std::string>& value);

}  // namespace hoist::python

#endif  // HOIST_PYTHON_NATIVE_EDITS_H_
