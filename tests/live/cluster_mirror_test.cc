#include "live/cluster_mirror.h"

#include <algorithm>
#include <mutex>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "kube/sandbox.h"
#include "kube/scripted_server.h"

namespace ebb::live {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

/// A mirror of a server on which any change makes the open watches of its kind expire.
class Mirroring : public test::Sandbox {
 protected:
  static constexpr int kSilent = -1;

  /// `resource` then has one object, of this metadata.
  void Put(const std::string& resource, std::string_view metadata) {
    const std::scoped_lock lock(mutex_);
    items_[resource] = {++version_, fmt::format(R"({{"metadata":{{{}}}}})", metadata)};
  }
  /// Requests that hold `part` get `status`; with 0, their answer again.
  void Refuse(const std::string& part, int status) {
    const std::scoped_lock lock(mutex_);
    refusals_[part] = status;
  }

  void Start(Duration silence = std::chrono::minutes(5)) {
    kube::LiveCluster read = kube::ReadCluster(server_.Connect()).value();
    cluster_ = std::move(read.cluster);
    mirror_.emplace(server_.Connect(), loop_, cluster_,
                    Reading{cluster_.listed(), read.forbidden, read.warnings},
                    MirrorOptions{.marks = read.marks, .poll = Duration(300), .silence = silence});
  }

  /// Until the mirror is current, and `wanted` holds.
  bool Await(const std::function<bool()>& wanted) {
    return Run([&](const Source::State& state) {
      if (!state.stale) mirror_->CatchUp();
      return !state.stale && wanted();
    });
  }
  bool AwaitStale(std::string_view cause = "") {
    return Run([&](const Source::State& state) {
      return state.stale && state.stale->cause.find(cause) != std::string::npos;
    });
  }

  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] const Reading& reading() const { return mirror_->reading(); }

 private:
  bool Run(const std::function<bool(const Source::State&)>& done) {
    const Duration deadline = loop_.Elapsed() + std::chrono::minutes(3);
    for (; loop_.Elapsed() < deadline; loop_.RunFor(Duration(20))) {
      if (done(mirror_->Advance())) return true;
    }
    return false;
  }

  int RefusalOf(const test::Caller& caller) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [part, status] : refusals_) {
      if (status != 0 && caller.Has(part)) return status;
    }
    return 0;
  }

  std::pair<int, std::string> ItemsFor(const test::Caller& caller) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [resource, items] : items_) {
      if (caller.Has("/" + resource + "?")) return items;
    }
    return {1, ""};
  }

  void Serve(const test::Caller& caller) {
    const auto pause = [&] {
      std::this_thread::sleep_for(Duration(50));
      return !caller.stop.stop_requested();
    };
    while (RefusalOf(caller) == kSilent && pause()) {
    }
    if (const int status = RefusalOf(caller); status > 0) {
      return caller.Answer(status, R"({"kind":"Status","message":"refused"})");
    }
    if (!caller.Has("watch=true")) {
      const auto [version, items] = ItemsFor(caller);
      return caller.Answer(200, fmt::format(R"({{"metadata":{{"resourceVersion":"{}"}},"items":[{}],
          "preferredVersion":{{"groupVersion":"karpenter.sh/v1"}},
          "resources":[{{"name":"nodepools"}}]}})",
                                            version, items));
    }
    caller.BeginStream();
    const Duration ends = loop_.Elapsed() + std::chrono::seconds(1);
    while (RefusalOf(caller) <= 0 && pause()) {
      if (!caller.Has(fmt::format("resourceVersion={} ", ItemsFor(caller).first))) {
        caller.Send(R"({"type":"ERROR","object":{"kind":"Status","code":410,"message":"old"}})"
                    "\n");
        return caller.EndStream();
      }
      if (caller.Has("timeoutSeconds=1&") && loop_.Elapsed() > ends) return caller.EndStream();
    }
  }

  std::mutex mutex_;
  int version_ = 1;
  std::map<std::string, std::pair<int, std::string>> items_;
  std::map<std::string, int> refusals_;
  ports::EventLoop loop_;
  test::ScriptedServer server_{[this](const test::Caller& caller) { Serve(caller); }};
  Cluster cluster_;
  std::optional<ClusterMirror> mirror_;
};

TEST_F(Mirroring, IsStaleWhileBudgetsCannotBeWatchedAndUntilItHasWhatItMissed) {
  Start();
  Refuse("/poddisruptionbudgets", 500);
  ASSERT_TRUE(AwaitStale("poddisruptionbudgets cannot be watched"));
  Put("poddisruptionbudgets", R"("namespace":"shop","name":"web")");
  Refuse("/poddisruptionbudgets", 0);
  ASSERT_TRUE(Await([] { return true; }));
  EXPECT_EQ(cluster().pdbs().size(), 1);
}

TEST_F(Mirroring, IsStaleWhileTheServerIsSilent) {
  Start(/*silence=*/std::chrono::seconds(2));
  Refuse("GET", kSilent);
  ASSERT_TRUE(AwaitStale());
  Refuse("GET", 0);
  EXPECT_TRUE(Await([] { return true; }));
}

TEST_F(Mirroring, TakesUpAWithheldKindOnceItMay) {
  Put("poddisruptionbudgets", R"("namespace":"shop","name":"web")");
  Refuse("/poddisruptionbudgets", 403);
  Start();
  EXPECT_THAT(reading().warnings, testing::ElementsAre(HasSubstr("list poddisruptionbudgets")));
  Refuse("/poddisruptionbudgets", 0);
  ASSERT_TRUE(Await([&] { return cluster().pdbs().contains({"shop", "web"}); }));
  EXPECT_THAT(reading().warnings, IsEmpty());
  Put("poddisruptionbudgets", R"("namespace":"shop","name":"api")");
  EXPECT_TRUE(Await([&] { return cluster().pdbs().contains({"shop", "api"}); }));
}

TEST_F(Mirroring, PollsALesserKindThatItMayNotWatchAndGivesUpOneThatItMayNotList) {
  Refuse("/namespaces?watch", 403);
  Start();
  Put("namespaces", R"("name":"shop")");
  ASSERT_TRUE(Await([&] { return cluster().namespaces().size() == 1; }));
  Refuse("/namespaces?", 403);
  ASSERT_TRUE(Await([&] { return !cluster().Lists(Kind::kNamespace); }));
  EXPECT_TRUE(reading().forbidden.Has(Kind::kNamespace));
  EXPECT_THAT(reading().warnings, testing::ElementsAre(HasSubstr("list namespaces")));
}

TEST_F(Mirroring, ReadsKarpentersKindsOnceItShows) {
  Put("nodepools", R"("name":"general")");
  Start();
  EXPECT_FALSE(cluster().Lists(Kind::kNodePool));
  Put("nodes", R"("name":"a","labels":{"karpenter.sh/nodepool":"general"})");
  EXPECT_TRUE(Await([&] { return cluster().All<NodePool>().contains("general"); }));
}

}  // namespace
}  // namespace ebb::live
