// Internal: whether XLA could overwrite a value where it lies.

#ifndef HOIST_PASSES_LAZY_OWNERSHIP_H_
#define HOIST_PASSES_LAZY_OWNERSHIP_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "hoist/hlo/module.h"

namespace hoist {

class Ownership {
 public:
  explicit Ownership(const Module& module);

  // A temporary, the state of a loop, or a donated argument. Not a constant, a
  // plain argument, or what a branch or a call was lent.
  bool Owns(Instr value) const;
  // It lives from one trip or one run to the next, so that a result which
  // replaces it has to end up in its place.
  bool IsState(Instr value) const;

 private:
  // Parameter numbers and leaves.
  absl::flat_hash_set<std::pair<int64_t, int64_t>> donated_;
};

}  // namespace hoist

#endif  // HOIST_PASSES_LAZY_OWNERSHIP_H_
