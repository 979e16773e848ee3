

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/passes/partition/partition.h"
#include "hoist/tests/partition/mesh_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

Module Propagated(absl::string_view body, absl::string_view callees = "") {
  Module module =
      OnMesh(absl::StrCat(callees, "\nENTRY main {\n", body, "\n}"));
  EXPECT_OK(RunChecked(module, "sharding-propagation"));
  return module;
}

TEST(Propagation, GoesBothWaysAlongFactors) {
  const Module module = Propagated(R"(
    x = f32[8,16] parameter(0) @[{a},{}]
    w = f32[16,4] parameter(1)
    y = f32[8,4] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT r = f32[8,4] constrain(y) @[{?},{b}])");
  EXPECT_EQ(ShardingOf(module, "r"), "[{a},{b}]");
  EXPECT_EQ(ShardingOf(module, "w"), "[{},{b}]");
}

TEST(Propagation, ExtendsOnlyOpenDimensionsAndNotByReplicatedAxes) {
  const Module module = Propagated(R"(
    x = f32[8,8] parameter(0) @[{a,b},{}]
    open = f32[8,8] parameter(1) @[{a,?},{?}]
    closed = f32[8,8] parameter(2) @[{a},{?}]
    barred = f32[8,8] parameter(3) @[{?},{?}],replicated={b}
    s = f32[8,8] add(x, open)
    t = f32[8,8] add(s, closed)
    ROOT r = f32[8,8] add(t, barred))");
  EXPECT_EQ(ShardingOf(module, "open"), "[{a,b},{}]");
  EXPECT_EQ(ShardingOf(module, "closed"), "[{a},{}]");
  EXPECT_EQ(ShardingOf(module, "barred"), "[{a},{}]");
}

TEST(Propagation, SplitsAnAxisAtAReshapeAndJoinsItAgain) {
  const Module module = Propagated(R"(
    x = f32[8] parameter(0) @[{b}]
    y = f32[2,4] reshape(x)
    z = f32[2,4] negate(y)
    ROOT r = f32[8] reshape(z))");
  EXPECT_EQ(ShardingOf(module, "y"), "[{b:(1)2},{b:(2)2}]");
  EXPECT_EQ(ShardingOf(module, "r"), "[{b}]");
}

TEST(Propagation, TheEarlierPriorityWins) {
  for (const bool x_first : {true, false}) {
    const Module module = Propagated(
        absl::StrCat("x = f32[8] parameter(0) @[{a}p", x_first ? 0 : 1, "]\n",
                     "y = f32[8] parameter(1) @[{b}p", x_first ? 1 : 0,
                     "]\nROOT r = f32[8] add(x, y)"));
    EXPECT_EQ(ShardingOf(module, "r"), x_first ? "[{a}]" : "[{b}]");
  }
}

TEST(Propagation, TheLargerArrayWinsAnAxisAndElementwiseOpsGoFirst) {
  constexpr absl::string_view kProduct = R"(
    x = f32[8,16] parameter(0) @[{b},{}]
    w = f32[16,32] parameter(1) @[{},{b}]
    y = f32[8,32] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0})";
  EXPECT_EQ(ShardingOf(Propagated(kProduct), "y"), "[{},{b}]");
  EXPECT_EQ(ShardingOf(Propagated(absl::StrCat(kProduct, R"(
    z = f32[8,32] parameter(2) @[{b},{}]
    r = f32[8,32] add(y, z))")),
                       "y"),
            "[{b},{}]");
}

TEST(Propagation, ASharedConstantJoinsNothing) {
  const Module module = Propagated(R"(
    x = f32[8] parameter(0) @[{b}]
    y = f32[8] parameter(1)
    one = f32[] constant(1)
    ones = f32[8] broadcast(one), dimensions={}
    s = f32[8] add(x, ones)
    t = f32[8] add(y, ones)
    ROOT r = (f32[8], f32[8]) tuple(s, t))");
  EXPECT_EQ(ShardingOf(module, "t"), "[{}]");
}

TEST(Propagation, GroupsJoinValuesThatNoDataDoes) {
  const Module module = Propagated(R"(
    x = f32[8] parameter(0) @[{b}]
    zero = f32[] constant(0)
    ROOT zeros = f32[8] broadcast(zero), dimensions={}
    g = () custom-call(x), custom_call_target="xla.sdy.ShardingGroup", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding_group_id="3 : i64"}
    h = () custom-call(zeros), custom_call_target="xla.sdy.ShardingGroup", custom_call_has_side_effect=true, frontend_attributes={xla.sdy.sharding_group_id="3 : i64"})");
  EXPECT_EQ(ShardingOf(module, "zeros"), "[{b}]");
}

TEST(Propagation, ABarrierLetsOneWayThrough) {
  for (const bool forward : {true, false}) {
    const Module module = Propagated(
        absl::StrCat("x = f32[8] parameter(0) @[{b}]\n"
                     "ROOT y = f32[8] custom-call(x), "
                     "custom_call_target=\"xla.sdy.PropagationBarrier\", "
                     "frontend_attributes={xla.sdy.allowed_direction=\"",
                     forward ? 1 : 2, " : i32\"}"));
    EXPECT_EQ(ShardingOf(module, "y"), forward ? "[{b}]" : "[{}]");
  }
}

TEST(Propagation, GoesBackRoundALoopAndThroughABarrier) {
  const Module module = Propagated(R"(
    x = f32[8] parameter(0)
    held = f32[8] opt-barrier(x)
    ROOT loop = f32[8] while(held), condition=never, body=body)",
                                   R"(
    never {
      unused = f32[8] parameter(0)
      ROOT no = pred[] constant(false)
    }
    body {
      state = f32[8] parameter(0)
      next = f32[8] negate(state)
      ROOT cut = f32[8] constrain(next) @[{b}]
    })");
  EXPECT_EQ(ShardingOf(module, "x"), "[{b}]");
}

TEST(Propagation, FollowsACustomCallsOwnRuleIfItSuits) {
  for (const int rows : {8, 9}) {
    const Module module = Propagated(absl::StrCat(
        "x = f32[8,6] parameter(0) @[{b},{a}]\n"
        "ROOT y = f32[6,8] custom-call(x), custom_call_target=\"mine\", "
        "frontend_attributes={xla.sdy.sharding_rule="
        "\"#sdy.op_sharding_rule<([i, j])->([j, i]) {i=",
        rows, ", j=6} need_replication={j}, custom>\"}"));
    EXPECT_EQ(ShardingOf(module, "y"), rows == 8 ? "[{},{b}]" : "[{},{}]");
  }
}

TEST(Propagation, GspmdsHeaderSaysWhichParametersItDecides) {
  const auto splits = [](absl::string_view flags, absl::string_view name) {
    Module module = VerifiedModule(absl::StrCat(
        "HloModule m, allow_spmd_sharding_propagation_to_parameters=", flags,
        R"(
      ENTRY main {
        x = f32[8] parameter(0), sharding={devices=[4]<=[4]}
        y = f32[8] parameter(1)
        z = f32[8] parameter(2)
        ROOT r = f32[8] clamp(x, y, z)
      })"));
    EXPECT_OK(PropagateShardings(module));
    return module.FindInstruction(name).sharding().splits();
  };
  EXPECT_TRUE(splits("{false,true,false}", "y"));
  EXPECT_FALSE(splits("{false,true,false}", "z"));
  EXPECT_TRUE(splits("{true}", "z"));
}

TEST(Propagation, WritesTilesForGspmdAndHeedsItsOpenDimensions) {
  Module module = VerifiedModule(R"(HloModule m
    ENTRY main {
      x = f32[8,8] parameter(0), sharding={devices=[1,2,2]<=[2,2]T(1,0) last_tile_dim_replicate}
      c = f32[8,8] custom-call(x), custom_call_target="Sharding", sharding={devices=[2,1,2]<=[4] last_tile_dim_replicate}, backend_config="unspecified_dims=[1]"
      y = f32[8,8] negate(c)
      ROOT r = f32[8,8] negate(y), sharding={replicated}
    })");
  ASSERT_OK(PropagateShardings(module));
  EXPECT_EQ(module.FindInstruction("y").sharding().text(),
            "{devices=[2,2]<=[4]}");
}

}  // namespace

}  // namespace hoist
