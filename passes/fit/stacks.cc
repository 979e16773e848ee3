#include "hoist/passes/fit/stacks.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/passes/loop/loop_state.h"

namespace hoist::fit {
namespace {

// start + step * trip.
struct Line {
  int64_t start = 0;
  int64_t step = 0;
};

// Small enough that no integer type of an index wraps around.
constexpr int64_t kLargestIndex = 1 << 24;

std::optional<Line> LineOf(Instr index, const LoopCounter& counter,
                           int depth = 0) {
  constexpr int kDeepest = 8;
  index = Unconstrained(index);
  if (depth > kDeepest || !IsInteger(index.shape().type()) ||
      BitWidth(index.shape().type()) < 32)
    return std::nullopt;
  std::optional<Line> line;
  if (index.literal() != nullptr) {
    line = {index.literal()->GetInt(0), 0};
  } else if (SlotReadBy(index) == counter.index) {
    line = {counter.start, counter.step};
  } else if (index.is(Opcode::kConvert)) {
    line = LineOf(index.operand(0), counter, depth + 1);
  } else if (index.is(Opcode::kSelect) &&
             Unconstrained(index.operand(0)).is(Opcode::kCompare)) {
    // JAX counts an index below zero from the end.
    const Instr compare = Unconstrained(index.operand(0));
    const std::optional<Line> a =
        LineOf(compare.operand(0), counter, depth + 1);
    const std::optional<Line> b =
        LineOf(compare.operand(1), counter, depth + 1);
    if (a && b && b->start == 0 && b->step == 0 &&
        compare.attributes().text(Attr::kDirection) == "LT" && a->start >= 0 &&
        a->start + a->step * (counter.trips - 1) >= 0)
      line = LineOf(index.operand(2), counter, depth + 1);
  } else if (index.is(Opcode::kAdd) || index.is(Opcode::kSubtract)) {
    const std::optional<Line> a = LineOf(index.operand(0), counter, depth + 1);
    const std::optional<Line> b = LineOf(index.operand(1), counter, depth + 1);
    const int64_t sign = index.is(Opcode::kAdd) ? 1 : -1;
    if (a && b) line = {a->start + sign * b->start, a->step + sign * b->step};
  }
  const auto is_small = [](int64_t n) {
    return n > -kLargestIndex && n < kLargestIndex;
  };
  return line && is_small(line->start) && is_small(line->step) ? line
                                                               : std::nullopt;
}

}  // namespace

Instr Unconstrained(Instr value) {
  while (CustomCallOf(value) == CustomCall::kShardingConstraint &&
         value.operand_count() == 1)
    value = value.operand(0);
  return value;
}

std::vector<int64_t> RowsOf(Shape row, int64_t count) {
  std::vector<int64_t> dims = {count};
  dims.insert(dims.end(), row.dims().begin(), row.dims().end());
  return dims;
}

Instr Zeros(Builder& builder, ElementType type,
            absl::Span<const int64_t> dims) {
  return builder.Splat(builder.Constant(Literal::Zeros(Shape::Scalar(type))),
                       dims);
}

std::optional<Scan> Scan::Of(Instr loop) {
  if (!loop.is(Opcode::kWhile) || loop.removed() || loop.is_root() ||
      loop.has_control_edges() || !HasOpenState(loop) ||
      !CanReshapeState(loop) || !loop.operand(0).is(Opcode::kTuple) ||
      loop.operand(0).use_count() != 1 ||
      !loop.attributes().frontend().empty() ||
      loop.callee(0).caller_count() != 1 || loop.callee(1).caller_count() != 1)
    return std::nullopt;
  for (const Instr user : loop.users()) {
    if (!user.is(Opcode::kGetTupleElement)) return std::nullopt;
  }
  const std::optional<LoopCounter> counter = FindLoopCounter(loop);
  if (!counter || counter->trips < 2 || counter->trips >= kLargestIndex)
    return std::nullopt;
  return Scan(loop, *counter);
}

Scan Scan::New(Builder outside, int64_t trips) {
  constexpr ElementType kType = ElementType::kS32;
  Editor& editor = outside.editor();
  const Instr start = outside.Tuple({outside.IntConstant(kType, 0)});
  Builder body(editor, editor.AddComputation("trip"), start);
  const Instr trip = body.GetTupleElement(body.Parameter(0, start.shape()), 0);
  editor.SetRoot(body.Tuple(
      {body.Binary(Opcode::kAdd, trip, body.IntConstant(kType, 1))}));
  Builder condition(editor, editor.AddComputation("more_trips"), start);
  editor.SetRoot(condition.Compare(
      "LT", condition.GetTupleElement(condition.Parameter(0, start.shape()), 0),
      condition.IntConstant(kType, trips)));
  return {outside.While(start, condition.parent(), body.parent()),
          {.step = 1, .trips = trips}};
}

void CopyBody(Editor& editor, const Scan& from, const Scan& into,
              absl::Span<const Instr> wanted,
              absl::flat_hash_map<Instr, Instr>& known) {
  const std::vector<Instr> order = from.body().instructions();
  absl::flat_hash_set<Instr> needed(wanted.begin(), wanted.end());
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    if (needed.contains(*it) && !known.contains(*it))
      needed.insert(it->operands().begin(), it->operands().end());
  }
  for (const Instr instr : order) {
    if (!needed.contains(instr) || known.contains(instr)) continue;
    std::vector<Instr> operands;
    for (const Instr operand : instr.operands())
      operands.push_back(known.at(operand));
    const Instr copy = editor.Clone(instr, into.body(), operands);
    known[instr] = copy;
  }
}

std::vector<Scan> ScansOf(const Module& module) {
  std::vector<Scan> scans;
  for (const Computation computation : module.computations()) {
    for (const Instr instr : computation.instructions()) {
      if (const std::optional<Scan> scan = Scan::Of(instr))
        scans.push_back(*scan);
    }
  }
  return scans;
}

Instr Scan::ReaderOf(int slot) const {
  Instr found;
  for (const Instr reader : body().parameter(0).users()) {
    if (reader.tuple_index() == slot && std::exchange(found, reader)) return {};
  }
  return found;
}

// The other starts do not matter: they are clamped to 0.
Instr Scan::RowNumber(Instr op, int first_start, Shape row) const {
  const Shape stack = op.operand(0).shape();
  if (op.pinned() || op.has_control_edges() || !stack.is_static() ||
      stack.rank() == 0 || stack.dim(0) != trips() || row.dim(0) != 1 ||
      row.dims().subspan(1) != stack.dims().subspan(1) ||
      op.operand_count() != first_start + stack.rank() ||
      !op.operand(first_start).shape().is_scalar())
    return {};
  const std::optional<Line> line = LineOf(op.operand(first_start), counter_);
  const bool visits_all =
      line && ((line->start == 0 && line->step == 1) ||
               (line->start == trips() - 1 && line->step == -1));
  return visits_all ? Unconstrained(op.operand(first_start)) : Instr();
}

Instr Scan::RowReadBy(Instr slice) const {
  return slice.is(Opcode::kDynamicSlice) ? RowNumber(slice, 1, slice.shape())
                                         : Instr();
}

Instr Scan::RowWrittenBy(Instr update) const {
  return update.is(Opcode::kDynamicUpdateSlice)
             ? RowNumber(update, 2, update.operand(1).shape())
             : Instr();
}

bool Scan::GoesBackwards(Instr number) const {
  return LineOf(number, counter_).value_or(Line()).step < 0;
}

Instr Scan::FillerOf(int slot) const {
  Instr update = NextValue(loop_, slot);
  while (update != Unconstrained(update) && update.use_count() == 1)
    update = update.operand(0);
  if (!RowWrittenBy(update) || update.use_count() != 1 ||
      update.operand(0) != ReaderOf(slot) || update.operand(0).use_count() != 1)
    return {};
  for (const Instr reader : ConditionOf(loop_).parameter(0).users()) {
    if (reader.tuple_index() == slot) return {};
  }
  return update;
}

std::vector<Instr> Scan::SlicesOf(int slot) const {
  const Instr reader = ReaderOf(slot);
  std::vector<Instr> slices;
  if (!reader || !IsInvariant(loop_, slot)) return slices;
  for (const Use& use : reader.uses()) {
    if (use.user.is_root() && use.operand == slot) continue;
    if (use.operand != 0 || !RowReadBy(use.user)) return {};
    slices.push_back(use.user);
  }
  return slices;
}

Instr Scan::AddSlot(Editor& editor, Instr start) const {
  return AddInvariantSlots(editor, loop_, {start})[0];
}

Instr Scan::Invariant(Editor& editor, Instr outer) const {
  if (outer.literal() != nullptr && outer.shape().is_scalar())
    return editor.Clone(outer, body(), {});
  for (const Use& use : outer.uses()) {
    if (use.user == loop_.operand(0) && IsInvariant(loop_, use.operand))
      return NextValue(loop_, use.operand);
  }
  return AddSlot(editor, outer);
}

Instr Scan::SetNext(Builder& builder, Instr reader, Instr next) const {
  builder.editor().SetOperand(body().root(), reader.tuple_index(), next);
  return Builder(builder.editor(), loop_.parent(), next)
      .GetTupleElement(loop_, reader.tuple_index());
}

Instr Scan::FillSlot(Builder builder, Instr reader, Instr row,
                     Instr number) const {
  return SetNext(builder, reader,
                 builder.DynamicUpdateAlong(reader, row, 0, number));
}

}  // namespace hoist::fit
