#include "hoist/parser/text/cursor.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/limits.h"
#include "hoist/support/diagnostic.h"

namespace hoist::text {
namespace {

constexpr size_t kMaxShownWord = 40;

constexpr absl::string_view kHtmlAdvice =
    "this text is escaped for HTML; copy it from the page as it is shown";

// What becomes of a module on its way through a web page or a notebook.
constexpr std::pair<absl::string_view, absl::string_view> kCopyingMishaps[] = {
    {"\xc2\xa0",
     "this is a non-breaking space, as web pages have; replace each with a "
     "plain space"},
    {"\\n",
     "the line ends are escaped, as in a Python or JSON string; save the "
     "string itself, for instance with print()"},
    {"-&gt;", kHtmlAdvice},
    {"&lt;", kHtmlAdvice},
    {"&quot;", kHtmlAdvice}};

bool IsOpening(char c) { return c == '{' || c == '(' || c == '['; }
bool IsClosing(char c) { return c == '}' || c == ')' || c == ']'; }

}  // namespace

absl::Status Cursor::status(absl::string_view file) const {
  if (ok()) return absl::OkStatus();
  return WithSourceLine(
      LocatedError(file, PositionOf(text(), error_offset_), error_), text());
}

void Cursor::FailAt(const char* where, absl::string_view message) {
  if (!failed_) {
    failed_ = true;
    error_ = std::string(message);
    const size_t used = absl::StripTrailingAsciiWhitespace(text()).size();
    error_offset_ = std::min<size_t>(where - begin_, used);
  }
  at_ = end_;
}

void Cursor::FailExpecting(absl::string_view what) {
  if (failed_) return;
  if (AtEnd()) {
    Fail(absl::StrCat("expected ", what,
                      ", but the text ends here: is it cut short?"));
    return;
  }
  for (const auto& [sign, advice] : kCopyingMishaps) {
    if (absl::StartsWith(Between(at_, end_), sign)) return Fail(advice);
  }
  absl::string_view found = PeekWord().substr(0, kMaxShownWord);
  if (found.empty()) {
    // One character, with the bytes that continue it in UTF-8.
    const char* p = at_ + 1;
    while (p < end_ && p - at_ < 4 && (*p & 0xc0) == 0x80) ++p;
    found = Between(at_, p);
  }
  Fail(absl::StrCat("expected ", what, ", found '",
                    absl::Utf8SafeCHexEscape(found), "'"));
}

void Cursor::FailExpectingChar(char c) {
  FailExpecting(std::string{'\'', c, '\''});
}

void Cursor::FailExpectingCommaOr(char close) {
  FailExpecting("',' or " + std::string{'\'', close, '\''});
}

void Cursor::SkipSpace() {
  while (at_ < end_) {
    const char c = *at_;
    if (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f') {
      ++at_;
    } else if (c == '/' && remaining() > 1 && at_[1] == '/') {
      at_ = FindFirstOf<'\n', '\r'>(at_, end_);
    } else if (c == '/' && remaining() > 1 && at_[1] == '*') {
      const size_t close = Between(at_, end_).find("*/", 2);
      if (close == absl::string_view::npos) {
        FailAt(at_, "this comment never ends: is the text cut short?");
        return;
      }
      at_ += close + 2;
    } else {
      return;
    }
  }
}

bool Cursor::Eat(absl::string_view symbol) {
  if (!absl::StartsWith(Between(Next(), end_), symbol)) return false;
  at_ += symbol.size();
  return true;
}

void Cursor::Expect(absl::string_view symbol) {
  if (!Eat(symbol)) FailExpecting(absl::StrCat("'", symbol, "'"));
}

void Cursor::ExpectEnd() {
  if (!AtEnd()) FailExpecting("the end of the text");
}

bool Cursor::EatKey(absl::string_view key) {
  const char* start = Next();
  if (EatWord(key) && Eat('=')) return true;
  MoveTo(start);
  return false;
}

void Cursor::FailAsName(absl::string_view word) {
  at_ = word.data();
  if (word.size() <= kMaxNameLength || !IsNameStart(word[0]))
    return FailExpecting("a name");
  FailAt(word.data(), absl::StrCat("a name is longer than the limit of ",
                                   kMaxNameLength, " characters"));
}

int64_t Cursor::Int() {
  int64_t value = 0;
  const auto [stop, error] = std::from_chars(Next(), end_, value);
  if (error == std::errc()) {
    at_ = stop;
  } else if (error == std::errc::result_out_of_range) {
    Fail("this integer does not fit in 64 bits");
  } else {
    FailExpecting("an integer");
  }
  return value;
}

int64_t Cursor::IntIn(int64_t low, int64_t high, absl::string_view what) {
  const char* start = Next();
  const int64_t value = Int();
  if (value >= low && value <= high) return value;
  FailAt(start, absl::StrCat(what, " must be from ", low, " to ", high,
                             ", not ", value));
  return low;
}

double Cursor::Real() {
  double value = 0;
  const auto [stop, error] = std::from_chars(Next(), end_, value);
  if (error == std::errc()) {
    at_ = stop;
    return value;
  }
  if (error != std::errc::result_out_of_range) {
    FailExpecting("a number");
    return 0;
  }
  const absl::string_view number = Between(at_, stop);
  if (!absl::StrContains(number, "e-") && !absl::StrContains(number, "E-")) {
    Fail("this number is too large");
    return 0;
  }
  at_ = stop;
  return number.front() == '-' ? -0.0 : 0.0;
}

bool Cursor::Bool() {
  if (EatWord("true")) return true;
  if (!EatWord("false")) FailExpecting("true or false");
  return false;
}

std::vector<int64_t> Cursor::Ints(char open, char close) {
  constexpr size_t kUsualRank = 4;
  std::vector<int64_t> values;
  values.reserve(kUsualRank);
  List(open, close, [&] { values.push_back(Int()); });
  return values;
}

absl::string_view Cursor::RawString() {
  if (Peek() != '"') {
    FailExpecting("a string in double quotes");
    return "\"\"";
  }
  const char* start = at_;
  const char* stop = EndOfString(start, end_);
  if (stop == nullptr) {
    Fail("this string never ends: is the text cut short?");
    return "\"\"";
  }
  at_ = stop;
  return Since(start);
}

absl::string_view Cursor::RawBraces() {
  if (Peek() != '{') {
    FailExpectingChar('{');
    return "{}";
  }
  const char* start = at_;
  const char* stop = EndOfBraces(start, end_);
  if (stop == nullptr) {
    Fail("this '{' is never closed: is the text cut short?");
    return "{}";
  }
  at_ = stop;
  return Since(start);
}

absl::string_view Cursor::RawValue() {
  const char* start = Next();
  int64_t depth = 0;
  while (at_ < end_) {
    const char c = *at_;
    if (c == '"') {
      RawString();
    } else if (c == '{') {
      RawBraces();
    } else if (depth == 0 && (c == ',' || c == '/' || absl::ascii_isspace(c) ||
                              IsClosing(c))) {
      break;
    } else {
      depth += IsOpening(c) ? 1 : IsClosing(c) ? -1 : 0;
      ++at_;
    }
  }
  if (depth > 0) FailAt(start, "a bracket in this value is never closed");
  if (at_ == start) FailExpecting("a value");
  return ok() ? Since(start) : absl::string_view();
}

std::string Cursor::String() {
  const absl::string_view raw = RawString();
  std::string contents;
  std::string problem;
  if (!absl::CUnescape(raw.substr(1, raw.size() - 2), &contents, &problem)) {
    FailAt(raw.data(), absl::StrCat("bad escape in this string: ",
                                    absl::CHexEscape(problem)));
  }
  return contents;
}

}  // namespace hoist::text
