#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "fix/model/addons.h"
#include "fix/model/operators.h"
#include "fix/report/change_sentences.h"
#include "fix/report/karpenter_sentences.h"
#include "fix/report/values_report.h"
#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string WhenEvicted(const Change& change, std::string_view several) {
  return std::string(change.replicas > 1 ? several
                                         : "it has one replica, so it is down for a moment "
                                           "whenever that is evicted");
}

std::string VolumeRisk(const Change& change) {
  const auto& storage = EvidenceOf<LocalStorage>(change.cause.evidence);
  if (std::ranges::count(storage.volumes, LocalMedium::kHostPath, &LocalVolume::medium) > 0) {
    return "what the pod keeps in its hostPath goes with the machine";
  }
  if (storage.injected.size() < storage.volumes.size())
    return "what the pod keeps in those volumes is lost when it moves";
  return fmt::format("the {} sidecar brought those volumes, and fills them again at every start",
                     storage.sidecar);
}

std::string TolerationRisk(const Change& change) {
  const bool control_plane =
      std::ranges::any_of(std::get<edits::Tolerate>(change.edit).added, [](const Toleration& it) {
        return it.key == known::kControlPlane || it.key == known::kMaster;
      });
  return control_plane ? "the pods may then run beside the control plane, and compete with it"
                       : "the pods may then run on nodes that the taint keeps for other work";
}

/// Whether a term that the change drops kept the pods from another workload's.
bool RepelledOthers(const Change& change) {
  const Pod& pod = *change.EditedPod();
  const std::vector<AffinityTerm>& kept = std::get<edits::Peers>(change.edit).anti_affinity;
  return std::ranges::any_of(pod.shape->anti_affinity, [&](const AffinityTerm& term) {
    return std::ranges::count(kept, term) == 0 &&
           !(term.selector && term.selector->Matches(pod.labels));
  });
}

/// `Rook (CephCluster main)`, or as much of that as is known.
std::string OperatorName(const Manager& manager) {
  if (manager.kind.empty()) return manager.program.str();
  return manager.program.empty() ? "the operator of " + Spoken(manager)
                                 : fmt::format("{} ({})", manager.program, Spoken(manager));
}

std::string OperatorBudgetWords(const Held& held) {
  const DataOperator* known = DataOperatorNamed(held.manager.program.view());
  std::string setting = AddonAdvice(AddonRow({.service = held.manager.program.view()}), "budget");
  if (setting.empty() && known != nullptr) setting = known->setting;
  return fmt::format(
      "{} guards data with the budget {}, which no fix loosens or gets round; {}",
      OperatorName(held.manager), held.budget->key.ToString(),
      !setting.empty()
          ? fmt::format("if the data is healthy and the node stays held, see its own setting, {}",
                        setting)
          : "move the data with its own tools");
}

/// `the notebook team-a/research-0`.
std::string ProtectedName(Protection protection, const Pod& pod, const Manager& manager) {
  const std::string name = pod.key.ToString();
  switch (protection) {
    case Protection::kMarked:
      if (pod.annotations.Has(known::kDoNotDisrupt))
        return fmt::format("pod {} (marked do-not-disrupt)", name);
      return fmt::format("pod {} (marked safe-to-evict: \"false\")", name);
    case Protection::kNotebook:
      return "the notebook " + name;
    case Protection::kStateful:
      return fmt::format("the {} pod {}", pod.controller.kind, name);
    case Protection::kJob:
      return "the running job " + name;
    case Protection::kBare:
      return "the bare pod " + name;
    case Protection::kOperated:
      return fmt::format("pod {} (in which {} keeps data)", name, OperatorName(manager));
    case Protection::kHostData:
      return fmt::format("pod {} (its hostPath may hold data)", name);
    case Protection::kNone:
      break;
  }
  return "pod " + name;
}

std::string WhereItLasts(const Manager& manager) {
  using Tool = Manager::Tool;
  const std::string who = Spoken(manager);
  switch (manager.tool) {
    case Tool::kHelm:
      return fmt::format(
          "{} manages it: make the change in its values too, or an upgrade may undo it", who);
    case Tool::kArgoCd:
    case Tool::kFlux:
      return fmt::format("{} manages it: make the change in its source, or the next sync undoes it",
                         who);
    case Tool::kAddon:
      return fmt::format("{} manages it and will set it back: use the add-on's own settings", who);
    case Tool::kKubeadm:
      return "It comes from kubeadm: make the change again after each kubeadm upgrade";
    case Tool::kProfile:
      return "Kubeflow generates it for a Profile, and sets it back: make the change in the "
             "templates "
             "of kubeflow-pipelines-profile-controller";
    case Tool::kOperator:
      if (manager.kind.empty()) {
        return fmt::format(
            "The operator {} writes it: make the change through that, or it is undone", who);
      }
      return fmt::format("{} generates it: make the change there, or its operator undoes it", who);
    case Tool::kAutoscaler:
      return "Set it in the arguments of " + who;
    case Tool::kService:
    case Tool::kNone:
      break;
  }
  return {};
}

std::string WhereInService(const Change& change) {
  const Symbol& name = change.target.key.name;
  const bool aks = change.manager.name == "AKS";
  if (const auto* flag = std::get_if<edits::Flag>(&change.edit)) {
    return fmt::format(
        "On AKS it is a profile setting: az aks update -g RESOURCE_GROUP -n CLUSTER "
        "--cluster-autoscaler-profile {}={}",
        name, flag->value);
  }
  const std::int32_t minimum = std::get<edits::GroupMinimum>(change.edit).to;
  return aks ? fmt::format(
                   "On AKS: az aks nodepool update -g RESOURCE_GROUP --cluster-name CLUSTER -n {} "
                   "--update-cluster-autoscaler "
                   "--min-count {} --max-count MAX",
                   name, minimum)
             : fmt::format(
                   "On GKE: gcloud container node-pools update {} --cluster CLUSTER "
                   "--enable-autoscaling "
                   "--total-min-nodes {} --total-max-nodes MAX",
                   name, minimum);
}

}  // namespace

std::string DescribeRisk(const Change& change) {
  switch (change.tactic) {
    case Tactic::kAddBudget:
      return WhenEvicted(change, "its pods can be evicted one at a time, while the others serve");
    case Tactic::kLoosenBudget:
      return WhenEvicted(change, "one of its pods may be down, where the budget allowed none");
    case Tactic::kEvictUnhealthy:
      return "only pods that are not ready are affected, and they serve nothing";
    case Tactic::kNarrowBudget:
      return "the pods keep their other budget";
    case Tactic::kDeleteBudget:
      return "its limit no longer applies, but the other budget's does";
    case Tactic::kCorrectAnnotation:
      return "someone meant this already; once it works, no rule on system pods or local storage "
             "holds the pods";
    case Tactic::kNameVolumes:
      return VolumeRisk(change);
    case Tactic::kMarkSafe:
      if (change.cause.pod->controller.empty())
        return "nothing replaces a bare pod once it is evicted";
      if (change.cause.reason == Reason::kNotReplicated) {
        return fmt::format(
            "check that a {} replaces an evicted pod; the annotation also lets its local data be "
            "lost",
            change.cause.pod->controller.kind);
      }
      return "the annotation lifts every other protection too: local data is lost, and all "
             "replicas may go at once";
    case Tactic::kUnmark:
      return "someone set it on purpose";
    case Tactic::kDeletePod:
      return "nothing replaces it";
    case Tactic::kRepoint:
      if (change.IsForPendingPod()) return "check that those nodes are the ones that were meant";
      return "the pods move to that group now, and lose whatever the old one gave them";
    case Tactic::kRelaxSelector:
      return "the pods may then run on any node; check that they need nothing that the label stood "
             "for";
    case Tactic::kPreferControlPlane:
      return "the pods move to the control plane now; it is only a preference, so one may hold a "
             "node again after a restart";
    case Tactic::kSteer:
      return "the pods move there now, and can run nowhere else if it fills up or fails";
    case Tactic::kTolerate:
      return TolerationRisk(change);
    case Tactic::kHonorTaints:
      return "the spread stays required; only nodes that the pods cannot use stop counting";
    case Tactic::kSoftenSpread:
    case Tactic::kSoftenAntiAffinity:
      return RepelledOthers(change)
                 ? "the pods may then run beside those that they were kept from"
                 : "replicas may then end up together, so one failure can take more of them down";
    case Tactic::kDropAffinity:
      return "the pods may then run far from those that they need";
    case Tactic::kStopFirst:
      return change.replicas > 1
                 ? "one replica is down at a time, in this rollout and later ones"
                 : "it has one replica, so it is down during this rollout and later ones";
    case Tactic::kAddReplica:
      return "the application must cope with more copies, which take more room";
    case Tactic::kFewerReplicas:
      return "fewer replicas share the load while the cluster is this small";
    case Tactic::kUntaint:
      return "any workload may then run beside the control plane";
    case Tactic::kAddNode:
      return "no workload is edited, but the node costs money all the time";
    case Tactic::kLowerMinimum:
      return "work for this group may have to wait for a new node";
    case Tactic::kSetFlag:
      return std::string(WordsOf(change.cause.reason).flag_risk);
    case Tactic::kLowerRequest:
      if (LowersLimit(change))
        return "the pods are throttled at a lower limit of CPU, and killed at one of memory; check "
               "that they can work with it";
      return "the pods get less than they asked for; check that they can work with it";
    case Tactic::kRaisePriority:
      if (std::get<edits::Prioritize>(change.edit).priority_class.empty())
        return "someone meant the pods to use only spare room; they then cause scale-ups";
      return "the pods may then push others of a lower priority off a full node";
    case Tactic::kUncordon:
      return "someone cordoned it on purpose, and may be about to take it down";
    case Tactic::kRaiseMaximum:
    case Tactic::kRaiseLimit:
      return "no workload is edited, but more nodes cost more, and need quota";
    case Tactic::kDescribeTemplate:
      return "if its machines do not really have that, the autoscaler adds nodes in vain";
    case Tactic::kAddMachine:
      return "no workload is edited, but the node costs money";
    case Tactic::kReplacePod:
      return "it has never run, and its controller makes a new one";
    case Tactic::kReleaseClaim:
      return "the claim has no volume yet, so no data is at stake";
    case Tactic::kEnableConsolidation:
      return "someone may have turned it off on purpose; Karpenter then removes any node of the "
             "pool that it can spare";
    case Tactic::kShortenWait:
      return "the pool's nodes go sooner after their pods change, so pods move more often";
    case Tactic::kWidenPoolBudget:
      return "more of the pool's nodes may be disrupted at once";
    case Tactic::kRaisePoolLimit:
      return "no workload is edited, but the pool may grow larger, and cost more";
    case Tactic::kWidenRequirement:
      return "any pod of the pool may then get such a node; no present node drifts";
    case Tactic::kAddRequirement:
      return DriftRisk(change);
    case Tactic::kRaiseSkew:
      return "more replicas may then share a node or a zone, so one failure can take more of them "
             "down";
    case Tactic::kDropPreference:
      return "the scheduler no longer tries to place the pods that way";
    case Tactic::kLiftStartupTaint:
      return "until the node goes, pods may land on it without the agent that should have lifted "
             "the taint";
    case Tactic::kDeleteNodeClaim:
      return "its pods are evicted at once, outside the pool's disruption budgets";
    case Tactic::kOpenGate:
      return "it holds for every pool: spot nodes are replaced more often, by cheaper types that "
             "may be interrupted sooner";
    case Tactic::kIgnorePreferences:
      return "it holds for every pod: no node is launched or kept for a soft spread or affinity";
  }
  return {};
}

std::string DescribeCause(const Change& change, const Wording& wording) {
  const Blocker& cause = change.cause;
  if (change.IsForPendingPod()) return fmt::format("pod {} is pending", cause.pod->key.ToString());
  if (change.tactic == Tactic::kCorrectAnnotation) {
    return Statement(
        Hazard{HazardReason::kIneffectiveAnnotation, cause.pod, cause.workload, cause.evidence},
        wording);
  }
  if (const auto* stop = std::get_if<edits::StopFirst>(&change.edit)) {
    return fmt::format("its rollout would wait for ever for a new pod that {}",
                       stop->recreate ? "needs a volume which the old one has mounted"
                                      : "cannot get ready while the old ones run");
  }
  if (change.tactic == Tactic::kNarrowBudget || change.tactic == Tactic::kDeleteBudget) {
    return fmt::format("more than one budget selects pod {}, so the API refuses to evict it",
                       cause.pod->key.ToString());
  }
  if (change.tactic == Tactic::kShortenWait && cause.workload.kind == "CronJob") {
    return fmt::format("{}, and each run of {} starts that wait again", Statement(cause, wording),
                       Spoken(cause.workload));
  }
  return Statement(cause, wording);
}

std::string Spoken(const Manager& manager) {
  using Tool = Manager::Tool;
  const std::string name = manager.name.empty() ? "" : " " + manager.name.str();
  switch (manager.tool) {
    case Tool::kHelm:
      return manager.name.empty() ? "Helm" : "Helm release" + name;
    case Tool::kArgoCd:
      return "Argo CD application" + name;
    case Tool::kFlux:
      return fmt::format("Flux {}{}", manager.kind, name);
    case Tool::kAddon:
      return manager.name.empty() ? "the add-on manager" : manager.name.str() + " (as an add-on)";
    case Tool::kKubeadm:
      return "kubeadm";
    case Tool::kProfile:
      return "Kubeflow Profile" + name;
    case Tool::kOperator:
      return manager.kind.empty() ? manager.program.str() : manager.kind.str() + name;
    case Tool::kAutoscaler:
      return "Deployment" + name;
    case Tool::kService:
      return manager.name.str();
    case Tool::kNone:
      break;
  }
  return {};
}

std::vector<std::string> LastingAdvice(const Change& change) {
  std::vector<std::string> advice;
  if (change.target.kind == known::kPod && change.action() == Action::kPatch) {
    const bool generated = change.manager.tool == Manager::Tool::kOperator;
    const Symbol& creator = generated && !change.manager.kind.empty()
                                ? change.manager.kind
                                : change.cause.pod->controller.kind;
    advice.push_back(
        fmt::format("This edits only the pod: a successor needs the same, from {} that creates it",
                    creator.empty() ? "the tool" : "the " + creator.str()));
  } else if (std::string values = ValuesAdvice(change); !values.empty()) {
    advice.push_back(std::move(values));
  } else if (change.manager.tool == Manager::Tool::kService) {
    advice.push_back(WhereInService(change));
  } else if (!change.manager.empty()) {
    advice.push_back(Capitalized(WhereItLasts(change.manager)));
  }
  if (std::string more = KarpenterAdvice(change); !more.empty()) advice.push_back(std::move(more));
  if (change.values && !change.values->advice.empty()) advice.push_back(change.values->advice);
  if (change.tactic == Tactic::kNameVolumes &&
      !EvidenceOf<LocalStorage>(change.cause.evidence).injected.empty()) {
    advice.emplace_back(
        "Each new workload with the sidecar needs the same. The sidecar injector can add it to all "
        "of them, but that releases notebooks too, unless they are marked safe-to-evict: "
        "\"false\"");
    const Symbol& sidecar = EvidenceOf<LocalStorage>(change.cause.evidence).sidecar;
    const std::string setting = AddonAdvice(AddonRow({.service = sidecar.view()}));
    if (!setting.empty()) advice.back() += ". " + setting;
  }
  return advice;
}

std::string Describe(const Exposure& exposure) {
  const std::string name = ProtectedName(exposure.protection, *exposure.pod, exposure.manager);
  switch (exposure.how) {
    case Exposure::How::kUnblocked:
      return fmt::format("{} becomes evictable{}", name,
                         exposure.node_removable
                             ? fmt::format(", and its node {} can then go", exposure.pod->node)
                             : "");
    case Exposure::How::kNodeFreed:
      return fmt::format("{} will be evicted, since its node {} can then go", name,
                         exposure.pod->node);
    case Exposure::How::kRestarted:
      break;
  }
  return name + " is stopped by the change itself";
}

std::string Describe(const ThinProtection& thin) {
  const bool generated = thin.manager.tool == Manager::Tool::kOperator;
  return fmt::format(
      "only the volumes of the {} sidecar keep {} from being evicted. Mark it {}: \"false\"{}, so "
      "that no change to the injector or the autoscaler can release it",
      thin.sidecar, ProtectedName(thin.protection, *thin.pod, thin.manager), known::kSafeToEvict,
      generated ? " through " + Spoken(thin.manager) : "");
}

std::string MarkingCommand(const ThinProtection& thin) {
  const ObjectKey& pod = thin.pod->key;
  return fmt::format("kubectl -n {} annotate pod {} {}=false", ShellWord(pod.ns.view()),
                     ShellWord(pod.name.view()), known::kSafeToEvict);
}

std::string Describe(const Held& held, const Wording& wording) {
  std::string cause = held.cause.reason == Reason::kNone ? "" : Statement(held.cause, wording);
  switch (held.why) {
    case Held::Why::kProtected:
      if (!held.exposure) break;
      if (const Pod& pod = *held.exposure->pod; pod.node == held.node) {
        return ProtectedName(held.exposure->protection, pod, held.exposure->manager) +
               " runs there, and is protected";
      } else {
        return fmt::format("the fix for {} would also put {} at risk, on {}",
                           held.cause.pod ? Spoken(held.cause.workload) : "it",
                           ProtectedName(held.exposure->protection, pod, held.exposure->manager),
                           pod.node);
      }
    case Held::Why::kOperatorBudget:
      return OperatorBudgetWords(held);
    case Held::Why::kRolloutStalls:
      return fmt::format("{}; the fix for that needs a rollout of {}, which would not end", cause,
                         Spoken(held.cause.workload));
    case Held::Why::kLosesData:
      if (held.cause.reason == Reason::kLocalPersistentVolume) {
        return "the data of its local PersistentVolumes would go with it; move that first";
      }
      return cause + "; the fix for that would free a node, and lose its local PersistentVolumes";
    case Held::Why::kRollingOut:
      return fmt::format("{} has been changed, and its rollout has not reached pod {}",
                         Spoken(held.cause.workload), held.cause.pod->key.name);
    case Held::Why::kTerminating:
      return fmt::format("pod {} is terminating; look again once it has gone",
                         held.cause.pod->key.ToString());
    case Held::Why::kAtMinimum:
      return "its group's minimum keeps it";
    case Held::Why::kAfterOthers:
      return "once the others have gone, " + cause;
    case Held::Why::kNoGain:
      return cause.empty()
                 ? "it could go only in place of another node"
                 : cause + "; with that mended, it would go only in place of another node";
    case Held::Why::kSkipped:
      return "it needs a change that was left out" + (cause.empty() ? "" : ": " + cause);
    case Held::Why::kNotSearched:
      return "the search ended before it proved a fix; name this node to search for it alone";
    case Held::Why::kWaits:
      return cause + "; that ends by itself";
    case Held::Why::kNoCandidate:
      if (held.cause.reason != Reason::kScaleDownDisabledAnnotation) break;
      return fmt::format("{}; if nothing needs that, kubectl annotate node {} {}- takes it off",
                         cause, ShellWord(held.node.view()), known::kScaleDownDisabled);
  }
  return cause;
}

}  // namespace ebb::report
