// Internal: one run of code motion, a conditional at a time. The flip search
// stops it halfway to see what a config would do next.

#ifndef HOIST_PASSES_CONDITIONAL_MOVER_H_
#define HOIST_PASSES_CONDITIONAL_MOVER_H_

#include <memory>
#include <vector>

#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/code_motion.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/legality.h"
#include "hoist/passes/conditional/policy.h"
#include "hoist/passes/conditional/search_config.h"

namespace hoist {

// Runs the CSE and DCE that come first, and lists the conditionals, with the
// reason for each that is not eligible.
CodeMotionResult PrepareForMotion(Module& module);

class Mover {
 public:
  // Borrows the options, and does not look at their search config.
  Mover(Module& module, const CodeMotionOptions& options);

  // Moves code across one eligible conditional, of this module or of the one
  // that it is a snapshot of. A null entry follows the policy.
  void Move(const SearchConfig::Entry* entry, ConditionalReport& report);

  // The groups that a classic policy is offered, with the winners marked.
  std::vector<Group> Plan(Instr conditional, MotionPolicy& policy);

  // Cleans up if anything moved, and says whether it did.
  bool Finish();

 private:
  void MoveClassic(Instr conditional, MotionPolicy& policy, bool pursue_full,
                   ConditionalReport& report);
  void MoveExtended(Instr conditional, ConditionalReport& report);
  // Records the groups in the report and moves the chosen. Says if any were.
  bool Apply(Instr conditional, std::vector<Group> groups, Reach reach,
             ConditionalReport& report);

  Module& module_;
  const CodeMotionOptions& options_;
  Editor editor_;
  Legality legality_;
  std::unique_ptr<MotionPolicy> policy_;
  bool changed_ = false;
  bool moved_here_ = false;
};

// All of a run after PrepareForMotion, whose result it completes.
void MovePrepared(Module& module, const CodeMotionOptions& options,
                  const SearchConfig& config, CodeMotionResult& result);

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_MOVER_H_
