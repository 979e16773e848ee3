// Internal: what hlo-opt does between passes.

#ifndef HOIST_TOOLS_OPT_OBSERVERS_H_
#define HOIST_TOOLS_OPT_OBSERVERS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/passes/pass.h"
#include "hoist/tools/job/job.h"

namespace hoist {

// Times passes, shows what they say, and keeps their figures in the job.
class Recorder : public PassObserver {
 public:
  explicit Recorder(Job& job) : job_(job) {}

  absl::Status BeforePass(const PassInfo& pass, const PassOptions& options,
                          const Module& module) override;
  absl::Status AfterPass(const PassInfo& pass, const PassOptions& options,
                         const Module& module, bool changed) override;
  void Warning(absl::string_view pass, absl::string_view text) override;
  void Note(absl::string_view pass, absl::string_view text) override;
  void Count(absl::string_view counter, int64_t amount) override;
  void Progress(absl::string_view task, int64_t done, int64_t total) override;
  void Remark(absl::string_view pass, Instr at,
              absl::string_view text) override;

 private:
  Job& job_;
  std::vector<Stopwatch> running_;
};

// Writes the files of --xla_dump_to, named as XLA names its own.
class Dumper : public PassObserver {
 public:
  Dumper(const Flags& flags, int module_number)
      : flags_(flags), module_number_(module_number) {}

  absl::Status Dump(const Module& module, absl::string_view label) const;
  absl::Status AfterPass(const PassInfo& pass, const PassOptions& options,
                         const Module& module, bool changed) override;

 private:
  const Flags& flags_;
  int module_number_;
  int step_ = 0;
};

// Whether an extended regular expression matches part of the name.
absl::StatusOr<bool> NameMatches(const std::string& name,
                                 const std::string& pattern);

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_OBSERVERS_H_
