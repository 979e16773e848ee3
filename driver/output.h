// Writes a module in any of the forms that hlo-opt has.

#ifndef HOIST_DRIVER_OUTPUT_H_
#define HOIST_DRIVER_OUTPUT_H_

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/driver/driver.h"
#include "hoist/parser/io/module_file.h"

namespace hoist {

struct OutputOptions {
  FileFormat format = FileFormat::kText;
  // An HloProto, which can hold a buffer assignment. For kText, a text proto.
  bool hlo_proto = false;
  bool metadata = true;
  // These three are for text.
  bool canonical_names = false;
  bool json = false;
  int threads = 1;
};

absl::StatusOr<std::string> SerializeModule(const Module& module,
                                            const OutputOptions& options);
// With its plan, or else the assignment that came in. Writes nothing if it
// fails.
absl::Status WriteSubject(const Subject& subject, const OutputOptions& options,
                          absl::FunctionRef<void(absl::string_view)> write);

// The contents of a .hoistx file. The back end must have finished the module.
absl::StatusOr<std::string> SerializeExecutable(const Subject& subject);

}  // namespace hoist

#endif  // HOIST_DRIVER_OUTPUT_H_
