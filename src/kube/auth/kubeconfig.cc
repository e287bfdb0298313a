#include "kube/auth/kubeconfig.h"

#include <filesystem>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/base64.h"
#include "base/host.h"
#include "base/json.h"
#include "base/text.h"
#include "base/whole_file.h"
#include "ingest/syntax/yaml.h"

namespace ebb::kube {
namespace {

/// Reads the fields of one entry, and remembers the first that has a wrong type. It never quotes a
/// value.
class EntryFields {
 public:
  EntryFields(const Json& entry, const std::string& directory)
      : entry_(entry), directory_(directory) {}

  const Json& Typed(std::string_view name, Json::value_t type, std::string_view wanted) {
    const Json& value = At(entry_, name);
    if (!value.is_null() && value.type() != type) Complain(name, wanted);
    return value;
  }
  std::string Text(std::string_view name) {
    Typed(name, Json::value_t::string, "text; put it in quotes");
    return TextAt(entry_, name);
  }
  bool Flag(std::string_view name) {
    Typed(name, Json::value_t::boolean, "true or false");
    return FlagAt(entry_, name);
  }
  const Json::array_t& List(std::string_view name) {
    Typed(name, Json::value_t::array, "a list");
    return ListAt(entry_, name);
  }
  std::vector<std::string> Texts(const Json& list, std::string_view name) {
    std::vector<std::string> texts;
    for (const Json& item : list) {
      if (item.is_string()) {
        texts.push_back(item.get<std::string>());
      } else {
        Complain(name, "a list of texts; put numbers in quotes");
      }
    }
    return texts;
  }
  std::vector<std::string> Texts(std::string_view name) { return Texts(List(name), name); }
  std::string Path(std::string_view name) {
    const std::string path = Text(name);
    return path.empty() ? path : (std::filesystem::path(directory_) / path).string();
  }
  Pem PemAt(const std::string& name) {
    const auto data = DecodeBase64(Text(name + "-data"));
    if (!data) Complain(name + "-data", "base64");
    return {.file = Path(name), .data = data.value_or("")};
  }

  void Complain(std::string_view name, std::string_view wanted) {
    if (problem_.empty()) problem_ = fmt::format("`{}` must be {}", name, wanted);
  }
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  const Json& entry_;
  const std::string& directory_;
  std::string problem_;
};

ClusterEntry ReadClusterEntry(EntryFields& fields) {
  ClusterEntry cluster{.server = fields.Text("server"),
                       .authority = fields.PemAt("certificate-authority"),
                       .tls_server_name = fields.Text("tls-server-name"),
                       .insecure = fields.Flag("insecure-skip-tls-verify"),
                       .proxy_url = fields.Text("proxy-url"),
                       .disable_compression = fields.Flag("disable-compression")};
  for (const Json& extension : fields.List("extensions")) {
    if (TextAt(extension, "name") == "client.authentication.k8s.io/exec") {
      cluster.plugin_config = Dump(At(extension, "extension"));
    }
  }
  return cluster;
}

LoginPlugin ReadLoginPlugin(EntryFields& fields) {
  LoginPlugin plugin{.api_version = fields.Text("exec.apiVersion"),
                     .command = fields.Text("exec.command"),
                     .arguments = fields.Texts("exec.args"),
                     .wants_cluster = fields.Flag("exec.provideClusterInfo"),
                     .install_hint = fields.Text("exec.installHint")};
  // A bare name is looked up on PATH.
  if (plugin.command.find('/') != std::string::npos) plugin.command = fields.Path("exec.command");
  for (const Json& variable : fields.List("exec.env")) {
    const Json& value = At(variable, "value");
    if (!value.is_string() && !value.is_null()) fields.Complain("exec.env", "given in quotes");
    plugin.environment[TextAt(variable, "name")] = TextAt(variable, "value");
  }
  const std::string mode = fields.Text("exec.interactiveMode");
  constexpr std::array<std::string_view, 3> kModes = {"Never", "IfAvailable", "Always"};
  plugin.interaction =
      mode.empty() ? Interaction::kIfAvailable : EnumNamed<Interaction>(kModes, mode);
  return plugin;
}

OidcProvider ReadOidcProvider(EntryFields& fields) {
  const std::string config = "auth-provider.config.";
  OidcProvider oidc{.issuer = fields.Text(config + "idp-issuer-url"),
                    .client_id = fields.Text(config + "client-id"),
                    .client_secret = fields.Text(config + "client-secret"),
                    .authority = fields.PemAt(config + "idp-certificate-authority"),
                    .tokens = {.id = fields.Text(config + "id-token"),
                               .refresh = fields.Text(config + "refresh-token")}};
  // kubectl prefers the data, and takes this one path from the working directory.
  oidc.authority.file =
      oidc.authority.data.empty() ? fields.Text(config + "idp-certificate-authority") : "";
  return oidc;
}

UserEntry ReadUserEntry(EntryFields& fields) {
  UserEntry user{.token = fields.Text("token"),
                 .token_file = fields.Path("tokenFile"),
                 .certificate = fields.PemAt("client-certificate"),
                 .key = fields.PemAt("client-key"),
                 .username = fields.Text("username"),
                 .password = fields.Text("password"),
                 .auth_provider = fields.Text("auth-provider.name"),
                 .as = fields.Text("as"),
                 .as_uid = fields.Text("as-uid"),
                 .as_groups = fields.Texts("as-groups")};
  if (user.auth_provider == "oidc") user.oidc = ReadOidcProvider(fields);
  if (fields.Typed("exec", Json::value_t::object, "a map").is_object()) {
    user.plugin = ReadLoginPlugin(fields);
  }
  for (const auto& extra : fields.Typed("as-user-extra", Json::value_t::object, "a map").items()) {
    user.as_extra[extra.key()] = fields.Texts(extra.value(), "as-user-extra");
  }
  return user;
}

ContextEntry ReadContextEntry(EntryFields& fields) {
  return {fields.Text("cluster"), fields.Text("user"), fields.Text("namespace")};
}

/// Reads a list such as `users`, whose items are `{name, user}`.
template <typename Entry>
Result<std::map<std::string, Entry>> ReadEntries(const Json::array_t& list, std::string_view noun,
                                                 const std::string& directory,
                                                 Entry (*read)(EntryFields&)) {
  std::map<std::string, Entry> entries;
  for (const Json& item : list) {
    const std::string name = TextAt(item, "name");
    EntryFields fields(At(item, noun), directory);
    if (!entries.emplace(name, read(fields)).second) {
      return BadInput(fmt::format("two {}s are named \"{}\"", noun, name));
    }
    if (!fields.problem().empty()) {
      return BadInput(fmt::format("{} \"{}\": {}", noun, name, fields.problem()));
    }
  }
  return entries;
}

std::vector<std::string> KubeconfigCandidates() {
  const std::string list = Environment("KUBECONFIG");
  std::vector<std::string> paths;
  for (const std::string_view path : Split(list, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  if (list.empty()) paths.push_back(Environment("HOME") + "/.kube/config");
  return paths;
}

}  // namespace

Result<std::string> Pem::Read() const { return file.empty() ? data : ReadWholeFile(file); }

Result<Kubeconfig> ParseKubeconfig(std::string_view text, const std::string& directory) {
  EBB_LET(document, ingest::ParseYamlMap(text));
  EntryFields top(document, directory);
  if (const std::string kind = top.Text("kind"); !kind.empty() && kind != "Config") {
    return BadInput(fmt::format("it is a {}, not a kubeconfig", kind));
  }
  EBB_LET(clusters, ReadEntries(top.List("clusters"), "cluster", directory, ReadClusterEntry));
  EBB_LET(users, ReadEntries(top.List("users"), "user", directory, ReadUserEntry));
  EBB_LET(contexts, ReadEntries(top.List("contexts"), "context", directory, ReadContextEntry));
  Kubeconfig config{.current_context = top.Text("current-context"),
                    .clusters = std::move(clusters),
                    .users = std::move(users),
                    .contexts = std::move(contexts)};
  if (!top.problem().empty()) return BadInput(top.problem());
  return config;
}

Result<Kubeconfig> LoadKubeconfig(const std::string& path) {
  Kubeconfig merged;
  for (const std::string& file : path.empty() ? KubeconfigCandidates() : std::vector{path}) {
    const auto text = ReadWholeFile(file);
    if (!text && text.error().code == ErrorCode::kNotFound && path.empty()) {
      merged.missing_files.push_back(file);
      continue;
    }
    if (!text) return BadInput("kubeconfig: " + text.error().message);
    std::error_code ignored;
    auto config = ParseKubeconfig(*text, std::filesystem::absolute(file, ignored).parent_path());
    if (!config) return Fail(config.error().In("kubeconfig " + file));
    if (merged.current_context.empty()) merged.current_context = config->current_context;
    for (auto& [name, user] : config->users) {
      if (!user.oidc) continue;
      user.oidc->file = file;
      user.oidc->user = name;
    }
    merged.clusters.merge(config->clusters);
    merged.users.merge(config->users);
    merged.contexts.merge(config->contexts);
    merged.files.push_back(file);
  }
  return merged;
}

}  // namespace ebb::kube
