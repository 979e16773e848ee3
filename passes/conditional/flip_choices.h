// Internal: the search config entries worth trying for one conditional.

#ifndef HOIST_PASSES_CONDITIONAL_FLIP_CHOICES_H_
#define HOIST_PASSES_CONDITIONAL_FLIP_CHOICES_H_

#include <cstdint>
#include <vector>

#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/mover.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {

struct FlipChoices {
  // One for each distinct set of moves, with the fewest flips first. None of
  // them moves nothing.
  std::vector<SearchConfig::Entry> entries;
  // Whether every config does what one of them does, or nothing.
  bool is_complete = true;
};

// Lists at most `limit`. Many configs make the same moves, and planning one is
// far cheaper than scoring it, so this plans several for each that it returns.
FlipChoices ListFlipChoices(Mover& mover, Instr conditional, int64_t limit);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_FLIP_CHOICES_H_
