#include "explain/timeline/timeline.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "model/annotations/heal_mark.h"
#include "model/objects/well_known.h"
#include "model/plan/karpenter_verdict.h"
#include "report/sentences/heal_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

using EntryKind = TimelineEntry::Kind;
using EntryState = TimelineEntry::State;

/// Karpenter deletes a claim whose node has not registered by then.
constexpr Duration kRegistrationTimeout = std::chrono::minutes(15);

const Blocker* DeletionOf(const NodeVerdict& verdict) {
  const auto found =
      std::ranges::find(verdict.blockers, Reason::kCurrentlyBeingDeleted, &Blocker::reason);
  return found == verdict.blockers.end() ? nullptr : &*found;
}

EntryState StateOf(Heal::Step step) {
  if (step == Heal::Step::kDone) return EntryState::kDone;
  if (step == Heal::Step::kGiveUp || step == Heal::Step::kFailed) return EntryState::kFailed;
  return step < Heal::Step::kCordon ? EntryState::kWaiting : EntryState::kUnderWay;
}

class TimelineBuilder {
 public:
  TimelineBuilder(const Explanation& explanation, const OwnTimers* own)
      : explanation_(explanation),
        plan_(explanation.plan),
        policy_(explanation.policy),
        report_(explanation.provenance.autoscaler),
        own_(own) {
    if (own != nullptr) {
      for (const Unneeded& timer : own->unneeded) timers_[timer.node] = &timer;
    }
    for (const auto& [about, events] : report_.events) {
      for (const std::string_view reason : {"ScaledUpGroup", "TriggeredScaleUp"}) {
        if (const auto event = Latest(events, reason)) grew_ = std::max(grew_, event->last);
      }
    }
  }

  Timeline Build(const std::vector<TimelineEntry>& past) && {
    for (const NodeVerdict* verdict : SelectedNodes(plan_, explanation_.selection)) {
      const bool heals = AddHeal(*verdict);
      if (IsBeingRemoved(*verdict)) {
        if (!heals) AddRemoval(*verdict);
      } else if (verdict->karpenter) {
        AddKarpentersTimer(*verdict);
      } else {
        own_ != nullptr ? AddOwnTimer(*verdict) : AddMark(*verdict);
      }
      AddNewNode(*verdict);
    }
    if (explanation_.selection.everything() && explanation_.selection.ns.empty()) {
      for (const GroupVerdict& group : plan_.groups) AddRequests(group);
      AddFailures();
      AddPast(past);
    }
    return std::move(*this).Sorted();
  }

 private:
  [[nodiscard]] Wording wording() const { return {policy_, plan_.now}; }

  [[nodiscard]] GroupOptions OptionsOf(const Symbol& group) const {
    const NodeGroup* const found = explanation_.cluster.FindGroup(group);
    return found != nullptr ? found->options : GroupOptions{};
  }

  void Add(TimelineEntry entry, Time due = kNever, std::string_view when_due = {}) {
    if (entry.at == Time()) entry.at.reset();
    if (entry.over() && entry.at && plan_.now - *entry.at > kTimelineReach) return;
    if (!entry.over() && due > plan_.now && due < kNever) {
      entry.due = due;
      entry.when_due = when_due;
    }
    entries_.push_back(std::move(entry));
  }

  static TimelineEntry About(const NodeVerdict& verdict, EntryKind kind, EntryState state,
                             std::optional<Time> at, std::string text) {
    return {kind, state, at, verdict.node->name, verdict.group, std::move(text)};
  }

  /// Whether the node is being healed.
  bool AddHeal(const NodeVerdict& verdict) {
    const Heal* const heal = policy_.heal.enabled() ? plan_.FindHeal(verdict.node->name) : nullptr;
    if (heal != nullptr && heal->step != Heal::Step::kElsewhere) {
      if (heal->step == Heal::Step::kOptedOut) return false;
      const bool timed = heal->until < kNever;
      Add(About(verdict, EntryKind::kHeal, StateOf(heal->step), heal->since,
                Describe(*heal, plan_, wording())),
          timed ? heal->until : heal->deadline, timed ? "next step" : "deadline");
      return StateOf(heal->step) == EntryState::kUnderWay;
    }
    const std::optional<HealMark> mark = HealMarkOf(*verdict.node);
    if (!mark) return false;
    constexpr std::array kPhases = {std::pair(EntryState::kUnderWay, "was cordoned"),
                                    std::pair(EntryState::kUnderWay, "is being drained"),
                                    std::pair(EntryState::kDone, "was drained"),
                                    std::pair(EntryState::kFailed, "could not be drained")};
    const auto [state, words] = kPhases.at(static_cast<std::size_t>(mark->phase));
    Add(About(verdict, EntryKind::kHeal, state, mark->drain_began.value_or(mark->since),
              fmt::format("{} by {}, for {}={}", words, mark->healer, mark->condition.type,
                          mark->condition.status)));
    return state == EntryState::kUnderWay;
  }

  void AddRemoval(const NodeVerdict& verdict) {
    std::optional<Time> since = verdict.node->TaintedAt(known::kToBeDeleted);
    if (!since) since = verdict.node->deleted;
    std::string text = "is being removed";
    Time deadline = kNever;
    const Blocker* const deletion = verdict.karpenter ? DeletionOf(verdict) : nullptr;
    if (const Timer* drain = deletion ? std::get_if<Timer>(&deletion->evidence) : nullptr) {
      if (!since) since = drain->since;
      deadline = drain->until;
    }
    if (own_ != nullptr && own_->waits.contains(verdict.node->name)) {
      const OwnTimers::Wait& wait = own_->waits.at(verdict.node->name);
      text += ", and waits for " + wait.what;
      deadline = wait.until;
    } else if (verdict.movable_pods > 0) {
      text += fmt::format(": {} yet to leave", Count(verdict.movable_pods, "pod has", "pods have"));
    }
    Add(About(verdict, EntryKind::kRemoval, EntryState::kUnderWay, since, std::move(text)),
        deadline, "deadline");
  }

  void AddWait(const NodeVerdict& verdict, std::optional<Time> since, std::string text,
               Time due = kNever, std::string_view when_due = "goes") {
    Add(About(verdict, EntryKind::kRemoval, EntryState::kWaiting, since, std::move(text)), due,
        when_due);
  }

  void AddKarpentersTimer(const NodeVerdict& verdict) {
    const KarpenterVerdict& karpenter = *verdict.karpenter;
    if (std::min(karpenter.free_at, karpenter.expires) - plan_.now > kTimelineReach) return;
    if (karpenter.free_at < karpenter.expires) {
      AddWait(verdict, {}, "is held only by Karpenter's timers", karpenter.free_at, "can go");
    } else {
      AddWait(verdict, {}, "reaches its NodePool's expireAfter", karpenter.expires, "expires");
    }
  }

  void AddOwnTimer(const NodeVerdict& verdict) {
    const Unneeded* const timer = Lookup(timers_, verdict.node->name);
    if (timer == nullptr) return;
    const Reason wait = timer->waits_for.reason;
    const bool plain = timer->is_due() || wait == Reason::kNotUnneededLongEnough;
    AddWait(verdict, timer->since,
            plain ? "is unneeded" : "is unneeded, and " + Describe(timer->waits_for, wording()),
            timer->due);
  }

  /// The soft taint has the time at which the autoscaler's timer began.
  void AddMark(const NodeVerdict& verdict) {
    const std::optional<Time> marked = verdict.node->TaintedAt(known::kDeletionCandidate);
    if (!marked) return;
    if (report_.state == SelfReport::State::kStopped) {
      return AddWait(verdict, marked, "is marked as unneeded, but the autoscaler has stopped");
    }
    if (!verdict.can_go()) {
      return AddWait(verdict, marked, "is marked as unneeded, but ebb finds that it cannot go");
    }
    const ScaleDownPolicy& down = policy_.scale_down;
    const GroupOptions options = OptionsOf(verdict.group);
    const Duration wait = verdict.state == NodeState::kUnready
                              ? options.unready_time.value_or(down.unready_time)
                              : options.unneeded_time.value_or(down.unneeded_time);
    // A restart loses every timer.
    const Time due = std::max(*marked, report_.running_since.value_or(Time())) + wait;
    const Time cooled = down.delay_per_group ? Time() : grew_ + down.delay_after_add;
    AddWait(verdict, marked,
            cooled > std::max(due, plan_.now)
                ? "is unneeded, and waits out the pause after a scale-up"
            : due > plan_.now ? "is unneeded"
                              : "is unneeded, and its time is up",
            std::max(due, cooled));
  }

  void AddNewNode(const NodeVerdict& verdict) {
    const Time created = verdict.node->created;
    if (plan_.FindGroup(verdict.group) == nullptr || created == Time()) return;
    if (verdict.state != NodeState::kStarting) {
      return Add(ArrivalOf(verdict.node->name, verdict.group, created));
    }
    const Duration limit =
        OptionsOf(verdict.group).max_startup_time.value_or(policy_.health.max_startup_time);
    Add(About(verdict, EntryKind::kPurchase, EntryState::kUnderWay, created,
              "has joined, and is not Ready yet"),
        verdict.karpenter ? kNever : created + limit, "times out");
  }

  void AddRequests(const GroupVerdict& group) {
    const auto add = [&](std::optional<Time> since, std::string text, Time due) {
      Add({EntryKind::kPurchase, EntryState::kUnderWay, since, {}, group.name, std::move(text)},
          due, "times out");
    };
    if (group.karpenter) {
      for (const NodeClaimPtr& claim : group.karpenter->starting) {
        add(claim->created, fmt::format("waits for the node of NodeClaim {}", claim->name),
            claim->provider_id.empty() ? kNever : claim->created + kRegistrationTimeout);
      }
      return;
    }
    const std::int32_t awaited = group.upcoming - group.counts.starting;
    if (awaited <= 0) return;
    std::optional<Time> since;
    if (own_ != nullptr && own_->requested.contains(group.name)) {
      since = own_->requested.at(group.name);
    } else if (const StatusBlock& up = Lookup(report_.groups, group.name).scale_up;
               up.status == "InProgress") {
      since = up.since;
    }
    const Duration limit =
        OptionsOf(group.name).max_provision_time.value_or(policy_.scale_up.max_provision_time);
    add(since, fmt::format("grows to {}, and waits for {}", group.target, Count(awaited, "node")),
        since ? *since + limit : kNever);
  }

  void AddFailures() {
    for (const Ailment& ailment : report_.ailments) {
      const std::string cause = ailment.words.empty() ? ailment.reason : ailment.words;
      const std::string why = cause.empty() ? "" : ": " + cause;
      if (ailment.sign == Ailment::Sign::kRemovalFailed) {
        Add({EntryKind::kRemoval, EntryState::kFailed, ailment.since, ailment.subject.key.name,
             ailment.group, "could not be removed" + why});
      } else if (!ailment.group.empty() && (ailment.sign == Ailment::Sign::kBackoff ||
                                            ailment.sign == Ailment::Sign::kScaleUpFailed)) {
        Add({EntryKind::kPurchase,
             EntryState::kFailed,
             ailment.since,
             {},
             ailment.group,
             "failed to grow" + why});
      }
    }
  }

  /// Events outlive their nodes, and so tell of removals that nobody watched.
  void AddPast(const std::vector<TimelineEntry>& past) {
    HashSet<Symbol> seen;
    for (const TimelineEntry& entry : past) {
      seen.insert(entry.node);
      Add(entry);
    }
    for (const auto& [about, events] : report_.events) {
      const Symbol& node = about.key.name;
      if (about.kind != "Node" || seen.contains(node) || plan_.FindNode(node) != nullptr) continue;
      for (const std::string_view reason : {"ScaleDown", "DisruptionTerminating"}) {
        if (const auto event = Latest(events, reason)) {
          Add({EntryKind::kRemoval, EntryState::kDone, event->last, node, {}, "was removed"});
          break;
        }
      }
    }
  }

  Timeline Sorted() && {
    std::ranges::stable_sort(entries_, {}, [](const TimelineEntry& entry) {
      return entry.over() ? std::tuple(EntryState::kDone, Time() - entry.at.value_or(Time()))
                          : std::tuple(entry.state, entry.due.value_or(kNever) - Time());
    });
    Timeline timeline;
    std::array<std::size_t, 2> counts{};
    for (TimelineEntry& entry : entries_) {
      if (++counts.at(entry.over() ? 1 : 0) > kMostTimelineEntries) {
        ++timeline.left_out;
      } else {
        timeline.entries.push_back(std::move(entry));
      }
    }
    return timeline;
  }

  const Explanation& explanation_;
  const Plan& plan_;
  const Policy& policy_;
  const SelfReport& report_;
  const OwnTimers* own_;
  HashMap<Symbol, const Unneeded*> timers_;
  /// The autoscaler's last scale-up, by its events.
  Time grew_;
  std::vector<TimelineEntry> entries_;
};

}  // namespace

std::string_view NameOf(TimelineEntry::Kind kind) {
  constexpr std::array kNames = {"removal", "purchase", "heal"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::string_view NameOf(TimelineEntry::State state) {
  constexpr std::array kNames = {"under way", "waiting", "done", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

Timeline TimelineOf(const Explanation& explanation, const std::vector<TimelineEntry>& past,
                    const OwnTimers* own) {
  return TimelineBuilder(explanation, own).Build(past);
}

TimelineEntry ArrivalOf(const Symbol& node, const Symbol& group, Time created) {
  return {EntryKind::kPurchase, EntryState::kDone, created, node, group, "joined the cluster"};
}

bool IsBeingRemoved(const NodeVerdict& verdict) {
  return verdict.state == NodeState::kBeingDeleted || DeletionOf(verdict) != nullptr;
}

}  // namespace ebb::report
