// A value: an array, a token, or a tuple of values. Copies share their bytes
// until one is written to.

#ifndef HOIST_HLO_LITERAL_H_
#define HOIST_HLO_LITERAL_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// Elements lie in row-major order whatever the shape's layout says, ByteWidth
// bytes each. A narrow integer fills its byte, sign-extended; a narrow float is
// its bit pattern; pred is 0 or 1. A dynamic array is stored at its bounds.
class Literal {
 public:
  // No value: shape() is no shape.
  Literal() = default;

  // These allocate what the shape asks for: check its size first.
  static Literal Zeros(Shape shape);  // All bits zero.
  static Literal Uninitialized(Shape shape);
  static Literal Tuple(std::vector<Literal> elements);
  // Scalars of any type, converted as by SetInt and SetDouble.
  static Literal FromInt(ElementType type, int64_t value);
  static Literal FromDouble(ElementType type, double value);

  Shape shape() const { return shape_; }
  ElementType type() const { return shape_.type(); }
  int64_t element_count() const { return shape_.element_count(); }
  absl::Span<const Literal> elements() const;  // Of a tuple.
  std::vector<Literal> Leaves() const;
  static Literal FromLeaves(Shape shape, absl::Span<const Literal> leaves);

  // The same bytes as an array of another shape, which must be as large.
  Literal WithShape(Shape shape) const;

  size_t byte_count() const;
  const char* bytes() const {
    return static_cast<const char*>(contents_.get());
  }
  char* mutable_bytes();  // Copies first if the bytes are shared.
  bool is_shared() const { return contents_.use_count() > 1; }
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(bytes());
  }
  template <typename T>
  T* mutable_data() {
    return reinterpret_cast<T*>(mutable_bytes());
  }

  // One element by its row-major number, for code that is not hot.
  int64_t GetInt(int64_t i) const;          // Of pred or an integer type.
  double GetDouble(int64_t i) const;        // The real part, if complex.
  double GetImaginary(int64_t i) const;     // 0 unless complex.
  uint64_t GetBits(int64_t i) const;        // Of a type up to 8 bytes wide.
  void SetInt(int64_t i, int64_t value);    // Wraps or rounds.
  void SetDouble(int64_t i, double value);  // Rounds; integers saturate.
  void SetComplex(int64_t i, double real, double imaginary);
  void SetBits(int64_t i, uint64_t bits);

  // The size of a dimension now, which a dynamic one may have below its bound.
  int64_t dynamic_size(int64_t dimension) const;
  void set_dynamic_size(int64_t dimension, int64_t size);

  // Whether it is an array with elements, all of the same bits.
  bool IsSplat() const;
  // Bit for bit, layouts aside.
  bool operator==(const Literal& other) const;
  size_t Hash() const;  // Differs between runs.

  // "{ {1, 2}, {3, 4} }", as inside constant(...).
  void AppendValues(std::string& out) const;
  // With the shape, on one line, as XLA prints it: "s32[2] {1, 2}".
  std::string ToString() const;

 private:
  Shape shape_;
  // An array's bytes, or a tuple's std::vector<Literal>.
  std::shared_ptr<void> contents_;
  std::shared_ptr<const std::vector<int64_t>> dynamic_sizes_;
};

}  // namespace hoist

#endif  // HOIST_HLO_LITERAL_H_
