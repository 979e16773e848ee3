#include "hoist/parser/proto/proto_io.h"

namespace hoist {

absl::StatusOr<ProtoContents> ReadProto(absl::string_view,
                                        const ProtoReadOptions&) {
  return absl::UnimplementedError("protos cannot be read yet");
}

absl::StatusOr<std::string> WriteProto(const Module&,
                                       const ProtoWriteOptions&) {
  return absl::UnimplementedError("protos cannot be written yet");
}

}  // namespace hoist
