#ifndef HOIST_PASSES_PARTITION_SHARDING_GRAPH_H_
#define HOIST_PASSES_PARTITION_SHARDING_GRAPH_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/partition/device_space.h"
#include "hoist/passes/partition/factor_table.h"
#include "hoist/passes/partition/tiling.h"

namespace hoist::partition {

using SlotId = int32_t;

// A leaf of a value, and what is known of how it is split. Tuples and their
// readers share the slots of what they hold, and so do the ends of a loop's
// state.
struct Slot {
  struct Dimension {
    bool is_closed = false;
    // It says nothing, and takes nothing, before this round.
    int64_t priority = 0;
  };

  Shape shape;
  Tiling tiling;
  absl::InlinedVector<Dimension, 4> dims;
  AxisList barred;        // Propagation may not add these.
  AxisList manual;        // Its shape is one piece along these already.
  Sharding written;       // What the module has for it, if anything.
  bool is_given = false;  // By that, or by a constraint on it.
  // Each user makes its own piece of a constant, an iota or a scalar's
  // broadcast, so that users who share one do not sway each other. This is how
  // many ops it takes; 0 for any other value.
  uint8_t made_in_steps = 0;
};

// Slots whose dimensions have factors in common.
struct Link {
  // When it first takes part: ops that only hand on a shape decide first.
  enum Rank : uint8_t { kHandsOn, kChangesShape, kLast };

  const FactorTable* table = nullptr;
  absl::InlinedVector<SlotId, 4> slots;  // One for each array of the table.
  // From operands to results, and back. None if never.
  std::optional<Rank> forward = kHandsOn;
  std::optional<Rank> backward = kHandsOn;
  // A sort cannot be cut along its rows, but gives them as it took them.
  bool passes_whole_factors = false;
};

// Whether it enters or leaves a manual region.
bool CrossesBoundary(Instr instr);

// Whether an instruction gives its operands' leaves back in order, whatever
// their shapes: a barrier, a copy or an annotation, but no boundary of a
// region.
bool HandsOnLeaves(Instr instr);

// A module as propagation and partitioning see it. Its call graph must be flat.
class ShardingGraph {
 public:
  static absl::StatusOr<ShardingGraph> Of(const Module& module,
                                          const DeviceSpace& space);

  // The entry and what its calls, loops and conditionals run, callers first.
  absl::Span<const Computation> computations() const { return computations_; }
  // One for each leaf of an instruction of those.
  absl::Span<const SlotId> SlotsOf(Instr instr) const {
    return absl::MakeConstSpan(leaves_).subspan(first_leaf_[instr],
                                                instr.shape().leaf_count());
  }
  // Those of all its operands, in a row.
  std::vector<SlotId> OperandSlotsOf(Instr instr) const;
  // Of a boundary of a manual region: each leaf as it is just outside.
  absl::Span<const SlotId> EdgesOf(Instr boundary) const {
    return edges_.at(boundary);
  }
  // As the module's caller gets them.
  absl::Span<const SlotId> results() const { return results_; }
  // Whether it only names slots that other instructions fill.
  static bool OnlyNames(Instr instr);

  std::vector<Slot> slots;
  std::vector<Link> links;
  FactorTables tables;

 private:
  friend class GraphBuilder;

  explicit ShardingGraph(const Module& module) : first_leaf_(module) {}

  std::vector<Computation> computations_;
  InstrMap<uint32_t> first_leaf_;
  std::vector<SlotId> leaves_;
  absl::flat_hash_map<Instr, std::vector<SlotId>> edges_;
  std::vector<SlotId> results_;
};

}  // namespace hoist::partition

#endif  // HOIST_PASSES_PARTITION_SHARDING_GRAPH_H_
