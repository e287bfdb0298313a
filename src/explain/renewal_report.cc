#include "explain/renewal_report.h"

#include <algorithm>
#include <cstdint>

#include <fmt/format.h>

#include "model/plan/purpose_names.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string AgeClause(const Symbol& node, const Plan& plan) {
  return fmt::format("{} is {} old (--max-node-age)", node,
                     Roughly(plan.now - plan.FindNode(node)->node->created));
}

std::string WhyNotRenewed(const HeldRenewal& held, const Plan& plan, const Policy& policy) {
  if (!held.blockers.empty()) return Statement(held.blockers.front(), {policy, plan.now});
  if (!held.refusal) return "its pods would not all have a place, even with a new node";
  return fmt::format("{} can give it no new node: {}", held.refusal->group,
                     Describe(*held.refusal, plan));
}

}  // namespace

std::string WhyRenewed(const ConsolidationStep& step, const Plan& plan) {
  const Symbol& node = step.nodes.front();
  if (step.purpose == Purpose::kExpired) return AgeClause(node, plan) + ".";
  return fmt::format("{} is preferred to {} (--return-to-preferred-group).",
                     step.launches.front().group, plan.FindNode(node)->group);
}

std::vector<std::string> HeldRenewalLines(std::span<const HeldRenewal> held, const Plan& plan,
                                          const Policy& policy, std::size_t most) {
  std::vector<std::string> lines;
  for (const HeldRenewal& it : held.first(std::min(most, held.size()))) {
    const std::string why = WhyNotRenewed(it, plan, policy);
    lines.push_back(
        it.purpose == Purpose::kExpired
            ? fmt::format("{}, and cannot be replaced: {}.", AgeClause(it.node, plan), why)
            : fmt::format("{} cannot make way for a preferred group: {}.", it.node, why));
  }
  if (held.size() > most) {
    lines.push_back(fmt::format("{} cannot be replaced either; -o json has all.",
                                Count(static_cast<std::int64_t>(held.size() - most), "more node")));
  }
  const auto any = [&](Purpose purpose) {
    return std::ranges::count(plan.held_renewals, purpose, &HeldRenewal::purpose) > 0 ||
           std::ranges::count(plan.consolidation.steps, purpose, &ConsolidationStep::purpose) > 0;
  };
  if (policy.disruption.max_node_age > Duration(0) && !any(Purpose::kExpired))
    lines.emplace_back("No node needs replacing for its age (--max-node-age).");
  if (!policy.disruption.return_to_preferred) return lines;
  if (std::ranges::count(policy.scale_up.expanders, Expander::kPriority) == 0) {
    lines.emplace_back("--return-to-preferred-group does nothing without --expander=priority.");
  } else if (!any(Purpose::kReturn) && !any(Purpose::kExpired)) {
    lines.emplace_back(
        "No node has to make way for a preferred group (--return-to-preferred-group).");
  }
  return lines;
}

void WriteHeldRenewals(std::span<const HeldRenewal> held, const Plan& plan, const Policy& policy,
                       JsonWriter& json) {
  json.Array("notReplaced", held, [&](const HeldRenewal& it) {
    const Reason reason =
        it.blockers.empty() ? Reason::kNoPlaceToMovePods : it.blockers.front().reason;
    json.BeginObject(Layout::kLine).Field("node", it.node).Field("purpose", NameOf(it.purpose));
    json.Field("reason", NameOf(reason)).Field("message", WhyNotRenewed(it, plan, policy));
    json.EndObject();
  });
}

}  // namespace ebb::report
