#include "providers/kwok/definition.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/node_template.h"
#include "ingest/objects/object_reader.h"
#include "ingest/syntax/yaml.h"
#include "kube/documents.h"
#include "model/objects/well_known.h"

namespace ebb::providers::kwok {
namespace {

constexpr std::string_view kPrefix = "cluster-autoscaler.kwok.nodegroup/";
constexpr const char* kNameAnnotation = "cluster-autoscaler.kwok.nodegroup/name";
constexpr const char* kFakeAnnotation = "kwok.x-k8s.io/node";

const Symbol& GroupingValue(const Config& config, const Labels& labels, const Labels& annotations) {
  return config.group_label.empty() ? annotations.Get(config.group_annotation)
                                    : labels.Get(config.group_label);
}

Result<std::int32_t> CountOf(const Labels& annotations, std::string_view name,
                             std::int32_t otherwise) {
  const std::string key = fmt::format("{}{}", kPrefix, name);
  const Symbol& text = annotations.Get(key);
  if (text.empty()) return otherwise;
  const auto count = ParseInteger(text.view());
  if (count && *count >= 0 && *count <= INT32_MAX) return static_cast<std::int32_t>(*count);
  return BadInput(fmt::format("{} is \"{}\", which is not a count", key, text));
}

/// A template that was copied from a live node may carry that node's passing state.
bool IsPassingTaint(const Json& taint) {
  const std::string key = TextAt(taint, "key");
  return key.starts_with("node.kubernetes.io/") || key.starts_with("ebb.dev/") ||
         known::kToBeDeleted == key || known::kDeletionCandidate == key;
}

Json PrepareDocument(const Config& config, const Json& source, const Symbol& group) {
  Json node = OnlyFields(source, {"metadata.labels", "status.capacity", "status.allocatable",
                                  "status.conditions", "status.nodeInfo"});
  node["apiVersion"] = "v1";
  node["kind"] = "Node";
  MapAt(node, "metadata")["name"] = group.str();
  Json& annotations = MapAt(node, "metadata.annotations");
  for (const auto& [key, value] : kube::LabelsAt(source, "metadata.annotations")) {
    if (!key.view().starts_with("ebb.dev/")) annotations[key.str()] = value.str();
  }
  annotations[kFakeAnnotation] = "fake";
  annotations[kNameAnnotation] = group.str();
  MapAt(node, "status.nodeInfo")["kubeletVersion"] = "fake";

  Json::array_t taints = ListAt(source, "spec.taints");
  std::erase_if(taints, IsPassingTaint);
  const auto is_ours = [](const Json& taint) { return TextAt(taint, "key") == "kwok-provider"; };
  if (config.taint_nodes && std::ranges::none_of(taints, is_ours)) {
    taints.push_back({{"key", "kwok-provider"}, {"value", "true"}, {"effect", "NoSchedule"}});
  }
  MapAt(node, "spec")["taints"] = std::move(taints);
  return node;
}

/// Gives a group the slices of its template, each pool with all that it has there.
Result<> AddSlices(const std::vector<Json>& slices, const std::string& source,
                   GroupDefinition& definition) {
  const auto pool_of = [](const Json& spec) {
    return std::pair(TextAt(spec, "driver"), TextAt(spec, "pool.name"));
  };
  std::map<std::pair<std::string, std::string>, int> sizes;
  for (const Json& slice : slices) {
    if (source.empty() || TextAt(slice, "spec.nodeName") != source) continue;
    ++sizes[pool_of(definition.slice_specs.emplace_back(At(slice, "spec")))];
  }
  for (Json& spec : definition.slice_specs) {
    if (TextAt(spec, "driver").empty()) return BadInput("a ResourceSlice has no spec.driver");
    const auto pool = sizes.find(pool_of(spec));
    spec["pool"] = {{"name", std::to_string(std::distance(sizes.begin(), pool))},
                    {"generation", 1},
                    {"resourceSliceCount", pool->second}};
  }
  for (const Json& slice : definition.NewSlices(definition.group.template_node->name.str(), "")) {
    EBB_LET(object, ingest::ObjectReader().Read(Dump(slice), Kind::kResourceSlice));
    if (object) definition.group.template_slices.push_back(std::get<ResourceSlicePtr>(*object));
  }
  return {};
}

Result<GroupDefinition> DefineGroup(const Config& config, const Json& source,
                                    const std::vector<Json>& slices, const Symbol& name) {
  const Labels annotations = kube::LabelsAt(source, "metadata.annotations");
  EBB_LET(min, CountOf(annotations, "min-count", 0));
  EBB_LET(max, CountOf(annotations, "max-count", 200));
  if (max < min) return BadInput(fmt::format("max-count {} is below min-count {}", max, min));
  Json document = PrepareDocument(config, source, name);
  EBB_LET(node, kube::NodeOf(document));
  GroupDefinition definition{.group = {.name = name,
                                       .min = min,
                                       .max = max,
                                       .template_node = ingest::AsTemplate(*node, name)},
                             .document = std::move(document)};
  EBB_TRY(AddSlices(slices, TextAt(source, "metadata.name"), definition));
  return definition;
}

}  // namespace

Symbol Config::GroupOf(const Node& node) const {
  static const Symbol kName = kNameAnnotation;
  if (!node.provider_id.starts_with("kwok")) return {};
  const Symbol& name = node.annotations.Get(kName);
  return name.empty() ? GroupingValue(*this, node.labels, node.annotations) : name;
}

Json GroupDefinition::NewNode(const std::string& name) const {
  Json node = document;
  MapAt(node, "metadata")["name"] = name;
  MapAt(node, "metadata.labels")[known::kHostname.str()] = name;
  MapAt(node, "spec")["providerID"] = "kwok:" + name;
  return node;
}

std::vector<Json> GroupDefinition::NewSlices(const std::string& node,
                                             const std::string& uid) const {
  const Json owner = {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node}, {"uid", uid}};
  std::vector<Json> slices;
  for (Json spec : slice_specs) {
    spec["nodeName"] = node;
    spec["pool"]["name"] = fmt::format("{}-{}", node, TextAt(spec, "pool.name"));
    Json slice = kube::NewDocument(InfoOf(Kind::kResourceSlice).api_version, "ResourceSlice",
                                   {{}, fmt::format("{}-{}", node, slices.size())});
    slice["metadata"]["ownerReferences"].push_back(owner);
    slice["spec"] = std::move(spec);
    slices.push_back(std::move(slice));
  }
  return slices;
}

Result<Config> ParseConfig(std::string_view yaml) {
  EBB_LET(json, ingest::ParseYamlMap(yaml));
  Config config{.group_label = TextAt(json, "nodegroups.fromNodeLabelKey"),
                .group_annotation = TextAt(json, "nodegroups.fromNodeAnnotationKey"),
                .taint_nodes = !FlagAt(json, "nodes.skipTaint"),
                .gpu_label = TextAt(json, "nodes.gpuConfig.gpuLabelKey")};
  if (config.group_annotation.empty()) {  // Its name before cluster-autoscaler 1.34.
    config.group_annotation = TextAt(json, "nodegroups.fromNodeLabelAnnotation");
  }
  const std::string source = TextAt(json, "readNodesFrom");
  if (source == "configmap") {
    config.templates_name = TextAt(json, "configmap.name");
    if (config.templates_name.empty()) return BadInput("configmap.name must name the templates");
  } else if (source != "cluster") {
    return BadInput(fmt::format("readNodesFrom is \"{}\"; use configmap or cluster", source));
  }
  if (config.group_label.empty() == config.group_annotation.empty()) {
    return BadInput("set exactly one of nodegroups.fromNodeLabelKey and fromNodeAnnotationKey");
  }
  return config;
}

Result<Templates> ParseTemplates(std::string_view yaml) {
  EBB_LET(documents, ingest::YamlToJson(yaml));
  Templates templates;
  const auto add = [&](const Json& object, std::string_view kind) {
    if (kind == "Node") templates.nodes.push_back(object);
    if (kind == "ResourceSlice") templates.slices.push_back(object);
  };
  for (const ingest::YamlDocument& document : documents) {
    EBB_LET(json, ParseJson(document.json));
    const std::string kind = TextAt(json, "kind");
    add(json, kind);
    for (const Json& item : ListAt(json, "items")) {
      add(item, kind == "NodeList" ? "Node" : TextAt(item, "kind"));
    }
  }
  if (templates.nodes.empty()) return BadInput("it holds no Node");
  for (const Json& slice : templates.slices) {
    const std::string name = TextAt(slice, "spec.nodeName");
    const auto is_named = [&](const Json& node) { return TextAt(node, "metadata.name") == name; };
    if (name.empty() || std::ranges::count_if(templates.nodes, is_named) != 1) {
      return BadInput(fmt::format(
          "a ResourceSlice has the spec.nodeName \"{}\", which must name one of its Nodes", name));
    }
  }
  return templates;
}

Result<Definitions> Define(const Config& config, const Templates& templates) {
  Definitions definitions;
  for (const Json& source : templates.nodes) {
    const Labels annotations = kube::LabelsAt(source, "metadata.annotations");
    Symbol name = GroupingValue(config, kube::LabelsAt(source, "metadata.labels"), annotations);
    if (name.empty()) continue;
    if (const Symbol& given = annotations.Get(kNameAnnotation); !given.empty()) name = given;
    if (definitions.contains(name)) continue;
    auto definition = DefineGroup(config, source, templates.slices, name);
    if (!definition) return BadInput(fmt::format("group {}: {}", name, definition.error().message));
    definitions.emplace(name, std::move(*definition));
  }
  return definitions;
}

bool IsFake(const Node& node) { return node.annotations.Get(kFakeAnnotation) == "fake"; }

}  // namespace ebb::providers::kwok
