#include "live/cluster_mirror.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "kube/config_maps.h"
#include "kube/watch/watcher.h"

namespace ebb::live {
namespace {

/// Finding the ConfigMaps that matter takes a list of all their names.
constexpr int kPollsPerSearch = 10;

/// No verdict is worth having without these, so they are never polled or given up.
KindSet VitalKinds() {
  KindSet kinds;
  for (const Kind kind : {Kind::kNode, Kind::kPod, Kind::kPdb}) kinds.Add(kind);
  return kinds;
}

bool IsOnlyPolled(Kind kind) { return kind == Kind::kEvent || kind == Kind::kLease; }

}  // namespace

struct ClusterMirror::Watch {
  explicit Watch(ports::EventLoop& loop) : dispatcher(loop) {}

  kube::ApiOptions options;
  /// False where the server lacked the kind.
  bool served = false;
  std::optional<Staleness> broken;
  /// Until then, the poll that started it stands in for a broken one.
  Duration covered_until{0};
  /// It has been asked whether it is current, and counts as stale from then on.
  std::optional<Duration> answer_by;

  kube::SyncRequests syncs;
  /// Its own, so that nothing is heard of a watch that has been replaced.
  http::LoopDispatcher dispatcher;
  std::jthread thread;
};

ClusterMirror::ClusterMirror(kube::Client client, ports::EventLoop& loop, Cluster& cluster,
                             Reading reading, MirrorOptions options)
    : client_(std::move(client)),
      loop_(loop),
      cluster_(cluster),
      reading_(std::move(reading)),
      options_(std::move(options)),
      changes_(cluster) {
  for (const KindInfo& info : AllKinds()) {
    if (reading_.listed.Has(info.kind)) StartWatch(info.kind, cluster, options_.marks);
  }
}

ClusterMirror::~ClusterMirror() {
  // Together, since each may take a moment.
  for (const auto& [kind, watch] : watches_) watch->thread.request_stop();
}

void ClusterMirror::StartWatch(Kind kind, const Cluster& from, const kube::ListMarks& marks) {
  if (IsOnlyPolled(kind)) return;
  Watch& watch = *(watches_[kind] = std::make_unique<Watch>(loop_));
  watch.options = {.keep = options_.keep, .owners_delay = Duration(250), .resume_from = marks};
  watch.served = marks.contains(kind) || kind == Kind::kConfigMap;
  if (!VitalKinds().Has(kind)) watch.covered_until = loop_.Elapsed() + 2 * options_.poll;
  for (const auto& [key, config_map] : from.config_maps()) {
    watch.options.keep.config_map_names.push_back(key.name.str());
    if (config_map->data.contains("status")) watch.options.config_map_namespace = key.ns.str();
  }
  watch.thread = std::jthread([this, kind, &watch](const std::stop_token& stop) {
    kube::Follow(client_, kind, watch.options, watch.dispatcher, *this, watch.syncs, stop);
  });
}

void ClusterMirror::Listed(Kind kind, std::vector<Object> objects) {
  heard_at_ = loop_.Elapsed();
  Watch& watch = *watches_.at(kind);
  watch.broken.reset();
  watch.served |= !objects.empty();
  if (kind != Kind::kConfigMap) return changes_.Replace(kind, std::move(objects));
  // They are watched in one namespace, and were read in all.
  for (const auto& [key, config_map] : cluster_.config_maps()) {
    if (key.ns == watch.options.config_map_namespace) changes_.Erase(kind, key);
  }
  for (Object& object : objects) changes_.Upsert(std::move(object));
}

void ClusterMirror::Changed(Object object) {
  heard_at_ = loop_.Elapsed();
  changes_.Upsert(std::move(object));
}

void ClusterMirror::Deleted(Kind kind, const ObjectKey& key) {
  heard_at_ = loop_.Elapsed();
  changes_.Erase(kind, key);
}

void ClusterMirror::Broken(Kind kind, const Error& error) {
  Watch& watch = *watches_.at(kind);
  watch.broken = {loop_.Now(),
                  fmt::format("{} cannot be watched: {}", InfoOf(kind).resource, error.message)};
  if (poll_at_ && loop_.Elapsed() >= watch.covered_until) {
    poll_at_ = std::min(*poll_at_, loop_.Elapsed() + options_.poll / 10);
  }
}

void ClusterMirror::Resumed(Kind kind) {
  Watch& watch = *watches_.at(kind);
  watch.broken.reset();
  // What it has missed is still on its way.
  Doubt(watch, Duration(0));
}

void ClusterMirror::Doubt(Watch& watch, Duration grace) {
  if (!watch.served || watch.broken || watch.answer_by) return;
  watch.answer_by = loop_.Elapsed() + grace;
  // A failure is also reported as a broken watch.
  watch.syncs.Add([this, &watch, grace](const Result<>& /*outcome*/) {
    const bool late = loop_.Elapsed() > *std::exchange(watch.answer_by, std::nullopt);
    heard_at_ = loop_.Elapsed();
    if (!late || grace == Duration(0)) return;
    // Each watch has a connection of its own, which may have died as well.
    for (const auto& [kind, other] : watches_) {
      if (other.get() != &watch) Doubt(*other, Duration(0));
    }
  });
}

/// A connection that has died in silence, as across a laptop's sleep, breaks only after a minute.
void ClusterMirror::CheckLiveness() {
  const Time now = loop_.Now();
  if (now - std::exchange(advanced_at_, now) > options_.silence) {
    for (const auto& [kind, watch] : watches_) Doubt(*watch, Duration(0));
  } else if (loop_.Elapsed() - heard_at_ > options_.silence && !watches_.empty()) {
    Doubt(*watches_.begin()->second, options_.silence / 3);
  }
  // An old Lease would look expired.
  if (now - polled_at_ > 3 * options_.poll && !cluster_.All<LeaderLease>().empty() &&
      reading_.listed.Has(Kind::kLease)) {
    changes_.Replace(Kind::kLease, {});
  }
}

std::optional<Staleness> ClusterMirror::StalenessOf(KindSet kinds) const {
  const Duration now = loop_.Elapsed();
  std::optional<Staleness> unanswered;
  for (const auto& [kind, watch] : watches_) {
    if (!kinds.Has(kind)) continue;
    if (watch->broken && now >= watch->covered_until) return watch->broken;
    if (!watch->broken && watch->answer_by && now >= *watch->answer_by) {
      unanswered = {loop_.Now(), "the API server has yet to confirm that nothing was missed"};
    }
  }
  return unanswered;
}

Source::State ClusterMirror::Advance() {
  CheckLiveness();
  if (poll_at_ && loop_.Elapsed() >= *poll_at_ && !StalenessOf(VitalKinds())) Poll();
  return {!changes_.empty(), StalenessOf(KindSet::All())};
}

void ClusterMirror::Poll() {
  poll_at_.reset();
  KindSet again;
  for (const KindInfo& info : AllKinds()) {
    // Karpenter's are asked for only while there is a sign of it.
    if (reading_.forbidden.Has(info.kind) && !IsKarpenters(info.kind)) again.Add(info.kind);
  }
  for (const auto& [kind, watch] : watches_) {
    if (watch->broken && !VitalKinds().Has(kind)) again.Add(kind);
  }
  const bool searches = ++polls_ % kPollsPerSearch == 0 && !again.Has(Kind::kConfigMap);
  poller_.Add([this, again, searches, clues = kube::CluesIn(cluster_, reading_.listed)](
                  const std::stop_token& stop) mutable {
    const kube::Client client = client_.Until(stop);
    kube::LiveCluster polled{.cluster = std::move(clues)};
    KindSet asked = again;
    if (searches) {
      // While their watch works, a failed search is no reason to drop them.
      if (auto found = kube::ReadConfigMaps(client, polled.cluster, options_.keep)) {
        polled.cluster.Replace(Kind::kConfigMap, std::move(*found));
        asked.Add(Kind::kConfigMap);
      }
    }
    const bool read = kube::ReadFurther(client, {.keep = options_.keep}, again, polled).has_value();
    dispatcher_.Post([this, read, asked, polled = std::move(polled)] {
      // A server that is starting refuses much for a moment.
      const bool sound = read && !StalenessOf(VitalKinds());
      if (sound) Adopt(asked, polled);
      poll_at_ = loop_.Elapsed() + (sound ? options_.poll : options_.poll / 3);
    });
  });
}

void ClusterMirror::Adopt(KindSet asked, const kube::LiveCluster& polled) {
  for (const KindInfo& info : AllKinds()) {
    const Kind kind = info.kind;
    const bool got = polled.cluster.Lists(kind) && !polled.forbidden.Has(kind);
    const bool found = IsKarpenters(kind) && got && !reading_.listed.Has(kind);
    if (!asked.Has(kind) && !IsOnlyPolled(kind) && !found) continue;
    watches_.erase(kind);
    if (got) {
      reading_.listed.Add(kind);
      changes_.Replace(kind, polled.cluster.Objects(kind));
      StartWatch(kind, polled.cluster, polled.marks);
    } else {
      reading_.listed.Remove(kind);
      changes_.Unlist(kind);
    }
  }
  reading_ = {reading_.listed, polled.forbidden, polled.warnings, polled.server_version};
  polled_at_ = loop_.Now();
}

}  // namespace ebb::live
