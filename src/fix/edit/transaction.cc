#include "fix/edit/transaction.h"

#include <optional>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "fix/edit/ownership.h"
#include "ingest/write/object_writer.h"
#include "rewrite/block_style.h"

namespace ebb::edit {
namespace {

/// The server fills in defaults and may respell a value, so objects are compared as ebb reads them.
Json AsRead(const Json& document) {
  const auto object = ReadDocument(document);
  if (!object || !*object) return document;
  Json json = ingest::ToJson(**object);
  if (KindOf(**object) == Kind::kDeployment && TextAt(json, "spec.strategy.type") != "Recreate") {
    const Json limits = {{"maxSurge", "25%"}, {"maxUnavailable", "25%"}};
    Json strategy = {{"type", "RollingUpdate"}, {"rollingUpdate", limits}};
    strategy.merge_patch(json["spec"].value("strategy", Json::object()));
    json["spec"]["strategy"] = std::move(strategy);
  }
  return json;
}

/// As the server stores it, which drops what is empty.
Json WithoutEmpties(const Json& json) {
  if (!json.is_structured()) return json == "" ? Json() : json;
  Json kept;
  for (const auto& [key, value] : json.items()) {
    Json part = WithoutEmpties(value);
    if (json.is_array()) {
      kept.push_back(std::move(part));
    } else if (!part.is_null()) {
      kept[key] = std::move(part);
    }
  }
  return kept;
}

/// Whether the template is as `patch` leaves it, also in the fields that the model does not keep.
bool HasExactly(const Json& live, const Json& patch) {
  const std::string_view spec = TextAt(live, "kind") == "CronJob"
                                    ? "spec.jobTemplate.spec.template.spec"
                                    : "spec.template.spec";
  return WithoutEmpties(At(Patched(live, patch), spec)) == WithoutEmpties(At(live, spec));
}

bool HasAlready(const Json& live, const Json& patch) {
  return AsRead(Patched(live, patch)) == AsRead(live);
}

bool SameSpec(const Json& live, const Json& wanted) {
  return At(AsRead(live), "spec") == At(AsRead(wanted), "spec");
}

tl::unexpected<Error> Overtaken(const Step& step, std::string_view what) {
  return Fail(ErrorCode::kConflict, fmt::format("{} {}", step.target.ToString(), what));
}

/// Whether the object is in the state after the step (`done`), or before it. It fails if the object
/// is not exactly in the other state either, since a write would then lose someone's edit.
Result<bool> HasArrived(const Step& step, const Json& live, bool done) {
  if (live.is_null()) {
    if (step.creates || !done) return !done;
    return Overtaken(step, "no longer exists");
  }
  if (step.creates) {
    if (SameSpec(live, step.body)) return done;
    return Overtaken(step, "exists, and differs from the one in this fix");
  }
  if (HasAlready(live, done ? step.body : step.undo)) return true;
  const Json& start = done ? step.undo : step.body;
  if (HasAlready(live, start) && HasExactly(live, start)) return false;
  return Overtaken(step, "has been edited by someone else, in the fields of this fix");
}

Result<> PatchVersion(ObjectStore& store, const Step& step, const Json& live, Json patch,
                      bool dry_run) {
  patch["metadata"]["resourceVersion"] = At(live, "metadata.resourceVersion");
  return store.Patch(step, patch, dry_run);
}

/// Calls `write` with the live object. A controller's status update also moves the version on, so a
/// conflict is worth another look. A rollout begins with a burst of those.
template <typename Write>
Result<> WithRetries(ObjectStore& store, const Step& step, const Write& write) {
  constexpr int kAttempts = 20;
  for (int attempt = 1;; ++attempt) {
    EBB_LET(live, store.Get(step));
    Result<> outcome = write(live);
    if (outcome || outcome.error().code != ErrorCode::kConflict || attempt == kAttempts)
      return outcome;
  }
}

Result<> Naming(const Step& step, const Result<>& outcome) {
  return outcome.map_error([&](const Error& error) { return error.In(step.target.ToString()); });
}

/// Brings the object to the state after the step (`done`), or before it.
Result<> Bring(ObjectStore& store, const Step& step, bool done, bool dry_run) {
  return WithRetries(store, step, [&](const Json& live) -> Result<> {
    EBB_LET(arrived, HasArrived(step, live, done));
    if (arrived) return {};
    if (step.creates)
      return Naming(step, done ? store.Create(step, dry_run) : store.Delete(step, dry_run));
    return Naming(step, PatchVersion(store, step, live, done ? step.body : step.undo, dry_run));
  });
}

std::optional<Json> OwnersToRestore(const Step& step, const Json& live) {
  if (step.creates) return std::nullopt;
  return WithOwnersRestored(step, At(live, "metadata.managedFields"));
}

/// It takes a request of its own, since the one that restores the values takes their fields again.
Result<> RestoreOwners(ObjectStore& store, const Step& step) {
  return WithRetries(store, step, [&](const Json& live) -> Result<> {
    const std::optional<Json> entries = OwnersToRestore(step, live);
    if (!entries) return {};
    return Naming(step, PatchVersion(store, step, live,
                                     {{"metadata", {{"managedFields", *entries}}}}, false));
  });
}

Result<std::vector<Step>> Outstanding(ObjectStore& store, std::vector<Step> steps, bool done) {
  std::vector<Step> outstanding;
  for (Step& step : steps) {
    EBB_LET(live, store.Get(step));
    EBB_LET(arrived, HasArrived(step, live, done));
    step.only_owners = arrived && !done && OwnersToRestore(step, live);
    if (arrived && !step.only_owners) continue;
    if (done && !step.creates) {
      if (At(live, "spec.paused") == true && !At(step.body, "spec.template").is_null()) {
        return Overtaken(step, "is paused, so a change would not reach its pods");
      }
      step.undo = InversePatch(step.body, live);
      step.owners = OwnersOf(step, At(live, "metadata.managedFields"));
    }
    EBB_TRY(Bring(store, step, done, true));
    outstanding.push_back(std::move(step));
  }
  return outstanding;
}

}  // namespace

Result<std::vector<Step>> Prepare(ObjectStore& store, std::vector<Step> steps) {
  return Outstanding(store, std::move(steps), true);
}

Result<std::vector<Step>> PrepareUndo(ObjectStore& store, std::vector<Step> steps) {
  return Outstanding(store, std::move(steps), false);
}

Result<> Commit(ObjectStore& store, std::span<const Step> steps) {
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Result<> outcome = Bring(store, steps[index], true, false);
    if (outcome) continue;
    // A request that got no answer may have been carried out.
    const bool in_doubt = outcome.error().code == ErrorCode::kUnreachable;
    const Result<> undone = CommitUndo(store, steps.first(in_doubt ? index + 1 : index));
    return Fail(outcome.error().code,
                outcome.error().message + (undone ? "; the cluster is as it was before"
                                                  : "; taking the other changes back failed too: " +
                                                        undone.error().message));
  }
  return {};
}

Result<> CommitUndo(ObjectStore& store, std::span<const Step> steps) {
  Result<> first_failure;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    Result<> outcome = Bring(store, *step, false, false);
    if (outcome) outcome = RestoreOwners(store, *step);
    if (first_failure) first_failure = outcome;
  }
  return first_failure;
}

Difference DifferenceOf(const Step& step) {
  if (step.creates) return {step.target, "", ToYaml(step.body)};
  if (step.only_owners) return {step.target, "", fmt::format("fieldManager: {}\n", kFieldManager)};
  const auto shown = [&](const Json& patch) {
    Json fields = FieldsSetBy(patch);
    for (const char* key : {"apiVersion", "kind"}) fields.erase(key);
    if (fields.contains("metadata") && fields["metadata"].is_object()) {
      for (const char* key : {"name", "namespace"}) fields["metadata"].erase(key);
      if (At(step.body, "metadata.annotations").is_null()) fields.erase("metadata");
    }
    return ToYaml(fields);
  };
  return {step.target, shown(step.undo), shown(step.body)};
}

}  // namespace ebb::edit
