// Internal: reads the values of constants.

#ifndef HOIST_PARSER_TEXT_LITERAL_READER_H_
#define HOIST_PARSER_TEXT_LITERAL_READER_H_

#include <cstdint>

#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/shape_reader.h"

namespace hoist::text {

// What is inside constant(...). Gives no literal after a failure, or if any of
// the values were left out as "{...}".
//
// As in XLA, a lone number for an array sets its first element and leaves the
// others zero. Such an array's bytes are taken from `spare_bytes`.
Literal ReadValues(Cursor& in, Shape shape, int64_t& spare_bytes);

// The most zeros that one text may ask for without spelling them out.
inline constexpr int64_t kMaxImpliedBytes = int64_t{1} << 28;

// "s32[2] {1, 2}", or a tuple of such. Values may not be left out.
Literal ReadLiteral(Cursor& in, ShapeReader& shapes, int64_t spare_bytes);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_LITERAL_READER_H_
