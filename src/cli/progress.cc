#include "cli/progress.h"

#include <iostream>

namespace ebb::cli {
namespace {

constexpr std::chrono::milliseconds kFirstProgress{300};
constexpr std::chrono::milliseconds kProgressInterval{100};
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

ProgressLine::ProgressLine()
    : terminal_(StandardError()), next_(std::chrono::steady_clock::now() + kFirstProgress) {}

ProgressLine::~ProgressLine() {
  if (shown_) std::cerr << kEraseLine;
}

bool ProgressLine::Due() const {
  return terminal_.interactive && std::chrono::steady_clock::now() >= next_;
}

void ProgressLine::Show(std::string_view text) {
  std::string line = report::Safe(text);
  // A line that wraps cannot be erased.
  while (!line.empty() && std::cmp_greater_equal(report::DisplayWidth(line), terminal_.columns)) {
    line.pop_back();
  }
  std::cerr << std::string(kEraseLine) + line;
  shown_ = true;
  next_ = std::chrono::steady_clock::now() + kProgressInterval;
}

}  // namespace ebb::cli
