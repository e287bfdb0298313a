#include "fix/repo/place_object.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "report/text/words.h"
#include "rewrite/yaml_documents.h"

namespace ebb::repo {
namespace {

Json RequirementFor(const std::string& key, const Json& value) {
  return {{"key", key}, {"operator", "In"}, {"values", Json::array({value})}};
}

/// A selector, or the labels of a pod, in one spelling.
std::set<Json> RequirementsOf(const Json& labels, const std::vector<Json>& expressions = {}) {
  std::set<Json> requirements(expressions.begin(), expressions.end());
  for (const auto& [key, value] : labels.items()) requirements.insert(RequirementFor(key, value));
  return requirements;
}

std::set<Json> SelectorOf(const Json& object) {
  return RequirementsOf(At(object, "spec.selector.matchLabels"),
                        ListAt(object, "spec.selector.matchExpressions"));
}

Json Essence(Json object) {
  for (const char* field : {"apiVersion", "metadata", "status"}) object.erase(field);
  MapAt(object, "spec").erase("selector");
  return object;
}

bool SharesNamespace(const Json& built, const NewObject& fresh) {
  const std::string ns = TextAt(built, "metadata.namespace");
  return ns.empty() ? fresh.workload.has_value() : ns == TextAt(fresh.object, "metadata.namespace");
}

/// The spellings of an object for one kustomization, the plainest first.
std::vector<Json> Spellings(Json object, const Json& own_labels) {
  const Json labels = At(object, "spec.selector.matchLabels");
  if (labels.empty()) return {std::move(object)};
  // Without the labels that kustomize gave the pods, and may give the selector too.
  Json lean = object;
  for (const auto& entry : labels.items()) {
    if (!own_labels.contains(entry.key()))
      lean["spec"]["selector"]["matchLabels"].erase(entry.key());
  }
  // kustomize adds no label to a selector that has only expressions.
  Json immune = object;
  immune["spec"]["selector"] = {{"matchExpressions", SelectorOf(object)}};
  if (At(lean, "spec.selector.matchLabels").empty()) return {std::move(object), std::move(immune)};
  return {std::move(lean), std::move(object), std::move(immune)};
}

class ObjectPlacer {
 public:
  ObjectPlacer(Workspace& workspace, const NewObject& fresh)
      : workspace_(workspace), checkout_(workspace.checkout()), fresh_(fresh) {
    if (fresh.workload) workload_ = workspace.ResourceOf(*fresh.workload);
    if (!fresh.roots.empty()) root_ = workspace.survey().roots[fresh.roots.front()];
  }

  Result<> Run(const Workspace::Allows& allows) {
    const ObjectKey key = RefOfManifest(fresh_.object).key;
    std::vector<Stop> stops = workload_.stops;
    if (stops.empty()) {
      // With no kustomization, it names a namespace if its workload does.
      const Symbol& ns = workload_.keys.empty() ? key.ns : workload_.keys.front().ns;
      const Symbol& name = workload_.keys.empty() ? key.name : workload_.keys.front().name;
      stops.push_back({IsKustomization(root_.file) ? root_.file : Path(), {ns, name}});
    }
    const Json manifest = workload_.manifest ? checkout_.ValueAt(*workload_.manifest) : Json();
    Result<> outcome;
    for (const Stop& stop : stops) {
      const Path file = FileFor(stop);
      for (const Json& object :
           Spellings(NamedFor(stop), At(manifest, "spec.template.metadata.labels"))) {
        outcome = workspace_.Attempt([&] { return Write(stop, file, object); }, allows);
        if (outcome && stop.kustomization.empty()) workspace_.AddRoot({file, root_.deployer});
        if (outcome) return outcome;
      }
    }
    return outcome;
  }

 private:
  /// Without the prefix and suffix that the workload is yet to get there.
  [[nodiscard]] Json NamedFor(const Stop& stop) const {
    Json object = fresh_.object;
    Json& metadata = object["metadata"];
    metadata.erase("namespace");
    if (!stop.key.ns.empty()) metadata["namespace"] = stop.key.ns.str();
    if (!fresh_.workload) return object;
    const std::string name = TextAt(metadata, "name");
    const std::string_view built = fresh_.workload->ref.key.name.view();
    if (name.starts_with(built)) metadata["name"] = stop.key.name.str() + name.substr(built.size());
    return object;
  }

  [[nodiscard]] Path FileFor(const Stop& stop) const {
    Path folder = root_.file.empty() ? checkout_.folder() : root_.file.parent_path();
    if (!stop.kustomization.empty()) folder = stop.kustomization.parent_path();
    const bool lists_workload = workload_.manifest && !workload_.stops.empty() &&
                                stop.kustomization == workload_.stops.front().kustomization;
    if (lists_workload && IsWithin(workload_.manifest->file, folder))
      folder = workload_.manifest->file.parent_path();
    const std::string kind = TextAt(fresh_.object, "kind");
    return FreeFile(checkout_, folder,
                    TextAt(NamedFor(stop), "metadata.name") + "-" +
                        (kind == "PodDisruptionBudget" ? "pdb" : kind));
  }

  Result<> Write(const Stop& stop, const Path& file, const Json& object) {
    const Path& neighbour = workload_.manifest ? workload_.manifest->file : root_.file;
    EBB_TRY(checkout_.Create(file, edit::ToYamlLike(object, checkout_.Read(neighbour).text)));
    const bool listed = !stop.kustomization.empty();
    if (listed) {
      EBB_TRY(Enlist(checkout_, stop.kustomization, "resources",
                     file.lexically_relative(stop.kustomization.parent_path()).generic_string()));
    }
    const Build build = listed ? workspace_.Rebuild(fresh_.roots.front())
                               : BuildRoot(checkout_, {file, root_.deployer});
    for (const auto& [ref, resource] : build.resources) {
      if (fresh_.IsServedBy(resource.object)) return {};
    }
    return BadInput(fmt::format("{} would give it another namespace or other fields",
                                NameOfRoot(checkout_, root_)));
  }

  Workspace& workspace_;
  Checkout& checkout_;
  const NewObject& fresh_;
  /// Each is empty if there is none.
  Resource workload_;
  Root root_;
};

}  // namespace

bool NewObject::IsServedBy(const Json& built) const {
  if (!SharesNamespace(built, *this) || Essence(built) != Essence(object)) return false;
  const std::set<Json> asked = SelectorOf(built);
  const std::set<Json> needed = SelectorOf(object);
  std::set<Json> harmless = RequirementsOf(pod_labels);
  harmless.insert(needed.begin(), needed.end());
  return std::ranges::includes(asked, needed) && std::ranges::includes(harmless, asked);
}

Result<std::vector<std::size_t>> RootsForStray(const Workspace& workspace, const NewObject& fresh) {
  const Survey& survey = workspace.survey();
  const std::string ns = TextAt(fresh.object, "metadata.namespace");
  std::map<Path, std::size_t> folders;
  std::map<Path, std::size_t> in_namespace;
  for (std::size_t root = 0; root < survey.roots.size(); ++root) {
    const Path& file = survey.roots[root].file;
    // A kustomization stands for its folder.
    const auto note = [&](std::map<Path, std::size_t>& found) {
      if (IsKustomization(file) || !found.contains(file.parent_path()))
        found[file.parent_path()] = root;
    };
    if (IsKustomization(file) || !survey.builds[root].resources.empty()) note(folders);
    for (const auto& [ref, resource] : survey.builds[root].resources) {
      if (ref.key.ns == ns) note(in_namespace);
    }
  }
  const std::map<Path, std::size_t>& fitting = in_namespace.empty() ? folders : in_namespace;
  if (fitting.size() == 1) return std::vector{fitting.begin()->second};
  if (fitting.empty() && survey.templates.empty()) return std::vector<std::size_t>();
  return BadInput(
      "its workload is not in the repository, and no one folder is plainly its place; give --repo "
      "the folder that is to have it");
}

Result<bool> IsDeployed(const Workspace& workspace, const NewObject& fresh) {
  if (fresh.roots.empty()) return false;
  const Survey& survey = workspace.survey();
  const Path& home = survey.roots[fresh.roots.front()].file;
  const ObjectRef own = RefOfManifest(fresh.object);
  const std::set<Json> labels = RequirementsOf(fresh.pod_labels);
  for (std::size_t root = 0; root < survey.roots.size(); ++root) {
    const Path& file = survey.roots[root].file;
    const bool beside = !IsKustomization(home) && file.parent_path() == home.parent_path();
    if (root != fresh.roots.front() && !beside) continue;
    for (const auto& [ref, resource] : survey.builds[root].resources) {
      if (ref.kind != own.kind || !SharesNamespace(resource.object, fresh)) continue;
      if (fresh.IsServedBy(resource.object)) return true;
      const std::set<Json> asked = SelectorOf(resource.object);
      if (ref.key.name != own.key.name && (asked.empty() || !std::ranges::includes(labels, asked)))
        continue;
      return BadInput(
          fmt::format("{} has {} in its place, which the cluster lacks; deploy the repository, and "
                      "run this again",
                      workspace.NameOf(root), report::Spoken(ref)));
    }
  }
  return false;
}

Result<> PlaceObject(Workspace& workspace, const NewObject& fresh,
                     const Workspace::Allows& allows) {
  EBB_LET(deployed, IsDeployed(workspace, fresh));
  if (deployed) return {};
  return ObjectPlacer(workspace, fresh).Run(allows);
}

}  // namespace ebb::repo
