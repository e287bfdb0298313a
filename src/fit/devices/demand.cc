#include "fit/devices/demand.h"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ebb::fit {
namespace {

bool Binds(const DeviceConstraint& constraint, const DeviceRequest& request,
           const DeviceAlternative& way) {
  return constraint.requests.empty() ||
         std::ranges::any_of(constraint.requests, [&](const Symbol& name) {
           return name == request.name || name == fmt::format("{}/{}", request.name, way.name);
         });
}

/// With the feature gates that the model has.
bool IsUnderstood(const DeviceAlternative& way, const DeviceModel& model) {
  return (model.alternatives || (way.name.empty() && !way.admin_access)) &&
         (model.partitions_and_taints || way.capacity.empty());
}

void AddSelectors(const std::vector<Symbol>& expressions, DeviceInventory& inventory,
                  DeviceDemand::Way& way, std::optional<Refusal>& obstacle) {
  for (const Symbol& expression : expressions) {
    const std::size_t number = inventory.NumberOf(expression);
    way.selectors.emplace_back(number, expression);
    const cel::Selector& selector = inventory.SelectorAt(number);
    if (selector.supported() || obstacle) continue;
    obstacle =
        Refusal{Filter::kUnsupported,
                expression.empty() ? "a kind of device selector"
                                   : fmt::format("a device selector with {}", selector.beyond())};
  }
}

bool MayFailOn(const DeviceDemand::Way& way, PoolState& pool, const DeviceInventory& inventory) {
  if (way.source->all && (!pool.valid || !pool.source.IsComplete() || !way.constraints.empty() ||
                          std::ssize(pool.devices) > kMostDevicesPerClaim)) {
    return true;
  }
  return std::ranges::any_of(pool.devices, [&](DeviceState& device) {
    return Selects(way, device, inventory).first == cel::Outcome::kError;
  });
}

}  // namespace

DeviceDemand::DeviceDemand(std::vector<Shared<ClaimSpec>> claims, const DeviceModel& under,
                           const Cluster& cluster, DeviceInventory& inventory)
    : specs(std::move(claims)), model(under) {
  std::vector<Symbol> names;
  bool understood = true;
  for (std::size_t claim = 0; claim < specs.size(); ++claim) {
    const ClaimSpec& spec = *specs[claim];
    if (spec.unsupported) obstacle = Refusal{Filter::kUnsupported, "a kind of device request"};
    for (const DeviceRequest& request : spec.requests) {
      Request& laid_out = requests.emplace_back(Request{claim});
      for (const DeviceAlternative& source : request.alternatives) {
        Way& way = laid_out.ways.emplace_back(Way{&source});
        understood &= IsUnderstood(source, model);
        if (std::ranges::count(names, source.device_class) == 0)
          names.push_back(source.device_class);
        if (const DeviceClassPtr& found = Lookup(cluster.All<DeviceClass>(), source.device_class)) {
          AddSelectors(found->selectors, inventory, way, obstacle);
        } else if (!spec.unsupported) {
          obstacle = Refusal{Filter::kNoDeviceClass, source.device_class};
        }
        AddSelectors(source.selectors, inventory, way, obstacle);
        for (std::size_t at = 0; at < spec.constraints.size(); ++at) {
          if (Binds(spec.constraints[at], request, source)) {
            way.constraints.push_back(constraints.size() + at);
          }
        }
      }
    }
    for (const DeviceConstraint& constraint : spec.constraints) {
      const std::string_view name = constraint.attribute.view();
      const std::size_t slash = name.find('/');
      constraints.push_back({name.substr(0, slash), name.substr(slash + 1), constraint.distinct});
    }
  }
  classes = fmt::format("{}", fmt::join(names, requests.size() == 1 ? " or " : " and "));
  if (requests.size() == 1 && requests[0].ways.size() == 1 && !requests[0].ways[0].source->all) {
    count = requests[0].ways[0].source->count;
  }
  if (!understood && !obstacle) obstacle = Refusal{Filter::kNoDevice, classes, count};
}

std::pair<cel::Outcome, const Symbol*> Selects(const DeviceDemand::Way& way, DeviceState& device,
                                               const DeviceInventory& inventory) {
  for (const auto& [number, expression] : way.selectors) {
    const cel::Outcome outcome = inventory.Evaluate(number, device);
    if (outcome != cel::Outcome::kTrue) return {outcome, &expression};
  }
  return {cel::Outcome::kTrue, nullptr};
}

const NodeSet& RiskyNodes(DeviceDemand& demand, DeviceInventory& inventory) {
  if (demand.risky) return *demand.risky;
  NodeSet& risky = demand.risky.emplace();
  for (PoolState& pool : inventory.pools()) {
    for (const DeviceDemand::Request& request : demand.requests) {
      const auto fails = [&](const auto& way) { return MayFailOn(way, pool, inventory); };
      if (std::ranges::any_of(request.ways, fails)) risky |= pool.nodes;
    }
  }
  return risky;
}

}  // namespace ebb::fit
