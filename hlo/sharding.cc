#include "hoist/hlo/sharding.h"

#include <algorithm>
#include <mutex>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hoist/hlo/intern_set.h"
#include "hoist/hlo/layout.h"
#include "hoist/support/byte_size.h"

namespace hoist {

struct internal::ShardingNode {
  ShardingSpec spec;
  std::string text;
};

namespace {

absl::string_view WordFor(ShardingKind kind) {
  switch (kind) {
    case ShardingKind::kMaximal:
      return "maximal";
    case ShardingKind::kManual:
      return "manual";
    case ShardingKind::kUnknown:
      return "unknown";
    case ShardingKind::kUnreduced:
      return "unreduced";
    default:
      return "replicated";
  }
}

std::string TiledText(const ShardingSpec& spec) {
  std::string text =
      absl::StrCat("devices=[", absl::StrJoin(spec.tile_dims, ","), "]",
                   absl::StrJoin(spec.devices, ","));
  if (!spec.iota_dims.empty())
    absl::StrAppend(&text, "<=[", absl::StrJoin(spec.iota_dims, ","), "]");
  if (!spec.iota_permutation.empty())
    absl::StrAppend(&text, "T(", absl::StrJoin(spec.iota_permutation, ","),
                    ")");
  if (spec.replicate_on_last_tile_dim) text += " last_tile_dim_replicate";
  if (!spec.last_tile_dims.empty()) {
    absl::StrAppend(&text, " last_tile_dims={",
                    absl::StrJoin(spec.last_tile_dims, ", ",
                                  [](std::string* out, ShardingKind kind) {
                                    absl::StrAppend(out, WordFor(kind));
                                  }),
                    "}");
  }
  return text;
}

std::string TextOf(const ShardingSpec& spec) {
  std::string text = "{";
  if (spec.kind == ShardingKind::kTuple) {
    for (size_t i = 0; i < spec.leaves.size(); ++i) {
      if (i > 0) text += ", ";
      if (i > 0 && i % 5 == 0) absl::StrAppend(&text, "/*index=", i, "*/");
      absl::StrAppend(&text, spec.leaves[i].text());
    }
  } else if (spec.kind == ShardingKind::kTiled) {
    text += TiledText(spec);
  } else if (spec.kind == ShardingKind::kNamed) {
    text += spec.named;
  } else {
    absl::StrAppend(&text, WordFor(spec.kind));
    if (spec.kind == ShardingKind::kMaximal)
      absl::StrAppend(&text, " device=", absl::StrJoin(spec.devices, ","));
  }
  if (spec.group != ShardingSpec::Group::kNone) {
    absl::StrAppend(&text,
                    spec.group == ShardingSpec::Group::kShardAs
                        ? " shard_as "
                        : " shard_like ",
                    spec.group_id);
  }
  if (!spec.metadata.empty())
    absl::StrAppend(&text, " metadata=", spec.metadata);
  return text + "}";
}

bool IsIdentity(const std::vector<int64_t>& permutation) {
  for (size_t i = 0; i < permutation.size(); ++i) {
    if (permutation[i] != i) return false;
  }
  return true;
}

}  // namespace

Sharding Sharding::Of(ShardingSpec spec) {
  static std::mutex mutex;
  static auto* const nodes = new internal::InternSet<internal::ShardingNode>;
  if (IsIdentity(spec.iota_permutation)) spec.iota_permutation.clear();
  std::string text = TextOf(spec);
  const size_t hash = absl::HashOf(text);
  Sharding sharding;
  const std::lock_guard lock(mutex);
  sharding.node_ = nodes->Find(hash, [&](const internal::ShardingNode& node) {
    return node.text == text;
  });
  if (!sharding)
    sharding.node_ = &(nodes->Add(hash) = {std::move(spec), std::move(text)});
  return sharding;
}

Sharding Sharding::Replicated() {
  static const Sharding kReplicated = Of({});
  return kReplicated;
}

Sharding Sharding::Unknown() {
  static const Sharding kUnknown = Of({.kind = ShardingKind::kUnknown});
  return kUnknown;
}

Sharding Sharding::Tuple(absl::Span<const Sharding> leaves) {
  return Of(
      {.kind = ShardingKind::kTuple, .leaves = {leaves.begin(), leaves.end()}});
}

const ShardingSpec& Sharding::spec() const { return node_->spec; }
ShardingKind Sharding::kind() const { return node_->spec.kind; }
absl::string_view Sharding::text() const { return node_->text; }

Sharding Sharding::ElementOf(Shape tuple, int64_t i) const {
  if (node_ == nullptr || !tuple.is_tuple() || i < 0 || i >= tuple.tuple_size())
    return {};
  if (!is_tuple()) return *this;
  const Shape element = tuple.element(i);
  if (spec().leaves.size() != tuple.leaf_count() || element.leaf_count() == 0)
    return {};
  const auto leaves =
      absl::MakeConstSpan(spec().leaves)
          .subspan(tuple.first_leaf_of(i), element.leaf_count());
  return element.is_tuple() ? Tuple(leaves) : leaves.front();
}

Shape Sharding::ShardOf(Shape shape) const {
  if (shape.is_tuple()) {
    if (is_tuple() && spec().leaves.size() != shape.leaf_count()) return shape;
    std::vector<Shape> leaves = shape.Leaves();
    for (size_t i = 0; i < leaves.size(); ++i)
      leaves[i] = (is_tuple() ? spec().leaves[i] : *this).ShardOf(leaves[i]);
    return shape.WithLeaves(leaves);
  }
  if (!shape.is_array() || spec().tile_dims.empty() ||
      spec().TiledRank() != shape.rank())
    return shape;
  std::vector<int64_t> dims(shape.dims().begin(), shape.dims().end());
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] > 0 && spec().tile_dims[i] > 0)
      dims[i] = CeilDivide(dims[i], spec().tile_dims[i]);
  }
  return Shape::Array(shape.type(), dims, shape.dynamic_dims(),
                      shape.has_layout() ? &shape.layout() : nullptr);
}

int ShardingSpec::TiledRank() const {
  return static_cast<int>(tile_dims.size() - last_tile_dims.size()) -
         (replicate_on_last_tile_dim ? 1 : 0);
}

int64_t ShardingLeafCount(Shape shape) {
  return std::max<int64_t>(shape.leaf_count(), 1);
}

Sharding ShardingOfTuple(Shape tuple, absl::Span<const Sharding> elements) {
  const auto known =
      std::find_if(elements.begin(), elements.end(),
                   [](Sharding element) { return static_cast<bool>(element); });
  if (known == elements.end()) return {};
  if (tuple.leaf_count() == 0) return Sharding::Tuple({Sharding::Replicated()});
  std::vector<Sharding> leaves;
  leaves.reserve(tuple.leaf_count());
  for (int i = 0; i < tuple.tuple_size(); ++i) {
    const Sharding element = elements[i];
    const int64_t count = tuple.element(i).leaf_count();
    if (element && element.is_tuple() &&
        element.spec().leaves.size() == count) {
      leaves.insert(leaves.end(), element.spec().leaves.begin(),
                    element.spec().leaves.end());
    } else {
      leaves.insert(
          leaves.end(), count,
          element && !element.is_tuple() ? element : Sharding::Unknown());
    }
  }
  return Sharding::Tuple(leaves);
}

}  // namespace hoist
