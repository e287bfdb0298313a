#include "explain/workload_report.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "explain/pending/pending_batches.h"
#include "explain/pending/pending_words.h"
#include "explain/pending/pod_events.h"
#include "explain/pending/pod_scope.h"
#include "explain/pending/unstarted_pods.h"
#include "explain/plan_summary.h"
#include "explain/pod_rows.h"
#include "model/objects/well_known.h"
#include "report/karpenter/remedies.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kNodesOfWorkload = 3;

/// Pods of one workload of which one thing is true.
struct PodBatch {
  ObjectRef workload;
  PodPtr example;
  std::set<ObjectKey> pods;
  std::set<Symbol> nodes;

  /// Under Karpenter, a pod can hold another node than its own.
  void Add(const ObjectRef& owner, const PodPtr& pod, const Symbol& node) {
    if (!example || pod->key < example->key) example = pod;
    workload = owner;
    pods.insert(pod->key);
    nodes.insert(node);
  }
  [[nodiscard]] std::int64_t size() const { return std::ssize(pods); }
  [[nodiscard]] std::string Nodes() const {
    return ListOf(Strings({nodes.begin(), nodes.end()}), kNodesOfWorkload);
  }
};

std::string PodsCalled(const Pod& example, const ObjectRef& workload, std::int64_t count) {
  return count == 1 ? "Pod " + example.key.ToString()
                    : fmt::format("{} of {}", Count(count, "pod"), Spoken(workload));
}

std::string PodsCalled(const PodBatch& batch) {
  return PodsCalled(*batch.example, batch.workload, batch.size());
}

class WorkloadReport {
 public:
  explicit WorkloadReport(const Explanation& explanation)
      : explanation_(explanation),
        cluster_(explanation.cluster),
        scope_(explanation.selection),
        named_(!explanation.selection.workloads.empty()) {
    for (const NodeVerdictPtr& verdict : explanation.plan.nodes) NoteCauses(*verdict);
    for (const auto& [key, pod] : cluster_.pods()) {
      if (!pod->node.empty() && scope_.Has(*pod)) NoteBound(pod);
    }
  }

  [[nodiscard]] std::vector<Passage> Passages() const {
    if (!cluster_.Lists(Kind::kNode) || !cluster_.Lists(Kind::kPod)) {
      return {{fmt::format("Cannot tell: the input has no {}.",
                           cluster_.Lists(Kind::kNode) ? "pods" : "nodes")}};
    }
    std::vector<Passage> passages;
    std::int64_t pending = 0;
    for (const auto& [verdict, pods] : PendingBatchesOf(explanation_)) {
      passages.push_back(OnPending(*verdict, pods));
      pending += pods;
    }
    for (const NamedWorkload& workload : explanation_.selection.workloads) {
      if (workload.pods.empty()) {
        passages.push_back(OnNoPods(workload.ref));
      } else if (const std::string failure = CreationFailure(workload.ref);
                 IsShort(workload) && !failure.empty()) {
        passages.push_back(
            {fmt::format("{} cannot create all its pods, which is no scaling problem.",
                         Spoken(workload.ref)),
             failure});
      }
    }
    for (const auto& [likeness, batch] : unstarted_) passages.push_back(OnUnstarted(batch));
    for (const auto& [likeness, holding] : holdings_) passages.push_back(OnHolding(holding));
    for (const auto& [workload, batch] : bystanders_) passages.push_back(OnBystanders(batch));
    if (!named_) passages.insert(passages.begin(), OnNamespace(pending));
    return passages;
  }

  [[nodiscard]] std::vector<std::string> ToFix() const {
    const Selection& selection = explanation_.selection;
    const bool stuck = std::ranges::any_of(PendingBatchesOf(explanation_), [](const auto& batch) {
      return CauseOf(*batch.example).kind != PendingCause::Kind::kNone;
    });
    std::vector<std::string> names;
    if (!stuck) {
      names = Strings({held_.begin(), held_.end()});
    } else if (!named_) {
      for (const PendingBatch& batch : PendingBatchesOf(explanation_)) {
        names.push_back(batch.example->pod->key.ToString());
      }
    } else {
      for (const NamedWorkload& it : selection.workloads) {
        names.push_back(it.ref.kind == known::kPod ? it.ref.key.ToString() : it.ref.ToString());
      }
    }
    return names;
  }

 private:
  /// One workload's causes on nodes that they keep, or would keep.
  struct Holding {
    PodBatch batch;
    std::map<Reason, Blocker> causes;
    Fate fate = Fate::kHeld;
    bool karpenter = false;
  };

  void NoteCauses(const NodeVerdict& verdict) {
    const Fate fate = FateOfStayingNode(verdict);
    if (fate != Fate::kHeld && !named_) return;
    for (const Blocker& cause : CausesOf(verdict)) {
      if (!cause.pod || !scope_.Has(*cause.pod)) continue;
      Holding& holding = holdings_[{fate, cause.workload}];
      holding.fate = fate;
      holding.batch.Add(cause.workload, cause.pod, verdict.node->name);
      holding.karpenter = verdict.karpenter != nullptr;
      holding.causes.try_emplace(cause.reason, cause);
      holders_.insert(cause.pod->key);
      if (fate == Fate::kHeld) held_.insert(verdict.node->name);
    }
  }

  void NoteBound(const PodPtr& pod) {
    if (HasNotStarted(*pod)) {
      const ObjectRef workload = cluster_.WorkloadOf(*pod);
      unstarted_[{workload, pod->waiting_reason}].Add(workload, pod, pod->node);
    } else if (named_ && !holders_.contains(pod->key)) {
      const ObjectRef workload = cluster_.WorkloadOf(*pod);
      bystanders_[workload].Add(workload, pod, pod->node);
    }
  }

  [[nodiscard]] Passage OnNamespace(std::int64_t pending) const {
    return {fmt::format("In the namespace {}, {} Pending, and its pods hold {}.",
                        explanation_.selection.ns,
                        pending == 0 ? "no pod is" : Count(pending, "pod is", "pods are"),
                        held_.empty() ? "no node" : Count(std::ssize(held_), "node"))};
  }

  [[nodiscard]] Passage OnPending(const PendingVerdict& verdict, std::int64_t pods) const {
    PendingWords words = WordsOn(explanation_, verdict);
    Passage passage{fmt::format("{} {}", PodsCalled(*verdict.pod, verdict.workload, pods),
                                pods == 1 ? "is Pending." : "are Pending, each for one reason."),
                    std::move(words.cause)};
    if (!words.remedy.empty()) passage.evidence.push_back(std::move(words.remedy));
    if (named_) passage.members = std::move(words.details);
    if (!words.disagreement.empty()) passage.cautions.push_back(std::move(words.disagreement));
    return passage;
  }

  [[nodiscard]] bool IsShort(const NamedWorkload& named) const {
    const WorkloadPtr& workload = Lookup(cluster_.workloads(), named.ref);
    return workload && std::ssize(named.pods) < workload->replicas.value_or(1);
  }

  /// What the controller, or a ReplicaSet or Job of it, says of pods that it could not create.
  [[nodiscard]] std::string CreationFailure(const ObjectRef& ref) const {
    std::set<ObjectRef> makers{ref};
    for (const auto& [other, workload] : cluster_.workloads()) {
      if (ObjectRef{workload->owner.kind, {other.key.ns, workload->owner.name}} == ref) {
        makers.insert(other);
      }
    }
    for (const ObjectRef& maker : makers) {
      const WorkloadPtr& workload = Lookup(cluster_.workloads(), maker);
      if (workload && !workload->replica_failure.empty()) {
        return fmt::format("ReplicaFailure: \"{}\"", workload->replica_failure);
      }
      const auto events = explanation_.provenance.autoscaler.EventsOf(maker);
      if (const ClusterEventPtr event = Latest(events, "FailedCreate")) {
        return Quoted(*event, explanation_.plan.now);
      }
    }
    return {};
  }

  [[nodiscard]] Passage OnNoPods(const ObjectRef& ref) const {
    Passage passage{fmt::format("{} has no pod, so there is nothing to scale for.", Spoken(ref))};
    const WorkloadPtr& workload = Lookup(cluster_.workloads(), ref);
    if (workload && workload->suspended) {
      passage.lead = "It is suspended.";
    } else if (workload && workload->replicas == 0) {
      passage.lead = "It is scaled to zero.";
    } else if (const std::string failure = CreationFailure(ref); !failure.empty()) {
      passage.lead = fmt::format("Its pods cannot be created ({}).", failure);
    } else if (ref.kind == known::kJob || ref.kind == "CronJob") {
      passage.lead = "It has finished, or not begun.";
    } else {
      passage.lead = fmt::format(
          "A quota, an admission rule or a missing service account may refuse its pods; see: "
          "kubectl get events -n {}",
          ShellWord(ref.key.ns.view()));
    }
    return passage;
  }

  [[nodiscard]] Passage OnUnstarted(const PodBatch& batch) const {
    const Pod& pod = *batch.example;
    PendingWords words = WhyNotStarted(explanation_, pod);
    Passage passage{fmt::format("{} {} on {} but {} not started{}.", PodsCalled(batch),
                                Agree(batch.size(), "is", "are"), batch.Nodes(),
                                Agree(batch.size(), "has", "have"),
                                pod.waiting_reason.empty() ? "" : ": " + pod.waiting_reason.str()),
                    std::move(words.cause)};
    if (!words.remedy.empty()) passage.evidence.push_back(std::move(words.remedy));
    return passage;
  }

  [[nodiscard]] Passage OnHolding(const Holding& holding) const {
    const PodBatch& batch = holding.batch;
    Passage passage;
    if (holding.fate == Fate::kHeld) {
      passage.title = fmt::format("{} {} {}.", PodsCalled(batch),
                                  Agree(batch.size(), "holds", "hold"), batch.Nodes());
    } else {
      passage.title =
          fmt::format("{} would hold {}, which {} anyway.", PodsCalled(batch), batch.Nodes(),
                      fmt::format("{} {}", Agree(std::ssize(batch.nodes), "is", "are"),
                                  holding.fate == Fate::kBusy      ? "busy"
                                  : holding.fate == Fate::kOutside ? "not autoscaled"
                                                                   : "starting or leaving"));
    }
    const Wording wording{explanation_.policy, explanation_.plan.now};
    std::vector<std::string> sentences;
    for (const auto& [reason, cause] : holding.causes) {
      const bool first_of_many = batch.size() > 1 && sentences.empty();
      sentences.push_back(
          fmt::format("{} {}.", first_of_many ? "Each" : "It", Describe(cause, wording)));
      if (holding.karpenter && holding.fate == Fate::kHeld) {
        passage.evidence.push_back(KarpenterRemedy(cause, wording));
      }
    }
    std::erase(passage.evidence, "");
    passage.lead = Join(sentences, " ");
    if (named_ && holding.fate == Fate::kHeld && batch.nodes.size() == 1)
      AddOtherHolders(*batch.nodes.begin(), passage);
    return passage;
  }

  /// Lifting a pod's causes frees nothing while others hold the node too.
  void AddOtherHolders(const Symbol& node, Passage& passage) const {
    std::set<std::string> others;
    for (const Blocker& cause : CausesOf(*explanation_.plan.FindNode(node))) {
      if (cause.pod && scope_.Has(*cause.pod)) continue;
      others.insert(cause.pod ? Spoken(cause.workload) : std::string(WordsOf(cause.reason).brief));
    }
    if (others.empty()) return;
    passage.members.push_back(fmt::format(
        "The node is also kept by: {}.", ListOf({others.begin(), others.end()}, kNodesOfWorkload)));
  }

  [[nodiscard]] Passage OnBystanders(const PodBatch& batch) const {
    const Pod& pod = *batch.example;
    const NodeVerdict* const verdict = explanation_.plan.FindNode(pod.node);
    if (verdict == nullptr) {
      return {fmt::format("Cannot tell: {} is on {}, which the input lacks.", pod.key.ToString(),
                          pod.node)};
    }
    Passage passage{
        fmt::format("{} {} on {}, and {}.", PodsCalled(batch),
                    pod.IsFinished() ? "has finished" : Agree(batch.size(), "runs", "run"),
                    batch.Nodes(), batch.size() == 1 ? "does not hold it" : "hold no node")};
    if (!pod.waiting_reason.empty()) {
      passage.cautions.push_back(fmt::format("{} is in {}, which is no scaling problem.",
                                             pod.key.ToString(), pod.waiting_reason));
    }
    for (const Hazard& hazard : verdict->hazards) {
      if (!verdict->karpenter || !hazard.pod || hazard.pod->key != pod.key) continue;
      passage.cautions.push_back(
          Capitalized(Statement(hazard, {explanation_.policy, explanation_.plan.now})) + ".");
    }
    if (batch.nodes.size() > 1) return passage;
    const std::vector<PodRow> rows = PodRowsOf(explanation_, *verdict);
    const auto row = std::ranges::find(rows, batch.example, &PodRow::pod);
    if (row != rows.end() && !pod.IsFinished()) {
      passage.lead = fmt::format("If the node goes: {}.", Describe(*row));
    }
    if (FateOfStayingNode(*verdict) == Fate::kReplaced) {
      passage.members.emplace_back("Karpenter will replace the node.");
    } else if (!verdict->can_go()) {
      passage.members.push_back(fmt::format("The node stays for other reasons; see: {} explain {}",
                                            explanation_.program, ShellWord(pod.node.view())));
    }
    return passage;
  }

  const Explanation& explanation_;
  const Cluster& cluster_;
  const PodScope scope_;
  const bool named_;
  std::map<std::pair<Fate, ObjectRef>, Holding> holdings_;
  std::map<std::pair<ObjectRef, Symbol>, PodBatch> unstarted_;
  std::map<ObjectRef, PodBatch> bystanders_;
  HashSet<ObjectKey> holders_;
  std::set<Symbol> held_;
};

}  // namespace

std::vector<Passage> WorkloadPassages(const Explanation& explanation) {
  return WorkloadReport(explanation).Passages();
}

void PrintWorkloadPassages(const std::vector<Passage>& passages, Printer& out) {
  for (const Passage& passage : passages) {
    out.Gap();
    out.Paragraph({{passage.title, Tone::kStrong}, passage.lead.empty() ? "" : " " + passage.lead});
    for (const std::string& line : passage.cautions) out.Paragraph({{line, Tone::kWarning}});
    for (const std::string& line : passage.evidence) {
      // A command ends its remedy, and must not be wrapped.
      const std::size_t command = line.find(": kubectl ");
      out.Paragraph({command == std::string::npos ? line : line.substr(0, command + 1)});
      if (command != std::string::npos) out.Line({{line.substr(command + 2), Tone::kCommand}}, 2);
    }
    for (const std::string& line : passage.members) out.Bullet({{line, Tone::kFaint}});
  }
}

std::vector<std::string> WorkloadsToFix(const Explanation& explanation) {
  return WorkloadReport(explanation).ToFix();
}

void WriteWorkloads(const Explanation& explanation, JsonWriter& json) {
  if (explanation.selection.workloads.empty()) return;
  json.Array("workloads", explanation.selection.workloads, [&](const NamedWorkload& workload) {
    const Explanation alone{explanation.cluster,
                            explanation.policy,
                            explanation.plan,
                            explanation.provenance,
                            {.workloads = {workload}}};
    std::vector<std::string> sentences;
    for (const Passage& passage : WorkloadPassages(alone)) {
      sentences.push_back(passage.title);
      if (!passage.lead.empty()) sentences.push_back(passage.lead);
    }
    json.BeginObject().Field("workload", workload.ref).Field("message", Join(sentences, " "));
    json.Array("pods", workload.pods, [&](const PodPtr& pod) {
      json.BeginObject(Layout::kLine).Field("pod", pod->key).FieldOrNull("node", pod->node.view());
      const NodeVerdict* const verdict = explanation.plan.FindNode(pod->node);
      std::set<std::string> reasons;
      for (const Blocker& cause :
           verdict != nullptr ? CausesOf(*verdict) : std::vector<Blocker>()) {
        if (cause.pod && cause.pod->key == pod->key) reasons.emplace(NameOf(cause.reason));
      }
      json.Field("holds", std::vector(reasons.begin(), reasons.end())).EndObject();
    });
    json.EndObject();
  });
}

}  // namespace ebb::report
