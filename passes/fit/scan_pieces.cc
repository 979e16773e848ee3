#include "hoist/passes/fit/scan_pieces.h"

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/loop/loop_state.h"

namespace hoist::fit {
namespace {

// A stack of sums that each device has whole would be as large as all the
// weights that they have split.
std::vector<SplitSum> SumsToKeepApart(Instr op, const Factors& factors,
                                      const Placement& placement) {
  std::vector<SplitSum> sums = SplitSumsOf(op, factors, placement);
  const Tiling tiling = placement.TilingOf(op);
  std::erase_if(sums, [&](const SplitSum& sum) {
    return Without(tiling, sum.axes) != tiling;
  });
  return sums;
}

class ScanBuilder {
 public:
  ScanBuilder(Editor& editor, const ScanCut& cut, const PieceOps& ops,
              const Scan& around)
      : editor_(editor),
        cut_(cut),
        ops_(ops),
        around_(around),
        loop_(cut.scan.loop()) {}

  std::vector<Instr> BuildInside(
      absl::Span<const Instr> starts,
      absl::FunctionRef<Instr(const Literal&)> start_sum) {
    const Scan scan =
        Scan::New(Builder(editor_, around_.body(), loop_), cut_.scan.trips());
    const Instr piece = scan.AddSlot(editor_, around_.ReaderOf(0));
    Renaming known;
    const std::vector<Instr> readers = AddSlots(scan, starts, known);
    for (const Instr op : cut_.scan.body().instructions()) {
      if (op.is(Opcode::kParameter) || op.is_root() || SlotReadBy(op) ||
          cut_.roles.at(op).kind == Role::kAfter)
        continue;
      std::vector<Instr> operands;
      for (const Instr operand : op.operands())
        operands.push_back(known.at(operand));
      Builder inside(editor_, scan.body(), op);
      if (const Role::Kind kind = cut_.roles.at(op).kind; kind == Role::kSum) {
        AddUp(scan, op, operands, start_sum);
      } else {
        const Instr made =
            kind == Role::kWhole
                ? editor_.Clone(op, scan.body(), operands)
                : ops_.Compute(inside, op, FactorsOf(op), cut_.factors.at(op),
                               operands, piece);
        known[op] = made;
      }
    }
    return Finish(scan, starts, readers, known);
  }

  std::vector<Instr> BuildAfter(absl::Span<const Instr> starts) {
    const Scan scan = Scan::New(Builder(editor_, loop_), cut_.scan.trips());
    Renaming known;
    const std::vector<Instr> readers = AddSlots(scan, starts, known);
    for (const Sum& sum : sums_) {
      Builder inside(editor_, scan.body(), sum.op);
      const Instr row = inside.DynamicSliceAlong(
          scan.AddSlot(editor_, sum.stack), 0, scan.ReaderOf(0), 1);
      known[sum.op] = sum.summation.Total(
          inside, inside.Reshape(row, row.shape().dims().subspan(1)));
    }
    std::vector<Instr> wanted;
    for (int slot = 0; slot < starts.size(); ++slot) {
      if (starts[slot]) wanted.push_back(NextValue(loop_, slot));
    }
    CopyBody(editor_, cut_.scan, scan, wanted, known);
    return Finish(scan, starts, readers, known);
  }

 private:
  struct Sum {
    Instr op;
    Summation summation;
    Instr stack;  // After the last piece.
  };

  std::vector<Instr> AddSlots(const Scan& scan, absl::Span<const Instr> starts,
                              Renaming& known) const {
    std::vector<Instr> readers;
    for (const Instr start : starts)
      readers.push_back(start ? scan.AddSlot(editor_, start) : Instr());
    for (const Instr reader : cut_.scan.body().parameter(0).users())
      known[reader] = readers[reader.tuple_index()];
    return readers;
  }

  std::vector<Instr> Finish(const Scan& scan, absl::Span<const Instr> starts,
                            absl::Span<const Instr> readers,
                            const Renaming& known) const {
    Builder inside(editor_, scan.body(), loop_);
    std::vector<Instr> results(starts.begin(), starts.end());
    for (int slot = 0; slot < starts.size(); ++slot) {
      if (starts[slot] && !IsInvariant(loop_, slot))
        results[slot] = scan.SetNext(inside, readers[slot],
                                     known.at(NextValue(loop_, slot)));
    }
    return results;
  }

  void AddUp(const Scan& scan, Instr op, const std::vector<Instr>& operands,
             absl::FunctionRef<Instr(const Literal&)> start_sum) {
    const Summation summation(
        op, SumsToKeepApart(op, FactorsOf(op), ops_.placement), ops_.placement);
    Builder inside(editor_, scan.body(), op);
    const Instr term = summation.Term(inside, operands);
    Builder outside(editor_, loop_.parent(), op);
    const Instr outer = around_.AddSlot(
        editor_,
        summation.Constrained(outside,
                              outside.Splat(start_sum(summation.start()),
                                            RowsOf(term.shape(), scan.trips())),
                              /*is_stack=*/true));
    const Instr reader = scan.AddSlot(editor_, outer);
    const Instr sum = summation.Added(
        inside, inside.DynamicSliceAlong(reader, 0, scan.ReaderOf(0), 1),
        inside.Reshape(term, RowsOf(term.shape(), 1)));
    Builder between(editor_, around_.body(), op);
    sums_.push_back(
        {op, summation,
         around_.SetNext(between, outer,
                         scan.FillSlot(inside, reader, GuardedRow(inside, sum),
                                       scan.ReaderOf(0)))});
  }

  Editor& editor_;
  const ScanCut& cut_;
  const PieceOps& ops_;
  const Scan& around_;
  const Instr loop_;
  std::vector<Sum> sums_;
};

}  // namespace

ScanPieces BuildScanPieces(Editor& editor, const ScanCut& cut,
                           const PieceOps& ops, const Scan& around,
                           const ScanPieces& starts,
                           absl::FunctionRef<Instr(const Literal&)> start_sum) {
  ScanBuilder builder(editor, cut, ops, around);
  ScanPieces pieces;
  pieces.inside = builder.BuildInside(starts.inside, start_sum);
  pieces.after = builder.BuildAfter(starts.after);
  return pieces;
}

}  // namespace hoist::fit
