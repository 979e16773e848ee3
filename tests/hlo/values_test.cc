#include <cmath>
#include <cstdint>
#include <limits>

#include "gtest/gtest.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/sharding.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/json_writer.h"
#include "hoist/support/utf8.h"

namespace hoist {
namespace {

using enum ElementType;

Shape ShapeOf(absl::string_view text) { return ParseShape(text).value(); }

TEST(Shape, IsTheSameObjectWhenEqual) {
  EXPECT_EQ(Shape::Array(kF32, {2, 3}), ShapeOf("f32[2,3]{1,0}"));
  EXPECT_NE(ShapeOf("(f32[2,3]{1,0})"), ShapeOf("(f32[2,3]{0,1})"));
  EXPECT_TRUE(SameIgnoringLayout(ShapeOf("(f32[2,3]{1,0}, s32[])"),
                                 ShapeOf("(f32[2,3]{0,1}, s32[]{:T(128)})")));
}

TEST(Shape, SizesSaturateInsteadOfWrapping) {
  EXPECT_EQ(
      Shape::Array(kF32, {int64_t{1} << 40, int64_t{1} << 40}).byte_size(),
      std::numeric_limits<int64_t>::max());
}

TEST(Layout, PadsToWholeTiles) {
  EXPECT_EQ(PaddedByteSize(ShapeOf("f32[1024,3]{1,0:T(8,128)}")), 512 << 10);
  EXPECT_EQ(PaddedByteSize(ShapeOf("f32[1024,3]{0,1:T(4,128)}")), 16 << 10);
  EXPECT_EQ(PaddedByteSize(ShapeOf("bf16[]{:T(256)}")), 512);
  EXPECT_EQ(PaddedByteSize(ShapeOf("s4[8,128]{1,0:T(8,128)(8,1)E(4)}")), 512);
}

TEST(Sharding, SplitsAndJoinsTuplesLeafByLeaf) {
  const Shape tuple = ShapeOf("(f32[8], (), (s32[], f32[4]))");
  const Sharding tiled = ParseSharding("{devices=[2]<=[2]}").value();
  const Sharding joined =
      ShardingOfTuple(tuple, {tiled, {}, Sharding::Replicated()});
  EXPECT_EQ(joined.text(), "{{devices=[2]<=[2]}, {replicated}, {replicated}}");
  EXPECT_EQ(joined.ElementOf(tuple, 0), tiled);
  EXPECT_EQ(joined.ShardOf(tuple), ShapeOf("(f32[4], (), (s32[], f32[4]))"));
}

TEST(Floats, EveryNarrowValueSurvivesEncodingAndText) {
  for (int id = 0; id < kElementTypeLimit; ++id) {
    const auto type = static_cast<ElementType>(id);
    if (!IsFloat(type) || BitWidth(type) > 16) continue;
    for (uint64_t bits = 0;
         bits<uint64_t{1} << BitWidth(type); bits += BitWidth(type)> 8 ? 7
                                                                       : 1) {
      const double value = DecodeFloat(type, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(EncodeFloat(type, value), bits) << ElementTypeName(type);
      const Literal literal = Literal::FromDouble(type, value);
      ASSERT_TRUE(ParseLiteral(literal.ToString()).value() == literal)
          << literal.ToString();
    }
  }
}

TEST(Floats, RoundToEvenAndOverflowByFormat) {
  EXPECT_EQ(Literal::FromDouble(kBF16, 257).GetDouble(0), 256);
  EXPECT_EQ(Literal::FromDouble(kBF16, 259).GetDouble(0), 260);
  EXPECT_TRUE(std::isinf(Literal::FromDouble(kF16, 65520).GetDouble(0)));
  EXPECT_TRUE(std::isnan(Literal::FromDouble(kF8E4M3FN, 500).GetDouble(0)));
  EXPECT_EQ(Literal::FromDouble(kF4E2M1FN, 500).GetDouble(0), 6);
  EXPECT_EQ(Literal::FromDouble(kS4, 500).GetInt(0), 7);
}

TEST(Literal, CopiesDoNotSeeEachOthersWrites) {
  const Literal original = ParseLiteral("s32[2] {1, 2}").value();
  Literal copy = original;
  copy.SetInt(0, 9);
  EXPECT_EQ(original.ToString(), "s32[2] {1, 2}");
  EXPECT_EQ(copy.ToString(), "s32[2] {9, 2}");
}

TEST(ByteSize, ReadsWhatPeopleType) {
  EXPECT_EQ(ParseByteSize("16GiB").value(), int64_t{16} << 30);
  EXPECT_EQ(ParseByteSize(" 1.5 gb ").value(), 1'500'000'000);
  EXPECT_EQ(ParseByteSize("4k").value(), 4096);
  for (const char* wrong : {"", "GiB", "-1", "16 gigs", "1e30"})
    EXPECT_FALSE(ParseByteSize(wrong).ok()) << wrong;
}

TEST(JsonWriter, EscapesMarkupAndStrayBytes) {
  EXPECT_EQ(JsonWriter()
                .BeginArray()
                .String("</é>\xff\"")
                .Double(0.5)
                .EndArray()
                .Take(),
            "[\"\\u003c/é\\u003e\ufffd\\\"\",0.5]");
  // Half of a surrogate pair, and a longer spelling than is needed.
  EXPECT_EQ(ToValidUtf8("\xed\xa0\x80 \xc0\x80", "?"), "??? ??");
  // Long runs of either kind take linear time.
  constexpr int kCount = 300000;
  std::string letters;
  std::string halves;
  for (int i = 0; i < kCount; ++i) {
    letters += "a\xc3\xa9";
    halves += "\xed\xa0\x80";
  }
  EXPECT_TRUE(ToValidUtf8(letters + halves, "?") ==
              letters + std::string(halves.size(), '?'));
}

}  // namespace
}  // namespace hoist
