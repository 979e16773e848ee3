// Internal: checks the values that the IR holds as text, and spells each the
// same however it was spaced.

#ifndef HOIST_PARSER_TEXT_METADATA_READER_H_
#define HOIST_PARSER_TEXT_METADATA_READER_H_

#include <string>

#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/parser/text/cursor.h"

namespace hoist::text {

// Reads metadata's braces and appends what Metadata::fields holds. Gives the
// key of a field that is not known, or "".
absl::string_view ReadMetadataFields(Cursor& in, std::string& out);
std::string ReadOrigin(Cursor& in);
std::string ReadStatistics(Cursor& in);
FrontendAttributes ReadFrontendAttributes(Cursor& in);
// A string in quotes, or JSON in braces, which is taken as it is.
std::string ReadStringOrJson(Cursor& in);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_METADATA_READER_H_
