#include "report/sentences/reason_words.h"

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/karpenter/scheduler_sentences.h"
#include "report/sentences/device_sentences.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/heal_sentences.h"
#include "report/sentences/karpenter_words.h"
#include "report/sentences/node_sentences.h"
#include "report/sentences/pod_sentences.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

const GroupLimit& LimitOf(const Blocker& blocker) {
  return EvidenceOf<GroupLimit>(blocker.evidence);
}

std::string UntilOf(const Blocker& blocker) {
  const Time until = EvidenceOf<Timer>(blocker.evidence).until;
  return until >= kNever ? "" : " until " + FormatTime(until);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long remedies run over several lines
/// Pods' causes, nodes' causes, the cluster's, then waits.
constexpr auto kReasonWords = std::to_array<ReasonWords>({
    {.reason = Reason::kUnmovableKubeSystemPod,
     .brief = "kube-system pod",
     .of_pod =
         [](const Blocker& it, const Wording& wording) {
           return SystemPodCause(EvidenceOf<Timer>(it.evidence), wording);
         },
     .meaning =
         "A pod in `kube-system` that no PodDisruptionBudget covers is not evicted. CoreDNS, "
         "kube-dns and metrics-server are the usual ones; DaemonSet and static pods never "
         "count. From cluster-autoscaler 1.33 on, such a pod stops holding its node once it "
         "is an hour old.",
     .remedies = {"Add a PodDisruptionBudget with `maxUnavailable: 1`. That restarts nothing. With "
                  "one replica, `minAvailable: 1` only swaps this cause for NotEnoughPdb.",
                  "Steer the pod to a group that always stays.",
                  "Annotate its pod template `cluster-autoscaler.kubernetes.io/safe-to-evict: "
                  "\"true\"`. An add-on manager may undo that.",
                  "Run the autoscaler with `--skip-nodes-with-system-pods=false`, which applies to "
                  "every such pod."},
     .flag_risk =
         "every kube-system pod, now and later, can then be evicted, all replicas at once"},
    {.reason = Reason::kLocalStorageRequested,
     .brief = "local storage",
     .of_pod =
         [](const Blocker& it, const Wording&) {
           return "has local storage: " + DescribeVolumes(EvidenceOf<LocalStorage>(it.evidence));
         },
     .meaning =
         "A pod has a `hostPath` volume, or an `emptyDir` on disk, whose data would be lost. "
         "A sidecar such as Istio's adds such volumes to every pod, so no template shows "
         "them. An `emptyDir` in memory counts only before cluster-autoscaler 1.27.",
     .remedies =
         {"Name the scratch volumes, without spaces, in the pod annotation "
          "`cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes`.",
          "Move data that matters to a PersistentVolumeClaim on network storage. A local "
          "volume is lost with its machine too; see LocalPersistentVolume.",
          "Run the autoscaler with `--skip-nodes-with-local-storage=false`. First annotate "
          "notebooks and other pods that must keep running "
          "`cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`: these volumes may be "
          "all that protects them."},
     .flag_risk =
         "every pod with an emptyDir or hostPath, now and later, can then be evicted and lose "
         "it"},
    {.reason = Reason::kRunningNotebook,
     .brief = "notebook",
     .of_pod = "is a notebook, whose session an eviction would end",
     .meaning = "The pod is a Kubeflow or JupyterHub notebook, and evicting it would end someone's "
                "session. Only ebb has this rule; see NotebookUnprotected.",
     .remedies = {"Stop idle notebooks, as both projects' cullers do.",
                  "If it may be restarted, annotate it "
                  "`cluster-autoscaler.kubernetes.io/safe-to-evict: \"true\"`."}},
    {.reason = Reason::kNotEnoughPdb,
     .brief = "disruption budget",
     .of_pod =
         [](const Blocker& it, const Wording&) {
           return "is under " + DescribeBudgets(EvidenceOf<PdbProblem>(it.evidence));
         },
     .meaning = "A PodDisruptionBudget that covers the pod allows no eviction. That is permanent "
                "where the budget asks for every replica, as `minAvailable: 1` does of a single "
                "one. Otherwise it lasts until the workload's other pods are healthy. A pod under "
                "two budgets can never be evicted.",
     .remedies =
         {"Use `maxUnavailable: 1`.", "Run one more replica than the budget asks for.",
          "Repair the unhealthy pod, or set `unhealthyPodEvictionPolicy: AlwaysAllow` on the "
          "budget.",
          "Narrow overlapping selectors until one budget covers each pod."}},
    {.reason = Reason::kNoPlaceToMovePods,
     .brief = "no place to go",
     .of_pod =
         [](const Blocker& it, const Wording&) {
           const NoPlaceParts parts = SplitNoPlace(it);
           std::vector<std::string> clauses = PoolClauses(ReschedulingOf(it.evidence).pools);
           if (!parts.rest.empty()) clauses.insert(clauses.begin(), Describe(parts.rest));
           if (clauses.empty()) return parts.lead;
           const bool has_colon = parts.lead.find(':') != std::string::npos;
           return parts.lead + (has_colon ? "; " : ": ") + Join(clauses, "; ");
         },
     .meaning =
         "The pod may be evicted, but no other node would take it: its selector or affinity, "
         "a taint, free room, a host port, a volume's zone or a topology spread rules each "
         "one out. cluster-autoscaler never adds a node in order to free one. Karpenter would, "
         "so on its nodes no NodePool can launch one for the pod either.",
     .remedies = {"Point the selector or affinity at a group that stays, or make it a preference.",
                  "Tolerate the taint of a node that has room.",
                  "Lower the pod's requests, or soften its anti-affinity or spread.",
                  "Keep one small node that always runs, where there is nowhere else to go."}},
    {.reason = Reason::kNotSafeToEvictAnnotation,
     .brief = "marked not safe to evict",
     .of_pod =
         [](const Blocker&, const Wording&) {
           return fmt::format("is annotated {}: \"false\"", known::kSafeToEvict);
         },
     .meaning = "The pod is annotated `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`. "
                "Someone, or some chart, wants it to stay.",
     .remedies = {"If it must stay, run it on a group that stays anyway.",
                  "If it can restart, remove the annotation from its pod template."}},
    {.reason = Reason::kNotReplicated,
     .brief = "no known controller",
     .of_pod =
         [](const Blocker& it, const Wording& wording) {
           const auto& owner = EvidenceOf<OwnerProblem>(it.evidence);
           return NotReplicatedCause(owner, wording.policy.rules);
         },
     .meaning =
         "Nothing that the autoscaler knows would recreate the pod. Either it is a bare pod, "
         "or its controller is an operator's own kind and not a ReplicaSet, "
         "ReplicationController, StatefulSet or Job.",
     .remedies =
         {"Delete a bare pod that is left over, or run it from a Deployment or a Job.",
          "If its operator does recreate it, annotate it "
          "`cluster-autoscaler.kubernetes.io/safe-to-evict: \"true\"`.",
          "From cluster-autoscaler 1.27 on, `--skip-nodes-with-custom-controller-pods=false` "
          "trusts every controller."},
     .flag_risk = "every pod of any operator, now and later, can then be evicted"},
    {.reason = Reason::kControllerNotFound,
     .brief = "controller missing",
     .of_pod =
         [](const Blocker& it, const Wording&) {
           const auto& owner = EvidenceOf<OwnerProblem>(it.evidence);
           return fmt::format(
               "belongs to the {} {}, which was not found, so nothing would recreate it",
               owner.controller.kind, owner.controller.name);
         },
     .meaning = "The pod names a controller that does not exist, so nothing would recreate it. "
                "Annotating it safe to evict does not help.",
     .remedies = {"If the input is a dump, check that it has ReplicaSets, StatefulSets, DaemonSets "
                  "and Jobs from every namespace.",
                  "Delete the orphaned pod, or create its controller again."}},
    {.reason = Reason::kMinReplicasReached,
     .brief = "too few replicas",
     .of_pod =
         [](const Blocker& it, const Wording&) {
           const auto& owner = EvidenceOf<OwnerProblem>(it.evidence);
           return fmt::format("belongs to a {} with {}, fewer than --min-replica-count={}",
                              owner.controller.kind, Count(owner.replicas, "replica"),
                              owner.min_replicas);
         },
     .meaning = "The pod's ReplicaSet or ReplicationController has fewer replicas than "
                "`--min-replica-count`.",
     .remedies = {"Run more replicas, or lower the flag."}},
    {.reason = Reason::kPodReturnsToNode,
     .brief = "pod comes back",
     .of_pod = [](const Blocker& it, const Wording&) -> std::string {
       if (std::holds_alternative<OwnerProblem>(it.evidence)) {
         return "comes from a template that sets nodeName, so its successor would be bound to the "
                "same node";
       }
       return "tolerates the taint that closes a node, and landed on this one during its last "
              "drain";
     },
     .meaning = "The pod tolerates the taint that closes a node, and landed on this one during its "
                "last drain. Each further eviction would end the same way, so ebb keeps the node "
                "for as long as that pod is on it. The same holds for a pod whose template sets "
                "`nodeName`; cluster-autoscaler removes such a node, and the pod never runs again.",
     .remedies = {"Replace `nodeName` with a node selector.",
                  "Replace a toleration that has no key with the ones that the pod needs.",
                  "To have ebb try again, remove the node's `ebb.dev/returned-pod` annotation."}},
    {.reason = Reason::kUnsupportedConstraint,
     .brief = "unknown constraint",
     .of_pod = [](const Blocker& it, const Wording&) { return UnsupportedCause(it); },
     .meaning = "The pod has a constraint that ebb cannot evaluate, such as a device selector "
                "beyond its subset of CEL, or a resource claim in an input without devices. "
                "ebb cannot tell whether it fits elsewhere, so it keeps the node. "
                "cluster-autoscaler may decide otherwise.",
     .remedies = {"Run such pods on a group of their own, which can empty once they end."}},
    {.reason = Reason::kBlockedByOnCompletionPod,
     .brief = "waits for a pod to finish",
     .of_node = "waits for a pod to finish",
     .of_pod =
         [](const Blocker&, const Wording&) {
           return fmt::format("is annotated {}: \"on-completion\" and has not finished",
                              known::kSafeToEvict);
         },
     .meaning =
         "A pod annotated `cluster-autoscaler.kubernetes.io/safe-to-evict: \"on-completion\"` is "
         "still running. It is not evicted; the node goes when it has finished.",
     .remedies = {"Wait, or delete the pod if it will never finish."}},
    {.reason = Reason::kBlockedByPod,
     .brief = "held by pods",
     .meaning = "One or more pods may not be evicted. This is the node's reason; each pod has one "
                "of its own, such as LocalStorageRequested or NotEnoughPdb.",
     .remedies = {"Run `ebb explain NODE` to see each pod's."}},
    {.reason = Reason::kNotWorthDraining,
     .brief = "not worth draining",
     .of_node = [](const Blocker& it,
                   const Wording&) { return PayoffCause(EvidenceOf<Payoff>(it.evidence)); },
     .meaning = "Under `--consolidation=cost` a node is drained only if its price, over the time "
                "that its pods are expected to run on, is more than their restarts and the work "
                "that Jobs would lose. That takes the place of the utilization threshold.",
     .remedies = {"Wait: the node goes once its pods have ended, or once fewer are left.",
                  "Use `--consolidation=replace`, which evicts for any saving."}},
    {.reason = Reason::kNotUnderutilized,
     .brief = "busy",
     .of_node = [](const Blocker& it,
                   const Wording&) { return BusyCause(EvidenceOf<Utilization>(it.evidence)); },
     .meaning = "The node's pods request more of its CPU or memory than "
                "`--scale-down-utilization-threshold`; on a GPU node only the GPUs count. Requests "
                "decide, not actual use. DaemonSet pods count too, and so do the pods on a node "
                "that is not ready.",
     .remedies = {"Lower requests that are far above actual use.",
                  "If DaemonSets fill small nodes, use `--ignore-daemonsets-utilization`.",
                  "Raise the threshold. `ebb explain --scale-down-utilization-threshold=0.7` shows "
                  "what that would free.",
                  "Drain a dead node, so that its pods start elsewhere."},
     .title = "The utilization threshold",
     .flag_risk = "more nodes count as underused, so pods move more often"},
    {.reason = Reason::kNodeGroupMinSizeReached,
     .brief = "group minimum",
     .of_node = [](const Blocker& it, const Wording&) { return MinimumCause(LimitOf(it)); },
     .meaning = "The group is at its minimum size. A cordoned or broken node counts towards that "
                "minimum, so it is neither removed nor replaced.",
     .remedies = {"Lower the minimum, at the provider too: the higher of the two applies.",
                  "Delete a broken machine at the provider, so that the group replaces it."},
     .title = "The minimum size of group {}"},
    {.reason = Reason::kNotAutoscaled,
     .brief = "not autoscaled",
     .of_node = [](const Blocker& it, const Wording&) { return NotAutoscaledCause(LimitOf(it)); },
     .meaning =
         "The node is in no group that the autoscaler manages: it is a control-plane node, "
         "or is in a pool of fixed size. To `ebb run`, Karpenter's nodes are such nodes too.",
     .remedies = {"Turn autoscaling on for its pool.",
                  "If it is on already, tell ebb with `--nodes=MIN:MAX:NAME` and "
                  "`--node-group-label=KEY`."}},
    {.reason = Reason::kNodeLeftBehind,
     .brief = "left behind by its machine",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format(
               "has been silent since the autoscaler removed it at {}, so its machine is probably "
               "gone. "
               "Only a cloud controller manager deletes the Node, and none has: run one. Until "
               "then, check the machine and use kubectl delete node",
               FormatTime(EvidenceOf<Timer>(it.evidence).since));
         },
     .meaning = "The autoscaler tainted the node for removal long ago, and its kubelet is silent. "
                "The autoscaler deletes only machines. Deleting the Node is the job of the cloud's "
                "controller manager, which is missing or cannot match the node's `providerID`.",
     .remedies =
         {"Check in the cloud that the machine is gone, then run `kubectl delete node NODE`.",
          "Run the cloud's controller manager, with kubelets on `--cloud-provider=external`, "
          "so that it deletes such Nodes from now on."},
     .title = "A missing cloud controller"},
    {.reason = Reason::kScaleDownDisabledAnnotation,
     .brief = "scale-down-disabled annotation",
     .of_node =
         [](const Blocker&, const Wording&) {
           return fmt::format("is annotated {}: \"true\"", known::kScaleDownDisabled);
         },
     .meaning =
         "The node is annotated `cluster-autoscaler.kubernetes.io/scale-down-disabled: \"true\"`.",
     .remedies = {"Run `kubectl annotate node NODE "
                  "cluster-autoscaler.kubernetes.io/scale-down-disabled-`."},
     .title = "An annotation"},
    {.reason = Reason::kScaleDownUnreadyDisabled,
     .brief = "not ready, and kept",
     .of_node = "is not ready, and --scale-down-unready-enabled=false keeps such nodes",
     .meaning = "The node is not ready, and `--scale-down-unready-enabled=false` keeps such nodes.",
     .remedies = {"Repair or delete the node, or drop the flag."},
     .title = "A flag"},
    {.reason = Reason::kMinimalResourceLimitExceeded,
     .brief = "cluster minimum",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return "is needed to keep the cluster from falling under " +
                  Describe(EvidenceOf<TotalLimit>(it.evidence));
         },
     .meaning = "Without the node, the cluster would fall under the minimum of `--cores-total`, "
                "`--memory-total` or `--gpu-total`.",
     .remedies = {"Lower that minimum."},
     .title = "A minimum for the whole cluster"},
    {.reason = Reason::kAtomicScaleDownFailed,
     .brief = "all-or-nothing group",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format(
               "is in the group {}, which goes only as a whole, and not all of it can go",
               LimitOf(it).group);
         },
     .meaning = "The group is either empty or at its maximum, so no node goes until all can.",
     .remedies = {"Release the nodes that are held: `ebb explain GROUP` lists them."},
     .title = "The all-or-nothing group {}"},
    {.reason = Reason::kLocalPersistentVolume,
     .brief = "local persistent volume",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return "has " + DescribeClaims(EvidenceOf<LocalData>(it.evidence)) +
                  " (--skip-nodes-with-local-persistent-volumes)";
         },
     .meaning =
         "A bound PersistentVolume is on this node's own disks, so its data "
         "would go with the machine, whether or not a pod uses it now. Healing does not delete "
         "such a node either. Generic ephemeral volumes do not count. Only ebb has this rule; "
         "see LocalVolumeLost.",
     .remedies =
         {"Delete the claim, if its data is no longer needed or has been copied.",
          "Where all such data can be rebuilt, run ebb with "
          "`--skip-nodes-with-local-persistent-volumes=false`. The claim of a removed node must "
          "then be deleted before its pod can start again."},
     .title = "A local PersistentVolume"},
    {.reason = Reason::kKeepsSpareCapacity,
     .brief = "spare capacity",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format(
               "is needed for the room that the group {} keeps free (--spare-capacity)",
               LimitOf(it).group);
         },
     .meaning = "Without the node, its group would have less room free than `--spare-capacity` "
                "asks for.",
     .remedies = {"Ask for less, if new pods may wait for a machine to start."},
     .title = "The spare capacity of group {}"},
    {.reason = Reason::kNodeGroupRollingOut,
     .brief = "group rolling out",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format("is in the group {}, whose machines are being replaced",
                              LimitOf(it).group);
         },
     .meaning = "The provider is replacing the group's machines, and none is removed meanwhile.",
     .remedies = {"Wait for the rollout, and look at the MachineDeployment if it hangs."},
     .title = "A rollout of group {}"},
    {.reason = Reason::kProviderCannotDelete,
     .brief = "provider cannot delete it",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format("cannot be deleted from the group {}: {}", LimitOf(it).group,
                              LimitOf(it).bar);
         },
     .meaning =
         "The provider cannot be trusted to delete this machine and no other, so ebb does not "
         "drain the node for nothing.",
     .remedies =
         {"If another Machine has someone else's `delete-machine` annotation, remove it, or "
          "finish that deletion.",
          "For a MachinePool that cannot delete the marked Machine, use a MachineDeployment.",
          "If the group has lost another machine than the one named, mend the provider, and run "
          "the command that the log gives."},
     .title = "The provider of group {}"},
    {.reason = Reason::kNodeStarting,
     .brief = "starting",
     .of_node = "is still starting",
     .meaning = "The node has joined and is not ready yet: it has a startup taint, or has not "
                "advertised its GPU.",
     .remedies =
         {"Wait. If it lasts, look at the agent that should lift the taint, or at the device "
          "plugin."}},
    {.reason = Reason::kCurrentlyBeingDeleted,
     .brief = "being removed",
     .of_node = "is being removed already",
     .meaning =
         "The node has a fresh `ToBeDeletedByClusterAutoscaler` taint, or Karpenter is deleting or "
         "replacing its NodeClaim: its removal is under way.",
     .remedies =
         {"Wait. If it lasts, `kubectl describe node NODE` shows what the drain is doing."}},
    {.reason = Reason::kUnexpectedError,
     .brief = "utilization unknown",
     .of_node =
         [](const Blocker& it, const Wording& wording) {
           if (std::holds_alternative<DeviceProblem>(it.evidence)) {
             return DeviceFault(it.evidence, wording);
           }
           return fmt::format("reports no allocatable {}, so its utilization cannot be computed",
                              ResourceName(EvidenceOf<NoAllocatable>(it.evidence).resource));
         },
     .meaning = "The node reports no allocatable CPU or memory, so its utilization cannot be "
                "computed. cluster-autoscaler also cannot measure a node with an incomplete pool "
                "of devices, or with a pod whose resource claim has no allocation.",
     .remedies =
         {"Look at its kubelet. If the input is a dump, check that the node has its `status`.",
          "For devices, look at their driver on that node."},
     .title = "An incomplete node status"},
    {.reason = Reason::kPodsUnknown,
     .brief = "pods unknown",
     .of_node = "only looks empty, because the input has no pods",
     .meaning =
         "Nothing else holds the node, but the input has no pods, so it may only look empty.",
     .remedies = {"Save the pods too: `kubectl get nodes,pods -A -o json`.",
                  "Pass `--complete` if the cluster really has none."}},
    {.reason = Reason::kClusterUnhealthy,
     .brief = "cluster unhealthy",
     .of_node = [](const Blocker& it,
                   const Wording&) { return UnhealthyGate(EvidenceOf<Unhealthy>(it.evidence)); },
     .meaning = "More nodes are not ready than both `--ok-total-unready-count` (3) and "
                "`--max-total-unready-percentage` (45) allow. All scaling stops, up and down, so "
                "the dead nodes are not replaced either.",
     .remedies = {"Find what the nodes have in common: the network, certificates, an image.",
                  "Delete the dead machines at the provider, so that the group replaces them.",
                  "Raise either flag for a while."}},
    {.reason = Reason::kScaleDownDisabled,
     .brief = "scale-down off",
     .of_node = "scale-down is switched off (--scale-down-enabled=false)",
     .meaning = "The autoscaler runs with `--scale-down-enabled=false`.",
     .remedies = {"Drop the flag. `ebb explain --scale-down-enabled=true` shows what would go."}},
    {.reason = Reason::kHealingHalted,
     .brief = "too many sick nodes",
     .of_node =
         [](const Blocker& it, const Wording& wording) {
           return Describe(EvidenceOf<Breaker>(it.evidence), wording.policy.heal);
         },
     .meaning = "Healing's breaker has tripped: more nodes look sick than both "
                "`--heal-breaker-count` (1) and `--heal-breaker-share` (1/3) allow, or "
                "`--heal-breaker-replacements` (2) new nodes have fallen sick within an hour. No "
                "node is cordoned or deleted until that ends.",
     .remedies =
         {"Find what the nodes have in common: an image, the network, a faulty detector.",
          "Delete the machines that will not recover at the provider: they count until then.",
          "Let `--heal-rescue-nodes` add nodes for the pods of dead ones.",
          "Raise the limit for a while."}},
    {.reason = Reason::kNotUnneededLongEnough,
     .brief = "unneeded timer",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format("must stay unneeded{} (--scale-down-unneeded-time)", UntilOf(it));
         },
     .meaning = "The node can go, and must stay unneeded for `--scale-down-unneeded-time` (10m) "
                "first. The timer starts again whenever it is needed. A budget that is spent for "
                "the moment only delays the drain: it restarts the timer once it has stayed spent "
                "for that same time, with no other node removed meanwhile. Under "
                "cluster-autoscaler's rules it does so at once.",
     .remedies = {"Wait, or shorten the time."}},
    {.reason = Reason::kNotUnreadyLongEnough,
     .brief = "unready timer",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format("must stay unneeded{} (--scale-down-unready-time)", UntilOf(it));
         },
     .meaning = "The node is not ready and can go, and must stay unneeded for "
                "`--scale-down-unready-time` (20m) first.",
     .remedies = {"Wait, or shorten the time."}},
    {.reason = Reason::kKeptWarm,
     .brief = "kept warm",
     .of_node = [](const Blocker& it,
                   const Wording&) { return WarmthCause(EvidenceOf<Warmth>(it.evidence)); },
     .meaning = "Under `--consolidation=cost` an empty node goes at once, unless its group has "
                "lately needed nodes so often that a new one would soon have to boot. A new node "
                "also waits for the pods that it was launched for.",
     .remedies = {"Wait, or give `--scale-down-unneeded-time`, which then decides alone."}},
    {.reason = Reason::kScaleDownInCooldown,
     .brief = "cool-down",
     .of_node = [](const Blocker& it,
                   const Wording&) { return CooldownCause(EvidenceOf<Cooldown>(it.evidence)); },
     .of_pod =
         [](const Blocker& it, const Wording&) {
           return fmt::format("is left alone until {}: its workload's last evictions freed no node",
                              FormatTime(EvidenceOf<Timer>(it.evidence).until));
         },
     .meaning = "No node is removed for `--scale-down-delay-after-add` (10m) after a scale-up in "
                "any group, nor just after a failed removal. A group that grows often can hold up "
                "all the others.",
     .remedies = {"Use `--scale-down-delay-type-local`, which keeps a cool-down within its group.",
                  "Shorten the delay."}},
    {.reason = Reason::kTooManyRemovals,
     .brief = "too many removals at once",
     .of_node =
         [](const Blocker& it, const Wording&) {
           const auto& removals = EvidenceOf<RemovalLimit>(it.evidence);
           return fmt::format("waits for its turn (--max-{}-parallelism={})",
                              removals.drains ? "drain" : "scale-down", removals.limit);
         },
     .meaning = "As many removals are in flight as `--max-scale-down-parallelism` (10) or "
                "`--max-drain-parallelism` (1) allows.",
     .remedies = {"Wait, or raise the limit."}},
    {.reason = Reason::kOutsideDisruptionWindow,
     .brief = "outside the disruption windows",
     .of_node =
         [](const Blocker& it, const Wording&) {
           return fmt::format("may not be drained{} (--disruption-window)", UntilOf(it));
         },
     .meaning = "The node has pods to evict, and no `--disruption-window` is open. Empty and "
                "unready nodes go at any time.",
     .remedies = {"Wait, or add a window."}},
    {.reason = Reason::kEvictionCapReached,
     .brief = "cap on evictions",
     .of_node =
         [](const Blocker& it, const Wording& wording) {
           return fmt::format(
               "may not be drained{}, as {} would lose too many pods "
               "(--max-evictions-per-workload-per-hour={})",
               UntilOf(it), Spoken(it.workload), wording.policy.disruption.max_evictions_per_hour);
         },
     .meaning = "The drain would take a workload past `--max-evictions-per-workload-per-hour`. A "
                "node with more pods of one workload than the cap is never drained.",
     .remedies = {"Wait, or raise the cap."},
     .title = "The cap on evictions"},
    {.reason = Reason::kAwaitingReplacement,
     .brief = "awaits cheaper nodes",
     .of_node = "goes once cheaper nodes are ready for its pods",
     .meaning =
         "`--consolidation=replace` swaps the node for cheaper ones, and drains it only once "
         "they are ready. One replacement runs at a time.",
     .remedies = {"Wait."}},
    {.reason = Reason::kOtherRemovalsFirst,
     .brief = "other removals first",
     .of_node = "could go alone, but not together with the nodes that go first",
     .meaning = "The node could go alone, but the nodes that go first use up the room or the "
                "disruption budget that its pods need.",
     .remedies =
         {"Wait: it is judged again once they have gone. The group's floor says how many go "
          "in the end."}},
    {.reason = Reason::kNone, .brief = "can go", .of_node = "can go"},
});
// NOLINTEND(bugprone-suspicious-missing-comma)
static_assert(HasOneRowEach(kReasonWords, kSharedReasons), "each reason needs its words");

}  // namespace

std::span<const ReasonWords> AllReasonWords() {
  static const auto kAll = BothTables<ReasonWords>(kReasonWords, KarpenterReasonWords());
  return kAll;
}

}  // namespace ebb::report
