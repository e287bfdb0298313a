#include "providers/cloud/ini.h"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "providers/cloud/config_file.h"

namespace ebb::providers::cloud {
namespace {

/// Without its quotes, or else without a comment. None if a quote is not closed.
std::optional<std::string> IniValue(std::string_view text) {
  const std::string_view trimmed = Trim(text);
  if (!trimmed.starts_with('"')) {
    const std::size_t comment =
        std::min({text.find(" #"), text.find(" ;"), text.find("\t#"), text.find("\t;")});
    return std::string(Trim(text.substr(0, comment)));
  }
  std::string value;
  for (std::size_t at = 1; at < trimmed.size(); ++at) {
    char c = trimmed[at];
    if (c == '"') {
      const std::string_view rest = Trim(trimmed.substr(at + 1));
      // More follows where only the first word of a command is quoted.
      return rest.empty() || StartsWithAny(rest, {"#", ";"}) ? value : std::string(trimmed);
    }
    if (c == '\\' && ++at < trimmed.size()) {
      c = trimmed[at] == 'n' ? '\n' : trimmed[at] == 't' ? '\t' : trimmed[at];
    }
    value += c;
  }
  return std::nullopt;
}

std::optional<IniSection> IniHeading(std::string_view line, std::size_t number) {
  const std::size_t end = line.find(']');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = Trim(line.substr(1, end - 1));
  const std::size_t gap = std::min(inside.find_first_of(" \t\""), inside.size());
  const auto subsection = IniValue(inside.substr(gap));
  if (gap == 0 || !subsection) return std::nullopt;
  return IniSection{.heading = std::string(inside),
                    .name = Lower(inside.substr(0, gap)),
                    .subsection = *subsection,
                    .line = number};
}

Result<std::vector<IniSection>> ParseIni(std::string_view text) {
  std::vector<IniSection> sections;
  std::string outer;
  std::size_t outer_indent = 0;
  std::size_t number = 0;
  const auto wrong = [&number](std::string_view why) {
    return BadInput(fmt::format("line {}: {}", number, why));
  };
  for (const std::string_view whole : Split(text, '\n')) {
    ++number;
    const std::string_view line = Trim(whole);
    if (line.empty() || StartsWithAny(line, {"#", ";"})) continue;
    if (line.starts_with('[')) {
      auto section = IniHeading(line, number);
      if (!section) return wrong("expected [name] or [name \"subsection\"]");
      sections.push_back(std::move(*section));
      outer.clear();
      continue;
    }
    if (sections.empty()) return wrong("expected a [section] first; the file must be INI");
    // AWS's tools also take `key: value`.
    const std::size_t equals = line.find_first_of("=:");
    const std::string key = Lower(Trim(line.substr(0, equals)));
    if (key.empty() || ContainsAny(key, {" ", "\t"})) return wrong("expected key = value");
    // To gcfg, a key alone is a switch that is on.
    const auto value =
        IniValue(equals == std::string_view::npos ? "true" : line.substr(equals + 1));
    if (!value) return wrong("a quote is not closed");
    const std::size_t indent = whole.find_first_not_of(" \t");
    if (!outer.empty() && indent > outer_indent) {
      sections.back().values[outer + "." + key] = *value;
    } else {
      sections.back().values[key] = *value;
      outer = value->empty() ? key : "";
      outer_indent = indent;
    }
  }
  return sections;
}

}  // namespace

std::string IniSection::Get(std::string_view key) const {
  const auto found = values.find(Lower(key));
  return found == values.end() ? "" : found->second;
}

Result<std::vector<IniSection>> ReadIni(const std::string& path) {
  EBB_LET(text, ReadText(path));
  return ParseIni(text).map_error([&path](const Error& error) { return error.In(path); });
}

}  // namespace ebb::providers::cloud
