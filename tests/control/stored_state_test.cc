#include "control/stored_state.h"

#include "control/rig.h"

namespace ebb::control {
namespace {

using test::kNow;

History FullHistory() {
  History history;
  history.unneeded_since["w1"] = kNow - 1min;
  history.groups["gpu"] = {
      .last_scale_up = kNow - 2min,
      .last_delete = kNow - 3min,
      .last_delete_failure = kNow - 4min,
      .request = OpenRequest{3, kNow},
      .backoff = Backoff{kNow, kNow + 5min, 5min, "OutOfStock", "not UTF-8: \xff"},
      .learned = NodeTemplate{.node = test::MakeNode(
                                  {.name = "g1", .gpus = 2, .taints = {{"gpu", "yes"}}}),
                              .pods = {test::MakePod({.name = "agent-g1", .kind = "DaemonSet"})},
                              .learned_from = "g1",
                              .learned_at = kNow,
                              .definition = test::MakeNode({.name = "template"})},
      .unregistered_since = {{"cloud://1", kNow}},
      .short_since = kNow};
  return history;
}

TEST(StoredState, ReadsBackWhatItWrote) {
  const History history = FullHistory();
  const std::string text = EncodeState(history, {{"gpu", 1}});
  const Result<StoredState> read = DecodeState(text);
  ASSERT_TRUE(read) << read.error().message;
  EXPECT_EQ(EncodeState(read->history, read->unconfirmed), text);
  const NodeTemplate& before = *history.groups.at("gpu").learned;
  const NodeTemplate& after = *read->history.groups.at("gpu").learned;
  EXPECT_EQ(after.node->allocatable, before.node->allocatable);
  EXPECT_EQ(after.node->taints, before.node->taints);
  EXPECT_EQ(after.pods.at(0)->requests(), before.pods[0]->requests());
  EXPECT_EQ(read->unconfirmed.at("gpu"), 1);
}

TEST(StoredState, RefusesDamagedTextAndOtherVersions) {
  for (const char* text : {"", "[]", "{}", R"({"version":2})", R"({"version":1,"groups":{"a":7}})",
                           R"({"version":1,"unneededSince":{"a":7}})"}) {
    EXPECT_FALSE(DecodeState(text)) << text;
  }
}

TEST(StoredState, VersionOneRecordsStayReadable) {
  const auto record = ReadRecord(*test::MakeNode(
      {.name = "w1",
       .annotations = {{kRemovalAnnotation,
                        R"({"version":1,"phase":"deleting","purpose":"underutilized",)"
                        R"("group":"workers","started":"2026-01-15T00:00:00Z","drains":true,)"
                        R"("cordoned":true,"target":3,"machines":2})"}}}));
  EXPECT_EQ(record, (RemovalRecord{RemovalRecord::Phase::kDeleting, Purpose::kUnderutilized,
                                   "workers", kNow, true, true, false, Books{3, 2}}));
}

}  // namespace
}  // namespace ebb::control
