#include "cli/commands/drain_progress.h"

#include <iostream>
#include <string>
#include <variant>

#include <fmt/format.h>

#include "base/overloaded.h"
#include "report/sentences/heal_sentences.h"
#include "report/text/terminal.h"

namespace ebb::cli {
namespace {

std::string WhatDrainAwaits(const ports::RemovalWaiting& waiting) {
  using For = ports::RemovalWaiting::For;
  if (waiting.what == For::kVolumes) return "volumes to detach";
  if (waiting.what == For::kWatches) return "the watches to be current";
  if (!waiting.pod) return "the API server";
  const std::string pod = waiting.pod->key.ToString();
  if (waiting.what == For::kPdb) return "a disruption budget to release " + pod;
  if (waiting.what == For::kPlace) return "a place for " + pod;
  if (waiting.what == For::kPodEnd) return pod + " to end";
  if (waiting.what == For::kSuccessor) return "a successor to " + pod;
  return "the eviction of " + pod;
}

std::string ProgressOf(const ports::RemovalWaiting& waiting) {
  return fmt::format("Waiting for {}{}{}", WhatDrainAwaits(waiting),
                     waiting.cause.empty() ? "" : ": ", waiting.cause);
}

std::string ProgressOf(const ports::HealEvent& event) {
  using What = ports::HealEvent::What;
  const Symbol& name = event.heal.node->name;
  if (event.what == What::kCordoned) return fmt::format("Cordoned {}", name);
  if (event.what == What::kUncordoned) return fmt::format("Lifted the cordon of {}", name);
  return fmt::format("{} stays cordoned: {}", name, event.error.message);
}

std::string CauseOf(const ports::RemovalAborted& aborted, const report::Wording& wording) {
  using Cause = ports::RemovalAborted::Cause;
  if (aborted.cause == Cause::kInterrupted) return "the drain was interrupted";
  if (aborted.cause == Cause::kPodArrived)
    return aborted.pod->key.ToString() + " has arrived on it";
  if (aborted.cause == Cause::kEvictionFailed) {
    return fmt::format("{} could not be evicted: {}", aborted.pod->key.ToString(),
                       aborted.error.message);
  }
  return aborted.blockers.empty() ? aborted.error.message
                                  : report::Statement(aborted.blockers.front(), wording);
}

}  // namespace

void DrainProgress::OnEvent(Time /*at*/, const ports::ControllerEvent& event) {
  const std::string line =
      std::visit(Overloaded{[&](const ports::PodEvicted& it) {
                              if (it.daemon) return "Evicted " + it.pod->key.ToString();
                              return fmt::format("Evicted {} ({} of {})", it.pod->key.ToString(),
                                                 ++evicted_, pods_);
                            },
                            [](const ports::PodOverdue& it) {
                              return it.pod->key.ToString() + " has not ended in time";
                            },
                            [](const ports::RemovalWaiting& it) { return ProgressOf(it); },
                            [](const ports::HealEvent& it) { return ProgressOf(it); },
                            [](const ports::DependencyFailed& it) { return it.error.message; },
                            [](const auto&) { return std::string(); }},
                 event);
  if (!line.empty()) std::cerr << report::Safe(line) << '\n';
}

Error FailureOf(const ports::HealEvent& outcome, const Policy& policy, Time now) {
  const Symbol& name = outcome.heal.node->name;
  if (outcome.what == ports::HealEvent::What::kCordonFailed) {
    return {ErrorCode::kFailed, fmt::format("cannot cordon {}: {}", name, outcome.error.message)};
  }
  const std::string cause =
      outcome.aborted ? CauseOf(*outcome.aborted, {policy, now})
                      : "evicted, but still there: " + report::PodNames(outcome.lingering);
  return {ErrorCode::kFailed, fmt::format("{} is not drained: {}", name, cause)};
}

}  // namespace ebb::cli
