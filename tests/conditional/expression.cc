#include "hoist/tests/conditional/expression.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {
namespace {

absl::string_view TakeWord(absl::string_view& rest) {
  const absl::string_view word = rest.substr(0, rest.find_first_of(":(,)"));
  rest.remove_prefix(word.size());
  return word;
}

bool HasNumber(Instr instr, absl::string_view number) {
  if (instr.literal() == nullptr) {
    return number == absl::StrCat(instr.tuple_index());
  }
  return absl::EndsWith(instr.literal()->ToString(),
                        absl::StrCat("[] ", number));
}

bool Consume(Instr instr, absl::string_view& rest) {
  absl::string_view word = TakeWord(rest);
  if (word == "gte") word = "get-tuple-element";
  if (word != "_" && word != OpcodeName(instr.opcode())) return false;
  if (absl::ConsumePrefix(&rest, ":") && !HasNumber(instr, TakeWord(rest))) {
    return false;
  }
  if (!absl::StartsWith(rest, "(")) return true;
  absl::string_view separator = "(";
  for (Instr operand : instr.operands()) {
    if (!absl::ConsumePrefix(&rest, separator) || !Consume(operand, rest)) {
      return false;
    }
    separator = ",";
  }
  return absl::ConsumePrefix(&rest, ")");
}

}  // namespace

bool LooksLike(Instr instr, absl::string_view pattern) {
  return Consume(instr, pattern) && pattern.empty();
}

}  // namespace hoist
