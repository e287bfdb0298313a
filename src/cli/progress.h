#pragma once

#include <chrono>
#include <string_view>

#include "cli/terminal.h"

namespace ebb::cli {

/// One line on standard error for a long wait. It shows on a terminal only, and leaves no trace.
class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  /// Whether it is time for `Show`, so that a caller words only what is seen.
  [[nodiscard]] bool Due() const;
  void Show(std::string_view text);

 private:
  Terminal terminal_;
  std::chrono::steady_clock::time_point next_;
  bool shown_ = false;
};

}  // namespace ebb::cli
