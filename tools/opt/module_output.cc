#include "hoist/tools/opt/module_output.h"

#include <string>

#include "hoist/parser/proto/proto_io.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/json_writer.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/stages/memory_stages.h"

namespace hoist {
namespace {

absl::Status WriteAsProto(Job& job, FileFormat format, OutputFile& output) {
  ProtoWriteOptions options = {.encoding = format == FileFormat::kBinaryProto
                                               ? ProtoEncoding::kBinary
                                               : ProtoEncoding::kText,
                               .hlo_proto = job.flags.emit_proto,
                               .metadata = !job.flags.no_metadata};
  std::string assignment;
  if (options.hlo_proto) {
    // The assignment that came in describes the module only while it is
    // unchanged.
    assignment = job.plan      ? SerializePlan(job)
                 : job.changed ? ""
                               : job.input.buffer_assignment;
    if (!assignment.empty()) options.buffer_assignment = assignment;
  }
  HOIST_ASSIGN_OR_RETURN(const std::string bytes,
                         WriteProto(job.module(), options));
  output.Write(bytes);
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteModule(Job& job, OutputFile& output) {
  const Flags& flags = job.flags;
  const FileFormat format = FileFormatOfPath(flags.output);
  if (flags.emit_proto || format != FileFormat::kText)
    return WriteAsProto(job, format, output);

  const Module& module = job.module();
  HOIST_RETURN_IF_ERROR(CheckPrintable(module));
  const PrintOptions options = {.metadata = !flags.no_metadata,
                                .canonical_names = flags.canonical_names,
                                .threads = job.environment.threads};
  if (!flags.json) {
    PrintModule(module, options,
                [&](absl::string_view piece) { output.Write(piece); });
    return absl::OkStatus();
  }
  JsonWriter json;
  json.BeginObject().Key("name").String(module.name());
  json.Key("instructions").Int(module.instruction_count());
  json.Key("hlo").String(PrintModule(module, options));
  output.Write(json.EndObject().Take() + "\n");
  return absl::OkStatus();
}

}  // namespace hoist
