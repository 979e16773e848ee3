// Checks that a module is well formed and that its shapes agree.

#ifndef HOIST_HLO_VERIFIER_VERIFIER_H_
#define HOIST_HLO_VERIFIER_VERIFIER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "hoist/hlo/module.h"

namespace hoist {

enum class VerifyLevel : uint8_t {
  kNone,
  // What XLA accepts when it ignores layouts and allows mixed precision.
  kDefault,
  // Layouts and the ranks of shardings count, and unknown syntax is refused.
  kStrict,
};

struct VerifyOptions {
  VerifyLevel level = VerifyLevel::kDefault;
  // Gets a formatted line for the first few faults that only kStrict refuses.
  std::vector<std::string>* warnings = nullptr;
  // XLA accepts three things that have no meaning: a loop body that changes the
  // state's shape, a fusion with spare operands, and an alias between buffers
  // of different sizes. Nor can control flow be followed if an unknown
  // attribute of it names a computation. Clear this to accept them in a module
  // that is only printed.
  bool will_run = true;
};

// The error is located, and names the instruction, what was expected and what
// was found.
absl::Status Verify(const Module& module, const VerifyOptions& options = {});

}  // namespace hoist

#endif  // HOIST_HLO_VERIFIER_VERIFIER_H_
