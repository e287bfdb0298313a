#include "observe/metrics/held_costs.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "explain/plan_summary.h"

namespace ebb::observe {
namespace {

// No object can have such a name. An empty label would be taken over by the scrape target's own.
constexpr const char* kNoName = "(none)";
constexpr const char* kOtherNames = "(other)";

std::string NameOrNone(const Symbol& name) { return name.empty() ? kNoName : name.str(); }

/// Never empty.
std::vector<HeldCosts::Charge> ChargesFor(const NodeVerdict& verdict, Reason last_reason) {
  constexpr Reason kMinimum = Reason::kNodeGroupMinSizeReached;
  std::vector<HeldCosts::Charge> charges;
  for (const Blocker& blocker : report::CausesOf(verdict)) {
    if (blocker.reason == kMinimum) last_reason = kMinimum;
    // A gate holds every node, so it is charged only for those that nothing else does.
    if (InfoOf(blocker.reason).scope == ReasonScope::kCluster) continue;
    charges.emplace_back(blocker.pod ? blocker.workload : ObjectRef(), blocker.reason);
  }
  // Lifting its other causes would save nothing.
  if (last_reason == kMinimum) return {HeldCosts::Charge(ObjectRef(), kMinimum)};
  if (charges.empty()) return {HeldCosts::Charge(ObjectRef(), verdict.reason)};
  std::ranges::sort(charges);
  charges.erase(std::ranges::unique(charges).begin(), charges.end());
  return charges;
}

/// Fills the two families of one subject.
template <typename Key, typename Labeller>
void ExportShares(const std::string& subject, const HashMap<Key, HeldCosts::Share>& shares,
                  std::size_t limit, const Labeller& labels_of, Registry& gauges) {
  MetricFamily& costs = gauges.Own(subject + "_held_hourly_cost",
                                   "What held nodes cost an hour, each split among its causes.");
  MetricFamily& nodes =
      gauges.Own(subject + "_held_node_shares", "Held nodes, each split among its causes.");
  const auto add = [&](const HeldCosts::Share& share, const MetricLabels& labels) {
    if (share.hourly) costs.Add(*share.hourly, labels);
    nodes.Add(share.nodes, labels);
  };
  std::vector<const std::pair<const Key, HeldCosts::Share>*> ranked;
  for (const auto& entry : shares) ranked.push_back(&entry);
  const auto cut = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(limit, ranked.size()));
  // Equals go by name, so that the same ones are named each time.
  std::nth_element(ranked.begin(), cut, ranked.end(), [](const auto* a, const auto* b) {
    return std::tie(b->second, a->first) < std::tie(a->second, b->first);
  });
  for (auto at = ranked.begin(); at != cut; ++at) add((*at)->second, labels_of((*at)->first));
  if (cut == ranked.end()) return;
  HeldCosts::Share rest;
  for (auto at = cut; at != ranked.end(); ++at) rest += (*at)->second;
  MetricLabels others = labels_of(Key());
  for (auto& label : others) label.value = kOtherNames;
  add(rest, others);
}

}  // namespace

HeldCosts::Share& HeldCosts::Share::operator+=(const Share& other) {
  if (other.hourly) hourly = hourly.value_or(0) + *other.hourly;
  nodes += other.nodes;
  return *this;
}

void HeldCosts::AddHeld(const NodeVerdict& verdict, const std::optional<Price>& price,
                        Reason last_reason) {
  held_.Add(price);
  const std::vector<Charge> charges = ChargesFor(verdict, last_reason);
  Share each{.nodes = 1.0 / static_cast<double>(charges.size())};
  if (price) each.hourly = price->hourly * each.nodes;
  for (const Charge& charge : charges) shares_[charge] += each;
}

void HeldCosts::Export(std::size_t max_series, Registry& gauges) const {
  gauges.Own("held_nodes", "Idle nodes that cannot be removed.").Add(held_.priced + held_.unpriced);
  gauges.Own("unpriced_nodes", "Nodes that are in no cost, since their price is unknown.")
      .Add(held_.unpriced, {{"held", "true"}})
      .Add(unheld_.unpriced, {{"held", "false"}});
  if (held_.priced + unheld_.priced > 0) {
    gauges.Own("cluster_hourly_cost", "What all nodes cost an hour.")
        .Add(held_.hourly + unheld_.hourly);
    gauges.Own("held_hourly_cost", "What held nodes cost an hour.").Add(held_.hourly);
  }

  HashMap<Reason, Share> causes;
  HashMap<Symbol, Share> namespaces;
  for (const auto& [charge, share] : shares_) {
    causes[charge.second] += share;
    namespaces[charge.first.key.ns] += share;
  }
  const auto cause_labels = [](Reason reason) -> MetricLabels {
    return {{"reason", std::string(NameOf(reason))}};
  };
  const auto namespace_labels = [](const Symbol& ns) -> MetricLabels {
    return {{"namespace", NameOrNone(ns)}};
  };
  const auto workload_labels = [](const Charge& charge) -> MetricLabels {
    return {{"namespace", NameOrNone(charge.first.key.ns)},
            {"kind", NameOrNone(charge.first.kind)},
            {"workload", NameOrNone(charge.first.key.name)},
            {"reason", std::string(NameOf(charge.second))}};
  };
  // There are only so many reasons.
  ExportShares("cause", causes, causes.size(), cause_labels, gauges);
  ExportShares("namespace", namespaces, max_series, namespace_labels, gauges);
  ExportShares("workload", shares_, max_series, workload_labels, gauges);
}

}  // namespace ebb::observe
