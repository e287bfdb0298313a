#include "discover/health/self_report.h"

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "discover/fixture.h"

namespace ebb::discover {
namespace {

using Sign = Ailment::Sign;
using Signs = std::vector<Sign>;

Time MinutesAgo(int minutes) { return test::kNow - std::chrono::minutes(minutes); }

class ReadingItsState : public DiscoveryTest {
 protected:
  ReadingItsState() {
    given_.read_at = test::kNow;
    AddNode("a", {{"eks.amazonaws.com/nodegroup", "web"}});
  }

  void Deploy(int replicas = 1) {
    AddAutoscaler({"registry.k8s.io/autoscaling/cluster-autoscaler:v1.32.1"}, "ca", replicas);
  }
  static Pod Replica(const Symbol& name) {
    return {.key = {"kube-system", name},
            .controller = {"apps/v1", "Deployment", "ca"},
            .shape = MakeShape({}),
            .node = "a",
            .created = MinutesAgo(600)};
  }
  static Pod Crashing(const Symbol& name) {
    Pod pod = Replica(name);
    pod.ready = false;
    pod.waiting_reason = "CrashLoopBackOff";
    pod.restarts = {.count = 9, .last = MinutesAgo(2)};
    return pod;
  }
  void Add(Pod pod) { cluster_.Upsert(Freeze(std::move(pod))); }
  void AddWaitingPod() {
    Add({.key = {"shop", "web-0"},
         .uid = "new",
         .shape = MakeShape({}),
         .phase = PodPhase::kPending});
  }
  void AddLease(const std::string& holder, int age) {
    cluster_.Upsert(Freeze(LeaderLease{
        {"kube-system", "cluster-autoscaler"}, holder, MinutesAgo(500), MinutesAgo(age), 15}));
  }
  void Report(int age, const std::string& rest = "nodeGroups: [{name: web}]") {
    AddStatusText(fmt::format("time: \"{}\"\n{}\n", FormatTime(MinutesAgo(age)), rest));
  }
  void AddEvent(const Symbol& reason, const std::string& message, int age,
                const ObjectRef& about = {"ConfigMap", {"kube-system", "status"}},
                const std::string& uid = {}) {
    cluster_.Upsert(Freeze(ClusterEvent{.key = {"default", reason},
                                        .about = about,
                                        .about_uid = uid,
                                        .reason = reason,
                                        .message = message,
                                        .first = MinutesAgo(age),
                                        .last = MinutesAgo(age)}));
  }

  Signs Found(const Words& arguments = {}) {
    Signs signs;
    for (const Ailment& each : Find(arguments).self_report.ailments) signs.push_back(each.sign);
    return signs;
  }
  [[nodiscard]] const Ailment& First() const { return found_.self_report.ailments.at(0); }

  const ObjectRef waiting_{"Pod", {"shop", "web-0"}};
};

TEST_F(ReadingItsState, NothingIsSaidOfWhatTheInputDoesNotShow) {
  EXPECT_EQ(Find().self_report.state, SelfReport::State::kUnknown);
  Deploy();
  EXPECT_EQ(Found(), Signs{});
  Report(0);
  EXPECT_EQ(Found(), Signs{});
  EXPECT_EQ(found_.self_report.state, SelfReport::State::kRunning);
}

TEST_F(ReadingItsState, ACrashIsTheOneCauseOfAStaleStatusAndLease) {
  Deploy();
  Add(Crashing("ca-1"));
  Report(90);
  AddLease("ca-1", 90);
  EXPECT_EQ(Found(), Signs{Sign::kCrashing});
  EXPECT_EQ(found_.self_report.state, SelfReport::State::kStopped);
}

TEST_F(ReadingItsState, ARolloutAndAStandbyRaiseNoAlarm) {
  Deploy();
  Pod fresh = Replica("ca-1");
  fresh.ready = false;
  fresh.phase = PodPhase::kPending;
  fresh.waiting_reason = "ContainerCreating";
  fresh.created = MinutesAgo(1);
  Add(fresh);
  EXPECT_EQ(Found(), Signs{});
  fresh.created = MinutesAgo(20);
  Add(fresh);
  EXPECT_EQ(Found(), Signs{Sign::kNotReady});
  Add(Crashing("ca-1"));
  Add(Replica("ca-2"));
  EXPECT_EQ(Found(), Signs{});
}

TEST_F(ReadingItsState, OnlyTheLeadersRecentRestartsCount) {
  Deploy(2);
  Pod pod = Replica("ca-1");
  pod.restarts = {.count = 40, .last = MinutesAgo(300)};
  Add(pod);
  EXPECT_EQ(Found(), Signs{});
  pod.restarts.last = MinutesAgo(4);
  Add(pod);
  EXPECT_EQ(Found(), Signs{Sign::kRestarting});
  EXPECT_EQ(found_.self_report.running_since, MinutesAgo(4));
  Add(Replica("ca-2"));
  AddLease("ca-2", 0);
  EXPECT_EQ(Found(), Signs{});
  AddLease("ca-1_5f0c", 0);
  EXPECT_EQ(Found(), Signs{Sign::kRestarting});
}

TEST_F(ReadingItsState, AStoppedDeploymentMattersUnlessAnotherLeads) {
  Deploy(0);
  EXPECT_EQ(Found(), Signs{Sign::kScaledToZero});
  AddLease("managed-master", 0);
  EXPECT_EQ(Found(), Signs{});
}

TEST_F(ReadingItsState, APodThatIsMissingOrUnscheduledComesWithItsEvent) {
  Deploy();
  AddEvent("FailedCreate", "no service account", 3, {"Deployment", {"kube-system", "ca"}});
  EXPECT_EQ(Found(), Signs{Sign::kNoPod});
  EXPECT_EQ(First().words, "no service account");
  Pod pod = Replica("ca-1");
  pod.ready = false;
  pod.node = {};
  Add(pod);
  AddEvent("FailedScheduling", "0/1 nodes", 1, {"Pod", pod.key});
  EXPECT_EQ(Found(), Signs{Sign::kUnscheduled});
  EXPECT_EQ(First().words, "0/1 nodes");
}

TEST_F(ReadingItsState, SilenceIsJudgedByWhenTheInputWasRead) {
  Report(9);
  AddLease("old", 9000);
  given_.now += std::chrono::hours(5);
  EXPECT_EQ(Found(), Signs{});
  Report(40);
  EXPECT_EQ(Found(), Signs{Sign::kLeaseExpired});
  AddLease("new", 0);
  EXPECT_EQ(Found(), Signs{Sign::kStatusStale});
  EXPECT_EQ(Found({"--scan-interval=20m"}), Signs{});
  EXPECT_EQ(Found({"--write-status-configmap=false"}), Signs{});
  given_.read_at.reset();
  EXPECT_EQ(Found(), Signs{});
}

TEST_F(ReadingItsState, TheStatusCanSayThatNothingScales) {
  Report(1, "autoscalerStatus: Initializing");
  EXPECT_EQ(Found(), Signs{});
  Report(30, "autoscalerStatus: Initializing");
  EXPECT_EQ(Found(), Signs{Sign::kInitializing});
  Report(0, "clusterWide: {health: {status: Unhealthy}}");
  EXPECT_EQ(Found(), Signs{Sign::kClusterUnhealthy});
  Report(0, "clusterWide: {health: {status: Healthy, nodeCounts: {registered: {total: 1}}}}");
  EXPECT_EQ(Found({"--node-group-auto-discovery=asg:tag=prod"}), Signs{Sign::kNoGroups});
  EXPECT_EQ(First().words, "asg:tag=prod");
  EXPECT_EQ(Caveats(Caveat::Topic::kLimitsUnknown), 0);
}

TEST_F(ReadingItsState, ALeaseIsMissedOnlyWhereOthersAreListed) {
  Deploy();
  Add(Replica("ca-1"));
  EXPECT_EQ(Found(), Signs{});
  cluster_.Upsert(Freeze(LeaderLease{.key = {"kube-system", "kube-scheduler"}}));
  EXPECT_EQ(Found(), Signs{Sign::kLeaseExpired});
  EXPECT_EQ(Found({"--leader-elect=false"}), Signs{});
  AddLease("ca-1", 0);
  EXPECT_EQ(Found(), Signs{});
}

TEST_F(ReadingItsState, ABackOffInTheTextStatusGetsItsWordsFromAnEvent) {
  AddStatusText("Cluster-wide:\nNodeGroups:\n  Name: web\n  ScaleUp: Backoff (ready=1)\n");
  AddEvent("ScaleUpFailed",
           "Failed adding 2 nodes to group web due to OutOfResource.QUOTA; source errors: no CPUs",
           20);
  EXPECT_EQ(Found(), Signs{Sign::kBackoff});
  const Backoff backoff = HistoryFrom(found_.self_report, test::kNow).groups["web"].backoff.value();
  EXPECT_TRUE(backoff.Holds(test::kNow));
  EXPECT_EQ(backoff.error_code, "OutOfResource.QUOTA");
  EXPECT_EQ(backoff.message, "no CPUs");
}

TEST_F(ReadingItsState, AnEventShowsABackOffOnlyWhileItsWaitLasts) {
  const std::string failure = "Scale-up failed for group web: VcpuLimitExceeded: 32";
  AddEvent("FailedToScaleUpGroup", failure, 2);
  EXPECT_EQ(Found(), Signs{Sign::kBackoff});
  EXPECT_EQ(First().group, "web");
  EXPECT_EQ(First().words, "VcpuLimitExceeded: 32");
  AddEvent("FailedToScaleUpGroup", failure, 12);
  EXPECT_EQ(Found(), Signs{});
  AddWaitingPod();
  EXPECT_EQ(Found(), Signs{Sign::kScaleUpFailed});
  EXPECT_TRUE(HistoryFrom(found_.self_report, test::kNow).groups.empty());
  AddEvent("NotTriggerScaleUp", "1 in backoff after failed scale-up", 1, waiting_);
  EXPECT_EQ(Found(), Signs{Sign::kBackoff});
  Report(0);
  EXPECT_EQ(Found(), Signs{Sign::kScaleUpFailed});
}

TEST_F(ReadingItsState, AFailureOnAPodIsOfTheGroupThatThePodTriggered) {
  AddNode("b", {{"eks.amazonaws.com/nodegroup", "gpu"}});
  AddWaitingPod();
  AddEvent("TriggeredScaleUp", "pod triggered scale-up: [{https://x/gpu 1->2 (max: 3)}]", 3,
           waiting_);
  AddEvent("FailedScaleUp", "GCE quota exceeded.", 2, waiting_, "new");
  EXPECT_EQ(Found(), Signs{Sign::kBackoff});
  EXPECT_EQ(First().group, "gpu");
  EXPECT_EQ(found_.self_report.EventsOfPod(waiting_.key).front()->reason, "FailedScaleUp");
  AddEvent("FailedScaleUp", "GCE quota exceeded.", 2, waiting_, "an earlier pod");
  EXPECT_EQ(Found(), Signs{});
}

TEST_F(ReadingItsState, AFailedRemovalCountsWhileItsNodeIsThere) {
  AddEvent("ScaleDownFailed", "AccessDenied", 5, NodeRef("gone"));
  EXPECT_EQ(Found(), Signs{});
  AddEvent("ScaleDownFailed", "AccessDenied", 5, NodeRef("a"));
  EXPECT_EQ(Found(), Signs{Sign::kDenied});
  AddEvent("ScaleDownFailed", "failed to drain the node", 5, NodeRef("a"));
  EXPECT_EQ(Found(), Signs{Sign::kRemovalFailed});
  AddEvent("ScaleDown", "marked the node as toBeDeleted", 1, NodeRef("a"));
  EXPECT_EQ(Found(), Signs{});
}

}  // namespace
}  // namespace ebb::discover
