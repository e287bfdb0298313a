#include "providers/aws/client/faults.h"

#include <chrono>
#include <ctime>
#include <optional>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/text.h"
#include "providers/aws/client/xml.h"

namespace ebb::providers::aws {
namespace {

/// AWS allows five minutes.
constexpr Duration kNotableSkew = std::chrono::minutes(4);

struct Complaint {
  std::string code;
  std::string message;
};

Complaint ComplaintOf(const cloud::Response& response) {
  if (const auto root = Xml::Parse(response.body)) {
    const Xml error = root->At("Error") ? root->At("Error") : root->At("Errors/Error");
    return {error.Text("Code"), error.Text("Message")};
  }
  const Json body = ParseJson(response.body).value_or(Json());
  Complaint complaint{response.Header("x-amzn-errortype")};
  for (const std::string_view key : {"code", "Code", "__type"}) {
    if (complaint.code.empty()) complaint.code = TextAt(body, key);
  }
  // As in `namespace#Code:address`.
  complaint.code = std::string(Split(Split(complaint.code, ':').front(), '#').back());
  complaint.message = TextAt(body, "message") + TextAt(body, "Message");
  return complaint;
}

/// These say that nothing was done, whatever their status.
bool AsksForPatience(std::string_view code) {
  return Contains(code, "Throttl") ||
         IsAnyOf(code, {"RequestLimitExceeded", "TooManyRequestsException", "ResourceContention",
                        "ScalingActivityInProgress"});
}

bool RejectsCredentials(std::string_view code) {
  return IsAnyOf(code,
                 {"AuthFailure", "ExpiredToken", "ExpiredTokenException", "InvalidClientTokenId",
                  "InvalidSignatureException", "RequestExpired", "RequestInTheFuture",
                  "RequestTimeTooSkewed", "SignatureDoesNotMatch", "UnrecognizedClientException"});
}

bool DeniesRight(std::string_view code) {
  return IsAnyOf(code, {"AccessDenied", "AccessDeniedException", "UnauthorizedOperation"});
}

std::optional<Time> TimeOfAnswer(const cloud::Response& response) {
  std::tm parts{};
  if (strptime(response.Header("date").c_str(), "%a, %d %b %Y %T GMT", &parts) == nullptr) {
    return std::nullopt;
  }
  return Time(std::chrono::seconds(timegm(&parts)));
}

std::string SkewNote(const cloud::Response& response, Time now) {
  const Duration skew = now - TimeOfAnswer(response).value_or(now);
  if (std::chrono::abs(skew) < kNotableSkew) return "";
  return fmt::format(
      " (this machine's clock is {} {} AWS's; set it right)",
      FormatDuration(std::chrono::round<std::chrono::minutes>(std::chrono::abs(skew))),
      skew > Duration(0) ? "ahead of" : "behind");
}

}  // namespace

cloud::Fault ReadFault(const cloud::Response& response, Time now) {
  const auto [code, message] = ComplaintOf(response);
  // After its first line, a complaint about a signature quotes the request, token and all.
  cloud::Fault fault{.message = code.empty()
                                    ? fmt::format("HTTP {}", response.status)
                                    : fmt::format("{}: {}", code, FirstLine(Trim(message)))};
  // A bare 403 or 404 is a proxy's, or of a wrong endpoint: it tells nothing of rights or machines.
  if (AsksForPatience(code) || response.status == 429) {
    fault.code = ErrorCode::kThrottled;
  } else if (response.status >= 500 || code.starts_with("RequestTimeout") ||
             code == "IDPCommunicationError") {
    fault.code = ErrorCode::kUnreachable;
  } else if (RejectsCredentials(code)) {
    fault.code = ErrorCode::kRefused;
    fault.bad_credential = true;
    fault.message += SkewNote(response, now);
  } else if (DeniesRight(code)) {
    fault.code = ErrorCode::kRefused;
  } else if (Contains(code, "NotFound")) {
    fault.code = ErrorCode::kNotFound;
  }
  return fault;
}

bool HasCode(const Error& error, std::string_view code) {
  return error.http_status != 0 && Contains(" " + error.message, fmt::format(" {}: ", code));
}

bool LacksRight(const Error& error) {
  return HasCode(error, "AccessDenied") || HasCode(error, "AccessDeniedException") ||
         HasCode(error, "UnauthorizedOperation");
}

}  // namespace ebb::providers::aws
