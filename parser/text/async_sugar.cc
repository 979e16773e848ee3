#include "hoist/parser/text/async_sugar.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist::text {
namespace {

constexpr int kMaxUpdatesFollowed = 16;
// A computation under any other name is written out, to keep the names in it.
constexpr absl::string_view kBodyStem = "async_wrapped";

bool CanBeWrapped(Opcode opcode) {
  return opcode != Opcode::kParameter && opcode != Opcode::kConstant &&
         opcode != Opcode::kUnknown && opcode != Opcode::kAsyncUpdate &&
         !HasTrait(opcode, kBeginsAsync | kEndsAsync) &&
         !OpcodeNamed(absl::StrCat(OpcodeName(opcode), "-start"));
}

bool TakesAliasing(Opcode opcode) {
  return std::ranges::count(InfoOf(opcode).optional,
                            Attr::kOutputToOperandAliasing) != 0;
}

// Whether reading the start's one list of attributes gives both back.
bool SharesAttributes(Instr start, Instr inner) {
  const Attributes& outer = start.attributes();
  const Attributes& own = inner.attributes();
  return !start.pinned() && !inner.sharding() &&
         &inner.metadata() == &start.metadata() &&
         own.frontend() == outer.frontend() &&
         own.text(Attr::kBackendConfig) == outer.text(Attr::kBackendConfig) &&
         !own.has(Attr::kParameterReplication) &&
         !(outer.has(Attr::kOutputToOperandAliasing) &&
           TakesAliasing(inner.opcode()));
}

bool OnlyForwardsOperands(Instr start, Instr inner) {
  const Computation body = inner.parent();
  if (body.instruction_count() != inner.operand_count() + 1 ||
      inner.operand_count() != start.operand_count() ||
      inner.has_control_edges()) {
    return false;
  }
  for (int i = 0; i < inner.operand_count(); ++i) {
    const Instr operand = inner.operand(i);
    if (!operand.is(Opcode::kParameter) || operand.parameter_number() != i ||
        operand.shape() != start.operand(i).shape() || operand.sharding() ||
        operand.has_control_edges() || !operand.attributes().empty() ||
        !operand.metadata().empty()) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<AsyncWord> AsyncWordNamed(absl::string_view word) {
  static constexpr std::pair<absl::string_view, Opcode> kSuffixes[] = {
      {"-start", Opcode::kAsyncStart},
      {"-update", Opcode::kAsyncUpdate},
      {"-done", Opcode::kAsyncDone}};
  for (const auto& [suffix, step] : kSuffixes) {
    if (!absl::ConsumeSuffix(&word, suffix)) continue;
    const std::optional<Opcode> wrapped = OpcodeNamed(word);
    if (wrapped && CanBeWrapped(*wrapped)) return AsyncWord{step, *wrapped};
    break;
  }
  return std::nullopt;
}

Instr AddWrappedStart(Editor& editor, Computation parent, InstrSpec spec) {
  Attributes inner = spec.attributes ? *spec.attributes : Attributes();
  Attributes outer;
  outer.SetFrontend(inner.frontend());
  for (const Attr key :
       {Attr::kAsyncExecutionThread, Attr::kParameterReplication,
        Attr::kOutputToOperandAliasing, Attr::kBackendConfig}) {
    if (!inner.has(key)) continue;
    if (key == Attr::kOutputToOperandAliasing && TakesAliasing(spec.opcode)) {
      continue;
    }
    outer.Set(*inner.find(key));
    if (key != Attr::kBackendConfig) inner.Erase(key);
  }
  const Computation body = editor.AddComputation(kBodyStem);
  std::vector<Instr> parameters;
  for (const Instr operand : spec.operands) {
    parameters.push_back(
        editor.Add(body, {.opcode = Opcode::kParameter,
                          .shape = operand.shape(),
                          .number = static_cast<int>(parameters.size()),
                          .name = "async_param",
                          .position = spec.position}));
  }
  editor.SetRoot(editor.Add(body, {.opcode = spec.opcode,
                                   .shape = spec.shape.element(1),
                                   .operands = parameters,
                                   .callees = spec.callees,
                                   .number = spec.number,
                                   .attributes = &inner,
                                   .metadata = spec.metadata,
                                   .position = spec.position}));
  spec.opcode = Opcode::kAsyncStart;
  spec.callees = {&body, 1};
  spec.number = 0;
  spec.attributes = &outer;
  return editor.Add(parent, spec);
}

void SpreadExecutionThread(Editor& editor, Instr start) {
  const absl::string_view thread =
      start.attributes().text(Attr::kAsyncExecutionThread);
  if (thread.empty()) return;
  std::vector<Computation> work = {start.callee()};
  while (!work.empty()) {
    const Computation computation = work.back();
    work.pop_back();
    // One that names a thread of its own is left for the verifier to judge.
    if (!computation.execution_thread().empty()) continue;
    editor.SetExecutionThread(computation, thread);
    for (const Instr instr : computation.instructions()) {
      if (instr.is(Opcode::kAsyncStart)) continue;
      for (const Computation callee : instr.callees()) work.push_back(callee);
    }
  }
}

Instr WrappedInstruction(Instr step) {
  for (int i = 0; !step.is(Opcode::kAsyncStart); ++i) {
    if (i == kMaxUpdatesFollowed || step.operand_count() == 0 ||
        !(step.is(Opcode::kAsyncUpdate) || step.is(Opcode::kAsyncDone))) {
      return {};
    }
    step = step.operand(0);
  }
  if (step.callee_count() != 1) return {};
  const Computation body = step.callee();
  const Instr inner = body.root();
  const Shape shape = step.shape();
  const bool fits = inner && absl::StartsWith(body.name(), kBodyStem) &&
                    body.caller_count() == 1 && !body.is_entry() &&
                    CanBeWrapped(inner.opcode()) && shape.is_tuple() &&
                    shape.tuple_size() >= 2 && shape.element(0).is_tuple() &&
                    shape.element(1) == inner.shape() &&
                    body.execution_thread() ==
                        step.attributes().text(Attr::kAsyncExecutionThread) &&
                    SharesAttributes(step, inner) &&
                    OnlyForwardsOperands(step, inner);
  return fits ? inner : Instr();
}

}  // namespace hoist::text
