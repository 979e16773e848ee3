#include "hoist/tests/fuzz/text_property.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/text_file.h"
#include "hoist/parser/text_parser.h"
#include "hoist/parser/text_printer.h"
#include "hoist/support/diagnostic.h"

namespace hoist {
namespace {

// "f32[8000,8000] constant(0)" is short to write and slow to print.
bool HasLargeConstant(const Module& module) {
  constexpr int64_t kLargeBytes = 1 << 16;
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Literal* literal = module.Get(InstrId{i}).literal();
    if (literal != nullptr && literal->shape().byte_size() > kLargeBytes) {
      return true;
    }
  }
  return false;
}

std::string RoundTripViolation(const Module& module, bool is_valid,
                               const PrintOptions& options) {
  const std::string text = PrintModule(module, options);
  const absl::StatusOr<Module> again = ParseModule(text);
  if (!again.ok()) {
    return absl::StrCat("own text refused: ", again.status().message());
  }
  if (const std::string second = PrintModule(*again, options); second != text) {
    return absl::StrCat("text changed from\n", text, "to\n", second);
  }
  const absl::Status verdict = is_valid ? Verify(*again) : absl::OkStatus();
  return verdict.ok() ? ""
                      : absl::StrCat("no longer valid: ", verdict.message());
}

}  // namespace

std::string TextPropertyViolation(absl::string_view bytes) {
  std::string text(bytes);
  std::vector<std::string> warnings;
  const absl::StatusOr<Module> module =
      io::ParseTextFile(text, "", {.warnings = &warnings});
  if (!module.ok()) {
    return IsLocatedError(module.status())
               ? ""
               : absl::StrCat("not located: ", module.status().message());
  }
  const bool is_valid = Verify(*module, {.warnings = &warnings}).ok();
  if (Verify(*module, {.level = VerifyLevel::kStrict}).ok() && !is_valid) {
    return "strictly valid, but not by default";
  }
  // StableHLO may say what HLO cannot, and be invalid in ways that HLO cannot.
  const bool is_stablehlo = !module->entry().attributes().symbol.empty();
  if ((is_stablehlo && !is_valid) || !CheckPrintable(*module).ok() ||
      HasLargeConstant(*module))
    return "";
  std::string violation = RoundTripViolation(*module, is_valid, {});
  if (!violation.empty()) return violation;
  return RoundTripViolation(*module, is_valid,
                            {.metadata = false, .canonical_names = true});
}

}  // namespace hoist
