#include "hoist/passes/partition/open_results.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/hlo/sharding/mesh_sharding.h"
#include "hoist/passes/partition/annotations.h"
#include "hoist/passes/partition/partition.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

// The entry's results, where its root shows them one by one.
std::vector<Instr> ResultsOf(const Module& module) {
  const Instr root = module.entry().root();
  return root.is(Opcode::kTuple) ? root.operands().ToVector()
                                 : std::vector<Instr>{root};
}

bool IsClosed(Sharding sharding) {
  return !sharding.is_open() &&
         (sharding.on_mesh() == nullptr ||
          std::ranges::all_of(sharding.on_mesh()->dimensions,
                              &MeshSharding::Dimension::is_closed));
}

std::vector<int> OpenResultsOf(const Module& module) {
  std::vector<int> open;
  if (!module.entry() || module.is_scheduled() || !AwaitsPartitioning(module))
    return open;
  const Instr root = module.entry().root();
  const std::vector<Instr> results = ResultsOf(module);
  for (int i = 0; i < results.size(); ++i) {
    const Instr result = results[i];
    const bool is_said = IsClosed(result.sharding()) ||
                         (result != root &&
                          IsClosed(partition::BindingShardingOf(root).ElementOf(
                              root.shape(), i)));
    if (result.shape().is_array() && result.shape().element_count() > 1 &&
        !is_said)
      open.push_back(i);
  }
  return open;
}

// Empty if propagation fails.
std::vector<Sharding> PropagatedResultsOf(Module module) {
  std::vector<Sharding> shardings;
  if (!PropagateShardings(module).ok()) return shardings;
  for (const Instr result : ResultsOf(module))
    shardings.push_back(result.sharding());
  return shardings;
}

}  // namespace

OpenResults::OpenResults(const Module& module) {
  const std::vector<int> open = OpenResultsOf(module);
  if (open.empty()) return;
  const std::vector<Sharding> all = PropagatedResultsOf(module);
  if (all.empty()) return;
  count_ = all.size();
  for (const int i : open) {
    if (all[i]) results_.push_back({i, all[i]});
  }
}

std::vector<OpenResults::Result> OpenResults::ChangedIn(
    const Module& after) const {
  std::vector<Result> changed;
  if (results_.empty()) return changed;
  const std::vector<Sharding> now = PropagatedResultsOf(after);
  if (now.size() != count_) return changed;
  for (const auto& [i, old] : results_) {
    if (now[i] && old != now[i] && (old.splits() || now[i].splits()))
      changed.push_back({i, old});
  }
  return changed;
}

PassFunction KeepingOpenResults(PassFunction pass) {
  return [pass = std::move(pass)](
             Module& module, PassContext& context) -> absl::StatusOr<bool> {
    if (OpenResultsOf(module).empty()) return pass(module, context);
    Module before = module;
    HOIST_ASSIGN_OR_RETURN(const bool changed, pass(module, context));
    if (!changed) return false;
    const std::vector<OpenResults::Result> results =
        OpenResults(before).ChangedIn(module);
    if (results.empty()) return true;
    module = std::move(before);
    context.Remark(ResultsOf(module)[results[0].index],
                   "declined, since this result has no sharding of its own and "
                   "would be split otherwise");
    return false;
  };
}

void OpenResults::Restore(Module& after) const {
  const std::vector<Result> changed = ChangedIn(after);
  if (changed.empty()) return;
  const std::vector<Instr> results = ResultsOf(after);
  Editor editor(after);
  for (const auto& [index, sharding] : changed) {
    const Instr result = results[index];
    Builder builder(editor, result);
    const Instr held = builder.Constraint(
        result, sharding.in_shardy() ? sharding.in_shardy() : sharding);
    if (result.is_root()) {
      editor.SetRoot(held);
    } else {
      editor.SetOperand(after.entry().root(), index, held);
    }
  }
}

}  // namespace hoist
