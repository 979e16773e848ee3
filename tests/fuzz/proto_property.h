// What must hold for any bytes at all that are read as a proto.

#ifndef HOIST_TESTS_FUZZ_PROTO_PROPERTY_H_
#define HOIST_TESTS_FUZZ_PROTO_PROPERTY_H_

#include <string>

#include "absl/strings/string_view.h"

namespace hoist {

// They are refused with a located error, or give a module that can be verified
// and printed. A valid one reads back from both its text and its proto. Gives
// what went wrong, or "".
std::string ProtoPropertyViolation(absl::string_view bytes);

}  // namespace hoist

#endif  // HOIST_TESTS_FUZZ_PROTO_PROPERTY_H_
