// Internal: reads what follows an instruction's operands.
//
// It first only finds where each value ends, and joins the spellings into a
// key. Values are read for real only if the module has not had that key yet.

#ifndef HOIST_PARSER_TEXT_ATTRIBUTE_READER_H_
#define HOIST_PARSER_TEXT_ATTRIBUTE_READER_H_

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/opcode_reader.h"
#include "hoist/parser/text/read_context.h"

namespace hoist::text {

// In Attr::kUnknownText, stands for the name of the instruction's next callee
// beyond those of its known attributes.
inline constexpr char kCalleeMark = '\0';

class AttributeReader {
 public:
  explicit AttributeReader(ReadContext& context)
      : context_(context), in_(context.in) {}

  void Begin(const OperationHead& head);
  // Between a constant's parentheses.
  void ReadConstant();
  // `read_inline` reads a computation that is written in place of its name.
  void ReadList(absl::FunctionRef<Computation()> read_inline);

  // The results, which are good while the cursor is ok.
  const Attributes* attributes = nullptr;
  const Metadata* metadata = nullptr;
  Sharding sharding;
  int tuple_index = 0;
  std::vector<Computation> callees;
  std::vector<absl::string_view> control_predecessors;

 private:
  // What any instruction may have that attributes.def does not list.
  enum Common : uint8_t {
    kMetadata = kAttrCount,
    kSharding,
    kFrontend,
    kControl,
    kOrigin,
    kStatistics,
    kUnknown,
  };
  struct Pending {
    int key;  // An Attr, or kFrontend.
    absl::string_view name;
    absl::string_view value;
  };

  int KeyNamed(absl::string_view name) const;
  void ReadOne(absl::FunctionRef<Computation()> read_inline);
  void ReadMetadata();
  void ReadShardingValue();
  Computation ReadCallee(absl::FunctionRef<Computation()> read_inline);
  void Defer(int key, absl::string_view name);
  void KeepUnknown(absl::string_view name);
  void CheckRequired();
  void OrderCallees();
  void ReadConstantInto(Attributes& out);
  void ReadPendingInto(const Pending& pending, Attributes& out);
  const Attributes* Resolve();
  std::vector<absl::string_view> AllowedNames() const;

  ReadContext& context_;
  Cursor& in_;
  OperationHead head_;
  std::bitset<kUnknown> seen_;
  std::string key_;
  std::vector<Pending> pending_;
  std::vector<std::pair<Attr, Computation>> named_callees_;
  const char* constant_start_ = nullptr;  // Of values that are in the key.
  std::optional<Attributes> long_constant_;
  std::string unknown_text_;
  absl::string_view first_unknown_;
  std::string origin_;
  std::string statistics_;
  std::string scratch_;
};

}  // namespace hoist::text

#endif  // HOIST_PARSER_TEXT_ATTRIBUTE_READER_H_
