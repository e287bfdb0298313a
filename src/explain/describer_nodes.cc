// The lists of nodes that no cause holds: those that go, and those that stay for other reasons.

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "explain/describer.h"
#include "explain/disagreement_report.h"
#include "explain/karpenter/fates.h"
#include "explain/karpenter/nodes.h"
#include "model/objects/well_known.h"
#include "report/sentences/node_problems.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string WhyNeeded(Reason reason) {
  if (reason == Reason::kNone) return "is not yet counted with the others";
  if (reason == Reason::kNotUnderutilized || reason == Reason::kNotWorthDraining) {
    return "the pods of the nodes that go fill it up";
  }
  if (reason == Reason::kNoPlaceToMovePods) return "the nodes that go use up the room for its pods";
  return fmt::format("then it is held: {}", WordsOf(reason).brief);
}

}  // namespace

std::string Describer::DepartureHeading() const {
  const ScaleDownPolicy& policy = explanation_.policy.scale_down;
  std::optional<Duration> wait;
  for (const std::size_t node : AutoscalersNodes(Fate::kGoes)) {
    const NodeGroup* const group = explanation_.cluster.GroupOf(summary_.nodes[node].name());
    const GroupOptions options = group != nullptr ? group->options : GroupOptions{};
    const Duration own = summary_.nodes[node].verdict->state == NodeState::kUnready
                             ? options.unready_time.value_or(policy.unready_time)
                             : options.unneeded_time.value_or(policy.unneeded_time);
    if (wait && *wait != own) return "Can go, once unneeded for long enough";
    wait = own;
  }
  return wait ? "Can go, once unneeded for " + FormatDuration(*wait) : "Could go alone";
}

std::string Describer::Departure(const NodeSummary& node_summary) const {
  const NodeVerdict& verdict = *node_summary.verdict;
  const std::string state = verdict.state == NodeState::kUnready ? " (not ready)" : "";
  const std::string& name = summary_.short_names.Of(node_summary.name());
  if (verdict.movable_pods == 0) return fmt::format("{}{}: no pod has to move", name, state);
  // Where they go alone is not where they go once other nodes have gone too.
  std::set<std::string> places;
  for (const Move& move : verdict.moves) places.insert(summary_.short_names.Of(move.to));
  const bool exact = summary_.Of(Fate::kGoes).nodes == 1 && !places.empty();
  return fmt::format("{}{}: {} can move{}", name, state, Count(verdict.movable_pods, "pod"),
                     exact ? " to " + ListOf({places.begin(), places.end()}, 3) : "");
}

std::vector<std::string> Describer::AgedOut() const {
  std::map<ObjectRef, std::pair<NodeSet, std::vector<std::string>>> by_workload;
  for (std::size_t index = 0; index < summary_.nodes.size(); ++index) {
    const NodeVerdict& verdict = *summary_.nodes[index].verdict;
    if (!verdict.can_go()) continue;
    for (const PodPtr& pod : verdict.aged_out) {
      auto& [nodes, pods] = by_workload[explanation_.cluster.WorkloadOf(*pod)];
      if (nodes.empty() || nodes.back() != index) nodes.push_back(index);
      pods.push_back(pod->key.name.str());
    }
  }
  std::vector<std::string> notes;
  const std::string age = FormatDuration(explanation_.policy.scale_down.system_pod_timeout);
  for (const auto& [workload, found] : by_workload) {
    if (notes.size() == limit_) break;
    const auto& [nodes, pods] = found;
    notes.push_back(fmt::format(
        "{} can go only because {} of {} {} over {} old. With no PodDisruptionBudget, such a pod "
        "holds its node until that age, and for ever before cluster-autoscaler 1.33.",
        NamesOf(nodes), ListOf(pods, 2), Spoken(workload), Agree(std::ssize(pods), "is", "are"),
        age));
  }
  return notes;
}

std::string Describer::AssumedLosses() const {
  const std::vector<Setting>& settings = explanation_.provenance.settings;
  const auto setting = std::ranges::find(settings, "skip-nodes-with-local-storage", &Setting::flag);
  if (setting == settings.end() || setting->source != Source::kManagedService ||
      Contests(explanation_.disagreements)) {
    return {};
  }
  const auto loses_data = [](const Move& move) {
    const Pod& pod = *move.pod;
    const bool released = pod.annotations.Get(known::kSafeToEvict) == known::kTrue ||
                          pod.annotations.Has(known::kSafeLocalVolumes);
    return !released && std::ranges::any_of(pod.shape->local_volumes, [](const LocalVolume& it) {
      return it.medium != LocalMedium::kMemory;
    });
  };
  NodeSet nodes = AutoscalersNodes(Fate::kGoes);
  std::erase_if(nodes, [&](std::size_t node) {
    return std::ranges::none_of(summary_.nodes[node].verdict->moves, loses_data);
  });
  if (nodes.empty()) return {};
  return fmt::format(
      "{} can go only because, by the defaults of {}, local storage such as a sidecar's emptyDir "
      "holds no node. If {} all the same, look again with --skip-nodes-with-local-storage=true.",
      NamesOf(nodes), setting->origin, Agree(std::ssize(nodes), "it stays", "they stay"));
}

std::vector<std::string> Describer::Departures() const {
  const NodeSet going = AutoscalersNodes(Fate::kGoes);
  std::vector<std::string> lines;
  if (going.size() <= limit_) {
    for (const std::size_t node : going) lines.push_back(Departure(summary_.nodes[node]));
  } else {
    NodeSet empty;
    NodeSet drained;
    std::int64_t pods = 0;
    for (const std::size_t node : going) {
      pods += summary_.nodes[node].verdict->movable_pods;
      (summary_.nodes[node].verdict->movable_pods == 0 ? empty : drained).push_back(node);
    }
    if (!empty.empty()) lines.push_back(summary_.Names(empty, 3) + ": no pod has to move");
    if (!drained.empty()) {
      lines.push_back(
          fmt::format("{}: {} can move", summary_.Names(drained, 3), Count(pods, "pod")));
    }
  }
  std::ranges::move(AgedOut(), std::back_inserter(lines));
  if (std::string losses = AssumedLosses(); !losses.empty()) lines.push_back(std::move(losses));
  return lines;
}

std::string Describer::Busy() const {
  const NodeSet busy = AutoscalersNodes(Fate::kBusy);
  if (busy.empty()) return {};
  if (std::ranges::all_of(busy, [&](std::size_t node) {
        const std::vector<Blocker>& blockers = summary_.nodes[node].verdict->blockers;
        return std::ranges::count(blockers, Reason::kNotWorthDraining, &Blocker::reason) > 0;
      })) {
    return fmt::format("Busy: {}. Evicting {} pods would cost more than it saves.", NamesOf(busy),
                       Agree(std::ssize(busy), "its", "their"));
  }
  std::set<double> uses;
  std::set<double> thresholds;
  std::int64_t tipped = 0;
  for (const std::size_t node : busy) {
    const Utilization& use = summary_.nodes[node].verdict->utilization;
    uses.insert(use.value);
    thresholds.insert(use.threshold);
    const double share = use.daemon_share;
    if (share > 0 && share < 1 && (use.value - share) / (1 - share) < use.threshold) ++tipped;
  }
  const auto range = [](const std::set<double>& values) {
    const std::string low = Percent(*values.begin());
    const std::string high = Percent(*values.rbegin());
    return low == high ? low : fmt::format("{} to {}", low, high);
  };
  std::string text =
      fmt::format("Busy: {}. Pods request {} of {}, and the threshold is {}.", NamesOf(busy),
                  range(uses), Agree(std::ssize(busy), "it", "each"), range(thresholds));
  if (tipped > 0) {
    text += fmt::format(" With --ignore-daemonsets-utilization, {} would be under it.",
                        busy.size() == 1             ? "it"
                        : tipped == std::ssize(busy) ? "each"
                                                     : Number(tipped));
    if (const std::string others = PodCausesOn(busy);
        tipped == std::ssize(busy) && !others.empty()) {
      text += fmt::format(" Then there would still be: {}.", others);
    }
  }
  return text;
}

std::vector<std::string> Describer::Others() const {
  std::map<std::string, NodeSet> needed;
  std::map<std::string, NodeSet> labelled;
  for (std::size_t index = 0; index < summary_.nodes.size(); ++index) {
    const NodeSummary& node_summary = summary_.nodes[index];
    if (node_summary.fate == Fate::kNeeded) {
      needed[WhyNeeded(node_summary.last_reason)].push_back(index);
    } else if (node_summary.fate == Fate::kChanging) {
      const bool starting = node_summary.verdict->state == NodeState::kStarting;
      labelled[starting ? "Starting" : "Being removed" + RemovalMotive(*node_summary.verdict)]
          .push_back(index);
    } else if (node_summary.fate == Fate::kOutside) {
      const Symbol& manager = node_summary.managed_by;
      labelled[manager.empty() ? "Not autoscaled"
                               : fmt::format("Managed by {}, and not judged", manager)]
          .push_back(index);
    }
  }
  std::vector<std::string> lines;
  for (const auto& [why, nodes] : needed) {
    lines.push_back(fmt::format("Needed: {}. {} could go alone, but {}.", NamesOf(nodes),
                                Agree(std::ssize(nodes), "It", "Each"), why));
  }
  if (std::string busy = Busy(); !busy.empty()) lines.push_back(std::move(busy));
  std::ranges::move(Karpenter().Others(), std::back_inserter(lines));
  for (const auto& [label, nodes] : labelled) {
    lines.push_back(fmt::format("{}: {}.", label, summary_.Names(nodes, 3)));
  }
  return lines;
}

std::vector<std::string> Describer::UnhealthyNodes() const {
  NodeSet unready;
  Time latest{};
  std::map<std::string, NodeSet> faults;
  for (std::size_t index = 0; index < summary_.nodes.size(); ++index) {
    const NodeVerdict& verdict = *summary_.nodes[index].verdict;
    if (verdict.state == NodeState::kUnready) {
      unready.push_back(index);
      const NodeCondition* const ready = verdict.node->FindCondition(known::kReady);
      latest =
          std::max(latest, ready != nullptr && ready->status != "True" ? ready->since : kNever);
    }
    for (const std::string& fault : FaultsOf(*verdict.node)) faults[fault].push_back(index);
  }
  std::vector<std::string> lines;
  if (!unready.empty()) {
    const bool timed = latest > Time{} && latest < wording_.now;
    lines.push_back(fmt::format("{} {} not ready{}.", summary_.Names(unready, limit_),
                                Agree(std::ssize(unready), "is", "are"),
                                timed ? fmt::format(", for {}{}", Roughly(wording_.now - latest),
                                                    unready.size() > 1 ? " or more" : "")
                                      : ""));
  }
  for (const auto& [fault, nodes] : faults) {
    const bool ignored =
        explanation_.plan.heals.empty() && std::ranges::all_of(nodes, [&](std::size_t node) {
          const NodeVerdict& verdict = *summary_.nodes[node].verdict;
          return verdict.state == NodeState::kReady &&
                 !(verdict.karpenter && explanation_.policy.karpenter.node_repair);
        });
    lines.push_back(fmt::format(
        "{} {} {}.{}", summary_.Names(nodes, 3), Agree(std::ssize(nodes), "reports", "report"),
        fault,
        ignored ? " Scaling ignores that condition: such a node counts as healthy, and is not "
                  "drained or replaced for it."
                : ""));
  }
  return lines;
}

}  // namespace ebb::report
