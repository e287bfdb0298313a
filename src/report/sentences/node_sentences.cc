#include "report/sentences/node_sentences.h"

#include <algorithm>
#include <string_view>

#include <fmt/format.h>

#include "report/text/measured_resource.h"
#include "report/text/words.h"

namespace ebb::report {

std::string UnhealthyGate(const Unhealthy& health) {
  if (health.none_ready) {
    return "no node is ready and --scale-up-from-zero is off, so all scaling has stopped";
  }
  return fmt::format(
      "{} of {} ({}) are not ready, which is over both --ok-total-unready-count={} and "
      "--max-total-unready-percentage={}, so all scaling has stopped, up and down",
      health.unready, Count(health.total, "node"),
      Percent(static_cast<double>(health.unready) / std::max(health.total, 1)), health.ok_count,
      health.max_percentage);
}

std::string NotAutoscaledCause(const GroupLimit& limit) {
  if (!limit.managed_by.empty()) {
    return fmt::format("is managed by {}, whose rules ebb does not judge", limit.managed_by);
  }
  if (limit.group.empty()) return "is in no autoscaled group";
  return fmt::format("is in the group {}, which is not autoscaled", limit.group);
}

std::string MinimumCause(const GroupLimit& limit) {
  const std::int32_t own = limit.min.value_or(0);
  const std::int32_t provider = limit.provider_min.value_or(0);
  std::string text = fmt::format("is in the group {}, which may not go below its minimum of {}",
                                 limit.group, Count(std::max(own, provider), "node"));
  if (provider > own) text += fmt::format(" (the provider's; the flag says {})", own);
  return text;
}

std::string BusyCause(const Utilization& use) {
  std::string text = fmt::format("has {} of its {} requested, which is {} the {}threshold of {}",
                                 Percent(use.value), MeasuredResource(use),
                                 use.value > use.threshold ? "over" : "not under",
                                 use.gpu ? "GPU " : "", Percent(use.threshold));
  if (use.daemon_share > 0) {
    text += fmt::format("; DaemonSet pods request {}", Percent(use.daemon_share));
  }
  return text;
}

std::string PayoffAmount(const Payoff& payoff, double amount) {
  return fmt::format("{:.{}f}{}", amount, amount < 0.1 ? 3 : 2, payoff.priced ? "" : " core-hours");
}

std::string PayoffCause(const Payoff& payoff) {
  return fmt::format(
      "is not worth draining: that would save {} in the {} that its pods are expected to run on, "
      "and {} would cost {}{}",
      PayoffAmount(payoff, payoff.saving()), Roughly(payoff.life),
      Count(payoff.evictions, "eviction"), PayoffAmount(payoff, payoff.cost()),
      payoff.lost_work > 0 ? " with the work that Jobs lose" : "");
}

std::string WarmthCause(const Warmth& warmth) {
  if (warmth.awaits_pods) {
    return fmt::format("is new, and waits until {} for the pods that it was launched for",
                       FormatTime(warmth.until));
  }
  return fmt::format(
      "is kept warm until {}: {} needed another node {} in the last {}, and a new one takes {}",
      FormatTime(warmth.until), warmth.group, Count(warmth.needs, "time"), Roughly(warmth.window),
      Roughly(warmth.boot));
}

std::string CooldownCause(const Cooldown& cooldown) {
  const auto after = [&](std::string_view what, std::string_view flag) {
    return fmt::format("waits until {}, after {}{} (--scale-down-delay-after-{})",
                       FormatTime(cooldown.until), what,
                       cooldown.group.empty() ? "" : " in the group " + cooldown.group.str(), flag);
  };
  switch (cooldown.after) {
    case Cooldown::After::kAdd:
      return after("a scale-up", "add");
    case Cooldown::After::kDelete:
      return after("a removal", "delete");
    case Cooldown::After::kFailure:
      return after("a failed removal", "failure");
    case Cooldown::After::kPendingPods:
      return "waits while new pods are pending";
  }
  return {};
}

}  // namespace ebb::report
