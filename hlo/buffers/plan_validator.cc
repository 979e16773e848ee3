#include "hoist/hlo/buffers/plan_validator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffer_plan.h"
#include "hoist/hlo/buffers/plan_geometry.h"
#include "hoist/hlo/buffers/plan_leaves.h"
#include "hoist/hlo/buffers/step_rules.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using plan_internal::SharingRule;

// One filling of a buffer. It is intact while the buffer's version is this one.
struct Value {
  int32_t buffer = kNoBuffer;
  int32_t version = 0;
};
constexpr int32_t kLost = -1;
// A leaf of type b(...) refers to its memory, and so means whatever is there.
constexpr int32_t kLatest = -2;

bool IsReference(Instr instr, int64_t leaf) {
  return LeafShape(instr.shape(), leaf).type() == ElementType::kBuffer;
}

class ValueTracker {
 public:
  ValueTracker(const Module& module, const BufferPlan& plan, bool padded)
      : module_(module),
        plan_(plan),
        padded_(padded),
        versions_(plan.buffers.size()),
        given_(plan.buffers.size()),
        first_value_(module) {}

  absl::Status Run() {
    for (const Instr parameter : module_.entry().parameters()) {
      HOIST_RETURN_IF_ERROR(Give(parameter, BufferKind::kParameter));
    }
    HOIST_RETURN_IF_ERROR(Walk(module_.entry()));
    const Instr root = module_.entry().root();
    const auto last = static_cast<int32_t>(plan_.steps.size() - 1);
    return ReadAll(root, root, last);
  }

 private:
  std::string Describe(int32_t buffer) const {
    return plan_internal::DescribeBuffer(module_, plan_, buffer);
  }
  static absl::Status Fault(Instr instr, absl::string_view what) {
    return absl::FailedPreconditionError(absl::StrCat(instr.name(), " ", what));
  }

  // Good until the next Define.
  absl::Span<const Value> ValuesOf(Instr instr) const {
    return {values_.data() + first_value_[instr],
            static_cast<size_t>(instr.shape().leaf_count())};
  }
  void Define(Instr instr, const std::vector<Value>& values) {
    first_value_[instr] = values_.size();
    values_.insert(values_.end(), values.begin(), values.end());
  }
  Value Current(int32_t buffer) const {
    return {buffer, buffer == kNoBuffer ? 0 : versions_[buffer]};
  }
  bool IsIntact(Value value) const {
    return value.version == kLatest ||
           value.version == Current(value.buffer).version;
  }
  // Whatever its buffers hold now.
  void DefineAsCurrent(Instr instr) {
    first_value_[instr] = values_.size();
    int64_t leaf = 0;
    for (const int32_t b : plan_.BuffersOf(instr)) {
      values_.push_back(IsReference(instr, leaf++) ? Value{b, kLatest}
                                                   : Current(b));
    }
  }

  void Refill(int32_t buffer) {
    trail_.push_back(Current(buffer));
    versions_[buffer] = ++last_version_;
  }
  // Forgets the writes since `mark`, and adds their buffers to `written`.
  void Rewind(size_t mark, std::vector<int32_t>& written) {
    for (; trail_.size() > mark; trail_.pop_back()) {
      versions_[trail_.back().buffer] = trail_.back().version;
      written.push_back(trail_.back().buffer);
    }
  }
  void RefillEach(std::vector<int32_t> buffers) {
    std::sort(buffers.begin(), buffers.end());
    buffers.erase(std::unique(buffers.begin(), buffers.end()), buffers.end());
    for (const int32_t buffer : buffers) Refill(buffer);
  }

  absl::Status ExpectBuffers(Instr instr, Instr source) const {
    const absl::Span<const int32_t> buffers = plan_.BuffersOf(instr);
    const absl::Span<const Value> values = ValuesOf(source);
    for (size_t i = 0; i < std::min(buffers.size(), values.size()); ++i) {
      if (buffers[i] == values[i].buffer) continue;
      return Fault(
          instr, absl::StrCat("expects leaf ", i, " in ", Describe(buffers[i]),
                              ", but it is in ", Describe(values[i].buffer)));
    }
    return absl::OkStatus();
  }

  absl::Status CheckRoom(Instr instr) const {
    const std::vector<Shape> leaves = instr.shape().Leaves();
    const plan_internal::LeafRange repeated =
        plan_internal::RepeatedOperands(instr);
    for (int64_t i = 0; i < std::ssize(leaves); ++i) {
      if (!leaves[i].is_array() || repeated.contains(i)) continue;
      const int32_t buffer = plan_.BuffersOf(instr)[i];
      const int64_t size =
          padded_ ? PaddedByteSize(leaves[i]) : leaves[i].byte_size();
      if (buffer == kNoBuffer || plan_.buffers[buffer].size < size) {
        return Fault(instr, absl::StrCat("needs ", size, " bytes, more than ",
                                         Describe(buffer), " has"));
      }
    }
    return absl::OkStatus();
  }

  // For what is in its buffer before the first step.
  absl::Status Give(Instr instr, BufferKind kind) {
    for (const int32_t b : plan_.BuffersOf(instr)) {
      if (b == kNoBuffer) continue;
      if (plan_.buffers[b].kind != kind || given_[b]) {
        return Fault(instr, "does not have a buffer of its own kind to itself");
      }
      given_[b] = true;
    }
    DefineAsCurrent(instr);
    return CheckRoom(instr);
  }

  absl::Status Read(Instr reader, Value value, int32_t step,
                    bool taken_over = false) const {
    if (value.buffer == kNoBuffer) return absl::OkStatus();
    const PlannedBuffer& buffer = plan_.buffers[value.buffer];
    if (!IsIntact(value)) {
      return Fault(reader,
                   absl::StrCat("needs a value in ", Describe(value.buffer),
                                " that may have been written over"));
    }
    if (step < buffer.start || step >= buffer.end + (taken_over ? 1 : 0)) {
      return Fault(reader,
                   absl::StrCat("needs ", Describe(value.buffer), " at step ",
                                step, ", outside its life"));
    }
    return absl::OkStatus();
  }

  absl::Status ReadAll(Instr reader, Instr source, int32_t step) const {
    for (const Value value : ValuesOf(source)) {
      HOIST_RETURN_IF_ERROR(Read(reader, value, step));
    }
    return absl::OkStatus();
  }

  absl::Status Walk(Computation computation) {
    for (const Instr instr : computation.instructions()) {
      if (!instr.is(Opcode::kParameter)) HOIST_RETURN_IF_ERROR(Step(instr));
      HOIST_RETURN_IF_ERROR(ExpectBuffers(instr, instr));
    }
    return absl::OkStatus();
  }

  absl::Status Step(Instr instr) {
    if (const auto first = plan_internal::FirstForwardedLeaf(instr)) {
      first_value_[instr] = first_value_[instr.operand(0)] + *first;
      return absl::OkStatus();
    }
    switch (instr.opcode()) {
      case Opcode::kConstant:
        return Give(instr, BufferKind::kConstant);
      case Opcode::kTuple:
        Define(instr, OperandValues(instr));
        return absl::OkStatus();
      case Opcode::kCall:
        return Call(instr);
      case Opcode::kConditional:
        return Conditional(instr);
      case Opcode::kWhile:
        return While(instr);
      default:
        return HasTrait(instr.opcode(), kEndsAsync) ? Done(instr) : Work(instr);
    }
  }

  std::vector<Value> OperandValues(Instr instr) const {
    std::vector<Value> values;
    for (const Instr operand : instr.operands()) {
      const absl::Span<const Value> leaves = ValuesOf(operand);
      values.insert(values.end(), leaves.begin(), leaves.end());
    }
    return values;
  }

  absl::Status Call(Instr call) {
    for (int i = 0; i < call.operand_count(); ++i) {
      first_value_[call.callee().parameter(i)] = first_value_[call.operand(i)];
    }
    HOIST_RETURN_IF_ERROR(Walk(call.callee()));
    first_value_[call] = first_value_[call.callee().root()];
    return absl::OkStatus();
  }

  int32_t FirstStepInside(Computation callee) const {
    Instr first = callee.instructions().front();
    while (HasTrait(first.opcode(), kControlFlow)) {
      first = first.callee(first.is(Opcode::kWhile) ? 1 : 0).instructions()[0];
    }
    return plan_.StepOf(first);
  }

  absl::Status Conditional(Instr conditional) {
    HOIST_RETURN_IF_ERROR(ReadAll(conditional, conditional.operand(0),
                                  FirstStepInside(conditional.callee(0)) - 1));
    std::vector<int32_t> written;
    // A result that some branch loses is a fault only if it is read.
    std::vector<bool> lost(conditional.shape().leaf_count());
    for (int i = 0; i < conditional.callee_count(); ++i) {
      const Computation branch = conditional.callee(i);
      const size_t mark = trail_.size();
      first_value_[branch.parameter(0)] =
          first_value_[conditional.operand(i + 1)];
      HOIST_RETURN_IF_ERROR(Walk(branch));
      HOIST_RETURN_IF_ERROR(ExpectBuffers(conditional, branch.root()));
      for (size_t leaf = 0; leaf < lost.size(); ++leaf) {
        if (!IsIntact(ValuesOf(branch.root())[leaf])) lost[leaf] = true;
      }
      Rewind(mark, written);
    }
    RefillEach(std::move(written));
    DefineAsCurrent(conditional);
    for (size_t leaf = 0; leaf < lost.size(); ++leaf) {
      if (lost[leaf]) values_[first_value_[conditional] + leaf].version = kLost;
    }
    return absl::OkStatus();
  }

  // By induction: the state is intact on entry, and a trip leaves it so. The
  // callees can reach nothing else but constants.
  absl::Status While(Instr loop) {
    const Computation body = loop.callee(0);
    const Computation condition = loop.callee(1);
    const Instr init = loop.operand(0);
    HOIST_RETURN_IF_ERROR(ExpectBuffers(loop, init));
    HOIST_RETURN_IF_ERROR(ReadAll(loop, init, FirstStepInside(condition)));
    first_value_[condition.parameter(0)] = first_value_[init];
    first_value_[body.parameter(0)] = first_value_[init];
    const size_t mark = trail_.size();
    HOIST_RETURN_IF_ERROR(Walk(condition));
    const int32_t tested = FirstStepInside(body) - 1;
    HOIST_RETURN_IF_ERROR(ReadAll(loop, condition.root(), tested));
    HOIST_RETURN_IF_ERROR(ReadAll(loop, init, tested));
    HOIST_RETURN_IF_ERROR(Walk(body));
    HOIST_RETURN_IF_ERROR(ExpectBuffers(loop, body.root()));
    HOIST_RETURN_IF_ERROR(ReadAll(loop, body.root(), plan_.StepOf(loop) - 1));
    std::vector<int32_t> written;
    Rewind(mark, written);
    RefillEach(std::move(written));
    DefineAsCurrent(loop);
    return absl::OkStatus();
  }

  absl::Status Done(Instr done) {
    const int32_t step = plan_.StepOf(done);
    const Instr state = done.operand(0);
    HOIST_RETURN_IF_ERROR(ReadAll(done, state, step));
    if (const Instr start = plan_internal::StartOf(done)) {
      const absl::Span<const int32_t> leaves = plan_.BuffersOf(start);
      const absl::flat_hash_set<int32_t> own(leaves.begin(), leaves.end());
      for (const Value value : OperandValues(start)) {
        if (own.contains(value.buffer)) continue;
        HOIST_RETURN_IF_ERROR(Read(done, value, step));
      }
    }
    std::vector<Value> values;
    for (const int64_t leaf : plan_internal::LeavesOfDone(done)) {
      if (leaf >= state.shape().leaf_count()) {
        return Fault(done, "has a result that its operand does not hold");
      }
      values.push_back(ValuesOf(state)[leaf]);
    }
    Define(done, values);
    return absl::OkStatus();
  }

  // The leaf that an instruction writes in each buffer, or in that one's place.
  using Targets = absl::flat_hash_map<int32_t, int64_t>;

  absl::Status FindTargets(Instr instr, Targets& targets) const {
    const int32_t step = plan_.StepOf(instr);
    const plan_internal::LeafRange repeated =
        plan_internal::RepeatedOperands(instr);
    const absl::Span<const int32_t> outputs = plan_.BuffersOf(instr);
    for (int64_t leaf = 0; leaf < std::ssize(outputs); ++leaf) {
      const int32_t b = outputs[leaf];
      if (b == kNoBuffer || repeated.contains(leaf)) continue;
      const PlannedBuffer& buffer = plan_.buffers[b];
      const bool read_only =
          buffer.kind == BufferKind::kConstant ||
          (buffer.kind == BufferKind::kParameter && !buffer.donated &&
           !IsReference(module_.Get(buffer.defined_by), buffer.leaf));
      if (read_only || step < buffer.start || step >= buffer.end ||
          !targets.emplace(b, leaf).second) {
        return Fault(instr,
                     absl::StrCat("writes ", Describe(b),
                                  read_only ? ", which is read-only"
                                            : " twice, or outside its life"));
      }
      if (buffer.takes_over != kNoBuffer && step == buffer.start) {
        targets.emplace(buffer.takes_over, leaf);
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadOperands(Instr instr, const Targets& targets) const {
    const SharingRule rule(instr);
    for (const SharingRule::Pair& pair : rule.required()) {
      // Where two results claim one target, either may have it.
      const absl::Span<const Value> values =
          ValuesOf(instr.operand(pair.operand));
      if (pair.operand_leaf >= std::ssize(values)) continue;
      const int32_t b = values[pair.operand_leaf].buffer;
      if (b != kNoBuffer && !targets.contains(b) &&
          !plan_internal::RepeatedOperands(instr).contains(pair.leaf)) {
        return Fault(instr, "works in place, but not in its target's buffer");
      }
    }
    for (int operand = 0; operand < instr.operand_count(); ++operand) {
      const absl::Span<const Value> values = ValuesOf(instr.operand(operand));
      for (int64_t leaf = 0; leaf < std::ssize(values); ++leaf) {
        const int32_t b = values[leaf].buffer;
        const auto target = targets.find(b);
        const bool shared = target != targets.end();
        HOIST_RETURN_IF_ERROR(
            Read(instr, values[leaf], plan_.StepOf(instr), shared));
        if (shared && plan_.buffers[b].size > 0 &&
            !rule.Allows({target->second, operand, leaf})) {
          return Fault(instr, absl::StrCat("could read its own writes in ",
                                           Describe(b)));
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status Work(Instr instr) {
    Targets targets;
    HOIST_RETURN_IF_ERROR(CheckRoom(instr));
    HOIST_RETURN_IF_ERROR(FindTargets(instr, targets));
    HOIST_RETURN_IF_ERROR(ReadOperands(instr, targets));
    const absl::Span<const int32_t> outputs = plan_.BuffersOf(instr);
    const plan_internal::LeafRange repeated =
        plan_internal::RepeatedOperands(instr);
    const std::vector<Value> inputs =
        repeated.count > 0 ? OperandValues(instr) : std::vector<Value>();
    for (int64_t leaf = 0; leaf < std::ssize(outputs); ++leaf) {
      const int64_t input = leaf - repeated.first;
      if (!repeated.contains(leaf)) {
        if (outputs[leaf] != kNoBuffer) Refill(outputs[leaf]);
      } else if (input < std::ssize(inputs) &&
                 outputs[leaf] != inputs[input].buffer) {
        return Fault(instr, "does not hold its operands in their own buffers");
      }
    }
    DefineAsCurrent(instr);
    return absl::OkStatus();
  }

  const Module& module_;
  const BufferPlan& plan_;
  const bool padded_;
  std::vector<int32_t> versions_;  // By buffer.
  std::vector<bool> given_;
  int32_t last_version_ = 0;
  std::vector<Value> trail_;  // What each write replaced.
  std::vector<Value> values_;
  InstrMap<size_t> first_value_;
};

}  // namespace

absl::Status ValidatePlan(const Module& module, const BufferPlan& plan,
                          bool padded) {
  HOIST_RETURN_IF_ERROR(CheckPlanSuits(module, plan));
  HOIST_RETURN_IF_ERROR(plan_internal::CheckPlaces(module, plan));
  HOIST_RETURN_IF_ERROR(plan_internal::CheckSignature(module, plan));
  return ValueTracker(module, plan, padded).Run();
}

}  // namespace hoist
