// Internal. The elementwise ops, on runs of raw elements.

#ifndef HOIST_HLO_EVALUATOR_ELEMENT_OP_H_
#define HOIST_HLO_EVALUATOR_ELEMENT_OP_H_

#include <cstdint>

#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"

namespace hoist::internal {

// An elementwise instruction with its attributes decoded.
struct ElementOp {
  // The outcomes of a comparison; a direction is the set for which it holds.
  enum Outcome : uint8_t {
    kLess = 1,
    kEqual = 2,
    kGreater = 4,
    kUnordered = 8
  };
  enum class Domain : uint8_t { kInteger, kReal, kComplex };

  static ElementOp Of(Instr instr);
  static ElementOp Conversion(ElementType from, ElementType to);

  // Returns false if the op means nothing for these types. `out` may be an
  // operand of the same type.
  bool Run(const char* const* operands, char* out, int64_t count) const;

  // Combines `accumulator` with each element in turn. For two operands of the
  // result's type.
  bool Fold(char* accumulator, const char* elements, int64_t count) const;

  Opcode opcode = Opcode::kConvert;
  Domain domain = Domain::kInteger;
  int arity = 1;
  ElementType result = ElementType::kInvalid;
  ElementType inputs[3] = {};
  uint8_t result_width = 0;
  uint8_t input_widths[3] = {};
  uint8_t holds_for = 0;
  bool total_order = false;
  int exponent_bits = 0;
  int mantissa_bits = 0;
};

// Each computes a block in place, into `a`, or returns false.
bool ComputeBlock(const ElementOp& op, int64_t* a, const int64_t* b,
                  const int64_t* c, int64_t count);
bool ComputeBlock(const ElementOp& op, double* a, const double* b,
                  const double* c, int64_t count);
bool ComputeBlock(const ElementOp& op, Complex* a, const Complex* b,
                  const Complex* c, int64_t count);

template <typename Wide, typename Function>
bool Transform(Wide* __restrict a, int64_t count, Function function) {
  for (int64_t i = 0; i < count; ++i) a[i] = function(a[i]);
  return true;
}

template <typename Wide, typename Function>
bool Transform(Wide* __restrict a, const Wide* __restrict b, int64_t count,
               Function function) {
  for (int64_t i = 0; i < count; ++i) a[i] = function(a[i], b[i]);
  return true;
}

// An integer that orders as TOTALORDER does: -NaN < -inf < -0 < 0 < inf < NaN.
int64_t TotalOrderKey(double value);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_ELEMENT_OP_H_
