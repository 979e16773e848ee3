#include "hoist/parser/text_parser.h"

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/literal_reader.h"
#include "hoist/parser/text/module_reader.h"
#include "hoist/parser/text/shape_reader.h"
#include "hoist/parser/text/sharding_reader.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using text::Cursor;

template <typename Value, typename Read>
absl::StatusOr<Value> ParseWhole(absl::string_view source, Read read) {
  Cursor in(source);
  text::ShapeReader shapes(in);
  Value value = read(in, shapes);
  in.ExpectEnd();
  HOIST_RETURN_IF_ERROR(in.status("<text>"));
  return value;
}

}  // namespace

absl::StatusOr<Module> ParseModule(absl::string_view text,
                                   const ParseOptions& options) {
  return text::ReadModule(text, options);
}

absl::StatusOr<Shape> ParseShape(absl::string_view text) {
  return ParseWhole<Shape>(text, [](Cursor& /*in*/, text::ShapeReader& shapes) {
    return shapes.Read();
  });
}

absl::StatusOr<Sharding> ParseSharding(absl::string_view text) {
  return ParseWhole<Sharding>(text,
                              [](Cursor& in, text::ShapeReader& /*shapes*/) {
                                return text::ReadSharding(in);
                              });
}

absl::StatusOr<Literal> ParseLiteral(absl::string_view text) {
  return ParseWhole<Literal>(text, [](Cursor& in, text::ShapeReader& shapes) {
    return text::ReadLiteral(in, shapes, text::kMaxImpliedBytes);
  });
}

}  // namespace hoist
