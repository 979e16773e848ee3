// Says what an instruction should look like, in one line of text.

#ifndef HOIST_TESTS_CONDITIONAL_EXPRESSION_H_
#define HOIST_TESTS_CONDITIONAL_EXPRESSION_H_

#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"

namespace hoist {

// A pattern is an opcode or "_", then perhaps ":N" for a tuple index or a
// scalar constant's value, then perhaps its operands' patterns in brackets.
// "gte" is get-tuple-element. For example:
// "add(gte:1(conditional),constant:2)".
bool LooksLike(Instr instr, absl::string_view pattern);

}  // namespace hoist

#endif  // HOIST_TESTS_CONDITIONAL_EXPRESSION_H_
