// engine_bench [BENCHMARK FLAGS] LARGE_DUMP PENDING_DUMP: what a whole-process run cannot show.
// A node's group is its `pool` label. bench/offline.py turns the times into ratios.

#include <map>
#include <string>
#include <thread>
#include <vector>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "base/random.h"
#include "decide/engine.h"
#include "decide/history/apply.h"
#include "ingest/load.h"

namespace ebb {
namespace {

struct Subject {
  Cluster cluster;
  Policy policy;
  History history;
  Time now;

  [[nodiscard]] decide::DecisionInput input() const { return {cluster, policy, history, now}; }
};

Result<Subject> ReadSubject(const std::string& path) {
  EBB_LET(loaded, ingest::Load({&path, 1}));
  std::map<Symbol, NodeGroup> by_name;
  for (const NodePtr& node : loaded.cluster.Nodes()) {
    const Symbol& name = node->labels.Get("pool");
    by_name.try_emplace(name, NodeGroup{.name = name}).first->second.nodes.push_back(node->name);
  }
  std::vector<NodeGroup> groups;
  for (auto& [name, group] : by_name) groups.push_back(std::move(group));
  loaded.cluster.SetGroups(std::move(groups));
  return Subject{.cluster = std::move(loaded.cluster), .now = loaded.newest.value_or(Time())};
}

/// Times a first decision, without the freeing of its cache.
void FullDecision(benchmark::State& state, const Subject* subject) {
  for ([[maybe_unused]] auto iteration : state) {
    {
      decide::Engine engine(std::thread::hardware_concurrency());
      const Plan plan = engine.Decide(subject->input(), decide::kAct);
      state.PauseTiming();
      state.counters["bought"] = 0;
      for (const ScaleUp& up : plan.scale_ups) state.counters["bought"] += up.to - up.from;
    }
    state.ResumeTiming();
  }
}

/// A pod on a random node is deleted, or comes back, and the engine decides again.
void OnePodChanges(benchmark::State& state, const Subject* original) {
  Subject subject = *original;
  decide::Engine engine(std::thread::hardware_concurrency());
  const auto decide = [&] {
    const decide::DecisionInput input = subject.input();
    const Plan plan = engine.Decide(input, decide::kAct);
    history::Apply(subject.history, history::Decided{plan}, input.cluster, input.policy, input.now);
  };
  decide();
  const std::vector<const Host*> hosts = subject.cluster.Hosts();
  Random random(1);
  PodPtr absent;
  for ([[maybe_unused]] auto iteration : state) {
    if (absent) {
      subject.cluster.Upsert(std::exchange(absent, nullptr));
    } else {
      absent = random.Pick(random.Pick(hosts)->pods);
      subject.cluster.Erase(Kind::kPod, absent->key);
    }
    decide();
  }
}

void Reading(benchmark::State& state, const std::string& path) {
  for ([[maybe_unused]] auto iteration : state) {
    {
      const auto loaded = ingest::Load({&path, 1});
      state.PauseTiming();
    }
    state.ResumeTiming();
  }
}

Result<> RunBenchmarks(const std::vector<std::string>& paths) {
  if (paths.size() != 2) return BadInput("usage: engine_bench LARGE_DUMP PENDING_DUMP");
  EBB_LET(large, ReadSubject(paths[0]));
  EBB_LET(pending, ReadSubject(paths[1]));
  for (auto* each : {benchmark::RegisterBenchmark("full decision", FullDecision, &large),
                     benchmark::RegisterBenchmark("one pod changes", OnePodChanges, &large),
                     benchmark::RegisterBenchmark("reading pending pods", Reading, paths[1]),
                     benchmark::RegisterBenchmark("scale-up plan", FullDecision, &pending)}) {
    each->UseRealTime()->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  return {};
}

}  // namespace
}  // namespace ebb

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const auto outcome = ebb::RunBenchmarks({argv + 1, argv + argc});
  if (!outcome) fmt::print(stderr, "{}\n", outcome.error().message);
  return outcome ? 0 : 2;
}
