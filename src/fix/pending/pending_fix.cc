#include "fix/pending/pending_fix.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "fit/cluster_snapshot.h"
#include "fix/pending/offers.h"
#include "fix/pending/proof.h"
#include "fix/prove/seats.h"

namespace ebb::fix {
namespace {

using Fate = Waiting::Fate;

constexpr std::size_t kMostPendingAlternatives = 3;
constexpr std::size_t kMostSurveyed = 8;
/// Each workload takes several decisions on the whole cluster.
constexpr std::size_t kMostSearched = 50;

/// An offer, with the changes that its proof came to. One that is blind has no proof.
struct Way {
  Offer offer;
  ProofPtr proof;
  /// The stuck pods that it seats.
  std::vector<PodPtr> pods;
};

/// Offers with one idea differ only in a detail, such as which taint is tolerated.
std::set<std::pair<Tactic, Symbol>> IdeaOf(const Offer& offer) {
  std::set<std::pair<Tactic, Symbol>> idea;
  for (const Change& change : offer.changes) {
    const bool of_group = change.tactic == Tactic::kDescribeTemplate ||
                          change.tactic == Tactic::kRaiseMaximum ||
                          change.target.kind == "NodePool";
    idea.emplace(change.tactic, of_group ? change.target.key.name : Symbol());
  }
  return idea;
}

/// The pending pods of each workload that has one of `named`, which comes first among them.
std::map<ObjectRef, std::vector<PodPtr>> ByWorkload(const Plan& plan,
                                                    std::span<const PodPtr> named) {
  std::map<ObjectRef, std::vector<PodPtr>> by_workload;
  HashSet<ObjectKey> taken;
  for (const PodPtr& pod : named) {
    const PendingVerdict* verdict = FindPending(plan, pod->key);
    if (verdict != nullptr && taken.insert(pod->key).second)
      by_workload[verdict->workload].push_back(pod);
  }
  for (const PendingVerdict& verdict : plan.pending) {
    const auto found = by_workload.find(verdict.workload);
    if (found != by_workload.end() && IsStuck(verdict) && !taken.contains(verdict.pod->key))
      found->second.push_back(verdict.pod);
  }
  return by_workload;
}

/// Fills in where the first of the pods goes. Returns false if none has a place.
bool NoteSeat(const Cluster& cluster, const Plan& plan, Waiting& waiting) {
  for (const PodPtr& pod : waiting.pods) {
    if (const std::optional<Seat> seat = SeatOf(cluster, plan, pod->key)) {
      waiting.node = seat->node;
      waiting.group = seat->group;
      if (!seat->group.empty()) return true;  // That a group grows says more.
    }
  }
  return !waiting.node.empty();
}

/// Builds one set, a workload at a time. Each is proved beside the changes for those before it.
class PendingSearch {
 public:
  PendingSearch(const ClusterIndex& cluster_index, const Plan& plan, const PendingRequest& request,
                fit::ClusterSnapshot& snapshot, decide::Engine& engine)
      : cluster_index_(cluster_index),
        plan_(plan),
        allow_protected_(request.allow_protected),
        at_source_(request.at_source),
        snapshot_(snapshot),
        prover_(cluster_index, plan, engine) {}

  /// Takes the best way for these pods, and returns the sets of up to `alternatives` others.
  std::vector<ProvedSet> Solve(const ObjectRef& workload, const std::vector<PodPtr>& pods,
                               std::size_t alternatives) {
    Waiting waiting{workload, pods};
    std::erase_if(waiting.pods,
                  [&](const PodPtr& pod) { return !IsStuck(*FindPending(plan_, pod->key)); });
    if (waiting.pods.empty()) {
      waiting.pods = pods;
      if (NoteSeat(cluster_index_.cluster(), plan_, waiting)) waiting.fate = Fate::kAnyway;
      waiting_.push_back(std::move(waiting));
      return {};
    }
    if (proof_ && proof_->Seats(waiting.pods)) {
      Take({.proof = proof_, .pods = waiting.pods}, waiting);
      return {};
    }
    if (++searched_ > kMostSearched) {
      waiting.fate = Fate::kNotSearched;
      waiting_.push_back(std::move(waiting));
      return {};
    }
    std::vector<Way> ways = WaysFor(waiting.pods, alternatives + 1);
    // Pods of one workload can be stuck for different causes, such as their volumes' zones.
    if (ways.empty() && waiting.pods.size() > 1)
      ways = WaysFor({waiting.pods.front()}, alternatives + 1);
    return Choose(std::move(ways), std::move(waiting), alternatives);
  }

  /// Takes those changes as they are, for the pods of an earlier set.
  Result<> Retry(const ProvedSet& set, std::span<const Change> changes) {
    proof_ = prover_.Try({changes.begin(), changes.end()});
    if (!proof_->harmless || proof_->exposed.size() > set.exposed.size()) {
      return BadInput(
          "without the other changes, a pod would lose its place, or a rollout would not end");
    }
    const bool describes =
        std::ranges::count(changes, Tactic::kDescribeTemplate, &Change::tactic) > 0;
    for (Waiting waiting : set.waiting) {
      const bool seated = proof_->Seats(waiting.pods);
      if ((waiting.fate == Fate::kPlaced && !seated) ||
          (waiting.fate == Fate::kUnproved && !describes && !seated)) {
        if (std::ranges::any_of(
                changes, [&](const Change& it) { return it.cause.workload == waiting.workload; })) {
          return BadInput(fmt::format("without the other changes, pod {} stays pending",
                                      waiting.pods.front()->key.ToString()));
        }
        waiting = {waiting.workload, waiting.pods, Fate::kSkipped};
      }
      waiting_.push_back(std::move(waiting));
    }
    return {};
  }

  [[nodiscard]] ProvedSet Conclude() const {
    ProvedSet set{.waiting = waiting_};
    if (proof_) {
      set.changes = proof_->changes;
      set.exposed = proof_->exposed;
      for (Change& change : set.changes) change.restarts = RestartsOf(change);
      for (Waiting& waiting : set.waiting) NoteOutcome(waiting);
    }
    for (const Change& change : untried_) Merge(set.changes, change);
    std::ranges::stable_sort(set.changes, {}, &Change::target);
    for (Waiting& waiting : set.waiting) {
      std::ranges::sort(waiting.pods, {}, &Pod::key);
      const NodeGroup* group = cluster_index_.cluster().FindGroup(waiting.group);
      if (group != nullptr && group->template_source == TemplateSource::kCatalog &&
          (waiting.fate == Fate::kAnyway || waiting.fate == Fate::kPlaced)) {
        waiting.fate = Fate::kUnproved;
      }
    }
    return set;
  }

 private:
  [[nodiscard]] bool Permitted(const Way& way) const {
    const std::size_t before = proof_ ? proof_->exposed.size() : 0;
    return allow_protected_ || !way.proof || way.proof->exposed.size() <= before;
  }

  /// The best first. It counts proofs, not time, so that the answer is the same on any machine.
  std::vector<Way> WaysFor(const std::vector<PodPtr>& pods, std::size_t wanted) {
    const Stuck stuck(cluster_index_, plan_, pods, at_source_);
    std::vector<PodPtr> all = seated_;
    all.insert(all.end(), pods.begin(), pods.end());
    const std::span<const Change> accepted = proof_ ? proof_->changes : std::span<const Change>();
    std::size_t proofs = std::clamp<std::size_t>(20'000 / (plan_.nodes.size() + 1), 6, 40);
    std::vector<Way> ways;
    const auto is_known = [&](const Offer& offer) {
      return std::ranges::any_of(ways,
                                 [&](const Way& it) { return IdeaOf(it.offer) == IdeaOf(offer); });
    };
    for (Offer& offer : OffersFor(stuck, snapshot_)) {
      if (proofs == 0 || wanted == 0) break;
      if (is_known(offer) && (offer.blind || !offer.changes.empty())) continue;
      Way way{std::move(offer), nullptr, pods};
      if (!way.offer.blind) {
        --proofs;
        way.proof = prover_.Prove(stuck, way.offer, accepted, all);
        if (!way.proof) continue;
        way.offer.changes.assign(way.proof->changes.begin() + std::ssize(accepted),
                                 way.proof->changes.end());
        way.offer.last_resort |= !way.proof->world.drifts.empty();
        if (is_known(way.offer)) continue;
      }
      if (Permitted(way)) --wanted;
      ways.push_back(std::move(way));
    }
    std::ranges::stable_sort(ways, {}, [](const Way& it) { return RankOf(it.offer); });
    return ways;
  }

  std::vector<ProvedSet> Choose(std::vector<Way> ways, Waiting waiting, std::size_t alternatives) {
    if (!ways.empty() && !Permitted(ways.front())) {
      waiting.fate = Fate::kProtected;
      waiting.withheld = ways.front().offer.changes;
      waiting.exposure = ways.front().proof->exposed.front();
    }
    std::erase_if(ways, [&](const Way& way) { return !Permitted(way); });
    const bool takes_first = !ways.empty() && !ways.front().offer.last_resort;
    std::vector<ProvedSet> others;
    for (const Way& way : std::span(ways).subspan(takes_first ? 1 : 0)) {
      if (others.size() == alternatives || way.offer.changes.empty()) continue;
      PendingSearch other = *this;
      other.Take(way, {waiting.workload});
      others.push_back(other.Conclude());
    }
    if (takes_first) {
      Take(ways.front(), std::move(waiting));
    } else {
      waiting_.push_back(std::move(waiting));
    }
    return others;
  }

  void Take(const Way& way, Waiting waiting) {
    waiting.pods = way.pods;
    waiting.fate = way.offer.assumes ? Fate::kUnproved : Fate::kPlaced;
    waiting.group = way.offer.group;
    waiting_.push_back(std::move(waiting));
    if (way.proof) {
      proof_ = way.proof;
      seated_.insert(seated_.end(), way.pods.begin(), way.pods.end());
    } else {
      untried_.insert(untried_.end(), way.offer.changes.begin(), way.offer.changes.end());
    }
  }

  [[nodiscard]] std::int32_t RestartsOf(const Change& change) const {
    return static_cast<std::int32_t>(
        std::ranges::count_if(cluster_index_.PodsOf(change.target), [&](const PodPtr& pod) {
          return !pod->node.empty() && proof_->world.restarted.contains(pod->key);
        }));
  }

  void NoteOutcome(Waiting& waiting) const {
    if (waiting.fate != Fate::kPlaced && waiting.fate != Fate::kUnproved) return;
    if (!NoteSeat(proof_->world.cluster, proof_->plan, waiting)) return;
    waiting.new_nodes =
        NodesAddedTo(proof_->plan, waiting.group) - NodesAddedTo(plan_, waiting.group);
    HashSet<Symbol> own_nodes;
    for (const PodPtr& pod : waiting.pods) own_nodes.insert(pod->pinned_node);
    waiting.preempted.clear();
    for (const PodPtr& victim : proof_->world.preempted) {
      if (own_nodes.contains(victim->node)) waiting.preempted.push_back(victim);
    }
  }

  const ClusterIndex& cluster_index_;
  const Plan& plan_;
  bool allow_protected_;
  bool at_source_;
  fit::ClusterSnapshot& snapshot_;
  PendingProver prover_;
  /// Of all the changes that are taken so far, and the pods that they seat.
  ProofPtr proof_;
  std::vector<PodPtr> seated_;
  std::vector<Change> untried_;
  std::vector<Waiting> waiting_;
  std::size_t searched_ = 0;
};

}  // namespace

Remedy FindPendingFix(const decide::DecisionInput& input, const Plan& plan,
                      const PendingRequest& request, decide::Engine& engine) {
  const ClusterIndex cluster_index(input);
  fit::ClusterSnapshot snapshot(input.cluster, input.policy.expendable_cutoff);
  PendingSearch search(cluster_index, plan, request, snapshot, engine);
  const auto by_workload = ByWorkload(plan, request.pods);
  Remedy remedy;
  for (const auto& [workload, pods] : by_workload) {
    remedy.alternatives =
        search.Solve(workload, pods, by_workload.size() == 1 ? kMostPendingAlternatives : 0);
  }
  remedy.chosen = search.Conclude();
  return remedy;
}

std::vector<ProvedSet> SurveyStuckPods(const decide::DecisionInput& input, const Plan& plan,
                                       decide::Engine& engine) {
  std::vector<PodPtr> stuck;
  for (const PendingVerdict& verdict : plan.pending) {
    // A low priority is how people say that a pod may wait.
    if (IsStuck(verdict) && verdict.outcome != PendingOutcome::kExpendable)
      stuck.push_back(verdict.pod);
  }
  if (stuck.empty()) return {};
  const ClusterIndex cluster_index(input);
  fit::ClusterSnapshot snapshot(input.cluster, input.policy.expendable_cutoff);
  std::vector<ProvedSet> sets;
  for (const auto& [workload, pods] : ByWorkload(plan, stuck)) {
    if (sets.size() >= kMostSurveyed) {
      sets.push_back({.waiting = {{workload, pods, Fate::kNotSearched}}});
      continue;
    }
    PendingSearch search(cluster_index, plan, {}, snapshot, engine);
    search.Solve(workload, pods, 0);
    sets.push_back(search.Conclude());
  }
  return sets;
}

Result<ProvedSet> ProvePendingAgain(const decide::DecisionInput& input, const Plan& plan,
                                    const ProvedSet& set, std::span<const Change> changes,
                                    decide::Engine& engine) {
  const ClusterIndex cluster_index(input);
  fit::ClusterSnapshot snapshot(input.cluster, input.policy.expendable_cutoff);
  PendingSearch search(cluster_index, plan, {}, snapshot, engine);
  EBB_TRY(search.Retry(set, changes));
  return search.Conclude();
}

}  // namespace ebb::fix
