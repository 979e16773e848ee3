// The ops that have regions or call functions.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/manual_region.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/parser/stablehlo/body_writer.h"
#include "hoist/parser/stablehlo/field_writer.h"
#include "hoist/parser/stablehlo/tokens.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

// A region has one owner, so a computation that several share is written for
// each, or else called.
bool IsCalledFromRegions(Computation body) {
  constexpr int kMostRepeated = 32;
  if (body.caller_count() <= 1) return false;
  return body.instruction_count() > kMostRepeated ||
         absl::c_any_of(body.instructions(),
                        [](Instr instr) { return instr.callee_count() > 0; });
}

// The op of a reducer that does nothing else, or null.
const OpRow* SoleOpOf(Computation reducer) {
  const Instr root = reducer.root();
  const bool is_plain =
      reducer.instruction_count() == 3 && reducer.parameter_count() == 2 &&
      root.operand_count() == 2 && HasTrait(root.opcode(), kCommutative) &&
      root.operand(0) == reducer.parameter(0) &&
      root.operand(1) == reducer.parameter(1) && root.attributes().empty() &&
      !root.sharding();
  return is_plain && RowOf(root.opcode())->spelling == Spelling::kUniform
             ? RowOf(root.opcode())
             : nullptr;
}

std::vector<Shape> ParameterLeaves(Computation body) {
  std::vector<Shape> leaves;
  for (const Instr parameter : body.parameters()) {
    for (const Shape leaf : parameter.shape().Leaves()) leaves.push_back(leaf);
  }
  return leaves;
}

// Where one value crosses the edge of a manual region.
struct Crossing {
  Shape outside;
  Sharding sharding;
};

// Reads each marker once, though it may have thousands of values.
class Boundaries {
 public:
  std::optional<Crossing> At(Instr marker, int64_t leaf, bool enters) {
    const auto [entry, is_new] = known_.try_emplace(marker);
    if (is_new) entry->second = ManualBoundaryOf(marker);
    const std::optional<ManualBoundary>& boundary = entry->second;
    if (!boundary || boundary->enters != enters ||
        leaf >= boundary->shardings.size() ||
        !boundary->shardings[leaf].in_shardy() ||
        marker.operand_count() != boundary->shardings.size() ||
        marker.shape().leaf_count() != marker.operand_count() ||
        marker.shape().depth() > 1)
      return std::nullopt;
    axes_ = marker.attributes().frontend(kManualAxesKey).value_or("");
    const Shape result = marker.shape().is_tuple()
                             ? marker.shape().element(leaf)
                             : marker.shape();
    return Crossing{enters ? marker.operand(leaf).shape() : result,
                    boundary->shardings[leaf]};
  }

  // {"x", "y"}
  absl::string_view axes() const {
    const size_t open = axes_.find('{');
    return open == absl::string_view::npos
               ? "{}"
               : axes_.substr(open, axes_.rfind('}') + 1 - open);
  }

 private:
  absl::flat_hash_map<Instr, std::optional<ManualBoundary>> known_;
  absl::string_view axes_;
};

std::string ShardingsOf(absl::Span<const Crossing> crossings) {
  return absl::StrCat("[",
                      absl::StrJoin(crossings, ", ",
                                    [](std::string* out, const Crossing& each) {
                                      *out +=
                                          ShardyText(*each.sharding.on_mesh());
                                    }),
                      "]");
}

}  // namespace

std::vector<Value> BodyWriter::WriteArguments(absl::Span<const Shape> shapes) {
  std::vector<Value> arguments;
  out_.Put("(");
  for (const Shape shape : shapes) {
    if (!arguments.empty()) out_.Put(", ");
    out_.Put(arguments.emplace_back(out_.NewValue(shape)));
    out_.Put(": ");
    out_.Put(shape);
  }
  out_.Put(")");
  return arguments;
}

void BodyWriter::WriteReturn(absl::string_view name, Values results) {
  out_.NewLine();
  out_.Put(name);
  if (results.empty()) return;
  out_.Put(" ");
  out_.PutValues(results);
  out_.Put(" : ");
  out_.PutTypes(results);
}

void BodyWriter::WriteRegion(Computation body, Values leaves) {
  out_.Indent(1);
  WriteReturn("stablehlo.return", IsCalledFromRegions(body)
                                      ? WriteCallOf(body, leaves, {})
                                      : WriteBody(body, leaves));
  out_.Indent(-1);
  out_.NewLine();
  out_.Put("}");
}

void BodyWriter::WriteBlock(Computation body) {
  out_.NewLine();
  out_.Put("^bb0");
  const std::vector<Value> arguments = WriteArguments(ParameterLeaves(body));
  out_.Put(":");
  WriteRegion(body, arguments);
}

std::vector<Value> BodyWriter::WriteCallOf(Computation callee, Values leaves,
                                           Instr caller) {
  std::vector<Shape> shapes;
  for (int i = 0; i < callee.parameter_count(); ++i) {
    for (const Shape shape : ArgumentShapes(callee, i)) shapes.push_back(shape);
  }
  const std::vector<Value> operands = PutTogether(leaves, shapes);
  const std::vector<Value> results = out_.StartOp(ResultShapes(callee));
  NamedAttributes attributes =
      caller ? AnnotationsOf(caller, caller.sharding()) : NamedAttributes();
  if (caller && caller.attributes().flag(Attr::kIsComposite)) {
    const Attributes& own = caller.attributes();
    absl::StrAppend(&out_.text(), "stablehlo.composite ",
                    Quoted(own.frontend("composite.name").value_or("")), " ");
    out_.PutValues(operands);
    attributes.emplace_back(
        "composite_attributes",
        AsAttribute(out_, caller,
                    own.frontend("composite.attributes").value_or("{}")));
    attributes.emplace_back("decomposition", symbols_.Of(callee));
    attributes.emplace_back(
        "version",
        absl::StrCat(
            Cursor(own.frontend("composite.version").value_or("0")).Int(),
            " : i32"));
  } else {
    absl::StrAppend(&out_.text(), "func.call ", symbols_.Of(callee), "(");
    out_.PutValues(operands);
    out_.Put(")");
  }
  out_.PutDictionary(std::move(attributes));
  out_.PutSignature(operands, results);
  if (caller) out_.PutLocation(caller);
  return TakeApart(results);
}

void BodyWriter::WriteReduce(Instr instr) {
  const OpRow* applied = SoleOpOf(instr.callee());
  const std::vector<Value> operands = OperandsOf(instr);
  if (applied == nullptr || instr.shape().type() != operands[0].shape.type() ||
      instr.shape().type() != operands[1].shape.type())
    return WritePlain(instr);
  const std::vector<Value> results = out_.StartOp({instr.shape()});
  out_.Put("stablehlo.reduce(");
  out_.Put(operands[0]);
  out_.Put(" init: ");
  out_.Put(operands[1]);
  absl::StrAppend(&out_.text(), ") applies ", applied->name,
                  " across dimensions = [",
                  absl::StrJoin(instr.dimensions(), ", "), "]");
  out_.PutDictionary(AnnotationsOf(instr, instr.sharding()));
  out_.PutSignature(operands, results);
  out_.PutLocation(instr);
  Bind(instr, results);
}

void BodyWriter::WriteWhile(Instr instr) {
  const std::vector<Value> operands = OperandsOf(instr);
  const std::vector<Value> results = out_.StartOp(instr.shape().Leaves());
  std::vector<Value> state;
  out_.Put("stablehlo.while(");
  for (const Value& operand : operands) {
    if (!state.empty()) out_.Put(", ");
    out_.Put(state.emplace_back(out_.NewValue(operand.shape)));
    out_.Put(" = ");
    out_.Put(operand);
  }
  out_.Put(operands.empty() ? ")" : ") : ");
  out_.PutTypes(operands);
  out_.PutDictionary(AnnotationsOf(instr, instr.sharding()), " attributes {");
  out_.NewLine();
  out_.Put("cond {");
  WriteRegion(instr.callee(1), state);
  out_.Put(" do {");
  WriteRegion(instr.callee(0), state);
  out_.PutLocation(instr);
  Bind(instr, results);
}

// Branches take no arguments: they read the values around them.
void BodyWriter::WriteConditional(Instr instr) {
  const std::vector<Value> selector = LeavesOf(instr.operand(0));
  const std::vector<Value> results = out_.StartOp(instr.shape().Leaves());
  out_.Put(selector[0].shape.type() == ElementType::kPred
               ? "\"stablehlo.if\"("
               : "\"stablehlo.case\"(");
  out_.PutValues(selector);
  for (int i = 0; i < instr.callee_count(); ++i) {
    out_.Put(i == 0 ? ") ({" : ", {");
    WriteRegion(instr.callee(i), LeavesOf(instr.operand(i + 1)));
  }
  out_.Put(")");
  out_.PutDictionary(AnnotationsOf(instr, instr.sharding()));
  out_.PutSignature(selector, results);
  out_.PutLocation(instr);
  Bind(instr, results);
}

// The markers around the call hand on the values from outside, as they are.
void BodyWriter::WriteManual(Instr call) {
  constexpr absl::string_view kDamaged =
      "a manual region whose values do not all pass its markers";
  Boundaries boundaries;
  std::vector<Crossing> entering;
  for (const Instr operand : call.operands()) {
    const bool is_element = operand.is(Opcode::kGetTupleElement);
    const std::optional<Crossing> crossing =
        boundaries.At(is_element ? operand.operand(0) : operand,
                      is_element ? operand.tuple_index() : 0, /*enters=*/true);
    if (!crossing || operand.shape().is_tuple())
      return out_.Refuse(call, kDamaged);
    entering.push_back(*crossing);
  }
  // A result that no marker reads is left out.
  std::vector<Crossing> leaving;
  std::vector<int64_t> kept;
  std::vector<Use> uses;
  for (const Instr reader :
       call.shape().is_tuple() ? call.users() : std::vector{call}) {
    if (call.shape().leaf_count() == 0) break;
    if (reader.is_root() ||
        (reader != call && !reader.is(Opcode::kGetTupleElement)) ||
        call.shape().depth() > 1)
      return out_.Refuse(call, kDamaged);
    for (const Use& use : reader.uses()) {
      const std::optional<Crossing> crossing =
          boundaries.At(use.user, use.operand, /*enters=*/false);
      if (!crossing) return out_.Refuse(call, kDamaged);
      leaving.push_back(*crossing);
      kept.push_back(reader == call ? 0 : reader.tuple_index());
      uses.push_back(use);
    }
  }

  std::vector<Shape> shapes;
  for (const Crossing& crossing : leaving) shapes.push_back(crossing.outside);
  const std::vector<Value> operands = OperandsOf(call);
  const std::vector<Value> results = out_.StartOp(shapes);
  out_.Put("sdy.manual_computation(");
  out_.PutValues(operands);
  absl::StrAppend(&out_.text(), ") in_shardings=", ShardingsOf(entering),
                  " out_shardings=", ShardingsOf(leaving),
                  " manual_axes=", boundaries.axes(), " ");
  const std::vector<Value> arguments =
      WriteArguments(ParameterLeaves(call.callee()));
  out_.Put(" {");
  out_.Indent(1);
  const std::vector<Value> inside =
      IsCalledFromRegions(call.callee())
          ? WriteCallOf(call.callee(), arguments, {})
          : WriteBody(call.callee(), arguments);
  if (!out_.ok()) return;
  std::vector<Value> returned;
  for (const int64_t leaf : kept) returned.push_back(inside[leaf]);
  WriteReturn("sdy.return", returned);
  out_.Indent(-1);
  out_.NewLine();
  out_.Put("}");
  NamedAttributes attributes = call.attributes().named();
  FrontendAttributes frontend =
      Attributes(call.attributes()).EraseFrontend("inlineable").frontend();
  if (!frontend.empty())
    attributes.emplace_back("mhlo.frontend_attributes", FrontendText(frontend));
  out_.PutDictionary(std::move(attributes));
  out_.PutSignature(operands, results);
  out_.PutLocation(call);

  for (size_t i = 0; i < uses.size(); ++i)
    crossings_[{uses[i].user, uses[i].operand}] = results[i];
  // Only the markers read the call, and they look in `crossings_`.
  Bind(call, std::vector<Value>(call.shape().leaf_count()));
}

void BodyWriter::WriteUnknown(Instr instr) {
  const Attributes& own = instr.attributes();
  const absl::Span<const int64_t> counts = own.ints(Attr::kUnknownMlir);
  std::vector<Value> operands;
  for (const Instr operand : instr.operands())
    operands.push_back(PutTogether(LeavesOf(operand), {operand.shape()})[0]);
  Values captures = Values(operands).subspan(counts[kOwnOperandCount]);
  const Values written = Values(operands).first(counts[kOwnOperandCount]);
  const Shape shape = instr.shape();
  const std::vector<Value> results = out_.StartOp(
      counts[kHasResultList] != 0 ? shape.elements()
                                  : absl::MakeConstSpan(&shape, 1));
  absl::StrAppend(&out_.text(), "\"", own.text(Attr::kUnknownOpcode), "\"(");
  out_.PutValues(written);
  absl::StrAppend(&out_.text(), ")",
                  own.text(Attr::kUnknownMlir).empty() ? "" : " ",
                  own.text(Attr::kUnknownMlir));

  const int regions = static_cast<int>(counts.size()) - kFirstRegion;
  for (int i = 0; i < regions; ++i) {
    const Computation body = instr.callee(i);
    std::vector<Shape> shapes;
    for (int p = 0; p < counts[kFirstRegion + i]; ++p)
      shapes.push_back(body.parameter(p).shape());
    out_.Put(i == 0 ? " ({" : ", {");
    out_.NewLine();
    out_.Put("^bb0");
    std::vector<Value> arguments = WriteArguments(shapes);
    out_.Put(":");
    for (; arguments.size() < body.parameter_count(); captures.remove_prefix(1))
      arguments.push_back(captures[0]);
    out_.Indent(1);
    const std::vector<Value> leaves = WriteBody(body, TakeApart(arguments));
    const Shape root = body.root().shape();
    const std::string terminator =
        Unquoted(body.attributes().own.front().second).value_or("");
    if (out_.ok() && !terminator.empty()) {
      const std::vector<Value> returned =
          PutTogether(leaves, body.attributes().has_result_list
                                  ? root.elements()
                                  : absl::MakeConstSpan(&root, 1));
      WriteGeneric(
          {}, {.name = terminator == "return" ? "func.return"
                                              : absl::string_view(terminator),
               .operands = returned,
               .is_helper = true});
    }
    out_.Indent(-1);
    out_.NewLine();
    out_.Put(i + 1 == regions ? "})" : "}");
  }
  for (int i = regions; i < instr.callee_count(); ++i)
    symbols_.Of(instr.callee(i));
  out_.PutDictionary(AnnotationsOf(instr, instr.sharding()));
  out_.PutSignature(written, results);
  out_.PutLocation(instr);
  Bind(instr, TakeApart(results));
}

}  // namespace hoist::stablehlo
