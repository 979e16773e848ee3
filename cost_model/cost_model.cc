#include "hoist/cost_model/cost_model.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "hoist/cost_model/branch_odds.h"
#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/cost.h"
#include "hoist/cost_model/links.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/analysis/trip_count.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/semantics/place.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

// How often each callee runs in one run of the instruction.
struct CalleeRuns {
  std::vector<double> times;
  bool known = true;
};

CalleeRuns CalleeRunsOf(Instr instr) {
  if (instr.is(Opcode::kConditional)) return {BranchOdds(instr)};
  if (!instr.is(Opcode::kWhile))
    return {std::vector<double>(instr.callee_count(), 1)};
  const std::optional<int64_t> count = TripCount(instr);
  const auto trips = static_cast<double>(count.value_or(1));
  return {{trips, trips + 1}, count.has_value()};
}

int64_t MemorySpaceOf(Shape shape) {
  shape = shape.first_leaf();
  return shape.is_array() ? shape.memory_space() : kDefaultMemorySpace;
}

bool TalksToHost(Instr instr) {
  return instr.is(Opcode::kInfeed) || instr.is(Opcode::kOutfeed) ||
         (HasTrait(instr.opcode(), kEffect) &&
          instr.attributes().flag(Attr::kIsHostTransfer));
}

double MatrixSeconds(const Cost& cost, const Chip& chip) {
  return cost.matrix_work / chip.matrix_flops;
}

double VectorSeconds(const Cost& cost, const Chip& chip) {
  return cost.vector_work / chip.vector_flops +
         cost.transcendentals / chip.transcendentals;
}

// The units work side by side, so the slowest one takes all the time.
void SetSeconds(const std::array<double, kBoundCount>& by_unit, Cost& cost) {
  const auto* slowest = std::max_element(by_unit.begin(), by_unit.end());
  cost.seconds = *slowest;
  cost.seconds_by_bound = {};
  cost.seconds_by_bound[slowest - by_unit.begin()] = *slowest;
}

}  // namespace

CostModel::CostModel(const Module& module, const Chip* chip)
    : module_(module), chip_(chip), places_(module, -1) {}

Cost CostModel::Of(Instr instr) {
  if (IsFree(instr)) return {};
  if (RunsItsCallees(instr)) return OfControlFlow(instr);

  Cost cost = WorkOf(instr);
  cost.bytes_sent += BytesSent(instr);
  double main_memory_bytes = 0;
  double host_bytes = 0;
  const auto access = [&](Shape shape, double bytes) {
    cost.bytes_accessed += bytes;
    const int64_t space = MemorySpaceOf(shape);
    if (space == kDefaultMemorySpace) main_memory_bytes += bytes;
    if (space == kHostMemorySpace) host_bytes += bytes;
  };
  access(instr.shape(), BytesWritten(instr));
  for (int i = 0; i < instr.operand_count(); ++i) {
    access(instr.operand(i).shape(), BytesRead(instr, i));
  }
  if (chip_ == nullptr) return cost;

  if (TalksToHost(instr)) host_bytes = cost.bytes_accessed;
  SetSeconds({MatrixSeconds(cost, *chip_), VectorSeconds(cost, *chip_),
              MemorySeconds(main_memory_bytes),
              LinkSeconds(instr, cost.bytes_sent, *chip_),
              host_bytes / chip_->host_bandwidth},
             cost);
  if (RunsOnHost(instr)) ChargeForHost(instr, cost);
  return cost;
}

Cost CostModel::Of(Computation computation) {
  if (const int32_t place = places_[computation]; place >= 0) {
    return costs_[place];
  }
  Cost total;
  for (Instr instr : computation.instructions()) {
    if (!IsFree(instr)) total.Add(Of(instr));
  }
  places_[computation] = static_cast<int32_t>(costs_.size());
  costs_.push_back(total);
  return total;
}

void CostModel::Invalidate(Computation computation) {
  // A caller is known only if its callees are.
  if (places_[computation] < 0) return;
  places_[computation] = -1;
  for (Instr caller : computation.callers()) Invalidate(caller.parent());
}

double CostModel::MemorySeconds(double bytes) const {
  return chip_ != nullptr ? bytes / chip_->memory_bandwidth : 0;
}

double CostModel::ComputeSeconds(const Cost& cost) const {
  if (chip_ == nullptr) return 0;
  return std::max(MatrixSeconds(cost, *chip_), VectorSeconds(cost, *chip_));
}

Cost CostModel::OfControlFlow(Instr instr) {
  const CalleeRuns runs = CalleeRunsOf(instr);
  Cost cost;
  cost.has_unknown_trips = !runs.known;
  for (int i = 0; i < instr.callee_count(); ++i) {
    cost.Add(Of(instr.callee(i)), runs.times[i]);
  }
  if (chip_ != nullptr && RunsOnHost(instr)) ChargeForHost(instr, cost);
  return cost;
}

// On a ring of n chips, each passes on all shares of the data but its own.
double CostModel::BytesSent(Instr instr) const {
  if (instr.is(Opcode::kSend)) {
    return TalksToHost(instr) ? 0 : BytesOf(instr.operand(0).shape());
  }
  if (!HasTrait(instr.opcode(), kCollective)) return 0;
  double input = 0;
  for (Instr operand : instr.operands()) input += BytesOf(operand.shape());
  if (instr.attributes().has(Attr::kSourceTargetPairs)) return input;
  const double group = GroupSize(instr);
  switch (instr.opcode()) {
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart:
      return 2 * input * (group - 1) / group;
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
      return input * (group - 1);
    case Opcode::kCollectiveBroadcast:
      return group > 1 ? input : 0;
    default:
      return input * (group - 1) / group;
  }
}

// A computation's parameters and root are left to its caller.
double CostModel::TransferSeconds(Instr instr) const {
  double bytes = 0;
  for (Instr operand : instr.operands()) {
    if (!RunsOnHost(operand) && !operand.is(Opcode::kParameter) &&
        !operand.is(Opcode::kConstant)) {
      bytes += BytesOf(operand.shape());
    }
  }
  const std::vector<Instr> users = instr.users();
  if (!std::all_of(users.begin(), users.end(), RunsOnHost)) {
    bytes += BytesOf(instr.shape());
  }
  return bytes / chip_->host_bandwidth;
}

void CostModel::ChargeForHost(Instr instr, Cost& cost) const {
  const Chip& host = TypicalChip(ChipKind::kCpu);
  const double seconds =
      TransferSeconds(instr) +
      std::max(cost.flops / host.vector_flops +
                   cost.transcendentals / host.transcendentals,
               cost.bytes_accessed / host.memory_bandwidth);
  SetSeconds({0, 0, 0, 0, seconds}, cost);
}

ComputationMap<double> RunCounts(const Module& module) {
  ComputationMap<double> counts(module, 0);
  counts[module.entry()] = 1;
  const std::vector<Computation> computations = module.computations();
  for (auto it = computations.rbegin(); it != computations.rend(); ++it) {
    const double count = counts[*it];
    if (count == 0) continue;
    for (Instr instr : it->instructions()) {
      if (!RunsItsCallees(instr)) continue;
      const CalleeRuns runs = CalleeRunsOf(instr);
      for (int i = 0; i < instr.callee_count(); ++i) {
        counts[instr.callee(i)] += count * runs.times[i];
      }
    }
  }
  return counts;
}

}  // namespace hoist
