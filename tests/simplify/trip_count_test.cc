#include "hoist/hlo/analysis/trip_count.h"

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "hoist/hlo/element_type.h"
#include "hoist/hlo/module.h"
#include "hoist/tests/util/test_util.h"

namespace hoist {
namespace {

Module Loop(absl::string_view type, int64_t start, int64_t step,
            absl::string_view direction, int64_t bound,
            absl::string_view more = "") {
  return VerifiedModule(absl::Substitute(R"(
    HloModule counted
    test {
      i = $0[] parameter(0)
      bound = $0[] constant($4)
      ROOT go = pred[] compare(i, bound), direction=$3
    }
    advance {
      i = $0[] parameter(0)
      step = $0[] constant($2)
      ROOT next = $0[] add(step, i)
    }
    ENTRY main {
      start = $0[] constant($1)
      ROOT loop = $0[] while(start), condition=test, body=advance$5
    })",
                                         type, start, step, direction, bound,
                                         more));
}

bool Holds(absl::string_view direction, int64_t a, int64_t b) {
  if (direction == "EQ" || direction == "NE") {
    return (a == b) == (direction == "EQ");
  }
  return (direction[0] == 'L' ? a < b : a > b) ||
         (direction[1] == 'E' && a == b);
}

// None if the counter wraps or never stops.
std::optional<int64_t> Simulate(ElementType type, int64_t i, int64_t step,
                                absl::string_view direction, int64_t bound) {
  int64_t trips = 0;
  for (; Holds(direction, i, bound); ++trips) {
    i += step;
    if (WrapInteger(type, i) != i || trips > 256) return std::nullopt;
  }
  return trips;
}

TEST(TripCountTest, AgreesWithRunningTheLoop) {
  for (const ElementType type : {ElementType::kS8, ElementType::kU8}) {
    for (const char* direction : {"LT", "LE", "GT", "GE", "EQ", "NE"}) {
      for (const int64_t start : {0, 3, 127, -128, -1}) {
        for (const int64_t bound : {0, 9, 126, 127, -128, -1}) {
          for (const int64_t step : {0, 1, -1, 4, -3, 100}) {
            const int64_t from = WrapInteger(type, start);
            const int64_t to = WrapInteger(type, bound);
            const Module module = Loop(ElementTypeName(type), from,
                                       WrapInteger(type, step), direction, to);
            ASSERT_EQ(ProvenTripCount(module.entry().root()),
                      Simulate(type, from, step, direction, to))
                << from << " by " << step << " while " << direction << to;
          }
        }
      }
    }
  }
}

TEST(TripCountTest, CountsAcrossTheWholeOfS64) {
  const Module module = Loop("s64", INT64_MIN, 4, "LT", INT64_MAX - 3);
  EXPECT_EQ(TripCount(module.entry().root()), (int64_t{1} << 62) - 1);
}

TEST(TripCountTest, IgnoresANegativeAnnotation) {
  const Module module =
      Loop("s8", 0, 3, "NE", 7,
           R"(, backend_config={"known_trip_count":{"n":"-5"}})");
  EXPECT_EQ(TripCount(module.entry().root()), std::nullopt);
}

TEST(TripCountTest, TakesTheAnnotationOnTrustButNotAsProof) {
  const Module module =
      Loop("s8", 0, 3, "NE", 7,
           R"(, backend_config={"known_trip_count":{"n":"173"}})");
  EXPECT_EQ(TripCount(module.entry().root()), 173);
  EXPECT_EQ(ProvenTripCount(module.entry().root()), std::nullopt);
}

}  // namespace
}  // namespace hoist
