#include "hoist/hlo/buffers/buffer_program.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/shape.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using Kind = ProgramBuffer::Kind;
using OpKind = BufferOp::Kind;

class StructureChecker {
 public:
  explicit StructureChecker(const BufferProgram& program)
      : program_(program), visited_(program.regions.size()) {}

  absl::Status Check() {
    for (const ProgramBuffer& buffer : program_.buffers) {
      if (!buffer.shape || (buffer.takes_over && !Exists(*buffer.takes_over))) {
        return absl::InvalidArgumentError(absl::StrCat(
            "%", buffer.name, " has no shape, or takes over no buffer"));
      }
    }
    bool known = AllExist(program_.arguments) && AllExist(program_.results);
    for (const BufferOp& op : program_.constants) {
      known = known && op.inputs.empty() && AllExist(op.outputs);
    }
    if (!known) {
      return absl::InvalidArgumentError(
          "the signature or a constant names a buffer that does not exist");
    }
    return CheckRegion(BufferProgram::kMain, nullptr, 0);
  }

 private:
  bool Exists(BufferId id) const {
    return id >= 0 && id < std::ssize(program_.buffers);
  }

  bool AllExist(const std::vector<BufferOperand>& operands) const {
    for (const BufferOperand& operand : operands) {
      if (!Exists(operand.buffer) || !operand.shape) return false;
    }
    return true;
  }

  Kind KindOf(const BufferOperand& operand) const {
    return program_.buffers[operand.buffer].kind;
  }

  absl::Status CheckRegion(RegionId id, const BufferOp* parent, int depth) {
    if (id < 0 || id >= std::ssize(program_.regions) || visited_[id] ||
        depth > kMaxCallDepth) {
      return absl::InvalidArgumentError(absl::StrCat(
          "region ", id, " does not exist, is run by two ops or is too deep"));
    }
    visited_[id] = true;
    const BufferRegion& region = program_.regions[id];
    int tests = 0;
    int yields = 0;
    for (size_t i = 0; i < region.ops.size(); ++i) {
      const BufferOp& op = region.ops[i];
      if (const absl::string_view fault = FaultOf(op, parent); !fault.empty()) {
        return absl::InvalidArgumentError(
            absl::StrCat("op ", i, " of ", region.name, " ", fault));
      }
      tests += op.kind == OpKind::kTest ? 1 : 0;
      yields += op.kind == OpKind::kYield ? 1 : 0;
      for (const RegionId inner : op.regions) {
        HOIST_RETURN_IF_ERROR(CheckRegion(inner, &op, depth + 1));
      }
    }
    const bool decides = parent != nullptr && parent->kind == OpKind::kWhile &&
                         parent->regions[0] == id;
    const bool points = parent != nullptr && !parent->outputs.empty();
    if (tests != (decides ? 1 : 0) || yields != (points ? 1 : 0)) {
      return absl::InvalidArgumentError(absl::StrCat(
          region.name,
          " needs one test if it is a loop's condition, one yield if it is a "
          "branch of a conditional with outputs, and otherwise neither"));
    }
    return absl::OkStatus();
  }

  static bool HasArityOfKind(const BufferOp& op, const BufferOp* parent) {
    const auto has = [&](size_t inputs, size_t outputs, size_t regions) {
      return op.inputs.size() == inputs && op.outputs.size() == outputs &&
             op.regions.size() == regions;
    };
    switch (op.kind) {
      case OpKind::kAlloc:
        return has(0, 1, 0);
      case OpKind::kDealloc:
      case OpKind::kTest:
        return has(1, 0, 0);
      case OpKind::kCompute:
        return op.regions.empty();
      case OpKind::kCopy:
        return has(op.inputs.size(), op.inputs.size(), 0);
      case OpKind::kView:
        return has(1, 1, 0);
      case OpKind::kConditional:
        return op.inputs.size() == 1 && !op.regions.empty();
      case OpKind::kYield:
        return parent != nullptr && has(parent->outputs.size(), 0, 0);
      case OpKind::kWhile:
        return has(0, 0, 2);
      case OpKind::kCall:
        return has(0, 0, 1);
    }
    return false;
  }

  absl::string_view FaultOf(const BufferOp& op, const BufferOp* parent) const {
    if (!AllExist(op.inputs) || !AllExist(op.outputs)) {
      return "names a buffer that does not exist";
    }
    if (!HasArityOfKind(op, parent)) {
      return "has the wrong number of inputs, outputs or regions";
    }
    if (op.kind == OpKind::kAlloc && KindOf(op.outputs[0]) != Kind::kLocal) {
      return "allocates a buffer that is not local";
    }
    if (op.kind == OpKind::kDealloc && KindOf(op.inputs[0]) != Kind::kLocal &&
        KindOf(op.inputs[0]) != Kind::kDonated) {
      return "frees a buffer that the program does not own";
    }
    const bool points =
        op.kind == OpKind::kView || op.kind == OpKind::kConditional;
    for (const BufferOperand& output : op.outputs) {
      if (points && KindOf(output) != Kind::kAlias) {
        return "has an output that is not an alias";
      }
      // An argument of type b(...) is memory that the caller lends to be
      // written.
      const bool lent =
          program_.buffers[output.buffer].shape.type() == ElementType::kBuffer;
      if ((KindOf(output) == Kind::kArgument && !lent) ||
          KindOf(output) == Kind::kConstant) {
        return "writes a buffer that is read-only";
      }
    }
    return "";
  }

  const BufferProgram& program_;
  std::vector<bool> visited_;
};

}  // namespace

BufferId BufferProgram::AddBuffer(std::string buffer_name, Shape shape,
                                  ProgramBuffer::Kind kind) {
  buffers.push_back({.name = std::move(buffer_name),
                     .shape = shape,
                     .kind = kind,
                     .size = shape ? shape.byte_size() : 0});
  return static_cast<BufferId>(buffers.size() - 1);
}

RegionId BufferProgram::AddRegion(std::string region_name) {
  regions.push_back({.name = std::move(region_name)});
  return static_cast<RegionId>(regions.size() - 1);
}

BufferOp& BufferProgram::Append(RegionId region, BufferOp::Kind kind,
                                const std::vector<BufferId>& inputs,
                                const std::vector<BufferId>& outputs,
                                std::string op_name) {
  // A wrong id is left for CheckStructure to report.
  const auto operands = [&](const std::vector<BufferId>& ids) {
    std::vector<BufferOperand> list;
    for (const BufferId id : ids) {
      const bool exists = id >= 0 && id < std::ssize(buffers);
      list.push_back({id, exists ? buffers[id].shape : Shape(),
                      static_cast<int32_t>(list.size())});
    }
    return list;
  };
  return regions[region].ops.emplace_back(
      BufferOp{.kind = kind,
               .name = std::move(op_name),
               .inputs = operands(inputs),
               .outputs = operands(outputs)});
}

absl::Status CheckStructure(const BufferProgram& program) {
  return StructureChecker(program).Check();
}

}  // namespace hoist
