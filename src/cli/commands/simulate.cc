#include <algorithm>
#include <atomic>
#include <cstdint>
#include <iostream>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/progress.h"
#include "cli/simulate/simulation_setup.h"
#include "cli/simulate/trial_report.h"
#include "report/text/words.h"
#include "sim/report/simulation.h"

namespace ebb::cli {
namespace {

/// Calls `work` with each number below `count`. The first thread is the caller's own.
void ShareOutRuns(std::size_t count, std::size_t threads,
                  const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto take_runs = [&] {
    for (std::size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> helpers;
  for (std::size_t started = 1; started < std::min(count, threads); ++started) {
    helpers.emplace_back(take_runs);
  }
  take_runs();
}

std::vector<sim::PlayResult> PlayTrials(const std::vector<SimulationSetup::Trial>& trials,
                                        std::size_t threads, bool trace) {
  std::vector<sim::PlayResult> played(trials.size());
  ProgressLine line(trace ? "" : "Simulating");
  // Of each run, in per cent.
  std::vector<std::atomic<std::int64_t>> shares(trials.size());
  ShareOutRuns(trials.size(), threads, [&](std::size_t index) {
    const Duration length = std::max(trials[index].scenario.duration, Duration(1));
    played[index] = trials[index].Play(trace, true, [&](Duration passed) {
      if (trace || !line.Due()) return;
      shares[index] = passed * 100 / length;
      const std::int64_t sum = std::accumulate(shares.begin(), shares.end(), std::int64_t{0});
      line.Show(fmt::format("Simulating, {}%", sum / std::ssize(shares)));
    });
    shares[index] = 100;
  });
  return played;
}

std::string CommandLineOf(const Invocation& invocation, const char* command,
                          std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), report::ShellWord);
  return fmt::format("{} {} {}", invocation.program, command, report::Join(words, " "));
}

std::string ReplayCommand(const Invocation& invocation, std::uint64_t seed,
                          std::string_view more_flags) {
  std::vector<std::string> words = invocation.operands;
  for (const std::string& file : invocation.files) words.insert(words.end(), {"-f", file});
  for (const config::FlagUse& use : invocation.flags) {
    if (IsAnyOf(use.name, {"pods", "machines", "for", "now", "complete"}) ||
        std::ranges::count(invocation.autoscaler_flags, use) > 0) {
      words.push_back(use.ToString());
    }
  }
  for (const std::string_view word : Split(more_flags, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  words.insert(words.end(), {fmt::format("--seed={}", seed), "--trace"});
  return CommandLineOf(invocation, "simulate", std::move(words));
}

Result<Loaded> LoadDump(const Invocation& invocation) {
  EBB_LET(loaded, LoadWithPods(invocation));
  // The controller that is simulated leaves those nodes alone.
  if (loaded.policy.karpenter.predicted) {
    loaded.provenance.warnings.emplace_back(
        "Karpenter is not simulated: here its nodes stay, and its NodePools launch none. "
        "ebb explain predicts it.");
  }
  loaded.policy.karpenter.predicted = false;
  NoteMissingKinds(loaded);
  return loaded;
}

void Tally(report::SimulatedPolicy run, report::SimulationRuns& runs) {
  using enum Milestone::What;
  Simulation& simulation = run.simulation;
  runs.evictions += simulation.evictions;
  runs.scale_ups += std::ranges::count(simulation.timeline, kScaleUp, &Milestone::what);
  runs.removals += std::ranges::count(simulation.timeline, kNodeRemoved, &Milestone::what);
  runs.faults += std::ranges::count(simulation.timeline, kFault, &Milestone::what);
  if (simulation.violations.empty()) return;
  simulation = {.seed = simulation.seed, .violations = std::move(simulation.violations)};
  runs.failures.push_back(std::move(run));
}

class SimulateCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "simulate",
            .operands = "[SCENARIO]",
            .summary = "Run the autoscaler on a simulated cluster; by default, the demo",
            .description =
                "Runs the same controller as `ebb run`, in memory and on a virtual clock, so it "
                "needs no cluster. It checks each action against the safety rules, and exits with "
                "1 if one is broken.\n"
                "SCENARIO is a YAML file, or a built-in name: `demo`, `notebooks`, `gpu-bursts`, "
                "`batch`, `web` or `random`. The last makes a small cluster with faults from the "
                "seed. With `-f`, it starts from a dump or snapshot instead.\n"
                "The autoscaler's flags win over those of the scenario or dump. `--nodes` and "
                "`--price` replace a group's limits and price.",
            .examples = {{"The demo", "simulate"},
                         {"What ebb would do to this cluster", "simulate -f dump.json"},
                         {"A week under two policies",
                          "simulate web --compare=--scale-down-utilization-threshold=0.8"},
                         {"A recorded trace", "simulate --pods=pods.csv.gz --machines=types.csv"},
                         {"A scenario to start your own from", "simulate batch --print"},
                         {"500 random clusters under random faults", "simulate random --runs=500"}},
            .formats = "text|json|html",
            .shared = {.input = true, .now = true, .autoscaler = true}};
  }

  config::FlagTable Flags() override {
    return {
        {"pods", config::Bind(files_.pods, "FILE"), "play this trace: CSV with a row for each pod"},
        {"machines", config::Bind(files_.machines, "FILE"),
         "the machine types for `--pods`: CSV with a row for each"},
        {"for", config::Bind(length_),
         "how long to simulate; by default the scenario's duration, or 2h for a dump"},
        {"seed", config::Bind(seed_),
         "the seed of every random choice; equal seeds give equal output"},
        {"compare", config::Bind(compared_, "FLAGS"),
         "run the same demand again with these autoscaler flags added, and show both; quote "
         "several flags as one word"},
        {"runs", config::Bind(runs_, 1),
         "run this many seeds, from `--seed` on, on all cores, and list those that break a rule"},
        {"timeline", config::Bind(timeline_), "list the timeline even when it has over 30 events"},
        {"trace", config::Bind(trace_),
         "write every call and change to standard error, with the scheduler's score for each node"},
        {"print", config::Bind(print_), "print the scenario and do not run it"},
    };
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    if (runs_ > 1 && (!compared_.empty() || trace_ || timeline_ || invocation.format == "html")) {
      return BadInput("--runs cannot be combined with --compare, --trace, --timeline or -o html");
    }
    if (!compared_.empty() && (trace_ || timeline_)) {
      return BadInput("--trace and --timeline show one run, and --compare makes several");
    }
    EBB_LET(setup, SimulationSetup::Read(invocation, files_, length_));
    if (!invocation.files.empty()) {
      EBB_LET(dump, LoadDump(invocation));
      setup.StartFrom(std::move(dump));
    }
    if (print_) {
      std::cout << setup.ScenarioText(seed_);
      return Outcome::kDone;
    }
    PrintWarnings(setup.warnings());
    return runs_ > 1 ? PlaySeeds(invocation, setup) : PlayPolicies(invocation, setup);
  }

 private:
  Result<Outcome> PlayPolicies(const Invocation& invocation, const SimulationSetup& setup) {
    std::vector<std::string> flags = {""};
    flags.insert(flags.end(), compared_.begin(), compared_.end());
    std::vector<SimulationSetup::Trial> trials;
    for (const std::string& more : flags) {
      EBB_LET(trial, setup.Prepare(seed_, more));
      trials.push_back(std::move(trial));
    }
    std::vector<sim::PlayResult> played = PlayTrials(trials, invocation.threads, trace_);

    report::SimulationReport result = ReportOn(setup, trials[0], played[0]);
    result.whole_timeline = timeline_;
    if (!invocation.files.empty()) {
      std::vector<std::string> words = InputArguments(invocation);
      words.emplace_back("--autoscaler-version=ebb");
      result.explain = CommandLineOf(invocation, "explain", std::move(words));
    } else if (invocation.operands.empty() && files_.pods.empty()) {
      result.demo_of = invocation.program;
    }
    bool safe = true;
    for (std::size_t index = 0; index < flags.size(); ++index) {
      safe = safe && played[index].simulation.violations.empty();
      result.policies.push_back({flags[index], std::move(played[index].simulation),
                                 ReplayCommand(invocation, seed_, flags[index])});
    }
    if (invocation.format == "json") report::WriteJson(result, std::cout);
    if (invocation.format == "html") report::WriteHtml(result, std::cout);
    if (invocation.format == "text") report::WriteText(result, OutputStyle(), std::cout);
    return safe ? Outcome::kDone : Outcome::kFindings;
  }

  Result<Outcome> PlaySeeds(const Invocation& invocation, const SimulationSetup& setup) {
    EBB_TRY(setup.Prepare(seed_));
    report::SimulationRuns runs{.name = setup.name(), .first_seed = seed_, .runs = runs_};
    std::optional<Error> error;
    std::mutex mutex;
    std::optional<ProgressLine> line(std::in_place);
    ShareOutRuns(runs_, invocation.threads, [&](std::size_t index) {
      line->Show(fmt::format("Run {} of {}", index + 1, runs_));
      const std::uint64_t seed = seed_ + index;
      const auto trial = setup.Prepare(seed);
      Simulation simulation = trial ? trial->Play(false, false).simulation : Simulation();
      const std::scoped_lock lock(mutex);
      if (!trial) error = trial.error();
      Tally({{}, std::move(simulation), ReplayCommand(invocation, seed, {})}, runs);
    });
    line.reset();
    if (error) return Fail(*error);
    std::ranges::sort(runs.failures, {}, [](const auto& run) { return run.simulation.seed; });
    if (invocation.format == "json") report::WriteJson(runs, std::cout);
    if (invocation.format == "text") report::WriteText(runs, OutputStyle(), std::cout);
    return runs.failures.empty() ? Outcome::kDone : Outcome::kFindings;
  }

  SimulationSetup::TraceFiles files_;
  std::optional<Duration> length_;
  std::uint64_t seed_ = 1;
  std::vector<std::string> compared_;
  std::int32_t runs_ = 1;
  bool timeline_ = false;
  bool trace_ = false;
  bool print_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeSimulateCommand() { return std::make_unique<SimulateCommand>(); }

}  // namespace ebb::cli
