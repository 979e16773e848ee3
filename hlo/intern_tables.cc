#include "hoist/hlo/intern_tables.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace hoist::internal {

InternTables::InternTables() {
  no_attributes_.mark_.owner = this;
  no_metadata_.mark.owner = this;
}

const Attributes* InternTables::Store(const Attributes& attributes) {
  if (attributes.empty()) return &no_attributes_;
  const size_t hash = attributes.Hash();
  const std::lock_guard lock(mutex_);
  if (const Attributes* known = attributes_.Find(
          hash, [&](const Attributes& other) { return other == attributes; })) {
    return known;
  }
  Attributes& stored = attributes_.Add(hash) = attributes;
  stored.mark_.owner = this;
  return &stored;
}

const Metadata* InternTables::Store(const Metadata& metadata) {
  if (metadata.empty()) return &no_metadata_;
  const size_t hash = absl::HashOf(metadata.fields, metadata.origin,
                                   metadata.statistics, metadata.proto_fields);
  const std::lock_guard lock(mutex_);
  const Metadata* known = metadata_.Find(hash, [&](const Metadata& other) {
    return other.fields == metadata.fields && other.origin == metadata.origin &&
           other.statistics == metadata.statistics &&
           other.proto_fields == metadata.proto_fields;
  });
  if (known != nullptr) return known;
  Metadata& stored = metadata_.Add(hash) = {
      Store(metadata.fields), Store(metadata.origin),
      Store(metadata.statistics), Store(metadata.proto_fields)};
  stored.mark.owner = this;
  return &stored;
}

absl::string_view InternTables::Store(absl::string_view text) {
  if (text.empty()) return {};
  if (text.size() > free_text_.size()) {
    const size_t size = std::max<size_t>(text.size(), 1 << 15);
    free_text_ = {
        text_chunks_.emplace_back(std::make_unique_for_overwrite<char[]>(size))
            .get(),
        size};
  }
  const absl::string_view stored(free_text_.data(),
                                 text.copy(free_text_.data(), text.size()));
  free_text_.remove_prefix(text.size());
  return stored;
}

}  // namespace hoist::internal
