#include "report/sentences/heal_sentences.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <set>

#include <fmt/format.h>

#include "model/annotations/heal_mark.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kHoldsInOneLine = 3;
constexpr std::size_t kPodsInOneLine = 5;

constexpr auto kHealStepNames = std::to_array<std::string_view>(
    {"Watching",   "OptedOut", "Elsewhere", "Halted", "CordonLimit", "Cordon",    "Confirming",
     "Recovering", "Uncordon", "Held",      "Queued", "GroupQueued", "Replacing", "Pausing",
     "Retrying",   "Drain",    "Draining",  "Done",   "GiveUp",      "Failed"});
static_assert(kHealStepNames.size() == static_cast<std::size_t>(Heal::Step::kFailed) + 1);

bool PrecedesLaunch(Heal::Step step) {
  return step == Heal::Step::kWatching || step == Heal::Step::kCordon ||
         step == Heal::Step::kConfirming;
}

bool HasForecast(Heal::Step step) {
  return PrecedesLaunch(step) || (step >= Heal::Step::kHeld && step <= Heal::Step::kDrain);
}

std::int64_t PlacelessPods(const Heal& heal) {
  return std::ranges::count_if(heal.moves, [](const Move& move) { return move.to.empty(); });
}

std::string WhyReplace(const Heal& heal) {
  switch (heal.need) {
    case Heal::Need::kPods:
      return Count(PlacelessPods(heal), "pod has", "pods have") + " no place on the other nodes";
    case Heal::Need::kMinimum:
      return fmt::format("the group {} would fall under its minimum", heal.group);
    case Heal::Need::kCount:
      return fmt::format("--heal-keep-count keeps the group {} at {}", heal.group,
                         Count(heal.size, "node"));
    case Heal::Need::kClusterMinimum:
      return "the cluster would fall under " + Describe(heal.limit);
  }
  return {};
}

std::string WhereItsPodsGo(const Heal& heal) {
  if (heal.moves.empty()) return "no pod has to move";
  const std::int64_t placeless = PlacelessPods(heal);
  if (placeless == 0)
    return Count(std::ssize(heal.moves), "pod fits", "pods fit") + " on the other nodes";
  return fmt::format("{} of {} will be pending until there is room", placeless,
                     Count(std::ssize(heal.moves), "pod"));
}

std::string DeadlineNote(const Heal& heal, const Wording& wording) {
  if (heal.deadline >= kNever || heal.deadline <= wording.now) return "";
  return fmt::format(
      " until {}, when {}", FormatTime(heal.deadline),
      wording.policy.heal.deadline_evicts ? "protected pods are evicted" : "it is given up");
}

}  // namespace

std::string Describe(const Breaker& breaker, const HealPolicy& policy) {
  constexpr std::string_view kEffect = "so the breaker has stopped all cordons and deletions";
  if (breaker.limit == Breaker::Limit::kSickReplacements) {
    return fmt::format("{} fell sick within {}, which reaches --heal-breaker-replacements={}, {}",
                       Count(breaker.sick, "replacement node"), Roughly(policy.breaker_window),
                       policy.breaker_replacements, kEffect);
  }
  return fmt::format(
      "{} of {} {} sick, which is over both --heal-breaker-count={} and "
      "--heal-breaker-share={}/{}, {}",
      breaker.sick, Count(breaker.total, "node"), Agree(breaker.sick, "looks", "look"),
      policy.breaker_count, policy.breaker_share.numerator, policy.breaker_share.denominator,
      kEffect);
}

std::string_view NameOf(Heal::Step step) {
  return kHealStepNames.at(static_cast<std::size_t>(step));
}

bool NeedsAttention(const Heal& heal) {
  using Step = Heal::Step;
  // Only a rescue looks at the pods of a halted node.
  if (heal.step == Step::kHalted) return !heal.blockers.empty();
  return heal.step == Step::kHeld || heal.step == Step::kRetrying ||
         heal.step == Step::kCordonLimit || heal.step == Step::kGiveUp ||
         heal.step == Step::kFailed;
}

std::string SymptomOf(const Heal& heal, const Wording& wording) {
  const HealCondition& condition = heal.condition;
  const NodeCondition* present = heal.node->FindCondition(condition.type);
  const std::string name = fmt::format("{}={}", condition.type, condition.status);
  if (present == nullptr || present->status != condition.status) return "no longer has " + name;
  if (heal.since == Time() || heal.since + std::chrono::seconds(1) > wording.now)
    return "has " + name;
  return fmt::format("has had {} for {}", name, Roughly(wording.now - heal.since));
}

std::string StatusOf(const Heal& heal, const Wording& wording) {
  const HealPolicy& policy = wording.policy.heal;
  const std::string until = heal.until < kNever ? FormatTime(heal.until) : "";
  switch (heal.step) {
    case Heal::Step::kWatching:
      return fmt::format("counts as sick from {}, if that lasts", until);
    case Heal::Step::kOptedOut:
      return fmt::format("is left alone, because it has {}=true", kHealDisabled);
    case Heal::Step::kElsewhere:
      return fmt::format("is left to another healer, {}",
                         HealMarkOf(*heal.node).value_or(HealMark{}).healer);
    case Heal::Step::kHalted:
      return "is left as it is while the breaker is tripped";
    case Heal::Step::kCordonLimit:
      return fmt::format("is not cordoned yet, because --heal-max-cordoned={} is reached",
                         policy.max_cordoned);
    case Heal::Step::kCordon:
      return heal.node->unschedulable ? "is cordoned already" : "is due to be cordoned";
    case Heal::Step::kConfirming:
      return fmt::format("waits, cordoned, until {} in case that clears", until);
    case Heal::Step::kRecovering:
      return fmt::format("stays cordoned until {} in case it comes back", until);
    case Heal::Step::kUncordon:
      return policy.enabled() ? "is due to be released from healing"
                              : "is due to be released, because no --heal-condition is given";
    case Heal::Step::kHeld:
      return "is cordoned and held" + DeadlineNote(heal, wording);
    case Heal::Step::kQueued:
      return fmt::format("waits its turn, cordoned, under --heal-max-parallel={}",
                         policy.max_parallel);
    case Heal::Step::kGroupQueued:
      return fmt::format("waits its turn, cordoned, under --heal-max-parallel-per-group={}",
                         policy.max_parallel_per_group);
    case Heal::Step::kReplacing:
      return "waits, cordoned, for its replacement";
    case Heal::Step::kPausing:
      if (until.empty()) return "waits for another drain under the same disruption budget";
      return fmt::format("waits until {}, to leave {} between drains", until,
                         Roughly(policy.drain_buffer));
    case Heal::Step::kRetrying:
      return "is tried again after a failed drain, at " + until;
    case Heal::Step::kDrain:
      return "is due to be drained";
    case Heal::Step::kDraining:
      return heal.action == HealAction::kReplace ? "is being drained and deleted"
                                                 : "is being drained";
    case Heal::Step::kDone:
      return heal.action == HealAction::kCordon ? "stays cordoned"
                                                : "stays cordoned after its drain";
    case Heal::Step::kGiveUp:
      return fmt::format("is given up, because --heal-deadline={} has passed",
                         FormatDuration(policy.deadline));
    case Heal::Step::kFailed:
      return policy.draino ? fmt::format("stays cordoned after a failed drain; {}=true retries it",
                                         kDrainoRetry)
                           : "stays cordoned after a failed heal; uncordon it to start again";
  }
  return {};
}

std::string CourseOf(const Heal& heal, const Plan& plan, const Wording& wording) {
  if (!HasForecast(heal.step) || heal.action == HealAction::kCordon || !heal.blockers.empty())
    return "";
  if (heal.replacement == Heal::Replacement::kFirst) {
    return WhyReplace(heal) +
           ", so a replacement comes first, and no pod is evicted until it is Ready";
  }
  if (heal.replacement == Heal::Replacement::kAfterwards) {
    return fmt::format(
        "the group {} cannot grow ({}), so the node is drained and deleted first and "
        "replaced afterwards; {}",
        heal.group,
        Describe(heal.refusal.value_or(GroupRefusal{heal.group, GroupRefusal::Cause::kMaxSize}),
                 plan),
        WhereItsPodsGo(heal));
  }
  if (heal.action == HealAction::kDrain) {
    const bool outside =
        wording.policy.heal.action == HealAction::kReplace && plan.FindGroup(heal.group) == nullptr;
    return fmt::format("it is drained and not deleted{}; {}",
                       outside ? ", since no autoscaled group has it" : "", WhereItsPodsGo(heal));
  }
  if (!PrecedesLaunch(heal.step)) return WhereItsPodsGo(heal);
  return WhereItsPodsGo(heal) +
         ", so it is drained and deleted, and no replacement is bought (--heal-keep-count buys "
         "one)";
}

std::vector<std::string> HoldsOf(const Heal& heal, const Plan& plan, const Wording& wording) {
  std::vector<std::string> holds;
  holds.reserve(heal.blockers.size() + heal.spared.size() + 1);
  for (const Blocker& hold : heal.blockers) {
    const auto is_alike = [&](const Blocker& other) {
      return other.reason == hold.reason && other.workload == hold.workload;
    };
    if (&*std::ranges::find_if(heal.blockers, is_alike) != &hold) continue;
    std::set<const Pod*> others;
    for (const Blocker& other : heal.blockers) {
      if (is_alike(other) && other.pod != hold.pod) others.insert(other.pod.get());
    }
    const std::string more = Count(std::ssize(others), "more pod");
    holds.push_back(
        Statement(hold, wording) +
        (others.empty() ? "" : fmt::format(" (likewise {} of {})", more, Spoken(hold.workload))));
  }
  if (heal.refusal && heal.replacement == Heal::Replacement::kFirst) {
    holds.push_back(fmt::format("the group {} cannot grow: {}", heal.refusal->group,
                                Describe(*heal.refusal, plan)));
  }
  for (const SparedPod& spared : heal.spared) holds.push_back(Describe(spared));
  return holds;
}

std::string Describe(const Heal& heal, const Plan& plan, const Wording& wording) {
  std::string text = fmt::format("{}, and {}", SymptomOf(heal, wording), StatusOf(heal, wording));
  if (const std::string course = CourseOf(heal, plan, wording); !course.empty()) {
    text += ". " + Capitalized(course);
  }
  std::vector<std::string> holds = HoldsOf(heal, plan, wording);
  if (holds.empty()) return text;
  if (holds.size() > kHoldsInOneLine) {
    holds[kHoldsInOneLine] = fmt::format("and {} more", holds.size() - kHoldsInOneLine);
    holds.resize(kHoldsInOneLine + 1);
  }
  return fmt::format("{}. {}: {}", text, heal.spared.empty() ? "Held by" : "Left running",
                     Join(holds, "; "));
}

std::string Describe(const SparedPod& spared) {
  const std::string pod = "pod " + spared.pod->key.ToString();
  switch (spared.cause) {
    case SparedPod::Cause::kAnnotation:
      return fmt::format("{} is protected by its annotation {}", pod, spared.annotation);
    case SparedPod::Cause::kStatefulSet:
      return pod + " belongs to a StatefulSet (--evict-statefulset-pods)";
    case SparedPod::Cause::kEmptyDir:
      return pod + " has an emptyDir volume (--evict-emptydir-pods)";
    case SparedPod::Cause::kUnreplicated:
      return pod + " has no controller (--evict-unreplicated-pods)";
  }
  return {};
}

std::string PodNames(const std::vector<PodPtr>& pods) {
  std::vector<std::string> names;
  names.reserve(pods.size());
  for (const PodPtr& pod : pods) names.push_back(pod->key.ToString());
  return ListOf(names, kPodsInOneLine);
}

}  // namespace ebb::report
