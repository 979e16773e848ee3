// The public ways into the interpreter.

#include "hoist/hlo/evaluator/evaluator.h"

#include <cstddef>
#include <iterator>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/interpreter.h"
#include "hoist/hlo/evaluator/machine.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

std::vector<Literal> Flattened(DeviceArguments lists) {
  std::vector<Literal> all;
  for (std::vector<Literal>& list : lists)
    absl::c_move(list, std::back_inserter(all));
  return all;
}

}  // namespace

std::string Effect::ToString() const {
  constexpr absl::string_view kNames[] = {"infeed",  "outfeed",     "send",
                                          "recv",    "custom-call", "rng",
                                          "read of", "write to"};
  constexpr int kShownElements = 8;
  std::string text = absl::StrCat(kNames[static_cast<int>(kind)],
                                  target.empty() ? "" : " ", target, "(");
  for (size_t i = 0; i < operands.size(); ++i) {
    const Literal& operand = operands[i];
    absl::StrAppend(&text, i > 0 ? ", " : "",
                    operand.element_count() <= kShownElements
                        ? operand.ToString()
                        : operand.shape().WithoutLayout().ToString());
  }
  return absl::StrCat(text, ") on device ", device);
}

absl::StatusOr<RunResult> EvaluateOnDevices(const Module& module,
                                            const DeviceArguments& arguments,
                                            const EvalOptions& options) {
  internal::Interpreter interpreter(options);
  HOIST_ASSIGN_OR_RETURN(DeviceArguments all,
                         interpreter.Start(module, arguments));
  std::vector<int> devices(all.size());
  std::iota(devices.begin(), devices.end(), 0);
  std::vector<Literal> inputs = Flattened(std::move(all));
  std::vector<Literal> results(devices.size());
  HOIST_RETURN_IF_ERROR(interpreter.Run(
      module.entry(),
      {devices, absl::MakeSpan(inputs), absl::MakeSpan(results)}));
  return interpreter.Finish(std::move(results));
}

absl::StatusOr<Literal> Evaluate(const Module& module,
                                 absl::Span<const Literal> arguments,
                                 const EvalOptions& options) {
  HOIST_ASSIGN_OR_RETURN(
      RunResult run,
      EvaluateOnDevices(
          module, {std::vector<Literal>(arguments.begin(), arguments.end())},
          options));
  return std::move(run.results[0]);
}

absl::StatusOr<Literal> EvaluateInstruction(Instr instr,
                                            absl::Span<const Literal> operands,
                                            const EvalOptions& options) {
  EvalOptions pure = options;
  pure.grid.reset();
  std::vector<Literal> inputs(operands.begin(), operands.end());
  Literal result;
  HOIST_RETURN_IF_ERROR(internal::Interpreter(pure).RunAlone(
      instr, {{0}, absl::MakeSpan(inputs), {&result, 1}}));
  return result;
}

Machine::Machine(const Module& module, const EvalOptions& options)
    : module_(module),
      interpreter_(std::make_unique<internal::Interpreter>(options)) {}

Machine::~Machine() = default;

absl::StatusOr<DeviceArguments> Machine::Start(
    const DeviceArguments& arguments) {
  return interpreter_->Start(module_, arguments);
}

absl::StatusOr<std::vector<Literal>> Machine::Step(
    Instr instr, absl::Span<const int> devices, DeviceArguments operands) {
  if (devices.empty() || operands.size() != devices.size() ||
      !absl::c_is_sorted(devices) || devices.front() < 0 ||
      devices.back() >= interpreter_->device_count()) {
    return absl::InvalidArgumentError(
        "a step needs devices of the run, ascending, and operands for each");
  }
  std::vector<Literal> inputs = Flattened(std::move(operands));
  std::vector<Literal> results(devices.size());
  HOIST_RETURN_IF_ERROR(interpreter_->RunAlone(
      instr, {devices, absl::MakeSpan(inputs), absl::MakeSpan(results)}));
  return results;
}

RunResult Machine::Finish(std::vector<Literal> results) {
  return interpreter_->Finish(std::move(results));
}

}  // namespace hoist
