// Checks of the module as a whole: its call graph, and its entry's contract.

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/checks.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

// The shape that the caller of the module sees.
Shape ParameterShape(const Module& module, int64_t number) {
  const ModuleConfig& config = module.config();
  return config.entry_result_shape ? config.entry_parameter_shapes[number]
                                   : module.entry().parameter(number).shape();
}

absl::Status CheckEntryLayout(const Module& module) {
  const ModuleConfig& config = module.config();
  if (!config.entry_result_shape) return absl::OkStatus();
  ShapeChecker shapes;
  HOIST_RETURN_IF_ERROR(shapes.Check(config.entry_result_shape));
  for (const Shape shape : config.entry_parameter_shapes) {
    HOIST_RETURN_IF_ERROR(shapes.Check(shape));
  }
  const Shape root = module.entry().root().shape();
  HOIST_REQUIRE(Compatible(config.entry_result_shape, root), "expected ",
                module.entry().name(), " to give ", config.entry_result_shape,
                ", found ", root);
  return RequireParameters(module.entry(), config.entry_parameter_shapes,
                           Compatible);
}

// The parts of parameters and of the result that are spoken for.
using Claims = absl::flat_hash_set<std::pair<int64_t, ShapeIndex>>;
constexpr int64_t kResult = -1;

ShapeOr Claim(const Module& module, int64_t parameter, const ShapeIndex& index,
              Claims& claims) {
  const int count = module.entry().parameter_count();
  HOIST_REQUIRE(parameter >= 0 && parameter < count,
                "expected a parameter below ", count, ", found ", parameter);
  const Shape whole = ParameterShape(module, parameter);
  HOIST_REQUIRE(whole.At(index), "expected a part of ", whole, ", found index ",
                index);
  HOIST_REQUIRE(claims.emplace(parameter, index).second, "expected parameter ",
                parameter, " ", index, " to be donated once, found it twice");
  return whole.At(index);
}

absl::Status CheckDonations(const Module& module, bool alias_sizes) {
  const ModuleConfig& config = module.config();
  const Shape result = config.entry_result_shape
                           ? config.entry_result_shape
                           : module.entry().root().shape();
  Claims claims;
  for (const InputOutputAlias& alias : config.aliases) {
    HOIST_ASSIGN_OR_RETURN(
        const Shape from,
        Claim(module, alias.parameter, alias.parameter_index, claims));
    const Shape to = result.At(alias.output);
    HOIST_REQUIRE(to, "expected a part of ", result, ", found index ",
                  alias.output);
    HOIST_REQUIRE(claims.emplace(kResult, alias.output).second,
                  "expected one alias of output ", alias.output, ", found two");
    HOIST_REQUIRE(!alias_sizes || Compatible(from, to) ||
                      from.byte_size() == to.byte_size() ||
                      PaddedByteSize(from) == PaddedByteSize(to),
                  "expected output ", alias.output, " to be as large as ", from,
                  ", found ", to);
    HOIST_REQUIRE(!from.is_array() || !to.is_array() || !alias.must_alias ||
                      from.memory_space() == to.memory_space(),
                  "expected output ", alias.output, " in the memory space of ",
                  from, ", found ", to);
  }
  for (const BufferDonor& donor : config.donors) {
    HOIST_RETURN_IF_ERROR(
        Claim(module, donor.parameter, donor.parameter_index, claims).status());
  }
  return absl::OkStatus();
}

absl::Status CheckDeviceCounts(const ModuleConfig& config) {
  for (const int64_t count : {config.replica_count, config.num_partitions}) {
    HOIST_REQUIRE(count > 0 && count <= kMaxDevices, "expected from 1 to ",
                  kMaxDevices, ", found ", count);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCallGraph(const Module& module) {
  // Callees come first, unless calls form a cycle.
  ComputationMap<int> depths(module);
  const std::vector<Computation> order = module.computations();
  ComputationMap<uint8_t> finished(module);
  for (const Computation callee : order) {
    finished[callee] = 1;
    if (callee.caller_count() == 0) continue;
    for (const Instr caller : callee.callers()) {
      if (finished[caller.parent()] != 0) {
        return ErrorAt(caller,
                       absl::StrCat("expected no recursion, found that ",
                                    callee.name(), " calls itself"));
      }
      int& depth = depths[caller.parent()];
      depth = std::max(depth, depths[callee] + 1);
      if (depth > kMaxCallDepth) {
        return ErrorAt(caller,
                       absl::StrCat("calls nest deeper than the limit of ",
                                    kMaxCallDepth));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status CheckEntry(const Module& module, bool alias_sizes) {
  const auto about = [&](const char* what, const absl::Status& status) {
    if (status.ok()) return status;
    return LocatedError(module.config().source_name,
                        module.entry().root().position(),
                        absl::StrCat(what, ": ", status.message()));
  };
  HOIST_RETURN_IF_ERROR(about("replica_count and num_partitions",
                              CheckDeviceCounts(module.config())));
  HOIST_RETURN_IF_ERROR(
      about("entry_computation_layout", CheckEntryLayout(module)));
  return about("input_output_alias and buffer_donor",
               CheckDonations(module, alias_sizes));
}

}  // namespace hoist::internal
