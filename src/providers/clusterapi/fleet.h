#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ingest/machine_filter.h"
#include "kube/json.h"
#include "model/node_group.h"
#include "model/object_ref.h"

/// Cluster API's objects, as far as scaling needs them.
namespace ebb::providers::clusterapi {

/// Marks made by ebb start with this. Cluster API asks only whether there is one.
inline constexpr std::string_view kOwnMark = "ebb ";

struct Machine {
  ObjectKey key;
  std::string uid;
  std::string provider_id;
  /// `status.nodeRef`.
  Symbol node_name;
  /// Cluster API, which looks into the Machine's own cluster, says that the node no longer exists.
  bool node_gone = false;
  std::string failure;
  bool deleting = false;
  /// The annotation that makes it the first to go.
  std::optional<std::string> mark;

  /// Changes as it comes up: until it has a node it may have no provider id.
  [[nodiscard]] Instance ToInstance() const;
};

/// A MachineDeployment, a MachinePool, or a MachineSet that no MachineDeployment owns.
struct Scalable {
  /// Its text is the group's name.
  ObjectRef ref;
  kube::Json document;
  Labels annotations;
  std::int32_t replicas = 0;
  std::vector<Machine> machines;
  /// Machines of an older revision remain, so a lower count could take one of those.
  bool rolling_out = false;
};

/// The documents of one namespace, or of all.
struct Documents {
  std::vector<kube::Json> machines;
  std::vector<kube::Json> sets;
  std::vector<kube::Json> deployments;
  std::vector<kube::Json> pools;
};

/// The fields that `Assemble` and its users read.
const std::vector<std::string_view>& MachineFields();
const std::vector<std::string_view>& ScalableFields();

/// Gives each selected scalable its machines, by their owners. `api_group` prefixes annotations.
std::vector<Scalable> Assemble(const Documents& documents, const ingest::MachineFilter& filter,
                               const std::string& api_group);

}  // namespace ebb::providers::clusterapi
