// Internal. A reducer, comparator or mapped computation, applied to many sets
// of scalars at once. One made only of elementwise ops becomes a short list of
// block-wide steps; any other goes through the interpreter, a set at a time.

#ifndef HOIST_HLO_EVALUATOR_SCALAR_FUNCTION_H_
#define HOIST_HLO_EVALUATOR_SCALAR_FUNCTION_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"

namespace hoist::internal {

class ScalarFunction {
 public:
  using Interpret =
      std::function<absl::StatusOr<Literal>(Computation, std::vector<Literal>)>;

  ScalarFunction(Computation body, Interpret interpret);

  // The types of the parameters and of the root's leaves.
  const std::vector<ElementType>& inputs() const { return inputs_; }
  const std::vector<ElementType>& outputs() const { return outputs_; }
  // Makes Apply give these types, as when its results are fed back in.
  void ConvertOutputsTo(std::vector<ElementType> types);

  // Each pointer leads to `count` elements. An output may be an input too.
  // Does nothing once status() is an error.
  void Apply(const char* const* in, char* const* out, int64_t count);
  const absl::Status& status() const { return status_; }

  // The op, if the body is just op(parameter 0, parameter 1).
  const ElementOp* sole_op() const;

 private:
  struct Step {
    ElementOp op;
    int operands[3];
    int result;
  };
  // The registers that hold a value's leaves.
  using Registers = std::vector<int>;

  int NewRegister(ElementType type);
  int AddStep(const ElementOp& op, const Registers& operands);
  std::optional<Registers> Compile(Computation body,
                                   const std::vector<Registers>& arguments);
  std::optional<Registers> CompileInstr(Instr instr,
                                        const std::vector<Registers>& operands);
  void Reserve(int64_t lanes);
  void ApplyCompiled(const char* const* in, char* const* out, int64_t count);
  void ApplyInterpreted(const char* const* in, char* const* out, int64_t count);

  Computation body_;
  Interpret interpret_;
  std::vector<ElementType> inputs_;
  std::vector<ElementType> outputs_;
  absl::Status status_;

  // The first registers are the inputs.
  std::vector<ElementType> register_types_;
  std::vector<const Literal*> constants_;  // By register; mostly null.
  std::vector<Step> steps_;
  std::optional<Registers> results_;  // None if it did not compile.
  int64_t budget_ = 2000;  // Instructions that compiling may still visit.
  int64_t lanes_ = 0;
  std::vector<Complex> storage_;
  std::vector<char*> registers_;
};

}  // namespace hoist::internal

#endif  // HOIST_HLO_EVALUATOR_SCALAR_FUNCTION_H_
