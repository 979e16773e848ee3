#include "hoist/hlo/evaluator/interpreter.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/collectives.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/manual_boundary.h"
#include "hoist/hlo/evaluator/outside.h"
#include "hoist/hlo/evaluator/program.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/evaluator/stand_ins.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/source_line.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// Points the error at the instruction, unless it points somewhere, and keeps
// its code.
absl::Status Located(Instr instr, const absl::Status& status) {
  if (status.ok() || IsLocatedError(status)) return status;
  const absl::Status place = ErrorAt(instr, status.message());
  absl::Status located(status.code(), place.message());
  place.ForEachPayload([&](absl::string_view key, const absl::Cord& payload) {
    located.SetPayload(key, payload);
  });
  return located;
}

// Gives a value exactly this shape, if it differs only as the verifier allows:
// in layout, float precision or which dimensions are dynamic. Kernels trust
// shapes, so every value passes through here.
bool Conform(Literal& value, Shape shape) {
  const Shape own = value.shape();
  if (own == shape) return true;
  if (!own) return false;
  if (own.is_tuple() && shape.is_tuple()) {
    if (own.tuple_size() != shape.tuple_size()) return false;
    std::vector<Literal> elements(value.elements().begin(),
                                  value.elements().end());
    for (size_t i = 0; i < elements.size(); ++i) {
      if (!Conform(elements[i], shape.element(i))) return false;
    }
    value = Literal::Tuple(std::move(elements));
    return true;
  }
  if (!own.is_array() || !shape.is_array() || own.dims() != shape.dims())
    return false;
  Literal result = Converted(value, shape.type()).WithShape(shape);
  for (int i = 0; !shape.is_static() && i < shape.rank(); ++i) {
    if (shape.is_dynamic(i)) result.set_dynamic_size(i, value.dynamic_size(i));
  }
  value = std::move(result);
  return true;
}

absl::Status Mismatch(Instr instr, const Literal& value) {
  return ErrorAt(instr,
                 absl::StrCat("it has shape ", instr.shape().text(),
                              ", but its value has ",
                              value.shape() ? value.shape().text() : "none"));
}

absl::Status WithoutLiteral(Instr instr) {
  return Located(instr,
                 absl::UnimplementedError(
                     "unbounded dimensions and buffer types have no values"));
}

absl::Status NotPure() {
  return absl::FailedPreconditionError(
      "it has an effect or depends on the device");
}

bool OnlyComputes(Computation reducer) {
  return absl::c_all_of(reducer.instructions(), [](Instr instr) {
    return instr.is_elementwise() || instr.is(Opcode::kParameter) ||
           instr.is(Opcode::kConstant);
  });
}

// Whether all devices would compute the same from the very same arrays, as they
// do outside the manual regions of a global module.
bool IsAlikeOnAll(Instr instr, const Lanes& lanes) {
  if (instr.is(Opcode::kParameter) || instr.is(Opcode::kReplicaId) ||
      instr.is(Opcode::kPartitionId) || instr.is(Opcode::kCustomCall) ||
      instr.pinned() || HasTrait(instr.opcode(), kEffect) ||
      !instr.shape().is_array() ||
      !absl::c_all_of(instr.callees(), OnlyComputes)) {
    return false;
  }
  for (size_t i = 0; i < lanes.inputs.size(); ++i) {
    const Literal& first = lanes.inputs[i % instr.operand_count()];
    if (!first.shape().is_array() || !first.shape().is_static() ||
        lanes.inputs[i].bytes() != first.bytes())
      return false;
  }
  return true;
}

absl::StatusOr<Literal> ElementOf(const Literal& tuple, int index) {
  if (index >= tuple.shape().tuple_size()) {
    return absl::InvalidArgumentError(
        "its operand is not the tuple that it needs");
  }
  return tuple.elements()[index];
}

}  // namespace

absl::Status CheckDeviceCount(DeviceGrid grid, const EvalOptions& options) {
  if (grid.replicas < 1 || grid.partitions < 1) {
    return absl::InvalidArgumentError("a run needs at least one device");
  }
  if (SaturatingMultiply(grid.replicas, grid.partitions) <= options.max_devices)
    return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("too big to evaluate: ", grid.replicas, " replica(s) of ",
                   grid.partitions, " partition(s) pass the cap of ",
                   options.max_devices, " devices"));
}

Interpreter::Interpreter(const EvalOptions& options)
    : options_(options), outside_(options_), contexts_(1) {}

absl::StatusOr<DeviceArguments> Interpreter::Start(
    const Module& module, const DeviceArguments& arguments) {
  if (!options_.grid) options_.grid = DeviceGridOf(module);
  HOIST_RETURN_IF_ERROR(CheckDeviceCount(*options_.grid, options_));
  const int64_t count = options_.grid->count();
  if (arguments.size() != 1 && arguments.size() != count) {
    return absl::InvalidArgumentError(
        absl::StrCat("the module runs on ", count,
                     " device(s), but has arguments for ", arguments.size()));
  }
  contexts_.resize(count);
  const Computation entry = module.entry();
  DeviceArguments all;
  for (int64_t device = 0; device < count; ++device) {
    std::vector<Literal>& own =
        all.emplace_back(arguments[arguments.size() == 1 ? 0 : device]);
    if (own.size() != entry.parameter_count()) {
      return absl::InvalidArgumentError(
          absl::StrCat("the module takes ", entry.parameter_count(),
                       " argument(s), but was given ", own.size()));
    }
    for (size_t i = 0; i < own.size(); ++i) {
      const Instr parameter = entry.parameter(i);
      if (!own[i].shape() ||
          !SameIgnoringLayout(own[i].shape(), parameter.shape())) {
        return Mismatch(parameter, own[i]);
      }
      HOIST_RETURN_IF_ERROR(
          Charge(parameter, 0, LiteralBytes(parameter.shape()), 1));
      own[i] = Outside::NameVariables(parameter, own[i]);
    }
  }
  return all;
}

RunResult Interpreter::Finish(std::vector<Literal> results) {
  RunResult run = {.results = std::move(results), .work = work_};
  outside_.MoveInto(run);
  run.branches.assign(branches_.begin(), branches_.end());
  absl::c_sort(run.branches);
  return run;
}

absl::Status Interpreter::Charge(Instr instr, int64_t work, int64_t bytes,
                                 int64_t lanes) {
  work_ = SaturatingAdd(work_, SaturatingMultiply(work, lanes));
  bytes_ = SaturatingAdd(bytes_, SaturatingMultiply(bytes, lanes));
  if (bytes_ > options_.max_bytes - outside_.bytes()) [[unlikely]] {
    return Located(instr,
                   absl::ResourceExhaustedError(absl::StrCat(
                       "too big to evaluate: values would pass the cap of ",
                       FormatByteSize(options_.max_bytes))));
  }
  if (work_ > options_.max_work) [[unlikely]] {
    return Located(instr,
                   absl::ResourceExhaustedError(absl::StrCat(
                       "too big to evaluate: work would pass the cap of ",
                       options_.max_work, " steps")));
  }
  return absl::OkStatus();
}

absl::Status Interpreter::Run(Computation body, const Lanes& lanes) {
  std::unique_ptr<Program>& cached = programs_[body.index()];
  if (cached == nullptr) cached = std::make_unique<Program>(body);
  const Program& program = *cached;
  if (program.without_literal) return WithoutLiteral(program.without_literal);
  if (lanes.inputs.size() != body.parameter_count() * lanes.devices.size()) {
    return absl::InvalidArgumentError(
        "its operands do not match its callee's parameters");
  }
  const size_t width = lanes.devices.size();
  std::vector<Literal> values(program.steps.size() * width);
  std::vector<History> finished(program.has_control_edges ? values.size() : 0);
  std::vector<Literal> operands;
  for (size_t number = 0; number < program.steps.size(); ++number) {
    const Program::Step& step = program.steps[number];
    const Instr instr = step.instr;
    HOIST_RETURN_IF_ERROR(Charge(instr, step.work, step.bytes, width));
    const Program::Read* reads = program.reads.data() + step.first_read;
    for (size_t lane = 0; lane < width; ++lane) {
      if (instr.is(Opcode::kParameter)) {
        operands.push_back(
            std::move(lanes.InputsOf(lane)[instr.parameter_number()]));
      }
      for (int i = 0; i < instr.operand_count(); ++i) {
        Literal& value = values[reads[i].step * width + lane];
        operands.push_back(reads[i].is_last ? std::move(value) : value);
      }
    }
    const Lanes own = {lanes.devices,
                       absl::MakeSpan(operands),
                       {&values[number * width], width}};
    HOIST_RETURN_IF_ERROR(instr.has_control_edges()
                              ? ExecuteInOrder(program, number, own, finished)
                              : Execute(instr, own));
    operands.clear();
    for (int i = 0; i < instr.operand_count(); ++i) {
      if (reads[i].is_last)
        bytes_ -= program.steps[reads[i].step].bytes * width;
    }
    if (!step.is_read) {
      absl::c_fill(own.results, Literal());
      bytes_ -= step.bytes * width;
    }
  }
  bytes_ -= program.steps[program.root].bytes * width;
  std::move(&values[program.root * width],
            &values[program.root * width] + width, lanes.results.begin());
  return absl::OkStatus();
}

absl::Status Interpreter::ExecuteInOrder(const Program& program, size_t number,
                                         const Lanes& lanes,
                                         std::vector<History>& finished) {
  const Program::Step& step = program.steps[number];
  const size_t width = lanes.devices.size();
  const size_t first_effect = outside_.effect_count();
  std::vector<History> outer;
  for (size_t lane = 0; lane < width; ++lane) {
    History& context = contexts_[lanes.devices[lane]];
    outer.push_back(context);
    for (uint32_t i = 0; i < step.predecessor_count; ++i) {
      const Program::Read& read =
          program.reads[step.first_read + step.instr.operand_count() + i];
      context = outside_.Join(context, finished[read.step * width + lane]);
    }
  }
  HOIST_RETURN_IF_ERROR(Execute(step.instr, lanes));
  for (size_t lane = 0; lane < width; ++lane) {
    const int device = lanes.devices[lane];
    finished[number * width + lane] =
        outside_.Join(std::exchange(contexts_[device], outer[lane]),
                      outside_.Since(first_effect, device));
  }
  return absl::OkStatus();
}

absl::Status Interpreter::RunAlone(Instr instr, const Lanes& lanes) {
  if (instr.is(Opcode::kParameter) ||
      lanes.inputs.size() != instr.operand_count() * lanes.devices.size()) {
    return ErrorAt(
        instr,
        "it needs one value for each operand, and cannot be a parameter");
  }
  if (HasNoLiteral(instr.shape())) return WithoutLiteral(instr);
  for (size_t i = 0; i < lanes.inputs.size(); ++i) {
    const Instr operand = instr.operand(i % instr.operand_count());
    if (!Conform(lanes.inputs[i], operand.shape()))
      return Mismatch(operand, lanes.inputs[i]);
  }
  const int64_t before = bytes_;
  HOIST_RETURN_IF_ERROR(Charge(
      instr, WorkOf(instr), LiteralBytes(instr.shape()), lanes.devices.size()));
  HOIST_RETURN_IF_ERROR(Execute(instr, lanes));
  bytes_ = before;
  return absl::OkStatus();
}

absl::Status Interpreter::Execute(Instr instr, const Lanes& lanes) {
  if (const absl::Status status = Dispatch(instr, lanes); !status.ok())
    return Located(instr, status);
  for (Literal& result : lanes.results) {
    if (!Conform(result, instr.shape())) return Mismatch(instr, result);
  }
  return absl::OkStatus();
}

absl::Status Interpreter::Dispatch(Instr instr, const Lanes& lanes) {
  switch (instr.opcode()) {
    case Opcode::kCall:
    case Opcode::kFusion:
      return Run(instr.callee(), lanes);
    case Opcode::kConditional:
      return RunConditional(instr, lanes);
    case Opcode::kWhile:
      return RunWhile(instr, lanes);
    case Opcode::kAsyncStart:
      return StartAsync(instr, lanes);
    case Opcode::kCustomCall:
      if (const std::optional<ManualBoundary> boundary =
              ManualBoundaryOf(instr)) {
        return options_.grid ? CrossManualBoundary(instr, *boundary,
                                                   *options_.grid, lanes)
                             : NotPure();
      }
      break;
    default:
      break;
  }
  if (HasTrait(instr.opcode(), kCollective) &&
      !HasTrait(instr.opcode(), kEndsAsync)) {
    if (!options_.grid) return NotPure();
    current_device_ = lanes.devices[0];
    return RunCollective(instr, *options_.grid, lanes.devices, lanes.inputs,
                         *this, lanes.results);
  }
  if (lanes.devices.size() > 1 && IsAlikeOnAll(instr, lanes)) {
    // Letting go of the others' operands lets the first work in place.
    std::ranges::fill(lanes.inputs.subspan(instr.operand_count()), Literal());
    HOIST_ASSIGN_OR_RETURN(
        const Literal value,
        ExecuteOnOne(instr, lanes.devices[0], lanes.InputsOf(0)));
    absl::c_fill(lanes.results, value);
    return absl::OkStatus();
  }
  // The first device goes last, so its write to a shared variable is what
  // stays.
  for (size_t lane = lanes.devices.size(); lane-- > 0;) {
    HOIST_ASSIGN_OR_RETURN(
        lanes.results[lane],
        ExecuteOnOne(instr, lanes.devices[lane], lanes.InputsOf(lane)));
  }
  return absl::OkStatus();
}

absl::StatusOr<Literal> Interpreter::ExecuteOnOne(
    Instr instr, int device, absl::Span<Literal> operands) {
  switch (instr.opcode()) {
    case Opcode::kParameter:
    case Opcode::kCopy:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
    case Opcode::kAddDependency:
    case Opcode::kAllReduceDone:
    case Opcode::kAsyncUpdate:
      return std::move(operands[0]);
    case Opcode::kConstant:
      if (instr.literal() != nullptr) return *instr.literal();
      if (options_.stand_ins) return StandIn(instr, {}, options_);
      return absl::UnimplementedError(
          "the dump left this constant's values out");
    case Opcode::kTuple:
      return Literal::Tuple({std::make_move_iterator(operands.begin()),
                             std::make_move_iterator(operands.end())});
    case Opcode::kGetTupleElement:
      return ElementOf(operands[0], instr.tuple_index());
    case Opcode::kCopyStart:
      return Literal::Tuple({operands[0], operands[0],
                             Literal::Zeros(instr.shape().elements().back())});
    case Opcode::kCopyDone:
      return ElementOf(operands[0], 0);
    case Opcode::kAllGatherDone:
    case Opcode::kCollectivePermuteDone:
    case Opcode::kAsyncDone:
      return ElementOf(operands[0], 1);
    case Opcode::kReplicaId:
    case Opcode::kPartitionId: {
      if (!options_.grid) return NotPure();
      const int64_t partitions = options_.grid->partitions;
      return Literal::FromInt(instr.shape().type(), instr.is(Opcode::kReplicaId)
                                                        ? device / partitions
                                                        : device % partitions);
    }
    case Opcode::kAfterAll:
    case Opcode::kCustomCall:
    case Opcode::kUnknown:
      break;
    default:
      if (HasTrait(instr.opcode(), kEffect)) break;
      current_device_ = device;
      return RunKernel({instr, instr.shape(), operands, *this});
  }
  if (!options_.grid &&
      (HasTrait(instr.opcode(), kEffect) ||
       instr.attributes().flag(Attr::kCustomCallHasSideEffect))) {
    return NotPure();
  }
  return outside_.Run(instr, device, operands, contexts_[device]);
}

absl::StatusOr<Literal> Interpreter::Call(Computation body,
                                          std::vector<Literal> arguments) {
  const int device = current_device_;
  Literal result;
  HOIST_RETURN_IF_ERROR(
      Run(body, {{&device, 1}, absl::MakeSpan(arguments), {&result, 1}}));
  return result;
}

ScalarFunction& Interpreter::FunctionOf(Computation body, bool accumulates) {
  std::unique_ptr<ScalarFunction>& function =
      functions_[uint64_t{body.index()} * 2 + (accumulates ? 1 : 0)];
  if (function == nullptr) {
    function = std::make_unique<ScalarFunction>(
        body, [this](Computation callee, std::vector<Literal> arguments) {
          return Call(callee, std::move(arguments));
        });
    if (accumulates) {
      std::vector<ElementType> types = function->inputs();
      types.resize(function->outputs().size());
      function->ConvertOutputsTo(std::move(types));
    }
  }
  return *function;
}

}  // namespace hoist::internal
