#include "sim/scenario/trace_scenario.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "catalog/csv_table.h"
#include "sim/scenario/scenario.h"

namespace ebb::sim {
namespace {

using catalog::CsvTable;

struct PodColumn {
  enum : std::uint8_t {
    kArrival,
    kDuration,
    kCpu,
    kMemory,
    kGpus,
    kEvictable,
    kWorkload,
    kPool,
    kKind
  };
};
constexpr auto kPodColumns = std::to_array<std::string_view>(
    {"arrival", "duration", "cpu", "memory", "gpus", "evictable", "workload", "pool", "kind"});

struct MachineColumn {
  enum : std::uint8_t {
    kName,
    kPrice,
    kCpu,
    kMemory,
    kGpus,
    kBoot,
    kCores,
    kGib,
    kMin,
    kMax,
    kPool
  };
};
constexpr auto kMachineColumns = std::to_array<std::string_view>(
    {"name", "price", "cpu", "memory", "gpus", "boot", "cores", "gib", "min", "max", "pool"});

constexpr std::int64_t kLongestSeconds = kLongestSimulation / std::chrono::seconds(1);
constexpr std::int64_t kMostUnits = 1'000'000'000;
constexpr std::int64_t kMostGpus = 1024;
constexpr std::int64_t kMostMachines = 10'000;
constexpr std::int64_t kUsualMaximum = 1000;
constexpr std::string_view kPoolLabel = "simulate.ebb.dev/pool";

/// In millicores and MiB.
struct TraceSize {
  std::int64_t cpu = 0;
  std::int64_t memory = 0;

  auto operator<=>(const TraceSize&) const = default;
};

struct TraceMachine {
  std::string name;
  double price = 0;
  TraceSize room;
  TraceSize nominal;
  std::int64_t gpus = 0;
  std::int64_t boot = 0;
  std::int64_t min = 0;
  std::int64_t max = 0;
  std::string pool;
};

/// What the rows of one workload have in common.
struct TraceShape {
  std::string workload;
  std::string_view kind;
  TraceSize size;
  std::int64_t gpus = 0;
  bool evictable = true;
  std::string pool;

  auto operator<=>(const TraceShape&) const = default;
};

struct TraceWorkload {
  TraceShape shape;
  /// Of each pod, in seconds: its arrival and its duration.
  std::vector<std::pair<std::int64_t, std::int64_t>> lives;
};

/// Without a `fallback`, the cell may not be empty.
Result<std::int64_t> CountIn(const CsvTable::Row& row, std::size_t column, std::string_view unit,
                             std::int64_t min, std::int64_t max,
                             std::optional<std::int64_t> fallback = std::nullopt) {
  const Result<std::optional<std::int64_t>> cell = row.Whole(column);
  if (cell && !*cell && fallback) return *fallback;
  if (cell && *cell && **cell >= min && **cell <= max) return **cell;
  return row.Refuse(
      column, fmt::format("a whole number of {} from {} {}, with no separator or unit", unit, min,
                          max == kMostUnits ? "up" : fmt::format("to {}", max)));
}

/// Makes names that Kubernetes takes, and none twice.
class TraceNames {
 public:
  std::string Take(std::string_view wanted) {
    constexpr std::size_t kLongestStem = 52;
    std::string stem = Lower(wanted.substr(0, kLongestStem));
    std::ranges::replace_if(stem, [](char c) { return !IsDigit(c) && (c < 'a' || c > 'z'); }, '-');
    std::string name = stem;
    while (!taken_.insert(name).second) name = fmt::format("{}-{}", stem, 1 + ++repeats_[stem]);
    return name;
  }

 private:
  HashSet<std::string> taken_;
  HashMap<std::string, std::int64_t> repeats_;
};

/// The nominal size, given in `scale` of the room's units. If it is empty, all of it is room.
Result<std::int64_t> NominalIn(const CsvTable::Row& row, std::size_t column, double scale,
                               std::int64_t room, std::string_view room_name) {
  EBB_LET(figure, row.Figure(column));
  const std::int64_t nominal = figure ? std::llround(*figure * scale) : room;
  if (nominal >= room && nominal <= kMostUnits) return nominal;
  return row.Refuse(
      column, fmt::format("the machine's size, of which its {} {} are a part", room, room_name));
}

Result<TraceMachine> ReadMachineRow(const CsvTable::Row& row) {
  using Column = MachineColumn;
  if (IsAnyOf(Lower(row.Text(Column::kName)), {"", "total", "grand total", "sum"})) {
    return row.Refuse(Column::kName, "that of a machine type");
  }
  const std::optional<double> price = row.Figure(Column::kPrice).value_or(std::nullopt);
  if (!price || *price > 1e6)
    return row.Refuse(Column::kPrice, "a plain number per hour, such as 0.25");
  EBB_LET(cpu, CountIn(row, Column::kCpu, "millicores", 1, kMostUnits));
  EBB_LET(memory, CountIn(row, Column::kMemory, "MiB", 1, kMostUnits));
  EBB_LET(gpus, CountIn(row, Column::kGpus, "GPUs", 0, kMostGpus, 0));
  EBB_LET(boot, CountIn(row, Column::kBoot, "seconds", 0, kLongestSeconds, 90));
  EBB_LET(cores, NominalIn(row, Column::kCores, 1000, cpu, "millicores"));
  EBB_LET(mib, NominalIn(row, Column::kGib, 1024, memory, "MiB"));
  EBB_LET(min, CountIn(row, Column::kMin, "machines", 0, kMostMachines, 0));
  EBB_LET(max,
          CountIn(row, Column::kMax, "machines", min, kMostMachines, std::max(min, kUsualMaximum)));
  return TraceMachine{std::string(row.Text(Column::kName)),
                      *price,
                      {cpu, memory},
                      {cores, mib},
                      gpus,
                      boot,
                      min,
                      max,
                      std::string(row.Text(Column::kPool))};
}

Result<TraceShape> ReadShapeRow(const CsvTable::Row& row) {
  using Column = PodColumn;
  EBB_LET(cpu, CountIn(row, Column::kCpu, "millicores", 0, kMostUnits));
  EBB_LET(memory, CountIn(row, Column::kMemory, "MiB", 0, kMostUnits));
  EBB_LET(gpus, CountIn(row, Column::kGpus, "GPUs", 0, kMostGpus, 0));
  const std::string evictable = Lower(row.Text(Column::kEvictable));
  const bool stays = IsAnyOf(evictable, {"0", "0.0", "false", "no"});
  if (!stays && !IsAnyOf(evictable, {"", "1", "1.0", "true", "yes"}))
    return row.Refuse(Column::kEvictable, "1 or 0");
  const std::string kind = Lower(row.Text(Column::kKind));
  if (!IsAnyOf(kind, {"", "deployment", "job", "pod"}))
    return row.Refuse(Column::kKind, "Deployment, Job or Pod");
  const std::string_view name = row.Text(Column::kWorkload);
  return TraceShape{name.empty() ? fmt::format("line-{}", row.line()) : std::string(name),
                    kind == "job"   ? "Job"
                    : kind == "pod" ? "Pod"
                                    : "Deployment",
                    {cpu, memory},
                    gpus,
                    !stays,
                    std::string(row.Text(Column::kPool))};
}

class TraceDraft {
 public:
  Result<> ReadMachines(const CsvFile& file) {
    using Column = MachineColumn;
    EBB_LET(table,
            CsvTable::Read(file.text, file.name, {"a list of machines", kMachineColumns, 8}));
    EBB_TRY(table.Need({Column::kPrice, Column::kCpu, Column::kMemory}));
    HashMap<std::string, std::size_t> lines;
    TraceNames pool_names;
    return table.ForEachRow([&](const CsvTable::Row& row) -> Result<> {
      EBB_LET(machine, ReadMachineRow(row));
      const auto [first, added] = lines.try_emplace(machine.name + '\n' + machine.pool, row.line());
      if (!added)
        return BadInput(
            fmt::format("{} is on line {} too", row.Shown(Column::kName), first->second));
      if (!machine.pool.empty() && !pools_.contains(machine.pool))
        pools_[machine.pool] = pool_names.Take(machine.pool);
      agent_.cpu = std::min(agent_.cpu, machine.nominal.cpu - machine.room.cpu);
      agent_.memory = std::min(agent_.memory, machine.nominal.memory - machine.room.memory);
      machines_.push_back(std::move(machine));
      return {};
    });
  }

  Result<> ReadPods(const CsvFile& file) {
    using Column = PodColumn;
    EBB_LET(table, CsvTable::Read(file.text, file.name, {"a trace", kPodColumns, 7}));
    EBB_TRY(table.Need({Column::kDuration, Column::kCpu, Column::kMemory}));
    std::map<TraceShape, std::size_t> places;
    return table.ForEachRow([&](const CsvTable::Row& row) -> Result<> {
      EBB_LET(arrival,
              CountIn(row, Column::kArrival, "seconds since the start", 0, kLongestSeconds));
      EBB_LET(duration, CountIn(row, Column::kDuration, "seconds", 0, kLongestSeconds - arrival));
      EBB_LET(shape, ReadShapeRow(row));
      if (!shape.pool.empty() && !pools_.contains(shape.pool))
        return row.Refuse(Column::kPool, "the pool of one of the machines, or empty");
      const auto [place, added] = places.try_emplace(shape, workloads_.size());
      if (added) workloads_.push_back({std::move(shape)});
      workloads_[place->second].lives.emplace_back(arrival, duration);
      end_ = std::max(end_, arrival + duration);
      return {};
    });
  }

  [[nodiscard]] std::string Write() const {
    std::string text =
        fmt::format("apiVersion: ebb/v1\nkind: Scenario\nduration: {}s\ngroups:\n", end_);
    TraceNames groups;
    for (const TraceMachine& machine : machines_) {
      text += fmt::format("- {{name: \"{}\", {}}}\n", groups.Take(machine.name), FieldsOf(machine));
    }
    text += fmt::format(
        "workloads:\n- {{name: node-agent, namespace: kube-system, kind: DaemonSet, cpu: {}m, "
        "memory: {}Mi, spec: {{tolerations: [{{operator: Exists}}]}}}}\n",
        agent_.cpu, agent_.memory);
    TraceNames names;
    for (const TraceWorkload& each : workloads_) {
      text += fmt::format("- {{name: \"{}\", {}, {}}}\n", names.Take(each.shape.workload),
                          FieldsOf(each.shape), DemandOf(each));
    }
    return text;
  }

 private:
  [[nodiscard]] std::string PoolLabel(const std::string& pool) const {
    return fmt::format("{{{}: \"{}\"}}", kPoolLabel, pools_.at(pool));
  }

  [[nodiscard]] std::string FieldsOf(const TraceMachine& machine) const {
    std::string fields = fmt::format(
        "min: {}, max: {}, cpu: {}m, memory: {}Mi, reserved: {{cpu: {}m, memory: {}Mi}}, "
        "price: {}, boot: {}s",
        machine.min, machine.max, machine.nominal.cpu, machine.nominal.memory,
        machine.nominal.cpu - machine.room.cpu - agent_.cpu,
        machine.nominal.memory - machine.room.memory - agent_.memory, machine.price, machine.boot);
    if (machine.gpus > 0)
      fields += fmt::format(", gpus: {}, taints: [\"nvidia.com/gpu:NoSchedule\"]", machine.gpus);
    if (!machine.pool.empty()) fields += ", labels: " + PoolLabel(machine.pool);
    return fields;
  }

  [[nodiscard]] std::string FieldsOf(const TraceShape& shape) const {
    std::string fields = fmt::format("cpu: {}m, memory: {}Mi", shape.size.cpu, shape.size.memory);
    if (!shape.evictable) fields += ", safeToEvict: false";
    std::vector<std::string> spec;
    if (shape.gpus > 0) {
      fields += fmt::format(", gpus: {}", shape.gpus);
      spec.emplace_back("tolerations: [{key: nvidia.com/gpu, operator: Exists}]");
    }
    if (!shape.pool.empty()) spec.push_back("nodeSelector: " + PoolLabel(shape.pool));
    return spec.empty() ? fields : fmt::format("{}, spec: {{{}}}", fields, fmt::join(spec, ", "));
  }

  [[nodiscard]] std::string DemandOf(const TraceWorkload& workload) const {
    std::vector<std::string> steps;
    if (ArrivesAndEnds(workload.shape.kind)) {
      for (const auto& [arrival, duration] : workload.lives) {
        steps.push_back(
            fmt::format("{{at: {}s, runtime: {}s}}", arrival, std::max<std::int64_t>(duration, 1)));
      }
      // The duration is all of its time on a node.
      return fmt::format("kind: {}, start: 0s, arrivals: [{}]", workload.shape.kind,
                         fmt::join(steps, ", "));
    }
    std::map<std::int64_t, std::int64_t> changes;
    for (const auto& [arrival, duration] : workload.lives) {
      ++changes[arrival];
      --changes[arrival + duration];
    }
    std::int64_t replicas = 0;
    for (const auto& [at, change] : changes) {
      replicas += change;
      if (at < end_) steps.push_back(fmt::format("{}s: {}", at, replicas));
    }
    return fmt::format("replicas: {{{}}}", fmt::join(steps, ", "));
  }

  std::vector<TraceMachine> machines_;
  /// The label's value for each pool.
  std::map<std::string, std::string> pools_;
  /// A DaemonSet of a usual size, within what the list has taken off every machine.
  TraceSize agent_{250, 400};
  std::vector<TraceWorkload> workloads_;
  std::int64_t end_ = 1;
};

}  // namespace

Result<std::string> TraceScenario(const CsvFile& pods, const CsvFile& machines) {
  TraceDraft draft;
  EBB_TRY(draft.ReadMachines(machines));
  EBB_TRY(draft.ReadPods(pods));
  return draft.Write();
}

}  // namespace ebb::sim
