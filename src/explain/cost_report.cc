#include "explain/cost_report.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "explain/plan_summary.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/node_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

struct SteeringWords {
  /// In JSON.
  std::string_view name;
  /// A clause on one node; `{}` is its pod.
  std::string_view why;
};

SteeringWords WordsOnSteering(const NodeSteering& it) {
  using enum NodeSteering::Cause;
  switch (it.cause) {
    case kEmpty:
      return {"Empty", "it is empty, and can go"};
    case kPoorlyUsed:
      return {"PoorlyUsed", "it is poorly used, and should empty as its pods end"};
    case kUnneeded:
      return {"Unneeded", "it is to be removed"};
    case kWellUsed:
      return {"WellUsed", it.wanted.closed ? "it is well used, and opens when it suits a pod best"
                                           : "it is well used, or a protected pod keeps it anyway"};
    case kStays:
      return {"Stays", "it would stay even if it were empty"};
    case kUnwell:
      return {"Unwell", "it is not ready, or its group is unhealthy"};
    case kHalted:
      return {"Halted", "steering is off, or scale-down is halted"};
    case kPendingPod:
      return {"PendingPod", "the pending pod {} is to run on it"};
    case kDrain:
      return {"Drain", "the pods of a drain are to move to it"};
    case kLatelyNeeded:
      return {"LatelyNeeded", "a pod needed it a moment ago"};
    case kUnsure:
      return {"Unsure", "{} waits, and ebb cannot tell where it would run"};
    case kPreemption:
      return {"Preemption", it.pod ? "{} may preempt pods on it" : "a pod has lately preempted"};
    case kDaemonSet:
      return {"DaemonSet", "a DaemonSet that does not tolerate ebb.dev/closed needs it"};
    case kSpread:
      return {"Spread", "{} spreads only over nodes without taints"};
  }
  return {};
}

std::string WhySteered(const NodeSteering& it) {
  return fmt::format(fmt::runtime(WordsOnSteering(it).why), it.pod ? it.pod->key.ToString() : "");
}

/// The names of the nodes that were asked about.
HashSet<Symbol> NodesInQuestion(const Explanation& explanation) {
  HashSet<Symbol> names;
  for (const NodeVerdict* verdict : SelectedNodes(explanation.plan, explanation.selection)) {
    names.insert(verdict->node->name);
  }
  return names;
}

/// Those that come closest to paying are told one by one.
void AddUnpaidDrains(const Explanation& explanation, std::size_t names,
                     std::vector<std::string>& lines) {
  std::vector<std::pair<Symbol, const Payoff*>> unpaid;
  for (const NodeVerdict* verdict : SelectedNodes(explanation.plan, explanation.selection)) {
    for (const Blocker& blocker : verdict->blockers) {
      if (blocker.reason != Reason::kNotWorthDraining) continue;
      unpaid.emplace_back(verdict->node->name, &EvidenceOf<Payoff>(blocker.evidence));
    }
  }
  std::ranges::stable_sort(unpaid, std::greater(),
                           [](const auto& it) { return it.second->gain(); });
  for (std::size_t at = 0; at < std::min(names, unpaid.size()); ++at) {
    lines.push_back(fmt::format("{} {}.", unpaid[at].first, PayoffCause(*unpaid[at].second)));
  }
  if (unpaid.size() > names) {
    lines.push_back(
        fmt::format("Draining would pay even less for {}.",
                    Count(static_cast<std::int64_t>(unpaid.size() - names), "more node")));
  }
}

void AddSteering(const Explanation& explanation, const HashSet<Symbol>& asked, std::size_t names,
                 std::vector<std::string>& lines) {
  const Steer mode = SteerOf(explanation.policy);
  // By what is done to them, and why.
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> alike;
  for (const NodeSteering& it : explanation.plan.steering.nodes) {
    if (!asked.contains(it.node->name)) continue;
    std::string name = it.node->name.str();
    if (it.cause == NodeSteering::Cause::kPoorlyUsed) {
      name += fmt::format(" ({} full{})", Percent(it.fill),
                          it.wanted.closed ? "" : ", " + Count(it.wanted.grade, "soft taint"));
    }
    const char* state = it.wanted.closed       ? "Closed to new pods"
                        : mode == Steer::kHard ? "Open to new pods"
                        : it.wanted.grade > 0  ? "Avoided by new pods"
                                               : "Not avoided by new pods";
    alike[{state, WhySteered(it)}].push_back(std::move(name));
  }
  std::size_t told = 0;
  for (const auto& [words, nodes] : alike) {
    // A cause that names a pod can have a line for each node.
    if (told++ == std::max<std::size_t>(names, 8)) {
      lines.emplace_back("-o json tells how the other nodes are steered.");
      return;
    }
    lines.push_back(fmt::format("{}: {}{}, since {} (--steer).", words.first,
                                nodes.size() == 1 ? "" : "each of ", ListOf(nodes, names),
                                words.second));
  }
}

double FourPlaces(double amount) { return std::round(amount * 10'000) / 10'000; }

}  // namespace

std::string WhyItPays(const Payoff& payoff) {
  std::vector<std::string> costs = {"the restarts"};
  if (payoff.boot > 0) costs.emplace_back("the boot");
  if (payoff.lost_work > 0) costs.emplace_back("the work that Jobs lose");
  return fmt::format(
      "It pays: it saves {} in the {} that the pods are expected to run on, and {} "
      "cost {}.",
      PayoffAmount(payoff, payoff.saving()), Roughly(payoff.life), ListOf(costs),
      PayoffAmount(payoff, payoff.cost()));
}

std::vector<std::string> CostLines(const Explanation& explanation, std::size_t names) {
  const HashSet<Symbol> asked = NodesInQuestion(explanation);
  std::vector<std::string> lines;
  for (const auto& [node, blocker] : explanation.plan.consolidation.warm) {
    if (!asked.contains(node)) continue;
    lines.push_back(fmt::format("{} {}.", node, WarmthCause(EvidenceOf<Warmth>(blocker.evidence))));
  }
  AddUnpaidDrains(explanation, names, lines);
  if (SteerOf(explanation.policy) != Steer::kOff) AddSteering(explanation, asked, names, lines);
  return lines;
}

void WritePayoff(const Payoff& payoff, JsonWriter& json) {
  json.Key("payoff")
      .BeginObject(Layout::kLine)
      .Field("priced", payoff.priced)
      .Field("hourly", FourPlaces(payoff.hourly))
      .Field("lifeSeconds", payoff.life.count() / 1000)
      .Field("saving", FourPlaces(payoff.saving()))
      .Field("boot", FourPlaces(payoff.boot))
      .Field("restarts", FourPlaces(payoff.restarts))
      .Field("lostWork", FourPlaces(payoff.lost_work))
      .EndObject();
}

void WriteCostFields(const Explanation& explanation, JsonWriter& json) {
  const HashSet<Symbol> asked = NodesInQuestion(explanation);
  if (explanation.policy.scale_down.by_cost()) {
    json.Array("warm", explanation.plan.consolidation.warm, [&](const auto& entry) {
      if (!asked.contains(entry.first)) return;
      const auto& warmth = EvidenceOf<Warmth>(entry.second.evidence);
      json.BeginObject(Layout::kLine).Field("node", entry.first).Field("until", warmth.until);
      json.Field("message", fmt::format("{} {}", entry.first, WarmthCause(warmth))).EndObject();
    });
  }
  const Steer mode = SteerOf(explanation.policy);
  if (mode == Steer::kOff) return;
  json.Field("steer", mode == Steer::kHard ? "hard" : "soft");
  json.Array("steering", explanation.plan.steering.nodes, [&](const NodeSteering& it) {
    if (!asked.contains(it.node->name)) return;
    json.BeginObject(Layout::kLine)
        .Field("node", it.node->name)
        .Field("closed", it.wanted.closed)
        .Field("softTaints", it.wanted.grade)
        .Field("fill", FourPlaces(it.fill))
        .Field("cause", WordsOnSteering(it).name)
        .Field("message", WhySteered(it))
        .EndObject();
  });
}

}  // namespace ebb::report
