#include "kube/auth/connection.h"

#include <filesystem>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/host.h"
#include "base/text.h"
#include "base/whole_file.h"

namespace ebb::kube {
namespace {

void Override(std::string& value, const std::string& flag) {
  if (!flag.empty()) value = flag;
}

template <typename Entry>
Result<Entry> EntryNamed(const std::map<std::string, Entry>& entries, const std::string& name,
                         std::string_view noun) {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  if (name.empty()) return Entry{};
  std::vector<std::string_view> known;
  known.reserve(entries.size());
  for (const auto& entry : entries) known.push_back(entry.first);
  return BadInput(fmt::format("the kubeconfig has no {} \"{}\"{}{}", noun, name,
                              known.empty() ? "" : "; it has ", fmt::join(known, ", ")));
}

Result<Connection> FromKubeconfig(const Kubeconfig& config, const ConnectionOptions& options) {
  std::string name = config.current_context;
  Override(name, options.context);
  EBB_LET(context, EntryNamed(config.contexts, name, "context"));
  Override(context.cluster, options.cluster);
  Override(context.user, options.user);
  // Like kubectl, go on without an entry that only the context names: flags may stand in for it.
  auto cluster = EntryNamed(config.clusters, context.cluster, "cluster");
  if (!cluster && (!options.cluster.empty() || options.server.empty())) {
    return Fail(cluster.error());
  }
  auto user = EntryNamed(config.users, context.user, "user");
  if (!user && !options.user.empty()) return Fail(user.error());
  return Connection{.cluster = cluster.value_or(ClusterEntry{}),
                    .user = user.value_or(UserEntry{}),
                    .context = name,
                    .ns = context.ns};
}

std::optional<Connection> FromServiceAccount(const std::string& directory) {
  std::string host = Environment("KUBERNETES_SERVICE_HOST");
  const std::string port = Environment("KUBERNETES_SERVICE_PORT");
  std::error_code ignored;
  if (host.empty() || port.empty() || !std::filesystem::exists(directory + "/token", ignored)) {
    return std::nullopt;
  }
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  Connection connection{.cluster = {.server = fmt::format("https://{}:{}", host, port),
                                    .authority = {.file = directory + "/ca.crt"}},
                        .user = {.token_file = directory + "/token"}};
  connection.ns = Trim(ReadWholeFile(directory + "/namespace").value_or(""));
  Override(connection.ns, Environment("POD_NAMESPACE"));
  return connection;
}

std::string WhyNoCluster(const Kubeconfig& config) {
  if (config.files.empty()) {
    return fmt::format(
        "found no cluster: there is no kubeconfig at {}; give --kubeconfig or set KUBECONFIG",
        fmt::join(config.missing_files, " or "));
  }
  return fmt::format("found no cluster: {} {}", fmt::join(config.files, ", "),
                     config.current_context.empty() && !config.contexts.empty()
                         ? "sets no current context; choose one with --context"
                         : "names no server");
}

Result<Connection> FindConnection(const ConnectionOptions& options) {
  std::string why = "found no cluster: this is not a pod with a service account token";
  if (!options.in_cluster) {
    EBB_LET(config, LoadKubeconfig(options.kubeconfig));
    EBB_LET(connection, FromKubeconfig(config, options));
    if (!connection.cluster.server.empty() || !options.server.empty()) return connection;
    why = WhyNoCluster(config);
    // A named file that is wrong must not lead to the pod's own cluster instead.
    if (!options.kubeconfig.empty() || !connection.context.empty()) return BadInput(why);
  }
  if (auto connection = FromServiceAccount(options.service_account_directory)) return *connection;
  return BadInput(why);
}

void ApplyFlags(const ConnectionOptions& options, ClusterEntry& cluster) {
  // The name that was right for the kubeconfig's server is not for another.
  if (!options.server.empty()) cluster.tls_server_name.clear();
  Override(cluster.server, options.server);
  Override(cluster.tls_server_name, options.tls_server_name);
  if (options.insecure_skip_tls_verify.value_or(false) || !options.certificate_authority.empty()) {
    cluster.authority = {.file = options.certificate_authority};
    cluster.insecure = false;
  }
  cluster.insecure = options.insecure_skip_tls_verify.value_or(cluster.insecure);
}

void ApplyFlags(const ConnectionOptions& options, UserEntry& user) {
  if (!options.token.empty()) user.token_file.clear();
  Override(user.token, options.token);
  if (!options.client_certificate.empty()) user.certificate = {.file = options.client_certificate};
  if (!options.client_key.empty()) user.key = {.file = options.client_key};
  Override(user.as, options.as);
  Override(user.as_uid, options.as_uid);
  if (!options.as_groups.empty()) user.as_groups = options.as_groups;
}

Result<> CheckPem(const Pem& pem, std::string_view name) {
  if (pem.empty()) return {};
  if (!pem.file.empty() && !pem.data.empty()) {
    return BadInput(fmt::format("both {0} and {0}-data are set; keep one", name));
  }
  const auto text = pem.Read();
  if (!text) return BadInput(text.error().In(name).message);
  if (text->find("-----BEGIN ") != std::string::npos) return {};
  return BadInput(pem.file.empty() ? fmt::format("{}-data is not PEM", name)
                                   : fmt::format("{}: {} is not PEM", name, pem.file));
}

Result<> CheckPlugin(const LoginPlugin& plugin) {
  if (plugin.command.empty()) return BadInput("the user's exec entry has no command");
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return BadInput(fmt::format(
        "the user's exec entry has apiVersion \"{}\"; use client.authentication.k8s.io/v1",
        plugin.api_version));
  }
  if (!plugin.interaction) {
    return BadInput("the user's interactiveMode must be Never, IfAvailable or Always");
  }
  return {};
}

/// Also drops the ways to log in that kubectl would not use.
Result<> SettleUser(UserEntry& user, const http::Url& url) {
  if (user.as.empty() &&
      !(user.as_uid.empty() && user.as_groups.empty() && user.as_extra.empty())) {
    return BadInput("impersonating a group, a UID or extra fields needs a user too: give --as");
  }
  if (url.scheme != "https") {
    // No credential goes out in the clear.
    user = {.as = user.as,
            .as_uid = user.as_uid,
            .as_groups = user.as_groups,
            .as_extra = user.as_extra};
  }
  const bool token = !user.token.empty() || !user.token_file.empty();
  if (token || !user.username.empty()) user.oidc.reset();
  if (token || user.oidc || !user.username.empty() || !user.certificate.empty()) {
    user.plugin.reset();
  } else if (!user.auth_provider.empty()) {
    return BadInput(fmt::format("the auth-provider \"{}\" is not supported; use an exec plugin",
                                user.auth_provider));
  }
  if (user.plugin) EBB_TRY(CheckPlugin(*user.plugin));
  if (!user.certificate.empty() && user.key.empty()) {
    return BadInput("client-certificate needs a client-key");
  }
  if (!user.token_file.empty() && user.token.empty()) {
    const auto text = ReadWholeFile(user.token_file);
    if (!text) return BadInput(text.error().In("tokenFile").message);
  }
  EBB_TRY(CheckPem(user.certificate, "client-certificate"));
  return CheckPem(user.key, "client-key");
}

Result<http::Url> ServerUrl(const Connection& connection) {
  const ClusterEntry& cluster = connection.cluster;
  std::string text = cluster.server;
  if (text.find("://") == std::string::npos) {
    const bool tls =
        cluster.insecure || !cluster.authority.empty() || !connection.user.certificate.empty();
    text.insert(0, tls ? "https://" : "http://");
  }
  const auto url = http::Url::Parse(text);
  if (url && (url->scheme == "https" || url->scheme == "http")) return *url;
  const bool may_hold_password = text.find('@') != std::string::npos;
  return BadInput(fmt::format("the server {}is not a URL like https://HOST:PORT",
                              may_hold_password ? "" : "\"" + cluster.server + "\" "));
}

Result<std::string> ChooseProxy(const Connection& connection) {
  const std::string& named = connection.cluster.proxy_url;
  std::string proxy = named.empty() ? http::ProxyFromEnvironment(connection.url) : named;
  if (proxy.empty()) return proxy;
  if (proxy.find("://") == std::string::npos) proxy.insert(0, "http://");
  // Go lets a SOCKS proxy resolve the name, which libcurl spells with an `h`.
  if (proxy.starts_with("socks5://")) proxy.insert(6, "h");
  const auto url = http::Url::Parse(proxy);
  if (url && (url->scheme == "http" || url->scheme == "https" || url->scheme == "socks5h")) {
    return proxy;
  }
  return BadInput(fmt::format("{} is not an http, https or socks5 URL",
                              named.empty() ? "the environment's proxy" : "proxy-url"));
}

Result<> Settle(Connection& connection) {
  ClusterEntry& cluster = connection.cluster;
  EBB_LET(url, ServerUrl(connection));
  connection.url = std::move(url);
  EBB_LET(proxy, ChooseProxy(connection));
  connection.proxy = std::move(proxy);
  if (cluster.insecure && !cluster.authority.empty()) {
    return BadInput("both insecure-skip-tls-verify and a certificate-authority are set; keep one");
  }
  EBB_TRY(CheckPem(cluster.authority, "certificate-authority"));
  EBB_LET(authority, cluster.authority.Read());
  cluster.authority = {.data = std::move(authority)};
  return SettleUser(connection.user, connection.url);
}

}  // namespace

Result<Connection> ResolveConnection(const ConnectionOptions& options) {
  EBB_LET(connection, FindConnection(options));
  ApplyFlags(options, connection.cluster);
  ApplyFlags(options, connection.user);
  Override(connection.ns, options.ns);
  if (connection.ns.empty()) connection.ns = "default";
  connection.timeout =
      options.request_timeout > Duration(0) ? options.request_timeout : std::chrono::minutes(1);
  if (const auto settled = Settle(connection); !settled) {
    if (connection.context.empty()) return Fail(settled.error());
    return Fail(settled.error().In(fmt::format("context \"{}\"", connection.context)));
  }
  return std::move(connection);
}

}  // namespace ebb::kube
