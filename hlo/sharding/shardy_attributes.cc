#include "hoist/hlo/sharding/shardy_attributes.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/sharding/shardy_text.h"

namespace hoist {
namespace {

constexpr absl::string_view kShardingKey = "xla.sdy.sharding";

struct Adopted {
  const Attributes* rest = nullptr;  // Null if there is no such attribute.
  std::vector<Sharding> leaves;      // Empty if it cannot be read.
};

Adopted Split(Editor& editor, const Attributes& attributes) {
  const std::optional<absl::string_view> text =
      attributes.frontend(kShardingKey);
  if (!text) return {};
  Adopted adopted = {
      editor.Intern(Attributes(attributes).EraseFrontend(kShardingKey))};
  for (const MeshSharding& leaf :
       ReadShardyShardings(*text, editor.module().config().meshes)
           .value_or(std::vector<MeshSharding>())) {
    adopted.leaves.push_back(Sharding::ForShardy(leaf));
  }
  return adopted;
}

void Apply(Editor& editor, Instr instr, const Adopted& adopted) {
  if (adopted.rest == nullptr) return;
  if (adopted.leaves.size() != ShardingLeafCount(instr.shape())) {
    return editor.SetAttributes(
        instr, Attributes(instr.attributes()).SetFlag(Attr::kUnknownSharding));
  }
  const Sharding shardy = instr.shape().is_tuple()
                              ? Sharding::Tuple(adopted.leaves)
                              : adopted.leaves[0];
  editor.SetAttributes(instr, *adopted.rest);
  editor.SetSharding(instr, shardy.Or(instr.sharding()));
}

void AdoptMeshes(Module& module) {
  const FrontendAttributes& all = module.config().frontend_attributes;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].first != kMeshesKey) continue;
    std::optional<Meshes> meshes = ReadShardyMeshes(all[i].second);
    if (!meshes || meshes->empty()) return;
    ModuleConfig& config = module.mutable_config();
    config.meshes = *std::move(meshes);
    config.frontend_attributes.erase(config.frontend_attributes.begin() + i);
    return;
  }
}

}  // namespace

void AdoptShardyAttributes(Module& module) {
  AdoptMeshes(module);
  Editor editor(module);
  absl::flat_hash_map<const Attributes*, Adopted> known;
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (instr.attributes().frontend().empty() || instr.removed()) continue;
    const auto [entry, is_new] = known.try_emplace(&instr.attributes());
    if (is_new) entry->second = Split(editor, instr.attributes());
    Apply(editor, instr, entry->second);
  }
}

void AdoptShardyAttribute(Editor& editor, Instr instr) {
  editor.SetAttributes(
      instr, Attributes(instr.attributes()).Erase(Attr::kUnknownSharding));
  Apply(editor, instr, Split(editor, instr.attributes()));
}

FrontendAttributes WrittenFrontendAttributes(Instr instr) {
  const Attributes& attributes = instr.attributes();
  const Sharding shardy = instr.sharding().in_shardy();
  if (!shardy || attributes.frontend(kShardingKey))
    return attributes.frontend();
  // Shardy has one form for a function's argument, and one for an op's results.
  const bool is_argument =
      instr.is(Opcode::kParameter) && shardy.leaf_count() == 1;
  std::string text =
      is_argument ? "#sdy.sharding" : "#sdy.sharding_per_value<[";
  for (int64_t i = 0; i < shardy.leaf_count(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ",
                    ShardyText(*shardy.leaf(i).on_mesh()));
  }
  if (!is_argument) text += "]>";
  return Attributes()
      .SetFrontend(attributes.frontend())
      .SetFrontend(kShardingKey, text)
      .frontend();
}

void AddShardyMeshes(const ModuleConfig& config, Attributes& attributes) {
  if (!config.meshes.empty())
    attributes.SetFrontend(kMeshesKey, ShardyMeshesText(config.meshes));
}

bool IsShardyKey(absl::string_view key) {
  return absl::StartsWith(key, "xla.sdy.");
}

}  // namespace hoist
