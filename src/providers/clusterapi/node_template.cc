#include "providers/clusterapi/node_template.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "ingest/node_template.h"
#include "kube/documents.h"

namespace ebb::providers::clusterapi {
namespace {

Result<Resources> CapacityOf(const Json& infrastructure) {
  std::map<Symbol, Quantity> amounts;
  for (const auto& [resource, text] : kube::LabelsAt(infrastructure, "status.capacity")) {
    const auto amount = Quantity::Parse(text.view());
    if (!amount) return Fail(amount.error().In("its infrastructure's " + resource.str()));
    amounts.emplace(resource, *amount);
  }
  return Resources::From({amounts.begin(), amounts.end()});
}

/// Cluster API copies only these labels from a Machine to its Node.
bool ReachesNode(std::string_view key) {
  const std::string domain = fmt::format(".{}", key.substr(0, key.find('/')));
  return domain == ".node-role.kubernetes.io" ||
         domain.ends_with(".node-restriction.kubernetes.io") ||
         domain.ends_with(".node.cluster.x-k8s.io");
}

/// Nothing comes from an existing node: the controller learns from those itself, and a definition
/// that changed with them would look like an edit.
Labels LabelsOf(const Scalable& scalable, const Json& infrastructure, const Symbol& architecture) {
  std::vector<Label> labels = {{"kubernetes.io/os", "linux"}, {"kubernetes.io/arch", architecture}};
  const auto add_if_given = [&labels](const Symbol& key, const Symbol& value) {
    if (!value.empty()) labels.emplace_back(key, value);
  };
  add_if_given("kubernetes.io/os", TextAt(infrastructure, "status.nodeInfo.operatingSystem"));
  add_if_given("kubernetes.io/arch", TextAt(infrastructure, "status.nodeInfo.architecture"));
  for (const char* path : {"spec.template.metadata.labels", "spec.template.spec.metadata.labels"}) {
    for (const Label& label : kube::LabelsAt(scalable.document, path)) {
      if (ReachesNode(label.first.view())) labels.push_back(label);
    }
  }
  return Labels(std::move(labels));
}

Result<std::vector<Taint>> TaintsOf(const Scalable& scalable) {
  std::vector<Taint> taints;
  for (const Json& taint : ListAt(scalable.document, "spec.template.spec.taints")) {
    EBB_TRY(ingest::SetTaint(taints, TextAt(taint, "key"), TextAt(taint, "value"),
                             TextAt(taint, "effect")));
  }
  return taints;
}

}  // namespace

Result<NodePtr> TemplateOf(const Scalable& scalable, const Json& infrastructure,
                           const Symbol& default_architecture) {
  EBB_LET(capacity, CapacityOf(infrastructure));
  EBB_LET(taints, TaintsOf(scalable));
  return ingest::MachineTemplate(
      {.labels = LabelsOf(scalable, infrastructure, default_architecture),
       .taints = std::move(taints),
       .capacity = std::move(capacity)},
      scalable.annotations, scalable.ref.ToString());
}

Symbol InstanceTypeOf(const Json& infrastructure) {
  for (const char* path : {"spec.template.spec.instanceType", "spec.template.spec.vmSize",
                           "spec.awsLaunchTemplate.instanceType", "spec.template.vmSize"}) {
    if (Symbol type = TextAt(infrastructure, path); !type.empty()) return type;
  }
  return {};
}

Result<NodePtr> TemplateOfType(const Scalable& scalable, const Json& infrastructure,
                               const catalog::InstanceType& type) {
  EBB_LET(taints, TaintsOf(scalable));
  return ingest::CatalogTemplate(
      type, {.labels = LabelsOf(scalable, infrastructure, type.arch), .taints = std::move(taints)},
      scalable.annotations, scalable.ref.ToString());
}

}  // namespace ebb::providers::clusterapi
