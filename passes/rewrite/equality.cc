#include "hoist/passes/rewrite/equality.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/match.h"
#include "hoist/hlo/analysis/effects.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/rewrite/stand_in.h"

namespace hoist {
namespace {

uint64_t Mix(uint64_t hash, uint64_t value) {
  const uint64_t product = (hash ^ value) * 0x9e3779b97f4a7c15U;
  return product ^ (product >> 29);
}

bool HasNumber(Instr instr) {
  return instr.is(Opcode::kParameter) || instr.is(Opcode::kGetTupleElement);
}

// Which zero maximum(0, -0) gives may depend on the order.
bool Commutes(Instr instr) {
  return HasTrait(instr.opcode(), kCommutative) &&
         !((instr.is(Opcode::kMaximum) || instr.is(Opcode::kMinimum)) &&
           !IsInteger(instr.shape().type()));
}

bool SameLabel(Instr a, Instr b) {
  return a.opcode() == b.opcode() && a.shape() == b.shape() &&
         &a.attributes() == &b.attributes() && a.sharding() == b.sharding() &&
         (!HasNumber(a) || a.tuple_index() == b.tuple_index()) &&
         a.operand_count() == b.operand_count() &&
         a.callee_count() == b.callee_count();
}

// Callees that have calls of their own are compared only for fusions, whose
// bodies are never shared, so no computation is compared over and over.
bool SameCallees(Instr a, Instr b) {
  for (int i = 0; i < a.callee_count(); ++i) {
    if (a.callee(i) == b.callee(i)) continue;
    if (HasTrait(a.opcode(), kControlFlow) ||
        !SameComputation(a.callee(i), b.callee(i))) {
      return false;
    }
  }
  return true;
}

bool SameOperands(Instr a, Instr b) {
  if (Commutes(a) && a.operand(0) == b.operand(1)) {
    return a.operand(1) == b.operand(0);
  }
  for (int i = 0; i < a.operand_count(); ++i) {
    if (a.operand(i) != b.operand(i)) return false;
  }
  return true;
}

// Two of these may differ though they read alike, or are two on purpose.
bool HasIdentity(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kConstant:
      return instr.literal() == nullptr;
    case Opcode::kCustomCall:
      // One without operands allocates, and Shardy finds its own by pattern.
      return instr.operand_count() == 0 ||
             absl::StartsWith(instr.attributes().text(Attr::kCustomCallTarget),
                              "xla.sdy.");
    case Opcode::kAsyncUpdate:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
    case Opcode::kParameter:
    case Opcode::kRngBitGenerator:
      return true;
    default:
      return HasTrait(instr.opcode(), kBeginsAsync | kEndsAsync);
  }
}

// XLA wants these bodies to have one caller, as do buffers that are settled.
bool MayShareCallees(Instr caller) {
  if (caller.pinned() || caller.is(Opcode::kFusion) ||
      caller.is(Opcode::kAsyncStart) || caller.is(Opcode::kCustomCall)) {
    return false;
  }
  if (!HasTrait(caller.opcode(), kControlFlow)) return true;
  return !caller.module().is_scheduled() &&
         (!caller.is(Opcode::kCall) || caller.attributes().empty());
}

}  // namespace

bool SameComputation(Computation a, Computation b) {
  if (a.instruction_count() != b.instruction_count() ||
      a.parameter_count() != b.parameter_count() ||
      a.execution_thread() != b.execution_thread()) {
    return false;
  }
  for (int i = 0; i < a.parameter_count(); ++i) {
    if (!SameLabel(a.parameter(i), b.parameter(i))) return false;
  }
  absl::flat_hash_map<Instr, Instr> partners;
  absl::InlinedVector<std::pair<Instr, Instr>, 8> pending = {
      {a.root(), b.root()}};
  while (!pending.empty()) {
    const auto [x, y] = pending.back();
    pending.pop_back();
    if (!SameLabel(x, y) || x.has_control_edges() || y.has_control_edges() ||
        x.attributes().has(Attr::kElided)) {
      return false;
    }
    if (x.use_count() > 1) {
      const auto [entry, is_new] = partners.try_emplace(x, y);
      if (entry->second != y) return false;
      if (!is_new) continue;
    }
    if (!SameCallees(x, y)) return false;
    for (int i = 0; i < x.operand_count(); ++i) {
      pending.emplace_back(x.operand(i), y.operand(i));
    }
  }
  return true;
}

EqualityTables::EqualityTables(const Module& module, Effects& effects)
    : module_(module), effects_(effects), hashes_(module) {}

bool EqualityTables::IsMergeable(Instr instr) {
  if (instr.has_control_edges() || HasIdentity(instr)) return false;
  const bool is_plumbing =
      instr.is(Opcode::kGetTupleElement) || instr.is(Opcode::kTuple);
  if (!is_plumbing && !HoldsOnlyArrays(instr.shape())) return false;
  if (effects_.IsPure(instr)) return true;
  // Every replica runs this program, so all of them drop the same collective.
  return HasTrait(instr.opcode(), kCollective) && !effects_.HasEffect(instr) &&
         !instr.attributes().has(Attr::kChannelId) &&
         !instr.attributes().has(Attr::kConstrainLayout);
}

uint64_t EqualityTables::HashOfOp(Instr instr) {
  uint64_t hash = Mix(static_cast<uint64_t>(instr.opcode()) << 56,
                      instr.shape().identity());
  hash = Mix(hash, reinterpret_cast<uintptr_t>(&instr.attributes()));
  hash = Mix(hash, instr.sharding().identity());
  if (HasNumber(instr)) hash = Mix(hash, instr.tuple_index());
  for (int i = 0; i < instr.callee_count(); ++i) {
    hash = Mix(hash, HasTrait(instr.opcode(), kControlFlow)
                         ? instr.callee(i).index()
                         : HashOf(instr.callee(i)));
  }
  return hash;
}

uint32_t EqualityTables::HashOf(Instr instr) {
  uint64_t hash = Mix(HashOfOp(instr), instr.parent().index());
  if (Commutes(instr)) {
    const uint32_t a = instr.operand(0).index();
    const uint32_t b = instr.operand(1).index();
    hash = Mix(Mix(hash, std::min(a, b)), std::max(a, b));
  } else {
    for (const Instr operand : instr.operands()) {
      hash = Mix(hash, operand.index());
    }
  }
  return std::max(static_cast<uint32_t>(hash >> 32), 1U);
}

uint64_t EqualityTables::HashOf(Computation computation) {
  if (hashes_[computation] != 0) return hashes_[computation];
  if (value_hashes_.size() < module_.instruction_limit()) {
    value_hashes_.resize(module_.instruction_limit());
  }
  for (const Instr instr : computation.instructions()) {
    uint64_t hash = HashOfOp(instr);
    for (const Instr operand : instr.operands()) {
      hash = Mix(hash, value_hashes_[operand.index()]);
    }
    value_hashes_[instr.index()] = hash;
  }
  uint64_t hash = Mix(value_hashes_[computation.root().index()],
                      computation.instruction_count());
  for (int i = 0; i < computation.parameter_count(); ++i) {
    hash = Mix(hash, value_hashes_[computation.parameter(i).index()]);
  }
  return hashes_[computation] = hash | 2;
}

void EqualityTables::Grow() {
  const size_t wanted = std::max<size_t>(
      {64, entries_.size() * 2, size_t{module_.instruction_limit()}});
  std::vector<Entry> old(std::bit_ceil(wanted));
  old.swap(entries_);
  const size_t mask = entries_.size() - 1;
  for (const Entry& entry : old) {
    if (entry.hash == 0) continue;
    size_t place = entry.hash & mask;
    while (entries_[place].hash != 0) place = (place + 1) & mask;
    entries_[place] = entry;
  }
}

Instr EqualityTables::FindOrAdd(Instr instr) {
  if (!IsMergeable(instr)) return {};
  if (used_ * 2 >= entries_.size()) Grow();
  const uint32_t hash = HashOf(instr);
  const size_t mask = entries_.size() - 1;
  Entry* spare = nullptr;
  size_t place = hash & mask;
  for (; entries_[place].hash != 0; place = (place + 1) & mask) {
    if (entries_[place].hash != hash) continue;
    const Instr seen = module_.Get(entries_[place].id);
    if (seen.removed() || seen == instr || seen.has_control_edges()) {
      spare = &entries_[place];
    } else if (seen.parent() == instr.parent() && SameLabel(seen, instr) &&
               SameOperands(seen, instr) && SameCallees(seen, instr) &&
               IsMergeable(seen)) {
      return seen;
    }
  }
  if (spare == nullptr) {
    spare = &entries_[place];
    ++used_;
  }
  *spare = {hash, instr.id()};
  return {};
}

Computation EqualityTables::Representative(Instr caller, int slot) {
  const Computation callee = caller.callee(slot);
  if (!MayShareCallees(caller) || !effects_.IsPure(callee)) return callee;
  // XLA moves such a callee to its caller's thread, where others cannot use it.
  if (callee.execution_thread() != caller.parent().execution_thread())
    return callee;
  // A reducer works on elements and a branch on buffers: keep the kinds apart.
  const uint64_t key = (HashOf(callee) & ~uint64_t{1}) |
                       (HasTrait(caller.opcode(), kControlFlow) ? 1 : 0);
  std::vector<Computation>& seen = computations_[key];
  std::erase_if(seen, [&](Computation other) {
    return other.removed() || hashes_[other] != hashes_[callee];
  });
  for (const Computation other : seen) {
    if (other == callee || SameComputation(other, callee)) return other;
  }
  // Computations with control edges or elided constants equal nothing.
  if (SameComputation(callee, callee)) seen.push_back(callee);
  return callee;
}

}  // namespace hoist
