#include "hoist/tools/opt/command_line.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <limits>
#include <system_error>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "hoist/backend/executable_file.h"
#include "hoist/hlo/limits.h"
#include "hoist/parser/io/profile.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/parallel.h"
#include "hoist/support/status_macros.h"
#include "hoist/support/version.h"
#include "hoist/tools/cli/flag_set.h"
#include "hoist/tools/opt/pass_manual.h"
#include "hoist/tools/opt/xla_names.h"

namespace hoist {
namespace {

constexpr absl::string_view kUsage = R"(Usage: hlo-opt [FILE] [flags]

Reads an HLO module, optimizes it, plans its memory and writes it back. FILE is
HLO or StableHLO text, a proto (.pb, .pbtxt), a log, an --xla_dump_to folder, a
profile (.xplane.pb), a saved executable (.hoistx), or - for standard input,
which a pipe needs no name for.

Examples:
  hlo-opt model.hlo                                  parse, verify, print
  hlo-opt model.hlo --platform=tpu-v5e -o out.hlo    finish it for a chip
  hlo-opt model.hlo --passes=optimize -o fast.hlo    optimize it for XLA
  hlo-opt model.hlo --passes='conditional-code-motion{explain=true},dce' --check
  hlo-opt model.hlo --stage=buffer-assignment        where the memory goes
  hlo-opt dump/ --module=jit_step --stage=html -o report.html
  hlo-opt new.mlir --baseline=old.mlir --platform=gpu-h100 --stage=diff
)";

struct Questions {
  bool help = false;
  bool version = false;
  bool list_passes = false;
  bool list_stages = false;
  bool list_platforms = false;
  bool describe_passes = false;
};

absl::Status Expected(absl::string_view what, absl::string_view found) {
  return absl::InvalidArgumentError(
      absl::StrCat("expected ", what, ", found '", found, "'"));
}

void AddInputFlags(FlagSet& set, CommandLine& line) {
  set.Add("format=NAME",
          "hlo, txt, pb, pbtxt or stablehlo, whatever FILE is called. With "
          "stablehlo, standard output is that too.",
          [&](absl::string_view name) {
            line.load.format = FileFormatNamed(name);
            return line.load.format
                       ? absl::OkStatus()
                       : Expected("hlo, txt, pb, pbtxt or stablehlo", name);
          });
  set.AddText("module=NAME",
              "Which module of a folder, a profile or a log to take.",
              line.load.module_name);
  set.AddSwitch(
      "split-input-file",
      "Treat each part between '// -----' lines as a file of its own.",
      line.split_input_file);
  set.Add("verify=LEVEL", "none, default or strict.",
          [&](absl::string_view level) {
            line.request.verify = level == "none"     ? VerifyLevel::kNone
                                  : level == "strict" ? VerifyLevel::kStrict
                                                      : VerifyLevel::kDefault;
            return line.request.verify != VerifyLevel::kDefault ||
                           level == "default"
                       ? absl::OkStatus()
                       : Expected("none, default or strict", level);
          });
}

void AddPassFlags(FlagSet& set, CommandLine& line, int64_t& threads,
                  const PassRegistry& registry) {
  set.Add("passes=LIST", "Run just these: a,b{key=value},fixed-point(c,d).",
          [&](absl::string_view list) {
            line.request.passes = std::string(list);
            return Pipeline::Parse(list, registry).status();
          });
  set.Add("platform=NAME",
          "Size and cost for this chip and, without --passes, run its whole "
          "pipeline.",
          [&](absl::string_view name) {
            HOIST_RETURN_IF_ERROR(RefuseXlaPlatform(name));
            HOIST_ASSIGN_OR_RETURN(const Chip* chip, FindChip(name));
            line.request.chip = *chip;
            return absl::OkStatus();
          });
  set.AddText("chip=FILE",
              "Like --platform, for a chip described in a text proto.",
              line.chip_file);
  set.AddText("mesh=AXIS=N,...",
              "First resize the mesh's axes: data=64,model=4.",
              line.request.mesh);
  set.AddText("branch-odds=LIST",
              "How often branches run: cond.1=1:99,switch.2=1:1:2.",
              line.request.branch_odds);
  set.Add(
      "memory-limit=SIZE", "Rematerialize to fit in, say, 16GiB, or fail.",
      [&](absl::string_view size) {
        HOIST_ASSIGN_OR_RETURN(line.request.memory_limit, ParseByteSize(size));
        return line.request.memory_limit > 0 ? absl::OkStatus()
                                             : Expected("a size above 0", size);
      });
  set.AddSwitch("check",
                "Evaluate before and after every pass; fail on a difference.",
                line.request.check);
  set.AddSwitch("verify-each", "Verify after every pass.",
                line.request.verify_each);
  set.AddNumber("threads=N", "By default, every core.", 1, 4096, threads);
  set.Add("xla_disable_hlo_passes=LIST",
          "Skip these passes, inside pipelines too.",
          [&](absl::string_view list) {
            line.request.disabled_passes =
                absl::StrSplit(list, ',', absl::SkipEmpty());
            return absl::OkStatus();
          });
}

void AddOutputFlags(FlagSet& set, CommandLine& line, bool& no_metadata) {
  set.Add("stage=NAME", "What to print: see below.",
          [&](absl::string_view name) {
            HOIST_RETURN_IF_ERROR(RefuseXlaStage(name));
            HOIST_ASSIGN_OR_RETURN(line.request.stage, StageNamed(name));
            return absl::OkStatus();
          });
  set.AddText(
      "baseline=FILE",
      "For --stage=diff and html: the earlier module, folder or profile.",
      line.request.baseline);
  set.AddText("baseline-module=NAME",
              "Its module, if --module does not name that too.",
              line.request.baseline_module);
  set.Add("max-growth=PERCENT",
          "For --stage=diff: fail if memory, time or bytes sent grew by more.",
          [&](absl::string_view text) {
            double percent = 0;
            if (!absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent) ||
                !std::isfinite(percent) || percent < 0)
              return Expected("a percentage, such as 2%", text);
            line.request.max_growth = percent / 100;
            return absl::OkStatus();
          });
  set.AddSwitch("json", "Print the stage as one JSON object.",
                line.request.json);
  set.Add("o=PATH",
          "Where the result goes, whole or not at all. A module is written as "
          "a proto to .pb and .pbtxt, and as StableHLO to .mlir.",
          [&](absl::string_view path) {
            line.output = path.empty() ? "-" : std::string(path);
            return absl::OkStatus();
          });
  set.AddSwitch(
      "emit-proto",
      "Write an HloProto, with the buffer assignment if there is one.",
      line.writing.hlo_proto);
  set.AddSwitch("no-metadata", "Leave out metadata and stack frames.",
                no_metadata);
  set.AddSwitch("canonical-names",
                "Name by structure, so that two dumps can be diffed.",
                line.writing.canonical_names);
  set.AddText("save-executable=PATH",
              "Save what --platform made, as a .hoistx file.",
              line.save_executable);
  set.AddText("arguments=FILE",
              "For --stage=value and --check: one literal a line.",
              line.request.arguments_file);
  set.AddNumber("seed=N", "Seeds the inputs of --stage=value and --check.", 0,
                std::numeric_limits<int64_t>::max(), line.request.seed);
  set.AddNumber("replicas=N", "For --stage=value: how many replicas to run.", 1,
                kMaxDevices, line.request.replicas);
  set.AddSwitch("timing", "Print the milliseconds of each phase.", line.timing);
  set.AddText("xla_dump_to=FOLDER",
              "Write the module there before and after the passes.",
              line.request.dump_folder);
  set.AddText("xla_dump_hlo_pass_re=REGEX",
              "Dump after each pass whose name matches, too.",
              line.request.dump_pass_pattern);
}

void AddBoundFlags(FlagSet& set, Request& request) {
  set.Add("max-bytes=SIZE",
          "For --stage=buffer-assignment: fail if the total is more.",
          [&](absl::string_view size) {
            HOIST_ASSIGN_OR_RETURN(request.max_bytes, ParseByteSize(size));
            return absl::OkStatus();
          });
  const auto reader_of = [](std::optional<double>& bound) {
    return [&bound](absl::string_view text) {
      double value = 0;
      if (!absl::SimpleAtod(text, &value) || !std::isfinite(value) || value < 0)
        return Expected("a number, such as 4e12 or 0.25", text);
      bound = value;
      return absl::OkStatus();
    };
  };
  set.Add(
      "max-flops=N",
      "For --stage=cost: fail if there are more, or if not all can be counted.",
      reader_of(request.max_flops));
  set.Add("max-seconds=N", "The same for the time on --platform.",
          reader_of(request.max_seconds));
}

void AddQuestions(FlagSet& set, Questions& asked) {
  set.AddSwitch("list-passes", "Print the passes' names.", asked.list_passes);
  set.AddSwitch("describe-passes",
                "Print what each pass does, and its options.",
                asked.describe_passes);
  set.AddSwitch("list-stages", "Print the stages' names.", asked.list_stages);
  set.AddSwitch("list-platforms", "Print the chips' names.",
                asked.list_platforms);
  set.AddSwitch("version", "Print the version.", asked.version);
  set.AddSwitch("help", "Print this.", asked.help);
}

std::optional<std::string> Answer(const Questions& asked, const FlagSet& set,
                                  const PassRegistry& registry) {
  std::string text;
  if (asked.help) {
    absl::StrAppend(&text, kUsage, "\nFlags:\n", set.Help(), "\nStages:\n");
    for (const StageInfo& stage : AllStages())
      absl::StrAppendFormat(&text, "  %-19s %s\n", stage.name, stage.summary);
    text +=
        "\nExit status: 0 done, 1 input refused or check failed, 2 command "
        "line wrong.\n";
  } else if (asked.version) {
    absl::StrAppend(&text, "hlo-opt (Hoist) ", kVersion, "\n");
  } else if (asked.list_passes) {
    for (const PassInfo* pass : registry.passes())
      absl::StrAppend(&text, text.empty() ? "" : ",", pass->name);
    text += '\n';
  } else if (asked.describe_passes) {
    text = PassManual(registry);
  } else if (asked.list_stages) {
    for (const StageInfo& stage : AllStages())
      absl::StrAppend(&text, stage.name, "\n");
  } else if (asked.list_platforms) {
    for (const Chip& chip : BuiltinChips()) {
      if (RefuseXlaPlatform(chip.name).ok())
        absl::StrAppend(&text, chip.name, "\n");
    }
  } else {
    return std::nullopt;
  }
  return text;
}

// Not a terminal, where the command would seem to hang, nor /dev/null.
bool HasPipedInput() {
  struct stat input = {};
  return fstat(STDIN_FILENO, &input) == 0 && !S_ISCHR(input.st_mode);
}

// Whether or not the file exists yet.
bool AreOneFile(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  if (a.empty() || b.empty() || a == "-" || b == "-") return false;
  std::error_code error;
  if (fs::exists(a, error))
    return fs::is_regular_file(a, error) && fs::equivalent(a, b, error);
  const fs::path first = fs::weakly_canonical(fs::absolute(a, error), error);
  return !error && first == fs::weakly_canonical(fs::absolute(b, error), error);
}

// A module may be rewritten in place. Nothing else may replace a file that the
// run reads or writes.
absl::Status CheckOutputs(const CommandLine& line) {
  const auto is_executable = [](const std::string& path) {
    return absl::EndsWithIgnoreCase(path, kExecutableExtension);
  };
  if (is_executable(line.output)) {
    return absl::InvalidArgumentError(
        "-o writes a module, not an executable; use --save-executable");
  }
  const bool rewrites_input =
      (line.request.stage == Stage::kHlo || line.writing.hlo_proto) &&
      !line.request.json && line.load.module_name.empty() &&
      !absl::EndsWithIgnoreCase(line.input, io::kProfileExtension);
  const std::string none;
  const std::string& saved = line.save_executable;
  const std::tuple<const std::string&, const std::string&, const char*>
      pairs[] = {
          {line.output, saved, "-o and --save-executable"},
          {line.output, rewrites_input ? none : line.input, "-o and the input"},
          {line.output, line.chip_file, "-o and --chip"},
          {line.output, line.request.baseline, "-o and --baseline"},
          {saved, line.request.baseline, "--save-executable and --baseline"},
          {line.output, line.request.arguments_file, "-o and --arguments"},
          {saved, is_executable(line.input) ? none : line.input,
           "--save-executable and the input"},
          {saved, line.chip_file, "--save-executable and --chip"},
          {saved, line.request.arguments_file,
           "--save-executable and --arguments"},
      };
  for (const auto& [written, other, names] : pairs) {
    if (!AreOneFile(written, other)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(names, " are both ", written, ", so one would be lost"));
  }
  return absl::OkStatus();
}

absl::Status CheckCombination(const CommandLine& line) {
  const Request& request = line.request;
  const OutputOptions& writing = line.writing;
  const bool has_chip = request.chip || !line.chip_file.empty();
  const bool is_module = request.stage == Stage::kHlo;
  const bool is_stablehlo =
      is_module && writing.format == FileFormat::kStablehlo;
  const bool is_proto =
      writing.hlo_proto ||
      (is_module && !is_stablehlo && writing.format != FileFormat::kText);
  const std::pair<bool, absl::string_view> conflicts[] = {
      {request.chip && !line.chip_file.empty(),
       "give --platform or --chip, not both"},
      {is_stablehlo &&
           (request.json || writing.canonical_names || writing.hlo_proto),
       "--json, --canonical-names and --emit-proto are for HLO, not for a "
       ".mlir file"},
      {is_stablehlo && has_chip && !request.passes,
       "StableHLO cannot say the schedule of a finished module; write HLO, or "
       "name --passes"},
      {request.json && is_proto, "--json cannot be written as a proto"},
      {writing.canonical_names && is_proto,
       "--canonical-names is for text, not protos"},
      {writing.hlo_proto && !is_module &&
           (!InfoOf(request.stage).plans_memory ||
            request.stage == Stage::kDiff),
       "--emit-proto writes a module, which this stage does not"},
      {line.split_input_file && is_proto &&
           writing.format == FileFormat::kBinaryProto,
       "a binary proto holds one module, so it cannot take --split-input-file"},
      {!line.save_executable.empty() &&
           (!has_chip || request.passes || line.split_input_file),
       "--save-executable needs --platform or --chip, and neither --passes nor "
       "--split-input-file"},
  };
  for (const auto& [conflicts_here, message] : conflicts) {
    if (conflicts_here) return absl::InvalidArgumentError(message);
  }
  HOIST_RETURN_IF_ERROR(CheckOutputs(line));
  return CheckRequest(request);
}

}  // namespace

absl::StatusOr<CommandLine> ReadCommandLine(
    absl::Span<const char* const> arguments, const PassRegistry& registry) {
  CommandLine line;
  line.request.registry = &registry;
  int64_t threads = CoreCount();
  bool no_metadata = false;
  Questions asked;
  std::vector<std::string> ignored;
  FlagSet set;
  AddInputFlags(set, line);
  AddPassFlags(set, line, threads, registry);
  AddOutputFlags(set, line, no_metadata);
  AddBoundFlags(set, line.request);
  AddQuestions(set, asked);
  set.Ignore("xla_", ignored);
  HOIST_ASSIGN_OR_RETURN(const std::vector<std::string> files,
                         set.Parse(arguments));

  line.answer = Answer(asked, set, registry);
  if (line.answer) return line;
  for (const std::string& name : ignored)
    HOIST_RETURN_IF_ERROR(RefuseXlaFlag(name));
  if (files.empty() && !HasPipedInput())
    return absl::InvalidArgumentError(
        "no input file; --help shows how to call hlo-opt");
  if (files.size() > 1)
    return absl::InvalidArgumentError(absl::StrCat(
        "expected one input file, found '", absl::StrJoin(files, "', '"), "'"));
  line.input = files.empty() ? "-" : files.front();
  line.load.finished = WantsFinishedModule(line.request);
  if (line.request.baseline_module.empty())
    line.request.baseline_module = line.load.module_name;
  line.request.threads = line.writing.threads = static_cast<int>(threads);
  line.writing.format = FileFormatOfPath(line.output);
  const bool is_finished =
      (line.request.chip || !line.chip_file.empty()) && !line.request.passes;
  if (line.output == "-" && line.load.format == FileFormat::kStablehlo &&
      !is_finished && !line.request.json && !line.writing.canonical_names &&
      !line.writing.hlo_proto)
    line.writing.format = FileFormat::kStablehlo;
  line.writing.metadata = !no_metadata;
  line.writing.json = line.request.json;
  HOIST_RETURN_IF_ERROR(CheckCombination(line));
  for (const std::string& name : ignored)
    line.warnings.push_back(
        absl::StrCat("--", name, " is XLA's own, and is ignored"));
  for (const std::string& name : line.request.disabled_passes) {
    if (registry.Find(name) == nullptr)
      line.warnings.push_back(
          absl::StrCat("there is no pass '", name, "' to disable"));
  }
  return line;
}

}  // namespace hoist
