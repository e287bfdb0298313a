#include "providers/cloud/templates.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "ingest/node_template.h"
#include "model/objects/well_known.h"

namespace ebb::providers::cloud {

Blueprint Blueprint::Of(const catalog::InstanceType& type, const catalog::NodeSettings& settings,
                        std::string_view region, std::string_view zone) {
  Blueprint made{.capacity = catalog::CapacityOf(type, settings),
                 .allocatable = catalog::AllocatableOf(type, settings)};
  for (const auto& [key, value] : catalog::PlainLabelsOf(type))
    made.labels[key.str()] = value.str();
  if (!region.empty()) made.labels[known::kRegion.str()] = region;
  if (!zone.empty()) made.labels[known::kZone.str()] = zone;
  return made;
}

Result<> Blueprint::SetTaint(std::string_view key, std::string_view text) {
  const std::size_t colon = text.rfind(':');
  std::string_view effect = text.substr(colon + 1);
  if (effect == "NO_SCHEDULE") effect = "NoSchedule";
  if (effect == "NO_EXECUTE") effect = "NoExecute";
  if (effect == "PREFER_NO_SCHEDULE") effect = "PreferNoSchedule";
  return ingest::SetTaint(taints, key, colon == std::string_view::npos ? "" : text.substr(0, colon),
                          effect);
}

Result<> Blueprint::SetResource(std::string_view name, std::string_view quantity) {
  EBB_LET(parsed, Quantity::Parse(Trim(quantity)));
  if (name.empty() || parsed < Quantity()) {
    return BadInput(fmt::format("\"{}\" cannot be {}", name, quantity));
  }
  const std::int64_t amount = name == "cpu" ? parsed.Milli() : parsed.Units();
  capacity.Set(name, amount);
  allocatable.Set(name, amount);
  return {};
}

void Blueprint::KeepCommon(const Blueprint& other) {
  const auto lower = [](Resources& amounts, const Resources& limit) {
    for (const auto& [name, quantity] : amounts.ToList()) {
      amounts.Set(name, std::min(amounts.Get(name), limit.Get(name)));
    }
  };
  lower(capacity, other.capacity);
  lower(allocatable, other.allocatable);
  std::erase_if(labels, [&](const auto& label) {
    const auto found = other.labels.find(label.first);
    return found == other.labels.end() || found->second != label.second;
  });
  for (const Taint& taint : other.taints) {
    if (std::ranges::count(taints, taint) == 0) taints.push_back(taint);
  }
}

NodePtr Blueprint::Build(const Symbol& group) const {
  std::vector<Label> all(labels.begin(), labels.end());
  for (const char* key : {"kubernetes.io/os", "kubernetes.io/arch"}) {
    if (const auto found = labels.find(key); found != labels.end()) {
      all.emplace_back("beta." + found->first, found->second);
    }
  }
  return ingest::AsTemplate({.labels = Labels(std::move(all)),
                             .taints = taints,
                             .capacity = capacity,
                             .allocatable = allocatable},
                            group);
}

}  // namespace ebb::providers::cloud
