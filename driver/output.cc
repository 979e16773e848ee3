#include "hoist/driver/output.h"

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/backend/executable_file.h"
#include "hoist/parser/proto/proto_io.h"
#include "hoist/parser/stablehlo.h"
#include "hoist/parser/text_printer.h"
#include "hoist/report/assignment_proto.h"
#include "hoist/support/json_writer.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

absl::StatusOr<std::string> ProtoOf(const Module& module,
                                    const OutputOptions& options,
                                    absl::string_view assignment = "",
                                    absl::string_view wrapper_fields = "") {
  ProtoWriteOptions proto = {
      .encoding = options.format == FileFormat::kBinaryProto
                      ? ProtoEncoding::kBinary
                      : ProtoEncoding::kText,
      .hlo_proto = options.hlo_proto,
      .metadata = options.metadata,
      .wrapper_fields = wrapper_fields};
  if (options.hlo_proto && !assignment.empty())
    proto.buffer_assignment = assignment;
  return WriteProto(module, proto);
}

bool IsHloText(const OutputOptions& options) {
  return options.format == FileFormat::kText && !options.hlo_proto;
}

PrintOptions PrintOptionsOf(const OutputOptions& options) {
  return {.metadata = options.metadata,
          .canonical_names = options.canonical_names,
          .threads = options.threads};
}

}  // namespace

absl::StatusOr<std::string> SerializeModule(const Module& module,
                                            const OutputOptions& options) {
  if (options.format == FileFormat::kStablehlo && !options.hlo_proto)
    return PrintStablehlo(module, {.metadata = options.metadata});
  if (!IsHloText(options)) return ProtoOf(module, options);
  HOIST_RETURN_IF_ERROR(CheckPrintable(module));
  std::string text = PrintModule(module, PrintOptionsOf(options));
  if (!options.json) return text;
  JsonWriter json;
  json.BeginObject().Key("name").String(module.name());
  json.Key("instructions").Int(module.instruction_count());
  json.Key("hlo").String(text);
  return json.EndObject().Take() + "\n";
}

absl::Status WriteSubject(const Subject& subject, const OutputOptions& options,
                          absl::FunctionRef<void(absl::string_view)> write) {
  const Module& module = subject.module();
  if (IsHloText(options) && !options.json) {
    HOIST_RETURN_IF_ERROR(CheckPrintable(module));
    PrintModule(module, PrintOptionsOf(options), write);
    return absl::OkStatus();
  }
  HOIST_ASSIGN_OR_RETURN(
      const std::string bytes,
      options.hlo_proto
          ? ProtoOf(module, options,
                    subject.plan ? WriteAssignment(module, *subject.plan)
                                 : subject.loaded.buffer_assignment,
                    subject.loaded.wrapper_fields)
          : SerializeModule(module, options));
  write(bytes);
  return absl::OkStatus();
}

absl::StatusOr<std::string> SerializeExecutable(const Subject& subject) {
  if (!subject.chip || !subject.plan) {
    return absl::InvalidArgumentError(
        "--save-executable needs a finished module: give --platform or --chip, "
        "and no --passes");
  }
  return SerializeExecutable(
      Executable::Of(*subject.chip, subject.module(), *subject.plan));
}

}  // namespace hoist
