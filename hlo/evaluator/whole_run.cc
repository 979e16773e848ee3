#include "hoist/hlo/evaluator/whole_run.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/evaluator/difference.h"
#include "hoist/hlo/evaluator/strided.h"

namespace hoist {
namespace {

using internal::Dims;

// Where one partition's piece lies in the whole.
struct Tile {
  Dims start;
  Dims sizes;        // Without padding.
  int64_t term = 0;  // Of an unreduced array.
};

std::vector<Tile> TilesOf(const WholeArray& array) {
  const MeshSharding& sharding = *array.tiles.on_mesh();
  const Shape piece = array.tiles.ShardOf(array.shape);
  const std::vector<int64_t> devices = sharding.mesh->DevicesByPlace();
  std::vector<Tile> tiles(devices.size(),
                          {Dims(piece.rank()), Dims(piece.rank())});
  for (int64_t place = 0; place < devices.size(); ++place) {
    Tile& tile = tiles[devices[place]];
    tile.term = PieceAt(*sharding.mesh, sharding.unreduced, place);
    for (int dim = 0; dim < piece.rank(); ++dim) {
      tile.start[dim] = std::min(
          array.shape.dim(dim),
          PieceAt(*sharding.mesh, sharding.dimensions[dim].axes, place) *
              piece.dim(dim));
      tile.sizes[dim] =
          std::min(piece.dim(dim), array.shape.dim(dim) - tile.start[dim]);
    }
  }
  return tiles;
}

Literal PieceOf(const WholeArray& array, const Literal& whole,
                const Tile& tile) {
  const Shape shape = array.tiles.ShardOf(array.shape);
  if (tile.term != 0) return Literal::Zeros(shape);
  constexpr int64_t kLoud = 77;
  Literal piece = internal::Filled(
      IsFloat(shape.type())
          ? Literal::FromDouble(shape.type(),
                                std::numeric_limits<double>::quiet_NaN())
          : Literal::FromInt(shape.type(), kLoud),
      shape);
  if (internal::Product(tile.sizes) > 0)
    internal::Paste(internal::Sliced(whole, tile.start, tile.sizes),
                    Dims(shape.rank()), piece);
  return piece;
}

void PasteTile(const Literal& piece, const Tile& tile, Literal& whole) {
  if (internal::Product(tile.sizes) > 0)
    internal::Paste(
        internal::Sliced(piece, Dims(tile.start.size()), tile.sizes),
        tile.start, whole);
}

void AddTo(Literal& sum, const Literal& term) {
  for (int64_t i = 0; i < sum.element_count(); ++i) {
    if (sum.type() == ElementType::kPred) {
      sum.SetInt(i, sum.GetInt(i) | term.GetInt(i));
    } else if (IsInteger(sum.type())) {
      sum.SetInt(i, static_cast<int64_t>(static_cast<uint64_t>(sum.GetInt(i)) +
                                         term.GetInt(i)));
    } else if (IsComplex(sum.type())) {
      sum.SetComplex(i, sum.GetDouble(i) + term.GetDouble(i),
                     sum.GetImaginary(i) + term.GetImaginary(i));
    } else {
      sum.SetDouble(i, sum.GetDouble(i) + term.GetDouble(i));
    }
  }
}

// Replaces the pieces of one replica's partitions.
void JoinLeaf(const WholeArray& array, absl::Span<Literal* const> pieces) {
  const std::vector<Tile> tiles = TilesOf(array);
  std::map<int64_t, Literal> terms;
  for (size_t i = tiles.size(); i-- > 0;) {
    Literal& term = terms[tiles[i].term];
    if (!term.shape()) term = Literal::Zeros(array.shape);
    PasteTile(*pieces[i], tiles[i], term);
  }
  Literal whole = terms.begin()->second;
  for (auto it = std::next(terms.begin()); it != terms.end(); ++it)
    AddTo(whole, it->second);
  for (size_t i = 0; i < tiles.size(); ++i) {
    const Literal own = std::exchange(*pieces[i], whole);
    // Most often it is there already, and the bytes can stay shared.
    if (terms.size() > 1 || internal::Product(tiles[i].sizes) == 0 ||
        internal::Sliced(own, Dims(own.shape().rank()), tiles[i].sizes) ==
            internal::Sliced(whole, tiles[i].start, tiles[i].sizes))
      continue;
    PasteTile(own, tiles[i], *pieces[i]);
  }
}

// Those of each replica's first partition, as the replica's own.
std::vector<Effect> EffectsOfFirstPartitions(std::vector<Effect> effects,
                                             int64_t partitions) {
  std::vector<Effect> kept;
  std::vector<int64_t> numbers;
  for (Effect& effect : effects) {
    numbers.push_back(effect.device % partitions == 0 ? std::ssize(kept) : -1);
    if (numbers.back() < 0) continue;
    effect.device = static_cast<int>(effect.device / partitions);
    for (int64_t& earlier : effect.after) earlier = numbers[earlier];
    std::erase(effect.after, -1);
    kept.push_back(std::move(effect));
  }
  return kept;
}

}  // namespace

DeviceArguments CutArguments(const WholeSignature& signature,
                             const DeviceArguments& whole, DeviceGrid grid) {
  std::vector<std::vector<Tile>> tiles;
  for (const WholeArray& array : signature.parameters)
    tiles.push_back(array.tiles ? TilesOf(array) : std::vector<Tile>());
  DeviceArguments cut(grid.count());
  for (int64_t device = 0; device < grid.count(); ++device) {
    size_t next = 0;
    for (const Literal& argument :
         whole[device * std::ssize(whole) / grid.count()]) {
      std::vector<Literal> leaves = argument.Leaves();
      std::vector<Shape> shapes;
      for (Literal& leaf : leaves) {
        const WholeArray& array = signature.parameters[next];
        if (array.tiles)
          leaf = PieceOf(array, leaf, tiles[next][device % grid.partitions]);
        shapes.push_back(leaf.shape());
        ++next;
      }
      cut[device].push_back(
          Literal::FromLeaves(argument.shape().WithLeaves(shapes), leaves));
    }
  }
  return cut;
}

std::vector<Literal> JoinResults(const WholeSignature& signature,
                                 absl::Span<const Literal> results,
                                 DeviceGrid grid) {
  std::vector<std::vector<Literal>> leaves;
  for (const Literal& result : results) leaves.push_back(result.Leaves());
  std::vector<Shape> shapes;
  for (const WholeArray& array : signature.results) {
    for (int64_t first = 0; array.tiles && first < grid.count();
         first += grid.partitions) {
      std::vector<Literal*> pieces;
      for (int64_t i = 0; i < grid.partitions; ++i)
        pieces.push_back(&leaves[first + i][shapes.size()]);
      JoinLeaf(array, pieces);
    }
    shapes.push_back(leaves[0][shapes.size()].shape());
  }
  std::vector<Literal> joined;
  for (const std::vector<Literal>& own : leaves)
    joined.push_back(
        Literal::FromLeaves(results[0].shape().WithLeaves(shapes), own));
  return joined;
}

absl::StatusOr<RunResult> JoinRun(const WholeSignature& signature,
                                  RunResult run, DeviceGrid grid,
                                  int64_t partitions) {
  std::vector<int64_t> effect_counts(grid.partitions);
  for (const Effect& effect : run.effects) {
    ++effect_counts[effect.device % grid.partitions];
    if (effect.kind == Effect::Kind::kRandom)
      return absl::UnimplementedError(
          "each partition draws random numbers of its own");
  }
  // The global module has them on all of its partitions, or on its only one.
  for (const int64_t count : effect_counts) {
    if (count != effect_counts[0] && (partitions > 1 || count != 0))
      return absl::UnimplementedError("an effect is on one partition alone");
  }
  run.results = JoinResults(signature, run.results, grid);
  if (partitions > 1) return run;
  std::vector<Literal> firsts;
  for (int64_t device = 0; device < grid.count(); ++device) {
    if (device % grid.partitions == 0) firsts.push_back(run.results[device]);
    const std::optional<std::string> why =
        LiteralDifference(firsts.back(), run.results[device]);
    if (!why) continue;
    return absl::InternalError(
        absl::StrCat("device ", device,
                     " has another copy of the result than the first: ", *why));
  }
  run.results = std::move(firsts);
  run.effects =
      EffectsOfFirstPartitions(std::move(run.effects), grid.partitions);
  std::erase_if(run.variables, [&](const RunResult::Variable& variable) {
    return variable.device % grid.partitions != 0;
  });
  for (RunResult::Variable& variable : run.variables)
    variable.device = static_cast<int>(variable.device / grid.partitions);
  return run;
}

}  // namespace hoist
