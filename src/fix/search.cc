#include "fix/search.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "fix/minimize.h"
#include "fix/unsafe_changes.h"

namespace ebb::fix {
namespace {

/// One cause can hide behind another: a budget lets a pod go, and then it has no place.
constexpr std::size_t kMostRounds = 8;

/// What it takes to release one node, given the changes so far.
struct NodeFix {
  Symbol node;
  std::vector<Change> changes;
};

/// Lower is better: whether a change is set back, the worst risk, the number of new changes.
using Price = std::tuple<bool, Risk, std::size_t>;

Price PriceOf(const NodeFix& node_fix) {
  Risk worst = Risk::kLow;
  std::set<ChangeKey> keys;
  for (const Change& change : node_fix.changes) {
    worst = std::max(worst, change.risk);
    keys.insert(KeyOf(change));
  }
  return {std::ranges::any_of(node_fix.changes, &Change::set_back), worst, keys.size()};
}

auto WeightOf(const Trial& trial) {
  std::size_t risk = 0;
  std::size_t set_back = 0;
  for (const auto& [key, chosen] : trial.changes) {
    risk += static_cast<std::size_t>(chosen.change.risk);
    set_back += chosen.change.set_back ? 1 : 0;
  }
  return std::tuple(set_back, trial.changes.size() + trial.world.stalls.size(), risk);
}

class Searcher {
 public:
  Searcher(Prover& prover, const Strategy& strategy) : prover_(prover), picker_(prover, strategy) {}

  /// Proposes for every node at once, which takes a few trials however many nodes there are.
  Found AllAtOnce() {
    TrialPtr trial = Extend(prover_.unchanged(), prover_.targets());
    return Finish(WithoutStandIns(std::move(trial)));
  }

  /// Takes the cheapest node next, and keeps its changes only if they gain something.
  Found OneByOne() {
    TrialPtr trial = prover_.unchanged();
    const std::size_t deadline = prover_.trials() + prover_.max_trials();
    while (prover_.trials() < deadline) {
      const std::vector<NodeFix> node_fixes = Gather(*trial, prover_.targets());
      if (node_fixes.empty()) break;
      const Symbol& node = node_fixes.front().node;
      std::vector<Symbol> wanted(trial->released.begin(), trial->released.end());
      wanted.push_back(node);
      const std::map<Symbol, Held> known = held_;
      TrialPtr longer = Extend(trial, wanted);
      const Held verdict = held_.contains(node) ? held_.at(node) : Held{node, Held::Why::kNoGain};
      held_ = known;
      if (longer->score > trial->score) {
        trial = std::move(longer);
      } else {
        held_.emplace(node, verdict);
      }
    }
    return Finish(std::move(trial));
  }

 private:
  /// The bundles for those of `nodes` that stay, the cheapest first. The rest are noted as held.
  std::vector<NodeFix> Gather(const Trial& trial, const std::vector<Symbol>& nodes) {
    std::vector<std::pair<Price, NodeFix>> priced;
    for (const Symbol& node : nodes) {
      if (trial.released.contains(node) || held_.contains(node)) continue;
      if (auto changes = picker_.Propose(trial, node)) {
        NodeFix node_fix{node, std::move(*changes)};
        priced.emplace_back(PriceOf(node_fix), std::move(node_fix));
      } else {
        held_.emplace(node, changes.error());
      }
    }
    std::ranges::stable_sort(priced, {}, [](const auto& entry) { return entry.first; });
    std::vector<NodeFix> node_fixes;
    node_fixes.reserve(priced.size());
    for (auto& [price, node_fix] : priced) node_fixes.push_back(std::move(node_fix));
    return node_fixes;
  }

  /// How many more nodes each group may lose.
  static std::map<Symbol, std::int32_t> SlackOf(const Trial& trial) {
    std::map<Symbol, std::int32_t> slack;
    for (const NodeGroup& group : trial.world.cluster.groups()) {
      slack[group.name] = group.Target() - group.Minimum();
    }
    for (const Removal& removal : trial.removals) --slack[removal.group];
    return slack;
  }

  void AddBundles(const Trial& trial, const std::vector<Symbol>& wanted, ChangeSet& changes) {
    auto slack = SlackOf(trial);
    for (NodeFix& node_fix : Gather(trial, wanted)) {
      const NodeVerdict& verdict = *trial.verdicts.at(node_fix.node);
      const bool named = std::ranges::count(prover_.request().nodes, node_fix.node) > 0;
      const bool counts = !named && !verdict.karpenter && !trial.Removes(node_fix.node);
      if (counts && --slack[verdict.group] < 0) continue;
      for (Change& change : node_fix.changes)
        Put(changes, std::move(change), node_fix.node, ++serial_);
    }
  }

  static void Revert(const ChangeKey& key, const ChangeSet& accepted, ChangeSet& changes) {
    if (const auto old = accepted.find(key); old != accepted.end()) {
      changes[key] = old->second;
    } else {
      changes.erase(key);
    }
  }

  void RevertUnsafeChanges(const Trial& trial, const ChangeSet& accepted, ChangeSet& changes) {
    for (const UnsafeChange& unsafe : FindUnsafeChanges(prover_, trial, accepted)) {
      const Change& change = unsafe.chosen->change;
      // Any other way of letting the same pods go would free the same node.
      const bool frees = unsafe.exposure && unsafe.exposure->how == Exposure::How::kNodeFreed &&
                         change.cause.pod && !change.target.key.ns.empty();
      picker_.Ban(unsafe, frees);
      Revert(KeyOf(change), accepted, changes);
    }
  }

  /// Reverts the changes for whose nodes `abandoned` is all true.
  template <typename Predicate>
  void RevertUnused(const Trial& trial, const ChangeSet& accepted, ChangeSet& changes,
                    const Predicate& abandoned) const {
    const std::set<ChangeKey> needed = PlainlyNeeded(prover_, trial);
    std::vector<ChangeKey> unused;
    for (const auto& [key, chosen] : changes) {
      if (!needed.contains(key) && std::ranges::all_of(chosen.nodes, abandoned))
        unused.push_back(key);
    }
    for (const ChangeKey& key : unused) Revert(key, accepted, changes);
  }

  /// A safe trial with the changes of `start`, and those that release some of `wanted`.
  TrialPtr Extend(const TrialPtr& start, const std::vector<Symbol>& wanted) {
    const ChangeSet& accepted = start->changes;
    const std::size_t rounds = std::min(kMostRounds, prover_.max_trials() / 3);
    TrialPtr trial = start;
    for (std::size_t round = 0; round < rounds + kMostRounds; ++round) {
      ChangeSet changes = trial->changes;
      if (!trial->safe) {
        RevertUnsafeChanges(*trial, accepted, changes);
      } else {
        const bool open = round < rounds;
        if (open) AddBundles(*trial, wanted, changes);
        const bool last = !open || SameChanges(changes, trial->changes);
        RevertUnused(*trial, accepted, changes, [&](const Symbol& node) {
          return !trial->released.contains(node) && (last || held_.contains(node));
        });
      }
      if (SameChanges(changes, trial->changes)) break;
      if (SameChanges(changes, accepted)) {
        trial = start;
      } else {
        trial = prover_.Try(std::move(changes));
      }
    }
    return trial->safe ? trial : start;
  }

  /// Where room runs out, some released nodes only take the turn of nodes that go anyway.
  TrialPtr WithoutStandIns(TrialPtr trial) {
    const std::size_t base = prover_.unchanged()->score;
    if (!prover_.counts_every_node() || trial->score <= base) return trial;
    const std::size_t gain = trial->score - base;
    if (trial->released.size() <= gain) return trial;
    std::map<Symbol, double> cost;
    for (const auto& [key, chosen] : trial->changes) {
      for (const Symbol& node : chosen.nodes) {
        cost[node] += 1.0 / static_cast<double>(chosen.nodes.size());
      }
    }
    std::vector<Symbol> kept(trial->released.begin(), trial->released.end());
    std::ranges::stable_sort(kept, {}, [&](const Symbol& node) { return cost[node]; });
    const std::set<Symbol> cheapest(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(gain));
    ChangeSet changes = trial->changes;
    std::erase_if(changes, [&](const auto& entry) {
      return std::ranges::none_of(entry.second.nodes,
                                  [&](const Symbol& node) { return cheapest.contains(node); });
    });
    if (changes.size() == trial->changes.size()) return trial;
    TrialPtr smaller = prover_.Try(std::move(changes));
    return smaller->safe && smaller->score >= trial->score ? smaller : trial;
  }

  Found Finish(TrialPtr trial) {
    const TrialPtr& unchanged = prover_.unchanged();
    for (const Symbol& node : trial->released)
      held_.insert_or_assign(node, Held{node, Held::Why::kNoGain});
    if (trial->score > unchanged->score) trial = Minimize(prover_, std::move(trial));
    if (trial->score <= unchanged->score) trial = unchanged;
    return {std::move(trial), std::move(held_), picker_.passed_over()};
  }

  Prover& prover_;
  ChangePicker picker_;
  std::map<Symbol, Held> held_;
  std::uint64_t serial_ = 0;
};

}  // namespace

std::size_t CountHopeless(const Found& found) {
  return std::ranges::count_if(found.held, [](const auto& entry) {
    const Held& held = entry.second;
    if (held.why == Held::Why::kProtected)
      return held.exposure && held.exposure->pod->node == held.node;
    return held.why == Held::Why::kOperatorBudget || held.why == Held::Why::kRollingOut ||
           held.why == Held::Why::kTerminating || held.why == Held::Why::kLosesData ||
           held.why == Held::Why::kWaits ||
           (held.why == Held::Why::kNoCandidate &&
            (held.cause.reason == Reason::kNotUnderutilized ||
             held.cause.reason == Reason::kNoCheaperNode));
  });
}

Found Search(Prover& prover, const Strategy& strategy) {
  Found found = Searcher(prover, strategy).AllAtOnce();
  const std::size_t open =
      prover.targets().size() - prover.unchanged()->released.size() - CountHopeless(found);
  const std::size_t gain = found.trial->score - prover.unchanged()->score;
  // Where the nodes compete, for room or with a minimum, a careful choice may do better.
  if (gain >= open || open * 4 > prover.max_trials()) return found;
  Found careful = Searcher(prover, strategy).OneByOne();
  careful.passed_over.insert(found.passed_over.begin(), found.passed_over.end());
  found.passed_over = careful.passed_over;
  const Trial& a = *careful.trial;
  const Trial& b = *found.trial;
  return a.score > b.score || (a.score == b.score && WeightOf(a) <= WeightOf(b)) ? careful : found;
}

}  // namespace ebb::fix
