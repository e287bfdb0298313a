#include "fit/free_resources.h"

#include "model/objects/well_known.h"

#include "base/system/widest_vectors.h"

namespace ebb::fit {
namespace {

constexpr std::size_t kCpuColumn = 0;
constexpr std::size_t kMemoryColumn = 1;
constexpr std::size_t kPodsColumn = 2;
constexpr std::int64_t kPlenty = std::int64_t{1} << 62U;

/// One bit for each of a block's values that is at least `amount`.
EBB_WIDEST_VECTORS std::uint64_t BitsAtLeast(const std::int64_t* values, std::int64_t amount) {
  std::uint64_t bits = 0;
  for (std::uint64_t lane = 0; lane < kBlock; ++lane) {
    bits |= static_cast<std::uint64_t>(values[lane] >= amount) << lane;
  }
  return bits;
}

EBB_WIDEST_VECTORS std::int64_t PeakOfBlock(const std::int64_t* values) {
  std::int64_t peak = 0;
  for (std::size_t lane = 0; lane < kBlock; ++lane)
    peak = values[lane] > peak ? values[lane] : peak;
  return peak;
}

}  // namespace

FreeResources::FreeResources() : columns_{{known::kCpu}, {known::kMemory}, {known::kPods}} {}

void FreeResources::Grow(Column& column) const {
  if (column.peaks.size() >= BlocksFor(size_)) return;
  column.peaks.resize(BlocksFor(size_), column.otherwise);
  column.free.resize(column.peaks.size() * kBlock, column.otherwise);
}

std::size_t FreeResources::ColumnOf(const Symbol& resource) {
  const auto found = std::ranges::find(columns_, resource, &Column::resource);
  if (found != columns_.end()) return found - columns_.begin();
  Grow(columns_.emplace_back(
      Column{.resource = resource, .otherwise = of_devices_.contains(resource) ? kPlenty : 0}));
  return columns_.size() - 1;
}

void FreeResources::Push(const Resources& allocatable) {
  const NodeIndex node = size_++;
  for (const auto& [resource, amount] : allocatable.others) ColumnOf(resource);
  for (Column& column : columns_) {
    Grow(column);
    const std::int64_t amount = allocatable.Get(column.resource);
    column.free[node] = amount != 0 ? amount : column.otherwise;
    column.peaks[BlockOf(node)] = std::max(column.peaks[BlockOf(node)], column.free[node]);
  }
}

std::vector<Need> FreeResources::NeedsOf(const Resources& requests) {
  std::vector<Need> needs;
  needs.reserve(3 + requests.others.size());
  if (requests.cpu > 0) needs.push_back({kCpuColumn, requests.cpu});
  if (requests.memory > 0) needs.push_back({kMemoryColumn, requests.memory});
  needs.push_back({kPodsColumn, 1});
  for (const auto& [resource, amount] : requests.others) {
    if (amount > 0 && resource != known::kPods) needs.push_back({ColumnOf(resource), amount});
  }
  return needs;
}

double FreeResources::FreeShare(NodeIndex node, const Resources& allocatable) const {
  const auto share = [&](std::size_t column, std::int64_t of) {
    const std::int64_t free = std::max<std::int64_t>(0, columns_[column].free[node]);
    return static_cast<double>(free) / static_cast<double>(std::max<std::int64_t>(1, of));
  };
  return share(kCpuColumn, allocatable.cpu) + share(kMemoryColumn, allocatable.memory);
}

std::uint64_t FreeResources::Fitting(std::size_t block, std::uint64_t bits,
                                     std::span<const Need> needs) {
  for (const Need& need : needs) {
    if (columns_[need.column].peaks[block] < need.amount) return 0;
  }
  for (const Need& need : needs) {
    if (bits == 0) break;
    Column& column = columns_[need.column];
    const std::int64_t* values = &column.free[block * kBlock];
    const std::uint64_t enough = BitsAtLeast(values, need.amount);
    if (enough == 0) column.peaks[block] = PeakOfBlock(values);
    bits &= enough;
  }
  return bits;
}

}  // namespace ebb::fit
