#include "observe/health.h"

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::observe {

void Health::Beat(Duration now, bool leading, bool working) {
  started_ = true;
  working_ = working;
  last_beat_ = now;
  if (!leading) {
    leading_since_.reset();
    last_success_.reset();
    return;
  }
  if (!leading_since_) leading_since_ = now;
  if (working) last_success_ = now;
}

HealthAnswer Health::Liveness(Duration now) const {
  if (!leading_since_) return {};
  const auto failure = [](std::string_view what, Duration age, std::string_view flag) {
    return HealthAnswer{false,
                        fmt::format("Error: {} for {} (--{})", what, report::Roughly(age), flag)};
  };
  if (!last_success_) {
    const Duration age = now - *leading_since_;
    if (age <= options_.max_startup_time) return {};
    return failure("no first pass has succeeded", age, "max-startup-time");
  }
  if (now - last_beat_ > options_.max_inactivity) {
    return failure("the loop has not run", now - last_beat_, "max-inactivity");
  }
  if (now - *last_success_ > options_.max_failing_time) {
    return failure("no pass has succeeded", now - *last_success_, "max-failing-time");
  }
  return {};
}

HealthAnswer Health::Readiness() const {
  if (!started_) return {false, "Error: starting"};
  if (working_) return {};
  return {false, leading_since_ ? "Error: a watch is not in sync, or the provider does not answer"
                                : "Error: a watch is not in sync"};
}

}  // namespace ebb::observe
