// A chip is a row of figures: how fast it computes and moves bytes, and how
// much it holds. The built-in rows and a user's own share the schema in
// chip.proto.

#ifndef HOIST_COST_MODEL_CHIP_H_
#define HOIST_COST_MODEL_CHIP_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace hoist {

enum class ChipKind : uint8_t { kCpu, kGpu, kTpu };

// Figures are for one device as XLA sees it, and rates are per second.
struct Chip {
  std::string name;

  double matrix_flops = 0;       // On 16-bit floats.
  double matrix_8bit_flops = 0;  // On 8-bit integers and floats.
  double vector_flops = 0;
  double transcendentals = 0;
  double memory_bandwidth = 0;
  double link_bandwidth = 0;  // Of all links to other chips together.
  double host_bandwidth = 0;  // Between the chip and its host.
  // Matrix products are padded to multiples of this.
  int64_t matrix_side = 1;

  int64_t memory_bytes = 0;
  int64_t reserved_bytes = 0;  // What the runtime keeps of memory_bytes.
  int64_t vector_memory_bytes = 0;
  int64_t alignment = 64;  // Of buffer offsets.
  // Arrays are padded to a TPU's tiles. See tiling.h.
  bool tiled = false;
  // Which of XLA's compilers serves it.
  ChipKind kind = ChipKind::kCpu;
  // On 8-bit floats, where that is not matrix_8bit_flops; else 0.
  double matrix_fp8_flops = 0;

  // The links join so many devices; 0 for all. Beyond them lies the network.
  int64_t devices_per_host = 0;
  double network_bandwidth = 0;  // One device's share, both ways together.
  // In seconds, of one step from a device to the next.
  double link_latency = 0;
  double network_latency = 0;

  bool operator==(const Chip&) const = default;
  int64_t usable_bytes() const { return memory_bytes - reserved_bytes; }
};

// The TPUs, the GPUs, and "cpu", whose rough figures serve only to weigh one
// rewrite against another.
absl::Span<const Chip> BuiltinChips();

// "tpu" is "tpu-v5e", and "gpu" is "gpu-h100". The error lists the names and
// suggests the nearest.
absl::StatusOr<const Chip*> FindChip(absl::string_view name);

// The chip to weigh rewrites by when the user names none: tpu-v5e.
const Chip& DefaultChip();

}  // namespace hoist

#endif  // HOIST_COST_MODEL_CHIP_H_
