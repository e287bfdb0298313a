#include "edit/transaction.h"

#include <utility>

#include <fmt/core.h>

#include "edit/block_style.h"
#include "ingest/object_writer.h"

namespace ebb::edit {
namespace {

/// The server fills in defaults and may respell a value, so objects are compared as ebb reads them.
Json AsRead(const Json& document) {
  const auto object = ReadDocument(document);
  return object && *object ? ingest::ToJson(**object) : document;
}

bool HasAlready(const Json& live, const Json& patch) {
  return AsRead(Patched(live, patch)) == AsRead(live);
}

bool SameSpec(const Json& live, const Json& wanted) {
  return ValueAt(AsRead(live), "spec") == ValueAt(AsRead(wanted), "spec");
}

tl::unexpected<Error> Overtaken(const Step& step, std::string_view what) {
  return Fail(ErrorCode::kConflict, fmt::format("{} {}", step.target.ToString(), what));
}

/// Whether the object is as the step leaves it, or else as the step expects to find it.
Result<bool> IsDone(const Step& step, const Json& live) {
  if (step.creates) {
    if (live.is_null() || SameSpec(live, step.body)) return !live.is_null();
    return Overtaken(step, "exists, and differs from the one in this fix");
  }
  if (live.is_null()) return Overtaken(step, "no longer exists");
  if (HasAlready(live, step.body)) return true;
  if (HasAlready(live, step.undo)) return false;
  return Overtaken(step, "has been edited by someone else, in the fields of this fix");
}

/// Brings the object to the state after the step (`done`), or before it.
Result<> Bring(ObjectStore& store, const Step& step, bool done, bool dry_run) {
  // A controller's status update also moves the version on, so a conflict is worth another look.
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    EBB_LET(live, store.Get(step));
    if (live.is_null() && !done) return {};
    EBB_LET(is_done, IsDone(step, live));
    if (is_done == done) return {};
    Result<> outcome;
    if (step.creates) {
      outcome = done ? store.Create(step, dry_run) : store.Delete(step, dry_run);
    } else {
      Json patch = done ? step.body : step.undo;
      patch["metadata"]["resourceVersion"] = ValueAt(live, "metadata.resourceVersion");
      outcome = store.Patch(step, patch, dry_run);
    }
    if (outcome) return {};
    if (outcome.error().code != ErrorCode::kConflict || attempt == kAttempts) {
      return Fail(outcome.error().In(step.target.ToString()));
    }
  }
}

Result<std::vector<Step>> Outstanding(ObjectStore& store, std::vector<Step> steps, bool done) {
  std::vector<Step> outstanding;
  for (Step& step : steps) {
    EBB_LET(live, store.Get(step));
    if (live.is_null() && !done) continue;
    EBB_LET(is_done, IsDone(step, live));
    if (is_done == done) continue;
    if (done && !step.creates) {
      if (ValueAt(live, "spec.paused") == true && !ValueAt(step.body, "spec.template").is_null()) {
        return Overtaken(step, "is paused, so a change would not reach its pods");
      }
      step.undo = Reversal(step.body, live);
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
    const Result<> outcome = Bring(store, *step, false, false);
    if (first_failure) first_failure = outcome;
  }
  return first_failure;
}

Difference DifferenceOf(const Step& step) {
  if (step.creates) return {step.target, "", ToYaml(step.body)};
  const auto shown = [&](const Json& patch) {
    Json fields = FieldsSetBy(patch);
    for (const char* key : {"apiVersion", "kind"}) fields.erase(key);
    if (fields.contains("metadata") && fields["metadata"].is_object()) {
      for (const char* key : {"name", "namespace"}) fields["metadata"].erase(key);
      if (ValueAt(step.body, "metadata.annotations").is_null()) fields.erase("metadata");
    }
    return ToYaml(fields);
  };
  return {step.target, shown(step.undo), shown(step.body)};
}

}  // namespace ebb::edit
