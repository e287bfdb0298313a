#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "logs/reader.h"
#include "support/builders.h"

namespace ebb::logs {

/// A klog line, `second` seconds after 09:00 on 5 January.
inline std::string Line(int second, std::string_view message, char level = 'I') {
  return fmt::format("{}0105 {:02}:{:02}:{:02}.000100       1 file.go:12] {}\n", level,
                     9 + second / 3600, second / 60 % 60, second % 60, message);
}

inline LogSummary Summarise(std::string_view text, LogOptions options = {}) {
  options.present = test::kNow;
  const Result<LogSummary> summary = ReadLogText(text, "ca.log", options);
  EXPECT_TRUE(summary) << summary.error().message;
  return summary.value_or(LogSummary());
}

inline LoggedNode OnlyNode(std::string_view text, const LogOptions& options = {}) {
  const LogSummary summary = Summarise(text, options);
  EXPECT_EQ(summary.nodes.size(), 1U);
  return summary.nodes.empty() ? LoggedNode() : summary.nodes.front();
}

/// One with a count of -1 if there is none.
inline LogFinding FindingOf(const LogSummary& summary, LogFinding::Rule rule) {
  const auto found = std::ranges::find(summary.findings, rule, &LogFinding::rule);
  return found == summary.findings.end() ? LogFinding{.count = -1} : *found;
}

}  // namespace ebb::logs
