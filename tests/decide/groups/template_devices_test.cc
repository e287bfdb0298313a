#include "decide/groups/template_devices.h"

#include <fmt/format.h>

#include "decide/deciding.h"

namespace ebb::decide {
namespace {

ResourceSlice GpuSliceOn(const Symbol& node, int count, std::string_view prefix = "gpu") {
  ResourceSlice slice{.name = node, .driver = "gpu.test", .pool = node, .reach = {.node = node}};
  for (int index = 0; index < count; ++index) {
    slice.devices.push_back({.name = fmt::format("{}-{}", prefix, index)});
  }
  return slice;
}

/// The node `a`, with the pod of its driver.
ClusterBuilder DriverNode() {
  return ClusterBuilder()
      .AddNode({.name = "a"})
      .AddPod({.name = "driver-a", .node = "a", .kind = "DaemonSet"});
}

NodeGroup GroupWithGpus(int count) {
  return {.name = "workers",
          .min = 0,
          .max = 5,
          .template_node = test::MakeNode({.name = "template"}),
          .template_slices = {Freeze(GpuSliceOn("template", count))}};
}

/// How many devices the group's template has once the cluster has become this one.
std::int64_t DevicesPromised(Decider& decider, const ClusterBuilder& builder) {
  decider.cluster = builder.Build();
  return CountSoundDevices(decider.At(kNow).FindGroup("workers")->node_template.value().slices);
}

TEST(TemplateDevices, ComeFromTheNodeThatShowsMost) {
  ResourceSlice incomplete = GpuSliceOn("b", 8);
  incomplete.slice_count = 2;
  Decider decider;
  EXPECT_EQ(DevicesPromised(decider, DriverNode()
                                         .AddNode({.name = "b"})
                                         .AddNode({.name = "c"})
                                         .Add(Freeze(std::move(incomplete)))
                                         .Add(Freeze(GpuSliceOn("c", 4)))),
            4);
}

TEST(TemplateDevices, OutlastAFaultOfTheOnlyNodeButNotAChangeOfTheGroup) {
  Decider decider;
  ASSERT_EQ(DevicesPromised(decider, DriverNode().Add(Freeze(GpuSliceOn("a", 4)))), 4);
  EXPECT_EQ(DevicesPromised(decider, DriverNode()), 4) << "the driver is down";
  ResourceSlice tainted = GpuSliceOn("a", 4);
  tainted.devices[1].taints = {{"broken"}};
  EXPECT_EQ(DevicesPromised(decider, DriverNode().Add(Freeze(std::move(tainted)))), 4);

  EXPECT_EQ(DevicesPromised(decider, DriverNode().Add(Freeze(GpuSliceOn("a", 2, "mig")))), 2);
  EXPECT_EQ(DevicesPromised(decider, ClusterBuilder().AddNode({.name = "a"})), 0)
      << "the driver was uninstalled";
}

TEST(TemplateDevices, AreRememberedAtZeroUntilTheProviderPromisesOthers) {
  Decider decider;
  DevicesPromised(decider, DriverNode().AddGroup(GroupWithGpus(1)).Add(Freeze(GpuSliceOn("a", 4))));
  EXPECT_EQ(DevicesPromised(decider, ClusterBuilder().AddGroup(GroupWithGpus(1))), 4);
  EXPECT_EQ(DevicesPromised(decider, ClusterBuilder().AddGroup(GroupWithGpus(8))), 8);
}

TEST(TemplateDevices, ComeFromTheProviderWhereTheRememberedNodeHadNone) {
  Decider decider;
  ASSERT_EQ(DevicesPromised(decider, DriverNode()), 0);
  EXPECT_EQ(DevicesPromised(decider, ClusterBuilder().AddGroup(GroupWithGpus(2))), 2);
}

TEST(TemplateDevices, KeepANodeStartingUntilItsPoolIsCompleteOrItsTimeIsUp) {
  const auto state = [](ClusterBuilder builder, Time now) {
    builder.AddGroup(GroupWithGpus(2));
    builder.AddNode({.name = "a", .edit = [](Node& node) { node.created = kNow; }});
    return Explained(builder, {}, now).FindNode("a")->state;
  };
  ResourceSlice half = GpuSliceOn("a", 1);
  half.slice_count = 2;
  EXPECT_EQ(state({}, kNow), NodeState::kStarting);
  EXPECT_EQ(state(ClusterBuilder().Add(Freeze(std::move(half))), kNow), NodeState::kStarting);
  EXPECT_EQ(state(ClusterBuilder().Add(Freeze(GpuSliceOn("a", 1))), kNow), NodeState::kReady);
  EXPECT_EQ(state({}, kNow + Policy().health.max_startup_time), NodeState::kReady);
}

TEST(TemplateDevices, ShowTheGpuThatALabelPromises) {
  const auto state = [](std::string_view version, int gpus) {
    Policy policy = PolicyOf(version);
    policy.health.gpu_label = "accelerator";
    ClusterBuilder builder;
    builder.AddNode({.name = "a", .labels = {{"accelerator", "a100"}}});
    return Explained(builder.Add(Freeze(GpuSliceOn("a", gpus))), policy).FindNode("a")->state;
  };
  EXPECT_EQ(state("ebb", 1), NodeState::kReady);
  EXPECT_EQ(state("ebb", 0), NodeState::kUnready);
  EXPECT_EQ(state("1.36", 1), NodeState::kUnready);
}

}  // namespace
}  // namespace ebb::decide
