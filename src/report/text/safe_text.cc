#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "base/utf8.h"
#include "report/text/terminal.h"

namespace ebb::report {
namespace {

bool IsPlainAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

/// Moves the cursor, breaks the line, reorders what follows, or cannot be seen.
bool Misleads(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || c == 0x61C || (c >= 0x200B && c <= 0x200F) ||
         (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x2069) || c == 0xFEFF;
}

}  // namespace

std::string Safe(std::string_view text) {
  if (IsPlainAscii(text)) return std::string(text);
  std::string safe;
  while (!text.empty()) {
    const CodePoint point = FirstCodePoint(text);
    if (point.length == 0 || (point.length == 1 && Misleads(point.value))) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (Misleads(point.value)) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned>(point.value));
    } else {
      safe += text.substr(0, point.length);
    }
    text.remove_prefix(std::max<std::size_t>(point.length, 1));
  }
  return safe;
}

std::string ShellWord(std::string_view text) {
  const auto is_literal = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-+=.,:/@%").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_literal)) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::size_t DisplayWidth(std::string_view text) {
  if (IsPlainAscii(text)) return text.size();
  std::size_t width = 0;
  while (!text.empty()) {
    const CodePoint point = FirstCodePoint(text);
    width += point.length == 0 ? 1 : ColumnsOf(point.value);
    text.remove_prefix(std::max<std::size_t>(point.length, 1));
  }
  return width;
}

}  // namespace ebb::report
