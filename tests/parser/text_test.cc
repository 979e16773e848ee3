// The parser and the printer, one piece of syntax at a time.

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string InModule(absl::string_view line) {
  return absl::StrCat(
      "HloModule m\nf { a = f32[] parameter(0) }\n"
      "ENTRY e { x = f32[4] parameter(0)\n",
      line, "\n}");
}

// The root as it is printed, without "ROOT %name = "; or the error.
std::string Reprinted(absl::string_view line) {
  const absl::StatusOr<Module> module = ParseModule(InModule(line));
  if (!module.ok()) return std::string(module.status().message());
  const std::string text = PrintInstruction(module->entry().root());
  return text.substr(text.find(" = ") + 3);
}

std::string Repeated(absl::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) absl::StrAppend(&text, piece);
  return text;
}

TEST(TextTest, SpellsEachThingOneWay) {
  for (const auto& [line, expected] :
       Cases{{"y = negate( f32[4] x )", "f32[4]{0} negate(%x)"},
             {"y = f32[4] {0:S(1)} copy(x)", "f32[4]{0:S(1)} copy(%x)"},
             {"y = compare(x, x), type=FLOAT, direction=LT",
              "pred[4]{0} compare(%x, %x), direction=LT"},
             {"y = f32[4] reverse(x), dimensions={ 0 /* } */ }",
              "f32[4]{0} reverse(%x), dimensions={0}"},
             {"y = f32[] dot(x, x), operand_precision={DEFAULT,default}",
              "f32[] dot(%x, %x), lhs_contracting_dims={}, "
              "rhs_contracting_dims={}"},
             {"y = (f32[1], s32[1]) topk(x), k=1",
              "(f32[1]{0}, s32[1]{0}) topk(%x), k=1, largest=true"},
             {"y = s32[3] constant(7)", "s32[3]{0} constant({7, 0, 0})"},
             {"y = f32[9,9] constant({...})", "f32[9,9]{1,0} constant({...})"},
             {"y = (s32[], s32[99]) constant((1, {...}))",
              "(s32[], s32[99]{0}) constant((1, {...}))"},
             {"y = f32[2] constant({-nan(0x1) 1e-999})",
              "f32[2]{0} constant({-nan(0x1), 0})"},
             {"y = f32[4] collective-reduce(x)",
              "f32[4]{0} collective-reduce(%x)"},
             {"erfc.3 = f32[4] erfc(x)", "f32[4]{0} erfc(%x)"},
             {"y = f32[] send-done(x)", "token[] send-done(%x)"},
             {R"(y = copy(x), frontend_attributes={b="1",a="{x}",b="{"})",
              R"(f32[4]{0} copy(%x), frontend_attributes={a={x},b="{"})"},
             {"y = copy(x), backend_config={\"a\":\n1}",
              R"(f32[4]{0} copy(%x), backend_config="{\"a\":\n1}")"},
             {"y = copy(x), metadata={ op_name = \"é\", source_line=1 }",
              "f32[4]{0} copy(%x), metadata={op_name=\"é\" source_line=1}"}}) {
    EXPECT_EQ(Reprinted(line), expected);
  }
}

TEST(TextTest, RefusesWithThePlaceAndTheReason) {
  for (const auto& [line, expected] :
       Cases{{"y = f32[4] negate(z)", ":4:19: error: no instruction named 'z'"},
             {"y = f32[4] multipy(x, x)", "did you mean 'multiply'?"},
             {"y = f32[4] nagete(x), =", "expected an attribute"},
             {"\xc2\xa0y = copy(x)", "non-breaking space"},
             {"y = f33[4] negate(x)", "unknown element type 'f33'"},
             {"y = f32[4] reverse(x), dimension={0}", "mean 'dimensions'?"},
             {"y = f32[4] reverse(x)", "needs the attribute dimensions="},
             {"y = f32[4] add(x)", "add takes 2 operands, not 1"},
             {"x = f32[4] negate(x)", "'x' is already defined, on line 3"},
             {"y = f32[4] negate(f32[5] x)", "has the shape f32[4]{0}"},
             {"y = f32[4] parameter(0)", "parameter(0) is already 'x'"},
             {"y = f32[4] parameter(2)", "has no parameter(1)"},
             {"y = f32[] call(), to_apply=e", "no computation named 'e'"},
             {"y = copy(x), sharding={manual}, sharding={manual}", "twice"},
             {"y = copy(x), sharding={devices=[2]0,1,2}", "2 places but 3"},
             {"y = f32[4]{1} copy(x)", "each of the 1 dimensions once"},
             {"y = s8[] constant(128)", "128 is not a value of type s8"},
             {"y = s32[] constant(1.5)", "1.5 is not a value of type s32"},
             {"y = f16[] constant(1e9)", "1e9 is not a value of type f16"},
             {"y = s32[2] constant({1})", "expected 2 elements here, found 1"},
             {"y = s32[1] constant({1, 2})", "has only 1 elements"},
             {"y = copy(x), metadata={op_name=\"a}", "string never ends"}}) {
    const std::string message = Reprinted(line);
    EXPECT_TRUE(absl::StrContains(message, expected)) << message;
  }
}

TEST(TextTest, RefusesWhatIsPastALimit) {
  for (const auto& [line, expected] :
       Cases{{"y = " + Repeated("(", 100000), "nest deeper than the limit"},
             {"y = f32[" + Repeated("1,", 256) + "1] copy(x)", "rank is above"},
             {"y = f32[0,4000000000,4000000000] copy(x)", "larger than"},
             {"y = f32[99999999999999999999] copy(x)", "does not fit"},
             {"y = f32[1000000000] constant({1})", "too short to hold"},
             {"y = f32[1000000000] constant(1)", "not written out"},
             {"y = f32[] parameter(4000000)", "are missing"},
             {"y = " + Repeated("copy(", 100000), "nests deeper"},
             {Repeated("y = call(), to_apply={", 1000), "nests deeper"},
             {"y = copy(x), sharding={devices=[9999999]<=[9999999]}", "limit"},
             {Repeated("y", 5000) + " = copy(x)", "longer than the limit"}}) {
    const std::string message = Reprinted(line);
    EXPECT_TRUE(absl::StrContains(message, expected)) << message;
  }
}

TEST(TextTest, NoPrefixOfADumpPassesForAModule) {
  const std::string text =
      "HloModule m, entry_computation_layout={(f32[2]{0})->f32[]}\n"
      "f { a = f32[] parameter(0) }\n"
      "ENTRY e { x = f32[2] parameter(0) z = f32[] constant(0)\n"
      "ROOT y = f32[] call(z), to_apply=f, metadata={op_name=\"y\"} }";
  ASSERT_OK(ParseModule(text));
  for (size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(ParseModule(text.substr(0, size)).ok()) << size;
  }
}

TEST(TextTest, UnknownSyntaxIsKeptPinnedAndWarnedOfOnce) {
  std::vector<std::string> warnings;
  absl::StatusOr<Module> module =
      ParseModule(InModule("y = f32[4] warp(x), with={%f}, note=\"f\"\n"
                           "z = f32[4] warp(y)\n"
                           "w = f32[4] negate(z), rounding=up"),
                  {.warnings = &warnings});
  ASSERT_OK(module);
  EXPECT_EQ(warnings.size(), 2);
  const Instr y = module->FindInstruction("y");
  EXPECT_TRUE(y.pinned() && module->FindInstruction("w").pinned());
  ASSERT_EQ(y.callee_count(), 1);
  Editor(*module).SetName(y.callee(), "g");
  EXPECT_EQ(PrintInstruction(y),
            "%y = f32[4]{0} warp(%x), with={%g}, note=\"f\"");
}

TEST(TextTest, ShortAsyncFormIsAStartAndAComputation) {
  const Module module = VerifiedModule(InModule(
      "s = ((f32[4]), f32[4]) abs-start(x), async_execution_thread=\"t\"\n"
      "d = f32[4] abs-done(s)"));
  const Instr start = module.FindInstruction("s");
  ASSERT_TRUE(start.is(Opcode::kAsyncStart));
  EXPECT_TRUE(start.callee().root().is(Opcode::kAbs));
  EXPECT_EQ(start.callee().execution_thread(), "t");
  EXPECT_FALSE(absl::StrContains(PrintModule(module), "async_wrapped"));
}

TEST(TextTest, MeshGroupsNameTheirDevices) {
  const auto groups = [](absl::string_view text) {
    const Module module = *ParseModule(InModule(
        absl::StrCat("y = f32[4] all-to-all(x), replica_groups=", text)));
    return ReplicaGroupsOf(module.entry().root().attributes()).Expand();
  };
  EXPECT_EQ(groups("mesh['a'=2,'b'=2] {'a'}"), (IntLists{{0, 2}, {1, 3}}));
  EXPECT_EQ(groups("mesh['a'=4] {'a':(2)2}"), (IntLists{{0, 1}, {2, 3}}));
  EXPECT_EQ(groups("mesh['a'=2,'b'=2], device_ids=(3,2,1,0) {'b','a'}"),
            (IntLists{{3, 1, 2, 0}}));
}

TEST(TextTest, ParentFramesAreReadInBothNumberings) {
  for (const int first : {0, 1}) {
    const std::string frames = absl::StrCat(
        "StackFrames\n1 {file_location_id=1 parent_frame_id=", first,
        "}\n2 {file_location_id=1 parent_frame_id=", first + 1, "}\n");
    const Module module = *ParseModule("HloModule m\n" + frames +
                                       "ENTRY e { x = f32[] parameter(0) }");
    EXPECT_EQ(module.config().stack_frames.frames.at(1).parent, 1);
    EXPECT_TRUE(absl::StrContains(PrintModule(module), frames));
  }
}

TEST(TextTest, LiteralsReadBack) {
  for (const std::string text :
       {"s32[2] {1, 0}", "c64[] (1, -2)", "u64[] 18446744073709551615"}) {
    EXPECT_EQ(ParseLiteral(text)->ToString(), text);
  }
  EXPECT_EQ(ParseLiteral("s32[<=4](2) {5, 6}")->dynamic_size(0), 2);
  EXPECT_EQ(ParseLiteral("( s32[2]{0} {1, 0}, f32[] 2 )")->elements().size(),
            2);
}

TEST(PrinterTest, NamesThatXlaWouldRefuseAreRepaired) {
  Module module =
      VerifiedModule(InModule("y = copy(x) z = copy(y) w = copy(z)"));
  Editor editor(module);
  editor.SetName(module.FindInstruction("y"), "x");
  editor.SetName(module.FindInstruction("z"), "f32");
  editor.SetName(module.FindInstruction("w"), "1/w");
  editor.SetName(module.FindComputation("f"), "e");
  const Module again = VerifiedModule(PrintModule(module));
  EXPECT_EQ(PrintInstruction(again.entry().root()),
            "ROOT %_1_w = f32[4]{0} copy(%f32_)");
  EXPECT_EQ(again.FindInstruction("f32_").operand(0).name(), "x.1");
}

TEST(PrinterTest, CanonicalTextIgnoresNamesOrderAndMetadata) {
  const auto canonical = [](absl::string_view lines) {
    return PrintModule(VerifiedModule(InModule(lines)),
                       {.metadata = false, .canonical_names = true});
  };
  const std::string text = canonical("a = abs(x) b = sine(x) c = add(a, b)");
  EXPECT_EQ(text, canonical("q = sine(x), metadata={op_name=\"q\"} "
                            "p = abs(x) r = add(p, q)"));
  EXPECT_NE(text, canonical("a = abs(x) b = sine(x) c = add(b, a)"));
}

TEST(PrinterTest, ThreadsDoNotChangeTheText) {
  std::string lines = "y0 = copy(x)\n";
  for (int i = 1; i < 140000; ++i) {
    absl::StrAppend(&lines, "y", i, " = f32[4] negate(y", i - 1, ")\n");
  }
  const Module module = VerifiedModule(InModule(lines));
  EXPECT_TRUE(PrintModule(module, {.threads = 3}) == PrintModule(module));
}

}  // namespace
}  // namespace hoist
