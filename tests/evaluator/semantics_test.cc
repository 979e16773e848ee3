// The value of each kind of op, with its edge cases.

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "gtest/gtest.h"
#include "hoist/hlo/evaluator/evaluator.h"
#include "hoist/hlo/evaluator/run.h"
#include "hoist/hlo/literal.h"
#include "hoist/hlo/module.h"
#include "hoist/hlo/shape.h"
#include "hoist/parser/text_parser.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

constexpr absl::string_view kCallees = R"(
add { x = s32[] parameter(0)  y = s32[] parameter(1)  ROOT r = s32[] add(x, y) }
digits {
  x = s32[] parameter(0)  y = s32[] parameter(1)  ten = s32[] constant(10)
  m = s32[] multiply(x, ten)  ROOT r = s32[] add(m, y)
}
less { x = s32[] parameter(0)  y = s32[] parameter(1)  ROOT r = pred[] compare(x, y), direction=LT }
key_less {
  x = s32[] parameter(0)  y = s32[] parameter(1)  i = s32[] parameter(2)  j = s32[] parameter(3)
  ROOT r = pred[] compare(x, y), direction=LT
}
always { x = s32[] parameter(0)  y = s32[] parameter(1)  ROOT r = pred[] constant(true) }
same { ROOT x = s32[] parameter(0) }
minus { x = s32[] parameter(0)  ROOT r = s32[] negate(x) }
plus_one { x = s32[] parameter(0)  one = s32[] constant(1)  ROOT r = s32[] add(x, one) }
running {
  x = s32[] parameter(0)  sum = s32[] parameter(1)  r = s32[] add(x, sum)
  ROOT t = (s32[], s32[]) tuple(r, r)
}
)";

// The result of `body`, in which the arguments are a, b, c and so on.
std::string ValueOf(absl::string_view body,
                    const std::vector<std::string>& arguments) {
  std::string text = absl::StrCat("HloModule m\n", kCallees, "ENTRY main {\n");
  std::vector<Literal> values;
  for (const std::string& argument : arguments) {
    const int number = values.size();
    values.push_back(ParseLiteral(argument).value());
    absl::StrAppend(&text, std::string(1, 'a' + number), " = ",
                    values.back().shape().text(), " parameter(", number, ")\n");
  }
  const absl::StatusOr<Literal> result =
      Evaluate(VerifiedModule(absl::StrCat(text, body, "\n}")), values);
  return result.ok() ? result->ToString() : result.status().ToString();
}

struct Case {
  std::string body;
  std::vector<std::string> arguments;
  std::string expected;
};

void ExpectAll(const std::vector<Case>& cases) {
  for (const Case& one : cases)
    EXPECT_EQ(ValueOf(one.body, one.arguments), one.expected) << one.body;
}

TEST(SemanticsTest, IntegersNeverTrap) {
  const std::vector<std::string> hard = {"s32[3] {7, -2147483648, -7}",
                                         "s32[3] {0, -1, 2}"};
  const std::vector<std::string> shifts = {"s8[3] {-128, -128, 1}",
                                           "s8[3] {1, 8, -1}"};
  ExpectAll({
      {"r = s32[3] divide(a, b)", hard, "s32[3] {-1, -2147483648, -3}"},
      {"r = s32[3] remainder(a, b)", hard, "s32[3] {7, 0, -1}"},
      {"r = u8[] divide(a, b)", {"u8[] 7", "u8[] 0"}, "u8[] 255"},
      {"r = s64[] divide(a, b)",
       {"s64[] -9223372036854775808", "s64[] -1"},
       "s64[] -9223372036854775808"},
      {"r = s8[3] shift-left(a, b)", shifts, "s8[3] {0, 0, 0}"},
      {"r = s8[3] shift-right-logical(a, b)", shifts, "s8[3] {64, 0, 0}"},
      {"r = s8[3] shift-right-arithmetic(a, b)", shifts, "s8[3] {-64, -1, 0}"},
      {"r = s32[3] power(a, b)",
       {"s32[3] {2, -1, 3}", "s32[3] {-1, -3, 4}"},
       "s32[3] {0, -1, 81}"},
      {"r = s4[] add(a, a)", {"s4[] 5"}, "s4[] -6"},
      {"r = s16[2] count-leading-zeros(a)",
       {"s16[2] {-1, 1}"},
       "s16[2] {0, 15}"},
      {"r = s32[] mulhi(a, b)", {"s32[] -65536", "s32[] 131072"}, "s32[] -2"},
      {"r = u64[] maximum(a, b)",
       {"u64[] 18446744073709551615", "u64[] 1"},
       "u64[] 18446744073709551615"},
  });
}

TEST(SemanticsTest, FloatsKeepTheirSpecialValues) {
  const std::vector<std::string> pairs = {"f32[3] {-0, nan, 1}",
                                          "f32[3] {0, 1, nan}"};
  ExpectAll({
      {"r = f32[3] maximum(a, b)", pairs, "f32[3] {0, nan, nan}"},
      {"r = f32[3] minimum(b, a)", pairs, "f32[3] {-0, nan, nan}"},
      {"r = pred[3] compare(a, b), direction=LT", pairs, "pred[3] {0, 0, 0}"},
      {"r = pred[3] compare(a, b), direction=NE", pairs, "pred[3] {0, 1, 1}"},
      {"r = pred[3] compare(a, b), direction=LT, type=TOTALORDER", pairs,
       "pred[3] {1, 0, 1}"},
      {"r = s8[4] convert(a)",
       {"f32[4] {nan, 1000, -inf, -1.9}"},
       "s8[4] {0, 127, -128, -1}"},
      {"r = u64[2] convert(a)",
       {"f32[2] {-1, 1e30}"},
       "u64[2] {0, 18446744073709551615}"},
      {"r = bf16[] add(a, b)", {"bf16[] 256", "bf16[] 1"}, "bf16[] 256"},
      {"r = f32[3] reduce-precision(a), exponent_bits=5, mantissa_bits=2",
       {"f32[3] {1.125, 70000, 1e-6}"},
       "f32[3] {1, inf, 0}"},
      {"r = u8[2] bitcast-convert(a)", {"u16[] 258"}, "u8[2] {2, 1}"},
      {"r = s4[2] bitcast-convert(a)", {"u8[] 241"}, "s4[2] {1, -1}"},
  });
}

TEST(SemanticsTest, IndicesAreClampedOrDropped) {
  const std::string row = "s32[4] {1, 2, 3, 4}";
  ExpectAll({
      {"r = s32[2] dynamic-slice(a, b), dynamic_slice_sizes={2}",
       {row, "u64[] 18446744073709551615"},
       "s32[2] {3, 4}"},
      {"u = s32[4] dynamic-update-slice(a, b, c)  r = s32[4] add(u, a)",
       {row, "s32[1] {9}", "s32[] -5"},
       "s32[4] {10, 4, 6, 8}"},
      {"r = s32[2,2] gather(a, b), offset_dims={1}, collapsed_slice_dims={}, "
       "start_index_map={0}, "
       "index_vector_dim=1, slice_sizes={2}",
       {row, "s32[2] {-1, 9}"},
       "s32[2,2] { { 1, 2 }, { 3, 4 } }"},
      {"r = s32[4] scatter(a, b, c), update_window_dims={1}, "
       "inserted_window_dims={}, "
       "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=add",
       {row, "s32[2] {3, 1}", "s32[2,2] {{50, 50}, {10, 20}}"},
       "s32[4] {1, 12, 23, 4}"},
      {"r = s32[5] pad(a, b), padding=-3_1_1",
       {row, "s32[] 0"},
       "s32[5] {0, 3, 0, 4, 0}"},
      {"r = s32[] conditional(a, a, a), branch_computations={same, minus}",
       {"s32[] -4"},
       "s32[] 4"},
  });
}

TEST(SemanticsTest, BitcastFollowsLayouts) {
  ExpectAll({{"c = s32[2,3]{0,1} copy(a)  r = s32[6] bitcast(c)",
              {"s32[2,3] {{1, 2, 3}, {4, 5, 6}}"},
              "s32[6] {1, 4, 2, 5, 3, 6}"}});
}

TEST(SemanticsTest, ComputationsApplyInOrder) {
  const std::vector<std::string> row = {"s32[3] {3, 1, 2}", "s32[] 0"};
  ExpectAll({
      {"r = s32[] reduce(a, b), dimensions={0}, to_apply=digits", row,
       "s32[] 312"},
      {"r = s32[3] reduce-window(a, b), window={size=2 pad=0_1}, to_apply=add",
       row, "s32[3] {4, 3, 2}"},
      {"r = s32[3] map(a), dimensions={0}, to_apply=plus_one", row,
       "s32[3] {4, 2, 3}"},
      {"r = s32[3] sort(a), dimensions={0}, to_apply=less", row,
       "s32[3] {1, 2, 3}"},
      {"s = s32[3] sort(a), dimensions={0}, to_apply=always\n"
       "r = s32[] reduce(s, b), dimensions={0}, to_apply=add",
       row, "s32[] 6"},
      {"s = (s32[3], s32[]) scan(a, b), dimensions={0}, num_carries=1, "
       "is_reverse=true, to_apply=running\n"
       "r = s32[3] get-tuple-element(s), index=0",
       row, "s32[3] {6, 3, 2}"},
      {"d = s32[<=3] set-dimension-size(a, c), dimensions={0}\n"
       "r = s32[] reduce(d, b), dimensions={0}, to_apply=add",
       {row[0], row[1], "s32[] 2"},
       "s32[] 4"},
  });
}

TEST(SemanticsTest, DynamicSizeOfOneIsRepeated) {
  const std::string body =
      "x = s32[<=3] set-dimension-size(a, b), dimensions={0}\n"
      "y = s32[<=3] set-dimension-size(a, c), dimensions={0}\n"
      "r = s32[<=3] add(x, y)";
  const std::string row = "s32[3] {1, 20, 300}";
  ExpectAll({
      {body, {row, "s32[] 1", "s32[] 3"}, "s32[<=3](3) {2, 21, 301}"},
      {body, {row, "s32[] 2", "s32[] 1"}, "s32[<=3](2) {2, 21}"},
      {body, {row, "s32[] 3", "s32[] 2"}, "s32[<=3](2) {2, 40}"},
      {body, {row, "s32[] 1", "s32[] 1"}, "s32[<=3](1) {2}"},
  });
}

TEST(SemanticsTest, SortIsStableAtEveryLength) {
  for (int length = 1; length <= 70; ++length) {
    std::vector<int> keys;
    for (int i = 0; i < length; ++i) keys.push_back((i * i + length) % 7);
    std::vector<int> places(length);
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {},
                             [&](int place) { return keys[place]; });
    const std::string shape = absl::StrCat("s32[2,", length, "]");
    const auto twice = [&](const std::vector<int>& values) {
      const std::string row = absl::StrJoin(values, ", ");
      return absl::StrCat(shape, " { { ", row, " }, { ", row, " } }");
    };
    EXPECT_EQ(ValueOf(absl::StrCat(
                          "i = ", shape,
                          " iota(), iota_dimension=1\n"
                          "s = sort(a, i), dimensions={1}, to_apply=key_less\n"
                          "r = get-tuple-element(s), index=1"),
                      {twice(keys)}),
              ParseLiteral(twice(places))->ToString());
  }
}

// Each device's result, where id is its replica and pair is {id, id + 10}.
std::string ResultsOf(absl::string_view body) {
  const Module module = VerifiedModule(
      absl::StrCat("HloModule m, replica_count=2\n", kCallees, R"(
    summed { x = s32[] parameter(0)  ROOT r = s32[] all-reduce(x), replica_groups={}, to_apply=add }
    ENTRY main {
      u = u32[] replica-id()  id = s32[] convert(u)
      ids = s32[2] broadcast(id), dimensions={}  steps = s32[2] constant({0, 10})
      pair = s32[2] add(ids, steps)
    )",
                   body, "\n}"));
  const absl::StatusOr<RunResult> run = EvaluateOnDevices(module, {{}});
  if (!run.ok()) return run.status().ToString();
  return absl::StrJoin(
      run->results, " | ",
      [](std::string* out, const Literal& value) { value.AppendValues(*out); });
}

TEST(SemanticsTest, DevicesExchangeValues) {
  EXPECT_EQ(
      ResultsOf("r = s32[2] all-reduce(pair), replica_groups={}, to_apply=add"),
      "{1, 21} | {1, 21}");
  EXPECT_EQ(ResultsOf("r = s32[4] all-gather(pair), replica_groups={{1,0}}, "
                      "dimensions={0}"),
            "{1, 11, 0, 10} | {1, 11, 0, 10}");
  EXPECT_EQ(ResultsOf("r = s32[1] reduce-scatter(pair), replica_groups={}, "
                      "dimensions={0}, to_apply=add"),
            "{1} | {21}");
  EXPECT_EQ(
      ResultsOf(
          "r = s32[2] all-to-all(pair), replica_groups={}, dimensions={0}"),
      "{0, 1} | {10, 11}");
  EXPECT_EQ(
      ResultsOf(
          "r = s32[2] collective-broadcast(pair), replica_groups={{1,0}}"),
      "{1, 11} | {1, 11}");
  EXPECT_EQ(
      ResultsOf("s = (s32[2], s32[2], u32[], u32[]) "
                "collective-permute-start(pair), source_target_pairs={{1,0}}\n"
                "r = s32[2] collective-permute-done(s)"),
      "{1, 11} | {0, 0}");
  EXPECT_EQ(ResultsOf("r = s32[] conditional(id, id, id), "
                      "branch_computations={same, minus}"),
            "0 | -1");
  EXPECT_TRUE(absl::StrContains(ResultsOf("r = s32[] conditional(id, id, id), "
                                          "branch_computations={same, summed}"),
                                "wait forever"));
}

TEST(SemanticsTest, CapsGiveErrors) {
  const Module endless = VerifiedModule(R"(HloModule m
    yes { x = s32[] parameter(0)  ROOT r = pred[] compare(x, x), direction=EQ }
    same { ROOT x = s32[] parameter(0) }
    ENTRY main { z = s32[] constant(0)  ROOT loop = s32[] while(z), condition=yes, body=same })");
  const Module huge = VerifiedModule(
      "HloModule m ENTRY main { ROOT r = f32[1000000,1000000] iota(), "
      "iota_dimension=0 }");
  const auto expect_cap = [](const absl::Status& status,
                             absl::string_view words) {
    EXPECT_TRUE(absl::IsResourceExhausted(status) &&
                absl::StrContains(status.message(), words))
        << status;
  };
  expect_cap(Evaluate(endless, {}, {.max_loop_trips = 50}).status(),
             "loop: the loop did not end within the cap of 50");
  expect_cap(Evaluate(endless, {}, {.max_work = 5000}).status(),
             "work would pass the cap");
  expect_cap(Evaluate(endless, {}, {.max_work = 1000000}).status(),
             "did not end");
  expect_cap(Evaluate(huge, {}).status(), "values would pass the cap of 8");
}

TEST(SemanticsTest, AHandlerHearsEffectsInOrder) {
  class Echo : public EffectHandler {
   public:
    absl::StatusOr<Literal> Handle(Instr, const Effect& effect,
                                   Shape wanted) override {
      heard.push_back(effect.ToString());
      return wanted.is_tuple() ? Literal::Tuple({})
                               : Literal::FromInt(wanted.type(), 7);
    }
    std::vector<std::string> heard;
  } echo;
  const Module module = VerifiedModule(R"(HloModule m ENTRY main {
    t = token[] after-all()  in = (s32[], token[]) infeed(t)
    x = s32[] get-tuple-element(in), index=0  u = token[] get-tuple-element(in), index=1
    ROOT out = token[] outfeed(x, u), outfeed_shape=s32[] })");
  ASSERT_OK(Evaluate(module, {}, {.handler = &echo}));
  EXPECT_EQ(absl::StrJoin(echo.heard, "; "),
            "infeed() on device 0; outfeed(s32[] 7) on device 0");
  EXPECT_FALSE(EvaluateInstruction(module.FindInstruction("in"),
                                   {Literal::Zeros(Shape::Token())})
                   .ok());
}

}  // namespace
}  // namespace hoist
