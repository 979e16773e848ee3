#include "hoist/passes/partition/annotations.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/sharding/annotation_names.h"

namespace hoist::partition {
namespace {

// "1,2" of "...key1,2]...".
std::vector<absl::string_view> ListAfter(absl::string_view text,
                                         absl::string_view key) {
  const size_t at = text.find(key);
  if (at == absl::string_view::npos) return {};
  text.remove_prefix(at + key.size());
  return absl::StrSplit(text.substr(0, text.find_first_of("]}")),
                        absl::ByAnyChar(", "), absl::SkipEmpty());
}

// One flag stands for all.
std::vector<bool> AllowedByHeader(const Module& module, absl::string_view name,
                                  size_t count) {
  std::vector<bool> allowed(count, UsesShardy(module));
  if (UsesShardy(module)) return allowed;
  for (const auto& [key, value] : module.config().other_attributes) {
    if (key != name) continue;
    const std::vector<absl::string_view> flags = ListAfter(value, "{");
    for (size_t i = 0; i < count; ++i) {
      const size_t at = flags.size() == 1 ? 0 : i;
      allowed[i] = at < flags.size() && absl::EndsWith(flags[at], "true");
    }
    break;
  }
  return allowed;
}

// MLIR writes "2 : i64".
absl::string_view NumberIn(Instr instr, absl::string_view key) {
  const absl::string_view text = instr.attributes().frontend(key).value_or("");
  return text.substr(0, text.find(' '));
}

}  // namespace

void Seed(Slot& slot, Sharding sharding, const DeviceSpace& space) {
  if (!sharding || !slot.shape.is_array() ||
      sharding.kind() == ShardingKind::kUnknown)
    return;
  slot.written = sharding;
  slot.is_given = true;
  slot.tiling = space.TilingOf(sharding, slot.shape);
  const MeshSharding* on_mesh = sharding.on_mesh();
  const bool by_dimension =
      on_mesh != nullptr && on_mesh->dimensions.size() == slot.dims.size();
  for (size_t dim = 0; dim < slot.dims.size(); ++dim) {
    slot.dims[dim] = {.is_closed = true};
    if (!by_dimension) continue;
    slot.dims[dim] = {on_mesh->dimensions[dim].is_closed,
                      on_mesh->dimensions[dim].priority.value_or(0)};
  }
  if (on_mesh == nullptr) return;
  for (const Axes* axes : {&on_mesh->replicated, &on_mesh->manual}) {
    for (const Axis axis : space.AxesOf(*on_mesh->mesh, *axes))
      slot.barred.push_back(axis);
  }
}

void OpenUnspecifiedDimensions(Slot& slot, Instr constraint) {
  if (constraint.sharding().in_shardy()) return;
  for (const absl::string_view text :
       ListAfter(constraint.attributes().text(Attr::kBackendConfig),
                 "unspecified_dims=[")) {
    size_t dim = 0;
    if (absl::SimpleAtoi(text, &dim) && dim < slot.dims.size())
      slot.dims[dim].is_closed = false;
  }
}

bool UsesShardy(const Module& module) {
  return !module.config().meshes.empty();
}

Sharding BindingShardingOf(Instr instr) {
  const Sharding sharding = instr.sharding();
  if (!sharding || sharding.in_shardy() || instr.use_count() > 0 ||
      !instr.parent().is_entry() || !UsesShardy(instr.module()))
    return sharding;
  const bool is_copy = instr.is(Opcode::kTuple) ||
                       instr.is(Opcode::kGetTupleElement) ||
                       (instr.is(Opcode::kReshape) && !instr.is_root());
  return is_copy ? Sharding() : sharding;
}

std::string GroupOf(Instr instr, int64_t leaf) {
  if (instr.is(Opcode::kCustomCall) && OperationName(instr) == kGroupTarget)
    return absl::StrCat("shardy ", NumberIn(instr, kGroupKey));
  const Sharding sharding = instr.sharding().in_hlo().leaf(leaf);
  if (!sharding || sharding.spec().group == ShardingSpec::Group::kNone)
    return "";
  return absl::StrCat("gspmd ", sharding.spec().group_id);
}

Passage PassageOf(Instr instr) {
  if (OperationName(instr) != kBarrierTarget) return {};
  const absl::string_view direction = NumberIn(instr, kDirectionKey);
  return {.forward = direction == "1", .backward = direction == "2"};
}

std::vector<bool> DecidableParameters(const Module& module) {
  return AllowedByHeader(module,
                         "allow_spmd_sharding_propagation_to_parameters",
                         module.entry().parameter_count());
}

std::vector<bool> DecidableResults(const Module& module) {
  return AllowedByHeader(module, "allow_spmd_sharding_propagation_to_output",
                         module.entry().root().shape().leaf_count());
}

}  // namespace hoist::partition
