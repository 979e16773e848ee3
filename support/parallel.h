// Independent jobs on several threads.

#ifndef HOIST_SUPPORT_PARALLEL_H_
#define HOIST_SUPPORT_PARALLEL_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace hoist {

// The number of cores that this process may use.
int CoreCount();

// Calls job(0) ... job(count - 1) on at most `threads` threads, the caller's
// among them, and returns when all are done. A job writes only to its own slot,
// so that results do not depend on the number of threads.
void ParallelFor(size_t count, int threads,
                 absl::FunctionRef<void(size_t)> job);

}  // namespace hoist

#endif  // HOIST_SUPPORT_PARALLEL_H_
