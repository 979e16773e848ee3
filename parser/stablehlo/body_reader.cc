#include "hoist/parser/stablehlo/body_reader.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/sharding/annotation_names.h"
#include "hoist/parser/stablehlo/op_import.h"
#include "hoist/parser/stablehlo/words.h"

namespace hoist::stablehlo {
namespace {

std::string TypeText(Shape shape) {
  std::string text;
  AppendType(shape, text);
  return text;
}

}  // namespace

void BodyReader::ReadArguments(std::vector<Argument>& arguments) {
  in_.List('(', ')', [&] {
    Argument& argument =
        arguments.emplace_back(Argument{.name = scopes_.ReadName()});
    in_.Expect(':');
    argument.shape = context_.types.Read();
    if (in_.Peek() == '{') context_.ReadDictionary(argument.attributes);
    argument.location = context_.ReadLocation();
  });
}

void BodyReader::ReadRegion(Region& region, Scopes::Kind kind,
                            absl::Span<const Argument> arguments,
                            bool ends_in_return) {
  if (scopes_.depth() >= kMaxCallDepth)
    in_.Fail(
        absl::StrCat("regions nest deeper than the limit of ", kMaxCallDepth));
  in_.Expect('{');
  if (!in_.ok()) return;
  scopes_.Enter(region, kind);
  std::vector<Argument> of_block;
  if (in_.Eat('^')) {
    ReadIdentifier(in_);
    if (in_.Peek() == '(') ReadArguments(of_block);
    in_.Expect(':');
  }
  for (const Argument& argument : of_block.empty() ? arguments : of_block) {
    if (in_.ok()) scopes_.AddArgument(argument);
  }
  Operation op;
  bool has_ended = !ends_in_return && in_.Peek() == '}';
  while (in_.ok() && !has_ended)
    has_ended = ReadOperation(op, region, ends_in_return);
  if (in_.Peek() == '^')
    in_.Fail(
        "a region must have one block: branches between blocks are not "
        "supported");
  in_.Expect('}');
  scopes_.Leave();
}

bool BodyReader::ReadOperation(Operation& op, Region& region,
                               bool ends_in_return) {
  op.Clear();
  absl::InlinedVector<ResultName, 2> names;
  int64_t named = 0;
  if (in_.Peek() == '%') {
    in_.ListUntil('=', [&] {
      const absl::string_view name = scopes_.ReadName();
      names.push_back({name, in_.Eat(':') ? in_.IntIn(1, kMaxTupleLeaves,
                                                      "a count of results")
                                          : 1});
      named += names.back().count;
    });
  }
  op.at = in_.Next();
  op.position = context_.PositionAt(op.at);
  const bool is_generic = in_.Current() == '"';
  if (!is_generic && !text::IsNameStart(in_.Current()))
    in_.FailExpecting("an op, or a return to end the region");
  op.name = ReadKey(in_);
  if (!in_.ok()) return true;
  op.row = RowNamed(op.name);

  if (is_generic) {
    ReadGeneric(op);
  } else if (op.row == nullptr) {
    in_.FailAt(op.at, absl::StrCat("unknown op ", op.name,
                                   ": an op that is not known can be read only "
                                   "in MLIR's generic syntax "
                                   "(--mlir-print-op-generic)"));
  } else if (op.row->form == Form::kReturn) {
    ReadReturn(op);
  } else if (op.row->form == Form::kManual || op.row->form == Form::kNamed) {
    ReadComputation(op);
  } else if (op.row->opcode == Opcode::kWhile) {
    ReadWhile(op);
  } else if (op.row->opcode == Opcode::kReduce) {
    ReadReduce(op);
  } else if (op.row->opcode == Opcode::kScan) {
    ReadScan(op);
  } else {
    ReadItems(op);
  }
  const absl::string_view location = context_.ReadLocation();
  if (!in_.ok()) return true;
  if (!names.empty() && named != op.results.size()) {
    in_.FailAt(names[0].name.data(),
               absl::StrCat("expected names for ", op.results.size(),
                            " result(s), found ", named));
    return true;
  }

  // What ends the region of an unknown op may be unknown too.
  const bool is_plain = op.results.empty() && op.regions.empty() &&
                        op.properties.empty() && op.attributes.all().empty();
  const bool is_last = !ends_in_return && in_.Peek() == '}';
  if (op.row == nullptr ? is_last && is_plain : op.row->form == Form::kReturn) {
    region.results = op.operands;
    region.terminator = op.name;
    return true;
  }
  const uint32_t first = context_.editor.module().instruction_limit();
  results_.clear();
  OpImport(context_, scopes_.body(), op, results_).Run();
  if (!in_.ok()) return true;
  if (!location.empty())
    context_.located.push_back(
        {first, context_.editor.module().instruction_limit(), location});
  size_t next = 0;
  for (const auto& [name, count] : names) {
    scopes_.Define(name, absl::MakeSpan(results_).subspan(next, count));
    next += count;
  }
  return is_last;
}

void BodyReader::ReadRegionOf(Operation& op,
                              absl::Span<const Argument> arguments) {
  const bool is_loop = op.row != nullptr && op.row->opcode == Opcode::kWhile;
  const bool is_bundled =
      is_loop || (op.row != nullptr && op.row->opcode == Opcode::kConditional);
  const bool is_manual = op.row != nullptr && op.row->form == Form::kManual;
  Region region = {.body = context_.editor.AddComputation(
                       is_manual ? kManualBodyName : "region")};
  if (is_loop && !op.regions.empty())
    region.captures = op.regions.back().captures;
  ReadRegion(region,
             op.row == nullptr ? Scopes::Kind::kOpen
             : is_bundled      ? Scopes::Kind::kBundled
                               : Scopes::Kind::kClosed,
             arguments, /*ends_in_return=*/op.row != nullptr);
  op.regions.push_back(std::move(region));
}

void BodyReader::ReadOperands(Operation& op) {
  in_.List('(', ')', [&] { op.operands.push_back(scopes_.ReadUse()); });
}

void BodyReader::ReadAttributes(Operation& op) {
  if (in_.Peek() == '{') context_.ReadDictionary(op.attributes);
}

void BodyReader::CheckOperand(const Operation& op, size_t index) {
  const char* start = in_.Next();
  const Shape written = context_.types.Read();
  if (!in_.ok()) return;
  if (index >= op.operands.size())
    return in_.FailAt(start, "there are more types here than operands");
  if (const Shape own = op.operands[index].shape();
      !SameIgnoringLayout(own, written))
    in_.FailAt(start, absl::StrCat("operand ", index, " is a ", TypeText(own),
                                   ", not a ", TypeText(written)));
}

void BodyReader::ReadFunctionType(Operation& op) {
  size_t count = 0;
  in_.List('(', ')', [&] { CheckOperand(op, count++); });
  if (count != op.operands.size()) in_.Fail("expected a type for each operand");
  in_.Expect("->");
  context_.types.ReadResults(op.results);
}

void BodyReader::ReadGeneric(Operation& op) {
  ReadOperands(op);
  if (in_.Peek() == '[') in_.Fail("branches between blocks are not supported");
  if (in_.Peek() == '<' && op.row == nullptr) {
    op.properties = ReadBracketedText(in_);
  } else if (in_.Eat('<')) {
    context_.ReadDictionary(op.attributes);
    in_.Expect('>');
  }
  if (in_.Eat('(')) in_.ListUntil(')', [&] { ReadRegionOf(op); });
  ReadAttributes(op);
  in_.Expect(':');
  ReadFunctionType(op);
}

void BodyReader::ReadItems(Operation& op) {
  constexpr absl::string_view kPlaces = "01";
  size_t unkeyed = 0;
  for (char next = in_.Peek(); in_.ok() && next != ':'; next = in_.Peek()) {
    if (next == '%') {
      op.operands.push_back(scopes_.ReadUse());
    } else if (next == '{') {
      ReadAttributes(op);
    } else if (next == ',' || next == '(' || next == ')') {
      in_.Eat(next);
    } else if (const absl::string_view item = ReadItemText(in_);
               text::IsNameStart(next) && in_.Eat('=')) {
      op.attributes.Add(item, context_.Resolve(ReadItemText(in_)));
    } else if (unkeyed < kPlaces.size()) {
      op.attributes.Add(kPlaces.substr(unkeyed++, 1), context_.Resolve(item));
    } else {
      in_.FailAt(item.data(), "expected an operand, a key or ':' here");
    }
  }
  in_.Expect(':');
  ReadTypes(op);
  if (op.row->form == Form::kCallOfItsName) ReadAttributes(op);
}

void BodyReader::ReadTypes(Operation& op) {
  if (in_.Peek() == '(') return ReadFunctionType(op);
  const char* start = in_.Next();
  if (op.row->opcode == Opcode::kOptBarrier && op.operands.empty()) return;
  do {
    op.results.push_back(context_.types.Read());
  } while (in_.Eat(','));
  if (in_.Eat("->")) {
    op.results.clear();
    return context_.types.ReadResults(op.results);
  }
  if (!in_.ok() || op.row->opcode == Opcode::kOptBarrier) return;
  // The last type is the result's, and that of the last operand.
  op.results.erase(op.results.begin(), op.results.end() - 1);
  const bool is_test =
      op.row->form == Form::kCallOfItsName && op.name != "interpreter.probe";
  if (!op.operands.empty() &&
      (op.row->spelling == Spelling::kUniform || is_test) &&
      !SameIgnoringLayout(op.operands.back().shape(), op.results[0]))
    in_.FailAt(start, absl::StrCat("the operand is a ",
                                   TypeText(op.operands.back().shape())));
  if (is_test || op.row->form == Form::kGroup) op.results.clear();
}

void BodyReader::ReadReturn(Operation& op) {
  ReadAttributes(op);
  if (in_.Peek() != '%') return;
  do {
    op.operands.push_back(scopes_.ReadUse());
  } while (in_.Eat(','));
  ReadAttributes(op);
  in_.Expect(':');
  for (size_t i = 0; i < op.operands.size(); ++i) {
    if (i > 0) in_.Expect(',');
    CheckOperand(op, i);
  }
}

void BodyReader::ReadWhile(Operation& op) {
  std::vector<Argument> arguments;
  in_.List('(', ')', [&] {
    arguments.push_back({.name = scopes_.ReadName()});
    in_.Expect('=');
    op.operands.push_back(scopes_.ReadUse());
  });
  for (size_t i = 0; i < arguments.size() && in_.ok(); ++i) {
    in_.Expect(i == 0 ? ':' : ',');
    CheckOperand(op, i);
    op.results.push_back(arguments[i].shape = op.operands[i].shape());
  }
  if (in_.EatWord("attributes")) ReadAttributes(op);
  for (const absl::string_view word : {"cond", "do"}) {
    in_.Expect(word);
    ReadRegionOf(op, arguments);
  }
}

void BodyReader::ReadReduce(Operation& op) {
  std::vector<Instr> starts;
  do {
    in_.Expect('(');
    op.operands.push_back(scopes_.ReadUse());
    in_.Expect("init:");
    starts.push_back(scopes_.ReadUse());
    in_.Expect(')');
  } while (in_.Eat(','));
  op.operands.insert(op.operands.end(), starts.begin(), starts.end());
  const absl::string_view applied = in_.EatWord("applies") ? ReadKey(in_) : "";
  in_.Expect("across");
  ReadKeyedValues(op);
  ReadAttributes(op);
  in_.Expect(':');
  ReadFunctionType(op);
  if (!in_.ok()) return;
  if (!applied.empty())
    return op.regions.push_back(
        {.body = ReducerOf(applied, starts[0].shape().WithDefaultLayout())});

  in_.Expect("reducer");
  std::vector<Argument> pairs;
  for (size_t i = 0; i < starts.size(); ++i) {
    ReadArguments(pairs);
    if (pairs.size() != 2 * i + 2)
      return in_.Fail("expected two arguments for each input");
  }
  std::vector<Argument> arguments;
  for (size_t i = 0; i < pairs.size(); ++i)
    arguments.push_back(pairs[i % starts.size() * 2 + i / starts.size()]);
  ReadRegionOf(op, arguments);
}

Computation BodyReader::ReducerOf(absl::string_view name, Shape scalar) {
  const OpRow* row = RowNamed(name);
  if (row == nullptr || !HasTrait(row->opcode, kElementwise) ||
      InfoOf(row->opcode).arity != 2) {
    in_.FailAt(name.data(), "expected an elementwise op of two operands");
    return {};
  }
  return context_.ReducerOf(row->opcode, scalar, context_.PositionAt(in_.at()));
}

void BodyReader::ReadKeyedValues(Operation& op) {
  while (text::IsNameStart(in_.Peek()) && in_.PeekWord() != "attributes") {
    const absl::string_view key = ReadKey(in_);
    in_.Expect('=');
    op.attributes.Add(key, ReadItemText(in_));
    in_.Eat(',');
  }
}

void BodyReader::ReadScan(Operation& op) {
  ReadOperands(op);
  op.carry_count = -std::ssize(op.operands);
  in_.Expect("inits");
  ReadOperands(op);
  op.carry_count += std::ssize(op.operands);
  ReadKeyedValues(op);
  if (in_.EatWord("attributes")) ReadAttributes(op);
  ReadRegionOf(op);
  ReadAttributes(op);
  in_.Expect(':');
  ReadFunctionType(op);
}

void BodyReader::ReadComputation(Operation& op) {
  if (in_.Eat('<')) {
    op.attributes.Add("name", in_.RawString());
    in_.Expect('>');
  }
  ReadOperands(op);
  ReadKeyedValues(op);
  std::vector<Argument> arguments;
  ReadArguments(arguments);
  ReadRegionOf(op, arguments);
  ReadAttributes(op);
  in_.Expect(':');
  ReadFunctionType(op);
}

}  // namespace hoist::stablehlo
