#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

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

}  // namespace
}  // namespace hoist
