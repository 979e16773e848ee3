#include "hoist/passes/fit/piece_loop.h"

#include <algorithm>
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
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/factors.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/semantics/place.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/fit/piece_ops.h"
#include "hoist/passes/fit/scan_pieces.h"
#include "hoist/passes/fit/stacks.h"
#include "hoist/passes/fit/strands.h"
#include "hoist/passes/loop/loop_state.h"

namespace hoist::fit {
namespace {

using Dims = std::vector<int64_t>;

// With one dimension in parts, the last of which takes what is left.
Dims Parted(Shape shape, int64_t dim, Dims parts) {
  Dims dims(shape.dims().begin(), shape.dims().end());
  for (const int64_t part : parts) dims[dim] /= part;
  dims.insert(dims.begin() + dim, parts.begin(), parts.end());
  return dims;
}

// The axes stay with the first part.
Tiling Parted(Tiling tiling, int64_t dim, int more) {
  tiling.dims.insert(tiling.dims.begin() + dim + 1, more, AxisList());
  return tiling;
}

// What stands for a value of the module as it was priced, now that loops give
// some.
using Successors = absl::flat_hash_map<Instr, Instr>;

class PieceLoop {
 public:
  PieceLoop(Editor& editor, const Strand& strand, const Prices& prices,
            Restraints& restraints, const Successors& successors,
            bool keeps_products_apart)
      : editor_(editor),
        strand_(strand),
        prices_(prices),
        placement_(prices.placement()),
        restraints_(restraints),
        successors_(successors),
        keeps_products_apart_(keeps_products_apart),
        outside_(strand.largest.parent()),
        scan_(Scan::New(Builder(editor, strand.largest), strand.pieces)),
        trip_(scan_.ReaderOf(0)),
        ops_{placement_, strand.shards, strand.pieces} {}

  // Gives what the loop makes for readers outside it.
  std::vector<std::pair<Instr, Instr>> Build() {
    std::vector<std::pair<Instr, Instr>> results;
    for (const Strand::Member& member : strand_.members) {
      const Instr op = member.op;
      const int64_t dim = member.role.dimension;
      if (member.scan) {
        if (op.is(Opcode::kWhile)) AddScan(*member.scan);
        continue;
      }
      Instr piece;
      if (member.role.kind == Role::kSum) {
        after_[op] = Sum(op, member.factor);
      } else if (!op.is(Opcode::kGetTupleElement)) {
        piece = Compute(op, FactorsOf(op), member.factor);
      } else if (const auto scan = scans_.find(op.operand(0));
                 scan != scans_.end()) {
        piece = scan->second.inside[op.tuple_index()];
        if (dim < 0) after_[op] = scan->second.after[op.tuple_index()];
      } else {
        piece = Inside(op).GetTupleElement(pieces_[{op.operand(0), -1}],
                                           op.tuple_index());
      }
      if (piece) pieces_[{op, dim}] = piece;
      if (member.is_result)
        results.emplace_back(op, dim < 0 ? after_[op] : Join(op, dim, piece));
    }
    FenceStart();
    return results;
  }

 private:
  Builder Inside(Instr origin) const { return {editor_, scan_.body(), origin}; }
  Builder Outside(Instr origin) const { return {editor_, outside_, origin}; }
  Instr Constrained(Builder& builder, Instr value, const Tiling& tiling) const {
    return placement_.Constrained(builder, outside_, value, tiling);
  }
  Instr Now(Instr value) const {
    return successors_.contains(value) ? successors_.at(value) : value;
  }

  // Pieces are taken from an array of (shards, pieces, rows) along the
  // dimension.
  Dims Stacked(Shape shape, int64_t dim) const {
    return Parted(shape, dim, {strand_.shards, strand_.pieces});
  }

  Instr Slice(Instr value, int64_t dim) {
    Builder outside = Outside(value);
    const Tiling tiling = placement_.TilingOf(value);
    const Instr stack = Constrained(
        outside, outside.Reshape(Now(value), Stacked(value.shape(), dim)),
        Parted(tiling, dim, 2));
    const Instr reader = scan_.AddSlot(editor_, stack);
    sliced_slots_.push_back(reader.tuple_index());
    Builder inside = Inside(value);
    const Shape shape = WithDimension(value.shape(), dim,
                                      value.shape().dim(dim) / strand_.pieces);
    return Constrained(
        inside,
        inside.Reshape(inside.DynamicSliceAlong(reader, dim + 1, trip_, 1),
                       shape.dims()),
        tiling);
  }

  Instr Join(Instr op, int64_t dim, Instr piece) {
    Builder outside = Outside(op);
    Builder inside = Inside(op);
    const Tiling tiling = placement_.TilingOf(op);
    Dims dims = Stacked(op.shape(), dim);
    const Instr reader = scan_.AddSlot(
        editor_,
        Constrained(
            outside,
            outside.Splat(
                Start(Literal::Zeros(Shape::Scalar(op.shape().type()))), dims),
            Parted(tiling, dim, 2)));
    dims[dim + 1] = 1;
    const Instr row = inside.Reshape(Constrained(inside, piece, tiling), dims);
    const Instr stack = scan_.SetNext(
        inside, reader, inside.DynamicUpdateAlong(reader, row, dim + 1, trip_));
    return Constrained(outside, outside.Reshape(stack, op.shape().dims()),
                       tiling);
  }

  // The bytes that would have to be written out for the loop to have the value:
  // its own, or those of what cheap ops make it from.
  int64_t SourceBytes(Instr value, int64_t dim, int depth) {
    constexpr int kDeepest = 8;
    if (const auto known = source_bytes_.find(std::pair(value, dim));
        known != source_bytes_.end())
      return known->second;
    int64_t bytes = prices_.BytesOf(value);
    if (dim >= 0 && depth < kDeepest && !successors_.contains(value) &&
        (FusesIntoUsers(value) || IsAnnotation(value))) {
      const Factors factors = FactorsOf(value);
      if (const int factor = FactorAlong(value, factors, dim); factor >= 0) {
        int64_t sum = 0;
        for (int i = 0; i < value.operand_count(); ++i)
          sum += SourceBytes(value.operand(i),
                             factors.DimensionOf(Factors::Operand(i), factor),
                             depth + 1);
        bytes = std::min(bytes, sum);
      }
    }
    return source_bytes_[{value, dim}] = bytes;
  }

  // The value's factor by which to make a piece of that dimension, or -1.
  int FactorAlong(Instr value, const Factors& factors, int64_t dim) const {
    if (!factors || value.literal() != nullptr) return -1;
    const absl::InlinedVector<int, 2> own = factors.Of(Factors::Result(), dim);
    return !own.empty() &&
                   factors[own[0]].size % (strand_.shards * strand_.pieces) ==
                       0 &&
                   MayLoopOver(value, factors, own[0], restraints_)
               ? own[0]
               : -1;
  }

  Instr PieceOf(Instr value, int64_t dim) {
    if (const auto known = pieces_.find(std::pair(value, dim));
        known != pieces_.end())
      return known->second;
    if (SourceBytes(value, dim, 0) == prices_.BytesOf(value))
      return pieces_[{value, dim}] = Slice(value, dim);
    const Factors factors = FactorsOf(value);
    const Instr piece =
        Compute(value, factors, FactorAlong(value, factors, dim));
    return pieces_[{value, dim}] = piece;
  }

  // What every trip reads in full. If it is split over `axes`, which its reader
  // has other uses for, it is gathered once, ahead of the loop.
  Instr WholeOf(Instr value, const AxisList& axes) {
    // One of the strand's own loops may give it.
    if (const auto own = pieces_.find(std::pair(value, int64_t{-1}));
        own != pieces_.end())
      return own->second;
    const Tiling tiling = placement_.TilingOf(value);
    const bool gathers = Without(tiling, axes) != tiling;
    Instr& whole = wholes_[{value, gathers}];
    if (whole) return whole;
    if (value.is(Opcode::kBroadcast) && value.operand(0).shape().is_scalar() &&
        !successors_.contains(value))
      return whole = editor_.Clone(
                 value, scan_.body(),
                 {scan_.Invariant(editor_, Now(value.operand(0)))});
    Builder outside = Outside(value);
    Instr given = Now(value);
    if (gathers) {
      // Shardy would give the gathered value to the other readers too, such as
      // a weight's update.
      bool is_read_in_pieces = false;
      for (int dim = 0; dim < value.shape().rank(); ++dim)
        is_read_in_pieces |= placement_.IsReadInPieces(value, dim, axes);
      if (is_read_in_pieces && MayBeHeld(given))
        given = outside.Unary(Opcode::kOptBarrier, given);
      given = Constrained(outside, Constrained(outside, given, tiling),
                          Without(tiling, axes));
    }
    return whole = scan_.Invariant(editor_, given);
  }

  std::vector<Instr> OperandsOf(Instr op, const Factors& factors, int factor) {
    std::vector<Instr> operands;
    for (int i = 0; i < op.operand_count(); ++i) {
      const int64_t dim = factors.DimensionOf(Factors::Operand(i), factor);
      AxisList taken;
      for (int other = 0; dim < 0 && other < factors.all().size(); ++other) {
        if (factors.DimensionOf(Factors::Operand(i), other) >= 0) continue;
        for (const partition::Axis axis : placement_.AxesOf(op, factors, other))
          partition::Insert(taken, axis);
      }
      operands.push_back(dim < 0 ? WholeOf(op.operand(i), taken)
                                 : PieceOf(op.operand(i), dim));
    }
    return operands;
  }

  Instr Compute(Instr op, const Factors& factors, int factor) {
    Builder inside = Inside(op);
    return ops_.Compute(inside, op, factors, factor,
                        OperandsOf(op, factors, factor), trip_);
  }

  // XLA would join the products that share an operand, and could then no longer
  // add each to its sum in place.
  void KeepApart(Builder& inside, std::vector<Instr>& operands) {
    for (Instr& operand : operands) {
      const auto [last, is_first] = multiplied_.try_emplace(operand, operand);
      if (!is_first && MayBeHeld(last->second))
        operand = last->second =
            inside.Unary(Opcode::kOptBarrier, last->second);
    }
  }

  Instr Sum(Instr op, int factor) {
    const Factors factors = FactorsOf(op);
    const Summation summation(op, SplitSumsOf(op, factors, placement_),
                              placement_);
    Builder outside = Outside(op);
    Builder inside = Inside(op);
    std::vector<Instr> operands = OperandsOf(op, factors, factor);
    if (op.is(Opcode::kDot) && keeps_products_apart_)
      KeepApart(inside, operands);
    const Instr term = summation.Term(inside, std::move(operands));
    const Instr reader = scan_.AddSlot(
        editor_,
        summation.Constrained(outside, outside.Splat(Start(summation.start()),
                                                     term.shape().dims())));
    return summation.Total(
        outside,
        scan_.SetNext(inside, reader, summation.Added(inside, reader, term)));
  }

  void AddScan(const ScanCut& cut) {
    ScanPieces starts;
    for (int slot = 0; slot < cut.scan.slot_count(); ++slot) {
      const Instr start = InitialValue(cut.scan.loop(), slot);
      const Role role = cut.slots[slot];
      starts.inside.push_back(role.is_late() ? Instr()
                              : role.kind == Role::kPiece
                                  ? PieceOf(start, role.dimension)
                                  : WholeOf(start, {}));
      starts.after.push_back(role.kind == Role::kPiece ? Instr()
                             : after_.contains(start)  ? after_[start]
                                                       : Now(start));
    }
    scans_[cut.scan.loop()] =
        BuildScanPieces(editor_, cut, ops_, scan_, starts,
                        [&](const Literal& value) { return Start(value); });
  }

  Instr Start(const Literal& value) {
    return starts_.emplace_back(Outside(strand_.largest).Constant(value));
  }

  // XLA would fill the stacks and sums of all loops at the step's start. So
  // what they start with waits for the loop's inputs.
  void FenceStart() {
    std::vector<Instr> values = starts_;
    std::vector<Use> uses;
    for (const Instr start : starts_) uses.push_back(start.uses().front());
    for (const int slot : sliced_slots_) {
      values.push_back(InitialValue(scan_.loop(), slot));
      uses.push_back({scan_.loop().operand(0), slot});
    }
    Renaming held = Hold(editor_, values);
    for (size_t i = 0; i < values.size(); ++i)
      editor_.SetOperand(uses[i].user, uses[i].operand, held[values[i]]);
  }

  Editor& editor_;
  const Strand& strand_;
  const Prices& prices_;
  const Placement& placement_;
  Restraints& restraints_;
  const Successors& successors_;
  const bool keeps_products_apart_;
  const Computation outside_;
  const Scan scan_;
  const Instr trip_;
  const PieceOps ops_;
  absl::flat_hash_map<Instr, ScanPieces> scans_;
  Renaming multiplied_;  // What the last summed product read in its place.
  Renaming after_;       // What is whole after the last piece.
  // By value and dimension.
  absl::flat_hash_map<std::pair<Instr, int64_t>, Instr> pieces_;
  absl::flat_hash_map<std::pair<Instr, int64_t>, int64_t> source_bytes_;
  absl::flat_hash_map<std::pair<Instr, bool>, Instr> wholes_;
  std::vector<Instr> starts_;
  std::vector<int> sliced_slots_;
};

}  // namespace

void SplitOverTime(Module& module, const Prices& prices, StrandOptions options,
                   Savings& savings) {
  Editor editor(module);
  Restraints restraints(module);

  for (const Computation computation : ChipComputations(module)) {
    // Strands come in the order in which they run. The old ops stay as they
    // were priced until all loops are built.
    Successors successors;
    std::vector<std::pair<Instr, Instr>> all;
    for (const Strand& strand :
         FindStrands(computation, prices, restraints, options)) {
      for (const auto& result :
           PieceLoop(editor, strand, prices, restraints, successors,
                     options.keeps_products_apart)
               .Build()) {
        successors.insert(result);
        all.push_back(result);
      }
      savings.push_back(
          SavingAt(Saving::kSplit, strand.largest,
                   strand.inner_bytes - strand.inner_bytes / strand.pieces,
                   strand.pieces));
    }
    for (const auto& [before, after] : all)
      editor.ReplaceAllUses(before, after);
  }
}

}  // namespace hoist::fit
