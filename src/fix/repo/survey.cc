#include "fix/repo/survey.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <system_error>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/edit/fix_folder.h"

namespace ebb::repo {
namespace {

/// Adds to `manifests` and to the survey's `templates`.
Result<> ListFiles(const Checkout& checkout, const Path& folder, bool templates,
                   std::set<Path>& manifests, Survey& survey) {
  if (checkout.Has(folder / edit::kFixIndex)) return {};
  const bool chart = checkout.Has(folder / "Chart.yaml");
  std::error_code error;
  for (std::filesystem::directory_iterator it(folder, error), end; !error && it != end;
       it.increment(error)) {
    const std::string name = it->path().filename().string();
    std::error_code ignored;
    if (it->is_directory(ignored)) {
      if (it->is_symlink(ignored) || IsAnyOf(name, {".git", "node_modules", ".terraform"}))
        continue;
      EBB_TRY(ListFiles(checkout, it->path(), templates || (chart && name == "templates"),
                        manifests, survey));
    } else if (IsKustomization(it->path())) {
      manifests.insert(it->path());
    } else if (EndsWithAny(Lower(name), {".yaml", ".yml", ".json"})) {
      if (templates) survey.templates.push_back(it->path());
      if (!templates) manifests.insert(Resolved(folder, name));
    }
  }
  if (error) return BadInput(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  return {};
}

/// A deployer's path starts at the top of the git repository, which may be above the folder.
std::optional<Path> SourceFolder(const Checkout& checkout, const Path& from,
                                 const std::string& path) {
  std::error_code ignored;
  Path top = from.parent_path();
  while (top.has_relative_path() && !std::filesystem::exists(top / ".git", ignored))
    top = top.parent_path();
  for (const Path& start : {top.has_relative_path() ? top : checkout.folder(), checkout.folder()}) {
    Path folder = Resolved(start, Path(path).relative_path());
    if (std::filesystem::is_directory(folder, ignored)) return folder;
  }
  return std::nullopt;
}

void AddDeployers(const Checkout& checkout, const Place& place, const Json& object,
                  std::vector<Deployer>& deployers) {
  const std::string api = TextAt(object, "apiVersion");
  const std::string name = TextAt(object, "metadata.name");
  if (api.starts_with("kustomize.toolkit.fluxcd.io/")) {
    if (const auto folder = SourceFolder(checkout, place.file, TextAt(object, "spec.path")))
      deployers.push_back({true, name, place / "spec", {}, *folder, true});
  }
  if (!api.starts_with("argoproj.io/") || TextAt(object, "kind") != "Application") return;
  const auto add = [&](const Place& where, const Json& source) {
    if (!source.contains("path")) return;
    if (const auto folder = SourceFolder(checkout, place.file, TextAt(source, "path"))) {
      deployers.push_back({false, name, where / "kustomize",
                           TextAt(object, "spec.destination.namespace"), *folder,
                           FlagAt(source, "directory.recurse")});
    }
  };
  add(place / "spec" / "source", At(object, "spec.source"));
  const std::vector<Json>& sources = ListAt(object, "spec.sources");
  for (std::size_t at = 0; at < sources.size(); ++at)
    add(place / "spec" / "sources" / at, sources[at]);
}

/// Where its folder has no kustomization, a deployer takes the files and kustomizations in it.
bool Deploys(const Checkout& checkout, const Deployer& deployer, const Path& file) {
  if (!IsWithin(file, deployer.folder)) return false;
  for (Path above = file.parent_path();; above = above.parent_path()) {
    const auto kustomization = KustomizationIn(checkout, above);
    if (kustomization && *kustomization != file) return false;
    if (above == deployer.folder) return true;
    if (!deployer.recursive) return false;
  }
}

/// What `kubectl get` has listed, with the state that the objects were in.
bool IsDump(const SourceFile& file) {
  return std::ranges::any_of(file.documents, [](const Json& document) {
    return std::ranges::any_of(ListAt(document, "items"), [](const Json& item) {
      return !At(item, "status.conditions").empty();
    });
  });
}

}  // namespace

Result<Survey> SurveyOf(Checkout& checkout, const std::set<Path>& ignored) {
  Survey survey;
  std::set<Path> files;
  EBB_TRY(ListFiles(checkout, checkout.folder(), false, files, survey));
  std::ranges::sort(survey.templates);
  std::erase_if(files, [&](const Path& file) {
    return ignored.contains(file) || IsDump(checkout.Read(file));
  });
  std::vector<Deployer> deployers;
  // What a kustomization reads is applied through it.
  std::set<Path> parts;
  for (const Path& file : files) {
    const SourceFile& source = checkout.Read(file);
    if (!source.fault.empty()) survey.unreadable.push_back(file);
    for (std::size_t at = 0; at < source.documents.size(); ++at)
      AddDeployers(checkout, {file, at}, source.documents[at], deployers);
    if (!IsKustomization(file)) continue;
    Build build = BuildRoot(checkout, {file});
    if (TextAt(checkout.ValueAt({file}), "kind") != "Component") build.files.erase(file);
    parts.merge(build.files);
  }
  for (const Path& file : files) {
    const std::size_t first = survey.roots.size();
    for (const Deployer& deployer : deployers) {
      const bool named = IsKustomization(file) && file.parent_path() == deployer.folder;
      if (named || (!parts.contains(file) && Deploys(checkout, deployer, file)))
        survey.roots.push_back({file, deployer});
    }
    if (survey.roots.size() == first && !parts.contains(file)) survey.roots.push_back({file});
  }
  for (const Root& root : survey.roots) {
    for (const auto& [ref, resource] :
         survey.builds.emplace_back(BuildRoot(checkout, root)).resources)
      survey.by_name[{ref.kind, ref.key.name}].insert(survey.builds.size() - 1);
  }
  return survey;
}

std::string NameOfRoot(const Checkout& checkout, const Root& root) {
  const bool folder = IsKustomization(root.file) && root.file.parent_path() != checkout.folder();
  std::string name = checkout.NameOf(folder ? root.file.parent_path() : root.file);
  if (!root.deployer) return name;
  return fmt::format("{} ({} {})", name,
                     root.deployer->flux ? "Flux Kustomization" : "Argo CD application",
                     root.deployer->name);
}

}  // namespace ebb::repo
