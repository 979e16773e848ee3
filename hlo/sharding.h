// How a value is spread over devices. Like Shape, a Sharding is a pointer to an
// immutable node interned for the whole process.

#ifndef HOIST_HLO_SHARDING_H_
#define HOIST_HLO_SHARDING_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/shape.h"

namespace hoist {

struct ShardingSpec;
namespace internal {
struct ShardingNode;
}  // namespace internal

enum class ShardingKind : uint8_t {
  kReplicated,
  kMaximal,
  kTuple,
  kTiled,
  kManual,
  kUnknown,  // Left for propagation to decide.
  kUnreduced,
  kNamed,  // Over a mesh with named axes.
};

class Sharding {
 public:
  // No sharding: only operator bool, == and ElementOf may be used.
  Sharding() = default;

  static Sharding Of(ShardingSpec spec);
  static Sharding Replicated();
  static Sharding Unknown();
  // One sharding for each leaf, however the tuples nest. As in XLA, a tuple
  // with no leaves at all still lists one.
  static Sharding Tuple(absl::Span<const Sharding> leaves);

  explicit operator bool() const { return node_ != nullptr; }
  friend bool operator==(Sharding a, Sharding b) { return a.node_ == b.node_; }
  template <typename H>
  friend H AbslHashValue(H state, Sharding sharding) {
    return H::combine(std::move(state), sharding.node_);
  }
  uintptr_t identity() const { return reinterpret_cast<uintptr_t>(node_); }

  const ShardingSpec& spec() const;
  ShardingKind kind() const;
  bool is_tuple() const { return kind() == ShardingKind::kTuple; }

  // The part that belongs to element `i` of a value of shape `tuple`. A single
  // sharding stands for all leaves. None if there is none or it does not fit.
  Sharding ElementOf(Shape tuple, int64_t i) const;
  // What one device holds of a value of this shape.
  Shape ShardOf(Shape shape) const;

  // As XLA prints it, braces included.
  absl::string_view text() const;

 private:
  const internal::ShardingNode* node_ = nullptr;
};

struct ShardingSpec {
  enum class Group : uint8_t { kNone, kShardAs, kShardLike };

  ShardingKind kind = ShardingKind::kReplicated;
  // Tiled: tiles along each array dimension, then the subgroup dimensions.
  // Named: tiles along each array dimension, as the mesh implies.
  std::vector<int64_t> tile_dims;
  // Listed one by one (maximal has one), or else as <=[dims]T(permutation).
  std::vector<int64_t> devices;
  std::vector<int64_t> iota_dims;
  std::vector<int64_t> iota_permutation;  // Empty for the identity.
  bool replicate_on_last_tile_dim = false;
  std::vector<ShardingKind> last_tile_dims;
  Group group = Group::kNone;
  int64_t group_id = 0;
  std::string named;     // Named: the text between the braces.
  std::string metadata;  // The text after "metadata=", braces included.
  std::vector<Sharding> leaves;

  // How many of tile_dims belong to the array.
  int TiledRank() const;
};

// How many leaves a tuple sharding of this shape lists.
int64_t ShardingLeafCount(Shape shape);

// The sharding of a tuple whose elements have these shardings. Elements without
// one become {unknown}; if none has one, neither has the tuple.
Sharding ShardingOfTuple(Shape tuple, absl::Span<const Sharding> elements);

}  // namespace hoist

#endif  // HOIST_HLO_SHARDING_H_
