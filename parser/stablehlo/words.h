// Internal: the names and numbers that the reader and the writer must agree on.

#ifndef HOIST_PARSER_STABLEHLO_WORDS_H_
#define HOIST_PARSER_STABLEHLO_WORDS_H_

#include <cstdint>

#include "absl/strings/string_view.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/opcode.h"

namespace hoist::stablehlo {

// The frontend attribute that holds the pairs of a send or a receive.
inline constexpr absl::string_view kSendPairsKey =
    "_xla_send_recv_source_target_pairs";

// By their numbers.
inline constexpr absl::string_view kBarrierDirections[] = {"NONE", "FORWARD",
                                                           "BACKWARD", "BOTH"};
inline constexpr absl::string_view kApiVersions[] = {
    "API_VERSION_UNSPECIFIED", "", "API_VERSION_STATUS_RETURNING",
    "API_VERSION_STATUS_RETURNING_UNIFIED", "API_VERSION_TYPED_FFI"};
inline constexpr int kTypedApiVersion = 4;

// Named attributes of our own, which say how to write something back.
inline constexpr absl::string_view kOwnPrefix = "hoist.";
inline constexpr absl::string_view kOpNameAttribute = "hoist.op";
inline constexpr absl::string_view kPublicAttribute = "hoist.public";
// What only HLO's header has a field for goes into a module's attributes.
inline constexpr absl::string_view kHeaderPrefix = "hlo.";

// A dot's algorithm: what HLO calls it, and the fields that StableHLO gives it.
struct DotAlgorithm {
  absl::string_view name;
  absl::string_view inputs;  // "f8" stands for any such type.
  absl::string_view accumulator;
  int operations = 1;
  bool is_imprecise = false;
};

inline constexpr DotAlgorithm kDotAlgorithms[] = {
    {"dot_any_f8_any_f8_f32", "f8", "f32"},
    {"dot_any_f8_any_f8_f32_fast_accum", "f8", "f32", 1, true},
    {"dot_f16_f16_f16", "f16", "f16"},
    {"dot_f16_f16_f32", "f16", "f32"},
    {"dot_bf16_bf16_bf16", "bf16", "bf16"},
    {"dot_bf16_bf16_f32", "bf16", "f32"},
    {"dot_bf16_bf16_f32_x3", "bf16", "f32", 3},
    {"dot_bf16_bf16_f32_x6", "bf16", "f32", 6},
    {"dot_bf16_bf16_f32_x9", "bf16", "f32", 9},
    {"dot_tf32_tf32_f32", "tf32", "f32"},
    {"dot_tf32_tf32_f32_x3", "tf32", "f32", 3},
    {"dot_f32_f32_f32", "f32", "f32"},
    {"dot_f64_f64_f64", "f64", "f64"},
};

// HLO's words for these are StableHLO's in lower case, after this prefix.
inline absl::string_view LowerCasePrefixOf(Attr attr) {
  return attr == Attr::kRngAlgorithm || attr == Attr::kDistribution ? "rng_"
                                                                    : "";
}

// How many integers each dimension has in HLO's attribute.
inline int ColumnCountOf(Attr attr) { return attr == Attr::kWindow ? 7 : 3; }

// Where the unknown op's integers in Attr::kUnknownMlir stand.
enum UnknownSlot : uint8_t {
  kOwnOperandCount,  // The rest are what its regions capture, region by region.
  kHasResultList,
  kFirstRegion,  // Then, for each, the count of its own arguments.
};

}  // namespace hoist::stablehlo

#endif  // HOIST_PARSER_STABLEHLO_WORDS_H_
