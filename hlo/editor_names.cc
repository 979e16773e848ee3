// How the editor stores names and makes fresh ones.

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>

#include "hoist/hlo/editor.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module_details.h"

namespace hoist {
namespace {

constexpr size_t kChunkBytes = size_t{1} << internal::kNameChunkBits;
constexpr size_t kMaxSuffixDigits = 18;
constexpr uint64_t kHugeSuffix = 1'000'000'000;

struct SplitName {
  absl::string_view stem;
  uint64_t suffix = 0;
};

// "add.12" is "add" and 12.
SplitName Split(absl::string_view name) {
  const char* const begin = name.data();
  const char* digits = begin + name.size();
  uint64_t suffix = 0;
  for (uint64_t scale = 1;
       digits > begin && digits[-1] >= '0' && digits[-1] <= '9'; scale *= 10) {
    suffix += scale * (*--digits - '0');
  }
  const size_t count = begin + name.size() - digits;
  if (count == 0 || count > kMaxSuffixDigits || digits - begin < 2 ||
      digits[-1] != '.')
    return {name};
  return {absl::string_view(begin, digits - begin - 1), suffix};
}

}  // namespace

uint32_t Editor::StoreName(absl::string_view name, bool exact) {
  Module::Details& details = *module_.details_;
  Module::Details::State& state = details.state;
  const SplitName split = Split(name);
  char ending[24];
  size_t ending_size = 0;
  if (!exact) {
    do {
      ++state.highest_suffix;
    } while (state.highest_suffix >= kHugeSuffix &&
             state.huge_suffixes.contains(state.highest_suffix));
    ending[0] = '.';
    ending_size =
        std::to_chars(ending + 1, ending + sizeof(ending), state.highest_suffix)
            .ptr -
        ending;
    name = split.stem.empty() ? "unnamed" : split.stem;
  } else if (split.suffix >= kHugeSuffix) {
    state.huge_suffixes.insert(split.suffix);
  } else if (split.suffix > state.highest_suffix) {
    state.highest_suffix = split.suffix;
  }
  if (name.size() + ending_size > kMaxNameLength)
    name = name.substr(0, kMaxNameLength - ending_size);

  const auto size = static_cast<uint16_t>(name.size() + ending_size);
  if (details.free_name_bytes < sizeof(size) + size) {
    state.name_chunks.push_back(
        std::make_shared_for_overwrite<char[]>(kChunkBytes));
    module_.name_chunks_.push_back(state.name_chunks.back().get());
    details.free_name_bytes = kChunkBytes;
  }
  const size_t offset = kChunkBytes - details.free_name_bytes;
  details.free_name_bytes -= sizeof(size) + size;
  char* const start = state.name_chunks.back().get() + offset;
  std::memcpy(start, &size, sizeof(size));
  std::copy_n(name.data(), name.size(), start + sizeof(size));
  if (!exact)
    std::memcpy(start + sizeof(size) + name.size(), ending, ending_size);
  return (state.name_chunks.size() - 1) << internal::kNameChunkBits | offset;
}

}  // namespace hoist
