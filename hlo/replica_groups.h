// The replica_groups attribute. Its compact forms stay compact: a dump has
// thousands of collectives over thousands of devices.

#ifndef HOIST_HLO_REPLICA_GROUPS_H_
#define HOIST_HLO_REPLICA_GROUPS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/op_attributes.h"

namespace hoist {

struct ReplicaGroups {
  // {{0,1},{2,3}}. With no groups and no compact form, all devices are one.
  IntLists listed;

  // [group_count,group_size]<=[iota_dims]T(iota_permutation)
  int64_t group_count = 0;
  int64_t group_size = 0;
  std::vector<int64_t> iota_dims;
  std::vector<int64_t> iota_permutation;  // Empty for the identity.

  // The text of the form that names mesh axes. The fields above then hold the
  // groups that it stands for.
  std::string mesh_text;

  bool is_iota() const { return !iota_dims.empty(); }
  // The size of the first group; 0 if all devices are one group.
  int64_t GroupSize() const;
  IntLists Expand() const;
};
ReplicaGroups ReplicaGroupsOf(const Attributes& attributes);
void SetReplicaGroups(Attributes& attributes, const ReplicaGroups& groups);

// 0, 1, 2, ... reshaped to `dims`, transposed, and read in row-major order.
std::vector<int64_t> TransposedIota(absl::Span<const int64_t> dims,
                                    absl::Span<const int64_t> permutation);

}  // namespace hoist

#endif  // HOIST_HLO_REPLICA_GROUPS_H_
