#include "hoist/tests/fuzz/proto_property.h"

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/proto/proto_io.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

absl::Status ReadsBack(const Module& module, const std::string& text) {
  HOIST_ASSIGN_OR_RETURN(const std::string bytes, WriteProto(module));
  HOIST_ASSIGN_OR_RETURN(const ProtoContents again, ReadProto(bytes));
  HOIST_RETURN_IF_ERROR(Verify(again.module));
  HOIST_ASSIGN_OR_RETURN(const std::string stable, WriteProto(again.module));
  if (stable != bytes) return absl::InternalError("a second trip changes it");
  if (!CheckPrintable(module).ok()) return absl::OkStatus();
  HOIST_ASSIGN_OR_RETURN(const Module parsed, ParseModule(text));
  return Verify(parsed);
}

bool HasElidedConstant(const Module& module) {
  for (const Computation computation : module.computations()) {
    for (const Instr instr : computation.instructions()) {
      if (instr.attributes().has(Attr::kElided)) return true;
    }
  }
  return false;
}

}  // namespace

std::string ProtoPropertyViolation(absl::string_view bytes) {
  const absl::StatusOr<ProtoContents> read = ReadProto(bytes);
  if (!read.ok()) {
    return IsLocatedError(read.status()) ? "" : read.status().ToString();
  }
  const std::string text = PrintModule(read->module);
  Verify(read->module, {.level = VerifyLevel::kStrict}).IgnoreError();
  if (!Verify(read->module).ok() || HasElidedConstant(read->module)) return "";
  const absl::Status status = ReadsBack(read->module, text);
  return status.ok() ? "" : status.ToString() + "\n" + text;
}

}  // namespace hoist
