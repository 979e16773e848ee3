#include "hoist/passes/conditional/best_cut.h"

#include <numeric>
#include <vector>

#include "absl/types/span.h"
#include "hoist/passes/conditional/group.h"

namespace hoist {
namespace {

// The part of each node, named by one of its nodes.
std::vector<int> PartsOf(const Group& group) {
  std::vector<int> parent(group.nodes.size());
  std::iota(parent.begin(), parent.end(), 0);
  const auto find = [&](int node) {
    while (parent[node] != node) node = parent[node] = parent[parent[node]];
    return node;
  };
  for (int member : group.members) {
    if (group.nodes[member].role != GroupNode::kMoves) continue;
    for (int operand : group.nodes[member].operands) {
      if (operand < 0 || group.nodes[operand].role == GroupNode::kOuter ||
          IsFreeToCopy(group.nodes[operand].instr())) {
        continue;
      }
      parent[find(operand)] = find(member);
    }
  }
  for (int node = 0; node < parent.size(); ++node) parent[node] = find(node);
  return parent;
}

struct Part {
  Gain so_far;
  Gain best;
  int last_kept = -1;  // A place in Group::members.
};

}  // namespace

Cut BestCut(const Group& group, absl::Span<const Gain> gains,
            double byte_limit) {
  const std::vector<int> part_of = PartsOf(group);
  std::vector<Part> parts(group.nodes.size());
  for (int place = 0; place < group.members.size(); ++place) {
    const int member = group.members[place];
    Part& part = parts[part_of[member]];
    part.so_far.seconds += gains[member].seconds;
    part.so_far.bytes_held += gains[member].bytes_held;
    // Rounding must not pass for a gain, or two runs could undo each other.
    if (part.so_far.seconds > part.best.seconds * (1 + 1e-9) + 1e-15 &&
        part.so_far.bytes_held <= byte_limit) {
      part.best = part.so_far;
      part.last_kept = place;
    }
  }
  Cut cut;
  for (const Part& part : parts) cut.seconds += part.best.seconds;
  for (int place = 0; place < group.members.size(); ++place) {
    const int member = group.members[place];
    const GroupNode& node = group.nodes[member];
    // What is free to copy follows the movers that read it.
    if (node.role == GroupNode::kMoves && !IsFreeToCopy(node.instr()) &&
        place > parts[part_of[member]].last_kept) {
      cut.left.push_back(member);
    }
  }
  return cut;
}

}  // namespace hoist
