#include "hoist/parser/stablehlo/body_writer.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/op_attributes.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/semantics/op_rules.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/parser/stablehlo/dense.h"
#include "hoist/parser/stablehlo/field_writer.h"
#include "hoist/parser/stablehlo/tokens.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

// Whether something other than the op table sees to the attribute, or it says
// nothing that the rest does not.
bool IsSeenTo(Instr instr, Attr key) {
  using enum Attr;
  switch (key) {
    case kApiVersion:
    case kBackendConfig:
    case kCollectiveMode:
    case kElided:
    case kInferredDimension:
    case kIsComposite:
    case kLargest:
    case kNumCarries:
    case kOperandLayoutConstraints:
    case kOutfeedShape:
    case kParameterReplication:
    case kUnknownMlir:
      return true;
    case kUnknownOpcode:
      return instr.attributes().has(kUnknownMlir);
    case kUnknownSharding:  // XLA's conversion copies a tuple's to its readers.
      return instr.is(Opcode::kGetTupleElement);
    default:
      return HasTrait(instr.opcode(), kEndsAsync) ||
             absl::c_any_of(FieldsOf(instr.opcode()), [&](const Field& field) {
               return field.attr == key;
             });
  }
}

bool HasOwnCode(Opcode opcode) {
  using enum Opcode;
  return opcode == kParameter || opcode == kCopy || opcode == kAddDependency ||
         opcode == kSendDone || opcode == kRecvDone || opcode == kUnknown;
}

bool MixesNoTypes(Instr instr) {
  return RuleOf(instr.opcode()).yield == Yield::kView ||
         RuleOf(instr.opcode()).yield == Yield::kMoves ||
         instr.is(Opcode::kSelect) || instr.is(Opcode::kRng) ||
         instr.is(Opcode::kReduceWindow) ||
         (instr.is_elementwise() &&
          RowOf(instr.opcode())->spelling != Spelling::kTyped &&
          !instr.is(Opcode::kConvert));
}

}  // namespace

std::vector<Shape> ArgumentShapes(Computation function, int parameter) {
  const Shape shape = function.parameter(parameter).shape();
  return function.attributes().symbol.empty() ? shape.Leaves()
                                              : std::vector{shape};
}

std::vector<Shape> ResultShapes(Computation function) {
  const Shape shape = function.root().shape();
  if (function.attributes().has_result_list)
    return {shape.elements().begin(), shape.elements().end()};
  return function.attributes().symbol.empty() ? shape.Leaves()
                                              : std::vector{shape};
}

Instr SourceOfLeaf(Instr value, int64_t leaf) {
  while (true) {
    if (value.is(Opcode::kGetTupleElement)) {
      leaf += value.operand(0).shape().first_leaf_of(value.tuple_index());
      value = value.operand(0);
    } else if (value.is(Opcode::kTuple)) {
      // The last element that starts at or before the leaf.
      int low = 0;
      for (int high = value.operand_count(); high - low > 1;) {
        const int middle = (low + high) / 2;
        (value.shape().first_leaf_of(middle) <= leaf ? low : high) = middle;
      }
      leaf -= value.shape().first_leaf_of(low);
      value = value.operand(low);
    } else {
      return value;
    }
  }
}

Symbols::Symbols(const Module& module) : names_(module), is_wanted_(module) {
  Name(module.entry(), "main");
  Of(module.entry());
  // An unknown op may refer to these by name.
  for (const Computation function : module.computations()) {
    const FunctionAttributes& attributes = function.attributes();
    if (!function.is_entry() && !attributes.symbol.empty())
      Name(function, attributes.symbol);
    if (absl::c_any_of(attributes.own, [](const auto& each) {
          return each.first == kPublicAttribute;
        }))
      Of(function);
  }
}

void Symbols::Name(Computation function, absl::string_view wish) {
  std::string name(wish);
  while (!taken_.insert(name).second)
    absl::StrAppend(&name, "_", function.index());
  AppendKey(name, names_[function] = "@");
}

std::string Symbols::Of(Computation function) {
  if (names_[function].empty()) Name(function, function.name());
  if (std::exchange(is_wanted_[function], 1) == 0) wanted_.push_back(function);
  return names_[function];
}

std::vector<Value> BodyWriter::LeavesOf(Instr instr) const {
  const auto first = leaves_.begin() + first_leaf_[instr];
  return {first, first + instr.shape().leaf_count()};
}

std::vector<Value> BodyWriter::OperandsOf(Instr instr) const {
  std::vector<Value> values;
  for (const Instr operand : instr.operands()) {
    const auto first = leaves_.begin() + first_leaf_[operand];
    values.insert(values.end(), first, first + operand.shape().leaf_count());
  }
  return values;
}

void BodyWriter::Bind(Instr instr, Values leaves) {
  first_leaf_[instr] = leaves_.size();
  leaves_.insert(leaves_.end(), leaves.begin(), leaves.end());
  if (leaves.size() != instr.shape().leaf_count())
    out_.Refuse(instr, "an op with these operands and results");
}

void BodyWriter::Forward(Instr instr, std::vector<Value> leaves,
                         Sharding implied) {
  const Sharding sharding = module_.config().meshes.empty()
                                ? instr.sharding()
                                : instr.sharding().in_shardy();
  // A function's root has its sharding in the signature.
  const bool is_result = instr.is_root() && !sharding.in_shardy() &&
                         (instr.parent().is_entry() ||
                          !instr.parent().attributes().symbol.empty());
  if (instr.shape().is_array() && leaves[0].shape &&
      SameIgnoringLayout(leaves[0].shape, instr.shape()) &&
      !sharding.is_open() && sharding != implied && !is_result)
    leaves[0] = WriteConstraint(instr, leaves[0], sharding, /*is_helper=*/true);
  Bind(instr, leaves);
}

std::vector<Value> BodyWriter::TakeApart(Values values) {
  std::vector<Value> leaves;
  for (const Value& value : values) {
    if (!value.shape.is_tuple()) leaves.push_back(value);
    for (int i = 0; value.shape.is_tuple() && i < value.shape.tuple_size();
         ++i) {
      const Value element = WriteHelper({}, "stablehlo.get_tuple_element",
                                        {value}, value.shape.element(i),
                                        {{"index", absl::StrCat(i, " : i32")}});
      for (const Value& leaf : TakeApart({element})) leaves.push_back(leaf);
    }
  }
  return leaves;
}

std::vector<Value> BodyWriter::PutTogether(Values leaves,
                                           absl::Span<const Shape> shapes) {
  std::vector<Value> values;
  for (const Shape shape : shapes) {
    values.push_back(shape.is_tuple()
                         ? WriteHelper({}, "stablehlo.tuple",
                                       PutTogether(leaves, shape.elements()),
                                       shape)
                         : leaves[0]);
    leaves.remove_prefix(shape.leaf_count());
  }
  return values;
}

void BodyWriter::WriteFunction(Computation function, Values arguments,
                               absl::Span<const Instr> markers) {
  leaves_.clear();
  for (const Instr marker : markers) is_result_marker_[marker] = 1;
  const std::vector<Value> leaves = WriteBody(function, TakeApart(arguments));
  for (const Instr marker : markers) is_result_marker_[marker] = 0;
  if (out_.ok())
    WriteReturn("return", PutTogether(leaves, ResultShapes(function)));
}

std::vector<Value> BodyWriter::WriteBody(Computation body, Values leaves) {
  if (!body.execution_thread().empty())
    out_.Refuse(body.root(), "a thread of its own");
  for (const Instr parameter : body.parameters()) {
    Bind(parameter, leaves.subspan(0, parameter.shape().leaf_count()));
    leaves = leaves.subspan(
        std::min<size_t>(parameter.shape().leaf_count(), leaves.size()));
  }
  for (const Instr instr : body.instructions()) {
    out_.SetSubject(instr);
    if (!out_.ok() || !CheckSayable(instr)) return {};
    WriteInstruction(instr);
  }
  return out_.ok() ? LeavesOf(body.root()) : std::vector<Value>();
}

bool BodyWriter::CheckSayable(Instr instr) {
  if (instr.has_control_edges()) out_.Refuse(instr, "control dependencies");
  if (RowOf(instr.opcode()) == nullptr && !HasOwnCode(instr.opcode()))
    out_.Refuse(instr, absl::StrCat("the op ", OpcodeName(instr.opcode())));
  for (const Attributes::Entry& entry : instr.attributes().entries()) {
    if (IsSeenTo(instr, entry.key)) continue;
    const absl::string_view name = InfoOf(entry.key).name;
    out_.Refuse(instr, name.empty() ? "syntax of HLO's that we do not know"
                                    : absl::StrCat("the attribute ", name));
  }
  if (const Sharding shardy = instr.sharding().in_shardy();
      shardy && shardy.leaf(0).on_mesh()->mesh->is_missing)
    out_.Refuse(instr, "a sharding on a mesh that the module does not declare");
  if (instr.is(Opcode::kCustomCall) && instr.attributes().literal() != nullptr)
    out_.Refuse(instr, "a custom call's literal");
  if (instr.is(Opcode::kCopy) && instr.shape().is_array() &&
      instr.shape().memory_space() != instr.operand(0).shape().memory_space())
    out_.Refuse(instr, "a copy to another memory space");
  return out_.ok();
}

void BodyWriter::WriteInstruction(Instr instr) {
  using enum Opcode;
  switch (instr.opcode()) {
    case kParameter:
      return;
    case kTuple:
      return Bind(instr, OperandsOf(instr));
    case kGetTupleElement: {
      const Instr tuple = instr.operand(0);
      const auto first = leaves_.begin() + first_leaf_[tuple] +
                         tuple.shape().first_leaf_of(instr.tuple_index());
      return Forward(
          instr, {first, first + instr.shape().leaf_count()},
          tuple.is(kTuple)
              ? tuple.operand(instr.tuple_index()).sharding()
              : tuple.sharding().ElementOf(tuple.shape(), instr.tuple_index()));
    }
    case kCopy:
      return Forward(instr, OperandsOf(instr));
    case kAddDependency: {
      std::vector<Shape> shapes;
      for (const Value& value : OperandsOf(instr))
        shapes.push_back(value.shape);
      std::vector<Value> tied = WriteGeneric(
          instr, {"stablehlo.optimization_barrier", OperandsOf(instr), shapes});
      tied.resize(instr.shape().leaf_count());
      return Forward(instr, std::move(tied));
    }
    case kConstant:
      return WriteConstant(instr);
    case kCustomCall:
      return WriteCustomCall(instr);
    case kTopK:
      return WriteTopK(instr);
    case kAllToAll:
      return WriteAllToAll(instr);
    case kSend:
    case kRecv:
      return WriteTransfer(instr);
    case kSendDone:
    case kRecvDone:
      return WriteDone(instr);
    case kReduce:
      return WriteReduce(instr);
    case kWhile:
      return WriteWhile(instr);
    case kConditional:
      return WriteConditional(instr);
    case kUnknown:
      return WriteUnknown(instr);
    case kCall:
      return IsManualRegion(instr) && !module_.config().meshes.empty()
                 ? WriteManual(instr)
                 : Bind(instr,
                        WriteCallOf(instr.callee(), OperandsOf(instr), instr));
    default:
      return HasTrait(instr.opcode(), kCollective) ? WriteCollective(instr)
                                                   : WritePlain(instr);
  }
}

NamedAttributes BodyWriter::AnnotationsOf(Instr instr, Sharding sharding) {
  NamedAttributes attributes;
  AddAnnotations(out_, instr, attributes);
  // To StableHLO, a tuple of one array is the array.
  if (sharding && sharding.is_tuple() && instr.shape().leaf_count() == 1 &&
      !instr.is(Opcode::kCustomCall))
    sharding = sharding.leaf(0);
  // XLA's conversion leaves HLO's own shardings on steps that it adds.
  AddSharding(instr.is(Opcode::kCustomCall) || module_.config().meshes.empty()
                  ? sharding
                  : sharding.in_shardy(),
              /*is_of_op=*/true, attributes);
  return attributes;
}

std::vector<Value> BodyWriter::WriteGeneric(Instr instr, const Generic& op) {
  std::vector<Value> results = out_.StartOp(op.results);
  AppendString(op.name, out_.text());
  out_.Put("(");
  out_.PutValues(op.operands);
  out_.Put(")");
  out_.PutDictionary(op.properties, " <{", "}>");
  for (const Computation& body : op.regions) {
    out_.Put(&body == op.regions.begin() ? " ({" : ", {");
    WriteBlock(body);
  }
  if (!op.regions.empty()) out_.Put(")");
  if (!op.is_helper) out_.PutDictionary(AnnotationsOf(instr, op.sharding));
  out_.PutSignature(op.operands, results);
  if (instr) out_.PutLocation(instr);
  return results;
}

Value BodyWriter::WriteHelper(Instr instr, absl::string_view name,
                              std::vector<Value> operands, Shape result,
                              NamedAttributes properties) {
  return WriteGeneric(instr, {.name = name,
                              .operands = std::move(operands),
                              .results = {result},
                              .properties = std::move(properties),
                              .is_helper = true})[0];
}

Value BodyWriter::Converted(Instr instr, Value value, ElementType type) {
  return value.shape.type() == type
             ? value
             : WriteHelper(instr, "stablehlo.convert", {value},
                           value.shape.WithType(type));
}

void BodyWriter::WritePlain(Instr instr) {
  using enum Opcode;
  const OpRow& row = *RowOf(instr.opcode());
  std::vector<Value> operands = OperandsOf(instr);
  // HLO lets floats of several widths meet, and indices of several types.
  for (Value& operand : operands) {
    if (IsFloat(operand.shape.type()) && IsFloat(instr.shape().type()) &&
        MixesNoTypes(instr))
      operand = Converted(instr, operand, instr.shape().type());
  }
  if (instr.is(kConvolution) &&
      operands[0].shape.type() != operands[1].shape.type()) {
    for (Value& operand : operands)
      operand = Converted(instr, operand, instr.shape().type());
  }
  const auto is_token = [](const Value& value) {
    return value.shape.is_token();
  };
  if ((instr.is(kAfterAll) && !absl::c_all_of(operands, is_token)) ||
      (instr.is(kRngBitGenerator) && instr.shape().leaf_count() != 2))
    return out_.Refuse(instr, "this op on such values");
  if (instr.is(kDynamicSlice) || instr.is(kDynamicUpdateSlice)) {
    const absl::Span<Value> starts =
        absl::MakeSpan(operands).subspan(instr.is(kDynamicSlice) ? 1 : 2);
    const bool are_alike = absl::c_all_of(starts, [&](const Value& start) {
      return start.shape.type() == starts[0].shape.type();
    });
    for (Value& start : starts) {
      if (!start.shape.is_scalar())
        out_.Refuse(instr, "start indices in one array");
      if (!are_alike) start = Converted(instr, start, ElementType::kS64);
    }
  }
  if (row.spelling != Spelling::kGeneric) {
    if (instr.shape().is_tuple())
      return out_.Refuse(instr, "this op on tuples");
    return WriteBrief(instr, row, operands);
  }

  const std::vector<Computation> regions = instr.callees();
  Generic op = {row.name,
                std::move(operands),
                instr.shape().Leaves(),
                PropertiesOf(instr),
                regions,
                instr.sharding()};
  if (instr.is(kRng)) {
    const Shape sizes = Shape::Array(ElementType::kS64, {instr.shape().rank()});
    const std::string list =
        instr.shape().is_scalar()
            ? ""
            : absl::StrCat("[", absl::StrJoin(instr.shape().dims(), ", "), "]");
    op.operands.push_back(
        WriteHelper(instr, "stablehlo.constant", {}, sizes,
                    {{"value", absl::StrCat("dense<", list, "> : tensor<",
                                            sizes.dim(0), "xi64>")}}));
  } else if (instr.is(kScan)) {
    const int64_t carries = instr.attributes().integer(Attr::kNumCarries);
    op.properties.emplace_back(
        "operandSegmentSizes",
        absl::StrCat("array<i32: ", std::ssize(op.operands) - carries, ", ",
                     carries, ">"));
    op.properties.emplace_back(
        "resultSegmentSizes",
        absl::StrCat("array<i32: ", std::ssize(op.results) - carries, ", ",
                     carries, ">"));
  } else if (instr.is(kInfeed)) {
    std::vector<std::string> orders;
    for (const Shape leaf : instr.shape().element(0).Leaves())
      orders.push_back(
          absl::StrCat("[", absl::StrJoin(leaf.minor_to_major(), ", "), "]"));
    op.properties.emplace_back(
        "layout", absl::StrCat("[", absl::StrJoin(orders, ", "), "]"));
  }
  Bind(instr, WriteGeneric(instr, op));
}

void BodyWriter::WriteBrief(Instr instr, const OpRow& row, Values operands) {
  const std::vector<Value> results = out_.StartOp({instr.shape()});
  const Attributes& own = instr.attributes();
  std::string& text = out_.text();
  absl::StrAppend(&text, row.name, " ");
  if (instr.is(Opcode::kCompare))
    absl::StrAppend(&text, own.text(Attr::kDirection), ", ");
  out_.PutValues(operands);
  NamedAttributes attributes = AnnotationsOf(instr, instr.sharding());
  if (instr.is(Opcode::kCompare)) {
    absl::StrAppend(&text, ", ",
                    own.has(Attr::kComparisonType)
                        ? own.text(Attr::kComparisonType)
                        : NaturalComparison(operands[0].shape.type()));
  } else if (instr.is(Opcode::kSlice)) {
    absl::StrAppend(&text, " [",
                    absl::StrJoin(SliceOf(own), ", ",
                                  [](std::string* out, const SliceDim& dim) {
                                    absl::StrAppend(
                                        out, dim.start, ":", dim.limit,
                                        dim.stride == 1
                                            ? ""
                                            : absl::StrCat(":", dim.stride));
                                  }),
                    "]");
  } else {
    const auto put_pair = [&](absl::string_view key, Attr left, Attr right) {
      absl::StrAppend(&text, ", ", key, " = [",
                      absl::StrJoin(own.ints(left), ", "), "] x [",
                      absl::StrJoin(own.ints(right), ", "), "]");
    };
    if (instr.is(Opcode::kDot) && own.has(Attr::kLhsBatchDims))
      put_pair("batching_dims", Attr::kLhsBatchDims, Attr::kRhsBatchDims);
    if (instr.is(Opcode::kDot))
      put_pair("contracting_dims", Attr::kLhsContractingDims,
               Attr::kRhsContractingDims);
    for (const Field& field : FieldsOf(instr.opcode())) {
      if (field.key.empty() && instr.is(Opcode::kDot)) continue;
      const std::optional<std::string> value =
          FieldText(instr, field, /*is_brief=*/!field.key.empty());
      if (value && field.key.empty())
        attributes.emplace_back(field.name, *value);
      if (value && !field.key.empty())
        absl::StrAppend(&text, operands.empty() ? "" : ", ", field.key, " = ",
                        *value);
    }
  }
  out_.PutDictionary(std::move(attributes));

  const auto is_alike = [&](const Value& operand) {
    return SameIgnoringLayout(operand.shape, instr.shape());
  };
  if (row.spelling == Spelling::kArrow) {
    out_.Put(" : ");
    out_.PutTypes(operands);
    out_.Put(" -> ");
    out_.Put(instr.shape());
  } else if (operands.empty() || (row.spelling == Spelling::kUniform &&
                                  absl::c_all_of(operands, is_alike))) {
    out_.Put(" : ");
    out_.Put(instr.shape());
  } else {
    out_.PutSignature(operands, results);
  }
  out_.PutLocation(instr);
  Bind(instr, results);
}

void BodyWriter::WriteConstant(Instr instr) {
  const std::vector<Shape> shapes = instr.shape().Leaves();
  const std::vector<Literal> values = instr.literal() != nullptr
                                          ? instr.literal()->Leaves()
                                          : std::vector<Literal>();
  std::vector<Value> leaves;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (!shapes[i].is_array() || !shapes[i].is_static())
      out_.Refuse(instr, "a constant of this shape");
    leaves.push_back(out_.StartOp({shapes[i]})[0]);
    out_.Put("stablehlo.constant");
    out_.PutDictionary(
        AnnotationsOf(instr, instr.sharding().leaf(static_cast<int64_t>(i))));
    out_.Put(" ");
    values.empty() || !out_.ok() ? out_.Put("dense_resource<__elided__>")
                                 : AppendDense(values[i], out_.text());
    out_.Put(" : ");
    out_.Put(shapes[i]);
    out_.PutLocation(instr);
  }
  Bind(instr, leaves);
}

Value BodyWriter::WriteConstraint(Instr instr, Value value, Sharding sharding,
                                  bool is_helper) {
  NamedAttributes attributes;
  if (!is_helper) AddAnnotations(out_, instr, attributes);
  const Value result = out_.StartOp({value.shape})[0];
  if (sharding.in_shardy()) {
    const bool reshards = absl::c_any_of(attributes, [](const auto& each) {
      return each.first == kOpNameAttribute;
    });
    out_.Put(reshards ? "sdy.reshard " : "sdy.sharding_constraint ");
    out_.Put(value);
    absl::StrAppend(&out_.text(), " ", ShardyText(*sharding.on_mesh()));
    out_.PutDictionary(std::move(attributes));
    out_.Put(" : ");
    out_.Put(value.shape);
  } else {
    absl::StrAppend(&out_.text(), "stablehlo.custom_call @", kConstraintTarget,
                    "(");
    out_.Put(value);
    out_.Put(")");
    AddSharding(sharding, /*is_of_op=*/true, attributes);
    out_.PutDictionary(std::move(attributes));
    out_.PutSignature({value}, {result});
  }
  out_.PutLocation(instr);
  return result;
}

}  // namespace hoist::stablehlo
