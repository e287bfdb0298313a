#pragma once

#include <cstdint>

namespace ebb {

/// How much a finding of `lint` or `logs` matters, from least to most.
enum class Severity : std::uint8_t { kNote, kWarning, kError };

}  // namespace ebb
