#include "decide/offers.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "decide/expanders.h"
#include "decide/packing.h"
#include "decide/similarity.h"
#include "decide/templates.h"

namespace ebb::decide {
namespace {

/// One bit of a word each.
constexpr std::size_t kMostOffers = 64;

double ValueAt(const std::array<double, 4>& rate, const Amounts& amounts) {
  double value = 0;
  for (std::size_t at = 0; at < rate.size(); ++at)
    value += rate[at] * static_cast<double>(amounts[at]);
  return value;
}

}  // namespace

Offers::Offers(State& state, const Plan& plan, const Prices& prices) : state_(state) {
  DaemonOverhead daemons(state);
  for (std::size_t index = 0; index < state.named_groups().size(); ++index) {
    const GroupState& books = state.groups[index];
    ranks_.push_back(PreferenceRankOf(state, *books.group));
    const GroupVerdict* verdict = plan.FindGroup(books.group->name);
    if (verdict == nullptr || !verdict->node_template || !books.healthy || books.in_backoff ||
        books.group->options.zero_or_max || books.group->rolling_out ||
        !books.group->deletion_bar.why.empty() || !prices.Knows(index) ||
        books.target >= books.group->Maximum()) {
      continue;
    }
    const Node& node = *verdict->node_template->node;
    Offer& offer = all.emplace_back(Offer{index, *verdict->node_template, prices.Of(index, node),
                                          books.group->Maximum() - books.target, EmptyBin(node)});
    daemons.AddTo(offer.node_template);
    for (const PodPtr& pod : offer.node_template.pods) offer.bin.Take(NeedOf(*pod));
  }
  std::ranges::stable_sort(all, {}, &Offer::price);
  all.resize(std::min(all.size(), kMostOffers));
  for (std::size_t at = 0; at < all.size(); ++at) all[at].bin.offer = std::uint64_t{1} << at;
  FindRates();
}

void Offers::FindRates() {
  constexpr double kCore = 1e-3;
  constexpr double kGiB = 0x1p-30;
  rates_ = {{kCore, 0, 0, 0},
            {kCore, kGiB / 16, 0, 0},
            {kCore, kGiB / 8, 0, 0},
            {kCore, kGiB / 3, 0, 0},
            {0, kGiB, 0, 0},
            {0, 0, 1, 0},
            {0, 0, 0, 1}};
  for (std::array<double, 4>& rate : rates_) {
    double scale = std::numeric_limits<double>::infinity();
    for (const Offer& offer : all) {
      const double value = ValueAt(rate, offer.bin.free);
      if (value > 0) scale = std::min(scale, offer.price / value);
    }
    for (double& each : rate)
      each = scale < std::numeric_limits<double>::infinity() ? each * scale : 0;
  }
}

std::uint64_t Offers::NoWorseThan(std::size_t group) const {
  std::uint64_t bits = 0;
  for (const Offer& offer : all) {
    if (ranks_[offer.group] <= ranks_[group]) bits |= offer.bin.offer;
  }
  return bits;
}

Basket Offers::Balanced(const Basket& basket, std::uint64_t allowed) const {
  const BalancePolicy& policy = state_.policy().scale_up.balance;
  if (!policy.enabled) return basket;
  Basket balanced;
  // `room` also shows what earlier steps have bought.
  const auto size_of = [&](std::size_t at) {
    const Offer& offer = all[at];
    return state_.groups[offer.group].group->Maximum() - offer.room +
           std::ranges::count(balanced, at);
  };
  for (const std::size_t wanted : basket) {
    std::optional<std::size_t> best;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const Offer& offer = all[at];
      const bool open =
          (allowed & offer.bin.offer) != 0 && std::ranges::count(balanced, at) < offer.room;
      if (open && (!best || size_of(at) < size_of(*best)) &&
          (at == wanted || AreSimilar(all[wanted].node_template, offer.node_template, policy))) {
        best = at;
      }
    }
    if (!best) return basket;
    balanced.push_back(*best);
  }
  std::ranges::sort(balanced);
  return balanced;
}

double Offers::LeastCostOf(const Amounts& load) const {
  double cost = 0;
  for (const std::array<double, 4>& rate : rates_) cost = std::max(cost, ValueAt(rate, load));
  return cost;
}

void Offers::Match(Mover& mover) {
  fit::Resident& pod = *mover.pod;
  const bool like_its_cohort = pod.pod->claims.empty();
  if (const auto known = matches_.find(pod.cohort); like_its_cohort && known != matches_.end()) {
    mover.offers = known->second;
    return;
  }
  fit::Overlay& overlay = state_.overlay();
  const fit::Overlay::Trial trial(overlay);
  if (pod.node != kNoNode) overlay.Lift(pod);
  for (const Offer& offer : all) {
    if (offer.bin.Fits(mover.need) && !FreshNodeRefusal(overlay, pod, offer.node_template)) {
      mover.offers |= offer.bin.offer;
    }
  }
  if (like_its_cohort) matches_[pod.cohort] = mover.offers;
}

}  // namespace ebb::decide
