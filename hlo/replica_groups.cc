#include "hoist/hlo/replica_groups.h"

#include <algorithm>
#include <utility>

namespace hoist {
namespace {

// Stored as lists: these three, then the listed groups.
enum Part { kCountAndSize, kIotaDims, kIotaPermutation, kFirstListed };

}  // namespace

int64_t ReplicaGroups::GroupSize() const {
  if (is_iota()) return group_size;
  return listed.empty() ? 0 : static_cast<int64_t>(listed.front().size());
}

IntLists ReplicaGroups::Expand() const {
  if (!is_iota()) return listed;
  const std::vector<int64_t> devices =
      TransposedIota(iota_dims, iota_permutation);
  IntLists groups;
  for (int64_t i = 0; group_size > 0 && i + group_size <= devices.size();
       i += group_size) {
    groups.emplace_back(devices.begin() + i, devices.begin() + i + group_size);
  }
  return groups;
}

ReplicaGroups ReplicaGroupsOf(const Attributes& attributes) {
  IntLists lists = IntListsOf(attributes, Attr::kReplicaGroups);
  if (lists.size() < kFirstListed) return {};
  ReplicaGroups groups = {
      .group_count = lists[kCountAndSize][0],
      .group_size = lists[kCountAndSize][1],
      .iota_dims = std::move(lists[kIotaDims]),
      .iota_permutation = std::move(lists[kIotaPermutation]),
      .mesh_text = std::string(attributes.text(Attr::kReplicaGroups))};
  lists.erase(lists.begin(), lists.begin() + kFirstListed);
  groups.listed = std::move(lists);
  return groups;
}

void SetReplicaGroups(Attributes& attributes, const ReplicaGroups& groups) {
  attributes.Erase(Attr::kReplicaGroups);
  if (groups.listed.empty() && !groups.is_iota() && groups.mesh_text.empty())
    return;
  Attributes::Entry entry = {.key = Attr::kReplicaGroups,
                             .text = groups.mesh_text};
  entry.ints.reserve(16);
  const auto append = [&](absl::Span<const int64_t> list) {
    entry.ints.push_back(static_cast<int64_t>(list.size()));
    entry.ints.insert(entry.ints.end(), list.begin(), list.end());
  };
  const std::vector<int64_t>& permutation = groups.iota_permutation;
  append({groups.group_count, groups.group_size});
  append(groups.iota_dims);
  append(std::is_sorted(permutation.begin(), permutation.end())
             ? absl::Span<const int64_t>()
             : permutation);
  for (const std::vector<int64_t>& group : groups.listed) append(group);
  attributes.Set(std::move(entry));
}

std::vector<int64_t> TransposedIota(absl::Span<const int64_t> dims,
                                    absl::Span<const int64_t> permutation) {
  std::vector<int64_t> strides(dims.size(), 1);
  for (size_t i = dims.size(); i > 1; --i)
    strides[i - 2] = strides[i - 1] * dims[i - 1];
  std::vector<int64_t> values = {0};
  for (size_t i = 0; i < dims.size(); ++i) {
    const size_t dim = permutation.empty() ? i : permutation[i];
    if (dims[dim] == 1) continue;
    std::vector<int64_t> longer;
    longer.reserve(values.size() * dims[dim]);
    for (const int64_t value : values) {
      for (int64_t step = 0; step < dims[dim]; ++step)
        longer.push_back(value + step * strides[dim]);
    }
    values = std::move(longer);
  }
  return values;
}

}  // namespace hoist
