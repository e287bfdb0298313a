#include "decide/futile_purchases.h"

#include <algorithm>
#include <chrono>

namespace ebb::decide {

std::optional<Time> RecordFutilePurchase(const Policy& policy, Time now, const Symbol& group,
                                         std::span<const PodPtr> pods, History& history) {
  constexpr Duration kLongest = std::chrono::hours(24);
  bool repeated = true;
  Duration length = policy.scale_up.max_backoff;
  for (const PodPtr& pod : pods) {
    UnservedPod& record = history.unserved[pod->key];
    if (record.uid != pod->uid) record = {.uid = pod->uid};
    if (record.groups.insert(group).second) repeated = false;
    length = std::max(length, std::min(record.respite.length * 2, kLongest));
  }
  if (!repeated) return std::nullopt;
  for (const PodPtr& pod : pods) history.unserved[pod->key].respite = {now + length, length};
  return now + length;
}

Time SetAsideUntil(const History& history, const Pod& pod) {
  const auto found = history.unserved.find(pod.key);
  const bool known = found != history.unserved.end() && found->second.uid == pod.uid;
  return known ? found->second.respite.until : Time();
}

void ForgetServedPods(const Cluster& cluster, History& history) {
  std::erase_if(history.unserved, [&](const auto& entry) {
    const PodPtr& pod = Lookup(cluster.pods(), entry.first);
    return !pod || pod->uid != entry.second.uid || !pod->node.empty();
  });
}

}  // namespace ebb::decide
