// Internal: the memory of one device in the arena runner.

#ifndef HOIST_DEVICE_MEMORY_H_
#define HOIST_DEVICE_MEMORY_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"

namespace hoist::plan_internal {

// The arenas of a program, end to end in one range of addresses.
struct MemoryMap {
  static MemoryMap Of(const BufferProgram& program);

  int64_t size = 0;
  std::vector<int64_t> address;  // By buffer.
};

class DeviceMemory {
 public:
  DeviceMemory(const BufferProgram& program, const MemoryMap& map);

  absl::Status Allocate(BufferId buffer);
  absl::Status Free(BufferId buffer);
  void Point(BufferId alias, BufferId target);
  BufferId Resolve(BufferId buffer) const { return states_[buffer].target; }

  absl::StatusOr<Literal> Load(const BufferOperand& operand) const;
  // Adds to `displaced` the buffers, its own included, whose values it ends.
  absl::Status Store(const BufferOperand& operand, const Literal& value,
                     std::vector<BufferId>& displaced);

  // The first local that is still allocated, as an error.
  absl::Status CheckAllFreed() const;

 private:
  struct State {
    BufferId target = 0;
    bool allocated = false;
    bool filled = false;
    BufferId displaced_by = -1;
    Literal token;
    std::vector<int64_t> dynamic_sizes;
  };

  absl::Status Fault(BufferId buffer, const std::string& what) const;
  Shape StoredShape(BufferId buffer, Shape seen) const;
  void Claim(BufferId buffer, std::vector<BufferId>& displaced);

  const BufferProgram& program_;
  const MemoryMap& map_;
  std::string bytes_;
  std::vector<State> states_;
  std::map<int64_t, BufferId> filled_;  // By the address just past each.
};

}  // namespace hoist::plan_internal

#endif  // HOIST_DEVICE_MEMORY_H_
