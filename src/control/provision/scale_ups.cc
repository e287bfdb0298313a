#include "control/provision/scale_ups.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

namespace ebb::control {
namespace {

constexpr int kGrowTries = 4;
/// How long a provider may stay at work on an unanswered call before another group is asked.
constexpr Duration kSlowCallPatience = std::chrono::minutes(1);
/// A provider that stays busy for longer is taken to have failed, so that other groups get a turn.
constexpr Duration kLongestBusySpell = std::chrono::hours(1);

/// A group may be missing for a while because of a fault, and must then find its template again.
constexpr Duration kLostGroupMemory = std::chrono::hours(24);

bool WorthRepeating(const Error& error) {
  return error.code == ErrorCode::kUnreachable || error.code == ErrorCode::kThrottled ||
         error.code == ErrorCode::kConflict || error.code == ErrorCode::kFenced ||
         error.code == ErrorCode::kBusy;
}

std::string BusyWarning(const Symbol& group) {
  return fmt::format("it is busy with another change, so {} cannot grow yet", group);
}

Time LastRaisedAt(const OpenRequest& request) {
  return request.raises.empty() ? request.requested : request.raises.back().at;
}

std::int32_t MaximumOf(const Cluster& cluster, const Symbol& group) {
  const NodeGroup* found = cluster.FindGroup(group);
  return found != nullptr ? found->Maximum() : 0;
}

}  // namespace

void ScaleUps::Adopt() {
  for (const auto& [group, from] : store_.unconfirmed()) {
    const std::int32_t to = RequestOf(context_.history, group).value_or(OpenRequest{}).target;
    orders_[group] = {.scale_up = {.group = group, .from = from, .to = to}, .resumed = true};
  }
}

void ScaleUps::Start(const Plan& plan) {
  if (plan.scale_ups.empty()) return;
  for (const ScaleUp& scale_up : plan.scale_ups) {
    const auto [entry, is_new] = orders_.try_emplace(scale_up.group, Order{scale_up});
    Order& order = entry->second;
    if (is_new) {
      order.earlier = RequestOf(context_.history, scale_up.group);
      store_.unconfirmed()[scale_up.group] = scale_up.from;
    } else {
      order.scale_up.to = std::max(order.scale_up.to, scale_up.to);
    }
    failures_.NoteRequest(scale_up.group);
    context_.Record(history::ScaleUpRequested{scale_up, order.scale_up.to, plan.now});
  }
  const StateStore::Ticket stored = store_.Flush();
  planned_targets_.clear();
  for (const NodeGroup& group : context_.cluster().groups()) {
    planned_targets_[group.name] = group.Target();
  }
  for (auto& [group, order] : orders_) {
    order.stored = stored;
    planned_targets_[group] = order.scale_up.to;
  }
  context_.Replan();
}

void ScaleUps::Advance() {
  // One plan's calls go out together, although the first unsettles the provider cache.
  const bool settled = provider_cache_.settled();
  for (auto entry = orders_.begin(); entry != orders_.end();) {
    Order& order = entry->second;
    if (!(order.call.active() ? Advance(order) : settled && Resolve(order))) {
      ++entry;
      continue;
    }
    store_.unconfirmed().erase(entry->first);
    entry = orders_.erase(entry);
    context_.Replan();
  }
  if (provider_cache_.settled()) FollowLoweredTargets();
  for (const auto& [group, spell] : std::map(busy_spells_)) {
    if (context_.schedule.Reached(spell.last_refusal + kSlowCallPatience)) EndBusySpell(group);
  }
}

bool ScaleUps::Advance(Order& order) {
  const auto reply = order.call.Take();
  if (!reply) return false;
  provider_cache_.EndWrite();
  if (*reply) {
    Confirm(order);
    return true;
  }
  // Whatever the error, the call may have worked: the next refresh tells.
  order.error = reply->error();
  if (order.error->code == ErrorCode::kUnreachable) order.unanswered_at = context_.schedule.now();
  if (order.error->code == ErrorCode::kBusy) NoteBusy(order, *order.error);
  order.retry_at = context_.schedule.In(RetryPause(order.tries));
  return false;
}

void ScaleUps::NoteBusy(Order& order, Error& error) {
  const Symbol& group = order.scale_up.group;
  const Instant now = context_.schedule.now();
  BusySpell& spell = busy_spells_.try_emplace(group, BusySpell{now, now}).first->second;
  spell.last_refusal = now;
  if (now - spell.began > kLongestBusySpell) {
    error.code = ErrorCode::kFailed;
    return;
  }
  if (order.put_off++ == 0) order.first_put_off_at = now;
  context_.errors.Report(ports::Dependency::kGroup, BusyWarning(group), error);
}

void ScaleUps::EndBusySpell(const Symbol& group) {
  if (busy_spells_.erase(group) == 0) return;
  context_.errors.Clear(ports::Dependency::kGroup, BusyWarning(group));
}

bool ScaleUps::Resolve(Order& order) {
  if (!store_.Done(order.stored)) return false;
  const ScaleUp& scale_up = order.scale_up;
  const NodeGroup* group = context_.cluster().FindGroup(scale_up.group);
  if (group != nullptr && group->Target() >= scale_up.to) {
    Confirm(order);
    return true;
  }
  const bool put_off = order.error && order.error->code == ErrorCode::kThrottled;
  const bool at_work = order.unanswered_at && (put_off || provider_cache_.IsUnread(scale_up.group));
  if (at_work && !context_.schedule.Reached(*order.unanswered_at + kSlowCallPatience)) return false;
  if (order.error &&
      (at_work || !WorthRepeating(*order.error) || order.tries - order.put_off >= kGrowTries)) {
    const bool no_stock = order.error->code == ErrorCode::kOutOfCapacity;
    failures_.BackOff(
        {scale_up.group, ports::ScaleUpFailed::Cause::kProviderError, scale_up.to - scale_up.from},
        no_stock ? "OutOfResource" : "cloudProviderError", order.error->message);
    // Nodes of an earlier request, or of a part of this one, may still be coming.
    if (group != nullptr && (order.earlier || group->Target() > scale_up.from)) {
      FollowTarget(*group, order.earlier.value_or(OpenRequest{.requested = context_.clock.Now()}));
    }
    return true;
  }
  // An earlier leader's request is never sent again. The same target may mean that it was met and
  // a node has gone since; and if it was not, the next plan asks anew.
  const bool outdated = !RequestOf(context_.history, scale_up.group) || order.resumed;
  const bool overtaken = !outdated && IsOvertaken(order);
  if (overtaken && order.unanswered_at &&
      !context_.schedule.Reached(*order.unanswered_at + kSlowCallPatience)) {
    return false;
  }
  if (outdated || overtaken || group == nullptr || !group->autoscaled ||
      group->Target() != scale_up.from || scale_up.to > group->Maximum()) {
    if (group == nullptr || group->Target() <= scale_up.from) {
      context_.Record(history::ScaleUpRevised{scale_up.group, order.earlier});
    }
    return true;
  }
  if (context_.schedule.Reached(order.retry_at)) Send(order, *group);
  return false;
}

void ScaleUps::Send(Order& order, const NodeGroup& group) {
  const ScaleUp& scale_up = order.scale_up;
  // Told first, so that a crash leaves no scale-up without its reason in the log.
  if (order.tries++ == 0) context_.Emit(ports::ScaleUpStarted{scale_up, group.Maximum()});
  provider_cache_.BeginWrite().Grow(group.name, scale_up.from, scale_up.to,
                                    context_.StartWrite(order.call));
}

bool ScaleUps::IsOvertaken(const Order& order) const {
  if (context_.schedule.now() - kSlowCallPatience > order.first_put_off_at) return true;
  if (order.tries > 0 && context_.schedule.now() > order.retry_at + kSlowCallPatience) return true;
  return std::ranges::any_of(context_.cluster().groups(), [&](const NodeGroup& group) {
    return group.Target() > Lookup(planned_targets_, group.name);
  });
}

void ScaleUps::Confirm(const Order& order) {
  const ScaleUp& scale_up = order.scale_up;
  const std::optional<OpenRequest>& request = RequestOf(context_.history, scale_up.group);
  const bool sent = order.tries > 0;
  EndBusySpell(scale_up.group);
  // The pause after a scale-up is for load that may come back, and a replacement adds no room.
  if (scale_up.cause != ScaleUp::Cause::kReplacement) {
    context_.Record(history::ScaleUpAccepted{
        scale_up.group, sent || !request ? context_.clock.Now() : LastRaisedAt(*request)});
  }
  if (sent) {
    context_.Emit(ports::ScaleUpAccepted{scale_up, MaximumOf(context_.cluster(), scale_up.group)});
  }
}

void ScaleUps::FollowTarget(const NodeGroup& group, OpenRequest request) {
  request.target = group.Target();
  context_.Record(history::ScaleUpRevised{group.name, std::move(request)});
}

/// A request must not go on counting nodes that a deletion, or someone else, has taken away.
void ScaleUps::FollowLoweredTargets() {
  for (const auto& [name, past] : context_.history.groups) {
    if (!past.request || orders_.contains(name)) continue;
    const NodeGroup* group = context_.cluster().FindGroup(name);
    if (group == nullptr || past.request->target <= group->Target()) continue;
    FollowTarget(*group, *past.request);
    context_.Replan();
  }
}

ScaleUps::Requests ScaleUps::OpenRequests() const {
  Requests open;
  for (const auto& [name, past] : context_.history.groups) {
    if (past.request) open.emplace_back(name, *past.request);
  }
  return open;
}

void ScaleUps::Follow(const Plan& plan, const Requests& open_before) {
  for (const auto& entry : open_before) {
    const Symbol& name = entry.first;
    const OpenRequest& request = entry.second;
    if (RequestOf(context_.history, name)) continue;
    // Nothing more is on its way, but that may be because the machines have failed.
    if (orders_.contains(name) || failures_.HasBadMachines(plan, name, request)) {
      context_.Record(history::ScaleUpRevised{name, request});
      continue;
    }
    const auto unready = std::ranges::count_if(plan.nodes, [&](const NodeVerdictPtr& node) {
      return IsUnreadyNewNode(*node, name, request);
    });
    context_.Emit(ports::ScaleUpFinished{name, std::max(plan.now - LastRaisedAt(request), {}),
                                         static_cast<std::int32_t>(unready)});
  }
  ForgetLostGroups();
}

void ScaleUps::ForgetLostGroups() {
  std::set<Symbol> names;
  for (const auto& [name, past] : context_.history.groups) names.insert(name);
  for (const auto& [name, size] : context_.history.heal.sizes) names.insert(name);
  const Instant now = context_.schedule.now();
  for (const Symbol& name : names) {
    if (context_.cluster().FindGroup(name) != nullptr) {
      lost_since_.erase(name);
      continue;
    }
    if (!provider_cache_.IsUnread(name)) {
      if (!Lookup(context_.history.groups, name).reserved.empty()) context_.Replan();
      context_.Record(history::GroupGone{name});
    }
    if (now < lost_since_.try_emplace(name, now).first->second + kLostGroupMemory) continue;
    lost_since_.erase(name);
    context_.Record(history::GroupExpired{name});
  }
}

bool ScaleUps::busy() const {
  return std::ranges::any_of(context_.history.groups,
                             [](const auto& entry) { return entry.second.request.has_value(); });
}

}  // namespace ebb::control
