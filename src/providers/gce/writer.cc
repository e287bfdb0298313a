#include "providers/gce/writer.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/hash.h"
#include "base/text.h"

namespace ebb::providers::gce {
namespace {

constexpr std::string_view kCreate = "createInstances";
constexpr std::int32_t kMostInCall = 1000;
/// For how long an operation may be ahead of the reads, and its failure is told.
constexpr Duration kRecent = std::chrono::minutes(5);

std::set<std::string> NamesIn(const Mig& mig) {
  std::set<std::string> names;
  for (const Member& member : mig.members) names.insert(member.link.name);
  return names;
}

/// Whether the size and the list both show what one of ebb's requests bought.
bool Shows(const Mig& mig, const std::string& request_id) {
  const std::string first = InstanceName(mig.base_name, request_id, 0);
  const auto staying = std::ranges::count_if(mig.members, [](const Member& member) {
    return member.instance.state != InstanceState::kDeleting;
  });
  return staying <= mig.size && NamesIn(mig).contains(first);
}

Error ErrorOf(const cloud::LaunchFailure& failure) {
  ErrorCode code = failure.out_of_capacity ? ErrorCode::kOutOfCapacity : ErrorCode::kFailed;
  if (Contains(failure.code, "ALREADY_EXISTS") || Contains(failure.message, "already a member")) {
    code = ErrorCode::kConflict;
  }
  return {code, failure.code + ": " + failure.message};
}

}  // namespace

Result<std::string> Writer::EpochOf(const cloud::Reading& reading,
                                    const std::string& otherwise) const {
  const Mig& mig = MigOf(reading);
  const Result<std::vector<Operation>> all = compute_.RecentOperations(mig.link);
  if (!all && all.error().code == ErrorCode::kRefused) return otherwise;
  if (!all) return Fail(all.error());
  const auto last = std::ranges::find_if(*all, [&](const Operation& operation) {
    return operation.target && operation.target->collection == mig.link.collection &&
           operation.target->name == mig.link.name;
  });
  // The group's own may have left the page; then any newer one is as good.
  if (last == all->end()) return all->empty() ? "" : all->front().name;
  const bool known = !last->request_id.empty() && last->request_id == RecordOf(reading).request_id;
  if (known || last->failure || !EndsWithAny(last->type, {kCreate, "resize"})) return last->name;
  if (!last->done) {
    return Fail(ErrorCode::kBusy, fmt::format("{} is still changing its size", last->name));
  }
  if (IsOwnRequest(last->request_id) && clock_.Now() < last->inserted + kRecent &&
      !Shows(mig, last->request_id)) {
    return Fail(ErrorCode::kConflict,
                fmt::format("{} has bought machines that no read shows yet", last->name));
  }
  return last->name;
}

// The id and the names follow from the group's state, so that two replicas which see the same
// state make one request, or at least ask for the same machines. The epoch keeps a group that has
// come back to a state, as from 0 to 2 to 0, from repeating a request that would be ignored.
Result<std::uint64_t> Writer::StateOf(const cloud::Reading& reading, const std::string& attempt) {
  if (const Record last = RecordOf(reading); last.attempt == attempt) return last.state;
  const Mig& mig = MigOf(reading);
  EBB_LET(epoch, EpochOf(reading, attempt));
  const std::scoped_lock lock(mutex_);
  Record& record = records_[reading.group.name];
  record.attempt = attempt;
  return record.state = HashOf(std::tuple(mig.link.Path(), mig.number, epoch, NamesIn(mig)));
}

Result<> Writer::Raise(const cloud::Reading& reading, std::int32_t to,
                       const std::string& request_id) {
  const Mig& mig = MigOf(reading);
  const std::int32_t from = reading.group.Target();
  EBB_LET(state, StateOf(reading, request_id));
  std::set<std::string> taken = NamesIn(mig);
  for (std::int32_t size = from; size < to;) {
    const std::string id = RequestId(MixHash(state, size), to);
    const std::int32_t count = std::min(to - size, kMostInCall);
    Json instances = Json::array();
    for (std::uint64_t index = 0; std::ssize(instances) < count; ++index) {
      const std::string name = InstanceName(mig.base_name, id, index);
      if (taken.insert(name).second) instances.push_back({{"name", name}});
    }
    Result<> sent = Send(reading, kCreate, {{"instances", std::move(instances)}}, id);
    // Only this code tells the caller that the size may have changed.
    if (!sent && size > from) sent.error().code = ErrorCode::kUnreachable;
    EBB_TRY(sent);
    size += count;
  }
  return {};
}

Result<> Writer::Delete(const cloud::Reading& reading, std::span<const std::string> ids) {
  const std::set<std::string_view> wanted(ids.begin(), ids.end());
  std::vector<std::string> urls;
  std::vector<std::string> names;
  for (const Member& member : MigOf(reading).members) {
    if (!wanted.contains(member.instance.id)) continue;
    names.push_back(member.link.name);
    if (member.has_url) urls.push_back(member.link.scope + "/instances/" + member.link.name);
  }
  if (names.size() < wanted.size()) return Fail(ErrorCode::kNotFound, "a machine is not listed");
  // A queued machine goes only by its name, and a request cannot mix the two forms.
  const Json body = {{"instances", urls.size() == names.size() ? urls : names},
                     {"skipInstancesOnValidationError", true}};
  return Send(reading, "deleteInstances", body,
              RequestId(HashOf(names), HashOf(clock_.Now().time_since_epoch())));
}

Result<> Writer::Send(const cloud::Reading& reading, std::string_view method, const Json& body,
                      const std::string& request_id) {
  EBB_LET(operation, compute_.Write(MigOf(reading).link, method, body, request_id));
  if (operation.done && operation.failure) return Fail(ErrorOf(*operation.failure));
  const std::scoped_lock lock(mutex_);
  Record& record = records_[reading.group.name];
  record.failure.reset();
  if (method == kCreate) record.request_id = request_id;
  operation.type = method;
  if (!operation.done) record.running.push_back(std::move(operation));
  return {};
}

Writer::Record Writer::RecordOf(const cloud::Reading& reading) const {
  const std::scoped_lock lock(mutex_);
  const auto found = records_.find(reading.group.name);
  return found == records_.end() ? Record() : found->second;
}

void Writer::Follow(cloud::Reading& reading) {
  for (const Operation& begun : RecordOf(reading).running) {
    const Result<Operation> now = compute_.Poll(MigOf(reading).link, begun.name);
    // Where the outcome cannot be had, the list of machines must tell it.
    const bool hidden = !now && (now.error().code == ErrorCode::kNotFound ||
                                 now.error().code == ErrorCode::kRefused);
    if (!hidden && !(now && now->done)) continue;
    const std::scoped_lock lock(mutex_);
    Record& kept = records_[reading.group.name];
    std::erase_if(kept.running, [&](const Operation& it) { return it.name == begun.name; });
    if (hidden || !now->failure) continue;
    kept.failure = now->failure;
    kept.failure->at = clock_.Now();
    kept.failed_to_create = begun.type == kCreate;
  }
  const Record record = RecordOf(reading);
  reading.busy = !record.running.empty();
  if (!record.failure || clock_.Now() > *record.failure->at + kRecent) return;
  if (record.failed_to_create) {
    reading.failure = record.failure;
  } else {
    reading.warnings.push_back("deleting machines failed: " + ErrorOf(*record.failure).message);
  }
}

}  // namespace ebb::providers::gce
