#include "providers/cloud/known_group.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "providers/backend.h"

namespace ebb::providers::cloud {
namespace {

/// Long enough for the controller to see a failed raise that the cloud has taken back.
constexpr Duration kFailureShown = std::chrono::minutes(1);

}  // namespace

void KnownGroup::Take(Reading reading, Duration instances_read_at) {
  reading_ = std::move(reading);
  instances_read_at_ = instances_read_at;
  if (Corrected().group.Target() != unanswered_.value_or(Attempt()).target) unanswered_.reset();
  if (IsAtRest()) awaited_.reset();
}

bool KnownGroup::IsAtRest() const {
  const NodeGroup& group = reading_.group;
  return group.instances && !reading_.busy && !reading_.untidy && !expectations_.Lags() &&
         !expectations_.InDoubt() && std::ssize(*group.instances) == group.Target() &&
         std::ranges::all_of(
             *group.instances,
             [](const Instance& it) { return it.state == InstanceState::kRunning; }) &&
         members_.Lost().empty();
}

void KnownGroup::FollowNodes() {
  NodeGroup group = Corrected().group;
  const std::vector<NodePtr> nodes = members_.Follow(group, around_.nodes);
  nodes_ = group.nodes;
  registered_.Follow({group}, nodes);
}

NodeGroup KnownGroup::Show() {
  NodeGroup group = Corrected().group;
  group.nodes = nodes_;
  members_.Annotate(group, around_.nodes);
  for (Instance& missing : Placeholders(group)) group.instances->push_back(std::move(missing));
  return group;
}

Reading KnownGroup::Corrected() {
  const Duration now = around_.clock.Elapsed();
  if (awaited_ && CurrentFailure() != nullptr) {
    const std::int32_t read = reading_.group.Target();
    if (read < *awaited_) expectations_.Accepted(read, *awaited_, now + kFailureShown);
    awaited_.reset();
  }
  Reading corrected = reading_;
  expectations_.Observe(corrected.group, now);
  return corrected;
}

const LaunchFailure* KnownGroup::CurrentFailure() const {
  const std::optional<LaunchFailure>& failure = reading_.failure;
  return failure && failure->at.value_or(raised_at_) >= raised_at_ ? &*failure : nullptr;
}

std::vector<Instance> KnownGroup::Placeholders(const NodeGroup& group) const {
  std::vector<Instance> missing;
  const LaunchFailure* failure = CurrentFailure();
  if (failure == nullptr) return missing;
  const std::int32_t count = group.Target() - CountStaying(*group.instances);
  for (std::int32_t index = 0; index < count; ++index) {
    missing.push_back({.id = fmt::format("placeholder-{}-{}", group.name, index),
                       .state = InstanceState::kCreating,
                       .error_code = failure->code,
                       .error_message = failure->message,
                       .out_of_capacity = failure->out_of_capacity});
  }
  return missing;
}

}  // namespace ebb::providers::cloud
