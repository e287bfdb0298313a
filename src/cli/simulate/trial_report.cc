#include "cli/simulate/trial_report.h"

#include <algorithm>
#include <ostream>
#include <vector>

#include "catalog/pricing.h"
#include "decide/engine.h"
#include "explain/explanation.h"

namespace ebb::cli {
namespace {

std::vector<report::Caption> CaptionsOf(const SimulationSetup::Trial& trial,
                                        const std::vector<Cluster>& explained) {
  std::vector<report::Caption> captions;
  auto cluster = explained.begin();
  for (const sim::Scene& scene : trial.scenario.scenes) {
    if (scene.at > trial.scenario.duration) break;
    report::Caption& caption = captions.emplace_back(report::Caption{scene.at, scene.text});
    if (!scene.explain) continue;
    caption.explain = [&then = *cluster++, &policy = trial.settings.policy,
                       now = trial.start + scene.at](const report::Style& style,
                                                     std::ostream& out) {
      const Plan plan = decide::Engine().Decide({then, policy, History(), now}, decide::kExplain);
      report::WriteText({then, policy, plan}, style, out);
    };
  }
  return captions;
}

report::PriceBasis PriceBasisOf(const SimulationSetup::Trial& trial) {
  report::PriceBasis basis(trial.dump);
  const auto add = [&](const NodeGroup& group) {
    if (!group.template_node || !group.nodes.empty()) return;
    basis.Add(*group.template_node,
              catalog::PriceOfNext(trial.dump, group, group.template_node.get()));
  };
  std::ranges::for_each(trial.dump.groups(), add);
  std::ranges::for_each(trial.scenario.groups, add, &sim::GroupScript::group);
  return basis;
}

}  // namespace

report::SimulationReport ReportOn(const SimulationSetup& setup, const SimulationSetup::Trial& trial,
                                  const sim::PlayResult& played) {
  return {.name = setup.name(),
          .description = trial.scenario.description,
          .captions = CaptionsOf(trial, played.explained),
          .warnings = setup.warnings(),
          .prices = PriceBasisOf(trial)};
}

}  // namespace ebb::cli
