#include "hoist/passes/memory/recompute_edits.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "hoist/hlo/analysis/dataflow.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/passes/fit/fence.h"
#include "hoist/passes/memory/recompute_choice.h"

namespace hoist::memory {
namespace {

void ReplaceOperand(Editor& editor, Instr user, Instr original,
                    Instr replacement) {
  for (int slot = 0; slot < user.operand_count(); ++slot) {
    if (user.operand(slot) == original)
      editor.SetOperand(user, slot, replacement);
  }
}

// The late user's operand that is made last: what the steps should wait for.
Instr AnchorOf(const Recomputation& work,
               const absl::flat_hash_map<Instr, int>& positions) {
  Instr anchor;
  int latest = -1;
  for (const Instr operand : work.late_users.front().operands()) {
    const auto position = positions.find(operand);
    if (position == positions.end() || position->second <= latest ||
        !operand.shape().is_array() ||
        std::ranges::count(work.steps, operand) +
                std::ranges::count(work.inputs, operand) >
            0) {
      continue;
    }
    anchor = operand;
    latest = position->second;
  }
  return anchor;
}

// Passes the inputs and the anchor through a barrier. Constants stay outside,
// where XLA can fold them.
void AddBarrier(Editor& editor, const Recomputation& work, Instr anchor,
                absl::flat_hash_map<Instr, Instr>& again,
                std::vector<Instr>& added) {
  std::vector<Instr> held = work.inputs;
  const auto is_constant = [](Instr instr) {
    return instr.is(Opcode::kConstant);
  };
  if (!std::ranges::all_of(held, is_constant)) std::erase_if(held, is_constant);
  if (held.empty()) return;
  if (anchor) held.push_back(anchor);
  Builder builder(editor, held.front().parent());
  const Instr tuple = builder.Tuple(held);
  // XLA aborts on a barrier with an {unknown} leaf.
  if (std::ranges::any_of(
          held, [](Instr i) { return i.sharding().in_hlo().is_open(); }))
    editor.SetSharding(tuple, {});
  const Instr barrier = builder.Op(Opcode::kOptBarrier, tuple.shape(), {tuple});
  editor.SetSharding(barrier, tuple.sharding());
  added.insert(added.end(), {tuple, barrier});
  for (int i = 0; i < static_cast<int>(held.size()); ++i) {
    added.push_back(again[held[i]] = builder.GetTupleElement(barrier, i));
    if (const Sharding own = held[i].sharding().in_hlo(); !own.is_open())
      editor.SetSharding(added.back(), own);
  }
  // XLA drops an element of a barrier that nothing reads.
  if (anchor)
    ReplaceOperand(editor, work.late_users.front(), anchor, added.back());
}

// For each instruction, the float array before it that has the longest line of
// ancestors: no scheduler can run that early.
absl::flat_hash_map<Instr, Instr> DeepestBefore(absl::Span<const Instr> order) {
  absl::flat_hash_map<Instr, int> depths;
  absl::flat_hash_map<Instr, Instr> found;
  Instr deepest;
  for (const Instr instr : order) {
    found[instr] = deepest;
    int depth = 0;
    for (const Instr operand : instr.operands())
      depth = std::max(depth, depths[operand] + 1);
    depths[instr] = depth;
    const Shape shape = instr.shape();
    if (shape.element_count() > 0 && shape.is_static() &&
        IsFloat(shape.type()) && (!deepest || depth >= depths[deepest])) {
      deepest = instr;
    }
  }
  return found;
}

}  // namespace

void SinkViews(Module& module, Computation computation) {
  const std::vector<Instr> given = computation.instructions();
  absl::flat_hash_set<Instr> waiting;
  std::vector<Instr> order;
  std::vector<std::pair<Instr, int>> stack;
  for (const Instr instr : given) {
    if (OnlyForwards(instr) && instr.use_count() > 0 &&
        !instr.has_control_edges() && !instr.pinned()) {
      waiting.insert(instr);
      continue;
    }
    for (stack.emplace_back(instr, 0); !stack.empty();) {
      auto& [user, slot] = stack.back();
      if (slot == user.operand_count()) {
        order.push_back(user);
        stack.pop_back();
      } else if (const Instr operand = user.operand(slot++);
                 waiting.erase(operand) > 0) {
        stack.emplace_back(operand, 0);
      }
    }
  }
  Editor(module).SetOrder(computation, order);
}

void Recompute(Module& module, Computation computation,
               absl::Span<const Recomputation> chosen, Guard guard) {
  Editor editor(module);
  const std::vector<Instr> given = computation.instructions();
  absl::flat_hash_map<Instr, int> positions;
  for (const Instr instr : given) positions.emplace(instr, positions.size());
  // Steps read what their originals read before any of these edits.
  absl::flat_hash_map<Instr, std::vector<Instr>> operands_of;
  for (const Recomputation& work : chosen) {
    // No anchor may be a value that is dropped.
    positions.erase(work.steps.back());
    for (const Instr step : work.steps)
      operands_of[step] = step.operands().ToVector();
  }
  absl::flat_hash_map<Instr, Instr> deepest_before;
  if (guard == Guard::kBarrierAndSelect) deepest_before = DeepestBefore(given);
  absl::flat_hash_map<Instr, std::vector<Instr>> added_before;
  absl::flat_hash_map<Instr, std::vector<Instr>> added_after;
  for (const Recomputation& work : chosen) {
    std::vector<Instr>& added = added_before[work.late_users.front()];
    absl::flat_hash_map<Instr, Instr> again;
    if (guard != Guard::kNone)
      AddBarrier(editor, work, AnchorOf(work, positions), again, added);
    if (const Instr late = deepest_before[work.late_users.front()];
        late && !again.empty()) {
      const Instr input = std::ranges::max(work.inputs, {}, [&](Instr i) {
        return again.contains(i) ? i.shape().byte_size() : -1;
      });
      std::vector<Instr>& predicate = added_after[late];
      if (predicate.empty()) predicate = fit::PredicateOn(editor, late);
      added.push_back(Builder(editor, computation)
                          .Select(predicate.back(), again[input], input));
      again[input] = added.back();
    }
    for (const Instr step : work.steps) {
      std::vector<Instr> operands = operands_of[step];
      for (Instr& operand : operands) {
        if (const auto found = again.find(operand); found != again.end())
          operand = found->second;
      }
      added.push_back(again[step] = editor.Clone(step, computation, operands));
    }
    for (const Instr user : work.late_users) {
      ReplaceOperand(editor, user, work.steps.back(), added.back());
    }
  }
  std::vector<Instr> order;
  for (const Instr instr : given) {
    if (const auto added = added_before.find(instr);
        added != added_before.end()) {
      order.insert(order.end(), added->second.begin(), added->second.end());
    }
    order.push_back(instr);
    if (const auto added = added_after.find(instr);
        added != added_after.end()) {
      order.insert(order.end(), added->second.begin(), added->second.end());
    }
  }
  editor.SetOrder(computation, order);
  Effects effects(module);
  for (const Recomputation& work : chosen) {
    if (!work.steps.back().removed())
      RemoveIfDead(editor, effects, work.steps.back());
  }
}

}  // namespace hoist::memory
