#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/support/command.h"
#include "hoist/support/file.h"
#include "hoist/tests/util/test_util.h"
#include "hoist/tools/pack/buffer_table.h"

namespace hoist {
namespace {

constexpr absl::string_view kClean = "id,lower,upper,size\na,0,2,8\nb,1,3,4\n";

std::string Reprinted(absl::string_view text) {
  const auto table = ParseBufferTable(text, "t.csv");
  return table.ok() ? PrintBufferTable(*table, {0, 8})
                    : std::string(table.status().message());
}

TEST(BufferTableTest, ReadsFilesAsPeopleSaveThem) {
  for (const absl::string_view text :
       {"id,lower,upper,size\na,0,2,8\nb,1,3,4",
        "id,lower,upper,size\na,0,2e0,0.800E+01\nb,1,3,4",
        "\xEF\xBB\xBFid,lower,upper,size\r\na,0,2,8\r\n\r\nb,1,3,4\r\n,,,\r\n",
        "id,lower,upper,size\ra,0,2,8\rb,1,3,4\r",
        "sep=;\nMy \"plan\n\nSize; ID ;Lower;Upper;\n8,0;a;0;2;\n4;b;1;3\n",
        "id\tlower\tupper\tsize\toffset\na\t0\t2\t8.0\t5\n# it's "
        "\"b\nb\t1\t3\t4\t\n",
        "\"id\",\"lower\",\"upper\",\"size\"\n\"a\", "
        "\"0\",2,8\nb,1,3,\"4\"\n"}) {
    EXPECT_EQ(Reprinted(text),
              "id,lower,upper,size,offset\na,0,2,8,0\nb,1,3,4,8\n")
        << text;
  }
}

TEST(BufferTableTest, KeepsOtherColumnsAndQuotes) {
  EXPECT_EQ(
      Reprinted("note,id,lower,upper,size\n\"x,\"\"y\",a,0,2,8\n,b,1,3,4\n"),
      "id,lower,upper,size,offset,note\na,0,2,8,0,\"x,\"\"y\"\nb,1,3,4,8,\n");
}

TEST(BufferTableTest, SaysWhereAndWhatIsWrong) {
  const std::pair<absl::string_view, absl::string_view> rows[] = {
      {"c,0,1,1.000", "t.csv:4:7: error: size is '1.000'"},
      {"c,0,1,\"1,024\"", "t.csv:4:7: error: size is '1,024'"},
      {"c,0,1,1,024", "t.csv:4:9: error: this row has 5 cells"},
      {"c,0,1,99999999999999999999", "t.csv:4:7: error: size is"},
      {"c,0,1", "t.csv:4:5: error: size is ''"},
      {"c,0,1,1.23E+11", "t.csv:4:7: error: size is '1.23E+11'"},
      {"Total,1,5,12", "t.csv:4:1: error: this row is the sum"},
      {"c,0,1,-4", "t.csv:4:7: error: size is negative"},
      {"c,2,1,4", "t.csv:4:5: error: upper is less than lower"},
      {"a,0,1,4", "t.csv:4:1: error: id 'a' is on line 2 too"},
      {"\"c,0,1,4", "t.csv:4:1: error: this cell's quote"}};
  for (const auto& [row, message] : rows) {
    const std::string error = Reprinted(absl::StrCat(kClean, row));
    EXPECT_TRUE(absl::StartsWith(error, message)) << error;
  }
  EXPECT_TRUE(absl::StrContains(Reprinted(""), "expected a header"));
  EXPECT_TRUE(
      absl::StrContains(Reprinted("id,lower,size\n"), "no column 'upper'"));
}

TEST(HloPackTest, WritesOffsetsOrLeavesTheOutputAlone) {
  const auto folder = ScratchFolder::Create().value();
  const std::string path = folder->path() + "/t.csv";
  ASSERT_OK(WriteFile(path, kClean));
  const auto run = [&](absl::string_view flags) {
    return RunCommandOnFile(absl::StrCat("tools/hlo-pack {} -o {} ", flags),
                            path, 60)
        .value();
  };
  const CommandResult tight = run("--capacity=11");
  EXPECT_EQ(tight.exit_status, 1);
  EXPECT_TRUE(absl::StrContains(
      tight.errors, "cannot fit in 11 bytes: any packing needs at least 12"));
  EXPECT_EQ(run("--capacity=lots").exit_status, 2);
  EXPECT_EQ(ReadFile(path).value(), kClean);
  EXPECT_EQ(run("--capacity=12").exit_status, 0);
  EXPECT_EQ(ReadFile(path).value(),
            "id,lower,upper,size,offset\na,0,2,8,0\nb,1,3,4,8\n");
}

}  // namespace
}  // namespace hoist
