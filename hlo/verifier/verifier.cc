#include "hoist/hlo/verifier/verifier.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/sharding.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/checks.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace internal {
namespace {

constexpr int kMaxWarnings = 10;

// Ops that hand values on as they are may not change their precision.
bool KeepsPrecision(Opcode opcode) {
  switch (opcode) {
    case Opcode::kConstant:
    case Opcode::kTuple:
    case Opcode::kGetTupleElement:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kOptBarrier:
    case Opcode::kFusion:
    case Opcode::kCopyStart:
    case Opcode::kCopyDone:
    case Opcode::kAsyncUpdate:
    case Opcode::kAsyncDone:
      return true;
    default:
      return HasTrait(opcode, kControlFlow | kEffect);
  }
}

// Whether an instruction without users may be there for its effects.
bool MayMatter(Instr instr) {
  return HasTrait(instr.opcode(), kEffect | kCollective | kControlFlow) ||
         instr.attributes().flag(Attr::kCustomCallHasSideEffect) ||
         instr.pinned();
}

// The last of an instruction's callees are those that its unknown text names,
// each as a NUL byte.
size_t UnknownCalleeCount(Instr instr) {
  return std::min<size_t>(
      instr.callee_count(),
      std::ranges::count(instr.attributes().text(Attr::kUnknownText), '\0'));
}

// Settles the commonest instructions by comparing pointers.
bool IsPlainlyRight(Instr instr) {
  if (instr.callee_count() != 0 || !instr.attributes().entries().empty()) {
    return false;
  }
  const Shape shape = instr.shape();
  switch (instr.opcode()) {
    case Opcode::kParameter:
      return instr.operand_count() == 0;
    case Opcode::kGetTupleElement: {
      if (instr.operand_count() != 1) return false;
      const Shape tuple = instr.operand(0).shape();
      return tuple.is_tuple() && instr.tuple_index() >= 0 &&
             instr.tuple_index() < tuple.tuple_size() &&
             tuple.element(instr.tuple_index()) == shape;
    }
    case Opcode::kTuple:
      if (!shape.is_tuple() || shape.tuple_size() != instr.operand_count()) {
        return false;
      }
      for (int i = 0; i < instr.operand_count(); ++i) {
        if (instr.operand(i).shape() != shape.element(i)) return false;
      }
      return true;
    default:
      return false;
  }
}

// Of an instruction that breaks its rule: whether XLA's verifier lets it pass.
bool XlaOverlooks(Instr instr) {
  std::vector<Shape> operands;
  for (const Instr operand : instr.operands())
    operands.push_back(operand.shape());
  if (instr.is(Opcode::kFusion) && instr.callee_count() == 1 &&
      instr.callee().parameter_count() < instr.operand_count()) {
    operands.resize(instr.callee().parameter_count());
  } else if (!instr.is(Opcode::kWhile) || instr.callee_count() != 2 ||
             !RequireParameters(instr.callee(1), operands, Compatible).ok() ||
             !IsScalarOf(instr.callee(1).root().shape(), ElementType::kPred)) {
    return false;
  }
  return RequireParameters(instr.callee(), operands, Compatible).ok() &&
         Compatible(instr.callee().root().shape(), instr.shape());
}

uint64_t Mix(uint64_t hash, uint64_t value) {
  const unsigned __int128 product =
      static_cast<unsigned __int128>(hash ^ value) * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

class Verifier {
 public:
  Verifier(const Module& module, const VerifyOptions& options)
      : module_(module),
        options_(options),
        placed_(module.instruction_limit()),
        signatures_(module),
        passed_(std::bit_ceil(
            std::clamp<size_t>(module.instruction_limit(), 16, 16384))) {}

  absl::Status Run();

 private:
  absl::Status CheckSignature(Computation computation);
  absl::Status CheckBody(Computation computation);
  absl::Status CheckEdges(Instr instr);
  absl::Status CheckInstruction(Instr instr);
  absl::Status CheckRule(Instr instr);
  absl::Status CheckShardingOf(Instr instr);
  absl::Status CheckContext(Instr instr);
  // Fails if strict, and otherwise warns.
  absl::Status Doubt(Instr instr, const absl::Status& status);

  absl::Status CheckShape(Shape shape) {
    Shape& recent = recent_shapes_[Mix(0, shape.identity()) % kRecentShapes];
    if (recent == shape && shape) return absl::OkStatus();
    recent = shape;
    return shapes_.Check(shape);
  }
  // Whether CheckRule reads the same things of both.
  bool Alike(Instr a, Instr b) const;
  Instr& PassedSlot(Instr instr);
  bool strict() const { return options_.level == VerifyLevel::kStrict; }

  static constexpr size_t kRecentShapes = 512;

  const Module& module_;
  const VerifyOptions& options_;
  std::vector<uint8_t> placed_;
  // A tuple of the root's shape and the parameters'.
  ComputationMap<Shape> signatures_;
  // Dumps repeat themselves, so most instructions are alike to one in here.
  std::vector<Instr> passed_;
  ShapeChecker shapes_;
  std::array<Shape, kRecentShapes> recent_shapes_;
  absl::flat_hash_set<std::pair<const ShardingSpec*, Shape>> shardings_;
  std::array<Instr, 2> all_reduce_by_constraint_;
  std::vector<Shape> scratch_;
  int warning_count_ = 0;
};

absl::Status Verifier::Run() {
  const std::string& file = module_.config().source_name;
  if (!module_.entry() || module_.entry().removed()) {
    return LocatedError(file, {}, "the module has no entry computation");
  }
  std::vector<Computation> computations;
  for (uint32_t i = 0; i < module_.computation_limit(); ++i) {
    const Computation computation = module_.Get(ComputationId{i});
    if (computation.removed()) continue;
    computations.push_back(computation);
    if (const absl::Status status = CheckSignature(computation); !status.ok()) {
      const Instr root = computation.root();
      return LocatedError(
          file, root ? root.position() : SourcePosition{},
          absl::StrCat(computation.name(), ": ", status.message()));
    }
  }
  HOIST_RETURN_IF_ERROR(CheckCallGraph(module_));
  HOIST_RETURN_IF_ERROR(CheckEntry(module_, options_.will_run || strict()));
  for (const Computation computation : computations) {
    HOIST_RETURN_IF_ERROR(CheckBody(computation));
  }
  return absl::OkStatus();
}

absl::Status Verifier::CheckSignature(Computation computation) {
  const Instr root = computation.root();
  HOIST_REQUIRE(root && !root.removed() && root.parent() == computation,
                "expected a root, found none");
  scratch_.assign(1, root.shape());
  for (int i = 0; i < computation.parameter_count(); ++i) {
    HOIST_REQUIRE(computation.parameter(i), "expected parameters 0 to ",
                  computation.parameter_count() - 1, ", found no parameter ",
                  i);
    scratch_.push_back(computation.parameter(i).shape());
  }
  for (const Shape shape : scratch_) HOIST_RETURN_IF_ERROR(CheckShape(shape));
  const FunctionAttributes& function = computation.attributes();
  const size_t results =
      function.has_result_list ? root.shape().tuple_size() : 1;
  HOIST_REQUIRE(
      (!function.has_result_list || root.shape().is_tuple()) &&
          (function.results.empty() || function.results.size() == results),
      "expected a root with the results that its attributes describe, found ",
      root.shape());
  signatures_[computation] = Shape::Tuple(scratch_);
  return absl::OkStatus();
}

absl::Status Verifier::CheckBody(Computation computation) {
  Instr unused;
  for (const Instr instr : computation.instructions()) {
    if (const absl::Status status = CheckInstruction(instr); !status.ok()) {
      return ErrorAt(instr, status.message());
    }
    placed_[instr.index()] = 1;
    if (instr.use_count() == 0 && !unused && !instr.is_root() &&
        !instr.is(Opcode::kParameter) && computation.is_fusion_body() &&
        !MayMatter(instr)) {
      unused = instr;
    }
  }
  if (!unused) return absl::OkStatus();
  return ErrorAt(unused,
                 "expected a user, as all but the root of a fusion must have, "
                 "found none");
}

absl::Status Verifier::CheckEdges(Instr instr) {
  const auto precedes = [&](Instr input) {
    return placed_[input.index()] != 0 && input.parent() == instr.parent();
  };
  const auto refuse = [&](Instr input) {
    return Refusal({"expected ", input.name(), " to come before it in ",
                    instr.parent().name(), ", found ",
                    input.removed() ? "it removed"
                    : input.parent() == instr.parent()
                        ? "a cycle or a wrong order"
                        : "it elsewhere"});
  };
  for (const Instr operand : instr.operands()) {
    if (!precedes(operand)) return refuse(operand);
  }
  for (int i = 0; i < instr.callee_count(); ++i) {
    HOIST_REQUIRE(!instr.callee(i).removed(), "calls ", instr.callee(i).name(),
                  ", which was removed");
  }
  if (!instr.has_control_edges()) return absl::OkStatus();
  for (const Instr before : instr.control_predecessors()) {
    if (!precedes(before)) return refuse(before);
  }
  return absl::OkStatus();
}

absl::Status Verifier::CheckInstruction(Instr instr) {
  HOIST_RETURN_IF_ERROR(CheckEdges(instr));
  HOIST_RETURN_IF_ERROR(CheckShape(instr.shape()));
  if (!IsPlainlyRight(instr)) {
    Instr& passed = PassedSlot(instr);
    if (!passed || !Alike(passed, instr)) {
      if (const absl::Status status = CheckRule(instr); !status.ok()) {
        // A newer attribute may give a broadcast's operands other roles.
        const bool may_be_right =
            instr.pinned() && instr.is(Opcode::kCollectiveBroadcast);
        return may_be_right || (!options_.will_run && XlaOverlooks(instr))
                   ? Doubt(instr, status)
                   : status;
      }
      passed = instr;
    }
  }
  if (instr.sharding().in_hlo()) HOIST_RETURN_IF_ERROR(CheckShardingOf(instr));
  return CheckContext(instr);
}

Instr& Verifier::PassedSlot(Instr instr) {
  uint64_t hash = Mix(static_cast<uint64_t>(instr.opcode()) << 56,
                      instr.shape().identity());
  hash = Mix(hash, reinterpret_cast<uintptr_t>(&instr.attributes()));
  for (const Instr operand : instr.operands()) {
    hash = Mix(hash, operand.shape().identity());
  }
  return passed_[hash & (passed_.size() - 1)];
}

bool Verifier::Alike(Instr a, Instr b) const {
  if (a.opcode() != b.opcode() || a.shape() != b.shape() ||
      &a.attributes() != &b.attributes() ||
      a.tuple_index() != b.tuple_index() ||
      a.operand_count() != b.operand_count() ||
      a.callee_count() != b.callee_count()) {
    return false;
  }
  for (int i = 0; i < a.operand_count(); ++i) {
    if (a.operand(i).shape() != b.operand(i).shape()) return false;
  }
  for (int i = 0; i < a.callee_count(); ++i) {
    if (signatures_[a.callee(i)] != signatures_[b.callee(i)]) return false;
  }
  return true;
}

absl::Status Verifier::CheckRule(Instr instr) {
  HOIST_RETURN_IF_ERROR(CheckAttributes(instr));
  scratch_.clear();
  for (const Instr operand : instr.operands()) {
    scratch_.push_back(operand.shape());
  }
  std::vector<Computation> callees = instr.callees();
  callees.resize(callees.size() - UnknownCalleeCount(instr));
  const Shape declared = instr.shape();
  HOIST_ASSIGN_OR_RETURN(const Shape inferred,
                         InferShape({.opcode = instr.opcode(),
                                     .operands = scratch_,
                                     .attributes = &instr.attributes(),
                                     .callees = callees,
                                     .tuple_index = instr.tuple_index(),
                                     .declared = declared}));
  HOIST_REQUIRE(KeepsPrecision(instr.opcode()) ? Compatible(inferred, declared)
                                               : Mixable(inferred, declared),
                "expected the ", OpcodeName(instr.opcode()), " to give ",
                inferred.WithoutLayout(), ", found ", declared.WithoutLayout());
  return HasTrait(instr.opcode(), kCollective) ? CheckCollective(instr)
                                               : absl::OkStatus();
}

absl::Status Verifier::CheckShardingOf(Instr instr) {
  Shape shape = instr.shape();
  // An outfeed's tuple sharding is that of its data, and perhaps of its token.
  if (instr.is(Opcode::kOutfeed) && instr.sharding().is_tuple()) {
    shape = instr.operand(0).shape();
    if (!shape.is_tuple() ||
        instr.sharding().spec().leaves.size() > ShardingLeafCount(shape)) {
      shape = Shape::Tuple({shape, instr.shape()});
    }
  }
  if (!shardings_.emplace(&instr.sharding().spec(), shape).second) {
    return absl::OkStatus();
  }
  HOIST_RETURN_IF_ERROR(CheckSharding(instr.sharding(), shape));
  return Doubt(instr, CheckShardingRanks(instr.sharding(), shape));
}

absl::Status Verifier::CheckContext(Instr instr) {
  if (instr.callee_count() > 0) HOIST_RETURN_IF_ERROR(CheckCallees(instr));
  // Analyses take each callee of control flow for a body or a branch.
  HOIST_REQUIRE(!options_.will_run || !HasTrait(instr.opcode(), kControlFlow) ||
                    UnknownCalleeCount(instr) == 0,
                "expected no unknown attribute of a ",
                OpcodeName(instr.opcode()),
                " to name a computation, found one that names ",
                instr.callee(instr.callee_count() - 1).name());
  if (instr.is(Opcode::kParameter)) {
    const Computation parent = instr.parent();
    const int number = instr.parameter_number();
    HOIST_REQUIRE(number >= 0 && number < parent.parameter_count() &&
                      parent.parameter(number) == instr,
                  "expected one parameter numbered ", number, ", found two");
  } else if (HasTrait(instr.opcode(), kBeginsAsync | kEndsAsync) ||
             instr.is(Opcode::kAsyncUpdate)) {
    HOIST_RETURN_IF_ERROR(CheckAsyncChain(instr));
  } else if (instr.is(Opcode::kWhile) || instr.is(Opcode::kConditional)) {
    HOIST_RETURN_IF_ERROR(Doubt(instr, CheckBranchShardings(instr)));
  } else if (instr.is(Opcode::kAllReduce)) {
    const int constrained = instr.attributes().flag(Attr::kConstrainLayout);
    all_reduce_by_constraint_[constrained] = instr;
    const Instr other = all_reduce_by_constraint_[1 - constrained];
    HOIST_REQUIRE(!other, "expected the same constrain_layout as ",
                  other.name(), ": all-reduces must agree on it");
  }
  if (!strict()) return absl::OkStatus();
  HOIST_REQUIRE(!instr.pinned(),
                "expected only known syntax, found some that is newer");
  return CheckLayouts(instr);
}

absl::Status Verifier::Doubt(Instr instr, const absl::Status& status) {
  if (status.ok() || strict()) return status;
  if (options_.warnings != nullptr && warning_count_++ < kMaxWarnings) {
    options_.warnings->push_back(FormatDiagnostic(
        module_.config().source_name, instr.position(), "warning",
        absl::StrCat(instr.name(), ": ", status.message())));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace internal

absl::Status Verify(const Module& module, const VerifyOptions& options) {
  if (options.level == VerifyLevel::kNone) return absl::OkStatus();
  absl::Status status = internal::Verifier(module, options).Run();
  // The builder's first slip is the cause of whatever else is wrong.
  for (uint32_t i = 0; !status.ok() && i < module.instruction_limit(); ++i) {
    const Instr instr = module.Get(InstrId{i});
    if (!instr.removed() && instr.attributes().has(Attr::kSlip))
      return ErrorAt(instr, instr.attributes().text(Attr::kSlip));
  }
  return status;
}

}  // namespace hoist
