#include "report/sentences/device_sentences.h"

#include <algorithm>

#include <fmt/format.h>

#include "report/sentences/evidence_of.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

std::string WhatIsOverlooked(const Hazard& hazard, const DeviceModel& model) {
  if (!model.enabled) return "reads no claims without --enable-dynamic-resource-allocation";
  const auto& refusals = EvidenceOf<NoPlace>(hazard.evidence).refusals;
  const auto fails = [](const RefusalCount& it) {
    return it.refusal.filter == Filter::kSelectorError;
  };
  if (refusals && std::ranges::any_of(*refusals, fails)) {
    return "passes over a selector that fails, where the scheduler gives up";
  }
  if (!hazard.pod->NamesClaims()) return "reserves no device for an extended resource";
  return "allocates devices that the scheduler will not";
}

}  // namespace

std::string WantedDevices(const Refusal& refusal) {
  return fmt::format(
      "{} of class {}",
      refusal.amount > 0 ? Count(refusal.amount, "matching device") : "matching devices",
      refusal.subject);
}

std::string DeviceFault(const Evidence& evidence, const Wording& wording) {
  using Fault = DeviceProblem::Fault;
  const auto& problem = EvidenceOf<DeviceProblem>(evidence);
  const std::string autoscaler = Spoken(wording.policy.version);
  switch (problem.fault) {
    case Fault::kIncompletePool:
      return fmt::format("cannot be measured by {}: its device pool {} lacks a ResourceSlice",
                         autoscaler, problem.subject);
    case Fault::kUnallocatedClaim:
      return fmt::format("cannot be measured by {}: the resource claim {} has no allocation",
                         autoscaler, problem.subject);
    case Fault::kMissingClaim:
      return fmt::format(
          "needs the resource claim {}, which does not exist; while it runs, {} gives up every "
          "loop and scales no group",
          problem.subject, autoscaler);
    case Fault::kNetworkClaim:
      return fmt::format(
          "owns a claim on a device that is not its node's own; {} gives up each loop in "
          "which it takes this node as its group's template",
          autoscaler);
    case Fault::kSkew:
      return fmt::format("is {} used, but {} counts only its {} devices, and takes it for {}",
                         Percent(problem.sound), autoscaler, problem.subject,
                         Percent(problem.measured));
    case Fault::kAdminAccess:
      return fmt::format(
          "would get a device elsewhere, but {} counts those held with adminAccess as taken",
          autoscaler);
    case Fault::kExtendedClaim:
      return fmt::format(
          "would get a device elsewhere, but {} never moves a pod whose extended resource comes "
          "from a DeviceClass",
          autoscaler);
    case Fault::kFeatureOff:
      return fmt::format("would get a device elsewhere, by a feature that {} lacks", autoscaler);
  }
  return {};
}

std::string DeviceOverlooked(const Hazard& hazard, const Wording& wording) {
  const auto& refusals = EvidenceOf<NoPlace>(hazard.evidence).refusals;
  return fmt::format("will stay Pending after its eviction, because {} {}: {}",
                     Spoken(wording.policy.version),
                     WhatIsOverlooked(hazard, wording.policy.rules.scheduling.devices),
                     refusals ? Describe(*refusals) : "it gets no device");
}

}  // namespace ebb::report
