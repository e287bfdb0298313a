#include "providers/aws/client/credentials.h"

#include <chrono>
#include <utility>
#include <variant>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/host.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "providers/aws/client/endpoints.h"
#include "providers/aws/client/faults.h"
#include "providers/aws/client/instance_metadata.h"
#include "providers/aws/client/service_client.h"

namespace ebb::providers::aws {
namespace {

using Fetched = Result<cloud::Expiring<Keys>>;

Fetched Until(Keys keys, const std::string& expiration) {
  if (keys.id.empty() || keys.secret.empty()) return BadInput("the answer holds no keys");
  if (expiration.empty()) return cloud::Expiring<Keys>{std::move(keys)};
  const auto end = ParseTime(expiration);
  if (!end) return BadInput("the answer's Expiration is not a time");
  const Duration left = *end - WallTime();
  // In an outage AWS honours an instance's keys past their time, and it alone knows for how long.
  return cloud::Expiring<Keys>{std::move(keys),
                               left > Duration(0) ? left : std::chrono::minutes(1)};
}

Fetched KeysInJson(const std::string& text, std::string_view token_field) {
  EBB_LET(json, ParseJson(text));
  if (const std::string code = TextAt(json, "Code"); !code.empty() && code != "Success") {
    return BadInput(fmt::format("{}: {}", code, TextAt(json, "Message")));
  }
  return Until(
      {TextAt(json, "AccessKeyId"), TextAt(json, "SecretAccessKey"), TextAt(json, token_field)},
      TextAt(json, "Expiration"));
}

/// The kubelet replaces such a file, so it is read each time.
Result<std::string> TokenInFile(const std::string& path) {
  EBB_LET(text, ReadWholeFile(path));
  if (Trim(text).empty()) return BadInput(path + " is empty");
  return std::string(Trim(text));
}

struct KeyFetcher {
  cloud::Context& context;
  const Settings& settings;
  const std::string& region;

  [[nodiscard]] Fetched Assume(const Query& query, KeySource keys) const {
    EBB_LET(sts, ServiceClient::Make(context, settings, Service::kSts, region, std::move(keys)));
    const auto result = sts.Call(query, cloud::Effect::kRead);
    if (!result) return Fail(result.error().In(query.parameters.front().second));
    const Xml given = result->At("Credentials");
    return Until(
        {given.Text("AccessKeyId"), given.Text("SecretAccessKey"), given.Text("SessionToken")},
        given.Text("Expiration"));
  }

  Fetched operator()(const Keys& keys) const { return Until(keys, ""); }

  Fetched operator()(const WebIdentity& identity) const {
    EBB_LET(token, TokenInFile(identity.token_file));
    Query query{Service::kSts, "AssumeRoleWithWebIdentity", identity.role};
    query.parameters.emplace_back("WebIdentityToken", token);
    return Assume(query, {});
  }

  Fetched operator()(const CredentialProcess& process) const {
    EBB_LET(text,
            OutputOf({.arguments = {"sh", "-c", process.command}, .limit = std::chrono::minutes(1)},
                     context.stop())
                .map_error([](const Error& error) { return error.In("credential_process"); }));
    return KeysInJson(text, "SessionToken");
  }

  Fetched operator()(const ContainerAgent& agent) const {
    EBB_LET(url, ParseEndpointUrl(agent.url, "the agent's address"));
    url.path.clear();
    const std::string file = Environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    EBB_LET(token,
            file.empty() ? Environment("AWS_CONTAINER_AUTHORIZATION_TOKEN") : TokenInFile(file));
    cloud::ClientOptions options{.name = "the credentials agent", .url = url.ToString()};
    options.read_fault = [](const cloud::Response& response) {
      cloud::Fault fault = ReadFault(response, WallTime());
      // The agent of EKS explains itself in plain text.
      if (response.Header("content-type").starts_with("text/plain")) {
        fault.message += fmt::format(": {}", FirstLine(Trim(response.body)));
      }
      return fault;
    };
    options.direct = IsAgentAddress(url);
    options.timeout = std::chrono::seconds(10);
    EBB_LET(client, cloud::Client::Make(context, std::move(options)));
    cloud::Request request{.path = http::RequestTarget(agent.url)};
    if (!token.empty()) {
      request.headers = {{"Authorization", token}};
      request.secrets = {token};
    }
    EBB_LET(response, client.Send(request));
    return KeysInJson(response.body, "Token");
  }

  Fetched operator()(const InstanceRole& /*role*/) const {
    const std::string folder = "iam/security-credentials/";
    EBB_LET(metadata, InstanceMetadata::Open(context, settings));
    const auto roles = metadata.Get(folder);
    if (roles ? roles->empty() : roles.error().http_status == 404) {
      return BadInput("the instance has none");
    }
    if (!roles) return Fail(roles.error());
    EBB_LET(text, metadata.Get(folder + std::string(Trim(FirstLine(*roles)))));
    return KeysInJson(text, "Token");
  }
};

}  // namespace

std::string NoCredentials(const Settings& settings, const std::string& cause) {
  return fmt::format(
      "no AWS credentials: found no AWS_ACCESS_KEY_ID with AWS_SECRET_ACCESS_KEY, no "
      "AWS_WEB_IDENTITY_TOKEN_FILE (IRSA), none for the profile {} in {}, and no "
      "AWS_CONTAINER_CREDENTIALS_FULL_URI (EKS Pod Identity); the instance's role: {}",
      settings.profile, settings.files, cause);
}

Fetched FetchKeys(cloud::Context& context, const Settings& settings, const CredentialChain& chain,
                  const std::string& region) {
  const KeyFetcher fetcher{context, settings, region};
  Fetched keys = std::visit(fetcher, chain.source);
  for (const Parameters& role : chain.roles) {
    if (!keys) break;
    const Keys before = keys->value;
    keys = fetcher.Assume({Service::kSts, "AssumeRole", role},
                          {.get = [&before]() -> Result<Keys> { return before; }});
  }
  if (keys) return keys;
  const Error& error = keys.error();
  const bool passing = error.code == ErrorCode::kUnreachable || error.code == ErrorCode::kThrottled;
  const bool last_resort =
      chain.roles.empty() && std::holds_alternative<InstanceRole>(chain.source);
  return Fail(passing ? ErrorCode::kFailed : ErrorCode::kRefused,
              last_resort
                  ? NoCredentials(settings, error.message)
                  : fmt::format("no AWS credentials from {}: {}", chain.name, error.message));
}

}  // namespace ebb::providers::aws
