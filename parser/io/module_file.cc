#include "hoist/parser/io/module_file.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/parser/proto/proto_io.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"

namespace hoist {

std::optional<FileFormat> FileFormatNamed(absl::string_view name) {
  if (name == "hlo" || name == "txt") return FileFormat::kText;
  if (name == "pb") return FileFormat::kBinaryProto;
  if (name == "pbtxt") return FileFormat::kTextProto;
  return std::nullopt;
}

FileFormat FileFormatOfPath(absl::string_view path) {
  if (absl::EndsWithIgnoreCase(path, ".pb")) return FileFormat::kBinaryProto;
  if (absl::EndsWithIgnoreCase(path, ".pbtxt")) return FileFormat::kTextProto;
  return FileFormat::kText;
}

absl::StatusOr<LoadedModule> LoadModuleFromBytes(std::string bytes,
                                                 const std::string& name,
                                                 const LoadOptions& options) {
  const FileFormat format = options.format.value_or(FileFormatOfPath(name));
  if (format == FileFormat::kText) {
    HOIST_ASSIGN_OR_RETURN(Module module,
                           ParseModule(bytes, {name, options.warnings}));
    return LoadedModule{std::move(module), std::move(bytes)};
  }
  HOIST_ASSIGN_OR_RETURN(ProtoContents contents,
                         ReadProto(bytes, {format == FileFormat::kTextProto
                                               ? ProtoEncoding::kText
                                               : ProtoEncoding::kBinary,
                                           name, options.warnings}));
  return LoadedModule{std::move(contents.module), "",
                      contents.buffer_assignment.value_or(""),
                      std::move(contents.arguments)};
}

absl::StatusOr<LoadedModule> LoadModule(const std::string& path,
                                        const LoadOptions& options) {
  HOIST_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  return LoadModuleFromBytes(std::move(bytes), path, options);
}

}  // namespace hoist
