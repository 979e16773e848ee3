#include "hoist/hlo/analysis/trip_count.h"

#include <cstdint>
#include <limits>
#include <optional>

#include "absl/numeric/int128.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/analysis/loop_config.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist {
namespace {

constexpr int kWholeState = -1;
constexpr int kNoSlot = -2;
// Steps that one question may take, so that it costs constant time.
constexpr int kFuel = 200;

// An element of the state plus a constant, or the constant alone.
struct Term {
  int slot = kNoSlot;
  uint64_t offset = 0;  // Wraps, as the loop's own arithmetic does.
};

// The fusion or call whose body is being read, and those around it.
struct Frame {
  Instr caller;
  const Frame* outer = nullptr;
};

bool RunsItsCallee(Instr instr) {
  return instr.is(Opcode::kFusion) || instr.is(Opcode::kCall);
}

// Reads scalars of one computation as terms over that computation's parameter.
class TermReader {
 public:
  // Element `index` of `value`, or all of it for kWholeState.
  std::optional<Term> Read(Instr value, int index, const Frame* frame) {
    if (--fuel_ < 0 || value.pinned()) return std::nullopt;
    if (RunsItsCallee(value)) {
      const Frame inner{value, frame};
      return Read(value.callee().root(), index, &inner);
    }
    switch (value.opcode()) {
      case Opcode::kParameter:
        if (frame == nullptr) return Term{.slot = index};
        return Read(frame->caller.operand(value.parameter_number()), index,
                    frame->outer);
      case Opcode::kCopy:
        return Read(value.operand(0), index, frame);
      case Opcode::kTuple:
        if (index == kWholeState) return std::nullopt;
        return Read(value.operand(index), kWholeState, frame);
      case Opcode::kGetTupleElement:
        if (index != kWholeState) return std::nullopt;
        return Read(value.operand(0), value.tuple_index(), frame);
      case Opcode::kConstant:
        return ReadConstant(value.literal(), index);
      case Opcode::kAdd:
      case Opcode::kSubtract:
        return ReadSum(value, frame);
      default:
        return std::nullopt;
    }
  }

 private:
  static std::optional<Term> ReadConstant(const Literal* literal, int index) {
    if (literal == nullptr) return std::nullopt;
    if (index != kWholeState) literal = &literal->elements()[index];
    if (!literal->shape().is_scalar() ||
        !(IsInteger(literal->type()) ||
          literal->type() == ElementType::kPred)) {
      return std::nullopt;
    }
    return Term{.offset = static_cast<uint64_t>(literal->GetInt(0))};
  }

  std::optional<Term> ReadSum(Instr sum, const Frame* frame) {
    if (!IsInteger(sum.shape().type())) return std::nullopt;
    const std::optional<Term> a = Read(sum.operand(0), kWholeState, frame);
    const std::optional<Term> b = Read(sum.operand(1), kWholeState, frame);
    if (!a || !b) return std::nullopt;
    const bool adds = sum.is(Opcode::kAdd);
    if (b->slot == kNoSlot) {
      return Term{a->slot,
                  adds ? a->offset + b->offset : a->offset - b->offset};
    }
    if (a->slot != kNoSlot || !adds) return std::nullopt;
    return Term{b->slot, a->offset + b->offset};
  }

  int fuel_ = kFuel;
};

std::optional<Term> ReadElement(Instr value, int index) {
  return TermReader().Read(value, index, nullptr);
}

std::optional<uint64_t> InitialValue(Instr loop, int slot) {
  const std::optional<Term> term = ReadElement(loop.operand(0), slot);
  if (!term || term->slot != kNoSlot) return std::nullopt;
  return term->offset;
}

// One side of the condition's comparison, as first + step * trip.
struct Sequence {
  int slot = kNoSlot;
  uint64_t start = 0;  // Of the state's element.
  uint64_t first = 0;
  uint64_t step = 0;
};

std::optional<Sequence> ReadSequence(Instr loop, Instr side,
                                     const Frame* frame) {
  const std::optional<Term> term = TermReader().Read(side, kWholeState, frame);
  if (!term) return std::nullopt;
  if (term->slot == kNoSlot) return Sequence{.first = term->offset};
  const std::optional<uint64_t> start = InitialValue(loop, term->slot);
  const std::optional<Term> next =
      ReadElement(loop.callee(0).root(), term->slot);
  if (!start || !next) return std::nullopt;
  Sequence sequence{term->slot, *start, *start + term->offset, next->offset};
  if (next->slot == term->slot) return sequence;
  // A constant that every trip writes again.
  if (next->slot != kNoSlot || next->offset != *start) return std::nullopt;
  sequence.step = 0;
  return sequence;
}

// The number that these bits stand for in `type`.
absl::int128 ValueOf(ElementType type, uint64_t bits) {
  const int64_t wrapped = WrapInteger(type, static_cast<int64_t>(bits));
  if (IsSignedInteger(type)) return wrapped;
  return static_cast<uint64_t>(wrapped);
}

// Adding all ones counts down, whether or not the type has a sign.
int64_t SignedStep(ElementType type, uint64_t bits) {
  const int unused = 64 - BitWidth(type);
  return static_cast<int64_t>(bits << unused) >> unused;
}

absl::string_view Mirrored(absl::string_view direction) {
  if (direction == "LT") return "GT";
  if (direction == "GT") return "LT";
  if (direction == "LE") return "GE";
  return direction == "GE" ? "LE" : direction;
}

// Trips while `first + step * trip <direction> bound`, in unbounded integers.
std::optional<absl::int128> CountTrips(absl::string_view direction,
                                       absl::int128 first, absl::int128 step,
                                       absl::int128 bound) {
  if (direction == "GT" || direction == "GE") {
    return CountTrips(Mirrored(direction), -first, -step, -bound);
  }
  const absl::int128 distance = bound - first + (direction == "LE" ? 1 : 0);
  if (direction == "EQ") {
    if (distance != 0) return 0;
    return step == 0 ? std::nullopt : std::optional<absl::int128>(1);
  }
  if (direction == "NE") {
    if (distance == 0) return 0;
    if (step == 0 || distance % step != 0 || distance / step < 0) {
      return std::nullopt;
    }
    return distance / step;
  }
  if (distance <= 0) return 0;
  if (step <= 0) return std::nullopt;
  return (distance + step - 1) / step;
}

std::optional<LoopCounter> CounterOf(Instr loop, Instr compare,
                                     const Frame* frame) {
  const ElementType type = compare.operand(0).shape().type();
  const absl::string_view order =
      compare.attributes().text(Attr::kComparisonType);
  if (!IsInteger(type) ||
      (!order.empty() && (order == "SIGNED") != IsSignedInteger(type))) {
    return std::nullopt;
  }
  std::optional<Sequence> moving =
      ReadSequence(loop, compare.operand(0), frame);
  std::optional<Sequence> fixed = ReadSequence(loop, compare.operand(1), frame);
  if (!moving || !fixed) return std::nullopt;
  absl::string_view direction = compare.attributes().text(Attr::kDirection);
  if (moving->slot == kNoSlot || SignedStep(type, fixed->step) != 0) {
    moving.swap(fixed);
    direction = Mirrored(direction);
  }
  if (moving->slot == kNoSlot || SignedStep(type, fixed->step) != 0) {
    return std::nullopt;
  }
  const absl::int128 first = ValueOf(type, moving->first);
  const int64_t step = SignedStep(type, moving->step);
  const std::optional<absl::int128> trips =
      CountTrips(direction, first, step, ValueOf(type, fixed->first));
  if (!trips || *trips > std::numeric_limits<int64_t>::max()) {
    return std::nullopt;
  }
  // The value that ends the loop must exist in the type, or the loop goes on.
  const absl::int128 last = first + *trips * step;
  if (ValueOf(type, absl::Int128Low64(last)) != last) return std::nullopt;
  return LoopCounter{
      .index = moving->slot,
      .start = WrapInteger(type, static_cast<int64_t>(moving->start)),
      .step = step,
      .trips = static_cast<int64_t>(*trips)};
}

std::optional<LoopCounter> CounterBehind(Instr loop, Instr test,
                                         const Frame* frame, int fuel) {
  if (fuel == 0 || test.pinned()) return std::nullopt;
  if (test.is(Opcode::kCompare)) return CounterOf(loop, test, frame);
  if (test.is(Opcode::kCopy)) {
    return CounterBehind(loop, test.operand(0), frame, fuel - 1);
  }
  if (!RunsItsCallee(test)) return std::nullopt;
  const Frame inner{test, frame};
  return CounterBehind(loop, test.callee().root(), &inner, fuel - 1);
}

// For a condition that is a constant, or a flag in the state.
std::optional<int64_t> TripsByFlag(Instr loop) {
  const std::optional<Term> flag =
      ReadElement(loop.callee(1).root(), kWholeState);
  if (!flag) return std::nullopt;
  const std::optional<uint64_t> first =
      flag->slot == kNoSlot ? flag->offset : InitialValue(loop, flag->slot);
  if (first == 0) return 0;
  if (!first || flag->slot == kNoSlot) return std::nullopt;
  const std::optional<Term> next =
      ReadElement(loop.callee(0).root(), flag->slot);
  if (next && next->slot == kNoSlot && next->offset == 0) return 1;
  return std::nullopt;
}

}  // namespace

std::optional<LoopCounter> FindLoopCounter(Instr loop) {
  return CounterBehind(loop, loop.callee(1).root(), nullptr, kFuel);
}

std::optional<int64_t> ProvenTripCount(Instr loop) {
  if (const std::optional<LoopCounter> counter = FindLoopCounter(loop)) {
    return counter->trips;
  }
  return TripsByFlag(loop);
}

std::optional<int64_t> TripCount(Instr loop) {
  const std::optional<int64_t> proven = ProvenTripCount(loop);
  return proven ? proven : LoopConfigOf(loop).known_trip_count;
}

}  // namespace hoist
