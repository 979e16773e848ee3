#include "hoist/cost_model/branch_odds.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/source_line.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

// Empty unless the text has a weight for each branch.
std::vector<double> ParseOdds(absl::string_view text, int branches) {
  std::vector<double> odds;
  double sum = 0;
  for (absl::string_view word : absl::StrSplit(text, ':')) {
    double weight = 0;
    if (!absl::SimpleAtod(word, &weight) || weight < 0) return {};
    odds.push_back(weight);
    sum += weight;
  }
  if (odds.size() != branches || !std::isfinite(sum) || sum == 0) return {};
  for (double& weight : odds) weight /= sum;
  return odds;
}

absl::Status CheckOdds(Instr conditional, absl::string_view text) {
  if (!ParseOdds(text, conditional.callee_count()).empty()) {
    return absl::OkStatus();
  }
  return ErrorAt(conditional,
                 absl::StrCat("branch odds '", text, "' must be ",
                              conditional.callee_count(),
                              " weights joined by ':', none negative and not "
                              "all zero"));
}

std::vector<Instr> Conditionals(const Module& module) {
  std::vector<Instr> conditionals;
  for (uint32_t i = 0; i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (instr.is(Opcode::kConditional) && !instr.removed()) {
      conditionals.push_back(instr);
    }
  }
  return conditionals;
}

}  // namespace

std::vector<double> BranchOdds(Instr conditional) {
  const int branches = conditional.callee_count();
  std::vector<double> odds;
  if (const auto text =
          conditional.attributes().frontend(kBranchOddsAttribute)) {
    odds = ParseOdds(*text, branches);
  }
  if (odds.empty()) odds.assign(branches, 1.0 / branches);
  return odds;
}

absl::Status SetBranchOdds(Module& module, absl::string_view list) {
  if (list.empty()) return absl::OkStatus();
  const std::vector<Instr> conditionals = Conditionals(module);
  std::vector<absl::string_view> names;
  names.reserve(conditionals.size());
  for (Instr conditional : conditionals) names.push_back(conditional.name());

  std::vector<std::pair<Instr, absl::string_view>> edits;
  for (absl::string_view item : absl::StrSplit(list, ',')) {
    const std::pair<absl::string_view, absl::string_view> parts =
        absl::StrSplit(item, absl::MaxSplits('=', 1));
    const absl::string_view name = absl::StripPrefix(parts.first, "%");
    const size_t known = edits.size();
    for (Instr conditional : conditionals) {
      if (conditional.name() != name) continue;
      HOIST_RETURN_IF_ERROR(CheckOdds(conditional, parts.second));
      edits.emplace_back(conditional, parts.second);
    }
    if (edits.size() == known) {
      return LocatedError(module.config().source_name, {},
                          absl::StrCat("branch odds are given for '", name,
                                       "', but no conditional has that name",
                                       DidYouMean(name, names)));
    }
  }
  Editor editor(module);
  for (const auto& [conditional, odds] : edits) {
    Attributes attributes = conditional.attributes();
    editor.SetAttributes(conditional,
                         attributes.SetFrontend(kBranchOddsAttribute, odds));
  }
  return absl::OkStatus();
}

absl::Status CheckBranchOdds(const Module& module) {
  for (Instr conditional : Conditionals(module)) {
    if (const auto text =
            conditional.attributes().frontend(kBranchOddsAttribute)) {
      HOIST_RETURN_IF_ERROR(CheckOdds(conditional, *text));
    }
  }
  return absl::OkStatus();
}

}  // namespace hoist
