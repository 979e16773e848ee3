// Internal: passes and stages for Python. They go through hlo-opt's own job, so
// that both take the same options and give the same answers.

#ifndef HOIST_PYTHON_NATIVE_JOBS_H_
#define HOIST_PYTHON_NATIVE_JOBS_H_

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "hoist/python/native/handles.h"

namespace hoist::python {

// A name, and a function that returns whether it changed the module.
using PythonPass = std::pair<std::string, std::function<bool()>>;

struct JobResult {
  bool changed = false;
  std::string output;  // Of the stage, or else the summary.
  std::vector<std::string> messages;
};

// `flags` are hlo-opt's. With the `hlo` stage the module is changed, unless the
// job fails; any other stage works on a copy.
JobResult RunJob(const ModuleHandle& owner,
                 const std::vector<std::string>& flags,
                 const std::vector<PythonPass>& passes);

}  // namespace hoist::python

#endif  // HOIST_PYTHON_NATIVE_JOBS_H_
