#include "observe/events/held_events.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "explain/plan_summary.h"
#include "observe/events/event_subjects.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

/// `kubectl describe` finds events by uid. Where the workload's is unknown, the pod stands in.
ports::Event EventOnHolder(const Blocker& blocker, const Cluster& cluster) {
  const ObjectRef& ref = blocker.workload;
  if (const WorkloadPtr& workload = Lookup(cluster.workloads(), ref)) {
    return {.about = ref, .api_version = workload->api_version, .uid = workload->uid};
  }
  const Pod& pod = *blocker.pod;
  const WorkloadPtr& controller =
      Lookup(cluster.workloads(), {pod.controller.kind, {pod.key.ns, pod.controller.name}});
  if (controller && controller->owner.kind == ref.kind && !controller->owner_uid.empty()) {
    return {
        .about = ref, .api_version = controller->owner.api_version, .uid = controller->owner_uid};
  }
  return EventOn(pod);
}

bool OnlyPodsHold(const NodeVerdict& verdict) {
  return std::ranges::all_of(verdict.blockers,
                             [](const Blocker& blocker) { return blocker.pod != nullptr; });
}

}  // namespace

Duration HeldEvents::Notice::Due() const {
  if (!sent) return Duration::min();
  return *sent + (changed ? kLeastGap : kRepeat);
}

ports::Event HeldEvents::Notice::Worded(const report::Wording& wording) const {
  ports::Event worded = event;
  worded.component = "ebb";
  if (verdict) {
    worded.reason = "ScaleDownBlocked";
    worded.message = Publishable("Cannot be removed: " + report::Describe(*verdict, wording));
    return worded;
  }
  const auto& [node, blocker] = *blocker_by_node.begin();
  worded.reason = "BlocksScaleDown";
  worded.message = Publishable(fmt::format(
      "Keeps {} {} from being removed: {}",
      report::Agree(std::ssize(blocker_by_node), "node", "nodes"),
      report::SomeOf({node.str()}, blocker_by_node.size()), report::Statement(blocker, wording)));
  return worded;
}

void HeldEvents::Release(const NodeVerdict& verdict) {
  const auto node = notices_.find(EventOn(*verdict.node).about);
  if (node == notices_.end() || !node->second.verdict) return;
  node->second.verdict = nullptr;
  for (const Blocker& blocker : verdict.blockers) {
    const auto holder = notices_.find(blocker.workload);
    if (holder != notices_.end() && holder->second.blocker_by_node.erase(verdict.node->name) > 0) {
      holder->second.changed = true;
    }
  }
}

void HeldEvents::Hold(const NodeVerdictPtr& verdict, const Cluster& cluster) {
  ports::Event on_node = EventOn(*verdict->node);
  Notice& node = notices_[on_node.about];
  node.event = std::move(on_node);
  node.verdict = verdict;
  node.changed = true;
  // A workload is not to blame for a node that would stay without it.
  if (!OnlyPodsHold(*verdict)) return;
  for (const Blocker& blocker : verdict->blockers) {
    Notice& holder = notices_[blocker.workload];
    if (!holder.blocker_by_node.try_emplace(verdict->node->name, blocker).second) continue;
    holder.event = EventOnHolder(blocker, cluster);
    holder.changed = true;
  }
}

void HeldEvents::Update(std::span<const VerdictChange> changes, const Cluster& cluster) {
  for (const VerdictChange& change : changes) {
    if (change.before) Release(*change.before);
    if (change.after && report::FateOfStayingNode(*change.after) == report::Fate::kHeld) {
      Hold(change.after, cluster);
    }
    next_due_ = Duration::min();
  }
}

void HeldEvents::Flush(Duration now, const report::Wording& wording, RateLimiter& rate_limiter,
                       ports::ClusterApi& api) {
  const int left = rate_limiter.Left(now);
  if (now < next_due_ || left <= 0) return;
  // A released object is remembered for one gap, so that a verdict that flaps is not told each
  // time.
  std::erase_if(notices_, [&](const auto& entry) {
    const Notice& notice = entry.second;
    return !notice.active() && (!notice.sent || *notice.sent + kLeastGap <= now);
  });
  std::vector<Notice*> due;
  next_due_ = now + kLeastGap;
  for (auto& [ref, notice] : notices_) {
    if (!notice.active()) continue;
    if (notice.Due() <= now) due.push_back(&notice);
    next_due_ = std::min(next_due_, notice.Due());
  }
  // The longest overdue first; of those never told, the workload that holds the most.
  const auto end = due.begin() + std::min<std::ptrdiff_t>(left, std::ssize(due));
  std::ranges::partial_sort(due, end, {}, [](const Notice* notice) {
    return std::tuple<Duration, std::ptrdiff_t, const ObjectRef&>(
        notice->Due(), -std::ssize(notice->blocker_by_node), notice->event.about);
  });
  for (auto at = due.begin(); at != end; ++at) {
    Notice& notice = **at;
    api.Record(notice.Worded(wording));
    rate_limiter.Spend(1);
    notice.sent = now;
    notice.changed = false;
  }
}

}  // namespace ebb::observe
