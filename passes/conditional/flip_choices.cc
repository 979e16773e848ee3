#include "hoist/passes/conditional/flip_choices.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/flip_policy.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/mover.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {
namespace {

// Planning stops after looking at this many instructions for each choice asked
// for, which keeps its time in proportion to that of scoring.
constexpr int64_t kNodesPerChoice = 4096;
constexpr int kMaxField = std::numeric_limits<uint16_t>::max();

// Equal for two plans exactly when they make the same moves.
std::vector<uint32_t> Fingerprint(const std::vector<Group>& groups) {
  std::vector<uint32_t> print;
  for (const Group& group : groups) {
    if (!group.chosen) continue;
    print.push_back(~static_cast<uint32_t>(group.direction));
    for (int member : group.members) {
      for (Instr instr : group.nodes[member].instrs) {
        print.push_back(instr.index());
      }
    }
  }
  return print;
}

// Any config flips some set of questions, and any set can be written with one
// group a flip. So the configs form a tree, in which a child adds one flip
// after all of its parent's.
class Lister {
 public:
  Lister(Mover& mover, Instr conditional, int64_t limit)
      : mover_(mover),
        conditional_(conditional),
        limit_(limit),
        nodes_left_(limit * kNodesPerChoice) {}

  FlipChoices Run() && {
    const int questions = Try({Flips{}});
    frontier_.push_back({{}, questions});
    ExpandNext();
    ExpandLevel();
    if (!frontier_.empty()) TryStrides(questions);
    while (!frontier_.empty() && HasRoom()) ExpandNext();
    choices_.is_complete &= frontier_.empty();
    return std::move(choices_);
  }

 private:
  bool HasRoom() {
    const bool has_room = choices_.entries.size() < limit_ && nodes_left_ > 0;
    choices_.is_complete &= has_room;
    return has_room;
  }

  // Returns the number of places for a further flip.
  int Try(const SearchConfig::Entry& entry) {
    FlipPolicy policy(entry);
    const std::vector<Group> groups = mover_.Plan(conditional_, policy);
    for (const Group& group : groups) {
      nodes_left_ -= static_cast<int64_t>(group.nodes.size());
    }
    std::vector<uint32_t> print = Fingerprint(groups);
    if (!print.empty() && seen_.insert(std::move(print)).second) {
      choices_.entries.push_back(entry);
    }
    return std::min(policy.questions_left_over(), kMaxField);
  }

  void ExpandNext() {
    const auto [parent, places] = std::move(frontier_.front());
    frontier_.pop_front();
    for (int start = 0; start < places && HasRoom(); ++start) {
      SearchConfig::Entry child = parent;
      child.push_back({.start = static_cast<uint16_t>(start), .max = 1});
      const int left_over = Try(child);
      if (left_over > 0) frontier_.emplace_back(std::move(child), left_over);
    }
  }

  void ExpandLevel() {
    for (size_t count = frontier_.size(); count > 0 && HasRoom(); --count) {
      ExpandNext();
    }
  }

  // Long runs of flips lie too deep in the tree for a short search to reach.
  void TryStrides(int questions) {
    for (int stride = 0; 2 * stride < questions; ++stride) {
      for (int start = 0; start + 2 * stride < questions; ++start) {
        if (!HasRoom()) return;
        Try({{static_cast<uint16_t>(start), static_cast<uint16_t>(questions),
              static_cast<uint16_t>(stride)}});
      }
    }
  }

  Mover& mover_;
  Instr conditional_;
  int64_t limit_;
  int64_t nodes_left_;
  FlipChoices choices_;
  absl::flat_hash_set<std::vector<uint32_t>> seen_;
  std::deque<std::pair<SearchConfig::Entry, int>> frontier_;
};

}  // namespace

FlipChoices ListFlipChoices(Mover& mover, Instr conditional, int64_t limit) {
  return Lister(mover, conditional, limit).Run();
}

}  // namespace hoist
