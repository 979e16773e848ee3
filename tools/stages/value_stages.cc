#include "hoist/tools/stages/value_stages.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/backend/executable.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/seeded_values.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/file.h"
#include "hoist/support/json_writer.h"
#include "hoist/support/status_macros.h"
#include "hoist/tools/job/job.h"

namespace hoist {
namespace {

// A located error's message, without its place and its source line.
absl::string_view ReasonOf(const absl::Status& status) {
  const absl::string_view line =
      status.message().substr(0, status.message().find('\n'));
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(line, absl::MaxSplits("error: ", 1));
  return parts.second.empty() ? line : parts.second;
}

// One list that all devices share, or a list for each in turn.
absl::StatusOr<DeviceArguments> ReadArguments(const std::string& path,
                                              Computation entry,
                                              int64_t devices) {
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::vector<std::pair<uint32_t, absl::string_view>> lines;
  uint32_t number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    if (!absl::StripAsciiWhitespace(line).empty())
      lines.emplace_back(number, line);
  }
  const size_t count = entry.parameter_count();
  if (lines.size() != count && lines.size() != count * devices) {
    return LocatedError(path, {},
                        absl::StrCat("the module takes ", count,
                                     " argument(s), one a line, but there are ",
                                     lines.size(), " line(s)"));
  }
  DeviceArguments arguments(lines.size() == count ? 1 : devices);
  for (size_t i = 0; i < lines.size(); ++i) {
    const SourcePosition position = {.line = lines[i].first};
    absl::StatusOr<Literal> literal = ParseLiteral(lines[i].second);
    if (!literal.ok())
      return LocatedError(path, position, ReasonOf(literal.status()));
    const Shape wanted = entry.parameter(i % count).shape().WithoutLayout();
    if (!SameIgnoringLayout(literal->shape(), wanted)) {
      return LocatedError(
          path, position,
          absl::StrCat("parameter ", i % count, " has shape ", wanted.text(),
                       ", not ", literal->shape().WithoutLayout().text()));
    }
    arguments[i / count].push_back(*std::move(literal));
  }
  return arguments;
}

std::string JsonOf(const RunResult& run) {
  JsonWriter json;
  json.BeginObject().Key("value").String(run.results[0].ToString());
  json.Key("devices").BeginArray();
  for (const Literal& result : run.results) json.String(result.ToString());
  json.EndArray().Key("effects").BeginArray();
  for (const Effect& effect : run.effects) json.String(effect.ToString());
  json.EndArray().Key("variables").BeginArray();
  for (const RunResult::Variable& variable : run.variables) {
    json.BeginObject()
        .Key("name")
        .String(variable.name)
        .Key("device")
        .Int(variable.device);
    json.Key("value").String(variable.value.ToString()).EndObject();
  }
  return json.EndArray().EndObject().Take();
}

absl::StatusOr<RunResult> RunModule(Job& job, const DeviceArguments& arguments,
                                    const EvalOptions& options) {
  if (!job.plan || !job.chip)
    return EvaluateOnDevices(job.module(), arguments, options);
  return RunExecutable(
      {.chip = *job.chip, .module = job.module(), .plan = *job.plan}, arguments,
      /*replicas=*/0, options);
}

absl::StatusOr<std::string> PrintValue(Job& job) {
  const Module& module = job.module();
  EvalOptions options = {.seed = static_cast<uint64_t>(job.flags.seed),
                         .grid = DeviceGridOf(module)};
  if (job.flags.replicas > 0) options.grid->replicas = job.flags.replicas;
  const std::string& path = job.flags.arguments_file;
  HOIST_ASSIGN_OR_RETURN(const DeviceArguments arguments,
                         path.empty() ? SeededArguments(module, options)
                                      : ReadArguments(path, module.entry(),
                                                      options.grid->count()));
  const Stopwatch watch;
  HOIST_ASSIGN_OR_RETURN(const RunResult run,
                         RunModule(job, arguments, options));
  job.AddTime("evaluate", watch.milliseconds());
  return job.flags.json ? JsonOf(run) : run.results[0].ToString();
}

}  // namespace

std::vector<Stage> ValueStages() {
  return {{.name = "value",
           .summary = "The first device's result, as one literal on one line.",
           .run = PrintValue}};
}

}  // namespace hoist
