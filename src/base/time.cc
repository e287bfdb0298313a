#include "base/time.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include <absl/time/time.h>
#include <fmt/format.h>

namespace ebb {
namespace {

std::optional<double> MillisecondsIn(std::string_view unit) {
  static constexpr std::array<std::pair<std::string_view, double>, 8> kUnits = {{{"ns", 1e-6},
                                                                                 {"us", 1e-3},
                                                                                 {"µs", 1e-3},
                                                                                 {"μs", 1e-3},
                                                                                 {"ms", 1},
                                                                                 {"s", 1e3},
                                                                                 {"m", 6e4},
                                                                                 {"h", 3.6e6}}};
  for (const auto& [name, milliseconds] : kUnits) {
    if (name == unit) return milliseconds;
  }
  return std::nullopt;
}

std::optional<double> ParseDecimal(std::string_view text) {
  if (text.empty() || text == "." || std::ranges::count(text, '.') > 1) return std::nullopt;
  double value = 0;
  double scale = 0;
  for (const char c : text) {
    if (c == '.') {
      scale = 1;
    } else if (scale == 0) {
      value = value * 10 + (c - '0');
    } else if (scale < 1e18) {
      scale *= 10;
      value += (c - '0') / scale;
    }
  }
  return value;
}

/// The form that the API server writes, in a tenth of Abseil's time.
std::optional<Time> ParseApiTime(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00T00:00:00Z";
  const auto fits = [](char c, char form) {
    return form == '0' ? c >= '0' && c <= '9' : c == form;
  };
  if (!std::ranges::equal(text, kForm, fits)) return std::nullopt;
  const auto two = [text](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto date = std::chrono::year(two(0) * 100 + two(2)) / two(5) / two(8);
  if (!date.ok() || two(11) > 23 || two(14) > 59 || two(17) > 59) return std::nullopt;
  return std::chrono::sys_days(date) +
         std::chrono::seconds(two(11) * 3600 + two(14) * 60 + two(17));
}

}  // namespace

Result<Duration> ParseDuration(std::string_view text) {
  constexpr std::string_view kNumberCharacters = "0123456789.";
  constexpr double kLongest = 9.223372036854e12;  // Go's own limit, about 292 years.
  const auto bad = [&] {
    return BadInput(fmt::format("\"{}\" is not a duration such as 90s, 10m or 1h30m", text));
  };
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest == "0") return Duration(0);
  if (rest.empty()) return bad();
  const auto take = [&rest](std::size_t count) {
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(taken.size());
    return taken;
  };
  double total = 0;
  while (!rest.empty()) {
    const auto number = ParseDecimal(take(rest.find_first_not_of(kNumberCharacters)));
    const auto unit = MillisecondsIn(take(rest.find_first_of(kNumberCharacters)));
    if (!number || !unit) return bad();
    total += *number * *unit;
  }
  if (total > kLongest) return BadInput(fmt::format("the duration \"{}\" is too long", text));
  return Duration(std::llround(negative ? -total : total));
}

std::string FormatDuration(Duration duration) {
  static constexpr std::array<std::pair<std::string_view, std::int64_t>, 4> kParts = {
      {{"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}}};
  if (duration.count() == 0) return "0s";
  std::string text = duration.count() < 0 ? "-" : "";
  std::int64_t rest = std::abs(duration.count());
  for (const auto& [unit, size] : kParts) {
    if (rest >= size) text += fmt::format("{}{}", rest / size, unit);
    rest %= size;
  }
  return text;
}

std::optional<Time> ParseTime(std::string_view text) {
  if (const std::optional<Time> usual = ParseApiTime(text)) return usual;
  // RFC 3339 allows a space for the T, and Python's YAML writes one.
  const bool spaced = text.size() > 10 && text[10] == ' ';
  absl::Time time;
  if (!absl::ParseTime(spaced ? "%Y-%m-%d %H:%M:%E*S%Ez" : absl::RFC3339_full,
                       {text.data(), text.size()}, &time, nullptr)) {
    return std::nullopt;
  }
  // Abseil takes any year, and "infinite-future"; sums of such times would overflow.
  using std::chrono::sys_days;
  using std::chrono::year;
  const Time parsed{Duration(absl::ToUnixMillis(time))};
  if (parsed < sys_days(year(0) / 1 / 1) || parsed >= sys_days(year(10000) / 1 / 1))
    return std::nullopt;
  return parsed;
}

std::string FormatTime(Time time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ",
                          absl::FromUnixMillis(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

}  // namespace ebb
