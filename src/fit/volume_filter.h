#pragma once

#include <optional>
#include <vector>

#include "fit/miss.h"
#include "fit/node_table.h"
#include "model/cluster.h"

namespace ebb::fit {

/// The filters about where a pod's volumes are, or can be: VolumeBinding and VolumeZone.
/// A claim or volume of a kind that the input does not list is taken to allow every node.
class VolumeFilter {
 public:
  VolumeFilter(const Cluster& cluster, const Pod& pod, NodeTable& nodes);

  /// A claim that no node can serve, or null.
  [[nodiscard]] const Symbol* unusable() const { return unusable_; }
  [[nodiscard]] std::optional<Miss> MissOn(const Node& node) const;

 private:
  struct Bound {
    const Symbol* claim = nullptr;
    const NodeSelector* location = nullptr;
    const NodeSet* reach = nullptr;
    /// From the volume's zone and region labels.
    NodeSelector zones;
  };
  /// A claim that is bound only once its pod has a node.
  struct Waiting {
    const Claim* claim = nullptr;
    const StorageClass* storage_class = nullptr;
    /// The volumes that it could take, the smallest first.
    std::vector<const Volume*> candidates;
  };

  /// Returns whether the claim is usable.
  bool Add(const Symbol& name, const Claim* claim, NodeTable& nodes);
  [[nodiscard]] bool CanProvision(const Waiting& waiting, const Node& node) const;

  const Cluster& cluster_;
  const Symbol* unusable_ = nullptr;
  std::vector<Bound> bound_;
  std::vector<Waiting> waiting_;
};

/// The storage kinds that the input lacks, and that could change where this pod fits.
KindSet AssumedStorage(const Cluster& cluster, const Pod& pod);

}  // namespace ebb::fit
