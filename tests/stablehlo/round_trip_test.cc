#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/seeded_values.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/parser/stablehlo.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/tests/fuzz/stablehlo_property.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

absl::StatusOr<Module> Load(std::string text) {
  HOIST_ASSIGN_OR_RETURN(LoadedModule loaded,
                         LoadModuleFromBytes(std::move(text), "m.mlir"));
  HOIST_RETURN_IF_ERROR(Verify(loaded.module));
  return std::move(loaded.module);
}

// What is written back, or else the error.
std::string Written(const absl::StatusOr<Module>& module) {
  const absl::StatusOr<std::string> text =
      module.ok() ? PrintStablehlo(*module) : module.status();
  return text.ok() ? *text : std::string(text.status().message());
}

// "T" is a vector of four floats.
std::string Function(absl::string_view body) {
  return absl::StrReplaceAll(absl::StrCat("func.func @main(%x: $T) -> $T {\n",
                                          body, "\nreturn %y : $T\n}\n"),
                             {{"$T", "tensor<4xf32>"}});
}

std::string ValueOf(absl::string_view value, absl::string_view type,
                    absl::string_view after = "") {
  const absl::StatusOr<Module> module = Load(absl::StrCat(
      "func.func @main() -> ", type, " {\n%0 = stablehlo.constant ", value,
      " : ", type, "\nreturn %0 : ", type, "\n}\n", after));
  if (!module.ok()) return std::string(module.status().message());
  const Literal first = Evaluate(*module, {}).value();
  EXPECT_TRUE(first == Evaluate(Load(Written(module)).value(), {}).value())
      << Written(module);
  return first.ToString();
}

TEST(Stablehlo, ReadsConstantsInEverySpelling) {
  EXPECT_EQ(ValueOf("dense<[[1, -2], [0x10, 255]]>", "tensor<2x2xi8>"),
            "s8[2,2] { { 1, -2 }, { 16, -1 } }");
  EXPECT_EQ(ValueOf("dense<1.5>", "tensor<2xbf16>"), "bf16[2] {1.5, 1.5}");
  EXPECT_EQ(ValueOf("dense<[0xFF800000, -0.0, 1.0e-45]>", "tensor<3xf32>"),
            ValueOf(R"(dense<"0x000080FF0000008001000000">)", "tensor<3xf32>"));
  EXPECT_EQ(ValueOf(R"(dense<"0x0000803F">)", "tensor<2xf32>"),
            "f32[2] {1, 1}");
  EXPECT_EQ(ValueOf(R"(dense<"0x0F07">)", "tensor<2xi4>"), "s4[2] {-1, 7}");
  EXPECT_EQ(ValueOf("dense<[(1.0, 0x7F800000)]>", "tensor<1xcomplex<f32>>"),
            "c64[1] {(1, inf)}");
  EXPECT_EQ(ValueOf("dense<>", "tensor<0xi32>"), "s32[0] {}");
  EXPECT_EQ(ValueOf("dense<18446744073709551615>", "tensor<ui64>"),
            "u64[] 18446744073709551615");
  const std::string bits =
      ValueOf("dense<[true, false, true]>", "tensor<3xi1>");
  EXPECT_EQ(ValueOf(R"(dense<"0x05">)", "tensor<3xi1>"), bits);
  EXPECT_EQ(ValueOf(R"(dense<"0x010001">)", "tensor<3xi1>"), bits);
  EXPECT_EQ(
      ValueOf(
          "dense_resource<w>", "tensor<2xi16>",
          R"({-# dialect_resources: {builtin: {w: "0x0400000001000200"}} #-})"),
      "s16[2] {1, 2}");

  EXPECT_THAT(ValueOf("dense<[1, 2]>", "tensor<3xi8>"),
              HasSubstr("expected 3 entries"));
  EXPECT_THAT(ValueOf("dense<256>", "tensor<i8>"), HasSubstr("does not fit"));
  EXPECT_THAT(ValueOf(R"(dense<"0x000000">)", "tensor<2xf32>"),
              HasSubstr("expected 8 bytes"));
  EXPECT_THAT(ValueOf("dense<[1]>", "tensor<1000000000000xi8>"),
              HasSubstr("values in this list"));
}

TEST(Stablehlo, AnElidedConstantAndALargeSplatTakeNoMemory) {
  const std::string text = Written(
      Load(Function(R"(%y = stablehlo.constant dense_resource<__elided__> : $T
      %z = stablehlo.constant dense<1.0> : tensor<1000000000000xf32>)")));
  EXPECT_THAT(text, AllOf(HasSubstr("dense_resource<__elided__>"),
                          HasSubstr("-> tensor<1000000000000xf32>")));
}

TEST(Stablehlo, WritesBackAllThatItWasTold) {
  const std::string source =
      ReadFile("tests/fuzz/seeds/attributes.mlir").value();
  const absl::StatusOr<Module> module = Load(source);
  ASSERT_OK(module);
  const std::string text = Written(module);
  for (const absl::string_view kept :
       {R"(mhlo.memory_kind = "unpinned_host")",
        R"(mhlo.layout_mode = "{0,1}")",
        "tf.aliasing_output = 0 : i32",
        "jax.buffer_donor = true",
        R"(jax.result_info = "loss")",
        R"(sdy.mesh @mesh = <["x"=2, "y"=2]>)",
        R"([{"x", ?}p1, {}], replicated={"y"}>)",
        "num_primitive_operations = 3",
        "ulps = 2",
        R"(stablehlo.composite "my.scale")",
        "composite_attributes = {by = 3 : i64}",
        "chlo.erfc",
        "sdy.reshard",
        "sdy.sharding_group",
        R"(manual_axes={"x"})",
        R"(backend_config = "14\00\FF\22")",
        "mhlo.backend_config = {index = 0 : ui64}",
        "my.note = [1, #my.thing<a -> b>]",
        "jax.uses_shape_polymorphism = false",
        "type = 2>",
        R"(@"odd name")",
        "sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([i, j]) {i=4, "
        "j=4}>"}) {
    EXPECT_THAT(source, HasSubstr(std::string(kept)));
    EXPECT_THAT(text, HasSubstr(std::string(kept)));
  }
  EXPECT_EQ(Written(Load(text)), text);
  EXPECT_EQ(module->config().entry_parameter_shapes[0].text(),
            "f32[4,4]{0,1:S(5)}");
  const std::string hlo = PrintModule(*module);
  EXPECT_THAT(hlo, AllOf(HasSubstr("algorithm=dot_bf16_bf16_f32_x3"),
                         HasSubstr("mlir.my.note="), Not(HasSubstr("erfc("))));
  EXPECT_OK(Verify(ParseModule(hlo).value()));
}

TEST(Stablehlo, AnUnknownOpIsKeptAndPinnedButADiscardableAttributePinsNothing) {
  Module module = Load(Function(R"(%c = stablehlo.negate %x {my.note = 1} : $T
      %dead = stablehlo.abs %x {my.note = 2} : $T
      %newer = stablehlo.sine %x {flavour = 3} : $T
      "my.loop"(%x) <{trips = 2}> ({
      ^bb0(%i: $T):
        %sum = stablehlo.add %i, %c : $T
        "my.yield"(%sum) : ($T) -> ()
      }) {helper = @helper} : ($T) -> ()
      %y = stablehlo.add %c, %c : $T)") +
                       "func.func private @helper() { return }")
                      .value();
  ASSERT_OK(RunChecked(module, "optimize"));
  EXPECT_THAT(Written(module),
              AllOf(HasSubstr("my.note = 1"), Not(HasSubstr("my.note = 2")),
                    HasSubstr("flavour = 3"),
                    HasSubstr(R"("my.loop"(%arg0) <{trips = 2}> ({)"),
                    HasSubstr("\"my.yield\""), HasSubstr("private @helper")));
  EXPECT_OK(Load(Written(module)));
  EXPECT_THAT(std::string(CheckPrintable(module).message()),
              HasSubstr("HLO cannot say the unknown attribute flavour"));
}

TEST(Stablehlo, LocationsBecomeNamesAndStacks) {
  const std::string text =
      "#inner = loc(\"f\"(\"a.py\":3:4 to :9))\n" +
      Function(R"x(%y = stablehlo.sine %x : $T loc("jit(f)/sin"(#stack)))x") +
      R"x(#stack = loc(callsite(#inner at "main"("b.py":7:1))))x";
  for (const std::string& each : {text, Written(Load(text))}) {
    const Module module = Load(each).value();
    const std::vector<SourceLine> stack = CallStackOf(module.entry().root());
    EXPECT_EQ(module.entry().root().metadata().op_name(), "jit(f)/sin");
    ASSERT_EQ(stack.size(), 2);
    EXPECT_EQ(stack[0].ToString() + " " + stack[1].ToString(), "a.py:3 b.py:7");
  }
}

TEST(Stablehlo, RefusalsPointAtTheCauseAndNameTheWayOut) {
  for (const auto& [text, expected] :
       std::vector<std::pair<std::string, std::string>>{
           {"func.func @main(%x: tensor<?xf32>) { return }",
            "1:21: error: symbolic shapes"},
           {"func.func @main(%x: tensor<2x!quant.uniform<i8:f32, 0.5>>) { "
            "return }",
            "quant-to-math"},
           {"ML\xefR\x0d", "hoist.load"},
           {"func.func @main(%x: tensor<f32> {a.b = 1, a.b = 2}) { return }",
            "1:43: error: a.b is given twice"},
           {Function("%y = \"stablehlo.collective_broadcast\"(%x) "
                     "{replica_groups = [[0, 1]]} : ($T) -> $T"),
            "as a dense tensor"},
           {Function("%y = stablehlo.add %x, %z : $T"),
            "2:24: error: %z is not defined"},
           {Function("%y = stablehlo.add %x, %x : tensor<5xf32>"),
            "the operand is a tensor<4xf32>"},
           {Function("%p = stablehlo.compare @LT, %x, %x : ($T, $T) -> "
                     "tensor<4xi1>"),
            "2:24: error: expected a word"},
           {Function("%y = my.op %x : $T"), "generic syntax"},
           {Function("%y = call @gone(%x) : ($T) -> $T"), "no function @gone"},
           {Function("%y = call @main(%x) : ($T) -> $T"), "main"},
           {"func.func @f() { \"a.b\"() {to = @main} : () -> ()\n return }",
            "no function @main"},
           {Function("%y = sdy.sharding_constraint %x <@none, [{}]> : $T"),
            "no sdy.mesh declares"},
           {Function("%y = stablehlo.sine %x : $T loc(#a)") + "#a = loc(#a)",
            "in a circle"},
           {Function(absl::StrJoin(
                std::vector<std::string>(1001, "\"a.b\"() ({"), "")),
            "limit of 1000"}}) {
    EXPECT_THAT(Written(Load(text)),
                AllOf(HasSubstr("error"), HasSubstr(expected)));
  }
  EXPECT_THAT(Written(Load(Function("%y = stablehlo.add %x, %z : $T"))),
              HasSubstr("^"));
}

TEST(Stablehlo, AMeshGivesThePartitionsThatTheHeaderLeavesOut) {
  const absl::StatusOr<Module> module = ParseStablehlo(R"(
module {
  sdy.mesh @mesh = <["x"=3, "y"=2]>
  func.func @main(%a: tensor<6xf32>) -> tensor<6xf32> {
    return %a : tensor<6xf32>
  }
})");
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ(module->config().num_partitions, 6);
}

TEST(Stablehlo, NamesWhatItCannotSay) {
  for (const auto& [body, expected] :
       std::vector<std::pair<std::string, std::string>>{
           {"ROOT b = f32[2,2] bitcast(a)", "the op bitcast"},
           {"b = f32[4] abs(a)\nROOT c = f32[4] negate(a), "
            "control-predecessors={b}",
            "control dependencies"},
           {"ROOT b = f32[4] frobnicate(a)", "syntax of HLO's"}}) {
    EXPECT_THAT(Written(VerifiedModule(
                    "HloModule m\nENTRY e {\na = f32[4] parameter(0)\n" + body +
                    "\n}")),
                HasSubstr("StableHLO cannot say " + expected));
  }
}

TEST(Stablehlo, APastedModuleReadsLikeACleanFile) {
  const std::string clean = "#a = loc(\"f.py\":1:2)\nmodule @m {\n" +
                            Function("%y = stablehlo.sine %x : $T loc(#b)") +
                            "} loc(#a)\n#b = loc(\"sin\"(#a))\n";
  const std::string expected = Written(Load(clean));
  ASSERT_THAT(expected, HasSubstr("f.py"));
  std::string log = "I0102 10:00:00.1 a.py:7] the module follows\n";
  for (const absl::string_view line : absl::StrSplit(clean, '\n'))
    absl::StrAppend(&log, "I0102 10:00:0", log.size() % 10, ".1 a.py:9] ", line,
                    "\n");
  for (const std::string& pasted :
       {"The module below is slow:\n\n```mlir\n" + clean + "```\n\nWhy?\n",
        absl::StrReplaceAll(clean, {{"\n", "\r\n"}}), "\xef\xbb\xbf" + clean,
        log + "done\n", "INFO:jax:lowered to " + clean + "INFO:jax:compiling\n",
        "> " + absl::StrReplaceAll(clean, {{"\n", "\n> "}}),
        "text = \"\"\"" + clean + "\"\"\"\n"}) {
    EXPECT_EQ(Written(Load(pasted)), expected) << pasted;
  }
  const std::string two =
      clean + absl::StrReplaceAll(clean, {{"@m ", "@n "}, {"f.py", "g.py"}});
  EXPECT_THAT(Written(Load(two)), HasSubstr("--module=NAME"));
  for (const auto& [name, file] :
       {std::pair("m", "f.py"), std::pair("n", "g.py")})
    EXPECT_THAT(Written(LoadModuleFromBytes(two, "log", {.module_name = name})
                            .value()
                            .module),
                HasSubstr(file));
}

TEST(Stablehlo, AFolderOfJaxsDumpsIsReadByName) {
  const auto folder = *ScratchFolder::Create();
  for (const std::string name : {"jax_ir0000_jit_add_compile.mlir",
                                 "jax_ir0001_jit_my_step_compile.mlir"})
    ASSERT_OK(
        WriteFile(folder->path() + "/" + name,
                  Function(name.size() < 32 ? "%y = stablehlo.abs %x : $T"
                                            : "%y = stablehlo.sine %x : $T")));
  EXPECT_TRUE(LoadModule(folder->path(), {.module_name = "jit_my_step"})
                  .value()
                  .module.entry()
                  .root()
                  .is(Opcode::kSine));
}

TEST(Stablehlo, RandomModulesKeepTheirValues) {
  int64_t compared = 0;
  const int64_t count = CaseCount(300);
  for (int64_t seed = 0; seed < count; ++seed) {
    const Module module = RandomModule(seed, {.effects = false,
                                              .control_edges = false,
                                              .replicas = false,
                                              .places = seed % 2 == 0});
    const absl::StatusOr<std::string> text = PrintStablehlo(module);
    if (!text.ok()) continue;
    const absl::StatusOr<Module> again = Load(*text);
    ASSERT_OK(again) << seed << "\n" << *text;
    // Tuples are taken apart on the way.
    const DeviceArguments arguments = SeededArguments(module, {}).value();
    DeviceArguments leaves;
    for (const std::vector<Literal>& own : arguments)
      leaves.push_back(Literal::Tuple(own).Leaves());
    const absl::StatusOr<RunResult> before =
        EvaluateOnDevices(module, arguments);
    if (!before.ok()) continue;
    const absl::StatusOr<RunResult> after = EvaluateOnDevices(*again, leaves);
    ASSERT_OK(after) << seed;
    EXPECT_TRUE(before->results[0].Leaves() == after->results[0].Leaves())
        << seed;
    ++compared;
  }
  EXPECT_GT(compared, count * 3 / 4);
}

TEST(Stablehlo, NoCutOfASeedBreaksTheReader) {
  for (const auto& file :
       std::filesystem::directory_iterator("tests/fuzz/seeds")) {
    if (file.path().extension() != ".mlir") continue;
    const std::string text = ReadFile(file.path()).value();
    EXPECT_EQ(StablehloPropertyViolation(text), "") << file.path();
    for (size_t at = 0; at < text.size(); at += 3) {
      EXPECT_EQ(StablehloPropertyViolation(text.substr(0, at)), "") << at;
      EXPECT_EQ(
          StablehloPropertyViolation(std::string(text).erase(at, 1 + at % 7)),
          "")
          << at;
    }
  }
}

}  // namespace

}  // namespace hoist
