#include "hoist/hlo/semantics/factors.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hoist/hlo/semantics/custom_calls.h"
#include "hoist/hlo/semantics/factor_rules.h"
#include "hoist/hlo/semantics/op_rules.h"

namespace hoist {
namespace {

std::string NameOf(int factor) {
  constexpr int kLetters = 'z' - 'i' + 1;
  return factor < kLetters ? std::string(1, static_cast<char>('i' + factor))
                           : absl::StrCat("z", factor - kLetters + 1);
}

}  // namespace

absl::Span<const Factors::Link> Factors::LinksIn(int32_t first,
                                                 int32_t end) const {
  const Link* from =
      std::ranges::lower_bound(links_, first, {}, &Link::dimension);
  const Link* to = from;
  while (to != links_.end() && to->dimension < end) ++to;
  return absl::MakeConstSpan(from, to);
}

absl::InlinedVector<int, 2> Factors::Of(Side side, int64_t dimension) const {
  const auto first =
      static_cast<int32_t>(first_dims_[ArrayOf(side)] + dimension);
  absl::InlinedVector<int, 2> found;
  for (const Link& link : LinksIn(first, first + 1))
    found.push_back(link.factor);
  return found;
}

int64_t Factors::DimensionOf(Side side, int factor) const {
  const int array = ArrayOf(side);
  for (const Link& link : LinksIn(first_dims_[array], first_dims_[array + 1])) {
    if (link.factor == factor) return link.dimension - first_dims_[array];
  }
  return -1;
}

int64_t Factors::Follow(Side from, int64_t dimension, Side to) const {
  const absl::InlinedVector<int, 2> own = Of(from, dimension);
  if (own.size() != 1 || factors_[own[0]].kind != FactorKind::kPassesThrough)
    return -1;
  const int64_t found = DimensionOf(to, own[0]);
  return found >= 0 && Of(to, found).size() == 1 ? found : -1;
}

std::string Factors::ToString() const {
  std::string text;
  for (int array = 0; array + 1 < first_dims_.size(); ++array) {
    text += array == operand_count_ ? "->(" : array > 0 ? ",(" : "(";
    for (int32_t dim = first_dims_[array]; dim < first_dims_[array + 1];
         ++dim) {
      if (dim > first_dims_[array]) text += ',';
      const absl::Span<const Link> links = LinksIn(dim, dim + 1);
      if (links.empty()) text += '1';
      for (const Link& link : links) text += NameOf(link.factor);
    }
    text += ')';
  }
  const std::pair<FactorKind, absl::string_view> kinds[] = {
      {FactorKind::kReduced, "reduced"},
      {FactorKind::kNeighbours, "neighbours"},
      {FactorKind::kWhole, "whole"}};
  for (const auto& [kind, word] : kinds) {
    std::string names;
    for (int factor = 0; factor < factors_.size(); ++factor) {
      if (factors_[factor].kind == kind) names += NameOf(factor);
    }
    if (!names.empty()) absl::StrAppend(&text, " ", word, "={", names, "}");
  }
  return text;
}

bool PartitionsItself(Instr instr) {
  return instr.is(Opcode::kCustomCall) &&
         OperationName(instr) == "CustomSPMDPartitioning";
}

Factors FactorsOf(Instr instr) {
  const auto rule = RuleOf(instr.opcode()).factors;
  if (rule == nullptr || (instr.is(Opcode::kCopy) && OnlyForwards(instr)))
    return {};
  FactorBuilder builder(instr);
  rule(builder);
  return std::move(builder).Finish();
}

FactorBuilder::FactorBuilder(Instr instr) : instr_(instr) {
  built_.operand_count_ = instr.operand_count();
  for (const Instr operand : instr.operands())
    shapes_.push_back(operand.shape());
  if (instr.shape().is_tuple()) {
    for (const Shape leaf : instr.shape().Leaves()) shapes_.push_back(leaf);
  } else {
    shapes_.push_back(instr.shape());
  }
  built_.first_dims_.push_back(0);
  for (const Shape shape : shapes_)
    built_.first_dims_.push_back(built_.first_dims_.back() + shape.rank());
}

int64_t FactorBuilder::SizeOf(Side side, int64_t dimension) const {
  const int64_t size = ShapeOf(side).dim(dimension);
  return size == kUnboundedSize ? 1 : size;
}

int FactorBuilder::Add(int64_t size, FactorKind kind) {
  built_.factors_.push_back({size, kind});
  return static_cast<int>(built_.factors_.size()) - 1;
}

void FactorBuilder::Put(int factor, Side side, int64_t dimension) {
  built_.links_.push_back(
      {static_cast<int32_t>(built_.first_dims_[built_.ArrayOf(side)] +
                            dimension),
       factor});
}

int FactorBuilder::Join(FactorKind kind,
                        std::initializer_list<Dimension> dimensions) {
  const int factor =
      Add(SizeOf(dimensions.begin()->side, dimensions.begin()->index), kind);
  for (const auto& [side, index] : dimensions) Put(factor, side, index);
  return factor;
}

Factors FactorBuilder::Finish() && {
  absl::InlinedVector<bool, 32> is_linked(built_.first_dims_.back());
  for (const Factors::Link& link : built_.links_)
    is_linked[link.dimension] = true;
  for (int array = 0; array < shapes_.size(); ++array) {
    const Side side = Factors::Operand(array);  // The results follow them.
    for (int dim = 0; dim < shapes_[array].rank(); ++dim) {
      if (!is_linked[built_.first_dims_[array] + dim] && SizeOf(side, dim) != 1)
        Join(FactorKind::kWhole, {{side, dim}});
    }
  }
  // Factors are made from major to minor, so their numbers order a dimension.
  std::ranges::sort(built_.links_, {}, [](Factors::Link link) {
    return int64_t{link.dimension} << 32 | link.factor;
  });
  return std::move(built_);
}

}  // namespace hoist
