#include "hoist/report/advice.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/string_view.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/analysis/in_place.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/step_rules.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/passes/memory/memory_options.h"
#include "hoist/report/memory_account.h"
#include "hoist/report/origin/origin.h"
#include "hoist/report/origin/value_flow.h"
#include "hoist/report/reliefs.h"

namespace hoist {
namespace {

using internal::AdviceFor;
using internal::Members;
using internal::Relief;
using internal::ReliefGroup;
using internal::Reliefs;

// How many ops and operands, together, it may take to bring one value back.
constexpr int kMaxRecomputed = 40;
// Advice that saves less than this part of the peak is noise.
constexpr int64_t kLeastShareDivisor = 200;

bool TouchesBytes(Instr instr) {
  return !instr.is(Opcode::kTuple) && !instr.is(Opcode::kParameter) &&
         !instr.is(Opcode::kCall) && !instr.is(Opcode::kConditional) &&
         !plan_internal::FirstForwardedLeaf(instr);
}

// Finds values that lie idle across the peak.
class IdleValues {
 public:
  IdleValues(const Module& module, const BufferPlan& plan)
      : module_(module), plan_(plan), uses_(plan.buffers.size()) {
    for (int32_t step = 0; step < std::ssize(plan.steps); ++step) {
      const Instr instr = module.Get(plan.steps[step]);
      if (!TouchesBytes(instr)) continue;
      for (const Instr operand : instr.operands()) Touch(operand, step);
      Touch(instr, step);
      for (const int32_t b : plan.BuffersOf(instr)) {
        if (b != kNoBuffer) ++uses_[b].writes;
      }
    }
  }

  // Nothing if the buffer is in use at the peak, or is not the program's own.
  std::optional<Relief> IdleTime(int32_t b) const {
    const Uses& uses = uses_[b];
    if (plan_.buffers[b].kind != BufferKind::kTemporary ||
        uses.last_before >= peak() || uses.first_after <= peak()) {
      return std::nullopt;
    }
    return Relief{b, uses.last_before + 1, uses.first_after,
                  plan_.buffers[b].size};
  }

  bool IsCheapToRemake(const Relief& idle) const {
    int budget = kMaxRecomputed;
    return CanRemake(idle.buffer, idle.end, budget);
  }

 private:
  struct Uses {
    int32_t last_before = -1;  // Or at the peak.
    int32_t first_after = -1;
    int32_t writes = 0;
  };

  int32_t peak() const { return plan_.arenas[0].peak_step; }

  void Touch(Instr value, int32_t step) {
    for (const int32_t b : plan_.BuffersOf(value)) {
      if (b == kNoBuffer) continue;
      if (step <= peak()) uses_[b].last_before = step;
      if (step > peak() && uses_[b].first_after < 0)
        uses_[b].first_after = step;
    }
  }

  // From what is still there at `step`, so that nothing else must live longer.
  bool CanRemake(int32_t b, int32_t step, int& budget) const {
    const Instr maker = module_.Get(plan_.buffers[b].defined_by);
    if (--budget < 0 || uses_[b].writes != 1 || maker.pinned() ||
        maker.is(Opcode::kCustomCall) ||
        HasTrait(maker.opcode(),
                 kEffect | kCollective | kControlFlow | kBeginsAsync)) {
      return false;
    }
    for (const Instr operand : maker.operands()) {
      for (const int32_t input : plan_.BuffersOf(operand)) {
        if (input == kNoBuffer || --budget < 0) return false;
        const PlannedBuffer& buffer = plan_.buffers[input];
        const bool given = buffer.kind == BufferKind::kParameter;
        const bool still_there =
            buffer.end > step && uses_[input].writes <= (given ? 0 : 1);
        if (!still_there && (given || !CanRemake(input, step, budget)))
          return false;
      }
    }
    return true;
  }

  const Module& module_;
  const BufferPlan& plan_;
  std::vector<Uses> uses_;
};

void AdviseOnIdleValues(const Module& module, const BufferPlan& plan,
                        const MemoryAccount& account,
                        const std::vector<int64_t>& live,
                        std::vector<Advice>& advice) {
  const IdleValues values(module, plan);
  Reliefs cheap;
  Reliefs dear;
  for (const int32_t b : account.spaces[0].live_at_peak) {
    if (const std::optional<Relief> idle = values.IdleTime(b)) {
      (values.IsCheapToRemake(*idle) ? cheap : dear)
          .Add(account.buffers[b].place, *idle);
    }
  }
  for (const ReliefGroup& group : std::move(cheap).Best(live)) {
    advice.push_back(AdviceFor("recompute", group, account));
    advice.back().text = absl::StrCat("Recompute ", Members(group, account),
                                      ", unused across the peak (in JAX, "
                                      "jax.checkpoint; here, --memory-limit).");
  }
  for (const ReliefGroup& group : std::move(dear).Best(live)) {
    advice.push_back(AdviceFor("offload", group, account));
    advice.back().text = absl::StrCat("Offload ", Members(group, account),
                                      ", unused across the peak, to the host; "
                                      "or recompute from further back.");
  }
}

void AdviseOnPadding(const MemoryAccount& account,
                     const std::vector<int64_t>& live,
                     std::vector<Advice>& advice) {
  Reliefs reliefs;
  for (int32_t b = 0; b < std::ssize(account.buffers); ++b) {
    const MemoryAccount::Buffer& buffer = account.buffers[b];
    if (buffer.padding == 0 || buffer.planned.memory_space != 0 ||
        buffer.shape.is_scalar()) {
      continue;
    }
    reliefs.Add(buffer.shape.ToString(),
                {b, buffer.planned.start, buffer.planned.end, buffer.padding});
  }
  for (const ReliefGroup& group : std::move(reliefs).Best(live)) {
    const MemoryAccount::Buffer& first =
        account.buffers[group.reliefs[0].buffer];
    advice.push_back(AdviceFor("padding", group, account));
    advice.back().text = absl::StrFormat(
        "Make the minor dimensions of %s fill whole tiles: padding makes it "
        "%.1f times its size (%s).",
        first.shape.text(),
        static_cast<double>(first.planned.size) /
            static_cast<double>(std::max<int64_t>(first.shape.byte_size(), 1)),
        Members(group, account));
  }
}

// The update that writes over a copy, which was made so that it could.
Instr UpdateOf(Instr copy) {
  const Instr user = copy.sole_user();
  if (!user) return {};
  for (const Overwrite& overwrite : OverwritesOf(user)) {
    if (user.operand(overwrite.operand) == copy) return user;
  }
  return {};
}

void AdviseOnCopiedUpdates(const Module& module, const BufferPlan& plan,
                           const MemoryAccount& account,
                           const std::vector<int64_t>& live,
                           std::vector<Advice>& advice) {
  Origins origins(module);
  Reliefs reliefs;
  const auto copy_in = [&](int32_t b) {
    return module.Get(plan.buffers[b].defined_by);
  };
  const auto original_of = [&](int32_t b) -> const PlannedBuffer& {
    return plan.buffers[plan.BuffersOf(copy_in(b).operand(0))[0]];
  };
  for (const int32_t b : account.spaces[0].live_at_peak) {
    const Instr copy = copy_in(b);
    if (!copy.is(Opcode::kCopy) || !copy.shape().is_array() || !UpdateOf(copy))
      continue;
    const PlannedBuffer& buffer = plan.buffers[b];
    const PlannedBuffer& original = original_of(b);
    // Several arrays that start as the same zeros each need their own.
    const Instr maker = Trail({copy, 0}).End().instr;
    if (maker.is(Opcode::kBroadcast) || maker.is(Opcode::kConstant) ||
        original.end <= buffer.start)
      continue;
    reliefs.Add(
        origins.Own(UpdateOf(copy)).place(),
        {b, buffer.start, std::min(buffer.end, original.end), buffer.size});
  }
  for (const ReliefGroup& group : std::move(reliefs).Best(live)) {
    const int32_t b = group.reliefs[0].buffer;
    const Instr update = UpdateOf(copy_in(b));
    const Origin origin = origins.Own(update);
    const PlannedBuffer& original = original_of(b);
    std::string reason = "it is an argument that was not donated";
    if (original.kind != BufferKind::kParameter || original.donated) {
      const Instr last = module.Get(plan.steps[original.end - 1]);
      reason = absl::StrCat(
          "the old value is still needed",
          last.is_root() && last.parent().is_entry() && IsFree(last)
              ? " as a result"
              : " by " + origins.PlaceOfWork(last));
    }
    advice.push_back(AdviceFor("in-place", group, account));
    advice.back().source = origin.source;
    advice.back().text =
        absl::StrCat("Let the update at ",
                     origin.place().empty() ? update.name() : origin.place(),
                     " work in place: it copies all of its ",
                     account.buffers[b].shape.WithoutLayout().text(),
                     ", since ", reason, ".");
  }
}

}  // namespace

std::vector<Advice> Advise(const Module& module, const BufferPlan& plan,
                           const MemoryAccount& account,
                           const MemoryOptions& options,
                           const Module* as_written) {
  std::vector<Advice> advice;
  const std::vector<int64_t> live = LiveBytesByStep(plan, 0);
  internal::AdviseDonation(module, plan, options, advice);
  AdviseOnIdleValues(module, plan, account, live, advice);
  AdviseOnCopiedUpdates(module, plan, account, live, advice);
  internal::AdviseOnReplicas(module, account, live, advice);
  if (account.counts_padding) AdviseOnPadding(account, live, advice);
  if (as_written != nullptr)
    internal::AdviseFromFit(module, *as_written, account, options, advice);
  std::erase_if(advice, [&](const Advice& one) {
    return one.bytes_saved <= plan.arenas[0].peak_bytes / kLeastShareDivisor;
  });
  std::stable_sort(advice.begin(), advice.end(), [](auto& a, auto& b) {
    return a.bytes_saved > b.bytes_saved;
  });
  const int64_t total = plan.arenas[0].totals.total_bytes;
  if (options.chip != nullptr && total > options.chip->usable_bytes()) {
    for (Advice& one : advice)
      one.is_enough = total - one.bytes_saved <= options.chip->usable_bytes();
  }
  return advice;
}

}  // namespace hoist
