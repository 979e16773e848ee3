#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/stage.h"
#include "hoist/hlo/source_line.h"
#include "hoist/hlo/verifier/verifier.h"
#include "hoist/parser/io/module_file.h"
#include "hoist/parser/text_printer.h"
#include "hoist/passes/estimate/estimate.h"
#include "hoist/passes/partition/partition.h"
#include "hoist/passes/partition/resize_mesh.h"
#include "hoist/tests/partition/mesh_module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

using ::testing::HasSubstr;

Module Entry(absl::string_view body) {
  return OnMesh(absl::StrCat("ENTRY main {\n", body, "\n}"));
}

// Of the module once it is partitioned, and checked.
std::string Collectives(absl::string_view body) {
  Module module = Entry(body);
  EXPECT_OK(RunChecked(module, "partition"));
  return CollectivesOf(module);
}

std::string Resharding(absl::string_view from, absl::string_view to) {
  return Collectives(absl::StrCat("x = f32[8,8] parameter(0) @", from,
                                  "\nROOT y = f32[8,8] constrain(x) @", to));
}

TEST(Reshard, TakesTheCheapestCollective) {
  EXPECT_EQ(Resharding("[{a},{}]", "[{a},{b}]"), "");
  EXPECT_EQ(Resharding("[{a,b},{}]", "[{a},{}]"), "all-gather f32[4,8]");
  EXPECT_EQ(Resharding("[{b},{}]", "[{},{b}]"), "all-to-all f32[2,4,2]");
  EXPECT_EQ(Resharding("[{a,b},{}]", "[{b,a},{}]"),
            "collective-permute f32[1,8]");
  EXPECT_EQ(Resharding("[{a,b},{}]", "[{b},{}]"),
            "all-gather f32[2,8]; collective-permute f32[1,8]");
  EXPECT_EQ(Resharding("[{},{}],unreduced={b}", "[{b},{}]"),
            "reduce-scatter f32[2,8]");
  EXPECT_EQ(Resharding("[{},{}]", "[{a},{}],unreduced={b}"), "");
}

TEST(Partition, GathersWeightsAndScattersTheirGradient) {
  EXPECT_EQ(Collectives(R"(
    x = f32[4,16] parameter(0) @[{b},{}]
    w = f32[16,64] parameter(1) @[{b},{}]
    y = f32[4,64] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    g = f32[16,64] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0}
    ROOT next = f32[16,64] subtract(w, g))"),
            "all-gather f32[16,64]; reduce-scatter f32[4,64]");
}

TEST(Partition, ReducesASumOfProductsOnce) {
  EXPECT_EQ(Collectives(R"(
    x = f32[4,16] parameter(0) @[{},{b}]
    y = f32[4,16] parameter(1) @[{},{b}]
    p = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    q = f32[4,4] dot(x, y), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    ROOT s = f32[4,4] add(p, q))"),
            "all-reduce f32[4,4]");
}

TEST(Partition, LeavesUnreducedWhatTheUserDoes) {
  EXPECT_EQ(Collectives(R"(
    x = f32[4,16] parameter(0) @[{},{b}]
    sum = f32[4,4] parameter(1) @[{},{}],unreduced={b}
    p = f32[4,4] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    c = f32[4,4] constrain(p) @[{},{}],unreduced={b}
    s = f32[4,4] add(sum, c)
    ROOT r = f32[4,4] constrain(s) @[{},{}],unreduced={b})"),
            "");
}

TEST(Partition, ReducesALoopsTotalAfterTheLoop) {
  Module module = OnMesh(R"(
    again {
      seen = (s32[], f32[8,4], f32[4,4]) parameter(0)
      trips = s32[] get-tuple-element(seen), index=0
      three = s32[] constant(3)
      ROOT goes_on = pred[] compare(trips, three), direction=LT
    }
    body {
      state = (s32[], f32[8,4], f32[4,4]) parameter(0)
      trip = s32[] get-tuple-element(state), index=0
      rows = f32[8,4] get-tuple-element(state), index=1
      total = f32[4,4] get-tuple-element(state), index=2
      one = s32[] constant(1)
      next = s32[] add(trip, one)
      term = f32[4,4] dot(rows, rows), lhs_contracting_dims={0}, rhs_contracting_dims={0}
      sum = f32[4,4] add(total, term)
      ROOT all = (s32[], f32[8,4], f32[4,4]) tuple(next, rows, sum)
    }
    ENTRY main {
      x = f32[8,4] parameter(0) @[{b},{}]
      first = f32[4,4] parameter(1)
      zero = s32[] constant(0)
      start = (s32[], f32[8,4], f32[4,4]) tuple(zero, x, first)
      loop = (s32[], f32[8,4], f32[4,4]) while(start), condition=again, body=body
      ROOT r = f32[4,4] get-tuple-element(loop), index=2
    })");
  ASSERT_OK(RunChecked(module, "partition"));
  EXPECT_EQ(CollectivesOf(module), "all-reduce f32[4,4]");
  EXPECT_TRUE(module.entry().root().operand(1).is(Opcode::kAllReduce));
}

TEST(Partition, GathersOnlyEachPiecesBestForATopK) {
  EXPECT_EQ(Collectives(R"(
    x = f32[2,64] parameter(0) @[{},{b}]
    ROOT best = (f32[2,3], s32[2,3]) topk(x), k=3, largest=true)"),
            "all-gather f32[2,12]; all-gather s32[2,12]");
}

TEST(Partition, CountsAnInitialValueOnce) {
  EXPECT_EQ(Collectives(R"(
    x = f32[10] parameter(0) @[{b}]
    init = f32[] constant(100)
    ROOT r = f32[] reduce(x, init), dimensions={0}, to_apply=add)"),
            "all-reduce f32[]");
}

TEST(Partition, SendsOnlyHalosForWindowsAndRolls) {
  EXPECT_EQ(Collectives(R"(
    x = f32[1,32,2] parameter(0) @[{},{b},{}]
    k = f32[3,2,2] parameter(1) @[{},{},{}]
    ROOT y = f32[1,32,2] convolution(x, k), window={size=3 pad=1_1}, dim_labels=b0f_0io->b0f)"),
            "collective-permute f32[1,1,2]; collective-permute f32[1,1,2]");
  EXPECT_EQ(Collectives(R"(
    x = f32[32] parameter(0) @[{b}]
    head = f32[30] slice(x), slice={[0:30]}
    tail = f32[2] slice(x), slice={[30:32]}
    ROOT y = f32[32] concatenate(tail, head), dimensions={0})"),
            "collective-permute f32[2]; collective-permute f32[2]");
}

TEST(Partition, TakesTheLastRowWithoutMovingTheRest) {
  EXPECT_EQ(Collectives(R"(
    x = f32[256,2] parameter(0) @[{b},{}]
    last = f32[1,2] slice(x), slice={[255:256], [0:2]}
    ROOT y = f32[1,2] constrain(last) @[{},{}])"),
            "all-gather f32[4,2]; all-reduce f32[4,2]");
}

TEST(Partition, SumsAKernelsGradientOverItsPieces) {
  EXPECT_EQ(Collectives(R"(
    x = f32[2,32,3] parameter(0) @[{},{b},{}]
    g = f32[2,32,5] parameter(1) @[{},{b},{}]
    k = f32[3,3,5] convolution(x, g), window={size=32 pad=1_1}, dim_labels=f0b_i0o->0bf
    ROOT r = f32[3,3,5] constrain(k) @[{},{},{}])"),
            "all-reduce f32[3,3,5]; collective-permute f32[2,1,3]; "
            "collective-permute f32[2,1,3]");
}

TEST(Partition, LooksUpAndUpdatesASplitTableWhereItLies) {
  EXPECT_EQ(Collectives(R"(
    table = f32[64,4] parameter(0) @[{b},{}]
    at = s32[3] parameter(1)
    rows = f32[3,4] gather(table, at), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}
    added = f32[64,4] scatter(table, at, rows), update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add
    i = s32[] parameter(2)
    ROOT r = f32[64,4] dynamic-update-slice(added, rows, i, i))"),
            "all-reduce f32[3,4]");
}

TEST(Partition, NamesWhatItGathersAndKeepsTheLineOnTheCollective) {
  Module module = Entry(R"(
    x = f32[64] parameter(0) @[{b}]
    ROOT y = f32[64] custom-call(x), custom_call_target="mine", metadata={source_file="train.py" source_line=7})");
  const InstrId call = module.FindInstruction("y").id();
  const Partitioning done = Partition(module).value();
  ASSERT_EQ(done.gathered.size(), 1);
  EXPECT_EQ(done.gathered[0].op, call);
  EXPECT_EQ(done.gathered[0].bytes_held, 256);
  EXPECT_EQ(done.gathered[0].bytes_sent, 192);
  const Instr gather = module.entry().root().operand(0);
  ASSERT_TRUE(gather.is(Opcode::kAllGather));
  EXPECT_EQ(SourceLineOf(gather).ToString(), "train.py:7");
}

TEST(Partition, RunsAnEffectOnTheOneDeviceThatItNames) {
  Module module = VerifiedModule(R"(HloModule m
    ENTRY main {
      x = f32[8] parameter(0), sharding={devices=[4]<=[4]}
      ROOT y = f32[8] custom-call(x), custom_call_target="log", custom_call_has_side_effect=true, sharding={maximal device=0}
    })");
  ASSERT_OK(RunChecked(module, "partition"));
  EXPECT_THAT(PrintModule(module), HasSubstr(" conditional("));
}

TEST(Partition, SpansReplicas) {
  Module module = VerifiedModule(R"(HloModule m, replica_count=2
    ENTRY main {
      x = f32[4,4] parameter(0), sharding={devices=[2,1]<=[2]}
      y = f32[4,4] copy(x), sharding={devices=[1,2]<=[2]}
      ROOT z = f32[4,4] negate(y), sharding={replicated}
    })");
  ASSERT_OK(RunChecked(module, "partition"));
  EXPECT_THAT(PrintModule(module), HasSubstr("replica_groups=[2,2]<=[4]"));
}

TEST(Partition, WritesDevicesInOrderAsXlaReadsThem) {
  Module module = VerifiedModule(R"(HloModule m
    ENTRY main {
      ROOT x = f32[4,4] parameter(0), sharding={devices=[2,2]<=[2,2]T(0,1)}
    })");
  EXPECT_EQ(module.entry().root().sharding().text(), "{devices=[2,2]<=[4]}");
}

TEST(Partition, RefusesByName) {
  const std::pair<absl::string_view, absl::string_view> cases[] = {
      {"y = f32[8] negate(x), sharding={devices=[2]<=[2]}",
       "y: cannot partition: its sharding is for 2 devices"},
      {"y = f32[8] parameter(1), sharding={maximal device=4}",
       "y: cannot partition: its sharding names device 4"},
      {"y = f32[<=8] parameter(1), sharding={devices=[4]<=[4]}",
       "y: cannot partition: an array with a dynamic"},
      {"t = token[] after-all()\ny = (f32[8], token[]) infeed(t), "
       "sharding={{devices=[4]<=[4]}, {replicated}}",
       "y: cannot partition: this infeed is split"}};
  for (const auto& [line, message] : cases) {
    Module module = VerifiedModule(
        absl::StrCat("HloModule m\nENTRY main {\nx = f32[8] parameter(0), "
                     "sharding={devices=[4]<=[4]}\n",
                     line, "\n}"));
    EXPECT_THAT(std::string(Partition(module).status().message()),
                HasSubstr(std::string(message)));
  }
}

constexpr absl::string_view kLayer = R"(
    x = f32[4096,128] parameter(0) @[{a},{}]
    w = f32[128,512] parameter(1) @[{},{b}]
    y = f32[4096,512] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    ROOT g = f32[128,512] dot(x, y), lhs_contracting_dims={0}, rhs_contracting_dims={0})";

TEST(Estimate, IsOneDevicesAndTracesBuffersToGlobalInstructions) {
  const Module module = Entry(kLayer);
  const Estimate estimate = EstimateOn(module, Target::Of(nullptr)).value();
  EXPECT_EQ(estimate.plan.totals.parameter_bytes, 4 * (2048 * 128 + 128 * 128));
  bool found = false;
  for (const PlannedBuffer& buffer : estimate.plan.buffers) {
    const Instr origin = module.Get(estimate.OriginOf(buffer));
    found |= origin.name() == "y" && buffer.size == 4 * 2048 * 128;
  }
  EXPECT_TRUE(found);
}

TEST(ResizeMesh, GivesAProgramThatDoesNotGrowWithTheDevices) {
  Module small = Entry(kLayer);
  Module large = small;
  ASSERT_OK(ResizeMesh(large, ParseAxisSizes("a=1024").value()));
  ASSERT_OK(Partition(small));
  ASSERT_OK(Partition(large));
  EXPECT_EQ(large.config().num_partitions, 4096);
  EXPECT_EQ(large.entry().parameter(0).shape().dim(0), 4);
  EXPECT_LT(PrintModule(large).size(), PrintModule(small).size() + 100);
}

TEST(ResizeMesh, RepeatsARegionsCollectivesButRefusesItsAxes) {
  Module module = OnMesh(R"(
    region {
      own = f32[2,6] parameter(0)
      ROOT sum = f32[2,6] all-reduce(own), channel_id=1, replica_groups={{0,1,2,3},{4,5,6,7}}, use_global_device_ids=true, to_apply=add
    }
    ENTRY main {
      x = f32[8,6] parameter(0) @[{b},{a}]
      in = f32[2,6] custom-call(x), custom_call_target="xla.sdy.GlobalToLocalShape", frontend_attributes={xla.sdy.in_shardings="#sdy.sharding_per_value<[<@mesh, [{\"b\"}, {?}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{\"b\"}>"}
      call = f32[2,6] call(in), to_apply=region
      ROOT out = f32[8,6] custom-call(call), custom_call_target="xla.sdy.LocalToGlobalShape", frontend_attributes={xla.sdy.out_shardings="#sdy.sharding_per_value<[<@mesh, [{\"b\"}, {?}]>]>",xla.sdy.manual_axes="#sdy<manual_axes{\"b\"}>"}
    })");
  EXPECT_THAT(std::string(ResizeMesh(module, {{"b", 2}}).message()),
              HasSubstr("the axis 'b': a manual region uses it"));
  EXPECT_THAT(std::string(ResizeMesh(module, {{"c", 2}}).message()),
              HasSubstr("no axis 'c'; there are a, b"));
  ASSERT_OK(ResizeMesh(module, {{"a", 3}}));
  ASSERT_OK(RunChecked(module, "partition"));
  EXPECT_THAT(PrintModule(module),
              HasSubstr("{{0,1,2,3},{4,5,6,7},{8,9,10,11}}"));
  EXPECT_EQ(CollectivesOf(module), "all-reduce f32[2,2]");
}

TEST(Corpus, HazardsAndSmallStepsPassTheCheck) {
  SKIP_WITHOUT_CORPUS();
  std::vector<std::string> paths = CorpusFiles("hazards/split", ".hlo");
  for (const char* folder : {"steps", "field"})
    std::ranges::copy(CorpusFiles(folder, ".small.hlo"),
                      std::back_inserter(paths));
  for (const std::string& path : paths) {
    Module module = LoadModule(path).value().module;
    if (AwaitsPartitioning(module)) {
      EXPECT_OK(RunChecked(module, "partition")) << path;
    }
  }
}

TEST(Corpus, AStepTakesALargerMesh) {
  SKIP_WITHOUT_CORPUS();
  Module module = LoadModule(CorpusPath("steps/decoder_fsdp_tensor.small.hlo"))
                      .value()
                      .module;
  ASSERT_OK(ResizeMesh(module, {{"data", 3}}));
  EXPECT_OK(RunChecked(module, "partition"));
  EXPECT_EQ(module.config().num_partitions, 12);
}

TEST(Corpus, XlasShardedTestsPartitionOrAreRefusedByName) {
  SKIP_WITHOUT_CORPUS();
  int partitioned = 0;
  for (const std::string& path : XlaTestModules("valid")) {
    Module module = LoadModule(path).value().module;
    if (!AwaitsPartitioning(module) || !Verify(module).ok()) continue;
    const absl::Status status = Partition(module).status();
    if (status.ok()) {
      EXPECT_OK(Verify(module)) << path;
      ++partitioned;
    } else {
      EXPECT_THAT(std::string(status.message()),
                  HasSubstr(": cannot partition: "))
          << path;
    }
  }
  EXPECT_GT(partitioned, 0);
}

}  // namespace

}  // namespace hoist
