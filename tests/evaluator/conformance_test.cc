// The evaluator against the values that XLA's own gave.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "gtest/gtest.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/difference.h"
#include "hoist/hlo/evaluator/equivalence.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/text_parser.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

// The epsilon of the coarsest type in which the module does float arithmetic;
// 0 if it only moves, compares and converts floats.
double ArithmeticEpsilon(const Module& module) {
  double epsilon = 0;
  for (const Computation computation : module.computations()) {
    for (const Instr instr : computation.instructions()) {
      const ElementType type = ComponentType(instr.shape().type());
      using enum Opcode;
      const std::vector<Opcode> rounding = {
          kAdd, kSubtract, kMultiply, kDivide, kDot, kConvolution, kFft, kAbs};
      if (IsFloat(type) &&
          (HasTrait(instr.opcode(), kTranscendental) ||
           std::count(rounding.begin(), rounding.end(), instr.opcode()) > 0)) {
        epsilon = std::max(epsilon,
                           std::ldexp(1.0, -FloatFormatOf(type).mantissa_bits));
      }
    }
  }
  return epsilon;
}

// Each float may be off by this many epsilons of its array's largest magnitude,
// or of 1, the size of the arguments, if that is more.
constexpr double kEpsilonsAllowed = 8;

bool IsClose(const Literal& expected, const Literal& actual, double epsilon) {
  if (!LiteralDifference(expected, actual)) return true;
  const ElementType type = ComponentType(expected.type());
  if (epsilon == 0 || !IsFloat(type) ||
      !SameIgnoringLayout(expected.shape(), actual.shape()))
    return false;
  double scale = 1;
  for (int64_t i = 0; i < expected.element_count(); ++i) {
    const double size =
        std::hypot(expected.GetDouble(i), expected.GetImaginary(i));
    if (std::isfinite(size)) scale = std::max(scale, size);
  }
  const double allowed =
      kEpsilonsAllowed * scale *
      std::max(epsilon, std::ldexp(1.0, -FloatFormatOf(type).mantissa_bits));
  const auto close = [&](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) ||
           std::abs(a - b) <= allowed;
  };
  for (int64_t i = 0; i < expected.element_count(); ++i) {
    if (!close(expected.GetDouble(i), actual.GetDouble(i)) ||
        !close(expected.GetImaginary(i), actual.GetImaginary(i))) {
      return false;
    }
  }
  return true;
}

// Why XLA's evaluator is no judge of this instruction; empty if it is one.
absl::string_view KnownDisagreement(Instr instr) {
  if (instr.operand_count() == 0) return "";
  const Shape first = instr.operand(0).shape();
  const Shape last = instr.operand(instr.operand_count() - 1).shape();
  switch (instr.opcode()) {
    case Opcode::kSetDimensionSize:
      return "XLA's evaluator reads past dynamic sizes";
    case Opcode::kDynamicUpdateSlice:
      return last.rank() == 1 ? "XLA's evaluator misreads an index vector" : "";
    case Opcode::kGather:
      return instr.attributes().has(Attr::kOperandBatchingDims)
                 ? "XLA's evaluator mishandles batching dimensions"
                 : "";
    case Opcode::kBitcastConvert:
      return first.rank() != instr.shape().rank()
                 ? "XLA's evaluator lets layouts change a bitcast-convert"
                 : "";
    case Opcode::kConvert:
      return "";
    default:
      break;
  }
  if (instr.is(Opcode::kDivide) && IsComplex(first.type()))
    return "XLA's parser reads (nan, x) as (nan, nan)";
  for (const Instr operand : instr.operands()) {
    const ElementType type = operand.shape().type();
    if (instr.is_elementwise() && IsFloat(type) &&
        IsFloat(instr.shape().type()) && type != instr.shape().type()) {
      return "XLA's evaluator misreads operands of mixed precision";
    }
  }
  return "";
}

absl::string_view KnownDisagreement(const Module& module) {
  for (const Computation computation : module.computations()) {
    for (const Instr instr : computation.instructions()) {
      if (const absl::string_view why = KnownDisagreement(instr); !why.empty())
        return why;
    }
  }
  return "";
}

enum class Agreement { kExact, kClose };

absl::StatusOr<Agreement> Reproduce(const std::string& values_path) {
  const std::string path =
      absl::StrCat(absl::StripSuffix(values_path, "values"), "hlo");
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  HOIST_ASSIGN_OR_RETURN(const Module module, ParseModule(text));

  HOIST_ASSIGN_OR_RETURN(const std::string values, ReadFile(values_path));
  std::vector<Literal> arguments;
  for (const absl::string_view line :
       absl::StrSplit(values, '\n', absl::SkipEmpty())) {
    HOIST_ASSIGN_OR_RETURN(arguments.emplace_back(), ParseLiteral(line));
  }
  const Literal expected = arguments.back();
  arguments.pop_back();
  HOIST_ASSIGN_OR_RETURN(const Literal actual, Evaluate(module, arguments));
  const std::optional<std::string> difference =
      LiteralDifference(expected, actual);
  if (!difference) return Agreement::kExact;
  const std::vector<Literal> wanted = expected.Leaves();
  const std::vector<Literal> got = actual.Leaves();
  const double epsilon = ArithmeticEpsilon(module);
  const bool close =
      std::equal(wanted.begin(), wanted.end(), got.begin(), got.end(),
                 [&](const Literal& a, const Literal& b) {
                   return IsClose(internal::WithoutPadding(a),
                                  internal::WithoutPadding(b), epsilon);
                 });
  if (close) return Agreement::kClose;
  const absl::string_view why = KnownDisagreement(module);
  return why.empty() ? absl::InternalError(*difference)
                     : absl::DataLossError(why);
}

TEST(ConformanceTest, ReproducesXlasValues) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> paths = CorpusFiles("xla-tests", ".values");
  size_t exact = 0;
  size_t close = 0;
  for (const std::string& path : paths) {
    const absl::StatusOr<Agreement> agreement = Reproduce(path);
    if (agreement.ok()) {
      ++(*agreement == Agreement::kExact ? exact : close);
    } else {
      EXPECT_TRUE(absl::IsDataLoss(agreement.status()))
          << path << " has no known reason to differ";
      std::cout << "exception: " << path << ": "
                << agreement.status().message().substr(0, 200) << "\n";
    }
  }
  std::cout << exact << " exact and " << close << " close of " << paths.size()
            << "\n";
  ASSERT_FALSE(paths.empty());
  constexpr size_t kDocumentedExceptions = 29;
  EXPECT_GE(exact + close + kDocumentedExceptions, paths.size());
}

TEST(ConformanceTest, ReproducesThePitfallsExactly) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<std::string> paths = CorpusFiles("pitfalls", ".values");
  ASSERT_FALSE(paths.empty());
  for (const std::string& path : paths) {
    const absl::StatusOr<Agreement> agreement = Reproduce(path);
    ASSERT_OK(agreement) << path;
    EXPECT_EQ(*agreement, Agreement::kExact) << path;
  }
}

// Whatever the verifier accepts runs or gives a reason, and runs the same
// twice.
TEST(ConformanceTest, EveryValidModuleEqualsItself) {
  SKIP_WITHOUT_CORPUS();
  ObserveOptions options = {.min_trials = 1, .max_trials = 1};
  options.run.max_work = CaseCount(2) * 1'000'000;
  options.run.max_bytes = options.run.max_work;
  size_t same = 0;
  const std::vector<std::string> paths = CorpusFiles("xla-tests", ".hlo");
  for (const std::string& path : paths) {
    const absl::StatusOr<Module> module = ParseModule(*ReadFile(path));
    if (!module.ok() || !Verify(*module).ok()) continue;
    const Verdict verdict = CompareModules(*module, *module, {}, options);
    EXPECT_NE(verdict.kind, Verdict::kDifferent) << path << ": " << verdict.why;
    if (verdict.kind == Verdict::kSame) {
      ++same;
    } else if (!absl::StrContains(verdict.why, "the cap")) {
      std::cout << "does not run: " << path << ": " << verdict.why << "\n";
    }
  }
  std::cout << same << " of " << paths.size() << " run\n";
  EXPECT_GT(same, paths.size() / 2);
}

}  // namespace
}  // namespace hoist
