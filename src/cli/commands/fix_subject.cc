#include "cli/commands/fix_subject.h"

#include <algorithm>
#include <iterator>
#include <set>

#include <fmt/format.h>

#include "report/text/words.h"

namespace ebb::cli {

Result<FixSubject> SubjectOfFix(const Cluster& cluster, const report::Selection& selection) {
  FixSubject subject{.groups = selection.groups};
  if (selection.everything() && !selection.ns.empty()) {
    std::ranges::copy_if(cluster.PendingPods(), std::back_inserter(subject.pods),
                         [&](const PodPtr& pod) { return pod->key.ns == selection.ns; });
    if (!subject.pods.empty()) return subject;
    return BadInput(
        fmt::format("no pod of the namespace {} waits for a node; to release nodes, leave out -n",
                    selection.ns));
  }
  std::set<Symbol> nodes(selection.nodes.begin(), selection.nodes.end());
  for (const report::NamedWorkload& workload : selection.workloads) {
    const std::size_t before = subject.pods.size();
    std::ranges::copy_if(workload.pods, std::back_inserter(subject.pods),
                         [](const PodPtr& pod) { return pod->node.empty() && !pod->IsFinished(); });
    if (subject.pods.size() > before) continue;
    bool runs = false;
    for (const PodPtr& pod : workload.pods) {
      if (pod->phase == PodPhase::kPending || pod->IsFinished() || !cluster.FindNode(pod->node))
        continue;
      runs = true;
      nodes.insert(pod->node);
    }
    if (runs) continue;
    const bool bound = std::ranges::count(workload.pods, PodPhase::kPending, &Pod::phase) > 0;
    return BadInput(fmt::format(
        "{} {}, so no change of ebb's helps; ebb explain {} says more",
        report::Spoken(workload.ref),
        bound ? "has a node, and has not started there" : "has no pod that waits or runs",
        workload.ref.ToString()));
  }
  subject.nodes.assign(nodes.begin(), nodes.end());
  if (!subject.pods.empty() && (!subject.nodes.empty() || !subject.groups.empty())) {
    return BadInput("one fix either releases nodes or lets pending pods run; name only one sort");
  }
  return subject;
}

}  // namespace ebb::cli
