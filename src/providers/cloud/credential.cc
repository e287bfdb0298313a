#include "providers/cloud/credential.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace ebb::providers::cloud {

Result<Expiring<std::string>> FetchToken(const Client& client, const Request& request) {
  constexpr std::int64_t kAssumedSeconds = 600;
  constexpr std::int64_t kMostSeconds = 86'400;
  EBB_LET(answer, client.SendForJson(request));
  std::string token = TextAt(answer, "access_token");
  if (token.empty()) {
    return Fail(ErrorCode::kRefused,
                fmt::format("the answer of {} has no access_token", client.url().ToString()));
  }
  const std::int64_t seconds =
      IntegerAt(answer, "expires_in")
          .value_or(ParseInteger(TextAt(answer, "expires_in")).value_or(kAssumedSeconds));
  return Expiring<std::string>{
      std::move(token), std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, kMostSeconds))};
}

Fault ReadOAuthFault(const Response& response) {
  Fault fault = FaultOfStatus(response.status);
  if (response.status == 400) fault.code = ErrorCode::kRefused;
  const Json answer = ParseJson(response.body).value_or(Json());
  if (const std::string code = TextAt(answer, "error"); !code.empty()) {
    // Microsoft's further lines are ids that differ each time.
    const std::string description = TextAt(answer, "error_description");
    fault.message = fmt::format("{}: {}", code, Trim(FirstLine(description)));
  }
  return fault;
}

void UseBearer(Token& token, ClientOptions& options) {
  options.authorize = [&token](const Request&, const http::Url&) -> Result<Pairs> {
    EBB_LET(value, token.Get());
    return Pairs{{"Authorization", "Bearer " + value}};
  };
  options.forget_credential = [&token] { token.Forget(); };
}

}  // namespace ebb::providers::cloud
