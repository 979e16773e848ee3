// Internal: reads a whole module.

#ifndef HOIST_PARSER_TEXT_MODULE_READER_H_
#define HOIST_PARSER_TEXT_MODULE_READER_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/text_parser.h"

namespace hoist::text {

absl::StatusOr<Module> ReadModule(absl::string_view text,
                                  const ParseOptions& options);

// Frees the text as it goes, so it cannot say where a fault lies.
std::optional<Module> ConsumeModule(std::string text,
                                    const ParseOptions& options);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_MODULE_READER_H_
