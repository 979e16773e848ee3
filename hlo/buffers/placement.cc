#include "hoist/hlo/buffers/placement.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "hoist/hlo/buffers/buffer_program.h"
#include "hoist/support/status_macros.h"

namespace hoist {
namespace {

using Kind = ProgramBuffer::Kind;
using OpKind = BufferOp::Kind;

// A wider conditional is treated as one op where a buffer would otherwise need
// a line in every branch, since that would make the program quadratic.
constexpr size_t kMaxBranchesToEnter = 16;

// Ops are numbered in the order in which they are printed, so that an op with
// all that it runs, and a region too, is a range of positions.
struct Access {
  int32_t position;
  bool overwrites;
};
using Accesses = absl::Span<const Access>;

struct RegionIndex {
  std::vector<int32_t> positions;  // Of each op, and then the region's end.
};

struct Insertion {
  int32_t before;  // The index of an op, or the number of ops.
  // At one place, what is freed goes first and what is allocated last.
  enum Rank : uint8_t { kDealloc, kAlloc } rank;
  BufferId buffer;
};

class Placer {
 public:
  explicit Placer(BufferProgram& program)
      : program_(program),
        index_(program.regions.size()),
        insertions_(program.regions.size()),
        accesses_(program.buffers.size()),
        aliases_(program.buffers.size()) {
    Number(BufferProgram::kMain, nullptr);
  }

  absl::Status Run() {
    std::vector<bool> returned(program_.buffers.size());
    for (const BufferOperand& r : program_.results) returned[r.buffer] = true;
    for (buffer_ = 0; buffer_ < std::ssize(program_.buffers); ++buffer_) {
      const ProgramBuffer& buffer = program_.buffers[buffer_];
      if (buffer.kind != Kind::kLocal && buffer.kind != Kind::kDonated)
        continue;
      std::vector<Access> accesses = accesses_[buffer_];
      const bool escapes = AddAliases(returned, accesses);
      if (escapes && buffer.kind == Kind::kLocal) {
        return absl::InvalidArgumentError(absl::StrCat(
            "%", buffer.name,
            " is local but returned; make it a result, or copy it to one"));
      }
      if (buffer.kind == Kind::kLocal) {
        PlaceBoth(BufferProgram::kMain, accesses);
      } else if (!escapes) {
        PlaceDealloc(BufferProgram::kMain, accesses);
      }
    }
    for (RegionId r = 0; r < std::ssize(program_.regions); ++r) Rewrite(r);
    return absl::OkStatus();
  }

 private:
  static bool IsPlaced(const BufferOp& op) {
    return op.kind == OpKind::kAlloc || op.kind == OpKind::kDealloc;
  }

  void Number(RegionId region, const BufferOp* parent) {
    for (const BufferOp& op : program_.regions[region].ops) {
      const int32_t position = next_position_++;
      index_[region].positions.push_back(position);
      if (IsPlaced(op)) continue;
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        const BufferId input = op.inputs[i].buffer;
        accesses_[input].push_back({position, false});
        if (op.kind == OpKind::kView || op.kind == OpKind::kYield) {
          const BufferOp& pointer = op.kind == OpKind::kView ? op : *parent;
          aliases_[input].push_back(pointer.outputs[i].buffer);
        }
      }
      if (op.kind == OpKind::kCompute || op.kind == OpKind::kCopy) {
        for (const BufferOperand& output : op.outputs) {
          accesses_[output.buffer].push_back({position, true});
        }
      }
      for (const RegionId inner : op.regions) Number(inner, &op);
    }
    index_[region].positions.push_back(next_position_);
  }

  // A write through an alias may miss the buffer, so it counts as a read.
  // Returns whether the buffer or an alias of it is returned.
  bool AddAliases(const std::vector<bool>& returned,
                  std::vector<Access>& accesses) const {
    bool escapes = returned[buffer_];
    if (aliases_[buffer_].empty()) return escapes;
    std::vector<BufferId> pending = aliases_[buffer_];
    absl::flat_hash_set<BufferId> seen;
    while (!pending.empty()) {
      const BufferId alias = pending.back();
      pending.pop_back();
      if (!seen.insert(alias).second) continue;
      escapes = escapes || returned[alias];
      for (const Access& a : accesses_[alias]) {
        accesses.push_back({a.position, false});
      }
      pending.insert(pending.end(), aliases_[alias].begin(),
                     aliases_[alias].end());
    }
    std::sort(accesses.begin(), accesses.end(), [](Access a, Access b) {
      return std::tie(a.position, a.overwrites) <
             std::tie(b.position, b.overwrites);
    });
    return escapes;
  }

  // The index of the op in `region` that is, or runs, the one accessing.
  int32_t OpAt(RegionId region, Access access) const {
    const std::vector<int32_t>& p = index_[region].positions;
    return static_cast<int32_t>(
        std::upper_bound(p.begin(), p.end(), access.position) - p.begin() - 1);
  }

  const BufferOp& Op(RegionId region, int32_t i) const {
    return program_.regions[region].ops[i];
  }

  static Accesses From(Accesses accesses, int32_t position) {
    return accesses.subspan(
        std::partition_point(accesses.begin(), accesses.end(),
                             [&](Access a) { return a.position < position; }) -
        accesses.begin());
  }

  Accesses Within(RegionId region, Accesses accesses) const {
    const Accesses rest = From(accesses, index_[region].positions.front());
    return rest.first(rest.size() -
                      From(rest, index_[region].positions.back()).size());
  }

  // The region of `op` in which an access lies that is not the op's own.
  RegionId RegionAt(const BufferOp& op, Access access) const {
    return *std::partition_point(
        op.regions.begin(), op.regions.end(), [&](RegionId r) {
          return index_[r].positions.back() <= access.position;
        });
  }

  bool IsOwn(RegionId region, int32_t i, Access access) const {
    return access.position == index_[region].positions[i];
  }

  // What a region does first with the buffer, over all of its paths.
  enum class Start : uint8_t { kMayRead, kMayIgnore, kOverwrites };

  Start StartOf(RegionId region, Accesses accesses) const {
    while (!accesses.empty()) {
      const int32_t i = OpAt(region, accesses.front());
      if (IsOwn(region, i, accesses.front())) {
        return accesses.front().overwrites ? Start::kOverwrites
                                           : Start::kMayRead;
      }
      const Start start = StartInside(Op(region, i), accesses);
      if (start != Start::kMayIgnore) return start;
      accesses = From(accesses, index_[region].positions[i + 1]);
    }
    return Start::kMayIgnore;
  }

  Start StartInside(const BufferOp& op, Accesses accesses) const {
    const int32_t end = index_[op.regions.back()].positions.back();
    size_t overwriting = 0;
    while (!accesses.empty() && accesses.front().position < end) {
      const RegionId inner = RegionAt(op, accesses.front());
      const Accesses own = Within(inner, accesses);
      const Start start = StartOf(inner, own);
      if (start == Start::kMayRead) return start;
      if (start == Start::kOverwrites) {
        // The first region of a loop or a call always runs.
        if (op.kind != OpKind::kConditional && inner == op.regions[0]) {
          return start;
        }
        ++overwriting;
      }
      accesses.remove_prefix(own.size());
    }
    return overwriting == op.regions.size() ? Start::kOverwrites
                                            : Start::kMayIgnore;
  }

  // For a buffer that is dead both before and after `region`. `writes_first` is
  // true if the region is already known never to read it before writing it.
  void PlaceBoth(RegionId region, Accesses accesses,
                 bool writes_first = false) {
    if (accesses.empty()) return;
    const int32_t i = OpAt(region, accesses.front());
    const BufferOp& op = Op(region, i);
    bool sinks = i == OpAt(region, accesses.back()) &&
                 !IsOwn(region, i, accesses.front());
    if (sinks && op.kind == OpKind::kWhile) {
      // Asking again at every level would be quadratic in the depth of a nest.
      const bool known = writes_first && RegionAt(op, accesses.front()) ==
                                             RegionAt(op, accesses.back());
      sinks = writes_first = known || EachRegionWritesFirst(op, accesses);
    }
    if (!sinks) {
      PlaceAlloc(region, accesses);
      PlaceDealloc(region, accesses);
      return;
    }
    while (!accesses.empty()) {
      const RegionId inner = RegionAt(op, accesses.front());
      const Accesses own = Within(inner, accesses);
      PlaceBoth(inner, own, writes_first);
      accesses.remove_prefix(own.size());
    }
  }

  bool EachRegionWritesFirst(const BufferOp& op, Accesses accesses) const {
    return std::none_of(op.regions.begin(), op.regions.end(), [&](RegionId r) {
      return StartOf(r, Within(r, accesses)) == Start::kMayRead;
    });
  }

  static bool CanEnter(const BufferOp& op) {
    return op.kind == OpKind::kCall ||
           (op.kind == OpKind::kConditional &&
            op.regions.size() <= kMaxBranchesToEnter);
  }

  // Leaves the buffer allocated on every path through `region`.
  void PlaceAlloc(RegionId region, Accesses accesses) {
    auto i = static_cast<int32_t>(program_.regions[region].ops.size());
    if (!accesses.empty()) {
      i = OpAt(region, accesses.front());
      if (!IsOwn(region, i, accesses.front()) && CanEnter(Op(region, i))) {
        for (const RegionId inner : Op(region, i).regions) {
          PlaceAlloc(inner, Within(inner, accesses));
        }
        return;
      }
    }
    insertions_[region].push_back({i, Insertion::kAlloc, buffer_});
  }

  // Leaves the buffer freed on every path through `region`.
  void PlaceDealloc(RegionId region, Accesses accesses) {
    int32_t i = -1;
    if (!accesses.empty()) {
      i = OpAt(region, accesses.back());
      if (CanEnter(Op(region, i))) {
        for (const RegionId inner : Op(region, i).regions) {
          PlaceDealloc(inner, Within(inner, accesses));
        }
        return;
      }
    }
    insertions_[region].push_back({i + 1, Insertion::kDealloc, buffer_});
  }

  void Rewrite(RegionId region) {
    if (index_[region].positions.empty()) return;  // Nothing runs it.
    std::vector<Insertion>& insertions = insertions_[region];
    std::stable_sort(
        insertions.begin(), insertions.end(), [](Insertion a, Insertion b) {
          return std::tie(a.before, a.rank) < std::tie(b.before, b.rank);
        });
    std::vector<BufferOp> old = std::exchange(program_.regions[region].ops, {});
    program_.regions[region].ops.reserve(old.size() + insertions.size());
    auto next = insertions.begin();
    for (int32_t i = 0; i <= std::ssize(old); ++i) {
      for (; next != insertions.end() && next->before == i; ++next) {
        if (next->rank == Insertion::kAlloc) {
          program_.Append(region, OpKind::kAlloc, {}, {next->buffer});
        } else {
          program_.Append(region, OpKind::kDealloc, {next->buffer}, {});
        }
      }
      if (i < std::ssize(old) && !IsPlaced(old[i])) {
        program_.regions[region].ops.push_back(std::move(old[i]));
      }
    }
  }

  BufferProgram& program_;
  std::vector<RegionIndex> index_;
  std::vector<std::vector<Insertion>> insertions_;
  // By buffer: its accesses in order, reads first, and what points at it.
  std::vector<std::vector<Access>> accesses_;
  std::vector<std::vector<BufferId>> aliases_;
  int32_t next_position_ = 0;
  BufferId buffer_ = 0;  // The one being placed.
};

}  // namespace

absl::Status PlaceAllocations(BufferProgram& program) {
  HOIST_RETURN_IF_ERROR(CheckStructure(program));
  return Placer(program).Run();
}

}  // namespace hoist
