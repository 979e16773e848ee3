#include "hoist/tools/opt/hlo_opt.h"

#include <malloc.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/cli/console.h"
#include "hoist/tools/opt/command_line.h"
#include "hoist/tools/opt/run_job.h"
#include "hoist/tools/opt/stages.h"

namespace hoist {
namespace {

constexpr absl::string_view kPartMarker = "// -----";

struct Part {
  size_t lines_before = 0;
  absl::string_view text;
};

std::vector<Part> SplitParts(absl::string_view text) {
  std::vector<Part> parts;
  size_t lines = 0;
  size_t lines_before = 0;
  const char* start = text.data();
  const auto end_part = [&](const char* end) {
    const absl::string_view part(start, std::max(start, end) - start);
    if (!absl::StripAsciiWhitespace(part).empty())
      parts.push_back({lines_before, part});
  };
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++lines;
    if (absl::StripAsciiWhitespace(line) != kPartMarker) continue;
    end_part(line.data());
    start = line.data() + line.size();
    lines_before = lines - 1;
  }
  end_part(text.data() + text.size());
  if (parts.empty()) parts.push_back({0, text});
  return parts;
}

std::string Timings(Job& job) {
  std::string text;
  for (const auto& [phase, milliseconds] : job.times)
    absl::StrAppendFormat(&text, "%s_ms %.2f\n", phase, milliseconds);
  return absl::StrCat(text, "parse_kib ", job.counters["parse_kib"],
                      "\npeak_kib ", PeakKib(), "\n");
}

absl::Status Run(const CommandLine& line, const PassRegistry& registry,
                 Console& console) {
  const Flags& flags = line.flags;
  // Opened first, so that a wrong path fails before the work and not after.
  HOIST_ASSIGN_OR_RETURN(const std::unique_ptr<OutputFile> output,
                         OutputFile::Open(flags.output));
  std::string summaries;
  const auto run_one = [&](int number, Loader load) {
    Job job = {flags, registry, console, {Module()}};
    const absl::StatusOr<std::string> summary =
        RunJob(job, load, number, *line.stage, *output);
    if (summary.ok())
      absl::StrAppend(&summaries, *summary, flags.timing ? Timings(job) : "");
    if (!summary.ok() && job.input.reread_source)
      job.input.source = job.input.reread_source();
    return WithSourceLine(summary.status(), job.input.source);
  };

  if (flags.split_input_file) {
    HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.input));
    int number = 0;
    for (const Part& part : SplitParts(text)) {
      if (number > 0) output->Write(absl::StrCat(kPartMarker, "\n"));
      HOIST_RETURN_IF_ERROR(run_one(number++, [&](const LoadOptions& options) {
        // Blank lines in front keep the line numbers those of the file.
        return LoadModuleFromBytes(
            absl::StrCat(std::string(part.lines_before, '\n'), part.text),
            flags.input == "-" ? "<stdin>" : flags.input, options);
      }));
    }
  } else {
    HOIST_RETURN_IF_ERROR(run_one(0, [&](const LoadOptions& options) {
      return LoadModule(flags.input, options);
    }));
  }
  HOIST_RETURN_IF_ERROR(output->Commit());
  if (!summaries.empty()) console.Print(summaries);
  return absl::OkStatus();
}

// Passes make and drop module-sized arrays. Left to itself, glibc returns each
// to the kernel and then pays a page fault for every page of the next.
void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
  mallopt(M_TOP_PAD, 4 << 20);
#endif
}

}  // namespace

int HloOptMain(int argc, const char* const* argv,
               const PassRegistry& registry) {
  PrepareProcess();
  KeepFreedMemory();
  Console console("hlo-opt");
  const std::vector<Stage> stages = AllStages();
  const absl::StatusOr<CommandLine> line = ReadCommandLine(
      absl::MakeConstSpan(argv, argc).subspan(std::min(argc, 1)), registry,
      stages);
  if (!line.ok()) return console.Misuse(line.status());
  if (line->answer) return console.Answer(*line->answer);
  for (const std::string& warning : line->warnings) console.Warn(warning);
  const absl::Status status = Run(*line, registry, console);
  return status.ok() ? kExitDone : console.Refuse(status);
}

}  // namespace hoist
