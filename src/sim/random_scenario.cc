#include "sim/random_scenario.h"

#include <array>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "model/random.h"
#include "sim/fault.h"

namespace ebb::sim {
namespace {

constexpr int kRandomSeconds = 1200;
constexpr std::array<std::string_view, 12> kRareFlags = {"--scan-interval=30s",
                                                         "--frequent-loops-enabled=false",
                                                         "--node-deletion-batcher-interval=15s",
                                                         "--node-delete-delay-after-taint=0s",
                                                         "--daemonset-eviction-for-empty-nodes",
                                                         "--scale-down-delay-type-local",
                                                         "--scale-down-delay-after-delete=40s",
                                                         "--max-scale-down-parallelism=1",
                                                         "--max-bulk-soft-taint-count=1",
                                                         "--max-nodes-total=6",
                                                         "--skip-nodes-with-local-storage=false",
                                                         "--new-pod-scale-up-delay=20s"};

/// Each draw is a statement of its own, because compilers evaluate arguments in different orders.
class ScenarioDraft {
 public:
  explicit ScenarioDraft(std::uint64_t seed) : random_(Random(seed).Next()) {}

  std::string Write() {
    text_ = fmt::format("apiVersion: ebb/v1\nkind: Scenario\nduration: {}s\nsettle: true\n",
                        kRandomSeconds);
    text_ += "description: A small random cluster under random faults.\n";
    elects_ = random_.Chance(0.8);
    text_ += fmt::format("autoscalers: {}\n", elects_ ? 2 : 1);
    WriteFlags();
    text_ += "groups:\n";
    groups_ = random_.Between(1, 3);
    for (int group = 0; group < groups_; ++group) WriteGroup(group);
    text_ += "workloads:\n";
    if (random_.Chance(0.7)) WriteDaemonSet();
    for (int count = random_.Between(2, 5); count > 0; --count) WriteService(count);
    for (int count = random_.Between(0, 2); count > 0; --count) WriteArrivals(count);
    text_ += "faults:\n";
    // Crashes find the most, so they get more than their share.
    for (int count = random_.Between(2, 9); count > 0; --count) {
      WriteFault(random_.Chance(0.12) ? FaultKind::kCrash
                                      : FaultKind(random_.Below(kFaultNames.size())));
    }
    for (int count = heals_ ? random_.Between(1, 3) : 0; count > 0; --count) {
      WriteFault(random_.Chance(0.7) ? FaultKind::kCondition : FaultKind::kNodeDeath);
    }
    return text_;
  }

 private:
  std::string_view OneOf(std::initializer_list<std::string_view> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }
  template <typename Value>
  void Field(std::string_view name, const Value& value) {
    text_ += fmt::format("  {}: {}\n", name, value);
  }
  void Seconds(std::string_view name, int low, int high) {
    Field(name, fmt::format("{}s", random_.Between(low, high)));
  }
  std::string AnyGroup() { return fmt::format("g{}", random_.Below(groups_)); }

  void WriteFlags() {
    text_ += "flags:\n";
    const auto flag = [&](std::string_view name, std::initializer_list<std::string_view> values) {
      text_ += fmt::format("- --{}={}\n", name, OneOf(values));
    };
    flag("scale-down-unneeded-time", {"10s", "30s", "1m", "2m"});
    flag("scale-down-unready-time", {"1m", "3m"});
    flag("scale-down-delay-after-add", {"0s", "30s", "2m"});
    flag("scale-down-delay-after-failure", {"30s", "1m"});
    flag("scale-down-utilization-threshold", {"0.5", "0.5", "0.7", "1"});
    flag("max-drain-parallelism", {"1", "1", "3"});
    flag("cordon-node-before-terminating", {"true", "true", "false"});
    if (random_.Chance(0.15)) {
      flag("drain-priority-config", {"1000:40,0:20", "500:15,0:100"});
    } else {
      flag("max-graceful-termination-sec", {"40", "120"});
    }
    flag("max-pod-eviction-time", {"30s", "2m"});
    flag("max-node-provision-time", {"3m", "4m"});
    flag("max-node-startup-time", {"3m"});
    flag("initial-node-group-backoff-duration", {"30s", "1m"});
    flag("max-node-group-backoff-duration", {"2m"});
    flag("blocking-system-pod-distruption-timeout", {"5m", "1000h"});
    flag("expander", {"least-waste", "least-waste", "random", "most-pods", "price"});
    flag("balance-similar-node-groups", {"false", "false", "true"});
    flag("enforce-node-group-min-size", {"false", "false", "true"});
    // A taint on every node of a group that ebb has seen cannot be told from the group's own.
    flag("status-taint", {kFaultTaint});
    for (const std::string_view rare : kRareFlags) {
      if (random_.Chance(0.08)) text_ += fmt::format("- {}\n", rare);
    }
    if (random_.Chance(0.4)) flag("consolidation", {"repack", "replace", "replace"});
    if (random_.Chance(0.25)) {
      flag("surge-before-eviction", {"true"});
      flag("surge-timeout", {"30s", "2m"});
    }
    if (random_.Chance(0.15)) flag("wait-for-jobs", {"2m", "1h"});
    if (random_.Chance(0.06)) flag("max-evictions-per-workload-per-hour", {"2", "5"});
    if (random_.Chance(0.06)) flag("spare-capacity", {"g0:1", "g0:cpu=1"});
    if (random_.Chance(0.04)) flag("disruption-window", {"00:45-12:00 UTC", "00:12-12:00 UTC"});
    heals_ = random_.Chance(0.35);
    if (!heals_) return;
    flag("heal-condition", {"KernelDeadlock", "KernelDeadlock=True,20s"});
    if (random_.Chance(0.5)) flag("heal-condition", {"Ready=Unknown,30s", "Ready=Unknown,2m"});
    flag("heal-action", {"replace", "replace", "replace", "replace", "drain", "cordon"});
    flag("heal-keep-count", {"false", "false", "true"});
    flag("heal-breaker-count", {"1", "3"});
    flag("heal-breaker-window", {"5m"});
    if (random_.Chance(0.15)) flag("heal-rescue-nodes", {"2"});
    if (random_.Chance(0.15)) flag("heal-evict", {"local-storage,system-pods"});
    if (random_.Chance(0.15)) {
      flag("heal-deadline", {"3m"});
      flag("heal-deadline-evicts", {"false", "true"});
    }
  }

  void WriteGroup(int index) {
    text_ += fmt::format("- name: g{}\n", index);
    const int min = random_.Chance(0.3) ? random_.Between(1, 2) : 0;
    const int max = min + random_.Between(2, 6);
    const int cores = 2 << random_.Between(0, 2);
    Field("min", min);
    Field("max", max);
    Field("size", random_.Between(min, max));
    Field("cpu", cores);
    Field("memory", fmt::format("{}Gi", 4 * cores));
    Field("price", cores * random_.Between(4, 6) / 100.0);
    Field("zone", OneOf({"a", "b"}));
    Seconds("boot", 15, 70);
    if (index == 0 || !random_.Chance(0.25)) return;
    Field("gpus", random_.Between(1, 2));
    Field("taints", "[\"gpu:NoSchedule\"]");
    has_gpus_ = true;
  }

  void WriteDaemonSet() {
    text_ += "- name: agent\n  kind: DaemonSet\n  namespace: kube-system\n  cpu: 100m\n";
    if (random_.Chance(0.5)) Field("spec", "{tolerations: [{operator: Exists}]}");
  }

  void WritePod(const std::string& name) {
    Field("cpu", OneOf({"200m", "300m", "500m", "700m", "1", "1500m", "3"}));
    Field("memory", OneOf({"256Mi", "1Gi", "2Gi", "5Gi"}));
    Seconds("start", 1, 40);
    Seconds("stop", 0, 70);
    if (random_.Chance(0.1)) Field("safeToEvict", OneOf({"true", "false"}));
    if (random_.Chance(0.1)) Field("namespace", "kube-system");
    const std::string selector = fmt::format("labelSelector: {{matchLabels: {{app: {}}}}}", name);
    const std::string_view topology =
        OneOf({"kubernetes.io/hostname", "topology.kubernetes.io/zone"});
    const std::string term =
        fmt::format("{{requiredDuringSchedulingIgnoredDuringExecution: [{{topologyKey: {}, {}}}]}}",
                    topology, selector);
    const std::array<std::string, 11> specs = {
        fmt::format("nodeSelector: {{pool: {}}}", AnyGroup()),
        fmt::format("affinity: {{podAntiAffinity: {}}}", term),
        fmt::format("affinity: {{podAffinity: {}}}", term),
        fmt::format("topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {}, "
                    "whenUnsatisfiable: DoNotSchedule, {}}}]",
                    topology, selector),
        "volumes: [{name: cache, emptyDir: {}}]",
        "terminationGracePeriodSeconds: 90",
        "priority: -20",
        "priority: 1000",
        "tolerations: [{operator: Exists}]",
        "containers: [{name: main, ports: [{containerPort: 80, hostPort: 80}], "
        "resources: {requests: {cpu: 400m}}}]",
        "tolerations: [{key: gpu, operator: Exists}]"};
    if (has_gpus_ && random_.Chance(0.25)) {
      Field("gpus", 1);
      Field("spec", "{" + specs.back() + "}");
    } else if (random_.Chance(0.45)) {
      Field("spec", "{" + random_.Pick(specs) + "}");
    }
  }

  void WriteService(int index) {
    const std::string name = fmt::format("app{}", index);
    text_ += fmt::format("- name: {}\n", name);
    const bool stateful = random_.Chance(0.25);
    if (stateful) Field("kind", "StatefulSet");
    if (stateful && random_.Chance(0.5)) Field("volume", true);
    WritePod(name);
    std::vector<std::string> steps;
    for (int at = 0; at < kRandomSeconds; at += random_.Between(60, 500)) {
      steps.push_back(fmt::format("{}s: {}", at, random_.Between(0, random_.Chance(0.4) ? 9 : 3)));
    }
    Field("replicas", fmt::format("{{{}}}", fmt::join(steps, ", ")));
    if (random_.Chance(0.45)) {
      Field("budget", OneOf({"{maxUnavailable: 1}", "{maxUnavailable: 1}", "{minAvailable: 1}",
                             "{minAvailable: 50%}", "{maxUnavailable: 0}"}));
    }
    if (!stateful && random_.Chance(0.15)) {
      const int at = random_.Between(1, kRandomSeconds - 1);
      Field("changes", fmt::format("{{{}s: {{labels: {{version: v2}}}}}}", at));
    }
  }

  void WriteArrivals(int index) {
    const std::string name = fmt::format("task{}", index);
    text_ += fmt::format("- name: {}\n", name);
    const bool job = random_.Chance(0.7);
    Field("kind", job ? "Job" : "Pod");
    if (job) Field("parallelism", "[1, 4]");
    Field("arrivals", random_.Between(5, 30));
    Field("runtime", "[20s, 4m]");
    WritePod(name);
    if (job && random_.Chance(0.2)) {
      Field("annotations", "{cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion}");
    }
  }

  void WriteFault(FaultKind kind) {
    using enum FaultKind;
    // Without a Lease nothing stops a process that wakes from acting on what it knew long ago.
    if (kind == kPause && !elects_) kind = kCrash;
    text_ += fmt::format("- kind: {}\n", NameOf(kind));
    Seconds("at", 0, kRandomSeconds - 200);
    if (kind == kBrokenWatch || kind == kPause || kind == kPartition) {
      Seconds("for", 5, 120);
    } else if (kind != kRestart && kind != kNodeLoss &&
               (kind < kNodeDeath || random_.Chance(0.7))) {
      Seconds("for", 60, 600);
    }
    if (kind == kCrash) Field("chance", OneOf({"0.05", "0.15", "0.4"}));
    if (kind == kApiErrors || kind == kTimeouts) Field("chance", OneOf({"0.05", "0.2", "0.5"}));
    if (kind == kStockOut || kind == kNeverJoin) Field("chance", OneOf({"0.5", "1"}));
    if (kind == kStockOut && random_.Chance(0.5)) Field("group", AnyGroup());
    if (kind == kLateWatch) Seconds("amount", 1, 30);
    if (kind == kClockSkew) Seconds("amount", 5, 90);
    if (kind >= kNodeDeath) Field("count", random_.Between(1, 2));
  }

  Random random_;
  std::string text_;
  bool elects_ = false;
  bool heals_ = false;
  bool has_gpus_ = false;
  int groups_ = 1;
};

}  // namespace

std::string RandomScenario(std::uint64_t seed) { return ScenarioDraft(seed).Write(); }

}  // namespace ebb::sim
