#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/cost_model/chip.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/flip_search.h"
#include "hoist/passes/conditional/scorers.h"
#include "hoist/passes/conditional/search_config.h"
#include "hoist/support/random.h"
#include "hoist/tests/conditional/expression.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

constexpr absl::string_view kTwoTails = R"(
HloModule two_tails
left {
  p = f32[64] parameter(0)
  sine = f32[64] sine(p)
  negate = f32[64] negate(sine)
  ROOT t = (f32[64]) tuple(negate)
}
right {
  p = f32[64] parameter(0)
  cosine = f32[64] cosine(p)
  negate = f32[64] negate(cosine)
  ROOT t = (f32[64]) tuple(negate)
}
ENTRY main {
  flag = pred[] parameter(0)
  x = f32[64] parameter(1)
  c = (f32[64]) conditional(flag, x, x), true_computation=left, false_computation=right
  result = f32[64] get-tuple-element(c), index=0
  ROOT abs = f32[64] abs(result)
})";

TEST(SearchConfig, ReadsWhatItWrites) {
  for (const char* text :
       {"", "0,2,1,1", "0,none;3,1,2,0;3,4,1,0", "4295032834"}) {
    EXPECT_EQ(SearchConfig::Parse(text).value().ToString(), text);
  }
  EXPECT_EQ(SearchConfig::Parse(" 1, 2 ,3,4 ; ").value().ToString(), "1,2,3,4");
  EXPECT_EQ(MakeSearchConfig(2, 1, 1), 4295032834);
  EXPECT_TRUE(SearchConfig::Parse("0").value().empty());
}

TEST(SearchConfig, NamesTheBadField) {
  const std::vector<std::vector<std::string>> cases = {
      {"x,1,1,1", "index is \"x\""},
      {"0,-1,1,1", "start is \"-1\""},
      {"0,1,65536,1", "max is"},
      {"0,1,1,", "stride is \"\""},
      {"0,1,1", "stride is missing"},
      {"0,1,1,1,1", "after stride"},
      {"0,none;0,1,1,1", "both flips"},
      {"-5", "negative"},
      {"281474976710656", "stride is 65536"}};
  for (const auto& test : cases) {
    const absl::Status status = SearchConfig::Parse(test[0]).status();
    EXPECT_TRUE(absl::StrContains(status.message(), test[1])) << status;
  }
}

// Moves only what is not a negate, and only inwards.
class NoNegates : public MotionPolicy {
 public:
  Answer MayMove(const Group& /*group*/, Instr instr) override {
    return {!instr.is(Opcode::kNegate)};
  }
  GroupVerdict Weigh(const Group& /*group*/) override {
    return {.accepted = true, .score = 1};
  }
};

TEST(CodeMotion, FollowsAUsersPolicy) {
  Module module = VerifiedModule(kTwoTails);
  const CodeMotionResult result = MoveConditionalCode(
      module,
      {.policy = [](const Module&) { return std::make_unique<NoNegates>(); }});
  EXPECT_EQ(result.conditionals[0].summary, "moved 1 user in");
  EXPECT_TRUE(LooksLike(module.FindComputation("left").root(),
                        "tuple(abs(negate(sine)))"));
}

TEST(CodeMotion, CountsTidyingAsAChange) {
  const Module original = VerifiedModule(R"(
HloModule untidy
left {
  p = f32[64] parameter(0)
  ROOT sine = f32[64] sine(p)
}
right {
  p = f32[64] parameter(0)
  ROOT cosine = f32[64] cosine(p)
}
ENTRY main {
  flag = pred[] parameter(0)
  x = f32[64] parameter(1)
  unread = f32[64] negate(x)
  ROOT c = f32[64] conditional(flag, x, x), true_computation=left, false_computation=right
})");
  for (const bool search : {false, true}) {
    Module module = original;
    const auto run = [&] {
      return search ? SearchFlips(module, {}).motion
                    : MoveConditionalCode(module);
    };
    const CodeMotionResult first = run();
    EXPECT_TRUE(first.changed);
    EXPECT_FALSE(first.moved);
    EXPECT_NE(PrintModule(module), PrintModule(original));
    EXPECT_FALSE(run().changed);
  }
}

Score ScoreOf(const Module& original, const SearchConfig& config,
              const Scorer& scorer) {
  Module module = original;
  MoveConditionalCode(module, {.search_config = config});
  return scorer(module).value();
}

// Has no pattern that a search could lean on.
absl::StatusOr<Score> Scrambled(const Module& module) {
  uint64_t sum = 0;
  for (Computation computation : module.computations()) {
    uint64_t own = 0;
    for (Instr instr : computation.instructions()) {
      own += MixBits(static_cast<uint64_t>(instr.opcode()) + 1);
    }
    sum += MixBits(own);
  }
  return Score{static_cast<double>(MixBits(sum) >> 40)};
}

// No move, each start,max,stride, and each set of the first questions.
std::vector<SearchConfig::Entry> EveryEntry(int questions) {
  std::vector<SearchConfig::Entry> entries = {{}};
  for (uint16_t start = 0; start < questions; ++start) {
    for (uint16_t max = 1; max < 4; ++max) {
      for (uint16_t stride = 0; stride < 3; ++stride) {
        entries.push_back({{start, max, stride}});
      }
    }
  }
  for (int set = 0; set < 1 << questions; ++set) {
    SearchConfig::Entry entry = {Flips{}};
    uint16_t gap = 0;
    for (int question = 0; question < questions; ++question, ++gap) {
      if ((set >> question & 1) == 0) continue;
      entry.push_back({gap, 1, 0});
      gap = -1;
    }
    entries.push_back(entry);
  }
  return entries;
}

Score BestByListing(const Module& module, int conditionals,
                    const Scorer& scorer) {
  std::vector<SearchConfig> configs = {{}};
  for (int index = 0; index < conditionals; ++index) {
    for (SearchConfig config : std::vector<SearchConfig>(configs)) {
      for (const auto& entry : EveryEntry(conditionals == 1 ? 7 : 3)) {
        config.Set(index, entry);
        configs.push_back(config);
      }
    }
  }
  Score best = ScoreOf(module, {}, scorer);
  for (const SearchConfig& config : configs) {
    best = std::min(best, ScoreOf(module, config, scorer));
  }
  return best;
}

TEST(FlipSearch, FindsTheBestOfAllConfigs) {
  const std::vector<Scorer> scorers = {TimeScorer(DefaultChip()),
                                       MemoryScorer(DefaultChip()), Scrambled};
  int compared = 0;
  int improved = 0;
  for (int64_t seed = 0; seed < CaseCount(45); ++seed) {
    const Module original = RandomModule(
        seed, {.steps = 4, .max_depth = 1, .always_conditional = true});
    const Scorer& scorer = scorers[seed % scorers.size()];
    Module module = original;
    const FlipSearchResult found =
        SearchFlips(module, {}, {.budget = 5000, .scorer = scorer});
    const int conditionals = static_cast<int>(found.motion.conditionals.size());
    if (!found.best || conditionals > 2) continue;
    EXPECT_EQ(scorer(module).value(), *found.best);
    EXPECT_LE(*found.best, BestByListing(original, conditionals, scorer))
        << "seed " << seed;
    ++compared;
    improved +=
        *found.best < std::min(*found.by_policy, *found.unmoved) ? 1 : 0;
  }
  RecordProperty("compared", compared);
  RecordProperty("improved", improved);
  EXPECT_GT(improved, compared / 10);
}

TEST(FlipSearch, ReplaysAndIgnoresThreadsAndKeepsItsBudget) {
  for (int64_t seed = 0; seed < CaseCount(60); ++seed) {
    const Module original = RandomModule(seed, {.always_conditional = true});
    Module alone = original;
    Module together = original;
    Module replayed = original;
    const int64_t budget = 2 + seed % 40;
    const FlipSearchResult found = SearchFlips(alone, {}, {.budget = budget});
    SearchFlips(together, {}, {.budget = budget, .threads = 3});
    MoveConditionalCode(
        replayed, {.search_config =
                       SearchConfig::Parse(found.config.ToString()).value()});
    EXPECT_EQ(PrintModule(alone), PrintModule(together)) << "seed " << seed;
    EXPECT_EQ(PrintModule(alone), PrintModule(replayed)) << "seed " << seed;
    EXPECT_LE(found.candidates, budget);
    EXPECT_LE(found.best, std::min(found.by_policy, found.unmoved));
  }
}

// The command succeeds only on modules whose root is still the abs.
TEST(FlipSearch, LosesOnlyTheCandidatesOnWhichTheCommandFails) {
  for (const char* otherwise : {"exit 3", "sleep 30", "echo fast"}) {
    Module module = VerifiedModule(kTwoTails);
    const std::string command = absl::StrCat(
        "if grep -q 'ROOT.* abs(' {}; then grep -c ' negate(' {}; else ",
        otherwise, "; fi");
    const FlipSearchResult found = SearchFlips(
        module, {}, {.scorer = CommandScorer(command, 2), .threads = 4});
    EXPECT_GT(found.failures, 0) << otherwise;
    EXPECT_EQ(found.best, Score{1});
    EXPECT_TRUE(LooksLike(module.entry().root(), "abs(negate(gte))"));
  }
}

}  // namespace
}  // namespace hoist
