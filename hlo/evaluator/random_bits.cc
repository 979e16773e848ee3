// rng-bit-generator: Threefry-2x32 with 20 rounds and Philox-4x32 with 10
// (Salmon et al., 2011), laid out in the result as XLA's CPU back end does.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {
namespace {

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }

uint64_t Threefry(uint64_t key, uint64_t counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const uint32_t keys[] = {Low(key), High(key),
                           Low(key) ^ High(key) ^ 0x1bd11bda};
  uint32_t x = Low(counter) + keys[0];
  uint32_t y = High(counter) + keys[1];
  for (int round = 0; round < 20; ++round) {
    x += y;
    y = std::rotl(y, kRotations[round % 8]) ^ x;
    if (round % 4 == 3) {
      const int injection = round / 4 + 1;
      x += keys[injection % 3];
      y += keys[(injection + 1) % 3] + injection;
    }
  }
  return x | uint64_t{y} << 32;
}

std::array<uint32_t, 4> Philox(uint64_t key, uint64_t low, uint64_t high) {
  std::array<uint32_t, 4> x = {Low(low), High(low), Low(high), High(high)};
  uint32_t keys[] = {Low(key), High(key)};
  for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xd2511f53} * x[0];
    const uint64_t second = uint64_t{0xcd9e8d57} * x[2];
    x = {High(second) ^ x[1] ^ keys[0], Low(second),
         High(first) ^ x[3] ^ keys[1], Low(first)};
    keys[0] += 0x9e3779b9;
    keys[1] += 0xbb67ae85;
  }
  return x;
}

// For elements of up to 32 bits, a block's two words go to neighbours along the
// first even dimension, or else along the largest.
void FillThreefry(uint64_t* state, Shape shape, std::vector<int64_t>& bits) {
  if (BitWidth(shape.type()) == 64) {
    for (int64_t& value : bits) value = Threefry(state[0], state[1]++);
    return;
  }
  const Dims dims = shape.rank() == 0 ? Dims{1} : Joined(shape.dims(), {});
  auto split =
      absl::c_find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (split == dims.end()) split = absl::c_max_element(dims);
  const int64_t inner = RowMajorStrides(dims)[split - dims.begin()];
  for (size_t first = 0; first < bits.size(); first += *split * inner) {
    for (int64_t row = 0; row < *split; row += 2) {
      for (int64_t i = 0; i < inner; ++i) {
        const uint64_t block = Threefry(state[0], state[1]++);
        bits[first + row * inner + i] = Low(block);
        if (row + 1 < *split) bits[first + (row + 1) * inner + i] = High(block);
      }
    }
  }
}

// With two words of state, the key is also the counter's high half.
void FillPhilox(uint64_t* state, size_t words, Shape shape,
                std::vector<int64_t>& bits) {
  const size_t per_block = BitWidth(shape.type()) == 64 ? 2 : 4;
  uint64_t high = words > 2 ? state[2] : state[0];
  for (size_t first = 0; first < bits.size(); first += per_block) {
    const std::array<uint32_t, 4> x = Philox(state[0], state[1], high);
    if (++state[1] == 0) ++high;
    for (size_t i = 0; i < std::min(per_block, bits.size() - first); ++i) {
      bits[first + i] =
          per_block == 4 ? x[i] : x[2 * i] | uint64_t{x[2 * i + 1]} << 32;
    }
  }
  if (words > 2) state[2] = high;
}

}  // namespace

absl::StatusOr<Literal> RandomBits(const KernelCall& call) {
  Literal state = call.operands[0];
  const Shape shape =
      call.shape.is_tuple() ? call.shape.elements().back() : call.shape;
  if (!state.shape().is_array() || !shape.is_array() ||
      BitWidth(state.type()) < 8 || state.byte_count() < 2 * sizeof(uint64_t) ||
      IsComplex(shape.type())) {
    return absl::UnimplementedError(
        "it needs 128 bits of state and a result of real numbers");
  }
  uint64_t words[3] = {};
  const size_t word_count =
      std::min<size_t>(state.byte_count() / sizeof(uint64_t), 3);
  std::memcpy(words, state.bytes(), word_count * sizeof(uint64_t));
  std::vector<int64_t> bits(shape.element_count());
  if (call.attributes().text(Attr::kRngAlgorithm) == "rng_three_fry") {
    FillThreefry(words, shape, bits);
  } else {
    FillPhilox(words, word_count, shape, bits);
  }
  std::memcpy(state.mutable_bytes(), words, word_count * sizeof(uint64_t));

  Literal values = IsIntegral(shape.type()) ? Narrowed(bits, shape)
                                            : Literal::Uninitialized(shape);
  for (size_t i = 0; IsFloat(shape.type()) && i < bits.size(); ++i) {
    values.SetBits(i,
                   bits[i] & (~uint64_t{0} >> (64 - BitWidth(shape.type()))));
  }
  return call.shape.is_tuple() ? Literal::Tuple({state, values}) : values;
}

}  // namespace hoist::internal
