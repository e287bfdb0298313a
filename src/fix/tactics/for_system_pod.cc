#include <algorithm>

#include <fmt/format.h>

#include "fix/prove/pdb_status.h"
#include "fix/prove/rollout.h"
#include "fix/tactics/candidates.h"
#include "fix/tactics/flags.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

/// A budget over other workloads' pods would cover some twice, or release them unasked.
bool SelectsOnlyOwn(const Problem& problem, const Pdb& budget) {
  const Cluster& cluster = problem.cluster_index.cluster();
  return budget.Selects(problem.pod()) &&
         std::ranges::all_of(problem.cluster_index.PodsSelectedBy(budget).samples,
                             [&](const PodPtr& pod) {
                               return cluster.WorkloadOf(*pod) == problem.cause.workload &&
                                      problem.cluster.PdbsSelecting(*pod).empty();
                             });
}

Symbol FreeBudgetName(const Problem& problem) {
  const ObjectKey& key = problem.cause.workload.key;
  Symbol name = key.name;
  for (int index = 2; problem.cluster.pdbs().contains({key.ns, name}); ++index) {
    name = fmt::format("{}-{}", key.name, index);
  }
  return name;
}

Option AddPdb(const Problem& problem) {
  const Pod& pod = problem.pod();
  if (!HasScale(pod)) return {};
  std::vector<Selector> selectors;
  const WorkloadPtr& workload = Lookup(problem.cluster.workloads(), problem.cause.workload);
  if (workload && workload->selector) selectors.push_back(*workload->selector);
  selectors.push_back(Selector::Of(workload && workload->pod_template
                                       ? workload->pod_template->labels
                                       : pod.labels.Without(known::kPodTemplateHash)));
  Pdb budget{.key = {pod.key.ns, FreeBudgetName(problem)},
             .api_version = "policy/v1",
             .max_unavailable = CountOrPercent{1},
             .has_status = false};
  for (const Selector& selector : selectors) {
    budget.selector = selector;
    if (selector.requirements.empty() || !SelectsOnlyOwn(problem, budget)) continue;
    const bool alone = problem.cluster_index.PodsOf(problem.cause.workload).size() < 2;
    return problem.Creating(Freeze(budget), Tactic::kAddBudget, alone ? Risk::kMedium : Risk::kLow);
  }
  return {};
}

Option PreferControlPlane(const Problem& problem) {
  const WorkloadPtr workload = problem.Editable();
  if (!workload || workload->ref.kind != known::kDeployment) return {};
  for (const NodePtr& destination : problem.staying.nodes()) {
    if (!destination->IsControlPlane() || !Admits(*destination, *problem.pod().shape->node_rules))
      continue;
    const Symbol& key =
        destination->labels.Has(known::kControlPlane) ? known::kControlPlane : known::kMaster;
    constexpr std::int32_t kHeaviest = 100;
    return problem.Editing(
        workload, Tactic::kPreferControlPlane, Risk::kMedium,
        edits::PreferNodes{{kHeaviest, {.labels = {{key, Operator::kExists, {}}}}}});
  }
  return {};
}

Option Steer(const Problem& problem) {
  const WorkloadPtr workload = problem.Editable();
  if (!workload) return {};
  const NodeRules& rules = *workload->pod_template->shape->node_rules;
  const NodeGroup* own = problem.cluster.GroupOf(problem.node->name);
  for (const NodePtr& destination : problem.staying.nodes()) {
    if (problem.cluster.GroupOf(destination->name) == own || !Admits(*destination, rules) ||
        Differ(*problem.node, *destination, known::kOs)) {
      continue;
    }
    if (const auto label = problem.staying.GroupLabel(*destination)) {
      return problem.Editing(
          workload, Tactic::kSteer, Risk::kMedium,
          edits::ChooseNodes{rules.selector.With(label->first, label->second), rules.affinity});
    }
  }
  return {};
}

}  // namespace

Options ForSystemPod(const Problem& problem) {
  Option corrected = CorrectAnnotation(problem);
  Option marked = corrected.empty() ? MarkSafe(problem, Risk::kMedium) : Option{};
  Option fewer = DependsOnReplicas(problem.cluster_index, problem.cause)
                     ? ScaleDownInProportion(problem)
                     : Option{};
  return {std::move(corrected),
          AddPdb(problem),
          std::move(fewer),
          PreferControlPlane(problem),
          Steer(problem),
          std::move(marked),
          problem.SettingFlag(kSystemPodsFlag, "false", Risk::kHigh)};
}

}  // namespace ebb::fix
