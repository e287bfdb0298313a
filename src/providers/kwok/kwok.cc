#include "providers/kwok/kwok.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <random>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/random.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "kube/calls.h"
#include "kube/documents.h"
#include "kube/paths.h"
#include "kube/watch/listing.h"
#include "providers/backend.h"
#include "providers/kwok/definition.h"

namespace ebb::providers::kwok {
namespace {

ObjectKey ConfigKey(const kube::Client& client) {
  std::string ns = Environment("POD_NAMESPACE");
  if (ns.empty()) {
    const std::string file = kube::ConnectionOptions().service_account_directory + "/namespace";
    ns = Trim(ReadWholeFile(file).value_or(client.default_namespace()));
  }
  const std::string name = Environment("KWOK_PROVIDER_CONFIGMAP");
  return {ns, name.empty() ? "kwok-provider-config" : name};
}

std::set<std::string_view> UidsOf(const std::vector<NodePtr>& nodes) {
  std::set<std::string_view> uids;
  for (const NodePtr& node : nodes) uids.insert(node->uid);
  return uids;
}

/// A Node object is the machine, so a group's target is the number of its Nodes.
class Kwok final : public Backend {
 public:
  explicit Kwok(const Setup& setup)
      : client_(setup.client.Until(stop_token()).Behind(setup.fence)), key_(ConfigKey(client_)) {}

  /// Reads the ConfigMaps. The last good definitions stay if that fails.
  Result<> Load() {
    EBB_LET(config, ReadKey<Config>(key_, "config", ParseConfig));
    if (config.templates_name.empty()) {
      // Only once, or a group would be forgotten with its last node.
      if (!loaded_) EBB_TRY(DefineFromCluster(config));
    } else {
      const auto define = [&config](std::string_view text) {
        return ParseTemplates(text).and_then([&](const auto& all) { return Define(config, all); });
      };
      EBB_LET(definitions,
              ReadKey<Definitions>({key_.ns, config.templates_name}, "templates", define));
      definitions_ = std::move(definitions);
    }
    config_ = std::move(config);
    loaded_ = true;
    return {};
  }

  Result<ports::Inventory> Refresh(const std::vector<NodePtr>& nodes) override {
    ports::Inventory inventory;
    if (const auto loaded = Load(); !loaded) {
      if (!loaded_ || loaded.error().code != ErrorCode::kBadInput) return Fail(loaded.error());
      inventory.warnings.push_back(loaded.error().message +
                                   "; its last good content still applies");
    }
    // The caller's nodes come from a watch, which may not show our own writes yet.
    EBB_LET(current, watch_lags_ ? ListNodes() : nodes);
    const auto seen = UidsOf(nodes);
    watch_lags_ = watch_lags_ && UidsOf(current) != seen;

    inventory.gpu_label = config_.gpu_label;
    std::map<Symbol, NodeGroup> groups = Groups(current, seen);
    for (const NodePtr& node : nodes) {
      const auto found = groups.find(config_.GroupOf(*node));
      if (found != groups.end()) found->second.nodes.push_back(node->name);
    }
    for (auto& [name, group] : groups) inventory.groups.push_back(std::move(group));
    if (groups.empty()) {
      inventory.warnings.push_back(fmt::format("no kwok template has {}{}, so there is no group",
                                               config_.group_label, config_.group_annotation));
    }
    return inventory;
  }

  Result<> Grow(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_TRY(CheckTarget(group, from, to));
    const GroupDefinition& definition = definitions_.at(group);
    for (std::int32_t size = from; size < to; ++size) {
      const std::string name = NewName(group);
      EBB_LET(node, Create(Kind::kNode, definition.NewNode(name)));
      for (const Json& slice : definition.NewSlices(name, TextAt(node, "metadata.uid"))) {
        EBB_TRY(Create(Kind::kResourceSlice, slice));
      }
    }
    return {};
  }

  Result<> Abandon(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_TRY(CheckTarget(group, from, to));
    return Fail(ErrorCode::kFailed, fmt::format("all {} machines of {} exist", from, group));
  }

  Result<> Delete(const Symbol& group, const std::vector<ports::Machine>& machines) override {
    EBB_TRY(CheckGroup(group));
    std::vector<NodePtr> to_delete;
    for (const ports::Machine& machine : machines) {
      EBB_LET(node, FindDeletable(group, machine));
      if (node) to_delete.push_back(node);
    }
    watch_lags_ = true;
    for (const NodePtr& node : to_delete) {
      EBB_TRY(kube::DoneOrGone(kube::SendJson(client_, http::Method::kDelete,
                                              kube::ObjectPath(Kind::kNode, {{}, node->name}),
                                              {{"preconditions", {{"uid", node->uid}}}})));
    }
    return {};
  }

 private:
  template <typename T, typename Parse>
  Result<T> ReadKey(const ObjectKey& key, const std::string& name, const Parse& parse) const {
    const std::string place = "the kwok provider's ConfigMap " + key.ToString();
    const auto config_map = kube::GetConfigMap(client_, key);
    EBB_TRY(kube::DoneOrGone(config_map));
    if (!config_map) return BadInput(place + " does not exist (POD_NAMESPACE sets its namespace)");
    const auto text = (*config_map)->data.find(name);
    if (text == (*config_map)->data.end()) {
      return BadInput(fmt::format("{} has no key `{}`", place, name));
    }
    Result<T> value = parse(text->second);
    if (!value) return BadInput(value.error().In(place).message);
    return value;
  }

  Result<Json> Create(Kind kind, const Json& object) {
    return kube::SendJson(client_, http::Method::kPost, kube::CollectionPath(kind), object);
  }

  Result<> DefineFromCluster(const Config& config) {
    EBB_LET(nodes, kube::ListDocuments(
                       client_, {.path = kube::CollectionPath(Kind::kNode)},
                       {"metadata.name", "metadata.labels", "metadata.annotations", "spec.taints",
                        "status.capacity", "status.allocatable", "status.nodeInfo"}));
    const auto slices = kube::ListDocuments(
        client_, {.path = kube::CollectionPath(Kind::kResourceSlice)}, {"spec"});
    if (!slices && !kube::IsForbidden(slices.error())) EBB_TRY(kube::DoneOrGone(slices));
    EBB_LET(definitions, Define(config, {nodes, slices.value_or(std::vector<Json>())}));
    definitions_ = std::move(definitions);
    return {};
  }

  [[nodiscard]] Result<std::vector<NodePtr>> ListNodes() const {
    return kube::ListAs<NodePtr>(client_, Kind::kNode, kube::CollectionPath(Kind::kNode));
  }

  /// With targets and instances. A node whose UID is not in `seen` is still being created.
  [[nodiscard]] std::map<Symbol, NodeGroup> Groups(const std::vector<NodePtr>& nodes,
                                                   const std::set<std::string_view>& seen) const {
    std::map<Symbol, std::vector<Instance>> instances;
    for (const NodePtr& node : nodes) {
      Instance instance{.id = node->provider_id};
      if (!seen.contains(node->uid)) instance.state = InstanceState::kCreating;
      if (node->deleted) instance.state = InstanceState::kDeleting;
      instances[config_.GroupOf(*node)].push_back(std::move(instance));
    }
    std::map<Symbol, NodeGroup> groups;
    for (const auto& [name, definition] : definitions_) {
      NodeGroup& group = groups[name] = definition.group;
      group.target = CountStaying(instances[name]);
      group.instances = std::move(instances[name]);
    }
    return groups;
  }

  Result<> CheckGroup(const Symbol& group) {
    if (!loaded_) EBB_TRY(Load());
    if (!definitions_.contains(group)) return Fail(NoSuchGroup(group));
    return {};
  }

  Result<> CheckTarget(const Symbol& group, std::int32_t from, std::int32_t to) {
    EBB_TRY(CheckGroup(group));
    watch_lags_ = true;
    EBB_LET(nodes, ListNodes());
    return CheckResize(Groups(nodes, {}).at(group), from, to);
  }

  /// Null if it is gone or going.
  [[nodiscard]] Result<NodePtr> FindDeletable(const Symbol& group,
                                              const ports::Machine& machine) const {
    const std::string& id = machine.instance_id;
    const Symbol name = machine.node ? machine.node->name : Symbol(id.substr(id.find(':') + 1));
    const auto found = kube::GetNode(client_, name);
    EBB_TRY(kube::DoneOrGone(found));
    NodePtr node = found.value_or(nullptr);
    if (!node || node->deleted || (machine.node && machine.node->uid != node->uid)) return nullptr;
    if (!machine.node) {
      return Fail(ErrorCode::kConflict, fmt::format("{} has registered as node {}", id, name));
    }
    if (config_.GroupOf(*node) != group) {
      return Fail(ErrorCode::kFailed, fmt::format("node {} is not in group {}", name, group));
    }
    if (!IsFake(*node)) {
      return Fail(ErrorCode::kFailed,
                  fmt::format("node {} lacks the annotation kwok.x-k8s.io/node: fake", name));
    }
    return node;
  }

  /// Fit for a Node and for its hostname label, whatever the group is called.
  std::string NewName(const Symbol& group) {
    std::string name;
    for (const unsigned char c : group.view().substr(0, 56)) {
      if (std::isalnum(c) != 0) {
        name += static_cast<char>(std::tolower(c));
      } else if (!name.empty()) {
        name += '-';
      }
    }
    if (!name.empty()) name += '-';
    constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz2456789";
    for (int count = 0; count < 5; ++count) name += random_.Pick(kLetters);
    return name;
  }

  const kube::Client client_;
  const ObjectKey key_;
  Config config_;
  Definitions definitions_;
  bool loaded_ = false;
  bool watch_lags_ = true;
  Random random_{std::random_device()()};
};

}  // namespace

Made Make(const Setup& setup) {
  auto kwok = std::make_unique<Kwok>(setup);
  const auto loaded = kwok->Load();
  if (!loaded && loaded.error().code == ErrorCode::kBadInput) return Fail(loaded.error());
  return OnOwnThread(std::move(kwok), setup);
}

}  // namespace ebb::providers::kwok
