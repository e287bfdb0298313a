#include "sim/scenario/random_scenario.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/hash.h"
#include "base/random.h"
#include "sim/scenario/fault.h"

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

constexpr std::string_view kByHost = "kubernetes.io/hostname";
constexpr std::string_view kByZone = "topology.kubernetes.io/zone";

std::string AffinityOf(std::string_view app, std::string_view kind, std::string_view topology) {
  return fmt::format(
      "affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: "
      "[{{topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}}",
      kind, topology, app);
}

std::string SpreadOf(std::string_view app, std::string_view topology) {
  return fmt::format(
      "topologySpreadConstraints: [{{maxSkew: 1, topologyKey: {}, whenUnsatisfiable: "
      "DoNotSchedule, labelSelector: {{matchLabels: {{app: {}}}}}}}]",
      topology, app);
}

/// Under constant demand, a large node costs a little more than two small ones and holds a little
/// more, and pods that keep apart decide which is the cheaper.
std::string SwappingCluster(Random& random, std::string_view more_flags) {
  const int price = random.Between(300, 340);
  const int large = random.Between(7, 8);
  const int held = random.Between(2, 3);
  const int spread = random.Between(3, 4);
  return fmt::format(
      R"(flags:
- --consolidation=replace
- --scale-down-unneeded-time=1m
- --scale-down-delay-after-add=30s
- --max-node-provision-time=3m
- --max-node-startup-time=3m
- --max-node-group-backoff-duration=5m
{}groups:
- {{name: g0, max: 16, cpu: 4, memory: 32Gi, price: 0.133, boot: 30s}}
- {{name: g1, max: 8, size: 2, cpu: 8, memory: 64Gi, price: 0.{}, boot: 30s}}
- {{name: g2, max: 4, size: 1, cpu: 4, memory: 8Gi, price: 0.154, boot: 30s}}
workloads:
- {{name: agent, kind: DaemonSet, cpu: 200m}}
- {{name: app0, cpu: 3, replicas: {}, budget: {{maxUnavailable: 0}}}}
- {{name: app1, cpu: 500m, replicas: {}, spec: {{{}}}}}
- {{name: app2, cpu: 1, replicas: {}, spec: {{{}}}}}
- {{name: app3, cpu: 500m, replicas: {}, spec: {{{}}}}}
- {{name: app4, cpu: 3, replicas: {}, budget: {{maxUnavailable: 1}}}}
)",
      more_flags, price, held, large - 1, AffinityOf("app1", "podAntiAffinity", kByHost), spread,
      SpreadOf("app2", kByHost), large - 2, AffinityOf("app3", "podAntiAffinity", kByHost), large);
}

/// The cost policy, steering and the renewal of nodes. They have a stream of their own, so that
/// the rest of a seed's scenario is the same with or without them.
struct CostDraw {
  explicit CostDraw(std::uint64_t seed) {
    Random random(MixHash(Random(seed).Next(), HashText("cost")));
    const bool cost = random.Chance(0.4);
    if (cost) flags += "- --consolidation=cost\n";
    if (cost && random.Chance(0.7)) {
      flags += "- --scale-down-unneeded-time=10s\n- --scale-down-delay-after-add=0s\n";
    }
    if (random.Chance(cost ? 0.8 : 0.08)) {
      const double kind = random.Fraction();
      closes = kind < 0.7;
      flags += fmt::format("- --steer={}\n", closes ? "hard" : kind < 0.85 ? "soft" : "off");
    }
    // The nodes of the start expire soon, and no new one before the run has ended.
    if (random.Chance(0.08)) {
      flags += fmt::format("- --max-node-age={}s\n", kMaxAgeSeconds);
      age = kMaxAgeSeconds + random.Between(-900, 300);
    }
    if (random.Chance(0.08)) {
      flags += "- --expander=priority\n- --return-to-preferred-group\n";
      const int first = random.Between(0, 2);
      objects = fmt::format(R"(objects:
- apiVersion: v1
  kind: ConfigMap
  metadata: {{name: cluster-autoscaler-priority-expander, namespace: kube-system}}
  data: {{priorities: "20: [g{}]\n10: [g.]"}}
)",
                            first);
    }
  }

  static constexpr int kMaxAgeSeconds = 300 * 24 * 3600;

  std::string flags;
  std::string objects;
  bool closes = false;
  /// In seconds, of the nodes at the start; 0 if it does not matter.
  int age = 0;
};

/// Each draw is a statement of its own, because compilers evaluate arguments in different orders.
class ScenarioDraft {
 public:
  explicit ScenarioDraft(std::uint64_t seed) : random_(Random(seed).Next()), cost_(seed) {}

  std::string Write() {
    text_ = fmt::format("apiVersion: ebb/v1\nkind: Scenario\nduration: {}s\nsettle: true\n",
                        kRandomSeconds);
    text_ += "description: A small random cluster under random faults.\n";
    elects_ = random_.Chance(0.8);
    text_ += fmt::format("autoscalers: {}\n", elects_ ? 2 : 1);
    text_ += cost_.objects;
    const double plot = random_.Fraction();
    if (plot < 0.03) return text_ + SwappingCluster(random_, cost_.flags);
    plot_ = plot < 0.13 ? Plot::kRush : plot < 0.18 ? Plot::kHandLabel : Plot::kNone;
    text_ += "groups:\n";
    groups_ = random_.Between(plot_ == Plot::kRush ? 2 : 1, 3);
    for (int group = 0; group < groups_; ++group) WriteGroup(group);
    WriteFlags();
    if (random_.Chance(heals_ ? 0.35 : 0.1)) WriteTotals();
    text_ += cost_.flags;
    text_ += "workloads:\n";
    if (random_.Chance(0.7)) WriteDaemonSet();
    if (plot_ == Plot::kRush) WriteRush();
    if (plot_ == Plot::kHandLabel) WriteLabelSeekers();
    const int services = plot_ == Plot::kNone ? random_.Between(2, 5) : random_.Between(0, 2);
    for (int count = services; count > 0; --count) WriteService(count);
    for (int count = random_.Between(0, 2); count > 0; --count) WriteArrivals(count);
    text_ += "faults:\n";
    if (plot_ == Plot::kHandLabel) text_ += "- {kind: label, node: g0-1}\n";
    // Crashes find the most, so they get more than their share.
    for (int count = random_.Between(2, 9); count > 0; --count) {
      WriteFault(random_.Chance(0.12) ? FaultKind::kCrash : AnyFault());
    }
    for (int count = heals_ ? random_.Between(1, 3) : 0; count > 0; --count) {
      WriteFault(random_.Chance(0.7) ? FaultKind::kCondition : FaultKind::kNodeDeath);
    }
    for (const FaultKind kind : {FaultKind::kRestart, FaultKind::kSchedulerBackoff}) {
      if (cost_.closes && random_.Chance(0.4)) WriteFault(kind);
    }
    return text_;
  }

 private:
  /// What some clusters are built round, since chance alone would hardly ever bring it about.
  enum class Plot : std::uint8_t {
    kNone,
    kRush,       ///< Pods that each fill a node come at once, and some of them are choosy.
    kHandLabel,  ///< Pods keep coming that need a label which one node was given by hand.
  };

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
  /// The scheduler's back-off comes with steering.
  FaultKind AnyFault() {
    const std::size_t index = random_.Below(kFaultNames.size() - 1);
    return FaultKind(FaultKind(index) < FaultKind::kSchedulerBackoff ? index : index + 1);
  }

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

  /// Near the size that the cluster starts with, on either side.
  void WriteTotals() {
    const int which = random_.Between(0, gpus_ > 0 ? 3 : 2);
    const int start = which == 3 ? gpus_ : cores_;
    const int min = std::max(0, start - random_.Between(0, which == 3 ? 1 : 6));
    const int max = std::max(1, start + random_.Between(0, which == 3 ? 3 : 24));
    if (which <= 1) text_ += fmt::format("- --cores-total={}:{}\n", min, max);
    if (which == 2) text_ += fmt::format("- --memory-total={}:{}\n", 4 * min, 4 * max);
    if (which == 3) text_ += fmt::format("- --gpu-total=gpu:{}:{}\n", min, max);
  }

  void WriteGroup(int index) {
    text_ += fmt::format("- name: g{}\n", index);
    const int min = random_.Chance(0.3) ? random_.Between(1, 2) : 0;
    const int max = min + random_.Between(2, 6) + (plot_ == Plot::kNone ? 0 : 8);
    const int cores = plot_ == Plot::kNone ? 2 << random_.Between(0, 2) : 4;
    const int size = plot_ == Plot::kNone ? random_.Between(min, max) : std::max(min, 1);
    cores_ += size * cores;
    Field("min", min);
    Field("max", max);
    Field("size", size);
    Field("cpu", cores);
    Field("memory", fmt::format("{}Gi", (plot_ == Plot::kRush && index == 0 ? 8 : 4) * cores));
    Field("price", cores * random_.Between(3, 7) / 100.0);
    Field("zone", OneOf({"a", "b"}));
    Seconds("boot", 15, 70);
    if (cost_.age > 0) Field("age", fmt::format("{}s", cost_.age));
    if (index == 0 || plot_ != Plot::kNone || !random_.Chance(0.25)) return;
    const int gpus = random_.Between(1, 2);
    gpus_ += size * gpus;
    Field("gpus", gpus);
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
    if (random_.Chance(0.05)) Field("labels", "{notebook-name: lab}");
    const std::string_view topology = OneOf({kByHost, kByZone});
    const std::array<std::string, 11> specs = {
        fmt::format("nodeSelector: {{pool: {}}}", AnyGroup()),
        AffinityOf(name, "podAntiAffinity", topology),
        AffinityOf(name, "podAffinity", topology),
        SpreadOf(name, topology),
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

  void WriteRush() {
    const int at = random_.Between(0, 600);
    const auto replicas = [&](int low, int high) {
      const int count = random_.Between(low, high);
      Field("replicas",
            fmt::format("{{{}s: {}, {}s: {}}}", at, count, at + 400, random_.Between(0, 1)));
    };
    text_ += "- name: bulk\n  cpu: 3\n  memory: 14Gi\n";
    replicas(4, 7);
    text_ += "- name: choosy\n  cpu: 2\n  memory: 2Gi\n";
    replicas(2, 3);
    const std::array<std::string, 4> specs = {
        "nodeSelector: {pool: g0}", "nodeSelector: {topology.kubernetes.io/zone: a}",
        SpreadOf("choosy", kByZone), AffinityOf("choosy", "podAntiAffinity", kByZone)};
    Field("spec", "{" + random_.Pick(specs) + "}");
  }

  void WriteLabelSeekers() {
    text_ += "- name: seeker\n  cpu: 600m\n";
    Field("spec", fmt::format("{{nodeSelector: {{{}: \"true\"}}}}", kFaultLabel));
    std::vector<std::string> steps = {"0s: 6"};
    int at = 70;
    for (int replicas = 7; replicas < 22; ++replicas) {
      at += random_.Between(8, 25);
      steps.push_back(fmt::format("{}s: {}", at, replicas));
    }
    steps.push_back(fmt::format("{}s: {}", at + 200, random_.Between(0, 8)));
    Field("replicas", fmt::format("{{{}}}", fmt::join(steps, ", ")));
  }

  void WriteService(int index) {
    const std::string name = fmt::format("app{}", index);
    text_ += fmt::format("- name: {}\n", name);
    const bool stateful = random_.Chance(0.25);
    if (stateful) Field("kind", "StatefulSet");
    if (stateful && random_.Chance(0.5)) Field("volume", OneOf({"true", "true", "local"}));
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
    // Some come so steadily that one does during most boots.
    Field("arrivals", random_.Between(5, random_.Chance(0.15) ? 120 : 30));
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
    } else if (kind == kSlowCalls) {
      Seconds("for", 60, 900);
    } else if (kind != kRestart && kind != kNodeLoss &&
               (kind < kNodeDeath || random_.Chance(0.7))) {
      Seconds("for", 60, 600);
    }
    if (kind == kCrash) Field("chance", OneOf({"0.05", "0.15", "0.4"}));
    if (kind == kApiErrors || kind == kTimeouts) Field("chance", OneOf({"0.05", "0.2", "0.5"}));
    if (kind == kStockOut || kind == kNeverJoin) Field("chance", OneOf({"0.5", "1"}));
    if (kind == kStockOut && random_.Chance(0.5)) Field("group", AnyGroup());
    if (kind == kSlowCalls || kind == kLateCalls || kind == kShortList || kind == kWrongMachine) {
      Field("chance", OneOf({"0.3", "1", "1"}));
    }
    if (kind == kSlowCalls) Seconds("amount", 6, 20);
    if (kind == kLateCalls) Seconds("amount", 30, 600);
    if (kind == kSilentWatch && random_.Chance(0.7)) Field("watch", OneOf({"Node", "Pod"}));
    if (kind == kLateWatch) Seconds("amount", 1, 30);
    if (kind == kClockSkew) Seconds("amount", 5, 90);
    if (kind >= kNodeDeath) Field("count", random_.Between(1, 2));
  }

  Random random_;
  CostDraw cost_;
  std::string text_;
  bool elects_ = false;
  bool heals_ = false;
  bool has_gpus_ = false;
  Plot plot_ = Plot::kNone;
  int groups_ = 1;
  /// Of the nodes at the start.
  int cores_ = 0;
  int gpus_ = 0;
};

}  // namespace

std::string RandomScenario(std::uint64_t seed) { return ScenarioDraft(seed).Write(); }

}  // namespace ebb::sim
