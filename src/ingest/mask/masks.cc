#include "ingest/mask/masks.h"

#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/mask/public_names.h"
#include "model/annotations/annotation_attempt.h"
#include "model/objects/karpenter.h"
#include "model/objects/well_known.h"

namespace ebb::ingest {
namespace {

/// `text` with `mask` applied to each part between separators.
template <typename Mask>
Symbol MaskParts(std::string_view text, std::string_view separator, Mask mask) {
  std::string masked;
  for (std::size_t at = text.find(separator); at != std::string_view::npos;
       at = text.find(separator)) {
    masked.append(mask(text.substr(0, at)).str()).append(separator);
    text.remove_prefix(at + separator.size());
  }
  return masked + mask(text).str();
}

bool IsPlaceKey(const Symbol& key) {
  return key == known::kZone || key == known::kRegion || key == known::kBetaZone ||
         key == known::kBetaRegion;
}

bool IsBuiltInApi(std::string_view version) {
  return IsAnyOf(version, {"", "v1", "apps/v1", "apps/v1beta1", "apps/v1beta2", "batch/v1",
                           "batch/v1beta1", "extensions/v1beta1"});
}

}  // namespace

void Masks::Seal() {
  aliases_.Seal();
  labels_.clear();
  annotations_.clear();
  shapes_.clear();
}

Symbol Masks::Name(Role role, const Symbol& name) {
  // A label with such a value keeps it, and must go on naming its group.
  const bool plain = role == Role::kNamespace ? name == known::kKubeSystem
                                              : role == Role::kGroup && IsPublicValue(name.view());
  return plain ? name : aliases_.Of(role, name);
}

Symbol Masks::Word(Role role, const Symbol& name) {
  return IsPublicName(name.view()) ? name : Name(role, name);
}

ObjectKey Masks::Key(Role role, const ObjectKey& key) {
  return {Name(Role::kNamespace, key.ns), Name(role, key.name)};
}

Symbol Masks::LabelKey(const Symbol& key) {
  if (IsPublicKey(key.view()) || (keeps_machines_ && DescribesMachine(key.view()))) return key;
  return std::string(MeaningfulPrefixOf(key.view())) + Name(Role::kKey, key).str();
}

Symbol Masks::LabelValue(const Symbol& key, const Symbol& value) {
  if (keeps_machines_ && DescribesMachine(key.view())) return value;
  if (key == known::kNodePool) return Name(Role::kGroup, value);
  if (key == "metadata.name") return Name(Role::kNode, value);
  if (key == "kubernetes.io/metadata.name") return Name(Role::kNamespace, value);
  // A volume's label lists several zones this way.
  if (IsPlaceKey(key)) {
    return MaskParts(value.view(), "__",
                     [&](std::string_view place) { return Name(Role::kValue, place); });
  }
  const Symbol plain = Name(Role::kValue, value);
  const bool numeric = compared_.contains(key) || key == known::kToBeDeleted ||
                       key == known::kDeletionCandidate || key == known::kPodDeletionCost ||
                       key.view().starts_with("ebb.dev/");
  if (numeric && ParseInteger(value.view())) return value;
  for (const Role role : {Role::kNode, Role::kGroup}) {
    if (!IsPublicValue(value.view()) && aliases_.Knows(role, value)) return Name(role, value);
  }
  return IsPublicValue(value.view()) ? value : plain;
}

Symbol Masks::WorkloadName(const Symbol& name) {
  const auto found = replica_sets_.find(name);
  if (found == replica_sets_.end()) return Name(Role::kWorkload, name);
  const auto& [deployment, hash] = found->second;
  return fmt::format("{}-{}", Name(Role::kWorkload, deployment),
                     LabelValue(known::kPodTemplateHash, hash));
}

ObjectKey Masks::PvcKey(const ObjectKey& key) {
  ObjectKey masked = Key(Role::kPvc, key);
  if (const auto found = ephemeral_.find(key); found != ephemeral_.end()) {
    masked.name = fmt::format("{}-{}", Name(Role::kPod, found->second), masked.name);
  }
  return masked;
}

Owner Masks::ControllerOf(const Pod& pod) {
  Owner masked = Of(pod.controller);
  if (pod.controller.kind != known::kReplicaSet) return masked;
  const Symbol& hash = pod.labels.Get(known::kPodTemplateHash);
  const std::string_view name = pod.controller.name.view();
  if (!hash.empty() && name.size() > hash.view().size() + 1 && name.ends_with("-" + hash.str())) {
    replica_sets_.try_emplace(name, name.substr(0, name.size() - hash.view().size() - 1), hash);
  }
  masked.name = WorkloadName(name);
  return masked;
}

PvcUse Masks::PvcOf(const Pod& pod, const PvcUse& use) {
  if (use.ephemeral) ephemeral_.try_emplace({pod.key.ns, use.claim}, pod.key.name);
  return {PvcKey({pod.key.ns, use.claim}).name, use.ephemeral};
}

Symbol Masks::AnnotationValue(const Symbol& key, const Symbol& value) {
  if (key == known::kSafeLocalVolumes) {
    return MaskParts(value.view(), ",",
                     [&](std::string_view volume) { return Name(Role::kVolume, volume); });
  }
  return ParseDuration(value.view()) || ParseTime(value.view()) ? value : LabelValue(key, value);
}

Labels Masks::Annotations(const Labels& annotations) {
  const auto [entry, added] = annotations_.try_emplace(annotations);
  if (!added) return entry->second;
  std::vector<Label> masked;
  for (const auto& [key, value] : annotations) {
    if (IsPublicAnnotation(key.view())) {
      masked.emplace_back(key, AnnotationValue(key, value));
    } else if (IsAttemptAt(key, known::kSafeToEvict)) {
      // Its spelling may be private, but that it is wrong may be the whole point.
      masked.emplace_back("misspelt/safe-to-evict", RightEvictionValue(value));
    }
  }
  return entry->second = Labels(std::move(masked));
}

Labels Masks::Of(const Labels& labels) {
  const auto [entry, added] = labels_.try_emplace(labels);
  if (!added) return entry->second;
  std::vector<Label> masked;
  for (const auto& [key, value] : labels)
    masked.emplace_back(LabelKey(key), LabelValue(key, value));
  return entry->second = Labels(std::move(masked));
}

Requirement Masks::Of(const Requirement& requirement) {
  if (requirement.op == Operator::kGt || requirement.op == Operator::kLt) {
    compared_.insert(requirement.key);
  }
  Requirement masked{LabelKey(requirement.key), requirement.op, requirement.values};
  for (Symbol& value : masked.values) value = LabelValue(requirement.key, value);
  return masked;
}

Selector Masks::Of(const Selector& selector) { return {Each(selector.requirements)}; }
NodeTerm Masks::Of(const NodeTerm& term) { return {Each(term.labels), Each(term.fields)}; }
NodeSelector Masks::Of(const NodeSelector& selector) { return {Each(selector.terms)}; }

Taint Masks::Of(const Taint& taint) {
  return {LabelKey(taint.key), LabelValue(taint.key, taint.value), taint.effect, taint.added};
}

Toleration Masks::Of(const Toleration& toleration) {
  if (toleration.op == TolerationOperator::kGt || toleration.op == TolerationOperator::kLt) {
    compared_.insert(toleration.key);
  }
  return {LabelKey(toleration.key), toleration.op, LabelValue(toleration.key, toleration.value),
          toleration.effect, toleration.seconds};
}

AffinityTerm Masks::Of(const AffinityTerm& term) {
  AffinityTerm masked{Of(term.selector), term.namespaces, Of(term.namespace_selector),
                      LabelKey(term.topology_key)};
  for (Symbol& ns : masked.namespaces) ns = Name(Role::kNamespace, ns);
  return masked;
}

SpreadConstraint Masks::Of(const SpreadConstraint& constraint) {
  SpreadConstraint masked = constraint;
  masked.topology_key = LabelKey(constraint.topology_key);
  masked.selector = Of(constraint.selector);
  for (Symbol& key : masked.match_label_keys) key = LabelKey(key);
  return masked;
}

Container Masks::Of(const Container& container) {
  return {Word(Role::kContainer, container.name), container.role, Of(container.requests),
          Of(container.allocated), Of(container.enacted)};
}

Owner Masks::Of(const Owner& owner) {
  const Role role = owner.kind == "Node"                                   ? Role::kNode
                    : owner.kind == "Namespace" || owner.kind == "Profile" ? Role::kNamespace
                                                                           : Role::kWorkload;
  return {IsBuiltInApi(owner.api_version.view()) ? owner.api_version : "example.com/v1",
          Word(Role::kOther, owner.kind), Name(role, owner.name)};
}

ResourceList Masks::Of(const ResourceList& resources) {
  ResourceList masked = resources;
  for (auto& [name, amount] : masked) {
    if (name.view().starts_with(kClassResourcePrefix)) {
      const Symbol device_class = name.view().substr(kClassResourcePrefix.size());
      name = fmt::format("{}{}", kClassResourcePrefix, Name(Role::kOther, device_class));
    } else {
      name = Word(Role::kResource, name);
    }
  }
  return masked;
}

Shared<Shape> Masks::Of(const Shared<Shape>& shape) {
  const auto [entry, added] = shapes_.try_emplace(shape);
  if (!added) return entry->second;
  const NodeRules& rules = *shape->node_rules;
  Shape masked = *shape;
  masked.containers = Each(shape->containers);
  masked.overhead = Of(shape->overhead);
  masked.pod_requests = Of(shape->pod_requests);
  masked.pod_allocated = Of(shape->pod_allocated);
  masked.node_rules =
      Shared<NodeRules>(NodeRules{Of(rules.selector), Of(rules.affinity), Each(rules.tolerations)});
  for (HostPort& port : masked.host_ports) port.ip = Word(Role::kOther, port.ip);
  masked.affinity = Each(shape->affinity);
  masked.anti_affinity = Each(shape->anti_affinity);
  masked.spread = Each(shape->spread);
  for (NodePreference& it : masked.preferences.nodes) it.term = Of(it.term);
  for (PodPreference& it : masked.preferences.affinity) it.term = Of(it.term);
  for (PodPreference& it : masked.preferences.anti_affinity) it.term = Of(it.term);
  for (LocalVolume& volume : masked.local_volumes) {
    volume.name = Name(Role::kVolume, volume.name);
    for (Symbol& container : volume.containers) container = Word(Role::kContainer, container);
  }
  for (InlineDisk& disk : masked.disks) disk.id = Name(Role::kVolume, disk.id);
  masked.priority_class = Word(Role::kOther, shape->priority_class);
  masked.scheduler = Word(Role::kOther, shape->scheduler);
  return entry->second = MakeShape(std::move(masked));
}

}  // namespace ebb::ingest
