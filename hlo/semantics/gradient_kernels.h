// Which gradient a library's kernel computes, as its name tells.

#ifndef HOIST_HLO_SEMANTICS_GRADIENT_KERNELS_H_
#define HOIST_HLO_SEMANTICS_GRADIENT_KERNELS_H_

#include <cstdint>

#include "hoist/hlo/module.h"

namespace hoist {

enum class KernelGradient : uint8_t {
  kNone,  // It is the forward kernel.
  kOfInput,
  kOfFilter,
  kOfAll,
};

KernelGradient GradientOfKernel(Instr call);

}  // namespace hoist

#endif  // HOIST_HLO_SEMANTICS_GRADIENT_KERNELS_H_
