#include "model/manager.h"

#include <algorithm>
#include <string_view>

#include "model/well_known.h"

namespace ebb {
namespace {

using Tool = Manager::Tool;

bool AnyNodeHasLabel(const Cluster& cluster, const Symbol& key) {
  return std::ranges::any_of(cluster.Hosts(),
                             [&](const Host* host) { return host->node->labels.Has(key); });
}

Symbol ManagedService(const Cluster& cluster) {
  if (AnyNodeHasLabel(cluster, "kubernetes.azure.com/agentpool")) return "AKS";
  if (AnyNodeHasLabel(cluster, "cloud.google.com/gke-nodepool")) return "GKE";
  return {};
}

/// The outermost tool wins: Flux and Argo CD also install Helm charts.
Manager ManagerByMarks(const Cluster& cluster, const Labels& labels, const Labels& annotations) {
  if (labels.Get("addonmanager.kubernetes.io/mode") == "Reconcile" ||
      labels.Get("kubernetes.azure.com/managedby") == "aks") {
    return {Tool::kAddon, {}, ManagedService(cluster)};
  }
  if (labels.Has("eks.amazonaws.com/component")) return {Tool::kAddon, {}, "EKS"};
  if (labels.Has("addon.kops.k8s.io/name")) return {Tool::kAddon, {}, "kOps"};
  if (const Symbol* name = labels.Find("helm.toolkit.fluxcd.io/name")) {
    return {Tool::kFlux, "HelmRelease", *name};
  }
  if (const Symbol* name = labels.Find("kustomize.toolkit.fluxcd.io/name")) {
    return {Tool::kFlux, "Kustomization", *name};
  }
  if (const Symbol* id = annotations.Find("argocd.argoproj.io/tracking-id")) {
    return {Tool::kArgoCd, {}, id->view().substr(0, id->view().find(':'))};
  }
  if (const Symbol* name = labels.Find("argocd.argoproj.io/instance")) {
    return {Tool::kArgoCd, {}, *name};
  }
  if (const Symbol* name = annotations.Find("meta.helm.sh/release-name")) {
    return {Tool::kHelm, {}, *name};
  }
  if (labels.Get("app.kubernetes.io/managed-by") == "Helm" || labels.Get("heritage") == "Helm") {
    const Symbol& instance = labels.Get("app.kubernetes.io/instance");
    return {Tool::kHelm, {}, instance.empty() ? labels.Get("release") : instance};
  }
  if (labels.Get("longhorn.io/managed-by") == "longhorn-manager") {
    return {Tool::kAddon, {}, "Longhorn"};
  }
  if (annotations.Get("objectset.rio.cattle.io/owner-gvk").view().starts_with("k3s.cattle.io")) {
    return {Tool::kAddon, {}, "k3s"};
  }
  return {};
}

/// Kubeflow generates a Profile's Deployments with the Profile's namespace as their owner.
Manager ManagerByOwner(const Cluster& cluster, const Owner& owner) {
  if (owner.kind == "Profile") return {Tool::kProfile, {}, owner.name};
  if (owner.kind == "Namespace") {
    const NamespacePtr& space = Lookup(cluster.namespaces(), owner.name);
    if (space && (space->owner.kind == "Profile" ||
                  space->labels.Get("app.kubernetes.io/part-of") == "kubeflow-profile")) {
      return {Tool::kProfile, {}, owner.name};
    }
  }
  return {Tool::kOperator, owner.kind, owner.name};
}

bool IsBuiltInController(const Owner& owner) {
  const std::string_view version = owner.api_version.view();
  return version.empty() || version.starts_with("apps/") || version.starts_with("batch/") ||
         owner.kind == known::kReplicationController;
}

Manager ManagerOfWorkload(const Cluster& cluster, const Workload& workload) {
  const ObjectKey& key = workload.ref.key;
  if (!workload.owner.empty()) return ManagerByOwner(cluster, workload.owner);
  Manager manager = ManagerByMarks(cluster, workload.labels, workload.annotations);
  if (manager.empty() && key.ns == known::kKubeSystem && key.name == "coredns" &&
      workload.labels.Get("k8s-app") == "kube-dns" &&
      AnyNodeHasLabel(cluster, known::kControlPlane)) {
    manager.tool = Tool::kKubeadm;
  }
  return manager;
}

Manager ManagerOfPod(const Cluster& cluster, const Pod& pod) {
  if (const WorkloadPtr& workload = Lookup(cluster.workloads(), cluster.WorkloadOf(pod))) {
    return ManagerOfWorkload(cluster, *workload);
  }
  // Such as the ReplicaSet of an Argo Rollout.
  const WorkloadPtr& controller =
      Lookup(cluster.workloads(), {pod.controller.kind, {pod.key.ns, pod.controller.name}});
  if (controller && !controller->owner.empty() && !IsBuiltInController(controller->owner)) {
    return ManagerByOwner(cluster, controller->owner);
  }
  if (!pod.controller.empty() && !IsBuiltInController(pod.controller)) {
    return ManagerByOwner(cluster, pod.controller);
  }
  return ManagerByMarks(cluster, pod.labels, pod.annotations);
}

bool RunsNodeAutoscaler(const Workload& workload) {
  return workload.ref.kind == known::kDeployment &&
         std::ranges::any_of(workload.programs, [](const Program& program) {
           return program.image.find("cluster-autoscaler") != std::string::npos;
         });
}

}  // namespace

Manager ManagerOf(const Cluster& cluster, const Object& object) {
  if (const auto* workload = std::get_if<WorkloadPtr>(&object)) {
    return ManagerOfWorkload(cluster, **workload);
  }
  if (const auto* pod = std::get_if<PodPtr>(&object)) return ManagerOfPod(cluster, **pod);
  if (const auto* budget = std::get_if<BudgetPtr>(&object)) {
    if (!(*budget)->owner.empty()) return ManagerByOwner(cluster, (*budget)->owner);
    return ManagerByMarks(cluster, (*budget)->labels, (*budget)->annotations);
  }
  if (const auto* map = std::get_if<ConfigMapPtr>(&object)) {
    return ManagerByMarks(cluster, (*map)->labels, (*map)->annotations);
  }
  if (const auto* scaler = std::get_if<PodScalerPtr>(&object)) {
    if (!(*scaler)->owner.empty()) return ManagerByOwner(cluster, (*scaler)->owner);
    return ManagerByMarks(cluster, {}, (*scaler)->annotations);
  }
  return {};
}

Manager ManagerOfFlags(const Cluster& cluster) {
  const Workload* first = nullptr;
  for (const auto& [ref, workload] : cluster.workloads()) {
    if (RunsNodeAutoscaler(*workload) && (first == nullptr || ref < first->ref)) {
      first = workload.get();
    }
  }
  if (first != nullptr) return {Tool::kAutoscaler, {}, first->ref.key.ToString()};
  const Symbol service = ManagedService(cluster);
  return service.empty() ? Manager{} : Manager{Tool::kService, {}, service};
}

}  // namespace ebb
