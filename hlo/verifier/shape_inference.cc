#include "hoist/hlo/verifier/shape_inference.h"

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "hoist/hlo/attributes.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/hlo/verifier/rule_support.h"
#include "hoist/hlo/verifier/shape_rules.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace internal {
namespace {

using Rule = ShapeOr (*)(const ShapeQuery&);

ShapeOr DeclaredShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireDeclared(op));
  return op.declared;
}

ShapeOr OperandShape(const ShapeQuery& op) { return op.operands[0]; }

ShapeOr TupleShape(const ShapeQuery& op) { return TupleOf(op.operands); }

ShapeOr OperandsShape(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireOperands(op, 1));
  return OneOrTuple(op.operands);
}

ShapeOr DeviceIdShape(const ShapeQuery& /*op*/) {
  return Shape::Scalar(ElementType::kU32);
}

ShapeOr RngStateShape(const ShapeQuery& /*op*/) {
  return Shape::Array(ElementType::kU64, {2});
}

ShapeOr AfterAllShape(const ShapeQuery& /*op*/) { return Shape::Token(); }

// The rule of an op whose operands may be tuples or tokens, or else null.
Rule RuleOnValues(Opcode opcode) {
  switch (opcode) {
    // clang-format off
    case Opcode::kParameter:
    case Opcode::kBitcast:
    case Opcode::kUnknown: return DeclaredShape;
    case Opcode::kCopy:
    case Opcode::kDomain:
    case Opcode::kOptBarrier:
    case Opcode::kAddDependency:
    case Opcode::kAllReduceDone: return OperandShape;
    case Opcode::kConstant: return ConstantShape;
    case Opcode::kTuple: return TupleShape;
    case Opcode::kGetTupleElement: return GetTupleElementShape;
    case Opcode::kAfterAll: return AfterAllShape;
    case Opcode::kRngBitGenerator: return RngBitGeneratorShape;
    case Opcode::kCall:
    case Opcode::kFusion: return CallShape;
    case Opcode::kConditional: return ConditionalShape;
    case Opcode::kWhile: return WhileShape;
    case Opcode::kCustomCall: return CustomCallShape;
    case Opcode::kScan: return ScanShape;
    case Opcode::kCollectivePermute:
    case Opcode::kCollectivePermuteStart: return CollectivePermuteShape;
    case Opcode::kCopyStart: return CopyStartShape;
    case Opcode::kAsyncStart: return AsyncStartShape;
    case Opcode::kAsyncUpdate: return AsyncUpdateShape;
    case Opcode::kAllGatherDone:
    case Opcode::kCollectivePermuteDone:
    case Opcode::kCopyDone:
    case Opcode::kAsyncDone: return DoneShape;
    case Opcode::kInfeed:
    case Opcode::kOutfeed:
    case Opcode::kSend:
    case Opcode::kSendDone:
    case Opcode::kRecv:
    case Opcode::kRecvDone: return TransferShape;
    default: return nullptr;
      // clang-format on
  }
}

// The rule of any other op: its operands must be arrays.
Rule RuleOnArrays(Opcode opcode) {
  switch (opcode) {
    // clang-format off
    case Opcode::kIota: return IotaShape;
    case Opcode::kReplicaId:
    case Opcode::kPartitionId: return DeviceIdShape;
    case Opcode::kBitcastConvert: return BitcastConvertShape;
    case Opcode::kConvert: return ConvertShape;
    case Opcode::kStochasticConvert: return StochasticConvertShape;
    case Opcode::kReducePrecision: return ReducePrecisionShape;
    case Opcode::kCompare: return CompareShape;
    case Opcode::kClamp: return ClampShape;
    case Opcode::kSelect: return SelectShape;
    case Opcode::kBroadcast: return BroadcastShape;
    case Opcode::kConcatenate: return ConcatenateShape;
    case Opcode::kDynamicReshape: return DynamicReshapeShape;
    case Opcode::kDynamicSlice: return DynamicSliceShape;
    case Opcode::kDynamicUpdateSlice: return DynamicUpdateSliceShape;
    case Opcode::kGather: return GatherShape;
    case Opcode::kGetDimensionSize: return GetDimensionSizeShape;
    case Opcode::kSetDimensionSize: return SetDimensionSizeShape;
    case Opcode::kPad: return PadShape;
    case Opcode::kReshape: return ReshapeShape;
    case Opcode::kReverse: return ReverseShape;
    case Opcode::kSlice: return SliceShape;
    case Opcode::kTranspose: return TransposeShape;
    case Opcode::kMap: return MapShape;
    case Opcode::kReduce: return ReduceShape;
    case Opcode::kReduceWindow: return ReduceWindowShape;
    case Opcode::kScatter: return ScatterShape;
    case Opcode::kSelectAndScatter: return SelectAndScatterShape;
    case Opcode::kSort: return SortShape;
    case Opcode::kTopK: return TopKShape;
    case Opcode::kBatchNormGrad:
    case Opcode::kBatchNormInference:
    case Opcode::kBatchNormTraining: return BatchNormShape;
    case Opcode::kCholesky: return CholeskyShape;
    case Opcode::kTriangularSolve: return TriangularSolveShape;
    case Opcode::kFft: return FftShape;
    case Opcode::kConvolution: return ConvolutionShape;
    case Opcode::kDot: return DotShape;
    case Opcode::kRaggedDot: return RaggedDotShape;
    case Opcode::kScaledDot: return ScaledDotShape;
    case Opcode::kAllGather:
    case Opcode::kAllGatherStart: return AllGatherShape;
    case Opcode::kAllReduce:
    case Opcode::kAllReduceStart: return AllReduceShape;
    case Opcode::kReduceScatter: return ReduceScatterShape;
    case Opcode::kAllToAll: return AllToAllShape;
    case Opcode::kRaggedAllToAll: return RaggedAllToAllShape;
    case Opcode::kCollectiveBroadcast: return OperandsShape;
    case Opcode::kRng: return RngShape;
    case Opcode::kRngGetAndUpdateState: return RngStateShape;
    // clang-format on
    default:
      if (!HasTrait(opcode, kElementwise)) return nullptr;
      return InfoOf(opcode).arity == 1 ? UnaryShape : BinaryShape;
  }
}

absl::Status RequireCallees(const ShapeQuery& op) {
  HOIST_RETURN_IF_ERROR(RequireCalleeCount(op.opcode, op.callees.size()));
  for (const Computation callee : op.callees) {
    HOIST_REQUIRE(callee && callee.root(),
                  "expected a called computation with a root, found none");
    for (int i = 0; i < callee.parameter_count(); ++i) {
      HOIST_REQUIRE(callee.parameter(i), callee.name(), " has no parameter ",
                    i);
    }
  }
  return absl::OkStatus();
}

// An absent list or string is an empty one, so only the others can be missing.
absl::Status RequireAttributes(const ShapeQuery& op) {
  for (const Attr key : InfoOf(op.opcode).required) {
    const AttrKind kind = InfoOf(key).kind;
    if (kind == AttrKind::kInt || kind == AttrKind::kFloat ||
        kind == AttrKind::kWord || kind == AttrKind::kDimLabels ||
        kind == AttrKind::kBraced) {
      HOIST_REQUIRE(op.attributes->has(key), "expected the attribute ",
                    InfoOf(key).name, ", found none");
    }
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace internal

absl::StatusOr<Shape> InferShape(const ShapeQuery& query) {
  static const Attributes* const kNoAttributes = new Attributes;
  ShapeQuery op = query;
  if (op.attributes == nullptr) op.attributes = kNoAttributes;

  const OpInfo& info = InfoOf(op.opcode);
  HOIST_REQUIRE(info.arity == kVariadic || info.arity == op.operands.size(),
                "expected ", info.arity,
                info.arity == 1 ? " operand" : " operands", ", found ",
                op.operands.size());
  for (const Shape operand : op.operands) {
    HOIST_REQUIRE(operand, "an operand has no shape");
  }
  HOIST_RETURN_IF_ERROR(internal::RequireCallees(op));
  HOIST_RETURN_IF_ERROR(internal::RequireAttributes(op));

  internal::Rule rule = internal::RuleOnValues(op.opcode);
  if (rule == nullptr) {
    HOIST_RETURN_IF_ERROR(internal::RequireArrays(op));
    rule = internal::RuleOnArrays(op.opcode);
  }
  HOIST_REQUIRE(rule != nullptr, info.name, " has no shape rule");
  return rule(op);
}

}  // namespace hoist
