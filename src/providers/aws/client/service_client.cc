#include "providers/aws/client/service_client.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/host.h"
#include "base/text.h"
#include "providers/aws/client/endpoints.h"
#include "providers/aws/client/faults.h"

namespace ebb::providers::aws {
namespace {

constexpr cloud::Rate kEc2Reads{.burst = 100, .per_minute = 20 * 60};

Headers SignRequest(const cloud::Request& request, const ServiceEndpoint& endpoint,
                    const Keys& keys) {
  const std::string target = endpoint.url.path + request.path;
  Signable signable{.method = request.method == http::Method::kGet ? "GET" : "POST",
                    .target = target,
                    .headers = {{"Host", endpoint.url.Authority()}},
                    .body = request.body};
  if (!request.body.empty()) signable.headers.emplace_back("Content-Type", request.content_type);
  return Sign(signable, keys, {endpoint.signing_region, endpoint.signing_name, WallTime()});
}

Error Naming(const std::string& right, const Error& error) {
  return Contains(error.message, right) ? error : error.In(right);
}

/// Whatever else answers with 200 must not pass for an empty list.
Result<Xml> ResultOf(const Query& query, cloud::Effect effect, const std::string& body) {
  EBB_LET(root, Xml::Parse(body));
  const Xml result = root.At(query.action + "Result");
  const bool needs_result = query.service != Service::kEc2 && effect == cloud::Effect::kRead;
  if (root.name() != query.action + "Response" || (needs_result && !result)) {
    return Fail(ErrorCode::kFailed, "the answer is not one of AWS to this call");
  }
  return result ? result : root;
}

}  // namespace

std::string RightOf(Service service, std::string_view action) {
  return fmt::format("{}:{}", InfoOf(service).name, action);
}

Result<ServiceClient> ServiceClient::Make(cloud::Context& context, const Settings& settings,
                                          Service service, const std::string& region,
                                          KeySource keys) {
  EBB_LET(endpoint, EndpointOf(service, region, settings));
  cloud::ClientOptions options;
  options.name = fmt::format("AWS {}", InfoOf(service).title);
  options.url = endpoint.url.ToString();
  options.certificate_authority = settings.certificate_authority;
  options.attempts = settings.max_attempts.value_or(options.attempts);
  // Offered JSON, the Query services answer in it.
  if (service != Service::kEks) options.accept = "text/xml";
  options.read_fault = [](const cloud::Response& response) {
    return ReadFault(response, WallTime());
  };
  options.forget_credential = std::move(keys.forget);
  if (keys.get) {
    options.authorize = [endpoint, get = std::move(keys.get)](const cloud::Request& request,
                                                              const http::Url& /*url*/) {
      return get().map(
          [&](const Keys& current) { return SignRequest(request, endpoint, current); });
    };
  }
  EBB_LET(client, cloud::Client::Make(context, std::move(options)));
  return ServiceClient(service, std::move(client));
}

Result<Xml> ServiceClient::Call(const Query& query, cloud::Effect effect) const {
  cloud::Request request{.method = http::Method::kPost,
                         .path = "/",
                         .content_type = cloud::kForm,
                         .effect = effect,
                         .right = RightOf(service_, query.action)};
  Parameters form = {{"Action", query.action}, {"Version", std::string(InfoOf(service_).version)}};
  for (const auto& [name, value] : query.parameters) {
    form.emplace_back(name, value);
    if (name == "WebIdentityToken") request.secrets.push_back(value);
  }
  request.body = cloud::EncodeForm(form);
  if (service_ == Service::kEc2) request.rate = kEc2Reads;

  const auto response = client_.Send(request);
  if (!response) return Fail(Naming(request.right, response.error()));
  auto result = ResultOf(query, effect, response->body);
  if (result) return result;
  // It may have been carried out all the same.
  if (effect != cloud::Effect::kRead) result.error().code = ErrorCode::kUnreachable;
  return Fail(result.error().In(fmt::format("{} at {}", request.right, client_.url().ToString())));
}

Result<Json> ServiceClient::Get(std::string_view action, const std::string& path) const {
  const cloud::Request request{.path = path, .right = RightOf(service_, action)};
  return client_.SendForJson(request).map_error(
      [&request](const Error& error) { return Naming(request.right, error); });
}

}  // namespace ebb::providers::aws
