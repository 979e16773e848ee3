// Internal: decides whether a problem fits a capacity, by a complete search.
//
// Any packing can be shaken down until each block rests on another or on the
// ground, so the search only builds those, from the bottom up. At each step it
// takes a block that nothing left could lie under, and either puts it down or
// rules that place out. The bound by sections, the dominance rule and the
// splitting into independent parts follow MiniMalloc (Moffitt, ASPLOS 2023).
// Here the search also restarts, favouring the blocks that it failed on.

#ifndef HOIST_EXACT_SEARCH_H_
#define HOIST_EXACT_SEARCH_H_

#include <cstdint>

#include "hoist/passes/memory/packing/problem.h"

namespace hoist::packing {

// The search recurses once for each block.
inline constexpr int32_t kMaxSearchBlocks = 4000;

enum class Verdict : uint8_t { kFits, kCannotFit, kUndecided };

// Takes what it uses from `steps`, and gives up when none are left. Fills in
// `solution` if the problem fits.
Verdict SearchExactly(const Problem& problem, int64_t capacity, int64_t& steps,
                      Solution& solution);

}  // namespace hoist::packing

#endif  // HOIST_EXACT_SEARCH_H_
