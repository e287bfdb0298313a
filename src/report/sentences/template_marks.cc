#include "report/sentences/template_marks.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/instance_type.h"
#include "model/objects/well_known.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

/// One thing that a template states.
struct Mark {
  enum class Sort : std::uint8_t { kLabel, kTaint, kResource };
  Sort sort = Sort::kLabel;
  std::string key;
  /// A taint's is `value:Effect`.
  std::string value;
};

Mark MarkFor(const Refusal& refusal) {
  if (const auto& taint = refusal.taint) {
    return {Mark::Sort::kTaint, taint->key.str(),
            fmt::format("{}:{}", taint->value, NameOf(taint->effect))};
  }
  if (refusal.filter == Filter::kResource) {
    return {Mark::Sort::kResource, refusal.subject.str(),
            ToQuantity(refusal.subject, refusal.amount).ToString()};
  }
  const auto& wanted = refusal.requirement;
  const bool named = wanted && wanted->op == Operator::kIn && !wanted->values.empty();
  return {Mark::Sort::kLabel, (wanted ? wanted->key : refusal.subject).str(),
          named ? wanted->values.front().str() : "VALUE"};
}

std::string_view WordOf(const Mark& mark, std::string_view label, std::string_view taint,
                        std::string_view resource) {
  if (mark.sort == Mark::Sort::kResource) return resource;
  return mark.sort == Mark::Sort::kLabel ? label : taint;
}

/// An Azure tag's name may not hold a slash.
std::string ScaleSetTag(const Mark& mark) {
  std::string key;
  for (const char c : mark.key) {
    const bool escaped = c == '_' && mark.sort != Mark::Sort::kResource;
    key += escaped ? "~2" : std::string(1, c == '/' ? '_' : c);
  }
  return fmt::format("the tag k8s.io_cluster-autoscaler_node-template_{}_{}={} on its scale set",
                     WordOf(mark, "label", "taint", "resources"), key, mark.value);
}

std::string CapacityAnnotation(const Mark& mark) {
  constexpr std::string_view kPrefix = "capacity.cluster-autoscaler.kubernetes.io/";
  if (mark.sort != Mark::Sort::kResource) {
    return fmt::format("{}={} in the annotation {}{}", mark.key, mark.value, kPrefix,
                       WordOf(mark, "labels", "taints", ""));
  }
  if (IsAnyOf(mark.key, {"cpu", "memory", "ephemeral-storage"})) {
    return fmt::format("the annotation {}{}={}", kPrefix,
                       mark.key == "ephemeral-storage" ? "ephemeral-disk" : mark.key, mark.value);
  }
  return fmt::format("the annotations {0}gpu-type={1} and {0}gpu-count={2}", kPrefix, mark.key,
                     mark.value);
}

}  // namespace

std::string TemplateMark(const Cluster& cluster, const Symbol& group, const Refusal& refusal) {
  const Mark mark = MarkFor(refusal);
  const bool resource = mark.sort == Mark::Sort::kResource;
  switch (CloudOf(cluster, group)) {
    case Cloud::kAws:
      return fmt::format(
          "the tag k8s.io/cluster-autoscaler/node-template/{}/{}={} on its Auto Scaling group",
          WordOf(mark, "label", "taint", "resources"), mark.key, mark.value);
    case Cloud::kAks:
      if (resource) return ScaleSetTag(mark);
      return fmt::format(
          "{}={} on its node pool (az aks nodepool update {}, which replaces the whole list)",
          mark.key, mark.value, WordOf(mark, "--labels", "--node-taints", ""));
    case Cloud::kAzure:
      return ScaleSetTag(mark);
    case Cloud::kGke:
      if (!resource) {
        return fmt::format(
            "{}={} on its node pool (gcloud container node-pools update {}, which replaces the "
            "whole list)",
            mark.key, mark.value, WordOf(mark, "--node-labels", "--node-taints", ""));
      }
      [[fallthrough]];
    case Cloud::kGce:
      return fmt::format(
          "{}={}={} in AUTOSCALER_ENV_VARS, in the kube-env of its instance template",
          WordOf(mark, "node_labels", "node_taints", "extended_resources"), mark.key, mark.value);
    case Cloud::kClusterApi: {
      const NodeGroup* found = cluster.FindGroup(group);
      return fmt::format("{} on {}", CapacityAnnotation(mark),
                         found != nullptr ? found->Id() : group);
    }
    case Cloud::kOther:
      break;
  }
  return fmt::format("the {} {}={} in its node template",
                     WordOf(mark, "label", "taint", "resource"), mark.key, mark.value);
}

Symbol CatalogTypeOf(const GroupVerdict* group) {
  if (group == nullptr || !group->node_template ||
      group->node_template->source != TemplateSource::kCatalog) {
    return {};
  }
  return group->node_template->node->labels.Get(catalog::kInstanceTypeLabel);
}

}  // namespace ebb::report
