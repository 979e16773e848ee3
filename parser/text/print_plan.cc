#include "hoist/parser/text/print_plan.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "hoist/hlo/dense_map.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/limits.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/opcode.h"
#include "hoist/parser/text/async_sugar.h"
#include "hoist/parser/text/cursor.h"
#include "hoist/parser/text/text_map.h"

namespace hoist::text {
namespace {

bool IsPlainName(absl::string_view name) {
  bool plain = !name.empty() && IsNameStart(name.front());
  for (const char c : name) plain &= IsNameChar(c);
  return plain;
}

bool IsTypeName(absl::string_view name) {
  // Most names end in a dot and a number, so look for the dot from the end.
  return std::find(name.rbegin(), name.rend(), '.') == name.rend() &&
         ElementTypeNamed(name);
}

bool HasFitName(Instr instr) {
  return instr.has_name_as_read() && !IsTypeName(instr.name());
}

bool IsSpelledByItsStart(Computation computation) {
  if (computation.caller_count() != 1 || !computation.root() ||
      computation.instruction_count() != computation.parameter_count() + 1) {
    return false;
  }
  const Instr caller = computation.callers().front();
  return caller.is(Opcode::kAsyncStart) && WrappedInstruction(caller);
}

// Appends what `start` needs, then `start`, without recursion.
template <typename Node, typename Needs>
void AppendPostOrder(Node start, Needs needs, DenseMap<Node, uint8_t>& seen,
                     std::vector<Node>& order) {
  std::vector<std::pair<Node, bool>> stack = {{start, false}};
  while (!stack.empty()) {
    const auto [node, expanded] = stack.back();
    stack.pop_back();
    if (expanded) order.push_back(node);
    if (std::exchange(seen[node], 1) != 0) continue;
    stack.emplace_back(node, true);
    const std::vector<Node> needed = needs(node);
    for (size_t i = needed.size(); i-- > 0;) {
      stack.emplace_back(needed[i], false);
    }
  }
}

// Parameters, then depth first from the root. A schedule stays as it is.
std::vector<Instr> CanonicalOrder(Computation computation,
                                  InstrMap<uint8_t>& seen) {
  if (computation.module().is_scheduled() && !computation.is_fusion_body()) {
    return computation.instructions();
  }
  std::vector<Instr> order;
  const auto needs = [](Instr instr) {
    std::vector<Instr> needed = instr.operands().ToVector();
    for (const Instr before : instr.control_predecessors()) {
      needed.push_back(before);
    }
    return needed;
  };
  std::vector<Instr> starts = computation.parameters();
  starts.push_back(computation.root());
  for (const Instr instr : computation.instructions()) starts.push_back(instr);
  for (const Instr start : starts) {
    if (start && seen[start] == 0) AppendPostOrder(start, needs, seen, order);
  }
  return order;
}

// Depth first from the entry, which comes last unless something calls it.
std::vector<Computation> CanonicalOrder(
    const Module& module, const ComputationMap<std::vector<Instr>>& orders) {
  const auto needs = [&](Computation computation) {
    std::vector<Computation> needed;
    for (const Instr instr : orders[computation]) {
      for (int i = 0; i < instr.callee_count(); ++i) {
        needed.push_back(instr.callee(i));
      }
    }
    return needed;
  };
  ComputationMap<uint8_t> seen(module);
  std::vector<Computation> order;
  if (module.entry()) AppendPostOrder(module.entry(), needs, seen, order);
  const size_t reached = order.size();
  for (const Computation computation : module.computations()) {
    AppendPostOrder(computation, needs, seen, order);
  }
  if (reached > 0 && module.entry().caller_count() == 0) {
    std::rotate(order.begin() + reached - 1, order.begin() + reached,
                order.end());
  }
  return order;
}

}  // namespace

std::string PlainName(absl::string_view name) {
  constexpr size_t kRoomForSuffix = 24;
  std::string plain(name.substr(0, kMaxNameLength - kRoomForSuffix));
  std::ranges::replace_if(
      plain, [](char c) { return !IsNameChar(c); }, '_');
  if (!IsPlainName(plain)) return absl::StrCat("_", plain);
  return plain;
}

template <typename Named>
absl::string_view PrintPlan::Rename(Named named, std::string name) {
  std::vector<uint32_t>& numbers =
      std::is_same_v<Named, Instr> ? instruction_names_ : computation_names_;
  if (named.index() >= numbers.size()) numbers.resize(named.index() + 1);
  new_names_.push_back(std::move(name));
  numbers[named.index()] = static_cast<uint32_t>(new_names_.size());
  return new_names_.back();
}

template <typename Named, typename Table>
void PrintPlan::RepairNames(const std::vector<Named>& all, Table& taken) {
  taken.Clear(all.size());
  std::vector<Named> unfit;
  for (size_t i = 0; i < all.size(); ++i) {
    constexpr size_t kLookAhead = 16;
    if (i + kLookAhead < all.size())
      taken.Anticipate(all[i + kLookAhead].name());
    const Named named = all[i];
    const absl::string_view name = named.name();
    if (IsTypeName(name) || !IsPlainName(name) || !taken.Insert(name, true)) {
      unfit.push_back(named);
    }
  }
  if (unfit.empty()) return;
  std::map<std::string, int64_t> suffixes;
  for (const Named named : unfit) {
    const std::string stem = PlainName(named.name());
    int64_t& suffix = suffixes[stem];
    std::string name = IsTypeName(stem) ? stem + "_" : stem;
    while (taken.Find(name) != nullptr)
      name = absl::StrCat(stem, ".", ++suffix);
    taken.Insert(Rename(named, std::move(name)), true);
  }
}

// Counting each opcode apart keeps a change from renaming all that follows.
void PrintPlan::NumberInstructions(const std::vector<Instr>& order) {
  std::array<int64_t, kOpcodeCount> counts{};
  for (const Instr instr : order) {
    const absl::string_view stem =
        instr.is(Opcode::kUnknown)
            ? instr.attributes().text(Attr::kUnknownOpcode)
            : OpcodeName(instr.opcode());
    Rename(instr, absl::StrCat(PlainName(stem), ".",
                               counts[static_cast<int>(instr.opcode())]++));
  }
}

PrintPlan::PrintPlan(const Module& module, bool canonical) {
  std::vector<Computation> computations = module.computations();
  instructions_.reserve(module.instruction_count());
  if (canonical) {
    InstrMap<uint8_t> seen(module);
    ComputationMap<std::vector<Instr>> orders(module);
    for (const Computation computation : computations) {
      orders[computation] = CanonicalOrder(computation, seen);
    }
    int64_t count = 0;
    for (const Computation computation : CanonicalOrder(module, orders)) {
      if (IsSpelledByItsStart(computation)) continue;
      Rename(computation, computation.is_entry()
                              ? "main"
                              : absl::StrCat("computation.", count++));
      const std::vector<Instr>& order = orders[computation];
      NumberInstructions(order);
      instructions_.insert(instructions_.end(), order.begin(), order.end());
    }
    return;
  }
  std::erase_if(computations, IsSpelledByItsStart);
  TextMap<bool> taken;
  RepairNames(computations, taken);
  for (const Computation computation : computations) {
    const std::vector<Instr> order = computation.instructions();
    if (!std::ranges::all_of(order, HasFitName)) RepairNames(order, taken);
    instructions_.insert(instructions_.end(), order.begin(), order.end());
  }
}

PrintPlan::PrintPlan(Computation computation, bool canonical) {
  if (canonical) {
    InstrMap<uint8_t> seen(computation.module());
    instructions_ = CanonicalOrder(computation, seen);
    NumberInstructions(instructions_);
    return;
  }
  instructions_ = computation.instructions();
  TextMap<bool> taken;
  RepairNames(instructions_, taken);
}

}  // namespace hoist::text
