// Runs the modules of XLA's own 30 tests of conditional code motion, and checks
// what those tests check.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/search_config.h"
#include "hoist/support/file.h"
#include "hoist/tests/conditional/expression.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

constexpr absl::string_view kSource = "../seeds/002_02fe311df6981f28.txt";

std::string Source() { return ReadFile(CorpusPath(kSource)).value(); }

std::string ModuleOf(absl::string_view test) {
  const std::string source = Source();
  const size_t name = source.find(absl::StrCat(", ", test, ") {"));
  if (name == std::string::npos) return "";
  const size_t begin = source.find("R\"(", name) + 3;
  return source.substr(begin, source.find(")\";", begin) - begin);
}

struct Expected {
  std::string test;
  bool moved = false;
  std::string root = "_";
  std::vector<int> branch_sizes;
  std::vector<std::string> branch_roots;
  std::string shape;  // Of the conditional, without layouts.
};

Instr FirstConditional(const Module& module) {
  for (Instr instr : module.entry().instructions()) {
    if (instr.is(Opcode::kConditional)) return instr;
  }
  return {};
}

Module Check(const Expected& expected, absl::string_view config = "") {
  Module module = VerifiedModule(ModuleOf(expected.test));
  const std::string name(FirstConditional(module).name());
  const CodeMotionResult result = MoveConditionalCode(
      module, {.search_config = SearchConfig::Parse(config).value()});
  SCOPED_TRACE(absl::StrCat(config, "\n", PrintModule(module)));
  EXPECT_OK(Verify(module));
  EXPECT_EQ(result.moved, expected.moved);
  EXPECT_TRUE(LooksLike(module.entry().root(), expected.root)) << expected.root;
  const Instr conditional = module.FindInstruction(name);
  for (int b = 0; b < expected.branch_sizes.size(); ++b) {
    EXPECT_EQ(conditional.callee(b).instruction_count(),
              expected.branch_sizes[b]);
  }
  for (int b = 0; b < expected.branch_roots.size(); ++b) {
    EXPECT_TRUE(
        LooksLike(conditional.callee(b).root(), expected.branch_roots[b]))
        << expected.branch_roots[b];
  }
  if (!expected.shape.empty()) {
    EXPECT_EQ(conditional.shape().WithoutLayout().text(), expected.shape);
  }
  return module;
}

std::string Twice(absl::string_view op, absl::string_view operand) {
  return absl::StrCat(op, "(", operand, ",", operand, ")");
}

std::string InTuple(absl::string_view element) {
  return absl::StrCat("tuple(", element, ")");
}

const std::string kResult = "gte(conditional)";
const std::string kFilter = "(bf16[3,3,128,128])";
const std::string kReduced = "convert(all-reduce(gte(conditional)))";

std::vector<Expected> Cases() {
  return {
      {"MoveSubsetTupleOut", true, "tuple(convert,gte)"},
      {"VerifyConditionalAnalysisWithWhileTuple", false},
      {"MoveConvertOutConditionalRoot", true, "tuple(convert)"},
      {"MoveConvertOutConditional", true, "tuple(convert)"},
      {"ConditionalShapeNotMutable", false},
      {"MoveConvertOut",
       true,
       InTuple(Twice("add", "convert(reshape(gte(conditional)))")),
       {1, 1}},
      {"UserShareOperandCannotBeMoved",
       true,
       "add(multiply(gte:1(conditional),constant),gte:0(conditional))",
       {9, 11},
       {"_", "tuple(add,subtract)"}},
      {"ConditionalBoundaryAliasingBug",
       true,
       "_(multiply(gte:1(conditional),gte:2(conditional)),_)",
       {},
       {"_", "tuple(_,gte,constant:3)"}},
      {"ConditionalRootElementChanged",
       true,
       Twice("add",
             "add(add(gte:0(conditional),constant:1),"
             "add(gte:1(conditional),constant:2))"),
       {3, 4},
       {Twice("tuple", "gte:0(parameter)"),
        "tuple(constant:2,gte:0(parameter))"}},
      {"ConditionalIsRootInstruction", false},
      {"LayoutMisMatchCannotMovedOut", false},
      {"MoveCrossModuleAllReduceOut",
       true,
       InTuple(Twice("add", kReduced)),
       {5, 5},
       {},
       kFilter},
      {"DoNotMoveAllReduceIn", false, InTuple(kReduced), {6, 6}, {}, kFilter},
      {"MovePowOpIn", true, kResult, {5, 5}},
      {"MoveInWithMultipleGTE", true, Twice("tuple", kResult)},
      {"MoveOutWithSharedBranch",
       true,
       Twice("power", Twice("add", kResult)),
       {1, 1}},
      {"MovePowInWithNonTupleRoot", true, kResult, {5, 5}},
      {"MovePowInWithEmptyBranch", true, kResult, {5, 4}},
      {"MovePowInWithNonTupleParameter", true, kResult, {4, 4}},
      {"MoveCopyInBranch",
       true,
       "tuple(gte:2(conditional),gte:0(conditional),gte:1(conditional))",
       {9, 8}},
      {"MoveCopy2InBranch", true, "conditional"},
      {"MoveReplicatedTupleEntryOut",
       true,
       InTuple(Twice("add", kReduced)),
       {5, 5},
       {},
       kFilter},
      {"DoNotMoveWithExtraOperand", false},
      {"MultipleIndependentMoveIns",
       true,
       "tuple(gte(conditional),parameter)",
       {27, 27}},
      {"ConvertDuplicate", false, "conditional"},
      {"NestedConvert", false, "conditional"},
      {"NestedConditionalDisableMoveConvert", true, "conditional"},
  };
}

class Conformance : public testing::TestWithParam<int> {};

TEST_P(Conformance, Holds) {
  SKIP_WITHOUT_CORPUS();
  Check(Cases()[GetParam()]);
}

INSTANTIATE_TEST_SUITE_P(Xla, Conformance,
                         testing::Range(0, static_cast<int>(Cases().size())),
                         [](const auto& info) {
                           return Cases()[info.param].test;
                         });

TEST(ConformanceOf, ShapeChangingMovePreservesSharding) {
  SKIP_WITHOUT_CORPUS();
  const Module module = Check(
      {"ShapeChangingMovePreservesSharding", true, Twice("tuple", kResult)});
  EXPECT_EQ(FirstConditional(module).sharding().text(),
            "{{devices=[2,2]0,1,2,3}, {devices=[2,2]0,1,2,3}}");
}

// With one conditional, or with two that each give an element of the root.
Expected AfterFlips(const std::string& test, bool two, Flips flips) {
  if (flips.start < 2 && flips.max > 1 && flips.stride == 1)
    return {test, false};
  if (flips.start < 2) {
    return {test, true, two ? Twice("tuple", kResult) : "conditional", {6, 6}};
  }
  const int size = flips.start == 2 ? 4 : (flips.start == 3 ? 1 : 2);
  const std::string sum = Twice(
      "add", flips.start == 2   ? "convert(gte(conditional))"
             : flips.start == 3 ? "convert(reshape(gte(conditional)))"
                                : "convert(reshape(gte(gte(conditional))))");
  return {test, true, two ? Twice("tuple", sum) : InTuple(sum), {size, size}};
}

std::vector<Flips> Sweep() {
  std::vector<Flips> sweep;
  for (uint16_t start = 0; start < 7; ++start) {
    sweep.push_back({start, 1, 1});
    for (uint16_t stride = 1; stride < 7; ++stride) {
      sweep.push_back({start, 2, stride});
    }
  }
  return sweep;
}

TEST(ConformanceOf, TestConfigurationFlag) {
  SKIP_WITHOUT_CORPUS();
  for (const Flips flips : Sweep()) {
    Check(AfterFlips("TestConfigurationFlag", false, flips),
          absl::StrCat(MakeSearchConfig(flips.start, flips.max, flips.stride)));
  }
}

TEST(ConformanceOf, TestMultipleConfigurationFlags) {
  SKIP_WITHOUT_CORPUS();
  for (const Flips flips : Sweep()) {
    const std::string fields =
        absl::StrFormat("%d,%d,%d", flips.start, flips.max, flips.stride);
    Check(AfterFlips("TestMultipleConfigurationFlags", true, flips),
          absl::StrCat("0,", fields, ";1,", fields));
  }
}

TEST(ConformanceOf, TheWholeFile) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> parts = absl::StrSplit(Source(), "TEST_F(");
  EXPECT_EQ(parts.size() - 1, Cases().size() + 3);
}

}  // namespace
}  // namespace hoist
