#include "hoist/passes/simplify/tile.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

namespace hoist {
namespace {

class TileTest : public testing::Test {
 protected:
  // Each dimension of the view, as offset:size:stride.
  std::string Dims(const Tile& tile) const {
    std::string text;
    for (int dim = 0; dim < tile.rank(); ++dim) {
      const TileRange range = tile.RangeOf(dim);
      absl::StrAppend(&text, "[", math.ToString(range.offset), ":",
                      math.ToString(range.size), ":",
                      math.ToString(range.stride), "]");
    }
    return text;
  }

  // Where a point lies in the original array.
  std::string Position(const Tile& point) const {
    EXPECT_EQ(point.rank(), 0);
    std::string text;
    for (const TileRange& range : point.source_ranges()) {
      absl::StrAppend(&text, "[", math.ToString(range.offset), "]");
    }
    return text;
  }

  IndexArithmetic math;
  const Index p = math.Symbol("p");
  const Index q = math.Symbol("q");
  const Index r = math.Symbol("r");
  const Index s = math.Symbol("s");
  const Index t = math.Symbol("t");
  const Index n = math.Symbol("n");
};

TEST_F(TileTest, SymbolicTileOfTile) {
  const Tile tile = Tile::Space({600, n})
                        .Slice(math, {{p, 6, 3}, {q, 90, s}})
                        .Slice(math, {{0, 6, 1}, {r, n, t}});
  EXPECT_EQ(Dims(tile), "[p:6:3][(q + (s * r)):n:(s * t)]");
  EXPECT_EQ(math.operation_count(), 3);
}

TEST_F(TileTest, ThreeConstantTilesFoldAndAStrideMayBeZero) {
  const Tile tile = Tile::Space({900, 700})
                        .Slice(math, {{0, 800, 1}, {20, 200, 3}})
                        .Slice(math, {{7, 100, 5}, {10, 60, 0}})
                        .Slice(math, {{3, 50, 1}, {9, 30, 1}});
  EXPECT_EQ(Dims(tile), "[22:50:5][50:30:0]");
  EXPECT_EQ(math.operation_count(), 0);
}

TEST_F(TileTest, SymbolsUnderStridesOfZeroOneAndMore) {
  const Tile tile = Tile::Space({500, 400, 300})
                        .Slice(math, {{0, 90, 0}, {11, 80, 1}, {13, 70, 3}})
                        .Slice(math, {{p, n, s}, {q, n, s}, {r, n, t}});
  EXPECT_EQ(Dims(tile), "[0:n:0][(q + 11):n:s][((r * 3) + 13):n:(t * 3)]");
  EXPECT_EQ(math.operation_count(), 4);
}

TEST_F(TileTest, AddingZeroMakesNoArithmetic) {
  const Tile tile = Tile::Space({40, 40, 40})
                        .Slice(math, {{0, 20, 1}, {p, 20, 1}, {p, 20, 1}})
                        .Slice(math, {{q, 5, 1}, {0, 5, 1}, {q, 5, 1}});
  EXPECT_EQ(Dims(tile), "[q:5:1][p:5:1][(p + q):5:1]");
  EXPECT_EQ(math.operation_count(), 1);
}

TEST_F(TileTest, MultiplyingByZeroOrOneMakesNoArithmetic) {
  const Tile tile =
      Tile::Space({40, 40, 40, 40, 40})
          .Slice(math, {{0, 9, 0}, {0, 9, 1}, {0, 9, s}, {0, 9, s}, {0, 9, s}})
          .Slice(math, {{0, 3, t}, {0, 3, t}, {0, 3, 0}, {0, 3, 1}, {0, 3, t}});
  EXPECT_EQ(Dims(tile), "[0:3:0][0:3:t][0:3:0][0:3:s][0:3:(s * t)]");
  EXPECT_EQ(math.operation_count(), 1);
}

TEST_F(TileTest, SymbolicPointOfTile) {
  const Tile point = Tile::Space({600, n})
                         .Slice(math, {{p, 6, 3}, {q, 90, s}})
                         .Point(math, {0, r});
  EXPECT_EQ(Position(point), "[p][(q + (s * r))]");
  EXPECT_EQ(math.operation_count(), 2);
}

TEST_F(TileTest, ConstantPointOfTwoTiles) {
  const Tile point = Tile::Space({900, 700})
                         .Slice(math, {{0, 800, 1}, {20, 200, 3}})
                         .Slice(math, {{7, 100, 5}, {10, 60, 0}})
                         .Point(math, {3, 9});
  EXPECT_EQ(Position(point), "[22][50]");
}

TEST_F(TileTest, SymbolicPointUnderStridesOfZeroOneAndMore) {
  const Tile point = Tile::Space({500, 400, 300})
                         .Slice(math, {{0, 90, 0}, {11, 80, 1}, {13, 70, 3}})
                         .Point(math, {p, q, r});
  EXPECT_EQ(Position(point), "[0][(q + 11)][((r * 3) + 13)]");
  EXPECT_EQ(math.operation_count(), 3);
}

TEST_F(TileTest, PointOfTransposedTile) {
  const Tile point = Tile::Space({900, 700})
                         .Slice(math, {{0, 50, 1}, {20, 60, 3}})
                         .Transpose({1, 0})
                         .Point(math, {5, 7});
  EXPECT_EQ(Position(point), "[7][35]");
}

TEST_F(TileTest, TwoTransposesOfATile) {
  const Tile tile = Tile::Space({n, 6, 12})
                        .Slice(math, {{0, n, s}, {0, 6, 1}, {2, 3, 4}})
                        .Transpose({1, 0, 2})
                        .Transpose({2, 1, 0});
  EXPECT_EQ(Dims(tile), "[2:3:4][0:n:s][0:6:1]");
  EXPECT_EQ(tile.SourceOf(0), 2);
  EXPECT_EQ(tile.SourceOf(1), 0);
}

TEST_F(TileTest, TransposedSpaceIsASpace) {
  EXPECT_EQ(Dims(Tile::Space({n, 6, 12}).Transpose({1, 2, 0})),
            Dims(Tile::Space({6, 12, n})));
}

TEST_F(TileTest, SpaceWithADroppedDimensionIsASpace) {
  const Tile tile = Tile::Space({n, 6, 12}).KeepDims({0, 2});
  EXPECT_EQ(Dims(tile), Dims(Tile::Space({n, 12})));
  EXPECT_EQ(tile.source_ranges()[1].size, Index(1));
}

TEST_F(TileTest, SlicingARepeatedDimensionMovesNothing) {
  const Tile tile = Tile::Space({8})
                        .Broadcast({5, 8}, {1})
                        .Slice(math, {{p, 2, s}, {1, 3, 2}});
  EXPECT_EQ(Dims(tile), "[0:2:0][1:3:2]");
  EXPECT_EQ(tile.SourceOf(0), std::nullopt);
  EXPECT_EQ(math.operation_count(), 0);
}

}  // namespace
}  // namespace hoist
