#include "fix/repo/locate.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "base/text.h"
#include "fix/report/change_sentences.h"
#include "report/text/words.h"

namespace ebb::repo {
namespace {

constexpr std::size_t kMostNamed = 4;

struct Candidate {
  std::size_t root = 0;
  const Resource* resource = nullptr;
};

/// Keeps those that pass, if any does.
template <typename Test>
void Prefer(std::vector<Candidate>& candidates, const Test& passes) {
  if (std::ranges::any_of(candidates, passes))
    std::erase_if(candidates, [&](const Candidate& it) { return !passes(it); });
}

bool IsSameTool(const Root& root, const Manager& manager) {
  if (!root.deployer) return false;
  return root.deployer->flux
             ? manager.tool == Manager::Tool::kFlux && manager.kind == "Kustomization"
             : manager.tool == Manager::Tool::kArgoCd;
}

/// Argo CD puts an application's namespace before its name, unless that is its own.
bool IsManagedBy(const Root& root, const Manager& manager) {
  return IsSameTool(root, manager) && (manager.name == root.deployer->name ||
                                       manager.name.view().ends_with("_" + root.deployer->name));
}

/// A workload's selector cannot change, so one with another is another workload. An overlay outside
/// the folder may have added to it.
bool MayHaveSelector(const Json& source, const Json& live) {
  const Json& own = At(source, "spec.selector.matchLabels");
  const Json& labels = At(live, "spec.selector.matchLabels");
  if (!At(live, "spec").contains("template") || labels.empty()) return true;
  for (const auto& entry : own.items()) {
    const std::string value = TextOf(entry.value());
    if (!value.empty() && !Contains(value, "$") && TextOf(MemberOf(labels, entry.key())) != value)
      return false;
  }
  return true;
}

/// Its owner writes it, so no manifest does.
bool HasOwner(const Manager& manager) {
  return manager.tool == Manager::Tool::kProfile ||
         (manager.tool == Manager::Tool::kOperator && !manager.kind.empty());
}

class Locator {
 public:
  Locator(Workspace& workspace, const LiveObject& live)
      : workspace_(workspace), survey_(workspace.survey()), live_(live) {}

  Result<Match> Find() {
    std::vector<Candidate> found = Local();
    const bool remote = found.empty();
    if (remote) found = Remote();
    if (found.empty()) return Fail(ErrorCode::kNotFound, WhyAbsent());
    Narrow(found);
    EBB_TRY(CheckOnlyOne(found));
    Match match{.rivals = Mentions(survey_.unreadable)};
    for (const Candidate& candidate : found) match.roots.push_back(candidate.root);
    if (remote) return Assume(*found.front().resource, std::move(match));
    match.ref = RefOfManifest(found.front().resource->object);
    if (match.ref.key.ns.empty()) EBB_TRY(CheckNamesakes(found.front()));
    return match;
  }

 private:
  [[nodiscard]] std::vector<Candidate> InNamespace(const Symbol& ns) const {
    std::vector<Candidate> found;
    const auto roots = survey_.by_name.find({live_.ref.kind, live_.ref.key.name});
    if (roots == survey_.by_name.end()) return found;
    for (const std::size_t root : roots->second) {
      const ObjectRef ref{live_.ref.kind, {ns, live_.ref.key.name}};
      for (auto [it, end] = survey_.builds[root].resources.equal_range(ref); it != end; ++it) {
        if (it->second.manifest) found.push_back({root, &it->second});
      }
    }
    return found;
  }

  [[nodiscard]] bool MayManage(std::size_t root) const {
    const Root& it = survey_.roots[root];
    return !IsSameTool(it, live_.manager) || IsManagedBy(it, live_.manager);
  }

  /// A patch that no kustomization lists is no object, and a chart's object has no manifest,
  /// unless the chart's output is kept.
  [[nodiscard]] bool MayBeSource(const Json& object) const {
    constexpr std::string_view kContainers = "spec.template.spec.containers";
    if (!At(live_.json, kContainers).empty() && At(object, kContainers).empty()) return false;
    constexpr std::string_view kNodeClass = "spec.template.spec.nodeClassRef";
    if (!At(live_.json, kNodeClass).empty() && At(object, kNodeClass).empty()) return false;
    if (HasOwner(live_.manager) || !MayHaveSelector(object, live_.json)) return false;
    const Json& labels = At(object, "metadata.labels");
    return !live_.manager.RendersChart() ||
           MemberOf(labels, "app.kubernetes.io/managed-by") == "Helm" ||
           MemberOf(labels, "heritage") == "Helm" || labels.contains("helm.sh/chart");
  }

  [[nodiscard]] std::vector<Candidate> Local() const {
    std::vector<Candidate> found = InNamespace(live_.ref.key.ns);
    if (!live_.ref.key.ns.empty()) std::ranges::copy(InNamespace({}), std::back_inserter(found));
    std::erase_if(found, [&](const Candidate& it) {
      return !MayManage(it.root) || !MayBeSource(it.resource->object);
    });
    return found;
  }

  /// The object's name before a remote base's prefixes and suffixes; empty if it lacks them.
  [[nodiscard]] std::string BaseNameIn(const Resource& stand_in) const {
    const auto affixes = Split(stand_in.keys.back().name.view(), '*');
    const std::string_view name = live_.ref.key.name.view();
    const std::size_t added = affixes.front().size() + affixes.back().size();
    if (name.size() <= added || !name.starts_with(affixes.front()) ||
        !name.ends_with(affixes.back()))
      return {};
    return std::string(name.substr(affixes.front().size(), name.size() - added));
  }

  /// Something in the repository says that the object comes from this remote base.
  [[nodiscard]] bool IsAttested(const Candidate& it) const {
    const std::string name = BaseNameIn(*it.resource);
    if (Contains(it.resource->remote, name)) return true;
    if (live_.manager.RendersChart()) return false;
    const std::set<ObjectRef>& sought = survey_.builds[it.root].sought;
    return IsManagedBy(survey_.roots[it.root], live_.manager) ||
           sought.contains({live_.ref.kind, {{}, name}}) ||
           sought.contains({live_.ref.kind, {{}, live_.ref.key.name}});
  }

  [[nodiscard]] std::vector<Candidate> Remote() const {
    using Tool = Manager::Tool;
    const Tool tool = live_.manager.tool;
    const bool deployed = tool == Tool::kNone || tool == Tool::kFlux || tool == Tool::kArgoCd;
    const bool from_chart = live_.manager.RendersChart();
    const Symbol& ns = live_.ref.key.ns;
    std::vector<Candidate> found;
    if (live_.json.is_null() || ns.empty() || live_.ref.kind == "Pod") return found;
    for (std::size_t root = 0; root < survey_.roots.size(); ++root) {
      for (const Resource& stand_in : survey_.builds[root].remotes) {
        const Symbol& given = stand_in.keys.back().ns;
        const bool fits = from_chart ? stand_in.remote.starts_with("the chart") : deployed;
        if (!fits || !MayManage(root) || BaseNameIn(stand_in).empty() ||
            (!given.empty() && given != ns))
          continue;
        // Much shares these two namespaces, so that they prove nothing.
        const bool telling = given == ns && ns != "kube-system" && ns != "default" && !from_chart;
        if (telling || IsAttested({root, &stand_in})) found.push_back({root, &stand_in});
      }
    }
    Prefer(found, [&](const Candidate& it) { return IsAttested(it); });
    // The patch is the same, whichever of a root's remote bases has the object.
    found.erase(std::ranges::unique(found, {}, &Candidate::root).begin(), found.end());
    return found;
  }

  Result<Match> Assume(const Resource& stand_in, Match match) {
    const std::string address = stand_in.remote;
    Json object = live_.json;
    object["metadata"]["name"] = BaseNameIn(stand_in);
    workspace_.Assume(address, std::move(object));
    match.ref = live_.ref;
    if (survey_.builds[match.roots.front()].resources.contains(match.ref)) return match;
    return BadInput(fmt::format("{} does not build it from {}; make the change by hand",
                                workspace_.NameOf(match.roots.front()), address));
  }

  void Narrow(std::vector<Candidate>& found) const {
    Prefer(found,
           [&](const Candidate& it) { return IsManagedBy(survey_.roots[it.root], live_.manager); });
    // The user has named that folder, and could name no narrower one for it.
    const auto own = KustomizationIn(workspace_.checkout(), workspace_.checkout().folder());
    Prefer(found, [&](const Candidate& it) { return survey_.roots[it.root].file == own; });
    // Without a namesake to account for it, a source with no namespace is as likely as any.
    if (live_.has_namesake)
      Prefer(found, [](const Candidate& it) { return !it.resource->keys.back().ns.empty(); });
    // The whole selector says more than a part of it.
    Prefer(found, [&](const Candidate& it) {
      return At(live_.json, "spec").contains("template") &&
             At(it.resource->object, "spec.selector") == At(live_.json, "spec.selector");
    });
    // A file beside a kustomization that does not list it is a leftover.
    Prefer(found, [&](const Candidate& it) {
      const Path& file = survey_.roots[it.root].file;
      return IsKustomization(file) || !KustomizationIn(workspace_.checkout(), file.parent_path());
    });
  }

  [[nodiscard]] Result<> CheckOnlyOne(const std::vector<Candidate>& found) const {
    std::set<Path> files;
    std::set<std::size_t> roots;
    std::vector<std::string> names;
    for (const Candidate& candidate : found) {
      files.insert(survey_.roots[candidate.root].file);
      if (roots.insert(candidate.root).second) names.push_back(workspace_.NameOf(candidate.root));
    }
    if (files.size() > 1) {
      return BadInput(fmt::format(
          "{} each have it, and ebb cannot tell which is this cluster's; give --repo the folder of "
          "that one",
          report::ListOf(names, kMostNamed)));
    }
    if (roots.size() < found.size())
      return BadInput(fmt::format("{} has it more than once; remove the copies", names.front()));
    return {};
  }

  /// A manifest that names no namespace may be that of any namesake without a source of its own.
  [[nodiscard]] Result<> CheckNamesakes(const Candidate& found) const {
    const Json& selector = At(found.resource->object, "spec.selector");
    if (IsManagedBy(survey_.roots[found.root], live_.manager)) return {};
    for (const Json& namesake : live_.namesakes) {
      const std::string ns = TextAt(namesake, "metadata.namespace");
      const bool differs =
          selector == At(live_.json, "spec.selector") && selector != At(namesake, "spec.selector");
      if (differs || !InNamespace(ns).empty()) continue;
      return BadInput(fmt::format(
          "{} names no namespace, and the cluster has one of this name in {} too; write the "
          "namespace there, or make the change by hand",
          workspace_.NameOf(found.root), ns));
    }
    return {};
  }

  /// The files that have the kind, and either the object's name or that of their chart within it.
  [[nodiscard]] std::vector<std::string> Mentions(const std::vector<Path>& files) const {
    std::vector<std::string> names;
    const std::string_view name = live_.ref.key.name.view();
    for (const Path& file : files) {
      std::string text = workspace_.checkout().Read(file).text;
      std::erase(text, '\0');  // As UTF-16 has them.
      const Path folder = file.parent_path();
      const bool of_chart = folder.filename() == "templates" &&
                            Contains(name, folder.parent_path().filename().string());
      if (Contains(text, live_.ref.kind.view()) && (of_chart || Contains(text, name)))
        names.push_back(workspace_.checkout().NameOf(file));
    }
    return names;
  }

  [[nodiscard]] std::string WhyAbsent() const {
    const std::string manager = report::Spoken(live_.manager);
    const std::vector<std::string> templates = Mentions(survey_.templates);
    if (!templates.empty()) {
      return fmt::format(
          "ebb does not edit Helm templates; set it in the chart's values, or edit {}",
          report::Join(templates, " or "));
    }
    if (live_.manager.RendersChart())
      return fmt::format("{} renders it from a chart; set it in the chart's values", manager);
    for (const Path& file : survey_.unreadable) {
      if (Mentions({file}).empty()) continue;
      const SourceFile& source = workspace_.checkout().Read(file);
      return fmt::format("{} may have it, but {}; make the change there by hand",
                         workspace_.checkout().NameOf(file),
                         Contains(source.text, "{{")
                             ? "is a template"
                             : "is not UTF-8 YAML or JSON (" + source.fault + ")");
    }
    std::string words = "no manifest in the repository has it";
    const auto others = survey_.by_name.find({live_.ref.kind, live_.ref.key.name});
    if (others != survey_.by_name.end())
      words +=
          fmt::format(" ({} has another of that name)", workspace_.NameOf(*others->second.begin()));
    return words + (manager.empty() ? "; give --repo the folder that has, or use --out or --apply"
                                    : "; it comes from " + manager + ", so make the change there");
  }

  Workspace& workspace_;
  const Survey& survey_;
  const LiveObject& live_;
};

}  // namespace

Result<Match> Locate(Workspace& workspace, const LiveObject& live) {
  return Locator(workspace, live).Find();
}

}  // namespace ebb::repo
