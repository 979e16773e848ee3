#include "hoist/passes/fit/straight_line.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/semantics/place.h"
#include "hoist/hlo/semantics/restraints.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/fit/keep_cut.h"
#include "hoist/passes/fit/phases.h"
#include "hoist/passes/fit/spreading.h"

namespace hoist::fit {
namespace {

// It takes no room until a barrier makes it.
bool IsOnlyAView(Instr value) {
  return value.is(Opcode::kBroadcast) || value.is(Opcode::kIota) ||
         value.literal() != nullptr;
}

bool GivesResult(Instr user) {
  return user.is_root() || (CustomCallOf(user) == CustomCall::kShardyMarker &&
                            user.sole_user() && user.sole_user().is_root());
}

// The ops of one operand that make the value from a smaller one, the last
// first. Its readers can do those themselves.
std::vector<Instr> Widening(Instr value, Restraints& restraints) {
  constexpr size_t kLongest = 6;
  std::vector<Instr> chain;
  size_t length = 0;
  int64_t least = value.shape().byte_size();
  for (Instr at = value; chain.size() < kLongest && at.operand_count() == 1 &&
                         restraints.Allows(Liberty::kRepeat, at) &&
                         (at.is(Opcode::kConvert) || IsCheapToCopy(at) ||
                          CustomCallOf(at) == CustomCall::kShardingConstraint);
       at = at.operand(0)) {
    chain.push_back(at);
    if (at.operand(0).shape().byte_size() < least) {
      least = at.operand(0).shape().byte_size();
      length = chain.size();
    }
  }
  chain.resize(length);
  return chain;
}

class LineRewriter {
 public:
  LineRewriter(Editor& editor, Phases phases, const Prices& prices,
               Restraints& restraints, Savings& savings)
      : editor_(editor),
        prices_(prices),
        restraints_(restraints),
        savings_(savings),
        phases_(std::move(phases)),
        early_(phases_.segment_count),
        late_(phases_.segment_count),
        spread_(phases_.segment_count) {
    for (const Instr instr : phases_.order) {
      if (!instr.is_root())
        (phases_.IsEarly(instr) ? early_ : late_)[phases_.SegmentOf(instr)]
            .push_back(instr);
    }
  }

  void Run(const StraightLineOptions& options) {
    const int32_t layers = phases_.segment_count - 1;
    for (int32_t stage = layers; stage-- > 0;)
      RewriteStage(stage, options.rates.For(stage, layers), options);
    // On one device XLA's order is for memory alone, and needs no help on the
    // way up.
    const bool fences_all = options.pieces > 1 ||
                            editor_.module().config().num_partitions > 1 ||
                            prices_.placement().is_split();
    const std::vector<std::vector<Instr>> spreaders = SpreadersOfKeys();
    for (int32_t segment = 1; segment <= layers; ++segment) {
      if (fences_all || segment == layers || !spreaders[segment].empty())
        FenceSegment(segment, spreaders[segment]);
    }
  }

 private:
  bool IsKnown(Instr instr) const { return phases_.places.contains(instr); }
  bool IsEarly(Instr instr) const {
    return IsKnown(instr) && phases_.IsEarly(instr);
  }
  bool IsSupply(Instr instr) const {
    return phases_.places.at(instr).is_supply;
  }

  // Holds `crossing` and `others` together, and has the readers that `is_after`
  // picks take `crossing` from the barrier.
  Renaming Fence(absl::Span<const Instr> crossing, std::vector<Instr> others,
                 absl::FunctionRef<bool(Instr)> is_after) {
    struct Passage {
      Instr source;
      std::vector<Instr> widening;
      std::vector<Use> uses;
    };
    std::vector<Passage> passages;
    for (const Instr value : crossing) {
      Passage passage = {value, Widening(value, restraints_), value.uses()};
      std::erase_if(passage.uses,
                    [&](const Use& use) { return !is_after(use.user); });
      if (!passage.widening.empty())
        passage.source = passage.widening.back().operand(0);
      if (passage.uses.empty() || IsOnlyAView(passage.source) ||
          !MayBeHeld(passage.source))
        continue;
      others.push_back(passage.source);
      passages.push_back(std::move(passage));
    }
    Renaming held = Hold(editor_, others);
    for (const Passage& passage : passages) {
      Instr value = held[passage.source];
      for (auto it = passage.widening.rbegin(); it != passage.widening.rend();
           ++it)
        value = editor_.Clone(*it, it->parent(), {value});
      for (const Use& use : passage.uses)
        editor_.SetOperand(use.user, use.operand, value);
    }
    return held;
  }

  // By segment, the broadcasts with which large arrays of random bits start.
  std::vector<std::vector<Instr>> SpreadersOfKeys() {
    constexpr int64_t kMostOfKeys = 16 << 10;
    constexpr int kSlight = 2;
    int64_t most = 0;
    for (const Instr value : phases_.order) {
      if (value.shape().is_array())
        most = std::max(most, value.shape().byte_size() / kSlight);
    }
    most = std::min(most, kMostOfKeys);
    std::vector<std::vector<Instr>> spreaders(phases_.segment_count);
    for (const Instr value :
         absl::MakeSpan(phases_.order).first(phases_.turn)) {
      if (!IsInput(value) &&
          !absl::c_all_of(value.operands(), [&](Instr operand) {
            return small_.contains(operand);
          }))
        continue;
      if (value.shape().is_tuple() || value.shape().byte_size() <= most) {
        small_.insert(value);
      } else if (value.is(Opcode::kBroadcast) &&
                 IsUnsignedInteger(value.shape().type()) &&
                 !IsOnlyAView(value.operand(0)) &&
                 MayBeHeld(value.operand(0))) {
        spreaders[phases_.SegmentOf(value)].push_back(value);
      }
    }
    return spreaders;
  }

  // A segment's weights wait for the segment before it. So do its keys: the
  // random bits of all layers start from one count, and XLA would make them all
  // in one kernel.
  void FenceSegment(int32_t segment, absl::Span<const Instr> spreaders) {
    std::vector<Instr> crossing;
    for (const Instr value : early_[segment - 1]) {
      if (!IsSupply(value)) crossing.push_back(value);
    }
    for (const Instr value : early_[segment]) {
      if (IsInput(value) && value.shape().is_array() &&
          value.shape().rank() > 1)
        crossing.push_back(value);
    }
    // The keys may be made from these.
    if (!spreaders.empty())
      std::erase_if(crossing,
                    [&](Instr value) { return small_.contains(value); });
    // Or XLA could put off the spreading, and keep the whole.
    const absl::Span<const Instr> spread = spread_[segment - 1];
    std::vector<std::vector<Use>> uses;
    for (const Instr value : spread) uses.push_back(value.uses());
    const int32_t last = phases_.segment_count - 1;
    std::vector<Instr> others = spread_[segment - 1];
    for (const Instr spreader : spreaders)
      others.push_back(spreader.operand(0));
    Renaming held = Fence(crossing, std::move(others), [&](Instr user) {
      return GivesResult(user) ||
             (IsKnown(user) && phases_.SegmentOf(user) >= segment &&
              (IsEarly(user) || phases_.SegmentOf(user) == last));
    });
    for (const Instr spreader : spreaders)
      editor_.SetOperand(spreader, 0, held[spreader.operand(0)]);
    for (size_t i = 0; i < spread.size(); ++i) {
      for (const Use& use : uses[i])
        editor_.SetOperand(use.user, use.operand, held[spread[i]]);
    }
  }

  bool MayRemake(Instr value, int32_t stage) const {
    // A loop's residuals are cut down inside it.
    const bool is_own =
        phases_.SegmentOf(value) == stage && !value.is(Opcode::kWhile);
    // A chain of keys would be followed back from every stage.
    constexpr int64_t kTiny = 64;
    const bool is_tiny = value.operand_count() > 0 &&
                         value.shape().byte_size() <= kTiny &&
                         !IsInsideRegionForm(value);
    return !IsInput(value) && (is_own || (IsSupply(value) && !is_tiny));
  }

  // Whether it stays in memory whatever this stage does. What enters a segment
  // is kept for the stage of its own.
  bool IsThereAnyway(Instr value) const {
    return IsInput(value) || value.literal() != nullptr;
  }

  // The early values that the stage reads, and what they can be made from.
  std::vector<Instr> ValuesFor(int32_t stage,
                               absl::flat_hash_set<Instr>& needed) const {
    std::vector<Instr> found;
    for (const Instr user : late_[stage]) {
      for (const Instr operand : user.operands()) {
        if (IsEarly(operand) && needed.insert(operand).second)
          found.push_back(operand);
      }
    }
    absl::flat_hash_set<Instr> seen = needed;
    for (size_t i = 0; i < found.size(); ++i) {
      for (const Instr operand : found[i].operands()) {
        if (MayRemake(found[i], stage) && seen.insert(operand).second)
          found.push_back(operand);
      }
    }
    std::ranges::sort(found, {}, [&](Instr value) {
      return phases_.places.at(value).position;
    });
    return found;
  }

  std::vector<Candidate> CandidatesOf(absl::Span<const Instr> values,
                                      const absl::flat_hash_set<Instr>& needed,
                                      int32_t stage, double rate) const {
    absl::flat_hash_map<Instr, int32_t> places;
    std::vector<Candidate> candidates;
    for (const Instr value : values) {
      places.emplace(value, places.size());
      Candidate& candidate = candidates.emplace_back(
          prices_.CandidateOf(value, rate, restraints_));
      candidate.is_needed = needed.contains(value);
      if (IsThereAnyway(value) || kept_.contains(value)) candidate.bytes = 0;
      // Work on what no barrier may hold would be merged with the first.
      candidate.may_be_kept = candidate.may_be_kept && MayBeHeld(value);
      if (!MayRemake(value, stage) ||
          (candidate.is_needed && !candidate.may_be_kept))
        candidate.price.reset();
      for (const Instr operand : value.operands()) {
        if (candidate.price) candidate.inputs.push_back(places.at(operand));
      }
    }
    return candidates;
  }

  Instr SpreadOut(Instr value, const Spread& way, int32_t stage) {
    Instr& out = spread_values_[value];
    if (!out) {
      Builder builder(editor_, value);
      out = way.Out(builder, value);
      spread_[std::max(stage, phases_.SegmentOf(value))].push_back(out);
      savings_.push_back(SavingAt(Saving::kSpread, value, way.saved_bytes()));
    }
    return out;
  }

  void SelectLate(absl::Span<const Instr> kept,
                  absl::Span<const Instr> crossing, Renaming& held) {
    Instr source;
    for (const Instr value : crossing) {
      const Shape shape = value.shape();
      if (held.contains(value) && IsFloat(shape.type()) && shape.is_static() &&
          shape.element_count() > 0)
        source = held[value];
    }
    if (!source || kept.empty()) return;
    const Instr predicate = PredicateOn(editor_, source).back();
    for (const Instr value : kept) {
      if (IsSupply(value) && IsInput(value)) continue;
      Builder builder(editor_, value);
      held[value] = builder.Select(
          builder.Splat(predicate, value.shape().dims()), held[value], value);
    }
  }

  void RewriteStage(int32_t stage, double rate,
                    const StraightLineOptions& options) {
    absl::flat_hash_set<Instr> needed;
    const std::vector<Instr> values = rate < Rates::kKeepAll
                                          ? ValuesFor(stage, needed)
                                          : std::vector<Instr>();
    const std::vector<Candidate> candidates =
        CandidatesOf(values, needed, stage, rate);
    const std::vector<Fate> fates = ChooseFates(candidates);
    std::vector<Instr> kept;
    for (size_t i = 0; i < values.size(); ++i) {
      if (fates[i] == Fate::kKept && MayBeHeld(values[i]) &&
          !IsOnlyAView(values[i]))
        kept.push_back(values[i]);
    }
    kept_.insert(kept.begin(), kept.end());

    // The stage before this one must be done, with its updates.
    std::vector<Instr> crossing = late_[stage + 1];
    if (stage + 2 == phases_.segment_count)
      crossing.insert(crossing.end(), early_.back().begin(),
                      early_.back().end());
    std::erase_if(crossing, [&](Instr value) {
      return IsSupply(value) || kept_.contains(value);
    });
    // What is slight is not worth a collective.
    constexpr int kSlight = 16;
    int64_t largest = 0;
    for (const Instr value : kept)
      largest = std::max(largest, IsSupply(value) ? 0 : prices_.BytesOf(value));
    std::vector<Instr> held = kept;
    std::vector<std::optional<Spread>> ways(kept.size());
    for (size_t i = 0; i < kept.size() && options.spreads; ++i) {
      if (!IsSupply(kept[i]) && prices_.BytesOf(kept[i]) > largest / kSlight)
        ways[i] = Spread::Of(kept[i], prices_);
      if (ways[i]) held[i] = SpreadOut(kept[i], *ways[i], stage);
    }
    Renaming again = Fence(crossing, held, [&](Instr user) {
      return GivesResult(user) || (IsKnown(user) && !IsEarly(user) &&
                                   phases_.SegmentOf(user) <= stage);
    });

    for (size_t i = 0; i < kept.size(); ++i) {
      Builder builder(editor_, kept[i]);
      if (const Instr value = again[held[i]]; ways[i])
        again[kept[i]] = ways[i]->Back(builder, value);
    }
    if (options.selects) SelectLate(kept, crossing, again);
    const auto renamed = [&](Instr value) {
      return again.contains(value) ? again[value] : value;
    };
    for (size_t i = 0; i < values.size(); ++i) {
      if (fates[i] != Fate::kRemade) continue;
      std::vector<Instr> operands;
      for (const Instr operand : values[i].operands())
        operands.push_back(renamed(operand));
      again[values[i]] = editor_.Clone(values[i], values[i].parent(), operands);
      if (candidates[i].is_needed && !IsOnlyAView(values[i]))
        savings_.push_back(SavingAt(Saving::kRecomputed, values[i],
                                    prices_.BytesOf(values[i])));
    }
    for (const Instr user : late_[stage]) {
      // A loop's counter must stay in sight, for XLA to tell its trips.
      if (IsSupply(user) && user.shape().is_scalar() &&
          IsInteger(user.shape().type()))
        continue;
      for (int i = 0; i < user.operand_count(); ++i) {
        if (IsEarly(user.operand(i)))
          editor_.SetOperand(user, i, renamed(user.operand(i)));
      }
    }
  }

  Editor& editor_;
  const Prices& prices_;
  Restraints& restraints_;
  Savings& savings_;
  const Phases phases_;
  std::vector<std::vector<Instr>> early_;  // By segment.
  std::vector<std::vector<Instr>> late_;   // By stage.
  // By the segment that reads their sources last.
  std::vector<std::vector<Instr>> spread_;
  Renaming spread_values_;
  // Small values that come of small inputs alone, as random keys do.
  absl::flat_hash_set<Instr> small_;
  absl::flat_hash_set<Instr> kept_;  // For a stage that runs earlier.
};

// One barrier could not hold values from both sides of a region's boundary.
bool IsPlain(Computation computation) {
  return absl::c_none_of(computation.instructions(), [](Instr instr) {
    return instr.has_control_edges() || OpensRegionInPlace(instr);
  });
}

}  // namespace

void RecomputeInStraightLines(Module& module, const Prices& prices,
                              const StraightLineOptions& options,
                              Savings& savings) {
  // A loop's body that has fewer holds one layer, and not a whole step.
  constexpr int kLayersOfAStep = 4;
  Editor editor(module);
  Restraints restraints(module);
  for (const Computation computation : ChipComputations(module)) {
    if (!IsPlain(computation)) continue;
    Phases phases = PhasesOf(computation, prices, options.pieces);
    const bool is_in_loop =
        !computation.is_entry() && computation.callers()[0].is(Opcode::kWhile);
    if (phases.segment_count > 1 &&
        (!is_in_loop || phases.layers >= kLayersOfAStep))
      LineRewriter(editor, std::move(phases), prices, restraints, savings)
          .Run(options);
  }
}

}  // namespace hoist::fit
