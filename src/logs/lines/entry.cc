#include "logs/lines/entry.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include <fmt/format.h>

namespace ebb::logs {
namespace {

namespace chrono = std::chrono;

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kClock = "99:99:99";

/// Whether `text` starts like `shape`, in which `9` stands for any digit.
bool StartsLike(std::string_view text, std::string_view shape) {
  return text.size() >= shape.size() &&
         std::equal(shape.begin(), shape.end(), text.begin(),
                    [](char want, char got) { return want == '9' ? IsDigit(got) : want == got; });
}

int DigitsAt(std::string_view text, std::size_t start, std::size_t count) {
  int number = 0;
  for (const char digit : text.substr(start, count)) number = number * 10 + (digit - '0');
  return number;
}

/// Takes the longest start of `text` that is made of `set`.
std::string_view TakeRun(std::string_view& text, std::string_view set) {
  const std::string_view run = text.substr(0, text.find_first_not_of(set));
  text.remove_prefix(run.size());
  return run;
}

chrono::microseconds TakeFraction(std::string_view& text) {
  if (!text.starts_with('.')) return {};
  text.remove_prefix(1);
  const std::string_view digits = TakeRun(text, kDigits).substr(0, 6);
  int micros = DigitsAt(digits, 0, 6);
  for (std::size_t place = digits.size(); place < 6; ++place) micros *= 10;
  return chrono::microseconds(micros);
}

/// `text` must start like `kClock`.
chrono::microseconds TakeClock(std::string_view& text) {
  const chrono::seconds whole = chrono::hours(DigitsAt(text, 0, 2)) +
                                chrono::minutes(DigitsAt(text, 3, 2)) +
                                chrono::seconds(DigitsAt(text, 6, 2));
  text.remove_prefix(kClock.size());
  return whole + TakeFraction(text);
}

/// `file.go:12` or `folder/file.go`.
bool IsSourceFile(std::string_view word) {
  const std::size_t at = word.find(".go:");
  return word.ends_with(".go") ||
         (at != std::string_view::npos && StartsLike(word.substr(at), ".go:9"));
}

/// False if `word` is no date, time or level.
bool ReadHeaderWord(std::string_view word, TrimmedLine& line) {
  if (StartsLike(word, "9999-99-99") || StartsLike(word, "9999/99/99")) {
    line.stamp = FindTimestamp(word);
    line.year = chrono::year(DigitsAt(word, 0, 4));
    line.date = chrono::month(DigitsAt(word, 5, 2)) / DigitsAt(word, 8, 2);
    word.remove_prefix(std::min(word.size(), std::string_view("9999-99-99T").size()));
    if (StartsLike(word, kClock)) line.time_of_day = TakeClock(word);
  } else if (StartsLike(word, kClock)) {
    line.time_of_day = TakeClock(word);
  } else if (word.size() == 5 && StartsLike(word, "99:99")) {
    line.time_of_day = chrono::hours(DigitsAt(word, 0, 2)) + chrono::minutes(DigitsAt(word, 3, 2));
  } else if (word.size() == 5 && StartsWithAny(word, {"I", "W", "E", "F"}) &&
             StartsLike(word.substr(1), "9999")) {
    line.level = word[0];
    line.date = chrono::month(DigitsAt(word, 1, 2)) / DigitsAt(word, 3, 2);
  } else if (IsAnyOf(word, {"I", "W", "E", "INFO", "WARN", "WARNING", "ERROR", "FATAL"})) {
    line.level = word[0];
  } else {
    return false;
  }
  return true;
}

/// What stands around a header and says nothing. `F` is a container runtime's mark of a full line.
bool IsFiller(std::string_view word) {
  return word.find_first_not_of(".>|*-@") == std::string_view::npos || word.starts_with("pod/") ||
         IsAnyOf(word, {"…", "UTC", "stderr", "stdout", "F", "Jan", "Feb", "Mar", "Apr", "May",
                        "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
}

std::optional<KlogLine> KlogAt(std::string_view line, std::size_t start) {
  std::string_view rest = line.substr(start + 1);
  constexpr std::string_view kStamp = "9999 99:99:99";
  if (!StartsLike(rest, kStamp)) return std::nullopt;
  KlogLine found{.prefix = line.substr(0, start), .level = line[start]};
  found.date = chrono::month(DigitsAt(rest, 0, 2)) / DigitsAt(rest, 2, 2);
  rest.remove_prefix(kStamp.size() - kClock.size());
  found.time_of_day = TakeClock(rest);
  TakeRun(rest, kBlanks);
  found.process = TakeRun(rest, kDigits);
  TakeRun(rest, kBlanks);
  const std::size_t end = rest.find(']');
  if (!found.date.ok() || found.process.empty() || end == std::string_view::npos ||
      rest.find(' ') < end) {
    return std::nullopt;
  }
  found.message = Trim(rest.substr(end + 1));
  return found;
}

int YearOf(Instant time) {
  return static_cast<int>(chrono::year_month_day(chrono::floor<chrono::days>(time)).year());
}

Instant InYear(const KlogLine& line, int year) {
  return chrono::sys_days(chrono::year(year) / line.date) + line.time_of_day;
}

Instant Nearest(const KlogLine& line, Instant to) {
  const int year = YearOf(to);
  const Instant time = InYear(line, year);
  constexpr chrono::days kHalfYear{183};
  if (time - to > kHalfYear) return InYear(line, year - 1);
  return to - time > kHalfYear ? InYear(line, year + 1) : time;
}

}  // namespace

std::optional<KlogLine> FindKlog(std::string_view line) {
  for (std::size_t at = 0; at + 1 < line.size(); ++at) {
    const char level = line[at];
    if (level != 'I' && level != 'W' && level != 'E' && level != 'F') continue;
    if (auto found = KlogAt(line, at)) return found;
  }
  return std::nullopt;
}

TrimmedLine ReadTrimmed(std::string_view line) {
  if (line.ends_with('`')) line.remove_suffix(1);
  TrimmedLine found{.message = line};
  bool from_log = false;
  while (!line.empty()) {
    TakeRun(line, "`[");
    const std::string_view raw = line.substr(0, line.find_first_of(kBlanks));
    const std::string_view word = raw.substr(0, raw.find_last_not_of("]:,") + 1);
    if (IsSourceFile(word)) {
      // A stack trace names files too.
      from_log = found.time_of_day || found.level != 0 || raw.ends_with(']');
      found.message = Trim(line.substr(raw.size()));
      break;
    }
    const bool header = ReadHeaderWord(word, found) || IsFiller(word);
    // A number is a process or a day if more of the header follows; else it starts the message.
    if (!header && word.find_first_not_of(kDigits) != std::string_view::npos) break;
    line.remove_prefix(raw.size());
    TakeRun(line, kBlanks);
    if (header) found.message = line;
  }
  TakeRun(found.message, "`");
  if (found.date && !found.date->ok()) found.date.reset();
  from_log = from_log || (found.level != 0 && found.date && !found.year && found.time_of_day);
  // As a warning, a message that no pattern knows is a problem only if its words say so.
  if (found.level == 0) found.level = 'W';
  if (!from_log) found.level = 0;
  return found;
}

std::optional<Instant> FindTimestamp(std::string_view text) {
  constexpr std::string_view kStamp = "9999-99-99T99:99:99";
  for (; text.size() > kStamp.size(); text.remove_prefix(1)) {
    if (!StartsLike(text, kStamp)) continue;
    std::string whole_seconds(text.substr(0, kStamp.size()));
    text.remove_prefix(kStamp.size());
    const chrono::microseconds fraction = TakeFraction(text);
    whole_seconds += text.substr(0, text.starts_with('Z') ? 1 : 6);
    const std::optional<Time> time = ParseTime(whole_seconds);
    if (!time) return std::nullopt;
    return *time + fraction;
  }
  return std::nullopt;
}

std::optional<Instant> FromEpoch(double number) {
  // The years 2001 to 2286.
  constexpr double kLeastSeconds = 1e9;
  constexpr double kMostSeconds = 1e10;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    if (number >= kLeastSeconds * per_second && number < kMostSeconds * per_second) {
      return Instant(chrono::round<chrono::microseconds>(
          chrono::duration<double, std::micro>(number * (1e6 / per_second))));
    }
  }
  return std::nullopt;
}

void KlogCalendar::LearnYear(std::string_view start_of_log) {
  const std::optional<KlogLine> line = FindKlog(start_of_log);
  if (!line) return;
  const std::string day = fmt::format("-{:02}-{:02}", static_cast<unsigned>(line->date.month()),
                                      static_cast<unsigned>(line->date.day()));
  for (std::size_t at = start_of_log.find(day, 4); at != std::string_view::npos;
       at = start_of_log.find(day, at + 1)) {
    if (!StartsLike(start_of_log.substr(at - 4), "2099")) continue;
    previous_ = InYear(*line, DigitsAt(start_of_log, at - 4, 4));
    return;
  }
}

Instant KlogCalendar::Resolve(const KlogLine& line, std::optional<Instant> collected) {
  if (collected) {
    // klog's clock is finer, but runs in the container's zone.
    using Quarters = chrono::duration<std::int64_t, std::ratio<900>>;
    const Instant local = Nearest(line, *collected);
    const Quarters zone = chrono::round<Quarters>(*collected - local);
    previous_ = chrono::abs(zone) <= chrono::hours(14) ? local + zone : local;
  } else if (previous_) {
    previous_ = Nearest(line, *previous_);
  } else {
    // Near New Year's Eve, a log may run on into the next year.
    const int year = YearOf(anchor_ + std::min(lead_, chrono::days(7)));
    const Instant time = InYear(line, year);
    previous_ = time > anchor_ + lead_ ? InYear(line, year - 1) : time;
  }
  return *previous_;
}

std::optional<Instant> KlogCalendar::Resolve(const TrimmedLine& line) {
  if (!line.time_of_day) return std::nullopt;
  if (line.date) {
    const KlogLine dated{.date = *line.date, .time_of_day = *line.time_of_day};
    if (!line.year) return Resolve(dated, std::nullopt);
    previous_ = line.stamp.value_or(InYear(dated, static_cast<int>(*line.year)));
  } else if (previous_) {
    previous_ = chrono::round<chrono::days>(*previous_ - *line.time_of_day) + *line.time_of_day;
  } else {
    // The hour lets the anchor fall within the log.
    const Instant latest = anchor_ + chrono::hours(1);
    previous_ = chrono::floor<chrono::days>(latest - *line.time_of_day) + *line.time_of_day;
    assumed_ = previous_;
  }
  return previous_;
}

}  // namespace ebb::logs
