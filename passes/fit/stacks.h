// Internal: loops that go through arrays row by row.

#ifndef HOIST_PASSES_FIT_STACKS_H_
#define HOIST_PASSES_FIT_STACKS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "hoist/hlo/analysis/trip_count.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/module.h"

namespace hoist::fit {

// A loop of n trips that may be edited, as JAX writes a `scan`. A stack is an
// array in its state with a row for each trip.
class Scan {
 public:
  static std::optional<Scan> Of(Instr loop);
  // A new one that only counts, in slot 0 and from 0.
  static Scan New(Builder outside, int64_t trips);

  Instr loop() const { return loop_; }
  Computation body() const { return loop_.callee(0); }
  int64_t trips() const { return counter_.trips; }
  int slot_count() const { return loop_.shape().tuple_size(); }

  // The body's reader of the slot; none if there is none, or several.
  Instr ReaderOf(int slot) const;

  // Whether the op slices, or updates, one whole row of a stack, and a
  // different one in each trip. Gives the row's number.
  Instr RowReadBy(Instr slice) const;
  Instr RowWrittenBy(Instr update) const;
  // Of a number that one of those gave.
  bool GoesBackwards(Instr number) const;
  // The update that fills the slot, if nothing else in the loop reads it.
  Instr FillerOf(int slot) const;
  // The slices of a slot that the body hands on untouched; none if anything
  // else reads it.
  std::vector<Instr> SlicesOf(int slot) const;

  // What stands for an outer value in the body: a copy of a constant, or a
  // slot.
  Instr Invariant(Editor& editor, Instr outer) const;
  // Adds a slot that the body hands on as it is. Gives its reader.
  Instr AddSlot(Editor& editor, Instr start) const;
  // Says what a trip leaves in the reader's slot. Gives the slot's value after
  // the loop.
  Instr SetNext(Builder& builder, Instr reader, Instr next) const;
  // Makes each trip write a row of the slot. Gives the slot's value after the
  // loop.
  Instr FillSlot(Builder builder, Instr reader, Instr row, Instr number) const;

 private:
  Scan(Instr loop, LoopCounter counter) : loop_(loop), counter_(counter) {}

  Instr RowNumber(Instr op, int first_start, Shape row) const;

  Instr loop_;
  LoopCounter counter_;
};

// Copies what `wanted` needs of one loop's body into another's. `known` has the
// readers of slots, and gets the rest.
void CopyBody(Editor& editor, const Scan& from, const Scan& into,
              absl::Span<const Instr> wanted,
              absl::flat_hash_map<Instr, Instr>& known);

// The dimensions of a stack of so many such rows.
std::vector<int64_t> RowsOf(Shape row, int64_t count);

// What a new stack starts as.
Instr Zeros(Builder& builder, ElementType type, absl::Span<const int64_t> dims);

// Inner loops first.
std::vector<Scan> ScansOf(const Module& module);

// What a value is but for the sharding constraints around it.
Instr Unconstrained(Instr value);

}  // namespace hoist::fit

#endif  // HOIST_PASSES_FIT_STACKS_H_
