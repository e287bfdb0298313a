#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "ports/clock.h"
#include "ports/cluster_api.h"
#include "ports/observer.h"
#include "ports/provider.h"
#include "ports/write_fence.h"

namespace ebb::sim {

/// What the world gives one process. Each outlives the replica.
struct ReplicaPorts {
  const ports::Clock& clock;
  ports::ClusterApi& api;
  ports::Provider& provider;
  ports::Observer& observer;
  ports::WriteFence& fence;
  /// For the Lease. It differs between any two processes.
  std::string identity;
  std::uint64_t seed = 0;
};

/// One process of the autoscaler, as the world drives it. Destroying it is a crash.
class Replica {
 public:
  virtual ~Replica() = default;

  /// Does all that is due, and returns how long it may sleep. It is also called after deliveries.
  virtual Duration Step() = 0;
  virtual void Stop() = 0;
  [[nodiscard]] virtual bool stopped() const = 0;
};

/// Called at the start, and again after each crash.
using ReplicaFactory = std::function<std::unique_ptr<Replica>(const ReplicaPorts&)>;

/// Makes a replica of anything that has its three functions, such as `control::Controller`.
template <typename Program>
class Running final : public Replica {
 public:
  template <typename... Arguments>
  explicit Running(Arguments&&... arguments) : program_(std::forward<Arguments>(arguments)...) {}

  Duration Step() override { return program_.Step(); }
  void Stop() override { program_.Stop(); }
  [[nodiscard]] bool stopped() const override { return program_.stopped(); }

 private:
  Program program_;
};

}  // namespace ebb::sim
