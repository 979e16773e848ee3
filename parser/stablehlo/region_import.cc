// The ops that have regions or name functions, and Shardy's.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/parser/stablehlo/annotation_reader.h"
#include "hoist/parser/stablehlo/op_import.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

Instr ElementOf(Editor& editor, const Region& region, size_t index,
                Shape shape) {
  return editor.Add(region.body, {.opcode = Opcode::kGetTupleElement,
                                  .shape = shape,
                                  .operands = {region.bundle},
                                  .number = static_cast<int>(index)});
}

// XLA makes no tuple of a single value.
void Seal(Editor& editor, const Region& region, Shape shape, size_t count) {
  editor.SetShape(region.bundle, shape);
  editor.SetRoot(Pack(editor, region.body, region.results));
  if (count != 1) return;
  for (const Instr element : region.bundle.users()) {
    editor.SetMetadata(region.bundle, element.metadata());
    editor.ReplaceAllUses(element, region.bundle);
    editor.Remove(element);
  }
}

// Of a value about which the op's own sharding says nothing.
Sharding OpenBeside(Sharding sibling, Shape shape) {
  if (!sibling.in_shardy()) return Sharding::Unknown();
  MeshSharding open = {.mesh = sibling.on_mesh()->mesh};
  if (!open.mesh->is_one_device())
    open.dimensions.assign(shape.rank(), {.is_closed = false});
  return Sharding::ForShardy(open);
}

// Each `@name` outside strings.
std::vector<absl::string_view> SymbolsIn(absl::string_view text) {
  std::vector<absl::string_view> symbols;
  for (Cursor in(text); !in.AtEnd();) {
    if (in.Current() == '@') {
      symbols.push_back(ReadItemText(in));
    } else if (in.Current() == '"') {
      in.RawString();
    } else {
      in.MoveTo(in.at() + 1);
    }
  }
  return symbols;
}

}  // namespace

void OpImport::CallLater(Instr caller,
                         absl::Span<const absl::string_view> symbols) {
  for (int i = 0; i < symbols.size(); ++i)
    context_.calls.push_back(
        {caller, i, context_.StringOf(symbols[i]), symbols[i].data()});
}

void OpImport::Applied() {
  using enum Opcode;
  const Opcode opcode = op_.row->opcode;
  std::vector<Instr>& operands = op_.operands;
  std::vector<Computation> callees;
  if (!Require(op_.regions.size() <= 2 && !operands.empty(),
               "operands, and a region for each function that it applies"))
    return;
  for (const Region& region : op_.regions) {
    if (!region.body.root())
      context_.editor.SetRoot(
          Pack(context_.editor, region.body, region.results));
    callees.push_back(region.body);
  }
  if (opcode == kSort) {
    const int64_t dimension = attributes_.integer(Attr::kDimensions, -1);
    attributes_.SetInteger(
        Attr::kDimensions,
        dimension + (dimension < 0 ? operands[0].shape().rank() : 0));
  } else if (opcode == kScan) {
    const auto segments = op_.attributes.Take("operandSegmentSizes");
    op_.attributes.Take("resultSegmentSizes");
    op_.attributes.Take("scan_dim_size");
    const std::vector<int64_t> counts =
        segments ? context_.IntsOf(*segments) : std::vector<int64_t>();
    attributes_.SetInteger(Attr::kNumCarries,
                           counts.empty() ? op_.carry_count : counts.back());
  } else if (opcode == kReduce || opcode == kReduceWindow ||
             HasTrait(opcode, kCollective)) {
    // The region may work in a wider type than its operands have.
    const size_t width =
        HasTrait(opcode, kCollective) ? 1 : callees[0].parameter_count() / 2;
    for (size_t i = 0; width > 0 && width <= callees[0].parameter_count() &&
                       i < operands.size();
         ++i) {
      const Shape wide =
          callees[0].parameter(static_cast<int64_t>(i % width)).shape();
      const Shape shape = operands[i].shape();
      if (shape.is_array() && wide.is_array() &&
          BitWidth(wide.type()) > BitWidth(shape.type()))
        operands[i] = Add(kConvert, shape.WithType(wide.type()), {operands[i]});
    }
  }
  Give(Main(opcode, ResultShape(), operands, callees));
}

void OpImport::While() {
  const size_t own = op_.operands.size();
  const auto fits = [&](const Region& region) {
    return region.arguments.size() == own;
  };
  if (!Require(op_.regions.size() == 2 && absl::c_all_of(op_.regions, fits) &&
                   op_.results.size() == own &&
                   op_.regions[1].results.size() == own,
               "a condition and a body that take a value for each operand, and "
               "as many results"))
    return;
  Editor& editor = context_.editor;
  Region& body = op_.regions[1];
  std::vector<Instr>& state = op_.operands;
  std::vector<Shape> shapes = op_.results;
  std::vector<Sharding> leaves;
  for (int64_t i = 0; sharding_ && own > 0 && i < ResultShape().leaf_count();
       ++i)
    leaves.push_back(sharding_.leaf(i));
  for (size_t i = 0; i < body.captures.size(); ++i) {
    const Shape shape =
        shapes.emplace_back(state.emplace_back(body.captures[i]).shape());
    body.results.push_back(body.captured[i]
                               ? body.captured[i]
                               : ElementOf(editor, body, own + i, shape));
    for (const Shape leaf :
         leaves.empty() || !leaves[0] ? std::vector<Shape>() : shape.Leaves())
      leaves.push_back(OpenBeside(leaves[0], leaf));
  }
  if (state.size() > own)
    sharding_ = leaves.empty() ? Sharding() : Sharding::Tuple(leaves);
  for (const Region& region : op_.regions)
    Seal(editor, region, Pack(shapes), state.size());
  const Instr loop = Main(Opcode::kWhile, Pack(shapes),
                          {Pack(editor, parent_, state, op_.position)},
                          {body.body, op_.regions[0].body});
  for (int i = 0; i < own; ++i)
    results_.push_back(state.size() == 1 ? loop : Element(loop, i));
}

void OpImport::Conditional() {
  const auto fits = [](const Region& region) {
    return region.arguments.empty();
  };
  const ElementType selector =
      op_.row->form == Form::kIf ? ElementType::kPred : ElementType::kS32;
  if (!Require(op_.operands.size() == 1 &&
                   op_.operands[0].shape().type() == selector &&
                   op_.regions.size() <= kMaxCallees &&
                   absl::c_all_of(op_.regions, fits),
               "one selector, and branches without arguments"))
    return;
  std::vector<Computation> branches;
  for (const Region& region : op_.regions) {
    const Instr operand =
        Pack(context_.editor, parent_, region.captures, op_.position);
    Seal(context_.editor, region, operand.shape(), region.captures.size());
    op_.operands.push_back(operand);
    branches.push_back(region.body);
  }
  Give(Main(Opcode::kConditional, ResultShape(), op_.operands, branches));
}

void OpImport::Call() {
  WrittenList& written = op_.attributes;
  const auto take = [&](absl::string_view name) {
    const std::optional<absl::string_view> unnamed = written.Take("0");
    return unnamed ? unnamed : written.Take(name);
  };
  std::optional<absl::string_view> callee;
  if (op_.row->form == Form::kComposite) {
    const std::optional<absl::string_view> name = take("name");
    if (!Require(name.has_value(), "a name")) return;
    const std::optional<absl::string_view> version = written.Take("version");
    attributes_.SetFlag(Attr::kIsComposite)
        .SetFrontend("composite.name", context_.StringOf(*name))
        .SetFrontend(
            "composite.attributes",
            context_.Spell(written.Take("composite_attributes").value_or("{}")))
        .SetFrontend("composite.version",
                     absl::StrCat(version ? context_.IntOf(*version) : 0));
    callee = written.Take("decomposition");
  } else {
    callee = take("callee");
    if (written.Take("no_inline"))
      attributes_.SetFrontend("inlineable", "false");
  }
  if (!Require(callee.has_value(), "a function to call")) return;
  const Instr call =
      Main(Opcode::kCall, ResultShape(), op_.operands, {parent_});
  CallLater(call, {*callee});
  Give(call);
}

// The functions that it names become callees too, so that they stay.
void OpImport::Unknown() {
  context_.WarnUnknown(op_.at, absl::StrCat("op '", op_.name, "'"));
  Attributes::Entry entry = {
      .key = Attr::kUnknownMlir,
      .ints = {std::ssize(op_.operands), op_.results.size() == 1 ? 0 : 1},
      .text = context_.Spell(op_.properties)};
  std::vector<Computation> callees;
  for (const Region& region : op_.regions) {
    context_.editor.SetRoot(Pack(context_.editor, region.body, region.results));
    FunctionAttributes function = {
        .own = {{std::string(kOpNameAttribute), Quoted(region.terminator)}},
        .has_result_list = region.results.size() != 1};
    context_.editor.SetAttributes(region.body, std::move(function));
    entry.ints.push_back(std::ssize(region.arguments));
    op_.operands.insert(op_.operands.end(), region.captures.begin(),
                        region.captures.end());
    callees.push_back(region.body);
  }
  std::vector<absl::string_view> symbols = SymbolsIn(op_.properties);
  for (const Written& each : op_.attributes.all()) {
    for (const absl::string_view symbol : each.is_taken
                                              ? std::vector<absl::string_view>()
                                              : SymbolsIn(each.value))
      symbols.push_back(symbol);
  }
  if (!Require(callees.size() + symbols.size() <= kMaxCallees,
               "fewer regions and symbols"))
    return;
  attributes_.Set(std::move(entry)).SetText(Attr::kUnknownOpcode, op_.name);
  const Instr instr =
      Main(Opcode::kUnknown, ResultShape(), op_.operands, callees);
  for (const absl::string_view symbol : symbols) {
    if (!symbol.empty())
      context_.calls.push_back({instr, Context::Call::kIfDefined,
                                context_.StringOf(symbol), symbol.data()});
  }
  Give(instr);
}

void OpImport::Annotation() {
  const Form form = op_.row->form;
  WrittenList& written = op_.attributes;
  if (!Require(op_.operands.size() == 1 && op_.operands[0].shape().is_array() &&
                   (form == Form::kGroup
                        ? op_.results.empty()
                        : SameIgnoringLayout(ResultShape(),
                                             op_.operands[0].shape())),
               "one tensor, and a result of its type"))
    return;
  absl::string_view target = kConstraintTarget;
  if (form == Form::kGroup) {
    target = kGroupTarget;
    attributes_.SetFrontend(
        kGroupKey,
        absl::StrCat(
            context_.IntOf(written.Take("group_id").value_or(op_.name)),
            " : i64"));
  } else if (form == Form::kBarrier) {
    target = kBarrierTarget;
    const absl::string_view value =
        written.Take("allowed_direction").value_or(op_.name);
    const auto* named = std::ranges::find(kBarrierDirections, value);
    const int64_t direction = named == std::end(kBarrierDirections)
                                  ? context_.IntOf(value)
                                  : named - kBarrierDirections;
    if (!Require(direction >= 0 && direction < std::size(kBarrierDirections),
                 "a direction"))
      return;
    attributes_.SetFrontend(kDirectionKey, absl::StrCat(direction, " : i32"));
  } else {
    std::optional<absl::string_view> value = written.Take("0");
    if (!value) value = written.Take("sharding");
    const std::vector<Sharding> shardings =
        value ? ReadShardings(context_, *value) : std::vector<Sharding>();
    if (!Require(shardings.size() == 1, "a sharding")) return;
    sharding_ = shardings[0];
    if (form == Form::kReshard)
      attributes_.SetNamed(kOpNameAttribute, Quoted(op_.row->name));
  }
  // As XLA has it, so that its passes leave them where they are.
  const bool stays =
      target != kConstraintTarget || !sharding_.on_mesh()->unreduced.empty();
  attributes_.SetText(Attr::kCustomCallTarget, target)
      .SetFlag(Attr::kCustomCallHasSideEffect, stays);
  Give(Main(Opcode::kCustomCall, ResultShape(), op_.operands));
}

Instr OpImport::Marker(absl::string_view target, absl::string_view key,
                       absl::string_view shardings, absl::string_view axes,
                       absl::Span<const Instr> operands,
                       absl::Span<const Shape> shapes) {
  const std::vector<Sharding> list = ReadShardings(context_, shardings);
  if (!Require(list.size() == shapes.size() && operands.size() == shapes.size(),
               "a sharding and a value inside for each operand and result"))
    return {};
  const Attributes attributes = Attributes()
                                    .SetText(Attr::kCustomCallTarget, target)
                                    .SetFlag(Attr::kCustomCallHasSideEffect)
                                    .SetFrontend(key, ShardingsText(list))
                                    .SetFrontend(kManualAxesKey, axes);
  const Instr marker =
      context_.editor.Add(parent_, {.opcode = Opcode::kCustomCall,
                                    .shape = Pack(shapes),
                                    .operands = operands,
                                    .attributes = &attributes,
                                    .position = op_.position});
  return Require(ManualBoundaryOf(marker).has_value(),
                 "manual axes of the shardings' mesh")
             ? marker
             : Instr();
}

void OpImport::Manual() {
  if (!Require(op_.regions.size() == 1 &&
                   op_.regions[0].results.size() == op_.results.size() &&
                   op_.regions[0].arguments.size() == op_.operands.size(),
               "a region with a value for each operand and result"))
    return;
  const Region& region = op_.regions[0];
  const absl::string_view written_axes =
      op_.attributes.Take("manual_axes").value_or("{}");
  const std::string axes =
      absl::StartsWith(written_axes, "{")
          ? absl::StrCat("#sdy<manual_axes", written_axes, ">")
          : std::string(written_axes);
  const absl::string_view entering =
      op_.attributes.Take("in_shardings").value_or(op_.name);
  const absl::string_view leaving =
      op_.attributes.Take("out_shardings").value_or(op_.name);
  const auto unpack = [&](Instr value, size_t count) {
    std::vector<Instr> values(count, value);
    for (int i = 0; count > 1 && i < count; ++i) values[i] = Element(value, i);
    return values;
  };

  std::vector<Instr> inside;
  if (!op_.operands.empty()) {
    std::vector<Shape> shapes;
    for (const Instr argument : region.arguments)
      shapes.push_back(argument.shape());
    const Instr marker = Marker(kEnterTarget, kInShardingsKey, entering, axes,
                                op_.operands, shapes);
    if (!marker) return;
    inside = unpack(marker, shapes.size());
  }
  context_.editor.SetRoot(Pack(context_.editor, region.body, region.results));
  attributes_.SetFrontend("inlineable", "false");
  sharding_ = {};
  const Instr call =
      Main(Opcode::kCall, region.body.root().shape(), inside, {region.body});
  if (op_.results.empty()) return;
  if (const Instr marker =
          Marker(kLeaveTarget, kOutShardingsKey, leaving, axes,
                 unpack(call, op_.results.size()), op_.results))
    Give(marker);
}

// A call, with the shardings on its parameters and results.
void OpImport::NamedComputation() {
  if (!Require(op_.regions.size() == 1, "one region")) return;
  const Region& region = op_.regions[0];
  context_.editor.SetRoot(Pack(context_.editor, region.body, region.results));
  context_.editor.SetAttributes(
      region.body, {.symbol = context_.StringOf(
                        op_.attributes.Take("name").value_or(op_.name)),
                    .has_result_list = region.results.size() != 1});
  if (const auto value = op_.attributes.Take("in_shardings")) {
    const std::vector<Sharding> list = ReadShardings(context_, *value);
    if (!Require(list.size() == region.arguments.size(),
                 "a sharding for each operand"))
      return;
    for (size_t i = 0; i < list.size(); ++i)
      context_.editor.SetSharding(region.arguments[i], list[i]);
  }
  if (const auto value = op_.attributes.Take("out_shardings")) {
    op_.attributes.Add("sdy.sharding", *value);
    sharding_ = TakeSharding(context_, op_.attributes, ResultShape());
  }
  Give(Main(Opcode::kCall, ResultShape(), op_.operands, {region.body}));
}

}  // namespace hoist::stablehlo
