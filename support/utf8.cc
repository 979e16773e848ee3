#include "hoist/support/utf8.h"

#include <algorithm>
#include <cstddef>
#include <cwchar>
#include <locale>
#include <string>

#include "absl/strings/string_view.h"

namespace hoist {
namespace {

// libstdc++ 12 takes surrogates for characters.
size_t BytesBeforeSurrogate(absl::string_view text) {
  for (size_t at = text.find('\xED'); at != text.npos;
       at = text.find('\xED', at + 1)) {
    if (static_cast<unsigned char>(text[at + 1]) >= 0xA0) return at;
  }
  return text.size();
}

}  // namespace

std::string ToValidUtf8(absl::string_view bytes,
                        absl::string_view replacement) {
  using Utf8 = std::codecvt<char32_t, char, std::mbstate_t>;
  static const Utf8& utf8 = std::use_facet<Utf8>(std::locale::classic());
  // What follows a surrogate is scanned again, so a scan must be short.
  constexpr size_t kCharactersAtOnce = 64;
  std::string text;
  while (!bytes.empty()) {
    std::mbstate_t state{};
    size_t good = utf8.length(state, bytes.data(), bytes.data() + bytes.size(),
                              kCharactersAtOnce);
    good = BytesBeforeSurrogate(bytes.substr(0, good));
    const absl::string_view piece =
        good > 0 ? bytes.substr(0, good) : replacement;
    text.append(piece.data(), piece.size());
    bytes.remove_prefix(std::max<size_t>(good, 1));
  }
  return text;
}

}  // namespace hoist
