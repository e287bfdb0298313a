#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <httplib.h>

#include "observe/server.h"
#include "observe/watched.h"

namespace ebb::observe {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST(Metrics, GiveReasonsByNumberAndByName) {
  Watched watched;
  watched.Decide(
      TwoNodes().AddPod(Pinned("web-1", "idle")).AddPod(Pinned("web-2", "idle")).Build());
  const std::string held =
      R"(ebb_node_group_held_nodes{node_group="workers",reason="NotSafeToEvictAnnotation"})";
  const std::string blocked = R"(cluster_autoscaler_unremovable_nodes_count{reason="15"})";
  EXPECT_EQ(watched.Metric(held), 1);
  EXPECT_EQ(watched.Metric(blocked), 1);
  EXPECT_EQ(watched.Metric(R"(cluster_autoscaler_nodes_count{state="ready"})"), 2);
  EXPECT_EQ(watched.Metric("cluster_autoscaler_cluster_cpu_current_cores"), 8);

  watched.Decide(TwoNodes().Build());
  EXPECT_EQ(watched.Metric(held), std::nullopt);
  EXPECT_EQ(watched.Metric(blocked), 0);
}

TEST(Metrics, TheTimeLeftRunsDownBetweenDecisions) {
  const std::string left =
      R"(ebb_node_removal_remaining_seconds{node="idle",node_group="workers"})";
  Watched watched;
  watched.Decide(TwoNodes().Build());
  EXPECT_NEAR(watched.Metric(left).value_or(0), 600, 1);
  watched.Wait(4min);
  EXPECT_NEAR(watched.Metric(left).value_or(0), 360, 1);
}

TEST(Metrics, CountRemovalsByReasonAndGpu) {
  Watched watched;
  watched.Tell(ports::NodeRemoved{test::MakeNode({.name = "a"}), "workers", Purpose::kEmpty});
  watched.Tell(
      ports::NodeRemoved{test::MakeNode({.name = "b", .gpus = 1}), "gpu", Purpose::kRepack});
  EXPECT_EQ(watched.Metric("cluster_autoscaler_scaled_down_nodes_total{dra_drivers=\"\",gpu_name="
                           "\"\",gpu_resource_name=\"\",reason=\"empty\"}"),
            1);
  EXPECT_EQ(watched.Metric("cluster_autoscaler_scaled_down_gpu_nodes_total{gpu_name=\"generic\","
                           "gpu_resource_name=\"nvidia.com/gpu\",reason=\"underutilized\"}"),
            1);
  EXPECT_EQ(watched.Metric(R"(ebb_nodes_removed_total{node_group="gpu",reason="repack"})"), 1);
}

TEST(Metrics, ClusterAutoscalersGroupGaugesNeedTheirFlag) {
  for (const bool asked : {false, true}) {
    Watched watched({.options = {.per_group_metrics = asked}});
    watched.Decide(TwoNodes().Build());
    EXPECT_EQ(watched.Metric(R"(cluster_autoscaler_node_group_max_count{node_group="workers"})"),
              asked ? std::optional<double>(10) : std::nullopt);
  }
}

TEST(Metrics, ANameStaysInsideItsLabel) {
  Watched watched;
  watched.Decide(test::ClusterBuilder().AddGroup({.name = "a\"} 1\n\xff", .max = 3}).Build());
  EXPECT_EQ(watched.Metric(R"(ebb_node_group_max_nodes{node_group="a\"} 1\\x0a\\xff"})"), 3);
}

TEST(Metrics, TroubleShowsUntilItEnds) {
  const std::string series = R"(ebb_troubles{dependency="provider"})";
  Watched watched;
  watched.Tell(ports::Trouble{});
  EXPECT_EQ(watched.Metric(series), 1);
  watched.Tell(ports::Recovered{});
  EXPECT_EQ(watched.Metric(series), 0);
}

TEST(Metrics, CountAnErrorForEachPassThatFails) {
  Watched watched;
  watched.Tell(ports::Trouble{});
  watched.Wait(1min, {.leading = true, .working = false});
  EXPECT_EQ(watched.Metric(R"(cluster_autoscaler_errors_total{type="cloudProviderError"})"), 7);
  EXPECT_EQ(watched.Metric(R"(cluster_autoscaler_errors_total{type="apiCallError"})"), 0);
}

TEST(Health, FailsWhenTheLeaderHangsOrKeepsFailing) {
  Watched watched;
  watched.Wait(1h);
  EXPECT_TRUE(watched.telemetry().Liveness().ok);
  watched.Wait(14min, {.leading = true, .working = false});
  EXPECT_TRUE(watched.telemetry().Liveness().ok);
  EXPECT_FALSE(watched.telemetry().Readiness().ok);
  watched.Wait(2min, {.leading = true, .working = false});
  EXPECT_THAT(watched.telemetry().Liveness().text, HasSubstr("--max-failing-time"));
  watched.Wait(10s);
  watched.clock.elapsed += 11min;
  EXPECT_THAT(watched.telemetry().Liveness().text, StartsWith("Error: the loop has not run"));
}

TEST(Health, AStandbyPassesAndANewLeaderGetsTimeToStart) {
  Watched watched;
  watched.Wait(1h, {.leading = false});
  EXPECT_TRUE(watched.telemetry().Liveness().ok);
  EXPECT_FALSE(watched.telemetry().Readiness().ok);
  watched.Wait(10s, {.leading = false, .working = true});
  EXPECT_TRUE(watched.telemetry().Readiness().ok);
  watched.Wait(19min, {.leading = true});
  EXPECT_TRUE(watched.telemetry().Liveness().ok);
  watched.Wait(2min, {.leading = true});
  EXPECT_THAT(watched.telemetry().Liveness().text, HasSubstr("--max-startup-time"));
}

TEST(Server, AnswersOnItsAddressAndRefusesToShareIt) {
  Watched watched({.options = {.address = "127.0.0.1:0"}});
  const int port = watched.telemetry().Serve().value();
  httplib::Client client("127.0.0.1", port);
  EXPECT_EQ(client.Get("/health-check")->body, "OK");
  EXPECT_EQ(client.Get("/readyz")->status, 503);
  EXPECT_THAT(client.Get("/metrics")->body, HasSubstr("\nebb_leader 0\n"));
  EXPECT_EQ(client.Get("/other")->status, 404);

  Watched second({.options = {.address = "127.0.0.1:" + std::to_string(port)}});
  EXPECT_THAT(second.telemetry().Serve().error().message, HasSubstr("Address already in use"));
}

TEST(Server, ReadsGoAddresses) {
  EXPECT_EQ(ParseListenAddress(":8085")->host, "");
  EXPECT_EQ(ParseListenAddress("[::1]:80")->host, "::1");
  for (const char* const bad : {"8085", "host:", ":http", ":70000"}) {
    EXPECT_FALSE(ParseListenAddress(bad)) << bad;
  }
}

}  // namespace
}  // namespace ebb::observe
