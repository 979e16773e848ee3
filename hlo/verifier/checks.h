// Internal: what the verifier asks besides shape rules. Messages are not
// located, and each check may assume those that verifier.cc runs before it.

#ifndef HOIST_CHECKS_H_
#define HOIST_CHECKS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"

namespace hoist::internal {

// value_checks.cc. Sizes, layouts and limits, once for each distinct shape.
class ShapeChecker {
 public:
  absl::Status Check(Shape shape);

 private:
  // With every tuple inside it: empty ones are no leaves, yet cost time.
  absl::flat_hash_map<Shape, int64_t> node_counts_;
};
absl::Status CheckSharding(Sharding sharding, Shape shape);
absl::Status CheckShardingRanks(Sharding sharding, Shape shape);
absl::Status CheckAttributes(Instr instr);

// collective_checks.cc. Groups and pairs, against the module's devices.
absl::Status CheckCollective(Instr instr);

// context_checks.cc. An instruction's neighbours, and its callees' callers.
absl::Status CheckAsyncChain(Instr instr);
absl::Status CheckCallees(Instr instr);
absl::Status CheckBranchShardings(Instr instr);
absl::Status CheckLayouts(Instr instr);

// module_checks.cc. These two give located errors.
absl::Status CheckCallGraph(const Module& module);
absl::Status CheckEntry(const Module& module, bool alias_sizes);

}  // namespace hoist::internal

#endif  // HOIST_CHECKS_H_
