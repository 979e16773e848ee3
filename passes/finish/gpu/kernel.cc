#include "hoist/passes/finish/gpu/kernel.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/semantics/op_rules.h"

namespace hoist {
namespace {

// XLA's choices hardly depend on the chip, and were learnt for this one.
constexpr double kFlopsPerSecond = 67e12;
constexpr double kBytesPerSecond = 3.35e12;
constexpr double kLaunchSeconds = 1e-6;
// The share of the shorter of arithmetic and traffic that the other hides.
constexpr double kOverlap = 0.95;
// What is read again comes from a cache, if it fits in one.
constexpr double kSharedCacheBytes = 50 << 20;
constexpr double kSharedCacheSpeedup = 2.5;
constexpr double kCoreCacheBytes = 2 << 20;
constexpr double kCoreCacheSpeedup = 20;

constexpr int64_t kLongestRow = 1 << 14;

// For one element. These are the prices that XLA's log of its fusions implies.
double FlopsOfElement(Instr instr) {
  constexpr double kSimple = 3;
  const ElementType type = instr.shape().type();
  switch (instr.opcode()) {
    case Opcode::kAdd:
    case Opcode::kSubtract:
    case Opcode::kMultiply:
      return type == ElementType::kF16 ? 7 : kSimple;
    case Opcode::kDivide:
    case Opcode::kRemainder:
      return type == ElementType::kF32 ? 80 : 45;
    case Opcode::kSqrt:
    case Opcode::kRsqrt:
      return 75;
    case Opcode::kExponential:
      return type == ElementType::kBF16  ? kSimple
             : type == ElementType::kF16 ? 100
                                         : 80;
    case Opcode::kLog:
      return type == ElementType::kBF16 ? kSimple : 170;
    case Opcode::kExponentialMinusOne:
    case Opcode::kLogPlusOne:
    case Opcode::kLogistic:
      return 210;
    case Opcode::kTanh:
    case Opcode::kPower:
    case Opcode::kAtan2:
      return 490;
    case Opcode::kSine:
    case Opcode::kCosine:
    case Opcode::kTan:
      return 960;
    default:
      return RuleOf(instr.opcode()).yield == Yield::kComputes ? kSimple : 0;
  }
}

double Elements(Instr instr) {
  const Shape shape = instr.shape().first_leaf();
  return std::max(1.0, static_cast<double>(shape.element_count()));
}

double Bytes(Instr instr) {
  return static_cast<double>(instr.shape().byte_size());
}

double FlopsOf(Instr instr) {
  const bool reduces =
      instr.is(Opcode::kReduce) || instr.is(Opcode::kReduceWindow);
  return FlopsOfElement(instr) * Elements(reduces ? instr.operand(0) : instr);
}

double BytesWritten(Instr root) {
  if (root.is(Opcode::kDynamicUpdateSlice)) return Bytes(root.operand(1));
  if (root.is(Opcode::kScatter))
    return Bytes(root.operand(root.operand_count() - 1));
  return Bytes(root);
}

// Equal for instructions that move elements alike.
Access::Path PathThrough(Instr instr, int operand) {
  uint64_t hash = static_cast<uint64_t>(instr.opcode());
  const auto mix = [&](int64_t number) {
    hash = (hash ^ static_cast<uint64_t>(number)) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 29;
  };
  for (const int64_t dim : instr.operand(operand).shape().dims()) mix(dim);
  for (const Attributes::Entry& entry : instr.attributes().entries()) {
    for (const int64_t number : entry.ints) mix(number);
  }
  return {hash | 1, hash >> 7};
}

Access AccessTo(Instr instr, int operand) {
  const Instr value = instr.operand(operand);
  const double ratio = Elements(instr) / Elements(value);
  switch (instr.opcode()) {
    case Opcode::kBitcast:
    case Opcode::kReshape:
    case Opcode::kReduce:
      return {value};
    case Opcode::kDynamicUpdateSlice:
      return {value, {}, operand == 0 ? 0.0 : 1.0};
    case Opcode::kBroadcast:
    case Opcode::kSlice:
    case Opcode::kDynamicSlice:
    case Opcode::kGather:
      return {value, PathThrough(instr, operand), operand == 0 ? ratio : 1};
    default:
      if (instr.is_elementwise()) return {value, {}, ratio};
      return {value, PathThrough(instr, operand)};
  }
}

bool SuitsRows(Instr instr) {
  return instr.is_elementwise() || ReducesRows(instr) ||
         instr.is(Opcode::kBitcast) || instr.is(Opcode::kBroadcast) ||
         instr.is(Opcode::kConstant) || instr.is(Opcode::kIota) ||
         instr.is(Opcode::kSlice);
}

bool Precedes(const Access& a, const Access& b) {
  return a.value != b.value ? a.value < b.value : a.path < b.path;
}

// The first `sorted` are in order already.
void Normalize(std::vector<Access>& accesses, size_t sorted = 0) {
  const auto middle = accesses.begin() + static_cast<ptrdiff_t>(sorted);
  // Most add one or two, and the library's stable algorithms would allocate.
  if (constexpr int kFew = 8; accesses.end() - middle <= kFew) {
    for (auto it = middle; it != accesses.end(); ++it) {
      const Access added = *it;
      auto place = it;
      for (; place != accesses.begin() && Precedes(added, place[-1]); --place)
        *place = place[-1];
      *place = added;
    }
  } else {
    if (!std::is_sorted(middle, accesses.end(), Precedes))
      std::stable_sort(middle, accesses.end(), Precedes);
    std::inplace_merge(accesses.begin(), middle, accesses.end(), Precedes);
  }
  accesses.erase(std::unique(accesses.begin(), accesses.end(),
                             [](const Access& a, const Access& b) {
                               return !Precedes(a, b);
                             }),
                 accesses.end());
}

// Adds `inner`, as the consumer reaches it through each read of the producer.
void AddThrough(const Kernel& consumer, Instr producer, bool by_rows,
                const std::vector<Access>& inner, std::vector<Access>& all) {
  const size_t sorted = all.size();
  for (Access outer : consumer.inputs) {
    if (outer.value != producer) continue;
    if (by_rows) outer = {producer};
    for (const Access& access : inner) {
      all.push_back(
          {access.value,
           {outer.path.scale * access.path.scale,
            outer.path.scale * access.path.offset + outer.path.offset},
           outer.times * access.times});
    }
  }
  Normalize(all, sorted);
}

std::vector<Access> FusedInputs(const Kernel& producer, const Kernel& consumer,
                                bool by_rows) {
  std::vector<Access> inputs;
  inputs.reserve(consumer.inputs.size() + producer.inputs.size());
  for (const Access& input : consumer.inputs) {
    if (input.value != producer.root) inputs.push_back(input);
  }
  AddThrough(consumer, producer.root, by_rows, producer.inputs, inputs);
  return inputs;
}

double ReadSeconds(double bytes, double times) {
  const double first = bytes * std::min(times, 1.0);
  const double speedup = first < kCoreCacheBytes     ? kCoreCacheSpeedup
                         : first < kSharedCacheBytes ? kSharedCacheSpeedup
                                                     : 1;
  return (first + (bytes * times - first) / speedup) / kBytesPerSecond;
}

double Seconds(double flops, const std::vector<Access>& inputs, Instr root) {
  double traffic = BytesWritten(root) / kBytesPerSecond;
  double times = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    times += inputs[i].times;
    if (i + 1 == inputs.size() || inputs[i + 1].value != inputs[i].value)
      traffic += ReadSeconds(Bytes(inputs[i].value), std::exchange(times, 0));
  }
  const double arithmetic = flops / kFlopsPerSecond;
  return kLaunchSeconds + traffic + arithmetic -
         kOverlap * std::min(traffic, arithmetic);
}

}  // namespace

Kernel Kernel::Of(Instr instr) {
  Kernel kernel = {.root = instr,
                   .product = instr.is(Opcode::kDot) ? instr : Instr(),
                   .members = {{instr}},
                   .flops = FlopsOf(instr),
                   .suits_rows = SuitsRows(instr)};
  kernel.inputs.reserve(instr.operand_count());
  for (int i = 0; i < instr.operand_count(); ++i)
    kernel.inputs.push_back(AccessTo(instr, i));
  Normalize(kernel.inputs);
  kernel.seconds = Seconds(kernel.flops, kernel.inputs, instr);
  return kernel;
}

void Kernel::Absorb(const Kernel& producer, bool by_rows) {
  AddThrough(*this, producer.root, by_rows, producer.members, members);
  inputs = FusedInputs(producer, *this, by_rows);
  if (producer.flops > 0) {
    flops = 0;
    for (const Access& member : members)
      flops += member.times * FlopsOf(member.value);
  }
  seconds = Seconds(flops, inputs, root);
  if (producer.product) product = producer.product;
  holds_rows = holds_rows || producer.holds_rows;
  suits_rows = suits_rows && producer.suits_rows;
}

double Kernel::TimesRead(Instr input) const {
  double times = 0;
  for (const Access& access : inputs) {
    if (access.value == input) times += access.times;
  }
  return times;
}

double FusedKernelSeconds(const Kernel& producer, const Kernel& consumer,
                          bool by_rows) {
  const double times = by_rows ? 1 : consumer.TimesRead(producer.root);
  return Seconds(consumer.flops + times * producer.flops,
                 FusedInputs(producer, consumer, by_rows), consumer.root);
}

bool ReducesRows(Instr instr) {
  if (!instr.is(Opcode::kReduce) || !instr.shape().is_array()) return false;
  const Shape operand = instr.operand(0).shape();
  return instr.dimensions().size() == 1 &&
         instr.dimensions()[0] == operand.rank() - 1 &&
         operand.dims().back() <= kLongestRow;
}

}  // namespace hoist
