#include "providers/backend.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "http/loop_dispatcher.h"
#include "http/transport.h"
#include "http/work_queue.h"

namespace ebb::providers {
namespace {

using ports::Reply;

class ThreadedProvider final : public ports::Provider {
 public:
  ThreadedProvider(std::unique_ptr<Backend> backend, const Setup& setup)
      : backend_(std::move(backend)), fence_(setup.fence), dispatcher_(setup.loop) {}
  ~ThreadedProvider() override { backend_->Stop(); }

  void Refresh(std::vector<NodePtr> nodes, Reply<ports::Inventory> reply) override {
    auto job = [this, nodes = std::move(nodes), reply = std::move(reply)](const auto&) mutable {
      dispatcher_.Deliver(reply, backend_->Refresh(nodes));
    };
    if (!backend_->RefreshesBesideWrites()) return queue_.Add(std::move(job));
    queue_.Add(
        [this, job = std::move(job)](const auto&) mutable { refreshes_.Add(std::move(job)); });
  }
  void Grow(const Symbol& group, std::int32_t from, std::int32_t to, Reply<> reply) override {
    Write(std::move(reply), [this, group, from, to]() -> Result<> {
      if (to <= from) return BadInput("growing must raise the target");
      return backend_->Grow(group, from, to);
    });
  }
  void Abandon(const Symbol& group, std::int32_t from, std::int32_t to, Reply<> reply) override {
    Write(std::move(reply), [this, group, from, to]() -> Result<> {
      if (to >= from || to < 0) return BadInput("giving up machines must lower the target");
      return backend_->Abandon(group, from, to);
    });
  }
  void Delete(const Symbol& group, std::vector<ports::Machine> machines, Reply<> reply) override {
    Write(std::move(reply), [this, group, machines = std::move(machines)] {
      return backend_->Delete(group, machines);
    });
  }

 private:
  /// The backend asks the fence again before each request; this only spares it the reads.
  void Write(Reply<> reply, std::function<Result<>()> write) {
    queue_.Add([this, write = std::move(write), reply = std::move(reply)](const auto&) mutable {
      dispatcher_.Deliver(reply, fence_.IsOpen() ? write() : Result<>(Fail(http::FencedError())));
    });
  }

  const std::unique_ptr<Backend> backend_;
  const ports::WriteFence& fence_;
  http::LoopDispatcher dispatcher_;
  http::WorkQueue refreshes_{backend_->RefreshesBesideWrites() ? 1U : 0U};
  http::WorkQueue queue_;
};

}  // namespace

std::unique_ptr<ports::Provider> OnOwnThread(std::unique_ptr<Backend> backend, const Setup& setup) {
  return std::make_unique<ThreadedProvider>(std::move(backend), setup);
}

Result<> CheckResize(const NodeGroup& group, std::int32_t from, std::int32_t to) {
  if (group.Target() != from) {
    return Fail(ErrorCode::kConflict, fmt::format("the target of {} is now {}, not {}", group.name,
                                                  group.Target(), from));
  }
  if (to > from && to > group.Maximum()) {
    return Fail(ErrorCode::kFailed,
                fmt::format("{} is above the maximum of {}, {}", to, group.name, group.Maximum()));
  }
  return {};
}

std::int32_t CountStaying(const std::vector<Instance>& instances) {
  return static_cast<std::int32_t>(std::ranges::count_if(instances, [](const Instance& instance) {
    return instance.state != InstanceState::kDeleting;
  }));
}

Error NoSuchGroup(const Symbol& group) {
  return {ErrorCode::kNotFound, fmt::format("the provider has no group {}", group)};
}

}  // namespace ebb::providers
