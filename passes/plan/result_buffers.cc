#include "hoist/passes/plan/result_buffers.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/analysis/dataflow.h"
#include "hoist/hlo/analysis/in_place.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/plan/copy_editor.h"
#include "hoist/passes/plan/value_chains.h"

namespace hoist::memory {
namespace {

class ResultPlacer {
 public:
  ResultPlacer(const Dataflow& dataflow, Computation computation,
               const std::vector<ResultSlot>& slots, ValueChains& chains,
               CopyEditor& editor)
      : dataflow_(dataflow),
        root_(computation.root()),
        results_(dataflow.ValuesAt(root_)),
        chains_(chains),
        editor_(editor) {
    absl::flat_hash_map<ValueId, int32_t> move_into;
    for (const ResultSlot& slot : slots) {
      const ValueId head = chains.HeadOf(results_[slot.leaf]);
      if (head == slot.home) continue;
      if (slot.home != kNoValue)
        move_into[slot.home] = static_cast<int32_t>(moves_.size());
      moves_.push_back({.slot = slot});
    }
    for (Move& move : moves_) {
      const auto found =
          move_into.find(chains.HeadOf(results_[move.slot.leaf]));
      if (found == move_into.end()) continue;
      move.holds_up = found->second;
      ++moves_[move.holds_up].waits_for;
    }
  }

  void Run() {
    for (size_t i = 0; i < moves_.size(); ++i)
      MakeMovesFrom(static_cast<int32_t>(i));
    // Only cycles are left. A spare copy opens each.
    for (Move& move : moves_) {
      if (move.done) continue;
      move.spare = chains_.Copy(results_[move.slot.leaf], root_, move.slot.leaf,
                                LastUseOfHome(move));
      MakeMovesFrom(Release(move));
    }
    if (replacements_.empty()) return;
    std::ranges::sort(replacements_, {}, &LeafReplacement::leaf);
    editor_.ReplaceInRoot(root_.parent(), replacements_);
  }

 private:
  struct Move {
    ResultSlot slot;
    // The move into the home where this one's source is.
    int32_t holds_up = -1;
    int32_t waits_for = 0;
    bool done = false;
    Instr spare;
  };

  int32_t Release(Move& move) {
    const int32_t next = move.holds_up;
    move.holds_up = -1;
    if (next >= 0) --moves_[next].waits_for;
    return next;
  }

  void MakeMovesFrom(int32_t index) {
    while (index >= 0 && !moves_[index].done && moves_[index].waits_for == 0) {
      Make(moves_[index]);
      index = Release(moves_[index]);
    }
  }

  Moment LastUseOfHome(const Move& move) const {
    return chains_.LastUseOf(chains_.TailOf(move.slot.home));
  }

  void Make(Move& move) {
    move.done = true;
    const auto [leaf, home] = move.slot;
    const ValueId head = chains_.HeadOf(results_[leaf]);
    Instr writer = chains_.FirstWriterOf(head);
    if (dataflow_.value(head).origin != Value::kComputed ||
        (home != kNoValue && !IsFreeFor(chains_.TailOf(home), head)) ||
        !claimed_.insert(head).second) {
      // A copy with no home holds nothing up by waiting, and takes no space so.
      const Moment earliest = home != kNoValue     ? LastUseOfHome(move)
                              : move.holds_up >= 0 ? 0
                                                   : editor_.JustBefore(root_);
      writer = move.spare ? editor_.CopyLeaf(move.spare, 0, earliest)
                          : chains_.Copy(results_[leaf], root_, leaf, earliest);
      replacements_.push_back({leaf, writer});
    }
    if (home != kNoValue) chains_.Overwrite(chains_.TailOf(home), writer);
  }

  // Whether the chain of `head` can start in the buffer that `old` was last in.
  bool IsFreeFor(ValueId old, ValueId head) const {
    const Instr writer = chains_.FirstWriterOf(head);
    const Moment written = editor_.MomentOf(writer);
    if (chains_.LastUseOf(old) != written)
      return chains_.LastUseOf(old) < written;
    const absl::Span<const Read> reads = dataflow_.ReadsOf(old);
    const auto read = std::ranges::find(reads, writer.id(), &Read::reader);
    return read != reads.end() && read->sharing == Sharing::kElementwise &&
           dataflow_.value(old).shape.byte_size() ==
               dataflow_.value(head).shape.byte_size();
  }

  const Dataflow& dataflow_;
  Instr root_;
  absl::Span<const ValueId> results_;
  ValueChains& chains_;
  CopyEditor& editor_;
  std::vector<Move> moves_;
  absl::flat_hash_set<ValueId> claimed_;  // Heads whose buffers are results'.
  std::vector<LeafReplacement> replacements_;
};

}  // namespace

void PlaceResults(const Dataflow& dataflow, Computation computation,
                  const std::vector<ResultSlot>& slots, ValueChains& chains,
                  CopyEditor& editor) {
  ResultPlacer(dataflow, computation, slots, chains, editor).Run();
}

}  // namespace hoist::memory
