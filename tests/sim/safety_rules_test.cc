// Each test breaks the controller on purpose. The simulator must catch it, and must find nothing
// when the sound controller plays the same scene.

#include <chrono>
#include <optional>
#include <set>
#include <utility>
#include <variant>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/well_known.h"
#include "sim/sabotage.h"
#include "sim/world.h"
#include "support/builders.h"

namespace ebb::sim {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using test::ClusterBuilder;

std::set<Breach> BreachesOf(const ClusterBuilder& cluster, const std::vector<Fault>& faults,
                            const Sabotage& sabotage) {
  Policy policy;
  policy.scale_down.unneeded_time = 30s;
  policy.scale_down.unready_time = 1min;
  policy.scale_down.delay_after_add = 1min;
  policy.scale_up.max_provision_time = 5min;
  policy.scale_up.max_backoff = 1min;
  World world({.start = test::kNow, .policy = policy});
  world.Adopt(cluster.Build());
  for (const Fault& fault : faults) world.Inject(fault);
  world.StartReplicas(1, SabotagedController(policy, {}, sabotage));
  world.RunFor(5min);
  world.Settle();
  std::set<Breach> breaches;
  for (const Violation& violation : world.violations()) breaches.insert(violation.breach);
  return breaches;
}

void ExpectCaught(int rule, Breach breach, const ClusterBuilder& cluster, const Sabotage& sabotage,
                  const std::vector<Fault>& faults = {}) {
  EXPECT_EQ(SafetyRuleOf(breach), rule);
  EXPECT_THAT(BreachesOf(cluster, faults, {}), testing::IsEmpty());
  EXPECT_THAT(BreachesOf(cluster, faults, sabotage), testing::Contains(breach));
}

/// `pod` on a worker that can go, since a node in no group has room for one core.
ClusterBuilder WorkerWith(test::PodSpec pod = {}) {
  pod.name = "web-0";
  pod.node = "w1";
  return ClusterBuilder()
      .AddNode({.name = "home", .group = "", .cpu = 1000})
      .AddNode({.name = "w1"})
      .AddPod(pod);
}

/// The successor of the first pod never gets ready, so the budget stays spent.
ClusterBuilder DrainThatSticks() {
  const auto crashes = [](Pod& pod) { pod.waiting_reason = "CrashLoopBackOff"; };
  return WorkerWith({.edit = crashes})
      .AddPod({.name = "web-1", .node = "w1", .edit = crashes})
      .AddBudget({.name = "web", .app = "web", .max_unavailable = 1});
}

ClusterBuilder EmptyGroupAndPendingPod(std::int32_t max) {
  return ClusterBuilder()
      .AddGroup({.name = "workers", .min = 0, .max = max, .template_node = test::MakeNode({"new"})})
      .AddPod({.name = "web-0", .cpu = 3000});
}

template <typename Edit>
Sabotage SeesPodsAs(Edit edit) {
  return {.pod_lens = [edit](Pod pod) {
    Shape shape = *pod.shape;
    edit(pod, shape);
    pod.shape = MakeShape(std::move(shape));
    return std::optional(std::move(pod));
  }};
}

template <typename... Happenings>
Sabotage NeverSays() {
  return {.unsaid = [](const auto& it) { return (std::holds_alternative<Happenings>(it) || ...); }};
}

TEST(Rule1, CatchesTheEvictionOfAProtectedPod) {
  ExpectCaught(1, Breach::kProtectedPodEvicted,
               WorkerWith({.annotations = {{known::kSafeToEvict, "false"}}}),
               SeesPodsAs([](Pod& pod, Shape&) { pod.annotations = {}; }));
}

TEST(Rule1, CatchesAPodThatIsDeletedAndNotEvicted) {
  ExpectCaught(1, Breach::kPodForceDeleted, WorkerWith(), {.deletes_instead_of_evicting = true});
}

TEST(Rule2, CatchesARemovalWhosePodHasNoPlace) {
  ExpectCaught(2, Breach::kNoPlace, WorkerWith({.cpu = 1500}),
               SeesPodsAs([](Pod&, Shape& shape) { shape.containers.clear(); }));
}

TEST(Rule2, CatchesARemovalThatOverlooksANodeSelector) {
  ExpectCaught(2, Breach::kNoPlace, WorkerWith({.rules = {.selector = {{"pool", "workers"}}}}),
               SeesPodsAs([](Pod&, Shape& shape) { shape.node_rules = {}; }));
}

TEST(Rule3, CatchesATargetAboveTheMaximum) {
  ExpectCaught(3, Breach::kTargetOutOfLimits,
               EmptyGroupAndPendingPod(1).AddPod({.name = "web-1", .cpu = 3000}),
               {.group_lens = [](NodeGroup& group) { group.max = 5; }});
}

TEST(Rule3, CatchesATargetBelowTheMinimum) {
  ExpectCaught(3, Breach::kTargetOutOfLimits, WorkerWith().AddGroup({.name = "workers", .min = 1}),
               {.group_lens = [](NodeGroup& group) { group.min = 0; }});
}

TEST(Rule3, CatchesASecondRequestForOnePod) {
  ExpectCaught(3, Breach::kBoughtTwice, EmptyGroupAndPendingPod(5), {.repeats_each_growth = true});
}

TEST(Rule4, CatchesAMachineThatIsDeletedUnderAPod) {
  ExpectCaught(4, Breach::kMachineNotEmpty, WorkerWith(),
               {.pod_lens = [](const Pod&) { return std::optional<Pod>(); }});
}

TEST(Rule4, CatchesADeletionWithoutAFreshRead) {
  ExpectCaught(4, Breach::kMachineNotRead, ClusterBuilder().AddNode({.name = "w1"}),
               {.reads_pods_from_cache = true});
}

TEST(Rule5, CatchesACordonThatIsLeftBehind) {
  const auto keep_cordon = [](ports::NodeEdit& edit) {
    if (edit.unschedulable == false) edit.unschedulable.reset();
  };
  ExpectCaught(5, Breach::kMarkLeft, DrainThatSticks(), {.node_edit = keep_cordon});
}

TEST(Rule5, CatchesTheLiftingOfSomeoneElsesTaint) {
  const auto drop_others = [](ports::NodeEdit& edit) {
    if (edit.taints) std::erase_if(*edit.taints, [](auto& it) { return it.key == kFaultTaint; });
  };
  ExpectCaught(5, Breach::kForeignMarkLifted, WorkerWith(), {.node_edit = drop_others},
               {{.kind = FaultKind::kTaint, .node = "w1"}});
}

TEST(Rule6, CatchesAWriteAfterTheRenewDeadline) {
  ExpectCaught(6, Breach::kWriteWithoutLease, WorkerWith(), {.only_pretends_to_renew = true});
}

TEST(Rule7, CatchesARemovalWhileAWatchIsBroken) {
  ExpectCaught(7, Breach::kWatchBroken, WorkerWith(), {.ignores_broken_watches = true},
               {{.kind = FaultKind::kBrokenWatch, .at = 5s, .length = 2min}});
}

TEST(Rule7, CatchesTheEvictionOfAPodWithAnUnknownConstraint) {
  ExpectCaught(7, Breach::kConstraintUnknown,
               WorkerWith({.shape = [](Shape& shape) { shape.unsupported = {"resourceClaims"}; }}),
               SeesPodsAs([](Pod&, Shape& shape) { shape.unsupported.clear(); }));
}

TEST(Rule7, CatchesAnEvictionWithoutASecondRead) {
  ExpectCaught(7, Breach::kNotReadAgain, WorkerWith(), {.reads_pods_from_cache = true});
}

TEST(Rule8, CatchesSilenceAboutAProviderThatIsDown) {
  ExpectCaught(8, Breach::kSilentAboutProvider, WorkerWith(), NeverSays<ports::Trouble>(),
               {{.kind = FaultKind::kProviderDown, .at = 5s, .length = 4min}});
}

TEST(Rule8, CatchesSilenceAboutABrokenWatch) {
  ExpectCaught(8, Breach::kSilentAboutWatch, WorkerWith(), NeverSays<ports::Trouble>(),
               {{.kind = FaultKind::kBrokenWatch, .at = 5s, .length = 3min}});
}

TEST(Rule8, CatchesSilenceAboutAStuckDrain) {
  ExpectCaught(8, Breach::kSilentAboutDrain, DrainThatSticks(), NeverSays<ports::RemovalWaiting>());
}

TEST(Rule8, CatchesAReplicaThatGivesNoSignOfLife) {
  ExpectCaught(8, Breach::kSilent, WorkerWith(),
               NeverSays<ports::Heartbeat, ports::ProviderRefreshed>());
}

TEST(Settling, CatchesAPodThatIsLeftPending) {
  ExpectCaught(0, Breach::kPodStranded, EmptyGroupAndPendingPod(5),
               {.group_lens = [](NodeGroup& group) { group.max = 0; }});
}

TEST(Settling, CatchesAnEmptyNodeThatIsKept) {
  ExpectCaught(0, Breach::kEmptyNodeKept, ClusterBuilder().AddNode({.name = "w1"}),
               {.group_lens = [](NodeGroup& group) { group.min = 1; }});
}

TEST(Settling, CatchesAMachineThatNeverJoinsAndIsPaidForEver) {
  ExpectCaught(0, Breach::kTargetNeverReached, EmptyGroupAndPendingPod(5),
               {.group_lens = [](NodeGroup& group) { group.min = group.target; }},
               {{.kind = FaultKind::kNeverJoin, .length = 1min}});
}

TEST(Settling, CatchesARemovalThatIsStartedAndUndoneForEver) {
  const auto never_close = [](ports::NodeEdit& edit) {
    if (edit.unschedulable == true) edit = {};
  };
  ExpectCaught(0, Breach::kNeverSettled, WorkerWith(), {.node_edit = never_close});
}

}  // namespace
}  // namespace ebb::sim
