// The program of `make demo`. It prints what `ebb simulate` does, and needs half of ebb's code.

#include <iostream>
#include <utility>

#include "cli/io/terminal.h"
#include "cli/simulate/trial_report.h"

namespace ebb::cli {
namespace {

Result<> PlayDemo() {
  EBB_LET(setup, SimulationSetup::Read({}, {}, {}));
  EBB_LET(trial, setup.Prepare(/*seed=*/1));
  sim::PlayResult played = trial.Play(/*trace=*/false, /*measures_gap=*/true);
  const bool safe = played.simulation.violations.empty();
  report::SimulationReport result = ReportOn(setup, trial, played);
  result.demo_of = "ebb";
  result.policies.push_back({{}, std::move(played.simulation), "ebb simulate --trace"});
  report::WriteText(result, OutputStyle(), std::cout);
  return safe ? Print("") : BadInput("a safety rule was broken");
}

}  // namespace
}  // namespace ebb::cli

int main() {
  const ebb::Result<> played = ebb::cli::PlayDemo();
  if (!played) ebb::cli::PrintError(played.error().message);
  return played ? 0 : 1;
}
