#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

namespace ebb::decide {

/// Calls `work(thread, index)` for each index below `count`. Indexes are handed out `batch` at a
/// time, and a thread is only started where there are several batches for it.
template <typename Work>
void InParallel(std::size_t threads, std::size_t count, std::size_t batch, Work work) {
  constexpr std::size_t kBatchesPerThread = 4;
  std::atomic<std::size_t> next = 0;
  const auto run = [&](std::size_t thread) {
    for (std::size_t first = next.fetch_add(batch); first < count; first = next.fetch_add(batch)) {
      for (std::size_t index = first; index < std::min(count, first + batch); ++index) {
        work(thread, index);
      }
    }
  };
  std::vector<std::jthread> helpers;
  for (std::size_t thread = 1; thread < std::min(threads, count / batch / kBatchesPerThread);
       ++thread) {
    helpers.emplace_back(run, thread);
  }
  run(0);
}

}  // namespace ebb::decide
