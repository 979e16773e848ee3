#include "hoist/hlo/buffers/step_rules.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::plan_internal {
namespace {

LeafRange LeavesOfElement(Shape tuple, int element) {
  if (!tuple.is_tuple() || element >= tuple.tuple_size()) return {};
  return {tuple.first_leaf_of(element), tuple.element(element).leaf_count()};
}

// The dimensions longer than 1, most minor first.
std::vector<int64_t> OrderInMemory(Shape shape) {
  std::vector<int64_t> order;
  for (const int64_t d : shape.minor_to_major()) {
    if (shape.dim(d) != 1) order.push_back(d);
  }
  return order;
}

// Runs of dimensions that are adjacent both logically and in memory, most minor
// first, as (logical stride, length).
std::vector<std::pair<int64_t, int64_t>> Runs(Shape shape) {
  std::vector<std::pair<int64_t, int64_t>> runs;
  for (const int64_t d : OrderInMemory(shape)) {
    int64_t stride = 1;
    for (int64_t e = d + 1; e < shape.rank(); ++e) stride *= shape.dim(e);
    if (!runs.empty() && runs.back().first * runs.back().second == stride) {
      runs.back().second *= shape.dim(d);
    } else {
      runs.emplace_back(stride, shape.dim(d));
    }
  }
  return runs;
}

// Whether element i of each, counted row by row, is the same one in memory.
bool SameOrder(Shape a, Shape b) {
  return a.is_array() && b.is_array() &&
         a.element_count() == b.element_count() &&
         (a.element_count() == 0 || Runs(a) == Runs(b));
}

bool MapsElementToElement(Instr instr) {
  return instr.is_elementwise() || instr.is(Opcode::kMap) ||
         instr.is(Opcode::kReshape);
}

bool IsAnnotation(Instr instr) {
  return instr.is(Opcode::kCustomCall) && instr.operand_count() == 1 &&
         instr.attributes().text(Attr::kCustomCallTarget) == "Sharding";
}

// How a value inside a fusion depends on the operand being written over.
struct Dependence {
  enum Kind : uint8_t {
    kPositional,  // Each element only on the one at its own place in memory.
    kWindow,      // Likewise, but shifted as the dynamic-slice `window` says.
    kOther,
  };
  Kind kind = kOther;
  int64_t leaf = 0;  // Where the value is a tuple.
  Instr window;
};

bool SameWindow(Instr slice, Instr update) {
  if (slice.operand_count() + 1 != update.operand_count() ||
      slice.shape().dims() != update.operand(1).shape().dims() ||
      slice.operand(0).shape().dims() != update.shape().dims()) {
    return false;
  }
  for (int i = 1; i < slice.operand_count(); ++i) {
    const Instr a = slice.operand(i);
    const Instr b = update.operand(i + 1);
    const bool same_constant = a.literal() != nullptr &&
                               b.literal() != nullptr &&
                               *a.literal() == *b.literal();
    if (a != b && !same_constant) return false;
  }
  return true;
}

bool IsSafeInside(Computation body, int64_t parameter, int64_t leaf);

// Nothing if the user does not depend on the operand after all.
std::optional<Dependence> Follow(Use use, Dependence from) {
  const Instr user = use.user;
  const Shape shape = user.operand(use.operand).shape();
  if (user.is(Opcode::kGetTupleElement)) {
    const LeafRange range = LeavesOfElement(shape, user.tuple_index());
    if (!range.contains(from.leaf)) return std::nullopt;
    from.leaf -= range.first;
    return from;
  }
  if (user.is(Opcode::kBitcast)) return from;
  if (MapsElementToElement(user)) {
    // Layouts inside a fusion bind only where the op is there to change them.
    const bool moves = user.is(Opcode::kCopy) || user.is(Opcode::kReshape);
    const bool kept = moves ? SameOrder(shape, user.shape())
                            : shape.dims() == user.shape().dims();
    return kept ? from : Dependence();
  }
  if (user.is(Opcode::kDynamicUpdateSlice) && use.operand == 1) {
    return from.kind == Dependence::kWindow && SameWindow(from.window, user)
               ? Dependence{Dependence::kPositional}
               : Dependence();
  }
  if (from.kind != Dependence::kPositional) return Dependence();
  if (user.is(Opcode::kDynamicSlice) && use.operand == 0) {
    return Dependence{Dependence::kWindow, 0, user};
  }
  if (user.is(Opcode::kFusion) && user.shape().is_array() &&
      IsSafeInside(user.callee(), use.operand, from.leaf)) {
    return Dependence{Dependence::kPositional};
  }
  const SharingRule rule(user);
  for (const SharingRule::Pair& pair : rule.required()) {
    if (pair.operand == use.operand && pair.operand_leaf == from.leaf) {
      return Dependence{Dependence::kPositional, pair.leaf};
    }
  }
  return Dependence();
}

// Whether the body reads each element of a parameter only for the results'
// elements at the same place.
bool IsSafeInside(Computation body, int64_t parameter, int64_t leaf) {
  const Instr start = body.parameter(parameter);
  absl::flat_hash_map<Instr, Dependence> found = {
      {start, {Dependence::kPositional, leaf}}};
  std::vector<Instr> pending = {start};
  while (!pending.empty()) {
    const Instr instr = pending.back();
    pending.pop_back();
    const Dependence from = found[instr];
    if (instr.is_root() && from.kind != Dependence::kPositional) return false;
    for (const Use use : instr.uses()) {
      if (use.user.is(Opcode::kTuple) && from.kind == Dependence::kPositional &&
          use.user.use_count() == 0) {
        continue;
      }
      const std::optional<Dependence> to = Follow(use, from);
      if (!to) continue;
      const auto [known, is_new] = found.try_emplace(use.user, *to);
      Dependence& merged = known->second;
      if (!is_new) {
        const bool agrees = merged.kind == to->kind &&
                            (merged.window == to->window ||
                             (merged.window.shape() == to->window.shape() &&
                              merged.window.operands().ToVector() ==
                                  to->window.operands().ToVector()));
        if (agrees || merged.kind == Dependence::kOther) continue;
        merged = Dependence();
      }
      pending.push_back(use.user);
    }
  }
  return true;
}

}  // namespace

std::optional<int64_t> FirstForwardedLeaf(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kGetTupleElement:
      return instr.operand(0).shape().first_leaf_of(instr.tuple_index());
    case Opcode::kCopy:
      if (instr.shape().is_array()) return std::nullopt;
      return 0;
    case Opcode::kAddDependency:
    case Opcode::kAsyncUpdate:
    case Opcode::kBitcast:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
      if (instr.shape().leaf_count() != instr.operand(0).shape().leaf_count()) {
        return std::nullopt;
      }
      return 0;
    default:
      return std::nullopt;
  }
}

LeafRange RepeatedOperands(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kAllGatherStart:
    case Opcode::kAsyncStart:
    case Opcode::kCollectivePermuteStart:
    case Opcode::kSend:
      return LeavesOfElement(instr.shape(), 0);
    case Opcode::kCopyStart:
      return LeavesOfElement(instr.shape(), 1);
    default:
      return {};
  }
}

std::vector<int64_t> LeavesOfDone(Instr done) {
  const Shape state = done.operand(0).shape();
  std::vector<int64_t> leaves(done.shape().leaf_count());
  const bool second = done.is(Opcode::kAllGatherDone) ||
                      done.is(Opcode::kAsyncDone) ||
                      done.is(Opcode::kCollectivePermuteDone);
  std::iota(leaves.begin(), leaves.end(),
            second ? LeavesOfElement(state, 1).first : 0);
  if (done.is(Opcode::kSendDone) || done.is(Opcode::kRecvDone)) {
    leaves.back() = state.leaf_count() - 1;  // The token.
  }
  return leaves;
}

Instr StartOf(Instr done) {
  Instr start = done.operand(0);
  while (start.is(Opcode::kAsyncUpdate)) start = start.operand(0);
  return HasTrait(start.opcode(), kBeginsAsync) ? start : Instr();
}

SharingRule::SharingRule(Instr instr) : instr_(instr) {
  const auto require = [&](int64_t leaf, int64_t operand, int64_t first,
                           int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      required_.push_back({leaf + i, operand, first + i});
    }
  };
  const Shape shape = instr.shape();
  const bool permutes = instr.is(Opcode::kCollectivePermute) ||
                        instr.is(Opcode::kCollectivePermuteStart);
  if (instr.is(Opcode::kDynamicUpdateSlice)) {
    require(0, 0, 0, 1);
  } else if (instr.is(Opcode::kScatter)) {
    for (int64_t i = 0; i < shape.leaf_count(); ++i) require(i, i, 0, 1);
  } else if (instr.is(Opcode::kRaggedAllToAll)) {
    require(0, 1, 0, 1);
  } else if (permutes && instr.attributes().has(Attr::kPermuteSliceSizes) &&
             instr.operand_count() > 1) {
    require(RepeatedOperands(instr).count, 1, 0,
            instr.operand(1).shape().leaf_count());
  }
  for (const OperandAlias& alias : OperandAliasesOf(instr.attributes())) {
    if (alias.operand < 0 || alias.operand >= instr.operand_count()) continue;
    const Shape operand = instr.operand(alias.operand).shape();
    if (!shape.At(alias.output) || !operand.At(alias.operand_index)) continue;
    require(shape.FirstLeafAt(alias.output), alias.operand,
            operand.FirstLeafAt(alias.operand_index),
            shape.At(alias.output).leaf_count());
  }
  std::sort(required_.begin(), required_.end());
}

bool SharingRule::Allows(Pair pair) const {
  if (std::binary_search(required_.begin(), required_.end(), pair)) return true;
  const Shape operand = instr_.operand(pair.operand).shape();
  if (MapsElementToElement(instr_) || IsAnnotation(instr_)) {
    return SameOrder(operand, instr_.shape()) &&
           operand.byte_size() == instr_.shape().byte_size();
  }
  if (instr_.is(Opcode::kAllReduce) || instr_.is(Opcode::kAllReduceStart)) {
    return pair.leaf == pair.operand;
  }
  if (instr_.is(Opcode::kFusion) || instr_.is(Opcode::kAsyncStart)) {
    return pair.operand < instr_.callee().parameter_count() &&
           IsSafeInside(instr_.callee(), pair.operand, pair.operand_leaf);
  }
  return false;
}

}  // namespace hoist::plan_internal
