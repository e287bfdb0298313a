#include <algorithm>
#include <memory>
#include <vector>

#include <fmt/format.h>

#include "explain/pending/advice.h"
#include "explain/pending/pod_events.h"
#include "model/plan/karpenter_verdict.h"
#include "report/karpenter/remedies.h"
#include "report/karpenter/scheduler_sentences.h"
#include "report/text/words.h"

namespace ebb::report {
namespace {

constexpr std::size_t kPoolsInDetail = 4;

bool IsNodePoolName(const PendingCase& it, const Symbol& group) {
  const GroupVerdict* const verdict = it.plan.FindGroup(group);
  return verdict != nullptr && verdict->karpenter;
}

/// The refusal that is the cause; null where a group of another autoscaler comes closer.
const NodePoolRefusal* DecidingPool(const PendingCase& it) {
  using enum PendingCause::Kind;
  const PendingCause& cause = it.cause;
  if (cause.node_pools.empty() || cause.kind < kNoMatch || cause.kind > kNodePool) return nullptr;
  if (!cause.pools.empty() && cause.pools.front().node_pool) {
    return cause.pools.front().node_pool.get();
  }
  const bool alone = std::ranges::all_of(
      it.plan.groups, [](const GroupVerdict& group) { return group.karpenter != nullptr; });
  return alone && cause.kind == kNoMatch ? cause.node_pools.front().get() : nullptr;
}

/// What each NodePool has against it; that of `first` leads.
std::vector<std::string> ClausesOnPools(const PendingCase& it, const NodePoolRefusal* first) {
  std::vector<NodePoolRefusal> refusals;
  if (first != nullptr) refusals.push_back(*first);
  for (const auto& refusal : it.cause.node_pools) {
    if (first == nullptr || refusal->pool != first->pool) refusals.push_back(*refusal);
  }
  return PoolClauses(refusals);
}

std::string WhenItLaunches(const PendingCase& it) {
  if (it.explanation.provenance.karpenter.state == SelfReport::State::kStopped) {
    return "Karpenter is not running. Once it is, it launches";
  }
  for (const GroupVerdict& group : it.plan.groups) {
    if (!group.karpenter) continue;
    for (const NodeClaimPtr& claim : group.karpenter->starting) {
      if (!claim->provider_id.empty()) continue;
      return fmt::format("Once the NodeClaim {} has its machine, Karpenter launches", claim->name);
    }
  }
  return "Karpenter launches";
}

std::string LaunchSentence(const PendingCase& it) {
  const PlannedNode& node = *it.cause.launch;
  const std::int64_t others = std::ssize(node.pods) - 1;
  return fmt::format("{} {} from the NodePool {}{}{}.", WhenItLaunches(it), Spoken(node), node.pool,
                     others > 0 ? ", for it and " + Count(others, "other pod") : "",
                     node.type_count > 1
                         ? fmt::format("; the cloud may pick another of the {} that it asks for",
                                       Count(node.type_count, "type"))
                         : "");
}

}  // namespace

std::optional<Advice> OnKarpenter(const PendingCase& it) {
  if (it.cause.launch) {
    const std::string also =
        IsNodePoolName(it, it.verdict.group)
            ? ""
            : fmt::format(
                  " The autoscaler grows group {} for it too, so one new node will be idle.",
                  it.verdict.group);
    return Advice{fmt::format("{}{} {}", LaunchSentence(it), also, WhyNoExistingNode(it)), {}};
  }
  if (it.verdict.outcome == PendingOutcome::kUpcoming && IsNodePoolName(it, it.verdict.group)) {
    return Advice{fmt::format("A node that Karpenter is starting in the NodePool {} will take it.",
                              it.verdict.group),
                  {}};
  }
  const NodePoolRefusal* const pool = DecidingPool(it);
  if (pool == nullptr) return std::nullopt;
  const bool unknown = pool->cause == NodePoolRefusal::Cause::kTypesUnknown;
  return Advice{fmt::format("{}: {}.",
                            unknown ? "Cannot tell whether Karpenter launches a node for it"
                                    : "Karpenter launches no node for it",
                            ClausesOnPools(it, pool).front()),
                KarpenterRemedy(*pool)};
}

std::vector<std::string> OnOtherNodePools(const PendingCase& it) {
  const NodePoolRefusal* const told = DecidingPool(it);
  std::vector<std::string> sentences = ClausesOnPools(it, told);
  if (told != nullptr) sentences.erase(sentences.begin());
  if (sentences.size() > kPoolsInDetail) {
    sentences.resize(kPoolsInDetail);
    sentences.emplace_back("-o json has the other NodePools");
  }
  for (std::string& sentence : sentences) sentence = Capitalized(sentence) + ".";
  return sentences;
}

std::string KarpentersDisagreement(const PendingCase& it) {
  const ClusterEventPtr event = LastKarpenterEvent(it.explanation, it.pod);
  if (!event) return {};
  const bool nominated = event->reason == "Nominated";
  if (it.cause.launch ? nominated : !nominated || it.verdict.outcome != PendingOutcome::kNoGroup) {
    return {};
  }
  return fmt::format("But Karpenter last {} ({}). It sees the true types, zones and stock.",
                     nominated ? "found a node for it" : "found none", Quoted(*event, it.plan.now));
}

}  // namespace ebb::report
