#include "fix/edit/component.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "fix/model/change.h"
#include "ingest/write/object_writer.h"
#include "rewrite/block_style.h"

namespace ebb::edit {
namespace {

/// A name, as kustomize may have put it together.
struct Affixed {
  std::string prefix;
  std::string base;
  std::string suffix;
};

/// Every way to cut a name at its dashes.
std::vector<Affixed> CutsOf(const std::string& name) {
  std::vector<Affixed> cuts;
  for (std::size_t begin = 0; begin < name.size(); ++begin) {
    if (begin > 0 && name[begin - 1] != '-') continue;
    for (std::size_t end = begin + 1; end <= name.size(); ++end) {
      if (end == name.size() || name[end] == '-')
        cuts.push_back({name.substr(0, begin), name.substr(begin, end - begin), name.substr(end)});
    }
  }
  return cuts;
}

/// What an overlay leaves as it is, and usually repeats the name: selectors and containers.
std::vector<std::string> NameHints(const Object& object) {
  const Json json = ingest::ToJson(object);
  std::vector<std::string> hints;
  for (const Json& value : At(json, "spec.selector.matchLabels")) hints.push_back(TextOf(value));
  for (const Json& container : ListAt(json, "spec.template.spec.containers"))
    hints.push_back(TextAt(container, "name"));
  return hints;
}

std::vector<std::string> BaseNames(const Cluster& cluster, const std::set<Symbol>& spaces,
                                   const ObjectRef& ref) {
  constexpr std::size_t kLongestLabelValue = 63;
  const std::optional<Object> object = ebb::FindObject(cluster, ref);
  const std::string name = ref.key.name.str();
  if (!object || ref.kind == "Pod" || name.size() > kLongestLabelValue) return {};
  const std::vector<std::string> hints = NameHints(*object);
  const std::vector<Affixed> cuts = CutsOf(name);
  // Under the affixes of some other cut, `base` would be another object of the cluster.
  const auto is_taken = [&](const std::string& base) {
    return std::ranges::any_of(cuts, [&](const Affixed& cut) {
      const Symbol other = cut.prefix + base + cut.suffix;
      return other != name && std::ranges::any_of(spaces, [&](const Symbol& ns) {
               return ebb::FindObject(cluster, {ref.kind, {ns, other}}).has_value();
             });
    });
  };
  std::set<std::string> names;
  for (const Affixed& cut : cuts) {
    const bool hinted = hints.empty() || std::ranges::any_of(hints, [&](const std::string& hint) {
                          return Contains(cut.base, hint);
                        });
    const bool valid = !cut.base.starts_with('-') && !cut.base.ends_with('-');
    if (cut.base != name && hinted && valid && !is_taken(cut.base)) names.insert(cut.base);
  }
  return {names.begin(), names.end()};
}

/// With a target, kustomize also accepts a base that lacks the object. The name is a pattern.
Json TargetOf(const ObjectRef& ref, std::span<const std::string> names) {
  std::string pattern;
  for (const char c : fmt::format("{}", fmt::join(names, "|")))
    pattern += c == '.' ? "[.]" : std::string(1, c);
  return {{"kind", ref.kind.str()}, {"name", names.size() > 1 ? "(" + pattern + ")" : pattern}};
}

// A Component runs before its overlay sets the namespace and adds to the name, so a patch must
// reach its object as the base has it, yet no other. A target cannot say that: it takes no
// namespace for "default", and also matches the name and namespace that an object first had. So the
// present ones are copied to annotations, selected by those, and the annotations are removed again.
void AddPatchEntries(const Step& step, const std::string& path, bool exactly, Json& patches) {
  std::vector<std::string> names{step.target.key.name.str()};
  names.insert(names.end(), step.base_names.begin(), step.base_names.end());
  std::map<std::string, std::string> tests;
  if (names.size() > 1) tests["name"] = fmt::format("in ({})", fmt::join(names, ","));
  if (!step.namesakes.empty()) {
    tests["namespace"] = exactly ? fmt::format("in ({})", step.target.key.ns)
                                 : fmt::format("notin ({})", fmt::join(step.namesakes, ","));
  }
  const Json target = TargetOf(step.target, names);
  if (tests.empty()) return patches.push_back({{"path", path}, {"target", target}});
  Json copies;
  Json removals;
  std::vector<std::string> requirements;
  for (const auto& [field, test] : tests) {
    const std::string annotation = "/metadata/annotations/ebb.dev~1" + field;
    copies.push_back({{"op", "copy"}, {"from", "/metadata/" + field}, {"path", annotation}});
    removals.push_back({{"op", "remove"}, {"path", annotation}});
    requirements.push_back(fmt::format("ebb.dev/{} {}", field, test));
  }
  Json selected = target;
  selected["annotationSelector"] = fmt::format("{}", fmt::join(requirements, ","));
  patches.push_back({{"patch", Dump(copies)}, {"target", target}});
  patches.push_back({{"path", path}, {"target", std::move(selected)}});
  patches.push_back({{"patch", Dump(removals)}, {"target", target}});
}

}  // namespace

void FindNamesakes(const Cluster& cluster, std::span<Step> steps) {
  std::set<Symbol> spaces;
  for (const auto& [key, pod] : cluster.pods()) spaces.insert(key.ns);
  for (const auto& [ref, workload] : cluster.workloads()) spaces.insert(ref.key.ns);
  for (const auto& [key, budget] : cluster.pdbs()) spaces.insert(key.ns);
  for (Step& step : steps) {
    const ObjectRef& ref = step.target;
    if (ref.key.ns.empty()) continue;
    if (!step.creates) step.base_names = BaseNames(cluster, spaces, ref);
    for (const Symbol& ns : spaces) {
      if (ns != ref.key.ns && ebb::FindObject(cluster, {ref.kind, {ns, ref.key.name}})) {
        step.namesakes.push_back(ns);
      }
    }
  }
}

std::string ComponentOf(std::span<const Step> steps, std::span<const std::string> names) {
  std::map<std::pair<Symbol, Symbol>, std::vector<const Step*>> namesakes;
  for (const Step& step : steps)
    namesakes[{step.target.kind, step.target.key.name}].push_back(&step);
  Json component = {{"apiVersion", "kustomize.config.k8s.io/v1alpha1"},
                    {"kind", "Component"},
                    {"resources", Json::array()}};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const std::string path = (step.creates ? "create/" : "patches/") + names[index];
    if (step.creates) {
      component["resources"].push_back(path);
    } else {
      // Where namesakes need different patches, only a namespace can tell which is meant.
      const bool alike =
          std::ranges::all_of(namesakes.at({step.target.kind, step.target.key.name}),
                              [&](const Step* other) { return other->body == step.body; });
      AddPatchEntries(step, path, !alike, component["patches"]);
    }
  }
  return "# List this folder under components: in your own kustomization.\n"
         "# kubectl apply -k on it alone would skip the patches; use apply.sh.\n" +
         ToYaml(component);
}

}  // namespace ebb::edit
