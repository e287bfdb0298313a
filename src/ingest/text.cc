#include "ingest/text.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/utf8.h"
#include "ingest/input/input_limits.h"

namespace ebb::ingest {

std::string RepairUtf8(std::string_view text) {
  std::string repaired;
  repaired.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = FirstCodePoint(text).length;
    if (length > 0) {
      repaired += text.substr(0, length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      AppendUtf8(byte < 0xA0 ? U'\uFFFD' : char32_t{byte}, repaired);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return repaired;
}

std::string Excerpt(std::string_view text, std::size_t limit) {
  std::string excerpt = RepairUtf8(text.substr(0, limit));
  for (std::size_t i = 0; i < excerpt.size(); ++i) {
    const auto byte = static_cast<unsigned char>(excerpt[i]);
    if (byte < 0x20 || byte == 0x7F) excerpt[i] = '?';
    // Terminals obey U+0080 to U+009F as well.
    if (byte == 0xC2 && static_cast<unsigned char>(excerpt[i + 1]) < 0xA0)
      excerpt.replace(i, 2, "?");
  }
  return text.size() > limit ? excerpt + "..." : excerpt;
}

Error AtLine(std::size_t line, std::string_view cause) {
  return {ErrorCode::kBadInput, fmt::format("line {}: {}", line, cause)};
}

Error TooLarge(std::size_t line) {
  return AtLine(
      line, fmt::format("one object is larger than the limit of {} MiB", kMaxObjectBytes >> 20U));
}

Error TooDeep(std::size_t line) {
  return AtLine(line, fmt::format("maps and lists nest deeper than the limit of {}", kMaxDepth));
}

}  // namespace ebb::ingest
