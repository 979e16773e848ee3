#include "hoist/hlo/buffers/buffer_program.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "gtest/gtest.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/arena_runner.h"
#include "hoist/hlo/buffers/lowering.h"
#include "hoist/hlo/buffers/placement.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/memory/buffer_assignment.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using Kind = ProgramBuffer::Kind;
using Op = BufferOp::Kind;
constexpr RegionId kMain = BufferProgram::kMain;

class PlacementTest : public testing::Test {
 protected:
  PlacementTest() {
    program_.arguments = {{in_, shape_}};
    program_.results = {{out_, shape_}};
  }

  BufferId Local(const std::string& name) {
    return program_.AddBuffer(name, shape_);
  }
  void Work(RegionId region, const std::vector<BufferId>& inputs,
            BufferId output) {
    program_.Append(region, Op::kCompute, inputs, {output}, "f");
  }
  std::vector<RegionId> Branches(RegionId region,
                                 const std::vector<BufferId>& outputs = {}) {
    std::vector<RegionId> regions = {program_.AddRegion("then"),
                                     program_.AddRegion("else")};
    program_.Append(region, Op::kConditional, {in_}, outputs).regions = regions;
    return regions;
  }
  RegionId LoopBody() {
    const std::vector<RegionId> regions = {program_.AddRegion("go"),
                                           program_.AddRegion("body")};
    program_.Append(regions[0], Op::kTest, {in_}, {});
    program_.Append(kMain, Op::kWhile, {}, {}).regions = regions;
    return regions[1];
  }

  // The text after the signature. Placing twice must change nothing.
  std::string Placed() {
    EXPECT_OK(PlaceAllocations(program_));
    const std::string text = PrintBufferProgram(program_);
    EXPECT_OK(PlaceAllocations(program_));
    EXPECT_EQ(PrintBufferProgram(program_), text);
    return text.substr(text.find("{\n") + 1);
  }

  const Shape shape_ = Shape::Scalar(ElementType::kS32);
  BufferProgram program_;
  const BufferId in_ = program_.AddBuffer("in", shape_, Kind::kArgument);
  const BufferId out_ = program_.AddBuffer("out", shape_, Kind::kResult);
};

TEST_F(PlacementTest, MovesWhatIsMisplacedAndAddsWhatIsMissing) {
  const BufferId a = Local("a");
  const BufferId b = Local("b");
  program_.Append(kMain, Op::kAlloc, {}, {b});
  program_.Append(kMain, Op::kAlloc, {}, {Local("unused")});
  Work(kMain, {in_}, a);
  Work(kMain, {a}, b);
  Work(kMain, {b}, out_);
  program_.Append(kMain, Op::kDealloc, {a}, {});
  EXPECT_EQ(Placed(), R"(
  alloc %a: s32[]
  f ins(%in) outs(%a)
  alloc %b: s32[]
  f ins(%a) outs(%b)
  dealloc %a
  f ins(%b) outs(%out)
  dealloc %b
}
)");
}

TEST_F(PlacementTest, SinksIntoEachBranch) {
  const BufferId early = Local("early");
  const BufferId late = Local("late");
  Work(kMain, {in_}, early);
  const std::vector<RegionId> branches = Branches(kMain);
  Work(branches[0], {early}, late);
  Work(branches[1], {in_}, late);
  Work(kMain, {late}, out_);
  EXPECT_EQ(Placed(), R"(
  alloc %early: s32[]
  f ins(%in) outs(%early)
  conditional ins(%in) @then {
    alloc %late: s32[]
    f ins(%early) outs(%late)
    dealloc %early
  } @else {
    dealloc %early
    alloc %late: s32[]
    f ins(%in) outs(%late)
  }
  f ins(%late) outs(%out)
  dealloc %late
}
)");
}

TEST_F(PlacementTest, AnAliasKeepsItsBufferAlive) {
  const BufferId a = Local("a");
  const BufferId view = program_.AddBuffer("view", shape_, Kind::kAlias);
  const BufferId either = program_.AddBuffer("either", shape_, Kind::kAlias);
  Work(kMain, {in_}, a);
  program_.Append(kMain, Op::kView, {a}, {view});
  const std::vector<RegionId> branches = Branches(kMain, {either});
  program_.Append(branches[0], Op::kYield, {view}, {});
  program_.Append(branches[1], Op::kYield, {in_}, {});
  program_.Append(kMain, Op::kCopy, {either}, {out_});
  EXPECT_TRUE(absl::EndsWith(
      Placed(), "  copy ins(%either) outs(%out)\n  dealloc %a\n}\n"));
}

TEST_F(PlacementTest, OnlyWhatNoTripHandsOnSinksIntoALoop) {
  const BufferId scratch = Local("scratch");
  const BufferId sometimes = Local("sometimes");
  const RegionId body = LoopBody();
  Work(body, {in_}, scratch);
  Work(Branches(body)[0], {in_}, sometimes);
  Work(body, {scratch, sometimes}, out_);
  EXPECT_EQ(Placed(), R"(
  alloc %sometimes: s32[]
  while @go {
    test ins(%in)
  } @body {
    alloc %scratch: s32[]
    f ins(%in) outs(%scratch)
    conditional ins(%in) @then {
      f ins(%in) outs(%sometimes)
    } @else {
    }
    f ins(%scratch, %sometimes) outs(%out)
    dealloc %scratch
  }
  dealloc %sometimes
}
)");
}

TEST_F(PlacementTest, RefusesABrokenProgram) {
  const BufferProgram good = program_;
  const auto refused = [&] { return !PlaceAllocations(program_).ok(); };
  Work(kMain, {out_}, in_);
  EXPECT_TRUE(refused());
  program_ = good;
  Work(kMain, {99}, out_);
  EXPECT_TRUE(refused());
  program_ = good;
  program_.Append(kMain, Op::kCall, {}, {}).regions = {kMain};
  EXPECT_TRUE(refused());
  program_ = good;
  program_.results = {{Local("a"), shape_}};
  EXPECT_TRUE(refused());
}

TEST(LoweringTest, RunsAUsersOwnOpWithScratchSpace) {
  Module module = VerifiedModule(R"(HloModule m
    ENTRY main {
      x = s32[] parameter(0)
      ROOT y = s32[] custom-call(x), custom_call_target="quadruple"
    })");
  const BufferPlan plan = PlanMemory(module).value();
  const auto twice_twice = [](const LoweringSite& site) {
    const BufferId half = site.program.AddBuffer("half", site.instr.shape());
    site.program.Append(site.region, Op::kCompute, site.inputs, {half},
                        "double");
    site.program.Append(site.region, Op::kCompute, {half}, site.outputs,
                        "double");
    return absl::OkStatus();
  };
  BufferProgram program =
      LowerToBuffers(module, plan, {{"quadruple", twice_twice}}).value();
  EXPECT_TRUE(absl::EndsWith(PrintBufferProgram(program), R"(
  alloc %half: s32[]
  double ins(%x) outs(%half)
  double ins(%half) outs(%y)
  dealloc %half
}
)"));
  const auto run = [&] {
    const Kernel twice = [](absl::Span<const Literal> inputs) {
      return std::vector{
          Literal::FromInt(ElementType::kS32, 2 * inputs[0].GetInt(0))};
    };
    return RunBufferProgram(module, program,
                            {{Literal::FromInt(ElementType::kS32, 5)}}, {},
                            {{"double", twice}});
  };
  EXPECT_EQ(run().value().results[0].ToString(), "s32[] 20");
  std::swap(program.regions[kMain].ops[2], program.regions[kMain].ops[3]);
  EXPECT_EQ(run().status().message(), "%half is read but not allocated");
}

TEST(LoweringTest, ALoopThatNoLongerEndsIsADifference) {
  Module module = VerifiedModule(R"(HloModule m
    go {
      i = s32[] parameter(0)
      three = s32[] constant(3)
      ROOT more = pred[] compare(i, three), direction=LT
    }
    step {
      j = s32[] parameter(0)
      one = s32[] constant(1)
      ROOT next = s32[] add(j, one)
    }
    ENTRY main {
      zero = s32[] constant(0)
      ROOT loop = s32[] while(zero), condition=go, body=step
    })");
  const Observation before = Observe(module, {.run = {.max_loop_trips = 10}});
  const BufferPlan plan = PlanMemory(module).value();
  BufferProgram program = LowerToBuffers(module, plan).value();
  const Runner run = [&](const DeviceArguments& arguments,
                         const EvalOptions& options) {
    return RunBufferProgram(module, program, arguments, options);
  };
  EXPECT_EQ(CompareWith(before, run).kind, Verdict::kSame);
  for (const BufferOp& op : program.regions[kMain].ops) {
    if (op.kind == Op::kWhile) program.regions[op.regions[1]].ops.clear();
  }
  const Verdict verdict = CompareWith(before, run);
  EXPECT_EQ(verdict.kind, Verdict::kDifferent);
  EXPECT_TRUE(absl::StrContains(verdict.why, "did not end")) << verdict.why;
}

}  // namespace
}  // namespace hoist
