// What must hold for any bytes at all that are read as HLO text.

#ifndef HOIST_TESTS_FUZZ_TEXT_PROPERTY_H_
#define HOIST_TESTS_FUZZ_TEXT_PROPERTY_H_

#include <string>

#include "absl/strings/string_view.h"

namespace hoist {

// They are refused with a located error, or give a module whose text reads back
// as the same module, as valid as before. Gives what went wrong, or "".
std::string TextPropertyViolation(absl::string_view bytes);

}  // namespace hoist

#endif  // HOIST_TESTS_FUZZ_TEXT_PROPERTY_H_
