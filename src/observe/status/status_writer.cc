#include "observe/status/status_writer.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"

namespace ebb::observe {
namespace {

/// In a busy cluster the number of candidates wobbles all the time.
constexpr int kScansPerRecount = 3;

std::string WithoutCandidateCounts(std::string_view status) {
  std::string rest;
  for (const std::string_view line : Split(status, '\n')) {
    if (!Trim(line).starts_with("candidates: ")) (rest += line) += '\n';
  }
  return rest;
}

}  // namespace

StatusWriter::StatusWriter(const ObjectKey& key, ports::ClusterApi& api, const ports::Clock& clock,
                           Log& log)
    : api_(api),
      clock_(clock),
      log_(log),
      subject_{.about = {"ConfigMap", key}, .api_version = "v1"} {}

void StatusWriter::Flush(const StatusSnapshot& snapshot, RateLimiter& rate_limiter) {
  if (writing_ || (!snapshot.plan && snapshot.troubles.empty())) return;
  const Duration elapsed = clock_.Elapsed();
  const Duration scan = snapshot.policy->scan_interval;
  // Heartbeats come a scan interval apart, give or take, and one that is early must not be missed.
  if (written_ && elapsed - *written_ < scan * 9 / 10) return;
  const Time now = clock_.Now();
  std::string content = text_.Render(snapshot, now, Time{});
  if (written_ && content == content_ && elapsed - *written_ < kRefresh) return;
  if (written_ && content != content_ &&
      elapsed - *written_ < std::min(kRefresh, scan * kScansPerRecount - scan / 10) &&
      WithoutCandidateCounts(content) == WithoutCandidateCounts(content_)) {
    return;
  }

  content_ = std::move(content);
  written_ = elapsed;
  writing_ = true;
  rate_limiter.Spend(RateLimiter::kStatusWrite);
  api_.PutConfigMap(
      {.key = subject_.about.key,
       .annotations = {{"cluster-autoscaler.kubernetes.io/last-updated", GoTime(now)}},
       .data = {{"status", text_.Render(snapshot, now, now)}}},
      [this, alive = std::weak_ptr(alive_)](const Result<>& result) {
        if (!alive.expired()) Written(result);
      });
}

void StatusWriter::Written(const Result<>& result) {
  writing_ = false;
  if (!result) {
    content_.clear();
    const Error& error = result.error();
    if (error.code != ErrorCode::kFenced && error.message != last_error_) {
      log_.Error(fmt::format("The status ConfigMap {} cannot be written: {}",
                             subject_.about.key.ToString(), error.message));
    }
    last_error_ = error.message;
    return;
  }
  last_error_.clear();
  if (std::exchange(asked_for_uid_, true)) return;
  api_.GetConfigMap(subject_.about.key,
                    [this, alive = std::weak_ptr(alive_)](const Result<ConfigMapPtr>& found) {
                      if (alive.expired()) return;
                      asked_for_uid_ = found && *found;
                      if (asked_for_uid_) subject_.uid = (*found)->uid;
                    });
}

}  // namespace ebb::observe
