#include "hoist/passes/fit/rows.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/factors.h"
#include "hoist/hlo/semantics/restraints.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/fit/stacks.h"
#include "hoist/passes/loop/loop_state.h"
#include "hoist/passes/pieces/piecewise.h"

namespace hoist::fit {
namespace {

constexpr int kLongestChain = 64;

// The factor of that dimension of the result, if the op can be done for each
// index along it alone; else -1.
int RowFactor(Instr op, const Factors& factors, int64_t dimension,
              Restraints& restraints) {
  const bool is_constraint = Unconstrained(op) != op;
  if (!factors || !op.shape().is_array() || !op.shape().is_static() ||
      !restraints.Allows(Liberty::kRepeat, op) ||
      !(op.is_elementwise() || is_constraint || op.is(Opcode::kTranspose) ||
        op.is(Opcode::kReshape) || op.is(Opcode::kBroadcast)))
    return -1;
  // A row cannot be split as the stack is along its rows.
  if (op.sharding() && op.sharding().ShardOf(op.shape()).dim(dimension) !=
                           op.shape().dim(dimension))
    return -1;
  const absl::InlinedVector<int, 2> own =
      factors.Of(Factors::Result(), dimension);
  if (own.size() != 1 || factors[own[0]].kind != FactorKind::kPassesThrough)
    return -1;
  for (int i = 0; i < op.operand_count(); ++i) {
    const int64_t held = factors.DimensionOf(Factors::Operand(i), own[0]);
    if (held >= 0 && factors.Of(Factors::Operand(i), held).size() != 1)
      return -1;
  }
  return own[0];
}

// Builds, in a loop's body, one row of values that stand outside it.
class RowBuilder {
 public:
  RowBuilder(Editor& editor, const Scan& scan, Instr number,
             Restraints& restraints)
      : editor_(editor),
        scan_(scan),
        number_(number),
        restraints_(restraints) {}

  void Know(Instr outer, Instr row) { rows_[{outer, 0}] = row; }

  // The arrays whose first dimension was sliced for the latest row.
  std::vector<Instr> TakeSources() { return std::exchange(sources_, {}); }

  Instr RowOf(Instr outer, int64_t dimension, int depth = 0) {
    if (const auto known = rows_.find(std::pair(outer, dimension));
        known != rows_.end())
      return known->second;
    Builder builder(editor_, scan_.body(), outer);
    const Factors factors = FactorsOf(outer);
    const int factor = depth < kLongestChain
                           ? RowFactor(outer, factors, dimension, restraints_)
                           : -1;
    if (factor < 0) {
      if (dimension == 0) sources_.push_back(outer);
      return rows_[{outer, dimension}] = builder.DynamicSliceAlong(
                 scan_.Invariant(editor_, outer), dimension, number_, 1);
    }
    std::vector<Instr> operands;
    for (int i = 0; i < outer.operand_count(); ++i) {
      const int64_t held = factors.DimensionOf(Factors::Operand(i), factor);
      operands.push_back(held < 0 ? scan_.Invariant(editor_, outer.operand(i))
                                  : RowOf(outer.operand(i), held, depth + 1));
    }
    std::vector<int64_t> counts(factors.all().size(), 1);
    counts[factor] = scan_.trips();
    const Instr row = ComputePiece(builder,
                                   {outer, factors, counts,
                                    [&](int /*factor*/) { return number_; }},
                                   operands)
                          .value;
    editor_.SetSharding(row, outer.sharding());
    return rows_[{outer, dimension}] = row;
  }

 private:
  Editor& editor_;
  const Scan& scan_;
  Instr number_;
  Restraints& restraints_;
  absl::flat_hash_map<std::pair<Instr, int64_t>, Instr> rows_;
  std::vector<Instr> sources_;
};

// Whether ops of one operand make it from a parameter, which is there anyway.
bool IsAViewOfAParameter(Instr value, Restraints& restraints) {
  int64_t dimension = 0;
  for (int depth = 0; depth < kLongestChain && value.operand_count() == 1;
       ++depth) {
    const Factors factors = FactorsOf(value);
    const int factor = RowFactor(value, factors, dimension, restraints);
    dimension =
        factor < 0 ? -1 : factors.DimensionOf(Factors::Operand(0), factor);
    if (dimension < 0) return false;
    value = value.operand(0);
    if (value.is(Opcode::kParameter)) return true;
  }
  return false;
}

bool IsResult(Instr user) {
  return (user.is_root() && user.is(Opcode::kTuple)) ||
         (CustomCallOf(user) == CustomCall::kShardyMarker &&
          user.shape().is_array());
}

// The results that come of a stack row by row, in order; none if anything else
// does, or if one needs more of the loop than that stack.
std::vector<Instr> ResultsOf(Instr stack,
                             const absl::flat_hash_set<Instr>& after_loop,
                             Restraints& restraints) {
  std::vector<Instr> reached = {stack};
  absl::flat_hash_map<Instr, int64_t> dimensions = {{stack, 0}};
  std::vector<Instr> results;
  for (size_t i = 0; i < reached.size(); ++i) {
    const Instr value = reached[i];
    bool is_result = value.is_root();
    for (const Use& use : value.uses()) {
      is_result = is_result || IsResult(use.user);
      if (IsResult(use.user)) continue;
      const Factors factors =
          use.user.shape().is_array() ? FactorsOf(use.user) : Factors();
      const int64_t dimension =
          factors ? factors.Follow(Factors::Operand(use.operand),
                                   dimensions[value], Factors::Result())
                  : -1;
      if (dimension < 0 ||
          RowFactor(use.user, factors, dimension, restraints) < 0 ||
          reached.size() >= kLongestChain)
        return {};
      const auto [known, is_new] = dimensions.try_emplace(use.user, dimension);
      if (known->second != dimension) return {};
      if (is_new) reached.push_back(use.user);
    }
    if (is_result && (value == stack || dimensions[value] != 0)) return {};
    if (is_result) results.push_back(value);
  }
  for (const Instr value : absl::MakeSpan(reached).subspan(1)) {
    for (const Instr operand : value.operands()) {
      if (after_loop.contains(operand) && !dimensions.contains(operand))
        return {};
    }
  }
  return results;
}

// The slot in which the loop has this array, if it reads only the row that the
// trip is to write. Else a new one.
Instr SlotToOverwrite(Editor& editor, const Scan& scan, Instr source,
                      Instr number) {
  const Instr reader = scan.Invariant(editor, source);
  const std::vector<Instr> slices = scan.SlicesOf(reader.tuple_index());
  bool is_free = !slices.empty() && absl::c_all_of(slices, [&](Instr slice) {
    return scan.RowReadBy(slice) == number;
  });
  for (const Instr user : scan.loop().users())
    is_free = is_free && user.tuple_index() != reader.tuple_index();
  for (const Instr user : ConditionOf(scan.loop()).parameter(0).users())
    is_free = is_free && user.tuple_index() != reader.tuple_index();
  return is_free ? reader : scan.AddSlot(editor, source);
}

struct Finished {
  Instr result;
  Instr row;
  Instr number;
  Instr source;  // What it is written over; none for zeros.
};

void WriteRows(Editor& editor, const Scan& scan,
               absl::Span<const Finished> all) {
  for (const Finished& each : all) {
    Builder builder(editor, scan.body(), each.result);
    const Instr row = GuardedRow(builder, each.row);
    Builder outside(editor, each.result);
    const Instr reader =
        each.source
            ? SlotToOverwrite(editor, scan, each.source, each.number)
            : scan.AddSlot(editor, outside.Splat(outside.IntConstant(
                                                     row.shape().type(), 0),
                                                 each.result.shape().dims()));
    const Instr whole = scan.FillSlot(builder, reader, row, each.number);
    editor.SetSharding(whole, each.result.sharding());
    editor.ReplaceAllUses(each.result, whole);
  }
}

void FinishRows(Editor& editor, const Scan& scan, const Prices& prices,
                Restraints& restraints, Savings& savings) {
  absl::flat_hash_set<Instr> after_loop = {scan.loop()};
  for (const Instr instr : scan.loop().parent().instructions()) {
    for (const Instr operand : instr.operands()) {
      if (after_loop.contains(operand)) after_loop.insert(instr);
    }
  }
  // All rows are read before any slot is written to, and so is no longer
  // invariant.
  std::vector<Finished> finished;
  absl::flat_hash_set<Instr> overwritten;
  for (const Instr stack : scan.loop().users()) {
    const Instr filler = scan.FillerOf(stack.tuple_index());
    const std::vector<Instr> results =
        filler ? ResultsOf(stack, after_loop, restraints)
               : std::vector<Instr>();
    if (results.empty()) continue;
    const Instr number = scan.RowWrittenBy(filler);
    RowBuilder rows(editor, scan, number, restraints);
    rows.Know(stack, filler.operand(1));
    // The nearest come first, so a moment takes its own old value and not the
    // weight's.
    for (const Instr result : results) {
      Finished& each = finished.emplace_back(
          Finished{result, rows.RowOf(result, 0), number});
      for (const Instr source : rows.TakeSources()) {
        if (!each.source &&
            SameIgnoringLayout(source.shape(), result.shape()) &&
            overwritten.insert(source).second)
          each.source = source;
      }
    }
    savings.push_back(
        SavingAt(Saving::kUpdatedEarly, results.back(), prices.BytesOf(stack)));
  }
  WriteRows(editor, scan, finished);
}

}  // namespace

void PrepareRowsInLoops(Module& module, const Prices& prices,
                        Savings& savings) {
  Editor editor(module);
  Restraints restraints(module);
  absl::flat_hash_set<Instr> counted;
  for (const Scan& scan : ScansOf(module)) {
    for (int slot = scan.slot_count(); slot-- > 0;) {
      const Instr stack = InitialValue(scan.loop(), slot);
      if (!stack.shape().is_array() || stack.shape().rank() == 0 ||
          !IsAViewOfAParameter(stack, restraints))
        continue;
      for (const Instr slice : scan.SlicesOf(slot)) {
        editor.ReplaceAllUses(
            slice, RowBuilder(editor, scan, scan.RowReadBy(slice), restraints)
                       .RowOf(stack, 0));
        editor.Remove(slice);
        if (counted.insert(stack).second)
          savings.push_back(
              SavingAt(Saving::kRowByRow, stack, prices.BytesOf(stack)));
      }
    }
  }
}

void FinishRowsInLoops(Module& module, const Prices& prices, Savings& savings) {
  Editor editor(module);
  Restraints restraints(module);
  for (const Scan& scan : ScansOf(module))
    FinishRows(editor, scan, prices, restraints, savings);
}

}  // namespace hoist::fit
