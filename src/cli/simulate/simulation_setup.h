#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cli/invocation.h"
#include "config/autoscaler_flags.h"
#include "live/subject.h"
#include "sim/play.h"

namespace ebb::cli {

/// What `simulate` was asked to play, read once for any number of seeds and policies.
class SimulationSetup {
 public:
  /// One run, ready to play.
  struct Trial {
    sim::Scenario scenario;
    Cluster dump;
    config::Settings settings;
    Time start;
    std::uint64_t seed = 0;

    /// Runs the controller of `run` in the simulated world. `trace` writes to standard error.
    [[nodiscard]] sim::PlayResult Play(bool trace, bool measures_gap,
                                       const std::function<void(Duration)>& on_step = {}) const;
  };

  /// The files of `--pods` and `--machines`; both empty if there is no trace.
  struct TraceFiles {
    std::string pods;
    std::string machines;
  };

  /// `length` replaces the scenario's duration.
  static Result<SimulationSetup> Read(const Invocation& invocation, const TraceFiles& trace,
                                      std::optional<Duration> length);
  /// Gives the cluster of `-f`, which `Read` does not load.
  void StartFrom(live::Subject dump);

  /// `more_flags` are the autoscaler's, separated by spaces, and win over all others.
  [[nodiscard]] Result<Trial> Prepare(std::uint64_t seed, std::string_view more_flags = {}) const;
  [[nodiscard]] std::string ScenarioText(std::uint64_t seed) const;

  /// The scenario's name or path; for a dump alone, its files.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const {
    return input_.provenance.warnings;
  }

 private:
  [[nodiscard]] Result<> ApplyFlags(const sim::Scenario& scenario, std::string_view more_flags,
                                    config::Settings& settings) const;

  std::string name_;
  /// The one that `input_` has the catalog of.
  std::string catalog_file_;
  /// Unset for a scenario that is built in.
  std::optional<std::string> text_;
  std::optional<Duration> length_;
  std::vector<config::FlagUse> flags_;
  live::Subject input_;
};

}  // namespace ebb::cli
