// Internal: a chain of instructions that only pick and arrange elements, read
// as one Tile of the array that it starts from, and built again in its shortest
// form: dynamic-slice, slice, reshape, transpose, broadcast, each only if
// needed.

#ifndef HOIST_PASSES_SIMPLIFY_VIEW_H_
#define HOIST_PASSES_SIMPLIFY_VIEW_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "hoist/hlo/builder.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/simplify/tile.h"

namespace hoist {

// A slice, dynamic slice, transpose, broadcast, or reshape that only adds or
// drops dimensions of size 1, of and to arrays that have elements.
bool IsViewStep(Instr instr);

class View {
 public:
  // Each step reads the next, and the last one reads the source.
  explicit View(absl::Span<const Instr> chain);

  // The opcodes that Build makes, the one that reads the source first.
  std::vector<Opcode> Steps() const;
  Instr Build(Builder builder) const;

 private:
  // A symbol: a start operand, once clamped to [0, limit].
  struct Start {
    Index symbol;
    Instr operand;
    int64_t limit = 0;
  };

  // What happens to the elements once they are picked.
  struct Arrangement {
    std::optional<std::vector<int64_t>> reshape;
    std::optional<std::vector<int64_t>> transpose;
    std::optional<std::vector<int64_t>> broadcast;
  };

  void Apply(Instr step);
  void ApplyDynamicSlice(Instr step);
  void ApplyReshape(Instr step);

  bool HasDynamicOffset() const;
  bool NeedsStaticSlice() const;
  Arrangement Arrange() const;

  const Start* StartOf(Index index) const;
  ElementType ChooseIndexType() const;
  Instr BuildIndex(Builder& builder, Index index, ElementType type) const;
  Instr BuildDynamicSlice(Builder& builder) const;
  Instr BuildStaticSlice(Builder& builder, Instr operand) const;

  Instr source_;
  Shape shape_;
  IndexArithmetic arithmetic_;
  std::vector<Start> starts_;
  Tile tile_;
};

}  // namespace hoist

#endif  // HOIST_PASSES_SIMPLIFY_VIEW_H_
