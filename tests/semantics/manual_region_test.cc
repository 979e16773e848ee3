// Manual regions, as passes see them and as the evaluator runs them.

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/semantics/restraints.h"
#include "hoist/parser/text_parser.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

// Each piece gets ten times its device's number added, then pieces along "b"
// are summed.
constexpr char kWork[] = R"(
sum { a = s32[] parameter(0)
      b = s32[] parameter(1)
      ROOT c = s32[] add(a, b) }
body {
  piece = s32[1,2] parameter(0)
  id = u32[] partition-id()
  ten = u32[] constant(10)
  scaled = u32[] multiply(id, ten)
  signed = s32[] convert(scaled)
  offsets = s32[1,2] broadcast(signed), dimensions={}
  moved = s32[1,2] add(piece, offsets)
  ROOT total = s32[1,2] all-reduce(moved), channel_id=1, replica_groups={{0,1},{2,3}}, use_global_device_ids=true, to_apply=sum
})";

constexpr char kShardyHeader[] =
    R"(HloModule m, frontend_attributes={xla.sdy.meshes={mesh = #sdy.mesh<["a"=2, "b"=2]>}})";

constexpr char kShardyEntry[] = R"(
ENTRY main {
  x = s32[2,4] parameter(0)
  in = s32[1,2] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"a\", \"b\"}>",xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}, {\"b\"}]>]>"}
  region = s32[1,2] call(in), to_apply=body
  ROOT out = s32[2,2] custom-call(region), custom_call_target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"a\", \"b\"}>",xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}, {}]>]>"}
})";

constexpr char kGspmdEntry[] = R"(
ENTRY main {
  x = s32[2,4] parameter(0)
  cut = s32[2,4] custom-call(x), custom_call_target="Sharding", sharding={devices=[2,2]<=[4]}
  in = s32[1,2] custom-call(cut), custom_call_target="SPMDFullToShardShape", sharding={manual}
  region = s32[1,2] call(in), to_apply=body
  own = s32[1,2] custom-call(region), custom_call_target="Sharding", sharding={manual}
  ROOT out = s32[2,2] custom-call(own), custom_call_target="SPMDShardToFullShape", sharding={devices=[2,1,2]<=[4] last_tile_dim_replicate}
})";

// The outer region is manual in "b", and the inner one in "a" too.
constexpr char kNested[] = R"(
inner {
  element = s32[1,2] parameter(0)
  id = u32[] partition-id()
  signed = s32[] convert(id)
  ids = s32[1,2] broadcast(signed), dimensions={}
  ROOT scaled = s32[1,2] multiply(element, ids)
}
outer {
  half = s32[2,2] parameter(0)
  doubled = s32[2,2] add(half, half)
  in2 = s32[1,2] custom-call(doubled), custom_call_target="xla.sdy.GlobalToLocalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"a\"}>",xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}, {}]>]>"}
  region2 = s32[1,2] call(in2), to_apply=inner
  ROOT out2 = s32[2,2] custom-call(region2), custom_call_target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"a\"}>",xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\"}, {}]>]>"}
}
ENTRY main {
  x = s32[2,4] parameter(0)
  in = s32[2,2] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"b\"}>",xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"a\", ?}, {\"b\", ?}]>]>"}
  region = s32[2,2] call(in), to_apply=outer
  ROOT out = s32[2,4] custom-call(region), custom_call_target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.manual_axes="#sdy<manual_axes{\"b\"}>",xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{?}, {\"b\", ?}]>]>"}
})";

absl::StatusOr<Literal> ValueOf(const Module& module) {
  return Evaluate(module,
                  {ParseLiteral("s32[2,4] {{1,2,3,4},{5,6,7,8}}").value()});
}

TEST(ManualRegion, IsKnownByItsResultsHoweverManyTheyAre) {
  constexpr int kWidth = 200;
  for (const std::string target : {"SPMDShardToFullShape", "other"}) {
    std::string text =
        "HloModule m\nbody {\n  one = f32[] constant(1)\n  ROOT all = "
        "tuple(one";
    for (int i = 1; i < kWidth; ++i) text += ", one";
    text += ")\n}\nENTRY main {\n  region = call(), to_apply=body\n";
    for (int i = 0; i < kWidth; ++i) {
      absl::StrAppend(&text, "  part", i,
                      " = get-tuple-element(region), index=", i, "\n  whole", i,
                      " = f32[] custom-call(part", i,
                      "), custom_call_target=\"", target, "\"\n");
    }
    const absl::StatusOr<Module> module = ParseModule(text + "}");
    ASSERT_OK(module.status());
    EXPECT_EQ(IsManualRegion(module->FindInstruction("region")),
              target != "other");
  }
}

TEST(ManualRegion, RunsShardByShardInEitherSpelling) {
  for (const std::string& text :
       {absl::StrCat(kShardyHeader, kWork, kShardyEntry),
        absl::StrCat("HloModule m", kWork, kGspmdEntry)}) {
    Module module = VerifiedModule(text);
    EXPECT_TRUE(IsManualRegion(module.FindInstruction("region")));
    EXPECT_EQ(ManualContext(module).Of(module.FindComputation("body")),
              ManualContext::kFullyManual);
    EXPECT_EQ(ManualContext(module).Of(module.entry()),
              ManualContext::kOutside);
    EXPECT_EQ(ValueOf(module).value().ToString(),
              "s32[2,2] { { 14, 16 }, { 62, 64 } }");
    ASSERT_OK(RunChecked(module, "optimize"));
    EXPECT_TRUE(module.FindInstruction("region")) << "it was inlined";
  }
}

TEST(ManualRegion, NestsAndLeavesAxesAutomatic) {
  const Module module = VerifiedModule(absl::StrCat(kShardyHeader, kNested));
  EXPECT_EQ(ValueOf(module).value().ToString(),
            "s32[2,4] { { 0, 0, 6, 8 }, { 20, 24, 42, 48 } }");
  Restraints restraints(module);
  EXPECT_FALSE(
      restraints.Allows(Liberty::kSkip, module.FindInstruction("doubled")));
  EXPECT_TRUE(
      restraints.Allows(Liberty::kSkip, module.FindInstruction("scaled")));
}

TEST(ManualRegion, FollowsTheOrderOfTheMeshsDevices) {
  const Module module = VerifiedModule(
      absl::StrCat(absl::StrReplaceAll(kShardyHeader,
                                       {{"]>", "], device_ids=[3, 2, 1, 0]>"}}),
                   kNested));
  EXPECT_EQ(ValueOf(module).value().ToString(),
            "s32[2,4] { { 6, 12, 12, 16 }, { 10, 12, 0, 0 } }");
}

TEST(ManualRegion, ThatItsShardingsDoNotExplainIsAnError) {
  const Module module = VerifiedModule(absl::StrCat(
      "HloModule m", kWork,
      absl::StrReplaceAll(kGspmdEntry, {{"[2,2]<=[4]", "[4,1]<=[4]"}})));
  EXPECT_THAT(std::string(ValueOf(module).status().message()),
              testing::HasSubstr("in: its shardings do not cut"));
}

}  // namespace

}  // namespace hoist
