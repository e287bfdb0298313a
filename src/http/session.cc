#include "http/session.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "base/text.h"
#include "http/curl_options.h"
#include "http/pause.h"

namespace ebb::http {
namespace {

using Steady = std::chrono::steady_clock;

constexpr std::size_t kMaxErrorBytes = std::size_t{64} << 10U;
constexpr std::size_t kMaxBatchBytes = std::size_t{48} << 10U;
/// A stream has caught up once it pauses for the first of these, or has run for the second.
constexpr Duration kCaughtUpPause{100};
constexpr Duration kCaughtUpLimit{2000};

CURL* NewCurlHandle() {
  [[maybe_unused]] static const CURLcode kOnce = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_easy_init();
}

/// Whether there is something to read or write.
bool Poll(CURLM* driver, Duration wait) {
  int ready = 0;
  curl_multi_poll(driver, nullptr, 0, static_cast<int>(wait.count()), &ready);
  return ready > 0;
}

/// One request, from its first byte to its last.
class Transfer {
 public:
  Transfer(CURL* handle, const Endpoint& endpoint, const Call& call)
      : handle_(handle), endpoint_(endpoint), call_(call) {
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, 64L << 10U);
    curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, detail_.data());
    curl_easy_setopt(handle, CURLOPT_PREREQFUNCTION, &Transfer::BeforeSending);
    curl_easy_setopt(handle, CURLOPT_PREREQDATA, this);
    curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, &Transfer::OnHeader);
    curl_easy_setopt(handle, CURLOPT_HEADERDATA, this);
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, &Transfer::OnBody);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, this);
  }

  Result<Answer> Run(CURLM* driver) {
    const std::stop_callback wake(call_.stop, [driver] { curl_multi_wakeup(driver); });
    int running = 1;
    while (!failure_ && curl_multi_perform(driver, &running) == CURLM_OK && running > 0) {
      Duration wait = Supervise();
      wait = std::min(wait, PauseLeft());
      if (!failure_ && wait <= Duration(0)) return Answer{Status()};
      if (!failure_) Await(driver, wait);
    }
    DeliverBatch();
    if (failure_) return Fail(*failure_);
    const CURLMsg* done = curl_multi_info_read(driver, &running);
    const CURLcode code = done != nullptr ? done->data.result : CURLE_FAILED_INIT;
    if (code != CURLE_OK) return Fail(Explain(code));
    char* location = nullptr;
    curl_easy_getinfo(handle_, CURLINFO_REDIRECT_URL, &location);
    return Answer{Status(), std::move(error_body_), RetryAfter(),
                  location != nullptr ? location : "", headers_};
  }

 private:
  static int BeforeSending(void* self, char* /*peer*/, char* /*local*/, int /*peer_port*/,
                           int /*local_port*/) {
    return static_cast<Transfer*>(self)->MaySend() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  }
  static std::size_t OnHeader(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    const std::string_view line(data, size);
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      static_cast<Transfer*>(self)->headers_.emplace_back(Lower(line.substr(0, colon)),
                                                          Trim(line.substr(colon + 1)));
    }
    return size;
  }
  static std::size_t OnBody(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    return size == 0 || static_cast<Transfer*>(self)->Take({data, size}) ? size : 0;
  }

  bool MaySend() {
    if (call_.fence == nullptr || call_.fence->IsOpen()) {
      sent_ = true;
      return true;
    }
    // libcurl sends again when a kept connection turns out dead, and the first may have arrived.
    failure_ = sent_ ? Unreachable(kConnectionCut) : FencedError();
    return false;
  }

  bool Take(std::string_view piece) {
    last_piece_ = Steady::now();
    if (Batches()) {
      batch_ += piece;
      if (batch_.size() >= kMaxBatchBytes) DeliverBatch();
    } else if (Succeeded()) {
      Deliver(piece);
    } else if (error_body_.size() < kMaxErrorBytes) {
      error_body_ += piece;
    }
    return !failure_;
  }

  void Deliver(std::string_view piece) {
    if (auto taken = call_.receive(piece); !taken) failure_ = std::move(taken.error());
  }

  [[nodiscard]] bool Batches() const {
    return caught_up_ && call_.request.batch_delay > Duration(0);
  }

  void DeliverBatch() {
    if (!failure_ && !batch_.empty()) Deliver(batch_);
    batch_.clear();
  }

  void Await(CURLM* driver, Duration wait) {
    if (Batches() && Poll(driver, Duration(0))) return;
    DeliverBatch();
    // That poll may have used up the call to wake.
    if (failure_ || call_.stop.stop_requested()) return;
    if (Poll(driver, wait) && Batches()) Pause(call_.request.batch_delay, call_.stop);
  }

  /// Keeps the deadlines. Returns how long the next may be waited for.
  Duration Supervise() {
    const Request& request = call_.request;
    const auto now = Steady::now();
    Duration limit = request.timeout > Duration(0) ? request.timeout : endpoint_.timeout;
    if (Status() == 0 && request.first_byte_timeout > Duration(0)) {
      limit = std::min(limit, request.first_byte_timeout);
    }
    const Duration left = limit - std::chrono::floor<Duration>(now - started_);
    if (call_.stop.stop_requested()) {
      failure_ = Unreachable("stopped");
    } else if (left <= Duration(0)) {
      failure_ = Unreachable(fmt::format("{} within {}",
                                         Status() == 0 ? "no answer" : "no end to its answer",
                                         FormatDuration(limit)));
    } else if (Succeeded() && !caught_up_) {
      if (!begun_) begun_ = last_piece_ = now;
      caught_up_ = now - last_piece_ >= kCaughtUpPause || now - *begun_ >= kCaughtUpLimit;
      if (!caught_up_) return std::min(left, kCaughtUpPause);
      Deliver({});
    }
    return std::min<Duration>(left, std::chrono::minutes(1));
  }

  [[nodiscard]] Duration PauseLeft() const {
    const Duration longest = call_.request.longest_pause;
    if (!caught_up_ || longest <= Duration(0)) return Duration::max();
    return longest - std::chrono::floor<Duration>(Steady::now() - last_piece_);
  }

  [[nodiscard]] long Number(CURLINFO which) const {
    long value = 0;
    curl_easy_getinfo(handle_, which, &value);
    return value;
  }
  [[nodiscard]] int Status() const { return static_cast<int>(Number(CURLINFO_RESPONSE_CODE)); }
  [[nodiscard]] bool Succeeded() const { return Status() / 100 == 2; }

  [[nodiscard]] std::optional<Duration> RetryAfter() const {
    // libcurl reports a `Retry-After` of 0 as it does none.
    if (std::ranges::none_of(headers_, [](const auto& it) { return it.first == "retry-after"; })) {
      return std::nullopt;
    }
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
    return Duration(std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 3600)));
  }

  [[nodiscard]] Error Unreachable(std::string_view why) const {
    const auto proxy = Url::Parse(endpoint_.proxy);
    return {ErrorCode::kUnreachable,
            fmt::format("cannot reach {} at {}{}: {}", endpoint_.name, endpoint_.url.ToString(),
                        proxy ? " through the proxy " + proxy->Authority() : "", why),
            Status()};
  }

  [[nodiscard]] Error Explain(CURLcode code) const {
    const std::string detail = detail_[0] != '\0' ? detail_.data() : curl_easy_strerror(code);
    const std::string server = endpoint_.url.ToString();
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      return {ErrorCode::kRefused, fmt::format("cannot trust the certificate of {}: {}; {}", server,
                                               detail, endpoint_.trust_advice)};
    }
    if (code == CURLE_SSL_CERTPROBLEM || code == CURLE_SSL_CACERT_BADFILE ||
        code == CURLE_BAD_FUNCTION_ARGUMENT) {
      return {ErrorCode::kBadInput,
              fmt::format("cannot use {}: {}", endpoint_.certificates_name, detail)};
    }
    if (detail.find(" alert ") != std::string::npos &&
        (detail.find("certificate") != std::string::npos ||
         detail.find("unknown ca") != std::string::npos)) {
      return {ErrorCode::kRefused,
              fmt::format("{} refused the client certificate: {}", server, detail)};
    }
    const auto cause = static_cast<int>(Number(CURLINFO_OS_ERRNO));
    if (code == CURLE_COULDNT_CONNECT && cause != 0) {
      return Unreachable(std::generic_category().message(cause));
    }
    if (code == CURLE_PARTIAL_FILE) return Unreachable(kConnectionCut);
    if (code == CURLE_GOT_NOTHING || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
        (code == CURLE_SSL_CONNECT_ERROR &&
         ContainsAny(detail, {"reset by peer", "unexpected eof", "SSL_ERROR_SYSCALL"}))) {
      return Unreachable(fmt::format("{} ({})", kConnectionCut, detail));
    }
    return Unreachable(detail);
  }

  CURL* handle_;
  const Endpoint& endpoint_;
  const Call& call_;
  const Steady::time_point started_ = Steady::now();
  std::optional<Steady::time_point> begun_;
  Steady::time_point last_piece_;
  bool sent_ = false;
  bool caught_up_ = false;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::string batch_;
  std::string error_body_;
  std::vector<std::pair<std::string, std::string>> headers_;
  std::optional<Error> failure_;
};

}  // namespace

Session::Session() : handle_(NewCurlHandle()), driver_(curl_multi_init()) {}

Session::~Session() {
  curl_easy_cleanup(handle_);
  curl_multi_cleanup(driver_);
}

Result<Answer> Session::Perform(const Endpoint& endpoint, const Identity& identity,
                                const Call& call) {
  if (handle_ == nullptr || driver_ == nullptr) {
    return Fail(ErrorCode::kUnreachable, "cannot start libcurl");
  }
  const auto lists = Configure(handle_, endpoint, identity, call.request);
  Transfer transfer(handle_, endpoint, call);
  curl_multi_add_handle(driver_, handle_);
  auto answer = lists ? transfer.Run(driver_) : Fail(lists.error());
  curl_multi_remove_handle(driver_, handle_);
  curl_easy_reset(handle_);
  return answer;
}

}  // namespace ebb::http
