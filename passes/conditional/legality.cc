#include "hoist/passes/conditional/legality.h"

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/analysis/placement.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/control_flow/conditional_edits.h"
#include "hoist/passes/rewrite/equality.h"

namespace hoist {
namespace {

// A custom call that opens or closes a region, such as a manually sharded one.
// XLA expects to find both ends in one computation.
bool IsRegionMarker(Instr instr) {
  if (!instr.is(Opcode::kCustomCall)) return false;
  const absl::string_view target =
      instr.attributes().text(Attr::kCustomCallTarget);
  return absl::StartsWith(target, "SPMD") ||
         absl::StartsWith(target, "xla.sdy.") ||
         (IsAnnotation(instr) && target != "Sharding");
}

// Whether it must stay in one computation with its users.
bool IsTiedToUsers(Instr instr) {
  const ElementType type = instr.shape().type();
  return HasTrait(instr.opcode(), kBeginsAsync) ||
         instr.is(Opcode::kAsyncUpdate) || instr.is(Opcode::kDomain) ||
         instr.pinned() || type == ElementType::kBuffer ||
         type == ElementType::kOpaque ||
         (IsRegionMarker(instr) && instr.shape().is_tuple());
}

bool IsHalfOfSomething(Instr instr) {
  if (IsTiedToUsers(instr) || IsRegionMarker(instr) ||
      HasTrait(instr.opcode(), kEndsAsync) || instr.is(Opcode::kOptBarrier)) {
    return true;
  }
  if (instr.is(Opcode::kCustomCall) && instr.sole_user() &&
      IsAnnotation(instr) && IsRegionMarker(instr.sole_user())) {
    return true;
  }
  for (Instr operand : instr.operands()) {
    if (IsTiedToUsers(operand)) return true;
  }
  return false;
}

// Its value depends on how its operands lie in memory.
bool ReadsLayout(Instr instr) {
  return instr.is(Opcode::kBitcast) || instr.is(Opcode::kFusion) ||
         instr.is(Opcode::kCustomCall);
}

bool LayoutsAgree(Instr conditional) {
  for (int b = 0; b < conditional.callee_count(); ++b) {
    const Computation branch = conditional.callee(b);
    if (branch.root().shape() != conditional.shape() ||
        branch.parameter(0).shape() != conditional.operand(b + 1).shape()) {
      return false;
    }
  }
  return true;
}

bool SameAttributes(Instr a, Instr b) {
  // Constants whose values the dump left out may hold anything.
  if (a.attributes().has(Attr::kElided)) return a == b;
  if (&a.attributes() == &b.attributes()) return true;
  if (!a.is(Opcode::kAllReduce) || !a.attributes().has(Attr::kChannelId) ||
      !b.attributes().has(Attr::kChannelId)) {
    return false;
  }
  Attributes renumbered = b.attributes();
  renumbered.SetInteger(Attr::kChannelId,
                        a.attributes().integer(Attr::kChannelId));
  return renumbered == a.attributes();
}

bool HasNumber(Instr instr) {
  return instr.is(Opcode::kGetTupleElement) || instr.is(Opcode::kParameter);
}

bool SameOperation(Instr a, Instr b) {
  return a.opcode() == b.opcode() && a.operand_count() == b.operand_count() &&
         a.callee_count() == b.callee_count() &&
         (!HasNumber(a) || a.tuple_index() == b.tuple_index());
}

}  // namespace

absl::string_view WhyBodyIsFixed(Computation computation) {
  for (Instr caller : computation.callers()) {
    if (caller.is(Opcode::kFusion) || caller.is(Opcode::kAsyncStart)) {
      return "it lies in a fusion or an asynchronous call";
    }
  }
  return "";
}

absl::string_view WhyNotEligible(Instr conditional) {
  if (conditional.shape().is_tuple()) {
    for (const Use& use : conditional.uses()) {
      if (use.user.is(Opcode::kGetTupleElement)) continue;
      return "a user reads its whole tuple; run conditional-canonicalizer "
             "first";
    }
  }
  return WhyNotEditable(conditional);
}

void Legality::BeginConditional(Instr conditional) {
  conditional_ = conditional;
  layouts_agree_ = LayoutsAgree(conditional);
}

absl::string_view Legality::WhyNever(Instr instr, Direction direction) {
  if (instr.is(Opcode::kParameter)) return "it is a parameter";
  if (IsInwards(direction)) {
    if (instr.is_root() && instr.is(Opcode::kTuple)) {
      return "it is the root tuple";
    }
    if (direction == Direction::kOperandsIn) {
      if (instr == conditional_.operand(0)) return "it selects the branch";
      if (instr.is_root()) return "it is the root";
    }
    // A chain of them would end up nested as deep as it is long.
    if (instr.is(Opcode::kConditional)) return "it is another conditional";
  }
  if (instr.pinned()) return "it holds unknown syntax";
  if (effects_.HasEffect(instr) || instr.is(Opcode::kRngBitGenerator)) {
    return "it has an effect or draws random numbers";
  }
  if (instr.has_control_edges()) return "it has control dependencies";
  if (IsHalfOfSomething(instr)) return "it is tied to its neighbours";
  if (ReadsLayout(instr) && !layouts_agree_) {
    return "it reads a layout on which the branches and the conditional differ";
  }
  return effects_.Communicates(instr) ? WhyCollectiveStays(instr, direction)
                                      : "";
}

absl::string_view Legality::WhyCollectiveStays(Instr instr,
                                               Direction direction) {
  if (IsInwards(direction)) return "a collective never moves inwards";
  if (direction != Direction::kOut ||
      !(instr.is(Opcode::kAllReduce) || instr.is(Opcode::kReduceScatter))) {
    return "of the collectives, only all-reduce and reduce-scatter move, and "
           "only out";
  }
  if (conditional_.has_control_edges() &&
      !conditional_.control_successors().empty()) {
    return "something is ordered after the conditional's collectives";
  }
  return "";
}

bool Legality::SameShape(Instr op, Shape a, Shape b) const {
  return layout_sensitive_ || ReadsLayout(op) ? a == b
                                              : SameIgnoringLayout(a, b);
}

absl::string_view Legality::WhyNotAlike(Instr a, Instr b, bool swapped) {
  if (!SameOperation(a, b)) return "the branches do different things here";
  if (!SameShape(a, a.shape(), b.shape())) {
    return "its shape or layout differs between the branches";
  }
  for (int i = 0; i < a.operand_count(); ++i) {
    const Instr other = b.operand(swapped ? 1 - i : i);
    if (!SameShape(a, a.operand(i).shape(), other.shape())) {
      return "its operands' shapes or layouts differ between the branches";
    }
  }
  if (a.sharding() != b.sharding()) {
    return "its sharding differs between the branches";
  }
  if (!SameAttributes(a, b)) {
    return "its attributes or value differ between the branches";
  }
  for (int i = 0; i < a.callee_count(); ++i) {
    if (a.callee(i) != b.callee(i) &&
        !SameComputation(a.callee(i), b.callee(i))) {
      return "it calls different computations in the branches";
    }
  }
  return "";
}

}  // namespace hoist
