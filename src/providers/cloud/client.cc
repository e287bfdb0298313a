#include "providers/cloud/client.h"

#include <algorithm>
#include <cstdlib>
#include <random>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/random.h"
#include "base/text.h"
#include "http/pause.h"

namespace ebb::providers::cloud {
namespace {

/// For longer than this a call does not wait, since others queue behind it.
constexpr Duration kLongestCallPause = std::chrono::seconds(5);
constexpr Duration kFirstRetryPause{200};
constexpr std::size_t kMaxAnswerBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxMessageBytes = 1000;
/// A shorter value is more likely a part of some word.
constexpr std::size_t kShortestSecret = 8;

Duration JitteredPause(int attempt) {
  const Duration longest =
      std::min(kFirstRetryPause * (1 << std::min(attempt, 8)), kLongestCallPause);
  const double share = 0.5 + (Random(std::random_device()()).Fraction() / 2);
  return std::chrono::duration_cast<Duration>(longest * share);
}

/// Some errors quote the request: AWS's about a signature has the session token.
std::string WithoutSecrets(std::string message, const Request& request, const Pairs& proof) {
  std::vector<std::string> secrets = request.secrets;
  for (const auto& [name, value] : proof) {
    if (!Contains(Lower(name), "date")) secrets.push_back(value.substr(value.rfind(' ') + 1));
  }
  for (const std::string& secret : secrets) {
    if (secret.size() < kShortestSecret) continue;
    for (const std::string& form : {secret, http::Escape(secret)}) {
      for (auto at = message.find(form); at != std::string::npos; at = message.find(form, at + 1)) {
        message.replace(at, form.size(), "***");
      }
    }
  }
  if (message.size() > kMaxMessageBytes) message.resize(message.rfind(' ', kMaxMessageBytes) + 1);
  return message;
}

}  // namespace

class Client::Service {
 public:
  Service(Context& context, ClientOptions options, http::Endpoint endpoint)
      : context_(context), options_(std::move(options)), transport_(std::move(endpoint)) {}

  Result<Response> Send(const Request& request) {
    Progress progress;
    Result<Response> outcome = Try(request, progress);
    while (!outcome && progress.pause && http::Pause(*progress.pause, context_.stop())) {
      outcome = Try(request, progress);
    }
    // Whatever a later attempt met, the earlier may have been carried out.
    if (!outcome && progress.may_have_happened) outcome.error().code = ErrorCode::kUnreachable;
    return outcome;
  }

  [[nodiscard]] const http::Endpoint& endpoint() const { return transport_.endpoint(); }

 private:
  struct Progress {
    int attempts = 0;
    bool renewed = false;
    bool may_have_happened = false;
    /// Before the next attempt. Unset: there is none.
    std::optional<Duration> pause;
  };

  static const std::string& BucketOf(const Request& request) {
    return request.bucket.empty() ? request.right : request.bucket;
  }

  Result<Response> Try(const Request& request, Progress& progress) {
    progress.pause.reset();
    const bool writes = request.effect != Effect::kRead;
    if (writes && !context_.fence().IsOpen()) return Fail(http::FencedError());
    EBB_TRY(AwaitTurn(request));
    EBB_LET(proof, Authorize(request));
    Result<Response> response = Exchange(request, proof);
    if (response && response->status / 100 == 2) return response;

    Error error = response ? Judge(request, *response, proof, progress) : response.error();
    const bool unanswered = error.code == ErrorCode::kUnreachable;
    progress.may_have_happened |= writes && unanswered;
    const std::optional<Duration> asked = response ? response->retry_after : std::nullopt;
    if (asked && (unanswered || error.code == ErrorCode::kThrottled)) {
      // The clock is cut to whole milliseconds, so up to one of them has passed already.
      limiter_.Hold(BucketOf(request), context_.clock().Elapsed() + *asked + Duration(1));
    }
    const bool repeats =
        error.code == ErrorCode::kThrottled || (unanswered && request.effect != Effect::kOnce);
    if (repeats && asked.value_or(Duration(0)) <= kLongestCallPause &&
        ++progress.attempts < options_.attempts) {
      progress.pause = JitteredPause(progress.attempts - 1);
    }
    return Fail(std::move(error));
  }

  Result<> AwaitTurn(const Request& request) {
    while (true) {
      const Duration wait =
          limiter_.Admit(BucketOf(request), request.rate, context_.clock().Elapsed());
      if (wait == Duration(0)) return {};
      if (wait > kLongestCallPause || !http::Pause(wait, context_.stop())) {
        return Fail(request.effect == Effect::kRead ? ErrorCode::kThrottled : ErrorCode::kBusy,
                    fmt::format("not sent, to stay within the rate limit of {}", options_.name));
      }
    }
  }

  [[nodiscard]] Result<Pairs> Authorize(const Request& request) const {
    if (!options_.authorize) return Pairs();
    return options_.authorize(request, endpoint().url).map_error([](Error error) {
      // A missing token file must not read as a machine that is gone.
      if (error.code == ErrorCode::kNotFound) error.code = ErrorCode::kRefused;
      error.http_status = 0;
      return error;
    });
  }

  Result<Response> Exchange(const Request& request, const Pairs& proof) {
    http::Identity identity{.headers = request.headers};
    identity.headers.insert(identity.headers.end(), proof.begin(), proof.end());
    const http::Request wire{.method = request.method,
                             .path = request.path,
                             .body = request.body,
                             .content_type = request.content_type,
                             .accept = options_.accept,
                             .timeout = request.timeout};
    std::string body;
    const http::Receiver receive = [&](std::string_view piece) -> Result<> {
      body += piece;
      if (body.size() <= kMaxAnswerBytes) return {};
      return Fail(ErrorCode::kUnreachable,
                  fmt::format("the answer of {} has no end", options_.name));
    };
    const http::Call call{wire, receive, context_.stop(),
                          request.effect == Effect::kRead ? nullptr : &context_.fence()};
    // libcurl sends again by itself if a kept connection turns out dead, but not on a new one.
    EBB_LET(answer, request.effect == Effect::kOnce
                        ? http::Transport(endpoint()).Exchange(identity, call)
                        : transport_.Exchange(identity, call));
    return Response{answer.status, std::move(answer.status / 100 == 2 ? body : answer.body),
                    std::move(answer.headers), answer.retry_after};
  }

  Error Judge(const Request& request, const Response& response, const Pairs& proof,
              Progress& progress) {
    const Fault fault =
        options_.read_fault ? options_.read_fault(response) : FaultOfStatus(response.status);
    std::string words = WithoutSecrets(fault.message, request, proof);
    if (words.empty()) words = FaultOfStatus(response.status).message;
    Error error{fault.code, fmt::format("{}: {}", options_.name, words), response.status};
    if (fault.bad_credential) {
      if (options_.forget_credential && !std::exchange(progress.renewed, true)) {
        options_.forget_credential();
        progress.pause = Duration(0);
      }
    } else if (fault.code == ErrorCode::kRefused && !request.right.empty()) {
      context_.NoteRefused(request.right);
      error = error.In(fmt::format("the right {} is missing", request.right));
    }
    return error;
  }

  Context& context_;
  const ClientOptions options_;
  http::Transport transport_;
  RateLimiter limiter_;
};

std::string EncodeForm(const Pairs& fields) {
  std::string form;
  for (const auto& [name, value] : fields) {
    form +=
        fmt::format("{}{}={}", form.empty() ? "" : "&", http::Escape(name), http::Escape(value));
  }
  return form;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string Response::Header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &Pairs::value_type::first);
  return found != headers.end() ? found->second : "";
}

Fault FaultOfStatus(int status) {
  Fault fault{.message = fmt::format("HTTP status {}", status), .bad_credential = status == 401};
  if (status == 401 || status == 403) fault.code = ErrorCode::kRefused;
  if (status == 404) fault.code = ErrorCode::kNotFound;
  if (status == 409 || status == 412) fault.code = ErrorCode::kConflict;
  if (status == 429) fault.code = ErrorCode::kThrottled;
  if (status == 408 || status >= 500) fault.code = ErrorCode::kUnreachable;
  return fault;
}

Result<Client> Client::Make(Context& context, ClientOptions options) {
  const std::optional<http::Url> url = http::Url::Parse(options.url);
  if (!url || !IsAnyOf(url->scheme, {"http", "https"})) {
    return BadInput(fmt::format("the address of {} is not an http or https URL", options.name));
  }
  http::Endpoint endpoint{.url = *url,
                          .proxy = options.direct ? "" : http::ProxyFromEnvironment(*url),
                          .timeout = options.timeout,
                          .certificate_authority = options.certificate_authority,
                          .system_trust = http::TrustFromEnvironment(),
                          .name = options.name};
  return Client(std::make_shared<Service>(context, std::move(options), std::move(endpoint)));
}

Result<Response> Client::Send(const Request& request) const { return service_->Send(request); }

Result<Json> Client::SendForJson(const Request& request) const {
  EBB_LET(response, Send(request));
  if (Trim(response.body).empty()) return Json();
  return ParseJson(response.body).map_error([&](const Error& error) {
    // The cloud has taken the request, whatever its answer says.
    return Error{ErrorCode::kUnreachable, error.message}.In("the answer of " +
                                                            service_->endpoint().name);
  });
}

Result<std::string> Client::PathOf(const std::string& link) const {
  const std::optional<http::Url> other = http::Url::Parse(link);
  const std::string target = http::RequestTarget(link);
  if (other && other->scheme == url().scheme && other->Authority() == url().Authority() &&
      target.starts_with(url().path + "/")) {
    return target.substr(url().path.size());
  }
  return Fail(ErrorCode::kFailed,
              fmt::format("{} gave a link that leads away from {}; it is not followed",
                          service_->endpoint().name, url().ToString()));
}

const http::Url& Client::url() const { return service_->endpoint().url; }

}  // namespace ebb::providers::cloud
