#include "hoist/hlo/semantics/custom_calls.h"

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/sharding/annotation_names.h"

namespace hoist {
namespace {

struct Row {
  absl::string_view target;  // A final "*" stands for any ending.
  CustomCall kind;
};

// The first row that matches counts.
constexpr Row kKnown[] = {
    {kConstraintTarget, CustomCall::kShardingConstraint},
    {kEnterTarget, CustomCall::kEnterManual},
    {kLeaveTarget, CustomCall::kLeaveManual},
    {"xla.sdy.*", CustomCall::kShardyMarker},
    {kGspmdEnterTarget, CustomCall::kEnterManual},
    {kGspmdLeaveTarget, CustomCall::kLeaveManual},
    {"annotate_device_placement", CustomCall::kMemoryMark},
    {kLayoutConstraintTarget, CustomCall::kHint},
    {"AssumeGatherIndicesInBound", CustomCall::kHint},
    {"MoveToHost", CustomCall::kMemoryMove},
    {"MoveToDevice", CustomCall::kMemoryMove},
    {"PinToDevice", CustomCall::kMemoryMove},
    {"PinToDeviceSram", CustomCall::kMemoryMove},
    {"ConcatBitcast", CustomCall::kJoinInPlace},
    {"AllocateBuffer", CustomCall::kAllocate},
    {"TopK", CustomCall::kTopK},
    {"ReadVariableOp", CustomCall::kReadVariable},
    {"AssignVariableOp", CustomCall::kWriteVariable},
    {"__cublas$gemm", CustomCall::kLibraryProduct},
    {"__cublas$lt$matmul*", CustomCall::kLibraryProduct},
    {"__cudnn$conv*", CustomCall::kLibraryConvolution},
    {"__cudnn$fmha*", CustomCall::kFusedAttention},
    {"__gpu$xla.gpu.triton", CustomCall::kTritonKernel},
    {"triton_kernel_call", CustomCall::kTritonKernel},
    {"__cublas$*", CustomCall::kLibrary},
    {"__cudnn$*", CustomCall::kLibrary},
    {"cusolver_*", CustomCall::kLibrary},
    {"hipsolver_*", CustomCall::kLibrary},
    {"lapack_*", CustomCall::kLibrary},
};

}  // namespace

CustomCall CustomCallOf(Instr instr) {
  if (!instr.is(Opcode::kCustomCall)) return CustomCall::kNone;
  const absl::string_view target =
      instr.attributes().text(Attr::kCustomCallTarget);
  for (const auto& [known, kind] : kKnown) {
    if (known.back() == '*'
            ? absl::StartsWith(target, known.substr(0, known.size() - 1))
            : target == known)
      return kind;
  }
  return CustomCall::kUnknown;
}

bool Offloads(Instr instr) {
  const CustomCall kind = CustomCallOf(instr);
  if (kind == CustomCall::kMemoryMove)
    return OperationName(instr) == "MoveToHost";
  return kind == CustomCall::kMemoryMark &&
         absl::EndsWith(
             instr.attributes().frontend("_xla_buffer_placement").value_or(""),
             "_host");
}

absl::string_view OperationName(Instr instr) {
  if (instr.is(Opcode::kCustomCall))
    return instr.attributes().text(Attr::kCustomCallTarget);
  return instr.is(Opcode::kUnknown)
             ? instr.attributes().text(Attr::kUnknownOpcode)
             : OpcodeName(instr.opcode());
}

}  // namespace hoist
