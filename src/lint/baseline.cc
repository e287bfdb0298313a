#include "lint/baseline.h"

#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/json.h"

namespace ebb::lint {
namespace {

/// The same for a relative and an absolute path.
std::string NormalPath(const std::string& file) {
  std::error_code ignored;
  return file.empty() ? file : std::filesystem::absolute(file, ignored).lexically_normal().string();
}

}  // namespace

Result<Baseline> Baseline::Parse(std::string_view text) {
  const Result<Json> document = ParseJson(text);
  if (!document || TextAt(*document, "kind") != "Findings" ||
      !At(*document, "findings").is_array()) {
    return BadInput("it is not the output of ebb lint -o json");
  }
  Baseline baseline;
  for (const Json& finding : ListAt(*document, "findings")) {
    Key key = {TextAt(finding, "rule"), TextAt(finding, "workload"),
               NormalPath(TextAt(finding, "file"))};
    if (key[0].empty() || key[1].empty() || key[2].empty()) {
      return BadInput(
          fmt::format("findings[{}] lacks its rule, workload or file", baseline.accepted_.size()));
    }
    baseline.accepted_.insert(std::move(key));
  }
  return baseline;
}

void Baseline::Subtract(LintReport& report) const {
  std::multiset<Key> unused = accepted_;
  std::vector<Finding> fresh;
  for (Finding& finding : report.findings) {
    const Key key = {std::string(NameOf(finding.rule)), finding.workload.ToString(),
                     NormalPath(finding.origin.file)};
    if (unused.extract(key).empty()) {
      fresh.push_back(std::move(finding));
    } else {
      ++report.baselined;
    }
  }
  report.findings = std::move(fresh);
}

}  // namespace ebb::lint
