// Abseil's functions that take strings, under the names that they have with libc++.

#include <string>

#include "bridge.h"

bool absl::ParseTime(string_view format, string_view input, Time* time, std::string* /*err*/) {
  return bridge::ParseTime(bridge::Pass(format), bridge::Pass(input), time);
}

std::string absl::FormatTime(string_view format, Time t, TimeZone tz) {
  return std::string(View(bridge::FormatTime(bridge::Pass(format), t, tz)));
}

bool absl::time_internal::cctz::load_time_zone(const std::string& name, time_zone* tz) {
  return bridge::LoadTimeZone(bridge::Pass(name), tz);
}
