#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/base64.h"
#include "kube/auth/connection.h"
#include "kube/sandbox.h"

namespace ebb::kube {
namespace {

using testing::HasSubstr;
using testing::Not;
using Connecting = test::Sandbox;

constexpr std::string_view kSomePem = "-----BEGIN CERTIFICATE-----\n";

/// A kubeconfig whose cluster, user and context are all called `name`.
std::string ConfigOf(std::string_view name, std::string_view cluster, std::string_view user = "") {
  return fmt::format(
      "current-context: {0}\n"
      "contexts: [{{name: {0}, context: {{cluster: {0}, user: {0}}}}}]\n"
      "clusters: [{{name: {0}, cluster: {{{1}}}}}]\n"
      "users: [{{name: {0}, user: {{{2}}}}}]\n",
      name, cluster, user);
}

TEST_F(Connecting, TheFirstFileWinsWithWholeEntriesAndMissingFilesAreSkipped) {
  const std::string first = Write("first", ConfigOf("a", "server: https://one.test"));
  const std::string second = Write("second", ConfigOf("a", "server: https://two.test", "token: t"));
  const std::string third = Write("third", ConfigOf("b", "server: https://three.test:6443/k8s/"));
  Write(".kube/config", ConfigOf("c", "server: https://home.test"));
  EXPECT_EQ(ResolveConnection({})->url.host, "home.test");

  setenv("KUBECONFIG", fmt::format("{}/gone::{}:{}:{}", home(), first, second, third).c_str(), 1);
  EXPECT_EQ(ResolveConnection({})->url.host, "one.test");
  EXPECT_EQ(ResolveConnection({})->user.token, "");
  EXPECT_EQ(ResolveConnection({.context = "b"})->url.ToString(), "https://three.test:6443/k8s");
  EXPECT_EQ(ResolveConnection({.cluster = "b"})->url.host, "three.test");
  EXPECT_EQ(ResolveConnection({.kubeconfig = second})->user.token, "t");
}

TEST_F(Connecting, RelativePathsStartAtTheFileThatHoldsThem) {
  Write("team/ca.crt", kSomePem);
  const auto exec = [this](std::string_view command) {
    const std::string user =
        fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1, command: {}}}", command);
    const std::string cluster = "server: https://a.test, certificate-authority: ca.crt";
    return ResolveConnection({.kubeconfig = Write("team/config", ConfigOf("a", cluster, user))});
  };
  EXPECT_EQ(exec("aws")->cluster.authority.data, kSomePem);
  EXPECT_EQ(exec("aws")->user.plugin.value_or(LoginPlugin()).command, "aws");
  EXPECT_EQ(exec("bin/in")->user.plugin.value_or(LoginPlugin()).command, home() + "/team/bin/in");
}

TEST_F(Connecting, FlagsClearWhatTheyContradict) {
  Write(".kube/config",
        ConfigOf("a",
                 "server: https://a.test, tls-server-name: inner, certificate-authority-data: " +
                     EncodeBase64(kSomePem),
                 "tokenFile: gone"));
  const auto connection = ResolveConnection(
      {.ns = "shop", .server = "b.test:8443", .insecure_skip_tls_verify = true, .token = "t"});
  ASSERT_TRUE(connection) << connection.error().message;
  EXPECT_EQ(connection->url.ToString(), "https://b.test:8443");
  EXPECT_EQ(connection->cluster.tls_server_name, "");
  EXPECT_TRUE(connection->cluster.authority.empty());
  EXPECT_EQ(connection->user.token_file, "");
  EXPECT_EQ(connection->ns, "shop");
}

TEST_F(Connecting, APodUsesItsServiceAccountUnlessAFileIsNamed) {
  Write("account/token", "t");
  Write("account/ca.crt", kSomePem);
  Write("account/namespace", "ops\n");
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
  ConnectionOptions options{.service_account_directory = home() + "/account"};
  EXPECT_EQ(ResolveConnection(options)->url.ToString(), "https://[::1]:6443");
  EXPECT_EQ(ResolveConnection(options)->ns, "ops");
  options.kubeconfig = Write("empty", "");
  EXPECT_THAT(ResolveConnection(options).error().message, HasSubstr("names no server"));
}

TEST_F(Connecting, EachMistakeIsNamedAndNoSecretIsQuoted) {
  const std::string_view server = "server: https://a.test";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"clusters: [", "line"},
      {"just text", "expected lines of `key: value`"},
      {"kind: Secret", "it is a Secret, not a kubeconfig"},
      {"users: SECRET", "`users` must be a list"},
      {"users: [{name: a}, {name: a}]", "two users are named \"a\""},
      {"current-context: b\ncontexts: [{name: a}]", "no context \"b\"; it has a"},
      {"contexts: [{name: a}]", "sets no current context"},
      {ConfigOf("a", "server: 'ftp://u:SECRET@a.test'"), "is not a URL"},
      {ConfigOf("a", "server: https://a.test, proxy-url: 'ftp://u:SECRET@p'"), "proxy-url is not"},
      {ConfigOf("a", "server: https://a.test, certificate-authority: gone"), "gone: No such file"},
      {ConfigOf("a", server, "token: [SECRET]"), "user \"a\": `token` must be text"},
      {ConfigOf("a", server, "client-key-data: SECRET!"), "`client-key-data` must be base64"},
      {ConfigOf("a", server, "client-certificate-data: SECRET"), "needs a client-key"},
      {ConfigOf("a", server, "auth-provider: {name: gcp}"), "use an exec plugin"},
      {ConfigOf("a", server, "exec: {command: x, apiVersion: old}"), "apiVersion \"old\""},
      {ConfigOf("a", server, "as-groups: [admins]"), "needs a user too"},
  };
  for (const auto& [text, message] : cases) {
    SCOPED_TRACE(text);
    const auto connection = ResolveConnection({.kubeconfig = Write("config", text)});
    ASSERT_FALSE(connection);
    EXPECT_EQ(connection.error().code, ErrorCode::kBadInput);
    EXPECT_THAT(connection.error().message, HasSubstr(message));
    EXPECT_THAT(connection.error().message, Not(HasSubstr("SECRET")));
  }
  EXPECT_THAT(ResolveConnection({}).error().message, HasSubstr(home() + "/.kube/config"));
  EXPECT_THAT(ResolveConnection({.kubeconfig = home()}).error().message, HasSubstr("directory"));
}

TEST_F(Connecting, TheEnvironmentChoosesAProxyByGosRules) {
  struct Case {
    std::string url;
    const char* no_proxy;
    bool proxied;
  };
  const std::vector<Case> cases = {
      {"https://api.corp.test", "", true},
      {"http://api.corp.test", "", false},
      {"https://localhost", "", false},
      {"https://127.0.0.9", "", false},
      {"https://[::1]", "", false},
      {"https://api.corp.test", "*", false},
      {"https://api.corp.test", "x, CORP.test", false},
      {"https://api.corp.test", "*.corp.test", false},
      {"https://corp.test", ".corp.test", true},
      {"https://mycorp.test", "corp.test", true},
      {"https://corp.test", "corp.test:443", false},
      {"https://corp.test", "corp.test:6443", true},
      {"https://192.0.2.130", "192.0.2.128/25", false},
      {"https://192.0.2.127", "192.0.2.128/25", true},
      {"https://[2001:db8::5]", "2001:db8::/32", false},
  };
  setenv("https_proxy", "proxy.test:3128", 1);
  for (const Case& c : cases) {
    setenv("NO_PROXY", c.no_proxy, 1);
    const auto connection = ResolveConnection({.server = c.url});
    EXPECT_EQ(connection->proxy, c.proxied ? "http://proxy.test:3128" : "") << c.url << c.no_proxy;
  }
}

}  // namespace
}  // namespace ebb::kube
