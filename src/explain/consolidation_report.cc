#include "explain/consolidation_report.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "catalog/pricing.h"
#include "explain/cost_report.h"
#include "explain/renewal_report.h"
#include "model/plan/purpose_names.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/sentences.h"
#include "report/sentences/template_marks.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string_view ModeName(Consolidation mode) {
  switch (mode) {
    case Consolidation::kOff:
      return "off";
    case Consolidation::kRepack:
      return "repack";
    case Consolidation::kReplace:
      return "replace";
    case Consolidation::kCost:
      return "cost";
  }
  return {};
}

bool GoesFurther(const Policy& policy) {
  return policy.scale_down.consolidation != Consolidation::kOff ||
         policy.disruption != DisruptionPolicy();
}

/// The millicores of a step's nodes, and of those that it launches.
std::pair<std::int64_t, std::int64_t> MillicoresOf(const ConsolidationStep& step,
                                                   const Plan& plan) {
  const auto size = [](const Node& node) {
    return node.capacity.cpu > 0 ? node.capacity.cpu : node.allocatable.cpu;
  };
  std::pair<std::int64_t, std::int64_t> millicores;
  for (const Symbol& node : step.nodes) millicores.first += size(*plan.FindNode(node)->node);
  for (const auto& [group, count] : step.launches) {
    if (const auto& sample = plan.FindGroup(group)->node_template)
      millicores.second += count * size(*sample->node);
  }
  return millicores;
}

/// What a step saves. The amount is the engine's, and the doubts are those of its nodes' prices.
Bill SavingOf(const ConsolidationStep& step, const Cluster& cluster, const Plan& plan) {
  Bill saving;
  for (const Symbol& name : step.nodes) {
    const NodeVerdict& verdict = *plan.FindNode(name);
    const bool counted = !std::ranges::binary_search(plan.consolidation.unpriced, verdict.group);
    saving.Add(counted ? catalog::PriceOf(cluster, *verdict.node) : std::nullopt);
  }
  for (const auto& [group, count] : step.launches) saving.Add(plan.FindGroup(group)->price, -count);
  saving.hourly = step.cost_before - step.cost_after;
  return saving;
}

/// A renewal takes place also where a price is only a guess.
bool IsPriced(const ConsolidationStep& step, const Plan& plan) {
  const auto guessed = [&](const Symbol& group) {
    return std::ranges::binary_search(plan.consolidation.unpriced, group);
  };
  return plan.consolidation.priced &&
         !(IsRenewal(step.purpose) &&
           (guessed(plan.FindNode(step.nodes.front())->group) ||
            std::ranges::any_of(step.launches, guessed, &Launch::group)));
}

struct SelectedConsolidation : ConsolidationPlan {
  std::vector<HeldRenewal> held;
};

/// The part of the plan that concerns the selection.
SelectedConsolidation SelectedPart(const Explanation& explanation) {
  SelectedConsolidation part{explanation.plan.consolidation, explanation.plan.held_renewals};
  const Selection& selection = explanation.selection;
  if (selection.everything()) return part;
  HashSet<Symbol> nodes;
  HashSet<Symbol> groups(selection.groups.begin(), selection.groups.end());
  for (const NodeVerdict* verdict : SelectedNodes(explanation.plan, selection)) {
    nodes.insert(verdict->node->name);
    groups.insert(verdict->group);
  }
  const auto is_other = [&](const Symbol& node) { return !nodes.contains(node); };
  std::erase_if(part.steps,
                [&](const auto& step) { return std::ranges::all_of(step.nodes, is_other); });
  std::erase_if(part.surges, [&](const PodPtr& pod) { return is_other(pod->node); });
  std::erase_if(part.finishing, is_other);
  std::erase_if(part.held, [&](const HeldRenewal& held) { return is_other(held.node); });
  std::erase_if(part.capped, [&](const auto& entry) { return is_other(entry.first); });
  std::erase_if(part.spare,
                [&](const SpareStatus& spare) { return !groups.contains(spare.group); });
  return part;
}

std::string SpokenSpare(const SpareCapacity& spare) {
  std::vector<std::string> amounts;
  for (const auto& [resource, amount] : spare.resources.ToList()) {
    amounts.push_back(Amount(resource, spare.resources.Get(resource)));
  }
  if (!amounts.empty()) return ListOf(amounts);
  return fmt::format("the room of {} {}", spare.nodes, spare.nodes == 1 ? "node" : "nodes");
}

class ConsolidationText {
 public:
  ConsolidationText(const Explanation& explanation, std::size_t names)
      : cluster_(explanation.cluster),
        plan_(explanation.plan),
        policy_(explanation.policy),
        part_(SelectedPart(explanation)),
        everything_(explanation.selection.everything()),
        knows_owners_(explanation.cluster.Lists(Kind::kReplicaSet)),
        names_(names) {}

  std::vector<std::string> Lines() {
    if (policy_.scale_down.consolidation != Consolidation::kOff) Steps();
    if (policy_.disruption.renews()) Renewals();
    if (policy_.disruption.surge) Surges();
    if (policy_.disruption.job_wait > Duration(0)) Jobs();
    if (part_.window) Window(*part_.window);
    if (policy_.disruption.max_evictions_per_hour > 0) Cap();
    Spare();
    return std::move(lines_);
  }

 private:
  void Renewals() {
    for (const ConsolidationStep& step : part_.steps) {
      if (IsRenewal(step.purpose)) lines_.push_back(WhyRenewed(step, plan_) + " " + Step(step));
    }
    for (std::string& line : HeldRenewalLines(part_.held, plan_, policy_, names_))
      lines_.push_back(std::move(line));
  }

  void Steps() {
    for (const ConsolidationStep& step : part_.steps) {
      if (!IsRenewal(step.purpose)) lines_.push_back(Step(step));
    }
    if (!policy_.scale_down.replaces()) {
      if (lines_.empty()) lines_.emplace_back("Repacking empties no node.");
      return;
    }
    if (std::ranges::all_of(part_.steps, [](const auto& step) {
          return step.launches.empty() || IsRenewal(step.purpose);
        })) {
      lines_.push_back(fmt::format(
          "No replacement was found that saves {} or more (--consolidation-min-saving){}.",
          Percent(policy_.disruption.min_saving),
          policy_.scale_down.by_cost() ? " and pays for its evictions" : ""));
    }
    if (!part_.priced) {
      lines_.emplace_back("No group has a price (--price), so smaller is taken to be cheaper.");
    } else if (!part_.unpriced.empty()) {
      lines_.push_back(fmt::format(
          "Without a price (--price), nodes of {} are neither replaced nor bought as replacements.",
          ListOf(Strings(part_.unpriced), names_)));
    }
  }

  [[nodiscard]] std::string Step(const ConsolidationStep& step) const {
    const auto [before, after] = MillicoresOf(step, plan_);
    std::vector<std::string> launches;
    launches.reserve(step.launches.size());
    for (const auto& [group, count] : step.launches) {
      const Symbol type = CatalogTypeOf(plan_.FindGroup(group));
      launches.push_back(fmt::format("{} of {}{}", Count(count, "node"), group,
                                     type.empty() ? "" : fmt::format(" (the catalog's {})", type)));
    }
    const std::string nodes = ListOf(Strings(step.nodes), names_);
    std::string text = launches.empty()
                           ? fmt::format("Empty {}: {} less", nodes, Cores(before))
                           : fmt::format("Replace {} with {}: {} instead of {}", nodes,
                                         ListOf(launches), Cores(after), Cores(before));
    if (IsPriced(step, plan_) && step.cost_before > step.cost_after) {
      text += fmt::format(", which saves {} a month", Money(SavingOf(step, cluster_, plan_)));
    }
    return fmt::format("{}, for {}.{}", text, Count(step.evictions, "eviction"),
                       step.payoff && step.evictions > 0 ? " " + WhyItPays(*step.payoff) : "");
  }

  void Surges() {
    if (!knows_owners_) {
      lines_.emplace_back(
          "The input lacks ReplicaSets, so no surge is counted on (--surge-before-eviction).");
      return;
    }
    std::vector<std::string> pods;
    pods.reserve(part_.surges.size());
    for (const PodPtr& pod : part_.surges) pods.push_back(pod->key.ToString());
    lines_.push_back(
        pods.empty()
            ? "No pod needs, and can have, a successor before its eviction "
              "(--surge-before-eviction)."
            : fmt::format(
                  "A drain evicts {} only once a successor is ready (--surge-before-eviction).",
                  ListOf(pods, names_)));
  }

  void Jobs() {
    const auto count = std::ssize(part_.finishing);
    lines_.push_back(
        count == 0
            ? "No node waits only for its jobs to finish (--wait-for-jobs)."
            : fmt::format(
                  "{} will take no new pod, and go once {} jobs have finished (--wait-for-jobs).",
                  ListOf(Strings(part_.finishing), names_), Agree(count, "its", "their")));
  }

  void Window(const WindowStatus& window) {
    const std::string until = window.until < kNever ? " until " + FormatTime(window.until) : "";
    lines_.push_back(
        window.open
            ? fmt::format("Drains may start{} (--disruption-window).", until)
            : fmt::format("No drain starts{}; empty nodes still go (--disruption-window).", until));
  }

  void Cap() {
    lines_.push_back(
        fmt::format("A workload loses at most {} an hour (--max-evictions-per-workload-per-hour).",
                    Count(policy_.disruption.max_evictions_per_hour, "pod")));
    std::map<ObjectRef, std::vector<std::string>> nodes;
    for (const auto& [node, blocker] : part_.capped) nodes[blocker.workload].push_back(node.str());
    for (const auto& [workload, names] : nodes) {
      lines_.push_back(fmt::format("{} must wait: {} would lose more.", ListOf(names, names_),
                                   Spoken(workload)));
    }
  }

  void Spare() {
    for (const auto& [group, spare] : policy_.disruption.spare) {
      const auto node_summary = std::ranges::find(part_.spare, group, &SpareStatus::group);
      if (node_summary == part_.spare.end()) {
        if (everything_)
          lines_.push_back(
              fmt::format("--spare-capacity names {}, and no such group is autoscaled.", group));
        continue;
      }
      lines_.push_back(fmt::format(
          "The group {} keeps {} free (--spare-capacity). With its pods that takes {}; it has {}.",
          group, SpokenSpare(spare), Count(node_summary->needed, "node"), node_summary->size));
    }
  }

  const Cluster& cluster_;
  const Plan& plan_;
  const Policy& policy_;
  const SelectedConsolidation part_;
  bool everything_;
  bool knows_owners_;
  std::size_t names_;
  std::vector<std::string> lines_;
};

void WriteStep(const ConsolidationStep& step, const Cluster& cluster, const Plan& plan,
               JsonWriter& json) {
  const auto [before, after] = MillicoresOf(step, plan);
  json.BeginObject().Field("remove", step.nodes);
  json.Array("buy", step.launches, [&](const Launch& launch) {
    json.BeginObject(Layout::kLine)
        .Field("group", launch.group)
        .Field("nodes", launch.nodes)
        .EndObject();
  });
  json.Field("coresBefore", static_cast<double>(before) / 1000)
      .Field("coresAfter", static_cast<double>(after) / 1000);
  if (IsRenewal(step.purpose)) json.Field("purpose", NameOf(step.purpose));
  if (IsPriced(step, plan)) {
    json.Field("monthlySaving", MonthlyOf(SavingOf(step, cluster, plan)));
  }
  json.Field("evictions", step.evictions);
  if (step.payoff) WritePayoff(*step.payoff, json);
  json.EndObject();
}

}  // namespace

std::vector<std::string> ConsolidationLines(const Explanation& explanation, std::size_t names) {
  if (!GoesFurther(explanation.policy)) return {};
  std::vector<std::string> lines = ConsolidationText(explanation, names).Lines();
  for (std::string& line : CostLines(explanation, names)) lines.push_back(std::move(line));
  return lines;
}

void WriteConsolidation(const Explanation& explanation, JsonWriter& json) {
  const Policy& policy = explanation.policy;
  if (!GoesFurther(policy)) return;
  const SelectedConsolidation part = SelectedPart(explanation);
  json.Key("consolidation").BeginObject().Field("mode", ModeName(policy.scale_down.consolidation));
  json.Array("steps", part.steps, [&](const ConsolidationStep& step) {
    WriteStep(step, explanation.cluster, explanation.plan, json);
  });
  if (policy.disruption.renews()) WriteHeldRenewals(part.held, explanation.plan, policy, json);
  json.Array("surges", part.surges, [&](const PodPtr& pod) {
    json.BeginObject(Layout::kLine).Field("pod", pod->key).Field("node", pod->node).EndObject();
  });
  WriteCostFields(explanation, json);
  json.Field("waitingForJobs", part.finishing);
  json.Array("capped", part.capped, [&](const auto& entry) {
    json.BeginObject(Layout::kLine)
        .Field("node", entry.first)
        .Field("workload", entry.second.workload);
    json.Field("until", EvidenceOf<Timer>(entry.second.evidence).until).EndObject();
  });
  if (part.window) {
    json.Key("window").BeginObject(Layout::kLine).Field("open", part.window->open);
    json.Field("until", part.window->until).EndObject();
  }
  json.Array("spareCapacity", part.spare, [&](const SpareStatus& spare) {
    json.BeginObject(Layout::kLine).Field("group", spare.group).Field("needed", spare.needed);
    json.Field("size", spare.size).EndObject();
  });
  json.EndObject();
}

}  // namespace ebb::report
