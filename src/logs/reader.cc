#include "logs/reader.h"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "ingest/input/input_files.h"
#include "ingest/input/window.h"
#include "logs/lines/stream.h"

namespace ebb::logs {
namespace {

/// Gathers the files of one `ebb logs`.
class LogFiles {
 public:
  explicit LogFiles(const LogOptions& options)
      : options_(options), builder_(options.now, options.max_provision_time) {}

  ingest::FileVisitor Visitor() {
    return {.visit = [this](const ingest::InputFile& file, ingest::ByteSource& text) {
      return Read(file, text);
    }};
  }

  Result<LogSummary> Summary() && {
    if (builder_.seen() == 0) {
      return BadInput(fmt::format(
          "{}; try kubectl -n kube-system logs deploy/cluster-autoscaler | ebb logs -",
          warnings_.empty() ? "the input has " + std::string(kNothing) : warnings_.front()));
    }
    LogSummary summary = builder_.Summary();
    summary.warnings.insert(summary.warnings.begin(), warnings_.begin(), warnings_.end());
    return summary;
  }

 private:
  static constexpr std::string_view kNothing = "no log line or status of cluster-autoscaler";

  [[nodiscard]] KlogCalendar CalendarFor(std::string_view start) const {
    using std::chrono::days;
    if (options_.now) return {*options_.now, days(183)};
    KlogCalendar calendar(options_.present, days(1));
    calendar.LearnYear(start);
    return calendar;
  }

  Result<> Read(const ingest::InputFile& file, ingest::ByteSource& text) {
    constexpr std::size_t kLookAhead = std::size_t{64} << 10U;
    const std::int64_t before = builder_.seen();
    ingest::Window window(text);
    Stream stream(builder_, CalendarFor(window.Peek(kLookAhead).substr(0, kLookAhead)));
    do {
      stream.Feed(window.view());
      window.Skip(window.view().size(), 0);
    } while (window.Grow());
    std::vector<std::string> problems = stream.Finish();
    const bool useful = builder_.seen() > before;
    if (const std::optional<Error>& error = window.error()) {
      if (!useful && file.named) return Fail(error->In(file.NameInMessages()));
      problems.push_back(error->message + "; the lines before that were read");
    }
    if (!useful && !file.named) return {};
    for (const std::string& problem : problems) {
      warnings_.push_back(fmt::format("{}: {}", file.NameInMessages(), problem));
    }
    if (!useful) warnings_.push_back(fmt::format("{} has {}", file.NameInMessages(), kNothing));
    return {};
  }

  const LogOptions& options_;
  SummaryBuilder builder_;
  std::vector<std::string> warnings_;
};

}  // namespace

Result<LogSummary> ReadLogs(std::span<const std::string> paths, const LogOptions& options) {
  LogFiles files(options);
  EBB_TRY(ingest::ForEachFile(paths, files.Visitor()));
  return std::move(files).Summary();
}

Result<LogSummary> ReadLogText(std::string_view text, const std::string& name,
                               const LogOptions& options) {
  LogFiles files(options);
  ingest::MemorySource source(text);
  EBB_TRY(ingest::ForEachFile(name, source, files.Visitor()));
  return std::move(files).Summary();
}

}  // namespace ebb::logs
