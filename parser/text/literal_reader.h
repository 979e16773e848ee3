// Internal: reads the values of constants.

#ifndef HOIST_PARSER_TEXT_LITERAL_READER_H_
#define HOIST_PARSER_TEXT_LITERAL_READER_H_

#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/shape_reader.h"

namespace hoist::text {

// What is inside constant(...). Gives no literal after a failure, or if any of
// the values were left out as "{...}".
Literal ReadValues(Cursor& in, Shape shape);

// "s32[2] {1, 2}", or a tuple of such. Values may not be left out.
Literal ReadLiteral(Cursor& in, ShapeReader& shapes);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_LITERAL_READER_H_
