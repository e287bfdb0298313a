#include "control/disrupt/deletion_guard.h"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <string_view>
#include <tuple>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "control/cache/provider_cache.h"
#include "control/nodes/marks.h"

namespace ebb::control {
namespace {

const Instance* InstanceWithId(const NodeGroup& group, const std::string& id) {
  if (!group.instances) return nullptr;
  const auto found = std::ranges::find(*group.instances, id, &Instance::id);
  return found == group.instances->end() ? nullptr : &*found;
}

bool IsListedAsStaying(const NodeGroup& group, const std::string& id) {
  const Instance* instance = InstanceWithId(group, id);
  return instance != nullptr && instance->state != InstanceState::kDeleting;
}

std::int32_t CountUnnamed(const NodeGroup& group, const std::map<std::string, Symbol>& named) {
  if (!group.instances) return 0;
  return static_cast<std::int32_t>(std::ranges::count_if(*group.instances, [&](const Instance& it) {
    return it.state != InstanceState::kDeleting && !named.contains(it.id);
  }));
}

Time WholeSeconds(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

/// By instance id, since a new leader's first answer may not yet name the group's nodes.
std::vector<NodePtr> NodesListedAsStaying(const Context& context, const NodeGroup& group) {
  if (!group.instances) return {};
  std::unordered_set<std::string_view> ids;
  for (const Instance& instance : *group.instances) {
    if (instance.state != InstanceState::kDeleting) ids.insert(instance.id);
  }
  std::vector<NodePtr> nodes = context.cluster().Nodes();
  std::erase_if(nodes, [&](const NodePtr& node) { return !ids.contains(node->provider_id); });
  return nodes;
}

Time LastRemovalIn(const Context& context, const NodeGroup& group) {
  return WholeSeconds(Lookup(context.history.groups, group.name).last_delete.value_or(Time()));
}

/// False too where a short list or a later removal could explain the loss.
bool HasLostOneOf(const Bystanders& before, const Context& context, const NodeGroup& group) {
  const GroupSize size = SizeOf(group);
  if (size.machines < size.target || LastRemovalIn(context, group) > before.as_of) return false;
  const auto stood_by = [&](const NodePtr& node) {
    const std::optional<RemovalRecord> record = ReadRecord(*node);
    return WholeSeconds(node->created) <= before.as_of &&
           (!record || WholeSeconds(record->started) > before.as_of);
  };
  return std::ranges::count_if(NodesListedAsStaying(context, group), stood_by) < before.count;
}

bool HasAgreedToDelete(const Context& context, const Symbol& name) {
  const NodePtr node = context.cluster().FindNode(name);
  const std::optional<RemovalRecord> record = node ? ReadRecord(*node) : std::nullopt;
  return record && record->phase == RemovalRecord::Phase::kDeleted;
}

std::string ClauseFor(const WrongDeletion& wrong) {
  return fmt::format("it lost {} when it was asked to delete {}",
                     wrong.lost_node.empty() ? "another machine" : wrong.lost_node.str(),
                     wrong.named_node.empty() ? wrong.named_id : wrong.named_node.str());
}

}  // namespace

GroupSize WithHiddenMachines(const Cluster& cluster, const NodeGroup& group) {
  GroupSize size = SizeOf(group);
  if (size.machines >= size.target) return size;
  const auto unlisted = std::ranges::count_if(group.nodes, [&](const Symbol& name) {
    const NodePtr node = cluster.FindNode(name);
    return group.instances && node && node->IsReady() && InstanceOf(group, *node) == nullptr;
  });
  const std::int32_t hidden = std::max(group.unaccounted, static_cast<std::int32_t>(unlisted));
  size.machines = std::min(size.target, size.machines + hidden);
  return size;
}

Bystanders BystandersIn(const Context& context, const NodeGroup& group) {
  Bystanders found{.as_of = LastRemovalIn(context, group)};
  for (const NodePtr& node : NodesListedAsStaying(context, group)) {
    // The history may be behind the records, or be by another clock.
    if (const auto record = ReadRecord(*node))
      found.as_of = std::max(found.as_of, WholeSeconds(record->started));
    if (HasHardMark(*node) || context.history.removals.contains(node->name)) continue;
    ++found.count;
    found.as_of = std::max(found.as_of, WholeSeconds(node->created));
  }
  return found.count > 0 ? found : Bystanders();
}

void DeletionGuard::Refresh(std::vector<NodePtr> nodes, ports::Reply<ports::Inventory> reply) {
  provider_.Refresh(std::move(nodes), std::move(reply));
}

void DeletionGuard::Grow(const Symbol& group, std::int32_t from, std::int32_t to,
                         ports::Reply<> reply) {
  provider_.Grow(group, from, to, std::move(reply));
}

void DeletionGuard::Abandon(const Symbol& group, std::int32_t from, std::int32_t to,
                            ports::Reply<> reply) {
  if (const Result<> allowed = MayShrink(group); !allowed) return reply(allowed);
  // This fall of the target is not one that a deletion has to account for.
  if (const auto pending = pending_.find(group); pending != pending_.end()) {
    pending->second.target = to;
    pending->second.unnamed = 0;
  }
  provider_.Abandon(group, from, to, std::move(reply));
}

void DeletionGuard::Delete(const Symbol& group, std::vector<ports::Machine> machines,
                           ports::Reply<> reply) {
  if (const Result<> allowed = MayShrink(group); !allowed) return reply(allowed);
  if (const NodeGroup* found = context_.cluster().FindGroup(group)) {
    Pending& pending = Open(*found);
    for (const ports::Machine& machine : machines) {
      pending.named[machine.instance_id] = machine.node ? machine.node->name : Symbol();
    }
    pending.unnamed = CountUnnamed(*found, pending.named);
  }
  provider_.Delete(group, std::move(machines), std::move(reply));
}

bool DeletionGuard::Review() {
  // Beside a dry run, it is another autoscaler that takes machines.
  if (context_.options.dry_run) return false;
  const auto& wrongs = context_.history.wrong_deletions;
  const auto before = wrongs;
  bool unbarred = false;
  for (const NodeGroup& group : context_.cluster().groups()) {
    if (taken_over_.insert(group.name).second) TakeOver(group);
    if (const auto wrong = wrongs.find(group.name); wrong != wrongs.end()) {
      context_.Record(history::WrongDeletionJudged{group.name, Rejudge(group, wrong->second)});
    }
    const auto pending = pending_.find(group.name);
    if (pending != pending_.end() && !Follow(group, pending->second)) pending_.erase(pending);
    // The first answer may have come before the stored state.
    unbarred |= wrongs.contains(group.name) && group.deletion_bar.why.empty();
  }
  if (wrongs != before) context_.Replan();
  return unbarred || wrongs != before;
}

void DeletionGuard::Bar(ports::Inventory& inventory) const {
  for (NodeGroup& group : inventory.groups) {
    const auto found = context_.history.wrong_deletions.find(group.name);
    if (found == context_.history.wrong_deletions.end()) continue;
    const WrongDeletion& wrong = found->second;
    group.deletion_bar = {.why = ClauseFor(wrong)};
    inventory.warnings.push_back(
        fmt::format("{} has stopped shrinking: {}. Once the provider deletes the machine that it "
                    "is told to, run: kubectl annotate --overwrite node {} {}={}",
                    group.name, group.deletion_bar.why,
                    group.nodes.empty() ? "NODE" : group.nodes.front().str(), kResumeAnnotation,
                    FormatTime(wrong.noticed)));
  }
}

/// An earlier leader's calls are known only from the records on their nodes.
void DeletionGuard::TakeOver(const NodeGroup& group) {
  for (const Symbol& name : context_.cache.marked()) {
    const NodePtr node = context_.cluster().FindNode(name);
    const std::optional<RemovalRecord> record = ReadRecord(*node);
    if (!record || record->group != group.name ||
        record->phase == RemovalRecord::Phase::kDraining ||
        std::ranges::any_of(Resumptions(group), [&](Time it) { return it >= record->started; })) {
      continue;
    }
    Pending& pending = Open(group);
    pending.named[node->provider_id] = name;
    pending.target = std::max(pending.target, record->size.target);
    for (const Symbol& other : group.nodes) {
      const NodePtr dying = context_.cluster().FindNode(other);
      const Instance* instance = dying ? InstanceOf(group, *dying) : nullptr;
      if (instance != nullptr && instance->state == InstanceState::kDeleting &&
          !HasHardMark(*dying)) {
        pending.others.try_emplace(other, instance->id);
      }
    }
    // What went may be long gone. Then the list has shrunk with the target, and kept this one.
    const GroupSize now = SizeOf(group);
    const std::int32_t lowered = record->size.target - now.target;
    const bool agreed = record->phase == RemovalRecord::Phase::kDeleted;
    // Without the provider's word, other deletions may explain both. They take no bystander.
    if (IsListedAsStaying(group, node->provider_id) &&
        ((agreed && lowered > 0 && record->size.machines - now.machines >= lowered) ||
         ((agreed || lowered > 0) && HasLostOneOf(record->bystanders, context_, group)))) {
      Notice(group, {WholeSeconds(context_.clock.Now()), node->provider_id, name});
    }
  }
}

DeletionGuard::Pending& DeletionGuard::Open(const NodeGroup& group) {
  Pending& pending =
      pending_.try_emplace(group.name, Pending{.target = group.Target()}).first->second;
  pending.until = context_.schedule.now() + DeletionTimeout(group);
  for (const Symbol& name : group.nodes) {
    const NodePtr node = context_.cluster().FindNode(name);
    if (!node) continue;
    if (IsListedAsStaying(group, node->provider_id)) {
      pending.others[name] = node->provider_id;
    } else if (InstanceOf(group, *node) == nullptr && node->IsReady() && !HasHardMark(*node)) {
      pending.others.try_emplace(name);
    }
  }
  return pending;
}

bool DeletionGuard::Follow(const NodeGroup& group, Pending& pending) {
  pending.lowered += std::max(0, std::exchange(pending.target, group.Target()) - group.Target());
  for (auto named = pending.named.begin(); named != pending.named.end();) {
    pending.others.erase(named->second);
    const bool gone = IsGone(group, named->first, named->second);
    if (gone && pending.lowered > 0) --pending.lowered;
    named = gone ? pending.named.erase(named) : std::next(named);
  }
  if (pending.named.empty()) return false;
  const auto is_lost = [&](const auto& other) {
    const auto& [node, id] = other;
    return !context_.cluster().FindNode(node) || (!id.empty() && !IsListedAsStaying(group, id));
  };
  // Someone else's raise, or a late one, can hide the fall of the target.
  const bool shrunk =
      pending.lowered > 0 || std::ranges::any_of(pending.named, [&](const auto& it) {
        return HasAgreedToDelete(context_, it.second);
      });
  const auto lost = shrunk ? std::ranges::find_if(pending.others, is_lost) : pending.others.end();
  const std::int32_t unnamed = CountUnnamed(group, pending.named);
  pending.unnamed = std::max(pending.unnamed, unnamed);
  // A stop that names no machine cannot be lifted by a longer list, so it needs a whole one.
  const bool fewer = pending.lowered > 0 && unnamed < pending.unnamed &&
                     WithHiddenMachines(context_.cluster(), group) == SizeOf(group);
  if (lost != pending.others.end() || fewer) {
    const auto& [id, node] = *pending.named.begin();
    WrongDeletion wrong{WholeSeconds(context_.clock.Now()), id, node};
    if (lost != pending.others.end()) std::tie(wrong.lost_node, wrong.lost_id) = *lost;
    Notice(group, std::move(wrong));
  }
  return context_.schedule.now() < pending.until;
}

void DeletionGuard::Notice(const NodeGroup& group, WrongDeletion wrong) {
  if (context_.history.wrong_deletions.contains(group.name)) return;
  context_.Record(history::WrongDeletionJudged{group.name, std::move(wrong)});
}

std::optional<WrongDeletion> DeletionGuard::Rejudge(const NodeGroup& group, WrongDeletion wrong) {
  if (std::ranges::count(Resumptions(group), wrong.noticed) > 0) {
    pending_.erase(group.name);
    return std::nullopt;
  }
  if (wrong.confirmed) return wrong;
  // It was chance, or only the list was short.
  if (IsGone(group, wrong.named_id, wrong.named_node) ||
      (IsListedAsStaying(group, wrong.lost_id) && context_.cluster().FindNode(wrong.lost_node))) {
    return std::nullopt;
  }
  const Time now = context_.clock.Now();
  wrong.noticed = std::min(wrong.noticed, WholeSeconds(now));
  wrong.confirmed =
      now >= wrong.noticed + DeletionTimeout(group) && IsListedAsStaying(group, wrong.named_id);
  return wrong;
}

bool DeletionGuard::IsGone(const NodeGroup& group, const std::string& id,
                           const Symbol& node) const {
  if (const Instance* instance = InstanceWithId(group, id)) {
    return instance->state == InstanceState::kDeleting && !instance->presumed;
  }
  const NodePtr found = context_.cluster().FindNode(node);
  return !found || !found->IsReady();
}

std::vector<Time> DeletionGuard::Resumptions(const NodeGroup& group) const {
  std::vector<Time> times;
  for (const Symbol& name : group.nodes) {
    const NodePtr node = context_.cluster().FindNode(name);
    const Symbol* text = node ? node->annotations.Find(kResumeAnnotation) : nullptr;
    if (text == nullptr) continue;
    if (const auto time = ParseTime(text->view())) times.push_back(*time);
  }
  return times;
}

Duration DeletionGuard::DeletionTimeout(const NodeGroup& group) const {
  // A machine may take as long to go as to come.
  return std::max<Duration>(
      group.options.max_provision_time.value_or(context_.policy.scale_up.max_provision_time),
      std::chrono::minutes(5));
}

Result<> DeletionGuard::MayShrink(const Symbol& group) const {
  const auto wrong = context_.history.wrong_deletions.find(group);
  if (wrong == context_.history.wrong_deletions.end()) return {};
  return Fail(ErrorCode::kUnsupported,
              fmt::format("{} has stopped shrinking: {}", group, ClauseFor(wrong->second)));
}

}  // namespace ebb::control
