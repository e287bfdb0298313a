#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "control/context.h"
#include "control/evictions.h"
#include "control/pacing.h"
#include "control/second_look.h"
#include "control/surges.h"

namespace ebb::control {

/// Its owner fills in the node, group and purpose.
using Setback = ports::RemovalAborted;

struct DrainOrders {
  /// Already closed to new pods, and among the history's removals.
  NodePtr node;
  /// False for a node that was taken for empty: a pod that needs a place then ends the drain.
  bool evicts = true;
  /// Another replica may have evicted some pods, so a spent budget is no surprise.
  bool resumed = false;
  bool evicts_daemons = true;
  /// The machine stays, so no pod goes with it: expendable ones are evicted too.
  bool keeps_machine = false;
  /// Its time for evictions starts again with each, and while their successors are starting.
  bool patient = false;
  /// Pods that are left running.
  std::function<bool(const PodPtr&)> spares;
  /// Asked of every fresh read of the node.
  std::function<std::optional<Setback>(const Node&)> objection;
};

/// Empties one node: pods band by band, then volumes, then DaemonSet pods. It works in rounds, each
/// from a fresh read and a new judgement, so it can begin anywhere in an earlier drain. It knows
/// nothing of taints or providers.
class Drain {
 public:
  explicit Drain(DrainOrders orders)
      : orders_(std::move(orders)),
        evictions_(orders_.node),
        pacing_(orders_.node->name, orders_.patient) {}

  void Advance(Context& context);
  [[nodiscard]] bool done() const { return done_; }
  [[nodiscard]] const std::optional<Setback>& setback() const { return setback_; }
  /// The pods that were still there when it was done.
  [[nodiscard]] const std::vector<PodPtr>& remaining() const { return remaining_; }

  /// A pod among these that forbids deleting the machine, or null.
  [[nodiscard]] PodPtr Obstacle(const Context& context, const std::vector<PodPtr>& pods) const;

 private:
  /// Pods are evicted in this order: by priority band, and ebb's own last.
  using Band = std::pair<bool, std::int32_t>;
  using Wait = ports::RemovalWaiting::For;

  bool RoundIsDue(Context& context);
  void CannotSee(Context& context, const Error& error);
  void Round(Context& context, const Sight& sight);
  /// Each is true once its part is over.
  bool MovePods(Context& context, const Sight& sight);
  bool AwaitVolumes(Context& context, const Sight& sight);
  bool MoveDaemons(Context& context, const Sight& sight);
  bool AwaitAnnotations(Context& context, const Sight& sight);

  bool AdmitPods(const std::vector<PodPtr>& pods);
  void EvictBand(Context& context, const Sight& sight, std::vector<PodPtr> pods);
  void GiveUp(Context& context, const std::vector<PodPtr>& pods, std::vector<Blocker> blockers);
  /// True once the wait that began with the first call has lasted for `limit`.
  bool WaitOut(Context& context, Wait what, Duration limit);
  void TellWait(Context& context, Wait what, const PodPtr& pod, Instant until);
  [[nodiscard]] bool Passes(const Blocker& blocker) const;
  static std::vector<PodPtr> LowestBand(const Context& context, std::vector<PodPtr> pods);
  static Band BandOf(const Context& context, const Pod& pod);

  DrainOrders orders_;
  Evictions evictions_;
  Pacing pacing_;
  Surges surges_;
  SecondLook look_;
  bool done_ = false;
  std::optional<Setback> setback_;
  std::vector<PodPtr> remaining_;

  Instant looked_at_ = kLongAgo;
  std::uint64_t seen_revision_ = 0;
  int failed_looks_ = 0;
  std::optional<Instant> blind_since_;
  /// The pods that were there at the first look.
  std::optional<std::set<std::string>> residents_;
  /// The DaemonSet pods that were there when their turn came.
  std::optional<std::set<std::string>> daemons_;
  bool has_evicted_ = false;
  std::optional<Band> band_;
  Instant band_deadline_ = kFarOff;
  /// What the last round left to wait for.
  std::vector<PodPtr> awaited_;
  Instant wait_deadline_ = kFarOff;
  std::map<Wait, Instant> waits_;
  std::set<std::pair<Wait, std::string>> told_;
};

}  // namespace ebb::control
