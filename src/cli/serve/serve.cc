#include "cli/serve/serve.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <memory>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "cli/commands/follow.h"
#include "cli/controller/allocator.h"
#include "cli/io/terminal.h"
#include "cli/load.h"
#include "cli/program.h"
#include "cli/stop_signal.h"
#include "kube/cluster_api.h"
#include "kube/event_writer.h"
#include "live/judge.h"
#include "model/policy/run_options.h"
#include "observe/events/held_event_recorder.h"
#include "observe/exporter.h"
#include "observe/server.h"
#include "web/site.h"

namespace ebb::cli {
namespace {

/// Prints each warning once, so that the log of a pod has them too.
class WarningPrinter final : public live::Listener {
 public:
  void Answered(const live::Answer& answer) override {
    // Some name a time or a count, and so come in ever new words.
    constexpr std::size_t kRemembered = 100;
    for (const std::string& warning : answer.explanation.provenance.warnings) {
      if (std::ranges::count(printed_, warning) > 0) continue;
      PrintWarning(warning);
      printed_.push_back(warning);
    }
    const std::size_t kept = kRemembered + answer.explanation.provenance.warnings.size();
    while (printed_.size() > kept) printed_.pop_front();
  }

 private:
  std::deque<std::string> printed_;
};

/// The one part of `serve` that writes.
class EventWiring {
 public:
  EventWiring(live::Board& board, const kube::Client& client)
      : fence_(board.loop()),
        api_(kube::MakeClusterApi(client, board.loop(), fence_)),
        recorder_(*api_, board.loop()) {
    // An event that is refused is dropped without a word.
    if (!kube::MayRecordEvents(client).value_or(true)) {
      PrintWarning("--events needs the right to create events in all namespaces, which you lack");
    }
    fence_.Open();
    board.Subscribe(recorder_);
  }

 private:
  ports::WriteFence fence_;
  std::unique_ptr<ports::ClusterApi> api_;
  observe::HeldEventRecorder recorder_;
};

/// Until a signal comes. It fails only if the first read does.
Result<> KeepCurrent(live::Board& board, const Invocation& invocation) {
  // First, so that the board is closed however this ends.
  live::Judge judge(board, {.flags = invocation.autoscaler_flags,
                            .input_arguments = InputArguments(invocation),
                            .program = invocation.program});
  const StopSignal signal([&board] {
    // The first read of a large cluster takes a while, and there is nothing to lose.
    if (board.status().serial == 0) std::_Exit(0);
    board.Close();
  });
  EBB_LET(source, OpenSource(invocation, board.loop()));
  WarningPrinter warnings;
  board.Subscribe(warnings);
  judge.Follow(*source, TellStaleness);
  return {};
}

class ServeCommand : public Command {
 public:
  [[nodiscard]] CommandInfo Info() const override {
    return {
        .name = "serve",
        .summary = "Serve explain's answer as a live page and as metrics",
        .description =
            "Watches the cluster beside any autoscaler, and keeps the answer of `explain` up to "
            "date. It needs only the rights to list and watch. With `-f`, it follows files "
            "instead.\n"
            "The page is at `/`, the JSON of `explain` at `/api/explanation`, and Prometheus "
            "metrics at `/metrics`.",
        .examples = {{"Print an address to open", "serve"},
                     {"A saved dump, on any free port", "serve -f dump.json --address=127.0.0.1:0"},
                     {"In a pod: keep the page local, and expose only metrics and probes",
                      "serve --address=127.0.0.1:8086 --metrics-address=:8085"}},
        .shared = kClusterFlags};
  }

  config::FlagTable Flags() override {
    return {{"address", config::Bind(address_, "HOST:PORT"),
             "where to serve the page, the JSON, the metrics and the probes; it has no login"},
            {"metrics-address", config::Bind(metrics_address_, "HOST:PORT"),
             "a second address, with only the metrics and the probes"},
            {"max-held-series", config::Bind(max_held_series_),
             "most workloads, and most namespaces, that the metrics name as holding nodes"},
            {"events", config::Bind(events_),
             "record the events `ScaleDownBlocked` and `BlocksScaleDown`; this needs the right to "
             "create events"}};
  }

  Result<Outcome> Run(const Invocation& given) override {
    const Invocation invocation = WithItsContext(given);
    if (events_ && !invocation.files.empty()) {
      return BadInput("--events writes to a cluster, so it cannot go with -f");
    }
    ReturnFreedMemoryPromptly();
    live::Board board;
    observe::Exporter exporter(board, std::string(Version()), max_held_series_);
    const observe::Monitoring monitoring =
        web::MonitoringOf(board, [&exporter] { return exporter.MetricsText(); });
    web::Site site(board, monitoring);
    EBB_LET(opened, site.Listen(address_, "address"));
    std::string addresses = fmt::format("The page is at {}\n", opened.url);
    observe::Server metrics;
    if (!metrics_address_.empty()) {
      metrics.Add(monitoring);
      EBB_LET(port, metrics.Listen(metrics_address_, "metrics-address"));
      addresses += fmt::format("Metrics and probes are on port {} too\n", port);
    }
    if (opened.warning) PrintWarning(*opened.warning);
    EBB_TRY(Print(addresses));
    std::optional<EventWiring> events;
    if (events_) {
      EBB_LET(client, kube::Client::Connect(invocation.connection));
      events.emplace(board, client);
    }
    EBB_TRY(KeepCurrent(board, invocation));
    return Outcome::kDone;
  }

 private:
  std::string address_ = "127.0.0.1:8085";
  std::string metrics_address_;
  std::int32_t max_held_series_ = RunOptions().max_held_series;
  bool events_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeServeCommand() { return std::make_unique<ServeCommand>(); }

}  // namespace ebb::cli
