// What a module says of itself as a whole: its HloModule line and stack frames.

#ifndef HOIST_HLO_MODULE_CONFIG_H_
#define HOIST_HLO_MODULE_CONFIG_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "hoist/hlo/attributes.h"
#include "hoist/hlo/shape.h"

namespace hoist {

// An output that is written into a donated parameter's buffer.
struct InputOutputAlias {
  ShapeIndex output;
  int64_t parameter = 0;
  ShapeIndex parameter_index;
  bool must_alias = false;
};

// A donated parameter that any output may take.
struct BufferDonor {
  int64_t parameter = 0;
  ShapeIndex parameter_index;
};

// Ids count from 1, as on the wire; 0 is none.
struct StackFrames {
  struct Location {
    int32_t file = 0;
    int32_t function = 0;
    int32_t line = 0;
    int32_t end_line = 0;
    int32_t column = 0;
    int32_t end_column = 0;
  };
  struct Frame {
    int32_t location = 0;
    int32_t parent = 0;
  };
  std::vector<std::string> files;
  std::vector<std::string> functions;
  std::vector<Location> locations;
  std::vector<Frame> frames;
  // Older dumps write parent ids as they are, not plus one; text keeps to that.
  bool parents_written_plainly = false;
};

struct ModuleConfig {
  std::string name;
  // The file that it was read from, for messages. Never written out.
  std::string source_name;

  // Whether the order of each computation's instructions is a schedule.
  bool is_scheduled = false;
  int64_t replica_count = 1;
  int64_t num_partitions = 1;
  std::vector<InputOutputAlias> aliases;
  std::vector<BufferDonor> donors;

  // entry_computation_layout. Without a result it was not given, and the entry
  // computation's own shapes stand for it.
  std::vector<Shape> entry_parameter_shapes;
  Shape entry_result_shape;

  FrontendAttributes frontend_attributes;
  // The rest of the HloModule line, known or not, as names and values' text.
  std::vector<std::pair<std::string, std::string>> other_attributes;
  StackFrames stack_frames;

  // Serialized HloModuleProto fields that nothing above holds.
  std::string proto_fields;
  // Likewise for HloComputationProto, by the computation's name.
  std::vector<std::pair<std::string, std::string>> computation_proto_fields;
};

}  // namespace hoist

#endif  // HOIST_HLO_MODULE_CONFIG_H_
