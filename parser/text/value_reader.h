// Internal: reads an attribute's value, by its kind in attributes.def.

#ifndef HOIST_PARSER_TEXT_VALUE_READER_H_
#define HOIST_PARSER_TEXT_VALUE_READER_H_

#include "hoist/hlo/attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/shape_reader.h"

namespace hoist::text {

// Stores the value unless it is the default. Gives false, without failing, for
// a word that the table does not list. Not for callees or a tuple index.
bool ReadAttributeValue(Cursor& in, ShapeReader& shapes, Attr key,
                        Attributes& attributes);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_VALUE_READER_H_
