// How an array lies in memory: {1,0:T(8,128)(2,1)S(1)}.

#ifndef HOIST_HLO_LAYOUT_H_
#define HOIST_HLO_LAYOUT_H_

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "hoist/hlo/element_type.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// A tile dimension written "*": it is combined with the next more minor one.
inline constexpr int64_t kCombineDimension =
    std::numeric_limits<int64_t>::min();

inline constexpr int64_t kDefaultMemorySpace = 0;
inline constexpr int64_t kVectorMemorySpace = 1;
inline constexpr int64_t kHostMemorySpace = 5;

struct Layout {
  struct Split {
    int64_t dimension = 0;
    std::vector<int64_t> indices;
    bool operator==(const Split&) const = default;
  };

  static Layout Default(int rank);

  std::vector<int64_t> minor_to_major;
  std::vector<std::vector<int64_t>> tiles;           // T(8,128)(2,1)
  int64_t tail_padding_alignment = 1;                // L(n)
  ElementType index_type = ElementType::kInvalid;    // #(u32)
  ElementType pointer_type = ElementType::kInvalid;  // *(u32)
  int64_t element_size_in_bits = 0;                  // E(n)
  int64_t memory_space = kDefaultMemorySpace;        // S(n)
  std::vector<Split> splits;                         // SC(0:256)
  Shape physical_shape;                              // P(shape)
  int64_t dynamic_prefix_bytes = 0;                  // M(n)

  bool operator==(const Layout&) const = default;
  std::string ToString() const;
};

// Bytes of all leaves with each array padded to whole tiles. Saturates.
int64_t PaddedByteSize(Shape shape);

}  // namespace hoist

#endif  // HOIST_HLO_LAYOUT_H_
