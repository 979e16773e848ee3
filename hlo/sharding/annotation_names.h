// The custom calls and frontend attributes by which HLO spells constraints,
// manual regions and what else Shardy has ops for.

#ifndef HOIST_HLO_SHARDING_ANNOTATION_NAMES_H_
#define HOIST_HLO_SHARDING_ANNOTATION_NAMES_H_

#include "absl/strings/string_view.h"

namespace hoist {

inline constexpr absl::string_view kConstraintTarget = "Sharding";
inline constexpr absl::string_view kResultTarget = "xla.sdy.FuncResultSharding";
inline constexpr absl::string_view kGroupTarget = "xla.sdy.ShardingGroup";
inline constexpr absl::string_view kBarrierTarget =
    "xla.sdy.PropagationBarrier";
inline constexpr absl::string_view kGroupKey = "xla.sdy.sharding_group_id";
inline constexpr absl::string_view kDirectionKey = "xla.sdy.allowed_direction";
inline constexpr absl::string_view kLayoutConstraintTarget = "LayoutConstraint";

inline constexpr absl::string_view kEnterTarget = "xla.sdy.GlobalToLocalShape";
inline constexpr absl::string_view kLeaveTarget = "xla.sdy.LocalToGlobalShape";
inline constexpr absl::string_view kManualBodyName =
    "xla.sdy.manual_computation_body";
inline constexpr absl::string_view kInShardingsKey = "xla.sdy.in_shardings";
inline constexpr absl::string_view kOutShardingsKey = "xla.sdy.out_shardings";
inline constexpr absl::string_view kManualAxesKey = "xla.sdy.manual_axes";

inline constexpr absl::string_view kGspmdEnterTarget = "SPMDFullToShardShape";
inline constexpr absl::string_view kGspmdLeaveTarget = "SPMDShardToFullShape";

}  // namespace hoist

#endif  // HOIST_HLO_SHARDING_ANNOTATION_NAMES_H_
