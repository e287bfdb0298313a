#include "kube/client.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "http/pause.h"
#include "http/transport.h"
#include "kube/auth/authenticated_transport.h"

namespace ebb::kube {
namespace {

/// A full page of the largest objects that etcd stores.
constexpr std::size_t kMaxAnswerBytes = std::size_t{1} << 30U;
constexpr int kMaxAttempts = 5;
/// client-go retries ten times.
constexpr int kMaxPatientAttempts = 11;
constexpr Duration kLongestOwnWait = std::chrono::seconds(1);

int AttemptsFor(const Error& error, bool read, bool patient, bool asked_to_wait) {
  const bool throttled = error.code == ErrorCode::kThrottled;
  if (read && patient &&
      (throttled || (asked_to_wait && error.http_status >= 500) || http::WasCut(error))) {
    return kMaxPatientAttempts;
  }
  // A throttled request did nothing, and a read that was cut short can do no harm.
  const bool repeatable =
      throttled || (read && error.code == ErrorCode::kUnreachable && error.http_status != 0);
  return repeatable ? kMaxAttempts : 1;
}

bool BlamesBudget(const Json& status) {
  return std::ranges::any_of(
             ListAt(status, "details.causes"),
             [](const Json& cause) { return TextAt(cause, "reason") == "DisruptionBudget"; }) ||
         TextAt(status, "message").find("disruption budget") != std::string::npos;
}

ErrorCode CodeOfStatus(int status) {
  switch (status) {
    case 401:
    case 403:
      return ErrorCode::kRefused;
    case 404:
      return ErrorCode::kNotFound;
    case 409:
    case 410:
      return ErrorCode::kConflict;
    case 429:
      return ErrorCode::kThrottled;
    case 502:
    case 503:
    case 504:
      return ErrorCode::kUnreachable;
    default:
      return ErrorCode::kFailed;
  }
}

/// Only a `Status` is quoted: a proxy's error page may echo the request's headers.
Error ErrorOf(const http::Answer& answer, const std::string& server) {
  const Json status = ParseJson(answer.body).value_or(Json());
  Error error{CodeOfStatus(answer.status), "", answer.status};
  if (TextAt(status, "kind") == "Status") error.message = TextAt(status, "message");
  if (answer.status == 401) {
    error.message = fmt::format(
        "the API server at {} refused the login: the credentials are missing, wrong or expired",
        server);
  } else if (answer.status == 429 && BlamesBudget(status)) {
    error.code = ErrorCode::kBudgetRefused;
    for (const Json& cause : ListAt(status, "details.causes")) {
      error.message += " " + TextAt(cause, "message");
    }
  } else if (error.message.empty() || error.code == ErrorCode::kUnreachable) {
    error.message = fmt::format("the API server at {} answered with HTTP status {}{}{}", server,
                                answer.status, error.message.empty() ? "" : ": ", error.message);
  }
  return error;
}

}  // namespace

Result<Client> Client::Connect(const ConnectionOptions& options) {
  EBB_LET(connection, ResolveConnection(options));
  return Client(std::make_shared<AuthenticatedTransport>(std::move(connection)));
}

Client::Client(std::shared_ptr<AuthenticatedTransport> transport)
    : transport_(std::move(transport)) {}

Client Client::Until(std::stop_token stop) const {
  Client copy = *this;
  copy.stop_ = std::move(stop);
  return copy;
}

Client Client::Behind(const ports::WriteFence& fence) const {
  Client copy = *this;
  copy.fence_ = &fence;
  return copy;
}

Client Client::Patient() const {
  Client copy = *this;
  copy.patient_ = true;
  return copy;
}

Result<std::string> Client::Send(const http::Request& request) const {
  const auto deadline =
      std::chrono::steady_clock::now() +
      (request.timeout > Duration(0) ? request.timeout : transport_->connection().timeout);
  std::string body;
  const http::Receiver collect = [&body](std::string_view piece) -> Result<> {
    if (body.size() > kMaxAnswerBytes) return Fail(ErrorCode::kFailed, "the answer exceeds 1 GiB");
    body += piece;
    return {};
  };
  for (int attempt = 1;; ++attempt) {
    body.clear();
    std::optional<Duration> asked_wait;
    const Result<> sent = Attempt(request, collect, asked_wait);
    if (sent) return body;
    const Error& error = sent.error();
    const int attempts =
        AttemptsFor(error, request.method == http::Method::kGet, patient_, asked_wait.has_value());
    const Duration own_wait = std::min(Duration(50) * attempt * attempt, kLongestOwnWait);
    const Duration wait = std::max(asked_wait.value_or(Duration(0)), own_wait);
    if (attempt >= attempts || std::chrono::steady_clock::now() + wait >= deadline ||
        !http::Pause(wait, stop_)) {
      return Fail(error);
    }
  }
}

Result<std::string> Client::Get(std::string path) const { return Send({.path = std::move(path)}); }

Result<> Client::Stream(const http::Request& request, const http::Receiver& receive) const {
  std::optional<Duration> asked_wait;
  return Attempt(request, receive, asked_wait);
}

Result<> Client::Attempt(const http::Request& request, const http::Receiver& receive,
                         std::optional<Duration>& asked_wait) const {
  if (stop_.stop_requested()) return Fail(ErrorCode::kUnreachable, "stopped");
  const ports::WriteFence* fence = request.method == http::Method::kGet ? nullptr : fence_;
  if (fence != nullptr && !fence->IsOpen()) return Fail(http::FencedError());
  EBB_LET(answer, transport_->Exchange({request, receive, stop_, fence}, patient_));
  if (answer.status / 100 == 2) return {};
  asked_wait = answer.retry_after;
  return Fail(ErrorOf(answer, server()));
}

const std::string& Client::server() const { return transport_->server(); }
const std::string& Client::context() const { return transport_->connection().context; }
const std::string& Client::default_namespace() const { return transport_->connection().ns; }

bool IsForbidden(const Error& error) { return error.http_status == 403; }

}  // namespace ebb::kube
