#include "providers/externalgrpc/group_reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "providers/backend.h"
#include "providers/externalgrpc/messages.h"

namespace ebb::providers::externalgrpc {
namespace {

wire::AboutGroup About(const NodeGroup& group) {
  wire::AboutGroup about;
  about.set_id(group.name.str());
  return about;
}

/// Turns a failed part of the reading into a warning, unless the server is gone altogether.
Result<> WarnOf(const Result<>& outcome, std::string_view consequence,
                ports::Inventory& inventory) {
  if (outcome || outcome.error().code == ErrorCode::kUnreachable) return outcome;
  inventory.warnings.push_back(outcome.error().In(consequence).message);
  return {};
}

/// A server need not have an optional call.
Result<> UnlessUnsupported(const Error& error) {
  if (error.code == ErrorCode::kUnsupported) return {};
  return Fail(error);
}

}  // namespace

Result<ports::Inventory> GroupReader::ReadAll(const std::vector<NodePtr>& nodes, Time now) {
  EBB_LET(groups, ListGroups());
  ports::Inventory inventory;
  for (NodeGroup& group : groups) {
    // Without its options, a group could lose nodes sooner than it allows.
    const Result<> read = ReadSize(group).and_then([&] { return ReadOptions(group); });
    if (read) {
      silent_.erase(group.name);
      inventory.groups.push_back(std::move(group));
      continue;
    }
    // Once, it may be the server. Twice, with an answer in between, it is this group.
    if (read.error().code == ErrorCode::kUnreachable && silent_.insert(group.name).second) {
      return Fail(read.error().In("group " + group.name.str()));
    }
    inventory.unread.push_back(group.name);
    inventory.warnings.push_back(
        read.error().In(fmt::format("group {} is left alone", group.name)).message);
  }
  EBB_TRY(Assign(nodes, inventory));
  EBB_TRY(WarnOf(ReadGpuLabel(), "the GPU label is unknown", inventory));
  inventory.gpu_label = gpu_label_.value_or(Symbol());

  for (NodeGroup& group : inventory.groups) {
    const auto member =
        std::ranges::find(nodes, group.nodes.empty() ? Symbol() : group.nodes[0], &Node::name);
    // These often ask a cloud, so even one that is too slow spoils nothing else.
    for (const Result<>& extra :
         {ReadTemplate(group), ReadPrice(group, member != nodes.end() ? *member : nullptr, now)}) {
      if (!extra)
        inventory.warnings.push_back(extra.error().In("group " + group.name.str()).message);
    }
  }
  return inventory;
}

Result<NodeGroup> GroupReader::ReadGroup(const Symbol& name) {
  EBB_LET(groups, ListGroups());
  const auto found = std::ranges::find(groups, name, &NodeGroup::name);
  if (found == groups.end()) return Fail(NoSuchGroup(name));
  EBB_TRY(ReadSize(*found));
  return std::move(*found);
}

Result<std::vector<NodeGroup>> GroupReader::ListGroups() {
  const auto refreshed = channel_.Call<wire::Nothing>("Refresh", wire::Nothing());
  if (!refreshed) EBB_TRY(UnlessUnsupported(refreshed.error()));
  EBB_LET(answer, channel_.Call<wire::Groups>("NodeGroups", wire::Nothing()));
  std::vector<NodeGroup> groups;
  for (const wire::Group& group : answer.groups()) {
    const Symbol name = group.id();
    if (name.empty() || std::ranges::find(groups, name, &NodeGroup::name) != groups.end()) continue;
    // The providers that servers wrap refuse to delete at their minimum.
    groups.push_back({.name = name,
                      .min = group.min_size(),
                      .max = group.max_size(),
                      .hard_min = group.min_size()});
  }
  return groups;
}

Result<> GroupReader::ReadSize(NodeGroup& group) {
  EBB_LET(target, channel_.Call<wire::Target>("NodeGroupTargetSize", About(group)));
  EBB_LET(instances, channel_.Call<wire::Instances>("NodeGroupNodes", About(group)));
  if (target.size() < 0 || group.min < 0 || group.max < group.min) {
    return Fail(ErrorCode::kFailed,
                fmt::format("the provider gives it the target {} and the limits {} to {}",
                            target.size(), group.min.value_or(0), group.Maximum()));
  }
  group.target = target.size();
  group.instances = FromWire(instances);
  return {};
}

Result<GroupOptions> GroupReader::AskOptions(const Symbol& group, const GroupOptions& defaults) {
  wire::OptionsQuestion question;
  question.set_id(group.str());
  *question.mutable_defaults() = ToWire(defaults);
  const auto answer = channel_.Call<wire::OptionsAnswer>("NodeGroupGetOptions", question);
  if (!answer) EBB_TRY(UnlessUnsupported(answer.error()));
  return answer && answer->has_values() ? FromWire(answer->values(), defaults) : GroupOptions();
}

/// cluster-autoscaler's own wrapper service hands back the GPU threshold as the plain one, and its
/// older releases the unneeded time as the unready time. Asked with equal values, it is seen to
/// have no opinion of its own.
Result<> GroupReader::ReadOptions(NodeGroup& group) {
  EBB_LET(options, AskOptions(group.name, defaults_));
  if (options.utilization_threshold == defaults_.gpu_utilization_threshold ||
      options.unready_time == defaults_.unneeded_time) {
    GroupOptions alike = defaults_;
    alike.gpu_utilization_threshold = alike.utilization_threshold;
    alike.unneeded_time = alike.unready_time;
    EBB_LET(second, AskOptions(group.name, alike));
    options.utilization_threshold = second.utilization_threshold;
    options.unready_time = second.unready_time;
  }
  group.options = options;
  return {};
}

Result<> GroupReader::ReadTemplate(NodeGroup& group) {
  group.template_node = templates_[group.name];
  const auto answer = channel_.Call<wire::Template>("NodeGroupTemplateNodeInfo", About(group));
  if (!answer) return UnlessUnsupported(answer.error());
  const auto node = FromWire(*answer, group.name);
  if (!node) return Fail(node.error().In("its template cannot be read"));
  group.template_node = templates_[group.name] = *node;
  return {};
}

Result<> GroupReader::ReadPrice(NodeGroup& group, const NodePtr& member, Time now) {
  const NodePtr& sample = member ? member : group.template_node;
  if (!sample) return {};
  const auto answer = channel_.Call<wire::Price>("PricingNodePrice", HourOf(*sample, now));
  if (!answer) return UnlessUnsupported(answer.error());
  // Zero is what a server with no prices answers.
  if (std::isfinite(answer->price()) && answer->price() > 0) group.price = answer->price();
  return {};
}

Result<> GroupReader::ReadGpuLabel() {
  if (gpu_label_) return {};
  const auto answer = channel_.Call<wire::GpuLabel>("GPULabel", wire::Nothing());
  if (!answer) return UnlessUnsupported(answer.error());
  gpu_label_ = answer->label();
  return {};
}

Result<Symbol> GroupReader::AskGroupOf(const Node& node) {
  wire::AboutNode question;
  *question.mutable_node() = ToWire(node);
  EBB_LET(answer, channel_.Call<wire::GroupOfNode>("NodeGroupForNode", question));
  return Symbol(answer.group().id());
}

Result<> GroupReader::Assign(const std::vector<NodePtr>& nodes, ports::Inventory& inventory) {
  std::map<Symbol, NodeGroup*> groups;
  std::map<std::string_view, Symbol> lister_of_instance;
  for (NodeGroup& group : inventory.groups) {
    groups[group.name] = &group;
    if (!group.instances) continue;
    for (const Instance& instance : *group.instances) lister_of_instance[instance.id] = group.name;
  }
  std::map<std::string, Symbol> known;
  Result<> first_failure;
  // Then no more is asked, since each question could take the whole deadline.
  bool timed_out = false;
  for (const NodePtr& node : nodes) {
    const std::string key = node->uid + " " + node->provider_id;
    Symbol name = group_of_node_[key];
    const Symbol lister = lister_of_instance[node->provider_id];
    // An earlier answer holds for as long as that group lists the node's instance, or is unread.
    const bool holds =
        !name.empty() && (lister == name || std::ranges::count(inventory.unread, name) > 0);
    if (!holds && timed_out) {
      if (!lister.empty()) name = lister;
    } else if (!holds) {
      const auto asked = AskGroupOf(*node);
      timed_out = !asked && asked.error().code == ErrorCode::kUnreachable;
      // As with a group: only the second time is it this node, and not the server.
      if (timed_out && !std::exchange(silent_on_nodes_, true)) return Fail(asked.error());
      if (!asked && first_failure) first_failure = Fail(asked.error().In(node->name.view()));
      name = group_of_node_[key] = asked.value_or(timed_out ? lister : Symbol());
    }
    known[key] = name;
    if (const auto found = groups.find(name); found != groups.end()) {
      found->second->nodes.push_back(node->name);
    }
  }
  group_of_node_ = std::move(known);
  silent_on_nodes_ = timed_out;
  if (!first_failure) {
    inventory.warnings.push_back(
        first_failure.error().In("a node is taken to be in no group").message);
  }
  return {};
}

}  // namespace ebb::providers::externalgrpc
