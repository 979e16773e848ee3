#include "hoist/hlo/evaluator/scalar_function.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/evaluator/element_op.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {

ScalarFunction::ScalarFunction(Computation body, Interpret interpret)
    : body_(body), interpret_(std::move(interpret)) {
  std::vector<Registers> arguments;
  bool all_scalars = true;
  for (const Instr parameter : body.parameters()) {
    inputs_.push_back(parameter.shape().type());
    arguments.push_back({NewRegister(inputs_.back())});
    all_scalars &= parameter.shape().is_scalar();
  }
  for (const Shape leaf : body.root().shape().Leaves()) {
    outputs_.push_back(leaf.type());
    all_scalars &= leaf.is_scalar();
  }
  if (!all_scalars) {
    status_ = absl::InvalidArgumentError(
        absl::StrCat(body.name(), " must take and give scalars"));
    return;
  }
  results_ = Compile(body, arguments);
  if (!results_) return;
  // Writing one output must not spoil an input that is another.
  for (int& result : *results_) {
    const ElementType type = register_types_[result];
    if (result < inputs_.size()) {
      result = AddStep(ElementOp::Conversion(type, type), {result});
    }
  }
}

void ScalarFunction::ConvertOutputsTo(std::vector<ElementType> types) {
  outputs_ = std::move(types);
}

int ScalarFunction::NewRegister(ElementType type) {
  register_types_.push_back(type);
  constants_.push_back(nullptr);
  return static_cast<int>(register_types_.size()) - 1;
}

int ScalarFunction::AddStep(const ElementOp& op, const Registers& operands) {
  Step step = {op, {}, NewRegister(op.result)};
  std::copy(operands.begin(), operands.end(), step.operands);
  steps_.push_back(step);
  return step.result;
}

std::optional<ScalarFunction::Registers> ScalarFunction::Compile(
    Computation body, const std::vector<Registers>& arguments) {
  // Inlining calls could grow without bound; the interpreter has caps.
  budget_ -= body.instruction_count() + 8;
  if (budget_ < 0) return std::nullopt;
  const std::vector<Instr> order = body.instructions();
  std::vector<Registers> values;
  const auto value_of = [&](Instr instr) -> const Registers& {
    return values[std::find(order.begin(), order.end(), instr) - order.begin()];
  };
  for (const Instr instr : order) {
    std::vector<Registers> operands;
    for (const Instr operand : instr.operands())
      operands.push_back(value_of(operand));
    std::optional<Registers> value = instr.is(Opcode::kParameter)
                                         ? arguments[instr.parameter_number()]
                                         : CompileInstr(instr, operands);
    if (!value || value->size() != instr.shape().leaf_count())
      return std::nullopt;
    const std::vector<Shape> leaves = instr.shape().Leaves();
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (!leaves[i].is_scalar() ||
          leaves[i].type() != register_types_[(*value)[i]]) {
        return std::nullopt;
      }
    }
    values.push_back(*std::move(value));
  }
  return value_of(body.root());
}

std::optional<ScalarFunction::Registers> ScalarFunction::CompileInstr(
    Instr instr, const std::vector<Registers>& operands) {
  Registers all;
  for (const Registers& operand : operands) {
    all.insert(all.end(), operand.begin(), operand.end());
  }
  switch (instr.opcode()) {
    case Opcode::kConstant: {
      if (instr.literal() == nullptr || !instr.shape().is_scalar()) break;
      const int constant = NewRegister(instr.shape().type());
      constants_[constant] = instr.literal();
      return Registers{constant};
    }
    case Opcode::kTuple:
    case Opcode::kCopy:
    case Opcode::kReshape:
    case Opcode::kBroadcast:
    case Opcode::kBitcast:
      return all;
    case Opcode::kGetTupleElement: {
      const Shape tuple = instr.operand(0).shape();
      const auto first = all.begin() + tuple.first_leaf_of(instr.tuple_index());
      return Registers(first,
                       first + tuple.element(instr.tuple_index()).leaf_count());
    }
    case Opcode::kCall:
    case Opcode::kFusion:
      return Compile(instr.callee(), operands);
    default:
      if (instr.is_elementwise() && instr.shape().is_scalar() &&
          all.size() == operands.size()) {
        return Registers{AddStep(ElementOp::Of(instr), all)};
      }
  }
  return std::nullopt;
}

const ElementOp* ScalarFunction::sole_op() const {
  if (!results_ || steps_.size() != 1 || results_->size() != 1) return nullptr;
  const Step& step = steps_[0];
  const bool matches = inputs_.size() >= 2 && step.op.arity == 2 &&
                       step.operands[0] == 0 && step.operands[1] == 1 &&
                       step.result == (*results_)[0] &&
                       step.op.result == outputs_[0];
  return matches ? &step.op : nullptr;
}

void ScalarFunction::Reserve(int64_t lanes) {
  lanes_ = lanes;
  storage_.resize(lanes * register_types_.size());
  registers_.resize(register_types_.size());
  for (size_t i = 0; i < registers_.size(); ++i) {
    registers_[i] = reinterpret_cast<char*>(&storage_[i * lanes]);
    if (constants_[i] == nullptr) continue;
    const int width = ByteWidth(register_types_[i]);
    for (int64_t lane = 0; lane < lanes; ++lane) {
      std::memcpy(registers_[i] + lane * width, constants_[i]->bytes(), width);
    }
  }
}

void ScalarFunction::Apply(const char* const* in, char* const* out,
                           int64_t count) {
  if (!status_.ok()) return;
  if (!results_) return ApplyInterpreted(in, out, count);
  const ElementOp* op = sole_op();
  if (op == nullptr || !op->Run(in, out[0], count))
    ApplyCompiled(in, out, count);
}

void ScalarFunction::ApplyCompiled(const char* const* in, char* const* out,
                                   int64_t count) {
  if (lanes_ < std::min(count, kBlockSize))
    Reserve(std::min(count, kBlockSize));
  for (int64_t done = 0; done < count; done += lanes_) {
    const int64_t n = std::min(lanes_, count - done);
    for (const Step& step : steps_) {
      const char* operands[3];
      for (int i = 0; i < step.op.arity; ++i) {
        const int source = step.operands[i];
        operands[i] = source < inputs_.size()
                          ? in[source] + done * step.op.input_widths[i]
                          : registers_[source];
      }
      if (!step.op.Run(operands, registers_[step.result], n)) {
        status_ = absl::UnimplementedError(absl::StrCat(
            OpcodeName(step.op.opcode), " in ", body_.name(),
            " has no value for ", ElementTypeName(step.op.inputs[0])));
        return;
      }
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      const int result = (*results_)[i];
      ConvertElements(register_types_[result], registers_[result], n,
                      outputs_[i], out[i] + done * ByteWidth(outputs_[i]));
    }
  }
}

void ScalarFunction::ApplyInterpreted(const char* const* in, char* const* out,
                                      int64_t count) {
  for (int64_t lane = 0; lane < count; ++lane) {
    std::vector<Literal> arguments;
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const int width = ByteWidth(inputs_[i]);
      arguments.push_back(Literal::Uninitialized(body_.parameter(i).shape()));
      std::memcpy(arguments.back().mutable_bytes(), in[i] + lane * width,
                  width);
    }
    const absl::StatusOr<Literal> result =
        interpret_(body_, std::move(arguments));
    if (!result.ok()) {
      status_ = result.status();
      return;
    }
    const std::vector<Literal> leaves = result->Leaves();
    for (size_t i = 0; i < outputs_.size(); ++i) {
      ConvertElements(leaves[i].type(), leaves[i].bytes(), 1, outputs_[i],
                      out[i] + lane * ByteWidth(outputs_[i]));
    }
  }
}

}  // namespace hoist::internal
