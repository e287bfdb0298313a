#include "ingest/snapshot_header.h"

#include <type_traits>
#include <utility>

#include <fmt/format.h>

#include "base/json.h"
#include "ingest/objects/decoder.h"
#include "ingest/text.h"
#include "ingest/write/json_building.h"
#include "ingest/write/object_writer.h"
#include "model/ailment_names.h"

namespace ebb::ingest {
namespace {

/// Calls `visit(name, member)` for each plain member of a group, for writing and reading alike.
template <typename Group, typename Visit>
void VisitSavedMembers(Group& group, Visit visit) {
  visit("min", group.min);
  visit("max", group.max);
  visit("providerMin", group.provider_min);
  visit("providerMax", group.provider_max);
  visit("target", group.target);
  visit("price", group.price);
  visit("utilizationThreshold", group.options.utilization_threshold);
  visit("gpuUtilizationThreshold", group.options.gpu_utilization_threshold);
  visit("unneededTime", group.options.unneeded_time);
  visit("unreadyTime", group.options.unready_time);
  visit("maxProvisionTime", group.options.max_provision_time);
  visit("maxStartupTime", group.options.max_startup_time);
  visit("ignoreDaemonSetsUtilization", group.options.ignore_daemonsets_utilization);
}

nlohmann::json SavedGroupJson(const NodeGroup& group) {
  nlohmann::json out = {{"name", group.name.str()}, {"autoscaled", group.autoscaled}};
  Put(out, "id", group.id);
  Put(out, "managedBy", group.managed_by);
  Put(out, "instanceType", group.instance_type);
  if (group.template_source == TemplateSource::kCatalog) out["templateFromCatalog"] = true;
  Put(out, "nodes", group.nodes);
  if (group.options.zero_or_max) out["zeroOrMax"] = true;
  if (group.rolling_out) out["rollingOut"] = true;
  VisitSavedMembers(group, [&]<typename T>(const char* key, const std::optional<T>& value) {
    if (!value) return;
    if constexpr (std::is_same_v<T, Duration>) {
      out[key] = FormatDuration(*value);
    } else {
      out[key] = *value;
    }
  });
  if (group.template_node) out["templateNode"] = ToJson(group.template_node);
  for (const PodPtr& pod : group.template_pods) out["templatePods"].push_back(ToJson(pod));
  for (const auto& slice : group.template_slices) out["templateSlices"].push_back(ToJson(slice));
  return out;
}

void ReadSaved(const Field& field, std::optional<std::int32_t>& value) { value = field.Int32(); }
void ReadSaved(const Field& field, std::optional<bool>& value) { value = field.Bool(); }

void ReadSaved(const Field& field, std::optional<double>& value) {
  if (field.element().get(value.emplace()) != simdjson::SUCCESS) field.Reject("a number");
}

void ReadSaved(const Field& field, std::optional<Duration>& value) {
  const Result<Duration> duration = ParseDuration(field.Text());
  if (!duration) field.Reject("a duration such as 10m");
  value = duration.value_or(Duration());
}

template <typename Pointer>
Result<Pointer> DecodeSavedObject(Decoder& decoder, const Field& object, Kind kind) {
  EBB_LET(decoded, decoder.Decode(Outline::Of(object), kind));
  return decoded ? std::get<Pointer>(*decoded) : nullptr;
}

Result<NodeGroup> DecodeSavedGroup(Decoder& decoder, const Field& source) {
  NodeGroup group{.name = source["name"].Text(),
                  .autoscaled = source["autoscaled"].Bool(),
                  .managed_by = source["managedBy"].Text(),
                  .nodes = decoder.Names(source["nodes"]),
                  .options = {.zero_or_max = source["zeroOrMax"].Bool()},
                  .rolling_out = source["rollingOut"].Bool(),
                  .id = source["id"].Text(),
                  .price_source = PriceSource::kFlag,
                  .instance_type = source["instanceType"].Text()};
  if (source["templateFromCatalog"].Bool()) group.template_source = TemplateSource::kCatalog;
  if (group.name.empty()) source.Require("name");
  VisitSavedMembers(group, [&](const char* key, auto& value) {
    if (const Field field = source[key]) ReadSaved(field, value);
  });
  if (const Field node_source = source["templateNode"]) {
    EBB_LET(node, DecodeSavedObject<NodePtr>(decoder, node_source, Kind::kNode));
    group.template_node = node;
  }
  for (const Field pod_source : source["templatePods"].Items()) {
    EBB_LET(pod, DecodeSavedObject<PodPtr>(decoder, pod_source, Kind::kPod));
    group.template_pods.push_back(pod);
  }
  for (const Field item : source["templateSlices"].Items()) {
    EBB_LET(slice, DecodeSavedObject<ResourceSlicePtr>(decoder, item, Kind::kResourceSlice));
    if (slice) group.template_slices.push_back(slice);
  }
  return group;
}

nlohmann::json SavedPriceJson(const Price& price) {
  nlohmann::json out = {{"hourly", price.hourly}};
  if (price.source == PriceSource::kFlag) out["fromFlag"] = true;
  if (price.listed) out["listed"] = true;
  if (price.estimated) out["estimated"] = true;
  if (price.upper_bound) out["upperBound"] = true;
  return out;
}

Price DecodeSavedPrice(const Field& source) {
  std::optional<double> hourly;
  if (const Field field = source["hourly"]) ReadSaved(field, hourly);
  if (!hourly) source.Require("hourly");
  return {.hourly = hourly.value_or(0),
          .source = source["fromFlag"].Bool() ? PriceSource::kFlag : PriceSource::kCatalog,
          .listed = source["listed"].Bool(),
          .estimated = source["estimated"].Bool(),
          .upper_bound = source["upperBound"].Bool()};
}

nlohmann::json SavedAilmentJson(const Ailment& ailment) {
  nlohmann::json out = {{"reason", NameOf(ailment.sign)}};
  Put(out, "kind", ailment.subject.kind);
  Put(out, "namespace", ailment.subject.key.ns);
  Put(out, "name", ailment.subject.key.name);
  Put(out, "group", ailment.group);
  Put(out, "code", ailment.reason);
  Put(out, "message", ailment.words);
  Put(out, "since", ailment.since.value_or(Time()));
  if (ailment.karpenter) out["karpenter"] = true;
  if (ailment.restarts.count > 0) {
    out["restartCount"] = ailment.restarts.count;
    out["lastRun"] = LastRunJson(ailment.restarts);
  }
  return out;
}

/// One that only a later release knows is passed over.
std::vector<Ailment> DecodeSavedAilments(Decoder& decoder, const Field& list) {
  std::vector<Ailment> ailments;
  for (const Field source : list.Items()) {
    const auto sign = EnumNamed<Ailment::Sign>(kAilmentNames, source["reason"].Text());
    if (!sign) continue;
    const Field run = source["lastRun"];
    ailments.push_back(
        {.sign = *sign,
         .subject = {source["kind"].Text(), {source["namespace"].Text(), source["name"].Text()}},
         .group = source["group"].Text(),
         .reason = std::string(source["code"].Text()),
         .words = std::string(source["message"].Text()),
         .since = decoder.TimeOf(source["since"]),
         .restarts = {.count = source["restartCount"].Int32().value_or(0),
                      .exit_code = run["exitCode"].Int32().value_or(0),
                      .reason = run["reason"].Text(),
                      .last = decoder.TimeOf(run["finishedAt"]).value_or(Time())},
         .karpenter = source["karpenter"].Bool()});
  }
  return ailments;
}

}  // namespace

std::string SnapshotHeaderText(const SnapshotHeader& header) {
  const SavedSettings& settings = header.settings;
  nlohmann::json rest = {{"now", FormatTime(settings.now)},
                         {"anonymized", settings.anonymized},
                         {"flags", settings.flags},
                         {"groups", nlohmann::json::array()},
                         {"kinds", nlohmann::json::array()}};
  for (const NodeGroup& group : settings.groups) rest["groups"].push_back(SavedGroupJson(group));
  if (!settings.catalog.empty()) rest["catalog"] = settings.catalog;
  for (const auto& [name, price] : settings.prices)
    rest["prices"][name.str()] = SavedPriceJson(price);
  if (settings.ailments) {
    nlohmann::json& troubles = rest["troubles"] = nlohmann::json::array();
    for (const Ailment& ailment : *settings.ailments) troubles.push_back(SavedAilmentJson(ailment));
  }
  for (const KindInfo& info : AllKinds()) {
    if (header.listed.Has(info.kind)) rest["kinds"].push_back(info.name);
  }
  return fmt::format(R"({{"apiVersion":"ebb/v1","kind":"Snapshot","version":{},{})",
                     kSnapshotVersion, Dump(rest).substr(1));
}

bool IsSnapshot(const Field& document) {
  return document.Probe("kind").TextIfAny() == "Snapshot" &&
         document.Probe("apiVersion").TextIfAny().starts_with("ebb/");
}

Result<> CheckSnapshotVersion(const Field& document) {
  if (!IsSnapshot(document) || !document["version"]) return {};
  std::int64_t version = 0;
  if (document["version"].element().get(version) != simdjson::SUCCESS) {
    return BadInput(fmt::format("this snapshot's version is {}, but must be a whole number",
                                Excerpt(simdjson::minify(document["version"].element()))));
  }
  if (version <= kSnapshotVersion) return {};
  return BadInput(fmt::format(
      "this snapshot has format version {}, and this ebb reads up to {}; use a newer ebb", version,
      kSnapshotVersion));
}

Result<SnapshotHeader> DecodeSnapshotHeader(Decoder& decoder, const Field& document) {
  for (const std::string_view key : {"version", "now", "items"}) {
    if (!document[key]) document.Require(key);
  }
  SnapshotHeader header{.settings = {.now = decoder.TimeOf(document["now"]).value_or(Time()),
                                     .anonymized = document["anonymized"].Bool()}};
  for (const Field flag : document["flags"].Items())
    header.settings.flags.emplace_back(flag.Text());
  for (const Field name : document["kinds"].Items()) {
    if (const std::optional<Kind> kind = KindNamed(name.Text())) header.listed.Add(*kind);
  }
  for (const Field source : document["groups"].Items()) {
    EBB_LET(group, DecodeSavedGroup(decoder, source));
    header.settings.groups.push_back(std::move(group));
  }
  header.settings.catalog = document["catalog"].Text();
  for (const Field price : document["prices"].Members()) {
    header.settings.prices[std::string_view(price.key())] = DecodeSavedPrice(price);
  }
  if (const Field troubles = document["troubles"]) {
    header.settings.ailments = DecodeSavedAilments(decoder, troubles);
  }
  EBB_TRY(decoder.parser().TakeFault());
  return header;
}

}  // namespace ebb::ingest
