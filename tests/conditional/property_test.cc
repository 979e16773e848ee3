// What must hold on every module: the random ones and the corpus's.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/tuple_edits.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/conditional/search_config.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/file.h"
#include "hoist/support/random.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

std::string RandomConfig(Random& random) {
  if (random.OneIn(2)) {
    return absl::StrCat(MakeSearchConfig(
        random.Between(0, 12), random.Between(1, 3), random.Between(0, 5)));
  }
  std::vector<std::string> groups;
  for (int64_t count = random.Between(1, 8); count > 0; --count) {
    groups.push_back(absl::StrFormat("%d,%d,%d,%d", random.Below(4),
                                     random.Below(8), random.Below(3),
                                     random.Below(4)));
  }
  return absl::StrJoin(groups, ";");
}

std::vector<std::string> Pipelines(uint64_t seed) {
  Random random(seed);
  return {
      "conditional-code-motion",
      "conditional-code-motion{policy=cost}",
      absl::StrCat(
          "conditional-code-motion{search-config=", RandomConfig(random), "}"),
      absl::StrCat("conditional-canonicalizer,conditional-code-motion{"
                   "layout-sensitive=false search-config=",
                   RandomConfig(random), "}"),
  };
}

std::vector<Instr> AllOf(const Module& module) {
  std::vector<Instr> all;
  for (Computation computation : module.computations()) {
    for (Instr instr : computation.instructions()) all.push_back(instr);
  }
  return all;
}

struct Tally {
  int64_t modules = 0;
  int64_t evaluated = 0;
  std::vector<int64_t> changed = std::vector<int64_t>(Pipelines(0).size());
};

void ExpectValuesKept(const Module& original, const ObserveOptions& caps,
                      Tally& tally) {
  const Observation before = Observe(original, caps);
  tally.evaluated += before.trials.empty() ? 0 : 1;
  const std::vector<std::string> pipelines = Pipelines(tally.modules++);
  for (int i = 0; i < pipelines.size(); ++i) {
    SCOPED_TRACE(pipelines[i]);
    Module module = original;
    const auto changed =
        Pipeline::Parse(pipelines[i], BuiltinPasses())->Run(module);
    ASSERT_OK(changed);
    ASSERT_OK(Verify(module));
    if (!*changed) {
      EXPECT_EQ(PrintModule(module), PrintModule(original));
      continue;
    }
    ++tally.changed[i];
    const Verdict verdict = CompareWith(before, module);
    EXPECT_NE(verdict.kind, Verdict::kDifferent) << verdict.why;
  }
}

// So that a pass that moves nothing, or a check that runs nothing, fails.
void ExpectEnough(const Tally& tally) {
  testing::Test::RecordProperty(
      "tally",
      absl::StrCat(tally.modules, " modules, ", tally.evaluated,
                   " evaluated, changed: ", absl::StrJoin(tally.changed, " ")));
  EXPECT_GT(tally.evaluated, tally.modules / 2);
  for (int64_t count : tally.changed) EXPECT_GT(count, tally.modules / 10);
}

TEST(CodeMotion, KeepsTheValuesOfRandomModules) {
  Tally tally;
  for (int64_t seed = 0; seed < CaseCount(400) && !HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    ExpectValuesKept(RandomModule(seed, {.always_conditional = true}), {},
                     tally);
  }
  ExpectEnough(tally);
}

TEST(CodeMotion, KeepsTheValuesOfTheCorpus) {
  SKIP_WITHOUT_CORPUS();
  // The quick form gives up sooner on programs that run long.
  ObserveOptions caps;
  if (CaseCount(0) == 0) caps.run.max_work /= 100;
  Tally tally;
  for (const std::string& path : CorpusFiles("", ".hlo")) {
    SCOPED_TRACE(path);
    const std::string text = ReadFile(path).value();
    if (!absl::StrContains(text, "conditional(")) continue;
    const auto module = ParseModule(text);
    if (module.ok() && Verify(*module).ok())
      ExpectValuesKept(*module, caps, tally);
  }
  ExpectEnough(tally);
}

TEST(CostPolicy, DoesNotUndoItsOwnMoves) {
  for (int64_t seed = 0; seed < CaseCount(200); ++seed) {
    Module module = RandomModule(seed, {.always_conditional = true});
    int runs = 0;
    while (RunChecked(module, "conditional-code-motion{policy=cost}").value()) {
      ASSERT_LT(++runs, 12) << "seed " << seed;
    }
  }
}

// Gives each instruction an op_name by which its copies can be known, and each
// sharded array a Shardy sharding too.
void Label(Module& module) {
  Editor editor(module);
  for (Instr instr : AllOf(module)) {
    const std::string fields = absl::StrCat("op_name=\"", instr.index(), "\"");
    editor.SetMetadata(instr, {.fields = fields});
    if (!instr.sharding() || !instr.shape().is_array()) continue;
    const MeshSharding* tiles = instr.sharding().on_mesh();
    MeshSharding named = {InternMesh(
        {.axes = {{"x", tiles != nullptr ? tiles->mesh->device_count() : 2}}})};
    named.dimensions.resize(instr.shape().rank());
    for (int i = 0; tiles != nullptr && i < instr.shape().rank(); ++i) {
      if (tiles->PiecesOf(i) > 1) named.dimensions[i].axes = {{0}};
    }
    editor.SetSharding(instr, instr.sharding().Or(Sharding::ForShardy(named)));
  }
}

void ExpectShardingKept(Instr before, Instr after) {
  if (after.is(Opcode::kConditional)) {
    // XLA refuses one on a lone result, so there the readers have it.
    const bool readers_have_it =
        after.shape().tuple_size() == 1 &&
        std::ranges::all_of(after.users(), [](Instr reader) {
          return static_cast<bool>(reader.sharding());
        });
    EXPECT_TRUE(!before.sharding() || after.sharding() || readers_have_it);
    EXPECT_FALSE(after.sharding() &&
                 absl::StrContains(after.sharding().text(), "unknown"));
  } else if (before.shape().is_array() && after.shape().is_array()) {
    EXPECT_TRUE(!before.sharding() || before.sharding() == after.sharding());
    EXPECT_TRUE(!before.sharding().in_shardy() || after.sharding().in_shardy());
  }
  // A result that is still read is sharded as it was.
  if (after.is(Opcode::kGetTupleElement) &&
      after.operand(0).is(Opcode::kConditional) &&
      after.operand(0).metadata().op_name() ==
          before.operand(0).metadata().op_name() &&
      before.operand(0).sharding()) {
    const Sharding was =
        SlotsOf(before.operand(0))[before.tuple_index()].sharding;
    const bool is_lone = after.operand(0).shape().tuple_size() == 1;
    EXPECT_TRUE(SlotsOf(after.operand(0))[after.tuple_index()].sharding ==
                    was ||
                (is_lone && after.sharding() ==
                                (before.sharding() ? before.sharding() : was)));
  }
}

TEST(CodeMotion, KeepsTheShardingsOfRandomModules) {
  for (int64_t seed = 0; seed < CaseCount(200); ++seed) {
    Module original = RandomModule(
        seed, {.always_conditional = true, .always_sharded = true});
    Label(original);
    absl::flat_hash_map<std::string, Instr> by_label;
    for (Instr instr : AllOf(original)) {
      by_label[instr.metadata().op_name()] = instr;
    }
    for (const std::string& pipeline : Pipelines(seed)) {
      Module module = original;
      ASSERT_OK(RunChecked(module, pipeline)) << "seed " << seed;
      // Only the strict level wants roots sharded like their callers.
      if (Verify(original, {.level = VerifyLevel::kStrict}).ok()) {
        ASSERT_OK(Verify(module, {.level = VerifyLevel::kStrict}))
            << "seed " << seed << ", " << pipeline;
      }
      for (Instr instr : AllOf(module)) {
        const Sharding shardy = instr.sharding().in_shardy();
        EXPECT_TRUE(!shardy ||
                    shardy.leaf_count() == instr.shape().leaf_count());
        const auto found = by_label.find(instr.metadata().op_name());
        if (found != by_label.end()) ExpectShardingKept(found->second, instr);
        ASSERT_FALSE(HasFailure())
            << "seed " << seed << ", " << pipeline << "\n"
            << PrintInstruction(instr);
      }
    }
  }
}

}  // namespace
}  // namespace hoist
