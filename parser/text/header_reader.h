// Internal: reads what comes before a module's computations.

#ifndef HOIST_PARSER_TEXT_HEADER_READER_H_
#define HOIST_PARSER_TEXT_HEADER_READER_H_

#include "hoist/hlo/module_config.h"
#include "hoist/parser/text/read_context.h"

namespace hoist::text {

// What follows the word "HloModule".
void ReadModuleLine(ReadContext& context, ModuleConfig& config);
// The four tables, if they are there.
void ReadStackFrames(Cursor& in, StackFrames& tables);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_HEADER_READER_H_
