#include "control/second_look.h"

#include <algorithm>
#include <utility>

namespace ebb::control {
namespace {

template <typename Map, typename Pointer>
bool AllMirrored(const Map& mirrored, const std::vector<Pointer>& fresh) {
  return std::ranges::all_of(fresh, [&](const Pointer& object) {
    const Pointer& known = Lookup(mirrored, object->key);
    return known && *known == *object;
  });
}

/// Those that are bound, and not just nominated.
std::vector<PodPtr> BoundPods(const Cluster& cluster, const Symbol& node) {
  std::vector<PodPtr> bound;
  for (const PodPtr& pod : cluster.PodsOn(node)) {
    if (pod->node == node && !pod->IsFinished()) bound.push_back(pod);
  }
  return bound;
}

bool MirrorAgrees(const Cluster& cluster, const Sight& sight) {
  const NodePtr node = cluster.FindNode(sight.node->name);
  if (!node || *node != *sight.node) return false;
  if (BoundPods(cluster, node->name).size() != sight.pods.size()) return false;
  if (!AllMirrored(cluster.pods(), sight.pods)) return false;
  return !sight.budgets || (sight.budgets->size() == cluster.budgets().size() &&
                            AllMirrored(cluster.budgets(), *sight.budgets));
}

Cluster Corrected(Cluster cluster, const Sight& sight) {
  cluster.Upsert(sight.node);
  for (const PodPtr& pod : BoundPods(cluster, sight.node->name)) {
    cluster.Erase(Kind::kPod, pod->key);
  }
  for (const PodPtr& pod : sight.pods) cluster.Upsert(pod);
  if (sight.budgets) {
    cluster.Replace(Kind::kBudget, {sight.budgets->begin(), sight.budgets->end()});
  }
  return cluster;
}

}  // namespace

void SecondLook::Start(Context& context, const Symbol& node, bool with_budgets) {
  *this = {};
  context.api.GetNode(node, node_.Start());
  context.api.ListPodsOn(node, pods_.Start());
  if (with_budgets && context.mirror.kinds().Has(Kind::kBudget)) {
    context.api.ListBudgets(budgets_.Start());
  }
}

std::optional<Result<Sight>> SecondLook::Take(const Context& context) {
  if (node_.awaited() || pods_.awaited() || budgets_.awaited()) return std::nullopt;
  auto node = node_.Take();
  auto pods = pods_.Take();
  auto budgets = budgets_.Take();
  if (!node || !pods) return std::nullopt;
  if (!*node) return Fail(node->error());
  if (!*pods) return Fail(pods->error());
  if (budgets && !*budgets) return Fail(budgets->error());
  Sight sight{.node = std::move(**node)};
  for (PodPtr& pod : **pods) {
    if (!pod->IsFinished()) sight.pods.push_back(context.mirror.Protect(std::move(pod)));
  }
  if (budgets) sight.budgets = std::move(**budgets);
  return sight;
}

decide::Recheck JudgeAgain(Context& context, const Sight& sight) {
  if (MirrorAgrees(context.cluster(), sight)) {
    return context.engine.RecheckRemoval(context.SituationIn(context.cluster()), sight.node->name);
  }
  const Cluster corrected = Corrected(context.cluster(), sight);
  return context.engine.RecheckRemoval(context.SituationIn(corrected), sight.node->name);
}

}  // namespace ebb::control
