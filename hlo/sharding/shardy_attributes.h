// Internal: HLO has no field for Shardy's meshes and shardings, so files hold
// them as frontend attributes. In memory they are ModuleConfig::meshes and
// Instr::sharding(). Readers and writers convert with these.

#ifndef HOIST_HLO_SHARDING_SHARDY_ATTRIBUTES_H_
#define HOIST_HLO_SHARDING_SHARDY_ATTRIBUTES_H_

#include "absl/strings/string_view.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist {

inline constexpr absl::string_view kMeshesKey = "xla.sdy.meshes";

// Moves what it understands out of the attributes. The rest stays there, and
// pins its instruction.
void AdoptShardyAttributes(Module& module);
// The same for one instruction, whose attributes a user has set.
void AdoptShardyAttribute(Editor& editor, Instr instr);

// With Shardy's part put back.
FrontendAttributes WrittenFrontendAttributes(Instr instr);
void AddShardyMeshes(const ModuleConfig& config, Attributes& attributes);

// Whether a frontend attribute is Shardy's.
bool IsShardyKey(absl::string_view key);

}  // namespace hoist

#endif  // HOIST_HLO_SHARDING_SHARDY_ATTRIBUTES_H_
