#include <fmt/format.h>

#include "model/objects/gang.h"
#include "model/objects/well_known.h"
#include "model/policy/karpenter_rules.h"
#include "report/karpenter/rule_sentences.h"
#include "report/sentences/device_sentences.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/karpenter_words.h"
#include "report/sentences/pod_sentences.h"
#include "report/sentences/reason_words.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string QuotedEntry(const Label& entry) {
  return fmt::format("{}: \"{}\"", entry.first, entry.second);
}

std::string AnnotationFault(const AnnotationProblem& problem, bool of_pod, const Policy& policy) {
  using Fault = AnnotationProblem::Fault;
  const std::string written = QuotedEntry(problem.written);
  switch (problem.fault) {
    case Fault::kMisspeltKey:
      return fmt::format(
          "has the annotation {}, which does nothing because its key is misspelt: write {}",
          written, problem.right.first);
    case Fault::kWrongValue:
      if (problem.right.second.empty()) {
        return fmt::format("has the annotation {}, whose value means nothing", written);
      }
      if (problem.right.first == known::kDoNotDisrupt && of_pod &&
          KarpenterRulesOf(policy.karpenter.version).protection_takes_duration) {
        return fmt::format(
            "has the annotation {}, which does nothing: the value must be \"true\", or a duration "
            "such as \"24h\"",
            written);
      }
      return fmt::format("has the annotation {}, which does nothing: the value must be \"{}\"",
                         written, problem.right.second);
    case Fault::kOnWorkload:
      return fmt::format(
          "lacks the annotation {}, which does nothing on the {} itself: move it to "
          "{}spec.template.metadata.annotations",
          written, problem.holder.kind,
          problem.holder.kind == "CronJob" ? "spec.jobTemplate." : "");
    case Fault::kIsLabel:
      return fmt::format("has {} as a label, which does nothing: make it an annotation", written);
    case Fault::kUnknownVolume:
      return fmt::format(
          "has the annotation {}, which names a volume that it lacks (spaces count){}", written,
          problem.right.second.empty() ? "" : fmt::format(": write \"{}\"", problem.right.second));
    case Fault::kNotKarpenters:
      if (problem.right.first.empty()) {
        return fmt::format("has the annotation {}, which Karpenter ignores", written);
      }
      return fmt::format("has the annotation {}, which {} ignores: to protect it, write {}",
                         written, Spoken(policy.karpenter), QuotedEntry(problem.right));
    case Fault::kVersionTooEarly:
      return fmt::format("has the annotation {}, which {} does not read yet", written,
                         Spoken(policy.version));
  }
  return {};
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long remedies run over several lines
constexpr auto kHazardWords = std::to_array<HazardWords>({
    {.reason = HazardReason::kEvictionWillBeRefused,
     .brief = "the drain will fail",
     .sentence =
         [](const Hazard& it, const Wording&) {
           return "will make a drain fail: it is under " +
                  DescribeBudgets(EvidenceOf<PdbProblem>(it.evidence));
         },
     .meaning = "The pod is marked safe to evict, so cluster-autoscaler starts a drain, but its "
                "PodDisruptionBudget is spent and the API refuses the eviction. The drain fails, "
                "and is tried again and again.",
     .remedies = {"Make the budget allow an eviction; see NotEnoughPdb."}},
    {.reason = HazardReason::kOverlappingBudgets,
     .brief = "overlapping budgets",
     .sentence =
         [](const Hazard& it, const Wording&) {
           return "will make a drain fail: it is under " +
                  DescribeBudgets(EvidenceOf<PdbProblem>(it.evidence));
         },
     .meaning = "Two PodDisruptionBudgets cover the pod. The API refuses to evict such a pod, "
                "whatever they allow.",
     .remedies = {"Delete one, or narrow its selector."}},
    {.reason = HazardReason::kIneffectiveAnnotation,
     .brief = "annotation with no effect",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           return AnnotationFault(EvidenceOf<AnnotationProblem>(it.evidence), it.pod != nullptr,
                                  wording.policy);
         },
     .meaning =
         "An annotation does nothing: its key is misspelt, its value is not exactly `true` "
         "or `false`, it is a label, it sits on the workload and not on its pod template, or "
         "this version does not read it. Karpenter reads none of cluster-autoscaler's, nor the "
         "old `karpenter.sh/do-not-evict`.",
     .remedies = {"Write it as the message says, under `spec.template.metadata.annotations`. `ebb "
                  "lint` finds these in manifests."}},
    {.reason = HazardReason::kGracePeriodCapped,
     .brief = "grace period cut short",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           const auto& grace = EvidenceOf<GraceCap>(it.evidence);
           return fmt::format("asks for {} to stop, and a drain gives it only {} ({})",
                              FormatDuration(grace.wanted), FormatDuration(grace.cap),
                              wording.policy.drain.priority_bands.empty()
                                  ? "--max-graceful-termination-sec"
                                  : "--drain-priority-config");
         },
     .meaning =
         "The pod asks for more time to stop than a drain gives it, so it will be killed early.",
     .remedies = {"Raise `--max-graceful-termination-sec`, or annotate the pod "
                  "`cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`."}},
    {.reason = HazardReason::kProtectionIgnored,
     .brief = "protection ignored",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "will be evicted despite its protection: {} lifts every rule for a kube-system pod "
               "that "
               "is over {} old",
               Spoken(wording.policy.version),
               FormatDuration(wording.policy.scale_down.system_pod_timeout));
         },
     .meaning =
         "From cluster-autoscaler 1.33 on, a `kube-system` pod with no PodDisruptionBudget loses "
         "every protection once it is an hour old, `safe-to-evict: \"false\"` included.",
     .remedies = {"Give it a PodDisruptionBudget, so that the other rules apply again."}},
    {.reason = HazardReason::kStatefulPodEvicted,
     .brief = "stateful pod will be evicted",
     .sentence =
         "is stateful, and will be evicted because it is annotated safe-to-evict: \"true\"; "
         "annotate it \"false\" if it must keep running",
     .meaning =
         "A notebook or another StatefulSet pod will be evicted because it is annotated safe "
         "to evict, which a sidecar injector may have done to every pod.",
     .remedies =
         {"Name only the sidecar's volumes in "
          "`cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes`, and annotate what "
          "must keep running `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`."}},
    {.reason = HazardReason::kNotebookUnprotected,
     .brief = "notebook not protected",
     .sentence =
         "is a notebook that no rule protects, so its session ends when its node is drained; "
         "annotate it safe-to-evict: \"false\" if it must keep running",
     .meaning = "No rule of cluster-autoscaler keeps a notebook from being evicted, which ends its "
                "session. AKS and GKE, for example, do not let local storage hold a node.",
     .remedies = {"Annotate its pod template "
                  "`cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`."}},
    {.reason = HazardReason::kMemoryVolumeBlocks,
     .brief = "memory volume blocks",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           return fmt::format(
               "is held by {} only because {} counts that as local storage; 1.27 does not",
               DescribeVolumes(EvidenceOf<LocalStorage>(it.evidence)),
               Spoken(wording.policy.version));
         },
     .meaning = "Before 1.27, cluster-autoscaler counts an `emptyDir` in memory as local storage.",
     .remedies = {"Upgrade, or see LocalStorageRequested."}},
    {.reason = HazardReason::kZeroThresholdKeepsEmpty,
     .brief = "threshold 0 keeps empty nodes",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format("is empty, but with a utilization threshold of 0, {} keeps it",
                              Spoken(wording.policy.version));
         },
     .meaning = "This version removes a node only if its utilization is under the threshold, and "
                "nothing is under 0.",
     .remedies = {"Use a small threshold such as 0.01, with `--ignore-daemonsets-utilization`."}},
    {.reason = HazardReason::kSpreadPendingUntilRemoval,
     .brief = "pending until the node is gone",
     .sentence = "will stay Pending after its eviction until the node is gone, because the drained "
                 "node still counts in its topology spread; nodeTaintsPolicy: Honor avoids that",
     .meaning =
         "While it is drained, the node still counts as an empty domain of the pod's topology "
         "spread, so the new pod stays Pending until the node is gone, and may cause a scale-up.",
     .remedies = {"Set `nodeTaintsPolicy: Honor` on the constraint."}},
    {.reason = HazardReason::kSuccessorPinned,
     .brief = "successor bound to this node",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "comes from a template that sets nodeName, which {} does not read: once the node "
               "has "
               "gone, no successor can run",
               Spoken(wording.policy.version));
         },
     .meaning =
         "The pod's template sets `nodeName`. cluster-autoscaler drains and removes the node "
         "all the same, and every successor is then bound to a node that does not exist.",
     .remedies = {"Replace `nodeName` by a selector."}},
    {.reason = HazardReason::kSuccessorWillNotFit,
     .brief = "successor will stay pending",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           return fmt::format(
               "will stay Pending after its eviction, which {} does not foresee: it {}",
               Spoken(wording.policy.version),
               Describe(Blocker{Reason::kNoPlaceToMovePods, it.pod, it.workload, it.evidence},
                        wording));
         },
     .meaning =
         "cluster-autoscaler finds a place for the pod that the scheduler will refuse its "
         "successor. A pod that was resized in place comes back at its template's size. Before "
         "1.32 it also overlooks volumes that are attached without a pod, and before 1.36 the "
         "features that a node declares.",
     .remedies =
         {"Put the new requests in the pod template too.",
          "Annotate the pod `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"` until "
          "another node can take it."}},
    {.reason = HazardReason::kDevicesSkewUtilization,
     .brief = "devices skew the utilization",
     .sentence = [](const Hazard& it,
                    const Wording& wording) { return DeviceFault(it.evidence, wording); },
     .meaning =
         "cluster-autoscaler measures a node that has any ResourceSlice by its fullest pool of "
         "devices alone. An idle NIC makes a busy node 0% used, and one DaemonSet's claim can make "
         "an idle node 100%. Here that puts the node on the wrong side of the threshold.",
     .remedies = {"Run the device driver only on the nodes whose pods need it.",
                  "Annotate a busy node `cluster-autoscaler.kubernetes.io/scale-down-disabled: "
                  "\"true\"`."}},
    {.reason = HazardReason::kSuccessorGetsNoDevice,
     .brief = "successor will get no device",
     .sentence = [](const Hazard& it,
                    const Wording& wording) { return DeviceOverlooked(it, wording); },
     .meaning =
         "cluster-autoscaler finds a place for the pod where the scheduler will find no device. "
         "Before 1.35 it reads no claims by default; with them, it allocates from incomplete pools "
         "and ignores `distinctAttribute`. Later it still passes over a selector that fails, and "
         "gives several pods the same device for an extended resource.",
     .remedies = {"Set `--enable-dynamic-resource-allocation`, or upgrade.",
                  "Annotate the pod `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"` "
                  "until another node can take it."}},
    {.reason = HazardReason::kDeviceWronglyRefused,
     .brief = "a free device is overlooked",
     .sentence = [](const Hazard& it,
                    const Wording& wording) { return DeviceFault(it.evidence, wording); },
     .meaning = "cluster-autoscaler finds no device for a pod that the scheduler would place, so "
                "the node stays. It counts devices that are held with `adminAccess` as taken, "
                "never moves a pod whose extended resource comes from a DeviceClass, and before "
                "1.36 knows no partitions or shared capacity.",
     .remedies = {"Let a monitor read its devices without a claim.",
                  "Ask for the device with a ResourceClaimTemplate, not as an extended resource."}},
    {.reason = HazardReason::kClaimStopsAutoscaler,
     .brief = "a claim stops the autoscaler",
     .sentence = [](const Hazard& it,
                    const Wording& wording) { return DeviceFault(it.evidence, wording); },
     .meaning = "cluster-autoscaler gives up its whole loop, for every group, while a running "
                "pod's resource claim does not exist. It also does so whenever it takes as a "
                "template a node with a pod that owns a claim on a network device.",
     .remedies = {"Delete the pod whose claim is missing.",
                  "Name a shared ResourceClaim for a network device, not a template."}},
    {.reason = HazardReason::kSidecarUnsupported,
     .brief = "version cannot place sidecars",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "has a sidecar container, so {} finds it no place on any node; upgrade to 1.29",
               Spoken(wording.policy.version));
         },
     .meaning = "cluster-autoscaler 1.28 refuses every node to a pod that has an init container "
                "with `restartPolicy: Always`. Such a pod holds its node, and gets no new one.",
     .remedies = {"Upgrade cluster-autoscaler to 1.29 or later."}},
    {.reason = HazardReason::kSidecarPortClash,
     .brief = "sidecar's host port overlooked",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "has room only where its host port is taken, which {} overlooks for a sidecar's "
               "port: it will stay Pending, or clash with the other pod",
               Spoken(wording.policy.version));
         },
     .meaning = "Before 1.33.3, cluster-autoscaler does not read the host ports of sidecars. The "
                "evicted pod then stays Pending or, before Kubernetes 1.33.6, starts beside the "
                "pod that has the port.",
     .remedies = {"Upgrade, or declare the port on a regular container."}},
    {.reason = HazardReason::kInfeasibleResize,
     .brief = "resize that cannot happen",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "waits for a resize that its node cannot give, and {} seeks a place for that size, "
               "not for the one that it runs with",
               Spoken(wording.policy.version));
         },
     .meaning = "The pod's spec asks for more than its node can ever give. cluster-autoscaler "
                "counts what the pod runs with, but moves it by its spec, and finds no place.",
     .remedies = {"Resize the pod back, or delete it so that its controller makes it anew."}},
    {.reason = HazardReason::kUtilizationMisjudged,
     .brief = "utilization misjudged",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           const auto& use = EvidenceOf<Utilization>(it.evidence);
           return fmt::format("has {:.0f}% of its {} requested, which {} does not see: {}",
                              use.value * 100, use.resource, Spoken(wording.policy.version),
                              use.gpu ? "it does not measure a node by that kind of GPU"
                                      : "it sums pods' requests otherwise than the scheduler");
         },
     .meaning =
         "The node is on the other side of the utilization threshold than cluster-autoscaler "
         "thinks. By version, it leaves out init containers, sidecars, overhead, pod-level "
         "requests or a resize under way, or knows only NVIDIA's GPUs.",
     .remedies = {"Upgrade cluster-autoscaler.",
                  "To keep a busy node, annotate it "
                  "`cluster-autoscaler.kubernetes.io/scale-down-disabled: \"true\"`."}},
    {.reason = HazardReason::kOwnerMistaken,
     .brief = "owner taken for a built-in kind",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           const Owner& owner = EvidenceOf<OwnerProblem>(it.evidence).controller;
           return fmt::format("belongs to a {} of {}, which {} seeks among the built-in ones",
                              owner.kind, owner.api_version, Spoken(wording.policy.version));
         },
     .meaning = "An operator such as OpenKruise has its own kind named StatefulSet or DaemonSet. "
                "cluster-autoscaler looks for a built-in one of that name and finds none, so the "
                "pod holds its node even if it is marked safe to evict.",
     .remedies = {"Upgrade to 1.30.5, 1.31.3, 1.32.2 or a later patch, or to 1.33."}},
    {.reason = HazardReason::kMinimumCountsLeavers,
     .brief = "cluster may fall under its minimum",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           const auto& limit = EvidenceOf<TotalLimit>(it.evidence);
           return fmt::format(
               "would leave the cluster's {} at {:g}, under its minimum of {}: {} still counts the "
               "nodes that are being deleted",
               limit.resource, limit.total, limit.limit, Spoken(wording.policy.version));
         },
     .meaning = "From 1.36, cluster-autoscaler counts nodes that are being deleted towards the "
                "minimums of `--cores-total`, `--memory-total` and `--gpu-total`, so it may remove "
                "too many.",
     .remedies = {"Keep the capacity with the groups' own minimum sizes."}},
    {.reason = HazardReason::kGangMember,
     .brief = "member of a gang",
     .sentence =
         [](const Hazard& it, const Wording&) {
           return fmt::format(
               "is in the pod group {}: if that is a gang, evicting one member can stall them all",
               it.pod ? GangOf(*it.pod) : Symbol());
         },
     .meaning =
         "The pod is in a group of Kubernetes' own, Volcano's, the coscheduling plugin's, Kueue's "
         "or YuniKorn's, whose pods mostly work only together. Autoscalers do not read such "
         "groups: they evict one member like any pod, and may add only part of the nodes that a "
         "gang waits for.",
     .remedies = {"Annotate its pods `cluster-autoscaler.kubernetes.io/safe-to-evict: \"false\"`, "
                  "or give them a PodDisruptionBudget that allows no eviction."}},
    {.reason = HazardReason::kLocalVolumeLost,
     .brief = "local volume will be lost",
     .sentence =
         [](const Hazard& it, const Wording& wording) {
           return fmt::format(
               "has {}, which is lost if {} removes the node; annotate the node {}: \"true\" to "
               "keep it",
               DescribeClaims(EvidenceOf<LocalData>(it.evidence)), Spoken(wording.policy.version),
               known::kScaleDownDisabled);
         },
     .meaning =
         "A bound PersistentVolume is on this node's own disks and on no other's. Once no pod "
         "holds the node, it is removed: the data is lost, and no pod that uses the claim can "
         "be scheduled again.",
     .remedies =
         {"Annotate the node `cluster-autoscaler.kubernetes.io/scale-down-disabled: \"true\"`.",
          "Delete the claim, if its data is no longer needed."}},
    {.reason = HazardReason::kToleratesDrain,
     .brief = "pod may come back",
     .sentence =
         [](const Hazard& it, const Wording&) {
           const Symbol& key = EvidenceOf<DrainToleration>(it.evidence).key;
           if (key == known::kDisrupted) {
             return fmt::format(
                 "tolerates the taint {}, so Karpenter does not evict it: it ends with the "
                 "machine, whatever its budget",
                 key);
           }
           return fmt::format(
               "has a toleration {}, so an evicted pod's successor can land on the node that is "
               "being drained, again and again",
               key.empty() ? "with no key" : "of " + key.str());
         },
     .meaning =
         "The pod tolerates the taints that close a node for a drain. The emptied node then "
         "looks best to the scheduler, so the successor may land there and be evicted again, "
         "or go down with the machine. `ebb lint` reports it as PodReturnsToNode.",
     .remedies = {"Replace a toleration that has no key with the ones that the pod needs."}},
    {.reason = HazardReason::kWantedByPendingPod,
     .brief = "a pending pod needs the room",
     .sentence =
         "is pending, and fits only on nodes that can go: one of them will take it, and may "
         "then stay",
     .meaning = "Verdicts and floors leave pending pods out. This one fits only on nodes that can "
                "go, so one of those is about to be used.",
     .remedies = {"Look again once the pod has a node."}},
    {.reason = HazardReason::kUnhealthyPodHeld,
     .brief = "unhealthy pod held",
     .sentence =
         [](const Hazard&, const Wording& wording) {
           return fmt::format(
               "is not ready, so the API would evict it despite its budget, but {} does not try",
               Spoken(wording.policy.version));
         },
     .meaning = "The pod is not ready, so the API would evict it without charging its budget. "
                "cluster-autoscaler reads only the budget's status, and does not try.",
     .remedies = {"Repair or delete the pod."}},
});
// NOLINTEND(bugprone-suspicious-missing-comma)
static_assert(HasOneRowEach(kHazardWords, kSharedHazards), "each hazard needs its words");

}  // namespace

std::span<const HazardWords> AllHazardWords() {
  static const auto kAll = BothTables<HazardWords>(kHazardWords, KarpenterHazardWords());
  return kAll;
}

}  // namespace ebb::report
