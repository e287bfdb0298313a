#include <fmt/format.h>

#include "config/autoscaler_flags.h"
#include "decide/deciding.h"
#include "decide/groups/boot_time.h"

namespace ebb::decide {
namespace {

Policy ByCost(std::vector<config::FlagUse> flags = {}) {
  flags.push_back({"consolidation", "cost"});
  return config::SettingsFrom({}, flags).value().policy;
}

/// At 0.05 a core.
NodeGroup PricedGroup(const Symbol& name, std::int64_t cores, std::int32_t min = 0) {
  return {.name = name,
          .min = min,
          .max = 20,
          .template_node = test::MakeNode(
              {.name = "template", .group = name, .cpu = cores * 1000, .memory = cores * 4 * kGiB}),
          .price = 0.05 * static_cast<double>(cores)};
}

ClusterBuilder WithLargeNode(const Symbol& name = "big", ClusterBuilder cluster = {}) {
  return cluster.AddNode({.name = name, .group = "large", .cpu = 16000, .memory = 64 * kGiB});
}

/// The node `big`, whose pods would fit on a node in no group.
ClusterBuilder BigNodeWith(int pods, test::PodSpec spec) {
  ClusterBuilder cluster = WithLargeNode().AddGroup(PricedGroup("large", 16));
  cluster.AddNode({.name = "home", .group = "", .cpu = 64000, .memory = 256 * kGiB});
  spec.node = "big";
  for (int pod = 0; pod < pods; ++pod) {
    spec.name = fmt::format("app-{}", pod);
    cluster.AddPod(spec);
  }
  return cluster;
}

test::PodSpec JobOf(std::int64_t cpu, Duration age) {
  return {.kind = "Job", .cpu = cpu, .edit = [age](Pod& pod) { pod.created = kNow - age; }};
}

TEST(CostPolicy, ATimerThatIsGivenWinsAndIsWrittenBack) {
  EXPECT_EQ(ByCost().scale_down.unneeded_time, kCostUnneededTime);
  EXPECT_EQ(ByCost().scale_down.delay_after_add, 0s);
  EXPECT_THAT(config::WriteFlags(ByCost()), ElementsAre(testing::_, "--consolidation=cost"));

  const Policy given = ByCost({{"scale-down-unneeded-time", "10m"}});
  EXPECT_EQ(given.scale_down.unneeded_time, 10min);
  EXPECT_THAT(config::WriteFlags(given), Contains("--scale-down-unneeded-time=10m"));
}

TEST(CostPolicy, DrainsAFullNodeOfFewPodsAndNotAnIdleOneOfMany) {
  const Plan few = Explained(BigNodeWith(2, {.cpu = 7000}), ByCost());
  EXPECT_EQ(few.FindGroup("large")->floor, 0);
  const Payoff payoff = few.consolidation.steps.at(0).payoff.value();
  EXPECT_DOUBLE_EQ(payoff.hourly, 0.8);
  EXPECT_EQ(payoff.evictions, 2);
  EXPECT_GT(payoff.gain(), 0);

  const Plan many = Explained(BigNodeWith(40, {.cpu = 50}), ByCost());
  EXPECT_THAT(CausesOf(many, "big"), ElementsAre("NotWorthDraining"));
  EXPECT_EQ(many.FindGroup("large")->survivors.at(0).reason, Reason::kNotWorthDraining);
  EXPECT_THAT(many.consolidation.steps, IsEmpty());
}

TEST(CostPolicy, RunDoesWhatTheFloorSays) {
  for (int pods = 1; pods < 30; pods += 4) {
    const ClusterBuilder cluster = BigNodeWith(pods, {.cpu = 500});
    const Plan plan = Decider{cluster.Build(), ByCost()}.WhenDue();
    EXPECT_EQ(1 - std::ssize(RemovedBy(plan)),
              Explained(cluster, ByCost()).FindGroup("large")->floor)
        << pods;
  }
}

TEST(CostPolicy, AJobGoesOnlyIfItWillRunOnAndLosesLittle) {
  const auto goes = [](std::int64_t cpu, Duration age) {
    return Explained(BigNodeWith(1, JobOf(cpu, age)), ByCost()).FindNode("big")->removable();
  };
  EXPECT_FALSE(goes(1000, 2min));
  EXPECT_TRUE(goes(1000, 2h));
  EXPECT_FALSE(goes(14000, 2h));
  EXPECT_FALSE(goes(1000, 48h));
}

TEST(CostPolicy, JudgesAgainAsAJobAges) {
  Decider decider{BigNodeWith(1, JobOf(1000, 0s)).Build(), ByCost()};
  Plan plan = decider.At(kNow);
  EXPECT_EQ(plan.FindNode("big")->reason, Reason::kNotWorthDraining);
  while (!plan.deletes() && plan.review_at < kNow + 1h) plan = decider.At(plan.review_at);
  EXPECT_THAT(RemovedBy(plan), ElementsAre("big"));
}

TEST(CostPolicy, ChargesNothingForJobsThatItWaitsFor) {
  test::PodSpec job = JobOf(14000, 30min);
  job.annotations = {{known::kSafeToEvict, "false"}};
  const Plan plan = Explained(BigNodeWith(1, job), ByCost({{"wait-for-jobs", "2h"}}));
  EXPECT_THAT(plan.consolidation.finishing, ElementsAre("big"));
}

/// For a pod of this age on a node of 16 cores, where one of 12 is to be had.
std::vector<ConsolidationStep> StepsToSmallerNode(Duration boot, Duration age) {
  const Cluster cluster = WithLargeNode()
                              .AddGroup(PricedGroup("large", 16))
                              .AddGroup(PricedGroup("other", 12))
                              .AddPod({.name = "api-0",
                                       .node = "big",
                                       .cpu = 3000,
                                       .edit = [age](Pod& pod) { pod.created = kNow - age; }})
                              .Build();
  History history;
  history.groups["other"].boot_time = boot;
  return Engine().Decide({cluster, ByCost(), history, kNow}, kExplain).consolidation.steps;
}

TEST(CostPolicy, ReplacesOnlyIfTheSavingPaysForTheBootToo) {
  const ConsolidationStep step = StepsToSmallerNode(2min, 1h).at(0);
  EXPECT_THAT(step.launches, ElementsAre(Launch{"other", 1}));
  EXPECT_NEAR(step.payoff.value().hourly, 0.2, 1e-9);
  EXPECT_NEAR(step.payoff.value().boot, 0.02, 1e-9);
  EXPECT_THAT(StepsToSmallerNode(20min, 1h), IsEmpty());
}

TEST(CostPolicy, ACheaperMachineSavesForHalfAnOldServicesAgeUpToSixHours) {
  EXPECT_EQ(StepsToSmallerNode(20min, 6h - 1min).at(0).payoff.value().life, 3h);
  EXPECT_EQ(StepsToSmallerNode(20min, 100h).at(0).payoff.value().life, 6h);
}

/// Two empty nodes, and `busy` others that got their pod a minute after each other.
ClusterBuilder AfterNeeds(int busy, std::int32_t min = 0) {
  ClusterBuilder cluster = WithLargeNode("empty-1", WithLargeNode("empty-2"));
  cluster.AddGroup(PricedGroup("large", 16, min));
  for (int node = 0; node < busy; ++node) {
    const Symbol name = fmt::format("busy-{}", node);
    cluster = WithLargeNode(name, cluster);
    cluster.AddPod({.name = name, .node = name, .kind = "", .edit = [node](Pod& pod) {
                      pod.created = kNow - node * 1min;
                    }});
  }
  return cluster;
}

TEST(WarmNodes, EmptyNodesGoAtOnceUnlessTheGroupWasOftenNeeded) {
  EXPECT_THAT(RemovedBy(Decider{AfterNeeds(4).Build(), ByCost()}.WhenDue()),
              ElementsAre("empty-1", "empty-2"));

  Decider decider{AfterNeeds(5).Build(), ByCost()};
  const Plan plan = decider.WhenDue();
  EXPECT_THAT(RemovedBy(plan), ElementsAre("empty-2"));
  const Unneeded& warm = plan.unneeded.at(0);
  EXPECT_EQ(std::get<Warmth>(warm.waits_for.evidence).needs, 5);
  EXPECT_EQ(warm.due, kNow + 10min);
  EXPECT_THAT(RemovedBy(decider.At(warm.due)), Contains("empty-1"));
  EXPECT_THAT(Explained(AfterNeeds(5), ByCost()).consolidation.warm,
              ElementsAre(Pair("empty-1", testing::_)));
}

TEST(WarmNodes, NoneIsKeptBesideAMinimumsOwnNorAgainstATimer) {
  EXPECT_THAT(Explained(AfterNeeds(5, 6), ByCost()).consolidation.warm, IsEmpty());
  Decider decider{AfterNeeds(5).Build(), ByCost({{"scale-down-unneeded-time", "1m"}})};
  EXPECT_THAT(RemovedBy(decider.WhenDue()), ElementsAre("empty-1", "empty-2"));
}

TEST(WarmNodes, ANewNodeWaitsForItsPodsThoughItRefusesThemStill) {
  ClusterBuilder cluster;
  cluster.AddGroup(PricedGroup("workers", 4))
      .AddNode({.name = "new", .edit = [](Node& node) { node.created = kNow; }})
      .AddPod({.name = "api-0", .rules = {.selector = {{"driver", "ready"}}}});
  Decider decider{cluster.Build(), ByCost()};
  const PodClass pods = ClassOf(*decider.cluster.PendingPods().at(0));
  decider.Record(history::ScaleUpDidNotHelp{"workers", pods});
  const Unneeded timer = decider.WhenDue().unneeded.at(0);
  EXPECT_TRUE(std::get<Warmth>(timer.waits_for.evidence).awaits_pods);
  EXPECT_THAT(RemovedBy(decider.At(kNow + 15min)), ElementsAre("new"));
}

TEST(WarmNodes, TheBootTimeIsLearnedFromRequests) {
  Decider decider{WithLargeNode().AddGroup(PricedGroup("large", 16)).Build(), ByCost()};
  for (const auto& [took, learned] : {std::pair(4min, 4min), {8min, 5min}}) {
    decider.history.groups["large"].request = OpenRequest{1, kNow - took};
    decider.At(kNow);
    EXPECT_EQ(BootTimeOf(decider.history.groups["large"]), learned);
  }
}

}  // namespace
}  // namespace ebb::decide
