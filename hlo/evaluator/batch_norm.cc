// The three batch-norm ops, in double precision.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "hoist/hlo/evaluator/kernels.h"
#include "hoist/hlo/evaluator/strided.h"
#include "hoist/hlo/evaluator/wide.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/opcode.h"
#include "hoist/hlo/shape.h"

namespace hoist::internal {
namespace {

using Values = std::vector<double>;

// The first operand, and which feature each of its elements belongs to.
class Batch {
 public:
  explicit Batch(const KernelCall& call)
      : values(Widened<double>(call.operands[0])),
        epsilon_(call.attributes().real(Attr::kEpsilon)) {
    const int64_t dimension = call.attributes().integer(Attr::kFeatureIndex);
    const DimSpan dims = call.operands[0].shape().dims();
    features_ = dims[dimension];
    stride_ = RowMajorStrides(dims)[dimension];
  }

  size_t FeatureOf(size_t element) const {
    return element / stride_ % features_;
  }
  double per_feature() const {
    return static_cast<double>(values.size()) / features_;
  }
  double Deviation(double variance) const {
    return std::sqrt(variance + epsilon_);
  }

  template <typename Term>
  Values SumByFeature(Term term) const {
    Values sums(features_);
    for (size_t i = 0; i < values.size(); ++i)
      sums[FeatureOf(i)] += term(i, FeatureOf(i));
    return sums;
  }

  void Normalize(const Values& mean, const Values& variance) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] =
          (values[i] - mean[FeatureOf(i)]) / Deviation(variance[FeatureOf(i)]);
    }
  }

  void Rescale(const Values& scale, const Values& offset) {
    for (size_t i = 0; i < values.size(); ++i) {
      values[i] = values[i] * scale[FeatureOf(i)] + offset[FeatureOf(i)];
    }
  }

  Values values;

 private:
  double epsilon_;
  size_t features_;
  size_t stride_;
};

Literal Triple(Shape shape, const Values& first, const Values& second,
               const Values& third) {
  return Literal::Tuple({Narrowed(first, shape.element(0)),
                         Narrowed(second, shape.element(1)),
                         Narrowed(third, shape.element(2))});
}

}  // namespace

Literal BatchNorm(const KernelCall& call) {
  Batch x(call);
  const auto operand = [&](int i) { return Widened<double>(call.operands[i]); };
  const Values scale = operand(1);
  const double count = x.per_feature();
  if (call.instr.is(Opcode::kBatchNormInference)) {
    x.Normalize(operand(3), operand(4));
    x.Rescale(scale, operand(2));
    return Narrowed(x.values, call.shape);
  }
  if (call.instr.is(Opcode::kBatchNormTraining)) {
    const Values mean =
        x.SumByFeature([&](size_t i, size_t) { return x.values[i] / count; });
    const Values variance = x.SumByFeature([&](size_t i, size_t f) {
      return std::pow(x.values[i] - mean[f], 2) / count;
    });
    x.Normalize(mean, variance);
    x.Rescale(scale, operand(2));
    return Triple(call.shape, x.values, mean, variance);
  }
  const Values variance = operand(3);
  Values gradient = operand(4);
  x.Normalize(operand(2), variance);
  const Values of_offset =
      x.SumByFeature([&](size_t i, size_t) { return gradient[i]; });
  const Values of_scale = x.SumByFeature(
      [&](size_t i, size_t) { return gradient[i] * x.values[i]; });
  for (size_t i = 0; i < gradient.size(); ++i) {
    const size_t f = x.FeatureOf(i);
    gradient[i] =
        scale[f] / x.Deviation(variance[f]) *
        (gradient[i] - (of_offset[f] + x.values[i] * of_scale[f]) / count);
  }
  return Triple(call.shape, gradient, of_scale, of_offset);
}

}  // namespace hoist::internal
