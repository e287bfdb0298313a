#include "fix/report/hand_steps.h"

#include <algorithm>
#include <set>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "model/cloud.h"
#include "model/objects/well_known.h"
#include "report/sentences/template_marks.h"
#include "report/text/terminal.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

using HandSteps = std::vector<HandStep>;

std::string KubectlIn(const Symbol& ns) { return "kubectl -n " + ShellWord(ns.view()); }

/// Clears what the server has filled in, and would refuse in a new object.
void ClearGenerated(const Change& change, Json& patch) {
  if (change.target.kind == known::kPod) {
    if (At(patch, "spec").contains("priority")) patch["spec"]["preemptionPolicy"] = nullptr;
    return;
  }
  for (const char* key : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    if (!change.EditedPod()->labels.Has(key)) continue;
    patch["spec"]["selector"] = nullptr;
    patch["metadata"]["labels"][key] = nullptr;
    patch["spec"]["template"]["metadata"]["labels"][key] = nullptr;
  }
}

HandStep Recreation(const ProvedSet& set, const Change& change) {
  const Pod& pod = *change.cause.pod;
  if (change.target.kind == known::kPod && !pod.controller.empty()) {
    return {
        fmt::format("Make it in the pod template of {}, which ebb has not read, and have that "
                    "replace the pod.",
                    Spoken(change.cause.workload))};
  }
  Json patch = Json::object();
  for (const Change& other : set.changes) {
    const Json part = Json::parse(other.json, nullptr, false);
    if (other.target == change.target && part.is_object()) patch.update(part, true);
  }
  ClearGenerated(change, patch);
  const std::string kind = Lower(change.target.kind.view());
  const ObjectKey& key = change.target.key;
  return {
      fmt::format("A {}'s spec cannot change, so make it anew, by way of a file:",
                  kind == "pod" ? "pod" : "Job"),
      fmt::format("{0} get {1} {2} -o json | kubectl patch --local -f - -o json -p {3} > {4} && "
                  "kubectl replace --force -f {4}",
                  KubectlIn(key.ns), kind, ShellWord(key.name.view()), ShellWord(Dump(patch)),
                  ShellWord(fmt::format("ebb-{}-{}.json", kind, BaseName(key.name.view()))))};
}

HandSteps Reruns(const Change& change) {
  constexpr std::size_t kLongestStem = 57;  // A Job's name has at most 63 characters.
  std::set<Symbol> jobs;
  for (const PodPtr& pod : change.replaces) jobs.insert(pod->controller.name);
  HandSteps steps;
  for (const Symbol& job : jobs) {
    steps.push_back({fmt::format("Job {} keeps the old template, so then run it again:", job),
                     fmt::format("{0} create job {1} {2} && {0} delete job {3}",
                                 KubectlIn(change.target.key.ns),
                                 ShellWord(job.str().substr(0, kLongestStem) + "-again"),
                                 ShellWord("--from=cronjob/" + change.target.key.name.str()),
                                 ShellWord(job.view()))});
  }
  return steps;
}

HandStep Deletion(const Change& change) {
  std::string command = KubectlIn(change.target.key.ns) + " delete pod";
  for (const PodPtr& pod : change.replaces) command += " " + ShellWord(pod->key.name.view());
  if (change.tactic == Tactic::kReplacePod) return {"Run:", command};
  return {fmt::format("This {} keeps a pending pod as it is, so then delete that{}:",
                      change.target.kind, change.IsAutomatic() ? " (--apply and apply.sh do)" : ""),
          command};
}

/// EKS names the Auto Scaling group of such a pool itself, and sets its limits.
bool IsEksNodeGroup(const Cluster& cluster, const Symbol& name) {
  const NodeGroup& group = *cluster.FindGroup(name);
  const NodePtr node = group.nodes.empty() ? nullptr : cluster.FindNode(group.nodes.front());
  return node ? node->labels.Get("eks.amazonaws.com/nodegroup") == name
              : group.Id() != name && group.Id().view().starts_with("eks-");
}

HandSteps MaximumSteps(const Cluster& cluster, const Symbol& group,
                       const edits::GroupMaximum& edit) {
  const GroupSite& site = edit.site;
  const std::string id = ShellWord(site.id.view());
  // GKE has a group for each zone of a pool.
  const std::string pool = ShellWord(group.view().substr(0, group.view().find('/')));
  const std::string flag = fmt::format("--nodes={}:{}:{}", site.min, edit.to, site.id);
  HandSteps steps;
  if (IsEksNodeGroup(cluster, group)) {
    steps.push_back(
        {"On EKS:", fmt::format("aws eks update-nodegroup-config --cluster-name CLUSTER "
                                "--nodegroup-name {} --scaling-config maxSize={}",
                                pool, edit.to)});
  } else if (site.cloud == Cloud::kAws) {
    steps.push_back({"On AWS:", fmt::format("aws autoscaling update-auto-scaling-group "
                                            "--auto-scaling-group-name {} --max-size {}",
                                            id, edit.to)});
  } else if (site.cloud == Cloud::kAks && !site.in_flag) {
    steps.push_back(
        {"On AKS:",
         fmt::format("az aks nodepool update -g RESOURCE_GROUP --cluster-name CLUSTER -n "
                     "{} --update-cluster-autoscaler --min-count {} --max-count {}",
                     pool, site.min, edit.to)});
  } else if (site.cloud == Cloud::kGke && !site.in_flag) {
    steps.push_back({"On GKE, where the limits count for each zone:",
                     fmt::format("gcloud container node-pools update {} --cluster CLUSTER "
                                 "--enable-autoscaling --min-nodes {} --max-nodes {}",
                                 pool, site.min, edit.to)});
  }
  if (site.in_flag) {
    steps.push_back({fmt::format("Set {} in the autoscaler's arguments.", flag)});
  } else if (steps.empty()) {
    steps.push_back({fmt::format(
        "Raise it where the group is defined: at its provider, or with the autoscaler's {}.",
        flag)});
  }
  return steps;
}

HandStep CapacityStep(const ObjectRef& machines, const edits::GroupTemplate& edit) {
  std::string command =
      fmt::format("{} annotate --overwrite {} {}", KubectlIn(machines.key.ns),
                  Lower(machines.kind.view()), ShellWord(machines.key.name.view()));
  const auto add = [&](std::string_view name, std::string_view value) {
    command += " " + ShellWord(fmt::format("capacity.cluster-autoscaler.kubernetes.io/{}={}", name,
                                           value));
  };
  for (const auto& [resource, amount] : edit.resources) {
    if (resource == known::kCpu) {
      add("cpu", "CORES");
    } else if (resource == known::kMemory) {
      add("memory", "MEMORY");
    } else if (resource == "ephemeral-storage") {
      add("ephemeral-disk", "DISK");
    } else {
      add("gpu-type", resource.view());
      add("gpu-count", "COUNT");
    }
  }
  std::vector<std::string> labels;
  for (const auto& [key, value] : edit.labels) labels.push_back(fmt::format("{}={}", key, value));
  if (!labels.empty()) add("labels", Join(labels, ","));
  return {"Unless its infrastructure template states a capacity, give its machines' real sizes:",
          command};
}

HandStep TagStep(const edits::GroupTemplate& edit) {
  std::string command = "aws autoscaling create-or-update-tags --tags";
  const auto add = [&](std::string_view sort, const Symbol& key, std::string_view value) {
    command +=
        " " + ShellWord(fmt::format(
                  "ResourceId={},ResourceType=auto-scaling-group,Key=k8s.io/cluster-autoscaler/"
                  "node-template/{}/{},Value={},PropagateAtLaunch=false",
                  edit.site.id, sort, key, value));
  };
  for (const auto& [key, value] : edit.labels) add("label", key, value.view());
  for (const auto& [resource, amount] : edit.resources)
    add("resources", resource, amount.ToString());
  return {edit.resources.empty()
              ? "Tag its Auto Scaling group:"
              : "Tag its Auto Scaling group, best with its machines' real amount:",
          command};
}

HandSteps TemplateSteps(const Cluster& cluster, const Symbol& group,
                        const edits::GroupTemplate& edit) {
  if (const WorkloadPtr machines = MachineGroupBehind(cluster, group))
    return {CapacityStep(machines->ref, edit)};
  if (edit.site.cloud == Cloud::kAws) return {TagStep(edit)};
  std::vector<std::string> marks;
  for (const auto& [key, value] : edit.labels) {
    marks.push_back(
        TemplateMark(cluster, group, {.requirement = Requirement{key, Operator::kIn, {value}}}));
  }
  const Resources amounts = Resources::From(edit.resources);
  for (const auto& [resource, amount] : edit.resources)
    marks.push_back(
        TemplateMark(cluster, group, {Filter::kResource, resource, amounts.Get(resource)}));
  return {{fmt::format("Set {}.", ListOf(marks))}};
}

}  // namespace

std::vector<HandStep> HandStepsFor(const ProvedSet& set, const Change& change,
                                   const Cluster& cluster) {
  const Symbol& name = change.target.key.name;
  if (const auto* maximum = std::get_if<edits::GroupMaximum>(&change.edit))
    return MaximumSteps(cluster, name, *maximum);
  if (const auto* described = std::get_if<edits::GroupTemplate>(&change.edit))
    return TemplateSteps(cluster, name, *described);
  if (change.tactic == Tactic::kUncordon)
    return {{"Run:", "kubectl uncordon " + ShellWord(name.view())}};
  if (&change != &std::ranges::equal_range(set.changes, change.target, {}, &Change::target).back())
    return {};
  if (change.Recreates()) return {Recreation(set, change)};
  if (change.replaces.empty()) return {};
  return change.target.kind == "CronJob" ? Reruns(change) : HandSteps{Deletion(change)};
}

}  // namespace ebb::report
