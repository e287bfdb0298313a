#include <atomic>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "kube/client.h"
#include "kube/paths.h"
#include "kube/read_cluster.h"
#include "kube/sandbox.h"
#include "kube/scripted_server.h"

namespace ebb::kube {
namespace {

using test::Caller;
using test::ScriptedServer;
using testing::HasSubstr;
using testing::Not;
using Requesting = test::Sandbox;

TEST_F(Requesting, StatusesBecomeErrorCodes) {
  struct Case {
    int status;
    std::string body;
    ErrorCode code;
    std::string message;
  };
  const std::vector<Case> cases = {
      {401, "", ErrorCode::kRefused, "refused the login"},
      {403, R"({"kind":"Status","message":"cannot list"})", ErrorCode::kRefused, "cannot list"},
      {404, "", ErrorCode::kNotFound, "404"},
      {409, "", ErrorCode::kConflict, "409"},
      {429, R"({"details":{"causes":[{"reason":"DisruptionBudget","message":"needs 2"}]}})",
       ErrorCode::kBudgetRefused, "needs 2"},
      {500, "<html>Authorization: SECRET</html>", ErrorCode::kFailed, "HTTP status 500"},
      {503, "", ErrorCode::kUnreachable, "503"},
      {302, "", ErrorCode::kFailed, "302"},
  };
  for (const Case& c : cases) {
    const ScriptedServer server([&c](const Caller& caller) { caller.Answer(c.status, c.body); });
    const Error error = server.Connect().Send({http::Method::kPost, "/x", "{}"}).error();
    EXPECT_EQ(error.code, c.code) << c.status;
    EXPECT_THAT(error.message, HasSubstr(c.message));
    EXPECT_THAT(error.message, Not(HasSubstr("SECRET")));
    EXPECT_EQ(IsForbidden(error), c.status == 403);
    EXPECT_EQ(server.requests().size(), 1) << c.status;
  }
}

TEST_F(Requesting, KeepsTheServersPathImpersonatesAndSendsNoTokenInTheClear) {
  const ScriptedServer server([](const Caller& caller) { caller.Answer(200, "fine"); });
  const Client client = server.Connect(
      {.server = "/k8s/c-1/", .token = "SECRET", .as = "jo", .as_groups = {"a", "b"}});
  const std::string path = WithQuery(ObjectPath(Kind::kPod, {"shop", "../a b"}), "q", "x=y");
  EXPECT_EQ(client.Send({http::Method::kPatch, path, "{}", kMergePatch}), "fine");
  const std::string request = server.requests().at(0);
  EXPECT_THAT(request, HasSubstr("PATCH /k8s/c-1/api/v1/namespaces/shop/pods/..%2Fa%20b?q=x%3Dy "));
  EXPECT_THAT(request, HasSubstr("Content-Type: application/merge-patch+json\r\n"));
  EXPECT_THAT(request, HasSubstr("User: jo\r\nImpersonate-Group: a\r\nImpersonate-Group: b\r\n"));
  EXPECT_THAT(request, Not(HasSubstr("SECRET")));
  EXPECT_EQ(server.Connect({.as = "jo\r\nX: y"}).Get("/").error().code, ErrorCode::kBadInput);
}

TEST_F(Requesting, RepeatsWhatIsThrottledAndCutReadsButNeverACutWrite) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(429, "", "Retry-After: 0\r\n");
    if (caller.number == 3) return caller.Answer(200, "whole");
    caller.BeginStream();
    caller.Send("half");
  });
  const Client client = server.Connect();
  EXPECT_THAT(client.Send({http::Method::kPost, "/", "{}"}).error().message, HasSubstr("was cut"));
  EXPECT_EQ(server.requests().size(), 2);
  EXPECT_EQ(client.Get("/"), "whole");
}

TEST_F(Requesting, ASilentServerEndsAtTheTimeOutOrTheStop) {
  std::stop_source stop;
  const ScriptedServer server([&stop](const Caller& caller) {
    if (caller.Has("/stop")) stop.request_stop();
    caller.Hang();
  });
  EXPECT_EQ(server.Connect({.request_timeout = Duration(50)}).Get("/").error().message,
            fmt::format("cannot reach the API server at {}: no answer within 50ms", server.url()));
  EXPECT_THAT(server.Connect().Until(stop.get_token()).Get("/stop").error().message,
              HasSubstr("stopped"));
}

TEST_F(Requesting, AFenceThatClosesWhileConnectingHoldsTheWriteBack) {
  /// Each look at it is a millisecond later.
  class TickingClock final : public ports::Clock {
   public:
    [[nodiscard]] Time Now() const override { return {}; }
    [[nodiscard]] Duration Elapsed() const override { return Duration(looks_++); }

   private:
    mutable std::atomic<int> looks_ = 0;
  };
  const ScriptedServer server([](const Caller& caller) { caller.Answer(200, ""); });
  const TickingClock clock;
  ports::WriteFence fence(clock);
  fence.OpenUntil(Duration(1));
  const Client client = server.Connect().Behind(fence);
  EXPECT_EQ(client.Send({http::Method::kDelete, "/"}).error().code, ErrorCode::kFenced);
  EXPECT_TRUE(client.Get("/"));
  EXPECT_THAT(server.requests(), testing::ElementsAre(HasSubstr("GET /")));
}

TEST_F(Requesting, SomeOtherServerIsNotTakenForAnEmptyCluster) {
  for (const auto& [status, body] :
       {std::pair{200, "{}"}, {200, R"({"items":[]})"}, {200, "<html>"}, {404, ""}}) {
    const ScriptedServer server(
        [&, status = status, body = body](const Caller& caller) { caller.Answer(status, body); });
    const auto live = ReadCluster(server.Connect());
    ASSERT_FALSE(live) << body;
    EXPECT_THAT(live.error().message, HasSubstr(server.url()));
  }
}

}  // namespace
}  // namespace ebb::kube
