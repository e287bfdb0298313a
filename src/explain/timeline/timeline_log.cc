#include "explain/timeline/timeline_log.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "model/annotations/heal_mark.h"

namespace ebb::report {

void TimelineLog::Update(const Plan& plan, bool told_of_failures) {
  std::vector<Seen> present;
  present.reserve(plan.nodes.size());
  auto before = seen_.begin();
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    const Node& node = *verdict->node;
    for (; before != seen_.end() && before->node->name < node.name; ++before) {
      Gone(*before, plan.now);
    }
    Seen& after = present.emplace_back(Seen{verdict->node, verdict->group,
                                            plan.FindGroup(verdict->group) != nullptr,
                                            IsBeingRemoved(*verdict)});
    if (const std::optional<HealMark> mark = HealMarkOf(node)) after.sickness = mark->condition;
    if (before == seen_.end() || before->node->name != node.name) continue;
    // Some clouds give a new machine the name of the old one.
    before->node->uid == node.uid ? Stayed(*before, after, plan.now, told_of_failures)
                                  : Gone(*before, plan.now);
    ++before;
  }
  for (; before != seen_.end(); ++before) Gone(*before, plan.now);
  seen_ = std::move(present);
}

void TimelineLog::Add(TimelineEntry entry) {
  past_.push_back(std::move(entry));
  if (past_.size() > kMostTimelineEntries) {
    past_.erase(std::ranges::min_element(past_, {}, &TimelineEntry::at));
  }
}

void TimelineLog::Gone(const Seen& before, Time now) {
  using enum TimelineEntry::Kind;
  const Node& node = *before.node;
  if (before.autoscaled) Add(ArrivalOf(node.name, before.group, node.created));
  // Between two plans a whole removal may pass, so without a taint nothing tells who did it.
  TimelineEntry entry{kRemoval,     TimelineEntry::State::kDone,
                      now,          node.name,
                      before.group, before.leaving ? "was removed" : "left the cluster"};
  if (before.sickness) {
    entry.kind = kHeal;
    entry.text += fmt::format(", with {}={}", before.sickness->type, before.sickness->status);
  }
  Add(std::move(entry));
}

void TimelineLog::Stayed(const Seen& before, const Seen& after, Time now, bool told_of_failures) {
  using enum TimelineEntry::Kind;
  using enum TimelineEntry::State;
  const Symbol& name = after.node->name;
  if (before.leaving && !after.leaving && !told_of_failures) {
    Add({kRemoval, kFailed, now, name, after.group, "stays: its removal was given up"});
  }
  if (before.sickness && !after.sickness) {
    Add({kHeal, kDone, now, name, after.group,
         fmt::format("is no longer being healed of {}={}", before.sickness->type,
                     before.sickness->status)});
  }
}

}  // namespace ebb::report
