#include "hoist/parser/text/computation_reader.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/editor.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/verifier/shape_inference.h"
#include "hoist/parser/text/async_sugar.h"
#include "hoist/parser/text/attribute_reader.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/opcode_reader.h"
#include "hoist/parser/text/shape_reader.h"
#include "hoist/support/diagnostic.h"

namespace hoist::text {
namespace {

constexpr int kMaxInlineNesting = 64;

absl::string_view DefaultComparisonType(ElementType type) {
  if (IsFloat(type) || IsComplex(type)) return "FLOAT";
  return IsSignedInteger(type) ? "SIGNED" : "UNSIGNED";
}

// XLA gives these ops their shapes, whatever was written.
Shape ImposedShape(const InstrSpec& spec) {
  const auto transfer = [](Shape data) {
    return Shape::Tuple(
        {data, Shape::Scalar(ElementType::kU32), Shape::Token()});
  };
  switch (spec.opcode) {
    case Opcode::kAfterAll:
    case Opcode::kOutfeed:
    case Opcode::kSendDone:
      return Shape::Token();
    case Opcode::kSend:
      return transfer(spec.operands[0].shape());
    case Opcode::kRecv:
      return spec.shape && spec.shape.is_tuple() && spec.shape.tuple_size() > 0
                 ? transfer(spec.shape.element(0))
                 : spec.shape;
    case Opcode::kRecvDone: {
      const Shape data = spec.operands[0].shape().At({0});
      return data ? Shape::Tuple({data, Shape::Token()}) : spec.shape;
    }
    default:
      return spec.shape;
  }
}

}  // namespace

void ComputationReader::Begin(absl::string_view name, bool exact) {
  computation_ = context_.editor.AddComputation(name, exact);
  names_.Clear();
  root_ = last_ = Instr();
  parameters_seen_ = 0;
}

Computation ComputationReader::End(const char* start) {
  if (!last_) in_.FailAt(start, "a computation needs an instruction");
  for (int i = 0; in_.ok() && i < computation_.parameter_count(); ++i) {
    if (computation_.parameter(i)) continue;
    in_.FailAt(start,
               absl::StrCat("'", computation_.name(), "' has no parameter(", i,
                            "), though it has a higher one"));
  }
  if (!in_.ok()) return {};
  context_.editor.SetRoot(root_ ? root_ : last_);
  return computation_;
}

void ComputationReader::ReadBody() {
  in_.Expect('{');
  while (in_.ok() && !in_.Eat('}')) {
    if (in_.AtEnd()) {
      in_.Fail(absl::StrCat("the text ends inside the computation '",
                            computation_.name(), "': is it cut short?"));
    }
    if (context_.nesting == 0) context_.ReleaseEarlierLines();
    ReadInstruction();
  }
}

Computation ComputationReader::ReadNamed() {
  const char* start = in_.Next();
  const absl::string_view name = in_.Name();
  if (!in_.ok()) return {};
  if (context_.computations.Find(name) != nullptr) {
    in_.FailAt(start, absl::StrCat("a computation named '", name,
                                   "' is already defined"));
    return {};
  }
  in_.Eat(':');
  Shape result;
  if (in_.Peek() == '(') {
    in_.List('(', ')', [&] {
      in_.Name();
      in_.Eat(':');
      context_.shapes.Read();
    });
    in_.Expect("->");
    result = context_.shapes.Read();
  }
  Begin(name, /*exact=*/true);
  ReadBody();
  if (!End(start)) return {};
  const Shape found = computation_.root().shape();
  if (result && !Resembles(result, found)) {
    in_.FailAt(start, absl::StrCat("'", name, "' is declared to return ",
                                   result.WithoutLayout().text(),
                                   ", but its root is ", found.text()));
  }
  if (in_.Eat(',')) {
    if (!in_.EatKey("execution_thread")) in_.FailExpecting("execution_thread=");
    const std::string thread = in_.String();
    if (thread.size() > kMaxNameLength) in_.Fail("this name is too long");
    if (thread != "main" && !thread.empty()) {
      context_.editor.SetExecutionThread(computation_, thread);
    }
  }
  context_.computations.Insert(computation_.name(), computation_.id());
  return in_.ok() ? computation_ : Computation();
}

Computation ComputationReader::ReadBare() {
  const char* start = in_.Next();
  is_bare_ = true;
  Begin("_", /*exact=*/true);
  while (!in_.AtEnd()) ReadInstruction();
  return End(start);
}

Instr ComputationReader::ReadOnOperands(Computation parent,
                                        absl::Span<const Instr> operands,
                                        Shape shape) {
  const char* start = in_.Next();
  OperationHead head = ReadOpcode(context_, "");
  head.shape = shape;
  if (head.opcode == Opcode::kParameter || head.opcode == Opcode::kConstant ||
      head.is_wrapped) {
    in_.FailAt(start,
               absl::StrCat("a ", head.word, " cannot be added this way"));
  }
  in_.Expect('(');
  in_.Expect(')');
  if (!in_.ok()) return {};
  tail_.Begin(head);
  CheckOperands(head, operands);
  tail_.ReadList([&] {
    in_.FailExpecting("the name of a computation");
    return Computation();
  });
  in_.ExpectEnd();
  if (!tail_.control_predecessors.empty())
    in_.FailAt(start, "control-predecessors cannot be added this way");
  if (!in_.ok()) return {};
  InstrSpec spec = SpecOf(head, operands);
  Complete(head, spec);
  return in_.ok() ? context_.editor.Add(parent, spec) : Instr();
}

InstrSpec ComputationReader::SpecOf(const OperationHead& head,
                                    absl::Span<const Instr> operands) const {
  return {.opcode = head.opcode,
          .shape = head.shape,
          .operands = operands,
          .callees = tail_.callees,
          .number = tail_.tuple_index,
          .attributes = tail_.attributes,
          .metadata = tail_.metadata,
          .sharding = tail_.sharding};
}

bool ComputationReader::Nest() {
  if (++context_.nesting > kMaxInlineNesting) {
    in_.Fail(
        absl::StrCat("what is written inline nests deeper than the limit "
                     "of ",
                     kMaxInlineNesting));
  }
  return in_.ok();
}

Computation ComputationReader::ReadInline() {
  const char* start = in_.Next();
  if (!Nest()) return {};
  ComputationReader inner(context_);
  inner.Begin("_", /*exact=*/true);
  inner.ReadBody();
  --context_.nesting;
  return inner.End(start);
}

void ComputationReader::ReadInstruction() {
  const char* start = in_.Next();
  const bool is_root = in_.EatWord("ROOT");
  const absl::string_view name = in_.Name();
  const uint32_t hash = names_.Anticipate(name);
  in_.Expect('=');
  const Shape shape = context_.shapes.ReadIfAny();
  const Instr instr = ReadOperation(name, shape, start);
  if (!instr) return;
  if (!names_.Insert(instr.name(), hash, instr.id())) {
    in_.FailAt(name.data(), absl::StrCat("'", name,
                                         "' is already defined, on "
                                         "line ",
                                         Find(name).position().line));
  }
  if (is_root && root_) in_.FailAt(start, "this computation has two ROOTs");
  if (is_root) root_ = instr;
  last_ = instr;
}

int ComputationReader::ReadParameterNumber() {
  const char* start = in_.Next();
  const auto number =
      static_cast<int>(in_.IntIn(0, kMaxParameters - 1, "a parameter number"));
  if (number < computation_.parameter_count() &&
      computation_.parameter(number)) {
    in_.FailAt(start, absl::StrCat("parameter(", number, ") is already '",
                                   computation_.parameter(number).name(), "'"));
  } else if (number > parameters_seen_ + in_.remaining()) {
    // Refused now, so that a number alone never allocates.
    in_.FailAt(start,
               absl::StrCat("the parameters below ", number, " are missing"));
  }
  ++parameters_seen_;
  return number;
}

// An operand written in place has no name.
Instr ComputationReader::ReadOperation(absl::string_view name, Shape shape,
                                       const char* start) {
  const SourcePosition position = context_.PositionAt(start);
  OperationHead head = ReadOpcode(context_, name);
  head.shape = shape;
  head.is_nested = name.empty();
  const bool is_source =
      head.opcode == Opcode::kParameter || head.opcode == Opcode::kConstant;
  if (!shape && (is_source || head.is_wrapped)) {
    in_.FailAt(head.word.data(),
               absl::StrCat("expected a shape before ", head.word));
  }
  in_.Expect('(');
  if (!in_.ok()) return {};

  const size_t first = operands_.size();
  if (!is_source) {
    in_.ListUntil(')', [&] {
      const Instr operand = ReadOperand();
      operands_.push_back(operand);
    });
  }
  tail_.Begin(head);
  int number = 0;
  if (is_source) {
    if (head.opcode == Opcode::kParameter) number = ReadParameterNumber();
    if (head.opcode == Opcode::kConstant) tail_.ReadConstant();
    in_.Expect(')');
  }
  const auto operands = absl::MakeConstSpan(operands_).subspan(first);
  if (in_.ok()) CheckOperands(head, operands);
  tail_.ReadList([&] { return ReadInline(); });
  if (!in_.ok()) return {};

  std::string anonymous;
  if (name.empty()) anonymous = absl::StrCat(head.word, ".anon");
  InstrSpec spec = SpecOf(head, operands);
  if (is_source) spec.number = number;
  spec.name = name.empty() ? anonymous : name;
  spec.exact_name = true;
  spec.name_is_as_read = !name.empty() && !head.is_wrapped;
  spec.position = position;
  Complete(head, spec);
  if (!in_.ok()) return {};
  Editor& editor = context_.editor;
  const Instr instr = head.is_wrapped
                          ? AddWrappedStart(editor, computation_, spec)
                          : editor.Add(computation_, spec);
  operands_.resize(first);
  if (instr.is(Opcode::kAsyncStart)) SpreadExecutionThread(editor, instr);
  for (const absl::string_view predecessor : tail_.control_predecessors) {
    if (const Instr before = Find(predecessor)) {
      editor.AddControlEdge(before, instr);
    }
  }
  return in_.ok() ? instr : Instr();
}

void ComputationReader::CheckOperands(const OperationHead& head,
                                      absl::Span<const Instr> operands) {
  const auto fail = [&](absl::string_view problem) {
    in_.FailAt(head.word.data(), absl::StrCat(head.word, problem));
  };
  const int arity = InfoOf(head.opcode).arity;
  if (arity != kVariadic && operands.size() != arity) {
    return fail(absl::StrCat(" takes ", arity,
                             arity == 1 ? " operand" : " operands", ", not ",
                             operands.size()));
  }
  if (head.is_wrapped &&
      !(head.shape.is_tuple() && head.shape.tuple_size() >= 2 &&
        head.shape.element(0).is_tuple())) {
    return fail(" needs a shape of the form ((operands), result, ...)");
  }
  if ((head.opcode == Opcode::kAsyncUpdate ||
       head.opcode == Opcode::kAsyncDone) &&
      !operands.empty()) {
    const std::optional<AsyncWord> async = AsyncWordNamed(head.word);
    const Instr wrapped = WrappedInstruction(operands[0]);
    if (async && wrapped && !wrapped.is(async->wrapped)) {
      fail(absl::StrCat(" follows ", OpcodeName(wrapped.opcode()), "-start"));
    }
  }
}

// Fills in what may be left out, and drops defaults that depend on operands.
void ComputationReader::Complete(const OperationHead& head, InstrSpec& spec) {
  const auto edit = [&](auto change) {
    Attributes edited = spec.attributes ? *spec.attributes : Attributes();
    change(edited);
    spec.attributes = context_.editor.Intern(edited);
  };
  if (spec.opcode == Opcode::kCompare &&
      spec.attributes->text(Attr::kComparisonType) ==
          DefaultComparisonType(spec.operands[0].shape().type())) {
    edit([](Attributes& edited) { edited.Erase(Attr::kComparisonType); });
  }
  if (spec.opcode == Opcode::kOutfeed &&
      (!spec.attributes || !spec.attributes->has(Attr::kOutfeedShape))) {
    edit([&](Attributes& edited) {
      edited.SetShapes(Attr::kOutfeedShape, {spec.operands[0].shape()});
    });
  }
  if (!head.is_wrapped) spec.shape = ImposedShape(spec);
  if (!spec.shape) Infer(head, spec);
  if (spec.shape && (spec.shape.depth() > kMaxTupleDepth ||
                     spec.shape.leaf_count() > kMaxTupleLeaves)) {
    in_.FailAt(head.word.data(), "this shape is past the limits on tuples");
  }
}

void ComputationReader::Infer(const OperationHead& head, InstrSpec& spec) {
  std::vector<Shape> shapes;
  for (const Instr operand : spec.operands) shapes.push_back(operand.shape());
  const Attributes none;
  const absl::StatusOr<Shape> inferred =
      InferShape({.opcode = spec.opcode,
                  .operands = shapes,
                  .attributes = spec.attributes ? spec.attributes : &none,
                  .callees = spec.callees,
                  .tuple_index = spec.number});
  if (!inferred.ok()) {
    in_.FailAt(head.word.data(),
               absl::StrCat("cannot infer the shape of this ", head.word, ": ",
                            inferred.status().message()));
  } else {
    spec.shape = *inferred;
  }
}

Instr ComputationReader::Find(absl::string_view name) {
  if (!in_.ok()) return {};
  if (const InstrId* id = names_.Find(name)) {
    return computation_.module().Get(*id);
  }
  if (in_.AtEnd()) in_.FailExpecting("')'");
  std::vector<absl::string_view> names;
  for (const Instr instr : computation_.instructions()) {
    if (instr.name() != name) names.push_back(instr.name());
  }
  in_.FailAt(
      name.data(),
      absl::StrCat("no instruction named '", name, "' comes before this in '",
                   computation_.name(), "'", DidYouMean(name, names)));
  return {};
}

// XLA's compact form of get-tuple-element is `name#index`.
Instr ComputationReader::ReadElementOf(Instr value) {
  while (value && in_.Current() == '#') {
    const SourcePosition position = context_.PositionAt(in_.at());
    const Shape shape = value.shape();
    if (!shape.is_tuple() || shape.tuple_size() == 0)
      in_.Fail(absl::StrCat("'", value.name(), "' has no elements"));
    in_.Expect('#');
    if (!in_.ok()) return {};
    const auto index =
        static_cast<int>(in_.IntIn(0, shape.tuple_size() - 1, "a tuple index"));
    if (!in_.ok()) return {};
    Instr& element = elements_[{value.id(), index}];
    if (!element) {
      element =
          context_.editor.Add(computation_, {.opcode = Opcode::kGetTupleElement,
                                             .shape = shape.element(index),
                                             .operands = {value},
                                             .number = index,
                                             .name = "get-tuple-element.anon",
                                             .exact_name = true,
                                             .position = position});
    }
    value = element;
  }
  return value;
}

Instr ComputationReader::ReadOperand() {
  if (in_.Peek() == '%') {
    const Instr value = Find(in_.Name());
    return in_.Current() == '#' ? ReadElementOf(value) : value;
  }
  // JAX writes names alone, and it is slow to find that one is not a shape.
  const char* start = in_.at();
  const absl::string_view word = in_.Word();
  if (in_.Current() == ',' || in_.Current() == ')') {
    if (const InstrId* id = names_.Find(word))
      return computation_.module().Get(*id);
  }
  in_.MoveTo(start);
  const Shape shape = context_.shapes.ReadIfAny();
  const char* name_start = in_.Next();
  const bool unnamed = in_.Current() == ',' || in_.Current() == ')';
  const absl::string_view name = unnamed && is_bare_ ? "" : in_.Name();
  if (in_.Peek() == '(') {
    in_.MoveTo(name_start);
    const Instr nested = Nest() ? ReadOperation("", shape, start) : Instr();
    --context_.nesting;
    return nested;
  }
  if (name.empty() && !shape) in_.FailExpecting("an operand");
  if (is_bare_ && shape && in_.ok() &&
      (name.empty() || names_.Find(name) == nullptr)) {
    const Instr parameter = context_.editor.Add(
        computation_, {.opcode = Opcode::kParameter,
                       .shape = shape,
                       .number = computation_.parameter_count(),
                       .name = name,
                       .exact_name = !name.empty(),
                       .position = context_.PositionAt(start)});
    if (!name.empty()) names_.Insert(parameter.name(), parameter.id());
    return parameter;
  }
  const Instr operand = ReadElementOf(Find(name));
  if (operand && shape && !Resembles(shape, operand.shape())) {
    in_.FailAt(start,
               absl::StrCat("'", name, "' has the shape ",
                            operand.shape().text(), ", not ", shape.text()));
  }
  return operand;
}

}  // namespace hoist::text
