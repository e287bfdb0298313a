#include <algorithm>
#include <chrono>
#include <iostream>

#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/io/terminal.h"
#include "cli/paths.h"
#include "cli/progress.h"
#include "logs/reader.h"
#include "logs/report/log_summary.h"

namespace ebb::cli {
namespace {

bool NeedsAttention(const LogSummary& summary) {
  return std::ranges::count(summary.findings, Severity::kError, &LogFinding::severity) > 0 ||
         std::ranges::any_of(summary.nodes, [](const LoggedNode& node) {
           return node.reason == Reason::kBlockedByPod ||
                  node.reason == Reason::kNoPlaceToMovePods ||
                  node.state == LoggedNode::State::kRemovalFailed;
         });
}

class LogsCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {.name = "logs",
            .operands = "PATH...",
            .summary = "Read cluster-autoscaler's log and status, and say what they mean",
            .description =
                "Gives the last known reason for each node and group, and says what is wrong with "
                "the autoscaler itself.\n"
                "It reads the status ConfigMap, and the text or JSON logs of cluster-autoscaler "
                "1.21 to 1.36, as kubectl or a cloud's log service saves them. A PATH is a file, a "
                "folder, an archive, or `-` for standard input.",
            .examples = {{"A log saved with kubectl logs", "logs autoscaler.log"},
                         {"With the status ConfigMap", "logs autoscaler.log status.yaml"},
                         {"What was known at some time",
                          "logs autoscaler.log --now 2026-01-05T09:30:00Z"}},
            .formats = "text|json"};
  }

  config::FlagTable Flags() override {
    return {
        {"filename", config::Bind(files_, "PATH"), "another way to give a PATH", 'f'},
        {"now", config::Bind(options_.now),
         "skip lines after this RFC 3339 time; lines with no year take it from here"},
        {"max-node-provision-time", config::Bind(options_.max_provision_time),
         "the autoscaler's own value: a group that has no readiness for longer is reported as a "
         "fault"},
        {"check", config::Bind(check_),
         "exit with 1 if pods hold a node, a removal failed, or a finding is an error"},
    };
  }

  Result<Outcome> Run(const Invocation& invocation) override {
    const std::vector<std::string> paths = PathsOf(invocation, files_);
    if (paths.empty()) {
      return BadInput(
          fmt::format("name a log, or pipe one in: kubectl -n kube-system logs "
                      "deploy/cluster-autoscaler | {} logs -",
                      invocation.program));
    }
    options_.present = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    EBB_LET(summary, WithProgress(ProgressOn("Reading", paths),
                                  [&] { return logs::ReadLogs(paths, options_); }));
    PrintWarnings(summary.warnings);
    if (invocation.format == "json") {
      report::WriteJson(summary, std::cout);
    } else {
      report::Printer printer(std::cout, OutputStyle());
      report::WriteText(summary, printer);
    }
    return check_ && NeedsAttention(summary) ? Outcome::kFindings : Outcome::kDone;
  }

 private:
  std::vector<std::string> files_;
  logs::LogOptions options_;
  bool check_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeLogsCommand() { return std::make_unique<LogsCommand>(); }

}  // namespace ebb::cli
