#include "hoist/passes/partition/device_space.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/source_line.h"
#include "hoist/support/status_macros.h"

namespace hoist::partition {
namespace {

Axis MakeAxis(int64_t stride, int64_t size) {
  return {static_cast<int32_t>(stride), static_cast<int32_t>(size)};
}

// The digits whose values, counted up together, give these places in turn.
std::optional<AxisList> DigitsOfList(absl::Span<const int64_t> places) {
  const int64_t count = std::ssize(places);
  std::vector<Axis> minor_first;
  for (int64_t step = 1; step < count; step *= minor_first.back().size) {
    const int64_t stride = places[step];
    int64_t size = 2;
    while (size * step < count && places[size * step] == size * stride) ++size;
    if (stride < 1 || count % (stride * size) != 0 ||
        count % (step * size) != 0 ||
        Clashes(MakeAxis(stride, size), minor_first))
      return std::nullopt;
    minor_first.push_back(MakeAxis(stride, size));
  }
  AxisList digits;
  for (size_t i = minor_first.size(); i-- > 0;) Append(digits, minor_first[i]);
  for (int64_t i = 0; i < count; ++i) {
    if (PlaceWith(digits, i, 0) != places[i]) return std::nullopt;
  }
  return digits;
}

AxisList DigitsOfIota(const Mesh& mesh) {
  AxisList digits;
  if (mesh.iota_permutation.empty())
    Append(digits, MakeAxis(1, mesh.device_count()));
  for (const int64_t dim : mesh.iota_permutation) {
    const int64_t stride =
        DeviceCount(absl::MakeConstSpan(mesh.iota_dims).subspan(dim + 1));
    Append(digits, MakeAxis(stride, mesh.iota_dims[dim]));
  }
  return digits;
}

// Nothing if the extent begins or ends inside a digit that it does not divide.
std::optional<AxisList> PartOf(AxisSpan digits, Extent extent) {
  if (CountOf(Dividing(digits, extent.before)) != extent.before)
    return std::nullopt;
  AxisList part = Dividing(After(digits, extent.before), extent.size);
  if (CountOf(part) != extent.size) return std::nullopt;
  return part;
}

// Each distinct mesh, with the first instruction that names it.
class MeshCollector {
 public:
  absl::Status Visit(Instr instr) {
    if (instr.attributes().has(Attr::kUnknownSharding))
      return ErrorAt(instr, "cannot partition: its sharding cannot be read");
    if (instr.sharding()) HOIST_RETURN_IF_ERROR(Add(instr, instr.sharding()));
    if (!instr.is(Opcode::kCustomCall)) return absl::OkStatus();
    if (const std::optional<ManualBoundary> boundary =
            ManualBoundaryOf(instr)) {
      for (const Sharding sharding : boundary->shardings) {
        if (sharding) HOIST_RETURN_IF_ERROR(Add(instr, sharding));
      }
    }
    return absl::OkStatus();
  }

  std::vector<std::pair<const Mesh*, Instr>> meshes;  // Of several devices.
  std::vector<std::pair<int64_t, Instr>> lone_devices;

 private:
  absl::Status Add(Instr instr, Sharding sharding) {
    for (int64_t i = 0; i < sharding.leaf_count(); ++i) {
      const MeshSharding* on_mesh = sharding.leaf(i).on_mesh();
      if (on_mesh == nullptr || !seen_.insert(on_mesh->mesh).second) continue;
      const Mesh& mesh = *on_mesh->mesh;
      if (mesh.is_missing)
        return ErrorAt(
            instr,
            absl::StrCat(
                "cannot partition: the module does not declare the mesh @",
                mesh.name));
      if (mesh.device_count() > 1) meshes.emplace_back(&mesh, instr);
      if (mesh.is_one_device())
        lone_devices.emplace_back(mesh.devices[0], instr);
    }
    return absl::OkStatus();
  }

  absl::flat_hash_set<const Mesh*> seen_;
};

bool NamesEachDeviceOnce(std::vector<int64_t> devices) {
  std::ranges::sort(devices);
  for (size_t i = 0; i < devices.size(); ++i) {
    if (devices[i] != i) return false;
  }
  return true;
}

}  // namespace

absl::StatusOr<DeviceSpace> DeviceSpace::Of(const Module& module) {
  MeshCollector found;
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (!instr.removed()) HOIST_RETURN_IF_ERROR(found.Visit(instr));
  }
  DeviceSpace space;
  space.count_ = module.config().num_partitions;
  if (space.count_ <= 1 && !found.meshes.empty())
    space.count_ = found.meshes[0].first->device_count();
  for (const auto& [mesh, instr] : found.meshes) {
    if (mesh->device_count() != space.count_) {
      return ErrorAt(
          instr,
          absl::StrCat("cannot partition: its sharding is for ",
                       mesh->device_count(), " devices, but the module is for ",
                       space.count_));
    }
    if (!NamesEachDeviceOnce(mesh->devices)) {
      return ErrorAt(
          instr,
          absl::StrCat("cannot partition: its sharding does not name each of ",
                       space.count_, " devices once"));
    }
  }
  for (const auto& [device, instr] : found.lone_devices) {
    if (space.count_ > 1 && device >= space.count_) {
      return ErrorAt(
          instr,
          absl::StrCat("cannot partition: its sharding names device ", device,
                       ", but the module is for ", space.count_, " devices"));
    }
  }
  // A mesh that is laid over a torus lists its devices, and then all do alike.
  for (const auto& [mesh, instr] : found.meshes) {
    if (!mesh->devices.empty() && !space.FindDigits(*mesh)) {
      space.order_ = mesh->devices;
      break;
    }
  }
  return space;
}

std::optional<AxisList> DeviceSpace::FindDigits(const Mesh& mesh) const {
  std::optional<AxisList> digits;
  if (order_.empty() && mesh.devices.empty()) {
    digits = DigitsOfIota(mesh);
  } else {
    std::vector<int64_t> place_of(count_);
    for (int64_t place = 0; place < count_; ++place)
      place_of[DeviceAt(place)] = place;
    std::vector<int64_t> places = mesh.DevicesByPlace();
    for (int64_t& place : places) place = place_of[place];
    digits = DigitsOfList(places);
  }
  for (int64_t axis = 0; digits && axis < mesh.axes.size(); ++axis) {
    if (!PartOf(*digits, ExtentOf(mesh, {axis}))) return std::nullopt;
  }
  return digits;
}

const DeviceSpace::Digits& DeviceSpace::DigitsOf(const Mesh& mesh) const {
  const auto [entry, is_new] = digits_.try_emplace(&mesh);
  if (is_new && count_ > 1 && mesh.device_count() == count_) {
    const std::optional<AxisList> digits = FindDigits(mesh);
    entry->second = {digits.value_or(AxisList{MakeAxis(1, count_)}),
                     digits.has_value()};
    // A sub-axis must be a digit too, wherever it is cut.
    for (int64_t axis = 0; digits && axis < mesh.axes.size(); ++axis) {
      const AxisList part = *PartOf(*digits, ExtentOf(mesh, {axis}));
      if (!mesh.axes[axis].name.empty() && part.size() > 1 &&
          !std::has_single_bit(static_cast<uint64_t>(CountOf(part))))
        entry->second = {{MakeAxis(1, count_)}, false};
    }
  }
  return entry->second;
}

AxisList DeviceSpace::AxesOf(const Mesh& mesh,
                             absl::Span<const AxisRef> axes) const {
  AxisList all;
  for (const AxisRef& axis : axes)
    Append(
        all,
        PartOf(DigitsOf(mesh).axes, ExtentOf(mesh, axis)).value_or(AxisList()));
  return all;
}

Tiling DeviceSpace::TilingOf(Sharding sharding, Shape shape) const {
  Tiling tiling = Tiling::Whole(shape);
  if (!sharding || !shape.is_array()) return tiling;
  const MeshSharding* on_mesh = sharding.on_mesh();
  if (on_mesh == nullptr) {
    if (sharding.kind() == ShardingKind::kUnreduced)
      Append(tiling.unreduced, MakeAxis(1, count_));
    return tiling;
  }
  for (size_t dim = 0; on_mesh->dimensions.size() == tiling.dims.size() &&
                       dim < tiling.dims.size();
       ++dim)
    tiling.dims[dim] = AxesOf(*on_mesh->mesh, on_mesh->dimensions[dim].axes);
  for (const Axis axis : AxesOf(*on_mesh->mesh, on_mesh->unreduced))
    Insert(tiling.unreduced, axis);
  return tiling;
}

ShardingSpec DeviceSpace::Listing(AxisSpan axes, bool rest_first,
                                  int64_t replicas) const {
  std::vector<Axis> sorted(axes.begin(), axes.end());
  std::ranges::sort(sorted, std::ranges::greater(), &Axis::stride);
  ShardingSpec spec;
  std::vector<int64_t> own(axes.size());
  std::vector<int64_t> rest;
  int64_t end = count_ * replicas;
  const auto add_rest = [&](int64_t down_to) {
    if (end == down_to) return;
    rest.push_back(std::ssize(spec.iota_dims));
    spec.iota_dims.push_back(end / down_to);
  };
  for (const Axis axis : sorted) {
    add_rest(int64_t{axis.stride} * axis.size);
    own[absl::c_find(axes, axis) - axes.begin()] = std::ssize(spec.iota_dims);
    spec.iota_dims.push_back(axis.size);
    end = axis.stride;
  }
  add_rest(1);
  own.insert(rest_first ? own.begin() : own.end(), rest.begin(), rest.end());
  spec.iota_permutation = std::move(own);
  if (!order_.empty()) {
    spec.devices = TransposedIota(spec.iota_dims, spec.iota_permutation);
    for (int64_t& id : spec.devices) id += DeviceAt(id % count_) - id % count_;
  }
  if (!order_.empty() || std::ranges::is_sorted(spec.iota_permutation)) {
    spec.iota_dims.assign(order_.empty() ? 1 : 0, count_ * replicas);
    spec.iota_permutation.clear();
  }
  return spec;
}

Sharding DeviceSpace::TilesOf(const Tiling& tiling, AxisSpan manual) const {
  if (tiling.is_whole() && manual.empty()) return Sharding::Replicated();
  if (CountOf(manual) == count_)
    return Sharding::Of({.kind = ShardingKind::kManual});
  AxisList axes;
  std::vector<int64_t> counts;
  std::vector<ShardingKind> subgroups;
  const auto add = [&](AxisSpan more) {
    Append(axes, more);
    counts.push_back(CountOf(more));
  };
  for (const AxisList& dim : tiling.dims) add(dim);
  for (const auto& [group, kind] :
       {std::pair(manual, ShardingKind::kManual),
        std::pair(AxisSpan(tiling.unreduced), ShardingKind::kUnreduced)}) {
    if (group.empty()) continue;
    add(group);
    subgroups.push_back(kind);
  }
  ShardingSpec spec = Listing(axes, /*rest_first=*/false, 1);
  spec.kind = ShardingKind::kTiled;
  if (CountOf(axes) < count_) {
    counts.push_back(count_ / CountOf(axes));
    spec.replicate_on_last_tile_dim = subgroups.empty();
    if (!subgroups.empty()) subgroups.push_back(ShardingKind::kReplicated);
  }
  spec.tile_dims = std::move(counts);
  spec.last_tile_dims = std::move(subgroups);
  return Sharding::Of(std::move(spec));
}

std::optional<Axes> DeviceSpace::NamesOf(const Mesh& mesh,
                                         AxisSpan axes) const {
  Axes names;
  if (!axes.empty() && (mesh.device_count() != count_ || !Follows(mesh)))
    return std::nullopt;
  for (AxisList left(axes.begin(), axes.end()); !left.empty();) {
    // The longest part of a named axis that `left` starts with.
    AxisRef best = {.size = 1};
    for (int64_t axis = 0; axis < mesh.axes.size(); ++axis) {
      const AxisList digits = AxesOf(mesh, {AxisRef{axis}});
      const int64_t size = CountOf(digits);
      int64_t before = 1;
      for (const Axis digit : digits) {
        const int64_t end = int64_t{left[0].stride} * left[0].size;
        const int64_t digit_end = int64_t{digit.stride} * digit.size;
        if (digit_end % end == 0 && digit.size % (digit_end / end) == 0) {
          const int64_t skipped = before * (digit_end / end);
          const int64_t shared =
              CountOf(CommonStart(After(digits, skipped), left));
          if (shared > best.size)
            best = {axis, shared == size ? 0 : skipped, shared};
        }
        before *= digit.size;
      }
    }
    if (best.size == 1) return std::nullopt;
    left = After(left, best.size);
    if (best.pre_size == 0) best.size = 0;
    names.push_back(best);
  }
  return names;
}

ReplicaGroups DeviceSpace::GroupsAlong(AxisSpan axes, int64_t replicas) const {
  ShardingSpec spec = Listing(axes, /*rest_first=*/true, replicas);
  const int64_t size = CountOf(axes);
  if (order_.empty()) {
    return {.group_count = count_ * replicas / size,
            .group_size = size,
            .iota_dims = std::move(spec.iota_dims),
            .iota_permutation = std::move(spec.iota_permutation)};
  }
  ReplicaGroups groups;
  for (auto first = spec.devices.begin(); first != spec.devices.end();
       first += size)
    groups.listed.emplace_back(first, first + size);
  return groups;
}

}  // namespace hoist::partition
