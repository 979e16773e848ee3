#include "hoist/passes/builtin/builtin_passes.h"
#include "hoist/tools/opt/hlo_opt.h"

int main(int argc, char** argv) {
  return hoist::HloOptMain(argc, argv, hoist::BuiltinPasses());
}
