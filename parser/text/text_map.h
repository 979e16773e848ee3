// Internal: a table keyed by pieces of text that outlive it. It serves the few
// names of a small computation as cheaply as the many of a large one, because
// clearing it also shrinks it.

#ifndef HOIST_PARSER_TEXT_TEXT_MAP_H_
#define HOIST_PARSER_TEXT_TEXT_MAP_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "hoist/parser/text/short_text.h"

namespace hoist::text {

template <typename Value>
class TextMap {
 public:
  TextMap() { Clear(); }

  // With room for so many keys.
  void Clear(size_t expected = 0) {
    slots_.assign(std::max(kFirstSize, std::bit_ceil(2 * expected + 1)),
                  Slot());
    entries_.clear();
    entries_.reserve(slots_.size() / 2);
    copies_.release();
  }

  // Null if it is absent.
  const Value* Find(absl::string_view key) const {
    const uint32_t number = slots_[Probe(key, HashText(key))].number;
    return number == 0 ? nullptr : &entries_[number - 1].value;
  }

  // The key's hash. A large table starts to fetch its place from memory.
  uint32_t Anticipate(absl::string_view key) const {
    const uint32_t hash = HashText(key);
    __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
    return hash;
  }

  // False, changing nothing, if it is there already.
  bool Insert(absl::string_view key, Value value) {
    return Insert(key, HashText(key), value);
  }
  bool Insert(absl::string_view key, uint32_t hash, Value value) {
    if (2 * entries_.size() >= slots_.size()) Grow();
    Slot& slot = slots_[Probe(key, hash)];
    if (slot.number != 0) return false;
    entries_.push_back({key.data(), static_cast<uint32_t>(key.size()), value});
    slot = {hash, static_cast<uint32_t>(entries_.size())};
    return true;
  }

  // For a key that will not outlive the table.
  void InsertCopy(absl::string_view key, Value value) {
    char* copy = static_cast<char*>(copies_.allocate(key.size(), 1));
    Insert({copy, key.copy(copy, key.size())}, value);
  }

 private:
  static constexpr size_t kFirstSize = 16;

  // Only these are reached at random, so they are small.
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = 0;  // Of its entry, from 1.
  };
  struct Entry {
    const char* data;
    uint32_t size;
    Value value;
  };

  size_t Probe(absl::string_view key, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
      const Slot slot = slots_[i];
      if (slot.number == 0) return i;
      if (slot.hash != hash) continue;
      const Entry& entry = entries_[slot.number - 1];
      if (entry.size == key.size() && SameBytes(entry.data, key)) return i;
    }
  }

  void Grow() {
    // While it is small, room costs less than growing again.
    constexpr size_t kSmall = 4096;
    std::vector<Slot> grown(slots_.size() * (slots_.size() < kSmall ? 4 : 2));
    const size_t mask = grown.size() - 1;
    for (const Slot slot : slots_) {
      if (slot.number == 0) continue;
      size_t i = slot.hash & mask;
      while (grown[i].number != 0) i = (i + 1) & mask;
      grown[i] = slot;
    }
    slots_ = std::move(grown);
    entries_.reserve(slots_.size() / 2);
  }

  std::vector<Slot> slots_;
  std::vector<Entry> entries_;
  std::pmr::monotonic_buffer_resource copies_{std::pmr::new_delete_resource()};
};

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_TEXT_MAP_H_
