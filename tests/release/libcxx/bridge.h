// The calls into RE2 and Abseil that pass strings, in types that libc++ and libstdc++ agree on.
#pragma once

#include <cstddef>
#include <string_view>

#include <absl/time/time.h>

#pragma GCC visibility push(default)
namespace bridge {

struct Text {
  const char* data = nullptr;
  std::size_t size = 0;
};

/// In the order of RE2's own.
enum class Anchor { kNone, kStart, kBoth };

struct Pattern;

// A `Text` that is returned lasts until the thread's next call.
Pattern* Compile(Text pattern, bool latin1, std::ptrdiff_t max_memory);
void Free(Pattern* pattern);
Text ErrorOf(const Pattern* pattern);
/// The first of the groups is the whole match.
bool Match(const Pattern* pattern, Text text, Anchor anchor, Text* groups, int count);
Text ReplaceAll(const Pattern* pattern, Text text, Text rewrite);

bool ParseTime(Text format, Text text, absl::Time* time);
Text FormatTime(Text format, absl::Time time, absl::TimeZone zone);
bool LoadTimeZone(Text name, absl::time_internal::cctz::time_zone* zone);

}  // namespace bridge
#pragma GCC visibility pop

namespace bridge {

// Static, since each side has its own string_view.
[[maybe_unused]] static Text Pass(std::string_view text) { return {text.data(), text.size()}; }
[[maybe_unused]] static std::string_view View(Text text) { return {text.data, text.size}; }

}  // namespace bridge
