#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/parser/proto/proto_io.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/file.h"
#include "hoist/tests/fuzz/proto_property.h"
#include "hoist/tests/random/random_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using ::testing::HasSubstr;

constexpr absl::string_view kModule = R"(name: "m" entry_computation_id: 7
computations { name: "e" id: 7 root_id: 30064771073
  instructions { name: "c" opcode: "constant" id: 30064771072
    shape { element_type: S32 dimensions: [2, 2] }
    literal { s32s: [1, 3, 2, 4] shape {
      element_type: S32 dimensions: [2, 2] layout { minor_to_major: [0, 1] } } } }
  instructions { name: "n" opcode: "negate" id: 30064771073 operand_ids: 0
    shape { element_type: S32 dimensions: [2, 2] }
    backend_config_payload { id: 0 } } }
payloads: "{}")";

absl::StatusOr<ProtoContents> ReadText(absl::string_view text) {
  return ReadProto(text, {.encoding = ProtoEncoding::kText});
}

std::string Replaced(absl::string_view text, absl::string_view from,
                     absl::string_view to) {
  return std::string(text).replace(text.find(from), from.size(), to.data(),
                                   to.size());
}

TEST(ProtoTest, ReadsWideIdsPayloadsAndLaidOutLiterals) {
  const std::string text = PrintModule(ReadText(kModule).value().module);
  EXPECT_THAT(text, HasSubstr("constant({ { 1, 2 }, { 3, 4 } })"));
  EXPECT_THAT(text, HasSubstr("backend_config={}"));
}

TEST(ProtoTest, ReadsASnapshotWithItsAssignment) {
  const ProtoContents read =
      ReadText(absl::StrCat("hlo { hlo_module {", kModule, R"(}
    buffer_assignment { logical_buffers { defined_at { instruction_id: 30064771073 } } } }
    result { shape { element_type: S4 } s4s: "\017" })"))
          .value();
  EXPECT_EQ(read.result.ToString(), "s4[] -1");
  const std::string written =
      WriteProto(read.module,
                 {.encoding = ProtoEncoding::kText,
                  .hlo_proto = true,
                  .buffer_assignment = read.buffer_assignment.value()})
          .value();
  EXPECT_THAT(written, HasSubstr("instruction_id: 1\n"));
  EXPECT_EQ(ReadText(written).value().buffer_assignment,
            read.buffer_assignment);
}

TEST(ProtoTest, ACustomCallMayLeaveDimensionsUnlabelled) {
  const Module module = VerifiedModule(R"(ENTRY e {
    c = f32[] custom-call(), custom_call_target="t", dim_labels=bf0?_io?0->bf?0 })");
  EXPECT_THAT(PrintModule(ReadProto(WriteProto(module).value()).value().module),
              HasSubstr("dim_labels=bf0_io?0->bf?0"));
}

TEST(ProtoTest, ADomainsSidesHaveEachOthersNamesOnTheWire) {
  const Module module = VerifiedModule(R"(ENTRY e { p = f32[] parameter(0)
    d = f32[] domain(p), domain={kind="sharding", entry={manual}, exit={replicated}} })");
  const std::string text =
      WriteProto(module, {.encoding = ProtoEncoding::kText}).value();
  EXPECT_THAT(
      text, testing::ContainsRegex("domain_exit_sharding \\{\\s+type: MANUAL"));
  EXPECT_EQ(PrintInstruction(ReadText(text).value().module.entry().root()),
            PrintInstruction(module.entry().root()));
}

TEST(ProtoTest, RefusesDamageWithTheReason) {
  const std::array<const char*, 3> cases[] = {
      {"operand_ids: 0", "operand_ids: 5", "e: n: no earlier instruction"},
      {"[1, 3, 2, 4]", "[1]", "expected 4 values"},
      {"[0, 1]", "[0, 0]", "found 0 again"},
      {"{ id: 0 }", "{ id: 1 }", "found id 1"},
      {"entry_computation_id: 7", "", "the entry's id"},
      {"root_id", "root", ":2:"},
  };
  for (const auto& [from, to, expected] : cases) {
    EXPECT_THAT(ReadText(Replaced(kModule, from, to)).status().ToString(),
                HasSubstr(expected));
  }
}

TEST(ProtoTest, UnknownFieldsSurviveAndPin) {
  // Field 200, of the same length as the backend_config that it replaces.
  const std::string unknown = "\xc2\x0c\x02{}";
  const std::string known =
      WriteProto(ReadText(kModule).value().module).value();
  const std::string of_module = "\xc8\x0c\x01";
  std::vector<std::string> warnings;
  const Module module =
      ReadProto(Replaced(known, "\xda\x02\x02{}", unknown) + of_module,
                {.warnings = &warnings})
          .value()
          .module;
  EXPECT_TRUE(module.entry().root().pinned());
  EXPECT_EQ(warnings.size(), 2);
  EXPECT_THAT(WriteProto(module).value(), HasSubstr(unknown));
  EXPECT_THAT(WriteProto(module).value(), HasSubstr(of_module));
  EXPECT_FALSE(CheckPrintable(module).ok());
  EXPECT_FALSE(WriteProto(module, {.encoding = ProtoEncoding::kText}).ok());
}

TEST(ProtoTest, UnknownFieldsInsideWhatIsKeptWholeSurviveOnce) {
  const std::string known =
      WriteProto(ReadText(kModule).value().module).value();
  const std::string field_200 = "\xc8\x0c\x01";
  // The tags of device_assignment and spmd_output_sharding.
  for (const std::string outer : {"\x7a\x03", "\x62\x03"}) {
    const std::string written =
        WriteProto(ReadProto(known + outer + field_200).value().module).value();
    EXPECT_THAT(written, HasSubstr(outer + field_200));
  }
}

TEST(ProtoTest, RefusesToWriteWhatItWouldLose) {
  const auto refusal = [](absl::string_view line) {
    return WriteProto(VerifiedModule(absl::StrCat("ENTRY e {", line, "}")))
        .status()
        .ToString();
  };
  EXPECT_THAT(refusal("c = f32[99] constant({...})"),
              HasSubstr("--xla_dump_large_constants"));
  EXPECT_THAT(refusal("c = f32[] constant(1), novelty=2"),
              HasSubstr("write text instead"));
}

TEST(ProtoTest, ModulesReadBackWholeOrDamaged) {
  std::vector<std::string> protos;
  for (const char* name : {"attributes", "devices"}) {
    const std::string text =
        ReadFile(absl::StrCat("tests/fuzz/seeds/", name, ".hlo")).value();
    // A seed may hold what only text can.
    if (auto bytes = WriteProto(ParseModule(text).value()); bytes.ok())
      protos.push_back(*bytes);
  }
  for (int seed = 0; seed < 20; ++seed)
    protos.push_back(WriteProto(RandomModule(seed)).value());
  for (const std::string& bytes : protos) {
    ASSERT_OK(ReadProto(bytes));
    ASSERT_EQ(ProtoPropertyViolation(bytes), "");
  }
  std::mt19937_64 random(1);
  for (int64_t i = 0; i < CaseCount(500); ++i) {
    std::string bytes = protos[i % protos.size()];
    bytes[random() % bytes.size()] = static_cast<char>(random() % 40);
    ASSERT_EQ(ProtoPropertyViolation(bytes), "") << i;
  }
}

TEST(ProtoSignatureTest, IsTheSameWhetherGivenOrLeftOut) {
  const std::string first =
      WriteProto(VerifiedModule("ENTRY e {\n ROOT x = f32[2] parameter(0)\n}"))
          .value();
  Module module = ReadProto(first).value().module;
  const std::string given = WriteProto(module).value();
  module.mutable_config().entry_parameter_shapes.clear();
  module.mutable_config().entry_result_shape = {};
  EXPECT_EQ(WriteProto(module).value(), given);
}

}  // namespace
}  // namespace hoist
