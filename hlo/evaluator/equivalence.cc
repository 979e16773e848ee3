#include "hoist/hlo/evaluator/equivalence.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/difference.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/interpreter.h"
#include "hoist/hlo/evaluator/machine.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/seeded_values.h"
#include "hoist/hlo/evaluator/whole_run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/random.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using Branches = std::set<std::pair<InstrId, int>>;

// What one look at a module tells the search for inputs.
struct Survey {
  explicit Survey(const Module& module) {
    for (uint32_t index = 0; index < module.instruction_limit(); ++index) {
      const Instr instr = module.Get(InstrId{index});
      if (instr.removed()) continue;
      if (const ElementType type = ComponentType(instr.shape().type());
          IsFloat(type)) {
        epsilon = std::max(epsilon,
                           std::ldexp(1.0, -FloatFormatOf(type).mantissa_bits));
      }
      if (instr.is(Opcode::kConditional) || instr.is(Opcode::kWhile)) {
        choices.push_back(instr);
        branch_count += instr.callee_count();
        for (int i = 2; i < instr.callee_count(); ++i) thresholds.push_back(i);
      }
      if (!instr.is(Opcode::kCompare) && !instr.is(Opcode::kRemainder))
        continue;
      for (const Instr operand : instr.operands()) {
        if (operand.literal() == nullptr || !operand.shape().is_scalar())
          continue;
        const double value = operand.literal()->GetDouble(0);
        if (std::isfinite(value)) thresholds.push_back(value);
      }
    }
    // The largest first: other inputs are least likely to have hit those.
    std::sort(thresholds.rbegin(), thresholds.rend());
    thresholds.erase(std::unique(thresholds.begin(), thresholds.end()),
                     thresholds.end());
  }

  std::vector<Instr> choices;  // Conditionals and loops.
  size_t branch_count = 0;
  // Numbers near which a scalar may change the way that a conditional goes.
  std::vector<double> thresholds;
  double epsilon = 0;
};

ValueStyle StyleOf(int attempt, bool for_rounding) {
  using enum ValueStyle;
  constexpr ValueStyle kStyles[] = {kPlain, kPositive, kExtreme, kNegative,
                                    kPlain, kZero,     kLarge,   kSmall,
                                    kSmall, kPlain,    kSmall};
  const ValueStyle style = kStyles[attempt % std::size(kStyles)];
  // Rounding errors have no bound once large numbers cancel or overflow.
  return for_rounding && (style == kExtreme || style == kLarge) ? kPlain
                                                                : style;
}

// Sets scalars to thresholds, alike on all devices. Early rounds give them all
// one threshold after another; later ones mix thresholds and their neighbours.
void AimAtThresholds(const std::vector<double>& thresholds, size_t round,
                     DeviceArguments& arguments) {
  constexpr size_t kOrderlyRounds = 8;
  const bool is_orderly = round < std::min(thresholds.size(), kOrderlyRounds);
  for (std::vector<Literal>& own : arguments) {
    Random random(round);
    for (Literal& argument : own) {
      std::vector<Literal> leaves = argument.Leaves();
      for (Literal& leaf : leaves) {
        if (leaf.element_count() != 1 || leaf.type() == ElementType::kPred)
          continue;
        if (is_orderly) {
          leaf.SetDouble(0, thresholds[round]);
        } else if (!random.OneIn(4)) {
          const double threshold = thresholds[random.Below(thresholds.size())];
          leaf.SetDouble(
              0, threshold + static_cast<double>(random.Between(-1, 1)));
        }
      }
      argument = Literal::FromLeaves(argument.shape(), leaves);
    }
  }
}

absl::StatusOr<Observation::Trial> Attempt(const Module& module,
                                           const Survey& survey,
                                           EvalOptions options, int attempt,
                                           bool devices_alike) {
  options.seed = MixBits(options.seed) + attempt;
  Observation::Trial trial = {options,
                              StyleOf(attempt, options.smooth_stand_ins)};
  HOIST_ASSIGN_OR_RETURN(trial.arguments,
                         SeededArguments(module, options, trial.style));
  if (devices_alike)
    std::fill(trial.arguments.begin() + 1, trial.arguments.end(),
              trial.arguments[0]);
  constexpr int kUnaimedAttempts = 7;
  if (attempt >= kUnaimedAttempts && !survey.thresholds.empty()) {
    AimAtThresholds(survey.thresholds, attempt - kUnaimedAttempts,
                    trial.arguments);
  }
  HOIST_ASSIGN_OR_RETURN(trial.outcome,
                         EvaluateOnDevices(module, trial.arguments, options));
  return trial;
}

absl::StatusOr<Observation::Trial> TrialOn(const Module& module,
                                           const EvalOptions& options,
                                           const DeviceArguments& arguments) {
  HOIST_ASSIGN_OR_RETURN(RunResult outcome,
                         EvaluateOnDevices(module, arguments, options));
  return Observation::Trial{options, ValueStyle::kPlain, arguments,
                            std::move(outcome)};
}

std::vector<std::string> Unreached(const Survey& survey,
                                   const Branches& reached) {
  std::vector<std::string> names;
  for (const Instr conditional : survey.choices) {
    const auto first = reached.lower_bound({conditional.id(), 0});
    const bool ran = first != reached.end() && first->first == conditional.id();
    for (int branch = 0; ran && branch < conditional.callee_count(); ++branch) {
      if (reached.contains({conditional.id(), branch})) continue;
      names.push_back(
          conditional.is(Opcode::kWhile)
              ? absl::StrCat("the body of ", conditional.name())
              : absl::StrCat("branch ", branch, " of ", conditional.name()));
    }
  }
  return names;
}

// Which leaves of the result have shown nothing but NaNs so far.
class NanWatch {
 public:
  // Returns whether a leaf showed a number for the first time.
  bool See(const RunResult& run) {
    bool is_news = false;
    has_effects_ = has_effects_ || !run.effects.empty();
    for (const Literal& result : run.results) {
      const std::vector<Literal> leaves = result.Leaves();
      states_.resize(leaves.size(), kEmpty);
      for (size_t i = 0; i < leaves.size(); ++i) {
        if (states_[i] == kNumbers || !leaves[i].shape().is_array() ||
            leaves[i].element_count() == 0)
          continue;
        const bool was_nan = states_[i] == kNans;
        states_[i] = IsAllNan(leaves[i]) ? kNans : kNumbers;
        is_news = is_news || (was_nan && states_[i] == kNumbers);
      }
    }
    return is_news;
  }

  std::vector<int64_t> nan_leaves() const {
    std::vector<int64_t> found;
    for (int64_t i = 0; i < std::ssize(states_); ++i) {
      if (states_[i] == kNans) found.push_back(i);
    }
    return found;
  }

  bool saw_only_nans() const {
    return !has_effects_ && !nan_leaves().empty() &&
           std::ranges::count(states_, kNumbers) == 0;
  }

 private:
  enum State : uint8_t { kEmpty, kNans, kNumbers };

  static bool IsAllNan(const Literal& array) {
    if (!IsFloat(array.type())) return false;
    for (int64_t i = 0; i < array.element_count(); ++i) {
      if (!std::isnan(array.GetDouble(i))) return false;
    }
    return true;
  }

  std::vector<State> states_;
  bool has_effects_ = false;
};

// A rewrite may fairly cost more than the original: only far more is suspect.
EvalOptions WithSlack(EvalOptions options) {
  constexpr int kSlack = 4;
  options.max_bytes = SaturatingMultiply(options.max_bytes, kSlack);
  options.max_work = SaturatingMultiply(options.max_work, kSlack);
  options.max_loop_trips = SaturatingMultiply(options.max_loop_trips, kSlack);
  return options;
}

Verdict Judge(const Observation::Trial& trial, const Runner& after,
              const Strictness& strictness) {
  const absl::StatusOr<RunResult> outcome =
      after(trial.arguments, WithSlack(trial.options));
  if (!outcome.ok()) {
    const absl::Status& status = outcome.status();
    const bool is_excused =
        absl::IsUnimplemented(status) ||
        (absl::IsResourceExhausted(status) && !IsEndlessLoop(status));
    return {is_excused ? Verdict::kNotChecked : Verdict::kDifferent,
            absl::StrCat("it no longer runs: ", status.message())};
  }
  std::optional<std::string> why =
      RunDifference(trial.outcome, *outcome, strictness);
  if (!why) return {Verdict::kSame};
  if (HasRace(trial.outcome)) {
    return {
        Verdict::kNotChecked,
        absl::StrCat("accesses to a variable are unordered, which may be why ",
                     *why)};
  }
  return {Verdict::kDifferent, *std::move(why)};
}

}  // namespace

Observation Observe(const Module& module, const ObserveOptions& options) {
  const Survey survey(module);
  EvalOptions run = options.run;
  // Fixed now, since removing a dead collective may change what the module
  // implies.
  if (!run.grid) run.grid = DeviceGridOf(module);
  Observation observation = {.is_global = AwaitsPartitioning(module),
                             .epsilon = survey.epsilon};
  Branches reached;
  int64_t work = 0;
  bool devices_alike = false;
  NanWatch nans;
  for (int attempt = options.arguments.empty() ? 0 : -1;
       attempt < options.max_trials && work < run.max_work; ++attempt) {
    const bool has_enough = observation.trials.size() >= options.min_trials;
    if (has_enough && reached.size() == survey.branch_count &&
        nans.nan_leaves().empty())
      break;
    absl::StatusOr<Observation::Trial> trial =
        attempt < 0 ? TrialOn(module, run, options.arguments)
                    : Attempt(module, survey, run, attempt, devices_alike);
    if (!trial.ok()) {
      if (observation.why_no_trials.empty())
        observation.why_no_trials = std::string(trial.status().message());
      // Other inputs may end a loop or keep devices together, but do not shrink
      // arrays.
      constexpr int kFailuresAllowed = 6;
      devices_alike |= absl::IsFailedPrecondition(trial.status());
      const bool may_pass = IsEndlessLoop(trial.status()) ||
                            absl::IsFailedPrecondition(trial.status());
      work = SaturatingAdd(
          work, may_pass ? run.max_work / kFailuresAllowed + 1 : run.max_work);
      continue;
    }
    work = SaturatingAdd(work, trial->outcome.work);
    const size_t known = reached.size();
    reached.insert(trial->outcome.branches.begin(),
                   trial->outcome.branches.end());
    const bool shows_more = nans.See(trial->outcome);
    if (!has_enough || reached.size() > known || shows_more)
      observation.trials.push_back(*std::move(trial));
  }
  if (!observation.trials.empty()) observation.why_no_trials.clear();
  observation.unreached_branches = Unreached(survey, reached);
  observation.nan_results = nans.nan_leaves();
  observation.saw_only_nans = nans.saw_only_nans();
  return observation;
}

Verdict CompareWith(const Observation& before, const Runner& after,
                    const Strictness& strictness) {
  Strictness own = strictness;
  own.epsilon = std::max(own.epsilon, before.epsilon);
  Verdict verdict = {Verdict::kNotChecked, before.why_no_trials};
  bool is_whole = true;
  for (const Observation::Trial& trial : before.trials) {
    if (own.within_rounding && (trial.style == ValueStyle::kExtreme ||
                                trial.style == ValueStyle::kLarge))
      continue;
    Verdict one = Judge(trial, after, own);
    if (is_whole || one.kind == Verdict::kDifferent) verdict = std::move(one);
    if (verdict.kind == Verdict::kDifferent) break;
    is_whole = verdict.kind == Verdict::kSame;
  }
  if (verdict.kind == Verdict::kNotChecked && verdict.why.empty())
    verdict.why = "no input was tried";
  verdict.unreached_branches = before.unreached_branches;
  return verdict;
}

namespace {

Runner OnPartitions(WholeSignature whole, int64_t replicas, int64_t partitions,
                    Runner on_pieces) {
  return [whole = std::move(whole), replicas, partitions,
          on_pieces = std::move(on_pieces)](
             const DeviceArguments& arguments,
             EvalOptions options) -> absl::StatusOr<RunResult> {
    const DeviceGrid global = options.grid.value_or(DeviceGrid{replicas});
    const DeviceGrid grid = {global.replicas, partitions};
    HOIST_RETURN_IF_ERROR(internal::CheckDeviceCount(grid, options));
    options.grid = grid;
    options.devices_fed_alike =
        std::max<int64_t>(1, grid.count() / global.count());
    // Each device may have all of the work.
    options.max_work =
        SaturatingMultiply(options.max_work, options.devices_fed_alike);
    HOIST_ASSIGN_OR_RETURN(
        RunResult run,
        on_pieces(CutArguments(whole, arguments, grid), options));
    return JoinRun(whole, std::move(run), grid, global.partitions);
  };
}

// Of a module that is still global.
WholeSignature UncutSignature(const Module& module) {
  WholeSignature whole;
  for (int i = 0; i < module.entry().parameter_count(); ++i) {
    for (const Shape leaf : module.entry().parameter(i).shape().Leaves())
      whole.parameters.push_back({leaf});
  }
  for (const Shape leaf : module.entry().root().shape().Leaves())
    whole.results.push_back({leaf});
  return whole;
}

}  // namespace

Verdict CompareWith(const Observation& before, const Module& after,
                    const Strictness& strictness) {
  const Runner interpret = [&](const DeviceArguments& arguments,
                               const EvalOptions& options) {
    return EvaluateOnDevices(after, arguments, options);
  };
  if (!before.is_global || before.trials.empty())
    return CompareWith(before, interpret, strictness);
  // One device stood for all until a pass brought in a manual region.
  if (before.trials[0].options.grid.value_or(DeviceGrid()).partitions == 1 &&
      AwaitsPartitioning(after)) {
    if (const DeviceGrid grid = DeviceGridOf(after); grid.partitions > 1)
      return CompareWith(before,
                         OnPartitions(UncutSignature(after), grid.replicas,
                                      grid.partitions, interpret),
                         strictness);
  }
  return CompareWith(before, OnWholeArrays(after, interpret), strictness);
}

Runner OnWholeArrays(const Module& module, Runner on_pieces) {
  std::optional<WholeSignature> whole = WholeSignatureOf(module);
  if (!whole) return on_pieces;
  return OnPartitions(*std::move(whole), module.config().replica_count,
                      module.config().num_partitions, std::move(on_pieces));
}

Verdict CompareModules(const Module& before, const Module& after,
                       const Strictness& strictness,
                       const ObserveOptions& options) {
  ObserveOptions own = options;
  own.run.smooth_stand_ins |= strictness.within_rounding;
  return CompareWith(Observe(before, own), after, strictness);
}

}  // namespace hoist
