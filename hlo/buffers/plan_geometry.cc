#include "hoist/hlo/buffers/plan_geometry.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/plan_leaves.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist::plan_internal {
namespace {

absl::Status Fault(const Module& module, const BufferPlan& plan, int32_t buffer,
                   absl::string_view what) {
  return absl::FailedPreconditionError(
      absl::StrCat(DescribeBuffer(module, plan, buffer), " ", what));
}

bool IsGiven(const PlannedBuffer& buffer) {
  return buffer.kind == BufferKind::kParameter ||
         buffer.kind == BufferKind::kConstant;
}

absl::Status CheckArena(const Module& module, const BufferPlan& plan,
                        const Arena& arena) {
  std::vector<std::tuple<int32_t, bool, int32_t>> events;  // Ends sort first.
  for (int32_t b = 0; b < std::ssize(plan.buffers); ++b) {
    const PlannedBuffer& buffer = plan.buffers[b];
    if (buffer.memory_space != arena.memory_space || buffer.size == 0) continue;
    if (buffer.size > arena.size - buffer.offset ||
        buffer.offset % plan.alignment != 0) {
      return Fault(module, plan, b, "is misaligned or outside its arena");
    }
    // Even one that nothing reads is filled before the first step.
    const int32_t start = IsGiven(buffer) ? -1 : buffer.start;
    if (start == buffer.end) continue;
    events.emplace_back(start, true, b);
    events.emplace_back(buffer.end, false, b);
  }
  std::sort(events.begin(), events.end());
  std::map<int64_t, int32_t> live;  // By the offset just past each.
  int64_t live_bytes = 0;
  for (const auto& [step, starts, b] : events) {
    const PlannedBuffer& buffer = plan.buffers[b];
    const int64_t top = buffer.offset + buffer.size;
    live_bytes += starts ? buffer.size : -buffer.size;
    if (!starts) {
      live.erase(top);
      continue;
    }
    const auto above = live.upper_bound(buffer.offset);
    if (above != live.end() && plan.buffers[above->second].offset < top) {
      return Fault(
          module, plan, b,
          absl::StrCat("overlaps ", DescribeBuffer(module, plan, above->second),
                       " at step ", step));
    }
    live.emplace_hint(above, top, b);
    if (live_bytes > arena.totals.total_bytes) {
      return absl::FailedPreconditionError(
          absl::StrCat(live_bytes, " bytes are live at step ", step,
                       ", more than the stated total"));
    }
  }
  return absl::OkStatus();
}

// The buffers of the leaves at `index`; none if it leads nowhere.
absl::Span<const int32_t> BuffersAt(const BufferPlan& plan, Instr instr,
                                    const ShapeIndex& index) {
  const Shape part = instr.shape().At(index);
  if (!part) return {};
  return plan.BuffersOf(instr).subspan(instr.shape().FirstLeafAt(index),
                                       part.leaf_count());
}

absl::Status CheckDonations(const Module& module, const BufferPlan& plan) {
  const Computation entry = module.entry();
  std::vector<bool> offered(plan.buffers.size());
  const auto offer = [&](int64_t parameter, const ShapeIndex& index) {
    const auto buffers = BuffersAt(plan, entry.parameter(parameter), index);
    for (const int32_t b : buffers) {
      if (b != kNoBuffer) offered[b] = true;
    }
    return buffers;
  };
  for (const BufferDonor& donor : module.config().donors) {
    offer(donor.parameter, donor.parameter_index);
  }
  for (const InputOutputAlias& alias : module.config().aliases) {
    const auto from = offer(alias.parameter, alias.parameter_index);
    const auto to = BuffersAt(plan, entry.root(), alias.output);
    for (size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
      if (from[i] == kNoBuffer || to[i] == kNoBuffer) continue;
      const PlannedBuffer& output = plan.buffers[to[i]];
      if (output.size > 0 && output.offset != plan.buffers[from[i]].offset) {
        return Fault(module, plan, to[i],
                     "is not where the parameter that it aliases is");
      }
    }
  }
  for (int32_t b = 0; b < std::ssize(plan.buffers); ++b) {
    if (plan.buffers[b].donated && !offered[b]) {
      return Fault(module, plan, b, "is reused, but was not donated");
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string DescribeBuffer(const Module& module, const BufferPlan& plan,
                           int32_t buffer) {
  if (buffer == kNoBuffer) return "no buffer";
  const PlannedBuffer& planned = plan.buffers[buffer];
  return absl::StrCat("the buffer of ",
                      LeafName(module.Get(planned.defined_by), planned.leaf));
}

absl::Status CheckPlaces(const Module& module, const BufferPlan& plan) {
  for (const Arena& arena : plan.arenas) {
    HOIST_RETURN_IF_ERROR(CheckArena(module, plan, arena));
  }
  for (int32_t b = 0; b < std::ssize(plan.buffers); ++b) {
    const PlannedBuffer& buffer = plan.buffers[b];
    if (std::none_of(plan.arenas.begin(), plan.arenas.end(),
                     [&](const Arena& a) {
                       return a.memory_space == buffer.memory_space;
                     })) {
      return Fault(module, plan, b, "has no arena");
    }
    if (buffer.takes_over != kNoBuffer && buffer.size > 0 &&
        plan.buffers[buffer.takes_over].offset != buffer.offset) {
      return Fault(module, plan, b, "is not where the one it takes over is");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSignature(const Module& module, const BufferPlan& plan) {
  const auto steps = static_cast<int32_t>(plan.steps.size());
  for (int32_t b = 0; b < std::ssize(plan.buffers); ++b) {
    const PlannedBuffer& buffer = plan.buffers[b];
    if (IsGiven(buffer) &&
        (buffer.start != 0 || (!buffer.donated && buffer.end != steps))) {
      return Fault(module, plan, b,
                   "must live from the start, and unless donated to the end");
    }
  }
  std::vector<bool> returned(plan.buffers.size());
  for (const int32_t b : plan.BuffersOf(module.entry().root())) {
    if (b == kNoBuffer) continue;
    const PlannedBuffer& buffer = plan.buffers[b];
    if (!buffer.live_out || buffer.end != steps) {
      return Fault(module, plan, b,
                   "is returned, but does not live to the end");
    }
    if (returned[b] ||
        (buffer.kind != BufferKind::kOutput && !buffer.donated)) {
      return Fault(module, plan, b, "is returned, but is not an output's own");
    }
    returned[b] = true;
  }
  return CheckDonations(module, plan);
}

}  // namespace hoist::plan_internal
