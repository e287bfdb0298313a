#include "kube/watcher.h"

#include <algorithm>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "ingest/input_limits.h"
#include "kube/discovery.h"
#include "kube/listing.h"
#include "kube/paths.h"
#include "kube/pause.h"
#include "model/random.h"
#include "model/text.h"

namespace ebb::kube {
namespace {

constexpr Duration kFirstRetry{100};
/// Trying a server that is down costs it nothing, so its return is noticed soon.
constexpr Duration kLongestRetryWhileDown = std::chrono::seconds(2);
constexpr Duration kLongestRetry = std::chrono::seconds(30);
constexpr Duration kRecheckUnservedAfter = std::chrono::minutes(1);
/// Watches end now and then, so that they spread over the servers behind one address.
constexpr int kShortestWatchSeconds = 300;
constexpr int kLongestWatchSeconds = 600;
constexpr Duration kWatchPatience = std::chrono::seconds(10);

/// A controller's status changes with each of its pods, and no decision waits for it.
Duration GatheringFor(Kind kind) {
  const bool owns_pods = kind >= Kind::kDeployment && kind <= Kind::kJob;
  return Duration(owns_pods ? 1000 : 50);
}

class Watcher {
 public:
  Watcher(Client client, Kind kind, const ApiOptions& options, Mailbox& mailbox,
          ports::WatchSink& sink)
      : client_(std::move(client)),
        kind_(kind),
        options_(options),
        mailbox_(mailbox),
        sink_(sink),
        reader_(options.keep) {}

  /// Lists, or follows one watch to its end. Returns how long to wait before the next step.
  Duration Step(const std::stop_token& stop) {
    const Result<> outcome = version_.empty() ? List() : WatchOnce();
    if (stop.stop_requested()) return Duration(0);
    if (!outcome) return Recover(outcome.error());
    return path_.empty() ? kRecheckUnservedAfter : Duration(0);
  }

 private:
  Result<> List() {
    const std::string ns = kind_ == Kind::kConfigMap ? options_.config_map_namespace : "";
    EBB_LET(path, ServedCollection(client_, kind_, ns));
    const bool known_unserved = in_sync_ && path_.empty();
    path_ = path.value_or("");
    if (!path && known_unserved) return {};
    EBB_LET(listing, path ? ListObjects(client_, kind_, path_, options_.keep) : Listing<Object>{});
    version_ = std::move(listing.resource_version);
    in_sync_ = true;
    mailbox_.Post([&sink = sink_, kind = kind_, objects = std::move(listing.items)]() mutable {
      sink.Listed(kind, std::move(objects));
    });
    return {};
  }

  Result<> WatchOnce() {
    const std::chrono::seconds lasts(random_.Between(kShortestWatchSeconds, kLongestWatchSeconds));
    const Duration patience = std::min(kWatchPatience, options_.watch_silence);
    const bool is_vital = kind_ == Kind::kNode || kind_ == Kind::kPod;
    const Request request{
        .path = fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&{}={}", path_,
                            lasts.count(), "resourceVersion", Escape(version_)),
        .timeout = lasts + patience,
        .first_byte_timeout = patience,
        .longest_pause = is_vital ? options_.watch_silence : Duration(0),
        .gathering = GatheringFor(kind_)};
    partial_line_.clear();
    progressed_ = false;
    EBB_TRY(client_.Stream(request, [this](std::string_view piece) { return Receive(piece); }));
    if (!Trim(partial_line_).empty()) return Fail(ErrorCode::kFailed, "the watch was cut short");
    if (!progressed_) return Fail(ErrorCode::kFailed, "the watch ended as soon as it began");
    return {};
  }

  Result<> Receive(std::string_view piece) {
    if (piece.empty()) CaughtUp();
    Result<> outcome = ReadLines(piece);
    if (!events_.empty()) PostEvents();
    return outcome;
  }

  Result<> ReadLines(std::string_view piece) {
    for (auto end = piece.find('\n'); end != std::string_view::npos; end = piece.find('\n')) {
      partial_line_ += piece.substr(0, end);
      piece.remove_prefix(end + 1);
      if (!Trim(partial_line_).empty()) EBB_TRY(Handle(partial_line_));
      partial_line_.clear();
    }
    partial_line_ += piece;
    if (partial_line_.size() <= ingest::kMaxObjectBytes) return {};
    return StartOver("a watch event is too large");
  }

  /// Not before: an expired version is only reported after the 200.
  void CaughtUp() {
    progressed_ = true;
    retry_ = kFirstRetry;
    if (!std::exchange(in_sync_, true)) {
      mailbox_.Post([&sink = sink_, kind = kind_] { sink.Resumed(kind); });
    }
  }

  Result<> Handle(std::string_view line) {
    auto event = reader_.ReadEvent(line, kind_);
    if (!event) return StartOver("cannot read a watch event: " + event.error().message);
    if (event->type == ingest::WatchEventType::kError) {
      if (event->code == 429) return Fail(ErrorCode::kThrottled, std::move(event->message));
      return StartOver(std::move(event->message));
    }
    progressed_ = true;
    if (!event->resource_version.empty()) version_ = std::move(event->resource_version);
    if (event->type != ingest::WatchEventType::kBookmark) events_.push_back(std::move(*event));
    return {};
  }

  /// All at once, so that the loop wakes once.
  void PostEvents() {
    mailbox_.Post([&sink = sink_, kind = kind_, events = std::exchange(events_, {})]() mutable {
      for (ingest::WatchEvent& event : events) {
        if (event.type == ingest::WatchEventType::kDeleted) {
          sink.Deleted(kind, event.key);
        } else if (event.object) {
          sink.Changed(std::move(*event.object));
        }
      }
    });
  }

  Result<> StartOver(std::string why) {
    version_.clear();
    return Fail(ErrorCode::kConflict, std::move(why));
  }

  Duration Recover(const Error& error) {
    // 504 is how a server says that the version is newer than any it has, as after a restore.
    if (error.http_status == 404 || error.http_status == 410 || error.http_status == 504) {
      version_.clear();
    }
    Report(error);
    const bool down = error.code == ErrorCode::kUnreachable;
    // A server that is starting answers 403 and 429 for a moment; time spent down must not count.
    if (std::exchange(was_down_, down) && !down) retry_ = kFirstRetry;
    const Duration wait = retry_;
    retry_ = std::min(retry_ * 2, down ? kLongestRetryWhileDown : kLongestRetry);
    return wait + Duration(random_.Below((wait.count() / 4) + 1));
  }

  /// Once for each cause, and not for each try.
  void Report(const Error& error) {
    const bool news = std::exchange(in_sync_, false) || error.code != last_code_ ||
                      error.http_status != last_status_;
    last_code_ = error.code;
    last_status_ = error.http_status;
    if (news) mailbox_.Post([&sink = sink_, kind = kind_, error] { sink.Broken(kind, error); });
  }

  const Client client_;
  const Kind kind_;
  const ApiOptions& options_;
  Mailbox& mailbox_;
  ports::WatchSink& sink_;
  ingest::ObjectReader reader_;
  Random random_{std::random_device()()};

  /// Empty for a kind that is not served.
  std::string path_;
  /// Empty when a list is due.
  std::string version_;
  std::string partial_line_;
  std::vector<ingest::WatchEvent> events_;
  bool progressed_ = false;

  /// What the sink has been told.
  bool in_sync_ = false;
  std::optional<ErrorCode> last_code_;
  int last_status_ = 0;

  bool was_down_ = false;
  Duration retry_ = kFirstRetry;
};

}  // namespace

void Follow(const Client& client, Kind kind, const ApiOptions& options, Mailbox& mailbox,
            ports::WatchSink& sink, const std::stop_token& stop) {
  Watcher watcher(client.Until(stop), kind, options, mailbox, sink);
  while (Pause(watcher.Step(stop), stop)) {
  }
}

}  // namespace ebb::kube
