// The planner against the validator and the arena runner, and those two against
// plans that are spoiled on purpose.

#include <algorithm>
#include <cstdint>
#include <iostream>
#include <iterator>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/arena_runner.h"
#include "hoist/hlo/buffers/plan_validator.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/support/random.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

TEST(ProofsTest, HoldForRandomModules) {
  int64_t run = 0;
  const int64_t cases = CaseCount(1000);
  for (int64_t seed = 0; seed < cases; ++seed) {
    Module module = RandomModule(seed);
    const Observation before = Observe(module, {.max_trials = 8});
    const absl::StatusOr<BufferPlan> plan = PlanMemory(module);
    ASSERT_OK(plan) << "seed " << seed;
    EXPECT_OK(ValidatePlan(module, *plan)) << "seed " << seed;
    const absl::Status status = CheckPlanByRunning(before, module, *plan);
    if (absl::IsUnavailable(status)) continue;
    EXPECT_OK(status) << "seed " << seed;
    ++run;
  }
  std::cout << run << " of " << cases << " modules ran\n";
  EXPECT_GT(run, cases * 9 / 10);
}

// The validator proves a plan for all inputs, so whatever it lets through runs.
TEST(ProofsTest, WhatTheValidatorPassesRuns) {
  int64_t caught_by_both = 0;
  const int64_t cases = CaseCount(1000);
  for (int64_t seed = 0; seed < cases; ++seed) {
    Module module = RandomModule(seed);
    BufferPlan plan = PlanMemory(module).value();
    if (plan.buffers.empty()) continue;
    Random random(seed);
    const auto any = [&] {
      return static_cast<int32_t>(random.Below(std::ssize(plan.buffers)));
    };
    const int32_t victim = any();
    const int32_t other = any();
    if (random.OneIn(2)) {
      plan.buffers[victim].offset = plan.buffers[other].offset;
    } else {
      std::replace(plan.leaf_buffers.begin(), plan.leaf_buffers.end(), victim,
                   other);
    }
    const absl::Status run =
        CheckPlanByRunning(Observe(module, {.max_trials = 4}), module, plan);
    if (run.ok() || absl::IsUnavailable(run)) continue;
    EXPECT_FALSE(ValidatePlan(module, plan).ok())
        << "seed " << seed << ": " << run;
    ++caught_by_both;
  }
  EXPECT_GT(caught_by_both, cases / 4);
}

class SpoiledPlanTest : public testing::Test {
 protected:
  void SetUp() override {
    plan_ = PlanMemory(module_).value();
    ASSERT_OK(ValidatePlan(module_, plan_));
    ASSERT_OK(CheckPlanByRunning(module_, plan_));
  }
  void TearDown() override {
    EXPECT_TRUE(absl::IsFailedPrecondition(ValidatePlan(module_, plan_)));
    const absl::Status run = CheckPlanByRunning(module_, plan_);
    EXPECT_FALSE(run.ok() || absl::IsUnavailable(run)) << run;
  }

  int32_t Id(absl::string_view name) {
    return plan_.BuffersOf(module_.FindInstruction(name))[0];
  }
  PlannedBuffer& Buffer(absl::string_view name) {
    return plan_.buffers[Id(name)];
  }
  // Puts all that lay in one buffer in the other, whose life grows to suit.
  void Merge(absl::string_view name, absl::string_view into) {
    Buffer(into).start = std::min(Buffer(into).start, Buffer(name).start);
    Buffer(into).end = std::max(Buffer(into).end, Buffer(name).end);
    Buffer(name).end = Buffer(name).start;
    std::replace(plan_.leaf_buffers.begin(), plan_.leaf_buffers.end(), Id(name),
                 Id(into));
  }

  Module module_ = VerifiedModule(R"(HloModule m, is_scheduled=true
    go {
      s = (f32[16], s32[]) parameter(0)
      i = s32[] get-tuple-element(s), index=1
      three = s32[] constant(3)
      ROOT more = pred[] compare(i, three), direction=LT
    }
    step {
      t = (f32[16], s32[]) parameter(0)
      v = f32[16] get-tuple-element(t), index=0
      mirrored = f32[16] reverse(v), dimensions={0}
      next = f32[16] subtract(v, mirrored)
      j = s32[] get-tuple-element(t), index=1
      one = s32[] constant(1)
      k = s32[] add(j, one)
      ROOT r = (f32[16], s32[]) tuple(next, k)
    }
    ENTRY main {
      x = f32[16] parameter(0)
      kept = f32[16] sine(x)
      flipped = f32[16] reverse(kept), dimensions={0}
      again = f32[16] reverse(flipped), dimensions={0}
      saved = f32[16] copy(again)
      zero = s32[] constant(0)
      init = (f32[16], s32[]) tuple(saved, zero)
      loop = (f32[16], s32[]) while(init), condition=go, body=step
      last = f32[16] get-tuple-element(loop), index=0
      ROOT all = f32[48] concatenate(last, kept, again), dimensions={0}
    })");
  BufferPlan plan_;
};

TEST_F(SpoiledPlanTest, TwoLiveBuffersOverlap) {
  Buffer("flipped").offset = Buffer("kept").offset;
}

TEST_F(SpoiledPlanTest, ALifeEndsBeforeALoopThatItMustOutlast) {
  Buffer("kept").end = Buffer("mirrored").start;
  Buffer("mirrored").offset = Buffer("kept").offset;
}

TEST_F(SpoiledPlanTest, ALoopUpdatesAValueThatIsStillNeeded) {
  Merge("saved", "again");
}

TEST_F(SpoiledPlanTest, AnOpThatIsNotElementwiseWritesOverItsOperand) {
  Merge("flipped", "again");
}

TEST_F(SpoiledPlanTest, AParameterIsWritten) { Merge("kept", "x"); }

TEST_F(SpoiledPlanTest, ABufferIsTooSmall) { Buffer("kept").size /= 2; }

}  // namespace
}  // namespace hoist
