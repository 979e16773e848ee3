// The ops that StableHLO says otherwise than HLO does.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/types/span.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/replica_groups.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/parser/stablehlo/body_writer.h"
#include "hoist/parser/stablehlo/field_writer.h"
#include "hoist/parser/stablehlo/tokens.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

std::string LayoutsText(absl::Span<const Shape> shapes) {
  return absl::StrCat("[",
                      absl::StrJoin(shapes, ", ",
                                    [](std::string* out, Shape shape) {
                                      *out += LayoutText(shape);
                                    }),
                      "]");
}

// XLA makes a tuple of any number of results but one.
std::vector<Shape> ResultsOf(Shape shape) {
  if (!shape.is_tuple() || shape.tuple_size() == 1 || shape.depth() > 1)
    return {shape};
  return shape.Leaves();
}

// "3 : i64" is 3.
int64_t NumberIn(const Attributes& attributes, absl::string_view key) {
  return Cursor(attributes.frontend(key).value_or("")).Int();
}

int64_t GroupSizeOf(Instr collective) {
  const ModuleConfig& config = collective.module().config();
  const int64_t listed = ReplicaGroupsOf(collective.attributes()).GroupSize();
  return listed > 0                                      ? listed
         : collective.attributes().has(Attr::kChannelId) ? config.num_partitions
                                                         : config.replica_count;
}

}  // namespace

bool BodyWriter::WriteAnnotation(Instr instr) {
  const absl::string_view target = OperationName(instr);
  const Attributes& attributes = instr.attributes();
  // The region's call writes these.
  if ((target == kEnterTarget || target == kLeaveTarget) &&
      !module_.config().meshes.empty()) {
    std::vector<Value> leaves = OperandsOf(instr);
    for (int i = 0; target == kLeaveTarget && i < leaves.size(); ++i) {
      const auto found = crossings_.find(std::pair(instr, i));
      if (found == crossings_.end())
        out_.Refuse(instr, "a marker without its manual region");
      if (out_.ok()) leaves[i] = found->second;
    }
    Bind(instr, leaves);
    return true;
  }
  if (instr.operand_count() != 1 || !instr.operand(0).shape().is_array()) {
    if (target == kResultTarget) Bind(instr, OperandsOf(instr));
    return target == kResultTarget;
  }
  const Value operand = OperandsOf(instr)[0];
  const bool is_alike = SameIgnoringLayout(instr.shape(), operand.shape);
  if (target == kResultTarget &&
      (is_result_marker_[instr] != 0 || !instr.sharding().in_shardy())) {
    Bind(instr, {operand});
  } else if ((target == kResultTarget || target == kConstraintTarget) &&
             instr.sharding().in_shardy() && is_alike) {
    Bind(instr, {WriteConstraint(instr, operand, instr.sharding(),
                                 /*is_helper=*/false)});
  } else if (target == kGroupTarget) {
    Bind(instr,
         WriteGeneric(
             instr, {"sdy.sharding_group",
                     {operand},
                     {},
                     {{"group_id", absl::StrCat(NumberIn(attributes, kGroupKey),
                                                " : i64")}}}));
  } else if (target == kBarrierTarget && is_alike) {
    Bind(instr,
         WriteGeneric(
             instr,
             {.name = "sdy.propagation_barrier",
              .operands = {operand},
              .results = {operand.shape},
              .properties = {{"allowed_direction",
                              absl::StrCat(NumberIn(attributes, kDirectionKey),
                                           " : i32")}},
              .sharding = instr.sharding()}));
  } else {
    return false;
  }
  return true;
}

void BodyWriter::WriteCustomCall(Instr instr) {
  if (WriteAnnotation(instr)) return;
  const Attributes& own = instr.attributes();
  NamedAttributes attributes = AnnotationsOf(instr, instr.sharding());
  for (auto& property : PropertiesOf(instr)) {
    if (property.first != "call_target_name")
      attributes.push_back(std::move(property));
  }
  const int64_t version =
      std::ranges::find(kApiVersions, own.text(Attr::kApiVersion)) -
      kApiVersions;
  const absl::string_view config = own.text(Attr::kBackendConfig);
  if (version == kTypedApiVersion) {
    Cursor in(config);
    const bool is_dictionary =
        in.Eat('{') &&
        (in.Eat('}') || (!ReadKey(in).empty() && in.Peek() != ':'));
    if (!config.empty() && !is_dictionary)
      out_.Refuse(instr,
                  "a typed call's backend_config that is no MLIR dictionary");
    // As JAX spells it, which every version of StableHLO can carry.
    attributes.emplace_back(
        "mhlo.backend_config",
        config.empty() ? "{}" : AsAttribute(out_, instr, config));
  } else {
    if (version != 1)
      attributes.emplace_back("api_version", absl::StrCat(version, " : i32"));
    if (!config.empty())
      attributes.emplace_back("backend_config", Quoted(config));
  }
  if (own.has(Attr::kOperandLayoutConstraints)) {
    const absl::Span<const Shape> constraints =
        own.shapes(Attr::kOperandLayoutConstraints);
    if (absl::c_any_of(constraints,
                       [](Shape shape) { return shape.is_tuple(); }) ||
        instr.shape().depth() > 1)
      out_.Refuse(instr, "the layouts within a tuple");
    attributes.emplace_back("operand_layouts", LayoutsText(constraints));
    attributes.emplace_back("result_layouts",
                            LayoutsText(instr.shape().Leaves()));
  }
  std::vector<std::string> called;
  for (const Computation callee : instr.callees())
    called.push_back(symbols_.Of(callee));
  if (!called.empty())
    attributes.emplace_back(
        "called_computations",
        absl::StrCat("[", absl::StrJoin(called, ", "), "]"));

  std::vector<Shape> shapes;
  for (const Instr operand : instr.operands())
    shapes.push_back(operand.shape());
  const std::vector<Value> operands = PutTogether(OperandsOf(instr), shapes);
  const std::vector<Value> results = out_.StartOp(ResultsOf(instr.shape()));
  if (OperationName(instr).empty())
    out_.Refuse(instr, "a custom call without a target");
  out_.Put("stablehlo.custom_call @");
  AppendKey(OperationName(instr), out_.text());
  out_.Put("(");
  out_.PutValues(operands);
  out_.Put(")");
  out_.PutDictionary(std::move(attributes));
  out_.PutSignature(operands, results);
  out_.PutLocation(instr);
  Bind(instr, TakeApart(results));
}

// chlo's takes only the largest.
void BodyWriter::WriteTopK(Instr instr) {
  if (instr.attributes().flag(Attr::kLargest)) return WritePlain(instr);
  NamedAttributes properties = {
      {"call_target_name", "\"mhlo.topk\""},
      {"mhlo.attributes",
       absl::StrCat("{k = ", instr.attributes().integer(Attr::kK),
                    " : i64, largest = false}")},
      {"mhlo.version", "1 : i64"}};
  const std::vector<Value> operands = OperandsOf(instr);
  const std::vector<Value> results = out_.StartOp(instr.shape().Leaves());
  out_.Put("\"stablehlo.custom_call\"(");
  out_.PutValues(operands);
  out_.Put(")");
  for (auto& annotation : AnnotationsOf(instr, instr.sharding()))
    properties.push_back(std::move(annotation));
  out_.PutDictionary(std::move(properties));
  out_.PutSignature(operands, results);
  out_.PutLocation(instr);
  Bind(instr, results);
}

// Only a gather, and a reduction of one type, may take several operands.
void BodyWriter::WriteCollective(Instr instr) {
  const std::vector<Value> operands = OperandsOf(instr);
  const auto is_alike = [&](const Value& operand) {
    return operand.shape.type() == operands[0].shape.type();
  };
  const bool is_one_op =
      operands.size() == 1 || instr.is(Opcode::kAllGather) ||
      (instr.is(Opcode::kAllReduce) && absl::c_all_of(operands, is_alike));
  const std::vector<Shape> shapes = instr.shape().Leaves();
  for (const Value& operand : operands) {
    if (instr.callee_count() > 0 &&
        instr.callee().root().shape().type() != operand.shape.type())
      out_.Refuse(instr, "one reducer for operands of several types");
  }
  if (is_one_op || !out_.ok()) return WritePlain(instr);
  const std::vector<Computation> regions = instr.callees();
  std::vector<Value> results;
  for (int i = 0; i < operands.size(); ++i)
    results.push_back(WriteGeneric(instr, {RowOf(instr.opcode())->name,
                                           {operands[i]},
                                           {shapes[i]},
                                           PropertiesOf(instr),
                                           regions,
                                           instr.sharding().leaf(i)})[0]);
  Bind(instr, results);
}

// Without a dimension, HLO's sends each operand to one device.
void BodyWriter::WriteAllToAll(Instr instr) {
  std::vector<Value> operands = OperandsOf(instr);
  const bool is_listed = instr.dimensions().empty();
  const std::string dimension =
      absl::StrCat(is_listed ? 0 : instr.dimensions()[0], " : i64");
  const Shape piece = operands[0].shape;
  const int64_t count = is_listed ? std::ssize(operands) : GroupSizeOf(instr);
  NamedAttributes properties = PropertiesOf(instr);
  properties.insert(properties.begin(),
                    {{"split_dimension", dimension},
                     {"concat_dimension", dimension},
                     {"split_count", absl::StrCat(count, " : i64")}});
  // MLIR's verifier divides by the size of a group.
  if (!instr.attributes().has(Attr::kReplicaGroups))
    properties.insert(
        properties.begin(),
        {"replica_groups",
         absl::StrCat("dense<[[",
                      absl::StrJoin(TransposedIota({count}, {}), ", "),
                      "]]> : tensor<1x", count, "xi64>")});
  if (!is_listed)
    return Bind(instr, WriteGeneric(instr, {"stablehlo.all_to_all",
                                            operands,
                                            {instr.shape()},
                                            properties,
                                            {},
                                            instr.sharding()}));

  const int64_t size = piece.element_count();
  const Shape row = Shape::Array(piece.type(), {size});
  const Shape all = Shape::Array(piece.type(), {count * size});
  for (Value& operand : operands)
    operand = WriteHelper(instr, "stablehlo.reshape", {operand}, row);
  const Value joined = WriteHelper(instr, "stablehlo.concatenate", operands,
                                   all, {{"dimension", dimension}});
  const Value exchanged = WriteGeneric(
      instr, {"stablehlo.all_to_all", {joined}, {all}, properties})[0];
  for (int64_t i = 0; i < count; ++i) {
    const Value part = WriteHelper(
        instr, "stablehlo.slice", {exchanged}, row,
        {{"start_indices", absl::StrCat("array<i64: ", i * size, ">")},
         {"limit_indices", absl::StrCat("array<i64: ", (i + 1) * size, ">")},
         {"strides", "array<i64: 1>"}});
    operands[i] = WriteHelper(instr, "stablehlo.reshape", {part}, piece);
  }
  Bind(instr, operands);
}

// One op does the work of the start and the end.
void BodyWriter::WriteTransfer(Instr instr) {
  const bool sends = instr.is(Opcode::kSend);
  const Instr done = instr.sole_user();
  if (!done || !HasTrait(done.opcode(), kEndsAsync) || instr.is_root())
    return out_.Refuse(instr, "a transfer that ends elsewhere");
  Generic op = {RowOf(instr.opcode())->name, OperandsOf(instr),
                done.shape().Leaves(), PropertiesOf(instr)};
  if (const Sharding device = instr.sharding().leaf(0))
    op.sharding =
        op.results.size() == 1
            ? device
            : Sharding::Tuple(std::vector<Sharding>(op.results.size(), device));
  if (const auto pairs = instr.attributes().frontend(kSendPairsKey)) {
    op.properties.emplace_back(
        "source_target_pairs",
        AsAttribute(
            out_, instr,
            absl::StrCat("dense<",
                         absl::StrReplaceAll(*pairs, {{"{", "["}, {"}", "]"}}),
                         "> : tensor<", std::ranges::count(*pairs, '{') - 1,
                         "x2xi64>")));
  }
  std::vector<Value> leaves = WriteGeneric(instr, op);
  if (sends)
    leaves.insert(leaves.begin(), op.operands.begin(), op.operands.end() - 1);
  // Nothing reads the context that stands before the token.
  leaves.push_back(leaves.back());
  Bind(instr, leaves);
}

void BodyWriter::WriteDone(Instr instr) {
  if (!HasTrait(instr.operand(0).opcode(), kBeginsAsync))
    return out_.Refuse(instr, "a transfer that starts elsewhere");
  const std::vector<Value> started = OperandsOf(instr);
  Bind(instr, instr.is(Opcode::kSendDone)
                  ? Values(started).last(1)
                  : Values(started).first(started.size() - 1));
}

}  // namespace hoist::stablehlo
