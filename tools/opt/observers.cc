#include "hoist/tools/opt/observers.h"

#include <regex.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"

namespace hoist {

absl::Status Recorder::BeforePass(const PassInfo& pass,
                                  const PassOptions& /*options*/,
                                  const Module& /*module*/) {
  job_.console.Progress(pass.name);
  running_.emplace_back();
  return absl::OkStatus();
}

absl::Status Recorder::AfterPass(const PassInfo& pass,
                                 const PassOptions& /*options*/,
                                 const Module& /*module*/, bool changed) {
  job_.AddTime(pass.name, running_.back().milliseconds());
  running_.pop_back();
  job_.changed = job_.changed || changed;
  return absl::OkStatus();
}

void Recorder::Warning(absl::string_view pass, absl::string_view text) {
  job_.console.Warn(absl::StrCat(pass, ": ", text));
}

void Recorder::Note(absl::string_view /*pass*/, absl::string_view text) {
  job_.console.Print(text);
}

void Recorder::Count(absl::string_view counter, int64_t amount) {
  job_.counters[std::string(counter)] += amount;
}

void Recorder::Progress(absl::string_view task, int64_t done, int64_t total) {
  job_.console.Progress(task, done, total);
}

void Recorder::Remark(absl::string_view pass, Instr at,
                      absl::string_view text) {
  job_.remarks.push_back({std::string(pass), at.id(), std::string(text)});
}

absl::Status Dumper::Dump(const Module& module, absl::string_view label) const {
  if (flags_.dump_folder.empty()) return absl::OkStatus();
  // The name is the input's to choose, and must not lead out of the folder.
  std::string name(module.name().substr(0, 100));
  std::replace_if(
      name.begin(), name.end(),
      [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '.'; },
      '_');
  std::error_code reported_by_write;
  std::filesystem::create_directories(flags_.dump_folder, reported_by_write);
  return WriteFile(
      absl::StrFormat("%s/module_%04d.%s.%s.txt", flags_.dump_folder,
                      module_number_, name, label),
      PrintModule(module));
}

absl::Status Dumper::AfterPass(const PassInfo& pass,
                               const PassOptions& /*options*/,
                               const Module& module, bool /*changed*/) {
  if (flags_.dump_pass_pattern.empty()) return absl::OkStatus();
  HOIST_ASSIGN_OR_RETURN(const bool wanted,
                         NameMatches(pass.name, flags_.dump_pass_pattern));
  return wanted ? Dump(module,
                       absl::StrFormat("%04d.after_%s", step_++, pass.name))
                : absl::OkStatus();
}

absl::StatusOr<bool> NameMatches(const std::string& name,
                                 const std::string& pattern) {
  regex_t compiled;
  if (const int error =
          regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB);
      error != 0) {
    char reason[128];
    regerror(error, &compiled, reason, sizeof(reason));
    return absl::InvalidArgumentError(
        absl::StrCat("'", pattern, "' is not a regular expression: ", reason));
  }
  const bool matches = regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

}  // namespace hoist
