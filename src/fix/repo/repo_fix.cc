#include "fix/repo/repo_fix.h"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "fix/edit/component.h"
#include "fix/edit/own_json.h"
#include "fix/edit/steps.h"
#include "fix/model/values.h"
#include "fix/repo/locate.h"
#include "fix/repo/place_object.h"
#include "fix/repo/place_patch.h"
#include "fix/repo/rebase.h"
#include "model/objects/well_known.h"

namespace ebb::repo {
namespace {

struct PatchTask {
  Match match;
  Json patch;
  Json wanted;
};

bool IsMadeByValues(const Change& change) {
  return !change.before && change.values && !change.values->keys.empty();
}

/// The changes as a repository takes them, which is not quite as a cluster does.
std::vector<Change> ForManifests(std::span<const Change> changes) {
  std::vector<Change> kept;
  for (Change change : changes) {
    // With that of the chart, its pods would have two budgets.
    if (IsMadeByValues(change)) continue;
    // A Job has to be made anew, but its manifest can be edited like any other.
    if (change.target.kind == known::kJob && change.before && change.Recreates())
      change.by_hand = !edit::OwnJsonAfter(*change.before, Edited(*change.before, change.edit));
    kept.push_back(std::move(change));
  }
  return kept;
}

class RepoPlanner {
 public:
  RepoPlanner(Workspace& workspace, const Cluster& cluster, std::span<const Change> changes)
      : workspace_(workspace), cluster_(cluster), steps_(edit::StepsOf(ForManifests(changes))) {
    for (const Change& change : changes) changes_.emplace(change.target, &change);
    // The subject of a new object is the workload that it is for.
    subjects_ = steps_;
    for (edit::Step& subject : subjects_) {
      if (subject.creates) subject.target = changes_.at(subject.target)->cause.workload;
      MapAt(subject.body, "metadata").erase("namespace");
    }
    edit::FindNamesakes(cluster, subjects_);
  }

  /// All are found before any is edited: an edit to a base may be just what two overlays need.
  void Run(RepoFix& fix) {
    for (std::size_t at = 0; at < steps_.size(); ++at) {
      const edit::Step& step = steps_[at];
      const LiveObject live = LiveSubject(subjects_[at]);
      Record(step.target, step.creates ? PrepareObject(step, live) : PreparePatch(step, live));
    }
    for (const auto& [target, change] : changes_) {
      if (!placements_.contains(target)) Record(target, BadInput(ByHand(*change)));
    }
    const Workspace::Allows allows = [this](std::size_t root, const Json& object) {
      return IsWanted(root, object);
    };
    for (const auto& [target, task] : patches_) {
      const Result<> placed = PlacePatch(workspace_, task.match, task.patch, task.wanted, allows);
      Finish(target, placed, task.match.roots, fix);
      for (const std::string& file : task.match.rivals) {
        fix.cautions.insert(
            fmt::format("{} cannot be read, and may have {} too", file, target.ToString()));
      }
      const std::string& remote = workspace_.ResourceOf(task.match).remote;
      if (placed && !remote.empty()) {
        fix.cautions.insert(fmt::format("ebb takes {} to come from {}, which it does not fetch",
                                        target.ToString(), remote));
      }
    }
    for (const auto& [target, fresh] : objects_)
      Finish(target, PlaceObject(workspace_, fresh, allows), fresh.roots, fix);
    for (auto& [target, placement] : placements_) fix.placements.push_back(std::move(placement));
    fix.files = workspace_.checkout().Edits();
  }

 private:
  using State = Placement::State;

  void Record(const ObjectRef& target, const Result<State>& state) {
    placements_[target] = {target, state.value_or(State::kLeft),
                           state ? "" : state.error().message};
  }

  void Finish(const ObjectRef& target, const Result<>& placed,
              const std::vector<std::size_t>& roots, RepoFix& fix) {
    if (!placed)
      return Record(target, BadInput(placed.error().message + "; make the change by hand"));
    for (const std::size_t root : roots) {
      const std::set<std::string>& doubts = workspace_.survey().builds[root].doubts;
      fix.cautions.insert(doubts.begin(), doubts.end());
    }
  }

  [[nodiscard]] LiveObject Live(const ObjectRef& ref) const {
    const std::optional<Object> object = FindObject(cluster_, ref);
    if (!object) return {ref};
    return {ref, edit::OwnJson(*object), ManagerOf(cluster_, *object)};
  }

  [[nodiscard]] LiveObject LiveSubject(const edit::Step& subject) const {
    LiveObject live = Live(subject.target);
    live.has_namesake = !subject.namesakes.empty();
    for (const Symbol& ns : subject.namesakes) {
      const ObjectRef other{subject.target.kind, {ns, subject.target.key.name}};
      const bool alike = std::ranges::any_of(subjects_, [&](const edit::Step& it) {
        return it.target == other && it.body == subject.body;
      });
      if (!alike) live.namesakes.push_back(Live(other).json);
    }
    return live;
  }

  Result<State> PreparePatch(const edit::Step& step, const LiveObject& live) {
    EBB_LET(match, Locate(workspace_, live));
    const Json& source = workspace_.ResourceOf(match).object;
    EBB_LET(patch, Rebased(step.body, live.json, source));
    Json wanted = edit::Patched(source, patch);
    if (wanted == source) return State::kPresent;
    patches_[step.target] = {std::move(match), std::move(patch), std::move(wanted)};
    return State::kEdited;
  }

  Result<State> PrepareObject(const edit::Step& step, const LiveObject& workload) {
    NewObject fresh{.object = step.body, .pod_labels = Json::object()};
    if (const PodPtr& pod = changes_.at(step.target)->cause.pod) {
      for (const auto& [key, value] : pod->labels) fresh.pod_labels[key.str()] = value.str();
    }
    const Result<Match> match = Locate(workspace_, workload);
    if (match) {
      fresh.workload = *match;
      fresh.roots = match->roots;
    } else if (match.error().code == ErrorCode::kNotFound) {
      EBB_LET(roots, RootsForStray(workspace_, fresh));
      fresh.roots = std::move(roots);
    } else {
      return Fail(match.error().In("it goes beside " + workload.ref.ToString()));
    }
    EBB_LET(deployed, IsDeployed(workspace_, fresh));
    if (deployed) return State::kPresent;
    objects_.emplace(step.target, std::move(fresh));
    return State::kEdited;
  }

  std::string ByHand(const Change& change) {
    if (IsMadeByValues(change)) return "the chart's values make it; set them, as above";
    if (!change.before) return "it is no edit to a manifest; make it by hand, as above";
    const Result<Match> match = Locate(workspace_, Live(change.target));
    const std::optional<Place> place =
        match ? workspace_.ResourceOf(*match).manifest : std::nullopt;
    return "make it by hand, as above" +
           (place ? "; its manifest is in " + workspace_.checkout().NameOf(place->file) : "");
  }

  [[nodiscard]] bool IsWanted(std::size_t root, const Json& object) const {
    const auto has_root = [root](const std::vector<std::size_t>& roots) {
      return std::ranges::count(roots, root) > 0;
    };
    return std::ranges::any_of(patches_,
                               [&](const auto& it) {
                                 return has_root(it.second.match.roots) &&
                                        it.second.wanted == object;
                               }) ||
           std::ranges::any_of(objects_, [&](const auto& it) {
             return has_root(it.second.roots) && it.second.IsServedBy(object);
           });
  }

  Workspace& workspace_;
  const Cluster& cluster_;
  std::vector<edit::Step> steps_;
  /// For each step, the same with the object to look for as its target.
  std::vector<edit::Step> subjects_;
  /// The first change to each target.
  std::map<ObjectRef, const Change*> changes_;
  std::map<ObjectRef, PatchTask> patches_;
  std::map<ObjectRef, NewObject> objects_;
  std::map<ObjectRef, Placement> placements_;
};

}  // namespace

Result<RepoFix> PlanRepoFix(const std::string& folder, const Cluster& cluster,
                            std::span<const Change> changes, std::span<const std::string> inputs) {
  std::error_code error;
  const Path here = std::filesystem::current_path(error);
  if (!std::filesystem::is_directory(folder, error))
    return BadInput(fmt::format("--repo: {} is not a folder", folder));
  std::set<Path> ignored;
  for (const std::string& input : inputs) ignored.insert(Resolved(here, input));
  Checkout checkout(Resolved(here, folder));
  EBB_LET(survey, SurveyOf(checkout, ignored));
  Workspace workspace(std::move(checkout), std::move(survey));
  RepoFix fix{.folder = folder};
  RepoPlanner(workspace, cluster, changes).Run(fix);
  return fix;
}

}  // namespace ebb::repo
