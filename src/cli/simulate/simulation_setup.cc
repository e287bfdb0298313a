#include "cli/simulate/simulation_setup.h"

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "catalog/pricing.h"
#include "cli/io/catalog_flag.h"
#include "control/controller.h"
#include "ingest/input/input_files.h"
#include "ingest/input/read_to_end.h"
#include "report/text/words.h"
#include "sim/report/simulation_words.h"
#include "sim/scenario/trace_scenario.h"

namespace ebb::cli {
namespace {

constexpr std::size_t kLargestScenario = std::size_t{16} << 20U;
constexpr std::size_t kLargestTable = std::size_t{64} << 20U;
/// A dump does not change by itself, so all that will happen has by then.
constexpr std::string_view kDumpScenario = "apiVersion: ebb/v1\nkind: Scenario\nduration: 2h\n";

Result<std::string> ReadScenarioFile(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return BadInput(path + " is a folder, not a scenario; give a dump with -f");
  }
  if (path != "-" && !std::filesystem::exists(path, ignored)) {
    const std::vector<std::string_view> names = sim::ShippedScenarioNames();
    const std::string_view nearest = config::NearestName(path, names);
    return BadInput(fmt::format(
        "there is no file or built-in scenario \"{}\"; {}", path,
        nearest.empty() ? "those built in are " + report::ListOf({names.begin(), names.end()})
                        : fmt::format("did you mean \"{}\"?", nearest)));
  }
  std::string text;
  const auto read = [&](const ingest::InputFile&, ingest::ByteSource& source) -> Result<> {
    return ingest::ReadToEnd(source, kLargestScenario,
                             "it is too large for a scenario; give a dump with -f", text);
  };
  EBB_TRY(ingest::ForEachFile({&path, 1}, {.visit = read}));
  return text;
}

Result<sim::CsvFile> ReadTableFile(const std::string& path) {
  sim::CsvFile table;
  const auto read = [&](const ingest::InputFile& file, ingest::ByteSource& source) -> Result<> {
    if (!table.name.empty()) return BadInput(path + " holds several files; give one CSV file");
    table.name = file.NameInMessages();
    return ingest::ReadToEnd(source, kLargestTable, "it is over 64 MiB; play a shorter window",
                             table.text);
  };
  EBB_TRY(ingest::ForEachFile({&path, 1}, {.visit = read}));
  if (table.name.empty()) table.name = path;
  return table;
}

Result<std::string> ReadTraceFiles(const Invocation& invocation,
                                   const SimulationSetup::TraceFiles& trace) {
  if (trace.pods.empty() || trace.machines.empty()) {
    return BadInput("a trace needs both --pods=FILE and --machines=FILE");
  }
  if (!invocation.operands.empty()) return BadInput("give a scenario or --pods, not both");
  if (trace.pods == "-" && trace.machines == "-") {
    return BadInput("only one of --pods and --machines can be standard input");
  }
  EBB_LET(pods, ReadTableFile(trace.pods));
  EBB_LET(machines, ReadTableFile(trace.machines));
  return sim::TraceScenario(pods, machines);
}

Result<> ApplyFlagWords(const config::FlagTable& table, const std::vector<std::string>& words) {
  EBB_LET(line, config::ParseCommandLine(table, words));
  if (!line.operands.empty()) return BadInput(fmt::format("\"{}\" is no flag", line.operands[0]));
  return config::CheckFlagCombination(line.flags);
}

/// `cost` has other defaults for the timers. Those that `policy` leaves at its own follow `wanted`.
void FollowDefaultTimers(const ScaleDownPolicy& wanted, ScaleDownPolicy& policy) {
  const auto defaults_of = [](const ScaleDownPolicy& given) {
    ScaleDownPolicy defaults;
    if (given.by_cost()) UseCostPolicy(defaults);
    return defaults;
  };
  for (const auto timer : {&ScaleDownPolicy::unneeded_time, &ScaleDownPolicy::delay_after_add}) {
    if (policy.*timer == defaults_of(policy).*timer) policy.*timer = defaults_of(wanted).*timer;
  }
}

/// Puts `--nodes` and `--price` into the world, so that the bill and the checker follow them too.
Result<> ApplyGroupFlags(SimulationSetup::Trial& trial) {
  const GroupFlags& flags = trial.settings.groups;
  HashSet<Symbol> names;
  HashSet<Symbol> types;
  const auto apply = [&](NodeGroup& group) {
    names.insert(group.name);
    if (group.template_node) types.insert(catalog::PurchaseOf(group.template_node->labels).type);
    if (flags.prices.contains(group.name)) {
      group.price = flags.prices.at(group.name);
      group.price_source = PriceSource::kFlag;
    }
    bool named = false;
    for (const GroupSpec& spec : flags.specs) {
      if (spec.name != group.name) continue;
      named = true;
      group.min = spec.min;
      group.max = spec.max;
    }
    return named;
  };
  for (sim::GroupScript& script : trial.scenario.groups) {
    script.group.autoscaled = apply(script.group) || flags.specs.empty();
  }
  std::vector<NodeGroup> groups = trial.dump.groups();
  std::ranges::for_each(groups, apply);
  trial.dump.SetGroups(std::move(groups));
  if (!trial.dump.groups().empty()) return {};  // Discovery has matched the names, more loosely.
  const auto check = [&](const char* flag, const Symbol& name) -> Result<> {
    if (names.contains(name)) return {};
    return BadInput(fmt::format("{}: the scenario has no group \"{}\"", flag, name));
  };
  for (const GroupSpec& spec : flags.specs) EBB_TRY(check("--nodes", spec.name));
  for (const auto& [name, price] : flags.prices) {
    if (!types.contains(name)) EBB_TRY(check("--price", name));
  }
  for (const auto& [name, spare] : trial.settings.policy.disruption.spare) {
    EBB_TRY(check("--spare-capacity", name));
  }
  return {};
}

}  // namespace

Result<SimulationSetup> SimulationSetup::Read(const Invocation& invocation, const TraceFiles& trace,
                                              std::optional<Duration> length) {
  if (invocation.operands.size() > 1) return BadInput("give one scenario, not several");
  if (length && (*length < std::chrono::seconds(1) || *length > sim::kLongestSimulation)) {
    return BadInput("--for must be from 1s to a year");
  }
  SimulationSetup setup;
  setup.length_ = length;
  setup.flags_ = invocation.autoscaler_flags;
  if (!trace.pods.empty() || !trace.machines.empty()) {
    EBB_LET(text, ReadTraceFiles(invocation, trace));
    setup.name_ = trace.pods;
    setup.text_ = std::move(text);
  } else if (!invocation.operands.empty()) {
    setup.name_ = invocation.operands[0];
    if (!sim::ShippedScenario(setup.name_, 0)) {
      EBB_LET(text, ReadScenarioFile(setup.name_));
      setup.text_ = std::move(text);
    }
  } else if (invocation.files.empty()) {
    setup.name_ = "demo";
  } else {
    setup.name_ = report::ListOf(invocation.files, 3);
    setup.text_ = kDumpScenario;
  }
  setup.input_.now = invocation.now.value_or(sim::kDefaultStart);
  EBB_LET(settings, config::SettingsFrom(AutoscalerVersion(), invocation.autoscaler_flags));
  setup.catalog_file_ = settings.groups.catalog;
  if (invocation.files.empty()) {
    EBB_LET(types, ReadCatalog(setup.catalog_file_));
    setup.input_.cluster.SetCatalog(std::make_shared<catalog::Catalog>(std::move(types)));
  }
  return setup;
}

void SimulationSetup::StartFrom(live::Subject dump) {
  input_ = std::move(dump);
  for (const NodeGroup& group : input_.cluster.groups()) {
    if (group.autoscaled && group.nodes.empty() && !group.template_node) {
      input_.provenance.warnings.push_back(report::DescribeUnknownTemplate(group.name));
    } else if (group.template_source == TemplateSource::kCatalog) {
      input_.provenance.warnings.push_back(
          report::DescribeCatalogTemplate(group.name, group.instance_type));
    }
  }
  const auto has_claims = [](const auto& entry) { return !entry.second->claims.empty(); };
  if (std::ranges::any_of(input_.cluster.pods(), has_claims)) {
    input_.provenance.warnings.emplace_back(
        "Devices are not simulated: here a pod with a resource claim holds its node, and gets no "
        "new one.");
  }
}

std::string SimulationSetup::ScenarioText(std::uint64_t seed) const {
  return text_ ? *text_ : sim::ShippedScenario(name_, seed).value_or("");
}

Result<> SimulationSetup::ApplyFlags(const sim::Scenario& scenario, std::string_view more_flags,
                                     config::Settings& settings) const {
  const config::FlagTable table = config::AutoscalerFlags(settings);
  EBB_TRY(ApplyFlagWords(table, scenario.flags).map_error([&](const Error& error) {
    return error.In("flags").In(name_);
  }));
  for (const config::FlagUse& use : flags_) EBB_TRY(config::ApplyFlag(table, use));
  std::vector<std::string> words;
  for (const std::string_view word : Split(more_flags, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return ApplyFlagWords(table, words).map_error([](const Error& e) { return e.In("--compare"); });
}

Result<SimulationSetup::Trial> SimulationSetup::Prepare(std::uint64_t seed,
                                                        std::string_view more_flags) const {
  Result<sim::Scenario> scenario = sim::ParseScenario(ScenarioText(seed));
  if (!scenario) return Fail(scenario.error().In(name_));
  Trial trial{std::move(*scenario), input_.cluster, {.policy = input_.policy}, input_.now, seed};
  if (const Result<> named = sim::CheckGroupNames(trial.scenario, trial.dump); !named) {
    return Fail(named.error().In(name_));
  }
  trial.scenario.duration = length_.value_or(trial.scenario.duration);
  config::Settings wanted = trial.settings;
  EBB_TRY(ApplyFlags(trial.scenario, more_flags, wanted));
  FollowDefaultTimers(wanted.policy.scale_down, trial.settings.policy.scale_down);
  EBB_TRY(ApplyFlags(trial.scenario, more_flags, trial.settings));
  EBB_TRY(ApplyGroupFlags(trial));
  const GroupFlags& groups = trial.settings.groups;
  EBB_LET(types, groups.catalog == catalog_file_
                     ? Result<catalog::Catalog>(*input_.cluster.catalog())
                     : ReadCatalog(groups.catalog));
  trial.dump.SetCatalog(std::make_shared<catalog::Catalog>(types.WithPrices(groups.prices)));
  Symbol& gpu_label = trial.settings.policy.health.gpu_label;
  if (gpu_label.empty() && !trial.scenario.groups.empty()) gpu_label = sim::kGpuLabel;
  // Renewals would be most of the work, and one replica has nobody to hold off.
  trial.settings.run.election.enabled &= trial.scenario.autoscalers > 1;
  return trial;
}

sim::PlayResult SimulationSetup::Trial::Play(bool trace, bool measures_gap,
                                             const std::function<void(Duration)>& on_step) const {
  sim::WorldOptions options{start, seed, settings.policy, settings.run.election};
  options.catalog = dump.catalog();
  options.measures_gap = measures_gap;
  if (trace) {
    options.trace = [](Duration at, const std::string& line) {
      std::cerr << fmt::format("{}.{:03} {}\n", report::Stopwatch(at), at.count() % 1000,
                               report::Safe(line));
    };
  }
  const auto make_replica = [this](const sim::ReplicaPorts& given) {
    return std::make_unique<sim::Running<control::Controller>>(
        control::Ports{given.clock, given.api, given.provider, given.observer, given.fence},
        settings.policy,
        control::Options{.election = settings.run.election,
                         .identity = given.identity,
                         .seed = given.seed,
                         .frequent_loops = settings.run.frequent_loops,
                         .catalog = dump.catalog()});
  };
  return sim::Play(scenario, dump, std::move(options), make_replica, on_step);
}

}  // namespace ebb::cli
