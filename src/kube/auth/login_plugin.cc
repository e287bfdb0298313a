#include "kube/auth/login_plugin.h"

#include <unistd.h>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/json.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "ingest/syntax/yaml.h"

namespace ebb::kube {
namespace {

/// Long enough for a person to log in through a browser.
constexpr Duration kPluginLimit = std::chrono::minutes(5);

Json ClusterForPlugin(const ClusterEntry& cluster) {
  Json json = {{"server", cluster.server}, {"config", nullptr}};
  if (!cluster.tls_server_name.empty()) json["tls-server-name"] = cluster.tls_server_name;
  if (cluster.insecure) json["insecure-skip-tls-verify"] = true;
  if (!cluster.authority.empty()) {
    json["certificate-authority-data"] = EncodeBase64(cluster.authority.data);
  }
  if (!cluster.proxy_url.empty()) json["proxy-url"] = cluster.proxy_url;
  if (cluster.disable_compression) json["disable-compression"] = true;
  if (const auto config = ParseJson(cluster.plugin_config)) json["config"] = *config;
  return json;
}

Result<Credential> ReadExecCredential(std::string_view output, const std::string& api_version) {
  const Json answer = ingest::ParseYamlMap(output).value_or(Json());
  if (TextAt(answer, "kind") != "ExecCredential") return BadInput("it printed no ExecCredential");
  if (const std::string given = TextAt(answer, "apiVersion"); given != api_version) {
    return BadInput(
        fmt::format("it answered in {}, but the kubeconfig says {}", given, api_version));
  }
  const std::string token = TextAt(answer, "status.token");
  Credential credential{
      .authorization = token.empty() ? "" : fmt::format("Bearer {}", Trim(token)),
      .certificate = TextAt(answer, "status.clientCertificateData"),
      .key = TextAt(answer, "status.clientKeyData"),
      .expires = ParseTime(TextAt(answer, "status.expirationTimestamp")).value_or(kNever)};
  if (credential.certificate.empty() != credential.key.empty() ||
      (token.empty() && credential.key.empty())) {
    return BadInput("it gave neither a token nor a certificate with its key");
  }
  return credential;
}

Result<Credential> AskPlugin(const LoginPlugin& plugin, const Connection& connection,
                             const std::stop_token& stop) {
  const bool interactive = plugin.interaction != Interaction::kNever && isatty(STDIN_FILENO) != 0;
  if (plugin.interaction == Interaction::kAlways && !interactive) {
    return BadInput("it needs a terminal, and standard input is none");
  }
  Json question = {{"kind", "ExecCredential"},
                   {"apiVersion", plugin.api_version},
                   {"spec", {{"interactive", interactive}}}};
  if (plugin.wants_cluster) question["spec"]["cluster"] = ClusterForPlugin(connection.cluster);

  Subprocess program{plugin.arguments, plugin.environment, interactive, kPluginLimit};
  program.arguments.insert(program.arguments.begin(), plugin.command);
  program.environment["KUBERNETES_EXEC_INFO"] = Dump(question);
  EBB_LET(output, OutputOf(program, stop));
  return ReadExecCredential(output, plugin.api_version);
}

}  // namespace

Result<Credential> RunLoginPlugin(const LoginPlugin& plugin, const Connection& connection,
                                  const std::stop_token& stop) {
  return AskPlugin(plugin, connection, stop).map_error([&plugin](Error error) {
    if (error.code == ErrorCode::kNotFound && !plugin.install_hint.empty()) {
      error.message += fmt::format(". {}", Trim(plugin.install_hint));
    }
    return error.In(fmt::format("the login plugin {} failed", plugin.command));
  });
}

}  // namespace ebb::kube
