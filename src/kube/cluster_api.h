#pragma once

#include <memory>
#include <string>

#include "ingest/object_reader.h"
#include "kube/client.h"
#include "ports/cluster_api.h"
#include "ports/event_loop.h"
#include "ports/write_fence.h"

namespace ebb::kube {

struct ApiOptions {
  /// ConfigMaps are watched in this namespace only.
  std::string config_map_namespace = "kube-system";
  /// Annotations and ConfigMaps beyond those that autoscalers are known to use.
  ingest::ReadOptions keep;
  /// For one call on the Lease. Keep it well under the renew deadline, so that a silent connection
  /// leaves time for another try.
  Duration lease_timeout = std::chrono::seconds(4);
  /// A watch on nodes or pods that says nothing for so long is opened again, on a new connection.
  /// Most servers send a bookmark each minute, but none promises to. Other kinds are often empty
  /// and silent, so those watches are given up only when their five to ten minutes are over.
  Duration watch_silence = std::chrono::seconds(70);
};

/// The `ClusterApi` of a real server. `loop` and `fence` must outlive it. Destroying it ends its
/// calls at once, and no reply runs afterwards.
std::unique_ptr<ports::ClusterApi> MakeClusterApi(Client client, ports::EventLoop& loop,
                                                  const ports::WriteFence& fence,
                                                  ApiOptions options = {});

}  // namespace ebb::kube
