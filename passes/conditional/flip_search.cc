#include "hoist/passes/conditional/flip_search.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/flip_choices.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/conditional/mover.h"
#include "hoist/passes/conditional/scorers.h"
#include "hoist/passes/conditional/search_config.h"
#include "hoist/support/parallel.h"

namespace hoist {
namespace {

// A conditional gets at least this many candidates while the budget lasts: with
// fewer, none would get past its first questions.
constexpr int64_t kSmallestShare = 8;
// Candidates a thread between two reports of progress.
constexpr size_t kBatch = 4;

// For one conditional: none follows the policy.
using Choice = std::optional<SearchConfig::Entry>;

struct Candidate {
  // For the first conditionals. The rest take the search's fallback.
  std::vector<Choice> choices;
  std::optional<Score> score;
};

bool IsBetter(const std::optional<Score>& a, const std::optional<Score>& b) {
  return a && (!b || *a < *b);
}

// A beam search over the conditionals in order. What the config can do at one
// depends on what moved at those before it, so each level lists its choices
// anew for each candidate of the last level, the best first, until its share of
// the budget is spent. With budget to spare, that is every combination.
class Search {
 public:
  Search(const Module& module, const CodeMotionOptions& options,
         const FlipSearchOptions& search, FlipSearchResult& result)
      : module_(module),
        options_(options),
        search_(search),
        scorer_(search.scorer ? search.scorer : TimeScorer(DefaultChip())),
        result_(result) {
    options_.explain = false;
    for (const ConditionalReport& report : result.motion.conditionals) {
      if (report.index >= 0) eligible_.push_back(report);
    }
  }

  void Run() {
    if (eligible_.empty()) return;
    std::vector<Candidate> beam = {{.score = ScoreBaselines()}};
    for (int level = 0; level < eligible_.size(); ++level) {
      if (BudgetLeft() <= 0) {
        result_.exhaustive = false;
        break;
      }
      beam = NextLevel(std::move(beam), level);
    }
    if (search_.progress) {
      search_.progress(result_.candidates, result_.candidates);
    }
  }

 private:
  int64_t BudgetLeft() const { return search_.budget - result_.candidates; }

  // Makes the better of the two the fallback, and returns its score.
  std::optional<Score> ScoreBaselines() {
    const Choice none = SearchConfig::Entry();
    std::vector<SearchConfig> configs = {{}, ConfigOf({}, none)};
    if (!options_.search_config.empty()) {
      configs.push_back(options_.search_config);
    }
    const std::vector<std::optional<Score>> scores = ScoreAll(configs);
    result_.by_policy = scores[0];
    result_.unmoved = scores[1];
    if (!IsBetter(scores[1], scores[0])) return scores[0];
    fallback_ = none;
    return scores[1];
  }

  SearchConfig ConfigOf(const std::vector<Choice>& choices,
                        const Choice& rest) const {
    SearchConfig config;
    for (int index = 0; index < eligible_.size(); ++index) {
      const Choice& choice = index < choices.size() ? choices[index] : rest;
      if (choice) config.Set(index, *choice);
    }
    return config;
  }

  // Besides the fallback.
  std::vector<Choice> ChoicesAfter(const Candidate& parent, int64_t limit) {
    std::vector<Choice> choices = {fallback_ ? Choice()
                                             : Choice(SearchConfig::Entry())};
    Module snapshot = module_;
    Mover mover(snapshot, options_);
    for (int index = 0; index < parent.choices.size(); ++index) {
      ConditionalReport report = eligible_[index];
      const Choice& choice = parent.choices[index];
      mover.Move(choice ? &*choice : nullptr, report);
    }
    const Instr conditional =
        snapshot.Get(eligible_[parent.choices.size()].conditional.id());
    if (conditional.removed() || !WhyNotEligible(conditional).empty())
      return {};
    if (limit == 1) {
      result_.exhaustive = false;
      return choices;
    }
    FlipChoices flips = ListFlipChoices(mover, conditional, limit - 1);
    result_.exhaustive &= flips.is_complete;
    choices.insert(choices.end(), flips.entries.begin(), flips.entries.end());
    return choices;
  }

  std::vector<Candidate> NextLevel(std::vector<Candidate> parents, int level) {
    const int64_t levels_left = static_cast<int64_t>(eligible_.size()) - level;
    const int64_t share = std::min(
        BudgetLeft(), std::max(kSmallestShare, BudgetLeft() / levels_left));
    std::vector<Candidate> children;
    std::vector<SearchConfig> configs;
    for (const Candidate& parent : parents) {
      const int64_t room = share - static_cast<int64_t>(children.size());
      if (room <= 0) {
        result_.exhaustive = false;
        break;
      }
      for (Choice& choice : ChoicesAfter(parent, room)) {
        Candidate& child = children.emplace_back(Candidate{parent.choices});
        child.choices.push_back(std::move(choice));
        configs.push_back(ConfigOf(child.choices, fallback_));
      }
    }
    const std::vector<std::optional<Score>> scores = ScoreAll(configs);
    // With the fallback at this level, a parent is the module that it was.
    for (Candidate& parent : parents) parent.choices.push_back(fallback_);
    for (size_t i = 0; i < children.size(); ++i) {
      children[i].score = scores[i];
      parents.push_back(std::move(children[i]));
    }
    absl::c_stable_sort(parents, [](const Candidate& a, const Candidate& b) {
      return IsBetter(a.score, b.score);
    });
    return parents;
  }

  absl::StatusOr<Score> ScoreOne(const SearchConfig& config) const {
    Module snapshot = module_;
    CodeMotionResult motion = {.conditionals = eligible_};
    MovePrepared(snapshot, options_, config, motion);
    return scorer_(snapshot);
  }

  std::vector<std::optional<Score>> ScoreAll(
      const std::vector<SearchConfig>& configs) {
    std::vector<std::optional<Score>> scores;
    const size_t batch = search_.threads > 1 ? kBatch * search_.threads : 1;
    for (size_t first = 0; first < configs.size(); first += batch) {
      std::vector<absl::StatusOr<Score>> outcomes(
          std::min(batch, configs.size() - first));
      ParallelFor(outcomes.size(), search_.threads, [&](size_t i) {
        outcomes[i] = ScoreOne(configs[first + i]);
      });
      for (size_t i = 0; i < outcomes.size(); ++i) {
        scores.push_back(Record(configs[first + i], outcomes[i]));
      }
      if (search_.progress && BudgetLeft() > 0) {
        search_.progress(result_.candidates, search_.budget);
      }
    }
    return scores;
  }

  std::optional<Score> Record(const SearchConfig& config,
                              const absl::StatusOr<Score>& outcome) {
    ++result_.candidates;
    if (!outcome.ok()) {
      ++result_.failures;
      result_.first_failure.Update(outcome.status());
      return std::nullopt;
    }
    if (IsBetter(*outcome, result_.best)) {
      result_.best = *outcome;
      result_.config = config;
    }
    return *outcome;
  }

  const Module& module_;
  CodeMotionOptions options_;
  const FlipSearchOptions& search_;
  Scorer scorer_;
  FlipSearchResult& result_;
  std::vector<ConditionalReport> eligible_;
  Choice fallback_;
};

}  // namespace

FlipSearchResult SearchFlips(Module& module, const CodeMotionOptions& options,
                             const FlipSearchOptions& search) {
  FlipSearchResult result = {.motion = PrepareForMotion(module)};
  Search(module, options, search, result).Run();
  MovePrepared(module, options, result.config, result.motion);
  return result;
}

}  // namespace hoist
