#include <cmath>

#include <fmt/format.h>

#include "fix/tactics/candidates.h"
#include "fix/tactics/flags.h"
#include "model/objects/well_known.h"

namespace ebb::fix {
namespace {

Option LowerMinimum(const Problem& problem) {
  const NodeGroup* group = problem.cluster.GroupOf(problem.node->name);
  const NodeGroup* unchanged = problem.cluster_index.cluster().GroupOf(problem.node->name);
  if (!problem.named || group == nullptr || unchanged == nullptr) return {};
  const std::int32_t wanted = group->Target() - 1;
  if (wanted < (InSystemPool(*problem.node) ? 1 : 0)) return {};
  return {problem.Drafted(Tactic::kLowerMinimum, Risk::kMedium, {"NodeGroup", {{}, group->name}},
                          edits::GroupMinimum{unchanged->Minimum(), wanted})};
}

Options ForUtilization(const Problem& problem) {
  const auto* use = std::get_if<Utilization>(&problem.cause.evidence);
  if (use == nullptr || use->gpu) return {};
  Options options;
  if (!problem.policy.scale_down.ignore_daemonsets_utilization && use->daemon_share < 1 &&
      (use->value - use->daemon_share) / (1 - use->daemon_share) < use->threshold) {
    options.push_back(problem.SettingFlag(kIgnoreDaemonsFlag, "true", Risk::kLow));
  }
  constexpr double kStep = 0.05;
  const double threshold = (std::floor(use->value / kStep + 1e-9) + 1) * kStep;
  if (problem.named && threshold < 1) {
    options.push_back(
        problem.SettingFlag(kThresholdFlag, fmt::format("{:.2g}", threshold), Risk::kMedium));
  }
  return options;
}

}  // namespace

Options ForNode(const Problem& problem) {
  const Reason reason = problem.cause.reason;
  if (reason == Reason::kNodeGroupMinSizeReached) return {LowerMinimum(problem)};
  if (reason == Reason::kNotUnderutilized) return ForUtilization(problem);
  if (reason == Reason::kScaleDownDisabled) {
    return {problem.SettingFlag(kScaleDownFlag, "true", Risk::kMedium)};
  }
  if (reason == Reason::kScaleDownUnreadyDisabled) {
    return {problem.SettingFlag(kUnreadyFlag, "true", Risk::kMedium)};
  }
  if (reason == Reason::kScaleDownDisabledAnnotation && problem.allow_protected) {
    return {problem.Editing(problem.node, Tactic::kUnmark, Risk::kHigh,
                            edits::Annotate{.remove = {known::kScaleDownDisabled}})};
  }
  return {};
}

}  // namespace ebb::fix
