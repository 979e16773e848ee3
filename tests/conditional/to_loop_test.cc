#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/pipeline.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(ConditionalToLoop, DoesNotReadThroughWhatWaitsForTheConditional) {
  Module module = VerifiedModule(R"(
HloModule ordered_reader, input_output_alias={ {0}: (1, {0}, may-alias) }

update { s = (f32[524288], f32[]) parameter(0)
  a = f32[524288] get-tuple-element(s), index=0
  negated = f32[524288] negate(a)
  ROOT t = (f32[524288]) tuple(negated) }
keep { u = (f32[524288], f32[]) parameter(0)
  b = f32[524288] get-tuple-element(u), index=0
  ROOT v = (f32[524288]) tuple(b) }

ENTRY main {
  p = pred[] parameter(0)
  state = (f32[524288], f32[]) parameter(1)
  r = (f32[524288]) conditional(p, state, state), true_computation=update, false_computation=keep
  table = f32[524288] get-tuple-element(r), index=0
  late = f32[] get-tuple-element(state), index=1, control-predecessors={table}
  ROOT out = (f32[524288], f32[]) tuple(table, late)
})");
  const auto changed = RunChecked(module, "conditional-to-loop");
  ASSERT_OK(changed);
  EXPECT_TRUE(*changed);
  EXPECT_OK(Verify(module));
}

// XLA's layouts make the transpose free, so the update overwrites the gradient.
// A loop would hold its first `step` beside the gradient.
TEST(ConditionalToLoop, IsDeclinedForAGpuIfItsStateTakesMoreMemory) {
  const Module given = VerifiedModule(R"(
HloModule skipped_update, input_output_alias={ {0}: (1, {}, may-alias), {1}: (2, {}, may-alias), {2}: (3, {}, may-alias) }
skip {
  given = (f32[8192,8192], f32[8192,8192], f32[8192,8192]) parameter(0)
  mean = get-tuple-element(given), index=1
  square = get-tuple-element(given), index=2
  zero = f32[] constant(0)
  no_step = f32[8192,8192] broadcast(zero), dimensions={}
  ROOT kept = tuple(no_step, mean, square)
}
update {
  given = (f32[8192,8192], f32[8192,8192], f32[8192,8192]) parameter(0)
  flipped = get-tuple-element(given), index=0
  gradient = f32[8192,8192] transpose(flipped), dimensions={1,0}
  mean = get-tuple-element(given), index=1
  square = get-tuple-element(given), index=2
  next_mean = add(mean, gradient)
  next_square = maximum(square, gradient)
  step = divide(next_mean, next_square)
  ROOT updated = tuple(step, next_mean, next_square)
}
plus {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT c = add(a, b)
}
ENTRY main {
  x = f32[8,8192] parameter(0)
  weight = f32[8192,8192] parameter(1)
  mean = f32[8192,8192] parameter(2)
  square = f32[8192,8192] parameter(3)
  gradient = f32[8192,8192] dot(x, x), lhs_contracting_dims={0}, rhs_contracting_dims={0}
  zero = f32[] constant(0)
  total = f32[] reduce(gradient, zero), dimensions={0,1}, to_apply=plus
  is_finite = pred[] is-finite(total)
  state = tuple(gradient, mean, square)
  chosen = (f32[8192,8192], f32[8192,8192], f32[8192,8192]) conditional(is_finite, state, state), true_computation=update, false_computation=skip
  step = get-tuple-element(chosen), index=0
  next_mean = get-tuple-element(chosen), index=1
  next_square = get-tuple-element(chosen), index=2
  moved = subtract(weight, step)
  ROOT result = tuple(moved, next_mean, next_square)
}
)");
  const auto optimized = [&](absl::string_view passes) {
    Module module = given;
    EXPECT_OK(Pipeline::Parse(passes, BuiltinPasses())->Run(module));
    return PrintModule(module);
  };
  EXPECT_THAT(optimized("optimize{target=gpu memory-growth=1}"),
              HasSubstr(" while("));
  EXPECT_THAT(optimized("optimize{target=gpu}"), Not(HasSubstr(" while(")));
}

}  // namespace
}  // namespace hoist
