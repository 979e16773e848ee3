// Internal: hashes, compares and copies pieces of text. Most are a few words
// long, and a call into the C library costs more than they do.

#ifndef HOIST_PARSER_TEXT_SHORT_TEXT_H_
#define HOIST_PARSER_TEXT_SHORT_TEXT_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/strings/string_view.h"

namespace hoist::text {

template <typename Word>
Word WordAt(const char* bytes) {
  Word word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

// With their number, two words that tell any texts of up to 16 bytes apart. Of
// a longer text, they are its last 16.
inline std::pair<uint64_t, uint64_t> LastWords(const char* bytes, size_t size) {
  const char* end = bytes + size;
  if (size >= 8) {
    return {WordAt<uint64_t>(end - std::min<size_t>(size, 16)),
            WordAt<uint64_t>(end - 8)};
  }
  if (size >= 4) return {WordAt<uint32_t>(bytes), WordAt<uint32_t>(end - 4)};
  if (size >= 2) return {WordAt<uint16_t>(bytes), WordAt<uint16_t>(end - 2)};
  return {size == 0 ? 0 : WordAt<uint8_t>(bytes), 0};
}

inline uint32_t HashText(absl::string_view text) {
  uint64_t state = text.size();
  const auto mix = [&](uint64_t first, uint64_t second) {
    const __uint128_t product =
        static_cast<__uint128_t>(first ^ 0x9e3779b97f4a7c15) *
        (second ^ 0xd6e8feb86659fd93);
    state = std::rotl(state, 23) + static_cast<uint64_t>(product) +
            static_cast<uint64_t>(product >> 64);
  };
  for (size_t at = 0; at + 16 < text.size(); at += 16)
    mix(WordAt<uint64_t>(&text[at]), WordAt<uint64_t>(&text[at + 8]));
  const auto [first, second] = LastWords(text.data(), text.size());
  mix(first, second);
  return state ^ state >> 32;
}

inline bool SameBytes(const char* bytes, absl::string_view text) {
  if (text.size() > 32)
    return std::memcmp(bytes, text.data(), text.size()) == 0;
  return LastWords(bytes, text.size()) == LastWords(text.data(), text.size()) &&
         (text.size() <= 16 || std::memcmp(bytes, text.data(), 16) == 0);
}

[[gnu::always_inline]] inline void CopyBytes(absl::string_view text, char* to) {
  const char* from = text.data();
  const size_t size = text.size();
  const auto copy_ends = [&](size_t each) {
    std::memcpy(to, from, each);
    std::memcpy(to + size - each, from + size - each, each);
  };
  if (size == 0) return;
  if (__builtin_constant_p(size) || size > 32) {
    std::memcpy(to, from, size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size >= 2) {
    copy_ends(2);
  } else {
    *to = *from;
  }
}

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_SHORT_TEXT_H_
