#include "observe/log/log.h"

#include <unistd.h>

#include <cstdio>
#include <sstream>

#include <fmt/format.h>

#include "report/json_writer.h"
#include "report/text/terminal.h"

namespace ebb::observe {
namespace {

std::string CallerOf(const std::source_location& where) {
  const std::string_view path = where.file_name();
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), where.line());
}

std::string KlogLine(const LogLine& line, Time now, const std::string& caller) {
  const char letter = line.level == LogLevel::kError     ? 'E'
                      : line.level == LogLevel::kWarning ? 'W'
                                                         : 'I';
  const std::string stamp = FormatTime(now);  // 2026-01-15T09:30:00Z
  return fmt::format("{}{}{} {}.{:03}000 {:7} {}] {}\n", letter, stamp.substr(5, 2),
                     stamp.substr(8, 2), stamp.substr(11, 8), now.time_since_epoch().count() % 1000,
                     getpid(), caller, report::Safe(Redacted(line.message)));
}

/// Kubernetes' convention: `ts` in milliseconds, and `v` on all but errors.
std::string JsonLine(const LogLine& line, Time now, const std::string& caller) {
  std::ostringstream out;
  report::JsonWriter json(out);
  json.BeginObject(report::Layout::kLine).Field("ts", now.time_since_epoch().count());
  json.Field("caller", caller).Field("msg", Redacted(line.message));
  if (line.level != LogLevel::kError) {
    json.Field("v", line.level == LogLevel::kDebug ? Log::kDebugVerbosity : 0);
  }
  json.Field("level", line.level == LogLevel::kError     ? "error"
                      : line.level == LogLevel::kWarning ? "warning"
                                                         : "info");
  for (const auto& [key, value] : line.fields) json.Field(key, Redacted(value));
  json.EndObject();
  return std::move(out).str();
}

void WriteToStandardError(std::string_view line) {
  // A log that cannot be written has nowhere to say so.
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

}  // namespace

Log::Log(const ports::Clock& clock, LogFormat format, std::int32_t verbosity, Sink sink)
    : clock_(clock),
      format_(format),
      verbosity_(verbosity),
      sink_(sink ? std::move(sink) : WriteToStandardError) {}

void Log::Write(const LogLine& line, std::source_location where) {
  if (line.level == LogLevel::kDebug && verbosity_ < kDebugVerbosity) return;
  const std::string text =
      (format_ == LogFormat::kJson ? JsonLine : KlogLine)(line, clock_.Now(), CallerOf(where));
  const std::scoped_lock lock(mutex_);
  sink_(text);
}

}  // namespace ebb::observe
