// Internal. Values for custom calls and for what a dump leaves unknown.

#ifndef HOIST_HLO_EVALUATOR_STAND_INS_H_
#define HOIST_HLO_EVALUATOR_STAND_INS_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist::internal {

// These hashes are the same in every run. They ignore layouts, tokens and the
// padding of dynamic arrays, and take every NaN as one.
uint64_t HashText(uint64_t hash, absl::string_view text);
uint64_t HashValue(uint64_t hash, const Literal& value,
                   bool with_floats = true);

// The value of a custom call that XLA itself defines, such as a sharding
// annotation or TopK. Nothing for any other.
std::optional<Literal> KnownCustomCall(Instr instr,
                                       absl::Span<const Literal> operands);

// See EvalOptions::stand_ins.
Literal StandIn(Instr instr, absl::Span<const Literal> operands,
                const EvalOptions& options);

// A value of the distribution that an `rng` names.
Literal Draw(Instr rng, absl::Span<const Literal> operands, uint64_t seed);

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_STAND_INS_H_
