#include "hoist/passes/fit/loop_pairs.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/semantics/restraints.h"
#include "hoist/passes/fit/keep_cut.h"
#include "hoist/passes/fit/pairs.h"
#include "hoist/passes/fit/spreading.h"
#include "hoist/passes/fit/stacks.h"
#include "hoist/passes/loop/loop_state.h"

namespace hoist::fit {
namespace {

class PairRewriter {
 public:
  PairRewriter(Editor& editor, const Pair& pair)
      : editor_(editor),
        first_(pair.first),
        pair_(pair),
        values_(pair.first.body().instructions()),
        again_(values_.size()) {
    for (const Instr value : values_) places_.emplace(value, places_.size());
  }

  void Run(const Prices& prices, Rates rates, bool spreads,
           Restraints& restraints, Savings& savings) {
    const auto is_product = [](Instr value) {
      return FusionRoleOf(value) == FusionRole::kProduct;
    };
    const int64_t all_products =
        std::max<int64_t>(1, std::ranges::count_if(values_, is_product));
    int64_t products = 0;
    std::vector<Candidate> candidates;
    for (const Instr value : values_) {
      // One trip's time is set against one row's bytes.
      Candidate& candidate = candidates.emplace_back(prices.CandidateOf(
          value, rates.For(products, all_products), restraints));
      products += is_product(value) ? 1 : 0;
      if (SlotReadBy(value)) candidate.price.reset();
      if (IsGiven(value)) candidate = {};
      for (const Instr operand : value.operands()) {
        if (candidate.price) candidate.inputs.push_back(places_[operand]);
      }
    }
    for (const Handover& handover : pair_.handovers)
      candidates[places_[handover.row]].is_needed = true;
    const std::vector<Fate> fates = ChooseFates(candidates);
    int64_t kept = 0;
    int64_t needed = 0;
    for (size_t i = 0; i < values_.size(); ++i) {
      if (fates[i] == Fate::kKept && !IsGiven(values_[i]) &&
          !candidates[i].may_be_kept)
        return;
      kept += fates[i] == Fate::kKept ? candidates[i].bytes : 0;
      needed += candidates[i].is_needed ? candidates[i].bytes : 0;
    }
    if (kept >= needed && !spreads) return;

    for (size_t i = 0; i < values_.size(); ++i) {
      if (fates[i] == Fate::kUnused) continue;
      const bool is_stacked = fates[i] == Fate::kKept && !IsGiven(values_[i]);
      const std::optional<Spread> spread =
          spreads && is_stacked ? Spread::Of(values_[i], prices) : std::nullopt;
      if (spread)
        savings.push_back(SavingAt(Saving::kSpread, values_[i],
                                   spread->saved_bytes() * first_.trips()));
      again_[i] = fates[i] == Fate::kKept ? Kept(values_[i], spread)
                                          : Remade(values_[i]);
    }
    for (const Handover& handover : pair_.handovers) {
      const int32_t place = places_[handover.row];
      for (const Instr slice : handover.slices) {
        editor_.ReplaceAllUses(slice, again_[place]);
        editor_.Remove(slice);
      }
      Instr source = handover.row;
      while (source.is(Opcode::kReshape) &&
             fates[places_[source]] == Fate::kRemade)
        source = source.operand(0);
      if (fates[places_[source]] == Fate::kRemade)
        savings.push_back(SavingAt(Saving::kRecomputed, source,
                                   candidates[place].bytes * first_.trips()));
    }
  }

 private:
  // The second loop can have it without a stack.
  bool IsGiven(Instr value) const {
    const std::optional<int> slot = SlotReadBy(value);
    return (value == pair_.written &&
            value.shape().type() == pair_.read.shape().type()) ||
           (slot && value.shape().is_array() &&
            IsInvariant(first_.loop(), *slot));
  }

  Instr Remade(Instr value) {
    std::vector<Instr> operands;
    for (const Instr operand : value.operands())
      operands.push_back(again_[places_[operand]]);
    return editor_.Clone(value, pair_.second.body(), operands);
  }

  Instr Kept(Instr value, const std::optional<Spread>& spread) {
    if (IsGiven(value))
      return value == pair_.written
                 ? pair_.read
                 : pair_.second.Invariant(
                       editor_,
                       InitialValue(first_.loop(), value.tuple_index()));
    Builder outside(editor_, first_.loop().parent(), value);
    const Instr zeros = Zeros(outside, value.shape().type(),
                              RowsOf(value.shape(), first_.trips()));
    const Instr reader = first_.AddSlot(
        editor_, spread ? spread->Stacked(outside, zeros) : zeros);
    Builder writer(editor_, value);
    const Instr stack = first_.FillSlot(
        writer, reader,
        writer.Reshape(spread ? spread->Out(writer, value) : value,
                       RowsOf(value.shape(), 1)),
        pair_.written);
    Builder second(editor_, pair_.second.body(), value);
    const Instr row = second.Reshape(
        second.DynamicSliceAlong(pair_.second.AddSlot(editor_, stack), 0,
                                 pair_.read, 1),
        value.shape().dims());
    return spread ? spread->Back(second, row) : row;
  }

  Editor& editor_;
  const Scan& first_;
  const Pair& pair_;
  const std::vector<Instr> values_;  // Of the first body, in order.
  absl::flat_hash_map<Instr, int32_t> places_;
  std::vector<Instr> again_;  // What stands for each in the second body.
};

}  // namespace

void RecomputeAcrossLoops(Module& module, const Prices& prices, Rates rates,
                          bool spreads, Savings& savings) {
  Editor editor(module);
  Restraints restraints(module);
  for (const Pair& pair : PairsOf(module))
    PairRewriter(editor, pair).Run(prices, rates, spreads, restraints, savings);
}

}  // namespace hoist::fit
