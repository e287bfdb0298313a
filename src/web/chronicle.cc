#include "web/chronicle.h"

#include <string>
#include <variant>

#include <fmt/format.h>

#include "base/overloaded.h"
#include "observe/event_words.h"

namespace ebb::web {
namespace {

/// No answer comes while a watch is broken, and events may.
constexpr std::size_t kMostUnread = 1000;

template <typename... Events>
bool IsOneOf(const ports::ControllerEvent& event) {
  return (std::holds_alternative<Events>(event) || ...);
}

}  // namespace

void Chronicle::Note(Time at, const ports::ControllerEvent& event) {
  if (!IsOneOf<ports::ScaleUpAccepted, ports::ScaleUpFailed, ports::RemovalAborted,
               ports::RemovalWaiting, ports::RemovalWaitEnded>(event)) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (unread_.size() < kMostUnread) unread_.emplace_back(at, event);
}

void Chronicle::Update(const live::Answer& answer) {
  const Plan& plan = answer.explanation.plan;
  const auto events = [this] {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unread_, {});
  }();
  for (const auto& [at, event] : events) Apply(at, event, answer.explanation.policy);
  std::erase_if(waits_, [&](const auto& entry) { return plan.FindNode(entry.first) == nullptr; });
  log_.Update(plan, /*told_of_failures=*/answer.acting != nullptr);
}

void Chronicle::Apply(Time at, const ports::ControllerEvent& event, const Policy& policy) {
  using enum report::TimelineEntry::Kind;
  using enum report::TimelineEntry::State;
  const report::Wording wording{policy, at};
  std::visit(Overloaded{
                 [&](const ports::ScaleUpAccepted& accepted) {
                   const ScaleUp& up = accepted.scale_up;
                   log_.Add({kPurchase, kDone, at, Symbol(), up.group,
                             fmt::format("was raised from {} to {}, {}", up.from, up.to,
                                         observe::WhyScaleUp(up))});
                 },
                 [&](const ports::ScaleUpFailed& failed) {
                   log_.Add({kPurchase, kFailed, at, Symbol(), failed.group,
                             "failed to grow: " + observe::WhyFailed(failed)});
                 },
                 [&](const ports::RemovalAborted& aborted) {
                   waits_.erase(aborted.node->name);
                   log_.Add({aborted.purpose == Purpose::kHeal ? kHeal : kRemoval, kFailed, at,
                             aborted.node->name, aborted.group,
                             "stays: " + observe::WhyAborted(aborted, wording)});
                 },
                 [&](const ports::RemovalWaiting& wait) {
                   waits_[wait.node->name] = {observe::WaitsFor(wait, wording), wait.until};
                 },
                 [&](const ports::RemovalWaitEnded& over) { waits_.erase(over.node->name); },
                 [](const auto&) {},
             },
             event);
}

report::Timeline Chronicle::TimelineAt(const live::Answer& answer) const {
  if (answer.acting == nullptr) return report::TimelineOf(answer.explanation, log_.past());
  report::OwnTimers own{.unneeded = answer.acting->unneeded, .waits = waits_};
  for (const auto& [name, group] : answer.history.groups) {
    if (group.request) own.requested[name] = group.request->requested;
  }
  return report::TimelineOf(answer.explanation, log_.past(), &own);
}

}  // namespace ebb::web
