#include "hoist/parser/stablehlo/annotation_reader.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "hoist/hlo/module_config.h"
#include "hoist/hlo/semantics/factors.h"
#include "hoist/hlo/sharding/shardy_text.h"
#include "hoist/parser/stablehlo/words.h"
#include "hoist/parser/text/sharding_reader.h"
#include "hoist/parser/text_parser.h"

namespace hoist::stablehlo {
namespace {

// A symbol may be declared below its use.
void DeclareLaterMeshes(Context& context) {
  const absl::string_view rest =
      Cursor::Between(context.in.at(), context.in.end());
  constexpr absl::string_view kStart = "sdy.mesh @";
  for (size_t at = rest.find(kStart); at != absl::string_view::npos;
       at = rest.find(kStart, at + 1)) {
    Cursor ahead(rest.substr(at + kStart.size() - 1));
    const std::string name = ReadSymbol(ahead);
    ahead.Expect('=');
    const absl::string_view value = ReadBracketedText(ahead);
    if (ahead.ok()) DeclareMesh(context, name, value);
  }
}

Sharding ReadGspmdSharding(Context& context, absl::string_view value) {
  if (const Sharding* known =
          value.empty() ? nullptr : context.shardings.Find(value))
    return *known;
  const std::string text = context.StringOf(value);
  if (text.empty()) return {};
  const absl::StatusOr<Sharding> sharding = ParseSharding(text);
  if (sharding.ok()) {
    context.shardings.Insert(value, *sharding);
    return *sharding;
  }
  context.in.FailAt(
      value.data(),
      "expected a sharding in HLO's syntax, such as \"{devices=[2,1]<=[2]}\"");
  return {};
}

}  // namespace

std::vector<Sharding> ReadShardings(Context& context, absl::string_view value) {
  if (!context.in.ok()) return {};
  if (const Sharding* known =
          value.empty() ? nullptr : context.shardings.Find(value);
      known && known->in_shardy())
    return {*known};
  const std::string text =
      absl::StartsWith(value, "<") ? absl::StrCat("#sdy.sharding", value)
      : absl::StartsWith(value, "[")
          ? absl::StrCat("#sdy.sharding_per_value<", value, ">")
          : std::string(value);
  const auto read = [&] {
    return ReadShardyShardings(text, context.editor.module().config().meshes);
  };
  const auto is_sound =
      [](const std::optional<std::vector<MeshSharding>>& list) {
        return list &&
               std::ranges::none_of(*list, [](const MeshSharding& each) {
                 return each.mesh->is_missing;
               });
      };
  std::optional<std::vector<MeshSharding>> list = read();
  if (!is_sound(list)) {
    DeclareLaterMeshes(context);
    list = read();
  }
  if (!is_sound(list)) {
    context.in.FailAt(
        value.data(),
        list ? "this sharding names a mesh that no sdy.mesh declares"
             : "expected a sharding that uses each axis of its mesh at most "
               "once, such as <@mesh, [{\"x\"}, {}]>");
    return {};
  }
  std::vector<Sharding> shardings;
  for (const MeshSharding& each : *list)
    shardings.push_back(Sharding::ForShardy(each));
  if (shardings.size() == 1) context.shardings.Insert(value, shardings[0]);
  return shardings;
}

std::string ShardingsText(absl::Span<const Sharding> shardings) {
  std::string text = "#sdy.sharding_per_value<[";
  for (const Sharding sharding : shardings)
    absl::StrAppend(&text, text.back() == '[' ? "" : ", ",
                    ShardyText(*sharding.on_mesh()));
  return text + "]>";
}

void DeclareMesh(Context& context, const std::string& name,
                 absl::string_view value) {
  const std::optional<Meshes> read = ReadShardyMeshes(absl::StrCat(
      "{", name, " = #sdy.mesh", absl::StripPrefix(value, "#sdy.mesh"), "}"));
  if (!read || read->size() != 1) {
    return context.in.FailAt(
        value.data(),
        "expected a mesh with a plain name, distinct axes and a device for "
        "each place, such as <[\"x\"=2]>");
  }
  Meshes& meshes = context.editor.module().mutable_config().meshes;
  const auto same_name = std::ranges::find(meshes, name, &Mesh::name);
  if (same_name == meshes.end()) {
    meshes.push_back(read->front());
  } else if (*same_name != read->front()) {
    context.in.FailAt(value.data(),
                      absl::StrCat("the mesh @", name, " is declared twice"));
  }
}

Sharding TakeSharding(Context& context, WrittenList& written, Shape shape) {
  Sharding sharding;
  if (const auto value = written.Take("mhlo.sharding"))
    sharding = ReadGspmdSharding(context, *value);
  const std::optional<absl::string_view> value = written.Take("sdy.sharding");
  if (!value) return sharding;
  const std::vector<Sharding> leaves = ReadShardings(context, *value);
  if (leaves.size() != ShardingLeafCount(shape)) {
    context.in.FailAt(value->data(),
                      absl::StrCat("expected ", ShardingLeafCount(shape),
                                   " sharding(s), found ", leaves.size()));
    return {};
  }
  return (shape.is_tuple() ? Sharding::Tuple(leaves) : leaves[0]).Or(sharding);
}

FrontendAttributes TakeFrontendAttributes(Context& context,
                                          WrittenList& written) {
  FrontendAttributes all;
  if (const auto value = written.Take("mhlo.frontend_attributes")) {
    WrittenList entries = context.DictionaryOf(*value);
    for (const Written& each : entries.all())
      all.emplace_back(
          Unquoted(absl::StrCat("\"", each.name, "\"")).value_or(""),
          Unquoted(each.value).value_or(std::string(each.value)));
  }
  if (const auto rule = written.Take("sdy.sharding_rule"))
    all.emplace_back(kShardingRuleAttribute, *rule);
  return all;
}

NamedAttributes TakeTheRest(Context& context, WrittenList& written) {
  NamedAttributes rest;
  for (Written& each : written.all()) {
    if (std::exchange(each.is_taken, true)) continue;
    if (text::IsDigit(each.name.empty() ? '0' : each.name.front()) &&
        each.name.size() <= 1)
      context.in.FailAt(each.value.data(), "this op takes no such value");
    rest.emplace_back(
        Unquoted(absl::StrCat("\"", each.name, "\"")).value_or(""),
        context.Spell(each.value));
  }
  std::ranges::stable_sort(rest, {}, &NamedAttributes::value_type::first);
  const auto twice =
      std::ranges::adjacent_find(rest, {}, &NamedAttributes::value_type::first);
  if (twice != rest.end())
    context.in.FailAt(
        written.all().back().value.data(),
        absl::StrCat("the attribute ", twice->first, " is given twice"));
  return rest;
}

bool IsDiscardable(absl::string_view name) {
  // XLA's own conversion from HLO notes layouts under names without a dialect.
  return absl::StrContains(name, '.') || name == "xla_shape" ||
         name == "result_layout" || name == "source_layout";
}

}  // namespace hoist::stablehlo
