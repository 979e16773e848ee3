#include "hoist/parser/stablehlo/signature_reader.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/parser/stablehlo/annotation_reader.h"
#include "hoist/parser/stablehlo/op_import.h"
#include "hoist/parser/stablehlo/words.h"
#include "hoist/parser/text_parser.h"

namespace hoist::stablehlo {
namespace {

// The shape that the module's caller sees. The attributes stay among the rest,
// since a layout cannot tell one kind of host memory from another.
Shape OuterShape(Context& context, WrittenList& written, Shape shape) {
  for (const Written& each : written.all()) {
    if (!shape.is_array()) break;
    if (each.name == "mhlo.layout_mode" &&
        absl::StartsWith(each.value, "\"{")) {
      const absl::StatusOr<Shape> laid_out = ParseShape(absl::StrCat(
          shape.WithoutLayout().text(), context.StringOf(each.value)));
      if (!laid_out.ok())
        context.in.FailAt(
            each.value.data(),
            "expected a layout for this tensor, such as \"{1,0}\"");
      shape = laid_out.value_or(shape);
    } else if (each.name == "mhlo.memory_kind" &&
               absl::EndsWith(each.value, "_host\"")) {
      Layout layout = shape.layout();
      layout.memory_space = kHostMemorySpace;
      shape = shape.WithLayout(layout);
    }
  }
  return shape;
}

void ApplyDonation(Context& context, const Function& function,
                   WrittenList& written, int64_t number) {
  ModuleConfig& config = context.editor.module().mutable_config();
  const std::optional<absl::string_view> donor =
      written.Take("jax.buffer_donor");
  if (const auto value = written.Take("tf.aliasing_output")) {
    const int64_t output = context.IntOf(*value);
    if (output < 0 || output >= function.result_shapes.size())
      context.in.FailAt(value->data(), "there is no such result");
    config.aliases.push_back(
        {function.result_shapes.size() == 1 ? ShapeIndex() : ShapeIndex{output},
         number});
  } else if (donor && context.BoolOf(*donor)) {
    config.donors.push_back({number});
  }
}

void ApplyArgument(Context& context, Instr parameter, WrittenList& written) {
  Attributes attributes;
  context.editor.SetSharding(parameter,
                             TakeSharding(context, written, parameter.shape()));
  attributes.SetFrontend(TakeFrontendAttributes(context, written));
  if (const auto value = written.Take("mhlo.is_same_data_across_replicas");
      value && context.BoolOf(*value))
    attributes.SetInts(Attr::kParameterReplication,
                       std::vector<int64_t>(parameter.shape().leaf_count(), 1));
  if (const auto value = written.Take("mhlo.parameter_replication"))
    attributes.SetInts(Attr::kParameterReplication, context.IntsOf(*value));
  for (const auto& [name, value] : TakeTheRest(context, written))
    attributes.SetNamed(name, value);
  if (!attributes.empty()) context.editor.SetAttributes(parameter, attributes);
}

// Whether HLO's header can hold it.
bool IsHeaderOption(absl::string_view name, absl::string_view value) {
  const absl::StatusOr<Module> module = ParseModule(absl::StrCat(
      "HloModule m, ", name, "=", value, "\nENTRY e {\n t = () tuple()\n}"));
  return module.ok() &&
         module->config().other_attributes ==
             NamedAttributes{{std::string(name), std::string(value)}};
}

// Shardy's shardings go on markers, and GSPMD's on the root.
void ApplyResults(Context& context, Function& function,
                  FunctionAttributes& attributes) {
  Editor& editor = context.editor;
  const Computation body = function.region.body;
  std::vector<Instr>& results = function.region.results;
  std::vector<Sharding> shardings(results.size());
  const Attributes* marker =
      editor.Intern(Attributes()
                        .SetText(Attr::kCustomCallTarget, kResultTarget)
                        .SetFlag(Attr::kCustomCallHasSideEffect));
  for (size_t i = 0; i < function.results.size(); ++i) {
    shardings[i] =
        TakeSharding(context, function.results[i], results[i].shape());
    attributes.results.push_back(TakeTheRest(context, function.results[i]));
    if (!shardings[i].in_shardy()) continue;
    results[i] = editor.Add(body, {.opcode = Opcode::kCustomCall,
                                   .shape = results[i].shape(),
                                   .operands = {results[i]},
                                   .attributes = marker,
                                   .sharding = std::exchange(shardings[i], {}),
                                   .name = "result",
                                   .position = results[i].position()});
  }
  if (absl::c_all_of(attributes.results,
                     [](const NamedAttributes& each) { return each.empty(); }))
    attributes.results.clear();

  Instr root = Pack(editor, body, results);
  if (results.size() != 1) {
    editor.SetSharding(root, ShardingOfTuple(root.shape(), shardings));
  } else if (shardings[0]) {
    // The value may have a sharding of its own, and other users.
    const Instr tuple = editor.Add(body, {.opcode = Opcode::kTuple,
                                          .shape = Shape::Tuple({root.shape()}),
                                          .operands = {root}});
    root = editor.Add(body, {.opcode = Opcode::kGetTupleElement,
                             .shape = root.shape(),
                             .operands = {tuple},
                             .sharding = shardings[0]});
  }
  editor.SetRoot(root);
}

}  // namespace

void ApplySignature(Context& context, Function& function, bool is_entry) {
  const Region& region = function.region;
  const auto same = [](Instr value, Shape shape) {
    return SameIgnoringLayout(value.shape(), shape);
  };
  if (!std::ranges::equal(region.results, function.result_shapes, same) ||
      (!function.results.empty() &&
       function.results.size() != region.results.size()) ||
      (!function.arguments.empty() &&
       function.arguments.size() != region.arguments.size())) {
    return context.in.FailAt(
        function.at,
        absl::StrCat("@", function.symbol,
                     " does not take and return what its signature says"));
  }
  function.arguments.resize(region.arguments.size());
  ModuleConfig& config = context.editor.module().mutable_config();
  for (size_t i = 0; i < region.arguments.size(); ++i) {
    if (is_entry) {
      ApplyDonation(context, function, function.arguments[i],
                    static_cast<int64_t>(i));
      config.entry_parameter_shapes.push_back(OuterShape(
          context, function.arguments[i], region.arguments[i].shape()));
    }
    ApplyArgument(context, region.arguments[i], function.arguments[i]);
  }
  if (is_entry) {
    for (size_t i = 0; i < function.results.size(); ++i)
      function.result_shapes[i] =
          OuterShape(context, function.results[i], function.result_shapes[i]);
    config.entry_result_shape = Pack(function.result_shapes);
    std::ranges::sort(config.aliases, {}, &InputOutputAlias::output);
  }

  FunctionAttributes attributes = {
      .symbol = function.symbol, .has_result_list = region.results.size() != 1};
  ApplyResults(context, function, attributes);
  attributes.own = TakeTheRest(context, function.attributes);
  if (function.is_public && !is_entry)
    attributes.own.emplace_back(kPublicAttribute, "");
  absl::c_sort(attributes.own);
  context.editor.SetAttributes(region.body, std::move(attributes));
}

void ApplyModuleAttributes(Context& context, WrittenList& written) {
  ModuleConfig& config = context.editor.module().mutable_config();
  if (const auto value = written.Take("mhlo.num_partitions"))
    config.num_partitions = context.IntOf(*value);
  if (const auto value = written.Take("mhlo.num_replicas"))
    config.replica_count = context.IntOf(*value);
  config.frontend_attributes =
      Attributes()
          .SetFrontend(TakeFrontendAttributes(context, written))
          .frontend();
  for (auto& [name, value] : TakeTheRest(context, written)) {
    if (const std::optional<std::string> text = Unquoted(value);
        text && absl::StartsWith(name, kHeaderPrefix) &&
        IsHeaderOption(name.substr(kHeaderPrefix.size()), *text)) {
      config.other_attributes.emplace_back(name.substr(kHeaderPrefix.size()),
                                           *text);
    } else {
      config.named_attributes.emplace_back(std::move(name), std::move(value));
    }
  }
}

}  // namespace hoist::stablehlo
