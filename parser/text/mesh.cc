#include "hoist/parser/text/mesh.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/sharding.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/shape_reader.h"
#include "hoist/parser/text/sharding_reader.h"
#include "hoist/support/status_macros.h"

namespace hoist::text {
namespace {

using Axes = std::vector<AxisRef>;

std::string ReadAxisName(Cursor& in) {
  if (in.Peek() == '"') return in.String();
  if (!in.Eat('\'')) return std::string(in.Word());
  const absl::string_view rest = Cursor::Between(in.at(), in.end());
  const absl::string_view name = rest.substr(0, rest.find('\''));
  in.MoveTo(name.data() + name.size());
  in.Expect('\'');
  return std::string(name);
}

// Eats ", key=".
bool EatNextKey(Cursor& in, absl::string_view key) {
  const char* start = in.at();
  if (in.Eat(',') && in.EatKey(key)) return true;
  in.MoveTo(start);
  return false;
}

Mesh ReadMesh(Cursor& in) {
  Mesh mesh;
  if (in.EatWord("maximal_mesh")) {
    in.Expect("[device_id=");
    mesh.devices.push_back(in.Int());
    in.Expect(']');
    return mesh;
  }
  if (!in.EatWord("mesh")) in.FailExpecting("a mesh");
  in.List('[', ']', [&] {
    if (mesh.axes.size() == kMaxRank) in.Fail("this mesh has too many axes");
    std::string name = ReadAxisName(in);
    in.Expect('=');
    mesh.axes.push_back({std::move(name), in.Int()});
  });
  if (!EatNextKey(in, "device_ids")) return mesh;
  in.Expect('(');
  if (in.Peek() == '[') {
    ReadIota(in, mesh.iota_dims, mesh.iota_permutation);
    in.Expect(')');
  } else {
    in.ListUntil(')', [&] { mesh.devices.push_back(in.Int()); });
  }
  return mesh;
}

// "{'a', 'b':(1)2}". `is_closed` is null where no "?" may end it.
Axes ReadAxes(Cursor& in, const Mesh& mesh, bool* is_closed = nullptr) {
  Axes axes;
  in.List('{', '}', [&] {
    if (is_closed != nullptr && in.Eat('?')) {
      *is_closed = false;
      return;
    }
    const char* start = in.Next();
    AxisRef& ref = axes.emplace_back();
    ref.axis =
        std::ranges::find(mesh.axes, ReadAxisName(in), &Mesh::Axis::name) -
        mesh.axes.begin();
    if (ref.axis == mesh.axes.size()) {
      in.FailAt(start, "the mesh has no such axis");
    }
    if (!in.Eat(':')) return;
    in.Expect('(');
    ref.pre_size = in.IntIn(1, kMaxDevices, "a sub-axis's start");
    in.Expect(')');
    ref.size = in.Int();
  });
  return axes;
}

std::vector<int64_t> AxisSizes(const Mesh& mesh) {
  std::vector<int64_t> sizes;
  sizes.reserve(mesh.axes.size());
  for (const Mesh::Axis& axis : mesh.axes) sizes.push_back(axis.size);
  return sizes;
}

absl::Status CheckMesh(const Mesh& mesh) {
  const int64_t count = DeviceCount(AxisSizes(mesh));
  bool good = count != 0 && mesh.axes.size() <= kMaxRank;
  for (size_t i = 0; good && i < mesh.axes.size(); ++i) {
    const std::string& name = mesh.axes[i].name;
    good = !name.empty() &&
           std::ranges::count(mesh.axes, name, &Mesh::Axis::name) == 1 &&
           name.find_first_of("'\"{}\\\n") == std::string::npos;
  }
  if (!good) {
    return absl::InvalidArgumentError(
        "a mesh's axes need distinct, plain names and positive sizes within "
        "the limit on devices");
  }
  good = mesh.devices.empty() ||
         (mesh.devices.size() == count && mesh.iota_dims.empty() &&
          *std::ranges::min_element(mesh.devices) >= 0);
  good &= mesh.iota_dims.empty() || DeviceCount(mesh.iota_dims) == count;
  good &= mesh.iota_permutation.empty() ||
          IsPermutation(mesh.iota_permutation,
                        static_cast<int64_t>(mesh.iota_dims.size()));
  return good ? absl::OkStatus()
              : absl::InvalidArgumentError("device_ids does not fit the mesh");
}

// The part of all devices that an axis spans, as the strides around it.
struct Extent {
  int64_t before = 1;  // The product of the sizes more major than it.
  int64_t size = 1;
};

// Fails unless the axes exist and do not overlap.
absl::StatusOr<std::vector<Extent>> ExtentsOf(const Mesh& mesh,
                                              const Axes& axes) {
  const absl::Status bad =
      absl::InvalidArgumentError("these axes overlap or do not fit the mesh");
  if (axes.size() > 2 * size_t{kMaxRank}) return bad;
  std::vector<Extent> extents;
  for (const AxisRef& ref : axes) {
    if (ref.axis < 0 || ref.axis >= mesh.axes.size()) return bad;
    Extent extent = {1, mesh.axes[ref.axis].size};
    if (ref.pre_size != 0) {
      const int64_t reach = DeviceCount({ref.pre_size, ref.size});
      if (reach == 0 || extent.size % reach != 0) return bad;
      extent = {ref.pre_size, ref.size};
    }
    for (int64_t i = 0; i < ref.axis; ++i) extent.before *= mesh.axes[i].size;
    for (const Extent& other : extents) {
      if (extent.before % (other.before * other.size) != 0 &&
          other.before % (extent.before * extent.size) != 0) {
        return bad;
      }
    }
    extents.push_back(extent);
  }
  return extents;
}

int64_t SizeOf(const Mesh& mesh, const Axes& axes) {
  int64_t size = 1;
  for (const AxisRef& ref : axes) {
    size *= ref.pre_size == 0 ? mesh.axes[ref.axis].size : ref.size;
  }
  return size;
}

std::string MeshText(const Mesh& mesh) {
  if (mesh.axes.empty() && !mesh.devices.empty()) {
    return absl::StrCat("maximal_mesh[device_id=", mesh.devices[0], "]");
  }
  std::string out = "mesh[";
  for (const Mesh::Axis& axis : mesh.axes) {
    absl::StrAppend(&out, out.back() == '[' ? "'" : ",'", axis.name,
                    "'=", axis.size);
  }
  out += ']';
  if (!mesh.devices.empty()) {
    absl::StrAppend(&out, ", device_ids=(", absl::StrJoin(mesh.devices, ","),
                    ")");
  } else if (!mesh.iota_permutation.empty()) {
    absl::StrAppend(&out, ", device_ids=([", absl::StrJoin(mesh.iota_dims, ","),
                    "]T(", absl::StrJoin(mesh.iota_permutation, ","), "))");
  }
  return out;
}

std::string AxesText(const Mesh& mesh, const Axes& axes,
                     absl::string_view separator, bool is_closed = true) {
  std::vector<std::string> parts;
  for (const AxisRef& ref : axes) {
    parts.push_back(absl::StrCat("'", mesh.axes[ref.axis].name, "'"));
    if (ref.pre_size != 0) {
      absl::StrAppend(&parts.back(), ":(", ref.pre_size, ")", ref.size);
    }
  }
  if (!is_closed) parts.emplace_back("?");
  return absl::StrCat("{", absl::StrJoin(parts, separator), "}");
}

std::string NamedText(const NamedSharding& sharding) {
  const Mesh& mesh = sharding.mesh;
  std::string out = MeshText(mesh);
  if (mesh.axes.empty() && !mesh.devices.empty()) return out;
  if (sharding.dimensions.empty() && sharding.replicated.empty()) {
    const int64_t all = DeviceCount(AxisSizes(mesh));
    const auto is_all = [&](const Axes& axes, const Axes& others) {
      return others.empty() && axes.size() == mesh.axes.size() &&
             SizeOf(mesh, axes) == all &&
             std::ranges::is_sorted(axes, {}, &AxisRef::axis);
    };
    if (sharding.unreduced.empty() && sharding.manual.empty()) {
      return out + ", replicated";
    }
    if (is_all(sharding.unreduced, sharding.manual)) return out + ", unreduced";
    if (is_all(sharding.manual, sharding.unreduced)) return out + ", manual";
  }
  out += ", [";
  for (const NamedSharding::Dimension& dimension : sharding.dimensions) {
    absl::StrAppend(&out, out.back() == '[' ? "" : ", ",
                    AxesText(mesh, dimension.axes, ", ", dimension.is_closed));
  }
  out += ']';
  const auto append = [&](absl::string_view key, const Axes& axes) {
    if (!axes.empty()) absl::StrAppend(&out, key, AxesText(mesh, axes, ", "));
  };
  append(", replicated=", sharding.replicated);
  append(", unreduced=", sharding.unreduced);
  append(", manual=", sharding.manual);
  return out;
}

// Groups of places in the mesh, as an iota: the grouped axes move last.
ReplicaGroups GroupsOfPlaces(const std::vector<Extent>& extents,
                             int64_t count) {
  std::vector<int64_t> cuts = {1, count};
  for (const Extent& extent : extents) {
    cuts.push_back(extent.before);
    cuts.push_back(extent.before * extent.size);
  }
  std::ranges::sort(cuts);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  ReplicaGroups groups;
  groups.group_size = 1;
  std::vector<int64_t> grouped;
  for (const Extent& extent : extents) {
    if (extent.size == 1) continue;
    grouped.push_back(std::ranges::find(cuts, extent.before) - cuts.begin());
    groups.group_size *= extent.size;
  }
  groups.group_count = count / groups.group_size;
  for (int64_t i = 0; i + 1 < cuts.size(); ++i) {
    groups.iota_dims.push_back(cuts[i + 1] / cuts[i]);
    if (std::ranges::count(grouped, i) == 0) {
      groups.iota_permutation.push_back(i);
    }
  }
  if (count == 1) groups.iota_dims = {1};
  groups.iota_permutation.insert(groups.iota_permutation.end(), grouped.begin(),
                                 grouped.end());
  if (std::ranges::is_sorted(groups.iota_permutation)) {
    groups.iota_permutation.clear();
  }
  return groups;
}

}  // namespace

NamedSharding ReadNamedSharding(Cursor& in) {
  NamedSharding sharding;
  const Mesh& mesh = sharding.mesh = ReadMesh(in);
  Axes all;
  for (int64_t i = 0; i < mesh.axes.size(); ++i) all.push_back({.axis = i});
  const auto read_axes = [&] { return in.Eat('=') ? ReadAxes(in, mesh) : all; };
  for (const char* start = in.at(); in.Eat(','); start = in.at()) {
    if (in.Peek() == '[') {
      in.List('[', ']', [&] {
        NamedSharding::Dimension& added = sharding.dimensions.emplace_back();
        added.axes = ReadAxes(in, mesh, &added.is_closed);
      });
    } else if (in.EatWord("replicated")) {
      if (in.Peek() == '=') sharding.replicated = read_axes();
    } else if (in.EatWord("unreduced")) {
      sharding.unreduced = read_axes();
    } else if (in.EatWord("manual")) {
      sharding.manual = read_axes();
    } else {
      in.MoveTo(start);
      break;
    }
  }
  return sharding;
}

MeshGroups ReadMeshGroups(Cursor& in) {
  MeshGroups groups;
  groups.mesh = ReadMesh(in);
  groups.axes = ReadAxes(in, groups.mesh);
  return groups;
}

absl::StatusOr<NamedSharding> ParseNamedSharding(absl::string_view text) {
  Cursor in(text);
  NamedSharding sharding = ReadNamedSharding(in);
  if (EatNextKey(in, "metadata")) in.RawBraces();
  in.ExpectEnd();
  HOIST_RETURN_IF_ERROR(in.status("<text>"));
  return sharding;
}

absl::StatusOr<MeshGroups> ParseMeshGroups(absl::string_view text) {
  Cursor in(text);
  MeshGroups groups = ReadMeshGroups(in);
  in.ExpectEnd();
  HOIST_RETURN_IF_ERROR(in.status("<text>"));
  return groups;
}

absl::StatusOr<ShardingSpec> ToShardingSpec(const NamedSharding& sharding) {
  HOIST_RETURN_IF_ERROR(CheckMesh(sharding.mesh));
  Axes used;
  const auto use = [&](const Axes& axes) {
    used.insert(used.end(), axes.begin(), axes.end());
  };
  use(sharding.replicated);
  use(sharding.unreduced);
  use(sharding.manual);
  for (const auto& dimension : sharding.dimensions) use(dimension.axes);
  HOIST_RETURN_IF_ERROR(ExtentsOf(sharding.mesh, used).status());
  ShardingSpec spec;
  spec.kind = ShardingKind::kNamed;
  spec.named = NamedText(sharding);
  for (const auto& dimension : sharding.dimensions) {
    spec.tile_dims.push_back(SizeOf(sharding.mesh, dimension.axes));
  }
  return spec;
}

absl::StatusOr<ReplicaGroups> ToReplicaGroups(const MeshGroups& groups) {
  const Mesh& mesh = groups.mesh;
  HOIST_RETURN_IF_ERROR(CheckMesh(mesh));
  HOIST_ASSIGN_OR_RETURN(const std::vector<Extent> extents,
                         ExtentsOf(mesh, groups.axes));
  ReplicaGroups result = GroupsOfPlaces(extents, DeviceCount(AxisSizes(mesh)));
  if (!mesh.devices.empty() || !mesh.iota_permutation.empty()) {
    const std::vector<int64_t> devices =
        mesh.devices.empty()
            ? TransposedIota(mesh.iota_dims, mesh.iota_permutation)
            : mesh.devices;
    result = {.listed = result.Expand()};
    for (std::vector<int64_t>& group : result.listed) {
      for (int64_t& place : group) place = devices[place];
    }
  }
  result.mesh_text =
      absl::StrCat(MeshText(mesh), " ", AxesText(mesh, groups.axes, ","));
  return result;
}

}  // namespace hoist::text
