#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ingest/autoscaler_status.h"
#include "model/caveat.h"
#include "model/cluster.h"
#include "model/provenance.h"

namespace ebb::discover {

/// A group as a flag, the status or Cluster API lists it, before its nodes are known.
struct NamedGroup {
  /// The provider's name for it.
  Symbol id;
  std::optional<std::int32_t> min;
  std::optional<std::int32_t> max;
  std::optional<std::int32_t> target;
  /// How many nodes its source counts.
  std::optional<std::int32_t> size;
  Source source = Source::kFlag;
  std::string origin;
};

struct Status {
  /// The ConfigMap, as `ConfigMap/namespace/name`.
  std::string origin;
  ingest::AutoscalerStatus content;
};

/// The ConfigMap at `key`; else, unless `exact`, one of that name in any namespace.
std::optional<Status> FindStatus(const Cluster& cluster, const ObjectKey& key, bool exact,
                                 std::vector<Caveat>& caveats);

std::vector<NamedGroup> GroupsInStatus(const Status& status);

/// The machine groups of this cluster that have size annotations.
std::vector<NamedGroup> AnnotatedMachineGroups(const Cluster& cluster,
                                               std::vector<Caveat>& caveats);

/// Sets the options and the template that the annotations of the machine group `id` give.
void ApplyMachineAnnotations(const Cluster& cluster, const Symbol& id, NodeGroup& group,
                             std::vector<Caveat>& caveats);

}  // namespace ebb::discover
