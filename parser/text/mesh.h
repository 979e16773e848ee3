// Internal: device meshes with named axes, as shardings and replica groups
// write them. The IR holds their text; these are its parts.

#ifndef HOIST_PARSER_TEXT_MESH_H_
#define HOIST_PARSER_TEXT_MESH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/sharding.h"

namespace hoist::text {

class Cursor;

// mesh['a'=2,'b'=4], device_ids=(...), or maximal_mesh[device_id=3], which has
// no axes and one device.
struct Mesh {
  struct Axis {
    std::string name;
    int64_t size = 1;
  };
  std::vector<Axis> axes;
  // Listed, or an iota; with neither, the devices are in order.
  std::vector<int64_t> devices;
  std::vector<int64_t> iota_dims;
  std::vector<int64_t> iota_permutation;
};

// 'a', or the part of it written 'a':(pre_size)size.
struct AxisRef {
  int64_t axis = 0;
  int64_t pre_size = 0;  // 0 for the whole axis.
  int64_t size = 0;
};

struct NamedSharding {
  struct Dimension {
    std::vector<AxisRef> axes;
    bool is_closed = true;  // An open one ends in "?".
  };
  Mesh mesh;
  std::vector<Dimension> dimensions;
  std::vector<AxisRef> replicated;
  std::vector<AxisRef> unreduced;
  std::vector<AxisRef> manual;
};

struct MeshGroups {
  Mesh mesh;
  std::vector<AxisRef> axes;
};

// From ShardingSpec::named and ReplicaGroups::mesh_text.
absl::StatusOr<NamedSharding> ParseNamedSharding(absl::string_view text);
absl::StatusOr<MeshGroups> ParseMeshGroups(absl::string_view text);

// Both check all that they are given.
absl::StatusOr<ShardingSpec> ToShardingSpec(const NamedSharding& sharding);
absl::StatusOr<ReplicaGroups> ToReplicaGroups(const MeshGroups& groups);

NamedSharding ReadNamedSharding(Cursor& in);
MeshGroups ReadMeshGroups(Cursor& in);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_MESH_H_
