#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/file.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Complaint(const Module& module, const VerifyOptions& options = {}) {
  return std::string(Verify(module, options).message());
}

// The lines go at the end of an entry that has operands of many kinds.
std::string ComplaintAbout(absl::string_view lines,
                           const VerifyOptions& options = {}) {
  const absl::StatusOr<Module> module = ParseModule(absl::StrCat(R"(HloModule m
sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
grow { g = f32[] parameter(0)  ROOT h = f32[2] broadcast(g), dimensions={} }
never { n = f32[] parameter(0)  ROOT f = pred[] constant(false) }
ENTRY e {
  x = f32[4,6] parameter(0)
  s = f32[] parameter(1)
  i = s32[] parameter(2)
  v = s32[3,1] parameter(3)
)",
                                                                 lines, "\n}"));
  return module.ok() ? Complaint(*module, options)
                     : "unparsed: " + module.status().ToString();
}

TEST(VerifierTest, RefusesWhatWouldBeUnsafeToIndex) {
  const std::pair<const char*, const char*> cases[] = {
      {"r = f32[4,5] add(x, x)",
       ":10:1: error: r: expected the add to give f32[4,6], found f32[4,5]"},
      {"r = f32[4,6] add(x, s)", "same shape"},
      {"r = s32[] sine(i)", "floating-point or complex"},
      {"r = f32[4,6] broadcast(x), dimensions={0,2}", "below 2"},
      {"r = f32[4,4] transpose(x), dimensions={0,0}", "found 0 again"},
      {"r = f32[25] reshape(x)", "24 elements"},
      {"r = f32[4,7] slice(x), slice={[0:4],[0:7]}", "[0:7:1]"},
      {"r = f32[4,6] pad(x, s), padding=0_0x0_0_9223372036854775807", "limit"},
      {"r = f32[8,6] concatenate(x, x), dimensions={-1}",
       "one dimension below 2"},
      {"r = f32[1,1] dynamic-slice(x, i), dynamic_slice_sizes={1,1}",
       "2 start indices, found 1"},
      {"r = f32[4] reduce(x, s), dimensions={2}, to_apply=sum", "below 2"},
      {"r = f32[4] reduce(x, i), dimensions={1}, to_apply=sum",
       "initial value 0"},
      {"r = f32[4,6] reduce-window(x, s), window={size=1x1 stride=1x0}, "
       "to_apply=sum",
       "stride=0"},
      {"r = f32[4,4] dot(x, x), lhs_contracting_dims={1}, "
       "rhs_contracting_dims={0}",
       "same sizes"},
      {"r = f32[3,6] gather(x, v), offset_dims={1}, collapsed_slice_dims={0}, "
       "start_index_map={2}, index_vector_dim=1, slice_sizes={1,6}",
       "start_index_map to name dimensions below 2"},
      {"r = f32[4,6] sort(x), dimensions={0}, to_apply=sum", "to give pred[]"},
      {"h = f16[] convert(s)\nr = f32[] rng(s, h), distribution=rng_normal",
       "one type"},
      {"r = f32[] get-tuple-element(x), index=0", "expected a tuple"},
      {"r = f32[] call(s), to_apply=sum", "1 parameters, found 2"},
      {"r = f32[4,6] all-reduce(x), replica_groups={{0,2}}, to_apply=sum",
       "each id below 2"},
      {"r = f32[8,6] all-gather(x), replica_groups={{0,1,2}}, dimensions={0}",
       "factor of 3"},
      {"r = f32[] collective-permute(s), source_target_pairs={{0,1},{2,1}}",
       "each target"},
      {"r = (f32[], f32[], u32[]) copy-start(s)", "its copy-done, found 0"},
      {"r = f32[] custom-call(s), custom_call_target=\"t\", "
       "output_to_operand_aliasing={{}: (1, {})}",
       "found operand 1"},
      {"r = f32[] negate(s), sharding={{replicated}}", "a tuple of them"},
  };
  for (const auto& [line, expected] : cases) {
    EXPECT_THAT(ComplaintAbout(line), HasSubstr(expected)) << line;
  }
}

TEST(VerifierTest, AnAlikeInstructionHidesNoFault) {
  EXPECT_THAT(
      ComplaintAbout("p = f32[4] reduce(x, s), dimensions={1}, to_apply=sum\n"
                     "q = f32[4] reduce(x, s), dimensions={1}, to_apply=never"),
      HasSubstr("error: q:"));
}

TEST(VerifierTest, OnlyStrictMindsLayoutsAndShardingRanks) {
  const VerifyOptions strict = {.level = VerifyLevel::kStrict};
  const char* relaid = "r = f32[4,6]{0,1} negate(x)";
  EXPECT_EQ(ComplaintAbout(relaid), "");
  EXPECT_THAT(ComplaintAbout(relaid, strict), HasSubstr("layout"));

  const char* sharded =
      "t = () tuple()\nr = ((), f32[4,6]) tuple(t, x), "
      "sharding={{devices=[2]0,1}}";
  std::vector<std::string> warnings;
  EXPECT_EQ(ComplaintAbout(sharded, {.warnings = &warnings}), "");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("sharding of rank 2")));
  EXPECT_THAT(ComplaintAbout(sharded, strict), HasSubstr("sharding of rank 2"));
}

TEST(VerifierTest, AnOutfeedsShardingIsThatOfItsData) {
  const auto with = [](const char* sharding) {
    return ComplaintAbout(
        absl::StrCat("k = token[] after-all()\nt = (f32[], s32[]) tuple(s, i)\n"
                     "r = token[] outfeed(t, k), sharding=",
                     sharding));
  };
  EXPECT_EQ(with("{{manual}, {manual}}"), "");
  EXPECT_EQ(with("{{manual}, {manual}, {manual}}"), "");
  EXPECT_THAT(with("{{manual}}"), HasSubstr("expected 2 shardings"));
}

TEST(VerifierTest, ALoopThatChangesShapeMayOnlyBePrinted) {
  const char* loop = "r = f32[2] while(s), condition=never, body=grow";
  EXPECT_THAT(ComplaintAbout(loop), HasSubstr("expected grow to give f32[]"));
  EXPECT_EQ(ComplaintAbout(loop, {.will_run = false}), "");
}

TEST(VerifierTest, ControlFlowWithAnUnknownCalleeMayOnlyBePrinted) {
  const char* call = "r = f32[2] call(s), to_apply=grow, on_failure=sum";
  EXPECT_THAT(ComplaintAbout(call), HasSubstr("one that names sum"));
  EXPECT_EQ(ComplaintAbout(call, {.will_run = false}), "");
  EXPECT_EQ(ComplaintAbout("r = f32[2] call(s), to_apply=grow, retries=2"), "");
}

TEST(VerifierTest, FindsWhatABuggyPassLeaves) {
  const Module good = VerifiedModule(R"(HloModule m
f { p = f32[] parameter(0)  ROOT q = f32[] negate(p) }
g { u = f32[] parameter(0)  ROOT w = f32[] call(u), to_apply=f }
ENTRY e { a = f32[] parameter(0)  b = f32[] abs(a)  ROOT c = f32[] call(b), to_apply=g })");
  Module module = good;
  Editor editor(module);
  const auto instr = [&](const char* name) {
    return module.FindInstruction(name);
  };
  const auto expect = [&](const char* complaint) {
    EXPECT_THAT(Complaint(module), HasSubstr(complaint));
    module = good;
  };
  editor.SetOperand(instr("b"), 0, instr("c"));
  expect("a cycle");
  editor.SetOperand(instr("b"), 0, instr("p"));
  expect("elsewhere");
  editor.SetCallee(instr("w"), 0, module.FindComputation("g"));
  expect("recursion");
  editor.SetNumber(instr("p"), 1);
  expect("no parameter 0");
  editor.SetOpcode(instr("b"), Opcode::kReducePrecision);
  expect("exponent_bits");
  editor.SetAttributes(instr("b"), Attributes().SetInteger(Attr::kK, 1));
  expect("abs does not take");
}

TEST(VerifierTest, CallsNestToTheLimitAndNoFurther) {
  const auto nested = [](int depth) {
    std::string text = "f0 { ROOT p = f32[] parameter(0) }\n";
    for (int i = 1; i <= depth; ++i) {
      absl::StrAppend(
          &text, "f", i,
          " { p = f32[] parameter(0) ROOT c = f32[] call(p), to_apply=f", i - 1,
          " }\n");
    }
    return Complaint(ParseModule(text).value());
  };
  EXPECT_EQ(nested(kMaxCallDepth), "");
  EXPECT_THAT(nested(kMaxCallDepth + 1), HasSubstr("nest deeper"));
}

TEST(VerifierTest, StrictAcceptsWhatXlaCompiled) {
  SKIP_WITHOUT_CORPUS();
  std::vector<std::string> paths = CorpusFiles("jax", ".opt.hlo");
  for (const std::string& path : CorpusFiles("dumps", ".after.hlo")) {
    if (!absl::StrContains(path, "_cut.")) paths.push_back(path);
  }
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const Module module = VerifiedModule(ReadFile(path).value());
    EXPECT_EQ(Complaint(module, {.level = VerifyLevel::kStrict}), "") << path;
  }
}

}  // namespace
}  // namespace hoist
