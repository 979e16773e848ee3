// Internal: the parts of values that the IR holds as text, for whoever needs
// them apart. To go the other way, write the text: strings with AppendQuoted.

#ifndef HOIST_PARSER_TEXT_FIELDS_H_
#define HOIST_PARSER_TEXT_FIELDS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hoist::text {

struct Field {
  absl::string_view key;
  // As written: with its quotes or its braces, if it has them.
  absl::string_view value;
};

// Splits key=value pairs with spaces or commas between them, with or without
// braces around them all. Fits Metadata::fields, statistics, domain,
// result_accuracy and sparsity_config, and the braced values inside those.
absl::StatusOr<std::vector<Field>> SplitFields(absl::string_view text);

// Splits "{a, b}" or "(a, b)" at its own commas. Fits origin's tuples, lists of
// numbers and a sharding's list of metadata.
absl::StatusOr<std::vector<absl::string_view>> SplitList(
    absl::string_view text);

// The contents of a string in double quotes.
absl::StatusOr<std::string> Unquote(absl::string_view quoted);
void AppendQuoted(absl::string_view contents, std::string& out);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_FIELDS_H_
