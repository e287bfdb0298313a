#include "config/autoscaler_flags.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "config/flag_tables.h"
#include "config/flags_heal.h"

namespace ebb::config {
namespace {

Result<> CheckElectionTimes(const ElectionOptions& election) {
  if (election.renew_deadline >= election.lease_duration) {
    return BadInput(
        "--leader-elect-renew-deadline must be shorter than --leader-elect-lease-duration");
  }
  if (election.retry_period >= election.renew_deadline) {
    return BadInput(
        "--leader-elect-retry-period must be shorter than --leader-elect-renew-deadline");
  }
  return {};
}

Result<> CheckSchedulerNames(const ScaleUpPolicy& up) {
  if (up.allowed_schedulers.empty()) return {};
  for (const Symbol& name : up.bypassed_schedulers) {
    if (std::ranges::count(up.allowed_schedulers, name) > 0) continue;
    return BadInput(fmt::format(
        "--bypassed-scheduler-names has {}, which --allowed-scheduler-names lacks", name));
  }
  return {};
}

}  // namespace

std::vector<FlagTopic> DecisionTopics(Settings& settings) {
  Policy& policy = settings.policy;
  std::vector<FlagTopic> topics;
  topics.push_back({"Groups and prices", NodeGroupFlags(settings.groups)});
  topics.push_back({"Which nodes go, and when", ScaleDownFlags(policy)});
  topics.push_back({"Draining", DrainFlags(policy.drain)});
  topics.push_back({"Consolidation", DisruptionFlags(policy.disruption)});
  topics.push_back({"Growing", ScaleUpFlags(policy.scale_up)});
  topics.push_back({"Cluster limits", LimitFlags(policy.totals)});
  topics.push_back({"Node health", HealthFlags(policy.health)});
  topics.push_back({"Healing", HealFlags(policy.heal)});
  topics.push_back({"Karpenter", KarpenterFlags(policy.karpenter)});
  topics.push_back({"The autoscaler itself",
                    {{"scan-interval", Bind(policy.scan_interval, Duration(1)),
                      "longest time between two decisions"},
                     {"namespace", Bind(policy.own_namespace, "NAME"),
                      "where the autoscaler keeps its ConfigMaps and its Lease", 'n'}}});
  return topics;
}

FlagTable DecisionFlags(Settings& settings) {
  FlagTable table;
  for (FlagTopic& topic : DecisionTopics(settings)) Append(table, std::move(topic.flags));
  return table;
}

FlagTable AutoscalerFlags(Settings& settings) {
  FlagTable table = DecisionFlags(settings);
  Append(table, RunFlags(settings.run));
  Append(table, InertFlags());
  return table;
}

Result<> CheckFlagCombination(std::span<const FlagUse> flags) {
  const auto given = [&](std::string_view name) {
    return std::ranges::any_of(
        flags, [&](const FlagUse& use) { return use.name == name && !use.value.empty(); });
  };
  if (given("drain-priority-config") && given("max-graceful-termination-sec")) {
    return BadInput("give --drain-priority-config or --max-graceful-termination-sec, not both");
  }
  EBB_LET(settings, SettingsFrom({}, flags));
  if (settings.run.election.enabled) EBB_TRY(CheckElectionTimes(settings.run.election));
  EBB_TRY(CheckHealing(settings.policy.heal));
  return CheckSchedulerNames(settings.policy.scale_up);
}

Result<Settings> SettingsFrom(const AutoscalerVersion& version, std::span<const FlagUse> flags) {
  Settings settings{.policy = DefaultPolicy(version)};
  const FlagTable table = AutoscalerFlags(settings);
  // It changes defaults, so a timer that is given wins wherever it stands.
  const auto mode =
      std::ranges::find(flags.rbegin(), flags.rend(), "consolidation", &FlagUse::name);
  if (mode != flags.rend() && mode->value == "cost") UseCostPolicy(settings.policy.scale_down);
  // Old names go first, so that the present name wins wherever it stands.
  for (const bool old_names : {true, false}) {
    for (const FlagUse& use : flags) {
      const Flag* flag = FindFlag(table, use.name);
      const bool old_name = flag != nullptr && !flag->alias_of.empty();
      if (old_name == old_names) EBB_TRY(ApplyFlag(table, use));
    }
  }
  SettleHealing(flags, settings);
  RunOptions& run = settings.run;
  run.max_startup_time = std::max({run.max_startup_time, run.max_inactivity, run.max_failing_time});
  return settings;
}

std::vector<std::string> WriteFlags(const Policy& policy, const GroupFlags& groups) {
  Settings actual{policy, groups};
  Settings defaults{DefaultPolicy(policy.version)};
  if (policy.scale_down.by_cost()) {
    UseCostPolicy(defaults.policy.scale_down);
    defaults.policy.scale_down.consolidation = Consolidation::kOff;
  }
  const FlagTable actual_flags = DecisionFlags(actual);
  const FlagTable default_flags = DecisionFlags(defaults);
  std::vector<std::string> arguments{"--autoscaler-version=" + policy.version.ToString()};
  for (std::size_t i = 0; i < actual_flags.size(); ++i) {
    const Flag& flag = actual_flags[i];
    const std::vector<std::string> values = flag.value.get();
    // The newest version, which is the default, is another in a later release of ebb.
    const bool pinned = policy.karpenter.predicted && flag.name == "karpenter-version";
    if (!flag.alias_of.empty() || (values == default_flags[i].value.get() && !pinned)) continue;
    for (const std::string& value : values) {
      arguments.push_back(fmt::format("--{}={}", flag.name, value));
    }
  }
  return arguments;
}

std::vector<std::string> TuningFlagsAmong(std::span<const FlagUse> flags) {
  const FlagTable table = InertFlags();
  std::set<std::string> names;
  for (const FlagUse& use : flags) {
    const Flag* flag = FindFlag(table, use.name);
    if (flag != nullptr && flag->flag_class == FlagClass::kTuning) names.insert(use.name);
  }
  return {names.begin(), names.end()};
}

}  // namespace ebb::config
