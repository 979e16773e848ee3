// Internal: how a check says what it expected and what it found.

#ifndef HOIST_REFUSAL_H_
#define HOIST_REFUSAL_H_

#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

// One part of a message. Long shapes and lists are cut short.
class Phrase {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Phrase(const char* text) : kind_(Kind::kText), text_(text) {}
  Phrase(absl::string_view text) : kind_(Kind::kText), text_(text) {}
  Phrase(const std::string& text) : kind_(Kind::kText), text_(text) {}
  Phrase(int number) : kind_(Kind::kNumber), number_(number) {}
  Phrase(int64_t number) : kind_(Kind::kNumber), number_(number) {}
  Phrase(size_t number)
      : kind_(Kind::kNumber), number_(static_cast<int64_t>(number)) {}
  Phrase(ElementType type) : Phrase(ElementTypeName(type)) {}
  Phrase(Shape shape) : kind_(Kind::kShape), shape_(shape) {}
  Phrase(absl::Span<const int64_t> list) : kind_(Kind::kList), list_(list) {}
  Phrase(const ShapeIndex& list) : kind_(Kind::kList), list_(list) {}
  // NOLINTEND(google-explicit-constructor)

  void AppendTo(std::string& out) const;

 private:
  enum class Kind : uint8_t { kText, kNumber, kShape, kList };

  Kind kind_;
  union {
    absl::string_view text_;
    int64_t number_;
    Shape shape_;
    absl::Span<const int64_t> list_;
  };
};

[[gnu::cold]] absl::Status Refusal(std::initializer_list<Phrase> phrases);

}  // namespace hoist::internal

// Returns the message, which is made only if the condition fails.
#define HOIST_REQUIRE(condition, ...)                   \
  do {                                                  \
    if (!(condition)) [[unlikely]]                      \
      return ::hoist::internal::Refusal({__VA_ARGS__}); \
  } while (false)

#endif  // HOIST_REFUSAL_H_
