#pragma once

#include <cstddef>

namespace ebb::fit {

/// Starts to fetch every cache line of an object. In a large cluster the pods of one node and their
/// counters lie far apart, and waiting for them one by one costs more than all the filters.
template <typename Object>
void PrefetchWhole(const Object& object) {
  constexpr std::size_t kCacheLine = 64;
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t at = 0; at < sizeof(Object); at += kCacheLine) __builtin_prefetch(bytes + at);
  __builtin_prefetch(bytes + sizeof(Object) - 1);
}

}  // namespace ebb::fit
