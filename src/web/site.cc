#include "web/site.h"

#include <chrono>
#include <cstddef>
#include <sstream>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "report/json_writer.h"
#include "report/text/words.h"
#include "web/guard.h"
#include "web/proof.h"

namespace ebb::web {
namespace {

/// Each open page has one stream, and fetches one part at a time.
constexpr std::size_t kMostViewers = 16;
/// Requests for the whole explanation, and again for proofs.
constexpr std::size_t kMostCostlyRequests = 4;
constexpr std::size_t kMostRenderedParts = 2 * kMostViewers;
/// Tells the page that the server lives, and the server that the browser has gone.
constexpr Duration kHeartbeat = std::chrono::seconds(2);
constexpr Duration kLongestProof = std::chrono::minutes(5);
constexpr Duration kLongestSilence = std::chrono::minutes(10);

constexpr const char* kHtmlType = "text/html; charset=utf-8";

/// A sentence; empty while the answer is current.
std::string WhyNotCurrent(const live::Status& status) {
  if (status.stale) return report::Capitalized(status.stale->cause) + ".";
  return status.serial == 0 ? "ebb is still reading the cluster." : "";
}

observe::Server::Route AssetRoute(const char* path, const char* type, std::string (*content)()) {
  return {"GET", path, [type, content](const observe::Server::Request&) {
            return observe::Server::Response{200, content(), type};
          }};
}

}  // namespace

observe::Monitoring MonitoringOf(live::Board& board, std::function<std::string()> metrics) {
  // A restart does not bring an API server back, so only judging that is stuck fails this.
  const auto liveness = [&board]() -> observe::HealthAnswer {
    const live::Status status = board.status();
    const Duration silence = board.loop().Now() - status.answered;
    if (!status.current() || silence < kLongestSilence) return {};
    return {false, fmt::format("Nothing has been judged for {}.", report::Roughly(silence))};
  };
  const auto readiness = [&board]() -> observe::HealthAnswer {
    const live::Status status = board.status();
    if (status.current()) return {};
    return {false, WhyNotCurrent(status)};
  };
  return {std::move(metrics), liveness, readiness};
}

Site::Site(live::Board& board, const std::optional<observe::Monitoring>& monitoring)
    : board_(board) {
  board.Subscribe(*this);
  if (monitoring) server_.Add(*monitoring);
  server_.Add(kMostViewers + kMostViewers / 2,
              {{"GET", "/", [this](const Request&) { return Page(); }},
               {"GET", "/part", [this](const Request& request) { return Part(request); }},
               AssetRoute("/ebb.css", "text/css; charset=utf-8", report::LivePageStyles),
               AssetRoute("/ebb.js", "text/javascript; charset=utf-8", report::LivePageScript)});
  server_.Add(kMostViewers, {{"GET", "/events", [this](const Request&) { return Events(); }}});
  server_.Add(kMostCostlyRequests,
              {{"GET", "/api/explanation", [this](const Request&) { return Explanation(); }}});
  server_.Add(kMostCostlyRequests,
              {{"POST", "/fix", [this](const Request& request) { return Fix(request); }}});
}

Site::~Site() { board_.Close(); }

Result<Site::Opened> Site::Listen(std::string_view address, std::string_view flag) {
  EBB_LET(where, observe::ParseListenAddress(address, flag));
  GuardAgainstOtherSites(server_, where.host);
  EBB_LET(port, server_.Listen(address, flag));
  const std::string host = IsAnyOf(where.host, {"", "0.0.0.0", "::"}) ? "localhost"
                           : Contains(where.host, ":")                ? "[" + where.host + "]"
                                                                      : where.host;
  Opened opened{fmt::format("http://{}:{}/", host, port)};
  if (!server_.on_loopback()) {
    opened.warning = fmt::format(
        "the page has no login, so whoever can reach --{}={} sees every node, pod and cost", flag,
        address);
  }
  return opened;
}

void Site::Answered(const live::Answer& answer) {
  parts_.reset();
  rendered_.clear();
  chronicle_.Update(answer);
  judged_at_ = answer.explanation.plan.now;
  clock_runs_ = answer.explanation.provenance.files.empty();
}

const report::PageParts& Site::PartsOf(const live::Answer& answer) {
  if (!parts_) {
    parts_.emplace(
        answer.explanation, answer.summary,
        report::PageFacts{
            .live = true, .holds = &answer.holds, .timeline = chronicle_.TimelineAt(answer)});
  }
  return *parts_;
}

std::optional<report::Html> Site::Render(const live::Answer& answer, const std::string& path) {
  if (const auto found = rendered_.find(path); found != rendered_.end()) return found->second;
  std::optional<report::Html> part = PartsOf(answer).Part(path);
  if (rendered_.size() < kMostRenderedParts) rendered_.emplace(path, part);
  return part;
}

Site::Response Site::NoAnswer() const {
  const live::Status status = board_.status();
  return {503,
          (board_.closed() && !status.stale ? "ebb is stopping." : WhyNotCurrent(status)) + "\n"};
}

Site::Response Site::Page() {
  std::optional<report::Html> overview;
  board_.Ask([&](const live::Answer& answer) { overview = Render(answer, "overview"); });
  std::ostringstream out;
  report::WriteLivePage(overview.value_or(report::Html()), out);
  return {200, std::move(out).str(), kHtmlType};
}

Site::Response Site::Part(const Request& request) {
  const std::string path = request.Parameter("path");
  std::optional<report::Html> part;
  if (!board_.Ask([&](const live::Answer& answer) { part = Render(answer, path); })) {
    return NoAnswer();
  }
  if (!part) return {404, "There is no such view.\n"};
  return {200, part->str(), kHtmlType};
}

std::string Site::EventOn(const live::Status& status) const {
  Time now = status.serial == 0 ? board_.loop().Now() : judged_at_.load();
  if (status.serial > 0 && clock_runs_) now += board_.loop().Now() - status.answered;
  std::ostringstream out;
  report::JsonWriter json(out, report::JsonWriter::Format::kEmbedded);
  json.BeginObject().Field("version", status.serial);
  json.Field("now", std::chrono::floor<std::chrono::seconds>(now.time_since_epoch()).count());
  json.Field("stale", WhyNotCurrent(status)).EndObject();
  return fmt::format("data: {}\n\n", Trim(out.view()));
}

/// An event says only that there is news, so a slow browser skips answers and queues nothing.
Site::Response Site::Events() {
  const auto next = [this, seen = std::optional<live::Status>()]() mutable {
    seen = seen ? board_.AwaitChange(*seen, kHeartbeat) : board_.status();
    return board_.closed() ? std::nullopt : std::optional(EventOn(*seen));
  };
  return {.type = "text/event-stream", .stream = next};
}

Site::Response Site::Explanation() {
  std::ostringstream out;
  const auto add_staleness = [this](report::JsonWriter& json) {
    if (const std::optional<live::Staleness> stale = board_.status().stale) {
      json.Key("stale").BeginObject(report::JsonWriter::Layout::kLine);
      json.Field("since", stale->since).Field("cause", stale->cause).EndObject();
    }
  };
  const auto write = [&](const live::Answer& answer) {
    report::WriteJson(answer.explanation, out, add_staleness);
  };
  if (!board_.Ask(write, live::Board::Want::kExact)) return NoAnswer();
  return {200, std::move(out).str(), "application/json"};
}

Site::Response Site::Fix(const Request& request) {
  if (request.Header(kOwnScriptHeader).empty()) {
    return {403, fmt::format("A proof needs the header {}: 1.\n", kOwnScriptHeader)};
  }
  const std::scoped_lock turn(proving_);
  if (const live::Status status = board_.status(); status.stale) {
    return {503, fmt::format("No fix is proved on a stale view. {}\n", WhyNotCurrent(status))};
  }
  const std::string path = request.Parameter("path");
  std::optional<Proof> proof;
  const auto copy = [&](const live::Answer& answer) {
    if (auto nodes = PartsOf(answer).NodesToFix(path)) proof.emplace(answer, std::move(*nodes));
  };
  if (!board_.Ask(copy)) return NoAnswer();
  if (!proof) return {404, "Nothing here holds a node now.\n"};
  const Duration deadline = board_.loop().Elapsed() + kLongestProof;
  const std::optional<report::Html> fixes =
      proof->Run([&] { return board_.closed() || board_.loop().Elapsed() > deadline; });
  if (fixes) return {200, fixes->str(), kHtmlType};
  if (board_.closed()) return NoAnswer();
  return {503, fmt::format("No fix was proved within {}. Ask for one node, or run ebb fix.\n",
                           report::Roughly(kLongestProof))};
}

}  // namespace ebb::web
