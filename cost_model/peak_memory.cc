#include "hoist/cost_model/peak_memory.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/tiling.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist {
namespace {

// Whether the result lies in this operand's bytes, and so keeps them alive.
bool Forwards(Instr instr, int operand) {
  switch (instr.opcode()) {
    case Opcode::kTuple:
      return true;
    case Opcode::kGetTupleElement:
    case Opcode::kBitcast:
    case Opcode::kAddDependency:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
    case Opcode::kWhile:
    case Opcode::kDynamicUpdateSlice:
      return operand == 0;
    default:
      return HasTrait(instr.opcode(), kEndsAsync);
  }
}

class PeakEstimator {
 public:
  // The table is not cleared, so that a small part of a large module is quick.
  PeakEstimator(const Module& module, const Chip* chip)
      : chip_(chip),
        ends_(std::make_unique_for_overwrite<int32_t[]>(
            module.instruction_limit())) {}

  int64_t BytesOf(Shape shape) const {
    return chip_ != nullptr ? BytesOnChip(shape, *chip_) : shape.byte_size();
  }

  int64_t PeakBesidesParameters(Computation computation) {
    if (auto known = peaks_.find(computation); known != peaks_.end()) {
      return known->second;
    }
    const std::vector<Instr> order = computation.instructions();
    FindEnds(order);
    std::vector<int64_t> freed(order.size() + 1, 0);
    int64_t live = 0;
    int64_t peak = 0;
    for (int32_t step = 0; step < order.size(); ++step) {
      const Instr instr = order[step];
      const int64_t bytes = instr.is(Opcode::kParameter) || Forwards(instr, 0)
                                ? 0
                                : BytesOf(instr.shape());
      peak = std::max(peak,
                      SaturatingAdd(live, std::max(bytes, CalleePeak(instr))));
      int64_t& freed_at_end = freed[ends_[instr.index()]];
      freed_at_end = SaturatingAdd(freed_at_end, bytes);
      live = std::max<int64_t>(0, SaturatingAdd(live, bytes) - freed[step]);
    }
    return peaks_[computation] = peak;
  }

 private:
  // The last step that needs each instruction's bytes.
  void FindEnds(const std::vector<Instr>& order) {
    const auto count = static_cast<int32_t>(order.size());
    for (int32_t step = 0; step < count; ++step) {
      ends_[order[step].index()] = order[step].is_root() ? count : step;
    }
    for (int32_t step = count - 1; step >= 0; --step) {
      const Instr instr = order[step];
      for (int i = 0; i < instr.operand_count(); ++i) {
        int32_t& end = ends_[instr.operand(i).index()];
        end = std::max(end, Forwards(instr, i) ? ends_[instr.index()] : step);
      }
    }
  }

  int64_t CalleePeak(Instr instr) {
    if (!HasTrait(instr.opcode(), kControlFlow)) return 0;
    int64_t peak = 0;
    for (int i = 0; i < instr.callee_count(); ++i) {
      peak = std::max(peak, PeakBesidesParameters(instr.callee(i)));
    }
    return peak;
  }

  const Chip* chip_;
  std::unique_ptr<int32_t[]> ends_;
  absl::flat_hash_map<Computation, int64_t> peaks_;
};

}  // namespace

int64_t EstimatePeakBytes(Computation computation, const Chip* chip) {
  PeakEstimator estimator(computation.module(), chip);
  int64_t bytes = estimator.PeakBesidesParameters(computation);
  for (int i = 0; i < computation.parameter_count(); ++i) {
    bytes = SaturatingAdd(bytes,
                          estimator.BytesOf(computation.parameter(i).shape()));
  }
  return bytes;
}

}  // namespace hoist
