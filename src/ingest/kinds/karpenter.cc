#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/kinds/make_codec.h"
#include "ingest/write/object_writer.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

using nlohmann::json;

// What the three structs share.

/// Unset for `Never`.
std::optional<Duration> DurationOrNever(const Field& field, std::optional<Duration> absent) {
  if (!field) return absent;
  if (field.Text() == "Never") return std::nullopt;
  const Result<Duration> duration = ParseDuration(field.Text());
  if (!duration || *duration < Duration(0)) field.Reject("a duration such as 1h30m, or Never");
  return duration.value_or(Duration(0));
}

std::string DurationOrNeverText(const std::optional<Duration>& duration) {
  return duration ? FormatDuration(*duration) : "Never";
}

std::vector<NodeCondition> StatusConditionsOf(Decoder& decoder, const Outline& object) {
  std::vector<NodeCondition> conditions;
  decoder.ObserveConditions(object.status["conditions"]);
  for (const Field source : object.status["conditions"].Items()) {
    conditions.push_back({decoder.Name(source["type"]),
                          decoder.Name(ConditionStatusOf(source["status"])),
                          decoder.Name(source["reason"]),
                          decoder.TimeOf(source["lastTransitionTime"]).value_or(Time())});
  }
  return conditions;
}

void WriteStatusConditions(const std::vector<NodeCondition>& conditions, json& out) {
  for (const NodeCondition& condition : conditions) {
    json entry = {{"type", condition.type.str()}, {"status", condition.status.str()}};
    Put(entry, "reason", condition.reason);
    Put(entry, "lastTransitionTime", condition.since);
    out["status"]["conditions"].push_back(std::move(entry));
  }
}

/// Moves a bound by one, in the direction that makes the comparison wider or narrower.
void ShiftBound(Requirement& requirement, int wider) {
  for (Symbol& value : requirement.values) {
    const auto bound = ParseInteger(value.view());
    if (!bound || *bound == INT64_MIN || *bound == INT64_MAX) continue;
    value = std::to_string(*bound + (requirement.op == Operator::kLt ? wider : -wider));
  }
}

PoolRequirement PoolRequirementOf(Decoder& decoder, const Field& source) {
  std::string_view name = source["operator"].Text();
  const bool inclusive = name == "Gte" || name == "Lte";
  if (inclusive) name.remove_suffix(1);
  const std::optional<Operator> op = OperatorNamed(name);
  if (!op) {
    source["operator"].Reject("In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte or Lte");
    source.Require("operator");
  }
  PoolRequirement read{
      {decoder.Name(source["key"]), op.value_or(Operator::kIn), decoder.Names(source["values"])},
      source["minValues"].Int32(),
      inclusive};
  if (inclusive) ShiftBound(read.requirement, 1);
  return read;
}

std::vector<Taint> ClaimTaintsOf(Decoder& decoder, const Field& list) {
  std::vector<Taint> taints;
  for (const Field taint : list.Items()) taints.push_back(TaintOf(decoder, taint));
  return taints;
}

NodeClaimSpec ClaimSpecOf(Decoder& decoder, const Field& source,
                          std::optional<Duration> default_expiry) {
  const Field reference = source["nodeClassRef"];
  NodeClaimSpec spec{
      .taints = ClaimTaintsOf(decoder, source["taints"]),
      .startup_taints = ClaimTaintsOf(decoder, source["startupTaints"]),
      .node_class = {decoder.Name(reference["group"]), decoder.Name(reference["kind"]),
                     decoder.Name(reference["name"])},
      .termination_grace_period = DurationOrNever(source["terminationGracePeriod"], {})};
  spec.expire_after = DurationOrNever(source["expireAfter"], default_expiry);
  for (const Field requirement : source["requirements"].Items()) {
    spec.requirements.push_back(PoolRequirementOf(decoder, requirement));
  }
  return spec;
}

json NodeClaimSpecJson(const NodeClaimSpec& spec) {
  json out = {{"expireAfter", DurationOrNeverText(spec.expire_after)},
              {"requirements", json::array()},
              {"nodeClassRef",
               {{"group", spec.node_class.group.str()},
                {"kind", spec.node_class.kind.str()},
                {"name", spec.node_class.name.str()}}}};
  for (auto [requirement, min_values, inclusive] : spec.requirements) {
    if (inclusive) ShiftBound(requirement, -1);
    json entry = {{"key", requirement.key.str()},
                  {"operator", std::string(NameOf(requirement.op)) + (inclusive ? "e" : "")}};
    Put(entry, "values", requirement.values);
    if (min_values) entry["minValues"] = *min_values;
    out["requirements"].push_back(std::move(entry));
  }
  for (const Taint& taint : spec.taints) out["taints"].push_back(ToJson(taint));
  for (const Taint& taint : spec.startup_taints) out["startupTaints"].push_back(ToJson(taint));
  if (spec.termination_grace_period) {
    out["terminationGracePeriod"] = FormatDuration(*spec.termination_grace_period);
  }
  return out;
}

NodeClaimSpec MaskClaimSpec(Masks& masks, const NodeClaimSpec& spec) {
  NodeClaimSpec masked{.requirements = spec.requirements,
                       .taints = masks.Each(spec.taints),
                       .startup_taints = masks.Each(spec.startup_taints),
                       .node_class = {masks.Word(Role::kOther, spec.node_class.group),
                                      masks.Word(Role::kOther, spec.node_class.kind),
                                      masks.Name(Role::kOther, spec.node_class.name)},
                       .expire_after = spec.expire_after,
                       .termination_grace_period = spec.termination_grace_period};
  for (PoolRequirement& it : masked.requirements) it.requirement = masks.Of(it.requirement);
  return masked;
}

// NodePool.

ConsolidationPolicy ConsolidationPolicyOf(const Field& field) {
  using enum ConsolidationPolicy;
  for (const ConsolidationPolicy policy : {kWhenEmptyOrUnderutilized, kWhenEmpty, kBalanced}) {
    if (field.Text() == NameOf(policy)) return policy;
  }
  // The second is the spelling of `v1beta1`.
  if (!IsAnyOf(field.Text(), {"", "WhenUnderutilized"})) {
    field.Reject("WhenEmptyOrUnderutilized, WhenEmpty or Balanced");
  }
  return kWhenEmptyOrUnderutilized;
}

NodePool DecodeNodePool(Decoder& decoder, const Outline& object, const Metadata& metadata) {
  const Field node = object.spec["template"];
  const Field disruption = object.spec["disruption"];
  // That is its place in `v1beta1`.
  const std::optional<Duration> expiry =
      DurationOrNever(disruption["expireAfter"], NodeClaimSpec().expire_after);
  NodePool pool{
      .name = metadata.key.name,
      .labels = decoder.LabelMap(metadata.labels),
      .annotations = decoder.Annotations(metadata.annotations),
      .deleted = metadata.deleted,
      .node_labels = decoder.LabelMap(node["metadata"]["labels"]),
      .node_annotations = decoder.Annotations(node["metadata"]["annotations"]),
      .node_spec = ClaimSpecOf(decoder, node["spec"], expiry),
      .policy = ConsolidationPolicyOf(disruption["consolidationPolicy"]),
      .consolidate_after = DurationOrNever(disruption["consolidateAfter"], Duration(0)),
      .limits = decoder.ResourcesOf(object.spec["limits"]),
      .weight = object.spec["weight"].Int32().value_or(0),
      .replicas = object.spec["replicas"].Int32(),
      .conditions = StatusConditionsOf(decoder, object),
      .field_managers = SpecManagersOf(decoder, object),
      .original = {fmt::format(R"({{"spec":{{"disruption":{},"template":{{"spec":{}}}}}}})",
                               MembersAsJson(disruption, {"budgets", "consolidateAfter"}),
                               MembersAsJson(node["spec"], {"requirements"}))}};
  if (disruption["budgets"]) pool.budgets.clear();
  for (const Field budget : disruption["budgets"].Items()) {
    pool.budgets.push_back(
        {.nodes = CountOrPercentOf(budget["nodes"]).value_or(NodePoolBudget().nodes),
         .reasons = decoder.Names(budget["reasons"]),
         .schedule = std::string(budget["schedule"].Text()),
         .duration = DurationOrNever(budget["duration"], {})});
  }
  return pool;
}

json WriteNodePool(const NodePool& pool) {
  json out = Envelope(Kind::kNodePool, {{}, pool.name}, pool.labels, pool.annotations);
  if (pool.deleted) out["metadata"]["deletionTimestamp"] = FormatTime(*pool.deleted);
  WriteFieldManagers(pool.field_managers, out);
  json& spec = out["spec"];
  spec["template"]["spec"] = NodeClaimSpecJson(pool.node_spec);
  Put(spec["template"], "metadata", MetadataJson({}, pool.node_labels, pool.node_annotations, {}));
  spec["disruption"] = {{"consolidationPolicy", NameOf(pool.policy)},
                        {"consolidateAfter", DurationOrNeverText(pool.consolidate_after)},
                        {"budgets", json::array()}};
  for (const NodePoolBudget& budget : pool.budgets) {
    json entry = {{"nodes", budget.nodes.ToString()}};
    Put(entry, "reasons", budget.reasons);
    Put(entry, "schedule", budget.schedule);
    if (budget.duration) entry["duration"] = FormatDuration(*budget.duration);
    spec["disruption"]["budgets"].push_back(std::move(entry));
  }
  Put(spec, "limits", ResourcesJson(pool.limits));
  if (pool.weight != 0) spec["weight"] = pool.weight;
  if (pool.replicas) spec["replicas"] = *pool.replicas;
  WriteStatusConditions(pool.conditions, out);
  return out;
}

NodePool MaskNodePool(Masks& masks, const NodePool& pool) {
  return {.name = masks.Name(Role::kGroup, pool.name),
          .deleted = pool.deleted,
          .node_labels = masks.Of(pool.node_labels),
          .node_annotations = masks.Annotations(pool.node_annotations),
          .node_spec = MaskClaimSpec(masks, pool.node_spec),
          .policy = pool.policy,
          .consolidate_after = pool.consolidate_after,
          .budgets = pool.budgets,
          .limits = masks.Of(pool.limits),
          .weight = pool.weight,
          .replicas = pool.replicas,
          .conditions = pool.conditions};
}

// NodeClaim.

NodeClaim DecodeNodeClaim(Decoder& decoder, const Outline& object, const Metadata& metadata) {
  const Field& status = object.status;
  // The API server writes the default expiry in, so a claim without one, as of `v1beta1`, has none.
  NodeClaim claim{.name = metadata.key.name,
                  .labels = decoder.LabelMap(metadata.labels),
                  .annotations = decoder.Annotations(metadata.annotations),
                  .created = metadata.created,
                  .deleted = metadata.deleted,
                  .spec = ClaimSpecOf(decoder, object.spec, std::nullopt),
                  .provider_id = std::string(status["providerID"].Text()),
                  .node = decoder.Name(status["nodeName"]),
                  .capacity = Resources::From(decoder.ResourcesOf(status["capacity"])),
                  .allocatable = Resources::From(decoder.ResourcesOf(status["allocatable"])),
                  .last_pod_event = decoder.TimeOf(status["lastPodEventTime"]).value_or(Time()),
                  .conditions = StatusConditionsOf(decoder, object)};
  decoder.Observe(claim.last_pod_event);
  for (const Field condition : status["conditions"].Items()) {
    if (condition["type"].Text() == "Initialized" && !claim.Is("Initialized")) {
      claim.uninitialized_message = condition["message"].Text();
    }
  }
  return claim;
}

json WriteNodeClaim(const NodeClaim& claim) {
  json out = Envelope(Kind::kNodeClaim, {{}, claim.name}, claim.labels, claim.annotations);
  Put(out["metadata"], "creationTimestamp", claim.created);
  if (claim.deleted) out["metadata"]["deletionTimestamp"] = FormatTime(*claim.deleted);
  out["spec"] = NodeClaimSpecJson(claim.spec);
  json& status = out["status"] = json::object();
  Put(status, "providerID", claim.provider_id);
  Put(status, "nodeName", claim.node);
  Put(status, "capacity", ResourcesJson(claim.capacity.ToList()));
  Put(status, "allocatable", ResourcesJson(claim.allocatable.ToList()));
  Put(status, "lastPodEventTime", claim.last_pod_event);
  WriteStatusConditions(claim.conditions, out);
  for (std::size_t index = 0; index < claim.conditions.size(); ++index) {
    if (claim.conditions[index].type != "Initialized") continue;
    Put(status["conditions"][index], "message", claim.uninitialized_message);
  }
  return out;
}

NodeClaim MaskNodeClaim(Masks& masks, const NodeClaim& claim) {
  return {.name = masks.Name(Role::kOther, claim.name),
          .labels = masks.Of(claim.labels),
          .annotations = masks.Annotations(claim.annotations),
          .created = claim.created,
          .deleted = claim.deleted,
          .spec = MaskClaimSpec(masks, claim.spec),
          .provider_id = masks.Name(Role::kOther, claim.provider_id).str(),
          .node = masks.Name(Role::kNode, claim.node),
          .capacity = Resources::From(masks.Of(claim.capacity.ToList())),
          .allocatable = Resources::From(masks.Of(claim.allocatable.ToList())),
          .last_pod_event = claim.last_pod_event,
          .conditions = claim.conditions};
}

// The node classes, each of which has its own spelling.

constexpr std::int64_t kClassDiskUnit = std::int64_t{1} << 30U;

std::optional<std::int64_t> ClassDiskOf(const Field& spec) {
  if (const auto size = spec["osDiskSizeGB"].Int32()) return *size * kClassDiskUnit;
  Field size = spec["ephemeralStorage"]["size"];
  // The root volume, else the last: Bottlerocket's data volume comes after its system's.
  for (const Field device : spec["blockDeviceMappings"].Items()) {
    size = device["ebs"]["volumeSize"];
    if (device["rootVolume"].Bool()) break;
  }
  return size ? std::optional(size.Amount().Units()) : std::nullopt;
}

NodeClass DecodeNodeClass(Decoder& decoder, const Outline& object, const Metadata& metadata) {
  const Field max_pods = object.spec["kubelet"]["maxPods"];
  NodeClass read{.ref = {InfoOf(metadata.kind).name, metadata.key},
                 .api_version = ApiVersionOf(decoder, object, metadata.kind),
                 .max_pods = (max_pods ? max_pods : object.spec["maxPods"]).Int64(),
                 .disk_bytes = ClassDiskOf(object.spec),
                 .conditions = StatusConditionsOf(decoder, object)};
  for (const Field subnet : object.status["subnets"].Items()) {
    if (subnet["zone"]) read.zones.push_back(decoder.Name(subnet["zone"]));
  }
  std::ranges::sort(read.zones);
  read.zones.erase(std::ranges::unique(read.zones).begin(), read.zones.end());
  return read;
}

json WriteNodeClass(const NodeClass& node_class) {
  const Kind kind = KindNamed(node_class.ref.kind.view()).value_or(Kind::kEc2NodeClass);
  json out = Envelope(kind, node_class.ref.key);
  Put(out, "apiVersion", node_class.api_version);
  json& spec = out["spec"] = json::object();
  if (node_class.max_pods) {
    (kind == Kind::kAksNodeClass ? spec : spec["kubelet"])["maxPods"] = *node_class.max_pods;
  }
  if (const std::optional<std::int64_t>& bytes = node_class.disk_bytes) {
    if (kind == Kind::kAksNodeClass) {
      spec["osDiskSizeGB"] = *bytes / kClassDiskUnit;
    } else if (kind == Kind::kAutoModeNodeClass) {
      spec["ephemeralStorage"]["size"] = BytesText(*bytes);
    } else {
      spec["blockDeviceMappings"][0]["ebs"]["volumeSize"] = BytesText(*bytes);
    }
  }
  for (const Symbol& zone : node_class.zones) {
    out["status"]["subnets"].push_back({{"zone", zone.str()}});
  }
  WriteStatusConditions(node_class.conditions, out);
  return out;
}

NodeClass MaskNodeClass(Masks& masks, const NodeClass& node_class) {
  NodeClass masked{.ref = {node_class.ref.kind, masks.Key(Role::kOther, node_class.ref.key)},
                   .api_version = node_class.api_version,
                   .max_pods = node_class.max_pods,
                   .disk_bytes = node_class.disk_bytes,
                   .conditions = node_class.conditions};
  for (const Symbol& zone : node_class.zones) {
    masked.zones.push_back(masks.LabelValue(known::kZone, zone));
  }
  return masked;
}

}  // namespace

template <>
Codec CodecOf<NodePool>() {
  return MakeCodec<NodePool, DecodeNodePool, WriteNodePool, MaskNodePool>();
}

template <>
Codec CodecOf<NodeClaim>() {
  return MakeCodec<NodeClaim, DecodeNodeClaim, WriteNodeClaim, MaskNodeClaim>();
}

template <>
Codec CodecOf<NodeClass>() {
  return MakeCodec<NodeClass, DecodeNodeClass, WriteNodeClass, MaskNodeClass>();
}

}  // namespace ebb::ingest
