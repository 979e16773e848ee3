#include "hoist/hlo/buffers/arena_runner.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/buffers/device_memory.h"
#include "hoist/hlo/buffers/lowering.h"
#include "hoist/hlo/buffers/step_rules.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/evaluator/machine.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using plan_internal::DeviceMemory;
using plan_internal::SharingRule;
using OpKind = BufferOp::Kind;
using Devices = std::vector<int>;
using Literals = std::vector<Literal>;

absl::Status AtOp(const BufferOp& op, const absl::Status& status) {
  if (status.ok() || op.label.empty()) return status;
  return {status.code(), absl::StrCat(op.label, ": ", status.message())};
}

int64_t IntegerIn(const Literal& scalar) {
  const bool usable =
      scalar.element_count() == 1 &&
      (scalar.type() == ElementType::kPred || IsInteger(scalar.type()));
  return usable ? scalar.GetInt(0) : 0;
}

class ArenaRunner {
 public:
  ArenaRunner(const Module& module, const BufferProgram& program,
              const EvalOptions& options, const Kernels& kernels)
      : module_(module),
        program_(program),
        options_(options),
        kernels_(kernels),
        map_(plan_internal::MemoryMap::Of(program)),
        machine_(module, options) {}

  absl::StatusOr<RunResult> Run(const DeviceArguments& given) {
    HOIST_ASSIGN_OR_RETURN(const DeviceArguments arguments,
                           machine_.Start(given));
    if (SaturatingMultiply(map_.size, std::ssize(arguments)) >
        options_.max_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat("an arena of ", FormatByteSize(map_.size),
                       " for each device passes the cap on bytes"));
    }
    Devices devices(arguments.size());
    std::iota(devices.begin(), devices.end(), 0);
    for (const int device : devices) {
      memories_.emplace_back(program_, map_);
      HOIST_RETURN_IF_ERROR(StoreArguments(device, arguments[device]));
    }
    staying_.resize(devices.size());
    for (const BufferOp& op : program_.constants) {
      // One whose value was elided is an error only if it is needed.
      const absl::Status status = Compute(op, devices);
      if (status.ok()) continue;
      for (const BufferOperand& output : op.outputs) {
        unavailable_[output.buffer] = status;
      }
    }
    HOIST_RETURN_IF_ERROR(RunRegion(BufferProgram::kMain, nullptr, devices));
    return Finish(devices);
  }

 private:
  absl::Status StoreArguments(int device, const Literals& arguments) {
    const Literals leaves = Literal::Tuple(arguments).Leaves();
    if (leaves.size() != program_.arguments.size() ||
        module_.entry().root().shape().leaf_count() !=
            std::ssize(program_.results)) {
      return absl::InvalidArgumentError(
          "the program does not have the module's signature");
    }
    std::vector<BufferId> displaced;
    for (size_t i = 0; i < leaves.size(); ++i) {
      HOIST_RETURN_IF_ERROR(
          memories_[device].Store(program_.arguments[i], leaves[i], displaced));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<RunResult> Finish(const Devices& devices) {
    Literals results;
    for (const int device : devices) {
      HOIST_ASSIGN_OR_RETURN(const Literals leaves,
                             Load(device, program_.results));
      HOIST_RETURN_IF_ERROR(memories_[device].CheckAllFreed());
      results.push_back(
          Literal::FromLeaves(module_.entry().root().shape(), leaves));
    }
    return machine_.Finish(std::move(results));
  }

  absl::StatusOr<Literals> Load(int device,
                                const std::vector<BufferOperand>& operands) {
    Literals values;
    values.reserve(operands.size());
    for (const BufferOperand& operand : operands) {
      absl::StatusOr<Literal> value = memories_[device].Load(operand);
      if (!value.ok()) {
        const auto why = unavailable_.find(operand.buffer);
        return why == unavailable_.end() ? value.status() : why->second;
      }
      values.push_back(*std::move(value));
    }
    return values;
  }

  absl::Status RunRegion(RegionId region, const BufferOp* parent,
                         const Devices& devices) {
    for (const BufferOp& op : program_.regions[region].ops) {
      if (op.kind == OpKind::kCompute || op.kind == OpKind::kCopy) {
        HOIST_RETURN_IF_ERROR(Compute(op, devices));
      } else if (op.kind == OpKind::kConditional) {
        HOIST_RETURN_IF_ERROR(Branch(op, devices));
      } else if (op.kind == OpKind::kWhile) {
        HOIST_RETURN_IF_ERROR(Loop(op, devices));
      } else if (op.kind == OpKind::kCall) {
        HOIST_RETURN_IF_ERROR(RunRegion(op.regions[0], &op, devices));
      } else {
        for (const int device : devices) {
          HOIST_RETURN_IF_ERROR(KeepBooks(op, parent, device));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status KeepBooks(const BufferOp& op, const BufferOp* parent,
                         int device) {
    DeviceMemory& memory = memories_[device];
    if (op.kind == OpKind::kAlloc) return memory.Allocate(op.outputs[0].buffer);
    if (op.kind == OpKind::kDealloc) return memory.Free(op.inputs[0].buffer);
    if (op.kind == OpKind::kTest) {
      HOIST_ASSIGN_OR_RETURN(const Literals test, Load(device, op.inputs));
      staying_[device].back() = IntegerIn(test[0]) != 0;
      return absl::OkStatus();
    }
    const BufferOp& pointer = op.kind == OpKind::kView ? op : *parent;
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      memory.Point(pointer.outputs[i].buffer, op.inputs[i].buffer);
    }
    return absl::OkStatus();
  }

  absl::Status Branch(const BufferOp& op, const Devices& devices) {
    const int64_t last = std::ssize(op.regions) - 1;
    std::map<int64_t, Devices> takers;
    for (const int device : devices) {
      HOIST_ASSIGN_OR_RETURN(const Literals selector, Load(device, op.inputs));
      int64_t branch = IntegerIn(selector[0]);
      if (selector[0].type() == ElementType::kPred) branch = 1 - branch;
      takers[branch < 0 || branch > last ? last : branch].push_back(device);
    }
    for (const auto& [branch, those] : takers) {
      HOIST_RETURN_IF_ERROR(RunRegion(op.regions[branch], &op, those));
    }
    return absl::OkStatus();
  }

  absl::Status Loop(const BufferOp& op, Devices devices) {
    for (const int device : devices) staying_[device].push_back(false);
    for (int64_t trips = 0;; ++trips) {
      HOIST_RETURN_IF_ERROR(RunRegion(op.regions[0], &op, devices));
      std::erase_if(devices, [&](int device) {
        if (staying_[device].back()) return false;
        staying_[device].pop_back();
        return true;
      });
      if (devices.empty()) return absl::OkStatus();
      if (trips >= options_.max_loop_trips)
        return AtOp(op, EndlessLoopError(options_));
      HOIST_RETURN_IF_ERROR(RunRegion(op.regions[1], &op, devices));
    }
  }

  absl::Status Compute(const BufferOp& op, const Devices& devices) {
    DeviceArguments values;
    for (const int device : devices) {
      absl::StatusOr<Literals> inputs = Load(device, op.inputs);
      if (!inputs.ok()) return AtOp(op, inputs.status());
      values.push_back(*std::move(inputs));
    }
    if (op.kind == OpKind::kCompute) {
      HOIST_RETURN_IF_ERROR(op.source ? Evaluate(op, devices, values)
                                      : CallKernel(op, values));
    }
    for (size_t i = 0; i < devices.size(); ++i) {
      HOIST_RETURN_IF_ERROR(AtOp(op, Store(op, devices[i], values[i])));
    }
    return absl::OkStatus();
  }

  // Turns each device's input leaves into its result leaves.
  absl::Status Evaluate(const BufferOp& op, const Devices& devices,
                        DeviceArguments& values) {
    const Instr instr = module_.Get(*op.source);
    for (Literals& leaves : values) {
      Literals operands;
      absl::Span<const Literal> rest = leaves;
      for (const Instr operand : instr.operands()) {
        const size_t count = operand.shape().leaf_count();
        if (count > rest.size()) {
          return AtOp(op, absl::InvalidArgumentError("too few inputs"));
        }
        operands.push_back(
            Literal::FromLeaves(operand.shape(), rest.first(count)));
        rest.remove_prefix(count);
      }
      leaves = std::move(operands);
    }
    HOIST_ASSIGN_OR_RETURN(const Literals results,
                           machine_.Step(instr, devices, std::move(values)));
    values.clear();
    for (const Literal& result : results) values.push_back(result.Leaves());
    return absl::OkStatus();
  }

  absl::Status CallKernel(const BufferOp& op, DeviceArguments& values) const {
    const auto kernel = kernels_.find(op.name);
    if (kernel == kernels_.end()) {
      return absl::UnimplementedError(
          absl::StrCat("no kernel was given for the op ", op.name));
    }
    for (Literals& leaves : values) {
      HOIST_ASSIGN_OR_RETURN(leaves, kernel->second(leaves));
    }
    return absl::OkStatus();
  }

  absl::Status Store(const BufferOp& op, int device, const Literals& leaves) {
    // What each output was written over, and the output's leaf.
    absl::flat_hash_map<BufferId, const BufferOperand*> writers;
    std::vector<BufferId> displaced;
    for (const BufferOperand& output : op.outputs) {
      if (output.leaf < 0 || output.leaf >= std::ssize(leaves)) {
        return absl::InvalidArgumentError("fewer results than outputs");
      }
      displaced.clear();
      HOIST_RETURN_IF_ERROR(
          memories_[device].Store(output, leaves[output.leaf], displaced));
      for (const BufferId buffer : displaced) writers[buffer] = &output;
    }
    return op.source && !writers.empty() ? CheckOverlaps(op, writers)
                                         : absl::OkStatus();
  }

  // The evaluator reads all operands before it writes. A device does not, so
  // values alone would not show a result that spoils its own operand.
  absl::Status CheckOverlaps(
      const BufferOp& op,
      const absl::flat_hash_map<BufferId, const BufferOperand*>& writers)
      const {
    const Instr instr = module_.Get(*op.source);
    if (HasTrait(instr.opcode(), kEndsAsync)) return absl::OkStatus();
    const SharingRule rule(instr);
    auto input = op.inputs.begin();
    for (int operand = 0; operand < instr.operand_count(); ++operand) {
      const int64_t leaves = instr.operand(operand).shape().leaf_count();
      for (int64_t leaf = 0; leaf < leaves; ++leaf, ++input) {
        const auto writer = writers.find(input->buffer);
        if (writer == writers.end()) continue;
        const BufferOperand& output = *writer->second;
        if (map_.address[output.buffer] != map_.address[input->buffer] ||
            !rule.Allows({output.leaf, operand, leaf})) {
          return absl::FailedPreconditionError(
              absl::StrCat("%", program_.buffers[input->buffer].name,
                           " is written over while it is still being read"));
        }
      }
    }
    return absl::OkStatus();
  }

  const Module& module_;
  const BufferProgram& program_;
  const EvalOptions& options_;
  const Kernels& kernels_;
  const plan_internal::MemoryMap map_;
  Machine machine_;
  std::vector<DeviceMemory> memories_;
  // By device, the last test of each loop that it is in.
  std::vector<std::vector<bool>> staying_;
  absl::flat_hash_map<BufferId, absl::Status> unavailable_;
};

}  // namespace

absl::StatusOr<RunResult> RunBufferProgram(const Module& module,
                                           const BufferProgram& program,
                                           const DeviceArguments& arguments,
                                           const EvalOptions& options,
                                           const Kernels& kernels) {
  HOIST_RETURN_IF_ERROR(CheckStructure(program));
  return ArenaRunner(module, program, options, kernels).Run(arguments);
}

absl::StatusOr<RunResult> RunInArena(const Module& module,
                                     const BufferPlan& plan,
                                     const DeviceArguments& arguments,
                                     const EvalOptions& options) {
  HOIST_ASSIGN_OR_RETURN(const BufferProgram program,
                         LowerToBuffers(module, plan));
  return RunBufferProgram(module, program, arguments, options);
}

absl::Status CheckPlanByRunning(const Module& module, const BufferPlan& plan) {
  return CheckPlanByRunning(Observe(module), module, plan);
}

absl::Status CheckPlanByRunning(const Observation& before, const Module& module,
                                const BufferPlan& plan) {
  HOIST_ASSIGN_OR_RETURN(const BufferProgram program,
                         LowerToBuffers(module, plan));
  const Verdict verdict = CompareWith(
      before,
      Runner([&](const DeviceArguments& arguments, const EvalOptions& options) {
        return RunBufferProgram(module, program, arguments, options);
      }));
  if (verdict.kind == Verdict::kSame) return absl::OkStatus();
  return verdict.kind == Verdict::kDifferent
             ? absl::FailedPreconditionError(verdict.why)
             : absl::UnavailableError(verdict.why);
}

}  // namespace hoist
