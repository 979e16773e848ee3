// Internal: the manual's page on passes, made from the registry.

#ifndef HOIST_TOOLS_OPT_PASS_MANUAL_H_
#define HOIST_TOOLS_OPT_PASS_MANUAL_H_

#include <string>

#include "hoist/passes/registry.h"

namespace hoist {

// In Markdown.
std::string PassManual(const PassRegistry& registry);

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_PASS_MANUAL_H_
