// Internal: reads shapes, each distinct spelling of an array only once.

#ifndef HOIST_PARSER_TEXT_SHAPE_READER_H_
#define HOIST_PARSER_TEXT_SHAPE_READER_H_

#include <cstdint>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/text_map.h"

namespace hoist::text {

class ShapeReader {
 public:
  explicit ShapeReader(Cursor& in) : in_(in) {}

  bool AtShape();
  Shape ReadIfAny();  // None, with nothing read, unless AtShape().
  // An array without a layout gets the default one. After a failure the result
  // is some valid shape.
  Shape Read() { return ReadNested(0); }
  // An array that its values follow: "s32[2] {1, 0}" has no layout.
  Shape ReadBeforeValues();

 private:
  struct Dimensions {
    ElementType type = ElementType::kPred;
    absl::InlinedVector<int64_t, 8> sizes;
    std::vector<bool> dynamic;  // Empty if none is.
  };

  Shape ReadNested(int depth);
  Shape ReadTuple(int depth);
  Shape ReadLeaf(int depth, bool values_follow);
  Dimensions ReadDimensions();
  bool AtLayout(bool values_follow);
  Layout ReadLayout(int rank, int depth);
  void ReadLayoutPart(Layout& layout, int depth);
  ElementType ReadType();
  const char* GuessArrayEnd() const;

  Cursor& in_;
  TextMap<Shape> known_;
  std::vector<Shape> elements_;  // Of all the tuples now open.
};

// Equal but for layouts and for which dimensions are dynamic, which is all that
// XLA asks of a shape that is written a second time.
bool Resembles(Shape a, Shape b);

// Whether it holds each of 0 ... size - 1 once.
bool IsPermutation(const std::vector<int64_t>& values, int64_t size);

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_SHAPE_READER_H_
