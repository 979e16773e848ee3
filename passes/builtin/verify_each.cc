#include "hoist/passes/builtin/verify_each.h"

#include "absl/strings/str_cat.h"

namespace hoist {

absl::Status VerifyEach::AfterPass(const PassInfo& pass,
                                   const PassOptions& /*options*/,
                                   const Module& module, bool changed) {
  const absl::Status status = changed ? Verify(module) : absl::OkStatus();
  if (status.ok()) return status;
  return absl::InternalError(absl::StrCat(
      "the pass ", pass.name, " left the module invalid: ", status.message()));
}

}  // namespace hoist
