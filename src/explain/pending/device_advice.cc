#include <fmt/format.h>

#include "explain/pending/advice.h"
#include "report/sentences/device_sentences.h"
#include "report/sentences/sentences.h"

namespace ebb::report {

Advice OnDevices(const PendingCase& it) {
  const Refusal& refusal = it.cause.refusal;
  const std::string cause = fmt::format("It {}.", Describe(refusal));
  if (refusal.filter == Filter::kClaimUnusable) {
    return {cause, fmt::format("Create it in the namespace {}, or correct spec.resourceClaims.",
                               it.pod.key.ns)};
  }
  if (refusal.filter == Filter::kNoDeviceClass) {
    return {cause, "Install the driver that makes this class, or correct the claim."};
  }
  if (refusal.filter == Filter::kSelectorError) {
    return {cause, "Guard the attribute with has(), or narrow the class."};
  }
  if (refusal.filter == Filter::kClaimElsewhere) {
    return {cause, "Make room where the claim's other pods run, or give each pod its own claim."};
  }
  if (refusal.filter != Filter::kNoDevice && refusal.filter != Filter::kDevicesTaken) {
    return {cause, "Check the drivers' ResourceSlices, and the claim's constraints."};
  }
  const std::string wanted = WantedDevices(refusal);
  if (!it.cause.pools.empty() && it.cause.pools.front().declared) {
    return {fmt::format("It needs {}, and the template of the empty {} has no such devices, so "
                        "the group does not grow.",
                        wanted, PoolName(it.cause.pools.front())),
            "If that group's nodes do have them, add them to its template."};
  }
  if (refusal.filter == Filter::kDevicesTaken) {
    return {fmt::format("It needs {}, and even a new node could not give that.", wanted),
            "Check the claim's constraints and tolerations, and what DaemonSets claim."};
  }
  return {fmt::format("It needs {}, and no node or group that it selects has that.", wanted),
          "Check the claim's selectors, and that the driver runs; or add a group that has them."};
}

}  // namespace ebb::report
