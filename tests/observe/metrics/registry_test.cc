#include "observe/metrics/registry.h"

#include <chrono>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace ebb::observe {
namespace {

using namespace std::chrono_literals;

TEST(Registry, WritesEachTypeInTheOrderOfNames) {
  Registry metrics;
  metrics.Summary("d", "D.").Observe(1500ms);
  MetricFamily& histogram = metrics.Histogram("c", "C.", ExponentialBuckets(1, 2, 2));
  for (const Duration took : {1s, 2s, 3s}) histogram.Observe(took, {{"f", "x"}});
  metrics.Gauge("b", "B.").Add(5).Set(-2);
  metrics.Counter("a", "A.")
      .Add(1, {{"y", "1"}, {"x", ""}})
      .Add(2, {{"y", "1"}, {"x", ""}})
      .Add(-1);
  metrics.Gauge("without_series", "None.");
  EXPECT_EQ(metrics.Exposition(), R"(# HELP a A.
# TYPE a counter
a 0
a{y="1",x=""} 3
# HELP b B.
# TYPE b gauge
b -2
# HELP c C.
# TYPE c histogram
c_bucket{f="x",le="1"} 1
c_bucket{f="x",le="2"} 2
c_bucket{f="x",le="+Inf"} 3
c_sum{f="x"} 6
c_count{f="x"} 3
# HELP d D.
# TYPE d summary
d{quantile="0.5"} 1.5
d{quantile="0.9"} 1.5
d{quantile="0.99"} 1.5
d_sum 1.5
d_count 1
)");
}

TEST(Registry, SpellsNumbersAsPrometheusReadsThem) {
  const std::vector<std::pair<double, std::string>> cases = {{NAN, "NaN"},
                                                             {INFINITY, "+Inf"},
                                                             {-INFINITY, "-Inf"},
                                                             {0.1 + 0.2, "0.3"},
                                                             {1e-7, "1e-07"},
                                                             {1e21, "1e+21"},
                                                             {68719476736, "68719476736"},
                                                             {1767605400.125, "1767605400.125"}};
  for (const auto& [value, text] : cases) {
    Registry metrics;
    metrics.Gauge("a", "A.").Set(value);
    EXPECT_THAT(metrics.Exposition(), testing::EndsWith("\na " + text + "\n"));
  }
}

TEST(Registry, EscapesTextAndNeverWritesASeriesTwice) {
  Registry metrics;
  metrics.Gauge("a", "\"One\"\n\\two").Add(1, {{"x", "\"é\n"}}).Add(1, {{"x", "\"é\\x0a"}});
  EXPECT_EQ(metrics.Exposition(), R"(# HELP a "One"\n\\two
# TYPE a gauge
a{x="\"é\\x0a"} 2
)");
}

TEST(Registry, ASummaryForgetsItsQuantilesAndNotItsTotals) {
  Registry metrics;
  metrics.Summary("a", "A.").Observe(2s, {}, 10min);
  EXPECT_THAT(metrics.Exposition(69min), testing::EndsWith("} 2\na_sum 2\na_count 1\n"));
  EXPECT_THAT(metrics.Exposition(70min), testing::EndsWith("} NaN\na_sum 2\na_count 1\n"));
}

TEST(RecentDurations, GiveQuantilesOfTheLastHourToThreeDigits) {
  RecentDurations recent;
  for (int count = 0; count < 1000; ++count) recent.Add(1h, 0min);
  for (int step = 1; step <= 100; ++step) recent.Add(step * 123ms, 30min + step * 10s);
  EXPECT_EQ(recent.Quantile(0.5, 59min), 1h);
  EXPECT_EQ(recent.Quantile(0.01, 60min), 123ms);
  EXPECT_EQ(recent.Quantile(0.5, 60min), 6150ms);
  EXPECT_EQ(recent.Quantile(0.99, 60min), 12100ms);
}

}  // namespace
}  // namespace ebb::observe
