#include "hoist/hlo/evaluator/collectives.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/device_groups.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/evaluator/scalar_function.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist::internal {
namespace {

using Arrays = std::vector<Literal>;
// The arrays of each member of a group, in the group's order.
using Members = std::vector<Arrays>;

absl::Status Unsuited(size_t members) {
  return absl::InvalidArgumentError(
      absl::StrCat("its shapes do not suit a group of ", members));
}

Literal PartOf(const Literal& array, int64_t dimension, size_t part,
               size_t parts) {
  Dims sizes = Joined(array.shape().dims(), {});
  sizes[dimension] /= parts;
  Dims start(sizes.size());
  start[dimension] = sizes[dimension] * part;
  return Sliced(array, start, sizes);
}

// Members are combined in the group's order.
absl::StatusOr<Literal> Combined(const Members& in, size_t slot,
                                 ScalarFunction& reducer) {
  if (in.size() == 1) return in[0][slot];
  HOIST_RETURN_IF_ERROR(reducer.status());
  if (reducer.inputs().size() != 2 || reducer.outputs().size() != 1) {
    return absl::InvalidArgumentError(
        "its reducer must take two scalars and give one");
  }

  Literal total = Converted(in[0][slot], reducer.inputs()[0]);
  char* out = total.mutable_bytes();
  for (size_t member = 1; member < in.size(); ++member) {
    const Literal next = Converted(in[member][slot], reducer.inputs()[1]);
    const char* pair[] = {out, next.bytes()};
    reducer.Apply(pair, &out, total.element_count());
  }
  HOIST_RETURN_IF_ERROR(reducer.status());
  return Converted(total, in[0][slot].type());
}

// Operands: input, output, input offsets, send sizes, output offsets, receive
// sizes. The sender says where its rows land; a run out of range is cut short.
absl::StatusOr<Members> RaggedAllToAll(const Members& in) {
  const Shape from = in[0][0].shape();
  const Shape to = in[0][1].shape();
  const int64_t runs = in[0][2].element_count();
  if (runs % in.size() != 0 || from.rank() == 0 || to.rank() == 0 ||
      from.type() != to.type() ||
      from.dims().subspan(1) != to.dims().subspan(1) ||
      in[0][3].element_count() != runs || in[0][4].element_count() != runs) {
    return Unsuited(in.size());
  }
  Members out;
  for (const Arrays& member : in) out.push_back({member[1]});
  if (from.element_count() == 0) return out;
  const int64_t row = in[0][0].byte_count() / from.dim(0);
  for (const Arrays& sender : in) {
    for (int64_t run = 0; run < runs; ++run) {
      const int64_t source = IndexAt(sender[2], run);
      const int64_t target = IndexAt(sender[4], run);
      const int64_t rows = std::min(
          {IndexAt(sender[3], run), from.dim(0) - source, to.dim(0) - target});
      if (source < 0 || target < 0 || rows <= 0) continue;
      std::memcpy(
          out[run / (runs / in.size())][0].mutable_bytes() + target * row,
          sender[0].bytes() + source * row, rows * row);
    }
  }
  return out;
}

// What each member gets for one operand of a collective that treats all alike.
absl::StatusOr<Arrays> ExchangeSlot(Instr instr, const Members& in, size_t slot,
                                    Callees& callees) {
  const size_t n = in.size();
  const Literal& first = in[0][slot];
  const int64_t dimension =
      instr.dimensions().empty() ? 0 : instr.dimensions()[0];
  Arrays out;
  Arrays parts;
  switch (instr.opcode()) {
    case Opcode::kCollectiveBroadcast:
      return Arrays(n, first);
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart:
      for (const Arrays& member : in) {
        const bool is_scalar = first.shape().rank() == 0;
        parts.push_back(
            is_scalar ? member[slot].WithShape(Shape::Array(first.type(), {1}))
                      : member[slot]);
      }
      return Arrays(n, Concatenated(parts, dimension, first.type()));
    case Opcode::kAllToAll:
      if (instr.dimensions().empty()) {
        if (in[0].size() != n) return Unsuited(n);
        return in[slot];
      }
      if (first.shape().dim(dimension) % n != 0) return Unsuited(n);
      for (size_t receiver = 0; receiver < n; ++receiver) {
        parts.clear();
        for (const Arrays& member : in)
          parts.push_back(PartOf(member[slot], dimension, receiver, n));
        out.push_back(Concatenated(parts, dimension, first.type()));
      }
      return out;
    default: {
      HOIST_ASSIGN_OR_RETURN(
          const Literal total,
          Combined(in, slot, callees.FunctionOf(instr.callee(), true)));
      if (!instr.is(Opcode::kReduceScatter)) return Arrays(n, total);
      if (first.shape().dim(dimension) % n != 0) return Unsuited(n);
      for (size_t receiver = 0; receiver < n; ++receiver)
        out.push_back(PartOf(total, dimension, receiver, n));
      return out;
    }
  }
}

absl::StatusOr<Members> Exchange(Instr instr, const Members& in,
                                 Callees& callees) {
  if (instr.is(Opcode::kRaggedAllToAll)) return RaggedAllToAll(in);
  Members out(in.size());
  for (size_t slot = 0; slot < in[0].size(); ++slot) {
    Arrays values(in.size(), in[0][slot]);
    if (in[0][slot].shape().is_array()) {
      HOIST_ASSIGN_OR_RETURN(values, ExchangeSlot(instr, in, slot, callees));
    }
    for (size_t member = 0; member < in.size(); ++member)
      out[member].push_back(values[member]);
  }
  return out;
}

// The permute that copies one box of its first operand into its second. Its
// leaves are both arrays, then the source's start, then the target's.
absl::Status PermuteInPlace(Instr instr, const Arrays& source,
                            const Arrays& target, Arrays& result) {
  const IntLists boxes =
      IntListsOf(instr.attributes(), Attr::kPermuteSliceSizes);
  const size_t rank = source[0].shape().rank();
  bool suits = boxes.size() == 1 && boxes[0].size() == rank &&
               source.size() == 2 + 2 * rank &&
               target[1].shape().rank() == rank &&
               target[1].type() == source[0].type();
  for (size_t i = 0; suits && i < rank; ++i) {
    suits = boxes[0][i] >= 0 &&
            boxes[0][i] <=
                std::min(source[0].shape().dim(i), target[1].shape().dim(i));
  }
  if (!suits)
    return absl::UnimplementedError(
        "an in-place permute has a value only for one slice of one array");
  const Dims from = ClampedStart(absl::MakeSpan(source).subspan(2, rank),
                                 source[0].shape().dims(), boxes[0]);
  const Dims to = ClampedStart(absl::MakeSpan(target).subspan(2 + rank),
                               target[1].shape().dims(), boxes[0]);
  Paste(Sliced(source[0], from, boxes[0]), to, result[0]);
  return absl::OkStatus();
}

// The value of a start holds its operands beside the result.
absl::StatusOr<Literal> Assembled(Instr instr,
                                  absl::Span<const Literal> operands,
                                  Arrays leaves) {
  const Shape result = CollectiveResultShape(instr);
  if (leaves.size() != result.leaf_count()) {
    return absl::InvalidArgumentError("its result does not suit its operands");
  }
  Literal value = result.depth() > 1 ? Literal::FromLeaves(result, leaves)
                                     : OneOrTuple(std::move(leaves), result);
  const Shape shape = instr.shape();
  if (result == shape) return value;
  const bool holds_first =
      SameIgnoringLayout(shape.element(0), operands[0].shape());
  Arrays elements = {holds_first
                         ? operands[0]
                         : Literal::Tuple({operands.begin(), operands.end()}),
                     std::move(value)};
  for (const Shape context : shape.elements().subspan(2))
    elements.push_back(Literal::Zeros(context));
  return Literal::Tuple(std::move(elements));
}

}  // namespace

absl::Status RunCollective(Instr instr, DeviceGrid grid,
                           absl::Span<const int> devices,
                           absl::Span<const Literal> operands, Callees& callees,
                           absl::Span<Literal> results) {
  HOIST_ASSIGN_OR_RETURN(const auto groups, DeviceGroupsOf(instr, grid));
  const size_t arity = instr.operand_count();
  const bool in_place = instr.attributes().has(Attr::kPermuteSliceSizes);
  std::vector<int> lane_of(grid.count(), -1);
  Members inputs(devices.size());
  Members outputs(devices.size());
  for (size_t lane = 0; lane < devices.size(); ++lane) {
    lane_of[devices[lane]] = lane;
    for (const Literal& operand : operands.subspan(lane * arity, arity)) {
      for (Literal& leaf : operand.Leaves())
        inputs[lane].push_back(std::move(leaf));
    }
    // A device that receives nothing gets zeros.
    outputs[lane] = in_place && arity > 1
                        ? operands[lane * arity + 1].Leaves()
                        : Literal::Zeros(CollectiveResultShape(instr)).Leaves();
  }
  for (const std::vector<int>& group : groups) {
    Members in;
    for (const int device : group) {
      if (lane_of[device] >= 0) in.push_back(inputs[lane_of[device]]);
    }
    if (in.empty()) continue;
    if (in.size() != group.size()) {
      return absl::FailedPreconditionError(
          "only some devices of a group reach it, so they would wait forever");
    }
    if (in_place) {
      HOIST_RETURN_IF_ERROR(
          PermuteInPlace(instr, in[0], in[1], outputs[lane_of[group[1]]]));
    } else if (IsPermute(instr)) {
      outputs[lane_of[group[1]]] = std::move(in[0]);
    } else {
      HOIST_ASSIGN_OR_RETURN(Members out, Exchange(instr, in, callees));
      for (size_t i = 0; i < group.size(); ++i)
        outputs[lane_of[group[i]]] = std::move(out[i]);
    }
  }
  for (size_t lane = 0; lane < devices.size(); ++lane) {
    HOIST_ASSIGN_OR_RETURN(
        results[lane], Assembled(instr, operands.subspan(lane * arity, arity),
                                 std::move(outputs[lane])));
  }
  return absl::OkStatus();
}

}  // namespace hoist::internal
