#include "observe/exporter.h"

#include <utility>

#include "explain/karpenter/fates.h"
#include "model/ailment_names.h"
#include "observe/metrics/held_costs.h"
#include "observe/metrics/plan_gauges.h"
#include "observe/metrics/process_usage.h"
#include "observe/metrics/registry.h"

namespace ebb::observe {
namespace {

void AddAilments(const report::Explanation& explanation, Registry& gauges) {
  MetricFamily& troubles =
      gauges.Own("autoscaler_troubles", "Signs that the cluster's autoscaler does not work.");
  const auto add = [&](int count, const Ailment& ailment) {
    troubles.Add(count, {{"reason", std::string(NameOf(ailment.sign))},
                         {"stops_all", ailment.StopsAll() ? "true" : "false"}});
  };
  for (std::size_t sign = 0; sign < kAilmentNames.size(); ++sign) {
    add(0, {.sign = static_cast<Ailment::Sign>(sign)});
  }
  // A stopped autoscaler that has no node to scale is no trouble.
  const report::Rulers rulers = report::RulersOf(explanation.plan);
  const Provenance& provenance = explanation.provenance;
  for (const SelfReport* own : {&provenance.autoscaler, &provenance.karpenter}) {
    for (const Ailment& ailment : own->ailments) {
      if (ailment.karpenter ? rulers.karpenter : rulers.autoscaler) add(1, ailment);
    }
  }
}

}  // namespace

Exporter::Exporter(live::Board& board, std::string version, std::size_t max_held_series)
    : board_(board),
      version_(std::move(version)),
      max_held_series_(max_held_series),
      started_(board.loop().Now()),
      gauges_(std::make_shared<Registry>()) {
  board.Subscribe(*this);
}

void Exporter::Answered(const live::Answer& answer) {
  auto gauges = std::make_shared<Registry>();
  AddPlanGauges(answer.explanation.plan, {}, *gauges);
  AddAilments(answer.explanation, *gauges);
  // From the summary, so that the totals are those of the page.
  HeldCosts costs;
  for (const report::NodeSummary& node : answer.summary.nodes) {
    if (node.fate == report::Fate::kHeld) {
      costs.AddHeld(*node.verdict, node.price, node.last_reason);
    } else {
      costs.AddUnheld(node.price);
    }
  }
  costs.Export(max_held_series_, *gauges);
  const std::scoped_lock lock(mutex_);
  gauges_ = std::move(gauges);
}

std::string Exporter::MetricsText() const {
  // First, so that the gauges are no older than it says.
  const live::Status status = board_.status();
  Registry gauges = *[&] {
    const std::scoped_lock lock(mutex_);
    return gauges_;
  }();
  AddBuildGauge(version_, gauges);
  gauges.Own("stale", "1 while there is no answer, or the cluster cannot be followed.")
      .Add(!status.current());
  if (status.serial > 0) {
    gauges.Own("last_decision_timestamp_seconds", "Unix time of the last answer.")
        .Add(InSeconds(status.answered.time_since_epoch()));
  }
  gauges.Counter("ebb_decisions_total", "Plans made.").Add(status.serial);
  AddProcessUsage(started_, gauges);
  return gauges.Exposition();
}

}  // namespace ebb::observe
