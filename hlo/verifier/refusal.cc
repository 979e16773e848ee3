#include "hoist/hlo/verifier/refusal.h"

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {
namespace {

constexpr size_t kPhraseLength = 400;

void AppendShape(Shape shape, size_t limit, std::string& out) {
  if (!shape || !shape.is_tuple()) {
    absl::StrAppend(&out, shape ? shape.text() : "no shape");
    return;
  }
  out += '(';
  for (int i = 0; i < shape.tuple_size(); ++i) {
    if (i > 0) out += ", ";
    if (out.size() > limit) {
      absl::StrAppend(&out, shape.tuple_size() - i, " more");
      break;
    }
    AppendShape(shape.element(i), limit, out);
  }
  out += ')';
}

void AppendList(absl::Span<const int64_t> list, size_t limit,
                std::string& out) {
  out += '{';
  for (size_t i = 0; i < list.size(); ++i) {
    if (i > 0) out += ',';
    if (out.size() > limit) {
      out += "...";
      break;
    }
    absl::StrAppend(&out, list[i]);
  }
  out += '}';
}

}  // namespace

void Phrase::AppendTo(std::string& out) const {
  switch (kind_) {
    case Kind::kText:
      return absl::StrAppend(&out, text_);
    case Kind::kNumber:
      return absl::StrAppend(&out, number_);
    case Kind::kShape:
      return AppendShape(shape_, out.size() + kPhraseLength, out);
    case Kind::kList:
      return AppendList(list_, out.size() + kPhraseLength, out);
  }
}

absl::Status Refusal(std::initializer_list<Phrase> phrases) {
  std::string message;
  for (const Phrase& phrase : phrases) phrase.AppendTo(message);
  return absl::InvalidArgumentError(message);
}

}  // namespace hoist::internal
