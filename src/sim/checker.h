#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "model/policy.h"
#include "model/run_options.h"
#include "model/simulation.h"
#include "ports/happening.h"
#include "sim/cloud.h"
#include "sim/conduct.h"
#include "sim/journal.h"
#include "sim/sickness.h"

namespace ebb::sim {

/// Stands for the cordon among the keys of taints.
inline const Symbol kCordonMark = "cordon";

/// Holds every call of every replica to the safety rules, judged by the world's own state.
/// A call is shown to it as it starts (`Starts...`), and again just before it takes effect.
class Checker {
 public:
  Checker(Stage& stage, const Cloud& cloud, Policy policy, ElectionOptions election);

  void StartsWrite(const Conduct& replica, std::string_view call);
  void StartsNodeEdit(const Conduct& replica, const Node& seen, const Node& wanted);
  void StartsEviction(const Conduct& replica, const Pod& pod);
  void StartsDeletion(const Conduct& replica, const Symbol& group, const std::string& instance);

  void EditsNode(Conduct& replica, const Node& before, const Node& after);
  void Evicts(Conduct& replica, const Pod& pod);
  void ForceDeletes(const Pod& pod);
  void DeletesMachine(const Pool& pool, const std::string& instance);
  void Grows(const Pool& pool);
  void MovedTarget(const Pool& pool, std::int32_t from);

  // Rule 8: what goes wrong for a replica, and what it says.
  void ProviderAnswered(Conduct& replica, Time asked, bool well);
  void WatchChanged(Conduct& replica, Kind kind, bool in_sync);
  void EvictionRefused(Conduct& replica, const Symbol& node);
  void Heard(Conduct& replica, const ports::Happening& happening);
  /// For a replica that is running, every few seconds.
  void CheckVoice(Conduct& replica);

  /// For a world whose faults have stopped, and in which nothing has happened for a long time.
  void CheckAtRest();
  [[nodiscard]] bool HasTaintsLeft() const;

  void Report(Breach breach, std::string_view subject, std::string_view detail = {});
  [[nodiscard]] const std::vector<Violation>& violations() const { return violations_; }

 private:
  void NodeChanged(const NodePtr& before, const NodePtr& after);
  void PodChanged(const PodPtr& before, const PodPtr& after);
  /// How long ago something can have happened without a replica knowing yet.
  [[nodiscard]] Time Horizon() const;
  [[nodiscard]] RecentPast Past() const;
  [[nodiscard]] bool ReadSinceClosed(const Symbol& node, const HashMap<Symbol, Time>& reads) const;
  [[nodiscard]] NodePtr KnownNodeOf(const Pool& pool, const std::string& instance) const;
  [[nodiscard]] bool WaitHasRunOut(const Pod& pod) const;
  void CheckPlaces(const Conduct& replica, const Symbol& node);
  void CheckLiftedMarks(const Node& before, const Node& after);
  void CheckProgress(const Pool& pool);

  /// The node has been sick at some time since it was closed.
  [[nodiscard]] bool IsHealed(const Symbol& node) const;
  [[nodiscard]] bool IsProtected(const Pod& pod) const;
  [[nodiscard]] bool MayStrandPods(const Symbol& node) const;
  /// At its maximum when the node's removal was decided.
  [[nodiscard]] bool WasFull(const Pool& pool, const Symbol& node) const;
  /// The group may grow for its count, whatever its pods need.
  [[nodiscard]] bool ReplacesSickNodes(const Pool& pool) const;
  [[nodiscard]] bool MayStayCordoned(const Symbol& node) const;

  Stage& stage_;
  const Cluster& cluster_;
  const Cloud& cloud_;
  Policy policy_;
  ElectionOptions election_;
  Journal<NodePtr> node_journal_;
  Journal<PodPtr> pod_journal_;
  /// Since when each node has had the hard taint, or else a cordon.
  HashMap<Symbol, Time> closed_since_;
  /// Since when it has had either.
  HashMap<Symbol, Time> first_closed_;
  Sickness sickness_;
  /// Groups that a heal has taken, or is taking, below their minimum.
  std::set<Symbol> owed_a_node_;
  /// By group: why a replica last said that it grows.
  HashMap<Symbol, ScaleUp::Cause> stated_causes_;
  /// By pod UID.
  HashMap<std::string, Time> terminating_since_;
  /// The taints and cordons that replicas have set, as node and key.
  std::set<std::pair<Symbol, Symbol>> own_marks_;
  std::vector<Violation> violations_;
};

}  // namespace ebb::sim
