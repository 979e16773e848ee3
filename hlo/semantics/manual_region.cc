#include "hoist/hlo/semantics/manual_region.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_text.h"

namespace hoist {
namespace {

std::optional<ManualBoundary> FromShardy(Instr marker, bool enters,
                                         absl::string_view axes_text) {
  const std::optional<std::vector<MeshSharding>> shardings =
      ReadShardyShardings(
          marker.attributes()
              .frontend(enters ? kInShardingsKey : kOutShardingsKey)
              .value_or(""),
          marker.module().config().meshes);
  if (!shardings || shardings->empty()) return std::nullopt;
  // A token may have a sharding on a mesh without axes.
  const Mesh* mesh =
      std::ranges::max(*shardings, {}, [](const MeshSharding& each) {
        return each.mesh->axes.size();
      }).mesh;
  std::optional<Axes> axes = ReadShardyManualAxes(axes_text, *mesh);
  if (!axes) return std::nullopt;
  ManualBoundary boundary = {enters, {mesh, *std::move(axes)}};
  for (const MeshSharding& each : *shardings)
    boundary.shardings.push_back(Sharding::ForShardy(each));
  return boundary;
}

// The two sides say it with their own shardings.
std::optional<ManualBoundary> FromGspmd(Instr marker, bool enters) {
  if (marker.operand_count() != 1) return std::nullopt;
  const Sharding outside = (enters ? marker.operand(0) : marker).sharding();
  const Sharding inside =
      (enters ? marker : marker.operand(0)).sharding().leaf(0);
  if (!outside) return std::nullopt;
  ManualBoundary boundary = {enters};
  if (inside && inside.on_mesh() != nullptr)
    boundary.manual = {inside.on_mesh()->mesh, inside.on_mesh()->manual};
  for (int64_t i = 0; i < marker.shape().leaf_count(); ++i)
    boundary.shardings.push_back(outside.leaf(i));
  return boundary;
}

bool OnlyRelays(Instr instr) {
  return instr.is(Opcode::kGetTupleElement) ||
         CustomCallOf(instr) == CustomCall::kShardingConstraint;
}

// One of the markers around a region's call.
Instr MarkerOf(Instr call) {
  // All but tokens pass through markers, so a few tell, and each reader of a
  // wide call may ask.
  constexpr int kMostLookedAt = 64;
  for (int i = 0; i < std::min(call.operand_count(), kMostLookedAt); ++i) {
    Instr source = call.operand(i);
    if (source.is(Opcode::kGetTupleElement)) source = source.operand(0);
    if (CustomCallOf(source) == CustomCall::kEnterManual) return source;
  }
  // Through a reader and a constraint, at most.
  constexpr int kMostRelays = 2;
  for (Instr user : call.latest_users(kMostLookedAt)) {
    for (int hop = 0; hop < kMostRelays && OnlyRelays(user) && user.sole_user();
         ++hop)
      user = user.sole_user();
    if (CustomCallOf(user) == CustomCall::kLeaveManual) return user;
  }
  return {};
}

// The automatic devices inside a boundary that has `outside` of them around it.
int64_t Within(Instr marker, int64_t outside) {
  const std::optional<ManualBoundary> boundary =
      marker ? ManualBoundaryOf(marker) : std::nullopt;
  if (!boundary) return kMaxDevices;
  const ManualAxes& manual = boundary->manual;
  // Shardy names only the axes that a region adds, and GSPMD all that are
  // manual.
  return outside > 0 && manual.mesh != nullptr && !marker.sharding().in_hlo()
             ? std::max<int64_t>(1, outside / SizeOf(*manual.mesh, manual.axes))
             : manual.automatic_devices();
}

}  // namespace

std::optional<ManualBoundary> ManualBoundaryOf(Instr instr) {
  const CustomCall kind = CustomCallOf(instr);
  const bool enters = kind == CustomCall::kEnterManual;
  if (!enters && kind != CustomCall::kLeaveManual) return std::nullopt;
  const std::optional<absl::string_view> axes =
      instr.attributes().frontend(kManualAxesKey);
  return axes ? FromShardy(instr, enters, *axes) : FromGspmd(instr, enters);
}

bool OpensRegionInPlace(Instr instr) {
  if (CustomCallOf(instr) != CustomCall::kEnterManual) return false;
  for (const Instr user : instr.users()) {
    if (!user.is(Opcode::kCall) && !user.is(Opcode::kGetTupleElement))
      return true;
  }
  return false;
}

bool IsManualRegion(Instr call) {
  // One that takes and gives nothing has no boundaries; Shardy then goes by
  // name.
  return call.is(Opcode::kCall) &&
         (MarkerOf(call) || absl::StrContains(call.callee().name(),
                                              "xla.sdy.manual_computation"));
}

ManualContext::Extent ManualContext::Of(Computation computation) {
  const int64_t automatic = AutomaticDevices(computation);
  return automatic == 0   ? kOutside
         : automatic == 1 ? kFullyManual
                          : kPartlyManual;
}

int64_t ManualContext::AutomaticDevices(Computation computation) {
  if (automatic_[computation] != kNotKnown) return automatic_[computation];
  int64_t automatic = 0;
  for (const Instr caller : computation.callers()) {
    const int64_t outside = AutomaticDevices(caller.parent());
    automatic = std::max(automatic, IsManualRegion(caller)
                                        ? Within(MarkerOf(caller), outside)
                                        : outside);
  }
  for (const Instr instr : computation.instructions()) {
    if (OpensRegionInPlace(instr))
      automatic = std::max(automatic, Within(instr, 0));
  }
  return automatic_[computation] = automatic;
}

}  // namespace hoist
