// Runs the verifier after every pass that changes the module.

#ifndef HOIST_PASSES_BUILTIN_VERIFY_EACH_H_
#define HOIST_PASSES_BUILTIN_VERIFY_EACH_H_

#include "absl/status/status.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/passes/pass.h"

namespace hoist {

class VerifyEach : public PassObserver {
 public:
  absl::Status AfterPass(const PassInfo& pass, const PassOptions& options,
                         const Module& module, bool changed) override;
};

}  // namespace hoist

#endif  // HOIST_PASSES_BUILTIN_VERIFY_EACH_H_
