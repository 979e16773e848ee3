#include "hoist/passes/registry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace hoist {

absl::Status PassRegistry::Add(PassInfo pass) {
  const auto fits_name = [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  if (pass.name.empty() ||
      !std::all_of(pass.name.begin(), pass.name.end(), fits_name)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "a pass's name is made of letters, digits, '-', '_' and '.', unlike '",
        pass.name, "'"));
  }
  if (!pass.run)
    return absl::InvalidArgumentError(
        absl::StrCat("the pass '", pass.name, "' has no function to run"));
  if (Find(pass.name) != nullptr || pass.name == "fixed-point") {
    return absl::AlreadyExistsError(
        absl::StrCat("there is a pass named '", pass.name, "' already"));
  }
  const auto place = std::partition_point(
      passes_.begin(), passes_.end(),
      [&](const auto& other) { return other->name < pass.name; });
  passes_.insert(place, std::make_shared<const PassInfo>(std::move(pass)));
  return absl::OkStatus();
}

const PassInfo* PassRegistry::Find(absl::string_view name) const {
  for (const auto& pass : passes_) {
    if (pass->name == name) return pass.get();
  }
  return nullptr;
}

std::vector<const PassInfo*> PassRegistry::passes() const {
  std::vector<const PassInfo*> all;
  all.reserve(passes_.size());
  for (const auto& pass : passes_) all.push_back(pass.get());
  return all;
}

}  // namespace hoist
