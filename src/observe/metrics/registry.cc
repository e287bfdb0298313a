#include "observe/metrics/registry.h"

#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <optional>

#include <fmt/format.h>

#include "report/text/terminal.h"

namespace ebb::observe {
namespace {

/// In the order of `MetricFamily::Type`.
constexpr std::array kMetricTypeNames = {"counter", "gauge", "histogram", "summary"};

/// The digits must not change: a bucket's bound is a label, and so part of its series' name.
std::string MetricNumber(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  return fmt::format("{:.16g}", value);
}

void AppendEscaped(std::string_view text, bool quoted, std::string& out) {
  for (const char c : text) {
    if (c == '\\' || c == '\n' || (quoted && c == '"')) out += '\\';
    out += c == '\n' ? 'n' : c;
  }
}

void AppendSample(const std::string& name, const MetricLabels& labels, double value,
                  std::string& out) {
  out += name;
  for (const MetricLabel& label : labels) {
    out += &label == &labels.front() ? '{' : ',';
    out += label.name + "=\"";
    AppendEscaped(label.value, /*quoted=*/true, out);
    out += '"';
  }
  out += labels.empty() ? " " : "} ";
  out += MetricNumber(value) + '\n';
}

MetricLabels WithNumber(MetricLabels labels, const char* name, double value) {
  labels.push_back({name, MetricNumber(value)});
  return labels;
}

}  // namespace

std::vector<double> ExponentialBuckets(double first, double factor, int count) {
  std::vector<double> bounds{first};
  while (std::ssize(bounds) < count) bounds.push_back(bounds.back() * factor);
  return bounds;
}

MetricFamily::Series& MetricFamily::SeriesOf(MetricLabels labels) {
  for (MetricLabel& label : labels) label.value = report::Safe(label.value);
  return series_[std::move(labels)];
}

void MetricFamily::Observe(Duration duration, MetricLabels labels, Duration now) {
  const double seconds = InSeconds(duration);
  Series& series = SeriesOf(std::move(labels));
  series.value += seconds;
  ++series.count;
  series.buckets.resize(bounds_.size());
  for (std::size_t at = 0; at < bounds_.size(); ++at) {
    if (seconds <= bounds_[at]) ++series.buckets[at];
  }
  if (type_ == Type::kSummary) series.recent.Add(duration, now);
}

void MetricFamily::Write(const std::string& name, Duration now, std::string& out) const {
  if (series_.empty()) return;
  out += fmt::format("# HELP {} ", name);
  AppendEscaped(help_, /*quoted=*/false, out);
  out += fmt::format("\n# TYPE {} {}\n", name, kMetricTypeNames[static_cast<std::size_t>(type_)]);
  for (const auto& [labels, series] : series_) {
    const auto count = static_cast<double>(series.count);
    switch (type_) {
      case Type::kCounter:
      case Type::kGauge:
        AppendSample(name, labels, series.value, out);
        continue;
      case Type::kHistogram:
        for (std::size_t at = 0; at < series.buckets.size(); ++at) {
          AppendSample(name + "_bucket", WithNumber(labels, "le", bounds_[at]),
                       static_cast<double>(series.buckets[at]), out);
        }
        AppendSample(name + "_bucket", WithNumber(labels, "le", INFINITY), count, out);
        break;
      case Type::kSummary:
        for (const double share : {0.5, 0.9, 0.99}) {
          const std::optional<Duration> quantile = series.recent.Quantile(share, now);
          AppendSample(name, WithNumber(labels, "quantile", share),
                       quantile ? InSeconds(*quantile) : NAN, out);
        }
        break;
    }
    AppendSample(name + "_sum", labels, series.value, out);
    AppendSample(name + "_count", labels, count, out);
  }
}

MetricFamily& Registry::FamilyOf(const std::string& name, Type type, std::string_view help,
                                 const std::vector<double>& bounds) {
  return families_.try_emplace(name, type, help, bounds).first->second;
}

void Registry::Include(const Registry& other) {
  families_.insert(other.families_.begin(), other.families_.end());
}

void Registry::DropAllStartingWith(std::string_view prefix) {
  std::erase_if(families_, [&](const auto& entry) { return entry.first.starts_with(prefix); });
}

std::string Registry::Exposition(Duration now) const {
  std::string text;
  for (const auto& [name, family] : families_) family.Write(name, now, text);
  return text;
}

}  // namespace ebb::observe
