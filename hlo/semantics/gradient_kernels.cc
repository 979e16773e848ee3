#include "hoist/hlo/semantics/gradient_kernels.h"

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/semantics/custom_calls.h"

namespace hoist {

KernelGradient GradientOfKernel(Instr call) {
  const absl::string_view target = OperationName(call);
  if (absl::EndsWith(target, "BackwardInput")) return KernelGradient::kOfInput;
  if (absl::EndsWith(target, "BackwardFilter"))
    return KernelGradient::kOfFilter;
  return absl::StrContains(target, "Backward") ? KernelGradient::kOfAll
                                               : KernelGradient::kNone;
}

}  // namespace hoist
