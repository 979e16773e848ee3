// Tells UTF-8 from other bytes.

#ifndef HOIST_SUPPORT_UTF8_H_
#define HOIST_SUPPORT_UTF8_H_

#include <cstddef>

#include "absl/strings/string_view.h"

namespace hoist {

// The bytes of the character that `text` starts with; 0 if it is not UTF-8.
inline size_t Utf8CharacterSize(absl::string_view text) {
  const auto byte = [&](size_t i) {
    return i < text.size() ? static_cast<unsigned char>(text[i]) : 0xffU;
  };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t size = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // The second byte rules out overlong forms, surrogates and what is too large.
  const unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < low || byte(1) > high) return 0;
  for (size_t i = 2; i < size; ++i) {
    if ((byte(i) & 0xc0) != 0x80) return 0;
  }
  return size;
}

}  // namespace hoist

#endif  // HOIST_SUPPORT_UTF8_H_
