#include "explain/pending/unstarted_pods.h"

#include <chrono>

#include <fmt/format.h>

#include "base/text.h"
#include "explain/pending/pod_events.h"
#include "model/objects/well_known.h"

namespace ebb::report {

PendingWords WhyNotStarted(const Explanation& explanation, const Pod& pod) {
  PendingWords words{"That is no scaling problem: no group grows for a pod that has a node."};
  const ClusterEventPtr warning = LastWarning(explanation, {known::kPod, pod.key});
  const bool no_address =
      warning && ContainsAny(warning->message,
                             {"failed to assign an IP address", "no IP addresses available"});
  if (no_address) {
    words.cause =
        "Its node has run out of pod addresses, and no group grows for a pod that has a node.";
  }
  if (warning) {
    words.cause += fmt::format(" Its last warning is {}.", Quoted(*warning, explanation.plan.now));
  }
  if (!explanation.cluster.FindNode(pod.node)) {
    words.remedy = fmt::format("The input has no node {}: check spec.nodeName.", pod.node);
  } else if (Contains(pod.waiting_reason.view(), "Image")) {
    words.remedy = "Check the image's name and tag, and the pull secret.";
  } else if (!warning) {
    words.remedy = fmt::format("See why: kubectl describe pod -n {} {}",
                               ShellWord(pod.key.ns.view()), ShellWord(pod.key.name.view()));
  } else if (no_address) {
    words.remedy =
        "Give the node more addresses, or lower the kubelet's max-pods to what it has, so that "
        "such pods stay unscheduled and a group grows.";
  }
  return words;
}

std::vector<PodPtr> StalledPods(const Explanation& explanation) {
  constexpr std::chrono::minutes kUsualStart(5);
  std::vector<PodPtr> pods;
  for (const auto& [object, events] : explanation.provenance.autoscaler.events) {
    const PodPtr& pod = Lookup(explanation.cluster.pods(), object.key);
    if (object.kind == known::kPod && pod && HasNotStarted(*pod) &&
        pod->created + kUsualStart < explanation.plan.now && LastWarning(explanation, object)) {
      pods.push_back(pod);
    }
  }
  return pods;
}

}  // namespace ebb::report
