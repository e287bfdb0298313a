#include "fix/report/change_passages.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "explain/describer.h"
#include "fix/report/change_sentences.h"
#include "fix/report/fix_report.h"
#include "fix/report/karpenter_report.h"
#include "fix/report/karpenter_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

struct LikeChanges {
  std::string instruction;
  std::vector<const Change*> changes;
};

std::vector<LikeChanges> GroupAlike(const ProvedSet& set, std::size_t most) {
  std::vector<LikeChanges> groups;
  for (const bool exact : {true, false}) {
    groups.clear();
    std::map<std::tuple<std::string, Symbol, Risk, std::string>, std::size_t> index;
    for (const Change& change : set.changes) {
      const std::string words = exact ? Instruction(change) : std::string(Brief(change.tactic));
      const auto [entry, fresh] = index.try_emplace(
          {words, change.target.kind, change.risk, DescribeRisk(change)}, groups.size());
      if (fresh) groups.push_back({words, {}});
      groups[entry->second].changes.push_back(&change);
    }
    if (groups.size() <= most) break;
  }
  std::ranges::stable_sort(groups, std::greater(), [](auto& it) { return it.changes.size(); });
  return groups;
}

std::string NamedOrCounted(const std::vector<Symbol>& nodes, std::size_t limit) {
  return nodes.size() <= limit ? ListOf(Strings(nodes)) : Count(std::ssize(nodes), "node");
}

std::string EffectOf(const ProvedSet& set, const LikeChanges& group, std::size_t limit) {
  const Change& first = *group.changes.front();
  std::set<Symbol> nodes;
  std::int64_t restarts = 0;
  HashSet<ObjectRef> exposed;
  for (const Exposure& exposure : set.exposed) exposed.insert(exposure.workload);
  bool exposes = false;
  for (const Change* change : group.changes) {
    nodes.insert(change->nodes.begin(), change->nodes.end());
    restarts += change->restarts;
    exposes = exposes || exposed.contains(change->cause.workload);
  }
  std::string effect = DescribeRisk(first) + ". ";
  if (exposes) effect += "It puts protected pods at risk. ";
  if (restarts > 0) {
    effect += fmt::format("Restarts {}.", Count(restarts, "pod"));
  } else {
    effect += first.IsAutomatic() ? "Restarts nothing." : "You make this one by hand.";
  }
  // What every node needs goes without saying.
  if (!nodes.empty() &&
      std::ssize(nodes) < std::ranges::count(set.releases, false, &Release::anyway)) {
    const std::vector<Symbol> served(nodes.begin(), nodes.end());
    effect += fmt::format(" Needed for {} ({}).", NamedOrCounted(served, limit),
                          Worth(CostOf(set, served)));
  }
  return effect;
}

std::vector<std::string> CautionsOnChanges(const LikeChanges& group, std::size_t limit) {
  std::map<std::string, std::vector<std::string>> targets;
  for (const Change* change : group.changes) {
    std::vector<std::string> advice = LastingAdvice(*change);
    if (change->by_hand && !change->Recreates() && change->tactic != Tactic::kUncordon) {
      advice.emplace_back(
          "A patch would replace a whole list, and a snapshot may lack some of its fields: to get "
          "one, run ebb fix on the cluster or on a dump");
    }
    for (const std::string& text : advice) targets[text].push_back(change->target.key.ToString());
  }
  std::vector<std::string> cautions;
  for (const auto& [advice, names] : targets) {
    if (cautions.size() == limit) {
      cautions.emplace_back("Other tools manage more of them; -o json names each.");
      break;
    }
    const bool all = names.size() == group.changes.size();
    cautions.push_back((all ? "" : ListOf(names, limit) + ": ") + advice + ".");
  }
  return cautions;
}

ChangePassage PassageOf(const ProvedSet& set, const LikeChanges& group, const Wording& wording,
                        std::size_t limit) {
  const Change& first = *group.changes.front();
  std::vector<std::string> targets;
  std::vector<std::string> evictable;
  for (const Change* change : group.changes) {
    targets.push_back(change->target.key.ToString());
    for (const PodPtr& pod : change->also_evictable) evictable.push_back(pod->key.ToString());
  }
  const bool one = targets.size() == 1;
  ChangePassage passage{
      .headline =
          one ? Describe(first)
              : fmt::format("Each of {}: {}", Count(std::ssize(targets), first.target.kind.view()),
                            group.instruction),
      .targets = one ? "" : ListOf(targets, std::max<std::size_t>(limit, 12)),
      .cause =
          fmt::format("Why{}: {}.", one ? "" : ", for the first", DescribeCause(first, wording)),
      .risk = first.risk,
      .effect = EffectOf(set, group, limit),
      .evictable = evictable.empty()
                       ? "Makes no pod on another node evictable."
                       : fmt::format("Also makes evictable: {}.", ListOf(evictable, limit)),
      .cautions = CautionsOnChanges(group, limit),
      .changes = group.changes};
  // The report says once why the pods wait, and no such change lets a drain begin.
  if (first.IsForPendingPod()) passage.cause = passage.evictable = {};
  // These let no single pod go that could not before.
  if (first.target.kind == "NodePool" || first.target.kind == "NodeClaim" ||
      IsKarpenterSetting(first))
    passage.evictable = {};
  if (first.tactic == Tactic::kAddMachine && !one) {
    passage.headline = fmt::format("{}, {} times over", Describe(first), targets.size());
    passage.targets.clear();
  }
  return passage;
}

}  // namespace

std::vector<ChangePassage> PassagesOf(const ProvedSet& set, const Wording& wording,
                                      std::size_t most, std::size_t limit) {
  std::vector<ChangePassage> passages;
  for (const LikeChanges& group : GroupAlike(set, most))
    passages.push_back(PassageOf(set, group, wording, limit));
  return passages;
}

std::string Promise(const ProvedSet& set, std::size_t limit) {
  std::vector<Symbol> nodes;
  for (const Release& release : set.releases) {
    if (!release.anyway && !release.replacement) nodes.push_back(release.node->name);
  }
  const auto count = std::ssize(set.changes);
  std::string replacing = ReplacementWords(set, false, limit);
  if (!replacing.empty())
    replacing = fmt::format("{} Karpenter {}", Agree(count, "lets", "let"), replacing);
  if (nodes.empty() && !replacing.empty())
    return fmt::format("{} {}.", Count(count, "change"), replacing);
  if (nodes.empty()) {
    return fmt::format("{} {} no node without the others.", Count(count, "change"),
                       Agree(count, "releases", "release"));
  }
  return fmt::format("{} {} {} ({}){}.", Count(count, "change"),
                     Agree(count, "releases", "release"), NamedOrCounted(nodes, limit),
                     Worth(CostOf(set, nodes)), replacing.empty() ? "" : ", and " + replacing);
}

std::string SideEffects(const ProvedSet& set, std::size_t limit) {
  const Cost net = NetGainOf(set);
  const std::int64_t promised = GainOf(set).nodes;
  if (net.nodes < promised) {
    return fmt::format(
        "Other nodes that can go need the same room, or the same places above a minimum, so in all "
        "{}.",
        net.nodes > 0 ? fmt::format("the gain is {} ({})", Count(net.nodes, "node"), Worth(net))
                      : "no more nodes go than before");
  }
  if (const std::int64_t added = AddedMillicores(set); added > 0) {
    return fmt::format("The added node takes {} of that back.", Cores(added));
  }
  if (net.nodes == promised) return {};
  HashSet<Symbol> told;
  for (const Release& release : set.releases) told.insert(release.node->name);
  std::vector<Symbol> others;
  for (const Release& release : set.gained) {
    const Symbol& name = release.node->name;
    if (!release.replacement && !told.contains(name)) others.push_back(name);
  }
  return others.empty() ? ""
                        : fmt::format("Besides, {} can then go.", NamedOrCounted(others, limit));
}

std::string RiskLabel(Risk risk) { return Capitalized(std::string(NameOf(risk))) + " risk"; }

}  // namespace ebb::report
