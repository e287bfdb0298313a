#include "report/sentences/pod_sentences.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/sentences/evidence_of.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string_view MediumName(LocalMedium medium) {
  switch (medium) {
    case LocalMedium::kEmptyDir:
      return "emptyDir";
    case LocalMedium::kMemory:
      return "memory-backed emptyDir";
    case LocalMedium::kHostPath:
      return "hostPath";
  }
  return {};
}

std::string VolumesByMedium(const std::vector<LocalVolume>& volumes) {
  std::vector<std::string> parts;
  for (const auto medium : {LocalMedium::kEmptyDir, LocalMedium::kMemory, LocalMedium::kHostPath}) {
    std::vector<std::string> names;
    for (const LocalVolume& volume : volumes) {
      if (volume.medium == medium) names.push_back(volume.name.str());
    }
    if (names.empty()) continue;
    parts.push_back(fmt::format("the {} {} {}", MediumName(medium),
                                Agree(std::ssize(names), "volume", "volumes"), ListOf(names)));
  }
  return Join(parts, ", and ");
}

bool IsAboutNodeLabels(const RefusalCount& count) {
  return count.refusal.filter == Filter::kNodeSelector ||
         count.refusal.filter == Filter::kNodeAffinity;
}

/// All that the pod's selector and affinity ask, since no one entry need be the rare one.
std::string WantedNodeLabels(const NodeRules& rules) {
  std::vector<std::string> parts;
  if (!rules.selector.empty()) {
    parts.push_back(Selector::Of(rules.selector).ToString() + " by its nodeSelector");
  }
  if (rules.affinity) {
    std::vector<std::string> terms;
    for (const NodeTerm& term : rules.affinity->terms) {
      Selector all{term.labels};
      all.requirements.insert(all.requirements.end(), term.fields.begin(), term.fields.end());
      terms.push_back(all.ToString());
    }
    parts.push_back(Join(terms, " or ") + " by its node affinity");
  }
  return Join(parts, " and ");
}

}  // namespace

std::string BudgetTerms(const Pdb& budget) {
  if (budget.min_available) return "minAvailable: " + budget.min_available->ToString();
  if (budget.max_unavailable) return "maxUnavailable: " + budget.max_unavailable->ToString();
  return "no minAvailable or maxUnavailable";
}

std::string DescribeVolumes(const LocalStorage& storage) {
  std::vector<LocalVolume> own;
  std::vector<LocalVolume> injected;
  for (const LocalVolume& volume : storage.volumes) {
    const bool added = std::ranges::find(storage.injected, volume.name) != storage.injected.end();
    (added && !storage.sidecar.empty() ? injected : own).push_back(volume);
  }
  if (injected.empty()) return VolumesByMedium(own);
  const std::string added = fmt::format("{}, which came with the injected sidecar {}",
                                        VolumesByMedium(injected), storage.sidecar);
  return own.empty() ? added : fmt::format("{}; and {}", VolumesByMedium(own), added);
}

std::string DescribeClaims(const LocalData& data) {
  std::vector<std::string> pvcs;
  for (const VolumePtr& volume : data.volumes) pvcs.push_back(volume->claim.ToString());
  return fmt::format("the only copy of the data of the {} {}",
                     Agree(std::ssize(pvcs), "claim", "claims"), ListOf(pvcs));
}

std::string DescribeBudgets(const PdbProblem& problem) {
  if (problem.budgets.empty()) return "a PodDisruptionBudget that allows no eviction";
  if (problem.overlap) {
    std::vector<std::string> names;
    names.reserve(problem.budgets.size());
    for (const PdbPtr& budget : problem.budgets) names.push_back(budget->key.ToString());
    return fmt::format(
        "the PodDisruptionBudgets {}, and the API refuses to evict a pod that has more than one",
        ListOf(names));
  }
  const Pdb& budget = *problem.budgets.front();
  const std::string name = "the PodDisruptionBudget " + budget.key.ToString();
  const PdbStatus& status = budget.status;
  if (problem.stranded > 0) {
    return fmt::format("{}, which allows {}, but {} would stay pending until the node has gone",
                       name, Count(status.disruptions_allowed, "eviction"),
                       Count(problem.stranded, "pod"));
  }
  if (problem.permanent && budget.has_status && status.expected_pods == 0) {
    return fmt::format(
        "{}, which allows no eviction because its status counts no pods, as when it also selects "
        "those of a Job or a DaemonSet: it has {}",
        name, BudgetTerms(budget));
  }
  if (problem.permanent) {
    return fmt::format(
        "{}, which can never allow an eviction: it has {} and covers {}{}", name,
        BudgetTerms(budget), Count(status.expected_pods - problem.finished, "pod"),
        problem.finished > 0 ? fmt::format(", beside {} finished", problem.finished) : "");
  }
  std::string text =
      fmt::format("{}, which allows no eviction for now: it has {}, and {} of {} {} healthy", name,
                  BudgetTerms(budget), status.current_healthy, Count(status.expected_pods, "pod"),
                  Agree(status.expected_pods == 1 ? 1 : status.current_healthy, "is", "are"));
  if (const PodPtr& sick = problem.unhealthy) {
    text += fmt::format(
        "; {} is {}", sick->key.ToString(),
        sick->waiting_reason.empty() ? "not ready" : "in " + sick->waiting_reason.str());
  }
  return text;
}

NoPlaceParts SplitNoPlace(const Blocker& blocker) {
  const auto& evidence = EvidenceOf<NoPlace>(blocker.evidence);
  NoPlaceParts parts{.lead = "has no place to go"};
  if (evidence.successor_differs) parts.lead += " at the size that its successor will have";
  if (!evidence.refusals) return parts;
  parts.rest = *evidence.refusals;
  if (parts.rest.empty()) {
    parts.lead += ": there is no other node";
  } else if (evidence.crowded_out) {
    parts.lead += " once the other pods from its node have moved";
  } else if (const std::string wanted = WantedNodeLabels(*blocker.pod->shape->node_rules);
             evidence.last_matching_node && !wanted.empty()) {
    parts.lead += fmt::format(": it needs {}, and this is the last such node", wanted);
    std::erase_if(parts.rest, IsAboutNodeLabels);
  }
  return parts;
}

std::string NotReplicatedCause(const OwnerProblem& problem, const Rules& rules) {
  if (problem.controller.empty()) return "is a bare pod: no controller would recreate it";
  return fmt::format(
      "is controlled by a {} ({}), a kind that the autoscaler does not trust to recreate it{}",
      problem.controller.kind, problem.controller.api_version,
      rules.has_controller_and_unready_flags ? " (--skip-nodes-with-custom-controller-pods)" : "");
}

std::string SystemPodCause(const Timer& timer, const Wording& wording) {
  std::string cause =
      "runs in kube-system with no PodDisruptionBudget, so the autoscaler will not evict it";
  if (timer.until >= kNever) return cause;
  return fmt::format("{} until it is {} old, at {}", cause,
                     FormatDuration(wording.policy.scale_down.system_pod_timeout),
                     FormatTime(timer.until));
}

std::string UnsupportedCause(const Blocker& blocker) {
  std::vector<std::string> fields = Strings(blocker.pod->shape->unsupported);
  if (const auto& refusals = EvidenceOf<NoPlace>(blocker.evidence).refusals;
      fields.empty() && refusals) {
    for (const RefusalCount& count : *refusals) {
      if (count.refusal.filter != Filter::kUnsupported) continue;
      fields.push_back(count.refusal.subject.str());
    }
  }
  return fmt::format("uses {}, which ebb cannot evaluate, so ebb does not risk moving it",
                     fields.empty() ? "a constraint" : ListOf(fields));
}

}  // namespace ebb::report
