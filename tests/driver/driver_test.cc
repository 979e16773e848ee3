// The driver, the target and the estimate, as a C++ program uses them.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/cost_model/chip_file/chip_file.h"
#include "hoist/cost_model/target.h"
#include "hoist/driver/driver.h"
#include "hoist/driver/output.h"
#include "hoist/passes/estimate/estimate.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

// Skipping the product pays where a decision is cheap, and not on a GPU.
constexpr char kGuardedProduct[] = R"(HloModule m
ENTRY main {
  flag = pred[] parameter(0)
  x = f32[2048,2048] parameter(1)
  product = f32[2048,2048] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  flags = pred[2048,2048] broadcast(flag), dimensions={}
  ROOT chosen = f32[2048,2048] select(flags, product, x)
})";

Subject SubjectOf(absl::string_view text) {
  return {LoadModuleFromBytes(std::string(text), "m.hlo").value()};
}

bool BecomesConditional(const Chip& chip) {
  const Response response =
      hoist::Run({.chip = chip}, SubjectOf(kGuardedProduct)).value();
  std::string text;
  EXPECT_OK(WriteSubject(response.subject, {}, [&](absl::string_view piece) {
    absl::StrAppend(&text, piece);
  }));
  return absl::StrContains(text, " conditional(");
}

TEST(Target, GoesByTheKindOfChipAndNotItsName) {
  const Chip h100 =
      ParseChip("version: 1 name: 'h100' based_on: 'gpu'", "h100").value();
  EXPECT_EQ(h100.kind, ChipKind::kGpu);
  EXPECT_EQ(ParseChip(PrintChip(h100), "again").value(), h100);
  EXPECT_FALSE(BecomesConditional(h100));
  EXPECT_FALSE(BecomesConditional(TypicalChip(ChipKind::kGpu)));
  EXPECT_TRUE(BecomesConditional(
      ParseChip("version: 1 name: 'h100' based_on: 'gpu' kind: TPU", "odd")
          .value()));
}

TEST(Estimate, IsWhatTheBackEndFindsAndTracesEachBuffer) {
  const Module module = VerifiedModule(R"(HloModule m
    ENTRY main {
      x = f32[100,100] parameter(0)
      a = f32[100,100] negate(x)
      b = f32[100,100] tanh(a)
      c = f32[100,100] dot(b, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      ROOT both = (f32[100,100], f32[100,100], f32[100,100]) tuple(b, c, x)
    })");
  const Estimate estimate = EstimateOn(module, Target::Of(nullptr)).value();
  std::vector<std::string> origins;
  for (const PlannedBuffer& buffer : estimate.plan.buffers)
    origins.emplace_back(module.Get(estimate.OriginOf(buffer)).name());
  EXPECT_THAT(origins, testing::UnorderedElementsAre("x", "b", "c", "x"));
  EXPECT_EQ(estimate.total_bytes(), 4 * 104 * 128 * 4);
  EXPECT_GT(estimate.cost().seconds, 0);
  EXPECT_EQ(hoist::Run({.chip = DefaultChip()}, {{module}})
                .value()
                .subject.plan->totals.total_bytes,
            estimate.total_bytes());

  EXPECT_EQ(LiveBytesAtPeak(module, nullptr), 3 * 100 * 100 * 4);
}

class Transcript : public Listener {
 public:
  void Warning(absl::string_view text, bool is_located) override {
    lines.push_back(absl::StrCat(is_located ? "located " : "warning ", text));
  }
  void Note(absl::string_view text) override {
    lines.push_back(absl::StrCat("note ", text));
  }

  std::vector<std::string> lines;
};

TEST(Driver, TellsWarningsByKind) {
  Transcript heard;
  const absl::StatusOr<Response> response = hoist::Run(
      {.passes = "rematerialization", .stage = Stage::kCost, .json = true},
      SubjectOf("x = f32[4] parameter(0), sharding={devices=[2,2]<=[4]}"),
      &heard);
  ASSERT_OK(response);
  EXPECT_THAT(response->output, testing::StartsWith("{"));
  EXPECT_THAT(
      heard.lines,
      testing::ElementsAre(testing::StartsWith("located m.hlo:1:1: warning"),
                           testing::StartsWith("warning rematerialization"),
                           testing::HasSubstr("each of 4 devices")));
}

TEST(Driver, HoldsAnExecutableToAMemoryLimit) {
  const Subject executable =
      hoist::Run({.chip = DefaultChip()}, SubjectOf(kGuardedProduct))
          .value()
          .subject;
  const int64_t bytes = executable.plan->totals.total_bytes;
  for (const Stage stage : {Stage::kHlo, Stage::kBufferAssignment}) {
    EXPECT_OK(hoist::Run({.memory_limit = bytes, .stage = stage}, executable));
    EXPECT_FALSE(
        hoist::Run({.memory_limit = 1024, .stage = stage}, executable).ok());
  }
}

TEST(Driver, RefusesARequestThatMakesNoSense) {
  EXPECT_FALSE(hoist::Run({.stage = Stage::kDot, .json = true},
                          SubjectOf(kGuardedProduct))
                   .ok());
  EXPECT_FALSE(hoist::Run({.threads = 0}, SubjectOf(kGuardedProduct)).ok());
  EXPECT_FALSE(
      hoist::Run({.passes = "no-such-pass"}, SubjectOf(kGuardedProduct)).ok());
}

}  // namespace

}  // namespace hoist
