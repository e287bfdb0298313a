#include "catalog/type_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "catalog/csv_table.h"

namespace ebb::catalog {
namespace {

struct Column {
  enum : std::uint8_t {
    kType,
    kCores,
    kMemory,
    kGpus,
    kArch,
    kMaxPods,
    kOnDemand,
    kSpot,
    kAllocatableCpu,
    kAllocatableMemory,
  };
};

constexpr auto kColumnNames = std::to_array<std::string_view>(
    {"type", "cores", "memory_mib", "gpus", "arch", "max_pods", "on_demand", "spot",
     "allocatable_millicores", "allocatable_memory_mib"});

/// As a label's value may be, which is where a node tells its type.
bool IsTypeName(std::string_view name) {
  return std::ranges::all_of(name, [](char c) {
    return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == '-' ||
           c == '_';
  });
}

Result<Symbol> ReadArchitecture(const CsvTable::Row& row) {
  std::string arch = Lower(row.Text(Column::kArch));
  if (IsAnyOf(arch, {"x86_64", "x86-64", "x64"})) return "amd64";
  if (arch == "aarch64") return "arm64";
  if (IsAnyOf(arch, {"", "amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64"})) return arch;
  return row.Refuse(Column::kArch, "an architecture such as amd64 or arm64");
}

Result<InstanceType> ReadTypeRow(const CsvTable::Row& row) {
  const std::string_view name = row.Text(Column::kType);
  if (name.empty()) return BadInput("type is empty");
  if (!IsTypeName(name)) {
    return BadInput(
        fmt::format("type is {}, but may hold only letters, digits, dots, dashes and underscores",
                    row.Shown(Column::kType)));
  }
  EBB_LET(cores, row.Figure(Column::kCores));
  EBB_LET(memory, row.Whole(Column::kMemory));
  EBB_LET(gpus, row.Whole(Column::kGpus));
  EBB_LET(max_pods, row.Whole(Column::kMaxPods));
  EBB_LET(on_demand, row.Figure(Column::kOnDemand));
  EBB_LET(spot, row.Figure(Column::kSpot));
  EBB_LET(usable_cpu, row.Whole(Column::kAllocatableCpu));
  EBB_LET(usable_memory, row.Whole(Column::kAllocatableMemory));
  EBB_LET(arch, ReadArchitecture(row));
  InstanceType type{.name = name,
                    .cloud = CloudOfType(name),
                    .millicores = std::llround(cores.value_or(0) * 1000),
                    .memory_mib = memory.value_or(0),
                    .gpus = gpus.value_or(0),
                    .arch = arch,
                    .max_pods = max_pods,
                    .on_demand = on_demand,
                    .spot = spot,
                    .allocatable_millicores = usable_cpu,
                    .allocatable_memory_mib = usable_memory};
  if (usable_cpu > type.millicores) return BadInput("allocatable_millicores is more than cores");
  if (usable_memory > type.memory_mib) {
    return BadInput("allocatable_memory_mib is more than memory_mib");
  }
  if (type.arch.empty() && type.has_shape()) type.arch = "amd64";
  return type;
}

template <typename T>
std::string BlankIfUnset(const std::optional<T>& value) {
  return value ? fmt::to_string(*value) : "";
}

}  // namespace

Result<std::vector<InstanceType>> ReadTypeTable(std::string_view csv, std::string_view file) {
  EBB_LET(table, CsvTable::Read(csv, file, {"a catalog", kColumnNames, 8}));
  EBB_TRY(table.Need({Column::kOnDemand}));
  if (table.Has(Column::kCores) != table.Has(Column::kMemory)) {
    return table.RefuseHeader("the header needs both the columns cores and memory_mib, or neither");
  }
  std::vector<InstanceType> types;
  HashMap<std::string, std::pair<std::size_t, std::size_t>> index_and_line;
  const auto add = [&](const CsvTable::Row& row) -> Result<> {
    EBB_LET(type, ReadTypeRow(row));
    const auto [entry, added] =
        index_and_line.try_emplace(Lower(type.name.view()), types.size(), row.line());
    if (added) {
      types.push_back(std::move(type));
    } else if (types[entry->second.first] != type) {
      return BadInput(
          fmt::format("{} is on line {} too, with other figures", type.name, entry->second.second));
    }
    return {};
  };
  EBB_TRY(table.ForEachRow(add));
  std::ranges::sort(types, {}, &InstanceType::name);
  return types;
}

std::string WriteTypeTable(std::span<const InstanceType> types) {
  std::string csv = fmt::format("{}\n", fmt::join(kColumnNames, ","));
  for (const InstanceType& type : types) {
    csv += fmt::format("{},{},{},{},{},{},{},{},{},{}\n", type.name,
                       static_cast<double>(type.millicores) / 1000, type.memory_mib, type.gpus,
                       type.arch, BlankIfUnset(type.max_pods), BlankIfUnset(type.on_demand),
                       BlankIfUnset(type.spot), BlankIfUnset(type.allocatable_millicores),
                       BlankIfUnset(type.allocatable_memory_mib));
  }
  return csv;
}

}  // namespace ebb::catalog
