#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace ebb::fuzz {

/// Each target defines this.
void Try(std::string_view input);

/// Makes a wrong answer a finding, as a crash is.
inline void Require(bool holds, std::string_view property) {
  if (holds) return;
  std::cerr << "does not hold: " << property << '\n';
  std::abort();
}

}  // namespace ebb::fuzz

// Not inline, or nothing would emit it: a program includes this header once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  ebb::fuzz::Try({reinterpret_cast<const char*>(data), size});
  return 0;
}
