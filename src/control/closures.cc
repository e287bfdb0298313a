#include "control/closures.h"

#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace ebb::control {

void Closures::Start(const Plan& plan) {
  std::erase_if(handled_, [&](const auto& entry) {
    const NodePtr node = context_.cluster().FindNode(entry.first);
    return !node || node->resource_version != entry.second;
  });
  for (const NodePtr& node : plan.consolidation.reopen) Begin(node, false);
  if (!context_.mirror.synced()) return;
  for (const NodePtr& node : plan.consolidation.close) Begin(node, true);
}

void Closures::Begin(const NodePtr& node, bool closes) {
  if (work_.contains(node->name) ||
      !handled_.try_emplace(node->name, node->resource_version).second)
    return;
  const auto edit = [closes](const Node& fresh) -> std::optional<ports::NodeEdit> {
    std::vector<Taint> taints = fresh.taints;
    const bool closed =
        std::erase_if(taints, [](const Taint& taint) { return taint.key == kFinishingTaint; }) > 0;
    if (closed == closes) return std::nullopt;
    if (closes) taints.push_back({.key = kFinishingTaint, .effect = TaintEffect::kNoSchedule});
    return ports::NodeEdit{.taints = std::move(taints)};
  };
  work_.emplace(node->name, Work{closes, NodeChange(node, edit)});
}

void Closures::Advance() {
  for (auto work = work_.begin(); work != work_.end();) {
    const auto node = work->second.change.Advance(context_);
    if (node && *node) context_.Tell(ports::NodeClosed{**node, work->second.closes});
    // A plan that was made meanwhile may want the opposite.
    if (node) context_.Replan();
    work = node ? work_.erase(work) : std::next(work);
  }
}

}  // namespace ebb::control
