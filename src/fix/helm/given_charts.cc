#include "fix/helm/given_charts.h"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "base/whole_file.h"
#include "ingest/syntax/yaml.h"

namespace ebb::helm {
namespace {

bool IsLocal(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

/// `RELEASE=PATH` or `NAMESPACE/RELEASE=PATH`, as release and path.
std::pair<std::string, std::string> SplitRelease(const std::string& word) {
  const std::size_t sign = word.find('=');
  if (sign == std::string::npos || word.find(':') < sign || IsLocal(word)) return {"", word};
  return {word.substr(0, sign), word.substr(sign + 1)};
}

bool IsFor(const std::string& name, const ManagedRelease& release) {
  return name.empty() || release.key.name == name || release.key.ToString() == name;
}

}  // namespace

Result<> GivenCharts::Read(const ChartFlags& flags, const Cluster& cluster) {
  for (const std::string& word : flags.charts) {
    const auto [release, path] = SplitRelease(word);
    if (path.empty()) return BadInput("--chart needs a folder, an archive or a chart's name");
    charts_.push_back({release, path});
  }
  for (const std::string& word : flags.values) {
    const auto [release, path] = SplitRelease(word);
    if (charts_.empty()) return BadInput("--values goes with --chart");
    if (release.empty() && charts_.size() > 1) {
      return BadInput(
          fmt::format("with several charts, name the release: --values RELEASE={}", path));
    }
    const Result<std::string> text = ReadWholeFile(path);
    if (!text) return BadInput("--values: " + text.error().message);
    const Result<Json> values = ingest::ParseYamlMap(*text);
    if (!values) return Fail(values.error().In("--values: " + path));
    values_.push_back({release, path, values->is_object() ? *values : Json::object()});
  }
  for (const Host* host : cluster.Hosts()) {
    const std::string& version = host->node->kubelet_version.str();
    if (version.starts_with("v1.")) kube_version_ = std::max(kube_version_, version);
  }
  // A wrong path is an error even if no change calls for the chart.
  for (const Flag& flag : charts_) {
    if (IsLocal(flag.path) || !Contains(flag.path, "/") || StartsWithAny(flag.path, {".", "/"})) {
      EBB_TRY(Opened(flag.path, {}));
    }
  }
  return {};
}

Result<const Chart*> GivenCharts::Opened(const std::string& reference,
                                         const ManagedRelease& release) {
  // The newest version is not what runs.
  std::string version;
  for (const ManagedChange& change : release.changes) {
    if (!IsLocal(reference) && BaseName(reference) == change.chart) version = change.version;
  }
  auto found = opened_.find({reference, version});
  if (found == opened_.end()) {
    Result<Chart> chart = Chart::Open(reference, version, kube_version_, scratch_);
    if (!chart) return Fail(chart.error().In("--chart " + reference));
    found = opened_.emplace(std::pair(reference, version), std::move(*chart)).first;
  }
  return &found->second;
}

Result<std::optional<GivenChart>> GivenCharts::For(const ManagedRelease& release) {
  for (Flag& flag : charts_) {
    if (!release.manager.RendersChart() || !IsFor(flag.release, release)) continue;
    EBB_LET(chart, Opened(flag.path, release));
    const auto may_render = [&](const ManagedChange& change) {
      return change.chart.empty() || chart->Includes(change.chart);
    };
    if (flag.release.empty() && std::ranges::none_of(release.changes, may_render)) continue;
    GivenChart given{chart, flag.path};
    for (const Flag& file : values_) {
      if (!IsFor(file.release, release)) continue;
      given.value_files.push_back(file.path);
      given.values.push_back(file.values);
    }
    Result<Rendering> rendering = chart->Render(release.key, given.values);
    if (!rendering) {
      return Fail(rendering.error().In(
          fmt::format("--chart {}, as release {}", flag.path, release.key.name)));
    }
    given.rendering = std::move(*rendering);
    const auto is_rendered = [&](const ManagedChange& change) {
      return given.rendering.contains(change.workload) ||
             given.rendering.contains(change.change->target);
    };
    if (std::ranges::none_of(release.changes, is_rendered)) continue;
    flag.used = true;
    for (Flag& file : values_) file.used = file.used || IsFor(file.release, release);
    return std::optional(std::move(given));
  }
  return std::optional<GivenChart>();
}

std::vector<std::string> GivenCharts::Unused() const {
  std::vector<std::string> warnings;
  for (const Flag& flag : charts_) {
    if (flag.used) continue;
    warnings.push_back(fmt::format(
        "--chart {} renders none of the objects that the fix changes, so it proves nothing; the "
        "release may need its --values",
        flag.path));
  }
  for (const Flag& flag : values_) {
    if (flag.used || flag.release.empty()) continue;
    warnings.push_back(
        fmt::format("--values {} is unused: no release {} was rendered", flag.path, flag.release));
  }
  return warnings;
}

}  // namespace ebb::helm
