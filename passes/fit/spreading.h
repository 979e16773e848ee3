// Internal.

#ifndef HOIST_PASSES_FIT_SPREADING_H_
#define HOIST_PASSES_FIT_SPREADING_H_

#include <cstdint>
#include <optional>

#include "hoist/hlo/builder.h"
#include "hoist/hlo/module.h"
#include "hoist/passes/fit/prices.h"

namespace hoist::fit {

// A way to keep a value split over the devices that would each hold a copy of
// it.
class Spread {
 public:
  // Nothing if no device holds a copy, or no dimension can be split further.
  // One that a reader splits over those devices cannot.
  static std::optional<Spread> Of(Instr value, const Prices& prices);

  int64_t saved_bytes() const { return saved_bytes_; }
  // From the value as it is to the spread one, and back.
  Instr Out(Builder& builder, Instr value) const;
  Instr Back(Builder& builder, Instr spread) const;
  // Holds a stack of spread values, or a row of one, to their split.
  Instr Stacked(Builder& builder, Instr stack) const;

 private:
  const Placement* placement_ = nullptr;
  Computation like_;
  Tiling given_;
  Tiling spread_;
  int64_t saved_bytes_ = 0;
};

}  // namespace hoist::fit

#endif  // HOIST_PASSES_FIT_SPREADING_H_
