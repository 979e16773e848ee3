// Internal. Runs computations on a set of devices in lock step, which needs no
// threads and makes every run the same. Where devices part ways, each way runs
// in turn with the devices that take it.

#ifndef HOIST_HLO_EVALUATOR_INTERPRETER_H_
#define HOIST_HLO_EVALUATOR_INTERPRETER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/outside.h"
#include "hoist/hlo/evaluator/program.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist::internal {

absl::Status CheckDeviceCount(DeviceGrid grid, const EvalOptions& options);

// The devices that run something together. `inputs` holds the operands or
// arguments of each in turn, which the run consumes; `results` one for each.
struct Lanes {
  absl::Span<Literal> InputsOf(size_t lane) const {
    const size_t count = inputs.size() / devices.size();
    return inputs.subspan(lane * count, count);
  }

  absl::Span<const int> devices;
  absl::Span<Literal> inputs;
  absl::Span<Literal> results;
};

class Interpreter : private Callees {
 public:
  // Without a grid, it refuses what has an effect or depends on the device.
  explicit Interpreter(const EvalOptions& options);

  // Checks the arguments against the entry and the caps; see Machine::Start.
  absl::StatusOr<DeviceArguments> Start(const Module& module,
                                        const DeviceArguments& arguments);
  absl::Status Run(Computation body, const Lanes& lanes);
  // One instruction by itself, whose operands are checked.
  absl::Status RunAlone(Instr instr, const Lanes& lanes);
  RunResult Finish(std::vector<Literal> results);
  int device_count() const { return static_cast<int>(contexts_.size()); }

 private:
  absl::StatusOr<Literal> Call(Computation body,
                               std::vector<Literal> arguments) override;
  ScalarFunction& FunctionOf(Computation body, bool accumulates) override;

  absl::Status Charge(Instr instr, int64_t work, int64_t bytes, int64_t lanes);
  absl::Status ExecuteInOrder(const Program& program, size_t number,
                              const Lanes& lanes,
                              std::vector<History>& finished);
  // Gives values of exactly the instruction's shape, or located errors.
  absl::Status Execute(Instr instr, const Lanes& lanes);
  absl::Status Dispatch(Instr instr, const Lanes& lanes);
  absl::StatusOr<Literal> ExecuteOnOne(Instr instr, int device,
                                       absl::Span<Literal> operands);
  absl::Status RunConditional(Instr instr, const Lanes& lanes);
  absl::Status RunWhile(Instr instr, const Lanes& lanes);
  absl::Status StartAsync(Instr instr, const Lanes& lanes);

  EvalOptions options_;
  Outside outside_;
  std::vector<History> contexts_;  // By device: what control edges put first.
  int current_device_ = 0;         // Of the kernel that is running.
  int64_t work_ = 0;
  int64_t bytes_ = 0;
  // Made on demand, so that a run costs nothing for what it does not reach.
  absl::flat_hash_map<uint32_t, std::unique_ptr<Program>> programs_;
  absl::flat_hash_map<uint64_t, std::unique_ptr<ScalarFunction>> functions_;
  absl::flat_hash_set<std::pair<InstrId, int>> branches_;  // As in RunResult.
};

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_INTERPRETER_H_
