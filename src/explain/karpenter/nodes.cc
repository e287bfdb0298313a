#include "explain/karpenter/nodes.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/instance_type.h"
#include "explain/karpenter/fates.h"
#include "explain/karpenter/observed.h"
#include "report/karpenter/remedies.h"
#include "report/karpenter/rule_sentences.h"
#include "report/karpenter/scheduler_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// In a summary, so many nodes of one cause are told with their own numbers.
constexpr std::size_t kNodesToldApart = 3;

std::optional<Bill> SavingOfNode(const NodeSummary& node_summary) {
  const KarpenterVerdict& verdict = *node_summary.verdict->karpenter;
  const bool unsimulated = node_summary.verdict->replaced && verdict.new_nodes.empty();
  return SavingOn(unsimulated ? std::nullopt : node_summary.price, verdict.new_nodes);
}

std::string Successors(const KarpenterVerdict& verdict) {
  std::vector<std::string> nodes;
  for (const PlannedNode& node : verdict.new_nodes) {
    const bool own_pool = verdict.pool && verdict.pool->name == node.pool;
    nodes.push_back(Spoken(node) + (own_pool ? "" : " of the NodePool " + node.pool.str()));
  }
  return nodes.empty() ? "a new node" : ListOf(nodes, 3);
}

/// Empty for a node that is merely underused.
std::string Motive(const KarpenterVerdict& verdict) {
  switch (verdict.method) {
    case KarpenterMethod::kEmpty:
      return "it counts as empty";
    case KarpenterMethod::kUnderutilized:
      break;
    case KarpenterMethod::kDrifted:
      return verdict.drift.empty() ? "it has drifted"
                                   : fmt::format("it has drifted ({})", verdict.drift);
    case KarpenterMethod::kExpired:
      return "it has expired";
    case KarpenterMethod::kUnhealthy:
      return "it has been unhealthy for too long";
  }
  return {};
}

std::string TypedName(const NodeSummary& node_summary, const ShortNames& names) {
  const Symbol& type = node_summary.verdict->node->labels.Get(catalog::kInstanceTypeLabel);
  const std::string& name = names.Of(node_summary.name());
  return type.empty() ? name : fmt::format("{} ({})", name, type);
}

const Blocker* FindNodeCause(const NodeVerdict& verdict, Reason reason) {
  const auto found = std::ranges::find(verdict.blockers, reason, &Blocker::reason);
  return found == verdict.blockers.end() ? nullptr : &*found;
}

}  // namespace

std::string RemovalMotive(const NodeVerdict& verdict) {
  const bool told =
      verdict.karpenter && verdict.karpenter->method > KarpenterMethod::kUnderutilized;
  return told ? fmt::format(" ({})", Lower(NameOf(verdict.karpenter->method))) : "";
}

std::string KarpenterAnswer(const NodeSummary& node_summary) {
  const NodeVerdict& verdict = *node_summary.verdict;
  if (!verdict.karpenter) return {};
  if (node_summary.fate == Fate::kChanging) {
    return verdict.state == NodeState::kStarting ? "is still starting"
                                                 : "is being removed" + RemovalMotive(verdict);
  }
  if (node_summary.fate == Fate::kUndecided) {
    return verdict.reason == Reason::kPriceUnknown
               ? "may go, but ebb cannot tell without prices"
               : "may go, but ebb cannot tell without Karpenter's objects";
  }
  if (verdict.replaced && verdict.drain_fails()) {
    return "stays: a disruption budget makes its drain fail";
  }
  if (verdict.replaced) {
    return fmt::format("will be replaced by {}{}", Successors(*verdict.karpenter),
                       SavingClause(SavingOfNode(node_summary)));
  }
  if (node_summary.fate == Fate::kReplaced) return "can go only in a merge with other nodes";
  const Time free_at = verdict.karpenter->free_at;
  if (verdict.reason == Reason::kNone || free_at >= kNever) return {};
  return fmt::format("stays until {}: {}", FormatTime(free_at), WordsOf(verdict.reason).brief);
}

std::vector<std::string> KarpenterFacts(const Explanation& explanation,
                                        const NodeVerdict& verdict) {
  std::vector<std::string> facts;
  if (!verdict.karpenter) return facts;
  const KarpenterVerdict& own = *verdict.karpenter;
  const Time now = explanation.plan.now;
  if (own.claim) {
    std::vector<std::string> clauses{"Its NodeClaim is " + own.claim->name.str()};
    if (!own.drift.empty()) clauses.push_back(fmt::format("it has drifted ({})", own.drift));
    if (own.claim->deleted) {
      clauses.push_back(fmt::format("its drain began {} ago",
                                    Roughly(std::max(now - *own.claim->deleted, Duration(0)))));
    } else if (own.expires < kNever) {
      clauses.push_back(fmt::format("it {} at {}, whatever holds it",
                                    own.expires > now ? "expires" : "expired",
                                    TimeAhead(own.expires, now)));
    }
    facts.push_back(Join(clauses, "; ") + ".");
  }
  if (const auto observed = ObservedOn(explanation, verdict)) {
    facts.push_back(Describe(*observed, now));
  }
  return facts;
}

NodeSet KarpenterDescriber::Own(Fate fate) const {
  NodeSet nodes = summary_.With(fate);
  std::erase_if(nodes, [&](std::size_t node) { return !summary_.nodes[node].verdict->karpenter; });
  return nodes;
}

std::string KarpenterDescriber::Replacing() const {
  const NodeSet nodes = Own(Fate::kReplaced);
  if (nodes.empty()) return {};
  std::optional<Bill> total = Bill();
  const auto add = [&](const std::optional<Bill>& saving) {
    if (total && saving) *total += *saving;
    if (!saving) total.reset();
  };
  bool merges = false;
  std::set<Symbol> counted;
  for (const std::size_t node : nodes) {
    const NodeSummary& node_summary = summary_.nodes[node];
    const Rescheduling* const merge = MergeOf(*node_summary.verdict);
    merges = merges || merge != nullptr;
    if (merge == nullptr) {
      add(SavingOfNode(node_summary));
    } else if (!merge->nodes.empty() && counted.insert(merge->nodes.front()).second) {
      add(SavingOn(merge->price, merge->new_nodes));
    }
  }
  // Each is judged alone, and may count on room that another takes.
  if (total && (nodes.size() > 1 || summary_.Of(Fate::kGoes).nodes > 0)) {
    ++(std::exchange(total->unpriced, 0) > 0 ? total->estimated : total->upper_bounds);
  }
  return fmt::format("will replace {}{}{}", merges ? "or merge " : "",
                     Count(std::ssize(nodes), "node"), SavingClause(total));
}

std::string KarpenterDescriber::Intention(const NodeSummary& node_summary) const {
  const NodeVerdict& verdict = *node_summary.verdict;
  if (const Rescheduling* const merge = MergeOf(verdict)) {
    return fmt::format("Merge {}: judged alone, {} would stay", MergeTerms(*merge),
                       merge->nodes.size() > 1 ? "one or more" : "it");
  }
  std::vector<std::string> clauses{Motive(*verdict.karpenter)};
  if (!verdict.moves.empty())
    clauses.push_back(Count(std::ssize(verdict.moves), "pod moves", "pods move"));
  std::erase(clauses, "");
  return fmt::format("{} {}{}{}{}{}", verdict.replaced ? "Replace" : "Delete",
                     TypedName(node_summary, summary_.short_names),
                     verdict.replaced ? " with " + Successors(*verdict.karpenter) : "",
                     SavingClause(SavingOfNode(node_summary)), clauses.empty() ? "" : ": ",
                     Join(clauses, ", and "));
}

std::vector<std::string> KarpenterDescriber::Intentions() const {
  NodeSet nodes = Own(Fate::kGoes);
  std::ranges::copy(Own(Fate::kReplaced), std::back_inserter(nodes));
  std::ranges::stable_sort(nodes, std::greater(), [&](std::size_t node) {
    const NodeSummary& it = summary_.nodes[node];
    return it.verdict->karpenter->saving.value_or(it.fate == Fate::kGoes ? it.cost.weight : 0);
  });
  const std::size_t most = std::max(limit_, limit_ * 2);
  std::vector<std::string> lines;
  std::set<Symbol> merged;
  std::int64_t left_out = 0;
  for (const std::size_t node : nodes) {
    const Rescheduling* const merge = MergeOf(*summary_.nodes[node].verdict);
    if (merge != nullptr && !merge->nodes.empty() && !merged.insert(merge->nodes.front()).second) {
      continue;
    }
    if (lines.size() < most) {
      lines.push_back(Intention(summary_.nodes[node]));
    } else {
      ++left_out;
    }
  }
  if (left_out > 0) lines.push_back(fmt::format("and {} more, which save less", Number(left_out)));
  return lines;
}

void KarpenterDescriber::TellNodesApart(const Cause& cause, Passage& passage) const {
  NodeSet nodes = cause.nodes;
  std::ranges::stable_sort(nodes, std::greater(),
                           [&](std::size_t node) { return summary_.nodes[node].cost.weight; });
  std::vector<std::pair<std::string, NodeSet>> sentences;
  std::map<std::string, std::size_t> places;
  for (const std::size_t node : nodes) {
    const Blocker* const own = FindNodeCause(*summary_.nodes[node].verdict, cause.example.reason);
    if (own == nullptr) continue;
    const auto [place, added] = places.try_emplace(Describe(*own, wording_), sentences.size());
    if (added) sentences.emplace_back(place->first, NodeSet());
    sentences[place->second].second.push_back(node);
  }
  if (sentences.size() < 2) return;
  passage.lead.clear();
  passage.members.clear();
  std::int64_t untold = std::ssize(nodes);
  for (const auto& [sentence, alike] : sentences) {
    if (limit_ != SIZE_MAX && passage.evidence.size() == kNodesToldApart) break;
    passage.evidence.push_back(fmt::format("{}{} {}.", alike.size() > 1 ? "Each of " : "",
                                           summary_.Names(alike, 3), sentence));
    untold -= std::ssize(alike);
  }
  if (untold > 0) passage.evidence.push_back("and " + Count(untold, "more node"));
}

void KarpenterDescriber::Amend(const Cause& cause, Passage& passage) const {
  const Blocker& example = cause.example;
  const NodeSummary& first = summary_.nodes[cause.nodes.front()];
  if (!first.verdict->karpenter) return;
  if (!example.pod) {
    TellNodesApart(cause, passage);
  } else if (example.pod->node != first.name()) {
    passage.lead = fmt::format(
        "{} {}.",
        cause.holders.size() > 1 ? "A pod of each" : "Its pod " + example.pod->key.name.str(),
        Describe(example, wording_));
  } else if (example.reason == Reason::kNoPlaceToMovePods) {
    const std::vector<std::string> pools = PoolClauses(ReschedulingOf(example.evidence).pools);
    if (!pools.empty())
      passage.sequel = fmt::format("Nor would a new node do: {}. ", Join(pools, "; "));
  }
  std::string remedy = KarpenterRemedy(example, wording_);
  if (const std::size_t at = remedy.find(" NODE ");
      at != std::string::npos && cause.nodes.size() == 1) {
    remedy.replace(at + 1, 4, ShellWord(first.name().view()));
  }
  const auto follows = [&](std::size_t node) {
    return CauseBehind(*summary_.nodes[node].verdict) != nullptr;
  };
  if ((example.reason == Reason::kNeedsSeveralNodes || example.reason == Reason::kNoCheaperNode) &&
      std::ranges::all_of(cause.nodes, follows)) {
    remedy = fmt::format("That comes of another cause: {}.",
                         WordsOf(CauseBehind(*first.verdict)->reason).brief);
  }
  passage.sequel += remedy;
  // A node that is named has the event among its facts.
  if (summary_.nodes.size() == 1 && !explanation_.selection.nodes.empty()) return;
  for (const std::size_t node : cause.nodes) {
    const auto observed = ObservedOn(explanation_, *summary_.nodes[node].verdict);
    if (!observed || observed->reason != example.reason) continue;
    passage.quote = fmt::format("Karpenter said{} {}",
                                cause.nodes.size() > 1 ? " of " + summary_.Names({node}, 1) : "",
                                Quoted(*observed, wording_.now));
    return;
  }
}

std::string KarpenterDescriber::WellUsed() const {
  const NodeSet nodes = Own(Fate::kBusy);
  if (nodes.empty()) return {};
  std::set<double> uses;
  std::map<Reason, std::set<std::size_t>> causes;
  for (const std::size_t node : nodes) {
    const NodeVerdict& verdict = *summary_.nodes[node].verdict;
    uses.insert(verdict.utilization.value);
    for (const Blocker& blocker : verdict.blockers) causes[blocker.reason].insert(node);
  }
  std::vector<std::string> parts;
  parts.reserve(causes.size());
  for (const auto& [reason, held] : causes) {
    parts.push_back(std::string(WordsOf(reason).brief) +
                    (nodes.size() > 1 ? ": " + Number(std::ssize(held)) : ""));
  }
  const std::string low = Percent(*uses.begin());
  const std::string high = Percent(*uses.rbegin());
  return fmt::format(
      "Busy: {}. Pods request {} of {}, and Karpenter finds no cheaper way to run them ({}).",
      nodes.size() <= 3 ? summary_.Names(nodes, 3) : Count(std::ssize(nodes), "node"),
      low == high ? low : fmt::format("{} to {}", low, high),
      Agree(std::ssize(nodes), "it", "each"), Join(parts, ", "));
}

std::vector<std::string> KarpenterDescriber::Others() const {
  std::vector<std::string> lines{WellUsed()};
  std::map<std::string, NodeSet> undecided;
  for (const std::size_t node : Own(Fate::kUndecided)) {
    const NodeVerdict& verdict = *summary_.nodes[node].verdict;
    const Blocker* const why = FindNodeCause(verdict, verdict.reason);
    if (why == nullptr) continue;
    undecided[fmt::format("{}. {}", Describe(*why, wording_), KarpenterRemedy(*why, wording_))]
        .push_back(node);
  }
  for (const auto& [why, nodes] : undecided) {
    if (lines.size() > limit_) break;
    lines.push_back(fmt::format("Cannot tell: {}. {} {}", summary_.Names(nodes, 3),
                                Agree(std::ssize(nodes), "It", "Each"), why));
  }
  std::erase(lines, "");
  return lines;
}

NodeSet KarpenterDescriber::Differing() const {
  NodeSet nodes;
  for (std::size_t node = 0; node < summary_.nodes.size(); ++node) {
    const auto observed = ObservedOn(explanation_, *summary_.nodes[node].verdict);
    if (observed && (observed->standing == Observed::Standing::kDiffers ||
                     summary_.nodes[node].fate == Fate::kUndecided)) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

std::vector<std::string> KarpenterDescriber::Differences() const {
  const NodeSet nodes = Differing();
  std::vector<std::string> lines;
  for (const std::size_t node : nodes) {
    if (lines.size() == limit_) {
      lines.push_back("and " + Count(std::ssize(nodes) - std::ssize(lines), "more node"));
      break;
    }
    const NodeSummary& node_summary = summary_.nodes[node];
    if (const auto observed = ObservedOn(explanation_, *node_summary.verdict)) {
      lines.push_back(fmt::format("{} {}. Karpenter said {}", summary_.Names({node}, 1),
                                  NodeAnswer(node_summary), Quoted(*observed, wording_.now)));
    }
  }
  return lines;
}

std::string KarpenterDescriber::Doubt() const {
  NodeSet nodes = Differing();
  std::erase_if(nodes, [&](std::size_t node) { return !Leaves(summary_.nodes[node].fate); });
  if (nodes.empty()) return {};
  return fmt::format("By Karpenter's last event, {} {}; its events lag by up to 15m.",
                     summary_.Names(nodes, 3), Agree(std::ssize(nodes), "stays", "stay"));
}

}  // namespace ebb::report
