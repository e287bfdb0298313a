#include "explain/pending/pod_events.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/karpenter_events.h"
#include "report/text/words.h"

namespace ebb::report {

ClusterEventPtr LastScaleUpEvent(const Explanation& explanation, const Pod& pod) {
  for (const ClusterEventPtr& event : explanation.provenance.autoscaler.EventsOfPod(pod.key)) {
    if (IsAnyOf(event->reason.view(), {"TriggeredScaleUp", "NotTriggerScaleUp"})) return event;
  }
  return nullptr;
}

ClusterEventPtr LastSchedulingFailure(const Explanation& explanation, const Pod& pod) {
  for (const ClusterEventPtr& event : explanation.provenance.autoscaler.EventsOfPod(pod.key)) {
    if (event->reason == "FailedScheduling" && !IsFromKarpenter(*event)) return event;
  }
  return nullptr;
}

ClusterEventPtr LastKarpenterEvent(const Explanation& explanation, const Pod& pod) {
  for (const ClusterEventPtr& event : explanation.provenance.autoscaler.EventsOfPod(pod.key)) {
    if (IsFromKarpenter(*event)) return event;
  }
  return nullptr;
}

ClusterEventPtr LastWarning(const Explanation& explanation, const ObjectRef& object) {
  for (const ClusterEventPtr& event : explanation.provenance.autoscaler.EventsOf(object)) {
    if (event->warning && event->reason != "FailedScheduling") return event;
  }
  return nullptr;
}

std::string Quoted(const ClusterEvent& event, Time now) {
  std::string text = event.reason.str();
  if (event.last != Time()) text += fmt::format(", {} ago", Roughly(now - event.last));
  // What follows says only that preemption would not help either.
  const std::string_view message =
      Trim(std::string_view(event.message).substr(0, event.message.find(" preemption:")));
  return message.empty() ? text : fmt::format("{}: \"{}\"", text, message);
}

}  // namespace ebb::report
