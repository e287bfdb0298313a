#include "control/drain.h"

#include <algorithm>

#include "decide/pod_rules.h"
#include "model/well_known.h"

namespace ebb::control {
namespace {

using decide::PodRole;

constexpr Duration kRoundGap = std::chrono::seconds(1);
/// The watch usually shows progress sooner.
constexpr Duration kRoundInterval = std::chrono::seconds(10);
constexpr Duration kTimeToLand = std::chrono::seconds(5);
constexpr Duration kBlindLimit = std::chrono::minutes(2);
constexpr Duration kDetachLimit = std::chrono::minutes(2);
/// A wall clock that runs ahead must not end the wait for a terminating pod.
constexpr Duration kClockMargin = std::chrono::minutes(5);
constexpr std::string_view kDelayDeletion = "delay-deletion.cluster-autoscaler.kubernetes.io/";

PodRole RoleNow(const Context& context, const Pod& pod) {
  return decide::RoleOf(pod, context.policy, context.clock.Now() - kClockMargin);
}

std::uint64_t HostRevision(const Context& context, const Symbol& node) {
  const Host* host = context.cluster().FindHost(node);
  return host != nullptr ? host->revision : 0;
}

/// The engine's order, hardest to place first, then any others.
void SortAsMoves(const std::vector<Move>& moves, std::vector<PodPtr>& pods) {
  std::ranges::stable_sort(pods, {}, [&](const PodPtr& pod) {
    return std::ranges::find(moves, pod->key, [](const Move& move) { return move.pod->key; }) -
           moves.begin();
  });
}

}  // namespace

void Drain::Advance(Context& context) {
  if (done_ || setback_ || !evictions_.Collect(context)) return;
  if (auto sight = look_.Take(context)) {
    looked_at_ = context.schedule.now();
    if (!*sight) {
      CannotSee(context, sight->error());
    } else if (context.mirror.synced()) {
      Round(context, **sight);
    }
    context.schedule.Again();
    return;
  }
  if (look_.active() || !RoundIsDue(context)) return;
  if (!context.mirror.synced()) {
    looked_at_ = context.schedule.now();
    CannotSee(context, context.mirror.Fault());
    context.schedule.Again();
    return;
  }
  seen_revision_ = HostRevision(context, orders_.node->name);
  look_.Start(context, orders_.node->name, orders_.evicts && !has_evicted_);
}

bool Drain::RoundIsDue(Context& context) {
  Schedule& schedule = context.schedule;
  if (failed_looks_ > 0) return schedule.Reached(looked_at_ + RetryPause(failed_looks_));
  if (schedule.Reached(looked_at_ + kRoundInterval)) return true;
  const auto has_news = [&](const PodPtr& pod) {
    if (evictions_.Ending(*pod)) return evictions_.WaitRanOut(context, *pod);
    const std::optional<Error> error = evictions_.LastError(*pod);
    if (error && error->code == ErrorCode::kBudgetRefused) {
      TellWait(context, Wait::kBudget, pod, band_deadline_);
    }
    return error && evictions_.MayTry(context, *pod);
  };
  const bool news = std::ranges::count_if(awaited_, has_news) > 0 ||
                    HostRevision(context, orders_.node->name) != seen_revision_ ||
                    schedule.Reached(wait_deadline_) || pacing_.HasNews(context) ||
                    surges_.HasNews(context);
  return news && schedule.Reached(looked_at_ + kRoundGap);
}

void Drain::CannotSee(Context& context, const Error& error) {
  ++failed_looks_;
  if (!blind_since_) blind_since_ = context.schedule.now();
  if (context.schedule.now() - *blind_since_ >= kBlindLimit) {
    setback_ = Setback{.cause = Setback::Cause::kCannotVerify, .error = error};
  }
}

void Drain::Round(Context& context, const Sight& sight) {
  // Time in which nothing could be tried does not count against a pod.
  if (blind_since_) band_deadline_ += context.schedule.now() - *blind_since_;
  blind_since_.reset();
  failed_looks_ = 0;
  awaited_.clear();
  wait_deadline_ = kFarOff;
  if (sight.node->uid != orders_.node->uid) {
    setback_ = Setback{.cause = Setback::Cause::kInterrupted};
  } else if (orders_.objection) {
    setback_ = orders_.objection(*sight.node);
  }
  done_ = !setback_ && MovePods(context, sight) && AwaitVolumes(context, sight) &&
          MoveDaemons(context, sight) &&
          (orders_.keeps_machine || AwaitAnnotations(context, sight));
  if (done_) remaining_ = sight.pods;
}

bool Drain::MovePods(Context& context, const Sight& sight) {
  // A heal's judgement, before each eviction, says whether it may cut such a pod short.
  const bool heals = Lookup(context.history.removals, orders_.node->name).purpose == Purpose::kHeal;
  std::vector<PodPtr> staying;
  for (const PodPtr& pod : sight.pods) {
    if (orders_.spares && orders_.spares(pod)) continue;
    const PodRole role = RoleNow(context, *pod);
    if (role == PodRole::kOnCompletion && !heals) {
      setback_ = Setback{.cause = Setback::Cause::kPodArrived, .pod = pod};
      return false;
    }
    const bool outlives_drain = orders_.keeps_machine && role == PodRole::kExpendable &&
                                !pod->IsDaemon() && !pod->IsMirror();
    if (role != PodRole::kNeedsPlace && role != PodRole::kOnCompletion && !outlives_drain) continue;
    evictions_.Observe(context, pod);
    if (!evictions_.Overdue(*pod)) staying.push_back(pod);
  }
  if (!AdmitPods(staying)) return false;
  if (staying.empty()) return true;

  awaited_ = LowestBand(context, std::move(staying));
  // A StatefulSet's new pod comes only once the old one has gone. If the node were open again by
  // then, the pod would land on it, and every later drain would end alike.
  if (std::ranges::any_of(awaited_, [&](const PodPtr& pod) { return evictions_.Ending(*pod); })) {
    band_deadline_ =
        std::max(band_deadline_, context.schedule.now() + kRoundInterval + kTimeToLand);
  }
  std::vector<PodPtr> to_evict = awaited_;
  std::erase_if(to_evict, [&](const PodPtr& pod) { return evictions_.Ending(*pod); });
  setback_ = surges_.Follow(context, to_evict);
  // A surge has its own time-out.
  if (pacing_.Follow(context, awaited_) || surges_.under_way()) band_.reset();
  if (!to_evict.empty() && !setback_) EvictBand(context, sight, std::move(to_evict));
  return false;
}

/// A pod that comes despite the taint could as well come back after each eviction.
bool Drain::AdmitPods(const std::vector<PodPtr>& pods) {
  if (!residents_) {
    residents_.emplace();
    for (const PodPtr& pod : pods) {
      if (orders_.evicts) residents_->insert(pod->uid);
    }
  }
  const auto newcomer = std::ranges::find_if(
      pods, [&](const PodPtr& pod) { return !pod->deleted && !residents_->contains(pod->uid); });
  if (newcomer == pods.end()) return true;
  setback_ = Setback{.cause = Setback::Cause::kPodArrived, .pod = *newcomer};
  return false;
}

void Drain::EvictBand(Context& context, const Sight& sight, std::vector<PodPtr> pods) {
  decide::Recheck recheck = JudgeAgain(context, sight);
  std::vector<Blocker>& blockers = recheck.blockers;
  std::erase_if(blockers, [](const Blocker& blocker) {
    return blocker.pod && blocker.pod->deleted.has_value();
  });
  if (!std::ranges::all_of(blockers, [&](const Blocker& blocker) { return Passes(blocker); })) {
    setback_ = Setback{.cause = Setback::Cause::kBlocked, .blockers = std::move(blockers)};
    return;
  }
  const Band band = BandOf(context, *pods.front());
  if (band_ != band || (context.schedule.now() >= band_deadline_ && pacing_.AwaitsStart(context))) {
    band_ = band;
    band_deadline_ = context.schedule.now() + context.policy.drain.max_eviction_time;
  } else if (context.schedule.now() >= band_deadline_) {
    GiveUp(context, pods, std::move(blockers));
    return;
  }
  wait_deadline_ = band_deadline_;
  const auto homeless = std::ranges::find(blockers, Reason::kNoPlaceToMovePods, &Blocker::reason);
  if (homeless != blockers.end()) {
    if (pacing_.at_rest()) return GiveUp(context, {}, std::move(blockers));
    TellWait(context, Wait::kPlace, homeless->pod, band_deadline_);
    awaited_.clear();
    return;
  }
  SortAsMoves(recheck.moves, pods);
  pacing_.Narrow(pods);
  for (const PodPtr& pod : pods) {
    if (surges_.Clear(context, pod) && evictions_.MayTry(context, *pod))
      evictions_.Evict(context, pod, false);
  }
  if (const auto [pod, until] = surges_.Awaited(); pod)
    TellWait(context, Wait::kSuccessor, pod, until);
  has_evicted_ = true;
}

/// The drain's own evictions spend budgets and take room for a while, so these are waited out.
bool Drain::Passes(const Blocker& blocker) const {
  if (!has_evicted_ && !orders_.resumed) return false;
  if (blocker.reason == Reason::kNoPlaceToMovePods) return true;
  const auto* problem = std::get_if<BudgetProblem>(&blocker.evidence);
  return blocker.reason == Reason::kNotEnoughPdb && (problem == nullptr || !problem->overlap);
}

void Drain::GiveUp(Context& context, const std::vector<PodPtr>& pods,
                   std::vector<Blocker> blockers) {
  setback_ = Setback{.cause = Setback::Cause::kBlocked, .blockers = std::move(blockers)};
  for (const PodPtr& pod : pods) {
    const std::optional<Error> error = evictions_.LastError(*pod);
    if (!error) continue;
    context.Tell(ports::EvictionFailed{pod, orders_.node, *error});
    setback_->cause = Setback::Cause::kEvictionFailed;
    setback_->pod = pod;
    setback_->error = *error;
  }
}

bool Drain::AwaitVolumes(Context& context, const Sight& sight) {
  // Those of pods that go with the machine stay attached, and a dead kubelet unmounts nothing.
  std::size_t in_use = 0;
  for (const PodPtr& pod : sight.pods) in_use += pod->claims.size() + pod->shape->disks.size();
  if (sight.node->attached_volumes.size() <= in_use || !sight.node->IsReady()) return true;
  return WaitOut(context, Wait::kVolumes, kDetachLimit);
}

bool Drain::MoveDaemons(Context& context, const Sight& sight) {
  // Without bands they are a courtesy: asked to stop, and not waited for.
  const bool waits = orders_.evicts && !context.policy.drain.priority_bands.empty();
  const bool first_time = !daemons_;
  if (first_time) daemons_.emplace();
  std::vector<PodPtr> daemons;
  for (const PodPtr& pod : sight.pods) {
    const Symbol* wish = pod->annotations.Find(known::kDaemonSetEviction);
    const bool wanted = wish != nullptr ? *wish == known::kTrue : orders_.evicts_daemons;
    if (!wanted || RoleNow(context, *pod) != PodRole::kDaemon) continue;
    if (orders_.spares && orders_.spares(pod)) continue;
    // A DaemonSet that tolerates the taint replaces its pod, which is left alone.
    if (first_time) daemons_->insert(pod->uid);
    if (!daemons_->contains(pod->uid)) continue;
    if (waits) evictions_.Observe(context, pod);
    const bool awaited = waits && evictions_.Ending(*pod) && !evictions_.Overdue(*pod);
    if (awaited || (!evictions_.Tried(*pod) && !pod->deleted)) daemons.push_back(pod);
  }
  if (daemons.empty()) return true;
  for (const PodPtr& pod : LowestBand(context, std::move(daemons))) {
    if (!evictions_.Tried(*pod)) {
      evictions_.Evict(context, pod, true);
      wait_deadline_ = kLongAgo;
    } else {
      awaited_.push_back(pod);
    }
  }
  return false;
}

bool Drain::AwaitAnnotations(Context& context, const Sight& sight) {
  const bool delayed = std::ranges::any_of(sight.node->annotations, [](const Label& annotation) {
    return annotation.first.view().starts_with(kDelayDeletion);
  });
  return !delayed ||
         WaitOut(context, Wait::kAnnotation, context.policy.drain.deletion_delay_timeout);
}

bool Drain::WaitOut(Context& context, Wait what, Duration limit) {
  const Instant deadline = waits_.try_emplace(what, context.schedule.now() + limit).first->second;
  if (context.schedule.Reached(deadline)) return true;
  wait_deadline_ = deadline;
  TellWait(context, what, nullptr, deadline);
  return false;
}

void Drain::TellWait(Context& context, Wait what, const PodPtr& pod, Instant until) {
  if (!told_.emplace(what, pod ? pod->uid : "").second) return;
  context.Tell(ports::RemovalWaiting{orders_.node, what, pod,
                                     context.clock.Now() + (until - context.schedule.now())});
}

PodPtr Drain::Obstacle(const Context& context, const std::vector<PodPtr>& pods) const {
  for (const PodPtr& listed : pods) {
    PodPtr pod = context.mirror.Protect(listed);
    const PodRole role = RoleNow(context, *pod);
    const bool holds = role == PodRole::kNeedsPlace || role == PodRole::kOnCompletion;
    if (holds && !evictions_.Overdue(*pod)) return pod;
  }
  return nullptr;
}

std::vector<PodPtr> Drain::LowestBand(const Context& context, std::vector<PodPtr> pods) {
  const auto band_of = [&](const PodPtr& pod) { return BandOf(context, *pod); };
  const Band lowest = band_of(std::ranges::min(pods, {}, band_of));
  std::erase_if(pods, [&](const PodPtr& pod) { return band_of(pod) != lowest; });
  return pods;
}

Drain::Band Drain::BandOf(const Context& context, const Pod& pod) {
  const auto reached = std::ranges::count_if(
      context.policy.drain.priority_bands,
      [&](const PriorityBand& band) { return band.priority <= pod.shape->priority.value_or(0); });
  // A pod below every band joins the lowest.
  return {pod.key == context.options.own_pod, std::max(static_cast<std::int32_t>(reached), 1)};
}

}  // namespace ebb::control
