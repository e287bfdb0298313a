#include "providers/externalgrpc/externalgrpc.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "http/transport.h"
#include "providers/backend.h"
#include "providers/expectations.h"
#include "providers/externalgrpc/group_reader.h"
#include "providers/externalgrpc/messages.h"
#include "providers/instance_ids.h"
#include "providers/registered_nodes.h"

namespace ebb::providers::externalgrpc {
namespace {

/// How many deadlines a server is given to finish a write that it did not answer in time.
constexpr int kDeadlinesOfDoubt = 6;
/// How long a server may read a target from a cache that lacks a raise.
constexpr Duration kLongestCacheLag = std::chrono::seconds(10);

/// The listed instance that `machine` is, under any spelling; or null.
const Instance* InstanceOf(const ports::Machine& machine, const std::vector<Instance>& instances) {
  const auto exact = std::ranges::find(instances, machine.instance_id, &Instance::id);
  if (exact != instances.end()) return &*exact;
  if (!machine.node) return nullptr;
  const FuzzyNodeIndex node({machine.node});
  const auto similar = std::ranges::find_if(
      instances, [&node](const Instance& instance) { return node.Find(instance.id) != nullptr; });
  return similar != instances.end() ? &*similar : nullptr;
}

/// `Cleanup` is never called: the server outlives any one replica, and around the kwok provider
/// that call deletes every node.
class GrpcBackend final : public Backend {
 public:
  GrpcBackend(const Setup& setup, Endpoint endpoint)
      : clock_(setup.loop),
        fence_(setup.fence),
        channel_(setup.cloud_config, std::move(endpoint), stop_token()),
        reader_(channel_, setup.defaults) {}

  Result<ports::Inventory> Refresh(const std::vector<NodePtr>& nodes) override {
    fuzzy_index_ = FuzzyNodeIndex(nodes);
    node_ids_.clear();
    for (const NodePtr& node : nodes) node_ids_.insert(node->provider_id);
    EBB_LET(inventory, reader_.ReadAll(nodes, clock_.Now()));
    for (NodeGroup& group : inventory.groups) {
      expectations_[group.name].Observe(group, clock_.Elapsed());
      WarnOfMismatch(group, inventory.warnings);
    }
    registered_.Follow(inventory.groups, nodes);
    return std::move(inventory);
  }

  Result<> Grow(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_LET(now, Read(group));
    EBB_TRY(CheckResize(now, from, to));
    return Resize("NodeGroupIncreaseSize", now, to);
  }

  Result<> Abandon(const Symbol& group, std::int32_t from, std::int32_t to) override {
    EBB_LET(now, Read(group));
    EBB_TRY(CheckResize(now, from, to));
    // Even with only unfinished instances to spare, a cloud might pick another.
    if (now.instances && CountStaying(*now.instances) > to) {
      return Fail(ErrorCode::kFailed, fmt::format("{} has more than {} instances", group, to));
    }
    EBB_TRY(registered_.CheckFloor(now, to));
    return Resize("NodeGroupDecreaseTargetSize", now, to);
  }

  Result<> Delete(const Symbol& group, const std::vector<ports::Machine>& machines) override {
    EBB_LET(now, Read(group));
    const std::vector<Instance> instances = now.instances.value_or(std::vector<Instance>());
    wire::Deletion deletion;
    deletion.set_id(group.str());
    std::set<std::string> ids;
    for (const ports::Machine& machine : machines) {
      const Instance* instance = InstanceOf(machine, instances);
      if (instance != nullptr && instance->state == InstanceState::kDeleting) continue;
      EBB_TRY(CheckIdentity(machine, instance, instances));
      if (instance == nullptr && machine.node && machine.node->IsReady() &&
          CountStaying(instances) < now.Target()) {
        return Fail(ErrorCode::kConflict,
                    fmt::format("{} lists fewer instances than its target, and none for the Ready "
                                "node {}",
                                group, machine.node->name));
      }
      if (instance != nullptr && ids.insert(instance->id).second) {
        *deletion.add_nodes() = ToWire(machine, instance);
      }
    }
    if (ids.empty()) return {};
    // A stale list can have a machine that is gone, whose deletion would only lower the target.
    if (std::ranges::none_of(machines,
                             [](const ports::Machine& it) { return it.node != nullptr; })) {
      EBB_TRY(registered_.CheckFloor(now, now.Target() - static_cast<std::int32_t>(ids.size())));
    }
    Expectations& expectations = expectations_[group];
    if (expectations.HasUnexplainedSurplus(clock_.Elapsed())) {
      return Fail(ErrorCode::kConflict,
                  fmt::format("{} lists more instances than its target, so this one may be going "
                              "already; deleting it again could cost another",
                              group));
    }
    EBB_TRY(Write("NodeGroupDeleteNodes", now, deletion));
    for (const std::string& id : ids) expectations.Deleted(id, clock_.Elapsed());
    expectations.ForgetTarget();
    return {};
  }

 private:
  Result<NodeGroup> Read(const Symbol& name) {
    EBB_LET(group, reader_.ReadGroup(name));
    expectations_[name].Observe(group, clock_.Elapsed());
    return std::move(group);
  }

  Result<> Resize(std::string_view method, const NodeGroup& group, std::int32_t to) {
    wire::Resize resize;
    resize.set_id(group.name.str());
    resize.set_delta(to - group.Target());
    EBB_TRY(Write(method, group, resize));
    if (to > group.Target()) {
      expectations_[group.name].Accepted(group.Target(), to, clock_.Elapsed() + kLongestCacheLag);
    } else {
      expectations_[group.name].ForgetTarget();
    }
    return {};
  }

  template <typename Question>
  Result<> Write(std::string_view method, const NodeGroup& group, const Question& question) {
    Expectations& expectations = expectations_[group.name];
    if (expectations.InDoubt()) {
      return Fail(ErrorCode::kThrottled,
                  fmt::format("the provider may still be working on the last change to {}, which "
                              "outlasted grpc_timeout",
                              group.name));
    }
    // The reads just before this have made the connection, so the call leaves at once.
    if (!fence_.IsOpen()) return Fail(http::FencedError());
    const Duration deadline = clock_.Elapsed() + channel_.endpoint().timeout;
    const auto answer = channel_.Call<wire::Nothing>(method, question);
    if (answer) return {};
    // A little slack, since gRPC keeps its deadline on another clock.
    if (clock_.Elapsed() + (channel_.endpoint().timeout / 10) >= deadline) {
      expectations.Unanswered(group.Target(),
                              deadline + (channel_.endpoint().timeout * kDeadlinesOfDoubt));
    }
    return Fail(answer.error());
  }

  [[nodiscard]] bool LooksUnregistered(const Instance& instance) const {
    return instance.state == InstanceState::kRunning && !node_ids_.contains(instance.id);
  }

  /// Refuses where a difference in spelling could hide which machine is meant.
  [[nodiscard]] Result<> CheckIdentity(const ports::Machine& machine, const Instance* instance,
                                       const std::vector<Instance>& instances) const {
    if (!machine.node) {
      const NodePtr node = instance != nullptr ? fuzzy_index_.Find(instance->id) : nullptr;
      if (node) return Fail(ErrorCode::kConflict, DescribeMismatch(instance->id, *node));
      return {};
    }
    if (instance != nullptr) return {};
    const auto stray = std::ranges::find_if(instances, [this](const Instance& other) {
      return LooksUnregistered(other) && !fuzzy_index_.Find(other.id);
    });
    if (stray == instances.end()) return {};
    return Fail(ErrorCode::kConflict,
                fmt::format("the provider lists no instance \"{}\" for node {}, but lists \"{}\", "
                            "which is no node's providerID; the two must be spelt alike",
                            machine.instance_id, machine.node->name, stray->id));
  }

  void WarnOfMismatch(const NodeGroup& group, std::vector<std::string>& warnings) const {
    if (!group.instances) return;
    for (const Instance& instance : *group.instances) {
      const NodePtr node = LooksUnregistered(instance) ? fuzzy_index_.Find(instance.id) : nullptr;
      // A node may be given its provider id a moment after it registers.
      if (!node || node->provider_id.empty()) continue;
      warnings.push_back(
          fmt::format("group {}: {}", group.name, DescribeMismatch(instance.id, *node)));
      return;
    }
  }

  const ports::Clock& clock_;
  const ports::WriteFence& fence_;
  Channel channel_;
  GroupReader reader_;
  std::map<Symbol, Expectations> expectations_;
  RegisteredNodes registered_;
  /// The cluster's nodes at the last refresh.
  FuzzyNodeIndex fuzzy_index_;
  std::set<std::string> node_ids_;
};

}  // namespace

Made Make(const Setup& setup) {
  EBB_LET(endpoint, LoadEndpoint(setup.cloud_config));
  return OnOwnThread(std::make_unique<GrpcBackend>(setup, std::move(endpoint)), setup);
}

}  // namespace ebb::providers::externalgrpc
