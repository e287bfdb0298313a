#include "kube/auth/oidc_login.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/host.h"
#include "base/json.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "http/redirects.h"
#include "kube/auth/saved_tokens.h"

namespace ebb::kube {
namespace {

/// Allows for clocks that differ.
constexpr Duration kExpiryMargin = std::chrono::seconds(10);
constexpr Duration kIssuerTimeout = std::chrono::seconds(15);

struct IssuerAnswer {
  int status = 0;
  Json body;
};

/// A POST of `form`, or without one a GET.
Result<IssuerAnswer> AskIssuer(const OidcProvider& provider, const std::string& address,
                               const std::string& form = "", const http::Identity& identity = {}) {
  auto url = http::Url::Parse(address);
  if (!url || (url->scheme != "https" && !(url->scheme == "http" && url->IsLoopback()))) {
    return BadInput(fmt::format("{} is not an https URL",
                                form.empty() ? "idp-issuer-url" : "the issuer's token_endpoint"));
  }
  url->path.clear();
  EBB_LET(authority, provider.authority.Read());
  http::Transport transport({.url = *url,
                             .proxy = http::ProxyFromEnvironment(*url),
                             .timeout = kIssuerTimeout,
                             .certificate_authority = std::move(authority),
                             .system_trust = http::TrustFromEnvironment(),
                             .name = "the issuer",
                             .certificates_name = "idp-certificate-authority",
                             .trust_advice = "check the kubeconfig's idp-certificate-authority"});
  const http::Request request{.method = form.empty() ? http::Method::kGet : http::Method::kPost,
                              .path = http::RequestTarget(address),
                              .body = form,
                              .content_type = "application/x-www-form-urlencoded"};
  std::string body;
  const http::Receiver collect = [&body](std::string_view piece) -> Result<> {
    if (body.size() > kMaxFileBytes) return BadInput("the issuer's answer is too long");
    body += piece;
    return {};
  };
  EBB_LET(answer, http::ExchangeFollowing(transport, identity, {request, collect}));
  return IssuerAnswer{answer.status,
                      ParseJson(answer.status / 100 == 2 ? body : answer.body).value_or(Json())};
}

Result<std::string> TokenEndpoint(const OidcProvider& provider) {
  std::string issuer = provider.issuer;
  if (issuer.ends_with('/')) issuer.pop_back();
  EBB_LET(about, AskIssuer(provider, issuer + "/.well-known/openid-configuration"));
  std::string endpoint = TextAt(about.body, "token_endpoint");
  if (!endpoint.empty()) return endpoint;
  return BadInput(
      fmt::format("idp-issuer-url names no token_endpoint (HTTP status {})", about.status));
}

/// Only OAuth's own codes are quoted: other text may echo the request.
std::string IssuersRefusal(const IssuerAnswer& answer) {
  const std::string code = TextAt(answer.body, "error");
  const bool standard = IsAnyOf(code, {"invalid_request", "invalid_client", "invalid_grant",
                                       "unauthorized_client", "unsupported_grant_type"});
  return fmt::format("the issuer answered with HTTP status {}{}{}", answer.status,
                     standard ? ", " + code : "", answer.status / 100 == 4 ? "; log in again" : "");
}

Result<OidcTokens> RefreshTokens(const OidcProvider& provider, const std::string& refresh_token) {
  if (refresh_token.empty()) return BadInput("the kubeconfig has no refresh-token; log in again");
  EBB_LET(endpoint, TokenEndpoint(provider));
  const std::string id = http::Escape(provider.client_id);
  const std::string secret = http::Escape(provider.client_secret);
  const std::string form = "grant_type=refresh_token&refresh_token=" + http::Escape(refresh_token);
  http::Identity basic;
  basic.headers.emplace_back("Authorization", "Basic " + EncodeBase64(id + ":" + secret));
  auto answer = AskIssuer(provider, endpoint, form, basic);
  // Issuers take the client's name in the header or in the form, and kubectl tries both.
  if (answer && answer->status / 100 == 4) {
    answer =
        AskIssuer(provider, endpoint,
                  form + "&client_id=" + id + (secret.empty() ? "" : "&client_secret=" + secret));
  }
  if (!answer) return Fail(answer.error());
  if (answer->status / 100 != 2) return BadInput(IssuersRefusal(*answer));
  OidcTokens tokens{TextAt(answer->body, "id_token"), TextAt(answer->body, "refresh_token")};
  if (tokens.id.empty())
    return BadInput("the issuer gave no id_token; log in again with the scope openid");
  if (tokens.refresh.empty()) tokens.refresh = refresh_token;
  return tokens;
}

}  // namespace

Result<std::string> OidcLogin::IdToken() {
  // kubectl, or another connection, may have refreshed them since.
  if (const auto found = ReadSavedTokens(provider_); found && *found != saved_) {
    tokens_ = saved_ = *found;
  }
  if (!tokens_.id.empty() && WallTime() < UsableUntil(tokens_.id)) return tokens_.id;
  auto fresh = RefreshTokens(provider_, tokens_.refresh);
  if (!fresh)
    return Fail(fresh.error().In("the OIDC id-token has expired, and cannot be refreshed"));
  const bool rotated = fresh->refresh != tokens_.refresh;
  tokens_ = std::move(*fresh);
  const Result<> saved = SaveTokens(provider_, tokens_);
  if (saved) saved_ = ReadSavedTokens(provider_).value_or(saved_);
  if (!saved && rotated) {
    return Fail(saved.error().In(
        "the issuer replaced the OIDC refresh-token, and the new one is not saved"));
  }
  return tokens_.id;
}

Time UsableUntil(std::string_view id_token) {
  const auto parts = Split(id_token, '.');
  if (parts.size() != 3) return kNever;
  std::string payload(parts[1]);
  std::ranges::replace(payload, '-', '+');
  std::ranges::replace(payload, '_', '/');
  const Json claims = ParseJson(DecodeBase64(payload).value_or("")).value_or(Json());
  const Json& expiry = At(claims, "exp");
  if (!expiry.is_number()) return kNever;
  const auto seconds = static_cast<std::int64_t>(std::clamp(expiry.get<double>(), 0.0, 1e12));
  return Time(std::chrono::seconds(seconds)) - kExpiryMargin;
}

}  // namespace ebb::kube
