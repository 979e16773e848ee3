// Your own hlo-opt: every flag and stage of the real one, and one more pass.

#include "absl/strings/str_cat.h"
#include "hoist/hoist.h"

namespace {

absl::StatusOr<bool> CountInstructions(hoist::Module& module,
                                       hoist::PassContext& context) {
  context.Note(absl::StrCat(module.instruction_count(), " instructions"));
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  hoist::PassRegistry passes = hoist::BuiltinPasses();
  if (!passes
           .Add({.name = "count",
                 .summary = "Counts instructions.",
                 .run = CountInstructions})
           .ok())
    return 1;
  return hoist::HloOptMain(argc, argv, passes);
}
