#include "sim/report/simulation_words.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "report/text/money.h"
#include "report/text/words.h"
#include "sim/report/cost_chart.h"
#include "sim/report/gap_causes.h"

namespace ebb::report {
namespace {

std::string BreachSentence(const Violation& violation) {
  const auto say = [&](std::string_view text) {
    return fmt::format(fmt::runtime(text), violation.subject, violation.detail);
  };
  switch (violation.breach) {
    case Breach::kProtectedPodEvicted:
      return say("{1} was evicted from {0}, though the policy says that it must stay");
    case Breach::kPodForceDeleted:
      return say("{1} was force-deleted while the machine of {0} still existed");
    case Breach::kNoPlace:
      return say("the removal of {0} started though not every pod had a place");
    case Breach::kTargetOutOfLimits:
      return say("the target of {0} was moved to {1}, out of its limits");
    case Breach::kTotalOutOfLimits:
      return say("the cluster's total of {0} was moved to {1}");
    case Breach::kLaunchedInVain:
      return say("{0} grew again without a back-off, though its last {1} new nodes took no pod");
    case Breach::kLaunchedBesideRoom:
      return say("{0} grew for pods that had room on {1}, which ebb had closed");
    case Breach::kLaunchedTwice:
      return say("{0} grew by machines that no pod needed: {1}");
    case Breach::kMachineNotEmpty:
      return say("the machine of {0} was deleted under {1}");
    case Breach::kDataDeleted:
      return say("the machine of {0} was deleted with the only copy of the volume of {1}");
    case Breach::kTargetUnderNodes:
      return say("the target of {0} was lowered to {1}, under its registered nodes");
    case Breach::kShrunkAgain:
      return say("{0} was shrunk again after the provider took {1} in place of the named machine");
    case Breach::kOpenedAfterDeletion:
      return say("{0} was opened to pods while a call to delete its machine could still land");
    case Breach::kMachineNotRead:
      return say("the machine of {0} was deleted without a fresh read of the closed node's pods");
    case Breach::kMarkLeft:
      return say("{0} still has ebb's {1}");
    case Breach::kClosedAfterStop:
      return say("{1} stopped, and left {0} closed to pods");
    case Breach::kPodShutOut:
      return say("{1} was kept waiting, though it fits on {0}, which ebb had closed");
    case Breach::kForeignMarkLifted:
      return say("someone else's {1} was lifted from {0}");
    case Breach::kWriteWithoutLease:
      return say("{0} started {1} after its renew deadline");
    case Breach::kWatchBroken:
      return say("the removal of {0} started while the {1} watch was out of sync");
    case Breach::kViewNotCurrent:
      return say("the removal of {0} went ahead while the {1} watch was silent");
    case Breach::kConstraintUnknown:
      return say("{1} was evicted from {0}, though ebb cannot evaluate one of its constraints");
    case Breach::kNotReadAgain:
      return say("{1} was evicted without a new read of {0} and its pods");
    case Breach::kSilentAboutProvider:
      return say("{0} did not say that the provider is down");
    case Breach::kSilentAboutWatch:
      return say("{0} did not say that a watch is broken");
    case Breach::kSilentAboutDrain:
      return say("nothing was said of the stuck drain of {0}");
    case Breach::kSilentAboutWait:
      return say("the removal of {0} stood still, and nothing was said of what it waits for");
    case Breach::kSilentAboutLoss:
      return say("nothing was said when {0} lost {1} in place of the named machine");
    case Breach::kSilent:
      return say("{0} gave no sign of life");
    case Breach::kNeverSettled:
      return say("the controller never came to rest; its last call was {1} {0}");
    case Breach::kSwapsForEver:
      return say(
          "nodes are swapped without end: {0} grew {1} times for that, under constant demand");
    case Breach::kNeverDeleted:
      return say("the removal of {0} was given up only because the server was slow");
    case Breach::kPodStranded:
      return say("{1} stays pending, though {0} could grow for it");
    case Breach::kEmptyNodeKept:
      return say("{0} stays, though it is empty and its group is above the minimum");
    case Breach::kTargetNeverReached:
      return say("{0} keeps a target of {1} that its nodes never meet");
  }
  return {};
}

std::string RoundedFigure(double value) {
  return value < 100 ? fmt::format("{:.1f}", value) : Number(std::llround(value));
}

/// A row of figures; each after the first shows how far it is from that.
void AddFigureRow(Table& table, const SimulationReport& report, const char* title,
                  double (*figure)(const Simulation&),
                  std::string (*spell)(const Simulation&, double)) {
  std::vector<Span>& row = table.rows.emplace_back(std::vector<Span>{title});
  const double base = figure(report.policies.front().simulation);
  for (const SimulatedPolicy& policy : report.policies) {
    const double value = figure(policy.simulation);
    std::string text = spell(policy.simulation, value);
    // A share of what reads as zero would mean nothing to the reader.
    if (row.size() > 1 && spell(policy.simulation, base) != spell(policy.simulation, 0)) {
      text += fmt::format(" ({:+.0f}%)", 100 * (value - base) / base);
    }
    row.emplace_back(std::move(text));
  }
}

template <typename Cell>
void AddWordRow(Table& table, const SimulationReport& report, const char* title, Cell cell) {
  std::vector<Span>& row = table.rows.emplace_back(std::vector<Span>{title});
  for (const SimulatedPolicy& policy : report.policies) row.emplace_back(cell(policy.simulation));
}

Table TableOfPolicies(const SimulationReport& report, const char* title, const char* alone) {
  Table table{.columns = {{title}}};
  for (std::size_t index = 0; index < report.policies.size(); ++index) {
    table.columns.push_back(
        {report.policies.size() == 1 ? alone : fmt::format("Policy {}", index + 1), true});
  }
  return table;
}

/// `12.50 (3.1%)`: an amount, and its share of the lower bound.
std::string OverBound(const Gap& gap, double amount) {
  if (std::abs(amount) < 0.005) amount = 0;
  std::string money = (amount < 0 ? "-" : "") + Money(std::abs(amount));
  if (gap.lower_bound <= 0) return money;
  const double percent = (std::round(1000 * amount / gap.lower_bound) / 10) + 0.0;
  return fmt::format("{} {:>8}", money, fmt::format("({:.1f}%)", percent));
}

}  // namespace

std::string Describe(const Violation& violation) {
  const int rule = SafetyRuleOf(violation.breach);
  return (rule > 0 ? fmt::format("rule {}: ", rule) : "unsettled: ") + BreachSentence(violation);
}

std::string Describe(const Milestone& milestone) {
  const Symbol& subject = milestone.subject;
  switch (milestone.what) {
    case Milestone::What::kScaleUp:
      return fmt::format("{} grows from {} to {}", milestone.group,
                         milestone.target - milestone.count, milestone.target);
    case Milestone::What::kNodeReady:
      return fmt::format("{} is ready", subject);
    case Milestone::What::kRemovalStarted:
      return milestone.count == 0
                 ? fmt::format("{} is empty, and is closed to pods", subject)
                 : fmt::format("{} is drained of {}", subject, Count(milestone.count, "pod"));
    case Milestone::What::kRemovalUndone:
      return fmt::format("{} stays after all", subject);
    case Milestone::What::kNodeRemoved:
      return fmt::format("{} is removed: {} is at {}", subject, milestone.group, milestone.target);
    case Milestone::What::kGivenUp:
      return fmt::format("{} gives up {} that never joined", milestone.group,
                         Count(milestone.count, "machine"));
    case Milestone::What::kNodeLost:
      return fmt::format("the cloud takes {} away", subject);
    case Milestone::What::kFault:
      return fmt::format("fault: {}{}{}", subject, milestone.group.empty() ? "" : " in ",
                         milestone.group);
  }
  return {};
}

std::string DescribeCatalogTemplate(const Symbol& group, const Symbol& type) {
  return fmt::format(
      "The group {} has no node to copy, so it grows by the catalog's {}, without its own labels "
      "and taints.",
      group, type);
}

std::string DescribeUnknownTemplate(const Symbol& group) {
  return fmt::format("The group {} has no node to copy, so it cannot grow in the simulation.",
                     group);
}

std::string_view NameOf(Milestone::What what) {
  constexpr std::array<std::string_view, 8> kNames = {
      "ScaleUp",     "NodeReady",       "RemovalStarted", "RemovalUndone",
      "NodeRemoved", "MachinesGivenUp", "NodeLost",       "Fault"};
  return kNames[static_cast<std::size_t>(what)];
}

std::string Stopwatch(Duration at) {
  const std::int64_t seconds = at.count() / 1000;
  const std::int64_t hours = seconds / 3600;
  const std::string rest = fmt::format("{:02}:{:02}", seconds / 60 % 60, seconds % 60);
  return hours < 24 ? fmt::format("{}:{}", hours, rest)
                    : fmt::format("{}d {:02}:{}", hours / 24, hours % 24, rest);
}

std::string PolicyTitle(const SimulatedPolicy& policy) {
  return policy.flags.empty() ? "as given" : policy.flags;
}

bool HasCost(const Simulation& simulation) {
  return std::ranges::any_of(simulation.groups,
                             [](auto& group) { return group.price.has_value(); });
}

std::string GroupTitle(const SimulatedGroup& group) {
  return group.name.empty() ? "(no group)" : group.name.str();
}

std::string SimulationHeadline(const SimulationReport& report) {
  const Simulation& first = report.policies.front().simulation;
  return fmt::format("{}: {} simulated, seed {}", report.name, Roughly(first.length), first.seed);
}

Table FiguresTable(const SimulationReport& report) {
  Table table = TableOfPolicies(report, "", "");
  using Run = const Simulation&;
  const auto rounded = [](Run, double figure) { return RoundedFigure(figure); };
  const bool has_cost = HasCost(report.policies.front().simulation);
  if (has_cost && LacksPrices(report)) {
    // A policy that runs more machines without a price would seem to save.
    AddWordRow(table, report, "Cost", [](Run run) { return MoneyOn(run.bill, run.total.cost); });
  } else if (has_cost) {
    AddFigureRow(
        table, report, "Cost", [](Run run) { return run.total.cost; },
        [](Run run, double cost) { return MoneyOn(run.bill, cost); });
  }
  if (HasGap(report)) {
    AddWordRow(table, report, "Lower bound",
               [](Run run) { return MoneyOn(run.bill, run.gap->lower_bound); });
  }
  AddFigureRow(table, report, "Node-hours", [](Run run) { return run.total.nodes; }, rounded);
  AddFigureRow(table, report, "Core-hours", [](Run run) { return run.total.cores; }, rounded);
  AddWordRow(table, report, "Cores requested", [](Run run) {
    return Percent(run.total.cores > 0 ? run.total.requested_cores / run.total.cores : 0);
  });
  AddFigureRow(
      table, report, "Evictions", [](Run run) { return static_cast<double>(run.evictions); },
      [](Run, double count) { return Number(std::llround(count)); });
  AddFigureRow(
      table, report, "Pod-hours waiting", [](Run run) { return run.total.pending_pods; }, rounded);
  AddWordRow(table, report, "Wait, 95th percentile",
             [](Run run) { return Roughly(run.waits.p95); });
  AddWordRow(table, report, "Longest wait", [](Run run) { return Roughly(run.waits.longest); });
  AddWordRow(table, report, "Pending at the end",
             [](Run run) { return Number(run.waits.still_pending); });
  if (std::ranges::any_of(report.policies,
                          [](const auto& it) { return it.simulation.waits.never_ran > 0; })) {
    AddWordRow(table, report, "Pods that never ran",
               [](Run run) { return Number(run.waits.never_ran); });
  }
  return table;
}

bool HasGap(const SimulationReport& report) {
  return std::ranges::all_of(report.policies,
                             [](const auto& it) { return it.simulation.gap.has_value(); });
}

Table GapTable(const SimulationReport& report) {
  Table table = TableOfPolicies(report, "Above the lower bound", "Cost (of the bound)");
  for (const GapCause& cause : kGapCauses) {
    AddWordRow(table, report, cause.title,
               [&](const Simulation& run) { return OverBound(*run.gap, *run.gap.*cause.amount); });
  }
  AddWordRow(table, report, "In all", [](const Simulation& run) {
    return OverBound(*run.gap, run.total.cost - run.gap->lower_bound);
  });
  return table;
}

std::string_view BoundNote(const SimulationReport& report) {
  if (HasGap(report)) {
    return "The bound is for machines that boot at once and come in fractions, and pods that move "
           "freely.";
  }
  return HasCost(report.policies.front().simulation)
             ? "There is no lower bound, since a group or a node has no price (--price)."
             : "";
}

Table GroupSizesTable(const SimulationReport& report) {
  Table table{.columns = {{"Group"}, {"Start", true}}};
  for (const SimulatedGroup& group : report.policies.front().simulation.groups) {
    table.rows.push_back({GroupTitle(group), Number(group.first_size)});
  }
  for (std::size_t index = 0; index < report.policies.size(); ++index) {
    const std::string number = report.policies.size() > 1 ? fmt::format(" {}", index + 1) : "";
    for (const char* title : {"Peak", "End", "Node-hours"}) {
      table.columns.push_back({title + number, true});
    }
    const std::vector<SimulatedGroup>& groups = report.policies[index].simulation.groups;
    for (std::size_t row = 0; row < std::min(groups.size(), table.rows.size()); ++row) {
      table.rows[row].insert(table.rows[row].end(),
                             {Number(groups[row].peak_size), Number(groups[row].size),
                              RoundedFigure(groups[row].node_hours)});
    }
  }
  return table;
}

}  // namespace ebb::report
