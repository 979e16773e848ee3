#include "hoist/hlo/editor.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/match.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/parallel.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kModule[] = R"(
HloModule m
twice {
  p = f32[4] parameter(0)
  ROOT sum = f32[4] add(p, p)
}
ENTRY main {
  x = f32[4] parameter(0)
  a.7 = f32[4] negate(x), metadata={op_name="flip"}
  b = f32[4] call(a.7), to_apply=twice
  c = f32[4] abs(x)
  ROOT d = f32[4] multiply(b, c)
})";

std::vector<std::string> Names(const std::vector<Instr>& instructions) {
  std::vector<std::string> names;
  names.reserve(instructions.size());
  for (const Instr instr : instructions) names.emplace_back(instr.name());
  return names;
}

TEST(Editor, KeepsUsesAndOrderTrue) {
  Module module = VerifiedModule(kModule);
  Editor editor(module);
  const Instr a = module.FindInstruction("a.7");
  const Instr c = module.FindInstruction("c");
  editor.ReplaceAllUses(a, c);
  editor.Remove(a);
  EXPECT_TRUE(a.removed());
  EXPECT_THAT(Names(c.users()), ElementsAre("b", "d"));
  EXPECT_THAT(Names(module.entry().instructions()),
              ElementsAre("x", "c", "b", "d"));
  EXPECT_EQ(module.instruction_count(), 6);
  EXPECT_OK(Verify(module));
}

TEST(Editor, PutsANewInstructionBeforeItsUserUnderAFreshName) {
  Module module = VerifiedModule(kModule);
  Editor editor(module);
  const Instr a = module.FindInstruction("a.7");
  const Instr wrapped = Builder(editor, a).Unary(Opcode::kTanh, a);
  editor.ReplaceAllUses(a, wrapped);
  EXPECT_THAT(Names(module.entry().instructions()),
              ElementsAre("x", "a.7", "tanh.8", "b", "c", "d"));
  EXPECT_EQ(wrapped.metadata().op_name(), "flip");
  EXPECT_TRUE(Match(module.entry().root(),
                    m::Commuted(Opcode::kMultiply,
                                {m::Op(Opcode::kAbs),
                                 m::Op(Opcode::kCall, {m::Is(wrapped)})})));
}

TEST(Editor, BridgesTheControlEdgesOfWhatItRemoves) {
  Module module = VerifiedModule(kModule);
  Editor editor(module);
  const Instr middle =
      Builder(editor, module.entry()).IntConstant(ElementType::kS32, 0);
  editor.AddControlEdge(module.FindInstruction("c"), middle);
  editor.AddControlEdge(middle, module.FindInstruction("a.7"));
  editor.Remove(middle);
  EXPECT_THAT(Names(module.entry().instructions()),
              ElementsAre("x", "c", "a.7", "b", "d"));
}

TEST(Editor, RemovesADeadCallWithItsCallee) {
  Module module = VerifiedModule(kModule);
  Editor editor(module);
  Effects effects(module);
  const Instr old_root = module.entry().root();
  editor.SetRoot(module.FindInstruction("c"));
  EXPECT_TRUE(RemoveIfDead(editor, effects, old_root));
  EXPECT_THAT(Names(module.entry().instructions()), ElementsAre("x", "c"));
  EXPECT_EQ(module.computations().size(), 1);
}

TEST(Module, ListsAClonedCalleeBeforeItsCaller) {
  Module module = VerifiedModule(kModule);
  Editor editor(module);
  const Instr call = module.FindInstruction("b");
  const Computation clone = editor.CloneComputation(call.callee());
  editor.SetCallee(call, 0, clone);
  EXPECT_THAT(
      module.computations(),
      ElementsAre(module.FindComputation("twice"), clone, module.entry()));
  EXPECT_THAT(clone.callers(), ElementsAre(call));
}

TEST(Module, RollsBackToASnapshot) {
  Module module = VerifiedModule(kModule);
  const std::string before = PrintModule(module);
  const Instr call = module.FindInstruction("b");
  const Module snapshot = module;
  module.mutable_config().name = "changed";
  ASSERT_OK(RunChecked(module, "call-inliner"));
  EXPECT_TRUE(call.removed());
  EXPECT_EQ(PrintModule(snapshot), before);
  module = snapshot;
  EXPECT_FALSE(call.removed());
  EXPECT_EQ(PrintModule(module), before);
}

TEST(Module, SnapshotsMayBeEditedOnSeveralThreads) {
  const Module module = VerifiedModule(kModule);
  const Pipeline pipeline =
      Pipeline::Parse("optimize", BuiltinPasses()).value();
  std::vector<std::string> texts(16);
  ParallelFor(texts.size(), 4, [&](size_t i) {
    Module copy = module;
    if (pipeline.Run(copy).ok()) texts[i] = PrintModule(copy);
  });
  EXPECT_THAT(texts.front(), HasSubstr("multiply"));
  EXPECT_THAT(texts, testing::Each(texts.front()));
}

TEST(Pipeline, NamesWhatIsWrongWithItsText) {
  const auto error = [](absl::string_view text) {
    return std::string(
        Pipeline::Parse(text, BuiltinPasses()).status().message());
  };
  EXPECT_THAT(error("dce,csee"), HasSubstr("did you mean 'cse'"));
  EXPECT_THAT(error("simplify{fastmath=true}"),
              HasSubstr("did you mean 'fast-math'"));
  EXPECT_THAT(error("simplify{fast-math=maybe}"),
              HasSubstr("expected true or false"));
  EXPECT_THAT(error("optimize{target=fpga}"),
              HasSubstr("one of auto, cpu, gpu, tpu"));
  EXPECT_THAT(error("simplify{fast-math"), HasSubstr("'}'"));
  EXPECT_THAT(error("dce cse"), HasSubstr("a comma"));
  EXPECT_THAT(error("fixed-point(dce"), HasSubstr("')'"));
}

TEST(Pipeline, RepeatsToAFixedPointAndPassesQuotedOptions) {
  int runs = 0;
  std::string seen;
  PassRegistry registry;
  ASSERT_OK(
      registry.Add({.name = "count",
                    .run =
                        [&](Module& /*module*/, PassContext& context) {
                          seen = std::string(context.options().text("text"));
                          return ++runs < context.options().integer("until");
                        },
                    .options = {{.name = "until", .type = OptionInfo::kInt},
                                {.name = "text", .type = OptionInfo::kText}}}));
  Module module = VerifiedModule(kModule);
  const std::string text = R"(a "b" {c}, \d)";
  ASSERT_OK(RunChecked(
      module, "fixed-point(count{until=3 text=" + QuoteOptionValue(text) + "})",
      &registry));
  EXPECT_EQ(runs, 3);
  EXPECT_EQ(seen, text);
  EXPECT_THAT(std::string(RunChecked(module, "fixed-point(count{until=9999})",
                                     &registry)
                              .status()
                              .message()),
              HasSubstr("undo each other"));
}

}  // namespace
}  // namespace hoist
