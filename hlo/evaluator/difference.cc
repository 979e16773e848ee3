#include "hoist/hlo/evaluator/difference.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/stand_ins.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

using Difference = std::optional<std::string>;

struct Tolerance {
  bool within_rounding = false;
  double epsilon = 0;
  bool only_finite = false;
};

// The number of the first element that differs, or -1.
int64_t FirstMismatch(const Literal& expected, const Literal& actual,
                      const Tolerance& tolerance) {
  const size_t bytes = expected.byte_count();
  if (bytes == 0 || std::memcmp(expected.bytes(), actual.bytes(), bytes) == 0)
    return -1;
  if (internal::IsIntegral(expected.type())) {
    const char* at = std::mismatch(expected.bytes(), expected.bytes() + bytes,
                                   actual.bytes())
                         .first;
    return (at - expected.bytes()) / ByteWidth(expected.type());
  }
  const std::vector<double> a = internal::WidenedParts(expected);
  const std::vector<double> b = internal::WidenedParts(actual);
  double allowed = 1;
  for (const double value : a) {
    if (std::isfinite(value)) allowed = std::max(allowed, std::abs(value));
  }
  const int mantissa =
      FloatFormatOf(ComponentType(expected.type())).mantissa_bits;
  allowed *= std::sqrt(std::max(tolerance.epsilon, std::ldexp(1.0, -mantissa)));
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isnan(a[i]) && std::isnan(b[i])) continue;
    if (a[i] == b[i] && std::signbit(a[i]) == std::signbit(b[i])) continue;
    if (tolerance.within_rounding &&
        (std::abs(a[i] - b[i]) <= allowed ||
         (tolerance.only_finite && !std::isfinite(a[i])))) {
      continue;
    }
    return IsComplex(expected.type()) ? i / 2 : i;
  }
  return -1;
}

std::string ElementText(const Literal& array, int64_t element) {
  std::string text;
  internal::ReadStrided(array, element, {}, Shape::Scalar(array.type()))
      .AppendValues(text);
  return text;
}

Difference ArrayDifference(const Literal& expected, const Literal& actual,
                           const Tolerance& tolerance) {
  const Shape shape = expected.shape();
  if (!SameIgnoringLayout(shape, actual.shape())) {
    return absl::StrCat("the shape is ", actual.shape().WithoutLayout().text(),
                        ", not ", shape.WithoutLayout().text());
  }
  if (!shape.is_array()) return std::nullopt;
  const int64_t element = FirstMismatch(expected, actual, tolerance);
  if (element < 0) return std::nullopt;
  internal::Dims index = internal::RowMajorStrides(shape.dims());
  for (int i = 0; i < shape.rank(); ++i)
    index[i] = element / index[i] % shape.dim(i);
  return absl::StrCat(
      index.empty() ? "the value"
                    : absl::StrCat("element [", absl::StrJoin(index, ","), "]"),
      " is ", ElementText(actual, element), ", not ",
      ElementText(expected, element));
}

Difference ValueDifference(const Literal& expected, const Literal& actual,
                           const Tolerance& tolerance) {
  if (!expected.shape() || !actual.shape()) return "a value is missing";
  if (!expected.shape().is_tuple() || !actual.shape().is_tuple() ||
      expected.elements().size() != actual.elements().size()) {
    return ArrayDifference(internal::WithoutPadding(expected),
                           internal::WithoutPadding(actual), tolerance);
  }
  for (size_t i = 0; i < expected.elements().size(); ++i) {
    if (Difference why = ValueDifference(expected.elements()[i],
                                         actual.elements()[i], tolerance)) {
      return absl::StrCat("in tuple element ", i, ", ", *why);
    }
  }
  return std::nullopt;
}

int64_t NonFiniteCount(const std::vector<Literal>& values) {
  int64_t count = 0;
  for (const Literal& value : values) {
    for (const Literal& leaf : value.Leaves()) {
      if (!leaf.shape().is_array() || internal::IsIntegral(leaf.type()))
        continue;
      count += absl::c_count_if(internal::WidenedParts(leaf), [](double part) {
        return !std::isfinite(part);
      });
    }
  }
  return count;
}

// Finds each expected effect among the actual ones.
class EffectMatcher {
 public:
  EffectMatcher(const std::vector<Effect>& actual, const Tolerance& tolerance,
                bool skips_shared)
      : actual_(actual), tolerance_(tolerance), skips_shared_(skips_shared) {
    for (size_t i = 0; i < actual.size(); ++i) {
      if (Counts(actual[i])) alike_[KeyOf(actual[i])].positions.push_back(i);
    }
  }

  Difference Match(const std::vector<Effect>& expected) {
    // An infinity or NaN may match anything, so the effects with the fewest
    // choose first and keep their partners.
    std::vector<std::pair<int64_t, size_t>> turns;
    turns.reserve(expected.size());
    for (size_t i = 0; i < expected.size(); ++i) {
      turns.emplace_back(
          tolerance_.within_rounding ? NonFiniteCount(expected[i].operands) : 0,
          i);
    }
    absl::c_sort(turns);
    std::vector<bool> claimed(actual_.size());
    for (const auto& turn : turns) {
      const Effect& effect = expected[turn.second];
      if (Counts(effect) && !Claim(effect, claimed))
        return absl::StrCat(effect.ToString(), " no longer happens");
    }
    for (size_t i = 0; i < actual_.size(); ++i) {
      if (Counts(actual_[i]) && !claimed[i])
        return absl::StrCat(actual_[i].ToString(), " is new");
    }
    return OrderDifference(expected);
  }

 private:
  struct Alike {
    std::vector<int64_t> positions;
    size_t first_unclaimed = 0;
  };

  bool Counts(const Effect& effect) const {
    return !skips_shared_ || !effect.on_shared_variable;
  }

  uint64_t KeyOf(const Effect& effect) const {
    uint64_t key = internal::HashText(
        uint64_t{256} * effect.device + static_cast<int>(effect.kind),
        effect.target);
    for (const Literal& operand : effect.operands)
      key = internal::HashValue(key, operand, !tolerance_.within_rounding);
    return key;
  }

  bool Same(const Effect& a, const Effect& b) const {
    return a.kind == b.kind && a.device == b.device && a.target == b.target &&
           absl::c_equal(a.operands, b.operands,
                         [&](const Literal& x, const Literal& y) {
                           return !ValueDifference(x, y, tolerance_);
                         });
  }

  bool Claim(const Effect& effect, std::vector<bool>& claimed) {
    auto& [positions, first] = alike_[KeyOf(effect)];
    while (first < positions.size() && claimed[positions[first]]) ++first;
    for (size_t i = first; i < positions.size(); ++i) {
      if (claimed[positions[i]] || !Same(effect, actual_[positions[i]]))
        continue;
      claimed[positions[i]] = true;
      return true;
    }
    return false;
  }

  // For each device's last write to a shared variable, the actual write that
  // stands for it: its own device's if that wrote as often, or else the last.
  std::map<int64_t, int64_t> LastSharedWrites(
      const std::vector<Effect>& expected) const {
    constexpr int kAnyDevice = -1;
    using Writes = std::map<std::pair<std::string, int>, std::vector<int64_t>>;
    const auto writes_of = [](const std::vector<Effect>& effects) {
      Writes writes;
      for (int64_t i = 0; i < std::ssize(effects); ++i) {
        if (effects[i].kind != Effect::Kind::kWriteVariable ||
            !effects[i].on_shared_variable)
          continue;
        for (const int device : {effects[i].device, kAnyDevice})
          writes[{effects[i].target, device}].push_back(i);
      }
      return writes;
    };
    Writes actual = writes_of(actual_);
    std::map<int64_t, int64_t> partners;
    for (const auto& [key, positions] : writes_of(expected)) {
      const std::vector<int64_t>& own = actual[key];
      const std::vector<int64_t>& found = own.size() == positions.size()
                                              ? own
                                              : actual[{key.first, kAnyDevice}];
      if (key.second != kAnyDevice && !found.empty())
        partners[positions.back()] = found.back();
    }
    return partners;
  }

  // Equal effects cannot be told apart, so each is taken to be the earliest
  // that follows all it must. That never blames an order that is allowed.
  Difference OrderDifference(const std::vector<Effect>& expected) {
    const std::map<int64_t, int64_t> last_writes = LastSharedWrites(expected);
    std::vector<int64_t> earliest;
    for (const Effect& effect : expected) {
      int64_t bound = -1;
      for (const int64_t before : effect.after)
        bound = std::max(bound, earliest[before]);
      if (Counts(effect)) {
        const std::vector<int64_t>& positions = alike_[KeyOf(effect)].positions;
        const auto found = std::find_if(
            absl::c_upper_bound(positions, bound), positions.end(),
            [&](int64_t position) { return Same(effect, actual_[position]); });
        if (found == positions.end()) {
          return absl::StrCat(effect.ToString(), " no longer follows ",
                              actual_[bound].ToString());
        }
        bound = *found;
      } else if (const auto write = last_writes.find(std::ssize(earliest));
                 write != last_writes.end()) {
        bound = std::max(bound, write->second);
      }
      earliest.push_back(bound);
    }
    return std::nullopt;
  }

  const std::vector<Effect>& actual_;
  Tolerance tolerance_;
  bool skips_shared_;
  std::map<uint64_t, Alike> alike_;
};

Difference VariableDifference(const RunResult& expected,
                              const RunResult& actual,
                              const Tolerance& tolerance) {
  if (expected.variables.size() != actual.variables.size()) {
    return absl::StrCat(actual.variables.size(),
                        " variable(s) are written, not ",
                        expected.variables.size());
  }
  for (size_t i = 0; i < expected.variables.size(); ++i) {
    const RunResult::Variable& a = expected.variables[i];
    const RunResult::Variable& b = actual.variables[i];
    if (a.name != b.name || a.device != b.device) {
      return absl::StrCat(b.name, " of device ", b.device, " is written, not ",
                          a.name, " of device ", a.device);
    }
    if (Difference why = ValueDifference(a.value, b.value, tolerance)) {
      return absl::StrCat("in the final state of ", a.name, ", ", *why);
    }
  }
  return std::nullopt;
}

bool Follows(const std::vector<Effect>& effects, int64_t later,
             int64_t earlier) {
  std::vector<bool> reached(later - earlier + 1);
  reached.back() = true;
  for (int64_t i = later; i > earlier; --i) {
    if (!reached[i - earlier]) continue;
    for (const int64_t before : effects[i].after) {
      if (before >= earlier) reached[before - earlier] = true;
    }
  }
  return reached[0];
}

}  // namespace

std::optional<std::string> LiteralDifference(const Literal& expected,
                                             const Literal& actual,
                                             bool within_rounding) {
  return ValueDifference(expected, actual,
                         {.within_rounding = within_rounding});
}

std::optional<std::string> RunDifference(const RunResult& expected,
                                         const RunResult& actual,
                                         const Strictness& strictness) {
  const Tolerance tolerance = {strictness.within_rounding, strictness.epsilon,
                               true};
  if (expected.results.size() != actual.results.size()) {
    return absl::StrCat(actual.results.size(), " device(s) ran, not ",
                        expected.results.size());
  }
  for (size_t device = 0; device < expected.results.size(); ++device) {
    if (Difference why = ValueDifference(expected.results[device],
                                         actual.results[device], tolerance)) {
      return absl::StrCat("in the result",
                          expected.results.size() > 1
                              ? absl::StrCat(" of device ", device)
                              : "",
                          ", ", *why);
    }
  }
  if (Difference why = VariableDifference(expected, actual, tolerance))
    return why;
  return EffectMatcher(actual.effects, tolerance, strictness.final_state_only)
      .Match(expected.effects);
}

bool HasRace(const RunResult& run) {
  // The last write, if any, and the reads since.
  std::map<std::pair<std::string, int>, std::vector<int64_t>> recent;
  for (size_t i = 0; i < run.effects.size(); ++i) {
    const Effect& effect = run.effects[i];
    const bool writes = effect.kind == Effect::Kind::kWriteVariable;
    if (!writes && effect.kind != Effect::Kind::kReadVariable) continue;
    std::vector<int64_t>& accesses = recent[{effect.target, effect.device}];
    for (const int64_t earlier : accesses) {
      if (!writes && run.effects[earlier].kind != Effect::Kind::kWriteVariable)
        break;
      if (!Follows(run.effects, i, earlier)) return true;
    }
    if (writes) accesses.clear();
    accesses.push_back(i);
  }
  return false;
}

}  // namespace hoist
