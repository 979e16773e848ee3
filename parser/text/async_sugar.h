// Internal: "fusion-start(x)" is short for an async-start that calls a
// computation of one fusion, and "fusion-done" for its async-done.

#ifndef HOIST_PARSER_TEXT_ASYNC_SUGAR_H_
#define HOIST_PARSER_TEXT_ASYNC_SUGAR_H_

#include <optional>

#include "absl/strings/string_view.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"

namespace hoist::text {

struct AsyncWord {
  Opcode step;  // kAsyncStart, kAsyncUpdate or kAsyncDone.
  Opcode wrapped;
};
std::optional<AsyncWord> AsyncWordNamed(absl::string_view word);

// `spec` has the wrapped opcode, but the start's shape and all attributes.
Instr AddWrappedStart(Editor& editor, Computation parent, InstrSpec spec);

// As in XLA, all that a start calls runs on its thread.
void SpreadExecutionThread(Editor& editor, Instr start);

// The instruction that a step's chain wraps. None if the chain's start is not
// at hand, or the short form would lose something.
Instr WrappedInstruction(Instr step);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_ASYNC_SUGAR_H_
