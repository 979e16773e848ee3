#include "hoist/parser/io/module_file.h"

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "hoist/parser/io/choice.h"
#include "hoist/parser/io/dump_folder.h"
#include "hoist/parser/io/text_file.h"
#include "hoist/parser/proto/proto_io.h"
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
  // Some tools give HLO text a proto's extension.
  if (format == FileFormat::kText ||
      (!options.format && io::StartsLikeHloText(bytes))) {
    HOIST_ASSIGN_OR_RETURN(Module module,
                           io::ParseTextFile(bytes, options.module_name,
                                             {name, options.warnings}));
    return LoadedModule{std::move(module), std::move(bytes)};
  }
  HOIST_ASSIGN_OR_RETURN(ProtoContents contents,
                         ReadProto(bytes, {format == FileFormat::kTextProto
                                               ? ProtoEncoding::kText
                                               : ProtoEncoding::kBinary,
                                           name, options.warnings}));
  if (!options.module_name.empty() &&
      options.module_name != contents.module.name()) {
    return io::ChoiceError(name, options.module_name, 0,
                           {{std::string(contents.module.name()),
                             static_cast<int64_t>(bytes.size())}});
  }
  return LoadedModule{std::move(contents.module), "",
                      contents.buffer_assignment.value_or(""),
                      std::move(contents.arguments)};
}

absl::StatusOr<LoadedModule> LoadModule(const std::string& path,
                                        const LoadOptions& options) {
  if (std::error_code unused;
      path != "-" && std::filesystem::is_directory(path, unused)) {
    HOIST_ASSIGN_OR_RETURN(
        const std::string file,
        io::ChooseDumpFile(path, options.module_name, options.warnings));
    return LoadModule(file,
                      {.format = options.format, .warnings = options.warnings});
  }
  HOIST_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  return LoadModuleFromBytes(std::move(bytes), path, options);
}

}  // namespace hoist
