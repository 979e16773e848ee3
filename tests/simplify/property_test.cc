// What must hold of every module: values stay, the output verifies, and a
// second run finds nothing to do.

#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "hoist/hlo/evaluator/difference.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/pipeline.h"
#include "hoist/passes/simplify/simplify.h"
#include "hoist/support/file.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/simplify/random_algebra.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

constexpr VerifyOptions kStrict = {.level = VerifyLevel::kStrict};

struct Tally {
  int changed = 0;
  int compared = 0;  // Of those, the ones small enough to run.
};

bool RunPass(Module& module, absl::string_view pass) {
  return Pipeline::Parse(pass, BuiltinPasses()).value().Run(module).value();
}

void ExpectSoundAndIdempotent(const Module& original, absl::string_view pass,
                              absl::string_view label, Tally& tally) {
  SCOPED_TRACE(absl::StrCat(pass, " on ", label));
  Module module = original;
  const bool changed = RunPass(module, pass);
  const std::string once = PrintModule(module);
  ASSERT_EQ(changed, once != PrintModule(original));
  if (!changed) return;
  ++tally.changed;
  ASSERT_OK(Verify(module));
  if (Verify(original, kStrict).ok()) {
    EXPECT_OK(Verify(module, kStrict));
  }
  ObserveOptions quick;
  quick.run.max_work = 20'000'000;
  quick.run.max_bytes = 8 << 20;
  const Verdict verdict = CompareModules(original, module, {}, quick);
  EXPECT_NE(verdict.kind, Verdict::kDifferent) << verdict.why;
  tally.compared += verdict.kind == Verdict::kSame ? 1 : 0;
  EXPECT_FALSE(RunPass(module, pass)) << "a second run changes it";
}

class RandomAlgebraTest : public testing::TestWithParam<Ops> {};

TEST_P(RandomAlgebraTest, KeepsEveryBitOnAwkwardInputs) {
  int64_t changed = 0;
  const int64_t cases = CaseCount(3000);
  for (int64_t seed = 0; seed < cases; ++seed) {
    const Module before = RandomAlgebra(seed, GetParam());
    ASSERT_OK(Verify(before)) << PrintModule(before);
    Module after = before;
    RemoveDeadCode(after);
    changed += Simplify(after) ? 1 : 0;
    const auto both = [&] {
      return absl::StrCat(PrintModule(before), PrintModule(after));
    };
    ASSERT_OK(Verify(after)) << both();
    for (int trial = 0; trial < 4; ++trial) {
      const std::vector<Literal> arguments =
          AwkwardArguments(before, seed * 4 + trial);
      const absl::StatusOr<Literal> expected = Evaluate(before, arguments);
      const absl::StatusOr<Literal> actual = Evaluate(after, arguments);
      ASSERT_OK(expected) << both();
      ASSERT_OK(actual) << both();
      ASSERT_EQ(LiteralDifference(*expected, *actual), std::nullopt) << both();
    }
    const std::string once = PrintModule(after);
    ASSERT_FALSE(Simplify(after)) << once << both();

    Simplify(after, /*fast_math=*/true);
    ASSERT_OK(Verify(after)) << both();
    ASSERT_FALSE(Simplify(after, /*fast_math=*/true)) << both();
  }
  EXPECT_GT(changed, cases / 3);
}

INSTANTIATE_TEST_SUITE_P(Simplify, RandomAlgebraTest,
                         testing::Values(Ops::kViews, Ops::kMovement,
                                         Ops::kElementwise, Ops::kAll));

TEST(ComposeSlicesTest, LeavesOneAccessToTheOriginal) {
  for (int64_t seed = 0; seed < CaseCount(2000); ++seed) {
    Module module = RandomAlgebra(seed, Ops::kViews);
    if (module.entry().root().is(Opcode::kTuple)) continue;
    ASSERT_OK(RunChecked(module, "dce,compose-slices"));
    // Only a stride may follow the access, since a dynamic slice has none.
    int steps = 0;
    for (Instr step = module.entry().root(); !step.is(Opcode::kParameter);
         step = step.operand(0)) {
      const Instr operand = step.operand(0);
      const bool is_access =
          step.is(Opcode::kSlice) || step.is(Opcode::kDynamicSlice);
      ASSERT_TRUE(
          !is_access || operand.is(Opcode::kParameter) ||
          (step.is(Opcode::kSlice) && operand.is(Opcode::kDynamicSlice)))
          << PrintModule(module);
      ASSERT_LE(++steps, 5) << PrintModule(module);
    }
  }
}

TEST(RandomModuleTest, EachPassIsSoundAndIdempotent) {
  for (const char* pass :
       {"simplify", "algsimp", "call-inliner", "compose-slices",
        "conditional-to-select", "constant_folding", "cse", "dce",
        "flatten-call-graph", "simplify-conditional", "simplify-while-loops",
        "tuple-simplifier", "while-loop-constant-sinking"}) {
    Tally tally;
    for (int64_t seed = 0; seed < CaseCount(200) && !HasFailure(); ++seed) {
      ExpectSoundAndIdempotent(RandomModule(seed), pass,
                               absl::StrCat("seed ", seed), tally);
    }
    EXPECT_GT(tally.compared, 0) << pass;
  }
}

TEST(RandomModuleTest, InvariantMotionIsSound) {
  int changed = 0;
  for (int64_t seed = 0; seed < CaseCount(300); ++seed) {
    Module module = RandomModule(seed);
    const absl::StatusOr<bool> result =
        RunChecked(module, "while-loop-invariant-code-motion");
    ASSERT_OK(result) << "seed " << seed;
    changed += *result ? 1 : 0;
  }
  EXPECT_GT(changed, 0);
}

Module ReadModule(const std::string& path) {
  return VerifiedModule(ReadFile(path).value());
}

// The arguments, and last the result.
std::vector<Literal> ReadValues(const std::string& module_path) {
  const std::string text =
      ReadFile(absl::StrCat(absl::StripSuffix(module_path, ".hlo"), ".values"))
          .value();
  std::vector<Literal> values;
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    values.push_back(ParseLiteral(line).value());
  }
  return values;
}

// HOIST_CASES=10000 takes every module.
TEST(CorpusTest, SimplifyIsSoundAndIdempotentOnXlasTests) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> paths = XlaTestModules("valid");
  Tally tally;
  const size_t step = paths.size() / CaseCount(600) + 1;
  for (size_t i = 0; i < paths.size(); i += step) {
    const absl::StatusOr<Module> module =
        ParseModule(ReadFile(paths[i]).value());
    // Whether it is read and accepted is for the verifier's tests to say.
    if (!module.ok() || !Verify(*module).ok()) continue;
    ExpectSoundAndIdempotent(*module, "simplify", paths[i], tally);
  }
  std::cout << tally.changed << " changed, " << tally.compared << " compared\n";
  EXPECT_GT(tally.compared, tally.changed / 2);
}

TEST(CorpusTest, PitfallsKeepTheirValues) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> paths = CorpusFiles("pitfalls", ".hlo");
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    std::vector<Literal> arguments = ReadValues(path);
    const Literal expected = arguments.back();
    arguments.pop_back();
    for (const char* passes :
         {"simplify",
          "conditional-to-select,while-loop-invariant-code-motion,"
          "simplify"}) {
      Module module = ReadModule(path);
      ASSERT_OK(RunChecked(module, passes));
      EXPECT_EQ(
          LiteralDifference(expected, Evaluate(module, arguments).value()),
          std::nullopt)
          << path;
    }
  }
}

}  // namespace
}  // namespace hoist
