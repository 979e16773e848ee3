#include "hoist/passes/memory/recompute_choice.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "hoist/cost_model/cost_model.h"
#include "hoist/hlo/analysis/alias_sets.h"
#include "hoist/hlo/analysis/dataflow.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/passes/plan/footprints.h"
#include "hoist/passes/plan/order_model.h"
#include "hoist/passes/plan/order_problem.h"
#include "hoist/passes/plan/precedence.h"

namespace hoist::memory {
namespace {

constexpr size_t kMostSteps = 32;
constexpr int kMostOperands = 64;
// Each value that a user holds costs a walk over all of them.
constexpr int kWidestUser = 4096;

struct Candidate {
  Recomputation work;
  double price = 0;  // Seconds for each byte of relief.
};

class Chooser {
 public:
  Chooser(const Footprints& footprints, const OrderModel& model,
          Computation computation, const OrderProblem& problem,
          const Profile& profile, int64_t target, CostModel& costs)
      : dataflow_(footprints.dataflow),
        donations_(footprints.donations),
        model_(model),
        problem_(problem),
        profile_(profile),
        order_(dataflow_.OrderOf(computation)),
        peak_(profile.PeakPosition(0, problem.node_count())),
        excess_(profile.during(peak_) - target),
        costs_(costs),
        effects_(dataflow_.module()),
        seconds_(order_.size(), -1),
        excess_before_(1) {
    for (Node node = 0; node < problem.node_count(); ++node) {
      const int64_t over = std::max<int64_t>(0, profile.during(node) - target);
      excess_before_.push_back(excess_before_.back() +
                               static_cast<double>(over));
    }
  }

  std::vector<Recomputation> Run() {
    std::vector<Candidate> candidates;
    for (int32_t block = 0;
         block < static_cast<int32_t>(problem_.blocks.size()); ++block) {
      if (std::optional<Candidate> candidate = Consider(block)) {
        candidates.push_back(*std::move(candidate));
      }
    }
    std::ranges::stable_sort(candidates, {}, &Candidate::price);
    return TakeCheapest(candidates);
  }

 private:
  ValueId ValueOf(Instr array) const {
    return dataflow_.ValuesAt(array).front();
  }
  int32_t BlockOf(Instr array) const { return model_.BlockOf(ValueOf(array)); }

  bool CanRepeat(Instr instr) {
    // The model knows one buffer of each step, and none of a callee's.
    if (!instr.shape().is_array() || instr.operand_count() > kMostOperands ||
        instr.is(Opcode::kConstant) || HasTrait(instr.opcode(), kControlFlow) ||
        !effects_.Allows(Liberty::kRepeat, instr)) {
      return false;
    }
    for (const Instr operand : instr.operands()) {
      if (!operand.shape().is_array()) return false;
    }
    if (OnlyForwards(instr)) return instr.is(Opcode::kBitcast);
    // Work of unknown cost would pass for free.
    return dataflow_.value(ValueOf(instr)).overwrites == kNoValue &&
           !(instr.is(Opcode::kCustomCall) &&
             costs_.WorkOf(instr).has_unknown_work);
  }

  double SecondsOf(Instr instr) {
    double& seconds = seconds_[dataflow_.PositionOf(instr)];
    if (seconds < 0) seconds = costs_.Of(instr).seconds;
    return seconds;
  }

  // The bytes that reading this at `when` keeps live for longer.
  int64_t BurdenOf(Instr input, Node when) const {
    const int32_t block = BlockOf(input);
    if (block < 0 || profile_.last_use(block) >= when) return 0;
    // What outlives the peak anyway burdens only the stretch after it.
    const int64_t size = problem_.blocks[block].size;
    return profile_.last_use(block) >= peak_ ? size / 4 : size;
  }

  // An argument that is not donated outlasts its update, which gets a copy.
  bool IsGoneAt(Instr input, Node when) const {
    const ValueId id = ValueOf(input);
    if (model_.OverwriterOf(id) >= when) return false;
    const Instr definer = dataflow_.DefinerOf(id);
    return !definer.is(Opcode::kParameter) || !definer.parent().is_entry() ||
           std::ranges::count(donations_, id, &Donation::parameter) > 0;
  }

  std::optional<Candidate> Consider(int32_t index) {
    const Block& block = problem_.blocks[index];
    if (block.maker >= peak_ || profile_.last_use(index) <= peak_)
      return std::nullopt;
    const Instr instr = order_[block.maker];
    if (!CanRepeat(instr) || instr.is_root()) return std::nullopt;
    Node last_early_use = block.maker;
    for (const Node user : problem_.users[index]) {
      if (user == peak_) return std::nullopt;
      if (user < peak_) last_early_use = std::max(last_early_use, user);
    }
    Recomputation work = {.steps = {instr}};
    for (const Instr user : instr.users()) {
      if (user.operand_count() > kWidestUser) return std::nullopt;
      if (dataflow_.PositionOf(user) <= peak_) continue;
      if (user.pinned()) return std::nullopt;
      work.late_users.push_back(user);
    }
    if (work.late_users.empty() || IsHeldByView(instr)) return std::nullopt;
    std::ranges::sort(work.late_users, {},
                      [&](Instr i) { return dataflow_.PositionOf(i); });
    const Node when = dataflow_.PositionOf(work.late_users.front());
    const double relief =
        excess_before_[when] - excess_before_[last_early_use + 1];
    return CheapestCone(std::move(work), block.size, when,
                        relief / excess_before_.back());
  }

  // Whether the value crosses the peak under another name too.
  bool IsHeldByView(Instr instr) const {
    const ValueId id = ValueOf(instr);
    if (model_.OverwriterOf(id) <= peak_) return true;
    std::vector<Instr> views = {instr};
    for (size_t i = 0; i < views.size(); ++i) {
      if (i == kMostSteps) return true;
      for (const Instr user : views[i].users()) {
        if (dataflow_.PositionOf(user) > peak_) {
          if (i > 0) return true;
          continue;
        }
        const absl::Span<const ValueId> held = dataflow_.ValuesAt(user);
        if (held.size() > kWidestUser) return true;
        if (std::ranges::find(held, id) != held.end()) views.push_back(user);
      }
    }
    return false;
  }

  static void AddInputs(Instr step, Recomputation& work) {
    for (const Instr operand : step.operands()) {
      if (std::ranges::count(work.steps, operand) +
              std::ranges::count(work.inputs, operand) ==
          0) {
        work.inputs.push_back(operand);
      }
    }
  }

  // Grows the steps backwards, always through the input that is dearest to
  // keep.
  std::optional<Candidate> CheapestCone(Recomputation work, int64_t size,
                                        Node when, double share_relieved) {
    std::optional<Candidate> best;
    double seconds = 0;
    while (work.steps.size() <= kMostSteps) {
      seconds += SecondsOf(work.steps.back());
      AddInputs(work.steps.back(), work);
      work.freed_bytes = size;
      Instr dearest;
      int64_t most = 0;
      for (const Instr input : work.inputs) {
        const int64_t burden =
            IsGoneAt(input, when) ? size : BurdenOf(input, when);
        work.freed_bytes = std::max<int64_t>(0, work.freed_bytes - burden);
        if (burden <= most || !CanRepeat(input)) continue;
        dearest = input;
        most = burden;
      }
      const double relief =
          static_cast<double>(std::min(work.freed_bytes, excess_)) *
          share_relieved;
      if (relief > 0 && (!best || seconds / relief < best->price))
        best = {work, seconds / relief};
      if (!dearest) break;
      std::erase(work.inputs, dearest);
      work.steps.push_back(dearest);
    }
    if (best) {
      std::ranges::sort(best->work.steps, {},
                        [&](Instr i) { return dataflow_.PositionOf(i); });
    }
    return best;
  }

  // None of those taken may drop what another reads; the next round sees to
  // those. Nor is one taken that is far dearer than the first, as that round
  // may find better.
  std::vector<Recomputation> TakeCheapest(
      std::vector<Candidate>& candidates) const {
    constexpr double kPriceRange = 4;
    enum : uint8_t { kFree, kRead, kDropped };
    std::vector<uint8_t> states(problem_.blocks.size(), kFree);
    std::vector<Recomputation> chosen;
    int64_t freed = 0;
    double highest_price = 0;
    for (Candidate& candidate : candidates) {
      // The price is set once something worth having has been taken.
      if (freed <= excess_ / 64) highest_price = kPriceRange * candidate.price;
      if (freed >= excess_ || candidate.price > highest_price) break;
      const int32_t dropped = BlockOf(candidate.work.steps.back());
      if (states[dropped] != kFree ||
          std::ranges::any_of(candidate.work.inputs, [&](Instr input) {
            return BlockOf(input) >= 0 && states[BlockOf(input)] == kDropped;
          })) {
        continue;
      }
      for (const Instr input : candidate.work.inputs) {
        if (BlockOf(input) >= 0) states[BlockOf(input)] = kRead;
      }
      states[dropped] = kDropped;
      freed += candidate.work.freed_bytes;
      chosen.push_back(std::move(candidate.work));
    }
    return chosen;
  }

  const Dataflow& dataflow_;
  const std::vector<Donation>& donations_;
  const OrderModel& model_;
  const OrderProblem& problem_;
  const Profile& profile_;
  const absl::Span<const Instr> order_;
  const Node peak_;
  const int64_t excess_;
  CostModel& costs_;
  Effects effects_;
  std::vector<double> seconds_;  // By node; negative until asked for.
  // Running sums of the bytes over the target.
  std::vector<double> excess_before_;
};

}  // namespace

std::vector<Recomputation> ChooseRecomputations(
    const Footprints& footprints, const OrderModel& model,
    Computation computation, const OrderProblem& problem,
    const Profile& profile, int64_t target, CostModel& costs) {
  return Chooser(footprints, model, computation, problem, profile, target,
                 costs)
      .Run();
}

}  // namespace hoist::memory
