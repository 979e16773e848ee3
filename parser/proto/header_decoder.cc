// Reads all of an HloModuleProto but its computations.

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/verifier/refusal.h"
#include "hoist/parser/proto/codecs.h"
#include "hoist/parser/proto/instruction_decoder.h"
#include "hoist/parser/proto/module.pb.h"
#include "hoist/parser/proto/wire_fields.h"
#include "hoist/support/status_macros.h"

namespace hoist::wire {
namespace {

absl::StatusOr<StackFrames> DecodeFrames(const StackFrameIndexProto& proto) {
  StackFrames frames;
  frames.files.assign(proto.file_names().begin(), proto.file_names().end());
  frames.functions.assign(proto.function_names().begin(),
                          proto.function_names().end());
  const auto within = [](int id, size_t count) {
    return id >= 0 && id <= count;
  };
  for (const auto& place : proto.file_locations()) {
    HOIST_REQUIRE(within(place.file_name_id(), frames.files.size()) &&
                      within(place.function_name_id(), frames.functions.size()),
                  "a stack frame names a file or function that is not listed");
    frames.locations.push_back({place.file_name_id(), place.function_name_id(),
                                place.line(), place.end_line(), place.column(),
                                place.end_column()});
  }
  for (const auto& frame : proto.stack_frames()) {
    HOIST_REQUIRE(
        within(frame.file_location_id(), frames.locations.size()) &&
            within(frame.parent_frame_id(), proto.stack_frames_size()),
        "a stack frame names a location or parent that is not listed");
    frames.frames.push_back(
        {frame.file_location_id(), frame.parent_frame_id()});
  }
  return frames;
}

// Fields that XLA's text leaves out too.
std::string FieldsWithoutText(const HloModuleProto& proto) {
  HloModuleProto rest;
  rest.set_id(proto.id());
  if (proto.has_pjrt_id()) rest.set_pjrt_id(proto.pjrt_id());
  *rest.mutable_cross_program_prefetches() = proto.cross_program_prefetches();
  rest.set_is_dynamic(proto.is_dynamic());
  if (proto.has_spmd_output_sharding()) {
    *rest.mutable_spmd_output_sharding() = proto.spmd_output_sharding();
  }
  *rest.mutable_spmd_parameters_shardings() = proto.spmd_parameters_shardings();
  rest.set_use_auto_spmd_partitioning(proto.use_auto_spmd_partitioning());
  *rest.mutable_profile_info() = proto.profile_info();
  if (proto.has_device_assignment()) {
    *rest.mutable_device_assignment() = proto.device_assignment();
  }
  rest.set_device_type(proto.device_type());
  return rest.SerializeAsString();
}

absl::Status DecodeSignature(absl::string_view bytes, Decoder& decoder,
                             ModuleConfig& config) {
  const std::optional<Separated> parameters =
      Separate(bytes, ProgramShapeProto::kParametersFieldNumber);
  if (!parameters) return Damaged();
  const std::string rest = parameters->rest();
  std::optional<Separated> result =
      Separate(rest, ProgramShapeProto::kResultFieldNumber);
  if (!result || result->chosen.empty()) return absl::OkStatus();
  for (const absl::string_view shape : parameters->chosen) {
    HOIST_ASSIGN_OR_RETURN(config.entry_parameter_shapes.emplace_back(),
                           DecodeShape(shape, decoder));
  }
  HOIST_ASSIGN_OR_RETURN(config.entry_result_shape,
                         DecodeShape(result->Merged(), decoder));
  return absl::OkStatus();
}

absl::Status DecodeConfig(const HloModuleProto& proto, ModuleConfig& config) {
  config.name = Spellable(proto.name());
  config.is_scheduled = proto.has_schedule();
  for (const auto& entry : proto.input_output_alias().entries()) {
    config.aliases.push_back(
        {ToInts(entry.output_shape_index()), entry.parameter_number(),
         ToInts(entry.parameter_shape_index()), entry.kind() == MUST_ALIAS});
  }
  for (const auto& entry : proto.buffer_donor().entries()) {
    config.donors.push_back(
        {entry.parameter_number(), ToInts(entry.parameter_shape_index())});
  }
  config.frontend_attributes = DecodeFrontend(proto.frontend_attributes());
  HOIST_ASSIGN_OR_RETURN(config.stack_frames,
                         DecodeFrames(proto.stack_frame_index()));
  config.proto_fields = FieldsWithoutText(proto);
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeHeader(absl::string_view bytes, HloModuleProto& proto,
                          Decoder& decoder, ModuleConfig& config) {
  std::optional<Separated> signature =
      Separate(bytes, HloModuleProto::kHostProgramShapeFieldNumber);
  if (!signature || !Parse(signature->rest(), proto)) return Damaged();
  decoder.payloads.assign(proto.payloads().begin(), proto.payloads().end());
  HOIST_RETURN_IF_ERROR(DecodeSignature(signature->Merged(), decoder, config));
  HOIST_RETURN_IF_ERROR(DecodeConfig(proto, config));

  HloModuleProto rest;
  if (MayHaveUnknownFields(bytes, HloModuleProto::descriptor())) {
    HloModuleProto all;
    if (!Parse(bytes, all)) return Damaged();
    HOIST_RETURN_IF_ERROR(CopyUnknownFields(all, 0, [&] { return &rest; }));
    // These are kept whole, and would gain a copy on every trip.
    rest.clear_device_assignment();
    rest.clear_spmd_output_sharding();
  }
  if (!proto.original_value_recovery_table().entries().empty()) {
    *rest.mutable_original_value_recovery_table() =
        proto.original_value_recovery_table();
  }
  config.unknown_proto_fields = rest.SerializeAsString();
  return absl::OkStatus();
}

}  // namespace hoist::wire
