#include <algorithm>
#include <atomic>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "http/pause.h"
#include "kube/cluster_api.h"
#include "kube/sandbox.h"
#include "kube/scripted_server.h"

namespace ebb::kube {
namespace {

using test::Caller;
using test::ScriptedServer;
using testing::ElementsAre;
using testing::HasSubstr;

std::string NodeText(std::string_view name, int version) {
  return fmt::format(R"({{"metadata":{{"name":"{}","resourceVersion":"{}"}}}})", name, version);
}

std::string PageText(std::string_view name, int version, std::string_view next = "") {
  return fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                     version, next, name.empty() ? "" : NodeText(name, version));
}

std::string EventText(std::string_view type, std::string_view name, int version) {
  return fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, NodeText(name, version));
}

/// Quiet watches then last two seconds, and a busy machine may be 2.5 seconds late.
constexpr std::chrono::seconds kSilence{5};

/// What a server does with a watch that has no events.
void EndWhenAsked(const Caller& caller) {
  caller.BeginStream();
  const std::string_view field = "timeoutSeconds=";
  const int seconds = std::stoi(caller.text.substr(caller.text.find(field) + field.size()));
  if (http::Pause(std::chrono::seconds(seconds), caller.stop)) caller.EndStream();
}

/// Writes down what it hears.
class Watching : public test::Sandbox, public ports::WatchSink {
 protected:
  void Start(const ScriptedServer& server, Kind kind = Kind::kNode, ApiOptions options = {}) {
    fence_.Open();
    api_ = MakeClusterApi(server.Connect(), loop_, fence_, std::move(options));
    KindSet kinds;
    kinds.Add(kind);
    api_->Watch(kinds, *this);
  }

  /// All that was heard up to and including `last`.
  std::vector<std::string> Until(const std::string& last) {
    const Duration deadline = loop_.Elapsed() + std::chrono::minutes(3);
    while (std::ranges::find(heard_, last) == heard_.end() && loop_.Elapsed() < deadline) {
      loop_.RunFor(Duration(100));
    }
    const auto found = std::ranges::find(heard_, last);
    const auto end = found == heard_.end() ? found : found + 1;
    std::vector<std::string> so_far(heard_.begin(), end);
    heard_.erase(heard_.begin(), end);
    return so_far;
  }

  void Hear(std::string what) { heard_.push_back(std::move(what)); }
  void Sync(Kind kind = Kind::kNode) {
    api_->SyncWatch(kind, [this](const Result<>& shown) { Hear(shown ? "current" : "unknown"); });
  }
  ports::ClusterApi& api() { return *api_; }

 private:
  void Listed(Kind /*kind*/, std::vector<Object> objects) override {
    std::string text = "listed";
    for (const Object& object : objects) text += " " + KeyOf(object).ToString();
    Hear(text);
  }
  void Changed(Object object) override { Hear("changed " + KeyOf(object).ToString()); }
  void Deleted(Kind /*kind*/, const ObjectKey& key) override { Hear("deleted " + key.ToString()); }
  void Broken(Kind /*kind*/, const Error& /*error*/) override { Hear("broken"); }
  void Resumed(Kind /*kind*/) override { Hear("resumed"); }

  ports::EventLoop loop_;
  ports::WriteFence fence_{loop_};
  std::vector<std::string> heard_;
  std::unique_ptr<ports::ClusterApi> api_;
};

TEST_F(Watching, AnEmptyPageIsNotTheEndAndAnExpiredListStartsOver) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(200, PageText("stale", 1, "old"));
    if (caller.number == 1) return caller.Answer(410, "");
    if (caller.number == 2) return caller.Answer(200, PageText("a", 2, "p+2"));
    if (caller.Has("continue=p%2B2")) return caller.Answer(200, PageText("", 2, "p3"));
    if (caller.Has("continue=p3")) return caller.Answer(200, PageText("b", 2));
    caller.Hang();
  });
  Start(server);
  EXPECT_THAT(Until("listed a b"), ElementsAre("listed a b"));
}

TEST_F(Watching, GoesOnFromAnEarlierListAndListsOnlyOnceThatHasExpired) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("watch=true")) return caller.Answer(200, PageText("c", 9));
    if (caller.Has("resourceVersion=6 ")) return caller.Answer(410, "");
    caller.BeginStream();
    if (!caller.Has("resourceVersion=5 ")) return caller.Hang();
    caller.Send(EventText("ADDED", "b", 6));
    caller.EndStream();
  });
  Start(server, Kind::kNode, {.resume_from = {{Kind::kNode, {"/api/v1/nodes", "5", 1}}}});
  EXPECT_THAT(Until("listed c"), ElementsAre("changed b", "broken", "listed c"));
}

TEST_F(Watching, EventsNeedNotMatchChunksAndANormalEndIsNoBreak) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("watch=true")) return caller.Answer(200, PageText("a", 1));
    caller.BeginStream();
    if (caller.Has("resourceVersion=1 ")) {
      const std::string events = EventText("ADDED", "b", 2) + EventText("BOOKMARK", "", 7);
      for (const char c : events) caller.Send({&c, 1});
      return caller.EndStream();
    }
    if (caller.Has("resourceVersion=7 ")) caller.Send(EventText("DELETED", "a", 8));
    caller.Hang();
  });
  Start(server);
  EXPECT_THAT(Until("deleted a"), ElementsAre("listed a", "changed b", "deleted a"));
}

TEST_F(Watching, EventsAfterAPauseArriveWholeAndInOrderEvenIfTheWatchIsThenCut) {
  constexpr int kEvents = 2000;
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(200, PageText("a", 1));
    if (caller.number > 1) return caller.Hang();
    caller.BeginStream();
    std::this_thread::sleep_for(Duration(300));
    for (int event = 0; event < kEvents; ++event) {
      caller.Send(EventText("ADDED", std::to_string(event), event + 2));
    }
  });
  Start(server);
  std::vector<std::string> expected = {"listed a"};
  for (int event = 0; event < kEvents; ++event)
    expected.push_back(fmt::format("changed {}", event));
  expected.emplace_back("broken");
  EXPECT_EQ(Until("broken"), expected);
}

TEST_F(Watching, ACutOrThrottledWatchResumesWithoutAList) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(200, PageText("a", 1));
    if (caller.number == 2) return caller.Answer(429, "");
    caller.BeginStream();
    if (caller.number == 1) return caller.Send(EventText("ADDED", "b", 2) + R"({"type":"DEL)");
    caller.Send(EventText("MODIFIED", "a", 3));
    caller.Hang();
  });
  Start(server);
  EXPECT_THAT(Until("changed b"), ElementsAre("listed a", "changed b"));
  EXPECT_THAT(Until("broken"), ElementsAre("broken"));
  EXPECT_THAT(Until("resumed"), testing::Contains("resumed"));
  EXPECT_THAT(server.requests().at(3), HasSubstr("resourceVersion=2 "));
}

TEST_F(Watching, AnExpiredVersionOrAnUnreadableEventListsAgain) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("watch=true")) {
      return caller.Answer(200, PageText(fmt::format("n{}", caller.number), 1));
    }
    if (caller.number == 1) return caller.Answer(410, "");
    caller.BeginStream();
    if (caller.number == 3) caller.Send("{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n");
    if (caller.number == 5) caller.Send("{\"type\":\n");
    caller.Hang();
  });
  Start(server);
  EXPECT_THAT(Until("listed n6"), ElementsAre("listed n0", "broken", "listed n2", "broken",
                                              "listed n4", "broken", "listed n6"));
}

TEST_F(Watching, ABusyWatchThatFallsSilentIsOpenedAgainWhereItStopped) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(200, PageText("a", 1));
    caller.BeginStream();
    if (caller.number == 1) {
      caller.Send(EventText("BOOKMARK", "", 7));
      return caller.EndStream();
    }
    if (caller.number == 3) caller.Send(EventText("ADDED", "b", 8));
    caller.Hang();
  });
  Start(server, Kind::kNode, {.watch_silence = kSilence});
  EXPECT_THAT(Until("changed b"), ElementsAre("listed a", "changed b"));
  EXPECT_THAT(server.requests().at(2), testing::Not(HasSubstr("timeoutSeconds=2&")));
  EXPECT_THAT(server.requests().at(3), HasSubstr("resourceVersion=7 "));
}

TEST_F(Watching, AQuietKindWithoutBookmarksRaisesNoAlarm) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.number == 0) return caller.Answer(200, PageText("a", 1));
    if (caller.number < 4) return EndWhenAsked(caller);
    caller.BeginStream();
    caller.Send(EventText("DELETED", "a", 2));
    caller.Hang();
  });
  Start(server, Kind::kStorageClass, {.watch_silence = kSilence});
  EXPECT_THAT(Until("deleted a"), ElementsAre("listed a", "deleted a"));
}

TEST_F(Watching, ASilentWatchOfAQuietKindIsBrokenUntilAnotherHasCaughtUp) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("watch=true")) return caller.Answer(200, PageText("", caller.number + 1));
    caller.BeginStream();
    std::this_thread::sleep_for(Duration(300));
    if (caller.number == 3) caller.Send(EventText("ADDED", "data", 3));
    caller.Hang();
  });
  Start(server, Kind::kPvc, {.watch_silence = kSilence});
  EXPECT_THAT(Until("resumed"),
              ElementsAre("listed", "broken", testing::EndsWith("data"), "resumed"));
}

TEST_F(Watching, ASyncDeliversWhatASilentWatchHeldBackAndListsNothing) {
  std::atomic<bool> asked = false;
  const ScriptedServer server([&](const Caller& caller) {
    if (caller.Has("limit=500")) return caller.Answer(200, PageText("a", 1));
    if (caller.Has("limit=1 ")) {
      asked = true;
      return caller.Answer(200, PageText("a", 10));
    }
    caller.BeginStream();
    if (asked) {
      caller.Send(EventText("MODIFIED", "a", 9));
      std::this_thread::sleep_for(Duration(300));
      caller.Send(EventText("ADDED", "b", 10));
    }
    caller.Hang();
  });
  Start(server);
  Until("listed a");
  Sync();
  EXPECT_THAT(Until("current"), ElementsAre("changed a", "changed b", "current"));
}

TEST_F(Watching, AQuietWatchIsCurrentOnceAShortOneHasEnded) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.Has("watch=true")) return EndWhenAsked(caller);
    caller.Answer(200, PageText("a", caller.number + 1));
  });
  Start(server);
  Until("listed a");
  Sync();
  EXPECT_THAT(Until("current"), ElementsAre("current"));
}

TEST_F(Watching, ASyncListsAgainIfEveryWatchIsSilentOrTheServersCacheIsBehind) {
  for (const bool ends : {false, true}) {
    const ScriptedServer server([ends](const Caller& caller) {
      if (caller.number == 0) return caller.Answer(200, PageText("", 1));
      if (!caller.Has("watch=true")) return caller.Answer(200, PageText("new", 5));
      if (ends) return EndWhenAsked(caller);
      caller.BeginStream();
      caller.Hang();
    });
    Start(server, Kind::kNode, {.watch_silence = kSilence});
    Until("listed");
    Sync();
    EXPECT_THAT(Until("current"), ElementsAre("broken", "listed new", "current"));
  }
}

TEST_F(Watching, ASyncFailsIfTheServerDoes) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.Has("watch=true")) return EndWhenAsked(caller);
    caller.Answer(caller.number == 0 ? 200 : 500, PageText("a", 1));
  });
  Start(server);
  Until("listed a");
  Sync();
  EXPECT_THAT(Until("unknown"), ElementsAre("broken", "unknown"));
}

TEST_F(Watching, AMissingRightIsReportedOnceAndAskedForAgain) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.Has("watch=true")) return caller.Hang();
    caller.Answer(caller.number < 2 ? 403 : 200, PageText("", 1));
  });
  Start(server, Kind::kConfigMap, {.config_map_namespace = "ops"});
  EXPECT_THAT(Until("listed"), ElementsAre("broken", "listed"));
  EXPECT_THAT(server.requests().at(0), HasSubstr("GET /api/v1/namespaces/ops/configmaps?"));
}

TEST_F(Watching, AKindThatIsNotInstalledIsEmptyButPodsNeverAre) {
  const ScriptedServer server([](const Caller& caller) { caller.Answer(404, ""); });
  Start(server, Kind::kMachinePool);
  EXPECT_THAT(Until("listed"), ElementsAre("listed"));
  Start(server, Kind::kPod);
  EXPECT_THAT(Until("broken"), ElementsAre("broken"));
}

TEST_F(Watching, TheLeaseWaitsBehindNoOtherCall) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("/leases/")) return caller.Hang();
    caller.Answer(200, R"({"spec":{"holderIdentity":"me"}})");
  });
  Start(server, Kind::kNode, {.lease_timeout = std::chrono::minutes(3)});
  for (int call = 0; call < 50; ++call) api().GetNode("a", [this](const auto&) { Hear("node"); });
  const ports::Lease lease{
      {"ns", "lock"}, "5", "me", std::chrono::seconds(15), Time(Duration(1250))};
  api().PutLease(lease, [this](const auto& written) { Hear(written.value().holder); });
  EXPECT_THAT(Until("me"), ElementsAre("me"));
  EXPECT_THAT(server.requests(), testing::Contains(HasSubstr("1970-01-01T00:00:01.250000Z")));
}

TEST_F(Watching, ANodeIsEditedInOneRequestThatKeepsFieldsUnknownToEbb) {
  const ScriptedServer server([](const Caller& caller) {
    if (caller.Has("watch=true")) return caller.Hang();
    if (caller.Has("?limit=")) return caller.Answer(200, PageText("", 1));
    caller.Answer(200, R"({"metadata":{"name":"a","resourceVersion":"4","finalizers":["x/y"],
      "managedFields":[{}]},"spec":{"future":{"n":1}},"status":{"phase":"Running"}})");
  });
  Start(server);
  api().GetNode("a", [this](const Result<NodePtr>& node) {
    api().EditNode(node.value(), {.unschedulable = true}, [this](const auto&) { Hear("edited"); });
  });
  EXPECT_THAT(Until("edited"), testing::Contains("edited"));
  EXPECT_THAT(server.requests(), testing::Contains(HasSubstr("GET /api/v1/nodes/a ")).Times(1));
  EXPECT_THAT(server.requests(),
              testing::Contains(testing::EndsWith(
                  R"({"apiVersion":"v1","kind":"Node","metadata":{"finalizers":["x/y"],"name":"a",)"
                  R"("resourceVersion":"4"},"spec":{"future":{"n":1},"unschedulable":true}})")));
}

TEST_F(Watching, AConfigMapIsReadOnlyBeforeItsFirstWrite) {
  const ScriptedServer server([](const Caller& caller) {
    if (!caller.Has("/configmaps/")) return caller.Hang();
    caller.Answer(200, R"({"metadata":{"resourceVersion":"4"}})");
  });
  Start(server);
  for (const char* text : {"1", "2", "3"}) {
    api().PutConfigMap({.key = {"ns", "status"}, .data = {{"text", text}}},
                       [this, text](const auto&) { Hear(text); });
  }
  EXPECT_THAT(Until("3"), ElementsAre("1", "2", "3"));
  const std::string path = " /api/v1/namespaces/ns/configmaps/status ";
  EXPECT_THAT(server.requests(), testing::Contains(HasSubstr("GET" + path)).Times(1));
  EXPECT_THAT(server.requests(), testing::Contains(HasSubstr("PUT" + path)).Times(3));
}

}  // namespace
}  // namespace ebb::kube
