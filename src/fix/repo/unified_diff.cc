#include "fix/repo/unified_diff.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace ebb::repo {
namespace {

using Lines = std::vector<std::string_view>;

struct DiffLine {
  /// A space, `-` or `+`.
  char mark = ' ';
  std::string_view text;
};

/// Each with its line end.
Lines LinesOf(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

/// Myers' algorithm, which is quick for a long file with few edits.
std::vector<DiffLine> Compare(const Lines& old, const Lines& fresh) {
  // reach[d][i]: how many old lines are passed with d edits, of which i are removals.
  std::vector<std::vector<std::ptrdiff_t>> reach;
  const auto removes = [&reach](std::ptrdiff_t d, std::ptrdiff_t i) {
    return i == d || (i > 0 && reach[d - 1][i - 1] >= reach[d - 1][i]);
  };
  const auto start = [&](std::ptrdiff_t d, std::ptrdiff_t i) -> std::ptrdiff_t {
    if (d == 0) return 0;
    return removes(d, i) ? reach[d - 1][i - 1] + 1 : reach[d - 1][i];
  };
  std::ptrdiff_t edits = -1;
  std::ptrdiff_t removals = -1;
  while (removals < 0) {
    reach.emplace_back();
    ++edits;
    for (std::ptrdiff_t i = 0; i <= edits && removals < 0; ++i) {
      std::ptrdiff_t x = start(edits, i);
      std::ptrdiff_t y = x + edits - 2 * i;
      for (; x < std::ssize(old) && y < std::ssize(fresh) && old[x] == fresh[y]; ++y) ++x;
      reach.back().push_back(x);
      if (x == std::ssize(old) && y == std::ssize(fresh)) removals = i;
    }
  }
  std::vector<DiffLine> lines;
  for (; edits >= 0; --edits) {
    const std::ptrdiff_t first = start(edits, removals);
    for (std::ptrdiff_t x = reach[edits][removals]; x > first; --x)
      lines.push_back({' ', old[x - 1]});
    if (edits == 0) break;
    if (removes(edits, removals)) {
      lines.push_back({'-', old[first - 1]});
      --removals;
    } else {
      lines.push_back({'+', fresh[first + edits - 2 * removals - 1]});
    }
  }
  std::ranges::reverse(lines);
  return lines;
}

}  // namespace

std::string UnifiedDiff(const FileEdit& file) {
  constexpr std::size_t kContext = 3;
  const std::vector<DiffLine> lines =
      Compare(file.before ? LinesOf(*file.before) : Lines(), LinesOf(file.after));
  const auto shown = [&](std::size_t at) {
    return std::any_of(lines.begin() + (at - std::min(at, kContext)),
                       lines.begin() + std::min(at + kContext + 1, lines.size()),
                       [](const DiffLine& it) { return it.mark != ' '; });
  };
  std::string diff =
      fmt::format("--- {}\n+++ b/{}\n", file.before ? "a/" + file.name : "/dev/null", file.name);
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (std::size_t at = 0; at < lines.size(); ++at, ++old_line, ++new_line) {
    std::string hunk;
    std::size_t old_count = 0;
    std::size_t new_count = 0;
    for (; at < lines.size() && shown(at); ++at) {
      const auto& [mark, text] = lines[at];
      old_count += mark == '+' ? 0 : 1;
      new_count += mark == '-' ? 0 : 1;
      hunk.append(1, mark).append(text);
      if (!text.ends_with('\n')) hunk += "\n\\ No newline at end of file\n";
    }
    if (hunk.empty()) continue;
    diff += fmt::format("@@ -{},{} +{},{} @@\n{}", old_line + (old_count > 0 ? 1 : 0), old_count,
                        new_line + 1, new_count, hunk);
    old_line += old_count;
    new_line += new_count;
  }
  return diff;
}

}  // namespace ebb::repo
