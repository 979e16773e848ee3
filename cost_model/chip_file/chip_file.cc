#include "hoist/cost_model/chip_file/chip_file.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "hoist/cost_model/chip.h"
#include "hoist/cost_model/chip_file/chip.pb.h"
#include "hoist/support/diagnostic.h"
#include "hoist/support/file.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using google::protobuf::TextFormat;

constexpr int kVersion = 1;

// The figures have the same names in Chip and in ChipProto.
#define HOIST_CHIP_RATES(X) \
  X(matrix_flops)           \
  X(matrix_8bit_flops)      \
  X(vector_flops)           \
  X(transcendentals) X(memory_bandwidth) X(link_bandwidth) X(host_bandwidth)
#define HOIST_CHIP_FIGURES(X) \
  HOIST_CHIP_RATES(X)         \
  X(matrix_side)              \
  X(memory_bytes) X(reserved_bytes) X(vector_memory_bytes) X(alignment) X(tiled)

// These are optional, and written only if set.
#define HOIST_CHIP_NETWORK(X) \
  X(devices_per_host) X(network_bandwidth) X(link_latency) X(network_latency)

ChipKind ImpliedKind(const Chip& chip) {
  return chip.tiled           ? ChipKind::kTpu
         : chip.name == "gpu" ? ChipKind::kGpu
                              : ChipKind::kCpu;
}

class ChipReader : public google::protobuf::io::ErrorCollector {
 public:
  explicit ChipReader(absl::string_view source_name)
      : source_name_(source_name) {}

  absl::StatusOr<Chip> Read(absl::string_view text) {
    TextFormat::Parser parser;
    parser.RecordErrorsTo(this);
    parser.WriteLocationsTo(&locations_);
    const bool parsed = parser.ParseFromString(std::string(text), &proto_);
    // A newer version's fields would fail to parse, which is not the cause.
    if ((parsed || proto_.has_version()) && proto_.version() != kVersion) {
      return Refuse("version", absl::StrCat("must be ", kVersion,
                                            ", the one that this build reads"));
    }
    if (!parsed) return syntax_error_;

    Chip chip;
    if (proto_.has_based_on()) {
      const absl::StatusOr<const Chip*> base = FindChip(proto_.based_on());
      if (!base.ok()) {
        return Refuse("based_on",
                      absl::StrCat("names an ", base.status().message()));
      }
      chip = **base;
    }
    // A GPU or a small chip keeps back the share that its base does.
    if (proto_.memory_bytes() > 0 &&
        (chip.kind == ChipKind::kGpu ||
         proto_.memory_bytes() <= chip.reserved_bytes)) {
      chip.reserved_bytes =
          static_cast<int64_t>(static_cast<double>(chip.reserved_bytes) /
                               static_cast<double>(chip.memory_bytes) *
                               static_cast<double>(proto_.memory_bytes()));
    }
    if (proto_.has_matrix_fp8_flops() || proto_.has_matrix_8bit_flops())
      chip.matrix_fp8_flops = proto_.matrix_fp8_flops();
    chip.name = proto_.name().empty() ? "custom" : proto_.name();
#define HOIST_READ(field) \
  if (proto_.has_##field()) chip.field = proto_.field();
    HOIST_CHIP_FIGURES(HOIST_READ)
    HOIST_CHIP_NETWORK(HOIST_READ)
#undef HOIST_READ
    if (proto_.has_kind()) {
      chip.kind = static_cast<ChipKind>(proto_.kind());
    } else if (!proto_.has_based_on()) {
      chip.kind = ImpliedKind(chip);
    }
    HOIST_RETURN_IF_ERROR(Check(chip));
    return chip;
  }

#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
#else
  void AddError(int line, int column, const std::string& message) override {
#endif
    if (syntax_error_.ok()) syntax_error_ = ErrorAt(line, column, message);
  }

 private:
  absl::Status Check(const Chip& chip) const {
#define HOIST_CHECK(field)                                \
  if (!std::isfinite(chip.field) || chip.field < 1) {     \
    return Refuse(#field, "must be at least 1 a second"); \
  }
    HOIST_CHIP_RATES(HOIST_CHECK)
    if (proto_.has_matrix_fp8_flops()) {
      HOIST_CHECK(matrix_fp8_flops)
    }
    if (chip.devices_per_host > 0) {
      HOIST_CHECK(network_bandwidth)
    }
#undef HOIST_CHECK
#define HOIST_CHECK(field)                                    \
  if (!std::isfinite(chip.field) || chip.field < 0) {         \
    return Refuse(#field, "must be finite and not negative"); \
  }
    HOIST_CHIP_NETWORK(HOIST_CHECK)
#undef HOIST_CHECK
    if (chip.matrix_side < 1) return Refuse("matrix_side", "must be positive");
    if (chip.memory_bytes < 1)
      return Refuse("memory_bytes", "must be positive");
    if (chip.reserved_bytes < 0 || chip.reserved_bytes >= chip.memory_bytes) {
      return Refuse("reserved_bytes",
                    absl::StrCat("is ", chip.reserved_bytes,
                                 ", but must be from 0 to below memory_bytes"));
    }
    if (chip.vector_memory_bytes < 0) {
      return Refuse("vector_memory_bytes", "must not be negative");
    }
    if (chip.alignment < 1 || chip.alignment > (1 << 30) ||
        !std::has_single_bit(static_cast<uint64_t>(chip.alignment))) {
      return Refuse("alignment", "must be a power of two, at most 2^30");
    }
    return absl::OkStatus();
  }

  absl::Status Refuse(const std::string& field, absl::string_view why) const {
    const TextFormat::ParseLocation at = locations_.GetLocation(
        ChipProto::descriptor()->FindFieldByName(field), -1);
    return ErrorAt(
        at.line, at.column,
        absl::StrCat(field, at.line < 0 ? " (not given) " : " ", why));
  }

  // Protobuf counts from 0, and gives -1 for no place.
  absl::Status ErrorAt(int line, int column, absl::string_view message) const {
    return LocatedError(source_name_,
                        {.line = static_cast<uint32_t>(line + 1),
                         .column = static_cast<uint32_t>(column + 1)},
                        message);
  }

  absl::string_view source_name_;
  ChipProto proto_;
  TextFormat::ParseInfoTree locations_;
  absl::Status syntax_error_;
};

}  // namespace

absl::StatusOr<Chip> ParseChip(absl::string_view text,
                               absl::string_view source_name) {
  text = absl::StripPrefix(text, "\xEF\xBB\xBF");  // A byte-order mark.
  absl::StatusOr<Chip> chip = ChipReader(source_name).Read(text);
  if (!chip.ok()) return WithSourceLine(chip.status(), text);
  return chip;
}

absl::StatusOr<Chip> ReadChipFile(const std::string& path) {
  HOIST_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return ParseChip(text, path);
}

std::string PrintChip(const Chip& chip) {
  ChipProto proto;
  proto.set_version(kVersion);
  proto.set_name(chip.name);
#define HOIST_WRITE(field) proto.set_##field(chip.field);
  HOIST_CHIP_FIGURES(HOIST_WRITE)
#undef HOIST_WRITE
#define HOIST_WRITE(field) \
  if (chip.field != 0) proto.set_##field(chip.field);
  HOIST_CHIP_NETWORK(HOIST_WRITE)
#undef HOIST_WRITE
  if (chip.matrix_fp8_flops > 0)
    proto.set_matrix_fp8_flops(chip.matrix_fp8_flops);
  if (chip.kind != ImpliedKind(chip))
    proto.set_kind(static_cast<ChipProto::Kind>(chip.kind));
  std::string text;
  TextFormat::PrintToString(proto, &text);
  return text;
}

}  // namespace hoist
