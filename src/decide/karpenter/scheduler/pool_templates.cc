#include "decide/karpenter/scheduler/pool_templates.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::decide::karpenter::scheduling {
namespace {

using Cause = NodePoolRefusal::Cause;

Requirements RequirementsOf(const NodePool& pool, const KarpenterRules& rules) {
  Requirements requirements;
  for (const PoolRequirement& written : pool.node_spec.requirements) {
    ValueSet set = ValueSet::Of(written.requirement);
    set.min_values = std::max(written.min_values.value_or(0), 0);
    requirements.Add(set);
  }
  const NodeClassRef& node_class = pool.node_spec.node_class;
  const Symbol class_key = fmt::format("{}/{}", node_class.group, Lower(node_class.kind.view()));
  requirements.Add(
      pool.node_labels.With(known::kNodePool, pool.name).With(class_key, node_class.name));
  // No pod can name a node that has yet to be launched.
  requirements.Add(ValueSet::In(known::kHostname, {"a new node"}));
  if (rules.plans_nodes_as_joined) {
    requirements.Add(
        Labels{{known::kRegistered, known::kTrue}, {known::kInitialized, known::kTrue}});
  }
  return requirements;
}

void AddOfferings(const Cluster& cluster, const std::set<Symbol>& seen_zones, PoolTemplate& it) {
  it.zones.assign(seen_zones.begin(), seen_zones.end());
  if (it.pool == nullptr) return;
  const NodeClassPtr& node_class =
      Lookup(cluster.All<NodeClass>(), it.pool->node_spec.node_class.ref());
  if (node_class && !node_class->zones.empty()) {
    it.zones = node_class->zones;
    it.offered.Add(ValueSet::In(known::kZone, it.zones));
  } else {
    it.offered.Add(ValueSet{.key = known::kZone});
  }
  it.offered.Add(ValueSet::In(known::kCapacityType, {kOnDemand, kSpot}));
  if (!it.table->region().empty())
    it.offered.Add(ValueSet::In(known::kRegion, {it.table->region()}));
  // The class's image decides the system, and a pool for Windows has to say so.
  const bool is_linux = it.requirements.Allows(known::kOs, "linux");
  it.offered.Add(ValueSet::In(known::kOs, {is_linux ? "linux" : "windows"}));
}

void AddDaemon(const Daemon& daemon, const KarpenterRules& rules, PoolTemplate& it) {
  if (FirstRepelling(it.taints, daemon.tolerations) != nullptr) return;
  TypeSet runs_on;
  for (const Requirements& wanted : daemon.alternatives) {
    if (it.requirements.Conflict(wanted, Undefined::kWellKnown) != nullptr) continue;
    TypeSet types = it.types;
    if (rules.overhead_per_type) {
      if (it.offered.Conflict(wanted, Undefined::kAnything) != nullptr) continue;
      it.table->KeepAllowed(wanted, types);
    }
    runs_on |= types;
  }
  for (std::size_t index = 0, count = it.overheads.size(); index < count; ++index) {
    if ((it.overheads[index].types & runs_on).empty()) continue;
    Overhead spared = it.overheads[index];
    spared.types -= runs_on;
    if (!spared.types.empty()) it.overheads.push_back(std::move(spared));
    Overhead& overhead = it.overheads[index];
    overhead.types &= runs_on;
    overhead.requests += Amounts::Of(*daemon.shape);
    const std::vector<HostPort>& ports = daemon.shape->host_ports;
    if (rules.counts_daemon_ports)
      overhead.ports.insert(overhead.ports.end(), ports.begin(), ports.end());
  }
}

void AddTypes(const ClusterState& state, std::span<const Daemon> daemons, PoolTemplate& it) {
  it.types = it.table->all();
  it.table->KeepAllowed(it.requirements, it.types);
  const bool offered = it.offered.Conflict(it.requirements, Undefined::kAnything) == nullptr;
  if (!offered || it.types.empty() ||
      (!state.policy.min_values_best_effort && it.UnmetMinValues(it.requirements, it.types))) {
    it.unused = Cause::kNoTypes;
  }
  // No dump shows the reservations.
  static const Symbol kReserved = "reserved";
  if (!it.requirements.Allows(known::kCapacityType, kOnDemand) &&
      !it.requirements.Allows(known::kCapacityType, kSpot) &&
      it.requirements.Allows(known::kCapacityType, kReserved)) {
    it.unused = Cause::kTypesUnknown;
  }
  it.overheads = {{it.types}};
  for (const Daemon& daemon : daemons) AddDaemon(daemon, state.rules, it);
}

}  // namespace

std::vector<Symbol> PoolTemplate::DomainsOf(const Symbol& key) const {
  const ValueSet* own = requirements.Find(key);
  if (own != nullptr && !own->complement) return own->values;
  std::vector<Symbol> values;
  if (key == known::kZone) {
    values = zones;
  } else if (const ValueSet* offer = offered.Find(key)) {
    values = offer->values;
  } else if (IsTypeLabel(key)) {
    values = table->ValuesOf(key, table->usual());
  }
  std::erase_if(values, [&](const Symbol& value) { return own != nullptr && !own->Has(value); });
  return values;
}

std::optional<NodePoolRefusal> PoolTemplate::UnmetMinValues(const Requirements& wanted,
                                                            const TypeSet& among) const {
  for (const ValueSet& set : wanted) {
    if (set.min_values == 0) continue;
    // Karpenter counts what the types have, whatever the node's own requirement leaves of it.
    std::int64_t count = 0;
    if (IsTypeLabel(set.key)) {
      count = table->CountValues(set.key, among, set.min_values);
    } else if (const ValueSet* offer = offered.Find(set.key)) {
      count = offer->complement ? set.min_values : std::ssize(offer->values);
    }
    if (count < set.min_values) {
      return NodePoolRefusal{.pool = name,
                             .cause = Cause::kMinValues,
                             .subject = set.key,
                             .limit = set.min_values,
                             .used = count};
    }
  }
  return std::nullopt;
}

NodePoolRefusal PoolTemplate::RefusalBy(const PoolLimit& limit) const {
  return {.pool = name,
          .cause = Cause::kLimit,
          .subject = limit.resource,
          .limit = limit.limit,
          .used = limit.used};
}

void PoolTemplate::Charge(const Resources& capacity, std::int64_t sign) {
  for (PoolLimit& it : limits)
    it.used += sign * (it.resource == kNodeCount ? 1 : capacity.Get(it.resource));
}

PoolTemplates::PoolTemplates(const ClusterState& state, const ExistingNodes& nodes,
                             std::span<const Daemon> daemons) {
  for (const NodePoolPtr& pool : state.pools) {
    PoolTemplate& it =
        templates_.emplace_back(PoolTemplate{.pool = pool.get(),
                                             .name = pool->name,
                                             .requirements = RequirementsOf(*pool, state.rules),
                                             .taints = pool->node_spec.taints});
    if (!pool->IsReady() || pool->deleted) it.unused = Cause::kNotReady;
    if (pool->IsStatic()) it.unused = Cause::kStatic;
    const Resources limits = Resources::From(pool->limits);
    for (const auto& [resource, quantity] : pool->limits) {
      if (resource != kNodeCount || state.rules.limits_nodes)
        it.limits.push_back({resource, limits.Get(resource)});
    }
  }
  std::ranges::sort(templates_, std::greater(),
                    [](const PoolTemplate& it) { return std::tie(it.pool->weight, it.name); });
  if (!state.has_pools) templates_.emplace_back();

  std::set<Symbol> seen_zones;
  for (const StateNode& node : state.nodes) {
    if (const Symbol* zone = node.labels.Find(known::kZone); zone != nullptr && node.managed)
      seen_zones.insert(*zone);
  }
  for (PoolTemplate& it : templates_) {
    if (it.pool != nullptr) by_name_.emplace(it.name, &it);
    if (it.unused) continue;
    it.table = &TableFor(state, it.pool);
    AddOfferings(state.cluster, seen_zones, it);
    AddTypes(state, daemons, it);
  }
  nodes.open().ForEach([&](NodeIndex node) {
    if (PoolTemplate* it = Of(*nodes[node].state)) it->Charge(nodes[node].capacity, 1);
  });
}

bool PoolTemplates::any_listed() const {
  return std::ranges::any_of(templates_, &PoolTemplate::IsListed);
}

InstanceTypes& PoolTemplates::TableFor(const ClusterState& state, const NodePool* pool) {
  const Provider provider = Provider::Of(state.cluster, pool);
  const auto found = std::ranges::find(tables_, provider, &InstanceTypes::provider);
  return found != tables_.end() ? *found : tables_.emplace_back(state, provider);
}

}  // namespace ebb::decide::karpenter::scheduling
