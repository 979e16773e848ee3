// Writes JSON text in one pass.

#ifndef HOIST_SUPPORT_JSON_WRITER_H_
#define HOIST_SUPPORT_JSON_WRITER_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace hoist {

// json.BeginObject().Key("bytes").Int(64).EndObject().Take()
//
// Strings also escape <, > and &, so the text is safe inside a <script>.
class JsonWriter {
 public:
  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();
  JsonWriter& Key(absl::string_view key);
  JsonWriter& String(absl::string_view value);
  JsonWriter& Int(int64_t value);
  JsonWriter& Double(double value);  // null unless finite.
  JsonWriter& Bool(bool value);
  JsonWriter& Null();

  std::string Take() { return std::move(text_); }

 private:
  JsonWriter& Value(absl::string_view spelling);
  void Separate();

  std::string text_;
  bool needs_comma_ = false;
};

}  // namespace hoist

#endif  // HOIST_SUPPORT_JSON_WRITER_H_
