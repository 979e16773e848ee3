#include "hoist/passes/conditional/xla_policy.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/passes/conditional/group.h"
#include "hoist/passes/conditional/policy.h"

namespace hoist {
namespace {

constexpr int kFullPull = 10;
constexpr double kMaxBytesPerMove = 2.5e6;

Answer AnswerByOpcode(Instr instr) {
  switch (instr.opcode()) {
    case Opcode::kConvert: {
      const Instr operand = instr.operand(0);
      if (operand.is(Opcode::kAllReduce) || operand.is(Opcode::kReshape) ||
          operand.is(Opcode::kGetTupleElement)) {
        return {true};
      }
      return {false, "a convert would rather fuse with its operand"};
    }
    case Opcode::kTuple:
    case Opcode::kGetTupleElement:
      if (instr.operand_count() > 0 &&
          instr.operand(0).is(Opcode::kParameter)) {
        return {false, "its first operand is a parameter"};
      }
      return {true};
    case Opcode::kAllReduce:
    case Opcode::kBroadcast:
    case Opcode::kConstant:
    case Opcode::kDynamicSlice:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kGather:
    case Opcode::kPad:
    case Opcode::kReduce:
    case Opcode::kReduceScatter:
    case Opcode::kReshape:
    case Opcode::kSlice:
      return {true};
    default:
      if (instr.is_elementwise()) return {true};
      return {false, "the policy does not move this opcode"};
  }
}

// How many more bytes cross the boundary once the instruction has moved.
double BytesAdded(Instr instr, Direction direction) {
  double operands = 0;
  absl::flat_hash_set<Instr> seen;
  for (Instr operand : instr.operands()) {
    if (!operand.is(Opcode::kConstant) && seen.insert(operand).second) {
      operands += static_cast<double>(operand.shape().byte_size());
    }
  }
  const auto own = static_cast<double>(instr.shape().byte_size());
  return direction == Direction::kUsersIn ? own - operands : operands - own;
}

bool IsReduceOrItsInput(Instr instr) {
  const Instr user = instr.sole_user();
  return instr.is(Opcode::kReduce) || (user && user.is(Opcode::kReduce));
}

struct Pulls {
  int64_t before = 0;
  int64_t after = 0;
  int64_t undone_copies = 0;
};

class XlaPolicy : public MotionPolicy {
 public:
  void BeginConditional(Instr conditional) override {
    conditional_ = conditional;
    user_counts_ = {};
    operand_counts_ = {};
  }

  Answer MayMove(const Group& group, Instr instr) override {
    const Answer answer = AnswerByOpcode(instr);
    if (!answer.may_move || !IsReduceOrItsInput(instr)) return answer;
    const bool carried =
        !group.members.empty() && group.nodes[0].role == GroupNode::kCarries;
    const auto moved =
        static_cast<double>(group.members.size() + (carried ? 0 : 1));
    if (BytesAdded(instr, group.direction) > kMaxBytesPerMove * moved) {
      return {false, "it would carry over 2.5 MB more across the boundary"};
    }
    return answer;
  }

  GroupVerdict Weigh(const Group& group) override {
    const Pulls pulls = group.direction == Direction::kUsersIn
                            ? PullsOfUsers(group)
                            : PullsBackwards(group);
    if (pulls.before == 0 && pulls.after == 0 && pulls.undone_copies == 0) {
      return {.why = "nothing pulls it either way"};
    }
    GroupVerdict verdict = {.why = absl::StrCat("pull ", pulls.before,
                                                " before and ", pulls.after,
                                                " after")};
    int64_t score = pulls.after - pulls.before;
    if (group.direction == Direction::kUsersIn) {
      score = -score - 1 + kFullPull * pulls.undone_copies;
      if (pulls.undone_copies > 0) verdict.why += "; it undoes a copy";
    } else if (group.direction == Direction::kOperandsIn) {
      score = SomeBranchIsSpared(group) ? 1 : 0;
      verdict.why =
          score > 0 ? "some branch does not read it" : "every branch reads it";
    }
    verdict.accepted = score >= 0;
    verdict.score = static_cast<double>(score);
    return verdict;
  }

 private:
  int UserCount(Instr producer) {
    if (producer.use_count() <= 1) return 1;
    int& count = user_counts_[producer];
    if (count > 0) return count;
    // Past kFullPull users every edge pulls with 0, and a value that 100,000
    // conditionals read must not be looked into by each.
    if (producer.use_count() > kManyUses && !producer.sole_user()) {
      return count = kFullPull + 1;
    }
    return count = static_cast<int>(producer.users().size());
  }

  int OperandCount(Instr consumer) {
    if (consumer.operand_count() <= 1) return 1;
    int& count = operand_counts_[consumer];
    if (count > 0) return count;
    absl::flat_hash_set<Instr> distinct;
    for (Instr operand : consumer.operands()) {
      if (!operand.is(Opcode::kConstant)) distinct.insert(operand);
      if (distinct.size() > kFullPull) break;
    }
    return count = std::max(1, static_cast<int>(distinct.size()));
  }

  // How much the two would gain by fusing.
  int Pull(Instr producer, Instr consumer) {
    if (!consumer || consumer.is(Opcode::kGetTupleElement)) return 0;
    if (producer == conditional_) return kFullPull;
    switch (producer.opcode()) {
      case Opcode::kParameter:
      case Opcode::kConstant:
      case Opcode::kGetTupleElement:
        return 0;
      case Opcode::kDot:
      case Opcode::kConvolution:
        if (consumer.is(Opcode::kConvert)) return 0;
        break;
      default:
        break;
    }
    return kFullPull / UserCount(producer) / OperandCount(consumer);
  }

  static Instr FirstUser(Instr instr) {
    if (const Instr user = instr.sole_user()) return user;
    return instr.use_count() == 0 ? Instr() : instr.users().front();
  }

  // For a group that grew through operands: out, or operands in.
  Pulls PullsBackwards(const Group& group) {
    const bool has_root_tuple = group.direction == Direction::kOut &&
                                group.nodes[0].role == GroupNode::kCarries;
    Pulls pulls;
    for (int member : group.members) {
      if (member == 0 && has_root_tuple) continue;
      const GroupNode& node = group.nodes[member];
      for (int operand : node.operands) {
        if (group.nodes[operand].is_member()) continue;
        pulls.before += Pull(group.nodes[operand].instr(), node.instr());
      }
    }
    if (has_root_tuple) {
      pulls.after = PullOfResults(group);
    } else if (group.direction == Direction::kOperandsIn) {
      pulls.after = Pull(group.nodes[0].instr(), conditional_);
    }
    return pulls;
  }

  int64_t PullOfResults(const Group& group) {
    const auto& results = group.nodes[0].operands;
    std::vector<Instr> readers(results.size());
    for (Instr reader : conditional_.users()) {
      Instr& first = readers[reader.tuple_index()];
      if (!first) first = reader;
    }
    int64_t pull = 0;
    std::vector<bool> counted(group.nodes.size(), false);
    for (int i = 0; i < results.size(); ++i) {
      const GroupNode& node = group.nodes[results[i]];
      if (!node.is_member() || !readers[i] || counted[results[i]]) continue;
      counted[results[i]] = true;
      pull += Pull(node.instr(), FirstUser(readers[i]));
    }
    return pull;
  }

  // What a branch computes for `value`, the conditional or a reader of it; the
  // conditional itself if the branch's root does not show it.
  Instr ProducerIn(int branch, Instr value) const {
    const Instr root = conditional_.callee(branch).root();
    if (value == conditional_) return root;
    return root.is(Opcode::kTuple) ? root.operand(value.tuple_index())
                                   : conditional_;
  }

  int CopiesUndoneBy(Instr copy) const {
    const Instr value = copy.operand(0);
    if (value != conditional_ && !(value.is(Opcode::kGetTupleElement) &&
                                   value.operand(0) == conditional_)) {
      return 0;
    }
    int count = 0;
    for (int b = 0; b < conditional_.callee_count(); ++b) {
      const Instr producer = ProducerIn(b, value);
      if (producer.is(Opcode::kCopy) &&
          producer.operand(0).shape() == copy.shape()) {
        ++count;
      }
    }
    return count;
  }

  Pulls PullsOfUsers(const Group& group) {
    absl::flat_hash_set<Instr> members;
    for (int member : group.members)
      members.insert(group.nodes[member].instr());
    Pulls pulls;
    for (int member : group.members) {
      const Instr instr = group.nodes[member].instr();
      if (group.nodes[member].role == GroupNode::kCarries) {
        pulls.before += Pull(ProducerIn(0, instr), FirstUser(instr));
        continue;
      }
      for (Instr operand : instr.operands()) {
        if (operand == conditional_) pulls.before += Pull(operand, instr);
      }
      const Instr user = instr.sole_user();
      if (user && !members.contains(user)) pulls.after += Pull(instr, user);
      if (instr.is(Opcode::kCopy)) pulls.undone_copies += CopiesUndoneBy(instr);
    }
    return pulls;
  }

  bool SomeBranchIsSpared(const Group& group) const {
    return std::any_of(
        group.nodes.begin(), group.nodes.end(), [&](const GroupNode& node) {
          return node.role == GroupNode::kMoves &&
                 node.branches.size() < conditional_.callee_count();
        });
  }

  static constexpr int kManyUses = 256;

  Instr conditional_;
  absl::flat_hash_map<Instr, int> user_counts_;
  absl::flat_hash_map<Instr, int> operand_counts_;
};

}  // namespace

std::unique_ptr<MotionPolicy> MakeXlaPolicy() {
  return std::make_unique<XlaPolicy>();
}

}  // namespace hoist
