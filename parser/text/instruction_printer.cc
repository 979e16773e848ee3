#include "hoist/parser/text/instruction_printer.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/metadata.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/parser/text/async_sugar.h"
#include "hoist/parser/text/attribute_reader.h"
#include "hoist/parser/text/fields.h"
#include "hoist/parser/text/value_printer.h"

namespace hoist::text {
namespace {

constexpr int64_t kMaxRememberedBytes = 1024;
constexpr int kOperandsBetweenIndices = 5;

bool IsAsyncStep(Instr instr) {
  return instr.is(Opcode::kAsyncStart) || instr.is(Opcode::kAsyncUpdate) ||
         instr.is(Opcode::kAsyncDone);
}

bool HasReferences(Instr instr) {
  return instr.callee_count() > 0 || instr.pinned() ||
         instr.is(Opcode::kGetTupleElement) || instr.is(Opcode::kConditional);
}

absl::string_view BytesOf(const auto& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

// XLA prints a negative zero as "-0", but reads only "-0.0" as one.
void AppendConstant(const Literal& literal, std::string& out) {
  const size_t start = out.size();
  literal.AppendValues(out);
  const absl::string_view values = absl::string_view(out).substr(start);
  std::string respelled;
  size_t copied = 0;
  for (size_t at = values.find("-0"); at != absl::string_view::npos;
       at = values.find("-0", at + 2)) {
    const size_t end = at + 2;
    if (end < values.size() &&
        (values[end] == '.' || absl::ascii_isdigit(values[end]))) {
      continue;
    }
    absl::StrAppend(&respelled, values.substr(copied, end - copied), ".0");
    copied = end;
  }
  if (copied > 0) out.replace(start, copied, respelled);
}

}  // namespace

void InstructionPrinter::Grow(size_t needed) {
  constexpr size_t kLeastRoom = 1024;
  const absl::string_view old = text();
  const size_t size = 2 * old.size() + needed + kLeastRoom;
  auto grown = std::make_unique_for_overwrite<char[]>(size);
  at_ = std::copy(old.begin(), old.end(), grown.get());
  end_ = grown.get() + size;
  buffer_ = std::move(grown);
}

void InstructionPrinter::PutInt(int64_t value) {
  constexpr ptrdiff_t kMostBytes = 20;
  if (end_ - at_ < kMostBytes) Grow(kMostBytes);
  at_ = std::to_chars(at_, end_, value).ptr;
}

void InstructionPrinter::Open(Computation computation) {
  Put(computation.is_entry() ? "ENTRY %" : "%");
  Put(plan_.NameOf(computation));
  if (computation.root()) {
    absl::string_view separator;
    Put(" (");
    for (int i = 0; i < computation.parameter_count(); ++i) {
      const Instr parameter = computation.parameter(i);
      if (!parameter) continue;
      Put(separator);
      Put(plan_.NameOf(parameter));
      Put(": ");
      Put(parameter.shape().WithoutLayout().text());
      separator = ", ";
    }
    Put(") -> ");
    Put(computation.root().shape().WithoutLayout().text());
  }
  Put(" {\n");
}

void InstructionPrinter::Close(Computation computation) {
  Put("}");
  if (computation.execution_thread().empty()) return;
  std::string thread = ", execution_thread=";
  AppendQuoted(computation.execution_thread(), thread);
  Put(thread);
}

inline const InstructionPrinter::AttributeText& InstructionPrinter::TextOf(
    Instr instr) {
  const Sharding shardy =
      instr.sharding() ? instr.sharding().in_shardy() : Sharding();
  const AttributeText::Key key = {&instr.attributes(),
                                  static_cast<uintptr_t>(instr.opcode()),
                                  shardy ? &shardy.spec() : nullptr};
  const auto* known = known_.Find(BytesOf(key));
  return known != nullptr ? **known : NewText(instr, key);
}

const InstructionPrinter::AttributeText& InstructionPrinter::NewText(
    Instr instr, const AttributeText::Key& key) {
  const Attributes& attributes = instr.attributes();
  const auto take = [&] {
    char* kept = static_cast<char*>(texts_.allocate(scratch_.size() + 1, 1));
    const absl::string_view piece(kept, scratch_.copy(kept, scratch_.size()));
    scratch_.clear();
    return piece;
  };
  AttributeText& text =
      *std::pmr::polymorphic_allocator<>(&texts_).new_object<AttributeText>();
  text.key = key;
  absl::StrAppend(&scratch_, " ",
                  instr.is(Opcode::kUnknown)
                      ? attributes.text(Attr::kUnknownOpcode)
                      : OpcodeName(instr.opcode()),
                  "(");
  if (const Literal* literal = instr.literal()) {
    text.lacks_values = literal->shape().byte_size() > kMaxRememberedBytes;
    if (!text.lacks_values) AppendConstant(*literal, scratch_);
  } else if (instr.is(Opcode::kConstant)) {
    const absl::string_view partial = attributes.text(Attr::kElided);
    absl::StrAppend(&scratch_, partial.empty() ? "{...}" : partial);
  }
  text.opening = take();
  scratch_ += ')';
  AppendOwnAttributes(instr.opcode(), attributes, scratch_);
  text.closing = take();
  AppendCommonAttributes(instr, scratch_);
  text.common = take();
  AppendBackendConfig(attributes, scratch_);
  text.backend_config = take();
  known_.Insert(BytesOf(text.key), &text);
  return text;
}

inline void InstructionPrinter::WriteOperands(Instr instr) {
  if (instr.is(Opcode::kParameter)) PutInt(instr.parameter_number());
  for (int i = 0, count = instr.operand_count(); i < count; ++i) {
    if (i == 0) {
      Put("%");
    } else if (i % kOperandsBetweenIndices != 0) {
      Put(", %");
    } else {
      Put(", /*index=");
      PutInt(i);
      Put("*/%");
    }
    Put(plan_.NameOf(instr.operand(i)));
  }
}

// The first `count` callees: the others belong to unknown attributes.
void InstructionPrinter::WriteCallees(Instr instr, int count) {
  const auto write_one = [&](Attr key, int slot) {
    if (slot >= count) return;
    Put(", ");
    Put(InfoOf(key).name);
    Put("=%");
    Put(plan_.NameOf(instr.callee(slot)));
  };
  if (instr.is(Opcode::kWhile)) {
    write_one(Attr::kCondition, 1);
    write_one(Attr::kBody, 0);
  } else if (instr.is(Opcode::kConditional) && count == 2 &&
             instr.operand_count() > 0 &&
             instr.operand(0).shape().type() == ElementType::kPred) {
    write_one(Attr::kTrueComputation, 0);
    write_one(Attr::kFalseComputation, 1);
  } else if (instr.is(Opcode::kConditional) || instr.is(Opcode::kCustomCall) ||
             instr.is(Opcode::kUnknown)) {
    Put(instr.is(Opcode::kConditional) ? ", branch_computations={"
                                       : ", called_computations={");
    for (int slot = 0; slot < count; ++slot) {
      Put(slot == 0 ? "%" : ", %");
      Put(plan_.NameOf(instr.callee(slot)));
    }
    Put("}");
  } else {
    int slot = 0;
    for (const Attr key : InfoOf(instr.opcode()).required) {
      if (InfoOf(key).kind == AttrKind::kCallee) write_one(key, slot++);
    }
  }
}

// The attributes that are not interned: an index, and what names callees.
void InstructionPrinter::WriteReferences(Instr instr) {
  if (instr.is(Opcode::kGetTupleElement)) {
    Put(", index=");
    PutInt(instr.tuple_index());
  }
  const absl::string_view unknown =
      instr.pinned() ? instr.attributes().text(Attr::kUnknownText) : "";
  int slot = std::max<int>(
      instr.callee_count() - std::ranges::count(unknown, kCalleeMark), 0);
  if (slot > 0 || instr.is(Opcode::kConditional)) WriteCallees(instr, slot);
  for (const char& c : unknown) {
    if (c != kCalleeMark) {
      Put({&c, 1});
    } else if (slot < instr.callee_count()) {
      Put(plan_.NameOf(instr.callee(slot++)));
    }
  }
}

void InstructionPrinter::WriteControlEdges(Instr instr) {
  absl::string_view separator = ", control-predecessors={%";
  for (const Instr before : instr.control_predecessors()) {
    Put(separator);
    Put(plan_.NameOf(before));
    separator = ", %";
  }
  if (separator == ", %") Put("}");
}

inline void InstructionPrinter::WriteMetadata(const Metadata& metadata) {
  if (!metadata.statistics.empty()) {
    Put(", statistics=");
    Put(metadata.statistics);
  }
  if (!metadata.origin.empty()) {
    Put(", origin=");
    Put(metadata.origin);
  }
  if (!metadata.fields.empty()) {
    Put(", metadata={");
    Put(metadata.fields);
    Put("}");
  }
}

void InstructionPrinter::Write(Instr instr) {
  if (instr.is_root()) Put("ROOT ");
  Put("%");
  Put(plan_.NameOf(instr));
  Put(" = ");
  Put(instr.shape().text());
  const AttributeText& text = TextOf(instr);
  const Instr wrapped =
      IsAsyncStep(instr) ? WrappedInstruction(instr) : Instr();
  if (wrapped) {
    Put(absl::StrCat(" ", OpcodeName(wrapped.opcode()),
                     absl::StripPrefix(text.opening, " async")));
  } else {
    Put(text.opening);
  }
  if (text.lacks_values) {
    AppendConstant(*instr.literal(), scratch_);
    Put(std::exchange(scratch_, {}));
  }
  WriteOperands(instr);
  Put(text.closing);
  if (wrapped && instr.is(Opcode::kAsyncStart)) {
    Put(TextOf(wrapped).closing.substr(1));
    WriteReferences(wrapped);
  } else if (HasReferences(instr)) {
    WriteReferences(instr);
  }
  if (instr.sharding() && instr.sharding().in_hlo()) {
    Put(", sharding=");
    Put(instr.sharding().text());
  }
  Put(text.common);
  if (instr.has_control_edges()) WriteControlEdges(instr);
  if (with_metadata_) WriteMetadata(instr.metadata());
  Put(text.backend_config);
}

}  // namespace hoist::text
