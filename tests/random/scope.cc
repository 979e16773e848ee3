#include "hoist/tests/random/scope.h"

#include <limits>

#include "absl/strings/str_cat.h"
#include "hoist/support/byte_size.h"

namespace hoist {

using enum ElementType;

Shape RandomArrayShape(Random& random) {
  const ElementType type = OneOf(random, {kF32, kF32, kF32, kF32, kF32, kF32,
                                          kS32, kS32, kBF16, kPred, kU8});
  return Shape::Array(type, OneOf<std::vector<int64_t>>(random, {{},
                                                                 {4},
                                                                 {8},
                                                                 {8},
                                                                 {2, 4},
                                                                 {2, 4},
                                                                 {4, 2},
                                                                 {4, 4},
                                                                 {1, 4},
                                                                 {2, 2, 2},
                                                                 {3, 6}}));
}

Sharding UsualSharding(Shape shape) {
  if (shape.is_tuple()) {
    std::vector<Sharding> leaves;
    for (const Shape leaf : shape.Leaves())
      leaves.push_back(UsualSharding(leaf));
    if (leaves.empty()) leaves.push_back(Sharding::Replicated());
    return Sharding::Tuple(leaves);
  }
  if (shape.rank() == 0 || shape.dim(0) % 2 != 0) return Sharding::Replicated();
  std::vector<int64_t> tiles(shape.rank(), 1);
  tiles[0] = 2;
  return Sharding::Of(
      {.kind = ShardingKind::kTiled, .tile_dims = tiles, .iota_dims = {2}});
}

Instr Scope::Pin(Instr value) {
  if (sharded_) editor().SetSharding(value, UsualSharding(value.shape()));
  return value;
}

Instr Scope::Keep(Instr value) {
  if (sharded_ && value.shape().is_array() && !value.sharding() &&
      !random_.OneIn(3)) {
    editor().SetSharding(value, random_.OneIn(4)
                                    ? Sharding::Replicated()
                                    : UsualSharding(value.shape()));
  }
  if (random_.OneIn(8)) {
    editor().SetMetadata(
        value, {.fields = absl::StrCat("op_name=\"op", value.index(), "\"")});
  }
  values_.push_back(value);
  for (int i = 0; i < value.shape().tuple_size(); ++i) {
    if (!random_.OneIn(8)) Keep(builder_.GetTupleElement(value, i));
  }
  return value;
}

Instr Scope::AnyArray() {
  const auto count = static_cast<int64_t>(values_.size());
  for (int attempt = 0; count > 0 && attempt < 12; ++attempt) {
    const Instr value =
        values_[count - 1 - random_.Below(1 + random_.Below(count))];
    if (value.shape().is_array() && (value.use_count() == 0 || attempt >= 2))
      return value;
  }
  return Keep(Constant(RandomArrayShape(random_), random_));
}

Instr Scope::AnyNumbers() {
  const Instr value = AnyArray();
  return value.shape().type() == kPred ? builder_.Convert(value, kS32) : value;
}

Instr Scope::ValueOf(Shape shape) {
  Instr found;
  for (const Instr value : values_) {
    if (value.shape() == shape &&
        (!found || value.use_count() == 0 || random_.OneIn(2)))
      found = value;
  }
  if (found && !random_.OneIn(5)) return found;
  if (shape.is_token()) return Keep(builder_.Op(Opcode::kAfterAll, shape, {}));
  if (shape.is_array())
    return Keep(random_.OneIn(5) ? Constant(shape, random_)
                                 : Adapt(AnyArray(), shape));
  std::vector<Instr> elements;
  for (const Shape element : shape.elements())
    elements.push_back(ValueOf(element));
  return builder_.Tuple(elements);
}

Instr Scope::Adapt(Instr source, Shape shape) {
  Instr value = source;
  const int64_t has = value.shape().element_count();
  const int64_t needs = shape.element_count();
  if (has == 0 || needs == 0) return Constant(shape, random_);
  if (value.shape().rank() == 0 && shape.rank() > 0) {
    value = builder_.Broadcast(value, shape.dims());
  } else if (has != needs) {
    const int64_t repeats = CeilDivide(needs, has);
    if (value.shape().rank() != 1) value = builder_.Reshape(value, {has});
    if (repeats > 1)
      value = builder_.Reshape(builder_.Broadcast(value, {repeats, has}, {1}),
                               {repeats * has});
    const int64_t start = random_.Below(repeats * has - needs + 1);
    if (repeats * has > needs)
      value = builder_.Slice(value, {{start, start + needs}});
  }
  if (value.shape().dims() != shape.dims())
    value = builder_.Reshape(value, shape.dims());
  if (shape.type() == kPred && value.shape().type() != kPred) {
    value = builder_.Compare(OneOf(random_, {"GT", "LE"}), value,
                             Constant(value.shape(), random_));
  } else if (value.shape().type() != shape.type()) {
    value = builder_.Convert(value, shape.type());
  }
  return value.shape() == shape && value != source
             ? value
             : builder_.Op(Opcode::kCopy, shape, {value});
}

Instr Scope::Constant(Shape shape, Random& random) {
  const auto draw = [&] {
    return random.OneIn(40) ? std::numeric_limits<double>::infinity()
                            : OneOf(random, {0.0, 0.0, 1.0, 1.0, -0.0, -1.0,
                                             2.0, 0.5, 3.0, -2.25});
  };
  if (shape.rank() > 0 && !random.OneIn(4)) {
    return builder_.Op(Opcode::kBroadcast, shape,
                       {builder_.FloatConstant(shape.type(), draw())});
  }
  Literal literal = Literal::Zeros(shape);
  for (int64_t i = 0; i < shape.element_count(); ++i)
    literal.SetDouble(i, draw());
  return builder_.Constant(literal);
}

Computation Scope::Combiner(ElementType type, Random& random) {
  const Computation combiner = editor().AddComputation("combine");
  Builder inside(editor(), combiner);
  const Instr left = inside.Parameter(0, Shape::Scalar(type));
  const Instr right = inside.Parameter(1, Shape::Scalar(type));
  editor().SetRoot(inside.Binary(
      OneOf(random, {Opcode::kAdd, Opcode::kAdd, Opcode::kMaximum}), left,
      right));
  return combiner;
}

}  // namespace hoist
