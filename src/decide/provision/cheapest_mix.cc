#include "decide/provision/cheapest_mix.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "decide/groups/boot_time.h"
#include "decide/provision/recent_demand.h"
#include "decide/simulate/packing.h"
#include "model/objects/well_known.h"

namespace ebb::decide {
namespace {

/// In looks at one pod for one node: some ten milliseconds. Until then, each node is chosen among
/// all groups. After it, among those that did well, for as long as one of them does nearly as well.
constexpr std::int64_t kBuyingEffort = 2'000'000;
constexpr std::int64_t kEffortOfFilters = 20;
constexpr std::size_t kShortlisted = 8;
constexpr std::size_t kLongestShortlist = 32;
constexpr double kNearlyAsWell = 0.97;
/// After so many pods in a row that a node does not take, the search for others goes twice as fast.
constexpr std::size_t kPatience = 32;

/// Pods that no filter can tell apart.
struct Twins {
  /// Those without a place are the last `left`.
  std::span<fit::PodInfo* const> pods;
  std::size_t left = 0;
  /// Of each; without what devices may serve.
  Resources need;
  double worth = 0;
  /// For so many, nodes that were bought for other pods have room once it is their zone's turn.
  std::size_t promised = 0;

  [[nodiscard]] fit::PodInfo& next() const { return *pods[pods.size() - left]; }
  [[nodiscard]] const Pod& sample() const { return *pods.front()->pod; }
};

/// A group as it is for sale.
struct Offer {
  std::size_t group = 0;
  const NodeTemplate* fresh = nullptr;
  Vacancy room;
  double price = 0;
  /// It may well cost less, as a spot node does whose own price is unknown.
  bool at_most = false;
  /// While it is on the shortlist, the score that is good enough.
  double bar = 0;
  std::optional<std::vector<std::size_t>> peers;
};

/// What one purchase from a group would do.
struct Basket {
  Offer* offer = nullptr;
  double price = 0;
  /// Worth for the price; negative if it does not take the pod that it is for.
  double score = -1;
  /// An entry for each pod that it seats, and for each that comes once it is its zone's turn.
  std::vector<Twins*> seated;
  std::vector<Twins*> promised;

  [[nodiscard]] std::size_t holds() const { return seated.size() + promised.size(); }
};

/// Whether only a spread over zones keeps the pod off the node, until the other zones have theirs.
/// Returns how many zones share the pods, or 0.
std::int32_t ZonesTakingTurns(fit::Search& search, const fit::PodInfo& pod, NodeIndex node) {
  const fit::EquivalenceClass& pod_class = *pod.pod_class;
  if (!pod_class.avoids.empty() || !pod_class.seeks.empty() || pod.claims) return 0;
  std::int32_t zones = 0;
  for (const fit::SpreadTest& test : pod_class.spread) {
    if (test.tally->topology->key() == known::kHostname) return 0;
    zones = std::max(zones, test.tally->field->CountDomains().now);
  }
  if (zones == 0) return 0;
  const std::optional<Refusal> refusal = search.RefusalBy(node);
  return refusal && refusal->filter == Filter::kSpreadSkew ? zones : 0;
}

class MixBuyer {
 public:
  MixBuyer(Provisioner& provisioner, const Prices& prices, const Worth& worth, ScaleUp::Cause cause)
      : provisioner_(provisioner),
        simulation_(provisioner.simulation()),
        cache_(simulation_.cache()),
        snapshot_(simulation_.snapshot()),
        worth_(worth),
        cause_(cause),
        recent_(worth, cache_.now()) {
    ListOffers(prices);
    for (NodeIndex node = 0; looks_ahead() && node < simulation_.next_node(); ++node) {
      for (const fit::PodInfo* pod : snapshot_.PodInfosOf(node)) recent_.Note(*pod);
    }
  }

  void Run(const PodInfos& pods) {
    ListTwins(pods);
    // A pod may need one that comes after it, to be near or to even out a spread.
    constexpr int kPasses = 3;
    const auto waits = [](const Twins& it) { return it.left > 0 && WaitsForOthers(it.next()); };
    for (int pass = 0; pass < kPasses; ++pass) {
      const NodeIndex before = simulation_.next_node();
      for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
        if (!BuyFrom(tier)) return;
      }
      if (before == simulation_.next_node() || std::ranges::none_of(twins_, waits)) return;
    }
  }

 private:
  enum class Mode : std::uint8_t { kRoughly, kExactly, kBuy };

  /// A replacement is for the pods that are there.
  [[nodiscard]] bool looks_ahead() const { return cause_ == ScaleUp::Cause::kPendingPods; }
  [[nodiscard]] bool IsAtomic(const Offer& offer) const {
    return cache_.groups[offer.group].group->options.zero_or_max;
  }

  /// The operator's order comes before any price, and a known price before a guess.
  void ListOffers(const Prices& prices) {
    std::map<std::pair<double, bool>, std::vector<Offer*>> tiers;
    offers_.resize(cache_.named_groups().size());
    for (std::size_t group = 0; group < offers_.size(); ++group) {
      if (simulation_.ScaleUpBlocker(group)) continue;
      const GroupState& state = cache_.groups[group];
      const NodeTemplate& fresh = *simulation_.TemplateFor(group);
      const std::optional<Price> next = NextPriceOf(cache_, state);
      const double price = prices.Knows(group) || !next ? prices.Of(group, fresh) : next->hourly;
      // Among groups that cost nothing, the fullest node still wins.
      Offer& offer = offers_[group].emplace(Offer{group, &fresh, Vacancy(fresh),
                                                  std::max(price, worth_.core() * 1e-6),
                                                  next && next->upper_bound});
      tiers[{PreferenceRankOf(cache_, *state.group), !next}].push_back(&offer);
    }
    for (auto& [rank, tier] : tiers) tiers_.push_back(std::move(tier));
    shortlists_.resize(tiers_.size());
  }

  void ListTwins(std::span<fit::PodInfo* const> pods) {
    for (std::size_t start = 0, end = 0; start < pods.size(); start = end) {
      while (end < pods.size() && AreTwins(*pods[start], *pods[end])) ++end;
      Resources need = pods[start]->requests();
      std::erase_if(need.others,
                    [&](const auto& it) { return snapshot_.IsServedByDevices(it.first); });
      // A pod that asks for nothing still takes a slot.
      const double each = std::max(worth_.Of(*pods[start]->pod), worth_.core() / 1000);
      twins_.push_back({pods.subspan(start, end - start), end - start, std::move(need), each});
    }
    std::ranges::stable_sort(twins_, std::greater(), [](const Twins& it) {
      const Shape& shape = *it.sample().shape;
      return std::tuple(shape.priority.value_or(0), shape.affinity.empty(), it.worth);
    });
  }

  /// Buys for every pod that this tier takes. Returns false if the decision may launch no more.
  bool BuyFrom(std::size_t tier) {
    waiting_ = 0;
    for (Twins& twins : twins_ | std::views::reverse) {
      if (twins.left > 0) queue_.push_back(&twins);
      waiting_ += twins.left;
    }
    const std::int64_t allowance = cache_.policy().scale_up.max_nodes_per_scale_up;
    std::size_t stale = 0;
    while (!queue_.empty()) {
      Twins& lead = *queue_.back();
      while (lead.left > 0 && SeatOnPresentNode(lead.next())) Settle(lead);
      Basket best;
      // It may be the turn of a zone that a better tier serves.
      for (std::size_t from = lead.left > 0 && WaitsForOthers(lead.next()) ? 0 : tier;
           lead.left > 0 && from <= tier && best.score < 0; ++from) {
        best = Choose(from);
      }
      if (best.score < 0) {
        waiting_ -= lead.left;
        queue_.pop_back();
        continue;
      }
      Offer& offer = Balanced(best);
      // The next decision goes on, which is better than a dearer group now.
      if (allowance > 0 && simulation_.limits().AddedTo(offer.group) >= allowance) return false;
      stale += Pack(offer, Mode::kBuy).seated.size();
      if (stale * kPatience > queue_.size()) {
        std::erase_if(queue_, [](const Twins* it) { return it->left == 0; });
        stale = 0;
      }
    }
    return true;
  }

  bool SeatOnPresentNode(fit::PodInfo& pod) {
    PodInfos one{&pod};
    WaitsForOthers(pod) ? simulation_.Seat(one) : Fill(snapshot_, one, simulation_.added());
    return one.empty();
  }

  /// The next of the twins has its place.
  void Settle(Twins& twins) {
    if (looks_ahead()) recent_.Note(twins.next());
    --twins.left;
    --waiting_;
  }

  Basket Choose(std::size_t tier) {
    std::vector<Offer*>& shortlist = shortlists_[tier];
    if (effort_ > kBuyingEffort) {
      Basket best = Best(Ranked(shortlist));
      if (best.score >= 0 && best.score >= best.offer->bar) return best;
    }
    const std::vector<Basket> ranked = Ranked(tiers_[tier]);
    Basket best = Best(ranked);
    if (best.score < 0) return best;
    const auto enlist = [&](Offer* offer) {
      offer->bar = kNearlyAsWell * best.score;
      std::erase(shortlist, offer);
      shortlist.insert(shortlist.begin(), offer);
    };
    for (std::size_t at = 0; at < std::min(kShortlisted, ranked.size()); ++at)
      enlist(ranked[at].offer);
    enlist(best.offer);
    shortlist.resize(std::min(shortlist.size(), kLongestShortlist));
    return best;
  }

  /// Higher is better. Of equals the smallest group wins, which spreads nodes over zones.
  [[nodiscard]] auto RankOf(const Basket& basket) const {
    // Fewer digits, so that rounding breaks no tie.
    return std::tuple(static_cast<float>(basket.score), -basket.price, basket.offer->at_most,
                      -simulation_.limits().SizeOf(basket.offer->group));
  }

  /// By arithmetic, the most hopeful first.
  std::vector<Basket> Ranked(std::span<Offer* const> offers) {
    std::vector<Basket> ranked;
    for (Offer* offer : offers) {
      if (simulation_.ScaleUpBlocker(offer->group)) continue;
      Basket basket = Pack(*offer, Mode::kRoughly);
      if (basket.score >= 0) ranked.push_back(std::move(basket));
    }
    std::ranges::stable_sort(ranked, std::greater(), [&](const Basket& it) { return RankOf(it); });
    return ranked;
  }

  /// The filters take pods away from a rough basket, so only the first few need them.
  Basket Best(std::span<const Basket> ranked) {
    Basket best;
    for (const Basket& rough : ranked) {
      if (best.score >= 0 && RankOf(rough) <= RankOf(best)) break;
      Basket exact = Pack(*rough.offer, Mode::kExactly);
      if (exact.score >= 0 && (best.score < 0 || RankOf(exact) > RankOf(best)))
        best = std::move(exact);
    }
    if (best.score < 0 || best.holds() == waiting_) return best;
    // One node for all the pods may cost less than the best one and any second.
    double to_beat = best.price + std::ranges::min(ranked, {}, &Basket::price).price;
    for (const Basket& rough : ranked) {
      if (rough.holds() < waiting_ || rough.price >= to_beat * (1 - 1e-9)) continue;
      if (Basket exact = Pack(*rough.offer, Mode::kExactly); exact.holds() == waiting_) {
        to_beat = exact.price;
        best = std::move(exact);
      }
    }
    return best;
  }

  /// The smallest of the similar groups that take the same pods.
  Offer& Balanced(const Basket& basket) {
    Offer* chosen = basket.offer;
    if (!chosen->peers) chosen->peers = simulation_.PeersOf(chosen->group);
    const Limits& limits = simulation_.limits();
    for (const std::size_t peer : *basket.offer->peers) {
      if (limits.SizeOf(peer) >= limits.SizeOf(chosen->group)) continue;
      const bool takes = std::ranges::none_of(basket.seated, [&](const Twins* it) {
        return provisioner_.RefusalOf(peer, it->next()).has_value();
      });
      if (takes && offers_[peer] && Pack(*offers_[peer], Mode::kExactly).score >= 0)
        chosen = &*offers_[peer];
    }
    return *chosen;
  }

  /// Fills a new node, or all those of an all-or-nothing group. Only `kBuy` changes anything.
  Basket Pack(Offer& offer, Mode mode) {
    const std::int32_t nodes = IsAtomic(offer) ? simulation_.limits().RoomIn(offer.group) : 1;
    Basket basket{&offer, offer.price * nodes};
    const Twins& lead = *queue_.back();
    const std::size_t lead_left = lead.left;
    offer.room.Reset();
    ++effort_;
    if (!offer.room.Fits(lead.sample(), lead.need)) return basket;

    fit::ClusterSnapshot::Trial trial(snapshot_);
    const NodeIndex first = simulation_.next_node();
    if (mode == Mode::kBuy) {
      trial.Keep();
      provisioner_.Provision(offer.group, nodes, cause_);
    }
    for (std::int32_t made = 0; mode == Mode::kExactly && made < nodes; ++made) {
      snapshot_.AddNode(*offer.fresh);
      effort_ += kEffortOfFilters * (1 + std::ssize(offer.fresh->pods));
    }
    if (mode != Mode::kRoughly && !fit::Search(snapshot_, lead.next()).Accepts(first))
      return basket;
    double held = 0;
    for (std::int32_t at = 0; at < nodes; ++at) {
      offer.room.Reset();
      const double more = FillNode(basket, mode == Mode::kRoughly ? kNoNode : first + at);
      if (more == 0) break;
      held += more;
    }
    if (nodes == 1) {
      held += recent_.Fill(offer.room, BootTimeOf(*cache_.groups[offer.group].history),
                           mode == Mode::kBuy);
      effort_ += recent_.size();
    }
    if (lead.left < lead_left) basket.score = held / basket.price;
    for (Twins* twins : basket.seated) ++twins->left;
    if (mode == Mode::kBuy) {
      for (Twins* twins : basket.seated) Settle(*twins);
      for (Twins* twins : basket.promised) ++twins->promised;
    }
    return basket;
  }

  /// Takes pods off the queue, dearest first, and returns their worth. No node: by arithmetic.
  double FillNode(Basket& basket, NodeIndex node) {
    double held = 0;
    // By spread, how many more of its pods will have their turn on this node.
    HashMap<const fit::Tally*, double> turns;
    for (std::size_t at = 0, misses = 0; at < queue_.size();
         at += std::size_t{1} << (misses / kPatience)) {
      Twins& twins = *queue_[queue_.size() - 1 - at];
      if (twins.left == 0) continue;
      const std::size_t count = Take(twins, basket, node, turns);
      misses = count > 0 ? 0 : misses + 1;
      held += static_cast<double>(count) * twins.worth;
    }
    return held;
  }

  /// Returns how many of the twins the node holds, now or in their turn.
  std::size_t Take(Twins& twins, Basket& basket, NodeIndex node,
                   HashMap<const fit::Tally*, double>& turns) {
    Vacancy& room = basket.offer->room;
    const std::size_t waiting = twins.left;
    std::size_t count = 0;
    for (++effort_; twins.left > 0 && room.Fits(twins.sample(), twins.need); ++effort_) {
      if (node != kNoNode) {
        effort_ += kEffortOfFilters;
        fit::PodInfo& pod = twins.next();
        fit::Search search(snapshot_, pod);
        if (!search.Accepts(node)) {
          const std::int32_t zones = ZonesTakingTurns(search, pod, node);
          if (zones == 0) break;
          double& owed = turns[pod.pod_class->spread.front().tally];
          owed += static_cast<double>(waiting) / zones - static_cast<double>(count);
          // The lead has just failed to find the room that it was promised.
          const std::size_t elsewhere = &twins == queue_.back() ? 0 : twins.promised;
          while (owed > 1e-9 && count + elsewhere < waiting &&
                 room.Fits(twins.sample(), twins.need)) {
            room.Take(twins.need);
            basket.promised.push_back(&twins);
            --owed;
            ++count;
          }
          break;
        }
        snapshot_.Put(pod, node);
      }
      room.Take(twins.need);
      basket.seated.push_back(&twins);
      --twins.left;
      ++count;
    }
    return count;
  }

  Provisioner& provisioner_;
  Simulation& simulation_;
  DecisionCache& cache_;
  fit::ClusterSnapshot& snapshot_;
  const Worth& worth_;
  ScaleUp::Cause cause_;
  RecentDemand recent_;
  /// By group; set for those that can grow.
  std::vector<std::optional<Offer>> offers_;
  /// A tier gets only the pods that those before it have left.
  std::vector<std::vector<Offer*>> tiers_;
  std::vector<std::vector<Offer*>> shortlists_;
  /// By priority, then the dearest first.
  std::vector<Twins> twins_;
  /// Those that the present tier has yet to try, backwards, and how many pods they are.
  std::vector<Twins*> queue_;
  std::size_t waiting_ = 0;
  std::int64_t effort_ = 0;
};

}  // namespace

void BuyCheapestMix(Provisioner& provisioner, const Prices& prices, const Worth& worth,
                    PodInfos& pods, ScaleUp::Cause cause) {
  MixBuyer(provisioner, prices, worth, cause).Run(pods);
  std::erase_if(pods, [](const fit::PodInfo* pod) { return pod->node != kNoNode; });
  provisioner.Seat(pods);
}

}  // namespace ebb::decide
