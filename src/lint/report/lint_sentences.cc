#include "lint/report/lint_sentences.h"

#include <iterator>
#include <variant>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/karpenter/remedies.h"
#include "report/karpenter/rule_sentences.h"
#include "report/sentences/evidence_of.h"
#include "report/sentences/pod_sentences.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

const Evidence& LintEvidence(const Finding& finding) {
  return std::visit([](const auto& cause) -> const Evidence& { return cause.evidence; },
                    finding.cause);
}

const Pdb& LintBudget(const Finding& finding) {
  return *EvidenceOf<PdbProblem>(LintEvidence(finding)).budgets.front();
}

std::string LintAnnotate(const Label& entry) {
  return fmt::format("annotate its pods {}: \"{}\"", entry.first, entry.second);
}

std::string LintBudgetProblem(const Finding& finding) {
  using enum Finding::Replicas;
  const Pdb& budget = LintBudget(finding);
  const std::string subject = finding.workload == budget.ref()
                                  ? Spoken(budget.ref())
                                  : fmt::format("{} is under the {}, which",
                                                Spoken(finding.workload), Spoken(budget.ref()));
  const std::string terms = BudgetTerms(budget);
  const std::string pods = Count(budget.status.expected_pods, "pod");
  switch (finding.replicas) {
    case kAny:
      return fmt::format("{} can never allow an eviction: it has {}", subject, terms);
    case kStated:
      return fmt::format("{} can never allow an eviction: it has {} and covers {}", subject, terms,
                         pods);
    case kDefault:
      return fmt::format(
          "{} allows no eviction: it has {} and covers {}, unless something else sets replicas",
          subject, terms, pods);
    case kScalerMinimum:
      return fmt::format(
          "{} allows no eviction while the HorizontalPodAutoscaler is at its minimum: it has {} "
          "and then covers {}",
          subject, terms, pods);
  }
  return {};
}

std::string LintSystemPod(const Finding& finding, const Policy& policy) {
  const bool ages = EvidenceOf<Timer>(LintEvidence(finding)).until < kNever;
  return fmt::format(
      "runs in kube-system, and no PodDisruptionBudget in these files selects it, so each pod "
      "holds its node {}",
      ages ? fmt::format("until it is {} old (before cluster-autoscaler 1.33, for ever)",
                         FormatDuration(policy.scale_down.system_pod_timeout))
           : "for ever");
}

std::string LintNodePool(const Finding& finding) {
  if (finding.rule == LintRule::kConsolidationDisabled) {
    return "has consolidateAfter: Never, which keeps even its empty nodes until they expire";
  }
  const auto& room = KarpenterEvidenceOf<BudgetRoom>(LintEvidence(finding));
  const std::string budget = fmt::format("has a budget ({})", BudgetTerms(room.budget));
  if (room.invalid) return budget + " whose schedule does not parse, which stops every disruption";
  if (finding.rule == LintRule::kNodePoolBudgetZero) {
    return fmt::format(
        "{} by which {} node ever goes", budget,
        room.method == KarpenterMethod::kEmpty ? "not even an empty" : "no underused");
  }
  return budget +
         " that reads like a permission, but a budget only restricts: outside its schedule nodes "
         "are disrupted too";
}

std::string LintPredicate(const Finding& finding, const Policy& policy) {
  using enum LintRule;
  if (finding.rule >= kConsolidationDisabled) return LintNodePool(finding);
  if (finding.rule == kUnmovableKubeSystemPod) return LintSystemPod(finding, policy);
  if (finding.rule == kProtectedOnlyBySidecar) {
    return fmt::format(
        "is a notebook that is protected from eviction only by {}; a change to the injector, or a "
        "blanket annotation, would end its user's session",
        DescribeVolumes(EvidenceOf<LocalStorage>(LintEvidence(finding))));
  }
  if (finding.rule == kBudgetOverJob) {
    return fmt::format(
        "is under the {}, which has {}. Kubernetes cannot work that out for a Job, so while the "
        "Job has a pod, the budget allows no eviction of any pod that it selects",
        Spoken(LintBudget(finding).ref()), BudgetTerms(LintBudget(finding)));
  }
  if (finding.rule == kUnquotedBoolean) {
    return fmt::format(
        "has {} in its {} with an unquoted value that YAML reads as a boolean, and Kubernetes "
        "takes only strings there",
        finding.field.back(), finding.field[finding.field.size() - 2]);
  }
  if (const auto* problem = std::get_if<AnnotationProblem>(&LintEvidence(finding));
      problem != nullptr && problem->holder.kind == known::kJob &&
      finding.workload.kind == "CronJob") {
    return fmt::format(
        "has {} in spec.jobTemplate.metadata, which marks the Job and not its pods: move it to "
        "spec.jobTemplate.spec.template.metadata.annotations",
        problem->written.first);
  }
  if (finding.rule == kHardSpreadSticks) {
    return "has a hard spread over kubernetes.io/hostname in which a drained node still counts, so "
           "once every node has a replica, an evicted one fits nowhere while its node exists";
  }
  return std::visit([&](const auto& cause) { return Describe(cause, Wording{policy, Time()}); },
                    finding.cause);
}

std::string LintStorageAdvice(const Finding& finding) {
  if (finding.protection == Protection::kJob) return "It holds its node until it has finished";
  if (finding.protection != Protection::kNone) {
    return fmt::format(
        "If it is meant to hold its node, {}. If it may move and lose those volumes, list them in "
        "{}",
        LintAnnotate({known::kSafeToEvict, known::kFalse}), known::kSafeLocalVolumes);
  }
  if (!finding.fix) return {};
  return fmt::format(
      "{}, {}", finding.fixable ? "To let it move" : "If it can do without what is stored there",
      LintAnnotate(finding.fix->entry));
}

std::string ReplicasThatWouldDo(const Finding& finding) {
  constexpr std::int64_t kMostMore = 100;
  const Pdb& budget = LintBudget(finding);
  if (!budget.min_available || finding.replicas == Finding::Replicas::kAny) return {};
  const std::int64_t present = budget.status.expected_pods;
  for (std::int64_t more = 1; more <= kMostMore && present + more < INT32_MAX; ++more) {
    const auto pods = static_cast<std::int32_t>(present + more);
    if (budget.StatusFor(pods, pods).disruptions_allowed == 0) continue;
    return ", or add " + (more == 1 ? "a replica" : Count(more, "replica"));
  }
  return {};
}

std::string LintFix(const Finding& finding) {
  using enum LintRule;
  switch (finding.rule) {
    case kNotReplicated:
      return fmt::format(
          "Run it under a Deployment, a StatefulSet or a Job; or, if it may be lost, {}",
          LintAnnotate({known::kSafeToEvict, known::kTrue}));
    case kMinReplicasReached:
      return "Add replicas";
    case kUnmovableKubeSystemPod:
      return "Give it a PodDisruptionBudget with maxUnavailable: 1";
    case kNotSafeToEvictAnnotation:
      return "No node that runs it is ever scaled down, so keep it on a group that stays";
    case kLocalStorageRequested:
      return LintStorageAdvice(finding);
    case kNotEnoughPdb:
      if (finding.workload.kind == known::kJob || finding.workload.kind == "CronJob") {
        return "Lower minAvailable, or narrow the budget's selector to leave the Job out";
      }
      return "Use maxUnavailable: 1 instead" + ReplicasThatWouldDo(finding);
    case kProtectionIgnored:
      return "A PodDisruptionBudget that selects it keeps the annotation in force";
    case kProtectedOnlyBySidecar:
      return Capitalized(LintAnnotate({known::kSafeToEvict, known::kFalse}));
    case kDoNotDisruptPod:
      if (finding.workload.kind == known::kDaemonSet) return "That holds every node: remove it";
      [[fallthrough]];
    case kPreferenceNeedsNode: {
      std::string remedy =
          KarpenterRemedy(std::get<Blocker>(finding.cause), {finding.lint_policy->policy, Time()});
      remedy.pop_back();
      return remedy;
    }
    case kBarePodLost:
    case kConsolidationDisabled:
    case kNodePoolBudgetZero:
    case kBudgetOnlyRestricts:
    case kOverlappingBudgets:
    case kHardSpreadSticks:
    case kBudgetSelectsNothing:
    case kPodReturnsToNode:
    case kBudgetOverJob:
    case kUnquotedBoolean:
      return std::string(LintWordsOf(finding.rule).remedy);
    case kIneffectiveAnnotation:
    case kGracePeriodCapped:
    case kStatefulPodEvicted:
      break;
  }
  return {};
}

}  // namespace

std::string LintProblem(const Finding& finding) {
  if (finding.rule == LintRule::kNotEnoughPdb) return LintBudgetProblem(finding);
  if (finding.rule == LintRule::kBudgetSelectsNothing) {
    const Pdb& budget = LintBudget(finding);
    return fmt::format("{} is not selected by the {}, which asks for {}", Spoken(finding.workload),
                       Spoken(budget.ref()), budget.selector.value_or(Selector()).ToString());
  }
  return fmt::format("{} {}", Spoken(finding.workload),
                     LintPredicate(finding, finding.lint_policy->policy));
}

std::string LintAdvice(const Finding& finding) {
  if (finding.generated && finding.rule == LintRule::kNotReplicated) {
    return "Only its operator can say whether it may move";
  }
  const std::string fix = LintFix(finding);
  const bool no_change = finding.protection == Protection::kJob || fix.empty();
  return finding.generated && !no_change ? fix + ". Make the change in whatever generates it" : fix;
}

std::string LintMessage(const Finding& finding) {
  const std::string advice = LintAdvice(finding);
  return LintProblem(finding) + (advice.empty() ? "" : ". " + advice);
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long texts run over several lines
const LintRuleWords& LintWordsOf(LintRule rule) {
  static constexpr LintRuleWords kWords[] = {
      {"A pod that no known controller would recreate holds its node",
       "Run it under a Deployment, a StatefulSet or a Job, or mark it safe to evict"},
      {"A workload with fewer replicas than --min-replica-count holds its nodes",
       "Add replicas, or lower the flag"},
      {"A kube-system pod without a disruption budget holds its node",
       "Give it a PodDisruptionBudget with maxUnavailable: 1"},
      {"A pod that is marked not safe to evict holds its node",
       "Keep it on a group that stays, or remove the annotation if it may move"},
      {"An emptyDir or hostPath volume holds the pod's node",
       "List the volumes that it can lose in the pod's annotation "
       "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"},
      {"A disruption budget allows no eviction even when every pod is healthy",
       "Loosen the budget, or add replicas"},
      {"Two disruption budgets select one pod, so every eviction fails",
       "Keep one of them, or narrow their selectors"},
      {"An autoscaler annotation is misspelt, misplaced or has a value that is not read",
       "Write it on the pod template, with the key and the value that the finding gives"},
      {"A drain gives the pod less time to stop than it asks for",
       "Shorten terminationGracePeriodSeconds, or raise --max-graceful-termination-sec"},
      {"An old kube-system pod is evicted although it is marked not safe to evict",
       "Give it a PodDisruptionBudget, which keeps the annotation in force"},
      {"A notebook is marked safe to evict",
       "Remove the annotation, since an eviction ends its user's session"},
      {"Only the volumes of an injected sidecar keep a notebook from being evicted",
       "Mark its pod not safe to evict"},
      {"A hard spread over hostnames leaves an evicted pod nowhere to go",
       "Set nodeTaintsPolicy: Honor, or whenUnsatisfiable: ScheduleAnyway"},
      {"A disruption budget does not select the workload that it is named after",
       "Make its selector match the labels of the pod template"},
      {"A toleration lets an evicted pod back onto the node that is being drained",
       "Tolerate only the taints that the pod needs, each by its key"},
      {"A disruption budget with maxUnavailable or a percentage selects the pods of a Job",
       "Narrow the budget's selector to leave the Job out, or give minAvailable as a number"},
      {"An annotation, a label or a node selector has a boolean, where only a string will do",
       "Put the value in quotes; in a Helm template, pipe it through quote"},
      {"A pod that is annotated karpenter.sh/do-not-disrupt holds its node",
       "Remove the annotation, give it a duration, or run the pod on a NodePool of small nodes"},
      {"Karpenter keeps a node for each replica to meet a soft rule",
       "Drop the rule, raise its maxSkew, or run Karpenter with PREFERENCE_POLICY=Ignore"},
      {"Karpenter evicts a pod that no controller would recreate",
       "Run it under a controller, or annotate it karpenter.sh/do-not-disrupt: \"true\""},
      {"A NodePool never consolidates its nodes", "Give consolidateAfter a duration, such as 5m"},
      {"A NodePool's disruption budget is 0 at all times",
       "Raise the budget, or give it a schedule that parses and that leaves some hours free"},
      {"A NodePool's scheduled budget is taken for a permission",
       "Add a budget of nodes: \"0\" for the other hours, in UTC"},
  };
  static_assert(std::size(kWords) == kLintRuleCount);
  return kWords[static_cast<std::size_t>(rule)];
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace ebb::report
