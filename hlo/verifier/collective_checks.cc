// Whether a collective's groups and pairs suit its shapes and the module.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/checks.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

struct GroupCounts {
  int64_t ids = 0;   // 0 if all devices are one group.
  int64_t size = 0;  // Of the first group.
  bool uniform = true;
};

absl::StatusOr<GroupCounts> CountIota(const ReplicaGroups& groups) {
  Wide ids = 1;
  for (const int64_t size : groups.iota_dims) {
    ids = std::min<Wide>(ids * std::max<int64_t>(size, 0), kMaxDevices + 1);
  }
  HOIST_REQUIRE(ids > 0 && ids <= kMaxDevices && groups.group_size > 0 &&
                    ids == Wide{groups.group_count} * groups.group_size,
                "expected ", groups.group_count, " replica groups of ",
                groups.group_size, " ids, found ids in the form ",
                groups.iota_dims);
  return GroupCounts{static_cast<int64_t>(ids), groups.group_size};
}

// Those whom a broadcast leaves out get zeros.
absl::StatusOr<GroupCounts> CountListed(const IntLists& groups,
                                        bool may_leave_out) {
  GroupCounts counts;
  for (const std::vector<int64_t>& group : groups) {
    HOIST_REQUIRE(!group.empty(), "expected no empty replica group, found one");
    counts.size = static_cast<int64_t>(groups[0].size());
    counts.ids += static_cast<int64_t>(group.size());
    counts.uniform &= group.size() == counts.size;
  }
  if (may_leave_out) {
    for (const std::vector<int64_t>& group : groups) {
      counts.ids = std::max(counts.ids,
                            std::min(std::ranges::max(group), kMaxDevices) + 1);
    }
  }
  std::vector<uint8_t> seen(counts.ids);
  for (const std::vector<int64_t>& group : groups) {
    for (const int64_t id : group) {
      HOIST_REQUIRE(id >= 0 && id < counts.ids && seen[id]++ == 0,
                    "expected replica groups that name each id below ",
                    counts.ids, " once, found ", id, " in ", group);
    }
  }
  return counts;
}

// How many devices take part together. A count of 1 in the module may mean that
// the dump did not say, so it binds nothing.
absl::StatusOr<int64_t> Participants(Instr instr) {
  const Attributes& attributes = instr.attributes();
  const bool broadcasts = instr.is(Opcode::kCollectiveBroadcast);
  const ReplicaGroups groups = ReplicaGroupsOf(attributes);
  HOIST_ASSIGN_OR_RETURN(const GroupCounts counts,
                         groups.is_iota()
                             ? CountIota(groups)
                             : CountListed(groups.listed, broadcasts));
  const bool all_reduce =
      instr.is(Opcode::kAllReduce) || instr.is(Opcode::kAllReduceStart);
  HOIST_REQUIRE(counts.uniform || all_reduce || broadcasts,
                "expected replica groups of one size, found several sizes");

  const ModuleConfig& config = instr.module().config();
  const bool channel = attributes.has(Attr::kChannelId);
  int64_t devices = config.replica_count;
  int64_t partitions_each = 1;
  if (attributes.flag(Attr::kUseGlobalDeviceIds)) {
    HOIST_REQUIRE(channel && counts.ids > 0,
                  "expected a channel_id and replica groups with "
                  "use_global_device_ids, found no ",
                  channel ? "groups" : "channel_id");
    devices *= config.num_partitions;
  } else if (channel && (instr.is(Opcode::kAllToAll) ||
                         instr.is(Opcode::kRaggedAllToAll) ||
                         instr.is(Opcode::kCollectiveBroadcast))) {
    devices = config.num_partitions;
  } else if (channel) {
    partitions_each = config.num_partitions;
  }
  HOIST_REQUIRE(counts.ids == 0 || devices == 1 || counts.ids == devices ||
                    (broadcasts && counts.ids < devices),
                "expected replica groups that name ", devices,
                " ids, as the module has, found ", counts.ids);
  return (counts.ids == 0 ? devices : counts.size) * partitions_each;
}

absl::Status CheckShare(Instr instr, Shape part, Shape whole,
                        int64_t participants) {
  const int64_t along = instr.dimensions()[0];
  HOIST_REQUIRE(
      participants == 1 || part.dim(along) < 0 || whole.dim(along) < 0 ||
          Wide{part.dim(along)} * participants == whole.dim(along),
      "expected dimension ", along, " to change by a factor of ", participants,
      ", the size of a group, found ", part, " and ", whole);
  return absl::OkStatus();
}

// The in-place form may use a device once for each offset that it lists.
int64_t UsesAllowed(Instr instr, int side) {
  if (!instr.attributes().has(Attr::kPermuteSliceSizes)) return 1;
  Shape offsets = instr.operand(2 + side).shape();
  if (instr.operand(0).shape().is_tuple() && offsets.tuple_size() > 0)
    offsets = offsets.element(0);
  const bool several =
      offsets.tuple_size() > 0 && offsets.element(0).is_tuple();
  return several ? offsets.tuple_size() : 1;
}

absl::Status CheckPairs(Instr instr) {
  const Ints pairs = instr.attributes().ints(Attr::kSourceTargetPairs);
  const ModuleConfig& config = instr.module().config();
  const int64_t devices = instr.attributes().has(Attr::kChannelId)
                              ? config.num_partitions
                              : config.replica_count;
  const int64_t limit = devices == 1 ? kMaxDevices : devices;
  std::vector<int64_t> ids;
  for (const int side : {0, 1}) {
    const char* role = side == 0 ? "source" : "target";
    ids.clear();
    for (size_t i = side; i < pairs.size(); i += 2) {
      HOIST_REQUIRE(pairs[i] >= 0 && pairs[i] < limit, "expected each ", role,
                    " to be an id below ", limit, ", found ", pairs[i]);
      ids.push_back(pairs[i]);
    }
    std::sort(ids.begin(), ids.end());
    const int64_t allowed = UsesAllowed(instr, side);
    for (size_t i = allowed; i < ids.size(); ++i) {
      HOIST_REQUIRE(ids[i] != ids[i - allowed], "expected each ", role,
                    " in at most ", allowed, " of the pairs, found ", ids[i],
                    " in more");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCollective(Instr instr) {
  if (HasTrait(instr.opcode(), kEndsAsync)) return absl::OkStatus();
  if (instr.is(Opcode::kCollectivePermute) ||
      instr.is(Opcode::kCollectivePermuteStart)) {
    return CheckPairs(instr);
  }
  HOIST_ASSIGN_OR_RETURN(const int64_t participants, Participants(instr));
  const Shape operand = instr.operand(0).shape();
  const Shape result = instr.shape();
  switch (instr.opcode()) {
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
      return CheckShare(instr, operand,
                        GatheredShapes(instr.opcode(), result)[0],
                        participants);
    case Opcode::kReduceScatter:
      return CheckShare(instr, result.is_tuple() ? result.element(0) : result,
                        operand, participants);
    case Opcode::kAllToAll:
      HOIST_REQUIRE(
          !instr.dimensions().empty() || instr.operand_count() == participants,
          "expected an operand for each of the ", participants,
          " devices of a group, found ", instr.operand_count());
      return absl::OkStatus();
    default:
      return absl::OkStatus();
  }
}

}  // namespace hoist::internal
