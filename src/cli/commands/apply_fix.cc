#include "cli/commands/apply_fix.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <thread>

#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/live_store.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "fix/prove/check.h"
#include "fix/report/fix_report.h"
#include "report/text/words.h"

namespace ebb::cli {
namespace {

/// Standard output has the result alone when that is JSON.
std::ostream& Dialogue(const Invocation& invocation) {
  return invocation.format == "json" ? std::cerr : std::cout;
}

void Say(const Invocation& invocation, const std::string& text) {
  Dialogue(invocation) << report::Safe(text) << '\n' << std::flush;
}

Result<> ShowAndAsk(const Invocation& invocation, const ApplyOptions& options,
                    const std::vector<edit::Step>& steps, const kube::Client& client,
                    bool undoing) {
  std::vector<Difference> differences;
  for (const edit::Step& step : steps) {
    Difference& difference = differences.emplace_back(edit::DifferenceOf(step));
    if (undoing) std::swap(difference.before, difference.after);
  }
  Say(invocation, "");
  report::WriteDifferences(differences,
                           invocation.format == "json" ? report::Style() : OutputStyle(),
                           Dialogue(invocation));
  Say(invocation, "");
  std::vector<std::string> replaced;
  for (const edit::Step& step : steps) {
    for (const PodPtr& pod : step.replaces) replaced.push_back(pod->key.ToString());
  }
  Say(invocation, "The server accepts this in a dry run.");
  if (!replaced.empty()) {
    Say(invocation,
        fmt::format("Then {} deleted, if still pending.",
                    report::ListOf(replaced, 8) + (replaced.size() == 1 ? " is" : " are")));
  }
  const std::string& where = client.context().empty() ? client.server() : client.context();
  if (options.yes ||
      Confirm(fmt::format("Change {} in {}?", report::Count(std::ssize(steps), "object"), where))) {
    return {};
  }
  return BadInput(isatty(STDIN_FILENO) != 0
                      ? "nothing was changed"
                      : "nothing was changed: there is no terminal to ask on, so give --yes");
}

/// Not the working directory, where it would be committed or cleaned away.
std::filesystem::path NewRecordFolder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing sets any
    return std::filesystem::path(value == nullptr ? "" : value);
  };
  std::filesystem::path state = variable("XDG_STATE_HOME");
  if (state.empty() && !variable("HOME").empty()) state = variable("HOME") / ".local/state";
  std::string stamp = FormatTime(std::chrono::floor<Duration>(std::chrono::system_clock::now()));
  std::erase(stamp, ':');
  std::filesystem::path folder = state / "ebb" / ("fix-" + stamp);
  std::error_code error;
  for (int index = 2; std::filesystem::exists(folder, error); ++index) {
    folder.replace_filename(fmt::format("fix-{}-{}", stamp, index));
  }
  return folder;
}

std::string ShortfallWords(const fix::Shortfall& shortfall, const Loaded& loaded) {
  const report::Wording wording{loaded.policy, loaded.now};
  if (shortfall.nodes.empty()) {
    return fmt::format("pod {} has no node", shortfall.pending.front()->key.ToString());
  }
  const NodeVerdict& first = *shortfall.nodes.front();
  return fmt::format(
      "{} cannot go; on {}: {}", report::Count(std::ssize(shortfall.nodes), "node"),
      first.node->name,
      first.removable() ? "an eviction would be refused" : report::Describe(first, wording));
}

/// A controller that has not seen its new template would make the same pod again.
Result<> ReplacePods(LiveStore& store, const edit::Step& step) {
  constexpr int kLooks = 50;
  for (int look = 0; look < kLooks && !step.replaces.empty(); ++look) {
    EBB_LET(live, store.Get(step));
    if (IntegerAt(live, "status.observedGeneration") >= IntegerAt(live, "metadata.generation"))
      break;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  for (const PodPtr& pod : step.replaces) {
    const Result<> deleted = store.DeleteIfPending(*pod);
    if (!deleted) return Fail(deleted.error().In("pod " + pod->key.ToString() + " is not deleted"));
  }
  return {};
}

/// Nothing but the cluster's controllers has a part left to play.
bool NeedsNoHand(const Change& change) {
  return change.IsAutomatic() && (change.replaces.empty() || change.target.kind != "CronJob");
}

/// Reads the cluster until its controllers have made the proof come true.
Result<> AwaitOutcome(const Invocation& invocation, const ProvedSet& set, Duration wait) {
  using Steady = std::chrono::steady_clock;
  const auto deadline = Steady::now() + wait;
  decide::Engine engine(invocation.threads);
  for (Duration pause = std::chrono::milliseconds(250);;
       pause = std::min<Duration>(pause * 2, std::chrono::seconds(10))) {
    std::this_thread::sleep_for(std::min<Steady::duration>(pause, deadline - Steady::now()));
    const Result<Loaded> loaded = Load(invocation);
    const bool late = Steady::now() >= deadline;
    if (!loaded) {
      if (late) return Fail(loaded.error());
      continue;
    }
    const fix::Shortfall shortfall =
        fix::Check({loaded->cluster, loaded->policy, loaded->history, loaded->now}, set, engine);
    if (shortfall.empty()) return {};
    if (late) {
      return Fail(ErrorCode::kFailed, fmt::format("after {}, {}", FormatDuration(wait),
                                                  ShortfallWords(shortfall, *loaded)));
    }
  }
}

std::string UndoCommand(const Invocation& invocation, const std::string& folder) {
  std::string command =
      fmt::format("{} fix --undo {}", invocation.program, report::ShellWord(folder));
  for (const config::FlagUse& use : invocation.flags) {
    if (use.name == "kubeconfig" || use.name == "context") {
      command += " " + report::ShellWord(use.ToString());
    }
  }
  return command;
}

}  // namespace

Result<std::string> ApplyFix(const Invocation& invocation, const ApplyOptions& options,
                             const ProvedSet& set, edit::FixFolder folder) {
  EBB_LET(client, kube::Client::Connect(invocation.connection));
  LiveStore store(client);
  EBB_LET(steps, edit::Prepare(store, folder.steps));
  if (steps.empty()) {
    if (!set.changes.empty()) Say(invocation, "None of these changes is left for ebb to make.");
    return std::string();
  }
  EBB_TRY(ShowAndAsk(invocation, options, steps, client, false));

  // The record comes first, so that it is there whatever happens next.
  std::string path = options.folder.empty() ? NewRecordFolder().string() : options.folder;
  folder.steps = steps;
  folder.applied_to = client.server();
  EBB_TRY(edit::WriteFixFolder(path, folder));
  const std::string undo = "To undo: " + UndoCommand(invocation, path);
  const auto with_undo = [&](const Error& error) {
    return Fail(error.code, error.message + ". " + undo);
  };
  if (const auto committed = edit::Commit(store, steps); !committed)
    return with_undo(committed.error());
  Say(invocation, fmt::format("Changed {}. {}", report::Count(std::ssize(steps), "object"), undo));

  for (const edit::Step& step : steps) {
    if (const Result<> replaced = ReplacePods(store, step); !replaced)
      return with_undo(replaced.error().In("the changes are made, but"));
  }

  const bool for_pods = !set.waiting.empty();
  if (!std::ranges::all_of(set.changes, NeedsNoHand)) {
    Say(invocation, for_pods ? "The pods can run once you have taken the other steps by hand."
                             : "The nodes go once you have made the other changes by hand.");
  } else if (options.wait > Duration(0)) {
    Say(invocation,
        fmt::format("Waiting up to {} for the cluster to follow...", FormatDuration(options.wait)));
    if (const auto released = AwaitOutcome(invocation, set, options.wait); !released) {
      return with_undo(released.error().In("the changes are made, but"));
    }
    Say(invocation,
        for_pods
            ? "Checked: the scheduler has given the pods a node."
            : "Checked: nothing holds the released nodes now. The autoscaler removes them once "
              "they have been unneeded for long enough.");
  }
  return path;
}

Result<std::size_t> UndoFix(const Invocation& invocation, const ApplyOptions& options) {
  EBB_LET(folder, edit::ReadFixFolder(options.folder));
  EBB_LET(client, kube::Client::Connect(invocation.connection));
  if (!folder.applied_to.empty() && folder.applied_to != client.server()) {
    return BadInput(fmt::format("the fix in {} was applied to {}, not to {}", options.folder,
                                folder.applied_to, client.server()));
  }
  LiveStore store(client);
  EBB_LET(steps, edit::PrepareUndo(store, folder.steps));
  if (steps.empty()) {
    Say(invocation, "Nothing to undo: none of these changes is in the cluster.");
    return 0;
  }
  EBB_TRY(ShowAndAsk(invocation, options, steps, client, true));
  EBB_TRY(edit::CommitUndo(store, steps));
  Say(invocation, fmt::format("Restored {}.", report::Count(std::ssize(steps), "object")));
  return steps.size();
}

}  // namespace ebb::cli
