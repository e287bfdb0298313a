#include "report/karpenter/scheduler_sentences.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/sentences.h"
#include "report/text/money.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kNamesInMerge = 4;

std::string MonthOf(const Price& price) {
  Bill bill;
  bill.Add(price);
  return Money(bill) + " a month";
}

/// ` ($70 a month)`, or nothing.
std::string PriceAside(const std::optional<Price>& price) {
  return price ? fmt::format(" ({})", MonthOf(*price)) : "";
}

std::string FirstNewNode(const Rescheduling& found) {
  return found.new_nodes.empty() ? "a new node" : Spoken(found.new_nodes.front());
}

std::string TopologyName(const Symbol& key) {
  if (key == known::kHostname) return "node";
  return key == known::kZone ? "zone" : key.str();
}

std::string LimitAmount(const NodePoolRefusal& refusal, std::int64_t amount) {
  return refusal.subject == "nodes" ? Count(amount, "node") : Amount(refusal.subject, amount);
}

std::string Misfit(const NodePoolRefusal& pool) {
  const Refusal& refusal = pool.refusal;
  if (refusal.filter == Filter::kResource) {
    const std::string request = Amount(refusal.subject, refusal.amount);
    if (pool.allocatable.Get(refusal.subject) == 0) return "has no instance type with " + request;
    const std::int64_t overhead = pool.overhead.Get(refusal.subject);
    return fmt::format(
        "has no instance type with room for {}: the largest, {}, has {}{}", request, pool.subject,
        BareAmount(refusal.subject, std::max<std::int64_t>(0, pool.room.Get(refusal.subject))),
        overhead > 0
            ? fmt::format(" beside {} for DaemonSets", BareAmount(refusal.subject, overhead))
            : "");
  }
  if (refusal.filter == Filter::kTaint && refusal.taint) {
    return fmt::format("has the taint {}, which the pod does not tolerate",
                       refusal.taint->ToString());
  }
  const bool by_label =
      refusal.filter == Filter::kNodeSelector || refusal.filter == Filter::kNodeAffinity;
  if (!by_label || !refusal.requirement) {
    return "offers no node that suits, as the pod " + Describe(refusal);
  }
  return fmt::format(
      "offers no node with {}{}", refusal.requirement->ToString(),
      pool.values.empty() ? "" : fmt::format(" (it offers {})", ListOf(Strings(pool.values), 4)));
}

std::string FirstPoolClause(const Rescheduling& found) {
  return found.pools.empty() ? "its NodePool is at its limits" : PoolClauses(found.pools).front();
}

}  // namespace

const Rescheduling& ReschedulingOf(const Evidence& evidence) {
  static const Rescheduling kNone;
  const ReschedulingPtr& own = EvidenceOf<ReschedulingPtr>(evidence);
  const ReschedulingPtr& found = own ? own : EvidenceOf<NoPlace>(evidence).rescheduling;
  return found ? *found : kNone;
}

std::string Spoken(const PlannedNode& node) {
  if (node.types.empty()) return "a new node";
  const PricedType& cheapest = node.types.front();
  const std::string_view bought = node.capacity_type.empty() ? "new" : node.capacity_type.view();
  return fmt::format("{} {} {}{}", bought.starts_with('o') ? "an" : "a", bought, cheapest.type,
                     PriceAside(cheapest.price));
}

std::optional<Bill> SavingOn(const std::optional<Price>& old_price,
                             const std::vector<PlannedNode>& new_nodes) {
  if (!old_price) return std::nullopt;
  Bill saving;
  saving.Add(old_price);
  for (const PlannedNode& node : new_nodes) {
    std::optional<Price> price = node.types.empty() ? std::nullopt : node.types.front().price;
    if (!price) return std::nullopt;
    // The new node costs less than that by an unknown sum, which adds to the saving.
    if (std::exchange(price->upper_bound, false)) {
      if (old_price->upper_bound) return std::nullopt;
      saving.Add(std::nullopt);
    }
    saving.Add(price, -1);
  }
  return saving;
}

std::string SavingClause(const std::optional<Bill>& saving) {
  if (!saving || saving->hourly == 0) return {};
  if (saving->hourly > 0) return fmt::format(", saving {} a month", Money(*saving));
  if (saving->unpriced + saving->upper_bounds > 0) return {};
  return fmt::format(", for {} a month more", MoneyOn(*saving, -saving->hourly * kHoursPerMonth));
}

std::string Describe(const NodePoolRefusal& refusal) {
  using enum NodePoolRefusal::Cause;
  switch (refusal.cause) {
    case kNotReady:
      return "is not ready";
    case kStatic:
      return "is static, and launches nothing for a pod";
    case kNoTypes:
      return "has requirements that no instance type meets";
    case kTypesUnknown:
      return "has instance types that ebb's catalog does not describe";
    case kIgnoresClaims:
      return "takes no pod that has a device claim, as Karpenter runs with IGNORE_DRA_REQUESTS";
    case kLimit:
      return fmt::format("has a limit of {}, and {} {} in use", LimitAmount(refusal, refusal.limit),
                         refusal.subject == "nodes" ? Number(refusal.used)
                                                    : BareAmount(refusal.subject, refusal.used),
                         refusal.subject == "nodes" ? Agree(refusal.used, "is", "are") : "is");
    case kMinValues:
      return fmt::format("asks for {} of {} by minValues, and the types that would do have {}",
                         Count(refusal.limit, "value"), refusal.subject, Number(refusal.used));
    case kDoesNotFit:
      return Misfit(refusal);
  }
  return {};
}

std::vector<std::string> PoolClauses(const std::vector<NodePoolRefusal>& refusals) {
  std::vector<std::pair<std::string, std::vector<std::string>>> answers;
  for (const NodePoolRefusal& refusal : refusals) {
    std::string answer = Describe(refusal);
    auto found = std::ranges::find(answers, answer, [](const auto& entry) { return entry.first; });
    if (found == answers.end()) {
      found = answers.emplace(found, std::move(answer), std::vector<std::string>());
    }
    found->second.push_back(refusal.pool.str());
  }
  std::vector<std::string> clauses;
  clauses.reserve(answers.size());
  for (const auto& [answer, pools] : answers) {
    clauses.push_back(fmt::format("{} {} {}",
                                  pools.size() == 1 ? "the NodePool" : "each of the NodePools",
                                  ListOf(pools, 3), answer));
  }
  return clauses;
}

std::string Spoken(const SoftRule& rule) {
  using enum SoftRule::Kind;
  switch (rule.kind) {
    case kNodeAffinity:
      return fmt::format("a preferred node affinity{}{}", rule.key.empty() ? "" : " on ", rule.key);
    case kPodAffinity:
      return "a preferred pod affinity by " + TopologyName(rule.key);
    case kPodAntiAffinity:
      return "a preferred anti-affinity by " + TopologyName(rule.key);
    case kSpread:
      return "a ScheduleAnyway spread by " + TopologyName(rule.key);
    case kFirstNodeTerm:
      return "several terms of node affinity";
    case kTaint:
      return "no toleration of the taint " + rule.taint.value_or(Taint()).ToString();
  }
  return {};
}

std::string SeveralNodesCause(const Blocker& blocker, const Wording&) {
  std::vector<std::string> uses;
  for (const PlannedNode& node : ReschedulingOf(blocker.evidence).new_nodes) {
    if (node.pods.empty()) continue;
    uses.push_back("one for " + SomeOf({node.pods.front()->key.ToString()}, node.pods.size()));
  }
  if (uses.size() < 2)
    return "would take several new nodes to replace, and Karpenter launches at most one";
  const std::string count = Count(std::ssize(uses), "new node");
  if (uses.size() > 2) uses = {uses[0], uses[1], "and so on"};
  return fmt::format("would take {} to replace ({}), and Karpenter launches at most one", count,
                     Join(uses, "; "));
}

std::string SpotToSpotCause(const Blocker&, const Wording& wording) {
  const KarpenterVariant variant = wording.policy.karpenter.variant;
  return "is a spot node whose pods need a new spot node, and " +
         (variant == KarpenterVariant::kAksAutoProvisioning
              ? fmt::format("{} does not swap one for another", NameOf(variant))
              : "the feature gate SpotToSpotConsolidation is off");
}

std::string MinValuesCause(const Blocker& blocker, const Wording&) {
  const Rescheduling& found = ReschedulingOf(blocker.evidence);
  if (found.pools.empty()) return "has too few cheaper types for its NodePool's minValues";
  const NodePoolRefusal& pool = found.pools.front();
  return fmt::format(
      "has no replacement: the NodePool {} asks for {} of {} by minValues, and the cheaper types "
      "that fit have {}",
      pool.pool, Count(pool.limit, "value"), pool.subject, Number(pool.used));
}

std::string NoCheaperCause(const Blocker& blocker, const Wording&) {
  const Rescheduling& found = ReschedulingOf(blocker.evidence);
  if (found.price && found.price->hourly == 0) {
    return "is reserved, which Karpenter counts as free, so no replacement is cheaper";
  }
  const std::string own = found.price ? fmt::format("costs {}, and ", MonthOf(*found.price)) : "";
  if (found.new_nodes.empty()) return own + "has no cheaper replacement";
  const PlannedNode& node = found.new_nodes.front();
  return fmt::format(
      "{}has no cheaper replacement: {} a new node with {} and {}, and the cheapest of the "
      "NodePool {} is {}",
      own, Count(std::ssize(node.pods), "pod needs", "pods need"),
      Amount(known::kCpu, node.requests.cpu), Amount(known::kMemory, node.requests.memory),
      node.pool, Spoken(node));
}

std::string FewSpotTypesCause(const Blocker& blocker, const Wording&) {
  return fmt::format(
      "is a spot node for whose pods {} cheaper, and Karpenter wants 15 to choose from",
      Count(ReschedulingOf(blocker.evidence).cheaper_types, "spot type is", "spot types are"));
}

std::string SmallSavingCause(const Blocker& blocker, const Wording&) {
  return fmt::format(
      "would save too little for the pods that it moves: it scores {:.2f}, and "
      "consolidationPolicy: Balanced asks for 0.50",
      ReschedulingOf(blocker.evidence).score);
}

std::string UnknownPriceCause(const Blocker& blocker, const Wording&) {
  const Rescheduling& found = ReschedulingOf(blocker.evidence);
  std::string lack = fmt::format("its catalog says too little of {}", found.subject);
  if (found.subject.empty()) lack = "it has no prices for these machines";
  if (found.price && found.price->upper_bound) lack = "it has no spot or reserved prices";
  return "goes only if that saves money, which ebb cannot tell: " + lack;
}

std::string PreferenceCause(const Blocker& blocker, const Wording&) {
  const SoftRule& rule = ReschedulingOf(blocker.evidence).rule;
  const std::string_view how = rule.kind == SoftRule::Kind::kFirstNodeTerm
                                   ? "and Karpenter tries only the first"
                                   : "which Karpenter treats as a hard rule";
  return fmt::format("has {}, {} for as long as a new node would meet it", Spoken(rule), how);
}

std::string UnsettledCause(const Blocker& blocker, const Wording&) {
  const std::vector<Symbol>& nodes = ReschedulingOf(blocker.evidence).nodes;
  return fmt::format(
      "has pods that would fit on {}, but Karpenter moves none to a node that is still within its "
      "consolidateAfter",
      nodes.empty() ? "other nodes" : ListOf(Strings(nodes), 3));
}

std::string PoolLimitCause(const Blocker& blocker, const Wording&) {
  return "needs a new node, but " + FirstPoolClause(ReschedulingOf(blocker.evidence));
}

std::string OtherDrainCause(const Blocker& blocker, const Wording&) {
  return fmt::format(
      "has yet to leave the draining {}, and {}; Karpenter counts that against every node that it "
      "would drain next",
      blocker.pod->node,
      ReschedulingOf(blocker.evidence).new_nodes.empty() ? "has no place to go"
                                                         : "needs a new node");
}

std::string PinnedZoneCause(const Blocker& blocker, const Wording&) {
  return fmt::format(
      "is kept by Karpenter to the zone of its ephemeral volume {}, although its successor would "
      "get a new one",
      ReschedulingOf(blocker.evidence).subject);
}

std::string HeavierPoolCause(const Blocker& blocker, const Wording&) {
  const Rescheduling& found = ReschedulingOf(blocker.evidence);
  return fmt::format(
      "would fit on one new node of the NodePool {}, but Karpenter tries {} first, whose types "
      "are too small",
      found.subject, found.pools.empty() ? Symbol("a heavier one") : found.pools.front().pool);
}

std::string MergeTerms(const Rescheduling& merge) {
  return fmt::format("{} into {}{}", ListOf(Strings(merge.nodes), kNamesInMerge),
                     merge.new_nodes.empty() ? "the other nodes" : FirstNewNode(merge),
                     SavingClause(SavingOn(merge.price, merge.new_nodes)));
}

std::string MergeHazard(const Hazard& hazard, const Wording&) {
  return "stays when judged alone, but goes when Karpenter merges " +
         MergeTerms(ReschedulingOf(hazard.evidence));
}

std::string UnsearchedMergeHazard(const Hazard& hazard, const Wording&) {
  const Rescheduling& merge = ReschedulingOf(hazard.evidence);
  return fmt::format(
      "could go only in a merge of {}; {}", MergeTerms(merge),
      merge.short_budget.empty()
          ? "Karpenter does not try these together, so delete their NodeClaims together"
          : fmt::format("the budget of the NodePool {} lets too few go at once, so raise it to {}, "
                        "and if Karpenter still does not try these together, delete their "
                        "NodeClaims together",
                        merge.short_budget, merge.nodes.size()));
}

std::string RefusedLaunchHazard(const Hazard& hazard, const Wording&) {
  return fmt::format(
      "is chosen for a replacement that is never launched, as {}; Karpenter tries it again and "
      "again, and the nodes behind it get no turn until that limit is raised",
      FirstPoolClause(ReschedulingOf(hazard.evidence)));
}

}  // namespace ebb::report
