#include <string>
#include <utility>
#include <vector>

#include <re2/re2.h>

#include "bridge.h"

namespace bridge {
namespace {

Text Keep(std::string text) {
  thread_local std::string kept;
  kept = std::move(text);
  return Pass(kept);
}

}  // namespace

struct Pattern : RE2 {
  using RE2::RE2;
};

Pattern* Compile(Text pattern, bool latin1, std::ptrdiff_t max_memory) {
  RE2::Options options(latin1 ? RE2::Latin1 : RE2::Quiet);
  if (max_memory != 0) options.set_max_mem(max_memory);
  return new Pattern(View(pattern), options);
}

void Free(Pattern* pattern) { delete pattern; }

Text ErrorOf(const Pattern* pattern) { return Pass(pattern->error()); }

bool Match(const Pattern* pattern, Text text, Anchor anchor, Text* groups, int count) {
  std::vector<std::string_view> found(count);
  const bool matched = pattern->Match(View(text), 0, text.size, static_cast<RE2::Anchor>(anchor),
                                      found.data(), count);
  for (int index = 0; index < count; ++index) groups[index] = Pass(found[index]);
  return matched;
}

Text ReplaceAll(const Pattern* pattern, Text text, Text rewrite) {
  std::string result(View(text));
  RE2::GlobalReplace(&result, *pattern, View(rewrite));
  return Keep(std::move(result));
}

bool ParseTime(Text format, Text text, absl::Time* time) {
  return absl::ParseTime(View(format), View(text), time, nullptr);
}

Text FormatTime(Text format, absl::Time time, absl::TimeZone zone) {
  return Keep(absl::FormatTime(View(format), time, zone));
}

bool LoadTimeZone(Text name, absl::time_internal::cctz::time_zone* zone) {
  return absl::time_internal::cctz::load_time_zone(std::string(View(name)), zone);
}

}  // namespace bridge
