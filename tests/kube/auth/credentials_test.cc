#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "base/json.h"
#include "base/whole_file.h"
#include "kube/auth/credentials.h"
#include "kube/sandbox.h"

namespace ebb::kube {
namespace {

using testing::HasSubstr;
using testing::Not;

class LoggingIn : public test::Sandbox {
 protected:
  /// A connection whose plugin is this shell script. Each run adds a line to the file `runs`.
  Connection WithPlugin(std::string_view script) {
    const LoginPlugin plugin{
        .api_version = "client.authentication.k8s.io/v1",
        .command = Write("plugin", fmt::format("#!/bin/sh\necho >>$HOME/runs\n{}\n", script)),
        .arguments = {"two words"},
        .environment = {{"PROFILE", "dev"}},
        .interaction = Interaction::kNever,
        .wants_cluster = true};
    return {.cluster = {.server = "https://a.test"}, .user = {.plugin = plugin}};
  }

  static std::string Printing(std::string_view status, std::string_view version = "v1") {
    return fmt::format(
        "cat <<END\n{{\"kind\": \"ExecCredential\", \"status\": {{{}}},\n"
        "\"apiVersion\": \"client.authentication.k8s.io/{}\"}}\nEND",
        status, version);
  }

  [[nodiscard]] std::size_t Runs() const { return ReadWholeFile(home() + "/runs")->size(); }
};

TEST_F(LoggingIn, APluginGetsItsArgumentsEnvironmentAndCluster) {
  const Connection connection = WithPlugin("echo \"$KUBERNETES_EXEC_INFO\" >$HOME/info\n" +
                                           Printing(R"("token": "$1 $PROFILE")"));
  EXPECT_EQ(Credentials(connection).Current({}).value()->authorization, "Bearer two words dev");
  const Json info = ParseJson(*ReadWholeFile(home() + "/info")).value();
  EXPECT_EQ(TextAt(info, "spec.cluster.server"), "https://a.test");
  EXPECT_EQ(At(info, "spec.interactive"), false);
}

TEST_F(LoggingIn, APluginRunsOnceForAllThreadsAndAgainAfterARejection) {
  const Connection connection = WithPlugin(Printing(R"("token": "t")"));
  Credentials credentials(connection);
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads)
      thread = std::jthread([&] { EXPECT_TRUE(credentials.Current({})); });
  }
  EXPECT_EQ(Runs(), 1);
  EXPECT_TRUE(credentials.Rejected(credentials.Current({}).value()));
  EXPECT_FALSE(credentials.Rejected(credentials.Current({}).value())) << "that one was new";
  EXPECT_EQ(Runs(), 2);
}

TEST_F(LoggingIn, AnExpiredAnswerIsNotUsedAgain) {
  const Connection connection =
      WithPlugin(Printing(R"("token": "t", "expirationTimestamp": "2001-01-01T00:00:00Z")"));
  Credentials credentials(connection);
  EXPECT_TRUE(credentials.Current({}) && credentials.Current({}));
  EXPECT_EQ(Runs(), 2);
}

TEST_F(LoggingIn, APluginsFailureIsNamedWithoutItsOutput) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"echo SECRET; exit 7", "exited with status 7"},
      {"echo SECRET", "printed no ExecCredential"},
      {"exec yes SECRET", "prints too much"},
      {Printing(R"("token": "SECRET")", "v1beta1"), "answered in client.authentication.k8s.io/v1b"},
      {Printing(R"("clientKeyData": "SECRET")"), "neither a token nor a certificate"},
  };
  for (const auto& [script, message] : cases) {
    const Connection connection = WithPlugin(script);
    const auto credential = Credentials(connection).Current({});
    ASSERT_FALSE(credential) << script;
    EXPECT_EQ(credential.error().code, ErrorCode::kRefused);
    EXPECT_THAT(credential.error().message, HasSubstr(message));
    EXPECT_THAT(credential.error().message, Not(HasSubstr("SECRET")));
  }
}

TEST_F(LoggingIn, AMissingPluginGivesItsInstallHint) {
  const Connection connection{
      .user = {.plugin = LoginPlugin{.command = "no-such-plugin", .install_hint = "See the wiki"}}};
  EXPECT_EQ(Credentials(connection).Current({}).error().message,
            "the login plugin no-such-plugin failed: it is not installed. See the wiki");
}

TEST_F(LoggingIn, AStopEndsAPluginThatHangs) {
  std::stop_source stop;
  stop.request_stop();
  const Connection connection = WithPlugin("exec sleep 3600");
  EXPECT_FALSE(Credentials(connection).Current(stop.get_token()));
}

TEST_F(LoggingIn, ARotatedTokenIsReadAgainAndAVanishedOneKept) {
  const Connection connection{.user = {.token_file = Write("token", "old\n")}};
  Credentials credentials(connection);
  const auto after_rejection = [&credentials] {
    credentials.Rejected(credentials.Current({}).value());
    return credentials.Current({}).value()->authorization;
  };
  EXPECT_EQ(after_rejection(), "Bearer old");
  Write("token", "new\n");
  EXPECT_EQ(after_rejection(), "Bearer new");
  std::filesystem::remove(home() + "/token");
  EXPECT_EQ(after_rejection(), "Bearer new");
}

}  // namespace
}  // namespace ebb::kube
