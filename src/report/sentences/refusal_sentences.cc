#include <algorithm>

#include <fmt/format.h>

#include "model/objects/well_known.h"
#include "report/sentences/ailment_sentences.h"
#include "report/sentences/device_sentences.h"
#include "report/sentences/sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string RefusedTaint(const Taint& taint) {
  if (taint.key == known::kControlPlane || taint.key == known::kMaster) {
    return "does not tolerate the control-plane taint";
  }
  if (taint.key == known::kNotReady || taint.key == known::kUnreachable) {
    return "needs a node that is ready";
  }
  if (taint.key == known::kUnschedulable) return "needs a node that is not cordoned";
  if (taint.key == known::kToBeDeleted) return "needs a node that is not being removed";
  return "does not tolerate the taint " + taint.ToString();
}

std::string DomainOf(const Symbol& topology_key) {
  if (topology_key == known::kHostname) return "node";
  if (topology_key == known::kZone || topology_key == known::kBetaZone) return "zone";
  return topology_key.str();
}

std::string WantedLabel(const Refusal& refusal) {
  return refusal.requirement ? refusal.requirement->ToString() : "other labels";
}

std::string PodsMatching(const Refusal& refusal) {
  if (!refusal.selector || refusal.selector->requirements.empty()) return "any pod";
  return "a pod with " + refusal.selector->ToString();
}

std::string TemplateGap(const Refusal& refusal) {
  if (refusal.filter == Filter::kNoDevice) {
    return fmt::format(
        "the pod needs {}, which the group's node template lacks; if its machines have such "
        "devices, add them to the template",
        WantedDevices(refusal));
  }
  if (refusal.filter == Filter::kResource) {
    return fmt::format(
        "its node template has no {}; if its machines do, add that to the template's capacity",
        refusal.subject);
  }
  const Symbol& key = refusal.requirement ? refusal.requirement->key : refusal.subject;
  return fmt::format(
      "the pod {}, and the group's node template lacks the label {}; if its nodes get that label, "
      "add it to the template",
      Describe(refusal), key);
}

std::string WhyNoGroup(const PendingVerdict& pending, const Plan& plan) {
  if (!pending.groups || pending.groups->empty()) return "there is no autoscaled group to grow";
  // Groups with one answer share a clause.
  std::vector<std::pair<std::string, std::vector<std::string>>> answers;
  for (const GroupRefusal& refusal : *pending.groups) {
    std::string answer = Describe(refusal, plan);
    auto found = std::ranges::find(answers, answer, [](const auto& entry) { return entry.first; });
    if (found == answers.end())
      found = answers.emplace(found, std::move(answer), std::vector<std::string>());
    found->second.push_back(refusal.group.str());
  }
  std::vector<std::string> clauses;
  clauses.reserve(answers.size());
  for (const auto& [answer, groups] : answers) {
    clauses.push_back(fmt::format("{}: {}", ListOf(groups, 3), answer));
  }
  return fmt::format("no group will grow for it ({})", Join(clauses, "; "));
}

std::string WhyIgnored(const Pod& pod) {
  if (pod.deleted) return "it is being deleted";
  if (pod.IsDaemon()) return "it is a DaemonSet pod, which never buys a node";
  return fmt::format("it belongs to the scheduler {}, which the autoscaler leaves alone",
                     pod.shape->scheduler.empty() ? "default-scheduler" : pod.shape->scheduler);
}

}  // namespace

std::string Describe(const Refusal& refusal) {
  const Symbol& subject = refusal.subject;
  switch (refusal.filter) {
    case Filter::kLeaving:
      return "needs a node that is not being removed";
    case Filter::kUnschedulable:
      return "needs a node that is not cordoned";
    case Filter::kTaint:
      return refusal.taint ? RefusedTaint(*refusal.taint) : "does not tolerate various taints";
    case Filter::kNodeSelector:
      return fmt::format("needs {} by its nodeSelector", WantedLabel(refusal));
    case Filter::kNodeAffinity:
      return fmt::format("needs {} by its node affinity", WantedLabel(refusal));
    case Filter::kHostPort:
      return fmt::format("needs host port {}, which is taken", refusal.amount);
    case Filter::kResource:
      if (subject == known::kPods) return "needs a node that is under its pod limit";
      return fmt::format("needs {}, more than is free", Amount(subject, refusal.amount));
    case Filter::kDiskConflict:
      return fmt::format("needs the disk {}, which another pod has mounted", subject);
    case Filter::kPvcInUse:
      return fmt::format("needs the ReadWriteOncePod claim {}, which another pod uses", subject);
    case Filter::kAttachLimit:
      return fmt::format("would pass the limit on attached {} volumes", subject);
    case Filter::kPvcUnusable:
      return fmt::format("needs the claim {}, which is missing, lost or unbound", subject);
    case Filter::kVolumeAffinity:
    case Filter::kVolumeZone:
      return fmt::format("needs {}, where the volume of its claim {} is", WantedLabel(refusal),
                         subject);
    case Filter::kNoVolume:
      return fmt::format("can get no volume for its claim {}", subject);
    case Filter::kSpreadLabel:
      return fmt::format("needs the label {} for its topology spread", subject);
    case Filter::kSpreadSkew:
      return fmt::format("would break its topology spread by {}, which has maxSkew {}",
                         DomainOf(subject), refusal.amount);
    case Filter::kPodAffinity:
      return fmt::format("must share a {} with {} by its pod affinity", DomainOf(subject),
                         PodsMatching(refusal));
    case Filter::kPodAntiAffinity:
      return fmt::format("may not share a {} with {} by its anti-affinity", DomainOf(subject),
                         PodsMatching(refusal));
    case Filter::kExistingAntiAffinity:
      return fmt::format("is kept off the {} by another pod's anti-affinity to {}",
                         DomainOf(subject), PodsMatching(refusal));
    case Filter::kDeclaredFeature:
      return fmt::format("needs a node that declares the feature {}", subject);
    case Filter::kClaimUnusable:
      return fmt::format(
          "needs the resource claim or template {}, which is missing, being deleted or full",
          subject);
    case Filter::kNoDeviceClass:
      return fmt::format("needs the device class {}, which does not exist", subject);
    case Filter::kClaimElsewhere:
      return fmt::format("needs {}, where the devices of its claim {} are", WantedLabel(refusal),
                         subject);
    case Filter::kNoDevice:
      return fmt::format("needs {}, which the node does not have", WantedDevices(refusal));
    case Filter::kDevicesTaken:
      return fmt::format("needs {}, more than is free", WantedDevices(refusal));
    case Filter::kSelectorError:
      return fmt::format(
          "has the device selector \"{}\", which fails on a device, as one that reads an absent "
          "attribute without has() does",
          subject);
    case Filter::kAllDevicesError:
      return fmt::format(
          "asks for all devices of class {}, and on some node that is too many, breaks a "
          "constraint or meets an incomplete pool, so the scheduler gives up",
          subject);
    case Filter::kExtendedClaim:
      return fmt::format(
          "has its extended resources from the claim {}, which the autoscaler "
          "cannot move",
          subject);
    case Filter::kSidecar:
      return "has a sidecar container, which this version of the autoscaler places on no node";
    case Filter::kUnsupported:
      return fmt::format("uses {}, which ebb cannot evaluate", subject);
  }
  return {};
}

std::string Describe(const RefusalCount& count) {
  const std::string nodes = SomeOf(Strings(count.examples), static_cast<std::size_t>(count.nodes));
  return fmt::format("{} (rules out {})", Describe(count.refusal),
                     count.examples.empty() ? Count(count.nodes, "node") : nodes);
}

std::string Describe(const Refusals& refusals) {
  if (refusals.empty()) return "there is no other node";
  std::vector<std::string> clauses;
  clauses.reserve(refusals.size());
  for (const RefusalCount& count : refusals) clauses.push_back("it " + Describe(count));
  return Join(clauses, "; ");
}

std::string Describe(const GroupRefusal& refusal, const Plan& plan) {
  const GroupVerdict* const group = plan.FindGroup(refusal.group);
  switch (refusal.cause) {
    case GroupRefusal::Cause::kUnhealthy:
      return "too many of its nodes are not ready";
    case GroupRefusal::Cause::kNewNodeUnready:
      return "its new node has joined and is not ready";
    case GroupRefusal::Cause::kBackoff:
      if (group == nullptr || !group->backoff) return "it backs off after a failed scale-up";
      if (group->backoff->until == kNever) return DescribeReported(*group->backoff);
      return fmt::format(
          "it backs off until {} after a failed scale-up: {}", FormatTime(group->backoff->until),
          group->backoff->message.empty() ? group->backoff->error_code : group->backoff->message);
    case GroupRefusal::Cause::kMaxSize:
      if (group == nullptr || !group->max) return "at its maximum size";
      return fmt::format("at its maximum of {}", Count(*group->max, "node"));
    case GroupRefusal::Cause::kTotalLimit:
      return "one more node would pass " + Describe(refusal.limit);
    case GroupRefusal::Cause::kNoTemplate:
      return "it has no node and no template, so what a new node offers is unknown";
    case GroupRefusal::Cause::kDoesNotFit:
      if (refusal.template_lacks) return TemplateGap(refusal.refusal);
      return "on a new node too, the pod " + Describe(refusal.refusal);
  }
  return {};
}

std::string_view NameOf(PendingOutcome outcome) {
  switch (outcome) {
    case PendingOutcome::kFits:
      return "Fits";
    case PendingOutcome::kUpcoming:
      return "Upcoming";
    case PendingOutcome::kScaleUp:
      return "ScaleUp";
    case PendingOutcome::kNoGroup:
      return "NoGroup";
    case PendingOutcome::kHalted:
      return "Halted";
    case PendingOutcome::kTooYoung:
      return "TooYoung";
    case PendingOutcome::kSetAside:
      return "SetAside";
    case PendingOutcome::kNotTried:
      return "NotTried";
    case PendingOutcome::kNominated:
      return "Nominated";
    case PendingOutcome::kExpendable:
      return "Expendable";
    case PendingOutcome::kIgnored:
      return "Ignored";
    case PendingOutcome::kUnknown:
      return "Unknown";
  }
  return {};
}

std::string Prospect(const PendingVerdict& pending, const Plan& plan, const Policy& policy) {
  switch (pending.outcome) {
    case PendingOutcome::kFits:
      if (!pending.fits || pending.fits->empty()) return "an existing node has room for it";
      return fmt::format("it fits on {}, so no group grows",
                         SomeOf({pending.fits->front().str()}, pending.fits->size()));
    case PendingOutcome::kUpcoming:
      return fmt::format("a node that is on its way in group {} will take it", pending.group);
    case PendingOutcome::kScaleUp:
      return fmt::format("group {} grows for it", pending.group);
    case PendingOutcome::kNoGroup:
      return WhyNoGroup(pending, plan);
    case PendingOutcome::kHalted:
      return "no group grows while scaling is halted";
    case PendingOutcome::kTooYoung:
      return fmt::format(
          "it is too new to buy a node ({})",
          pending.pod->annotations.Has(known::kScaleUpDelay)
              ? known::kScaleUpDelay.str()
              : "--new-pod-scale-up-delay=" + FormatDuration(policy.scale_up.new_pod_delay));
    case PendingOutcome::kSetAside:
      return "the nodes that were bought for it did not take it, so none is bought for a while";
    case PendingOutcome::kNotTried:
      if (pending.pod->scheduling_state == SchedulingState::kGated) {
        return "a scheduling gate holds it back, so no group grows";
      }
      return "no group grows until the scheduler has called it unschedulable";
    case PendingOutcome::kNominated:
      return fmt::format("it waits for a preemption on {}", pending.pod->nominated_node);
    case PendingOutcome::kExpendable:
      return fmt::format(
          "its priority of {} is below --expendable-pods-priority-cutoff={}, so no group grows",
          pending.pod->shape->priority.value_or(0), policy.expendable_cutoff);
    case PendingOutcome::kIgnored:
      return WhyIgnored(*pending.pod);
    case PendingOutcome::kUnknown:
      return "ebb cannot tell whether a group grows for it";
  }
  return {};
}

}  // namespace ebb::report
