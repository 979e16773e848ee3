#include "hoist/support/parallel.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <vector>

namespace hoist {
namespace {

struct Jobs {
  size_t count;
  absl::FunctionRef<void(size_t)> job;
  std::atomic<size_t> next = 0;
};

void* TakeJobs(void* shared) {
  Jobs& jobs = *static_cast<Jobs*>(shared);
  for (size_t i = jobs.next++; i < jobs.count; i = jobs.next++) jobs.job(i);
  return nullptr;
}

}  // namespace

int CoreCount() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores)
                                                          : 1;
}

void ParallelFor(size_t count, int threads,
                 absl::FunctionRef<void(size_t)> job) {
  Jobs jobs{count, job};
  // Not std::thread, which throws when the system has no more to give: the
  // threads that we did get can do all the work.
  std::vector<pthread_t> workers;
  while (workers.size() + 1 < std::min<size_t>(count, std::max(threads, 1))) {
    pthread_t worker;
    if (pthread_create(&worker, nullptr, TakeJobs, &jobs) != 0) break;
    workers.push_back(worker);
  }
  TakeJobs(&jobs);
  for (const pthread_t worker : workers) pthread_join(worker, nullptr);
}

}  // namespace hoist
