// Whole modules through the parser and the printer: random ones, damaged ones,
// and the inputs of XLA's own tests.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/parser/stablehlo.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/file.h"
#include "hoist/tests/fuzz/text_property.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

// The fuzzer's seeds, among which is each of its findings.
std::vector<std::string> Seeds() {
  std::set<std::string> paths;
  for (const auto& file :
       std::filesystem::directory_iterator("tests/fuzz/seeds")) {
    if (file.path().extension() == ".hlo") paths.insert(file.path());
  }
  std::vector<std::string> texts;
  texts.reserve(paths.size());
  for (const std::string& path : paths) texts.push_back(*ReadFile(path));
  return texts;
}

absl::Status LoadAndVerify(const std::string& path,
                           const std::string& name = "") {
  const absl::StatusOr<LoadedModule> loaded =
      LoadModule(path, {.module_name = name});
  return loaded.ok() ? Verify(loaded->module, {.will_run = false})
                     : loaded.status();
}

TEST(RoundTripTest, RandomModules) {
  for (int64_t seed = 0; seed < CaseCount(100); ++seed) {
    const std::string text = PrintModule(RandomModule(seed));
    ASSERT_EQ(PrintModule(VerifiedModule(text)), text) << seed;
    ASSERT_EQ(TextPropertyViolation(text), "") << seed;
  }
}

TEST(RoundTripTest, SeedsAreValid) {
  for (const std::string name :
       {"attributes", "devices", "newer_syntax.log", "short_forms"}) {
    EXPECT_OK(LoadAndVerify("tests/fuzz/seeds/" + name + ".hlo"));
  }
}

TEST(RoundTripTest, AnOpThatHloCannotSayIsRefusedAndNotPrinted) {
  const std::string text = R"(func.func @main(%a: tensor<f32>) -> tensor<f32> {
  %0 = "my.op]"(%a) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
})";
  const absl::StatusOr<Module> module = ParseStablehlo(text);
  ASSERT_OK(module);
  EXPECT_FALSE(CheckPrintable(*module).ok());
  EXPECT_EQ(TextPropertyViolation(text), "");
}

TEST(RoundTripTest, DamagedModules) {
  const std::vector<std::string> seeds = Seeds();
  for (const std::string& seed : seeds) {
    EXPECT_EQ(TextPropertyViolation(seed), "") << seed;
  }
  std::mt19937_64 random(1);
  for (int64_t i = 0; i < CaseCount(10000); ++i) {
    std::string text = seeds[random() % seeds.size()];
    const std::string& donor = seeds[random() % seeds.size()];
    const size_t at = random() % text.size();
    const size_t removed = random() % 4;
    const size_t from = random() % donor.size();
    text.replace(at, removed, donor, from, random() % 4);
    ASSERT_EQ(TextPropertyViolation(text), "") << text;
  }
}

TEST(ConformanceTest, AcceptsWhatXlaAccepts) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string& path : XlaTestModules("valid")) {
    EXPECT_OK(LoadAndVerify(path));
  }
  for (const std::string& path : XlaTestModules("parses")) {
    EXPECT_OK(LoadModule(path));
  }
}

TEST(ConformanceTest, RefusesWhatXlaFindsInvalid) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> invalid = XlaTestModules("invalid");
  std::vector<std::string> accepted;
  for (const std::string& path : invalid) {
    if (LoadAndVerify(path).ok()) accepted.push_back(path);
  }
  EXPECT_LE(accepted.size() * 20, invalid.size())
      << testing::PrintToString(accepted);
}

TEST(ConformanceTest, EveryFileReadsBackOrIsRefused) {
  SKIP_WITHOUT_CORPUS();
  for (const char* folder :
       {"xla-tests", "jax", "dumps", "models", "steps", "field", "hazards"}) {
    for (const std::string& path : CorpusFiles(folder, ".hlo")) {
      EXPECT_TRUE(TextPropertyViolation(*ReadFile(path)).empty()) << path;
    }
  }
}

TEST(ConformanceTest, WholeDumpsAreValid) {
  SKIP_WITHOUT_CORPUS();
  for (const std::string& path : CorpusFiles("dumps", ".hlo")) {
    EXPECT_EQ(LoadAndVerify(path).ok(), !absl::StrContains(path, "_cut."))
        << path;
  }
  EXPECT_OK(LoadAndVerify(CorpusPath("dumps/gpu_alpa_xmap_train.log")));
  for (const char* name : {"IrToHlo.17", "IrToHlo.175"}) {
    EXPECT_OK(
        LoadAndVerify(CorpusPath("dumps/torch_xla_scan_while.log"), name));
  }
}

TEST(ConformanceTest, CodeMotionSeedsAreValid) {
  SKIP_WITHOUT_CORPUS();
  const std::string source =
      *ReadFile(CorpusPath("../seeds/002_02fe311df6981f28.txt"));
  const std::vector<std::string> pieces = absl::StrSplit(source, "R\"(");
  ASSERT_EQ(pieces.size(), 31);
  for (size_t i = 1; i < pieces.size(); ++i) {
    const absl::StatusOr<Module> module =
        ParseModule(pieces[i].substr(0, pieces[i].find(")\";")));
    ASSERT_OK(module);
    EXPECT_OK(Verify(*module));
  }
}

}  // namespace
}  // namespace hoist
