#include "observe/log/expander_cautions.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <re2/re2.h>

#include "report/text/words.h"

namespace ebb::observe {
namespace {

constexpr std::size_t kGroupsNamed = 5;

ExpanderCaution InvalidPriorities(const ConfigMapPtr& config, std::string_view fault) {
  return {fmt::format("Wrong configuration for priority expander: {} in ConfigMap {}. Ignoring.",
                      fault, config->key.ToString()),
          config, "PriorityConfigMapInvalid"};
}

std::optional<ExpanderCaution> PriorityCaution(const ports::Decision& decision) {
  const ObjectKey key{decision.policy.own_namespace, "cluster-autoscaler-priority-expander"};
  const ConfigMapPtr& config = Lookup(decision.cluster.config_maps(), key);
  if (!config) {
    return ExpanderCaution{
        fmt::format("Priority expander: ConfigMap {} does not exist, so no group is preferred",
                    key.ToString())};
  }
  if (config->priorities.empty()) {
    return InvalidPriorities(config, "`priorities` is not a map from numbers to lists of patterns");
  }
  std::vector<std::string> unmatched;
  unmatched.reserve(decision.plan.groups.size());
  for (const GroupVerdict& group : decision.plan.groups) unmatched.push_back(group.name.str());
  for (const auto& [priority, patterns] : config->priorities) {
    for (const std::string& pattern : patterns) {
      const RE2 expression(pattern, RE2::Quiet);
      if (!expression.ok()) {
        return InvalidPriorities(config, fmt::format("\"{}\" is no regular expression", pattern));
      }
      std::erase_if(unmatched,
                    [&](const auto& name) { return RE2::PartialMatch(name, expression); });
    }
  }
  if (unmatched.empty()) return std::nullopt;
  if (unmatched.size() == decision.plan.groups.size()) {
    return ExpanderCaution{"Priority expander: no pattern matches any group, so none is preferred",
                           config, "PriorityConfigMapNoGroupMatched"};
  }
  return ExpanderCaution{
      fmt::format("Priority expander: no pattern matches {}, which {} only if no listed group can",
                  report::ListOf(unmatched, kGroupsNamed),
                  report::Agree(std::ssize(unmatched), "grows", "grow")),
      config, "PriorityConfigMapNotMatchedGroup"};
}

std::optional<ExpanderCaution> PriceCaution(const Plan& plan) {
  std::vector<std::string> unpriced;
  for (const GroupVerdict& group : plan.groups) {
    if (!group.price) unpriced.push_back(group.name.str());
  }
  if (unpriced.empty()) return std::nullopt;
  return ExpanderCaution{
      fmt::format("Price expander: the provider has no price for {}, which {} last; give "
                  "--price=GROUP=PER_HOUR",
                  report::ListOf(unpriced, kGroupsNamed),
                  report::Agree(std::ssize(unpriced), "ranks", "rank"))};
}

}  // namespace

std::vector<ExpanderCaution> ExpanderCautions(const ports::Decision& decision) {
  std::vector<ExpanderCaution> cautions;
  for (const Expander expander : decision.policy.scale_up.expanders) {
    std::optional<ExpanderCaution> caution;
    if (expander == Expander::kPriority) caution = PriorityCaution(decision);
    if (expander == Expander::kPrice) caution = PriceCaution(decision.plan);
    if (caution) cautions.push_back(std::move(*caution));
  }
  return cautions;
}

}  // namespace ebb::observe
