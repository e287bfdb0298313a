#include <filesystem>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/base64.h"
#include "base/whole_file.h"
#include "kube/auth/credentials.h"
#include "kube/sandbox.h"
#include "kube/scripted_server.h"

namespace ebb::kube {
namespace {

using testing::HasSubstr;
using testing::Not;

class RefreshingOidc : public test::Sandbox {
 protected:
  static std::string Jwt(const std::string& expiry) {
    std::string claims = EncodeBase64(R"({"exp":)" + expiry + "}");
    std::erase(claims, '=');
    return "e30." + claims + ".SECRET";
  }

  [[nodiscard]] std::string Config(const std::string& id, const std::string& refresh) const {
    return fmt::format(R"(# Mine.
current-context: a
contexts: [{{name: a, context: {{cluster: a, user: a}}}}]
clusters: [{{name: a, cluster: {{server: "https://a.test"}}}}]
users:
- name: a
  user:
    auth-provider:
      name: oidc
      config:
        idp-issuer-url: {}/
        client-id: k
        client-secret: SECRET
        id-token: {}
        refresh-token: "{}"
)",
                       issuer_.url(), id, refresh);
  }

  Connection With(const std::string& id, const std::string& refresh) {
    return ResolveConnection({.kubeconfig = Write("config", Config(id, refresh))}).value();
  }

  /// The `Authorization` header, or the error.
  static std::string LogIn(const Connection& connection) {
    const auto credential = Credentials(connection).Current({});
    return credential ? (*credential)->authorization : credential.error().message;
  }

  /// The refresh token says how the issuer behaves.
  void Issue(const test::Caller& caller) const {
    if (caller.Has("GET /.well-known/openid-configuration ")) {
      return caller.Answer(200, R"({"token_endpoint":")" + issuer_.url() + R"(/token"})");
    }
    const bool header = caller.Has("Authorization: Basic " + EncodeBase64("k:SECRET"));
    if (caller.Has("refresh_token=once") && header) {
      return caller.Answer(200, R"({"refresh_token":"next","id_token":")" + fresh_ + R"("})");
    }
    if (caller.Has("refresh_token=form&client_id=k&client_secret=SECRET")) {
      return caller.Answer(200, R"({"id_token":")" + fresh_ + R"("})");
    }
    caller.Answer(400, R"({"error":"invalid_grant","error_description":"SECRET"})");
  }

  const std::string expired_ = Jwt("1000");
  const std::string fresh_ = Jwt("99999999999.5");
  const test::ScriptedServer issuer_{[this](const test::Caller& caller) { Issue(caller); }};
};

TEST_F(RefreshingOidc, ATokenThatStillHoldsIsUsedAsItIs) {
  EXPECT_EQ(LogIn(With(fresh_, "once")), "Bearer " + fresh_);
  EXPECT_THAT(issuer_.requests(), testing::IsEmpty());
}

TEST_F(RefreshingOidc, NewTokensAreSavedInPlaceAndServeTheNextConnection) {
  const Connection connection = With(expired_, "once");
  EXPECT_EQ(LogIn(connection), "Bearer " + fresh_);
  EXPECT_EQ(ReadWholeFile(home() + "/config").value(), Config(fresh_, "next"));
  EXPECT_FALSE(std::filesystem::exists(home() + "/config.lock"));
  EXPECT_EQ(LogIn(connection), "Bearer " + fresh_);
  EXPECT_EQ(issuer_.requests().size(), 2);
}

TEST_F(RefreshingOidc, ATokenSpeltWithEscapesIsSavedToo) {
  EXPECT_EQ(LogIn(With(expired_, R"(\x6fnce)")), "Bearer " + fresh_);
  const auto saved = ResolveConnection({.kubeconfig = home() + "/config"});
  EXPECT_TRUE(saved.value().user.oidc.value().tokens == (OidcTokens{fresh_, "next"}));
}

TEST_F(RefreshingOidc, ALockedKubeconfigOnlyMattersIfTheRefreshTokenWasReplaced) {
  Write("config.lock", "");
  EXPECT_EQ(LogIn(With(expired_, "form")), "Bearer " + fresh_);
  EXPECT_THAT(LogIn(With(expired_, "once")), HasSubstr("config.lock: File exists"));
  EXPECT_EQ(ReadWholeFile(home() + "/config").value(), Config(expired_, "once"));
}

TEST_F(RefreshingOidc, AFailureSaysToLogInAndQuotesNoCredential) {
  const std::string refused = LogIn(With(expired_, "SECRET"));
  EXPECT_THAT(refused, HasSubstr("HTTP status 400, invalid_grant; log in again"));
  EXPECT_THAT(refused, Not(HasSubstr("SECRET")));
  EXPECT_THAT(LogIn(With(expired_, "")), HasSubstr("no refresh-token; log in again"));
}

TEST_F(RefreshingOidc, AGivenTokenComesFirst) {
  const std::string file = Write("config", Config(expired_, "once"));
  EXPECT_EQ(LogIn(ResolveConnection({.kubeconfig = file, .token = "t"}).value()), "Bearer t");
}

}  // namespace
}  // namespace ebb::kube
