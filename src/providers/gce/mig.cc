#include "providers/gce/mig.h"

#include <algorithm>
#include <any>
#include <optional>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"
#include "providers/gce/compute.h"

namespace ebb::providers::gce {
namespace {

/// `versions` replaces `instanceTemplate`. The one without a size takes what the other leaves.
std::vector<Link> TemplatesOf(const Json& resource) {
  std::vector<Link> links;
  for (const Json& version : ListAt(resource, "versions")) {
    const std::optional<Link> link = Link::Parse(TextAt(version, "instanceTemplate"));
    const auto percent = IntegerAt(version, "targetSize.percent");
    const auto fixed = IntegerAt(version, "targetSize.fixed");
    if (!link || percent == 0 || fixed == 0) continue;
    if (percent == 100) return {*link};
    links.insert(percent || fixed ? links.end() : links.begin(), *link);
  }
  const std::optional<Link> only = Link::Parse(TextAt(resource, "instanceTemplate"));
  if (links.empty() && only) links.push_back(*only);
  return links;
}

std::vector<std::string> FlexibleTypes(const Json& resource) {
  const Json& selections = At(resource, "instanceFlexibilityPolicy.instanceSelections");
  std::set<std::pair<std::int64_t, std::string>> ranked;
  for (const Json& selection : selections) {
    for (const Json& type : ListAt(selection, "machineTypes")) {
      ranked.emplace(IntegerAt(selection, "rank").value_or(0), BaseName(TextOf(type)));
    }
  }
  std::vector<std::string> types;
  for (const auto& entry : ranked) types.push_back(entry.second);
  return types;
}

std::string RefusalOf(const Mig& mig, const Json& resource) {
  if (const std::string rival = TextAt(resource, "status.autoscaler"); !rival.empty()) {
    return fmt::format("it has Compute Engine's autoscaler {}, which would fight ebb; delete that",
                       BaseName(rival));
  }
  const Json& policy = At(resource, "updatePolicy");
  if (mig.zones.size() > 1 && TextAt(policy, "instanceRedistributionType") != "NONE" &&
      IsAnyOf(TextAt(resource, "distributionPolicy.targetShape"), {"", "EVEN"})) {
    return "it rebalances its zones, so each deletion could take another machine with no drain; "
           "set "
           "updatePolicy.instanceRedistributionType to NONE";
  }
  if (TextAt(policy, "type") == "PROACTIVE" && TextAt(policy, "replacementMethod") != "RECREATE") {
    return "Compute Engine creates no named machine in a group whose updates substitute them; set "
           "updatePolicy.type to OPPORTUNISTIC";
  }
  return {};
}

std::vector<std::string> FightsOf(const Mig& mig, const Json& resource) {
  std::vector<std::string> warnings;
  if (StartsWithAny(mig.link.name, {"gke-", "gk3-"})) {
    warnings.emplace_back(
        "it seems to be a GKE node pool; keep that pool's autoscaling off, which ebb cannot see");
  }
  if (!ListAt(resource, "autoHealingPolicies").empty() &&
      TextAt(resource, "instanceLifecyclePolicy.onFailedHealthCheck") != "DO_NOTHING") {
    warnings.emplace_back("autohealing recreates its machines with no drain");
  }
  if (TextAt(resource, "updatePolicy.type") == "PROACTIVE") {
    warnings.emplace_back(
        "its updates replace machines with no drain; set updatePolicy.type to OPPORTUNISTIC");
  }
  if (!mig.link.IsZonal() && mig.zones.size() != 1) {
    warnings.emplace_back("it chooses the zone, so it cannot serve a pod that needs a certain one");
  }
  if (mig.standby > 0 || IntegerAt(resource, "targetSuspendedSize") > 0) {
    warnings.emplace_back(
        "ebb does not use its standby pool, and deletes suspended machines that have no node");
  }
  return warnings;
}

}  // namespace

const Mig& MigOf(const cloud::Reading& reading) {
  return std::any_cast<const Mig&>(reading.detail);
}

cloud::Reading ReadingOf(const Link& manager, const Json& resource) {
  const auto size_at = [&](std::string_view field) {
    return std::clamp<std::int64_t>(IntegerAt(resource, field).value_or(0), 0, INT32_MAX / 2);
  };
  Mig mig{
      .link = manager,
      .number = TextAt(resource, "id"),
      .base_name = TextAt(resource, "baseInstanceName"),
      .size = static_cast<std::int32_t>(size_at("targetSize") + size_at("targetSuspendedSize")),
      .standby = static_cast<std::int32_t>(size_at("targetStoppedSize")),
      .repairs = TextAt(resource, "instanceLifecyclePolicy.defaultActionOnFailure") != "DO_NOTHING",
      .templates = TemplatesOf(resource),
      .machine_types = FlexibleTypes(resource),
      .overrides = Dump(At(resource, "allInstancesConfig.properties.metadata"))};
  if (mig.base_name.empty()) mig.base_name = manager.name.substr(0, 58);
  if (manager.IsZonal()) mig.zones.emplace_back(BaseName(manager.scope));
  for (const Json& zone : ListAt(resource, "distributionPolicy.zones")) {
    if (!manager.IsZonal()) mig.zones.emplace_back(BaseName(TextAt(zone, "zone")));
  }

  cloud::Reading reading;
  reading.group.name = GroupId(manager);
  reading.group.target = mig.size;
  reading.group.rolling_out = TextAt(resource, "updatePolicy.type") == "PROACTIVE" &&
                              At(resource, "status.versionTarget.isReached") == false;
  reading.version = TextAt(resource, "fingerprint") + Dump(At(resource, "currentActions"));
  reading.template_key =
      std::to_string(MixHash(HashText(mig.overrides), HashOf(mig.machine_types)));
  for (const Link& link : mig.templates) reading.template_key += " " + link.Path();
  reading.warnings = FightsOf(mig, resource);
  reading.refusal = RefusalOf(mig, resource);
  reading.detail = std::move(mig);
  return reading;
}

Member MemberFrom(const Mig& mig, const Json& resource) {
  const std::string action = TextAt(resource, "currentAction");
  const std::string status = TextAt(resource, "instanceStatus");
  const std::optional<Link> url = Link::Parse(TextAt(resource, "instance"));
  Member member{.link = url.value_or(
                    Link{mig.link.project, mig.link.scope, "instances", TextAt(resource, "name")}),
                .has_url = url.has_value(),
                .stopped = action == "STOPPING" ||
                           (action == "NONE" && IsAnyOf(status, {"STOPPED", "TERMINATED"}))};
  Instance& instance = member.instance;
  instance.id = ProviderId(member.link);
  if (IsAnyOf(action, {"DELETING", "ABANDONING"})) instance.state = InstanceState::kDeleting;
  const bool down = action == "NONE" && (member.stopped || status == "STOPPING");
  if (down && mig.repairs) instance.state = InstanceState::kCreating;
  if (!IsAnyOf(action, {"CREATING", "CREATING_WITHOUT_RETRIES", "RECREATING"})) return member;
  instance.state = InstanceState::kCreating;
  // The errors of one that runs are from an attempt before the one that worked.
  if (status == "RUNNING") return member;
  if (const auto failure = ReadErrors(ListAt(resource, "lastAttempt.errors.errors"))) {
    instance.error_code = failure->code;
    instance.error_message = failure->message;
    instance.out_of_capacity = failure->out_of_capacity;
  }
  return member;
}

}  // namespace ebb::providers::gce
