#include "observe/heal_words.h"

#include <utility>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "model/annotations/heal_mark.h"
#include "observe/event_words.h"
#include "report/sentences/heal_sentences.h"
#include "report/text/words.h"

namespace ebb::observe {
namespace {

struct HealLines {
  using Line = std::optional<LogLine>;
  const report::Wording& wording;

  static LogLine About(const NodePtr& node, LogLevel level, const std::string& message) {
    return {
        level, fmt::format("Heal: node {} {}", node->name, message), {{"node", node->name.str()}}};
  }

  Line operator()(const ports::HealEvent& progress) const {
    using What = ports::HealEvent::What;
    const NodePtr& node = progress.heal.node;
    const std::string pods = report::PodNames(progress.lingering);
    switch (progress.what) {
      case What::kCordoning:
        return About(node, LogLevel::kDebug, "is being cordoned");
      case What::kCordoned:
        return About(node, LogLevel::kInfo, "is cordoned");
      case What::kCordonFailed:
        return About(node, LogLevel::kError, "could not be cordoned: " + progress.error.message);
      case What::kUncordoning:
        return About(node, LogLevel::kDebug, "is being released");
      case What::kUncordoned:
        return About(node, LogLevel::kInfo,
                     node->unschedulable
                         ? "is released; its cordon stays, since it is someone else's"
                         : "is released, and its cordon is lifted");
      case What::kUncordonFailed:
        return About(node, LogLevel::kError, "could not be uncordoned: " + progress.error.message);
      case What::kDrainStarted:
        return About(node, LogLevel::kInfo, "is being drained");
      case What::kDrained:
        return About(node, LogLevel::kInfo,
                     pods.empty()
                         ? "is drained"
                         : "is drained; without a kubelet these stay terminating: " + pods);
      case What::kDrainFailed:
        return About(node, LogLevel::kWarning,
                     "is not drained: " + WhyDrainFailed(progress, wording));
      case What::kGaveUp:
        return About(node, LogLevel::kError, report::StatusOf(progress.heal, wording));
      case What::kPodsReleased:
        return About(node, LogLevel::kInfo,
                     "has no machine any more, so these are released: " + pods);
    }
    return {};
  }

  Line operator()(const ports::RemovalStarted& started) const {
    const Removal& removal = started.removal;
    if (started.purpose != Purpose::kHeal) return {};
    if (started.resumed) {
      return About(removal.node, LogLevel::kInfo, "is taken over from an earlier leader");
    }
    return About(removal.node, LogLevel::kInfo,
                 fmt::format("is being drained and deleted{}, pods to reschedule: {}",
                             started.may_strand
                                 ? " before its replacement, because its group is at its maximum"
                                 : "",
                             removal.moves.empty() ? "none" : PodsToMove(removal)));
  }

  Line operator()(const ports::RemovalWaiting& waiting) const {
    if (!HealMarkOf(*waiting.node)) return {};
    return About(
        waiting.node, LevelOf(waiting),
        fmt::format("waits for {}{}", WaitsFor(waiting, wording),
                    waiting.until < kNever ? ", at most until " + FormatTime(waiting.until) : ""));
  }

  Line operator()(const ports::PodOverdue& overdue) const {
    if (!HealMarkOf(*overdue.node)) return {};
    return About(
        overdue.node, LogLevel::kWarning,
        fmt::format("no longer waits for the evicted pod {} to end", overdue.pod->key.ToString()));
  }

  Line operator()(const ports::RemovalAborted& aborted) const {
    if (aborted.purpose != Purpose::kHeal) return {};
    return About(aborted.node, LogLevel::kWarning,
                 "is not removed: " + WhyAborted(aborted, wording));
  }

  Line operator()(const ports::NodeRemoved& removed) const {
    if (removed.purpose != Purpose::kHeal) return {};
    return About(removed.node, LogLevel::kInfo,
                 fmt::format("is removed from group {}, after {}", removed.group,
                             report::Roughly(removed.took)));
  }

  template <typename Other>
  Line operator()(const Other& /*other*/) const {
    return {};
  }
};

}  // namespace

std::optional<LogLine> HealLineFor(const ports::ControllerEvent& event,
                                   const report::Wording& wording) {
  return std::visit(HealLines{wording}, event);
}

std::string WhyDrainFailed(const ports::HealEvent& progress, const report::Wording& wording) {
  if (progress.aborted) return WhyAborted(*progress.aborted, wording);
  std::vector<std::string> causes;
  causes.reserve(progress.heal.spared.size() + 1);
  for (const SparedPod& spared : progress.heal.spared) causes.push_back(report::Describe(spared));
  if (!progress.lingering.empty())
    causes.push_back("evicted, but still there: " + report::PodNames(progress.lingering));
  return report::Join(causes, "; ");
}

}  // namespace ebb::observe
