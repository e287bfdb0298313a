#include "crosscheck/assumptions.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "config/autoscaler_flags.h"

namespace ebb::crosscheck {
namespace {

constexpr std::string_view kVersionSetting = "autoscaler-version";
/// An autoscaler is often left this many releases behind its cluster.
constexpr int kLikelyReleases = 3;

constexpr auto kSwitches = std::to_array<std::string_view>(
    {"skip-nodes-with-local-storage", "skip-nodes-with-system-pods",
     "ignore-daemonsets-utilization", "skip-nodes-with-custom-controller-pods",
     "ignore-mirror-pods-utilization", "scale-down-unready-enabled"});

class AlternativeList {
 public:
  AlternativeList(const Prediction& prediction,
                  const std::optional<discover::Autoscaler>& autoscaler)
      : prediction_(prediction), autoscaler_(autoscaler), scratch_{prediction.input.policy} {
    // Whatever its workload does not set has the default, provided that ebb could read all of it.
    knows_flags_ =
        autoscaler && std::ranges::none_of(prediction.provenance.caveats, [](const Caveat& it) {
          return it.topic == Caveat::Topic::kArgumentIgnored ||
                 it.topic == Caveat::Topic::kAutoscalerRemote ||
                 it.topic == Caveat::Topic::kSeveralAutoscalers;
        });
  }

  std::vector<Alternative> For(const Disagreement& disagreement) && {
    for (const std::string_view flag : kSwitches) Flip(flag, true);
    // A managed service runs its cluster's version, but may take a rule early or late.
    if (!disagreement.service.empty()) Flip("system-pods-age-out", true);
    AddVersions(disagreement.service.empty());
    AddThreshold(disagreement, false);
    AddThreshold(disagreement, true);
    if (disagreement.no_candidates) Flip("scale-down-enabled", false);
    std::ranges::stable_partition(found_, &Alternative::likely);
    return std::move(found_);
  }

 private:
  [[nodiscard]] Setting Present(std::string_view flag) {
    const std::vector<Setting>& settings = prediction_.provenance.settings;
    const auto found = std::ranges::find(settings, flag, &Setting::flag);
    if (found != settings.end()) return *found;
    const config::FlagTable table = config::DecisionFlags(scratch_);
    return {std::string(flag), config::FindFlag(table, flag)->value.get().front(),
            Source::kDefault};
  }

  void Add(std::string_view flag, std::string value, bool likely) {
    Setting present = Present(flag);
    const bool given =
        present.source == Source::kFlag || knows_flags_ ||
        (autoscaler_ && std::ranges::count(autoscaler_->flags, flag, &config::FlagUse::name) > 0);
    if (!given) found_.push_back({{std::move(present), std::move(value)}, likely});
  }

  void Flip(std::string_view flag, bool likely) {
    const bool on = config::ParseFlagBool(Present(flag).value).value_or(false);
    Add(flag, on ? "false" : "true", likely);
  }

  /// The nearest first, and of those with the same rules only one.
  void AddVersions(bool likely) {
    const Setting present = Present(kVersionSetting);
    if (present.source == Source::kFlag || present.source == Source::kDeployment ||
        (autoscaler_ && (autoscaler_->is_ebb || present.source == Source::kSnapshot))) {
      return;
    }
    const AutoscalerVersion& own = prediction_.input.policy.version;
    const int from = own.is_ebb() ? AutoscalerVersion::kNewestMinor : own.minor;
    std::vector<int> minors;
    for (int minor = AutoscalerVersion::kOldestMinor; minor <= AutoscalerVersion::kNewestMinor;
         ++minor) {
      minors.push_back(minor);
    }
    std::ranges::stable_sort(minors, {}, [&](int minor) { return std::abs(minor - from); });
    std::vector<Rules> tried{RulesOf(own)};
    for (const int minor : minors) {
      const AutoscalerVersion other{.minor = minor};
      if (std::ranges::count(tried, RulesOf(other)) > 0) continue;
      tried.push_back(RulesOf(other));
      found_.push_back(
          {{present, other.ToString()}, likely && std::abs(minor - from) <= kLikelyReleases});
    }
  }

  /// The nearest round value that puts the nodes on the other side.
  void AddThreshold(const Disagreement& disagreement, bool gpu) {
    std::vector<double> percents;
    for (const Symbol& node : disagreement.nodes) {
      const Utilization& use = prediction_.plan.FindNode(node)->utilization;
      if (use.gpu == gpu && std::isfinite(use.value)) percents.push_back(use.value * 100);
    }
    if (percents.empty()) return;
    const auto [least, most] = std::ranges::minmax(percents);
    const bool raise = disagreement.sign == Disagreement::Sign::kMarked;
    const double step = raise || least > 5 ? 5 : 1;
    const double steps = raise ? std::floor((disagreement.some_of ? least : most) / step) + 1
                               : std::ceil(least / step) - 1;
    if (steps <= 0) return;
    Add(gpu ? "scale-down-gpu-utilization-threshold" : "scale-down-utilization-threshold",
        fmt::format("{}", steps * step / 100), raise);
  }

  const Prediction& prediction_;
  const std::optional<discover::Autoscaler>& autoscaler_;
  config::Settings scratch_;
  bool knows_flags_ = false;
  std::vector<Alternative> found_;
};

}  // namespace

std::vector<Alternative> AlternativesFor(const Prediction& prediction,
                                         const std::optional<discover::Autoscaler>& autoscaler,
                                         const Disagreement& disagreement) {
  return AlternativeList(prediction, autoscaler).For(disagreement);
}

Result<Policy> PolicyWith(const Prediction& prediction, std::span<const Reconsidered> settings) {
  config::Settings changed{prediction.input.policy};
  for (const Reconsidered& setting : settings) {
    if (setting.assumed.flag != kVersionSetting) continue;
    EBB_LET(version, AutoscalerVersion::Parse(setting.value));
    // A version that is given brings its own defaults, in place of a managed service's.
    std::vector<config::FlagUse> kept;
    for (const Setting& known : prediction.provenance.settings) {
      if (known.flag != kVersionSetting && known.flag != "nodes" &&
          known.source != Source::kManagedService) {
        kept.push_back({known.flag, known.value});
      }
    }
    EBB_LET(anew, config::SettingsFrom(version, kept));
    changed.policy = std::move(anew.policy);
  }
  const config::FlagTable table = config::DecisionFlags(changed);
  for (const Reconsidered& setting : settings) {
    if (setting.assumed.flag == kVersionSetting) continue;
    EBB_TRY(config::ApplyFlag(table, {setting.assumed.flag, setting.value}));
  }
  return changed.policy;
}

}  // namespace ebb::crosscheck
