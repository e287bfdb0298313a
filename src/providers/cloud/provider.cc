#include "providers/cloud/provider.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "providers/backend.h"
#include "providers/cloud/descriptions.h"
#include "providers/cloud/known_group.h"

namespace ebb::providers::cloud {
namespace {

/// Serves refreshes and writes from two threads. A write holds `mutex_` throughout. A refresh
/// never holds it while it reads, and drops what it has read of a group that was written meanwhile.
class CloudBackend final : public Backend {
 public:
  explicit CloudBackend(const Setup& setup) : context_(setup.loop, setup.fence, stop_token()) {}

  Result<> Start(const Setup& setup, const Connect& connect) {
    EBB_LET(api, connect(context_));
    api_ = std::move(api);
    Traits traits = api_->traits();
    traits.list_interval = setup.cache_ttl.value_or(traits.list_interval);
    traits.instances_interval = setup.cache_ttl.value_or(traits.instances_interval);
    around_.emplace(Surroundings{*api_, traits, setup.loop, setup.longest_doubt,
                                 NodeIndex({}, traits.ignores_case)});
    descriptions_.emplace(*api_, setup.catalog);
    return {};
  }

  [[nodiscard]] bool RefreshesBesideWrites() const override { return true; }

  Result<ports::Inventory> Refresh(const std::vector<NodePtr>& nodes) override {
    if (TakeNodes(nodes)) EBB_TRY(ReadAll());
    ports::Inventory inventory{.gpu_label = around_->traits.gpu_label};
    for (const Symbol& name : listed_) FindInterruptions(name, inventory);
    const std::scoped_lock lock(mutex_);
    for (const Symbol& name : listed_) AddGroup(name, inventory);
    WarnOfAbsentGroups(inventory);
    return inventory;
  }

  Result<> Grow(const Symbol& group, std::int32_t from, std::int32_t to) override {
    return Write(group, [&](KnownGroup& known) { return known.Grow(from, to); });
  }
  Result<> Abandon(const Symbol& group, std::int32_t from, std::int32_t to) override {
    return Write(group, [&](KnownGroup& known) { return known.Abandon(from, to); });
  }
  Result<> Delete(const Symbol& group, const std::vector<ports::Machine>& machines) override {
    return Write(group, [&](KnownGroup& known) { return known.Delete(machines); });
  }

  /// Only before the threads start.
  Survey LookAround() {
    Survey survey;
    std::vector<Reading> readings;
    if (Result<ports::Inventory> inventory = Refresh({})) {
      survey.groups = std::move(inventory->groups);
      survey.warnings = std::move(inventory->warnings);
    } else {
      survey.warnings = {"cannot list the groups: " + inventory.error().message};
    }
    for (const NodeGroup& group : survey.groups)
      readings.push_back(Entry(group.name).known.reading());
    survey.access = api_->Inspect(readings);
    std::set<std::string> missing = context_.refused();
    missing.insert(survey.access.missing_rights.begin(), survey.access.missing_rights.end());
    survey.access.missing_rights.assign(missing.begin(), missing.end());
    return survey;
  }

 private:
  struct Tracked {
    KnownGroup known;
    /// Of `writes_`, at its last write.
    std::uint64_t written = 0;
    /// A write or a change to its nodes calls for a new reading.
    bool outdated = true;
    /// Why the last refresh could not read it, or cannot use it.
    std::string fault;
    std::string tidy_fault;
  };

  Tracked& Entry(const Symbol& name) {
    return groups_.try_emplace(name, Tracked{KnownGroup(*around_)}).first->second;
  }
  [[nodiscard]] Duration Now() const { return context_.clock().Elapsed(); }

  template <typename Change>
  Result<> Write(const Symbol& name, Change change) {
    const std::scoped_lock lock(mutex_);
    const Duration began = Now();
    EBB_LET(reading, api_->Read(name));
    if (!reading.refusal.empty()) {
      return Fail(ErrorCode::kUnsupported,
                  fmt::format("{} is not scaled: {}", name, reading.refusal));
    }
    EBB_TRY(Complete(reading));
    Tracked& tracked = Entry(reading.group.name);
    tracked.written = ++writes_;
    tracked.outdated = true;
    ApplyNamedBounds(reading.group);
    tracked.known.Take(std::move(reading), began);
    return change(tracked.known);
  }

  Result<> Complete(Reading& reading) {
    EBB_TRY(api_->ReadInstances(reading));
    if (reading.group.instances && reading.group.target) return {};
    return Fail(ErrorCode::kFailed, "the cloud did not tell its size and its machines");
  }

  [[nodiscard]] bool SameName(const Symbol& a, const Symbol& b) const {
    return around_->nodes.KeyOf(a.view()) == around_->nodes.KeyOf(b.view());
  }

  void ApplyNamedBounds(NodeGroup& group) const {
    for (const GroupSpec& named : around_->traits.named) {
      if (!SameName(named.name, group.name)) continue;
      group.provider_min = std::exchange(group.min, named.min);
      group.provider_max = std::exchange(group.max, named.max);
      return;
    }
  }

  /// Returns whether the cloud must be asked.
  bool TakeNodes(const std::vector<NodePtr>& nodes) {
    NodeIndex index(nodes, around_->traits.ignores_case);
    const std::scoped_lock lock(mutex_);
    std::set<std::string> changed = index.ChangedSince(around_->nodes);
    for (auto& [name, tracked] : groups_) {
      const auto& instances = tracked.known.reading().group.instances;
      if (!instances) continue;
      for (const Instance& instance : *instances) {
        tracked.outdated |= changed.erase(index.KeyOf(instance.id)) > 0;
      }
    }
    // A cloud replaces a machine with no change to the target, so a new node may be any group's.
    const bool stranger = std::ranges::any_of(
        changed, [&](const std::string& key) { return !around_->nodes.Find(key); });
    around_->nodes = std::move(index);
    bool due = !listed_at_ || Now() - *listed_at_ >= around_->traits.list_interval;
    for (auto& [name, tracked] : groups_) {
      tracked.outdated |= stranger;
      due |= tracked.outdated || (tracked.fault.empty() && !tracked.known.IsAtRest());
    }
    return due;
  }

  Result<> ReadAll() {
    std::unique_lock lock(mutex_);
    const std::uint64_t writes_before = writes_;
    lock.unlock();
    const Duration began = Now();
    listed_at_.reset();
    EBB_LET(readings, api_->List());
    listed_.clear();
    for (Reading& reading : readings) {
      if (!listed_.insert(reading.group.name).second) continue;
      if (reading.refusal.empty()) descriptions_->Renew(reading, began);
      TakeReading(std::move(reading), began, writes_before);
    }
    listed_at_ = began;
    lock.lock();
    // What was asked of a group outlasts an answer that leaves it out.
    for (auto& [name, tracked] : groups_) {
      if (listed_.contains(name) || tracked.written > writes_before) continue;
      tracked.outdated = false;
      tracked.fault = "is not listed";
    }
    return {};
  }

  void TakeReading(Reading reading, Duration began, std::uint64_t writes_before) {
    std::unique_lock lock(mutex_);
    Tracked& tracked = Entry(reading.group.name);
    if (!reading.refusal.empty()) {
      tracked.fault = "it is not scaled: " + reading.refusal;
      tracked.outdated = false;
      return;
    }
    Duration instances_read_at = began;
    Result<> whole;
    if (HasSameInstances(tracked, reading)) {
      reading.group.instances = tracked.known.reading().group.instances;
      instances_read_at = tracked.known.instances_read_at();
    } else {
      lock.unlock();
      whole = Complete(reading);
      lock.lock();
    }
    tracked.fault.clear();
    if (tracked.written > writes_before) return;
    tracked.outdated = !whole;
    if (!whole) {
      tracked.fault = "cannot read it: " + whole.error().message;
      return;
    }
    const Result<> tidied =
        reading.untidy && context_.fence().IsOpen() ? api_->Tidy(reading) : Result<>();
    tracked.tidy_fault = tidied ? "" : tidied.error().message;
    ApplyNamedBounds(reading.group);
    tracked.known.Take(std::move(reading), instances_read_at);
  }

  [[nodiscard]] bool HasSameInstances(const Tracked& tracked, const Reading& reading) const {
    const Reading& last = tracked.known.reading();
    return !reading.group.instances && !reading.busy && !tracked.outdated &&
           tracked.fault.empty() && tracked.known.IsAtRest() && last.version == reading.version &&
           last.group.target == reading.group.target &&
           Now() - tracked.known.instances_read_at() < around_->traits.instances_interval;
  }

  void FindInterruptions(const Symbol& name, ports::Inventory& inventory) {
    std::unique_lock lock(mutex_);
    Tracked& tracked = Entry(name);
    if (!tracked.fault.empty()) return;
    tracked.known.FollowNodes();
    const std::vector<std::string> lost = tracked.known.members().Lost();
    if (lost.empty()) return;
    const Reading reading = tracked.known.reading();
    lock.unlock();
    // The right to ask is optional, and without an answer the loss counts as any other.
    const auto causes =
        api_->FindInterrupted(reading, lost).value_or(std::map<std::string, std::string>());
    lock.lock();
    for (ports::Interruption& found : tracked.known.members().Explain(name, causes)) {
      inventory.interruptions.push_back(std::move(found));
    }
  }

  void AddGroup(const Symbol& name, ports::Inventory& inventory) {
    Tracked& tracked = Entry(name);
    std::vector<std::string> warnings = {tracked.fault};
    if (tracked.fault.empty()) {
      NodeGroup& group = inventory.groups.emplace_back(tracked.known.Show());
      warnings = tracked.known.reading().warnings;
      descriptions_->Fill(group, warnings);
      if (!tracked.tidy_fault.empty()) warnings.push_back(tracked.tidy_fault);
      WarnOfMismatch(group, warnings);
    } else {
      inventory.unread.push_back(name);
    }
    for (const std::string& warning : warnings) {
      inventory.warnings.push_back(fmt::format("group {}: {}", name, warning));
    }
  }

  void WarnOfMismatch(const NodeGroup& group, std::vector<std::string>& warnings) const {
    for (const Instance& instance : *group.instances) {
      if (instance.state != InstanceState::kRunning || around_->nodes.Find(instance.id)) continue;
      const NodePtr node = around_->nodes.FindSimilar(instance.id);
      // A node may be given its provider id a moment after it registers.
      if (!node || node->provider_id.empty()) continue;
      warnings.push_back(DescribeMismatch(instance.id, *node));
      return;
    }
  }

  void WarnOfAbsentGroups(ports::Inventory& inventory) const {
    for (const GroupSpec& named : around_->traits.named) {
      if (std::ranges::any_of(listed_,
                              [&](const Symbol& it) { return SameName(it, named.name); })) {
        continue;
      }
      inventory.warnings.push_back(
          fmt::format("--nodes names the group {}, which the cloud does not have", named.name));
    }
    if (listed_.empty() && around_->traits.named.empty()) {
      inventory.warnings.emplace_back(
          "nothing is autoscaled, since --node-group-auto-discovery finds no group");
    }
  }

  Context context_;
  std::unique_ptr<GroupApi> api_;

  std::mutex mutex_;
  std::optional<Surroundings> around_;
  /// None is ever erased, so a reference outlasts the lock.
  std::map<Symbol, Tracked> groups_;
  std::uint64_t writes_ = 0;

  // Only refreshes use these.
  std::optional<Descriptions> descriptions_;
  std::set<Symbol> listed_;
  std::optional<Duration> listed_at_;
};

}  // namespace

Made MakeProvider(const Setup& setup, const Connect& connect) {
  auto backend = std::make_unique<CloudBackend>(setup);
  EBB_TRY(backend->Start(setup, connect));
  if (setup.on_survey) setup.on_survey(backend->LookAround());
  return OnOwnThread(std::move(backend), setup);
}

}  // namespace ebb::providers::cloud
