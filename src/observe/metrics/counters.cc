#include "observe/metrics/counters.h"

#include <set>
#include <string_view>
#include <utility>
#include <variant>

#include "model/objects/well_known.h"
#include "model/plan/purpose_names.h"
#include "observe/event_words.h"
#include "report/sentences/evidence_of.h"

namespace ebb::observe {
namespace {

/// Both are empty for a node without a GPU.
MetricLabels GpuLabels(const Node* node, const Policy& policy) {
  for (const Symbol& gpu : known::kGpus) {
    if (node == nullptr || (node->capacity.Get(gpu) == 0 && node->allocatable.Get(gpu) == 0))
      continue;
    const Symbol& name = node->labels.Get(policy.health.gpu_label);
    return {{"gpu_name", name.empty() ? "generic" : name.str()}, {"gpu_resource_name", gpu.str()}};
  }
  return {{"gpu_name", ""}, {"gpu_resource_name", ""}};
}

MetricLabels WithReason(MetricLabels labels, std::string_view reason) {
  labels.push_back({"reason", std::string(reason)});
  return labels;
}

MetricLabels GroupLabel(const Symbol& group) { return {{"node_group", group.str()}}; }

/// The cluster totals that hold something up in this plan, as direction and resource.
std::set<std::pair<std::string_view, Symbol>> BindingTotals(const Plan& plan) {
  std::set<std::pair<std::string_view, Symbol>> totals;
  const void* last = nullptr;
  for (const PendingVerdict& pending : plan.pending) {
    if (!pending.groups || std::exchange(last, pending.groups.get()) == pending.groups.get())
      continue;
    for (const GroupRefusal& refusal : *pending.groups) {
      if (refusal.cause == GroupRefusal::Cause::kTotalLimit)
        totals.emplace("up", refusal.limit.resource);
    }
  }
  const auto note = [&](const Blocker& blocker) {
    if (blocker.reason != Reason::kMinimalResourceLimitExceeded) return;
    totals.emplace("down", report::EvidenceOf<TotalLimit>(blocker.evidence).resource);
  };
  for (const Unneeded& unneeded : plan.unneeded) note(unneeded.waits_for);
  for (const NodeVerdictPtr& verdict : plan.nodes) {
    if (verdict->reason != Reason::kMinimalResourceLimitExceeded) continue;
    for (const Blocker& blocker : verdict->blockers) note(blocker);
  }
  return totals;
}

}  // namespace

struct Counters::Visitor {
  Counters& counters;
  Time at;
  const StatusSnapshot& snapshot;

  /// From 1.36 the plain counter has the GPU labels too, and the GPU counter is kept beside it.
  static void CountNodes(MetricFamily& all, MetricFamily& with_gpu, MetricLabels labels,
                         double nodes) {
    if (!labels.front().value.empty()) with_gpu.Add(nodes, labels);
    labels.insert(labels.begin(), MetricLabel{"dra_drivers", ""});
    all.Add(nodes, std::move(labels));
  }

  [[nodiscard]] MetricLabels GpuLabelsOf(const Symbol& name) const {
    const GroupVerdict* const group = snapshot.plan ? snapshot.plan->FindGroup(name) : nullptr;
    const bool known = group != nullptr && group->node_template;
    return GpuLabels(known ? group->node_template->node.get() : nullptr, *snapshot.policy);
  }

  void Failure(bool of_provider) const {
    counters.errors_.Add(1, {{"type", of_provider ? "cloudProviderError" : "apiCallError"}});
  }

  void operator()(const ports::Heartbeat& beat) const {
    if (!beat.leading) return;
    counters.Active("main", at);
    if (!beat.working) {
      // Alerts on the rate of errors expect one for each pass that fails.
      if (!snapshot.troubles.empty())
        Failure(snapshot.troubles.contains({ports::Dependency::kProvider, ""}));
      return;
    }
    // The last plan still holds, which is as good as a pass that changed nothing.
    for (const char* const activity : {"autoscaling", "scaleUp", "scaleDown"}) {
      counters.Active(activity, at);
    }
  }

  void operator()(const ports::DependencyFailed& trouble) const {
    Failure(trouble.with == ports::Dependency::kProvider ||
            trouble.with == ports::Dependency::kGroup);
  }

  void operator()(const ports::ProviderRefreshed& refreshed) const {
    counters.Took("cloudProviderRefresh", refreshed.took);
  }

  void operator()(const ports::ScaleUpAccepted& accepted) const {
    const ScaleUp& up = accepted.scale_up;
    CountNodes(counters.scaled_up_, counters.scaled_up_gpu_, GpuLabelsOf(up.group),
               up.to - up.from);
    counters.added_.Add(up.to - up.from, GroupLabel(up.group));
  }

  void operator()(const ports::ScaleUpFailed& failed) const {
    using Cause = ports::ScaleUpFailed::Cause;
    const std::string reason = failed.cause == Cause::kTimedOut        ? "timeout"
                               : failed.cause == Cause::kProviderError ? "cloudProviderError"
                                                                       : failed.backoff.error_code;
    CountNodes(counters.failed_scale_ups_, counters.failed_gpu_scale_ups_,
               WithReason(GpuLabelsOf(failed.group), reason), 1);
    counters.failed_creations_.Add(failed.nodes, {{"reason", reason}});
    if (failed.cause == Cause::kProviderError) Failure(true);
  }

  void operator()(const ports::InstancesCleanedUp& cleaned) const {
    if (cleaned.error) return Failure(true);
    if (cleaned.cleanup.action != InstanceCleanup::Action::kDeleteUnregistered) return;
    counters.unregistered_removed_.Add(cleaned.cleanup.instances.size());
  }

  void operator()(const ports::PodEvicted&) const {
    counters.evicted_.Add(1, {{"eviction_result", "succeeded"}});
  }

  void operator()(const ports::EvictionFailed&) const {
    counters.evicted_.Add(1, {{"eviction_result", "failed"}});
  }

  void operator()(const ports::RemovalAborted& aborted) const {
    counters.aborted_.Add(1, WithReason(GroupLabel(aborted.group), LabelOf(aborted.cause)));
    if (aborted.error.message.empty()) return;
    Failure(aborted.cause == ports::RemovalAborted::Cause::kDeleteFailed);
  }

  void operator()(const ports::NodeRemoved& removed) const {
    // cluster-autoscaler knows three reasons; ebb's own counter has them all.
    const bool its_own = removed.purpose == Purpose::kEmpty || removed.purpose == Purpose::kUnready;
    const std::string_view reason = NameOf(its_own ? removed.purpose : Purpose::kUnderutilized);
    CountNodes(counters.scaled_down_, counters.scaled_down_gpu_,
               WithReason(GpuLabels(removed.node.get(), *snapshot.policy), reason), 1);
    counters.removed_.Add(1, WithReason(GroupLabel(removed.group), NameOf(removed.purpose)));
    counters.Took("scaleDown:nodeDeletion", removed.took);
    counters.removal_latency_.Observe(removed.took, {{"deleted", "true"}});
  }

  void operator()(const ports::NodeVanished& vanished) const {
    counters.vanished_.Add(1, GroupLabel(vanished.group));
  }

  void operator()(const ports::NodeSteered& steered) const {
    counters.steered_.Add(1, {{"change", std::string(LabelOf(steered.change))}});
    if (steered.change != ports::NodeSteered::Change::kOpened) return;
    counters.reopen_latency_.Observe(steered.took);
  }

  template <typename Other>
  void operator()(const Other&) const {}
};

Counters::Counters(const ports::Clock& clock) : clock_(clock) {
  // A rate misses the first increase of a series that did not exist before it.
  const MetricLabels no_gpu{{"dra_drivers", ""}, {"gpu_name", ""}, {"gpu_resource_name", ""}};
  scaled_up_.Add(0, no_gpu);
  for (const char* const reason : {"empty", "underutilized", "unready"}) {
    scaled_down_.Add(0, WithReason(no_gpu, reason));
  }
  for (const char* const reason : {"cloudProviderError", "apiCallError", "timeout"}) {
    failed_scale_ups_.Add(0, WithReason(no_gpu, reason));
  }
  errors_.Add(0, {{"type", "cloudProviderError"}}).Add(0, {{"type", "apiCallError"}});
  evicted_.Add(0, {{"eviction_result", "succeeded"}}).Add(0, {{"eviction_result", "failed"}});
  unregistered_removed_.Add(0);
  decisions_.Add(0);
}

void Counters::Took(const std::string& function, Duration duration) {
  durations_.Observe(duration, {{"function", function}});
  duration_quantiles_.Observe(duration, {{"function", function}}, clock_.Elapsed());
}

void Counters::Active(const std::string& activity, Time at) {
  last_activity_.Set(InSeconds(at.time_since_epoch()), {{"activity", activity}});
}

void Counters::Decided(const ports::Decision& decision) {
  const auto totals = BindingTotals(decision.plan);
  const std::scoped_lock lock(mutex_);
  decisions_.Add(1);
  Took("main", decision.took);
  for (const char* const activity : {"main", "autoscaling", "scaleUp", "scaleDown"}) {
    Active(activity, decision.plan.now);
  }
  for (const auto& [direction, resource] : totals) {
    if (resource != known::kCpu && resource != known::kMemory) continue;
    skipped_.Add(
        1, {{"direction", std::string(direction)},
            {"reason", resource == known::kCpu ? "CpuResourceLimit" : "MemoryResourceLimit"}});
  }
}

void Counters::OnEvent(Time at, const ports::ControllerEvent& event,
                       const StatusSnapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  std::visit(Visitor{*this, at, snapshot}, event);
}

void Counters::CopyTo(Registry& metrics) const {
  const std::scoped_lock lock(mutex_);
  metrics.Include(registry_);
}

}  // namespace ebb::observe
