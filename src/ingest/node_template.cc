#include "ingest/node_template.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "model/object.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

constexpr std::string_view kCapacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/";
constexpr std::int64_t kUsualMaxPods = 110;

std::string_view CapacityAnnotation(const Labels& annotations, std::string_view name) {
  return Trim(annotations.Get(fmt::format("{}{}", kCapacityPrefix, name)).view());
}

Result<> OverrideCapacity(const Labels& annotations, Resources& capacity) {
  capacity.Set(known::kPods, kUsualMaxPods);
  const std::array<Label, 5> annotated = {
      {{"cpu", known::kCpu},
       {"memory", known::kMemory},
       {"ephemeral-disk", "ephemeral-storage"},
       {"maxPods", known::kPods},
       {"gpu-count", CapacityAnnotation(annotations, "gpu-type")}}};
  for (const auto& [name, resource] : annotated) {
    const std::string_view text = CapacityAnnotation(annotations, name.view());
    if (text.empty() || resource.empty()) continue;
    const auto amount = Quantity::Parse(text);
    if (!amount) return Fail(amount.error().In(fmt::format("{}{}", kCapacityPrefix, name)));
    capacity.Set(resource, resource == known::kCpu ? amount->Milli() : amount->Units());
  }
  return {};
}

}  // namespace

NodePtr AsTemplate(Node node, const Symbol& group) {
  Node blank{.name = "template-for-" + group.str(),
             .annotations = std::move(node.annotations),
             .taints = std::move(node.taints),
             .capacity = node.capacity,
             // The API server fills in the same.
             .allocatable = node.allocatable == Resources() ? node.capacity : node.allocatable,
             .conditions = {{.type = known::kReady, .status = "True"}},
             .declared_features = std::move(node.declared_features)};
  blank.labels = node.labels.With(known::kHostname, blank.name);
  for (Taint& taint : blank.taints) taint.added.reset();
  return Freeze(std::move(blank));
}

Result<NodePtr> MachineTemplate(Node base, const Labels& annotations, const Symbol& group) {
  EBB_TRY(OverrideCapacity(annotations, base.capacity));
  for (const auto& [key, value] : AnnotatedLabels(annotations)) {
    base.labels = base.labels.With(key, value);
  }
  for (const std::string_view entry : Split(CapacityAnnotation(annotations, "taints"), ',')) {
    if (Trim(entry).empty()) continue;
    const auto halves = Split(Trim(entry), ':');
    const auto pair = Split(halves[0], '=');
    EBB_TRY(SetTaint(base.taints, pair[0], pair.size() > 1 ? pair[1] : "",
                     halves.size() == 2 ? halves[1] : ""));
  }
  if (base.capacity.cpu <= 0 || base.capacity.memory <= 0) return nullptr;
  return AsTemplate(std::move(base), group);
}

Result<NodePtr> CatalogTemplate(const catalog::InstanceType& type, Node base,
                                const Labels& annotations, const Symbol& group) {
  for (const auto& [key, value] : catalog::PlainLabelsOf(type)) {
    // The group knows its system, and the type its architecture.
    if (key != known::kOs || !base.labels.Has(key)) base.labels = base.labels.With(key, value);
  }
  const catalog::NodeSettings settings{
      .max_pods = std::min(type.max_pods.value_or(kUsualMaxPods), kUsualMaxPods)};
  Resources reserved = base.capacity = catalog::CapacityOf(type, settings);
  reserved -= catalog::AllocatableOf(type, settings);
  EBB_LET(made, MachineTemplate(std::move(base), annotations, group));
  if (!made) return nullptr;
  Node node = *made;
  if (CapacityAnnotation(annotations, "maxPods").empty()) {
    node.capacity.Set(known::kPods, settings.max_pods.value_or(kUsualMaxPods));
  }
  node.allocatable = node.capacity;
  node.allocatable -= reserved;
  return Freeze(std::move(node));
}

Labels AnnotatedLabels(const Labels& annotations) {
  std::vector<Label> labels;
  for (const std::string_view entry : Split(CapacityAnnotation(annotations, "labels"), ',')) {
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) continue;
    labels.emplace_back(Trim(entry.substr(0, equals)), Trim(entry.substr(equals + 1)));
  }
  return Labels(std::move(labels));
}

Result<std::vector<ResourceSlicePtr>> MachineSlices(const Labels& annotations, const Node& node) {
  constexpr std::int64_t kMostDevicesInSlice = 128;
  const std::string_view driver = CapacityAnnotation(annotations, "dra-driver");
  const std::string_view text = CapacityAnnotation(annotations, "gpu-count");
  std::vector<ResourceSlicePtr> slices;
  if (driver.empty() || text == "0") return slices;
  const std::int64_t count = ParseInteger(text).value_or(0);
  if (count < 1 || count > kMostDevicesInSlice) {
    return BadInput(fmt::format("{}gpu-count is \"{}\", and dra-driver needs one from 0 to {}",
                                kCapacityPrefix, text, kMostDevicesInSlice));
  }
  ResourceSlice slice{
      .name = node.name, .driver = driver, .pool = node.name, .reach = {.node = node.name}};
  for (std::int64_t index = 0; index < count; ++index) {
    slice.devices.push_back(
        {.name = fmt::format("gpu-{}", index), .attributes = {{.name = "type", .text = "gpu"}}});
  }
  slices.push_back(Freeze(std::move(slice)));
  return slices;
}

PodPtr KubeProxyOn(const Node& node) {
  const Container proxy{.name = "kube-proxy",
                        .requests = {{known::kCpu, Quantity::FromMilli(100)}}};
  return Freeze(Pod{.key = {known::kKubeSystem, "kube-proxy-" + node.name.str()},
                    .labels = {{"component", "kube-proxy"}},
                    .annotations = {{known::kMirror, "template"}},
                    .shape = MakeShape({.containers = {proxy}}),
                    .node = node.name});
}

Result<> SetTaint(std::vector<Taint>& taints, std::string_view key, std::string_view value,
                  std::string_view effect_name) {
  const TaintEffect effect = TaintEffectNamed(effect_name).value_or(TaintEffect::kAny);
  if (key.empty() || effect == TaintEffect::kAny) {
    return BadInput(fmt::format("the taint \"{}\" is not KEY[=VALUE]:EFFECT", key));
  }
  std::erase_if(taints, [&](const Taint& old) { return old.key == key && old.effect == effect; });
  taints.push_back({key, value, effect});
  return {};
}

}  // namespace ebb::ingest
