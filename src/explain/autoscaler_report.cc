#include "explain/autoscaler_report.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "explain/karpenter/fates.h"
#include "model/ailment_names.h"
#include "report/sentences/ailment_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// One cause often hits many groups or nodes.
constexpr std::size_t kAilmentsOfOneSign = 3;

bool BearsOn(const Ailment& ailment, const Plan& plan, const Selection& selection) {
  const Rulers rulers = RulersOf(plan, selection);
  if (!(ailment.karpenter ? rulers.karpenter : rulers.autoscaler)) return false;
  if (ailment.sign == Ailment::Sign::kClusterUnhealthy) {
    return std::ranges::count(plan.gates, Reason::kClusterUnhealthy, &Blocker::reason) == 0;
  }
  if (ailment.sign <= Ailment::Sign::kDenied || selection.everything()) return true;
  if (ailment.sign == Ailment::Sign::kRemovalFailed) {
    const NodeVerdict* const node = plan.FindNode(ailment.subject.key.name);
    return std::ranges::count(selection.nodes, ailment.subject.key.name) > 0 ||
           (node != nullptr && std::ranges::count(selection.groups, node->group) > 0);
  }
  // A pending pod's own answer names a back-off, but not a failure whose wait is over.
  const bool only_here = ailment.sign == Ailment::Sign::kScaleUpFailed || ailment.group.empty();
  const auto waits = [&](const NamedWorkload& named) {
    return std::ranges::any_of(named.pods, [](const PodPtr& pod) { return pod->node.empty(); });
  };
  return std::ranges::count(selection.groups, ailment.group) > 0 ||
         (only_here && std::ranges::any_of(selection.workloads, waits));
}

struct ShownAilments {
  std::vector<const Ailment*> ailments;
  /// Says what is left out, or what a stop means for the rest of the answer; may be empty.
  std::string closing;
};

ShownAilments AilmentsToShow(const SelfReport& report, const Plan& plan,
                             const Selection& selection) {
  ShownAilments shown;
  std::map<Ailment::Sign, std::size_t> counts;
  std::vector<std::string> others;
  for (const Ailment& ailment : report.ailments) {
    if (!BearsOn(ailment, plan, selection)) continue;
    if (++counts[ailment.sign] <= kAilmentsOfOneSign) {
      shown.ailments.push_back(&ailment);
    } else {
      others.push_back((ailment.group.empty() ? ailment.subject.key.name : ailment.group).str());
    }
  }
  if (!others.empty()) {
    shown.closing = fmt::format("It reports the like of {}; -o json has all.", ListOf(others, 5));
  } else if (!shown.ailments.empty() && shown.ailments.front()->StopsAll() && !plan.nodes.empty()) {
    const Rulers rulers = RulersOf(plan, selection);
    shown.closing = fmt::format("Until that is mended, nothing below will happen{}.",
                                rulers.autoscaler && rulers.karpenter ? " to its nodes" : "");
  }
  return shown;
}

std::string_view JsonName(SelfReport::State state) {
  switch (state) {
    case SelfReport::State::kUnknown:
      return "Unknown";
    case SelfReport::State::kRunning:
      return "Running";
    case SelfReport::State::kStopped:
      return "Stopped";
  }
  return {};
}

}  // namespace

void PrintAilments(const SelfReport& report, const Plan& plan, const Selection& selection,
                   Printer& out) {
  const auto [ailments, closing] = AilmentsToShow(report, plan, selection);
  for (const Ailment* ailment : ailments) {
    out.Paragraph(
        {{Describe(*ailment, plan.now), ailment->StopsAll() ? Tone::kBad : Tone::kWarning}});
    const NextStep next = NextStepFor(*ailment, report);
    out.Paragraph({next.advice}, 2);
    if (!next.command.empty()) out.Line({{next.command, Tone::kCommand}}, 2);
  }
  if (!closing.empty()) out.Paragraph({closing});
  if (!ailments.empty()) out.Gap();
}

std::vector<std::string> AilmentLines(const Explanation& explanation) {
  std::vector<std::string> lines;
  for (const SelfReport* report :
       {&explanation.provenance.autoscaler, &explanation.provenance.karpenter}) {
    const auto [ailments, closing] =
        AilmentsToShow(*report, explanation.plan, explanation.selection);
    for (const Ailment* ailment : ailments) {
      const NextStep next = NextStepFor(*ailment, *report);
      lines.push_back(fmt::format("{} {}{}", Describe(*ailment, explanation.plan.now), next.advice,
                                  next.command.empty() ? "" : " Run: " + next.command));
    }
    if (!closing.empty()) lines.push_back(closing);
  }
  return lines;
}

void WriteSelfReport(const SelfReport& report, Time now, JsonWriter& json, std::string_view key) {
  json.Key(key).BeginObject().Field("state", JsonName(report.state));
  if (!report.workload.kind.empty()) json.Field("workload", report.workload);
  if (report.written) json.Field("statusTime", report.written);
  json.Array("troubles", report.ailments, [&](const Ailment& ailment) {
    json.BeginObject().Field("reason", NameOf(ailment.sign)).Field("stopsAll", ailment.StopsAll());
    if (!ailment.subject.key.name.empty()) json.Field("subject", ailment.subject);
    if (!ailment.group.empty()) json.Field("group", ailment.group);
    const NextStep next = NextStepFor(ailment, report);
    json.Field("message", Describe(ailment, now)).Field("nextStep", next.advice);
    if (!next.command.empty()) json.Field("command", next.command);
    json.EndObject();
  });
  json.EndObject();
}

}  // namespace ebb::report
