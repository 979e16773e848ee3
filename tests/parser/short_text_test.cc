#include "hoist/parser/text/short_text.h"

#include <cstddef>
#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "hoist/parser/text/text_map.h"

namespace hoist::text {
namespace {

constexpr size_t kLongest = 70;

std::string Distinct(size_t size) {
  std::string text;
  while (text.size() < size) text += static_cast<char>('!' + text.size());
  return text;
}

TEST(ShortText, EveryByteCountsAtEveryLength) {
  for (size_t size = 0; size <= kLongest; ++size) {
    const std::string text = Distinct(size);
    EXPECT_TRUE(SameBytes(Distinct(size).data(), text)) << size;
    for (size_t at = 0; at < size; ++at) {
      std::string other = text;
      other[at] = ' ';
      EXPECT_FALSE(SameBytes(other.data(), text)) << at << " of " << size;
      EXPECT_NE(HashText(other), HashText(text)) << at << " of " << size;
    }
  }
}

TEST(ShortText, CopiesNoMoreAndNoLess) {
  for (size_t size = 0; size <= kLongest; ++size) {
    std::string copy(size + 2, ' ');
    CopyBytes(Distinct(size), &copy[1]);
    EXPECT_EQ(copy, absl::StrCat(" ", Distinct(size), " "));
  }
}

TEST(TextMap, KeepsTheFirstValueOfEachKeyAsItGrows) {
  constexpr int kCount = 10000;
  TextMap<int> map;
  for (int i = 0; i < 2 * kCount; ++i)
    map.InsertCopy(absl::StrCat("add.", i % kCount), i);
  for (int i = 0; i < kCount; ++i) {
    const int* found = map.Find(absl::StrCat("add.", i));
    ASSERT_NE(found, nullptr) << i;
    EXPECT_EQ(*found, i);
  }
  EXPECT_EQ(map.Find(absl::StrCat("add.", kCount)), nullptr);
  map.Clear();
  EXPECT_EQ(map.Find("add.0"), nullptr);
}

}  // namespace
}  // namespace hoist::text
