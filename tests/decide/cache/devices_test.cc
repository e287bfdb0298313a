#include <sstream>
#include <string>

#include <fmt/format.h>

#include "base/random.h"
#include "decide/deciding.h"
#include "explain/explanation.h"

namespace ebb::decide::devices {
namespace {

constexpr int kNodes = 5;
constexpr int kDevices = 3;

Symbol NodeName(std::int64_t index) { return fmt::format("node-{}", index); }

ResourceSlicePtr SliceOf(const Symbol& node, std::int64_t devices) {
  ResourceSlice slice{.name = node, .driver = "gpu.example.com", .pool = node, .reach = {node}};
  for (int at = 0; at < devices; ++at) slice.devices.push_back({fmt::format("gpu-{}", at)});
  return Freeze(std::move(slice));
}

/// Each device may have one claim, which has the name of its pod.
void ChangeSomething(Cluster& cluster, Random& random) {
  const Symbol node = NodeName(random.Below(kNodes));
  const Symbol device = fmt::format("gpu-{}", random.Below(kDevices));
  const ObjectKey key{"default", fmt::format("{}-{}", node, device)};
  const bool shared = random.Below(3) == 0;
  const DeviceAlternative way{.device_class = "gpu", .count = random.Below(4) == 0 ? 2 : 1};
  const ResourceClaim claim{
      .key = key,
      .owner = shared ? Symbol() : key.name,
      .spec = Shared<ClaimSpec>(ClaimSpec{{{"gpu", {way}}}}),
      .allocation =
          DeviceAllocation{{{"gpu.example.com", node, device}},
                           NodeSelector{{{.fields = {{"metadata.name", Operator::kIn, {node}}}}}}}};
  Pod pod = *test::MakePod({.name = key.name,
                            .node = random.Below(5) == 0 ? Symbol() : node,
                            .kind = {},
                            .annotations = {{known::kSafeToEvict, known::kTrue}}});
  pod.claims = {{"gpu", key.name, shared ? "" : "one-gpu"}};
  switch (random.Below(7)) {
    case 0:
      return cluster.Upsert(SliceOf(node, random.Below(kDevices + 1)));
    case 1:
      return cluster.Erase(Kind::kResourceClaim, key);
    case 2:
      return cluster.Erase(Kind::kPod, key);
    case 3:
      return cluster.Upsert(Freeze(std::move(pod)));
    case 4:
      return cluster.Upsert(Freeze(ResourceClaimTemplate{{"default", "one-gpu"}, claim.spec}));
    default:
      cluster.Upsert(Freeze(claim));
      cluster.Upsert(Freeze(std::move(pod)));
  }
}

std::string AnswerOf(Engine& engine, const Cluster& cluster, const Policy& policy) {
  const Plan plan = engine.Decide({cluster, policy, {}, kNow}, kExplain);
  std::ostringstream out;
  report::WriteJson({cluster, policy, plan}, out);
  return out.str();
}

TEST(DeviceCache, AnEngineThatFollowsClaimsAndSlicesAgreesWithAFreshOne) {
  int refused = 0;
  int moved = 0;
  for (std::uint64_t seed = 1; seed <= 12 && !HasFailure(); ++seed) {
    ClusterBuilder builder;
    builder.Add(Freeze(DeviceClass{"gpu"}));
    for (int node = 0; node < kNodes; ++node) {
      builder.AddNode({.name = NodeName(node)}).Add(SliceOf(NodeName(node), kDevices));
    }
    Cluster cluster = builder.Build();
    const Policy policy = PolicyOf(seed % 2 == 0 ? "1.36" : "ebb");
    Random random(seed);
    Engine following(1);
    for (int step = 0; step < 60; ++step) {
      ChangeSomething(cluster, random);
      Engine fresh(1);
      const std::string answer = AnswerOf(following, cluster, policy);
      ASSERT_EQ(answer, AnswerOf(fresh, cluster, policy)) << "seed " << seed << ", step " << step;
      refused += answer.find("matching device") != std::string::npos ? 1 : 0;
      moved += answer.find("\"to\"") != std::string::npos ? 1 : 0;
    }
  }
  EXPECT_GT(refused, 20);
  EXPECT_GT(moved, 20);
}

}  // namespace
}  // namespace ebb::decide::devices
