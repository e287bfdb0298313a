#include "control/cache/provider_cache.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ebb::control {
namespace {

/// With nothing in flight only outside changes can show, and a refresh precedes every action.
constexpr int kIdleScans = 6;
constexpr Duration kMembersGap = std::chrono::seconds(1);

template <typename T>
bool SamePointee(const std::shared_ptr<const T>& a, const std::shared_ptr<const T>& b) {
  return a == b || (a && b && *a == *b);
}

bool SameGroup(const NodeGroup& a, const NodeGroup& b) {
  const auto fields = [](const NodeGroup& g) {
    return std::tie(g.name, g.autoscaled, g.managed_by, g.min, g.max, g.provider_min,
                    g.provider_max, g.target, g.nodes, g.instances, g.options, g.price,
                    g.rolling_out, g.deletion_bar, g.hard_min, g.unaccounted, g.instance_type,
                    g.template_source);
  };
  return fields(a) == fields(b) && SamePointee(a.template_node, b.template_node) &&
         std::ranges::equal(a.template_pods, b.template_pods, SamePointee<Pod>) &&
         std::ranges::equal(a.template_slices, b.template_slices, SamePointee<ResourceSlice>);
}

void ApplyBounds(const Options& options, ports::Inventory& inventory) {
  const std::vector<GroupSpec>& bounds = options.groups.specs;
  if (bounds.empty()) return;
  std::vector<Symbol> unnamed;
  for (NodeGroup& group : inventory.groups) {
    const auto found = std::ranges::find(bounds, group.name, &GroupSpec::name);
    if (found == bounds.end()) {
      if (options.only_named_groups) group.autoscaled = false;
      unnamed.push_back(group.name);
      continue;
    }
    group.provider_min = std::exchange(group.min, found->min);
    group.provider_max = std::exchange(group.max, found->max);
  }
  if (!options.only_named_groups && !unnamed.empty()) {
    inventory.warnings.push_back(
        fmt::format("--nodes does not name {}; with this provider every group is scaled all the "
                    "same, as cluster-autoscaler does",
                    fmt::join(unnamed, ", ")));
  }
  for (const GroupSpec& named : bounds) {
    if (std::ranges::count(inventory.groups, named.name, &NodeGroup::name) > 0 ||
        std::ranges::count(inventory.unread, named.name) > 0) {
      continue;
    }
    inventory.warnings.push_back(
        fmt::format("--nodes names the group {}, which the provider does not have", named.name));
  }
  if (!inventory.groups.empty() && inventory.unread.empty() &&
      std::ranges::none_of(inventory.groups, &NodeGroup::autoscaled)) {
    inventory.warnings.push_back(fmt::format(
        "nothing is autoscaled, since --nodes names none of the provider's groups, such as {}; "
        "without the flag, the provider's own limits apply",
        inventory.groups.front().name));
  }
}

void ApplyPrices(const std::map<Symbol, double>& prices, ports::Inventory& inventory) {
  for (NodeGroup& group : inventory.groups) {
    if (const auto found = prices.find(group.name); found != prices.end()) {
      group.price = found->second;
      group.price_source = PriceSource::kFlag;
    }
  }
}

}  // namespace

void ProviderCache::TakeInventory() {
  auto inventory = refresh_.Take();
  if (!inventory) return;
  ended_at_ = context_.schedule.now();
  if (!*inventory) {
    ++failures_;
    fault_ = inventory->error();
    context_.errors.Report(ports::Dependency::kProvider, "", *fault_);
    ReportLosses({});
    return;
  }
  failures_ = 0;
  fault_.reset();
  received_ = started_;
  members_received_ = members_sent_;
  context_.errors.Clear(ports::Dependency::kProvider, "");
  context_.Emit(ports::ProviderRefreshed{ended_at_ - started_at_});
  ReportLosses((*inventory)->interruptions);
  Accept(std::move(**inventory));
}

void ProviderCache::Accept(ports::Inventory inventory) {
  ApplyBounds(context_.options, inventory);
  ApplyPrices(context_.options.groups.prices, inventory);
  unaccounted_.Fill(inventory.groups);
  guard_.Bar(inventory);
  ReportWarnings(std::move(inventory.warnings));
  unread_ = std::move(inventory.unread);
  if (context_.policy.health.gpu_label.empty() && !inventory.gpu_label.empty()) {
    context_.policy.health.gpu_label = inventory.gpu_label;
    context_.Replan();
  }
  std::ranges::sort(inventory.groups, {}, &NodeGroup::name);
  for (NodeGroup& group : inventory.groups) {
    if (!std::ranges::is_sorted(group.nodes)) std::ranges::sort(group.nodes);
  }
  const bool same = std::ranges::equal(inventory.groups, context_.cluster().groups(), SameGroup);
  if (same) return;
  for (const NodeGroup& group : inventory.groups) {
    for (const Symbol& node : group.nodes) {
      if (group.autoscaled && context_.cluster().FindNode(node)) last_groups_[node] = group.name;
    }
  }
  context_.cache.SetGroups(std::move(inventory.groups));
}

void ProviderCache::Review() {
  if (std::exchange(reviewed_, received_) == received_ || !guard_.Review()) return;
  ports::Inventory inventory{.groups = context_.cluster().groups()};
  guard_.Bar(inventory);
  context_.cache.SetGroups(std::move(inventory.groups));
  // The next answer brings the warning, or the provider's own bar back.
  Ask();
}

void ProviderCache::ReportWarnings(std::vector<std::string> warnings) {
  for (const std::string& old : warnings_) {
    if (std::ranges::count(warnings, old) > 0) continue;
    context_.errors.Clear(ports::Dependency::kGroup, old);
  }
  for (const std::string& warning : warnings) {
    context_.errors.Report(ports::Dependency::kGroup, warning, {ErrorCode::kFailed, warning});
  }
  warnings_ = std::move(warnings);
}

void ProviderCache::RefreshIfDue(bool busy) {
  // A provider that counts nodes must never be shown a list that may be short.
  if (refresh_.active() || writes_ > 0 || !context_.cache.usable()) return;
  if (!context_.schedule.Reached(NextRefresh(busy))) return;
  ++started_;
  started_at_ = context_.schedule.now();
  members_sent_ = context_.cache.members_revision();
  guard_.Refresh(context_.cluster().Nodes(), refresh_.Start());
}

Instant ProviderCache::NextRefresh(bool busy) const {
  const Duration scan = context_.policy.scan_interval;
  if (fault_) return ended_at_ + std::min(RetryPause(failures_), scan);
  if (wanted_ > received_) return kLongAgo;
  if (!knows_members()) return ended_at_ + std::min(kMembersGap, scan);
  return ended_at_ + (busy ? scan : scan * kIdleScans);
}

bool ProviderCache::fresh() const {
  return settled() && context_.schedule.now() - ended_at_ <= context_.policy.scan_interval;
}

bool ProviderCache::IsUnread(const Symbol& group) const {
  return std::ranges::count(unread_, group) > 0;
}

ProviderCache::Ticket ProviderCache::Ask() { return wanted_ = started_ + 1; }

void ProviderCache::KeepFresh() {
  if (!refresh_.active() && (!fresh() || !knows_members())) Ask();
}

ports::Provider& ProviderCache::BeginWrite() {
  ++writes_;
  return guard_;
}

void ProviderCache::EndWrite() {
  --writes_;
  settles_at_ = Ask();
}

void ProviderCache::NoteDeparture(const NodePtr& node, bool expected) {
  const auto group = last_groups_.extract(node->name);
  const bool told = interrupted_.erase(node->uid) > 0;
  if (group && !expected && !told) vanished_.push_back({node, group.mapped()});
}

void ProviderCache::ReportLosses(const std::vector<ports::Interruption>& interruptions) {
  std::set<std::string> explained;
  for (const auto& [node, group, cause] : interruptions) {
    context_.Emit(ports::NodeInterrupted{node, group, cause});
    explained.insert(node->uid);
    const NodePtr present = context_.cluster().FindNode(node->name);
    if (present && present->uid == node->uid) interrupted_.insert(node->uid);
  }
  std::erase_if(vanished_, [&](const auto& it) { return explained.contains(it.node->uid); });
  if (!fault_ && !knows_members()) return;
  for (const ports::NodeVanished& vanished : std::exchange(vanished_, {})) context_.Emit(vanished);
}

GroupSize SizeOf(const NodeGroup& group) {
  auto machines = std::ssize(group.nodes);
  if (group.instances) {
    machines = std::ranges::count_if(*group.instances, [](const Instance& instance) {
      return instance.state != InstanceState::kDeleting;
    });
  }
  return {group.Target(), static_cast<std::int32_t>(machines)};
}

const Instance* InstanceOf(const NodeGroup& group, const Node& node) {
  if (!group.instances) return nullptr;
  const auto found = std::ranges::find(*group.instances, node.provider_id, &Instance::id);
  return found == group.instances->end() ? nullptr : &*found;
}

bool MayBeGoing(const NodeGroup& group, const Node& node) {
  const Instance* instance = InstanceOf(group, node);
  if (instance != nullptr && instance->state == InstanceState::kDeleting) return true;
  const GroupSize size = SizeOf(group);
  return size.machines > size.target;
}

}  // namespace ebb::control
