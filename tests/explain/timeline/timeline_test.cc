#include "explain/timeline/timeline.h"

#include <chrono>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "decide/engine.h"
#include "explain/timeline/timeline_log.h"
#include "model/annotations/heal_mark.h"
#include "model/objects/well_known.h"
#include "support/builders.h"

namespace ebb::report {
namespace {

using std::chrono::minutes;
using test::ClusterBuilder;
using test::kNow;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

Taint TaintSince(const Symbol& key, minutes age) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>((kNow - age).time_since_epoch());
  return {key, std::to_string(seconds.count()),
          key == known::kToBeDeleted ? TaintEffect::kNoSchedule : TaintEffect::kPreferNoSchedule};
}

/// Too old for its arrival to be in a timeline.
test::NodeSpec OldNode(const Symbol& name, std::vector<Taint> taints = {},
                       Labels annotations = {}) {
  return {.name = name,
          .annotations = annotations,
          .taints = std::move(taints),
          .edit = [](Node& node) { node.created = kNow - std::chrono::hours(48); }};
}

ClusterEventPtr EventAgo(const Symbol& reason, minutes age) {
  return std::make_shared<ClusterEvent>(ClusterEvent{.reason = reason, .last = kNow - age});
}

class TimelineTest : public ::testing::Test {
 protected:
  /// A line for each entry. The log sees the cluster too.
  std::vector<std::string> Lines(const ClusterBuilder& builder, const OwnTimers* own = nullptr) {
    const Cluster cluster = builder.Build();
    const Plan plan = decide::Engine().Decide({cluster, policy_, {}, kNow}, decide::kExplain);
    log_.Update(plan);
    std::vector<std::string> lines;
    const Timeline timeline = TimelineOf({cluster, policy_, plan, provenance_}, log_.past(), own);
    for (const TimelineEntry& it : timeline.entries) {
      lines.push_back(fmt::format(
          "{} {}: {} {}{}", NameOf(it.kind), NameOf(it.state), it.node.empty() ? it.group : it.node,
          it.text,
          it.due ? fmt::format("; {} in {}", it.when_due, FormatDuration(*it.due - kNow)) : ""));
    }
    return lines;
  }

  Policy policy_;
  Provenance provenance_;
  TimelineLog log_;
};

TEST_F(TimelineTest, CountsDownFromTheAutoscalersMarks) {
  const auto marked = [](int age) { return TaintSince(known::kDeletionCandidate, minutes(age)); };
  EXPECT_THAT(
      Lines(ClusterBuilder()
                .AddNode(OldNode("a", {marked(1)}))
                .AddNode(OldNode("b", {marked(6)}))
                .AddNode(OldNode("c", {marked(11)}))
                .AddNode(OldNode("d", {TaintSince(known::kToBeDeleted, minutes(1))}))
                .AddNode(OldNode("e", {marked(2)}))
                .AddPod({.name = "bare", .node = "e", .kind = ""})),
      ElementsAre("removal under way: d is being removed",
                  "removal waiting: b is unneeded; goes in 4m",
                  "removal waiting: a is unneeded; goes in 9m",
                  "removal waiting: c is unneeded, and its time is up",
                  "removal waiting: e is marked as unneeded, but ebb finds that it cannot go"));
}

TEST_F(TimelineTest, KnowsWhatDelaysAMarkedNode) {
  ClusterBuilder cluster;
  cluster.AddNode(OldNode("a", {TaintSince(known::kDeletionCandidate, minutes(8))}));
  SelfReport& report = provenance_.autoscaler;
  report.running_since = kNow - minutes(5);
  EXPECT_THAT(Lines(cluster), ElementsAre("removal waiting: a is unneeded; goes in 5m"));
  report.events[{"Pod", {"shop", "web"}}] = {EventAgo("TriggeredScaleUp", minutes(3))};
  EXPECT_THAT(Lines(cluster), ElementsAre(::testing::EndsWith("after a scale-up; goes in 7m")));
  report.state = SelfReport::State::kStopped;
  EXPECT_THAT(Lines(cluster), ElementsAre(::testing::EndsWith("the autoscaler has stopped")));
}

TEST_F(TimelineTest, TakesTheControllersOwnTimers) {
  const OwnTimers own{.unneeded = {{.node = "a", .since = kNow, .due = kNow + minutes(2)}},
                      .requested = {{"workers", kNow - minutes(5)}},
                      .waits = {{"b", {"its volumes", kNow + minutes(1)}}}};
  EXPECT_THAT(
      Lines(ClusterBuilder()
                .AddGroup({.name = "workers", .min = 0, .max = 10, .target = 4})
                .AddNode(OldNode("a"))
                .AddNode(OldNode("b", {TaintSince(known::kToBeDeleted, minutes(1))})),
            &own),
      ElementsAre(
          "removal under way: b is being removed, and waits for its volumes; deadline in 1m",
          "purchase under way: workers grows to 4, and waits for 2 nodes; times out in 10m",
          "removal waiting: a is unneeded; goes in 2m"));
}

TEST_F(TimelineTest, ShowsNewNodesAndWhatEventsRemember) {
  provenance_.autoscaler.events[{"Node", {{}, "gone"}}] = {EventAgo("ScaleDown", minutes(10))};
  provenance_.autoscaler.ailments = {{.sign = Ailment::Sign::kBackoff,
                                      .group = "workers",
                                      .words = "out of stock",
                                      .since = kNow - minutes(2)}};
  const auto just_made = [](Node& node) { node.created = kNow - minutes(1); };
  EXPECT_THAT(
      Lines(ClusterBuilder()
                .AddNode({.name = "ready"})
                .AddNode({.name = "new", .ready = false, .edit = just_made})),
      ElementsAre("purchase under way: new has joined, and is not Ready yet; times out in 14m",
                  "purchase failed: workers failed to grow: out of stock",
                  "removal done: gone was removed", "purchase done: ready joined the cluster"));
}

TEST_F(TimelineTest, RemembersWhatLeavesNoTrace) {
  const Taint leaving = TaintSince(known::kToBeDeleted, minutes(1));
  const HealMark mark{.healer = "ebb", .condition = {"KernelDeadlock", "True"}, .since = kNow};
  const Labels sick(std::vector<Label>{{kHealAnnotation, mark.ToString()}});
  EXPECT_THAT(
      Lines(ClusterBuilder()
                .AddNode(OldNode("a", {leaving}))
                .AddNode(OldNode("b", {leaving}))
                .AddNode(OldNode("c", {}, sick))
                .AddNode(OldNode("d", {leaving}, sick))
                .AddNode(OldNode("e"))),
      ::testing::Contains("heal under way: c was cordoned by ebb, for KernelDeadlock=True"));
  EXPECT_THAT(Lines(ClusterBuilder().AddNode(OldNode("b")).AddNode(OldNode("c"))),
              ElementsAre("removal done: a was removed",
                          "removal failed: b stays: its removal was given up",
                          "heal done: c is no longer being healed of KernelDeadlock=True",
                          "heal done: d was removed, with KernelDeadlock=True",
                          "removal done: e left the cluster"));
}

TEST_F(TimelineTest, IsBounded) {
  ClusterBuilder many;
  for (int index = 0; index < 300; ++index) many.AddNode({.name = fmt::format("n{}", index)});
  EXPECT_EQ(Lines(many).size(), kMostTimelineEntries);
  EXPECT_THAT(log_.past(), IsEmpty());
  EXPECT_THAT(Lines(ClusterBuilder()), ::testing::Each(::testing::EndsWith("left the cluster")));
  EXPECT_EQ(log_.past().size(), kMostTimelineEntries);
}

}  // namespace
}  // namespace ebb::report
