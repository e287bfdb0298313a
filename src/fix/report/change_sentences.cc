#include "fix/report/change_sentences.h"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "base/overloaded.h"
#include "base/text.h"
#include "fix/report/karpenter_sentences.h"
#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

template <typename Pointer>
Pointer TargetAs(const Change& change) {
  const Pointer* found = change.before ? std::get_if<Pointer>(&*change.before) : nullptr;
  return found != nullptr ? *found : nullptr;
}

std::string LimitWords(const std::optional<CountOrPercent>& min_available,
                       const std::optional<CountOrPercent>& max_unavailable) {
  if (max_unavailable) return "maxUnavailable: " + max_unavailable->ToString();
  return min_available ? "minAvailable: " + min_available->ToString() : "no limit";
}

std::string MachineWords(const Node& node) {
  std::vector<std::string> amounts;
  for (const auto& [resource, amount] : node.allocatable.ToList()) {
    if (resource != known::kPods)
      amounts.push_back(Amount(resource, node.allocatable.Get(resource)));
  }
  std::vector<std::string> labels;
  for (const auto& [key, value] : node.labels) {
    if (key != known::kHostname && value != "linux" && value != "amd64")
      labels.push_back(fmt::format("{}={}", key, value));
  }
  return fmt::format("add an untainted node with {} allocatable{}", ListOf(amounts),
                     labels.empty() ? "" : ", labelled " + ListOf(labels));
}

std::string CreationWords(const Object& object) {
  if (const auto* budget = std::get_if<PdbPtr>(&object)) {
    return fmt::format("create it, with {} for the pods with {}",
                       LimitWords((*budget)->min_available, (*budget)->max_unavailable),
                       (*budget)->selector.value_or(Selector()).ToString());
  }
  const Node& node = *std::get<NodePtr>(object);
  const Symbol& zone = node.labels.Get(known::kZone);
  return fmt::format("add one untainted, always-on node with {} and {}{}", Cores(node.capacity.cpu),
                     Amount(known::kMemory, node.capacity.memory),
                     zone.empty() ? "" : ", in zone " + zone.str());
}

std::string AnnotationWords(const Change& change, const edits::Annotate& edit) {
  const std::string_view place =
      TargetAs<WorkloadPtr>(change) && change.EditedPod() ? " its pod template" : " it";
  const std::string removed = ListOf(Strings(edit.remove));
  if (edit.set.empty()) return fmt::format("remove the annotation {} from{}", removed, place);
  std::vector<std::string> pairs;
  for (const auto& [key, value] : edit.set) pairs.push_back(fmt::format("{}: \"{}\"", key, value));
  return fmt::format("annotate{} with {}{}", place, ListOf(pairs),
                     removed.empty() ? "" : ", in place of " + removed);
}

std::vector<std::string> TestsOf(const Labels& selector,
                                 const std::optional<NodeSelector>& affinity) {
  std::vector<std::string> tests;
  for (const Requirement& test : Selector::Of(selector).requirements)
    tests.push_back(test.ToString());
  for (const NodeTerm& term : affinity.value_or(NodeSelector()).terms) {
    for (const Requirement& test : term.labels) tests.push_back(test.ToString());
  }
  std::ranges::sort(tests);
  return tests;
}

std::string ChoiceWords(const Change& change, const edits::ChooseNodes& edit) {
  const NodeRules& old = *change.EditedPod()->shape->node_rules;
  const auto before = TestsOf(old.selector, old.affinity);
  const auto after = TestsOf(edit.selector, edit.affinity);
  std::vector<std::string> dropped;
  std::vector<std::string> added;
  std::ranges::set_difference(before, after, std::back_inserter(dropped));
  std::ranges::set_difference(after, before, std::back_inserter(added));
  const std::string_view field = old.affinity == edit.affinity   ? "nodeSelector"
                                 : old.selector == edit.selector ? "node affinity"
                                                                 : "nodeSelector and node affinity";
  if (added.empty()) return fmt::format("drop {} from its {}", ListOf(dropped), field);
  if (dropped.empty())
    return fmt::format("pin it to nodes that stay: add {} to its {}", ListOf(added), field);
  return fmt::format("point its {} at {}, not {}", field, ListOf(added), ListOf(dropped));
}

/// One edit may gather several rounds of the search, so the words come from the difference.
std::string PeerWords(const Change& change, const edits::Peers& edit) {
  const Shape& old = *change.EditedPod()->shape;
  std::vector<std::string> parts;
  for (const SpreadConstraint& was : old.spread) {
    if (std::ranges::count(edit.spread, was) > 0) continue;
    const auto wider = std::ranges::find_if(edit.spread, [&](const SpreadConstraint& it) {
      return it.hard == was.hard && it.topology_key == was.topology_key &&
             it.max_skew > was.max_skew;
    });
    if (wider != edit.spread.end()) {
      parts.push_back(fmt::format("raise maxSkew from {} to {} on its spread over {}", was.max_skew,
                                  wider->max_skew, was.topology_key));
      continue;
    }
    const bool hard = std::ranges::any_of(edit.spread, [&](const SpreadConstraint& it) {
      return it.hard && it.topology_key == was.topology_key;
    });
    parts.push_back(fmt::format(
        "set {} on its spread over {}",
        hard ? "nodeTaintsPolicy: Honor" : "whenUnsatisfiable: ScheduleAnyway", was.topology_key));
  }
  for (const AffinityTerm& was : old.anti_affinity) {
    if (std::ranges::count(edit.anti_affinity, was) > 0) continue;
    parts.push_back(fmt::format("{} its required anti-affinity over {}{}",
                                edit.spread.size() > old.spread.size() ? "replace" : "drop",
                                was.topology_key,
                                edit.spread.size() > old.spread.size() ? " by a soft spread" : ""));
  }
  for (const AffinityTerm& was : old.affinity) {
    if (std::ranges::count(edit.affinity, was) > 0) continue;
    parts.push_back(fmt::format("drop its required pod affinity over {}", was.topology_key));
  }
  return ListOf(parts);
}

std::string KeptBudget(const Change& change) {
  const auto& budgets = EvidenceOf<PdbProblem>(change.cause.evidence).budgets;
  return budgets.empty() ? "another budget" : "budget " + budgets.front()->key.name.str();
}

std::string RequestWords(const edits::Requests::Lowered& request) {
  return fmt::format("the {} request of container {} from {} to {}", request.resource,
                     request.container, request.from.ToString(), request.to.ToString());
}

std::string TemplateWords(const edits::GroupTemplate& edit) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : edit.labels)
    parts.push_back(fmt::format("the label {}={}", key, value));
  for (const auto& [resource, amount] : edit.resources)
    parts.push_back(fmt::format(
        "its {}{}", resource, amount > Quantity() ? " (at least " + amount.ToString() + ")" : ""));
  return "tell the autoscaler what a new node has: " + ListOf(parts);
}

template <typename Items, typename Word>
std::string ListWith(const Items& items, const Word& word) {
  std::vector<std::string> words;
  words.reserve(items.size());
  for (const auto& item : items) words.push_back(word(item));
  return ListOf(words);
}

}  // namespace

std::string_view Brief(Tactic tactic) {
  switch (tactic) {
    case Tactic::kAddBudget:
      return "add a budget that allows one eviction";
    case Tactic::kLoosenBudget:
      return "let the budget allow one eviction";
    case Tactic::kEvictUnhealthy:
      return "let unready pods be evicted";
    case Tactic::kNarrowBudget:
      return "leave out the pods that another budget covers";
    case Tactic::kDeleteBudget:
      return "delete the duplicate budget";
    case Tactic::kCorrectAnnotation:
      return "correct the safe-to-evict annotation";
    case Tactic::kNameVolumes:
      return "name the scratch volumes in safe-to-evict-local-volumes";
    case Tactic::kMarkSafe:
      return "mark the pods safe to evict";
    case Tactic::kUnmark:
      return "remove the protecting annotation";
    case Tactic::kDeletePod:
      return "delete the orphaned pod";
    case Tactic::kRepoint:
      return "select a group that stays";
    case Tactic::kRelaxSelector:
      return "relax the choice of nodes";
    case Tactic::kPreferControlPlane:
      return "prefer the control plane's nodes";
    case Tactic::kSteer:
      return "pin the pods to a group that stays";
    case Tactic::kTolerate:
      return "tolerate the taint of a node that stays";
    case Tactic::kHonorTaints:
      return "make the spread honour taints";
    case Tactic::kSoftenSpread:
      return "make the spread a preference";
    case Tactic::kSoftenAntiAffinity:
      return "make the anti-affinity a preference";
    case Tactic::kDropAffinity:
      return "drop the pod affinity";
    case Tactic::kStopFirst:
      return "let the rollout stop an old pod first";
    case Tactic::kAddReplica:
      return "run more replicas";
    case Tactic::kFewerReplicas:
      return "have the proportional autoscaler run fewer replicas";
    case Tactic::kUntaint:
      return "remove the taint";
    case Tactic::kAddNode:
      return "add a small node";
    case Tactic::kLowerMinimum:
      return "lower the minimum";
    case Tactic::kSetFlag:
      return "change a flag";
    case Tactic::kLowerRequest:
      return "ask for less";
    case Tactic::kRaisePriority:
      return "raise the pods' priority";
    case Tactic::kUncordon:
      return "uncordon the node";
    case Tactic::kRaiseMaximum:
      return "raise the maximum";
    case Tactic::kRaiseLimit:
      return "raise the cluster's limit";
    case Tactic::kDescribeTemplate:
      return "tell the autoscaler what a new node has";
    case Tactic::kAddMachine:
      return "add a node that takes the pods";
    case Tactic::kReplacePod:
      return "delete the outdated pod";
    case Tactic::kReleaseClaim:
      return "let the claim be served on another node";
    case Tactic::kEnableConsolidation:
      return "turn consolidation on";
    case Tactic::kShortenWait:
      return "shorten consolidateAfter";
    case Tactic::kWidenPoolBudget:
      return "give the disruption budgets room";
    case Tactic::kRaisePoolLimit:
      return "raise the limit";
    case Tactic::kWidenRequirement:
      return "widen the requirements";
    case Tactic::kAddRequirement:
      return "add a requirement";
    case Tactic::kRaiseSkew:
      return "raise maxSkew";
    case Tactic::kDropPreference:
      return "drop the preference";
    case Tactic::kLiftStartupTaint:
      return "remove the startup taint";
    case Tactic::kDeleteNodeClaim:
      return "delete the NodeClaim";
    case Tactic::kOpenGate:
      return "turn a feature gate on";
    case Tactic::kIgnorePreferences:
      return "ignore pods' preferences";
  }
  return {};
}

bool LowersLimit(const Change& change) { return Contains(change.json, R"("limits":{)"); }

std::string Instruction(const Change& change) {
  using Text = std::string;
  const auto toleration = [](const Toleration& it) {
    return Taint{it.key, it.value, it.effect}.ToString();
  };
  return std::visit(
      Overloaded{
          [&](const edits::Create& edit) {
            return change.tactic == Tactic::kAddMachine
                       ? MachineWords(*std::get<NodePtr>(edit.object))
                       : CreationWords(edit.object);
          },
          [&](const edits::Delete&) {
            if (change.tactic == Tactic::kReplacePod)
              return Text("delete it, since it is older than its template");
            if (change.tactic == Tactic::kDeleteNodeClaim)
              return Text("delete it, so that Karpenter drains and removes its node");
            if (change.cause.pod && change.cause.pod->annotations.Has(known::kDoNotDisrupt) &&
                change.tactic == Tactic::kDeletePod)
              return Text("delete it, since it has not started, and so never ends");
            return change.tactic == Tactic::kDeletePod
                       ? Text("delete it, since its controller is gone")
                       : fmt::format("delete it, since {} covers the same pods",
                                     KeptBudget(change));
          },
          [&](const edits::PdbLimit& edit) {
            const PdbPtr old = TargetAs<PdbPtr>(change);
            return fmt::format("set {} in place of {}",
                               LimitWords(edit.min_available, edit.max_unavailable),
                               LimitWords(old->min_available, old->max_unavailable));
          },
          [&](const edits::PdbSelector& edit) {
            return fmt::format("select {}, to leave out the pods of {}", edit.selector.ToString(),
                               KeptBudget(change));
          },
          [](const edits::EvictUnhealthy&) {
            return Text("set unhealthyPodEvictionPolicy: AlwaysAllow");
          },
          [&](const edits::Annotate& edit) { return AnnotationWords(change, edit); },
          [&](const edits::ChooseNodes& edit) { return ChoiceWords(change, edit); },
          [](const edits::PreferNodes& edit) {
            return "add a preferred node affinity for " +
                   Selector{edit.added.term.labels}.ToString();
          },
          [&](const edits::Tolerate& edit) {
            return "tolerate " + ListWith(edit.added, toleration);
          },
          [&](const edits::Peers& edit) { return PeerWords(change, edit); },
          [](const edits::StopFirst& edit) {
            return Text(edit.recreate ? "set its strategy to Recreate"
                                      : "set maxUnavailable: 1 in its strategy");
          },
          [&](const edits::Scale& edit) {
            const HpaPtr scaler = TargetAs<HpaPtr>(change);
            const bool both = scaler && scaler->max_replicas < edit.to;
            return fmt::format("raise {} from {} to {}{}", scaler ? "minReplicas" : "replicas",
                               edit.from, edit.to, both ? ", and maxReplicas with it" : "");
          },
          [&](const edits::Proportion& edit) {
            return fmt::format("set {} to {}, so that {} has {}, not {}", edit.key, edit.value,
                               Spoken(change.cause.workload), Count(edit.replicas.to, "replica"),
                               edit.replicas.from);
          },
          [](const edits::Untaint& edit) {
            return "remove the taint " + ListWith(edit.taints, std::mem_fn(&Taint::ToString));
          },
          [](const edits::GroupMinimum& edit) {
            return fmt::format("lower its minimum from {} to {}", edit.from, edit.to);
          },
          [&](const edits::Flag& edit) {
            if (IsKarpenterSetting(change)) return SettingWords(change, edit);
            return fmt::format("set --{}={}", change.target.key.name, edit.value);
          },
          [&](const edits::Requests& edit) {
            return "lower " + ListWith(edit.lowered, RequestWords) +
                   (LowersLimit(change) ? ", and the limit with it" : "");
          },
          [&](const edits::Prioritize& edit) {
            return edit.priority_class.empty()
                       ? "remove priorityClassName: " +
                             change.EditedPod()->shape->priority_class.str()
                       : "set priorityClassName: " + edit.priority_class.str();
          },
          [](const edits::Uncordon&) { return Text("uncordon it"); },
          [](const edits::GroupMaximum& edit) {
            return fmt::format("raise its maximum from {} to {}", edit.from, edit.to);
          },
          [](const edits::GroupTemplate& edit) { return TemplateWords(edit); },
          [&](const edits::Prefer& edit) { return PreferenceWords(change, edit); },
          [&](const edits::ConsolidateAfter& edit) { return PoolWords(change, edit); },
          [&](const edits::ConsolidateUnderutilized& edit) { return PoolWords(change, edit); },
          [&](const edits::PoolBudgets& edit) { return PoolWords(change, edit); },
          [&](const edits::PoolLimit& edit) { return PoolWords(change, edit); },
          [&](const edits::Admit& edit) { return PoolWords(change, edit); }},
      change.edit);
}

std::string SubjectOf(const Change& change) {
  if (IsKarpenterSetting(change)) return "Karpenter";
  if (change.action() == Action::kFlag) return "the autoscaler";
  if (change.tactic == Tactic::kAddNode || change.tactic == Tactic::kAddMachine)
    return "the cluster";
  if (change.action() == Action::kGroup) return "node group " + change.target.key.name.str();
  return Spoken(change.target);
}

std::string Describe(const Change& change) {
  return fmt::format("{}: {}", Capitalized(SubjectOf(change)), Instruction(change));
}

}  // namespace ebb::report
