#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/kinds/make_codec.h"
#include "ingest/syntax/yaml_scalar.h"
#include "ingest/write/object_writer.h"
#include "model/annotations/heal_mark.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

using nlohmann::json;

NodeCondition NodeConditionOf(Decoder& decoder, const Field& source) {
  NodeCondition condition;
  for (const Field member : source.Members()) {
    const Key key = member.key();
    if (key == "type") condition.type = decoder.Name(member);
    if (key == "status") condition.status = decoder.Name(ConditionStatusOf(member));
    if (key == "reason") condition.reason = decoder.Name(member);
    if (key == "lastTransitionTime") condition.since = decoder.TimeOf(member).value_or(Time());
    if (key.EndsWith("Time")) decoder.Observe(member);
  }
  return condition;
}

/// A node without a `Ready` condition is not ready, which a slip in an edited file must not cause.
void CorrectReadyCondition(Node& node) {
  if (node.FindCondition(known::kReady) != nullptr) return;
  for (NodeCondition& condition : node.conditions) {
    std::string letters = Lower(condition.type.view());
    std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
    if (letters == "ready") condition.type = known::kReady;
  }
}

/// Managed fields that an update leaves out stay as they are, and they are often most of the text.
std::string WritablePart(const Outline& object) {
  std::string json = R"({"apiVersion":"v1","kind":"Node","metadata":{)";
  for (const Field member : object.metadata.Members()) {
    if (member.key() == "managedFields") continue;
    if (!json.ends_with('{')) json += ',';
    AppendJsonString(member.key(), json);
    (json += ':') += simdjson::minify(member.element());
  }
  json += R"(},"spec":)";
  json += object.spec ? std::string(simdjson::minify(object.spec.element())) : "{}";
  json += '}';
  json.shrink_to_fit();
  return json;
}

Node DecodeNode(Decoder& decoder, const Outline& object, const Metadata& metadata) {
  Node node{.name = metadata.key.name,
            .uid = std::string(metadata.uid),
            .resource_version = std::string(metadata.resource_version),
            .labels = decoder.LabelMap(metadata.labels),
            .annotations = decoder.AllAnnotations(metadata.annotations),
            .created = metadata.created,
            .deleted = metadata.deleted,
            .provider_id = std::string(object.spec["providerID"].Text()),
            .unschedulable = object.spec["unschedulable"].Bool()};
  for (const Field taint : object.spec["taints"].Items()) {
    node.taints.push_back(TaintOf(decoder, taint));
  }
  const Field& status = object.status;
  node.capacity = Resources::From(decoder.ResourcesOf(status["capacity"]));
  // The API server's default.
  const Field allocatable = status["allocatable"];
  node.allocatable =
      allocatable ? Resources::From(decoder.ResourcesOf(allocatable)) : node.capacity;
  for (const Field condition : status["conditions"].Items()) {
    const NodeCondition& added = node.conditions.emplace_back(NodeConditionOf(decoder, condition));
    if (added.type != known::kReady || added.status != "True") continue;
    if (const std::optional<Time> beat = ParseTime(condition["lastHeartbeatTime"].TextIfAny())) {
      decoder.heartbeats().Note({node.name, *beat});
    }
  }
  CorrectReadyCondition(node);
  node.kubelet_version = decoder.Name(status["nodeInfo"]["kubeletVersion"]);
  for (const Field volume : status["volumesAttached"].Items()) {
    node.attached_volumes.emplace_back(volume["name"].Text());
  }
  node.declared_features = decoder.Names(status["declaredFeatures"]);
  if (decoder.options().writable_nodes) node.writable_part = WritablePart(object);
  return node;
}

json WriteNode(const Node& node) {
  json out = Envelope(Kind::kNode, {{}, node.name}, node.labels, node.annotations);
  Put(out["metadata"], "uid", node.uid);
  Put(out["metadata"], "resourceVersion", node.resource_version);
  Put(out["metadata"], "creationTimestamp", node.created);
  if (node.deleted) out["metadata"]["deletionTimestamp"] = FormatTime(*node.deleted);
  json& spec = out["spec"] = json::object();
  Put(spec, "providerID", node.provider_id);
  if (node.unschedulable) spec["unschedulable"] = true;
  for (const Taint& taint : node.taints) spec["taints"].push_back(ToJson(taint));
  json& status = out["status"];
  status["capacity"] = ResourcesJson(node.capacity.ToList());
  status["allocatable"] = ResourcesJson(node.allocatable.ToList());
  for (const NodeCondition& condition : node.conditions) {
    json entry = {{"type", condition.type.str()}, {"status", condition.status.str()}};
    Put(entry, "reason", condition.reason);
    Put(entry, "lastTransitionTime", condition.since);
    status["conditions"].push_back(std::move(entry));
  }
  if (!node.kubelet_version.empty()) {
    status["nodeInfo"]["kubeletVersion"] = node.kubelet_version.str();
  }
  for (const Symbol& volume : node.attached_volumes) {
    status["volumesAttached"].push_back({{"name", volume.str()}, {"devicePath", ""}});
  }
  Put(status, "declaredFeatures", node.declared_features);
  return out;
}

/// `kubernetes.io/csi/DRIVER^HANDLE` keeps its form, since it counts against that driver's limit.
Symbol AttachedVolumeName(Masks& masks, const Symbol& name) {
  constexpr std::string_view kCsi = "kubernetes.io/csi/";
  Symbol alias = masks.Name(Role::kOther, name);
  if (!name.view().starts_with(kCsi)) return alias;
  const std::string_view rest = name.view().substr(kCsi.size());
  return fmt::format("{}{}^{}", kCsi, masks.Word(Role::kOther, rest.substr(0, rest.find('^'))),
                     alias);
}

Node MaskNode(Masks& masks, const Node& node) {
  const std::string_view version = node.kubelet_version.view();
  Node masked{.name = masks.Name(Role::kNode, node.name),
              .labels = masks.Of(node.labels),
              .annotations = masks.Annotations(node.annotations),
              .created = node.created,
              .deleted = node.deleted,
              .taints = masks.Each(node.taints),
              .unschedulable = node.unschedulable,
              .capacity = Resources::From(masks.Of(node.capacity.ToList())),
              .allocatable = Resources::From(masks.Of(node.allocatable.ToList())),
              .kubelet_version = version.substr(0, version.find_first_not_of("v0123456789."))};
  masked.declared_features = node.declared_features;
  for (const Symbol& volume : node.attached_volumes) {
    masked.attached_volumes.push_back(AttachedVolumeName(masks, volume));
  }
  for (const NodeCondition& condition : node.conditions) {
    masked.conditions.push_back(
        {masks.Word(Role::kOther, condition.type), condition.status, {}, condition.since});
  }
  if (OptsOutOfHealing(node))
    masked.annotations = masked.annotations.With(kHealDisabled, known::kTrue);
  if (std::optional<HealMark> mark = HealMarkOf(node)) {
    mark->healer = masks.Word(Role::kOther, mark->healer);
    mark->lease = {};
    mark->condition.type = masks.Word(Role::kOther, mark->condition.type);
    masked.annotations = masked.annotations.With(kHealAnnotation, mark->ToString());
  }
  return masked;
}

}  // namespace

template <>
Codec CodecOf<Node>() {
  return MakeCodec<Node, DecodeNode, WriteNode, MaskNode>();
}

}  // namespace ebb::ingest
