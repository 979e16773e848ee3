// Internal: reads an opcode, which may be known, an async short form, newer
// than the op table, or misspelt.

#ifndef HOIST_PARSER_TEXT_OPCODE_READER_H_
#define HOIST_PARSER_TEXT_OPCODE_READER_H_

#include "absl/strings/string_view.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/read_context.h"

namespace hoist::text {

struct OperationHead {
  Opcode opcode = Opcode::kUnknown;
  absl::string_view word;  // The opcode as written.
  // As in "fusion-start": `opcode` is that of the wrapped instruction.
  bool is_wrapped = false;
  // An operand written in place: a comma after it starts the next operand.
  bool is_nested = false;
  Shape shape;
};

// `name` is the instruction's. Leaves is_nested and shape to the caller.
OperationHead ReadOpcode(ReadContext& context, absl::string_view name);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_OPCODE_READER_H_
