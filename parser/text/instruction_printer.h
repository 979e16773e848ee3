// Internal: writes instructions, and the lines around a computation's. Each
// interned set of attributes is turned into text once.

#ifndef HOIST_PARSER_TEXT_INSTRUCTION_PRINTER_H_
#define HOIST_PARSER_TEXT_INSTRUCTION_PRINTER_H_

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <memory_resource>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "hoist/hlo/module.h"
#include "hoist/parser/text/print_plan.h"
#include "hoist/parser/text/short_text.h"
#include "hoist/parser/text/text_map.h"

namespace hoist::text {

// One for each thread.
class InstructionPrinter {
 public:
  InstructionPrinter(const PrintPlan& plan, bool with_metadata)
      : plan_(plan), with_metadata_(with_metadata) {}

  void Open(Computation computation);
  void Close(Computation computation);
  // Without indentation or a line end.
  void Write(Instr instr);

  [[gnu::always_inline]] void Put(absl::string_view piece) {
    if (end_ - at_ < std::ssize(piece)) [[unlikely]]
      Grow(piece.size());
    CopyBytes(piece, std::exchange(at_, at_ + piece.size()));
  }
  absl::string_view text() const {
    return {buffer_.get(), static_cast<size_t>(at_ - buffer_.get())};
  }
  void Clear() { at_ = buffer_.get(); }

 private:
  // What an instruction's opcode, attributes and Shardy sharding decide.
  struct AttributeText {
    struct Key {
      bool operator==(const Key&) const = default;
      const Attributes* attributes;
      uintptr_t opcode;
      const ShardingSpec* shardy;
    } key;
    absl::string_view opening;  // " add(", or " constant(" and a few values.
    absl::string_view closing;  // ")" and the opcode's own attributes.
    absl::string_view common;
    absl::string_view backend_config;
    bool lacks_values = false;  // Of a large constant.
  };

  void Grow(size_t needed);
  void PutInt(int64_t value);
  const AttributeText& TextOf(Instr instr);
  const AttributeText& NewText(Instr instr, const AttributeText::Key& key);
  void WriteOperands(Instr instr);
  void WriteReferences(Instr instr);
  void WriteCallees(Instr instr, int count);
  void WriteControlEdges(Instr instr);
  void WriteMetadata(const Metadata& metadata);

  const PrintPlan& plan_;
  const bool with_metadata_;
  std::unique_ptr<char[]> buffer_;
  char* at_ = nullptr;
  char* end_ = nullptr;
  std::pmr::monotonic_buffer_resource texts_{std::pmr::new_delete_resource()};
  TextMap<const AttributeText*> known_;  // By the bytes of their keys.
  std::string scratch_;
};

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_INSTRUCTION_PRINTER_H_
