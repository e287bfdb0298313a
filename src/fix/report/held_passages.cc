#include "fix/report/held_passages.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "explain/describer.h"
#include "explain/disagreement_report.h"
#include "fix/report/karpenter_report.h"

namespace ebb::report {

std::string NothingToDo(const FixReport& report) {
  const ProvedSet& set = report.remedy.chosen;
  if (std::ranges::count(set.held, Held::Why::kSkipped, &Held::why) > 0) {
    return "No change is left to make, so no node is released.";
  }
  const bool only_minimums =
      std::ranges::count(set.held, Held::Why::kAtMinimum, &Held::why) == std::ssize(set.held);
  if (only_minimums && Contests(report.disagreements)) {
    return "Cannot tell what to fix until that is settled.";
  }
  if (only_minimums && !set.held.empty()) {
    return "Nothing to fix: the minimum is reached without any change.";
  }
  const bool waits =
      std::ranges::any_of(set.releases, [](const Release& it) { return it.not_before != Time(); });
  if (std::ranges::count(set.held, Held::Why::kWaits, &Held::why) == std::ssize(set.held) &&
      (waits || !set.held.empty())) {
    return "No change is needed.";
  }
  if (!set.held.empty()) {
    return report.remedy.alternatives.empty() ? "No safe change releases a node."
                                              : "Only a change with more risk releases a node.";
  }
  if (!report.named) {
    return HasKarpenterNodes(report.plan)
               ? "Nothing to fix: no pod, budget or setting alone holds a node."
               : "Nothing to fix: no node is held by its pods alone.";
  }
  return set.releases.empty() ? "Nothing to fix: the group has no nodes." : "Nothing to fix.";
}

std::vector<HeldPassage> HeldPassages(const FixReport& report, std::size_t most,
                                      std::size_t& left_out) {
  std::map<std::tuple<Held::Why, Reason, ObjectRef>, std::vector<const Held*>> alike;
  for (const Held& held : report.remedy.chosen.held) {
    const ObjectRef& holder = held.exposure ? held.exposure->workload : held.cause.workload;
    alike[{held.why, held.exposure ? Reason::kNone : held.cause.reason, holder}].push_back(&held);
  }
  std::vector<std::vector<const Held*>> lines;
  for (auto& [key, members] : alike) lines.push_back(std::move(members));
  std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.size(); });
  left_out = lines.size() - std::min(lines.size(), most);
  lines.resize(lines.size() - left_out);
  std::vector<HeldPassage> passages;
  for (const auto& line : lines) {
    const std::string others =
        line.size() > 1 ? fmt::format(" and {} like it", line.size() - 1) : "";
    Cost cost;
    for (const Held* held : line) cost += CostOf(report.plan, *held);
    passages.push_back({fmt::format("{}{} ({}): {}.", line[0]->node, others, Worth(cost),
                                    WhyHeld(report, *line[0])),
                        line[0]});
  }
  return passages;
}

}  // namespace ebb::report
