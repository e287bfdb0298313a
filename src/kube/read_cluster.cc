#include "kube/read_cluster.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <iterator>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "kube/autoscaler_signs.h"
#include "kube/config_maps.h"
#include "kube/discovery.h"
#include "kube/documents.h"
#include "kube/watch/listing.h"

namespace ebb::kube {
namespace {

/// Pods take longest; the rest fits beside them.
constexpr std::size_t kParallelLists = 4;

struct Collection {
  std::vector<Object> objects;
  /// Unset unless these are all that the server has.
  std::optional<ListMark> mark;
};
using Objects = Result<Collection>;

Objects Picked(Result<std::vector<Object>> objects) {
  if (!objects) return Fail(objects.error());
  return Collection{std::move(*objects)};
}

/// Whether a partial answer is possible: the failure is this kind's, not the connection's or the
/// login's, and verdicts are worth having without the kind.
bool CanDoWithout(Kind kind, const Error& error) {
  if (IsForbidden(error)) return true;
  if (kind == Kind::kNode || kind == Kind::kPod || kind == Kind::kPdb) return false;
  if (error.code == ErrorCode::kUnreachable) {
    // A custom resource's list hangs for as long as its conversion webhook does.
    return error.http_status != 0 || InfoOf(kind).served == Served::kIfInstalled;
  }
  return error.code != ErrorCode::kRefused;
}

/// Of the others ebb wants only a few objects, and picks those out.
bool IsListedWhole(Kind kind) {
  return !IsMachineTemplate(kind) && !IsKarpenters(kind) && kind != Kind::kConfigMap &&
         kind != Kind::kEvent && kind != Kind::kLease;
}

/// None where the server lacks the kind.
Objects ListKind(const Client& client, Kind kind, const ingest::ReadOptions& keep,
                 const std::function<void(std::size_t)>& on_page) {
  EBB_LET(path, ServedCollection(client, kind));
  if (!path) return {};
  auto listing = ListObjects(client, kind, *path, keep, on_page);
  if (listing) {
    ListMark mark{*path, std::move(listing->resource_version), std::ssize(listing->items)};
    return Collection{std::move(listing->items), std::move(mark)};
  }
  const Error& error = listing.error();
  if (error.code != ErrorCode::kNotFound || CanDoWithout(kind, error)) return Fail(error);
  return Fail(ErrorCode::kFailed,
              fmt::format("{} does not serve {}: it is no Kubernetes API server of 1.21 or later",
                          client.server(), *path));
}

/// Lists those kinds, several at a time. The first real failure ends all.
class ParallelLister {
 public:
  ParallelLister(const Client& client, const ReadOptions& options)
      : client_(client.Until(stop_.get_token())), options_(options) {}

  /// In the order of `AllKinds`.
  Result<std::vector<Objects>> Run() {
    std::vector<std::jthread> threads;
    while (threads.size() < kParallelLists) threads.emplace_back([this] { Work(); });
    threads.clear();
    if (failure_) return Fail(*failure_);
    return std::move(lists_);
  }

 private:
  void Work() {
    for (std::size_t index = next_++; index < lists_.size(); index = next_++) {
      const Kind kind = AllKinds()[index].kind;
      if (!IsListedWhole(kind)) continue;
      const Objects& list = lists_[index] = List(kind);
      if (!list && !CanDoWithout(kind, list.error()) && stop_.request_stop()) {
        failure_ = list.error();
      }
    }
  }

  Objects List(Kind kind) {
    const auto on_page = [this, kind](std::size_t count) {
      const std::scoped_lock lock(progress_mutex_);
      if (options_.progress) options_.progress(kind, count);
    };
    return ListKind(client_, kind, options_.keep, on_page);
  }

  std::stop_source stop_;
  const Client client_;
  const ReadOptions& options_;
  std::mutex progress_mutex_;
  std::atomic<std::size_t> next_ = 0;
  std::vector<Objects> lists_{AllKinds().size()};
  std::optional<Error> failure_;
};

/// As `kubectl auth can-i` spells it.
std::string RightToList(const KindInfo& info) {
  const std::size_t slash = info.api_version.find('/');
  if (slash == std::string_view::npos) return fmt::format("list {}", info.resource);
  return fmt::format("list {}.{}", info.resource, info.api_version.substr(0, slash));
}

void Adopt(const KindInfo& info, Objects objects, LiveCluster& live) {
  if (objects) {
    if (info.kind == Kind::kPod) live.cluster.ReservePods(objects->objects.size());
    live.cluster.Replace(info.kind, std::move(objects->objects));
    if (objects->mark) live.marks.emplace(info.kind, std::move(*objects->mark));
    return;
  }
  live.forbidden.Add(info.kind);
  // Few roles have these, and few clusters need them.
  if (IsDeviceKind(info.kind) && IsForbidden(objects.error()) &&
      std::ranges::all_of(live.cluster.pods(),
                          [](auto& it) { return it.second->claims.empty(); })) {
    return;
  }
  if (!IsForbidden(objects.error())) {
    live.warnings.push_back(fmt::format("No {} was read: {}", info.name, objects.error().message));
    return;
  }
  live.warnings.push_back(fmt::format("No {} was read: you lack the right to {}{}.", info.name,
                                      RightToList(info),
                                      info.namespaced ? " in all namespaces" : ""));
}

Result<> ReadKind(const Client& client, const KindInfo& info, const ReadOptions& options,
                  LiveCluster& live) {
  Objects objects = ListKind(client, info.kind, options.keep, [](std::size_t) {});
  if (!objects && !CanDoWithout(info.kind, objects.error())) return Fail(objects.error());
  Adopt(info, std::move(objects), live);
  return {};
}

bool IsKarpentersHost(const Host* host) { return host->node->labels.Has(known::kNodePool); }

/// Asks only where there is a sign of Karpenter, or a pod that a pool without nodes may be for.
Result<> ReadKarpenterObjects(const Client& client, const ReadOptions& options, LiveCluster& live) {
  const Cluster& cluster = live.cluster;
  const bool has_nodes = std::ranges::any_of(cluster.Hosts(), IsKarpentersHost);
  if (!has_nodes && cluster.PendingPods().empty()) return {};
  for (const KindInfo& info : AllKinds()) {
    if (!IsKarpenters(info.kind)) continue;
    const auto is_class_of = [&](const auto& pool) {
      return pool.second->node_spec.node_class.kind == info.name;
    };
    const bool wanted =
        info.type == kTypeOf<NodeClass>
            ? std::ranges::any_of(cluster.All<NodePool>(), is_class_of)
            : info.kind == Kind::kNodePool || has_nodes || !cluster.All<NodePool>().empty();
    if (!wanted || cluster.Lists(info.kind) || live.forbidden.Has(info.kind)) continue;
    EBB_TRY(ReadKind(client, info, options, live));
  }
  return {};
}

/// The kinds whose reading depends on what else the cluster has.
Result<> ReadPicked(const Client& client, const ReadOptions& options, bool config_maps,
                    LiveCluster& live) {
  EBB_TRY(ReadKarpenterObjects(client, options, live));
  if (config_maps) {
    Objects found = Picked(ReadConfigMaps(client, live.cluster, options.keep));
    if (!found && !CanDoWithout(Kind::kConfigMap, found.error())) return Fail(found.error());
    Adopt(InfoOf(Kind::kConfigMap), std::move(found), live);
  }
  Adopt(InfoOf(Kind::kEvent), Picked(ReadEvents(client, live.cluster)), live);
  // Last, since it is judged by how recent it is.
  Adopt(InfoOf(Kind::kLease), Picked(ReadLeases(client)), live);
  return {};
}

Result<std::string> ReadServerVersion(const Client& client) {
  const auto version = GetJson(client, "/version");
  if (!version && !IsForbidden(version.error()) && version.error().code != ErrorCode::kNotFound &&
      version.error().code != ErrorCode::kFailed) {
    return Fail(version.error());
  }
  return TextAt(version.value_or(Json()), "gitVersion");
}

}  // namespace

Result<LiveCluster> ReadCluster(const Client& connected, const ReadOptions& options) {
  const Client client = connected.Patient();
  // Alone and first, so that a login runs once and a dead server is reported once.
  EBB_LET(version, ReadServerVersion(client));
  LiveCluster live{.server_version = std::move(version)};

  EBB_LET(lists, ParallelLister(client, options).Run());
  const auto list_of = [&lists](Kind kind) -> Objects& {
    return lists[static_cast<std::size_t>(kind)];
  };
  if (!list_of(Kind::kNode) && !list_of(Kind::kPod)) {
    return Fail(list_of(Kind::kNode).error().In("you may list neither nodes nor pods"));
  }
  for (const KindInfo& info : AllKinds()) {
    if (IsListedWhole(info.kind)) Adopt(info, std::move(list_of(info.kind)), live);
  }
  EBB_TRY(ReadPicked(client, options, /*config_maps=*/true, live));
  return live;
}

Cluster CluesIn(const Cluster& cluster, KindSet listed) {
  Cluster clues;
  for (const KindInfo& info : AllKinds()) {
    if (IsKarpenters(info.kind) && listed.Has(info.kind)) clues.Replace(info.kind, {});
  }
  if (listed.Has(Kind::kNodePool)) clues.Replace(Kind::kNodePool, cluster.Objects(Kind::kNodePool));
  const std::vector<const Host*> hosts = cluster.Hosts();
  if (const auto host = std::ranges::find_if(hosts, IsKarpentersHost); host != hosts.end()) {
    clues.Upsert((*host)->node);
  }
  for (PodPtr& pod : cluster.PendingPods()) clues.Upsert(std::move(pod));
  if (!cluster.ListsDevices() || !cluster.Lists(Kind::kResourceClaimTemplate)) {
    const auto claimant =
        std::ranges::find_if(cluster.pods(), [](auto& it) { return !it.second->claims.empty(); });
    if (claimant != cluster.pods().end()) clues.Upsert(claimant->second);
  }
  for (const auto& [ref, workload] : cluster.workloads()) {
    if (!workload->programs.empty()) clues.Upsert(workload);
  }
  for (const auto& [key, config_map] : cluster.config_maps()) clues.Upsert(config_map);
  return clues;
}

Result<> ReadFurther(const Client& connected, const ReadOptions& options, KindSet kinds,
                     LiveCluster& live) {
  const Client client = connected.Patient();
  EBB_LET(version, ReadServerVersion(client));
  live.server_version = std::move(version);
  for (const KindInfo& info : AllKinds()) {
    if (kinds.Has(info.kind) && (IsListedWhole(info.kind) || IsKarpenters(info.kind))) {
      EBB_TRY(ReadKind(client, info, options, live));
    }
  }
  return ReadPicked(client, options, kinds.Has(Kind::kConfigMap), live);
}

}  // namespace ebb::kube
