#include "cli/run/cleanup.h"

#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <fmt/format.h>

#include "cli/io/terminal.h"
#include "cli/progress.h"
#include "control/nodes/leftovers.h"
#include "kube/calls.h"
#include "kube/detachment.h"
#include "kube/documents.h"
#include "kube/paths.h"
#include "kube/watch/listing.h"
#include "model/annotations/detachment.h"

namespace ebb::cli {
namespace {

constexpr int kCleanUpTries = 6;

/// A replica that is still shutting down could mark a node again. A Lease that stays in use is its
/// successor's, such as cluster-autoscaler's.
Result<> AwaitLease(const kube::Client& client, const ObjectKey& key,
                    const ElectionOptions& election) {
  std::optional<ProgressLine> line(std::in_place);
  for (Duration waited{0}; waited < 2 * election.lease_duration; waited += election.retry_period) {
    const auto lease = kube::GetLease(client, key, election.renew_deadline);
    EBB_TRY(kube::DoneOrGone(lease));
    if (!lease || lease->holder.empty() ||
        lease->renewed + lease->duration < std::chrono::system_clock::now()) {
      return {};
    }
    line->Show("Waiting for the Lease " + key.ToString());
    std::this_thread::sleep_for(election.retry_period);
  }
  line.reset();
  PrintWarning(fmt::format("the Lease {} is still in use; if by ebb, it will mark nodes again",
                           key.ToString()));
  return {};
}

class Cleaner {
 public:
  Cleaner(const kube::Client& client, bool dry_run) : client_(client), dry_run_(dry_run) {}

  /// Each write names the version that was judged, so a deletion that begins meanwhile is seen.
  Result<> CleanNode(NodePtr node, const control::MarkOwner& owner) {
    for (int tries = 1;; ++tries) {
      const control::Leftovers left = control::LeftoversOn(*node, owner);
      if (left.may_be_going) {
        PrintWarning(fmt::format(
            "{} stays closed, because its deletion may have been sent; delete its machine",
            node->name));
      }
      if (!left.edit) return {};
      const auto written = dry_run_ ? node : kube::EditNode(client_, *node, *left.edit);
      if (written) {
        return Report(fmt::format("node {}: {}{}", node->name,
                                  left.edit->unschedulable ? "uncordoned and unmarked" : "unmarked",
                                  left.sick ? ", though it may still be sick" : ""));
      }
      if (written.error().code != ErrorCode::kConflict || tries == kCleanUpTries) {
        return Fail(written.error());
      }
      EBB_LET(fresh, kube::GetNode(client_, node->name));
      node = fresh;
    }
  }

  Result<> Reattach(const Pod& pod) {
    if (!dry_run_) EBB_TRY(kube::ReattachPod(client_, pod));
    return Report(fmt::format("pod {}: given back to its ReplicaSet", pod.key.ToString()));
  }

  [[nodiscard]] bool changed() const { return changed_; }

 private:
  Result<> Report(const std::string& change) {
    changed_ = true;
    return Print(change + (dry_run_ ? " (dry run)\n" : "\n"));
  }

  const kube::Client& client_;
  const bool dry_run_;
  bool changed_ = false;
};

}  // namespace

Result<> CleanUp(const kube::Client& client, const config::Settings& settings, bool dry_run) {
  const ElectionOptions& election = settings.run.election;
  const ObjectKey lease{settings.policy.own_namespace, election.lease_name};
  if (election.enabled && !dry_run) EBB_TRY(AwaitLease(client, lease, election));
  const control::MarkOwner owner{.lease = lease.ToString(),
                                 .healer = settings.policy.heal.healer,
                                 .scales = settings.run.provider.name != "none"};
  Cleaner cleaner(client, dry_run);
  // One object that cannot be changed must not keep the marks on the rest.
  int failures = 0;
  const auto note = [&](const Result<>& outcome, const std::string& subject) {
    if (kube::DoneOrGone(outcome)) return;
    PrintError(outcome.error().In(subject).message);
    ++failures;
  };
  EBB_LET(nodes, kube::ListAs<NodePtr>(client, Kind::kNode, kube::CollectionPath(Kind::kNode)));
  for (const NodePtr& node : nodes)
    note(cleaner.CleanNode(node, owner), "node " + node->name.str());
  if (owner.scales || settings.policy.disruption.surge) {
    EBB_LET(pods, kube::ListAs<PodPtr>(client, Kind::kPod, kube::CollectionPath(Kind::kPod)));
    for (const PodPtr& pod : pods) {
      if (!IsDetached(*pod) || pod->deleted) continue;
      const NodePtr host = kube::GetNode(client, pod->node).value_or(nullptr);
      // Another ebb may be in the middle of that drain.
      if (host && !dry_run && host->annotations.Has(control::kRemovalAnnotation)) continue;
      note(cleaner.Reattach(*pod), "pod " + pod->key.ToString());
    }
  }
  if (failures > 0) return Fail(ErrorCode::kFailed, "the clean-up is not complete");
  return cleaner.changed() ? Result<>() : Print("There is nothing to clean up.\n");
}

}  // namespace ebb::cli
