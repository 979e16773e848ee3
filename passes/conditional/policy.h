// Whether a legal move should be made. Derive from MotionPolicy and name it in
// CodeMotionOptions to decide for yourself: a policy is only ever asked about
// moves that are legal, so no answer can change what a module computes.

#ifndef HOIST_PASSES_CONDITIONAL_POLICY_H_
#define HOIST_PASSES_CONDITIONAL_POLICY_H_

#include <functional>
#include <memory>

#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/conditional/group.h"

namespace hoist {

struct Answer {
  bool may_move = false;
  absl::string_view why;  // Static text, for the explanation.
};

// Which groups the finder offers.
enum class Reach {
  // XLA's. A group stops at a value with a second user, and of the accepted
  // groups only those of the direction with the higher total score move.
  kClassic,
  // One group a direction, as large as is legal: it grows through values whose
  // users all move, matches commutative operands in either order, and includes
  // Direction::kAhead. Each accepted group moves before the next is sought.
  kExtended,
};

// One object serves one run over one module, on one thread.
class MotionPolicy {
 public:
  virtual ~MotionPolicy() = default;

  virtual Reach reach() const { return Reach::kClassic; }

  // Called before the first group of a conditional, and again if it changes.
  virtual void BeginConditional(Instr /*conditional*/) {}
  virtual void BeginGroup() {}

  // Whether `instr` may join the group as it stands. For a move outwards it is
  // the one in branch 0.
  virtual Answer MayMove(const Group& group, Instr instr) = 0;
  // Asked of each finished group that would move something.
  virtual GroupVerdict Weigh(const Group& group) = 0;
};

// The flip search calls it from several threads, once for each snapshot.
using PolicyFactory =
    std::function<std::unique_ptr<MotionPolicy>(const Module&)>;

}  // namespace hoist

#endif  // HOIST_PASSES_CONDITIONAL_POLICY_H_
