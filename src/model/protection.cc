#include "model/protection.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "model/well_known.h"

namespace ebb {
namespace {

bool AsksToStay(const Pod& pod) {
  return std::ranges::any_of(pod.annotations, [](const Label& entry) {
    return entry.first.view().ends_with("safe-to-evict") &&
           std::ranges::equal(entry.second.view(), std::string_view("false"),
                              [](unsigned char a, char b) { return std::tolower(a) == b; });
  });
}

bool IsNotebook(const Pod& pod, const Workload* controller) {
  static const Symbol kKubeflowLabel = "notebook-name";
  static const Symbol kComponent = "component";
  return pod.labels.Has(kKubeflowLabel) || pod.labels.Get(kComponent) == "singleuser-server" ||
         pod.controller.kind == "Notebook" ||
         (controller != nullptr && controller->owner.kind == "Notebook");
}

}  // namespace

Protection ProtectionOf(const Cluster& cluster, const Pod& pod) {
  if (pod.IsFinished() || pod.IsDaemon() || pod.IsMirror()) return Protection::kNone;
  if (pod.annotations.Get(known::kSafeToEvict) == known::kTrue) return Protection::kNone;
  if (AsksToStay(pod)) return Protection::kMarked;
  const Symbol& kind = pod.controller.kind;
  if (kind == known::kReplicaSet || kind == known::kDeployment ||
      kind == known::kReplicationController) {
    return IsNotebook(pod, nullptr) ? Protection::kNotebook : Protection::kNone;
  }
  const WorkloadPtr& controller =
      Lookup(cluster.workloads(), {kind, {pod.key.ns, pod.controller.name}});
  if (IsNotebook(pod, controller.get())) return Protection::kNotebook;
  if (kind.empty()) return Protection::kBare;
  if (kind == known::kJob || kind == "CronJob" ||
      pod.shape->restart_policy != RestartPolicy::kAlways) {
    return Protection::kJob;
  }
  const bool has_claim =
      std::ranges::any_of(pod.claims, [](const ClaimUse& use) { return !use.ephemeral; });
  return kind == known::kStatefulSet || has_claim ? Protection::kStateful : Protection::kNone;
}

const LocalStorage* HeldOnlyBySidecar(std::span<const Blocker> blockers) {
  if (blockers.size() != 1 || blockers[0].reason != Reason::kLocalStorageRequested) return nullptr;
  const auto* storage = std::get_if<LocalStorage>(&blockers[0].evidence);
  if (storage == nullptr || storage->sidecar.empty()) return nullptr;
  const bool all_injected = std::ranges::all_of(storage->volumes, [&](const LocalVolume& volume) {
    return std::ranges::find(storage->injected, volume.name) != storage->injected.end();
  });
  return all_injected ? storage : nullptr;
}

}  // namespace ebb
