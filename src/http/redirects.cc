#include "http/redirects.h"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "http/url.h"

namespace ebb::http {
namespace {

constexpr int kMaxRedirects = 10;

bool IsRedirect(const Answer& answer) {
  const int status = answer.status;
  return !answer.location.empty() &&
         ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

/// libcurl resolves a relative `Location` against the name that it verified.
bool IsOriginOf(const Endpoint& endpoint, const Url& url) {
  return url.scheme == endpoint.url.scheme && url.port == endpoint.url.port &&
         (url.host == endpoint.url.host || url.host == Lower(endpoint.tls_server_name));
}

Endpoint OriginAt(const Endpoint& from, const Url& url) {
  Endpoint next = from;
  if (!IsOriginOf(from, url)) {
    next.url = url;
    next.tls_server_name.clear();
    if (from.proxy == ProxyFromEnvironment(from.url)) next.proxy = ProxyFromEnvironment(url);
  }
  next.url.path.clear();
  return next;
}

}  // namespace

Result<Answer> ExchangeFollowing(Transport& transport, const Identity& identity, const Call& call) {
  Result<Answer> answer = transport.Exchange(identity, call);
  if (call.request.method != Method::kGet || !answer || !IsRedirect(*answer)) return answer;
  const Endpoint& home = transport.endpoint();
  const std::string who = fmt::format("{} at {}", home.name, home.url.ToString());
  const Identity nobody;
  Endpoint endpoint = home;
  Request request = call.request;
  bool at_home = true;
  for (int count = 0; answer && IsRedirect(*answer); ++count) {
    if (count == kMaxRedirects) return Fail(ErrorCode::kFailed, who + " redirects without end");
    const auto url = Url::Parse(answer->location);
    if (!url || (url->scheme != "https" && url->scheme != endpoint.url.scheme)) {
      return Fail(ErrorCode::kFailed, who + " redirects to an address that is not https");
    }
    at_home = at_home && IsOriginOf(home, *url);
    endpoint = OriginAt(endpoint, *url);
    request.path = RequestTarget(answer->location);
    answer = Transport(endpoint).Exchange(at_home ? identity : nobody,
                                          {request, call.receive, call.stop});
  }
  if (answer && !at_home && (answer->status == 401 || answer->status == 403)) {
    return Fail(ErrorCode::kRefused,
                fmt::format("{} redirects to {}, which wants a login; credentials follow no "
                            "redirect, so name that server itself if you trust it",
                            who, endpoint.url.ToString()));
  }
  return answer;
}

}  // namespace ebb::http
