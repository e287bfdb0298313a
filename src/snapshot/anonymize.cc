#include "snapshot/anonymize.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "base/text.h"
#include "catalog/catalog.h"
#include "config/autoscaler_flags.h"
#include "ingest/kinds/codec.h"
#include "ingest/mask/masks.h"

namespace ebb::snapshot {
namespace {

using ingest::Role;

/// A number, a duration, a switch or one of a few words.
bool NamesNothing(const config::Flag& flag, std::string_view value) {
  const std::string_view placeholder = flag.value.placeholder;
  return placeholder.empty() || placeholder.find('|') != std::string_view::npos ||
         flag.name == "expander" || ParseDuration(value) ||
         value.find_first_not_of("0123456789.,:%+-e") == std::string_view::npos;
}

/// Works flag by flag, so that a setting that this file does not know cannot leak a name.
Policy WithoutNames(const Policy& policy) {
  config::Settings from{policy};
  config::Settings to{DefaultPolicy(policy.version)};
  const config::FlagTable sources = config::DecisionFlags(from);
  const config::FlagTable targets = config::DecisionFlags(to);
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const std::vector<std::string> values = sources[index].value.get();
    if (values == targets[index].value.get()) continue;
    for (const std::string& value : values) {
      if (NamesNothing(sources[index], value)) static_cast<void>(targets[index].value.set(value));
    }
  }
  return to.policy;
}

class Anonymizer {
 public:
  explicit Anonymizer(const Snapshot& source) : source_(source) {}

  Snapshot Run() {
    if (source_.policy.karpenter.predicted) masks_.KeepMachineLabels();
    Pass();
    masks_.Seal();
    return Pass();
  }

 private:
  Snapshot Pass() {
    Snapshot masked{.listed = source_.listed, .now = source_.now, .anonymized = true};
    for (const NodeGroup& group : source_.groups) masked.groups.push_back(Of(group));
    for (const Object& object : source_.objects) {
      if (std::optional<Object> kept = Of(object)) masked.objects.push_back(std::move(*kept));
    }
    masked.policy = Of(source_.policy);
    for (const Ailment& ailment : source_.ailments) masked.ailments.push_back(Of(ailment));
    MaskPrices(masked);
    return masked;
  }

  void MaskPrices(Snapshot& masked) {
    for (catalog::InstanceType type : source_.instance_types) {
      type.name = TypeName(type.name);
      masked.instance_types.push_back(std::move(type));
    }
    for (const auto& [type, price] : source_.type_prices)
      masked.type_prices[TypeName(type)] = price;
    const std::string prefix(catalog::kPinnedGroup);
    for (const auto& [name, price] : source_.prices) {
      if (name.view().starts_with(prefix)) {
        masked.prices[prefix + masks_.Name(Role::kGroup, name.view().substr(prefix.size())).str()] =
            price;
      } else {
        masked.prices[masks_.Name(Role::kNode, name)] = price;
      }
    }
  }

  Symbol TypeName(const Symbol& type) {
    return masks_.LabelValue(catalog::kInstanceTypeLabel, type);
  }

  std::optional<Object> Of(const Object& object) {
    if (const auto* node = std::get_if<NodePtr>(&object)) {
      for (const Taint& taint : (*node)->taints) taint_keys_.insert(taint.key);
    }
    const auto* map = std::get_if<ConfigMapPtr>(&object);
    if (map != nullptr && (*map)->key.name == "cluster-autoscaler-priority-expander") {
      return Priorities(**map);
    }
    return ingest::CodecOf(object).mask(masks_, object);
  }

  NodeGroup Of(const NodeGroup& group) {
    NodeGroup masked = group;
    masked.name = masks_.Name(Role::kGroup, group.name);
    masked.id = group.IsNodePool() ? masks_.Name(Role::kGroup, group.id) : Symbol();
    masked.instance_type = TypeName(group.instance_type);
    masked.instances.reset();
    for (Symbol& node : masked.nodes) node = masks_.Name(Role::kNode, node);
    if (group.template_node) masked.template_node = std::get<NodePtr>(*Of(group.template_node));
    for (PodPtr& pod : masked.template_pods) pod = Freeze(ingest::MaskPod(masks_, *pod));
    for (auto& slice : masked.template_slices) slice = std::get<ResourceSlicePtr>(*Of(slice));
    return masked;
  }

  /// Without its words. An error's code stays if it is one word, and so holds no name.
  Ailment Of(const Ailment& ailment) {
    Ailment masked{.sign = ailment.sign,
                   .subject = ingest::MaskReference(masks_, ailment.subject),
                   .group = masks_.Name(Role::kGroup, ailment.group),
                   .since = ailment.since,
                   .restarts = ailment.restarts,
                   .karpenter = ailment.karpenter};
    if (RE2::FullMatch(ailment.reason, R"([A-Z][A-Za-z_.]*|timeout)"))
      masked.reason = ailment.reason;
    masked.restarts.message = {};
    return masked;
  }

  Policy Of(const Policy& policy) {
    const auto keys = [&](std::vector<Symbol> list) {
      for (Symbol& key : list) key = masks_.LabelKey(key);
      return list;
    };
    const auto schedulers = [&](std::vector<Symbol> list) {
      for (Symbol& name : list) name = masks_.Word(Role::kOther, name);
      return list;
    };
    Policy masked = WithoutNames(policy);
    masked.karpenter = policy.karpenter;
    masked.own_namespace = masks_.Name(Role::kNamespace, policy.own_namespace);
    masked.heal.conditions = policy.heal.conditions;
    for (HealCondition& it : masked.heal.conditions) it.type = masks_.Word(Role::kOther, it.type);
    masked.heal.selectors = masks_.Each(policy.heal.selectors);
    masked.heal.waived = policy.heal.waived;
    masked.heal.breaker_share = policy.heal.breaker_share;
    masked.heal.healer = masks_.Word(Role::kOther, policy.heal.healer);
    masked.scale_up.balance.labels = keys(policy.scale_up.balance.labels);
    masked.scale_up.balance.ignored_labels = keys(policy.scale_up.balance.ignored_labels);
    masked.scale_up.allowed_schedulers = schedulers(policy.scale_up.allowed_schedulers);
    masked.scale_up.bypassed_schedulers = schedulers(policy.scale_up.bypassed_schedulers);
    masked.health.status_taints = keys(policy.health.status_taints);
    masked.health.startup_taints = keys(StartupTaints(policy.health));
    masked.health.startup_taint_prefixes.clear();
    masked.health.gpu_label = masks_.LabelKey(policy.health.gpu_label);
    masked.disruption.windows = policy.disruption.windows;
    masked.disruption.spare.clear();
    for (const auto& [group, amount] : policy.disruption.spare) {
      masked.disruption.spare[masks_.Name(Role::kGroup, group)] = amount;
    }
    masked.totals.gpus.clear();
    for (const auto& [type, range] : policy.totals.gpus) {
      masked.totals.gpus[masks_.LabelValue(policy.health.gpu_label, type)] = range;
    }
    return masked;
  }

  /// An alias has no prefix, so the taints that a prefix matches are named one by one.
  [[nodiscard]] std::vector<Symbol> StartupTaints(const HealthPolicy& health) const {
    std::vector<Symbol> keys = health.startup_taints;
    for (const std::string& prefix : health.startup_taint_prefixes) {
      std::ranges::copy_if(taint_keys_, std::back_inserter(keys),
                           [&](const Symbol& key) { return key.view().starts_with(prefix); });
    }
    return keys;
  }

  /// The priority expander's ConfigMap, with each pattern replaced by the groups that it matches.
  std::optional<Object> Priorities(const ConfigMap& map) {
    std::string text;
    for (const auto& [priority, patterns] : map.priorities) {
      std::set<std::string> matched;
      for (const std::string& pattern : patterns) {
        const RE2 expression(pattern, RE2::Quiet);
        if (!expression.ok()) return std::nullopt;
        for (const NodeGroup& group : source_.groups) {
          if (!RE2::PartialMatch(group.Id().str(), expression)) continue;
          matched.insert(masks_.Name(Role::kGroup, group.name).str());
        }
      }
      text += fmt::format("{}: [{}]\n", priority, fmt::join(matched, ", "));
    }
    return Freeze(ConfigMap{.key = {masks_.Name(Role::kNamespace, map.key.ns), map.key.name},
                            .data = {{"priorities", text}}});
  }

  const Snapshot& source_;
  ingest::Masks masks_;
  std::set<Symbol> taint_keys_;
};

}  // namespace

Snapshot Anonymize(const Snapshot& snapshot) { return Anonymizer(snapshot).Run(); }

}  // namespace ebb::snapshot
