#include "hoist/passes/pass.h"

#include "absl/strings/numbers.h"
#include "hoist/passes/pipeline.h"
#include "hoist/support/byte_size.h"
#include "hoist/support/status_macros.h"

namespace hoist {

bool PassOptions::flag(absl::string_view name) const {
  bool value = false;
  return absl::SimpleAtob(text(name), &value) && value;
}

int64_t PassOptions::integer(absl::string_view name) const {
  int64_t value = 0;
  return absl::SimpleAtoi(text(name), &value)
             ? value
             : ParseByteSize(text(name)).value_or(0);
}

double PassOptions::real(absl::string_view name) const {
  double value = 0;
  return absl::SimpleAtod(text(name), &value) ? value : 0;
}

absl::string_view PassOptions::text(absl::string_view name) const {
  for (const auto& [key, value] : values_) {
    if (key == name) return value;
  }
  return {};
}

void PassOptions::Set(absl::string_view name, absl::string_view value) {
  std::pair<std::string, std::string> option(name, value);
  std::erase_if(values_,
                [&](const auto& other) { return other.first == option.first; });
  values_.push_back(std::move(option));
}

absl::StatusOr<bool> PassContext::Run(Module& module,
                                      absl::string_view pipeline) const {
  HOIST_ASSIGN_OR_RETURN(const Pipeline passes,
                         Pipeline::Parse(pipeline, registry_));
  return passes.Run(module, environment_);
}

void PassContext::Warn(absl::string_view text) const {
  for (PassObserver* observer : environment_.observers)
    observer->Warning(pass_.name, text);
}

void PassContext::Note(absl::string_view text) const {
  for (PassObserver* observer : environment_.observers)
    observer->Note(pass_.name, text);
}

void PassContext::Count(absl::string_view counter, int64_t amount) const {
  for (PassObserver* observer : environment_.observers)
    observer->Count(counter, amount);
}

void PassContext::Progress(int64_t done, int64_t total) const {
  for (PassObserver* observer : environment_.observers)
    observer->Progress(pass_.name, done, total);
}

void PassContext::Remark(Instr at, absl::string_view text) const {
  for (PassObserver* observer : environment_.observers)
    observer->Remark(pass_.name, at, text);
}

}  // namespace hoist
