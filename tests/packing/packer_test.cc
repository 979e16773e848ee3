#include "hoist/passes/memory/packing/packer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "hoist/passes/memory/packing/exact_search.h"
#include "hoist/passes/memory/packing/problem.h"
#include "hoist/passes/memory/packing/validator.h"
#include "hoist/support/file.h"
#include "hoist/support/random.h"
#include "hoist/tests/util/test_util.h"
#include "hoist/tools/pack/buffer_table.h"

namespace hoist {
namespace {

using Items = std::vector<PackingItem>;

Packing ValidPacking(const Items& items, const PackingOptions& options = {}) {
  const Packing packing = Pack(items, options).value();
  EXPECT_OK(ValidatePacking(items, packing.offsets, packing.height,
                            options.alignment));
  EXPECT_LE(packing.lower_bound, packing.height);
  return packing;
}

// Tries every offset of every item.
bool FitsByBruteForce(const Items& items, int64_t capacity,
                      std::vector<int64_t>& offsets) {
  const size_t next = offsets.size();
  if (next == items.size()) return true;
  const PackingItem& item = items[next];
  for (int64_t offset = 0; offset + item.size <= capacity; ++offset) {
    bool clear = true;
    for (size_t i = 0; clear && i < next; ++i) {
      clear = items[i].end <= item.start || item.end <= items[i].start ||
              offsets[i] + items[i].size <= offset ||
              offset + item.size <= offsets[i];
    }
    if (!clear) continue;
    offsets.push_back(offset);
    if (FitsByBruteForce(items, capacity, offsets)) return true;
    offsets.pop_back();
  }
  return false;
}

// Keeps `load` bytes alive at all times, so that a packing has no slack.
Items TightItems(Random& random, int64_t load, int64_t times) {
  Items items;
  for (int64_t time = 0; time < times; ++time) {
    int64_t room = load;
    for (const PackingItem& item : items)
      room -= item.end > time ? item.size : 0;
    while (room > 0) {
      items.push_back({time, time + random.Between(1, 3),
                       std::min(room, random.Between(1, 5))});
      room -= items.back().size;
    }
  }
  return items;
}

TEST(PackerTest, ReusesSpaceAndRoundsToTheAlignment) {
  const Packing packing =
      ValidPacking({{0, 2, 65}, {2, 4, 100}, {1, 3, 1}, {1, 1, 999}, {0, 9, 0}},
                   {.alignment = 64});
  EXPECT_EQ(packing.height, 192);
  EXPECT_EQ(packing.lower_bound, 192);
  EXPECT_EQ(ValidPacking({}).height, 0);
}

TEST(PackerTest, RefusesWhatIsNoProblem) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  EXPECT_FALSE(Pack({{0, 1, -1}}).ok());
  EXPECT_FALSE(Pack({{2, 1, 1}}).ok());
  EXPECT_FALSE(Pack({{0, 1, kHuge}, {0, 1, kHuge}}).ok());
  EXPECT_FALSE(Pack({{0, 1, 1}}, {.alignment = 0}).ok());
  EXPECT_EQ(ValidPacking({{-kHuge, kHuge, 3}, {0, kHuge, 4}}).height, 7);
}

TEST(PackerTest, ValidatorFindsOverlapsAndOverflows) {
  const Items items = {{0, 2, 4}, {1, 3, 4}, {2, 3, 2}};
  EXPECT_OK(ValidatePacking(items, {0, 4, 0}, 8));
  EXPECT_FALSE(ValidatePacking(items, {0, 3, 0}, 8).ok());
  EXPECT_FALSE(ValidatePacking(items, {0, 4, 5}, 8).ok());
  EXPECT_FALSE(ValidatePacking(items, {0, 4, 0}, 7).ok());
  EXPECT_FALSE(ValidatePacking(items, {0, 4, 1}, 8, 2).ok());
}

TEST(PackerTest, SearchAgreesWithBruteForce) {
  int unfit = 0;
  for (int64_t seed = 0; seed < CaseCount(3000); ++seed) {
    Random random(seed);
    const int64_t load = random.Between(6, 9);
    const Items items = TightItems(random, load, random.Between(6, 12));
    std::vector<int64_t> offsets;
    const bool fits = FitsByBruteForce(items, load, offsets);
    unfit += fits ? 0 : 1;

    const packing::Problem problem = packing::ReduceProblem(items, 1).value();
    int64_t steps = int64_t{1} << 40;
    packing::Solution solution;
    ASSERT_EQ(SearchExactly(problem, load / problem.unit, steps, solution),
              fits ? packing::Verdict::kFits : packing::Verdict::kCannotFit)
        << seed;
    const Packing packing = ValidPacking(items, {.effort = 100});
    ASSERT_EQ(packing.height == load, fits) << seed;
    ASSERT_EQ(packing.lower_bound, packing.height) << seed;
  }
  EXPECT_GT(unfit, 10);
}

// Activations that are freed in reverse, among short-lived values.
TEST(PackerTest, PacksALongTrainingStepTightlyAndAlwaysAlike) {
  constexpr int64_t kSteps = 30'000;
  Random random(1);
  Items items;
  for (int64_t time = 0; time < kSteps; ++time) {
    const bool kept = time < kSteps / 2 && random.OneIn(8);
    const int64_t end =
        kept ? kSteps - time + random.Below(200) : time + random.Between(1, 30);
    items.push_back({time, end, random.Between(1, 3) << random.Between(6, 24)});
  }
  const Packing packing = ValidPacking(items);
  EXPECT_LE(packing.height, packing.lower_bound + packing.lower_bound / 50);
  EXPECT_EQ(ValidPacking(items).offsets, packing.offsets);
}

TEST(PackerTest, FitsTheHardProblems) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> files = CorpusFiles("packing", ".csv");
  ASSERT_FALSE(files.empty());
  for (const std::string& file : files) {
    const Items items =
        ParseBufferTable(ReadFile(file).value(), file).value().items;
    EXPECT_LE(
        ValidPacking(items, {.capacity = 1 << 20, .effort = 10'000}).height,
        1 << 20)
        << file;
  }
}

}  // namespace
}  // namespace hoist
