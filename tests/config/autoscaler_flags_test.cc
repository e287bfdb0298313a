#include "config/autoscaler_flags.h"

#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace ebb::config {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Result<Settings> SettingsOfArguments(const std::vector<std::string>& arguments) {
  Settings scratch;
  std::string version = "ebb";
  FlagTable table = AutoscalerFlags(scratch);
  table.push_back({"autoscaler-version", Bind(version, "VERSION")});
  EBB_LET(line, ParseCommandLine(table, arguments));
  std::erase_if(line.flags, [](const FlagUse& use) { return use.name == "autoscaler-version"; });
  EBB_TRY(CheckFlagCombination(line.flags));
  return SettingsFrom(*AutoscalerVersion::Parse(version), line.flags);
}

std::string RefusalOfArguments(const std::vector<std::string>& arguments) {
  const Result<Settings> settings = SettingsOfArguments(arguments);
  return settings ? "accepted" : settings.error().message;
}

/// A valid value that differs from the flag's present one.
std::string AnotherValueFor(const Flag& flag) {
  static const std::map<std::string_view, std::string> kByPlaceholder = {
      {"N", "7"},
      {"SECONDS", "7"},
      {"NUMBER", "0.125"},
      {"DURATION", "7h7s"},
      {"GATES", "NodeRepair=true"},
      {"X.Y[.Z]", "1.7.7"},
      {"MIN:MAX", "1:7"},
      {"MIN:MAX:NAME", "1:7:a"},
      {"TYPE:MIN:MAX", "t4:1:7"},
      {"GROUP=PER_HOUR", "a=0.07"},
      {"PRIORITY:SECONDS,...", "0:7,1000:70"},
      {"NAME,...", "priority,random"}};
  const std::string_view placeholder = flag.value.placeholder;
  if (placeholder.empty()) return flag.value.get().at(0) == "true" ? "false" : "true";
  if (placeholder.find('|') != std::string_view::npos) return ChoiceAt(1, placeholder);
  return kByPlaceholder.contains(placeholder) ? kByPlaceholder.at(placeholder) : "other";
}

TEST(AutoscalerFlags, EachNameOccursOnce) {
  Settings settings;
  std::set<std::string_view> names;
  for (const Flag& flag : AutoscalerFlags(settings)) {
    EXPECT_TRUE(names.insert(flag.name).second) << flag.name;
  }
}

TEST(AutoscalerFlags, EachWorkingFlagSetsAFieldOfItsOwn) {
  std::vector<Settings> results{Settings()};
  Settings settings;
  FlagTable table = DecisionFlags(settings);
  Append(table, RunFlags(settings.run));
  for (const Flag& flag : table) {
    if (!flag.alias_of.empty()) continue;
    settings = {};
    const std::string value = AnotherValueFor(flag);
    // A flag with a syntax of its own has a test of its own.
    if (!flag.value.set(value) && value == "other") continue;
    EXPECT_EQ(std::ranges::count(results, settings), 0) << flag.name;
    results.push_back(settings);
  }
}

TEST(AutoscalerFlags, WrittenFlagsGiveThePolicyBack) {
  for (const char* version : {"ebb", "1.24", "1.31.5", "1.36"}) {
    Settings settings{DefaultPolicy(*AutoscalerVersion::Parse(version))};
    EXPECT_THAT(WriteFlags(settings.policy),
                ElementsAre(fmt::format("--autoscaler-version={}", version)));
    for (const Flag& flag : DecisionFlags(settings)) {
      // It excludes --drain-priority-config.
      if (flag.name != "max-graceful-termination-sec") (void)flag.value.set(AnotherValueFor(flag));
    }
    const Result<Settings> read = SettingsOfArguments(WriteFlags(settings.policy, settings.groups));
    ASSERT_TRUE(read) << read.error().message;
    EXPECT_EQ(*read, settings) << version;
  }
}

TEST(AutoscalerFlags, AGroupNameMayBeAUrl) {
  EXPECT_THAT(SettingsOfArguments({"--nodes=0:5:https://example.test/groups/a"})->groups.specs,
              ElementsAre(GroupSpec{"https://example.test/groups/a", 0, 5}));
}

TEST(AutoscalerFlags, ARemovedNameCountsOnlyWhenGivenAlone) {
  const auto parallelism = [](const std::vector<std::string>& arguments) {
    return SettingsOfArguments(arguments)->policy.scale_down.max_parallelism;
  };
  EXPECT_EQ(parallelism({"--max-empty-bulk-delete=4"}), 4);
  EXPECT_EQ(parallelism({"--max-scale-down-parallelism=2", "--max-empty-bulk-delete=4"}), 2);
}

TEST(AutoscalerFlags, TuningFlagsChangeNothingAndAreListedOnce) {
  EXPECT_EQ(*SettingsOfArguments({"--logtostderr", "--stderrthreshold", "info"}), Settings());
  const std::vector<FlagUse> flags = {{"profiling", "true"}, {"v", "4"}, {"profiling", "false"}};
  EXPECT_THAT(TuningFlagsAmong(flags), ElementsAre("profiling"));
}

TEST(AutoscalerFlags, AnUnbuiltFeatureIsRefusedOnlyWhenTurnedOn) {
  for (const char* on : {"--enable-provisioning-requests", "--scheduler-config-file=s.yaml",
                         "--feature-gates=PodLevelResources=false", "--expander=grpc"}) {
    EXPECT_THAT(RefusalOfArguments({on}), ::testing::StartsWith(on));
  }
  EXPECT_EQ(RefusalOfArguments({"--enable-provisioning-requests=false",
                                "--scheduler-config-file=", "--leader-elect-resource-lock=leases",
                                "--feature-gates=ContextualLogging=true"}),
            "accepted");
}

TEST(AutoscalerFlags, RefusesValuesThatMakeNoSense) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases = {
      {{"--nodes=5:1:a"}, "the maximum is below the minimum"},
      {{"--nodes=0:5"}, "MIN:MAX:NAME"},
      {{"--nodes=-1:5:a"}, "at least 0"},
      {{"--nodes=0:5:a", "--nodes=1:5:a"}, "other limits"},
      {{"--scale-down-utilization-threshold=50"}, "at most 2"},
      {{"--scale-down-utilization-threshold=nan"}, "not a number"},
      {{"--scan-interval=0"}, "at least 1ms"},
      {{"--max-nodes-total=99999999999"}, "at most"},
      {{"--price=a"}, "GROUP=PER_HOUR"},
      {{"--expander=price,price"}, "twice"},
      {{"--consolidation=on"}, "off, repack, replace or cost"},
      {{"--kube-client-qps=fast"}, "not a number"},
      {{"--drain-priority-config=0:1", "--max-graceful-termination-sec=1"}, "not both"},
      {{"--leader-elect-renew-deadline=15s"}, "shorter than --leader-elect-lease-duration"},
      {{"--allowed-scheduler-names=a", "--bypassed-scheduler-names=b"}, "has b"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(RefusalOfArguments(arguments), HasSubstr(cause)) << arguments[0];
  }
}

}  // namespace
}  // namespace ebb::config
