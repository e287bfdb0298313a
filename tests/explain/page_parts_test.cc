#include "explain/page/page_parts.h"

#include <gmock/gmock.h>

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "decide/engine.h"
#include "support/builders.h"

namespace ebb::report {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Optional;

struct JudgedForPage {
  explicit JudgedForPage(const test::ClusterBuilder& builder) : cluster(builder.Build()) {}

  [[nodiscard]] std::string Part(std::string_view path, PageFacts facts = {}) const {
    return PageParts(explanation, summary, std::move(facts)).Part(path).value().str();
  }

  Cluster cluster;
  Policy policy;
  Plan plan = decide::Engine(1).Decide({cluster, policy, {}, test::kNow}, decide::kExplain);
  Explanation explanation{cluster, policy, plan};
  PlanSummary summary = SummarizePlan(explanation);
};

/// Each node is held by a bare pod of the namespace of its name, and costs 730 a month.
test::ClusterBuilder HeldByTeams(const std::vector<std::string>& teams) {
  test::ClusterBuilder builder;
  builder.AddNode({.name = "spare", .group = "", .cpu = 640'000, .memory = 2560 * test::kGiB});
  builder.AddGroup({.name = "workers", .min = 0, .max = 10'000, .price = 1});
  for (const std::string& team : teams) {
    builder.AddNode({.name = team}).AddPod({.name = "bare", .node = team, .ns = team, .kind = ""});
  }
  return builder;
}

TEST(PageParts, AnyWorkloadOfACauseIsItsAddress) {
  const JudgedForPage both(HeldByTeams({"lab", "shop"}));
  EXPECT_THAT(both.Part("overview"), HasSubstr("#/cause/NotReplicated/Pod/lab/bare"));
  EXPECT_EQ(both.Part("cause/NotReplicated/Pod/shop/bare"),
            both.Part("cause/NotReplicated/Pod/lab/bare"));
  const JudgedForPage one(HeldByTeams({"shop"}));
  EXPECT_THAT(one.Part("cause/NotReplicated/Pod/shop/bare"), HasSubstr("holds shop"));
  EXPECT_THAT(one.Part("cause/NotReplicated/Pod/lab/bare"), HasSubstr("holds no node now"));
}

TEST(PageParts, ANamespaceSeesAndFixesOnlyItsOwnPart) {
  const JudgedForPage judged(HeldByTeams({"lab", "shop"}));
  EXPECT_THAT(judged.Part("namespace/shop"),
              AllOf(HasSubstr("shop holds 1 node, worth 730 a month."), HasSubstr("shop/bare"),
                    Not(HasSubstr("node/lab"))));
  const PageParts parts(judged.explanation, judged.summary, {});
  EXPECT_THAT(parts.NodesToFix("namespace/shop"), Optional(ElementsAre("shop")));
  EXPECT_THAT(parts.NodesToFix("cause/NotReplicated/Pod/lab/bare"),
              Optional(ElementsAre("lab", "shop")));
  EXPECT_THAT(parts.NodesToFix("overview"), Optional(ElementsAre()));
  EXPECT_EQ(parts.NodesToFix("namespace/other"), std::nullopt);
}

TEST(PageParts, AHeadlineClaimsNoMoreThanTheInputTells) {
  JudgedForPage judged(HeldByTeams({}).AddNode({.name = "idle"}));
  EXPECT_THAT(judged.Part("overview"), HasSubstr("<h1>No node is held."));
  judged.summary.nodes.front().fate = Fate::kUndecided;
  EXPECT_THAT(judged.Part("overview"), HasSubstr("<h1>No node is known to be held."));
  judged.explanation.provenance.missing.Add(Kind::kPod);
  EXPECT_THAT(judged.Part("overview"), HasSubstr("<h1>Cannot tell"));
}

TEST(PageParts, ACauseTellsItsAgeAndCostSoFar) {
  const JudgedForPage judged(HeldByTeams({"lab", "shop"}));
  Holds holds;
  holds.Update(judged.summary, test::kNow - std::chrono::hours(30));
  holds.Update(judged.summary, test::kNow);
  EXPECT_THAT(judged.Part("overview", {.holds = &holds}),
              AllOf(HasSubstr("Held for at least"), HasSubstr(">1d6h</time> · 60.00 so far")));
  EXPECT_THAT(judged.Part("namespace/lab", {.holds = &holds}), HasSubstr("30.00 so far"));
  EXPECT_THAT(judged.Part("overview"), AllOf(HasSubstr(">30m</time>"), Not(HasSubstr("so far"))));
}

TEST(PageParts, TheTimelineTellsTheTimeLeftAndLinksOnlyToWhatIsThere) {
  const JudgedForPage judged(HeldByTeams({"shop"}));
  const Timeline timeline{
      {{.node = "shop", .due = test::kNow + std::chrono::minutes(4), .when_due = "goes"},
       {.state = TimelineEntry::State::kDone, .at = test::kNow, .node = "old", .text = "is gone"}}};
  EXPECT_THAT(judged.Part("timeline", {.timeline = timeline}),
              AllOf(HasSubstr(">in 4m<"), HasSubstr("#/node/shop"), Not(HasSubstr("#/node/old"))));
  EXPECT_THAT(judged.Part("node/old", {.timeline = timeline}),
              AllOf(HasSubstr("There is no node old."), HasSubstr("old is gone")));
}

TEST(PageParts, APathIsOnlyEverText) {
  const JudgedForPage judged(HeldByTeams({"shop"}));
  for (const std::string kind : {"node", "pod", "cause", "group", "namespace", "search"}) {
    EXPECT_THAT(judged.Part(kind + "/<img>"), Not(HasSubstr("<img")));
  }
  const PageParts parts(judged.explanation, judged.summary, {});
  for (const char* path : {"", "node", "node/", "nodes/odd", "odd/a"}) {
    EXPECT_FALSE(parts.Part(path)) << path;
  }
}

TEST(PageParts, ASearchWantsEveryWordInAnyCase) {
  const JudgedForPage judged(HeldByTeams({"lab", "shop"}));
  EXPECT_THAT(judged.Part("search/SHOP/ bare"),
              AllOf(HasSubstr("#/pod/shop/bare"), Not(HasSubstr("#/pod/lab/bare"))));
  EXPECT_EQ(judged.Part("search/shop nothing"), "");
}

TEST(PageParts, TheOverviewDoesNotGrowWithTheCluster) {
  std::vector<std::string> teams;
  for (int index = 0; index < 1000; ++index) teams.push_back(fmt::format("team{}", index));
  EXPECT_LT(JudgedForPage(HeldByTeams(teams)).Part("overview", {.live = true}).size(), 20'000U);
}

}  // namespace
}  // namespace ebb::report
