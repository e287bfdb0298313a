#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <vector>

#include "control/node_removal.h"

namespace ebb::control {

using RemovalsByNode = std::map<Symbol, NodeRemoval>;

/// Deletes drained nodes' machines, one group's batch at a time: a new look at the provider, the
/// intent written on each node, a last read of its pods, and only then the call.
class Deleter {
 public:
  Deleter(Context& context, Fleet& fleet, RemovalsByNode& removals)
      : context_(context), fleet_(fleet), removals_(removals) {}

  void Advance();

 private:
  enum class Stage : std::uint8_t { kIdle, kRefreshing, kCommitting, kReading, kCalling };
  struct Member {
    NodePtr node;
    RemovalRecord record;
    std::optional<NodeChange> commit;
    Call<std::vector<PodPtr>> pods;
  };

  void PickGroup();
  void Admit();
  void Commit();
  void Read();
  void Delete();
  void Finish();
  void Restart();
  /// Gives the group's drained nodes back once nothing has worked for too long.
  void Stall(const Error& error);
  void Enlist(NodeRemoval& removal);
  [[nodiscard]] bool WaitsForSiblings(const Symbol& group) const;
  /// Null once it has ended or been given up.
  NodeRemoval* Drained(const Member& member);
  std::vector<NodeRemoval*> DrainedInGroup();

  Context& context_;
  Fleet& fleet_;
  RemovalsByNode& removals_;
  Stage stage_ = Stage::kIdle;
  Symbol group_;
  Fleet::Ticket ticket_ = 0;
  Books books_;
  std::list<Member> members_;
  Call<> call_;
  Instant read_at_ = kLongAgo;
  Instant resume_at_ = kLongAgo;
  std::optional<Instant> give_up_at_;
};

}  // namespace ebb::control
