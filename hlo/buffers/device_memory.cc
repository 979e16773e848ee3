#include "hoist/hlo/buffers/device_memory.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/byte_size.h"

namespace hoist::plan_internal {
namespace {

using Kind = ProgramBuffer::Kind;

// A NaN in most float types, and neither a small integer nor a valid pred.
constexpr char kPoison = '\xff';

// Calls visit(place in memory, row-major number) for each element.
template <typename Visit>
void ForEachElement(Shape shape, Visit visit) {
  std::vector<int64_t> strides(shape.rank(), 1);
  for (int d = shape.rank() - 1; d > 0; --d) {
    strides[d - 1] = strides[d] * shape.dim(d);
  }
  std::vector<int64_t> index(shape.rank());
  int64_t number = 0;
  for (int64_t place = 0; place < shape.element_count(); ++place) {
    visit(place, number);
    for (const int64_t d : shape.minor_to_major()) {
      number += strides[d];
      if (++index[d] < shape.dim(d)) break;
      number -= strides[d] * shape.dim(d);
      index[d] = 0;
    }
  }
}

// 0 unless several elements share a byte.
int64_t PackedBits(Shape shape) {
  const int64_t bits = shape.layout().element_size_in_bits;
  return bits < 8 && BitWidth(shape.type()) <= bits ? bits : 0;
}

bool IsRowMajor(Shape shape) {
  const absl::Span<const int64_t> order = shape.minor_to_major();
  return PackedBits(shape) == 0 && std::is_sorted(order.rbegin(), order.rend());
}

// Tiles are left out: they move elements about, but only within the buffer.
int64_t ImageSize(Shape shape) {
  const int64_t bits = PackedBits(shape);
  return bits > 0 ? CeilDivide(shape.element_count() * bits, 8)
                  : shape.element_count() * ByteWidth(shape.type());
}

std::string ToImage(const Literal& value, Shape shape) {
  if (IsRowMajor(shape)) return {value.bytes(), value.byte_count()};
  std::string image(ImageSize(shape), '\0');
  const int64_t bits = PackedBits(shape);
  const int64_t width = ByteWidth(shape.type());
  ForEachElement(shape, [&](int64_t place, int64_t number) {
    const char* element = value.bytes() + number * width;
    if (bits == 0) std::memcpy(&image[place * width], element, width);
    for (int64_t i = 0, at = place * bits; i < bits; ++i, ++at) {
      image[at / 8] =
          static_cast<char>(image[at / 8] | ((*element >> i) & 1) << at % 8);
    }
  });
  return image;
}

void FromImage(const char* image, Shape shape, Literal& value) {
  if (shape.element_count() == 0) return;
  char* bytes = value.mutable_bytes();
  if (IsRowMajor(shape)) {
    std::memcpy(bytes, image, value.byte_count());
    return;
  }
  const int64_t bits = PackedBits(shape);
  const int64_t width = ByteWidth(shape.type());
  ForEachElement(shape, [&](int64_t place, int64_t number) {
    if (bits == 0) {
      std::memcpy(bytes + number * width, image + place * width, width);
      return;
    }
    int64_t element = 0;
    for (int64_t i = 0, at = place * bits; i < bits; ++i, ++at) {
      element |= ((image[at / 8] >> at % 8) & 1) << i;
    }
    if (IsInteger(shape.type())) element = WrapInteger(shape.type(), element);
    bytes[number] = static_cast<char>(element);
  });
}

}  // namespace

MemoryMap MemoryMap::Of(const BufferProgram& program) {
  MemoryMap map;
  std::map<int64_t, int64_t> arenas;  // The size of each, and then its start.
  for (const ProgramBuffer& buffer : program.buffers) {
    if (!buffer.offset) continue;
    int64_t& size = arenas[buffer.memory_space];
    size = std::max(size, SaturatingAdd(*buffer.offset, buffer.size));
  }
  const auto reserve = [&](int64_t size) {
    return std::exchange(map.size, SaturatingAdd(map.size, size));
  };
  for (auto& [space, extent] : arenas) extent = reserve(extent);
  for (const ProgramBuffer& buffer : program.buffers) {
    map.address.push_back(
        buffer.offset
            ? SaturatingAdd(arenas[buffer.memory_space], *buffer.offset)
            : reserve(buffer.size));
  }
  return map;
}

DeviceMemory::DeviceMemory(const BufferProgram& program, const MemoryMap& map)
    : program_(program),
      map_(map),
      bytes_(map.size, kPoison),
      states_(program.buffers.size()) {
  for (BufferId b = 0; b < std::ssize(states_); ++b) {
    const Kind kind = program.buffers[b].kind;
    states_[b].target = b;
    states_[b].allocated = kind != Kind::kLocal && kind != Kind::kAlias;
  }
}

absl::Status DeviceMemory::Fault(BufferId buffer,
                                 const std::string& what) const {
  return absl::FailedPreconditionError(
      absl::StrCat("%", program_.buffers[buffer].name, " ", what));
}

absl::Status DeviceMemory::Allocate(BufferId buffer) {
  State& state = states_[buffer];
  if (state.allocated) return Fault(buffer, "is allocated twice");
  state.allocated = true;
  state.displaced_by = -1;
  return absl::OkStatus();
}

absl::Status DeviceMemory::Free(BufferId buffer) {
  State& state = states_[buffer];
  if (!state.allocated) return Fault(buffer, "is freed but not allocated");
  const int64_t size = program_.buffers[buffer].size;
  // One that has been taken over has no bytes left to poison.
  if (state.filled && size > 0) {
    std::memset(&bytes_[map_.address[buffer]], kPoison, size);
    filled_.erase(map_.address[buffer] + size);
  }
  state.allocated = false;
  state.filled = false;
  return absl::OkStatus();
}

void DeviceMemory::Point(BufferId alias, BufferId target) {
  states_[alias].target = Resolve(target);
}

Shape DeviceMemory::StoredShape(BufferId buffer, Shape seen) const {
  const ProgramBuffer& declared = program_.buffers[buffer];
  return !declared.reinterpreted && declared.shape.dims() == seen.dims() &&
                 declared.shape.type() == seen.type()
             ? declared.shape
             : seen;
}

absl::StatusOr<Literal> DeviceMemory::Load(const BufferOperand& operand) const {
  const BufferId b = Resolve(operand.buffer);
  const State& state = states_[b];
  if (!state.allocated) return Fault(b, "is read but not allocated");
  if (!state.filled) {
    return Fault(b,
                 state.displaced_by < 0
                     ? "is read before it is written"
                     : absl::StrCat("is read after %",
                                    program_.buffers[state.displaced_by].name,
                                    " was written over it"));
  }
  if (!operand.shape.is_array()) return state.token;
  const Shape stored = StoredShape(b, operand.shape);
  if (ImageSize(stored) > program_.buffers[b].size) {
    return Fault(b, absl::StrCat("is too small to be read as ", stored.text()));
  }
  Literal value = Literal::Uninitialized(operand.shape);
  FromImage(&bytes_[map_.address[b]], stored, value);
  if (std::ssize(state.dynamic_sizes) == operand.shape.rank()) {
    for (int d = 0; d < operand.shape.rank(); ++d) {
      if (!operand.shape.is_dynamic(d)) continue;
      value.set_dynamic_size(d,
                             std::min(state.dynamic_sizes[d], stored.dim(d)));
    }
  }
  return value;
}

void DeviceMemory::Claim(BufferId buffer, std::vector<BufferId>& displaced) {
  const int64_t low = map_.address[buffer];
  const int64_t high = low + program_.buffers[buffer].size;
  if (low < high) {
    auto other = filled_.upper_bound(low);
    while (other != filled_.end() && map_.address[other->second] < high) {
      states_[other->second].filled = false;
      states_[other->second].displaced_by = buffer;
      displaced.push_back(other->second);
      other = filled_.erase(other);
    }
    filled_.emplace_hint(other, high, buffer);
  }
  states_[buffer].filled = true;
}

absl::Status DeviceMemory::Store(const BufferOperand& operand,
                                 const Literal& value,
                                 std::vector<BufferId>& displaced) {
  const BufferId b = Resolve(operand.buffer);
  State& state = states_[b];
  if (!state.allocated) return Fault(b, "is written but not allocated");
  Claim(b, displaced);
  if (!operand.shape.is_array()) {
    state.token = value;
    return absl::OkStatus();
  }
  const Shape stored = StoredShape(b, operand.shape);
  if (!value.shape() || value.element_count() != stored.element_count() ||
      value.type() != stored.type()) {
    return Fault(b,
                 absl::StrCat("is given a value that is no ", stored.text()));
  }
  if (ImageSize(stored) > program_.buffers[b].size) {
    return Fault(b, absl::StrCat("is too small for ", stored.text()));
  }
  const std::string image = ToImage(value, stored);
  std::memcpy(&bytes_[map_.address[b]], image.data(), image.size());
  state.dynamic_sizes.clear();
  for (int d = 0; !value.shape().is_static() && d < value.shape().rank(); ++d) {
    state.dynamic_sizes.push_back(value.dynamic_size(d));
  }
  return absl::OkStatus();
}

absl::Status DeviceMemory::CheckAllFreed() const {
  for (BufferId b = 0; b < std::ssize(states_); ++b) {
    if (states_[b].allocated && program_.buffers[b].kind == Kind::kLocal) {
      return Fault(b, "is never freed");
    }
  }
  return absl::OkStatus();
}

}  // namespace hoist::plan_internal
