#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "ports/reply.h"

namespace ebb::control {

/// Where the reply to one call waits until its owner takes it. A reply runs none of the owner's
/// code, so one that comes after the owner has gone, or has started another call, is harmless.
template <typename T = void>
class Call {
 public:
  /// Forgets any earlier call.
  [[nodiscard]] ports::Reply<T> Start() {
    slot_ = std::make_shared<std::optional<Result<T>>>();
    return [slot = slot_](Result<T> result) { slot->emplace(std::move(result)); };
  }

  /// Started, and not yet taken.
  [[nodiscard]] bool active() const { return slot_ != nullptr; }
  [[nodiscard]] bool awaited() const { return active() && !slot_->has_value(); }

  /// The reply, once.
  std::optional<Result<T>> Take() {
    if (!active() || awaited()) return std::nullopt;
    return std::move(*std::exchange(slot_, nullptr));
  }

 private:
  std::shared_ptr<std::optional<Result<T>>> slot_;
};

}  // namespace ebb::control
