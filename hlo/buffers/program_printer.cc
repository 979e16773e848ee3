// PrintBufferProgram.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/hlo/shape.h"

namespace hoist {
namespace {

using Kind = ProgramBuffer::Kind;
using OpKind = BufferOp::Kind;

// Deeper regions are not indented further, so the text stays linear in size.
constexpr int kMaxIndent = 32;

class Printer {
 public:
  explicit Printer(const BufferProgram& program) : program_(program) {}

  std::string Print() && {
    for (const BufferOp& op : program_.constants) {
      for (const BufferOperand& output : op.outputs) {
        text_ += "constant ";
        Declare(output.buffer);
        text_ += '\n';
      }
    }
    Signature();
    Ops(BufferProgram::kMain, 1);
    text_ += "}\n";
    return std::move(text_);
  }

 private:
  void Signature() {
    std::vector<bool> returned(program_.buffers.size());
    for (const BufferOperand& r : program_.results) returned[r.buffer] = true;
    absl::StrAppend(&text_, "func @",
                    program_.regions[BufferProgram::kMain].name, "(");
    absl::string_view separator = "\n    ";
    const auto parameter = [&](absl::string_view mode, BufferId id) {
      absl::StrAppend(&text_, std::exchange(separator, ",\n    "), mode, " ");
      Declare(id);
    };
    for (const BufferOperand& argument : program_.arguments) {
      const BufferId id = argument.buffer;
      const bool donated = program_.buffers[id].kind == Kind::kDonated;
      parameter(!donated ? "in" : returned[id] ? "inout" : "donated", id);
    }
    for (const BufferOperand& result : program_.results) {
      parameter("out", result.buffer);
    }
    text_ += ") {\n";
  }

  void Declare(BufferId id) {
    const ProgramBuffer& buffer = program_.buffers[id];
    absl::StrAppend(&text_, "%", buffer.name, ": ", buffer.shape.text());
    if (buffer.offset) absl::StrAppend(&text_, " at ", *buffer.offset);
    if (buffer.memory_space != 0) {
      absl::StrAppend(&text_, " in space ", buffer.memory_space);
    }
    if (buffer.takes_over) {
      absl::StrAppend(&text_, " over %",
                      program_.buffers[*buffer.takes_over].name);
    }
  }

  void List(absl::string_view word, const std::vector<BufferOperand>& list) {
    if (list.empty()) return;
    absl::StrAppend(&text_, " ", word, "(");
    for (size_t i = 0; i < list.size(); ++i) {
      const ProgramBuffer& buffer = program_.buffers[list[i].buffer];
      absl::StrAppend(&text_, i == 0 ? "%" : ", %", buffer.name);
      if (!SameIgnoringLayout(list[i].shape, buffer.shape)) {
        absl::StrAppend(&text_, " as ", list[i].shape.text());
      }
    }
    text_ += ')';
  }

  void Indent(int depth) { text_.append(2 * std::min(depth, kMaxIndent), ' '); }

  static absl::string_view Word(const BufferOp& op) {
    constexpr absl::string_view kWords[] = {
        "alloc",       "dealloc", "",      "copy", "view",
        "conditional", "yield",   "while", "test", "call"};
    return op.kind == OpKind::kCompute ? absl::string_view(op.name)
                                       : kWords[static_cast<int>(op.kind)];
  }

  void Ops(RegionId region, int depth) {
    for (const BufferOp& op : program_.regions[region].ops) {
      Indent(depth);
      absl::StrAppend(&text_, Word(op));
      if (op.kind == OpKind::kAlloc) {
        text_ += ' ';
        Declare(op.outputs[0].buffer);
      } else if (op.kind == OpKind::kDealloc) {
        absl::StrAppend(&text_, " %",
                        program_.buffers[op.inputs[0].buffer].name);
      } else {
        List("ins", op.inputs);
        List("outs", op.outputs);
      }
      for (const RegionId inner : op.regions) {
        absl::StrAppend(&text_, " @", program_.regions[inner].name, " {\n");
        Ops(inner, depth + 1);
        Indent(depth);
        text_ += '}';
      }
      if (!op.label.empty()) absl::StrAppend(&text_, "  // ", op.label);
      text_ += '\n';
    }
  }

  const BufferProgram& program_;
  std::string text_;
};

}  // namespace

std::string PrintBufferProgram(const BufferProgram& program) {
  return Printer(program).Print();
}

}  // namespace hoist
