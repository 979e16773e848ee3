#include "hoist/passes/fit/spreading.h"

#include <cstdint>
#include <optional>

#include "hoist/passes/fit/fence.h"

namespace hoist::fit {

std::optional<Spread> Spread::Of(Instr value, const Prices& prices) {
  const Placement& placement = prices.placement();
  if (!placement.Knows(value) || !MayBeHeld(value) ||
      !placement.Constrains(value.parent()))
    return std::nullopt;
  Spread spread;
  spread.placement_ = &placement;
  spread.like_ = value.parent();
  spread.given_ = spread.spread_ = placement.TilingOf(value);
  const AxisList spare = placement.SpareAxes(spread.given_, value.parent());
  const int64_t count = partition::CountOf(spare);
  for (int dim = 0; dim < value.shape().rank() && count > 1 &&
                    spread.given_.unreduced.empty();
       ++dim) {
    if (!spread.given_.dims[dim].empty() ||
        value.shape().dim(dim) % count != 0 ||
        placement.IsReadInPieces(value, dim, spare))
      continue;
    spread.spread_.dims[dim] = spare;
    spread.saved_bytes_ = prices.BytesOf(value) - prices.BytesOf(value) / count;
    return spread;
  }
  return std::nullopt;
}

Instr Spread::Out(Builder& builder, Instr value) const {
  // Shardy gives the last of a chain of constraints to the value's other
  // readers too, but not through a barrier.
  const Instr apart = builder.Unary(Opcode::kOptBarrier, value);
  return placement_->Constrained(
      builder, like_, placement_->Constrained(builder, like_, apart, given_),
      spread_);
}

Instr Spread::Back(Builder& builder, Instr spread) const {
  return placement_->Constrained(
      builder, like_, placement_->Constrained(builder, like_, spread, spread_),
      given_);
}

Instr Spread::Stacked(Builder& builder, Instr stack) const {
  Tiling tiling = spread_;
  tiling.dims.insert(tiling.dims.begin(), AxisList());
  return placement_->Constrained(builder, like_, stack, tiling);
}

}  // namespace hoist::fit
