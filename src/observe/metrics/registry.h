#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.h"
#include "observe/metrics/recent_durations.h"

namespace ebb::observe {

struct MetricLabel {
  std::string name;
  std::string value;

  auto operator<=>(const MetricLabel&) const = default;
};
/// Within a family, always in the same order. The values pass through `report::Safe`.
using MetricLabels = std::vector<MetricLabel>;

inline double InSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Upper bounds in seconds, each `factor` times the one before.
std::vector<double> ExponentialBuckets(double first, double factor, int count);

/// The series of one name.
class MetricFamily {
 public:
  enum class Type : std::uint8_t { kCounter, kGauge, kHistogram, kSummary };

  MetricFamily(Type type, std::string_view help, std::vector<double> bounds)
      : type_(type), help_(help), bounds_(std::move(bounds)) {}

  /// For a counter or a gauge. Values with the same labels add up, but a counter never falls.
  template <typename Number>
  MetricFamily& Add(Number value, MetricLabels labels = {}) {
    const auto amount = static_cast<double>(value);
    Series& series = SeriesOf(std::move(labels));
    if (amount > 0 || type_ == Type::kGauge) series.value += amount;
    return *this;
  }
  /// For a gauge.
  template <typename Number>
  void Set(Number value, MetricLabels labels = {}) {
    SeriesOf(std::move(labels)).value = static_cast<double>(value);
  }
  /// For a histogram or a summary. Only a summary needs `now`, as `RecentDurations` takes it.
  void Observe(Duration duration, MetricLabels labels = {}, Duration now = {});

 private:
  friend class Registry;

  struct Series {
    /// Or the sum of what was observed.
    double value = 0;
    std::int64_t count = 0;
    /// How many were at most each bound.
    std::vector<std::int64_t> buckets;
    RecentDurations recent;
  };

  Series& SeriesOf(MetricLabels labels);
  void Write(const std::string& name, Duration now, std::string& out) const;

  Type type_;
  std::string_view help_;
  std::vector<double> bounds_;
  std::map<MetricLabels, Series> series_;
};

/// Metric families by name, each made when it is first asked for. `help` is a literal. This is a
/// plain value: whoever shares one between threads guards it.
class Registry {
 public:
  MetricFamily& Counter(const std::string& name, std::string_view help) {
    return FamilyOf(name, Type::kCounter, help);
  }
  MetricFamily& Gauge(const std::string& name, std::string_view help) {
    return FamilyOf(name, Type::kGauge, help);
  }
  MetricFamily& Histogram(const std::string& name, std::string_view help,
                          const std::vector<double>& bounds) {
    return FamilyOf(name, Type::kHistogram, help, bounds);
  }
  /// With the quantiles 0.5, 0.9 and 0.99 of the last hour.
  MetricFamily& Summary(const std::string& name, std::string_view help) {
    return FamilyOf(name, Type::kSummary, help);
  }

  /// A gauge with ebb's prefix, and one with cluster-autoscaler's.
  MetricFamily& Own(const std::string& name, std::string_view help) {
    return Gauge("ebb_" + name, help);
  }
  MetricFamily& Compatible(const std::string& name, std::string_view help) {
    return Gauge("cluster_autoscaler_" + name, help);
  }

  /// Copies the families of `other`, whose names must be new here.
  void Include(const Registry& other);
  void DropAllStartingWith(std::string_view prefix);

  /// Prometheus's text format, version 0.0.4, of the families that have a series.
  [[nodiscard]] std::string Exposition(Duration now = {}) const;

 private:
  using Type = MetricFamily::Type;

  MetricFamily& FamilyOf(const std::string& name, Type type, std::string_view help,
                         const std::vector<double>& bounds = {});

  std::map<std::string, MetricFamily> families_;
};

}  // namespace ebb::observe
