// Internal: what hlo-opt's command line asks for.

#ifndef HOIST_TOOLS_JOB_FLAGS_H_
#define HOIST_TOOLS_JOB_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hoist/cost_model/chip.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/module_file.h"

namespace hoist {

struct Flags {
  std::string input;
  std::optional<FileFormat> format;
  std::string module_name;
  bool split_input_file = false;
  VerifyLevel verify = VerifyLevel::kDefault;

  std::optional<std::string> passes;
  std::vector<std::string> disabled_passes;
  const Chip* platform = nullptr;
  std::string chip_file;
  std::string branch_odds;
  int64_t memory_limit = 0;
  int64_t threads = 1;
  bool check = false;
  bool verify_each = false;

  std::string stage = "hlo";
  bool json = false;
  std::string arguments_file;
  int64_t seed = 0;
  int64_t replicas = 0;  // 0: as many as the module says.

  std::string output = "-";
  bool emit_proto = false;
  bool no_metadata = false;
  bool canonical_names = false;
  std::string save_executable;
  std::string dump_folder;
  std::string dump_pass_pattern;
  bool timing = false;
};

}  // namespace hoist

#endif  // HOIST_TOOLS_JOB_FLAGS_H_
