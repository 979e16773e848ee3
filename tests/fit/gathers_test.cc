// XLA's GPU compiler gives zeros to a device that slices its own piece out of
// what it has just gathered. No evaluator shows that, so these look at the form
// of what `fit` writes.

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/passes/fit/fit.h"
#include "hoist/passes/fit/piece_loop.h"
#include "hoist/passes/fit/prices.h"
#include "hoist/passes/fit/savings.h"
#include "hoist/passes/fit/spreading.h"
#include "hoist/tests/util/test_util.h"

namespace hoist::fit {
namespace {

constexpr absl::string_view kWhole = "{replicated}";
constexpr absl::string_view kByRows = "{devices=[4,1]<=[4]}";
constexpr absl::string_view kByColumns = "{devices=[1,4]<=[4]}";

Prices PricesOf(const Module& module) {
  return {module, *TargetToFit(nullptr).chip};
}

// The loop over pieces of the batch needs all of `w`, whose rows the devices
// have split.
Module SplitStep(absl::string_view sharding_of_update) {
  Module module = VerifiedModule(absl::StrReplaceAll(
      R"(HloModule step, num_partitions=4
ENTRY main {
  x = f32[4096,16] parameter(0), sharding={devices=[4,1]<=[4]}
  w = f32[16,512] parameter(1), sharding={devices=[4,1]<=[4]}
  v = f32[512,16] parameter(2), sharding={replicated}
  h = f32[4096,512] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, sharding={devices=[4,1]<=[4]}
  y = f32[4096,16] dot(h, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}, sharding={devices=[4,1]<=[4]}
  update = f32[16,512] negate(w), sharding=SHARDING
  ROOT results = (f32[4096,16], f32[16,512]) tuple(y, update)
})",
      {{"SHARDING", sharding_of_update}}));
  Savings savings;
  SplitOverTime(module, PricesOf(module), {.grain = 1 << 19}, savings);
  EXPECT_EQ(savings.size(), 1);
  EXPECT_OK(Verify(module));
  return module;
}

bool IsConstrained(Instr value) {
  return absl::c_any_of(value.users(), [](Instr user) {
    return CustomCallOf(user) == CustomCall::kShardingConstraint;
  });
}

Instr BarrierOn(Instr value) {
  for (const Instr user : value.users()) {
    if (user.is(Opcode::kOptBarrier)) return user;
  }
  return {};
}

TEST(Gathers, StandBehindABarrierIfAnotherReaderTakesPieces) {
  const Module module = SplitStep(kByRows);
  const Instr weight = module.FindInstruction("w");
  const Instr barrier = BarrierOn(weight);
  ASSERT_TRUE(barrier);
  EXPECT_TRUE(IsConstrained(barrier));
  EXPECT_FALSE(IsConstrained(weight));
  EXPECT_TRUE(module.FindInstruction("update").operand(0) == weight);
}

TEST(Gathers, NeedNoBarrierIfEveryReaderTakesTheWhole) {
  const Module module = SplitStep(kWhole);
  const Instr weight = module.FindInstruction("w");
  EXPECT_FALSE(BarrierOn(weight));
  EXPECT_TRUE(IsConstrained(weight));
}

// Four devices can share the rows of `kept`, but not its columns.
bool SpreadsFor(absl::string_view sharding_of_reader) {
  const Module module = VerifiedModule(absl::StrReplaceAll(
      R"(HloModule step, num_partitions=4
ENTRY main {
  x = f32[8,6] parameter(0), sharding={devices=[4,1]<=[4]}
  kept = f32[8,6] tanh(x), sharding={replicated}
  ROOT reader = f32[8,6] negate(kept), sharding=SHARDING
})",
      {{"SHARDING", sharding_of_reader}}));
  const Prices prices = PricesOf(module);
  return Spread::Of(module.FindInstruction("kept"), prices).has_value();
}

TEST(Spreading, AvoidsADimensionThatAReaderSplits) {
  EXPECT_TRUE(SpreadsFor(kWhole));
  EXPECT_TRUE(SpreadsFor(kByColumns));
  EXPECT_FALSE(SpreadsFor(kByRows));
}

}  // namespace
}  // namespace hoist::fit
