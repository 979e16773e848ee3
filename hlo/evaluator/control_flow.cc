// The interpreter's conditionals, loops and asynchronous calls.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/interpreter.h"
#include "hoist/hlo/evaluator/machine.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

constexpr absl::string_view kEndlessLoop =
    "the loop did not end within the cap of ";

}  // namespace

absl::Status EndlessLoopError(const EvalOptions& options) {
  return absl::ResourceExhaustedError(
      absl::StrCat(kEndlessLoop, options.max_loop_trips, " trips"));
}

bool IsEndlessLoop(const absl::Status& status) {
  return absl::IsResourceExhausted(status) &&
         absl::StrContains(status.message(), kEndlessLoop);
}

int BranchTaken(Instr conditional, const Literal& selector) {
  const int64_t value = selector.GetInt(0);
  if (selector.type() == ElementType::kPred) return value != 0 ? 0 : 1;
  const int last = conditional.callee_count() - 1;
  return value < 0 || value > last ? last : static_cast<int>(value);
}

namespace internal {
namespace {

// Some of the lanes, each with one value.
struct Subset {
  void Add(const Lanes& all, size_t lane, Literal value) {
    lanes.push_back(lane);
    devices.push_back(all.devices[lane]);
    values.push_back(std::move(value));
  }
  // A run that replaces each value with its result.
  Lanes InPlace() {
    return {devices, absl::MakeSpan(values), absl::MakeSpan(values)};
  }

  absl::InlinedVector<size_t, 1> lanes;
  absl::InlinedVector<int, 1> devices;
  absl::InlinedVector<Literal, 1> values;
};

}  // namespace

absl::Status Interpreter::RunConditional(Instr instr, const Lanes& lanes) {
  absl::InlinedVector<int, 1> taken;
  for (size_t lane = 0; lane < lanes.devices.size(); ++lane) {
    const absl::Span<Literal> inputs = lanes.InputsOf(lane);
    taken.push_back(BranchTaken(instr, inputs[0]));
    // Letting go of the other operands lets the branch update its own in place.
    Literal argument = std::move(inputs[taken.back() + 1]);
    absl::c_fill(inputs, Literal());
    inputs[0] = std::move(argument);
  }
  for (int branch = *absl::c_min_element(taken);
       branch <= *absl::c_max_element(taken); ++branch) {
    Subset takers;
    for (size_t lane = 0; lane < taken.size(); ++lane) {
      if (taken[lane] == branch)
        takers.Add(lanes, lane, std::move(lanes.InputsOf(lane)[0]));
    }
    if (takers.lanes.empty()) continue;
    branches_.emplace(instr.id(), branch);
    HOIST_RETURN_IF_ERROR(Run(instr.callee(branch), takers.InPlace()));
    for (size_t i = 0; i < takers.lanes.size(); ++i)
      lanes.results[takers.lanes[i]] = std::move(takers.values[i]);
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunWhile(Instr instr, const Lanes& lanes) {
  Subset looping;
  for (size_t lane = 0; lane < lanes.devices.size(); ++lane)
    looping.Add(lanes, lane, std::move(lanes.inputs[lane]));
  branches_.emplace(instr.id(), 1);
  bool is_stuck = false;
  for (int64_t trips = 0;; ++trips) {
    const size_t effect_count = outside_.effect_count();
    Subset test = looping;
    HOIST_RETURN_IF_ERROR(Run(instr.callee(1), test.InPlace()));
    Subset staying;
    for (size_t i = 0; i < test.lanes.size(); ++i) {
      if (test.values[i].GetInt(0) != 0) {
        staying.Add(lanes, test.lanes[i], std::move(looping.values[i]));
      } else {
        lanes.results[test.lanes[i]] = std::move(looping.values[i]);
      }
    }
    if (staying.lanes.empty()) return absl::OkStatus();
    if (trips == 0) branches_.emplace(instr.id(), 0);
    const Literal* always = instr.callee(1).root().literal();
    const bool never_ends =
        is_stuck || (always != nullptr && options_.handler == nullptr);
    if (trips >= options_.max_loop_trips || never_ends)
      return EndlessLoopError(options_);
    looping = std::move(staying);
    // Now and then, see whether a trip changed nothing, and so none ever will.
    const bool looks =
        trips >= 64 && std::has_single_bit(static_cast<uint64_t>(trips));
    const Subset before = looks ? looping : Subset();
    HOIST_RETURN_IF_ERROR(Run(instr.callee(0), looping.InPlace()));
    is_stuck = looks && outside_.effect_count() == effect_count &&
               before.values == looping.values;
  }
}

// The work is done at the start, whose value is (operands, result, context...).
absl::Status Interpreter::StartAsync(Instr instr, const Lanes& lanes) {
  const Shape shape = instr.shape();
  if (shape.tuple_size() < 2 ||
      instr.operand_count() != instr.callee().parameter_count()) {
    return absl::UnimplementedError(
        "operands or results that are bound after the start have no value "
        "here");
  }
  std::vector<Literal> held;
  for (size_t lane = 0; lane < lanes.devices.size(); ++lane) {
    const absl::Span<Literal> inputs = lanes.InputsOf(lane);
    const bool is_bare = !shape.element(0).is_tuple() && inputs.size() == 1;
    held.push_back(is_bare ? inputs[0]
                           : Literal::Tuple({inputs.begin(), inputs.end()}));
  }
  HOIST_RETURN_IF_ERROR(Run(instr.callee(), lanes));
  for (size_t lane = 0; lane < held.size(); ++lane) {
    std::vector<Literal> elements = {std::move(held[lane]),
                                     std::move(lanes.results[lane])};
    for (const Shape context : shape.elements().subspan(2))
      elements.push_back(Literal::Zeros(context));
    lanes.results[lane] = Literal::Tuple(std::move(elements));
  }
  return absl::OkStatus();
}

}  // namespace internal
}  // namespace hoist
