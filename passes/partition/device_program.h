#ifndef HOIST_PASSES_PARTITION_DEVICE_PROGRAM_H_
#define HOIST_PASSES_PARTITION_DEVICE_PROGRAM_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/channels.h"
#include "hoist/hlo/editor.h"
#include "hoist/passes/partition/device_space.h"
#include "hoist/passes/partition/reshard_plan.h"
#include "hoist/passes/partition/tiling.h"

namespace hoist::partition {

// What all computations of one device's program share.
struct DeviceProgram {
  DeviceProgram(Module& module, const DeviceSpace& space)
      : editor(module), space(space), channels(module) {}

  Editor editor;
  const DeviceSpace& space;
  FreshChannels channels;
  // By combiner, type and execution thread.
  std::map<std::tuple<Opcode, ElementType, std::string>, Computation> reducers;
};

// Builds what moves data between devices, in one computation. Each function
// takes the builder of the instruction that is the cause.
class Exchanger {
 public:
  // Devices that may be in different branches cannot all meet for a
  // permutation.
  Exchanger(DeviceProgram& program, bool may_permute)
      : program_(program), may_permute_(may_permute) {}

  bool may_permute() const { return may_permute_; }

  // Which piece along the axes this device holds, as an s32.
  Instr PieceIndex(Builder& builder, AxisSpan axes);

  // `piece` is of an array of `shape`. Unreduced terms are put together by
  // `combiner`.
  Instr Reshard(Builder& builder, Instr piece, Shape shape, const Tiling& from,
                const Tiling& to, Opcode combiner);

  // Each device gets the piece of the one that `source_of` gives for its own
  // index along the axes, or zeros if that is out of range.
  Instr Fetch(Builder& builder, Instr piece, AxisSpan axes,
              absl::FunctionRef<int64_t(int64_t)> source_of);
  // The piece that is at each place goes to devices[place]; or comes from
  // there.
  Instr Deal(Builder& builder, Instr piece, absl::Span<const int64_t> devices,
             bool to_them);

  Instr Gather(Builder& builder, Instr piece, int64_t dimension, AxisSpan axes);
  Instr Sum(Builder& builder, Instr term, AxisSpan axes);
  // Gives every device along the axes the value of the one where `is_source`
  // holds.
  Instr Spread(Builder& builder, Instr value, AxisSpan axes, Instr is_source);
  // Whether this is the first device along the axes, as a pred.
  Instr IsFirst(Builder& builder, AxisSpan axes);
  Instr IsDevice(Builder& builder, int64_t device);
  AxisList all_axes() const;

 private:
  Attributes Among(AxisSpan axes, bool global_ids = true);
  Instr Permute(Builder& builder, Instr piece, absl::Span<const int64_t> pairs);
  Computation Reducer(Builder& builder, Opcode combiner, ElementType type);
  Instr AllToAll(Builder& builder, Instr piece, const ReshardStep& step);
  Instr Take(Builder& builder, Instr piece, const ReshardStep& step,
             Opcode combiner);

  DeviceProgram& program_;
  bool may_permute_;
  Instr place_;
  std::vector<std::pair<AxisList, Instr>> indices_;
};

}  // namespace hoist::partition

#endif  // HOIST_PASSES_PARTITION_DEVICE_PROGRAM_H_
