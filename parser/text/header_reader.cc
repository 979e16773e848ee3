#include "hoist/parser/text/header_reader.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module_config.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/metadata_reader.h"
#include "hoist/parser/text/read_context.h"
#include "hoist/support/diagnostic.h"

namespace hoist::text {
namespace {

constexpr absl::string_view kModuleAttributes[] = {
    "alias_passthrough_params",
    "allow_spmd_sharding_propagation_to_output",
    "allow_spmd_sharding_propagation_to_parameters",
    "buffer_donor",
    "entry_computation_layout",
    "frontend_attributes",
    "input_output_alias",
    "is_scheduled",
    "num_partitions",
    "origin_recovery_table",
    "replica_count"};

// "(0, {1}", without the closing parenthesis.
void ReadParameterPlace(Cursor& in, int64_t& parameter, ShapeIndex& index) {
  in.Expect('(');
  parameter = in.IntIn(0, kMaxParameters, "a parameter number");
  in.Expect(',');
  index = in.Ints();
}

InputOutputAlias ReadAlias(Cursor& in) {
  InputOutputAlias alias;
  alias.output = in.Ints();
  in.Expect(':');
  ReadParameterPlace(in, alias.parameter, alias.parameter_index);
  if (in.Eat(',')) {
    alias.must_alias = in.EatWord("must-alias");
    if (!alias.must_alias && !in.EatWord("may-alias")) {
      in.FailExpecting("may-alias or must-alias");
    }
  }
  in.Expect(')');
  return alias;
}

void ReadEntryLayout(ReadContext& context, ModuleConfig& config) {
  Cursor& in = context.in;
  in.Expect('{');
  in.List('(', ')', [&] {
    config.entry_parameter_shapes.push_back(context.shapes.Read());
  });
  in.Expect("->");
  config.entry_result_shape = context.shapes.Read();
  in.Expect('}');
}

std::string ReadFlags(Cursor& in) {
  std::vector<absl::string_view> flags;
  const auto read_one = [&] { flags.push_back(in.Bool() ? "true" : "false"); };
  if (in.Peek() == '{') {
    in.List('{', '}', read_one);
  } else {
    read_one();
  }
  return absl::StrCat("{", absl::StrJoin(flags, ","), "}");
}

void ReadModuleAttribute(ReadContext& context, absl::string_view name,
                         ModuleConfig& config) {
  Cursor& in = context.in;
  if (name == "is_scheduled") {
    config.is_scheduled = in.Bool();
  } else if (name == "replica_count") {
    config.replica_count = in.IntIn(1, kMaxDevices, name);
  } else if (name == "num_partitions") {
    config.num_partitions = in.IntIn(1, kMaxDevices, name);
  } else if (name == "input_output_alias") {
    in.List('{', '}', [&] { config.aliases.push_back(ReadAlias(in)); });
  } else if (name == "buffer_donor") {
    in.List('{', '}', [&] {
      BufferDonor& donor = config.donors.emplace_back();
      ReadParameterPlace(in, donor.parameter, donor.parameter_index);
      in.Expect(')');
    });
  } else if (name == "entry_computation_layout") {
    ReadEntryLayout(context, config);
  } else if (name == "frontend_attributes") {
    config.frontend_attributes =
        Attributes().SetFrontend(ReadFrontendAttributes(in)).frontend();
  } else if (name == "allow_spmd_sharding_propagation_to_output" ||
             name == "allow_spmd_sharding_propagation_to_parameters") {
    config.other_attributes.emplace_back(name, ReadFlags(in));
  } else {
    config.other_attributes.emplace_back(name, in.RawValue());
    const std::string what = absl::StrCat("module attribute '", name, "'");
    if (std::ranges::count(kModuleAttributes, name) == 0 &&
        context.WantsWarning(what)) {
      context.WarnUnknown(name.data(), what,
                          DidYouMean(name, kModuleAttributes));
    }
  }
}

// Old dumps have names such as "jit_<lambda>" and "pmap(step)".
absl::string_view ReadModuleName(Cursor& in) {
  in.Eat('%');
  const char* start = in.at();
  const char* p = start;
  while (p < in.end() && *p > ' ' && *p != ',' && *p != '/' && *p != '{') ++p;
  if (p == start) in.FailExpecting("the module's name");
  in.MoveTo(p);
  return absl::StripSuffix(Cursor::Between(start, p), ":");
}

// Rows are numbered from 1, in order.
template <typename Row, typename ReadRow>
void ReadTable(Cursor& in, absl::string_view title, std::vector<Row>& rows,
               ReadRow read_row) {
  const char* start = in.Next();
  if (!in.EatWord(title)) return;
  if (in.Peek() == '{' || in.Peek() == '(') return in.MoveTo(start);
  while (IsDigit(in.Peek())) {
    const auto id = static_cast<int64_t>(rows.size()) + 1;
    in.IntIn(id, id, "this row's number");
    read_row(rows.emplace_back());
  }
}

void ReadRowFields(
    Cursor& in,
    std::initializer_list<std::pair<absl::string_view, int32_t*>> fields) {
  in.Expect('{');
  while (in.ok() && !in.Eat('}')) {
    const auto* field = std::ranges::find_if(
        fields, [&](const auto& named) { return in.EatKey(named.first); });
    if (field == fields.end()) return in.FailExpecting("a field of this table");
    *field->second =
        static_cast<int32_t>(in.IntIn(-1, INT32_MAX - 1, field->first));
  }
}

}  // namespace

void ReadModuleLine(ReadContext& context, ModuleConfig& config) {
  Cursor& in = context.in;
  config.name = std::string(ReadModuleName(in));
  std::set<absl::string_view> seen;
  while (in.Eat(',')) {
    const absl::string_view name = in.Name();
    in.Expect('=');
    if (!in.ok()) return;
    if (!seen.insert(name).second) {
      in.FailAt(name.data(), absl::StrCat(name, " is given twice"));
    }
    ReadModuleAttribute(context, name, config);
  }
}

void ReadStackFrames(Cursor& in, StackFrames& tables) {
  const auto read_name = [&](std::string& name) { name = in.String(); };
  ReadTable(in, "FileNames", tables.files, read_name);
  ReadTable(in, "FunctionNames", tables.functions, read_name);
  ReadTable(in, "FileLocations", tables.locations,
            [&](StackFrames::Location& row) {
              ReadRowFields(in, {{"file_name_id", &row.file},
                                 {"function_name_id", &row.function},
                                 {"line", &row.line},
                                 {"end_line", &row.end_line},
                                 {"column", &row.column},
                                 {"end_column", &row.end_column}});
            });
  ReadTable(in, "StackFrames", tables.frames, [&](StackFrames::Frame& row) {
    ReadRowFields(in, {{"file_location_id", &row.location},
                       {"parent_frame_id", &row.parent}});
  });
  // Today's XLA writes each parent's id plus one, and so never 0.
  tables.parents_written_plainly =
      std::ranges::count(tables.frames, 0, &StackFrames::Frame::parent) != 0;
  for (StackFrames::Frame& row : tables.frames) {
    row.parent =
        std::max(row.parent - (tables.parents_written_plainly ? 0 : 1), 0);
  }
}

}  // namespace hoist::text
