// Internal: the parts of a Module that handles do not read inline.

#ifndef HOIST_HLO_MODULE_DETAILS_H_
#define HOIST_HLO_MODULE_DETAILS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hoist/hlo/intern_tables.h"
#include "hoist/hlo/module.h"

namespace hoist {

struct Module::Details {
  // In the order in which they were added.
  struct ControlEdges {
    absl::InlinedVector<uint32_t, 4> predecessors;
    absl::InlinedVector<uint32_t, 4> successors;
  };

  // What a snapshot copies.
  struct State {
    std::shared_ptr<internal::InternTables> tables =
        std::make_shared<internal::InternTables>();
    std::vector<SourcePosition>
        positions;  // Of the first so many instructions.
    // Of the instructions from first_made on; kNone for none.
    std::vector<uint32_t> made_from;
    uint32_t first_made = 0;
    std::map<uint32_t, std::shared_ptr<const FunctionAttributes>> functions;
    // By instruction, its place in control_edges, if it ever had any.
    std::vector<uint32_t> control_places;
    std::vector<ControlEdges> control_edges;
    std::vector<std::shared_ptr<char[]>> name_chunks;
    // A fresh name ends in a number that no name has ended in, which makes it
    // unique without a table of names. Huge numbers are listed, not counted
    // past.
    uint64_t highest_suffix = 0;
    std::set<uint64_t> huge_suffixes;
  };

  Details() = default;
  explicit Details(State copied) : state(std::move(copied)) {}

  // Of an instruction that has some.
  ControlEdges& ControlEdgesOf(uint32_t instr) {
    return state.control_edges[state.control_places[instr]];
  }

  State state;
  // Of the last name chunk. A snapshot shares that chunk, so it starts at none.
  size_t free_name_bytes = 0;

  std::mutex order_mutex;
  std::vector<uint32_t>
      visited;  // Holds `visit` for what this repair has seen.
  uint32_t visit = 0;
};

}  // namespace hoist

#endif  // HOIST_HLO_MODULE_DETAILS_H_
