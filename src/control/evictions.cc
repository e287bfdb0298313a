#include "control/evictions.h"

#include <algorithm>

#include "decide/consolidation_history.h"
#include "decide/pod_rules.h"

namespace ebb::control {
namespace {

constexpr Duration kEvictionRetry = std::chrono::seconds(10);
constexpr Duration kEarlyEvictionRetry = std::chrono::seconds(1);
/// What the kubelet gets beyond the grace period to report that a pod has ended.
constexpr Duration kEndingHeadroom = std::chrono::seconds(30);

/// The pod has gone or was replaced, or the drain tells of the budget itself.
bool IsRoutineRefusal(const Error& error) {
  return error.code == ErrorCode::kNotFound || error.code == ErrorCode::kConflict ||
         error.code == ErrorCode::kBudgetRefused;
}

bool BudgetsHaveRoom(const Cluster& cluster, const Pod& pod) {
  return std::ranges::all_of(cluster.BudgetsSelecting(pod), [](const BudgetPtr& budget) {
    return budget->status.disruptions_allowed > 0;
  });
}

}  // namespace

void Evictions::Evict(Context& context, const PodPtr& pod, bool daemon) {
  Entry& entry = entries_[pod->uid];
  entry = {.pod = pod, .daemon = daemon, .tried_at = context.schedule.now()};
  context.api.Evict(pod, decide::GraceFor(*pod, context.policy.drain),
                    context.StartWrite(entry.call));
}

bool Evictions::Collect(Context& context) {
  bool complete = true;
  for (auto& [uid, entry] : entries_) {
    complete = complete && !entry.call.awaited();
    const auto reply = entry.call.Take();
    if (!reply) continue;
    if (*reply) {
      Accept(context, entry);
      continue;
    }
    entry.error = reply->error();
    if (!entry.daemon && !IsRoutineRefusal(reply->error())) {
      context.troubles.Report(ports::Dependency::kNode, node_->name.str(),
                              reply->error().In("evicting " + entry.pod->key.ToString()));
    }
  }
  return complete;
}

void Evictions::Accept(Context& context, Entry& entry) {
  entry.error.reset();
  entry.wait_until =
      context.schedule.now() + decide::GraceFor(*entry.pod, context.policy.drain) + kEndingHeadroom;
  if (entry.tried_at != kLongAgo) context.Tell(ports::PodEvicted{entry.pod, node_, entry.daemon});
  if (!entry.daemon && decide::RecordEviction(context.cluster(), context.policy, *entry.pod,
                                              context.clock.Now(), context.history)) {
    context.Replan();
  }
}

void Evictions::Observe(Context& context, const PodPtr& pod) {
  if (!pod->deleted) {
    if (!Ending(*pod)) return;
    Entry& entry = entries_.at(pod->uid);
    entry.wait_until.reset();
    entry.error = {ErrorCode::kFailed, "the eviction was accepted, but the pod is not ending"};
    return;
  }
  if (!Ending(*pod)) {
    // One that was given longer by someone else is evicted too, which shortens its time.
    const auto grace = decide::GraceFor(*pod, context.policy.drain);
    if (*pod->deleted > context.clock.Now() + grace + kEndingHeadroom) return;
    Accept(context, entries_.try_emplace(pod->uid, Entry{.pod = pod}).first->second);
  }
  if (WaitRanOut(context, *pod)) {
    entries_.at(pod->uid).overdue = true;
    context.Tell(ports::PodOverdue{pod, node_});
  }
}

bool Evictions::Ending(const Pod& pod) const {
  const Entry* entry = Find(pod);
  return entry != nullptr && entry->wait_until.has_value();
}

bool Evictions::Overdue(const Pod& pod) const {
  const Entry* entry = Find(pod);
  return entry != nullptr && entry->overdue;
}

std::optional<Error> Evictions::LastError(const Pod& pod) const {
  const Entry* entry = Find(pod);
  return entry != nullptr ? entry->error : std::nullopt;
}

bool Evictions::MayTry(Context& context, const Pod& pod) const {
  const Entry* entry = Find(pod);
  if (entry == nullptr) return true;
  const bool early = entry->error && entry->error->code == ErrorCode::kBudgetRefused &&
                     BudgetsHaveRoom(context.cluster(), pod);
  return context.schedule.Reached(entry->tried_at + (early ? kEarlyEvictionRetry : kEvictionRetry));
}

bool Evictions::WaitRanOut(Context& context, const Pod& pod) const {
  const Entry* entry = Find(pod);
  return entry != nullptr && entry->wait_until && !entry->overdue &&
         context.schedule.Reached(*entry->wait_until);
}

const Evictions::Entry* Evictions::Find(const Pod& pod) const {
  const auto found = entries_.find(pod.uid);
  return found == entries_.end() ? nullptr : &found->second;
}

}  // namespace ebb::control
