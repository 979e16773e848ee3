#include "hoist/hlo/buffers/plan_leaves.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

bool IsBufferOrNone(const BufferPlan& plan, int32_t buffer) {
  return buffer >= kNoBuffer && buffer < std::ssize(plan.buffers);
}

bool FollowsTimeline(Computation computation, const BufferPlan& plan,
                     int32_t& step) {
  for (const Instr instr : computation.instructions()) {
    if (HasTrait(instr.opcode(), kControlFlow)) {
      std::vector<Computation> callees = instr.callees();
      if (instr.is(Opcode::kWhile))
        std::reverse(callees.begin(), callees.end());
      for (const Computation callee : callees) {
        if (!FollowsTimeline(callee, plan, step)) return false;
      }
    }
    if (step >= std::ssize(plan.steps) || plan.steps[step] != instr.id() ||
        plan.StepOf(instr) != step ||
        plan.first_leaf[instr.index()] + instr.shape().leaf_count() >
            std::ssize(plan.leaf_buffers)) {
      return false;
    }
    ++step;
  }
  return true;
}

}  // namespace

Shape LeafShape(Shape shape, int64_t leaf, ShapeIndex* path) {
  while (shape.is_tuple()) {
    // The last element that starts at or before the leaf.
    int element = 0;
    for (int past = shape.tuple_size(); past - element > 1;) {
      const int middle = element + (past - element) / 2;
      (shape.first_leaf_of(middle) <= leaf ? element : past) = middle;
    }
    if (path != nullptr) path->push_back(element);
    leaf -= shape.first_leaf_of(element);
    shape = shape.element(element);
  }
  return shape;
}

std::string LeafName(Instr instr, int64_t leaf) {
  if (!instr.shape().is_tuple()) return std::string(instr.name());
  ShapeIndex path;
  LeafShape(instr.shape(), leaf, &path);
  return absl::StrCat(instr.name(), "{", absl::StrJoin(path, ","), "}");
}

absl::Status CheckPlanSuits(const Module& module, const BufferPlan& plan) {
  int32_t steps = 0;
  if (plan.step_of.size() < module.instruction_limit() ||
      plan.first_leaf.size() < module.instruction_limit() ||
      !FollowsTimeline(module.entry(), plan, steps) ||
      steps != std::ssize(plan.steps)) {
    return absl::FailedPreconditionError(
        "the plan's steps are not this module's: was it edited since?");
  }
  bool in_range = !plan.arenas.empty() && plan.alignment > 0;
  for (const int32_t buffer : plan.leaf_buffers) {
    in_range = in_range && IsBufferOrNone(plan, buffer);
  }
  for (const PlannedBuffer& buffer : plan.buffers) {
    in_range =
        in_range && IsBufferOrNone(plan, buffer.takes_over) &&
        static_cast<size_t>(buffer.defined_by) < module.instruction_limit() &&
        buffer.leaf >= 0 &&
        buffer.leaf < module.Get(buffer.defined_by).shape().leaf_count() &&
        buffer.offset >= 0 && buffer.size >= 0 && buffer.start >= 0 &&
        buffer.start <= buffer.end && buffer.end <= steps;
  }
  return in_range
             ? absl::OkStatus()
             : absl::FailedPreconditionError(
                   "the plan holds an index or a size that is out of range");
}

}  // namespace hoist
