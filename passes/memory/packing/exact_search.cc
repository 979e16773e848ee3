#include "hoist/passes/memory/packing/exact_search.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include "hoist/passes/memory/packing/partial_packing.h"
#include "hoist/passes/memory/packing/problem.h"
#include "hoist/support/random.h"

namespace hoist::packing {
namespace {

using Part = PartialPacking::Part;

// Many short rounds beat one long one, since a bad early choice is seldom
// undone by backtracking. Rounds still grow, so the search stays complete.
constexpr int64_t kDeadEndsPerRound = 50;
constexpr int64_t kRoundsPerLength = 50;
constexpr double kNoise = 0.5;
constexpr double kBlameWeight = 100;
constexpr double kBlameDecay = 0.9;

// 1, 1, 2, 1, 1, 2, 4, ...
int64_t Luby(int64_t i) {
  int64_t power = 1;
  while (2 * power - 1 < i) power *= 2;
  return 2 * power - 1 == i ? power : Luby(i - power + 1);
}

class Search {
 public:
  Search(const Problem& problem, int64_t capacity, int64_t& steps)
      : problem_(problem),
        steps_(steps),
        state_(problem, capacity, steps),
        favour_(problem.blocks.size()),
        blame_(problem.blocks.size()),
        past_blame_(problem.blocks.size()) {}

  Verdict Run(Solution& solution) {
    const Verdict verdict = SolveEachPart(state_.whole());
    if (verdict == Verdict::kFits) solution = state_.ToSolution();
    return verdict;
  }

 private:
  Verdict SolveEachPart(Part whole) {
    const std::vector<Part> parts = state_.Split(whole);
    // Do not solve one part when another is plainly hopeless.
    if (parts.size() > 1 && !state_.Examine(whole)) return DeadEnd();
    for (const Part part : parts) {
      const Verdict verdict = Solve(part);
      if (verdict != Verdict::kFits) return verdict;
    }
    return Verdict::kFits;
  }

  Verdict Solve(Part part) {
    while (steps_ > 0 && (!in_round_ || dead_ends_ < dead_end_limit_)) {
      if (!state_.Examine(part)) return DeadEnd();
      const int32_t b = Choose();
      if (b < 0) return DeadEnd();
      // Whatever lay under such a block could as well lie on it.
      const bool forced = state_.spans_part(b);
      if (!forced && !in_round_) return SolveInRounds(part);
      const size_t mark = state_.Mark();
      state_.Place(b);
      const Verdict verdict = SolveEachPart(part);
      if (verdict != Verdict::kCannotFit || forced) return verdict;
      state_.UndoTo(mark);
      state_.RuleOut(part, b);
    }
    return Verdict::kUndecided;
  }

  // Begins at the first real choice, so a restart keeps the parts solved so
  // far.
  Verdict SolveInRounds(Part part) {
    const std::vector<int32_t> blocks = state_.open();
    const size_t mark = state_.Mark();
    Verdict verdict = Verdict::kUndecided;
    in_round_ = true;
    for (int64_t round = 0; steps_ > 0; ++round) {
      ChooseFavours(blocks, round);
      dead_ends_ = 0;
      dead_end_limit_ = kDeadEndsPerRound * Luby(round / kRoundsPerLength + 1);
      verdict = Solve(part);
      if (verdict != Verdict::kUndecided) break;
      state_.UndoTo(mark);
    }
    in_round_ = false;
    return verdict;
  }

  Verdict DeadEnd() {
    ++dead_ends_;
    for (const int32_t b : state_.culprits()) ++blame_[b];
    return Verdict::kCannotFit;
  }

  // Rounds take turns to favour the long, the large in area, and those that
  // cross the fullest sections.
  void ChooseFavours(const std::vector<int32_t>& blocks, int64_t round) {
    for (const int32_t b : blocks) {
      const Block& block = problem_.blocks[b];
      past_blame_[b] = past_blame_[b] * kBlameDecay +
                       static_cast<double>(std::exchange(blame_[b], 0)) /
                           static_cast<double>(dead_ends_ + 1);
      const double noise = round < 3 ? 0 : kNoise * random_.Fraction();
      const double length = (block.end - block.begin) * (1 + noise) *
                            (1 + kBlameWeight * past_blame_[b]);
      const double size = static_cast<double>(block.size);
      if (round % 3 == 0) {
        favour_[b] = {length, size};
      } else if (round % 3 == 1) {
        favour_[b] = {length * size, length};
      } else {
        favour_[b] = {*std::max_element(problem_.load.begin() + block.begin,
                                        problem_.load.begin() + block.end),
                      length * size};
      }
    }
  }

  // The best of the lowest supported blocks, or -1. The others will rest on
  // supported ones, so none of them can be lower.
  int32_t Choose() const {
    const std::vector<int32_t>& open = state_.open();
    int32_t choice = -1;
    std::tuple<int, std::pair<double, double>> best;
    for (auto b = open.rbegin(); b != open.rend(); ++b) {
      if (!state_.is_supported(*b)) continue;
      if (choice >= 0 &&
          state_.least_offset(*b) > state_.least_offset(choice)) {
        break;
      }
      if (state_.spans_part(*b)) return *b;
      const auto merit = std::tuple(state_.Snugness(*b), favour_[*b]);
      if (choice < 0 || merit > best) {
        choice = *b;
        best = merit;
      }
    }
    return choice;
  }

  const Problem& problem_;
  int64_t& steps_;
  PartialPacking state_;
  Random random_{0};
  bool in_round_ = false;
  int64_t dead_ends_ = 0;
  int64_t dead_end_limit_ = 0;
  // By block.
  std::vector<std::pair<double, double>> favour_;
  std::vector<int64_t> blame_;
  std::vector<double> past_blame_;
};

}  // namespace

Verdict SearchExactly(const Problem& problem, int64_t capacity, int64_t& steps,
                      Solution& solution) {
  return Search(problem, capacity, steps).Run(solution);
}

}  // namespace hoist::packing
