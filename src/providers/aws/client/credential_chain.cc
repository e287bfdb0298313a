#include "providers/aws/client/credential_chain.h"

#include <initializer_list>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "base/host.h"
#include "base/text.h"
#include "providers/aws/client/endpoints.h"

namespace ebb::providers::aws {
namespace {

/// A Secret that was made with `echo` ends in a line break.
std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string value(Trim(Environment(name))); !value.empty()) return value;
  }
  return "";
}

Keys KeysOfEnvironment() {
  return {FirstVariable({"AWS_ACCESS_KEY_ID", "AWS_ACCESS_KEY"}),
          FirstVariable({"AWS_SECRET_ACCESS_KEY", "AWS_SECRET_KEY"}),
          FirstVariable({"AWS_SESSION_TOKEN"})};
}

Keys KeysOf(const cloud::IniSection& profile) {
  return {profile.Get("aws_access_key_id"), profile.Get("aws_secret_access_key"),
          profile.Get("aws_session_token")};
}

bool IsWhole(const Keys& keys) { return !keys.id.empty() && !keys.secret.empty(); }

Parameters RoleParameters(const std::string& arn, const std::string& session) {
  return {{"RoleArn", arn}, {"RoleSessionName", session.empty() ? "ebb" : session}};
}

bool HasContainerAgent() {
  return !FirstVariable(
              {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"})
              .empty();
}

Result<CredentialChain> ContainerChain() {
  constexpr const char* kName = "container credentials";
  if (const std::string path = FirstVariable({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"});
      !path.empty()) {
    if (!path.starts_with('/')) {
      return BadInput("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must start with /");
    }
    return CredentialChain{kName, ContainerAgent{"http://169.254.170.2" + path}};
  }
  constexpr const char* kVariable = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
  const std::string text = FirstVariable({kVariable});
  EBB_LET(url, ParseEndpointUrl(text, kVariable));
  if (url.scheme == "http" && !url.IsLoopback() && !IsAgentAddress(url)) {
    return BadInput(
        fmt::format("{} must use https: {} is neither this machine nor the agent of "
                    "EKS Pod Identity or ECS",
                    kVariable, url.host));
  }
  return CredentialChain{kName, ContainerAgent{text}};
}

CredentialChain InstanceChain() { return {"the instance's role", InstanceRole{}}; }

/// What `credential_source` names.
Result<CredentialChain> NamedChain(const std::string& name) {
  if (name == "Ec2InstanceMetadata") return InstanceChain();
  if (name == "EcsContainer") return ContainerChain();
  if (name != "Environment") {
    return BadInput("credential_source must be Ec2InstanceMetadata, EcsContainer or Environment");
  }
  if (!IsWhole(KeysOfEnvironment())) return BadInput("the environment has no keys");
  return CredentialChain{"keys in the environment", KeysOfEnvironment()};
}

Result<CredentialChain> ProfileChain(const Settings& settings, const std::string& name,
                                     std::set<std::string>& visited);

/// Where a profile's credentials start, before any role of its own.
Result<CredentialChain> ProfileSource(const Settings& settings, const std::string& name,
                                      std::set<std::string>& visited) {
  const cloud::IniSection& profile = settings.profiles.at(name);
  const Keys keys = KeysOf(profile);
  const std::string title = "the profile " + name;
  const std::string parent = profile.Get("source_profile");
  if (!parent.empty() && !(parent == name && IsWhole(keys))) {
    return ProfileChain(settings, parent, visited);
  }
  if (IsWhole(keys)) return CredentialChain{title, keys};
  if (!keys.id.empty() || !keys.secret.empty()) {
    return BadInput("it needs both aws_access_key_id and aws_secret_access_key");
  }
  if (const std::string named = profile.Get("credential_source"); !named.empty()) {
    return NamedChain(named);
  }
  if (const std::string file = profile.Get("web_identity_token_file"); !file.empty()) {
    if (profile.Get("role_arn").empty()) return BadInput("web_identity_token_file needs role_arn");
    return CredentialChain{title,
                           WebIdentity{file, RoleParameters(profile.Get("role_arn"),
                                                            profile.Get("role_session_name"))}};
  }
  if (const std::string command = profile.Get("credential_process"); !command.empty()) {
    return CredentialChain{title, CredentialProcess{command}};
  }
  for (const std::string_view key : {"sso_session", "sso_start_url", "login_session"}) {
    if (!profile.Get(key).empty()) {
      return BadInput(
          fmt::format("ebb cannot sign in by {}; use `credential_process = aws "
                      "configure export-credentials --profile {}` in another profile",
                      key, name));
    }
  }
  return HasContainerAgent() ? ContainerChain() : InstanceChain();
}

Result<CredentialChain> ProfileChain(const Settings& settings, const std::string& name,
                                     std::set<std::string>& visited) {
  const auto found = settings.profiles.find(name);
  if (found == settings.profiles.end()) {
    return BadInput(fmt::format("the profile {} is not in {}", name, settings.files));
  }
  if (!visited.insert(name).second) return BadInput("source_profile leads back to " + name);
  const cloud::IniSection& profile = found->second;
  // Of a profile that another names as its source, the keys count and not its role.
  if (visited.size() > 1 && IsWhole(KeysOf(profile))) {
    return CredentialChain{"the profile " + name, KeysOf(profile)};
  }
  auto chain = ProfileSource(settings, name, visited);
  if (!chain)
    return Fail(profile.values.empty() ? chain.error() : chain.error().In("profile " + name));
  const std::string arn = profile.Get("role_arn");
  if (arn.empty() || (!profile.Get("web_identity_token_file").empty() &&
                      std::holds_alternative<WebIdentity>(chain->source))) {
    return chain;
  }
  if (!profile.Get("mfa_serial").empty()) {
    return BadInput(
        fmt::format("profile {}: ebb cannot ask for the code that mfa_serial needs", name));
  }
  Parameters role = RoleParameters(arn, profile.Get("role_session_name"));
  for (const auto& [parameter, key] :
       {std::pair{"ExternalId", "external_id"}, {"DurationSeconds", "duration_seconds"}}) {
    if (!profile.Get(key).empty()) role.emplace_back(parameter, profile.Get(key));
  }
  chain->roles.push_back(std::move(role));
  chain->name = "the profile " + name;
  return chain;
}

}  // namespace

Result<CredentialChain> ChooseCredentials(const Settings& settings) {
  if (IsWhole(KeysOfEnvironment())) return NamedChain("Environment");
  if (const std::string file = FirstVariable({"AWS_WEB_IDENTITY_TOKEN_FILE"}); !file.empty()) {
    const std::string arn = FirstVariable({"AWS_ROLE_ARN"});
    if (arn.empty()) return BadInput("AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not");
    return CredentialChain{
        "web identity",
        WebIdentity{file, RoleParameters(arn, FirstVariable({"AWS_ROLE_SESSION_NAME"}))}};
  }
  std::set<std::string> visited;
  return ProfileChain(settings, settings.profile, visited);
}

}  // namespace ebb::providers::aws
