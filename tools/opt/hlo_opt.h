// hlo-opt as a library call, for building the same tool with passes of your
// own:
//
//   int main(int argc, char** argv) {
//     hoist::PassRegistry passes = hoist::BuiltinPasses();
//     if (!passes.Add({.name = "my-pass", .run = MyPass}).ok()) return 1;
//     return hoist::HloOptMain(argc, argv, passes);
//   }

#ifndef HOIST_TOOLS_OPT_HLO_OPT_H_
#define HOIST_TOOLS_OPT_HLO_OPT_H_

#include "hoist/passes/registry.h"

namespace hoist {

// Returns the exit status. Unlike the rest of the library it prints, and it
// takes the process for its own: it sets handlers and tunes the allocator.
int HloOptMain(int argc, const char* const* argv, const PassRegistry& registry);

}  // namespace hoist

#endif  // HOIST_TOOLS_OPT_HLO_OPT_H_
