// The module's header, and the signatures of its functions.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/layout.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_attributes.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/carriage.h"
#include "hoist/parser/stablehlo.h"
#include "hoist/parser/stablehlo/body_writer.h"
#include "hoist/parser/stablehlo/field_writer.h"
#include "hoist/parser/stablehlo/partition_count.h"
#include "hoist/parser/stablehlo/tokens.h"
#include "hoist/parser/stablehlo/words.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace stablehlo {
namespace {

// An argument or a result.
struct Port {
  Shape shape;
  int64_t first_leaf = 0;  // Within its parameter, or the root.
  NamedAttributes attributes;
};

std::vector<Port> PortsOf(absl::Span<const Shape> shapes) {
  std::vector<Port> ports;
  int64_t leaf = 0;
  for (const Shape shape : shapes)
    ports.push_back({shape, std::exchange(leaf, leaf + shape.leaf_count())});
  return ports;
}

// The number of the one that is just this array of `whole`, or -1.
int64_t PortAt(const std::vector<Port>& ports, Shape whole,
               const ShapeIndex& index) {
  const int64_t leaf = whole.FirstLeafAt(index);
  const auto found =
      std::ranges::upper_bound(ports, leaf, {}, &Port::first_leaf);
  const bool is_one = found != ports.begin() && !found[-1].shape.is_tuple() &&
                      !whole.At(index).is_tuple();
  return is_one ? found - ports.begin() - 1 : -1;
}

// What StableHLO said itself comes first, and so counts.
void AddOuterLayouts(Shape outer, std::vector<Port>& ports) {
  const std::vector<Shape> leaves = outer.Leaves();
  for (Port& port : ports) {
    if (!port.shape.is_array()) continue;
    const Shape leaf = leaves[port.first_leaf];
    Layout layout = leaf.layout();
    if (std::exchange(layout.memory_space, kDefaultMemorySpace) ==
        kHostMemorySpace)
      port.attributes.emplace_back("mhlo.memory_kind", "\"pinned_host\"");
    if (layout != Layout::Default(leaf.rank()))
      port.attributes.emplace_back("mhlo.layout_mode",
                                   Quoted(layout.ToString()));
  }
}

class ModuleWriter {
 public:
  ModuleWriter(const Module& module, const PrintOptions& options)
      : module_(module),
        config_(module.config()),
        out_(module, options.metadata),
        symbols_(module),
        body_(module, out_, symbols_) {}

  absl::StatusOr<std::string> Write() && {
    WriteHeader();
    out_.Indent(1);
    for (const Mesh* mesh : config_.meshes) {
      const std::string text = ShardyMeshesText({mesh});
      const size_t open = text.find('<');
      out_.NewLine();
      out_.Put("sdy.mesh @");
      AppendKey(mesh->name, out_.text());
      absl::StrAppend(&out_.text(), " = ",
                      text.substr(open, text.size() - open - 1));
    }
    while (const Computation function =
               out_.ok() ? symbols_.Next() : Computation())
      WriteFunction(function);
    out_.Put("\n}\n");
    return std::move(out_).Finish();
  }

 private:
  void WriteHeader() {
    NamedAttributes attributes = config_.named_attributes;
    attributes.emplace_back("mhlo.num_partitions",
                            absl::StrCat(PartitionsOf(module_), " : i32"));
    attributes.emplace_back("mhlo.num_replicas",
                            absl::StrCat(config_.replica_count, " : i32"));
    FrontendAttributes frontend = WrittenFrontendAttributes(module_);
    std::erase_if(frontend, [&](const auto& each) {
      return each.first == kMeshesKey && !config_.meshes.empty();
    });
    if (!frontend.empty())
      attributes.emplace_back("mhlo.frontend_attributes",
                              FrontendText(frontend));
    for (const auto& [name, value] : config_.other_attributes)
      attributes.emplace_back(absl::StrCat(kHeaderPrefix, name), Quoted(value));
    out_.Put("module @");
    AppendKey(module_.name().empty() ? "module" : module_.name(), out_.text());
    out_.PutDictionary(std::move(attributes), " attributes {");
    out_.Put(" {");
  }

  std::vector<Port> ArgumentsOf(Instr parameter) {
    std::vector<Port> ports = PortsOf(
        ArgumentShapes(parameter.parent(), parameter.parameter_number()));
    const absl::Span<const int64_t> replicated =
        parameter.attributes().ints(Attr::kParameterReplication);
    for (Port& port : ports) {
      AddAnnotations(out_, parameter, port.attributes);
      AddSharding(port.shape.is_tuple()
                      ? parameter.sharding()
                      : parameter.sharding().leaf(port.first_leaf),
                  /*is_of_op=*/false, port.attributes);
      if (port.first_leaf < replicated.size() &&
          replicated[port.first_leaf] != 0)
        port.attributes.emplace_back("mhlo.is_same_data_across_replicas",
                                     "true");
    }
    return ports;
  }

  std::vector<Port> ResultsOf(Computation function,
                              std::vector<Instr>& markers) {
    const Instr root = function.root();
    std::vector<Port> ports = PortsOf(ResultShapes(function));
    for (size_t i = 0; i < ports.size(); ++i) {
      Port& port = ports[i];
      if (i < function.attributes().results.size())
        port.attributes = function.attributes().results[i];
      if (port.shape.is_tuple()) continue;
      Sharding sharding = root.sharding().leaf(port.first_leaf);
      // One of GSPMD's here would make XLA take the whole module for GSPMD's.
      if (!config_.meshes.empty())
        sharding = root.is(Opcode::kTuple) ? sharding.in_shardy() : Sharding();
      if (const Instr source = SourceOfLeaf(root, port.first_leaf);
          OperationName(source) == kResultTarget) {
        markers.push_back(source);
        sharding = source.sharding().in_shardy();
      }
      AddSharding(sharding, /*is_of_op=*/false, port.attributes);
    }
    return ports;
  }

  void AddContract(std::vector<std::vector<Port>>& arguments,
                   std::vector<Port>& results) {
    const Computation entry = module_.entry();
    const auto add = [&](int64_t parameter, const ShapeIndex& index,
                         absl::string_view name, std::string value) {
      const int64_t port = PortAt(arguments[parameter],
                                  entry.parameter(parameter).shape(), index);
      if (port < 0)
        return out_.Refuse(entry.parameter(parameter),
                           "that a tuple, or a part of one, is donated");
      arguments[parameter][port].attributes.emplace_back(name,
                                                         std::move(value));
    };
    for (const InputOutputAlias& alias : config_.aliases) {
      const int64_t result =
          PortAt(results, entry.root().shape(), alias.output);
      if (result < 0 || alias.must_alias)
        out_.Refuse(entry.parameter(alias.parameter),
                    alias.must_alias
                        ? "must-alias"
                        : "that a tuple, or a part of one, is an alias");
      add(alias.parameter, alias.parameter_index, "tf.aliasing_output",
          absl::StrCat(result, " : i32"));
    }
    for (const BufferDonor& donor : config_.donors)
      add(donor.parameter, donor.parameter_index, "jax.buffer_donor", "true");
    if (!config_.entry_result_shape) return;
    for (size_t i = 0; i < arguments.size(); ++i)
      AddOuterLayouts(config_.entry_parameter_shapes[i], arguments[i]);
    AddOuterLayouts(config_.entry_result_shape, results);
  }

  void WriteFunction(Computation function) {
    std::vector<std::vector<Port>> ports;
    for (const Instr parameter : function.parameters())
      ports.push_back(ArgumentsOf(parameter));
    std::vector<Instr> markers;
    std::vector<Port> results = ResultsOf(function, markers);
    if (function.is_entry()) AddContract(ports, results);

    const NamedAttributes& own = function.attributes().own;
    const bool is_public =
        function.is_entry() || absl::c_any_of(own, [](const auto& each) {
          return each.first == kPublicAttribute;
        });
    out_.StartFunction();
    out_.NewLine();
    absl::StrAppend(&out_.text(),
                    is_public ? "func.func public " : "func.func private ",
                    symbols_.Of(function), "(");
    std::vector<Value> arguments;
    for (int i = 0; i < ports.size(); ++i) {
      out_.SetSubject(function.parameter(i));
      for (Port& port : ports[i]) {
        if (!arguments.empty()) out_.Put(", ");
        out_.Put(arguments.emplace_back(
            Value{.shape = port.shape,
                  .number = static_cast<int32_t>(arguments.size()),
                  .is_argument = true}));
        out_.Put(": ");
        out_.Put(port.shape);
        out_.PutDictionary(std::move(port.attributes));
        out_.PutLocation(function.parameter(i));
      }
    }
    out_.SetSubject(function.root());
    out_.Put(") -> (");
    for (Port& port : results) {
      if (&port != results.data()) out_.Put(", ");
      out_.Put(port.shape);
      out_.PutDictionary(std::move(port.attributes));
    }
    out_.Put(")");
    out_.PutDictionary(own, " attributes {");
    out_.Put(" {");
    out_.Indent(1);
    body_.WriteFunction(function, arguments, markers);
    out_.Indent(-1);
    out_.NewLine();
    out_.Put("}");
  }

  const Module& module_;
  const ModuleConfig& config_;
  Output out_;
  Symbols symbols_;
  BodyWriter body_;
};

}  // namespace
}  // namespace stablehlo

absl::StatusOr<std::string> PrintStablehlo(const Module& module,
                                           const PrintOptions& options) {
  HOIST_RETURN_IF_ERROR(CheckCarriage(module, Carrier::kStablehlo));
  HOIST_RETURN_IF_ERROR(Verify(module));
  return stablehlo::ModuleWriter(module, options).Write();
}

}  // namespace hoist
