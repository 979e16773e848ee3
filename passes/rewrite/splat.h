// Internal: known arrays, above all splats, whose elements are all one number.

#ifndef HOIST_PASSES_REWRITE_SPLAT_H_
#define HOIST_PASSES_REWRITE_SPLAT_H_

#include <cstdint>
#include <optional>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// For such a constant or a broadcast of one, a literal whose element 0 is the
// number. Otherwise null.
const Literal* SplatOf(Instr instr);

// Of pred or an integer type, as Literal::GetInt gives it.
std::optional<int64_t> IntSplatOf(Instr instr);
// Of a float type.
std::optional<double> FloatSplatOf(Instr instr);

// Whether it is `value` in a real type. Either zero counts as 0.
bool IsSplatOf(Instr instr, int value);

// A constant array, an iota, or a broadcast of a constant: it needs no inputs,
// so any computation can make its own.
bool IsConstantArray(Instr instr);
// Whether both are that, and the same, in whichever computations.
bool AreSameConstant(Instr a, Instr b);
Instr CloneConstant(Editor& editor, Instr constant, Computation parent);

// Element `index` of an array, as a scalar.
Literal ScalarAt(const Literal& array, int64_t index);

// `scalar` in every element of `shape`, with that shape's layout.
Instr Spread(Builder builder, Instr scalar, Shape shape);
Instr Splat(Builder builder, const Literal& scalar, Shape shape);
Instr Splat(Builder builder, int64_t value, Shape shape);

}  // namespace hoist

#endif  // HOIST_PASSES_REWRITE_SPLAT_H_
