#include "hoist/hlo/source_line.h"

#include "absl/strings/str_cat.h"
#include "hoist/hlo/module_config.h"

namespace hoist {

std::string SourceLine::ToString() const {
  return line > 0 && !file.empty() ? absl::StrCat(file, ":", line) : file;
}

SourceLine SourceLineOf(Instr instr) {
  const Metadata& metadata = instr.metadata();
  SourceLine source = {metadata.GetString("source_file"),
                       metadata.GetInt("source_line")};
  if (!source.file.empty()) return source;

  const StackFrames& tables = instr.module().config().stack_frames;
  const auto names_one_of = [](int64_t id, const auto& rows) {
    return id >= 1 && id <= rows.size();
  };
  const int64_t frame = metadata.GetInt("stack_frame_id");
  if (!names_one_of(frame, tables.frames) ||
      !names_one_of(tables.frames[frame - 1].location, tables.locations))
    return {};
  const StackFrames::Location& location =
      tables.locations[tables.frames[frame - 1].location - 1];
  if (!names_one_of(location.file, tables.files)) return {};
  return {tables.files[location.file - 1], location.line};
}

absl::Status ErrorAt(Instr instr, absl::string_view message) {
  return LocatedError(instr.module().config().source_name, instr.position(),
                      absl::StrCat(instr.name(), ": ", message));
}

}  // namespace hoist
