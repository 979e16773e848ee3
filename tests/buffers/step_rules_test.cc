#include "hoist/hlo/buffers/step_rules.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

// Whether a fusion with this body may write its result over p, an
// f32[4,2]{0,1}.
bool MayWriteOver(absl::string_view body, absl::string_view layout = "{0,1}") {
  const Module module = VerifiedModule(absl::StrCat(
      "HloModule m\nf {\np = f32[4,2]{0,1} parameter(0)\n", body,
      "\n}\nENTRY e {\nx = f32[4,2]{0,1} parameter(0)\nROOT y = f32[4,2]",
      layout, " fusion(x), kind=kLoop, calls=f\n}"));
  return plan_internal::SharingRule(module.entry().root()).Allows({});
}

TEST(SharingRuleTest, OnlyTheLayoutsAtAFusionsEndsCount) {
  constexpr absl::string_view kThere =
      "a = f32[2,4]{1,0} reshape(p)\nb = f32[2,4]{1,0} negate(a)\n";
  EXPECT_TRUE(
      MayWriteOver(absl::StrCat(kThere, "ROOT c = f32[4,2]{0,1} reshape(b)")));
  EXPECT_FALSE(MayWriteOver(
      absl::StrCat(kThere, "ROOT c = f32[4,2]{1,0} reshape(b)"), "{1,0}"));
  EXPECT_FALSE(
      MayWriteOver(absl::StrCat(kThere, "ROOT c = f32[4,2]{0,1} bitcast(b)")));
  EXPECT_TRUE(
      MayWriteOver("a = f32[8] bitcast(p)\nb = f32[8] negate(a)\nROOT c = "
                   "f32[4,2]{0,1} bitcast(b)"));
  EXPECT_FALSE(
      MayWriteOver("a = f32[4,2]{0,1} reverse(p), dimensions={0}\nROOT b = "
                   "f32[4,2]{0,1} add(a, p)"));
}

TEST(SharingRuleTest, AnUpdateMayReadOnlyWhereItWrites) {
  constexpr absl::string_view kUpdate = R"(
    zero = s32[] constant(0)
    one = s32[] constant(1)
    changed = f32[2,2]{0,1} negate(part)
    ROOT updated = f32[4,2]{0,1} dynamic-update-slice(p, changed, one, zero))";
  EXPECT_TRUE(MayWriteOver(absl::StrCat(
      "part = f32[2,2]{0,1} slice(p), slice={[1:3], [0:2]}", kUpdate)));
  EXPECT_FALSE(MayWriteOver(absl::StrCat(
      "part = f32[2,2]{0,1} slice(p), slice={[0:2], [0:2]}", kUpdate)));
}

}  // namespace
}  // namespace hoist
