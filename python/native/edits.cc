#include "hoist/python/native/edits.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "hoist/hlo/builder.h"
#include "hoist/parser/text_parser.h"

namespace hoist::python {
namespace {

Editor EditorOf(const ModuleHandle& owner) {
  owner->buffer_assignment.clear();
  return Editor(owner->module);
}

Instr Within(const ComputationHandle& parent, const InstrHandle& handle) {
  const Instr instr = handle.get();
  if (handle.owner != parent.owner || instr.parent() != parent.get()) {
    throw Error(absl::StrCat(instr.name(), " is not in the computation ",
                             parent.get().name()));
  }
  return instr;
}

Instr Beside(const InstrHandle& neighbour, const InstrHandle& handle) {
  return Within({neighbour.owner, neighbour.get().parent()}, handle);
}

void AppendParameters(const std::vector<Instr>& values, std::string& text) {
  for (size_t i = 0; i < values.size(); ++i)
    absl::StrAppend(&text, "operand", i, " = ", values[i].shape().text(),
                    " parameter(", i, ")\n");
}

// Computations with the names and signatures of those that `attributes` names.
std::string StandInCallees(const Module& module, absl::string_view attributes) {
  std::vector<absl::string_view> words =
      absl::StrSplit(attributes, absl::ByAnyChar("={}, %"), absl::SkipEmpty());
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  std::string text;
  for (const absl::string_view word : words) {
    const Computation callee = module.FindComputation(word);
    if (!callee) continue;
    absl::StrAppend(&text, "%", word, " {\n");
    AppendParameters(callee.parameters(), text);
    absl::StrAppend(&text, "ROOT result = ", callee.root().shape().text(),
                    " custom-call(), custom_call_target=\"\"\n}\n");
  }
  return text;
}

}  // namespace

// The parser already knows every attribute and shape rule, so the instruction
// is read in a module of its own and copied across.
InstrHandle AddInstruction(const ComputationHandle& parent,
                           const std::string& opcode,
                           const std::vector<InstrHandle>& operands,
                           const std::optional<std::string>& shape,
                           const std::string& attributes) {
  if (opcode == "parameter" || opcode == "constant")
    throw Error(
        "add() makes neither parameters nor constants; see add_constant()");
  const Module& module = parent.owner->module;
  std::vector<Instr> values;
  values.reserve(operands.size());
  for (const InstrHandle& operand : operands)
    values.push_back(Within(parent, operand));
  std::string text =
      absl::StrCat("HloModule edit\n", StandInCallees(module, attributes),
                   "ENTRY %hoist.edit {\n");
  AppendParameters(values, text);
  absl::StrAppend(&text, "ROOT added = ", shape.value_or(""), " ", opcode, "(");
  for (size_t i = 0; i < values.size(); ++i)
    absl::StrAppend(&text, i == 0 ? "" : ", ", "operand", i);
  absl::StrAppend(&text, ")", attributes.empty() ? "" : ", ", attributes,
                  "\n}\n");
  const Module scratch =
      ValueOrRaise(ParseModule(text, {.source_name = "add()"}));

  const Instr model = scratch.entry().root();
  std::vector<Computation> callees = model.callees();
  for (Computation& callee : callees)
    callee = module.FindComputation(callee.name());
  if (model.operand_count() != values.size() || model.is(Opcode::kParameter) ||
      std::count(callees.begin(), callees.end(), Computation()) > 0) {
    throw Error(
        absl::StrCat("add() cannot make '", opcode, "' from these arguments"));
  }
  return {parent.owner,
          EditorOf(parent.owner)
              .Add(parent.get(), {.opcode = model.opcode(),
                                  .shape = model.shape(),
                                  .operands = values,
                                  .callees = callees,
                                  .number = model.tuple_index(),
                                  .attributes = &model.attributes(),
                                  .metadata = &model.metadata(),
                                  .sharding = model.sharding()})};
}

InstrHandle AddConstant(const ComputationHandle& parent,
                        const std::string& literal) {
  Editor editor = EditorOf(parent.owner);
  return {parent.owner, Builder(editor, parent.get())
                            .Constant(ValueOrRaise(ParseLiteral(literal)))};
}

void SetRoot(const ComputationHandle& parent, const InstrHandle& root) {
  EditorOf(parent.owner).SetRoot(Within(parent, root));
}

void SetOperand(const InstrHandle& user, int slot, const InstrHandle& operand) {
  if (slot < 0 || slot >= user.get().operand_count())
    throw Error(absl::StrCat(user.get().name(), " has no operand ", slot));
  EditorOf(user.owner).SetOperand(user.get(), slot, Beside(user, operand));
}

void ReplaceAllUses(const InstrHandle& original,
                    const InstrHandle& replacement) {
  EditorOf(original.owner)
      .ReplaceAllUses(original.get(), Beside(original, replacement));
}

void Remove(const InstrHandle& handle) {
  const Instr instr = handle.get();
  const char* why = instr.use_count() > 0          ? "it still has users"
                    : instr.is_root()              ? "it is the root"
                    : instr.is(Opcode::kParameter) ? "it is a parameter"
                                                   : nullptr;
  if (why != nullptr)
    throw Error(absl::StrCat("cannot remove ", instr.name(), ": ", why));
  EditorOf(handle.owner).Remove(instr);
}

void SetFrontendAttribute(const InstrHandle& instr, const std::string& key,
                          const std::optional<std::string>& value) {
  Attributes attributes = instr.get().attributes();
  EditorOf(instr.owner)
      .SetAttributes(instr.get(), value ? attributes.SetFrontend(key, *value)
                                        : attributes.EraseFrontend(key));
}

}  // namespace hoist::python
