#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/target.h"
#include "hoist/hlo/buffers/plan_validator.h"
#include "hoist/passes/estimate/estimate.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

constexpr int64_t kMiB = 1 << 20;

constexpr absl::string_view kReducers = R"(
  sum {
    l = f32[] parameter(0)
    r = f32[] parameter(1)
    ROOT s = f32[] add(l, r)
  }
  most {
    l = f32[] parameter(0)
    r = f32[] parameter(1)
    ROOT s = f32[] maximum(l, r)
  })";

// In the text, $0 is an array of 64 MiB, and $1 a product of two such.
Estimate OnH100(absl::string_view text, absl::string_view header = "") {
  const std::string whole = absl::Substitute(
      absl::StrCat("HloModule m", header, kReducers, text), "f32[4096,4096]",
      "lhs_contracting_dims={1}, rhs_contracting_dims={0}");
  Estimate estimate =
      EstimateOn(VerifiedModule(whole), Target::Of(FindChip("gpu").value()))
          .value();
  EXPECT_OK(ValidatePlan(estimate.module, estimate.plan, /*padded=*/false));
  return estimate;
}

int CountOf(const Estimate& estimate, Opcode opcode) {
  int count = 0;
  for (const Computation computation : estimate.module.computations()) {
    for (const Instr instr : computation.instructions())
      count += instr.is(opcode);
  }
  return count;
}

int64_t TemporaryMiB(const Estimate& estimate) {
  return estimate.plan.totals.temp_bytes / kMiB;
}

// An activation that is read before a product and again after it.
Estimate WithActivation(absl::string_view op) {
  return OnH100(absl::StrCat(R"(
    ENTRY main {
      x = $0 parameter(0)
      t = $0 )",
                             op, R"((x)
      forward = $0 multiply(t, x)
      product = $0 dot(forward, x), $1
      ROOT backward = $0 multiply(product, t)
    })"));
}

TEST(GpuFusion, RepeatsCheapWorkAndKeepsDearResults) {
  EXPECT_EQ(CountOf(WithActivation("exponential"), Opcode::kExponential), 2);
  EXPECT_EQ(CountOf(WithActivation("tanh"), Opcode::kTanh), 1);
}

// The maximum of each row, and that row less its maximum.
Estimate WithRowsOf(int64_t length) {
  return OnH100(absl::StrReplaceAll(R"(
    ENTRY main {
      x = f32[64,@] parameter(0)
      low = f32[] constant(-inf)
      top = f32[64] reduce(x, low), dimensions={1}, to_apply=most
      wide = f32[64,@] broadcast(top), dimensions={0}
      ROOT shifted = f32[64,@] subtract(x, wide)
    })",
                                    {{"@", absl::StrCat(length)}}));
}

TEST(GpuFusion, ASoftmaxIsOneKernelIfItsRowsAreShort) {
  EXPECT_EQ(CountOf(WithRowsOf(1024), Opcode::kFusion), 1);
  EXPECT_EQ(CountOf(WithRowsOf(65536), Opcode::kFusion), 2);
}

TEST(GpuFusion, AKernelThatAlsoReducesWritesOverItsOperand) {
  const Estimate estimate = OnH100(R"(
    ENTRY main {
      x = $0 parameter(0)
      v = f32[4096,8] parameter(1)
      logits = $0 dot(x, x), $1
      gradient = $0 tanh(logits)
      zero = f32[] constant(0)
      sums = f32[4096] reduce(gradient, zero), dimensions={1}, to_apply=sum
      back = f32[4096,8] dot(gradient, v), $1
      ROOT both = (f32[4096], f32[4096,8]) tuple(sums, back)
    })");
  EXPECT_EQ(CountOf(estimate, Opcode::kFusion), 1);
  EXPECT_EQ(TemporaryMiB(estimate), 64);
}

TEST(GpuFusion, AProductIsAddedToARunningSumInPlace) {
  const Estimate estimate =
      OnH100(R"(
    ENTRY main {
      total = $0 parameter(0)
      x = $0 parameter(1)
      product = $0 dot(x, x), $1
      ROOT more = $0 add(total, product)
    })",
             ", input_output_alias={ {}: (0, {}, may-alias) }");
  EXPECT_EQ(TemporaryMiB(estimate), 0);
}

TEST(GpuPlan, AnOutputIsLentOnlyToATemporaryThatItCanHold) {
  const auto total_with = [](absl::string_view output) {
    return OnH100(absl::StrCat(R"(
      ENTRY main {
        x = $0 parameter(0)
        y = $0 dot(x, x), $1
        z = $0 dot(y, y), $1
        corner = f32[1,1] slice(z), slice={[0:1], [0:1]}
        one = f32[] reshape(corner)
        ROOT out = )",
                               output, R"( broadcast(one), dimensions={}
      })"))
        .plan.totals.total_bytes;
  };
  const int64_t alone = total_with("f32[1]");
  EXPECT_GE(total_with("f32[512,512]"), alone + kMiB - 1024);
}

TEST(GpuFusion, GoesThroughALayoutConstraint) {
  const Estimate estimate = OnH100(R"(
    ENTRY main {
      x = $0 parameter(0)
      y = $0 tanh(x)
      held = $0 custom-call(y), custom_call_target="LayoutConstraint"
      zero = f32[] constant(0)
      ROOT sums = f32[4096] reduce(held, zero), dimensions={1}, to_apply=sum
    })");
  EXPECT_EQ(TemporaryMiB(estimate), 0);
}

TEST(GpuLayouts, OffloadingPassesOverAConstraintWithoutAnOperand) {
  const Estimate estimate = OnH100(R"(
    ENTRY main {
      x = f32[8] parameter(0)
      away = f32[8] custom-call(x), custom_call_target="MoveToHost"
      back = f32[8] custom-call(away), custom_call_target="MoveToDevice"
      odd = f32[8] custom-call(), custom_call_target="Sharding"
      ROOT sum = f32[8] add(back, odd)
    })");
  EXPECT_EQ(estimate.module.FindInstruction("odd").shape().memory_space(), 0);
}

TEST(GpuFusion, ABarrierKeepsRecomputationApart) {
  constexpr absl::string_view kText = R"(
    ENTRY main {
      x = $0 parameter(0)
      first = $0 dot(x, x), $1
      same = $0 OP(x)
      again = $0 dot(same, same), $1
      ROOT both = $0 add(first, again)
    })";
  const auto products = [&](absl::string_view op) {
    return CountOf(OnH100(absl::StrReplaceAll(kText, {{"OP", op}})),
                   Opcode::kDot);
  };
  EXPECT_EQ(products("reshape"), 1);
  EXPECT_EQ(products("opt-barrier"), 2);
}

TEST(GpuOrder, EqualAccumulatorsAreAllZeroedAtOnce) {
  const Estimate estimate = OnH100(R"(
    ENTRY main {
      row = f32[1,4096] parameter(0)
      other = f32[1,4096] parameter(1)
      i = s32[] parameter(2)
      zero = f32[] constant(0)
      zeros = $0 broadcast(zero), dimensions={}
      a = $0 dynamic-update-slice(zeros, row, i, i)
      ra = f32[1,4096] dot(row, a), $1
      b = $0 dynamic-update-slice(zeros, ra, i, i)
      rb = f32[1,4096] dot(other, b), $1
      c = $0 dynamic-update-slice(zeros, rb, i, i)
      ROOT rc = f32[1,4096] dot(other, c), $1
    })");
  EXPECT_EQ(TemporaryMiB(estimate), 3 * 64);
}

TEST(GpuOrder, TheNextWeightIsGatheredDuringAProduct) {
  const Estimate estimate = OnH100(R"(
    ENTRY main {
      x = f32[1024,4096] parameter(0)
      a = f32[512,4096] parameter(1)
      b = f32[512,4096] parameter(2)
      c = f32[512,4096] parameter(3)
      wa = $0 all-gather(a), dimensions={0}
      xa = f32[1024,4096] dot(x, wa), $1, operand_precision={highest,highest}
      wb = $0 all-gather(b), dimensions={0}
      xb = f32[1024,4096] dot(xa, wb), $1, operand_precision={highest,highest}
      wc = $0 all-gather(c), dimensions={0}
      ROOT xc = f32[1024,4096] dot(xb, wc), $1, operand_precision={highest,highest}
    })",
                                   ", replica_count=8");
  EXPECT_EQ(TemporaryMiB(estimate) / 64, 2);
}

}  // namespace

}  // namespace hoist
